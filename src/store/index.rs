//! Puts the ledger's entries, and the decision files, into the cache.

use foldhash::HashSet;
use miette::Result;
use rusqlite::params;

use super::cache::{Cache, Json};
use super::ledger::read_entry;
use super::{Ends, Store, is_erased};
use crate::git::{Repo, TreeChange};
use crate::model::entry::Stored;
use crate::model::lines::{Print, Prints};
use crate::model::sketch::{name_print, sample};
use crate::model::terms::terms;
use crate::model::text::one_line;
use crate::model::{Branch, Entry, Id, Link, Oid, Origin, Record, keys, madr};

/// How many files are read before they are inserted, which bounds memory.
const CHUNK: usize = 2048;
/// How many sketches of local rewrites are kept.
const KEPT_BRANCHES: i64 = 256;

/// Where a link is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Ledger = 0,
    /// Carried to a shallow clone's boundary, or in a repository that cannot be written.
    Cache = 1,
    /// Stated by a decision file, and counting wherever that file is.
    File = 2,
}

impl Store {
    pub(super) fn index_ledger(&self) -> Result<()> {
        let boundary = Id::of(format!("{:?}", self.git.shallow_boundary()?).as_bytes());
        let state = |cache: &Cache| {
            Ok::<_, miette::Report>((cache.meta::<Oid>("ledger")?, cache.meta::<Id>("boundary")?))
        };
        if state(self.unindexed_cache()?)? == (self.ledger_tip()?, Some(boundary)) {
            return Ok(());
        }
        self.restore_deleted_ledger()?;
        self.transaction(|cache| {
            let (tip, (indexed, old_boundary)) = (self.ledger_tip()?, state(cache)?);
            // The cache only ever grows, so it starts again when anything must leave it.
            let changes = self.ledger_changes(indexed, tip).ok().filter(|changes| {
                let only_adds = changes
                    .iter()
                    .all(|change| change.old.is_none() && !change.path.ends_with(".forget"));
                indexed.is_none() || only_adds
            });
            let changes = match changes {
                Some(changes) if old_boundary.is_none_or(|old| old == boundary) => changes,
                _ => cache.clear().and_then(|()| self.ledger_changes(None, tip))?,
            };
            self.index_files(&changes)?;
            cache.set_meta("ledger", tip)?;
            cache.set_meta("boundary", boundary)
        })
    }

    /// Indexes the files that these changes to a ledger bring.
    pub(super) fn index_files(&self, changes: &[TreeChange]) -> Result<()> {
        let cache = self.unindexed_cache()?;
        let files = changes.iter().filter_map(|change| Some((change.path.as_str(), change.new?)));
        let (tombstones, others): (Vec<_>, Vec<_>) =
            files.partition(|(path, _)| path.ends_with(".forget"));
        if others.len() > 8 * CHUNK {
            cache.write_as_it_goes()?;
        }
        let mut touched = HashSet::default();
        for chunk in tombstones.chunks(CHUNK).chain(others.chunks(CHUNK)) {
            let forgotten = cache.forgotten()?;
            let read = |repo: &Repo, &(path, blob): &(&str, Oid)| {
                let stored = read_entry(repo, path, blob)?;
                let words = stored
                    .as_ref()
                    .map_or_else(|_| Words::default(), |stored| Words::of_entry(&stored.entry));
                Ok((stored, words))
            };
            for ((path, _), (stored, words)) in chunk.iter().zip(self.git.in_parallel(chunk, read)?)
            {
                match stored {
                    _ if is_erased(path, &forgotten) => {}
                    Ok(stored) => touched.extend(cache.add_entry(stored, &words)?),
                    Err(cause) => cache.add_problem(path, &cause.to_string())?,
                }
            }
        }
        let detached = cache.column::<Id>("SELECT DISTINCT record FROM detaches", [])?;
        detached
            .into_iter()
            .filter(|record| touched.contains(record))
            .try_for_each(|record| cache.apply_detaches(record))
    }

    /// Keeps links in the cache alone.
    pub fn hold_links(&self, links: Vec<Link>) -> Result<()> {
        let add = |cache: &Cache, link: Link| {
            let place = cache.place(link.commit, Some(link.time))?;
            cache.add_link(Stored::from(link.clone()).id, link, place, Holder::Cache)
        };
        self.transaction(|cache| links.into_iter().try_for_each(|link| add(cache, link)))
    }

    /// Keeps a branch's sketch in the cache alone.
    pub fn hold_branch(&self, branch: Branch) -> Result<()> {
        let id = Stored::from(Entry::Branch(branch.clone().into())).id;
        self.transaction(|cache| {
            cache.add_branch(id, &branch, true)?;
            let oldest =
                "SELECT branch FROM branches WHERE held ORDER BY branch DESC LIMIT -1 OFFSET ?";
            cache
                .column(oldest, [KEPT_BRANCHES])?
                .into_iter()
                .try_for_each(|number| cache.remove_branch(number))
        })
    }

