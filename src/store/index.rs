//! Chooses what of the ledger, and of the decision files, the cache has yet to take in.

use foldhash::HashSet;
use miette::Result;

use super::cache::Cache;
use super::ledger::read_entry;
use super::prepared::{Prepared, PreparedLink};
use super::problems::read_decision_file;
use super::words::PUT_OFF;
use super::{KeptIn, LinkRef, Store, is_erased};
use crate::git::{Repo, TreeChange};
use crate::model::entry::Stored;
use crate::model::{Id, Link, Oid, madr};

/// The rows of more files than this are not all held in memory until the commit.
const MANY_FILES: usize = 32_768;
/// For more files than this, an empty cache gets its indexes last, which saves a twentieth.
const WORTH_SORTING: usize = 4096;

impl Store {
    pub(super) fn index_ledger(&self) -> Result<()> {
        let boundary = Id::of(format!("{:?}", self.git.objects().shallow_boundary()?).as_bytes());
        let state = |cache: &Cache| {
            let query = "SELECT (SELECT value FROM meta WHERE key = 'ledger'), \
                (SELECT value FROM meta WHERE key = 'boundary'), (SELECT value FROM meta WHERE key = ?)";
            let mut rows = cache.rows(query, [PUT_OFF], |row| row.try_into())?;
            let state: (Option<Oid>, Option<Id>, Option<u32>) = rows.pop().unwrap_or_default();
            Ok::<_, miette::Report>(state)
        };
        let (indexed, old_boundary, put_off) = state(self.unindexed_cache()?)?;
        let lacks_words = put_off.is_some() && self.needs_words.get();
        if indexed == self.ledger_tip()? && old_boundary == Some(boundary) && !lacks_words {
            return Ok(());
        }
        self.undo_history_filter()?;
        self.transaction(|cache| {
            let tip = self.ledger_tip()?;
            let (indexed, old_boundary, _) = state(cache)?;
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
            if cache.meta::<Id>("boundary")?.is_none() {
                self.index_local_branches(cache)?;
            }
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
        if others.len() > MANY_FILES {
            cache.write_as_it_goes()?;
        }
        let last_link = cache.last_link()?;
        let last_wording = cache.wording_count()?;
        let mut set_aside = Vec::new();
        if others.len() > WORTH_SORTING && last_wording == 0 {
            set_aside = cache.drop_scattered_indexes()?;
        }
        let mut touched = HashSet::default();
        let mut keys = Vec::new();
        for files in [tombstones, others] {
            let forgotten = cache.forgotten()?;
            let read = |repo: &Repo, &(path, blob): &(&str, Oid)| {
                Ok(read_entry(repo, path, blob)?.map(Prepared::from))
            };
            self.git.in_batches(&files, read, |(path, _), entry| {
                match entry {
                    _ if is_erased(path, &forgotten) => {}
                    Ok(entry) => touched.extend(cache.add_entry(entry, &mut keys)?),
                    Err(cause) => cache.add_problem(path, &cause.to_string())?,
                }
                Ok(())
            })?;
        }
        cache.add_keys(keys)?;
        for statement in set_aside {
            cache.execute(&statement, [])?;
        }
        self.index_words(cache, last_wording)?;
        cache.mark_notes_stale(last_link, last_wording)?;
        let detached = cache.column::<Id>("SELECT DISTINCT record FROM detaches", [])?;
        detached
            .into_iter()
            .filter(|record| touched.contains(record))
            .try_for_each(|record| cache.apply_detaches(record))
    }

    /// Keeps links in the cache alone.
    pub fn cache_links(&self, links: Vec<Link>) -> Result<()> {
        self.transaction(|cache| {
            let mut keys = Vec::new();
            for link in links {
                let slot = cache.slot(link.commit, true)?;
                let link = PreparedLink::new(Stored::from(link.clone()).id, link);
                cache.add_link(&link, slot, KeptIn::Cache, &mut keys)?;
            }
            cache.add_keys(keys)
        })
    }

    /// Lets links be found from a commit's content and identity.
    pub fn index_orphans(&self, links: &[LinkRef]) -> Result<()> {
        if links.is_empty() {
            return Ok(());
        }
        self.transaction(|cache| links.iter().try_for_each(|link| cache.add_link_keys(link.row)))
    }

    /// Indexes decision files that have not been seen before.
    pub(super) fn index_overlay(&self, files: &[(&str, Oid)]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let cache = self.unindexed_cache()?;
        let forgotten = cache.forgotten()?;
        let last_wording = cache.wording_count()?;
        self.git
            .remotes()
            .fetch_missing(&files.iter().map(|&(_, blob)| blob).collect::<Vec<_>>())?;
        let read = |repo: &Repo, &(name, blob): &(&str, Oid)| read_decision_file(repo, name, blob);
        self.git.in_batches(files, read, |&(name, blob), contents| {
            let slot = cache.slot(blob, false)?;
            if let Some(damage) = contents.damage {
                cache.add_problem(&format!("{}/{name}", madr::FOLDER), &damage.cause())?;
            }
            for filed in contents.records {
                if forgotten.contains(&filed.id) {
                    cache.add_forgotten_endings(&filed.record, slot)?;
                } else {
                    cache.add_filed(filed, slot, blob)?;
                }
            }
            Ok(())
        })?;
        self.index_words(cache, last_wording)
    }
}
