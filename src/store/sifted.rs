//! A store for questions about a few files, while a large ledger has yet to be indexed.
//!
//! It writes nothing, and has a cache in memory of what a [`Sieve`] picks.

use std::time::Duration;

use foldhash::HashSet;
use miette::Result;

use super::cache::Cache;
use super::sieve::Sieve;
use super::{LEDGER_REF, Store, marker, tracking_ref};
use crate::git::Repo;
use crate::model::Oid;
use crate::model::lines::LineHash;

/// Fewer entries than about this many are indexed within a hook's usual time.
const MANY_ENTRIES: usize = 4096;

impl Store {
    /// Whether the first question would have to wait for a large ledger to be indexed.
    pub fn lacks_a_large_index(&self) -> Result<bool> {
        Ok(self.lacks_its_index()? && self.has_a_large_ledger()?)
    }

    /// Whether the ledger has yet to be indexed, and may be sifted meanwhile.
    pub fn lacks_its_index(&self) -> Result<bool> {
        /// Another process's commit leaves the cache unsound for about so long.
        const A_COMMIT: Duration = Duration::from_millis(20);
        let path = self.cache_path();
        let mut is_sound = marker::is_sound(&path);
        if !is_sound && path.exists() {
            is_sound = self.lock_within(A_COMMIT).is_ok() && marker::is_sound(&path);
        }
        if is_sound && self.unindexed_cache()?.indexed_ledger()?.is_some() {
            return Ok(false);
        }
        // The ledger still has what that is to erase.
        Ok(!self.forgetting_path().exists())
    }

    pub fn has_a_large_ledger(&self) -> Result<bool> {
        let objects = self.git.objects();
        for ledger in self.all_ledgers()? {
            // Entries are spread evenly over the folders, so a sixteenth of those will tell.
            let mut entries = 0;
            for (name, folder) in objects.children(objects.tree_of(ledger)?)? {
                if folder.is_folder && name.starts_with('0') {
                    entries += objects.files(folder.id)?.len();
                }
                if entries * 16 >= MANY_ENTRIES {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// For files whose texts have these keys. It knows nothing until [`Store::sift_in`].
    pub fn sifted(git: Repo, file_keys: &HashSet<LineHash>) -> Result<Self> {
        let store = Self {
            cache: Cache::in_memory()?.into(),
            indexed: true.into(),
            is_refreshed: true.into(),
            ..git.into()
        };
        let mut files = Vec::new();
        let mut earlier = None;
        for ledger in store.all_ledgers()? {
            files.extend(store.ledger_changes(earlier, Some(ledger))?);
            earlier = Some(ledger);
        }
        files.retain(|file| file.new.is_some());
        store.sieve.replace(Some(Sieve::new(&store.git, files, file_keys)?));
        store.transaction(|cache| store.index_local_branches(cache))?;
        Ok(store)
    }

    /// Lets a sifted store know all that bears on these paths too.
    pub fn sift_in(&self, paths: &[String]) -> Result<()> {
        let files = self.sieve.borrow_mut().as_mut().map(|sieve| sieve.take(paths));
        self.transaction(|cache| {
            // Decision files that were skipped may be wanted now.
            cache.execute("DELETE FROM reachable", [])?;
            self.index_files(&files.unwrap_or_default())
        })
    }

    /// Ours, and those that were fetched and may not have been taken in yet.
    fn all_ledgers(&self) -> Result<Vec<Oid>> {
        let mut ledgers = Vec::from_iter(self.ledger_tip()?);
        let remotes = self.git.remotes();
        for name in remotes.names() {
            let name = tracking_ref(&remotes.fetch_peer(&name), LEDGER_REF);
            if let Some(theirs) = self.git.refs().read_ref(&name)?
                && self.git.objects().try_commit(theirs)?.is_some()
            {
                ledgers.push(theirs);
            }
        }
        Ok(ledgers)
    }

    /// Whether this store has a use for a decision file.
    pub(super) fn wants_decision_file(&self, blob: Oid) -> Result<bool> {
        let Some(sieve) = &*self.sieve.borrow() else { return Ok(true) };
        Ok(!sieve.skips_file(&self.git.objects().text(blob)?))
    }
}
