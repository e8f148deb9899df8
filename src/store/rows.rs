//! The rows of the cache that each kind of entry makes.

use miette::Result;
use rusqlite::params;

use super::Ends;
use super::cache::{Cache, Json};
use crate::check::Needs;
use crate::model::entry::Stored;
use crate::model::lines::{LineHash, LineHashes};
use crate::model::sketch::{name_print, sample};
use crate::model::{Branch, Entry, Id, Link, Oid, Origin, Record, Rejected, madr};
use crate::text::one_line;
use crate::text::terms::terms;
use crate::track::keys;

/// Where a link is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Ledger = 0,
    /// Carried to a shallow clone's boundary, or in a repository that cannot be written.
    Cache = 1,
    /// Stated by a decision file, and counting wherever that file is.
    File = 2,
}

/// A record's search terms.
#[derive(Default)]
pub(super) struct Words {
    title: String,
    prose: String,
    options: Vec<Needs>,
}

impl Words {
    fn of(record: &Record) -> Self {
        let option = |it: &Rejected| Needs::of(&it.option, &record.title);
        Self {
            title: terms(&record.title).join(" "),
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
                self.add_record(id, 0, &record, words)?;
                // Its links may have come first.
                self.execute(r#"INSERT OR IGNORE INTO stale_notes SELECT "commit" FROM links WHERE record = ? AND holder = 0"#, [id])?;
            }
            Entry::Link(link) => {
                let (record, place) = (link.record, self.place(link.commit, Some(link.time))?);
                self.execute("INSERT OR IGNORE INTO stale_notes VALUES (?)", [link.commit])?;
                self.add_link(id, *link, place, Holder::Ledger)?;
                return Ok(Some(record));
            }
            Entry::Detach(detach) => {
                self.execute(
                    "INSERT OR IGNORE INTO detaches VALUES (?, ?, ?)",
                    (detach.record, id, Json(&detach)),
                )?;
                return Ok(Some(detach.record));
            }
            Entry::Branch(branch) => self.add_branch(id, &branch, false)?,
            Entry::Forget { record, .. } => {
                self.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [record])?;
                self.set_meta("purge notes", true)?;
            }
        }
        Ok(None)
    }

    pub(super) fn add_filed(&self, filed: madr::Filed, (place, blob): (i64, Oid)) -> Result<()> {
        let madr::Filed { id, record, commits, mut anchors, .. } = filed;
        let time = record.date.map_or(0, |date| date.timestamp());
        self.add_record(id, place, &record, &Words::of(&record))?;
        anchors.retain(crate::model::Anchor::has_safe_path);
        // A file that names no commit stands in for one.
        for commit in if commits.is_empty() { vec![blob] } else { commits } {
            if commit != blob {
                self.place(commit, Some(time))?;
            }
            let (origin, anchors) = (Origin::Manual, std::mem::take(&mut anchors));
            let link = Link {
                record: id,
                commit,
                parent: None,
                time,
                tick: 0,
                stamp: 0,
                origin,
                from: None,
                overrides: Vec::new(),
                change: Default::default(),
                anchors,
            };
            self.add_link(
                Id::of(format!("{blob}{id}{commit}").as_bytes()),
                link,
                place,
                Holder::File,
            )?;
        }
        Ok(())
    }

    fn add_record(&self, id: Id, place: i64, record: &Record, words: &Words) -> Result<()> {
        let (date, key) = (record.date.map(|date| date.timestamp()), record.source.key);
        let insert = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?)";
        let Some(row) = self.execute(insert, (id, place, date, key, Json(record)))? else {
            return Ok(());
        };
        self.execute(
            "INSERT INTO search (rowid, title, prose) VALUES (?, ?, ?)",
            (row, &words.title, &words.prose),
        )?;
        words.options.iter().try_for_each(|needs| self.add_option(id, needs))?;
        let mut endings: Vec<_> =
            Ends::all_of(record).map(|(how, ended)| (ended, id, how)).collect();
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

    /// Each of its ideas must be met, so any one finds it. The rarest finds the fewest others.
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
        place: i64,
        holder: Holder,
    ) -> Result<()> {
        let (keys, anchors) = (LineHashes(link.keys()), std::mem::take(&mut link.anchors));
        let names = anchors
            .iter()
            .map(|anchor| name_print(&anchor.path))
            .chain(link.change.names.iter().copied());
        let names = sample(names, usize::MAX);
        let insert = r#"INSERT OR IGNORE INTO links (id, record, place, "commit", time, tick, holder, carried, stamp, keys, names, body)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"#;
        let Link { record, commit, time, tick, stamp, from, .. } = &link;
        let values = params![
            id,
            record,
            place,
            commit,
            time,
            tick,
            holder as u8,
            from.is_some(),
            stamp,
            keys,
            names,
            Json(&link)
        ];
        let Some(number) = self.execute(insert, values)? else { return Ok(()) };
        for anchor in &anchors {
            let path = keys::of_path(&anchor.path);
            let (keys, no_file) = (keys::of_anchor(anchor), anchor.given && anchor.blob.is_none());
            let insert = r#"INSERT INTO anchors (link, id, record, place, "commit", time, tick, holder, carried, path, no_file, keys, body)
                SELECT link, id, record, place, "commit", time, tick, holder, carried, ?, ?, ?, ? FROM links WHERE link = ?"#;
            let anchor =
                self.execute(insert, (&anchor.path, no_file, &keys, Json(anchor), number))?;
            for key in keys.iter() {
                self.execute("INSERT INTO anchor_keys VALUES (?, ?, ?)", (key.0, anchor, path))?;
            }
        }
        self.add_prints(number, keys.0)
    }

    pub(super) fn add_branch(&self, id: Id, branch: &Branch, held: bool) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO branches (id, held, body) VALUES (?, ?, ?)";
        let Some(number) = self.execute(insert, (id, held, Json(branch)))? else { return Ok(()) };
        for commit in &branch.commits {
            self.execute("INSERT OR IGNORE INTO branch_commits VALUES (?, ?)", (commit, number))?;
        }
        self.add_prints(-number, branch.keys())
    }

    pub(super) fn remove_branch(&self, number: i64) -> Result<()> {
        let branch = self.branch(number)?;
        for commit in &branch.commits {
            self.execute(
                r#"DELETE FROM branch_commits WHERE "commit" = ? AND branch = ?"#,
                (commit, number),
            )?;
        }
        for print in branch.keys() {
            self.execute("DELETE FROM prints WHERE print = ? AND owner = ?", (print.0, -number))?;
        }
        self.execute("DELETE FROM branches WHERE branch = ?", [number]).map(drop)
    }

    fn add_prints(&self, owner: i64, mut prints: Vec<LineHash>) -> Result<()> {
        prints.sort_unstable();
        prints.dedup();
        let insert = |print: LineHash| {
            self.execute("INSERT INTO prints VALUES (?, ?)", (print.0, owner)).map(drop)
        };
        prints.into_iter().try_for_each(insert)
    }

    pub(super) fn add_problem(&self, path: &str, cause: &str) -> Result<()> {
        self.execute("REPLACE INTO problems VALUES (?, ?)", [one_line(path), one_line(cause)])
            .map(drop)
    }

    /// The number of a commit, or without a time of a decision file.
    pub(super) fn place(&self, object: Oid, time: Option<i64>) -> Result<i64> {
        match self.place_of(object)? {
            Some(place) => Ok(place),
            None => Ok(self
                .execute("INSERT INTO places (object, time) VALUES (?, ?)", (object, time))?
                .unwrap_or_default()),
        }
    }

    /// Bars the record's links that lie on a detached commit, or were carried from one.
    pub(super) fn apply_detaches(&self, record: Id) -> Result<()> {
        let read =
            |row: &rusqlite::Row<'_>| Ok((row.get::<_, Id>(0)?, row.get::<_, Json<Link>>(1)?.0));
        let links = self.rows(
            "SELECT id, body FROM links WHERE record = ? AND holder < 2",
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
