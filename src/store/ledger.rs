//! The ledger: a tree of entries named by their content. Merging two is set union.

use foldhash::HashSet;
use miette::{IntoDiagnostic, Result, WrapErr};

use super::{NOTES_REF, Problem, Store, is_erased, shared_ref, tracking_ref};
use crate::git::{Batch, Peer, Repo, TreeChange};
use crate::model::entry::{Stored, Unreadable, owner_of, size_limit};
use crate::model::{Entry, Id, Oid};

pub const LEDGER_REF: &str = "refs/snowball/decisions";

/// Reads the entry at a path of a ledger's tree.
pub(super) fn read_entry(repo: &Repo, path: &str, blob: Oid) -> Result<Result<Stored, Unreadable>> {
    let Some(bytes) = repo.objects().blob_within(blob, size_limit(path))? else {
        return Ok(Err(Unreadable::TooLarge));
    };
    Ok(match Stored::parse(bytes) {
        Ok(stored) if stored.path() != path => {
            Err(Unreadable::Damaged("its name does not match its content".into()))
        }
        parsed => parsed,
    })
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

    /// A record of the ledger, byte for byte.
    pub fn stored_record(&self, id: Id) -> Result<Option<Stored>> {
        let path = crate::model::entry::record_path(id);
        let Some(tree) = self.tree(self.ledger_tip()?)? else { return Ok(None) };
        let Some(blob) = self.git.objects().blob_at(tree, &path)? else { return Ok(None) };
        Ok(read_entry(&self.git, &path, blob)?.ok())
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
        let mut batch = self.git.objects().batch();
        let mut edits = Vec::new();
        let made = make(&mut |stored| {
            stored.check().into_diagnostic().wrap_err_with(|| {
                format!("{} was not stored, since it could not be read again", stored.path())
            })?;
            edits.push((stored.path(), Some(batch.blob(stored.bytes)?)));
            Ok(())
        })?;
        if !edits.is_empty() {
            let old = self.ledger_tip()?;
            let tree = batch.tree(self.tree(old)?, &edits)?;
            if Some(tree) != self.tree(old)? {
                self.commit_to(LEDGER_REF, old, batch, tree, old, "Add entries")?;
            }
            self.indexed.set(false);
        }
        Ok(made)
    }

    /// Commits a tree, and moves a ref there from `old`.
    fn commit_to(
        &self,
        name: &str,
        old: Option<Oid>,
        batch: Batch<'_>,
        tree: Oid,
        parent: Option<Oid>,
        message: &str,
    ) -> Result<()> {
        let mut saved = batch.save(tree, parent, message)?;
        saved.move_ref(name, old)?;
        self.advance_backup(name, old, saved.commit);
        Ok(())
    }

    /// Takes in what fetches have brought, so that a later prune loses nothing.
    pub fn absorb(&self) -> Result<()> {
        if self.ledger_tip()?.is_some() {
            // A history filter is undone here, before the tracking refs that it changed are read.
            self.cache()?;
        }
        self.finish_forgetting()?;
        let remotes = self.git.remotes();
        remotes.names().iter().try_for_each(|name| self.absorb_from(&remotes.fetch_peer(name)))
    }

    /// Takes in what was last fetched from, or pushed to, one repository.
    pub fn absorb_from(&self, peer: &Peer) -> Result<()> {
        if peer.is_named() {
            // This sets aside what came from an earlier address.
            self.has_moved(peer)?;
        }
        let name = tracking_ref(peer, LEDGER_REF);
        let Some(theirs) = self.git.refs().read_ref(&name)? else { return Ok(()) };
        if self.cache()?.meta(&name)? == Some(theirs) {
            return Ok(());
        }
        let mut skipped = Vec::new();
        if self.git.objects().try_commit(theirs)?.is_none() {
            skipped.push(Problem::entry(&name, "it is not a commit"));
        } else if self.is_read_only()? {
            self.transaction(|_| {
                self.index_files(&self.ledger_changes(self.ledger_tip()?, Some(theirs))?)
            })?;
        } else {
            let _lock = self.lock()?;
            skipped = self.merge_into(LEDGER_REF, theirs)?;
            self.indexed.set(false);
            self.merge_into(&shared_ref(peer), theirs)?;
            if !self.cache()?.forgotten()?.is_empty() {
                self.git.refs().expire_reflog(&name);
                self.git.refs().expire_reflog(&tracking_ref(peer, NOTES_REF));
                self.erase_in_copies(peer)?;
                self.erase_echoes()?;
                self.render_notes()?;
            }
        }
        self.transaction(|cache| {
            for problem in &skipped {
                cache.add_problem(&problem.path, &problem.cause)?;
            }
            cache.set_meta(&name, theirs)
        })
    }

    /// The part of [`Store::absorb_from`] that publishing needs first. The rest can wait for that.
    pub fn absorb_entries_from(&self, peer: &Peer) -> Result<()> {
        let Some(theirs) = self.git.refs().read_ref(&tracking_ref(peer, LEDGER_REF))? else {
            return Ok(());
        };
        if self.git.objects().try_commit(theirs)?.is_none() {
            return Ok(());
        }
        let _lock = self.lock()?;
        self.merge_into(LEDGER_REF, theirs)?;
        self.indexed.set(false);
        self.erase_echoes()
    }

    /// Keeps what a peer's tracking refs hold, and deletes them.
    pub(super) fn drop_tracking(&self, peer: &Peer) -> Result<()> {
        if let Some(theirs) = self.git.refs().read_ref(&tracking_ref(peer, LEDGER_REF))? {
            self.merge_into(LEDGER_REF, theirs)?;
            self.indexed.set(false);
        }
        self.git.refs().delete_ref(&tracking_ref(peer, LEDGER_REF))?;
        self.git.refs().delete_ref(&tracking_ref(peer, NOTES_REF))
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
                skipped.push(Problem::entry(path, "it is not named as an entry"));
            } else if !is_erased(path, &forgotten) && self.takes_place_of(path, *old, blob)? {
                edits.push((path.clone(), Some(blob)));
            }
        }
        // Sharing their commit is cheapest, but their history may hold what we have erased.
        if edits.len() == changes.len() && forgotten.is_empty() {
            if !edits.is_empty() {
                self.git.refs().move_ref(name, ours, theirs)?;
                self.advance_backup(name, ours, theirs);
            }
        } else if !edits.is_empty() {
            let erased = if newly_forgotten.is_empty() { HashSet::default() } else { forgotten };
            self.rewrite(name, edits, &erased)?;
        }
        Ok(skipped)
    }

    /// Whether their file is taken where we have another, or none, at its path. Only tombstones can
    /// rightly differ, when two people erase one record, and then every clone keeps the first.
    fn takes_place_of(&self, path: &str, ours: Option<Oid>, theirs: Oid) -> Result<bool> {
        let Some(ours) = ours else { return Ok(true) };
        let Ok(theirs) = read_entry(&self.git, path, theirs)? else { return Ok(false) };
        let Ok(ours) = read_entry(&self.git, path, ours)? else { return Ok(true) };
        let order = |stored: &Stored| match stored.entry {
            Entry::Forget { date, .. } => (date.is_none(), date, stored.id),
            _ => (true, None, stored.id),
        };
        Ok(order(&theirs) < order(&ours))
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
        self.commit_to(name, old, batch, tree, parent, "Merge entries")?;
        if parent != old {
            self.git.refs().expire_reflog(name);
        }
        Ok(())
    }
}
