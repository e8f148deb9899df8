//! Which files differ between trees.

use std::cmp::Ordering;

use gix::objs::tree::EntryRef;
use gix::objs::{Kind, TreeRefIter};
use miette::Result;

use super::{Commit, Diffs, OrGit, from_gix};
use crate::model::Oid;
use crate::model::lines::common_start;

/// A file that differs between two trees.
#[derive(Clone, Debug)]
pub struct TreeChange {
    pub path: String,
    pub old: Option<Oid>,
    pub new: Option<Oid>,
    /// The ids are those of commits in another repository.
    pub is_submodule: bool,
}

/// Deeper trees are not real projects, and would exhaust the stack.
const MAX_DEPTH: usize = 200;

/// The length of the first entry of a tree, if it is whole: its mode and name, a zero, and an id.
fn entry_length(tree: &[u8], hash: gix::hash::Kind) -> Option<usize> {
    let length = memchr::memchr(0, tree)? + 1 + hash.len_in_bytes();
    (length <= tree.len()).then_some(length)
}

impl Diffs<'_> {
    /// The files whose contents or modes differ. Equal subtrees are not read.
    ///
    /// gix's own tree diff cannot fetch a tree that a partial clone lacks, which this does.
    pub fn tree_changes(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<TreeChange>> {
        let mut changes = self.tree_changes_with_submodules(old, new)?;
        changes.retain(|change| !change.is_submodule);
        Ok(changes)
    }

    pub(super) fn tree_changes_with_submodules(
        &self,
        old: Option<Oid>,
        new: Option<Oid>,
    ) -> Result<Vec<TreeChange>> {
        let mut changes = Vec::new();
        self.compare_trees("", old, new, &mut changes)?;
        Ok(changes)
    }

    fn compare_trees(
        &self,
        folder: &str,
        old: Option<Oid>,
        new: Option<Oid>,
        changes: &mut Vec<TreeChange>,
    ) -> Result<()> {
        if old == new || folder.matches('/').count() > MAX_DEPTH {
            return Ok(());
        }
        let read = |tree: Option<Oid>| {
            tree.map_or(Ok(Vec::new()), |id| self.repo.objects().object(id, Kind::Tree))
        };
        // The new side first, because packs store old versions as changes to new ones.
        let (new, old) = (read(new)?, read(old)?);
        let hash = self.repo.gix.object_hash();
        let first = |bytes| TreeRefIter::from_bytes(bytes, hash).next().transpose().or_git();
        let (mut olds, mut news) = (&old[..], &new[..]);
        loop {
            // Nearly all entries are alike, and parsing them was a twentieth of an import.
            let alike = &olds[..common_start(olds, news)];
            let mut passed = 0;
            while let Some(length) = entry_length(&alike[passed..], hash) {
                passed += length;
            }
            (olds, news) = (&olds[passed..], &news[passed..]);
            let (left, right) = (first(olds)?, first(news)?);
            let order = match (&left, &right) {
                (None, None) => return Ok(()),
                (Some(left), Some(right)) if left == right => Ordering::Equal,
                (Some(left), Some(right)) => left.cmp(right),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let (old, new) = (left.filter(|_| order.is_le()), right.filter(|_| order.is_ge()));
            if old != new {
                let entry = old.or(new).expect("one side has an entry");
                let path = format!("{folder}{}", entry.filename);
                let is_submodule = [old, new].iter().flatten().all(|entry| entry.mode.is_commit());
                let id = |side: Option<EntryRef<'_>>| {
                    side.filter(|entry| is_submodule || !entry.mode.is_commit())
                        .map(|entry| from_gix(entry.oid))
                };
                let (old, new) = (id(old), id(new));
                if entry.mode.is_tree() {
                    self.compare_trees(&(path + "/"), old, new, changes)?;
                } else if old.or(new).is_some() {
                    changes.push(TreeChange { path, old, new, is_submodule });
                }
            }
            if order.is_le() {
                olds = &olds[entry_length(olds, hash).unwrap_or(olds.len())..];
            }
            if order.is_ge() {
                news = &news[entry_length(news, hash).unwrap_or(news.len())..];
            }
        }
    }

    /// The files that a commit changed from its first parent, without reading them.
    /// Of a merge, only those that differ from every parent.
    pub fn changed_files(&self, commit: &Commit) -> Result<Vec<TreeChange>> {
        self.changed_files_where(commit, |_| true)
    }

    pub fn changed_files_where(
        &self,
        commit: &Commit,
        is_wanted: impl Fn(&TreeChange) -> bool,
    ) -> Result<Vec<TreeChange>> {
        let mut parents = commit.parents.iter().map(|&parent| self.repo.objects().tree_of(parent));
        let first = parents.next().transpose()?;
        let mut changes = self.tree_changes_with_submodules(first, Some(commit.tree))?;
        changes.retain(is_wanted);
        for other in parents {
            let other = other?;
            let mut differing = Vec::new();
            for change in changes.into_iter().filter(|change| !change.is_submodule) {
                if self.repo.objects().blob_at(other, &change.path)? != change.new {
                    differing.push(change);
                }
            }
            changes = differing;
        }
        Ok(changes)
    }

    /// The tracked files' changes since a commit, uncommitted ones included, as a patch.
    pub fn patch_since(&self, commit: Oid) -> Result<String> {
        self.repo.run(&["diff", "--no-color", "--no-ext-diff", &commit.to_string(), "--"])
    }

    /// The tree that a commit of the index would have.
    pub fn write_index_tree(&self) -> Result<Oid> {
        Ok(self.repo.run(&["write-tree"])?.parse()?)
    }
}
