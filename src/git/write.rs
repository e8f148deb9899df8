//! Building the blobs, trees and commit of one write.

use std::collections::BTreeMap;

use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Kind, Tree, TreeRef, WriteTo};
use miette::Result;

use super::new_objects::NewObjects;
use super::saved::Saved;
use super::{Objects, OrGit, Repo, from_gix, to_gix};
use crate::model::Oid;

/// New objects, which the repository has only after [`Batch::save`].
pub struct Batch<'a> {
    pub(super) repo: &'a Repo,
    objects: NewObjects<'a>,
}

impl<'a> Objects<'a> {
    pub fn batch(&self) -> Batch<'a> {
        Batch { repo: self.repo, objects: NewObjects::new(self.repo) }
    }
}

impl<'a> Batch<'a> {
    fn add_object(&mut self, object: &impl WriteTo) -> Result<Oid> {
        let mut bytes = Vec::new();
        object.write_to(&mut bytes).or_git()?;
        self.objects.add(object.kind(), bytes)
    }

    pub fn blob(&mut self, bytes: Vec<u8>) -> Result<Oid> {
        self.objects.add(Kind::Blob, bytes)
    }

    /// The tree `base` with files put at, or for `None` removed from, the given paths.
    pub fn tree(&mut self, base: Option<Oid>, edits: &[(String, Option<Oid>)]) -> Result<Oid> {
        let edits = edits.iter().map(|(path, blob)| (path.as_str(), *blob));
        let tree = self.edited(base, edits.collect())?;
        self.add_object(&tree)
    }

    fn edited(&mut self, base: Option<Oid>, edits: Vec<(&str, Option<Oid>)>) -> Result<Tree> {
        let bytes = base.map_or(Ok(Vec::new()), |id| self.repo.objects().object(id, Kind::Tree))?;
        let tree = TreeRef::from_bytes(&bytes, self.repo.gix.object_hash()).or_git()?.into_owned();
        let mut entries: BTreeMap<_, _> =
            tree.entries.into_iter().map(|e| (e.filename, (e.mode, e.oid))).collect();
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for (path, blob) in edits {
            match (path.split_once('/'), blob) {
                (Some((folder, rest)), _) => folders.entry(folder).or_default().push((rest, blob)),
                (None, Some(blob)) => {
                    _ = entries.insert(path.into(), (EntryKind::Blob.into(), to_gix(blob)))
                }
                (None, None) => _ = entries.remove(gix::bstr::BStr::new(path)),
            }
        }
        for (name, edits) in folders {
            let base =
                entries.remove(gix::bstr::BStr::new(name)).filter(|(mode, _)| mode.is_tree());
            let folder = self.edited(base.map(|(_, id)| from_gix(&id)), edits)?;
            if !folder.entries.is_empty() {
                entries.insert(
                    name.into(),
                    (EntryKind::Tree.into(), to_gix(self.add_object(&folder)?)),
                );
            }
        }
        let mut entries: Vec<_> = entries
            .into_iter()
            .map(|(filename, (mode, oid))| Entry { mode, filename, oid })
            .collect();
        entries.sort();
        Ok(Tree { entries })
    }

    /// Adds a commit, and puts everything on disk.
    pub fn save(mut self, tree: Oid, parent: Option<Oid>, message: &str) -> Result<Saved<'a>> {
        let user = |field, otherwise: &str| {
            self.repo.config().identity("committer", field).unwrap_or(otherwise.to_owned()).into()
        };
        let signature = gix::actor::Signature {
            name: user("name", "git-snowball"),
            email: user("email", "git-snowball@localhost"),
            time: gix::date::Time::now_utc(),
        };
        let commit = self.add_object(&gix::objs::Commit {
            tree: to_gix(tree),
            parents: parent.map(to_gix).into_iter().collect(),
            author: signature.clone(),
            committer: signature,
            encoding: None,
            message: format!("{message}\n").into(),
            extra_headers: Vec::new(),
        })?;
        Saved::write(self.objects, commit)
    }
}
