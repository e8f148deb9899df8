//! Writing objects, so that they are on disk before any ref names them.

use std::collections::BTreeMap;
use std::io::Write as _;

use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Kind, Tree, TreeRef, Write as _, WriteTo};
use gix::odb::pack::data;
use indexmap::IndexMap;
use miette::Result;

use super::{OrGit, Repo, from_gix, to_gix};
use crate::model::Oid;
use crate::os::files::IoContext;
use crate::os::platform;

/// From this many objects on, one pack is quicker than loose files.
const PACK_FROM: usize = 40;

/// New objects, held in memory until [`Batch::save`].
pub struct Batch<'a> {
    repo: &'a Repo,
    objects: IndexMap<Oid, (Kind, Vec<u8>)>,
}

impl Repo {
    pub fn batch(&self) -> Batch<'_> {
        Batch { repo: self, objects: IndexMap::new() }
    }

    fn loose_path(&self, id: Oid) -> std::path::PathBuf {
        let name = id.to_string();
        self.gix.objects.store_ref().path().join(&name[..2]).join(&name[2..])
    }
}

impl Batch<'_> {
    fn add(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.repo.gix.object_hash(), kind, &bytes).or_git()?;
        self.objects.insert(from_gix(&id), (kind, bytes));
        Ok(from_gix(&id))
    }

    fn add_object(&mut self, object: &impl WriteTo) -> Result<Oid> {
        let mut bytes = Vec::new();
        object.write_to(&mut bytes).or_git()?;
        self.add(object.kind(), bytes)
    }

    pub fn blob(&mut self, bytes: Vec<u8>) -> Result<Oid> {
        self.add(Kind::Blob, bytes)
    }

    /// The tree `base` with files put at, or for `None` removed from, the given paths.
    pub fn tree(&mut self, base: Option<Oid>, edits: &[(String, Option<Oid>)]) -> Result<Oid> {
        let edits = edits.iter().map(|(path, blob)| (path.as_str(), *blob));
        let tree = self.edited(base, edits.collect())?;
        self.add_object(&tree)
    }

    fn edited(&mut self, base: Option<Oid>, edits: Vec<(&str, Option<Oid>)>) -> Result<Tree> {
        let bytes = base.map_or(Ok(Vec::new()), |id| self.repo.object(id, Kind::Tree))?;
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

    /// Adds a commit, puts everything on disk, and returns the commit.
    pub fn save(mut self, tree: Oid, parent: Option<Oid>, message: &str) -> Result<Oid> {
        let user = self.repo.gix.committer().and_then(Result::ok);
        let signature = gix::actor::Signature {
            name: user.map_or("git-snowball".into(), |user| user.name.to_owned()),
            email: user.map_or("git-snowball@localhost".into(), |user| user.email.to_owned()),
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
        if self.objects.len() < PACK_FROM {
            self.save_loose()?
        } else {
            self.save_pack()?
        }
        Ok(commit)
    }

    fn save_loose(&self) -> Result<()> {
        for (&id, (kind, bytes)) in &self.objects {
            self.repo.gix.objects.write_buf_with_known_id(*kind, bytes, to_gix(id)).or_git()?;
        }
        let paths: Vec<_> = self.objects.keys().map(|&id| self.repo.loose_path(id)).collect();
        platform::sync_files(&paths).doing("sync the objects in", self.repo.common_dir())
    }

    fn save_pack(&self) -> Result<()> {
        let objects: Vec<_> = self.objects.values().collect();
        let parts =
            self.repo.in_parallel(&objects.chunks(64).collect::<Vec<_>>(), |_, objects| {
                let (mut part, level) = (Vec::new(), gix::zlib::Compression::DEFAULT);
                for (kind, bytes) in *objects {
                    let header = match kind {
                        Kind::Tree => data::entry::Header::Tree,
                        Kind::Commit => data::entry::Header::Commit,
                        Kind::Blob | Kind::Tag => data::entry::Header::Blob,
                    };
                    header.write_to(bytes.len() as u64, &mut part).or_git()?;
                    let mut deflate = gix::zlib::stream::deflate::Write::new(&mut part, level);
                    deflate.write_all(bytes).and_then(|()| deflate.flush()).or_git()?;
                }
                Ok(part)
            })?;
        let mut pack = data::header::encode(data::Version::V2, objects.len() as u32).to_vec();
        pack.reserve_exact(parts.iter().map(Vec::len).sum::<usize>() + 32);
        parts.into_iter().for_each(|part| pack.extend(part));
        let mut hasher = gix::hash::hasher(self.repo.gix.object_hash());
        hasher.update(&pack);
        pack.extend(hasher.try_finalize().or_git()?.as_bytes());
        self.repo
            .run_with(&["-c", "core.fsync=pack,pack-metadata", "index-pack", "--stdin"], &pack)
            .map(drop)
    }
}
