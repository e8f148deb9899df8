//! The net change of a long range, which may span hundreds of files.

use miette::Result;

use super::Repo;
use crate::model::{FileChange, Oid};

impl Repo {
    /// As [`Repo::changes_between`], on all cores.
    pub fn wide_changes_between(&self, old: Option<Oid>, new: Oid) -> Result<Vec<FileChange>> {
        let old = old.map(|commit| self.tree_of(commit)).transpose()?;
        let files = self.tree_changes(old, Some(self.tree_of(new)?))?;
        let blobs: Vec<_> = files.iter().flat_map(|file| [file.old, file.new]).flatten().collect();
        self.fetch_missing(&blobs)?;
        // Added and deleted files are read together, to be paired as renames.
        let (edited, others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.old.is_some() && file.new.is_some());
        let batches: Vec<_> =
            [others].into_iter().chain(edited.into_iter().map(|file| vec![file])).collect();
        let read = self.in_parallel(&batches, |repo, batch| repo.read_changes(batch.clone()))?;
        let mut changes: Vec<_> = read.into_iter().flatten().collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}
