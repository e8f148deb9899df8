//! The ledger: a tree of entries named by their content. Merging two is set union.

use foldhash::HashSet;
use miette::Result;

use super::{Store, is_erased, shared_ref, tracking_ref};
use crate::git::{Repo, TreeChange};
use crate::model::entry::{MAX_ENTRY_BYTES, Stored, Unreadable, owner_of};
use crate::model::{Id, Oid};

pub const LEDGER_REF: &str = "refs/snowball/decisions";

/// An entry that was skipped.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Problem {
    pub path: String,
    pub cause: String,
}

/// Reads the entry at a path of a ledger's tree.
pub(super) fn read_entry(repo: &Repo, path: &str, blob: Oid) -> Result<Result<Stored, Unreadable>> {
    let Some(bytes) = repo.objects().blob_within(blob, MAX_ENTRY_BYTES)? else {
        return Ok(Err(Unreadable::TooLarge));
    };
    Ok(Stored::parse(bytes).and_then(|stored| match stored.path() == path {
        true => Ok(stored),
        false => Err(Unreadable::Damaged("its name does not match its content".into())),
    }))
}

impl Store {
    pub fn ledger_tip(&self) -> Result<Option<Oid>> {
        self.git.refs().read_ref(LEDGER_REF)
    }

    /// The files that differ between two commits of a ledger.
    pub fn ledger_changes(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<TreeChange>> {
        self.git.diffs().tree_changes(self.tree(old)?, self.tree(new)?)
    }

    pub fn tree(&self, commit: Option<Oid>) -> Result<Option<Oid>> {
        commit.map(|commit| self.git.objects().tree_of(commit)).transpose()
    }

    /// The readable entries that these changes bring, each with its blob.
    pub fn entries(&self, changes: &[TreeChange]) -> Result<Vec<(Stored, Oid)>> {
        let read = |repo: &Repo, change: &TreeChange| match change.new {
            Some(blob) => {
                Ok(read_entry(repo, &change.path, blob)?.ok().map(|stored| (stored, blob)))
            }
            None => Ok(None),
        };
        Ok(self.git.in_parallel(changes, read)?.into_iter().flatten().collect())
    }

    /// Adds entries, all or none. They are on disk when this returns.
    pub fn append(&self, entries: Vec<Stored>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        self.append_each(|add| entries.into_iter().try_for_each(add))
    }

    /// As [`Store::append`], for entries that need not all be in memory: `make` adds them one by one.
    pub fn append_each<T>(
        &self,
        make: impl FnOnce(&mut dyn FnMut(Stored) -> Result<()>) -> Result<T>,
    ) -> Result<T> {
        let _lock = self.lock()?;
        let (mut batch, mut edits) = (self.git.objects().batch(), Vec::new());
        let made = make(&mut |stored| {
            edits.push((stored.path(), Some(batch.blob(stored.bytes)?)));
            Ok(())
        })?;
        if !edits.is_empty() {
            let old = self.ledger_tip()?;
            let tree = batch.tree(self.tree(old)?, &edits)?;
            if Some(tree) != self.tree(old)? {
                self.git.refs().move_ref(LEDGER_REF, old, batch.save(tree, old, "Add entries")?)?;
            }
            self.indexed.set(false);
        }
        Ok(made)
    }

    /// Takes in what fetches have brought, so that a later prune loses nothing.
    pub fn absorb(&self) -> Result<()> {
        if self.ledger_tip()?.is_some() {
            self.restore_moved_files()?;
        }
        let mut has_merged = false;
        for remote in self.git.remotes().peers() {
            self.peer(&remote)?;
            let name = tracking_ref(&remote, "decisions");
            let Some(theirs) = self.git.refs().read_ref(&name)? else { continue };
            if self.cache()?.meta(&name)? == Some(theirs) {
                continue;
            }
            let mut skipped = Vec::new();
            if self.git.objects().try_commit(theirs)?.is_none() {
                skipped.push(Problem { path: name.clone(), cause: "it is not a commit".into() });
            } else if self.is_read_only()? {
                self.transaction(|_| {
                    self.index_files(&self.ledger_changes(self.ledger_tip()?, Some(theirs))?)
                })?;
            } else {
                let _lock = self.lock()?;
                (skipped, has_merged) = (self.merge_into(LEDGER_REF, theirs)?, true);
                self.merge_into(&shared_ref(&self.git, &remote), theirs)?;
                self.indexed.set(false);
                if !self.cache()?.forgotten()?.is_empty() {
                    [name.clone(), tracking_ref(&remote, "notes")]
                        .iter()
                        .for_each(|name| self.git.refs().expire_reflog(name));
                }
            }
            self.transaction(|cache| {
                skipped
                    .iter()
                    .try_for_each(|problem| cache.add_problem(&problem.path, &problem.cause))?;
                cache.set_meta(&name, theirs)
            })?;
        }
        if has_merged { self.lock().and_then(|_lock| self.erase_echoes()) } else { Ok(()) }
    }

    /// Keeps what a peer's tracking refs hold, and deletes them.
    pub(super) fn drop_tracking(&self, peer: &str) -> Result<()> {
        if let Some(theirs) = self.git.refs().read_ref(&tracking_ref(peer, "decisions"))? {
            self.merge_into(LEDGER_REF, theirs)?;
            self.indexed.set(false);
        }
        ["decisions", "notes"]
            .into_iter()
            .try_for_each(|name| self.git.refs().delete_ref(&tracking_ref(peer, name)))
    }

    /// Unites another ledger with the one at a ref of ours. Returns the files that it left out.
    fn merge_into(&self, name: &str, theirs: Oid) -> Result<Vec<Problem>> {
        let ours = self.git.refs().read_ref(name)?;
        let changes = self.ledger_changes(ours, Some(theirs))?;
        self.git
            .remotes()
            .fetch_missing(&changes.iter().filter_map(|change| change.new).collect::<Vec<_>>())?;
        let mut forgotten = self.cache()?.forgotten()?;
        let tombstones: Vec<_> =
            changes.iter().filter(|change| change.path.ends_with(".forget")).cloned().collect();
        let newly_forgotten = self
            .entries(&tombstones)?
            .iter()
            .filter_map(|(stored, _)| owner_of(&stored.path()))
            .collect::<Vec<_>>();
        self.bar_sources(&newly_forgotten)?;
        forgotten.extend(&newly_forgotten);

        let (mut edits, mut skipped) = (Vec::new(), Vec::new());
        for TreeChange { path, old, new, .. } in &changes {
            let Some(blob) = *new else { continue };
            if owner_of(path).is_none() {
                skipped.push(Problem {
                    path: path.clone(),
                    cause: "it is not named as an entry".into(),
                });
            } else if !is_erased(path, &forgotten)
                && (old.is_none() || read_entry(&self.git, path, blob)?.is_ok())
            {
                edits.push((path.clone(), Some(blob)));
            }
        }
        // Sharing their commit is cheapest, but their history may hold what we have erased.
        if edits.len() == changes.len() && (ours.is_none() || forgotten.is_empty()) {
            if !edits.is_empty() {
                self.git.refs().move_ref(name, ours, theirs)?;
            }
        } else if !edits.is_empty() {
            let erased = if newly_forgotten.is_empty() { HashSet::default() } else { forgotten };
            self.rewrite(name, edits, &erased)?;
        }
        Ok(skipped)
    }

    /// Edits the ledger at a ref. If that erases anything, its history goes too.
    pub(super) fn rewrite(
        &self,
        name: &str,
        mut edits: Vec<(String, Option<Oid>)>,
        erased: &HashSet<Id>,
    ) -> Result<()> {
        let (old, mut batch, added) =
            (self.git.refs().read_ref(name)?, self.git.objects().batch(), edits.len());
        if !erased.is_empty() {
            let files = self.ledger_changes(None, old)?.into_iter();
            edits.extend(
                files.filter(|file| is_erased(&file.path, erased)).map(|file| (file.path, None)),
            );
        }
        if edits.is_empty() {
            return Ok(());
        }
        let tree = batch.tree(self.tree(old)?, &edits)?;
        let parent = old.filter(|_| edits.len() == added);
        self.git.refs().move_ref(name, old, batch.save(tree, parent, "Merge entries")?)?;
        if parent != old {
            self.git.refs().expire_reflog(name);
        }
        Ok(())
    }

    /// The entries that were skipped as damaged, oversized or too new.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        let read = |row: &rusqlite::Row<'_>| Ok(Problem { path: row.get(0)?, cause: row.get(1)? });
        self.cache()?.rows("SELECT path, cause FROM problems", [], read)
    }
}
