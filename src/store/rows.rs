//! The rows of the cache that each kind of entry makes.

use miette::Result;
use rusqlite::params;

use super::cache::Cache;
use super::columns::{Json, json};
use super::prepared::{Prepared, PreparedLink, PreparedRecord};
use super::{AnchorRow, BranchRow, Ends, KeptIn, KeyHit, LinkRow, Slot};
use crate::model::{Branch, Confirmation, Entry, Id, Kind, Link, Oid, Origin, Record, madr};
use crate::text::one_line;
use crate::track::keys;

impl Cache {
    /// Returns the record whose links or detaches changed. The keys of a link's anchors are left
    /// in `keys`, for [`Cache::add_keys`].
    pub(super) fn add_entry(&self, entry: Prepared, keys: &mut Vec<KeyHit>) -> Result<Option<Id>> {
        match entry {
            Prepared::Record(record) => self.add_record(&record, Slot::LEDGER).map(|()| None),
            Prepared::Link(link) => {
                self.add_link(&link, self.slot(link.link.commit, true)?, KeptIn::Ledger, keys)?;
                Ok(Some(link.link.record))
            }
            Prepared::Other(id, entry) => self.add_other_entry(id, entry),
        }
    }

    fn add_other_entry(&self, id: Id, entry: Entry) -> Result<Option<Id>> {
        match entry {
            Entry::Record(_) | Entry::Link(_) => {
                unreachable!("these are prepared as their own kinds")
            }
            Entry::Detach(detach) => {
                self.execute(
                    "INSERT OR IGNORE INTO detaches VALUES (?, ?, ?)",
                    (detach.record, id, Json(&detach)),
                )?;
                return Ok(Some(detach.record));
            }
            Entry::Branch(branch) => self.add_branch(id, &branch)?,
            Entry::Forget { record, .. } => {
                self.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [record])?;
                self.set_meta("purge notes", true)?;
            }
        }
        Ok(None)
    }

    pub(super) fn add_filed(&self, filed: madr::Filed, slot: Slot, blob: Oid) -> Result<()> {
        let confirmation = filed.confirmation();
        let madr::Filed { id, record, mut commits, mut anchors, is_overlay } = filed;
        // Anchors are ordered by when they were made, and a confirmation makes them anew.
        let made = record.confirmed_on.or(record.date).unwrap_or_default();
        anchors.retain(crate::model::Anchor::has_safe_path);
        for &commit in &commits {
            self.slot(commit, true)?;
        }
        // A file that names no commit stands in for one.
        if commits.is_empty() {
            commits.push(blob);
        }
        let mut keys = Vec::new();
        let mut add_link = |commit: Oid, confirms: Option<Confirmation>, anchors| {
            let link = Link {
                record: id,
                commit,
                parent: None,
                time: made.timestamp(),
                order_in_second: made.timestamp_subsec_millis(),
                commit_identity: 0,
                origin: Origin::Manual,
                from: None,
                evidence: None,
                overrides: Vec::new(),
                confirms,
                change: Default::default(),
                anchors,
            };
            let name = format!("{blob}{id}{commit}{}", confirms.is_some());
            let link = PreparedLink::new(Id::of(name.as_bytes()), link);
            self.add_link(&link, slot, KeptIn::File, &mut keys)
        };
        if confirmation.is_some() {
            add_link(commits[commits.len() - 1], confirmation, std::mem::take(&mut anchors))?;
        }
        if !is_overlay || record.amended.is_some() {
            self.add_record(&PreparedRecord { id, body: json(&record), record }, slot)?;
        }
        if !is_overlay {
            for commit in commits {
                add_link(commit, None, std::mem::take(&mut anchors))?;
            }
        }
        self.add_keys(keys)
    }

    /// Keeps nothing of a forgotten record but which others it had ended.
    pub(super) fn add_forgotten_endings(&self, record: &Record, slot: Slot) -> Result<()> {
        for ended in record.ended() {
            self.execute("INSERT OR IGNORE INTO forgotten_endings VALUES (?, ?)", (ended, slot))?;
        }
        Ok(())
    }

    fn add_record(&self, prepared: &PreparedRecord, slot: Slot) -> Result<()> {
        let &PreparedRecord { id, ref record, .. } = prepared;
        let (date, key) = (record.date.map(|date| date.timestamp()), record.source.key);
        let is_listed =
            record.kind != Kind::Lesson && record.retires.is_none() && record.amends.is_none();
        let listed_as = is_listed.then_some(Json(record.status));
        let insert = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)";
        let values = (id, slot, date, key, record.weight(), listed_as, &prepared.body);
        if self.execute(insert, values)?.is_none() {
            return Ok(());
        }
        let mut endings: Vec<_> =
            Ends::all_of(record).map(|(how, ended)| (ended, id, how)).collect();
        if let Some(amended) = record.amends {
            self.execute("INSERT OR IGNORE INTO amendments VALUES (?, ?)", (amended, id))?;
        }
        // Two clones may have imported one thing. The lower id stands for both.
        if let Some(key) = key.filter(|_| record.replaces.is_none()) {
            for twin in
                self.column::<Id>("SELECT id FROM records WHERE key = ? AND id != ?", (key, id))?
            {
                if self.records(twin)?.iter().all(|(_, twin)| twin.replaces.is_none()) {
                    endings.push((twin.max(id), twin.min(id), Ends::Replaces));
                }
            }
        }
        let insert = |(ended, ender, how)| {
            self.execute(
                "INSERT OR IGNORE INTO endings VALUES (?, ?, ?)",
                (ended, ender, how as u8),
            )
        };
        endings.into_iter().try_for_each(|ending| insert(ending).map(drop))
    }

    pub(super) fn add_link(
        &self,
        PreparedLink { id, link, body, anchors }: &PreparedLink,
        slot: Slot,
        kept_in: KeptIn,
        keys: &mut Vec<KeyHit>,
    ) -> Result<()> {
        // An anchor repeats these columns of its link.
        let shared = params![
            id,
            link.record,
            slot,
            link.commit,
            link.time,
            link.order_in_second,
            kept_in as u8,
            link.from.is_some()
        ];
        let insert = r#"INSERT OR IGNORE INTO links
            (id, record, slot, "commit", time, order_in_second, kept_in, carried, commit_identity, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"#;
        let values = [shared, params![link.commit_identity, body]].concat();
        let Some(row) = self.execute(insert, &values[..])? else { return Ok(()) };
        if let Some(confirmation) = link.confirms {
            let insert = "INSERT INTO confirmations VALUES (?, ?, ?)";
            self.execute(insert, (link.record, row, Json(confirmation)))?;
        }
        for anchor in anchors {
            let insert = r#"INSERT INTO anchors
                (id, record, slot, "commit", time, order_in_second, kept_in, carried, link, path, no_file, given, lines, body)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"#;
            let own =
                params![row, anchor.path, anchor.no_file, anchor.given, anchor.lines, anchor.body];
            let row =
                AnchorRow(self.execute(insert, &[shared, own].concat()[..])?.unwrap_or_default());
            let path = KeyHit::hash_of_path(&anchor.path);
            keys.extend(anchor.keys.iter().map(|&key| KeyHit { key, path, anchor: row }));
        }
        Ok(())
    }

    /// Drops the indexes that entries reach in no order, and returns the statements that make them
    /// again. Sorting once is quicker than inserting into each at random.
    pub(super) fn drop_scattered_indexes(&self) -> Result<Vec<String>> {
        let mut statements = Vec::new();
        for name in ["records_date", "records_weight", "links_commit", "anchors_path"] {
            statements.extend(self.value("SELECT sql FROM sqlite_schema WHERE name = ?", [name])?);
            self.execute(&format!("DROP INDEX {name}"), [])?;
        }
        Ok(statements)
    }

    /// Lets a link be found from a commit's content, unless it can be already.
    pub(super) fn add_link_keys(&self, row: LinkRow) -> Result<()> {
        let mark = "UPDATE links SET has_keys = 1 WHERE link = ? AND NOT has_keys";
        if self.execute(mark, [row])?.is_some() {
            for key in keys::of_link(&self.link(row)?) {
                self.execute("INSERT INTO link_keys VALUES (?, ?)", (key.0, row))?;
            }
        }
        Ok(())
    }

    pub(super) fn add_branch(&self, id: Id, branch: &Branch) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO branches (id, body) VALUES (?, ?)";
        let Some(row) = self.execute(insert, (id, Json(branch)))? else { return Ok(()) };
        for commit in &branch.commits {
            self.execute("INSERT OR IGNORE INTO branch_commits VALUES (?, ?)", (commit, row))?;
        }
        for key in keys::of_branch(branch) {
            self.execute("INSERT INTO branch_keys VALUES (?, ?)", (key.0, row))?;
        }
        Ok(())
    }

    pub(super) fn remove_branch(&self, id: Id) -> Result<()> {
        let row = self.value::<BranchRow>("SELECT branch FROM branches WHERE id = ?", [id])?;
        for table in ["branch_commits", "branch_keys", "branches"] {
            self.execute(&format!("DELETE FROM {table} WHERE branch = ?"), [row])?;
        }
        Ok(())
    }

    pub(super) fn add_problem(&self, path: &str, cause: &str) -> Result<()> {
        self.execute("REPLACE INTO problems VALUES (?, ?)", [one_line(path), one_line(cause)])
            .map(drop)
    }

    /// The slot of a commit or of a decision file's blob, which is made if it is new.
    pub(super) fn slot(&self, object: Oid, is_commit: bool) -> Result<Slot> {
        if let Some(slot) = self.slot_of(object)? {
            return Ok(slot);
        }
        let insert = "INSERT INTO slots (object, is_commit) VALUES (?, ?)";
        Ok(Slot(self.execute(insert, (object, is_commit))?.unwrap_or_default()))
    }

    /// Bars the record's links that lie on a detached commit, or were carried from one.
    pub(super) fn apply_detaches(&self, record: Id) -> Result<()> {
        let read =
            |row: &rusqlite::Row<'_>| Ok((row.get::<_, Id>(0)?, row.get::<_, Json<Link>>(1)?.0));
        let links = self.rows(
            "SELECT id, body FROM links WHERE record = ? AND kept_in < 2",
            [record],
            read,
        )?;
        let source = |link: &&Link| {
            links.iter().find(|(id, _)| Some(*id) == link.from).map(|(_, source)| source)
        };
        for (tombstone, detach) in self.detaches(record)? {
            for (id, link) in links.iter().filter(|(_, link)| !link.overrides.contains(&tombstone))
            {
                if std::iter::successors(Some(link), source)
                    .any(|link| link.commit == detach.commit)
                {
                    self.execute("UPDATE links SET barred = 1 WHERE id = ?", [id])?;
                    self.execute("UPDATE anchors SET barred = 1 WHERE link = (SELECT link FROM links WHERE id = ?)", [id])?;
                    self.execute("INSERT OR IGNORE INTO stale_notes VALUES (?)", [link.commit])?;
                }
            }
        }
        Ok(())
    }
}
