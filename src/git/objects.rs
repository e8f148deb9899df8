//! Reading commits, trees and blobs.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use foldhash::HashMap;
use gix::bstr::BStr;
use gix::objs::{CommitRef, CommitRefIter, Find, Kind, TreeRefIter};
use miette::Result;

use super::packs::Packs;
use super::workspace::{Object, Workspace};
use super::{GitError, Objects, OrGit, from_gix, loose, to_gix};
use crate::model::Oid;
use crate::model::lines::{MAX_TEXT_BYTES, is_text};

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    /// None at the boundary of a shallow clone.
    pub parents: Vec<Oid>,
    pub author: String,
    pub email: String,
    pub committer_email: String,
    /// Seconds since 1970.
    pub authored: i64,
    pub committed: i64,
    pub message: String,
}

impl Commit {
    /// Stands for a commit of a tree that has not been made yet.
    pub fn of_tree(tree: Oid) -> Self {
        Self {
            id: tree,
            tree,
            parents: Vec::new(),
            author: String::new(),
            email: String::new(),
            committer_email: String::new(),
            authored: 0,
            committed: 0,
            message: String::new(),
        }
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub id: Oid,
    pub is_folder: bool,
}

/// What reading an object works in, which is cheaper kept than zeroed. A clone starts without.
#[derive(Default)]
pub(super) struct Scratch {
    buffer: RefCell<Vec<u8>>,
    workspace: OnceCell<Workspace>,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<'a> Objects<'a> {
    fn packs(&self) -> &'a Packs {
        self.repo.packs.get_or_init(|| Packs::list(self.repo.gix.objects.store_ref()))
    }

    /// Looks for an object without gix, which is left to find replaced ones. A command that has so
    /// far needed only loose objects, as most hooks do, is spared listing the packs.
    fn look<T>(
        &self,
        id: Oid,
        loose: impl FnOnce() -> Option<T>,
        packed: impl FnOnce(&Packs) -> Option<T>,
    ) -> Option<T> {
        if !self.could_have(id) || self.are_any_replaced() {
            return None;
        }
        match self.repo.packs.get() {
            Some(packs) => packed(packs).or_else(loose),
            None => loose().or_else(|| packed(self.packs())),
        }
    }

    /// Whether `git replace` is in force.
    pub(super) fn are_any_replaced(&self) -> bool {
        self.repo.gix.objects.store_ref().replacements().next().is_some()
    }

    fn workspace(&self) -> &'a Workspace {
        self.repo.scratch.workspace.get_or_init(Workspace::default)
    }

    /// Where an object's own file is, if it has one.
    pub(super) fn loose_path(&self, id: Oid) -> PathBuf {
        let name = id.to_string();
        self.repo.objects_folder().join(&name[..2]).join(&name[2..])
    }

    /// An object that is not too large to be text, if it can be had without gix.
    fn ordinary(&self, id: Oid) -> Option<Object> {
        self.look(id, || self.loose(id), |packs| packs.read(&to_gix(id), self.workspace()))
    }

    fn loose(&self, id: Oid) -> Option<Object> {
        let workspace = self.workspace();
        let mut recent = workspace.loose.borrow_mut();
        if let Some(object) = recent.get(id) {
            return Some(object);
        }
        let object = loose::read(&self.loose_path(id), &mut workspace.inflate.borrow_mut())?;
        recent.put(id, &object);
        Some(object)
    }

    /// An object of the given kind, if this clone has it.
    fn local_object(&self, id: Oid, kind: Kind) -> Result<Option<Vec<u8>>> {
        if !self.could_have(id) {
            return Ok(None);
        }
        if let Some(found) = self.ordinary(id) {
            return Ok((found.kind == kind).then(|| found.bytes.to_vec()));
        }
        let id = to_gix(id);
        let buffer = &mut *self.repo.scratch.buffer.borrow_mut();
        self.beside_gc(|| {
            let found = self.repo.gix.objects.try_find(&id, buffer).or_git()?;
            Ok(found.filter(|data| data.kind == kind).map(|data| data.data.to_vec()))
        })
    }