    /// Indexes decision files that have not been seen before.
    pub(super) fn index_overlay(&self, files: &[(&str, Oid)]) -> Result<()> {
        const MAX_FILE_BYTES: usize = 64 << 20;
        let cache = self.unindexed_cache()?;
        let forgotten = cache.forgotten()?;
        self.git.fetch_missing(&files.iter().map(|&(_, blob)| blob).collect::<Vec<_>>())?;
        let read = |repo: &Repo, &(name, blob): &(&str, Oid)| {
            let parsed =
                repo.blob_within(blob, MAX_FILE_BYTES)?.map(|bytes| madr::parse(name, &bytes));
            Ok(parsed.map_or(Err("it is over the size limit".to_owned()), |parsed| {
                parsed.map_err(|error| error.to_string())
            }))
        };
        for chunk in files.chunks(CHUNK) {
            for (&(name, blob), parsed) in chunk.iter().zip(self.git.in_parallel(chunk, read)?) {
                let place = cache.place(blob, None)?;
                let path = format!("{}/{name}", madr::FOLDER);
                cache.execute("DELETE FROM problems WHERE path = ?", [&path])?;
                let filed = parsed
                    .or_else(|cause| cache.add_problem(&path, &cause).map(|()| Vec::new()))?;
                for filed in filed.into_iter().filter(|filed| !forgotten.contains(&filed.id)) {
                    self.add_filed(cache, filed, (place, blob))?;
                }
            }
        }
        Ok(())
    }

    fn add_filed(
        &self,
        cache: &Cache,
        filed: madr::Filed,
        (place, blob): (i64, Oid),
    ) -> Result<()> {
        let madr::Filed { id, record, commits, mut anchors, .. } = filed;
        let time = record.date.map_or(0, |date| date.timestamp());
        cache.add_record(id, place, &record, &Words::of(&record))?;
        anchors.retain(crate::model::Anchor::has_safe_path);
        // A file that names no commit stands in for one.
        for commit in if commits.is_empty() { vec![blob] } else { commits } {
            if commit != blob {
                cache.place(commit, Some(time))?;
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
            cache.add_link(
                Id::of(format!("{blob}{id}{commit}").as_bytes()),
                link,
                place,
                Holder::File,
            )?;
        }
        Ok(())
    }
}

/// A record's search terms.
#[derive(Default)]
struct Words {
    title: String,
    prose: String,
    options: Vec<Vec<String>>,
}

impl Words {
    fn of(record: &Record) -> Self {
        Self {
            title: terms(&record.title).join(" "),
            prose: record.prose().flat_map(terms).collect::<Vec<_>>().join(" "),
            options: record.rejected.iter().map(|rejected| terms(&rejected.option)).collect(),
        }
    }

    fn of_entry(entry: &Entry) -> Self {
        if let Entry::Record(record) = entry { Self::of(record) } else { Self::default() }
    }
}

impl Cache {
    /// Returns the record whose links or detaches changed.
    fn add_entry(&self, Stored { id, entry, .. }: Stored, words: &Words) -> Result<Option<Id>> {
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
            Entry::Forget { record } => {
                self.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", [record])?;
                self.set_meta("purge notes", true)?;
            }
        }
        Ok(None)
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
        words.options.iter().try_for_each(|terms| self.add_option(id, terms))?;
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

    /// A word that many options share says little of this one, so it is found by its rarer words.
    fn add_option(&self, record: Id, terms: &[String]) -> Result<()> {
        let mut rare = Vec::new();
        for term in terms {
            let is_common = self
                .value::<i64>("SELECT 1 FROM options WHERE term = ? LIMIT 1 OFFSET 64", [term])?
                .is_some();
            rare.extend((!is_common).then_some(term));
        }
        let mut chosen = if rare.is_empty() { terms.iter().collect() } else { rare }.into_iter();
        chosen.try_for_each(|term| {
            self.execute("INSERT OR IGNORE INTO options VALUES (?, ?)", (term, record)).map(drop)
        })
    }

    fn add_link(&self, id: Id, mut link: Link, place: i64, holder: Holder) -> Result<()> {
        let (keys, anchors) = (Prints(link.keys()), std::mem::take(&mut link.anchors));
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

    fn add_branch(&self, id: Id, branch: &Branch, held: bool) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO branches (id, held, body) VALUES (?, ?, ?)";
        let Some(number) = self.execute(insert, (id, held, Json(branch)))? else { return Ok(()) };
        for commit in &branch.commits {
            self.execute("INSERT OR IGNORE INTO branch_commits VALUES (?, ?)", (commit, number))?;
        }
        self.add_prints(-number, branch.keys())
    }

    fn remove_branch(&self, number: i64) -> Result<()> {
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

    fn add_prints(&self, owner: i64, mut prints: Vec<Print>) -> Result<()> {
        prints.sort_unstable();
        prints.dedup();
        let insert = |print: Print| {
            self.execute("INSERT INTO prints VALUES (?, ?)", (print.0, owner)).map(drop)
        };
        prints.into_iter().try_for_each(insert)
    }

    pub(super) fn add_problem(&self, path: &str, cause: &str) -> Result<()> {
        self.execute("REPLACE INTO problems VALUES (?, ?)", [one_line(path), one_line(cause)])
            .map(drop)
    }

    /// The number of a commit, or without a time of a decision file.
    fn place(&self, object: Oid, time: Option<i64>) -> Result<i64> {
        match self.place_of(object)? {
            Some(place) => Ok(place),
            None => Ok(self
                .execute("INSERT INTO places (object, time) VALUES (?, ?)", (object, time))?
                .unwrap_or_default()),
        }
    }

    /// Bars the record's links that lie on a detached commit, or were carried from one.
    fn apply_detaches(&self, record: Id) -> Result<()> {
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
