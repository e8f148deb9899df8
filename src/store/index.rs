//! Chooses what of the ledger, and of the decision files, the cache has yet to take in.

use foldhash::HashSet;
use miette::Result;

use super::cache::Cache;
use super::ledger::read_entry;
use super::problems::read_decision_file;
use super::rows::Words;
use super::{KeptIn, LinkRef, Store, is_erased};
use crate::git::{Repo, TreeChange};
use crate::model::entry::Stored;
use crate::model::{Id, Link, Oid, madr};

/// How many files are read before they are inserted, which bounds memory.
const CHUNK: usize = 2048;

impl Store {
    pub(super) fn index_ledger(&self) -> Result<()> {
        let boundary = Id::of(format!("{:?}", self.git.objects().shallow_boundary()?).as_bytes());
        let state = |cache: &Cache| {
            Ok::<_, miette::Report>((cache.meta::<Oid>("ledger")?, cache.meta::<Id>("boundary")?))
        };
        if state(self.unindexed_cache()?)? == (self.ledger_tip()?, Some(boundary)) {
            return Ok(());
        }
        self.undo_history_filter()?;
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
    pub fn cache_links(&self, links: Vec<Link>) -> Result<()> {
        self.transaction(|cache| {
            for link in links {
                let slot = cache.slot(link.commit, true)?;
                cache.add_link(Stored::from(link.clone()).id, link, slot, KeptIn::Cache)?;
            }
            Ok(())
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
        let cache = self.unindexed_cache()?;
        let forgotten = cache.forgotten()?;
        self.git
            .remotes()
            .fetch_missing(&files.iter().map(|&(_, blob)| blob).collect::<Vec<_>>())?;
        let read = |repo: &Repo, &(name, blob): &(&str, Oid)| read_decision_file(repo, name, blob);
        for chunk in files.chunks(CHUNK) {
            for (&(name, blob), contents) in chunk.iter().zip(self.git.in_parallel(chunk, read)?) {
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
            }
        }
        Ok(())
    }
}
