CREATE TABLE meta (key PRIMARY KEY, value) WITHOUT ROWID;

-- What can be in a history or not: a commit, or a decision file's blob.
CREATE TABLE slots (slot INTEGER PRIMARY KEY, object UNIQUE, is_commit);
-- For a tip, one bit for each slot up to the last.
CREATE TABLE reachable (tip UNIQUE, last, files, bits);
-- `authored` is the undone commit's date, by which a later cherry-pick of it is found: its twin.
CREATE TABLE reverts (undone, revert, authored, PRIMARY KEY (undone, revert)) WITHOUT ROWID;
CREATE INDEX reverts_authored ON reverts (authored);
CREATE TABLE reapplied (undone, revert, twin, PRIMARY KEY (undone, revert, twin)) WITHOUT ROWID;
-- Commits that were reverted on a branch, before it was squashed.
CREATE TABLE squashed_reverts (squash, undone, PRIMARY KEY (squash, undone)) WITHOUT ROWID;
-- Every link and branch up to these rows has been held against the tip's history.
CREATE TABLE examined (tip UNIQUE, links, branches);

-- Slot 0 is the ledger. Any other is the decision file that has this wording.
-- `listed_as` is its stated status, if it is something that listings show.
CREATE TABLE records (id, slot, date, key, weight, listed_as, body);
CREATE UNIQUE INDEX records_id ON records (id, slot);
CREATE INDEX records_date ON records (date, id);
CREATE INDEX records_weight ON records (weight, date, id);
CREATE INDEX records_key ON records (key) WHERE key NOT NULL;
CREATE INDEX records_filed ON records (slot) WHERE slot != 0;
-- See `text::postings`. A block is a run of the rows of `records`.
CREATE TABLE postings (block, term, bytes, UNIQUE (block, term));
CREATE TABLE options (hash, record, needs, PRIMARY KEY (hash, record, needs)) WITHOUT ROWID;
CREATE TABLE forbidden (record, code, PRIMARY KEY (record, code)) WITHOUT ROWID;
CREATE TABLE endings (ended, ender, how, PRIMARY KEY (ended, ender, how)) WITHOUT ROWID;
CREATE TABLE amendments (amended, amendment, PRIMARY KEY (amended, amendment)) WITHOUT ROWID;
CREATE INDEX amendments_amendment ON amendments (amendment);
CREATE TABLE forgotten (id PRIMARY KEY) WITHOUT ROWID;
-- A decision file holds a forgotten record, which had ended this one.
CREATE TABLE forgotten_endings (ended, slot, PRIMARY KEY (ended, slot)) WITHOUT ROWID;
CREATE TABLE confirmations (record, link, body, PRIMARY KEY (record, link)) WITHOUT ROWID;
CREATE TABLE detaches (record, id, body, PRIMARY KEY (record, id)) WITHOUT ROWID;

CREATE TABLE links (link INTEGER PRIMARY KEY, id UNIQUE, record, slot, "commit", time,
    order_in_second, kept_in, barred DEFAULT 0, carried, commit_identity, has_keys DEFAULT 0, body);
CREATE INDEX links_record ON links (record);
CREATE INDEX links_commit ON links ("commit");
-- Only links that some revision lacks are looked for by content, so only they get keys.
CREATE INDEX links_identity ON links (commit_identity) WHERE has_keys;
CREATE TABLE link_keys (key INTEGER, link INTEGER, PRIMARY KEY (key, link)) WITHOUT ROWID;

-- An anchor repeats its link's columns, so that one file's anchors lie on a few pages of one index.
CREATE TABLE anchors (anchor INTEGER PRIMARY KEY, link, id, record, slot, "commit", time,
    order_in_second, kept_in, barred DEFAULT 0, carried, path, no_file, given, lines, body);
CREATE INDEX anchors_path ON anchors (path, barred, link, id, record, slot, "commit", time,
    order_in_second, kept_in, carried);
CREATE INDEX anchors_no_file ON anchors (no_file, barred, link, id, record, slot, "commit", time,
    order_in_second, kept_in, carried, path) WHERE no_file = 1;
CREATE INDEX anchors_link ON anchors (link, anchor, given, lines, path);
-- See `keys.rs`.
CREATE TABLE anchor_keys (bucket INTEGER PRIMARY KEY, hits);

CREATE TABLE branches (branch INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, body);
CREATE TABLE branch_commits ("commit", branch, PRIMARY KEY ("commit", branch)) WITHOUT ROWID;
CREATE TABLE branch_keys (key INTEGER, branch INTEGER, PRIMARY KEY (key, branch)) WITHOUT ROWID;

CREATE TABLE memos (name, body);
CREATE INDEX memos_name ON memos (name);
-- For each record, the latest memo on whether its code is gone.
CREATE TABLE verdicts (record PRIMARY KEY, body) WITHOUT ROWID;
CREATE TABLE stale_notes ("commit" PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE problems (path PRIMARY KEY, cause) WITHOUT ROWID;
