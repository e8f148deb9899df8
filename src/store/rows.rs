//! The rows of the cache that each kind of entry makes.

use miette::Result;
use rusqlite::params;

use super::cache::{Cache, Json};
use super::{AnchorRow, BranchRow, Ends, KeptIn, KeyHit, LinkRow, Slot};
use crate::check::Needs;
use crate::model::entry::Stored;
use crate::model::lines::LineHashes;
use crate::model::{Branch, Entry, Id, Link, Oid, Origin, Record, Rejected, madr};
use crate::text::one_line;
use crate::text::terms::terms;
use crate::track::keys;

/// A record's search terms.
#[derive(Default)]
pub(super) struct Words {
    title: String,
    option_names: String,
    prose: String,
    options: Vec<Needs>,
}

impl Words {
    fn of(record: &Record) -> Self {
        let option = |it: &Rejected| Needs::of(&it.option, &record.title);
        Self {
            title: terms(&record.title).join(" "),
            option_names: record.option_names().flat_map(terms).collect::<Vec<_>>().join(" "),
            prose: record.prose().flat_map(terms).collect::<Vec<_>>().join(" "),
            options: record.rejected.iter().flat_map(option).collect(),
        }
    }

    pub(super) fn of_entry(entry: &Entry) -> Self {
        if let Entry::Record(record) = entry { Self::of(record) } else { Self::default() }
    }
}

impl Cache {
    /// Returns the record whose links or detaches changed.
    pub(super) fn add_entry(
        &self,
        Stored { id, entry, .. }: Stored,
        words: &Words,
    ) -> Result<Option<Id>> {
        match entry {
            Entry::Record(record) => {
                self.add_record(id, Slot::LEDGER, &record, words)?;
                // Its links may have come first.
                self.execute(r#"INSERT OR IGNORE INTO stale_notes SELECT "commit" FROM links WHERE record = ? AND kept_in = 0"#, [id])?;
            }
            Entry::Link(link) => {
                let (record, slot) = (link.record, self.slot(link.commit, true)?);
                self.execute("INSERT OR IGNORE INTO stale_notes VALUES (?)", [link.commit])?;
                self.add_link(id, *link, slot, KeptIn::Ledger)?;
                return Ok(Some(record));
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
        let madr::Filed { id, record, mut commits, mut anchors, .. } = filed;
        // Anchors are ordered by when they were made, and a confirmation makes them anew.
        let made = record.confirmed_on.or(record.date).unwrap_or_default();
        if record.confirmed_on.is_some() {
            commits.reverse();
        }
        self.add_record(id, slot, &record, &Words::of(&record))?;
        anchors.retain(crate::model::Anchor::has_safe_path);
        // A file that names no commit stands in for one.
        for commit in if commits.is_empty() { vec![blob] } else { commits } {
            if commit != blob {
                self.slot(commit, true)?;
            }
            let (origin, anchors) = (Origin::Manual, std::mem::take(&mut anchors));
            let link = Link {
                record: id,
                commit,
                parent: None,
                time: made.timestamp(),
                order_in_second: made.timestamp_subsec_millis(),
                commit_identity: 0,
                origin,
                from: None,
                evidence: None,
                overrides: Vec::new(),
                confirms: None,
                change: Default::default(),
                anchors,
            };
            self.add_link(
                Id::of(format!("{blob}{id}{commit}").as_bytes()),
                link,
                slot,
                KeptIn::File,
            )?;
        }
        Ok(())
    }

    /// Keeps nothing of a forgotten record but which others it had ended.
    pub(super) fn add_forgotten_endings(&self, record: &Record, slot: Slot) -> Result<()> {
        for ended in record.ended() {
            self.execute("INSERT OR IGNORE INTO forgotten_endings VALUES (?, ?)", (ended, slot))?;
        }
        Ok(())
    }

    fn add_record(&self, id: Id, slot: Slot, record: &Record, words: &Words) -> Result<()> {
        let (date, key) = (record.date.map(|date| date.timestamp()), record.source.key);
        let insert = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?)";
        let Some(row) =
            self.execute(insert, (id, slot, date, key, record.weight(), Json(record)))?
        else {
            return Ok(());
        };
        self.execute(
            "INSERT INTO search (rowid, title, options, prose) VALUES (?, ?, ?, ?)",
            (row, &words.title, &words.option_names, &words.prose),
        )?;
        for code in &record.forbid {
            self.execute("INSERT OR IGNORE INTO forbidden VALUES (?, ?)", (id, code))?;
        }
        words.options.iter().try_for_each(|needs| self.add_option(id, needs))?;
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

    /// A change takes an option up only if it has all of the option's ideas, so one is enough as
    /// the key. The rarest is used, since it suggests the fewest other options.
    fn add_option(&self, record: Id, needs: &Needs) -> Result<()> {
        let count = "SELECT count(*) FROM (SELECT 1 FROM options WHERE hash IN (?, ?) LIMIT 64)";
        let counted = |&idea: &[u32; 2]| Ok((self.value::<i64>(count, idea)?, idea));
        let ideas = needs.ideas().iter().map(counted).collect::<Result<Vec<_>>>()?;
        for hash in ideas.into_iter().min_by_key(|&(count, _)| count).iter().flat_map(|it| it.1) {
            self.execute("INSERT OR IGNORE INTO options VALUES (?, ?, ?)", (hash, record, needs))?;
        }
        Ok(())
    }

    pub(super) fn add_link(
        &self,
        id: Id,
        mut link: Link,
        slot: Slot,
        kept_in: KeptIn,
    ) -> Result<()> {
        let anchors = std::mem::take(&mut link.anchors);
        let insert = r#"INSERT OR IGNORE INTO links
            (id, record, slot, "commit", time, order_in_second, kept_in, carried, commit_identity, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"#;
        let values = params![
            id,
            link.record,
            slot,
            link.commit,
            link.time,
            link.order_in_second,
            kept_in as u8,
            link.from.is_some(),
            link.commit_identity,
            Json(&link)
        ];
        let Some(row) = self.execute(insert, values)? else { return Ok(()) };
        if let Some(confirmation) = link.confirms {
            let insert = "INSERT INTO confirmations VALUES (?, ?, ?)";
            self.execute(insert, (link.record, row, Json(confirmation)))?;
        }
        for anchor in &anchors {
            let keys = LineHashes(keys::of_anchor(anchor));
            let no_file = anchor.given && anchor.blob.is_none();
            let insert = r#"INSERT INTO anchors
                (link, id, record, slot, "commit", time, order_in_second, kept_in, carried, path, no_file, given, lines, keys, body)
                SELECT link, id, record, slot, "commit", time, order_in_second, kept_in, carried, ?, ?, ?, ?, ?, ?
                FROM links WHERE link = ?"#;
            let values = (
                &anchor.path,
                no_file,
                anchor.given,
                anchor.line_count(),
                &keys,
                Json(anchor),
                row,
            );
            let row = self.execute(insert, values)?.map(AnchorRow);
            let path = KeyHit::hash_of_path(&anchor.path);
            for key in keys.iter() {
                self.execute("INSERT INTO anchor_keys VALUES (?, ?, ?)", (key.0, row, path))?;
            }
        }
        Ok(())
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