    /// gix sees that a loose object's file is there and then opens it, and finds nothing if gc has
    /// packed it in between. A second look finds it in the pack.
    fn beside_gc<T>(&self, mut look: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
        match look()? {
            None if self.repo.is_gc_running() => look(),
            found => Ok(found),
        }
    }

    /// An object, fetched first if this is a partial clone that lacks it.
    pub(super) fn object(&self, id: Oid, kind: Kind) -> Result<Vec<u8>> {
        if let Some(bytes) = self.local_object(id, kind)? {
            return Ok(bytes);
        }
        self.repo.remotes().fetch_missing(&[id])?;
        Ok(self.local_object(id, kind)?.ok_or(GitError::Missing(id))?)
    }

    /// Ids come from other people's entries too, and may be of the other hash.
    pub(super) fn could_have(&self, id: Oid) -> bool {
        id.as_bytes().len() == self.repo.gix.object_hash().len_in_bytes()
    }

    pub fn has(&self, id: Oid) -> bool {
        let loose = || self.loose_path(id).is_file().then_some(());
        self.look(id, loose, |packs| packs.has(&to_gix(id)).then_some(())).is_some()
            || (self.could_have(id) && self.repo.gix.has_object(to_gix(id)))
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.object(id, Kind::Blob)
    }

    /// A blob, or `None` if it has more than `limit` bytes. A very large one is not read to see that.
    pub fn blob_within(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        if let Some(Object { kind: Kind::Blob, bytes }) = self.ordinary(id) {
            return Ok((bytes.len() <= limit).then(|| bytes.to_vec()));
        }
        self.repo.remotes().fetch_missing(&[id])?;
        let fits = self.size(id)?.ok_or(GitError::Missing(id))? <= limit as u64;
        fits.then(|| self.blob(id)).transpose()
    }

    fn size(&self, id: Oid) -> Result<Option<u64>> {
        if !self.could_have(id) {
            return Ok(None);
        }
        let packed = self.look(id, || None, |packs| packs.size(&to_gix(id), self.workspace()));
        let id = to_gix(id);
        match packed {
            None => self.beside_gc(|| {
                Ok(self.repo.gix.try_find_header(id).or_git()?.map(|header| header.size()))
            }),
            size => Ok(size),
        }
    }

    /// A blob's text if this clone has it; empty if it is binary or too large.
    pub fn local_text(&self, id: Oid) -> Result<Option<Vec<u8>>> {
        if let Some(Object { kind: Kind::Blob, bytes }) = self.ordinary(id) {
            return Ok(Some(if is_text(&bytes) { bytes.to_vec() } else { Vec::new() }));
        }
        let bytes = match self.size(id)? {
            Some(size) if size > MAX_TEXT_BYTES as u64 => Some(Vec::new()),
            Some(_) => self.local_object(id, Kind::Blob)?,
            None => None,
        };
        Ok(bytes.map(|bytes| if is_text(&bytes) { bytes } else { Vec::new() }))
    }

    /// As [`Repo::local_text`], fetching the blob if need be.
    pub fn text(&self, id: Oid) -> Result<Vec<u8>> {
        if let Some(text) = self.local_text(id)? {
            return Ok(text);
        }
        self.repo.remotes().fetch_missing(&[id])?;
        Ok(self.local_text(id)?.ok_or(GitError::Missing(id))?)
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        Ok(self.try_commit(id)?.ok_or(GitError::Missing(id))?)
    }

    /// A commit, if this clone has it.
    pub fn try_commit(&self, id: Oid) -> Result<Option<Commit>> {
        let Some(bytes) = self.local_object(id, Kind::Commit)? else { return Ok(None) };
        let commit = CommitRef::from_bytes(&bytes, self.repo.gix.object_hash()).or_git()?;
        let author = commit.author().unwrap_or_default();
        let committer = commit.committer().unwrap_or_default();
        let cut = self.shallow_boundary()?.contains(&id);
        Ok(Some(Commit {
            id,
            tree: from_gix(&commit.tree()),
            parents: commit.parents().filter(|_| !cut).map(|parent| from_gix(&parent)).collect(),
            author: author.name.to_string(),
            email: author.email.to_string(),
            committer_email: committer.email.to_string(),
            authored: author.seconds(),
            committed: committer.seconds(),
            message: commit.message.to_string(),
        }))
    }

