CREATE TABLE meta (key PRIMARY KEY, value) WITHOUT ROWID;

-- What can be in a history or not: a commit, or with no time a decision file's blob.
CREATE TABLE places (place INTEGER PRIMARY KEY, object UNIQUE, time);
-- For a tip, one bit for each of the first `upto` places.
CREATE TABLE views (tip UNIQUE, upto, overlay, bits);
-- Every link and branch up to these numbers has been held against the tip's history.
CREATE TABLE examined (tip UNIQUE, links, branches);

-- Place 0 is the ledger. Any other is the decision file that has this wording.
CREATE TABLE records (id, place, date, key, body);
CREATE UNIQUE INDEX records_id ON records (id, place);
CREATE INDEX records_date ON records (date);
CREATE INDEX records_key ON records (key) WHERE key NOT NULL;
CREATE VIRTUAL TABLE search USING fts5 (title, prose, content = '', tokenize = 'ascii');
CREATE TABLE options (hash, record, needs, PRIMARY KEY (hash, record, needs)) WITHOUT ROWID;
CREATE TABLE endings (ended, ender, how, PRIMARY KEY (ended, ender, how)) WITHOUT ROWID;
CREATE TABLE forgotten (id PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE detaches (record, id, body, PRIMARY KEY (record, id)) WITHOUT ROWID;

CREATE TABLE links (link INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, record, place, "commit", time, tick,
    holder, barred DEFAULT 0, carried, stamp, keys, names, body);
CREATE INDEX links_record ON links (record);
CREATE INDEX links_commit ON links ("commit");
CREATE INDEX links_stamp ON links (stamp);
-- An anchor repeats its link's columns, so that one file's anchors lie on a few pages of one index.
CREATE TABLE anchors (anchor INTEGER PRIMARY KEY AUTOINCREMENT, link, id, record, place, "commit", time, tick,
    holder, barred DEFAULT 0, carried, path, no_file, keys, body);
CREATE INDEX anchors_no_file ON anchors (no_file, barred, link, id, record, place, "commit", time, tick, holder,
    carried, path) WHERE no_file = 1;
CREATE INDEX anchors_link ON anchors (link);
-- The path is a hash of it.
CREATE TABLE anchor_keys (key INTEGER, anchor INTEGER, path INTEGER, PRIMARY KEY (key, anchor)) WITHOUT ROWID;
CREATE INDEX anchors_path ON anchors (path, barred, link, id, record, place, "commit", time, tick, holder, carried);
CREATE TABLE branches (branch INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, held, body);
CREATE TABLE branch_commits ("commit", branch, PRIMARY KEY ("commit", branch)) WITHOUT ROWID;
-- The owner is a link, or negated a branch.
CREATE TABLE prints (print INTEGER, owner INTEGER, PRIMARY KEY (print, owner)) WITHOUT ROWID;

CREATE TABLE memos (name, body);
CREATE INDEX memos_name ON memos (name);
CREATE TABLE stale_notes ("commit" PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE problems (path PRIMARY KEY, cause) WITHOUT ROWID;
