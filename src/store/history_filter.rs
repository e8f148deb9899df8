//! Undoes what a history filter does to our refs when it is run on all of them.
//!
//! `git filter-repo --path src` empties the ledger's commits, deletes its ref and prunes the
//! objects. Filters rewrite only commits, so a second ref names the ledger's tree: it keeps the
//! entries alive at no cost in space, and says what the ledger held.

use foldhash::HashSet;
use miette::Result;

use super::peers::{SHARED_REFS, TRACKING_REFS};
use super::{LEDGER_REF, NOTES_REF, Store};
use crate::git::TreeChange;
use crate::model::Oid;
use crate::model::entry::{owner_of, tombstone_path};

pub const BACKUP_REF: &str = "refs/snowball/backup";

impl Store {
    /// The tree that the ledger had when we last wrote it. A damaged ref counts as none.
    pub(super) fn backup(&self) -> Option<Oid> {
        let tree = self.git.refs().read_ref(BACKUP_REF).ok().flatten()?;
        self.git.objects().children(tree).is_ok().then_some(tree)
    }

    /// Follows the ledger from one commit to the next, if `name` is its ref. If something else has
    /// changed the ledger, or this fails, [`Store::undo_history_filter`] brings the two together.
    pub(super) fn advance_backup(&self, name: &str, old: Option<Oid>, new: Oid) {
        let refs = self.git.refs();
        let advance = || {
            let backup = refs.read_ref(BACKUP_REF)?;
            if backup != self.tree(old)? {
                return Ok(());
            }
            refs.move_ref_unsynced(BACKUP_REF, backup, self.git.objects().tree_of(new)?)
        };
        if name == LEDGER_REF {
            advance().unwrap_or_else(|error| self.log(error));
        }
    }

    /// Gives the ledger back the entries that it has lost, and brings the backup up to date.
    pub(super) fn undo_history_filter(&self) -> Result<()> {
        if self.backup() == self.ledger_tree()? || self.is_read_only()? {
            return Ok(());
        }
        let _lock = self.lock()?;
        let changes = self.git.diffs().tree_changes(self.backup(), self.ledger_tree()?)?;
        let mut added = changes.iter().filter(|change| change.new.is_some());
        if let Some(folder) = added.find_map(|change| added_folder(&change.path)) {
            self.move_out_of(folder)?;
        }
        self.restore_lost_entries()?;
        if let (Ok(backup), Some(tree)) =
            (self.git.refs().read_ref(BACKUP_REF), self.ledger_tree()?)
        {
            self.git.refs().move_ref_unsynced(BACKUP_REF, backup, tree)?;
        }
        Ok(())
    }

    fn ledger_tree(&self) -> Result<Option<Oid>> {
        self.tree(self.ledger_tip()?)
    }

    /// A filter that moves the code into a folder moves our files too. This moves them back.
    fn move_out_of(&self, folder: &str) -> Result<()> {
        for (name, _) in self.git.refs().refs_under(TRACKING_REFS)? {
            self.git.refs().delete_ref(&name)?;
        }
        let shared = self.git.refs().refs_under(SHARED_REFS)?.into_iter().map(|(name, _)| name);
        // The ledger is last, so that an interrupted run is repeated.
        for name in shared.chain([NOTES_REF, LEDGER_REF].map(str::to_owned)) {
            let mut edits = Vec::new();
            for TreeChange { path, new, .. } in
                self.ledger_changes(None, self.git.refs().read_ref(&name)?)?
            {
                if let Some(original) = path.strip_prefix(folder) {
                    edits.push((original.to_owned(), new));
                    edits.push((path, None));
                }
            }
            self.rewrite(&name, edits, &HashSet::default())?;
        }
        Ok(())
    }

    /// Adds what only the backup has, unless it was forgotten.
    fn restore_lost_entries(&self) -> Result<()> {
        let Some(backup) = self.backup() else { return Ok(()) };
        let ledger = self.ledger_tree()?;
        let mut lost = Vec::new();
        let mut forgotten = HashSet::default();
        for TreeChange { path, old, new, .. } in
            self.git.diffs().tree_changes(ledger, Some(backup))?
        {
            let (None, Some(owner)) = (old, owner_of(&path)) else { continue };
            let tombstone = tombstone_path(owner);
            if let Some(ledger) = ledger
                && self.git.objects().blob_at(ledger, &tombstone)?.is_some()
            {
                continue;
            }
            if path == tombstone {
                forgotten.insert(owner);
            }
            lost.push((path, new));
        }
        self.rewrite(LEDGER_REF, lost, &forgotten)
    }
}

/// The folder, with its slash, that has been put before an entry's path.
fn added_folder(path: &str) -> Option<&str> {
    let (slash, _) = path.rmatch_indices('/').nth(2)?;
    let (folder, entry) = path.split_at(slash + 1);
    owner_of(entry).map(|_| folder)
}