    /// The commits whose parents a shallow clone lacks.
    pub fn shallow_boundary(&self) -> Result<&'a [Oid]> {
        if self.repo.boundary.get().is_none() {
            let commits = self.repo.gix.shallow_commits().or_git()?;
            let ids = commits.iter().flat_map(|commits| commits.iter()).map(|id| from_gix(id));
            self.repo.boundary.get_or_init(|| ids.collect());
        }
        Ok(self.repo.boundary.get().expect("set above"))
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        let bytes = self.local_object(commit, Kind::Commit)?.ok_or(GitError::Missing(commit))?;
        Ok(from_gix(
            &CommitRefIter::from_bytes(&bytes, self.repo.gix.object_hash()).tree_id().or_git()?,
        ))
    }

    /// What a tree holds at a path. The empty path is the tree itself.
    pub fn entry(&self, tree: Oid, path: &str) -> Result<Option<TreeEntry>> {
        let mut found = TreeEntry { id: tree, is_folder: true };
        for name in path.split('/').filter(|name| !name.is_empty()) {
            if !found.is_folder {
                return Ok(None);
            }
            let bytes = self.object(found.id, Kind::Tree)?;
            let Some((_, entry)) = self.entries(&bytes).find(|(own, _)| *own == name) else {
                return Ok(None);
            };
            found = entry;
        }
        Ok(Some(found))
    }

    /// What a decision can be about at a path: an [`entry`](Self::entry), or a submodule as a folder.
    pub fn place(&self, tree: Oid, path: &str) -> Result<Option<TreeEntry>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let Some(folder) = self.entry(tree, folder)?.filter(|entry| entry.is_folder) else {
            return Ok(None);
        };
        if name.is_empty() {
            return Ok(Some(folder));
        }
        let bytes = self.object(folder.id, Kind::Tree)?;
        let entries = TreeRefIter::from_bytes(&bytes, self.repo.gix.object_hash());
        let found = entries.map_while(Result::ok).find(|entry| entry.filename == name);
        Ok(found
            .map(|it| TreeEntry { id: from_gix(it.oid), is_folder: !it.mode.is_blob_or_symlink() }))
    }

    /// What a tree holds at its top, by name.
    pub fn children(&self, tree: Oid) -> Result<HashMap<String, TreeEntry>> {
        let bytes = self.object(tree, Kind::Tree)?;
        Ok(self.entries(&bytes).map(|(name, entry)| (name.to_string(), entry)).collect())
    }

    /// Without submodules.
    fn entries<'t>(&self, tree: &'t [u8]) -> impl Iterator<Item = (&'t BStr, TreeEntry)> + use<'t> {
        let entries =
            TreeRefIter::from_bytes(tree, self.repo.gix.object_hash()).map_while(Result::ok);
        entries.filter(|entry| !entry.mode.is_commit()).map(|entry| {
            (entry.filename, TreeEntry { id: from_gix(entry.oid), is_folder: entry.mode.is_tree() })
        })
    }

    /// The id of the file at a path in a tree.
    pub fn blob_at(&self, tree: Oid, path: &str) -> Result<Option<Oid>> {
        Ok(self.entry(tree, path)?.filter(|entry| !entry.is_folder).map(|entry| entry.id))
    }

    /// A file's text in a commit; empty if it is binary or too large.
    pub fn file_at(&self, commit: Oid, path: &str) -> Result<Option<Vec<u8>>> {
        self.blob_at(self.tree_of(commit)?, path)?.map(|blob| self.text(blob)).transpose()
    }

    /// The paths and ids of all files in a tree.
    pub fn files(&self, tree: Oid) -> Result<Vec<(String, Oid)>> {
        let all = self.repo.diffs().tree_changes(None, Some(tree))?;
        Ok(all.into_iter().filter_map(|change| Some((change.path, change.new?))).collect())
    }

    /// The id that these bytes would have as a blob.
    pub fn blob_id(&self, bytes: &[u8]) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.repo.gix.object_hash(), Kind::Blob, bytes);
        Ok(from_gix(&id.or_git()?))
    }
}
