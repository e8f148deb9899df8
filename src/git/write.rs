//! Writing objects, so that they are on disk before any ref names them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write as _};

use gix::objs::tree::{Entry, EntryKind};
use gix::objs::{Kind, Tree, TreeRef, Write as _, WriteTo};
use gix::odb::pack::data;
use indexmap::IndexSet;
use miette::Result;

use super::program::succeeded;
use super::{GitError, Objects, OrGit, Repo, from_gix, to_gix};
use crate::model::Oid;
use crate::os::files::IoContext;
use crate::os::platform;

/// From this many objects on, one pack is quicker than loose files.
const PACK_FROM: usize = 40;

/// More than this is moved from memory into a pack that has no name yet.
const HELD_BYTES: usize = 4 << 20;

/// New objects, which the repository has only after [`Batch::save`].
pub struct Batch<'a> {
    repo: &'a Repo,
    ids: IndexSet<Oid>,
    /// The objects that are not in the pack.
    held: Vec<(Kind, Vec<u8>)>,
    held_bytes: usize,
    pack: Option<File>,
}

impl<'a> Objects<'a> {
    pub fn batch(&self) -> Batch<'a> {
        Batch { repo: self.repo, ids: IndexSet::new(), held: Vec::new(), held_bytes: 0, pack: None }
    }

    fn loose_path(&self, id: Oid) -> std::path::PathBuf {
        let name = id.to_string();
        self.repo.gix.objects.store_ref().path().join(&name[..2]).join(&name[2..])
    }
}

impl Batch<'_> {
    fn add(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.repo.gix.object_hash(), kind, &bytes).or_git()?;
        if self.ids.insert(from_gix(&id)) {
            self.held_bytes += bytes.len();
            self.held.push((kind, bytes));
        }
        if self.held_bytes > HELD_BYTES {
            self.pack_held()?;
        }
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
        if self.pack.is_none() && self.ids.len() < PACK_FROM {
            self.save_loose()?
        } else {
            self.save_pack()?
        }
        Ok(commit)
    }

    fn save_loose(&self) -> Result<()> {
        for (&id, (kind, bytes)) in self.ids.iter().zip(&self.held) {
            self.repo.gix.objects.write_buf_with_known_id(*kind, bytes, to_gix(id)).or_git()?;
        }
        let paths: Vec<_> = self.ids.iter().map(|&id| self.repo.objects().loose_path(id)).collect();
        platform::sync_files(&paths).doing("sync the objects in", self.repo.common_dir())
    }

    fn pack_held(&mut self) -> Result<&mut File> {
        let runs: Vec<_> = self.held.chunks(64).collect();
        let parts = self.repo.in_parallel(&runs, |_, objects| packed(objects).or_git())?;
        let folder = self.repo.common_dir();
        let mut append = || {
            let mut pack = self.pack.take().map_or_else(|| tempfile::tempfile_in(folder), Ok)?;
            let end = pack.stream_position()?.max(data::header::SIZE as u64);
            pack.seek(SeekFrom::Start(end))?;
            parts.iter().try_for_each(|part| pack.write_all(part)).map(|()| pack)
        };
        let pack = append().doing("write a pack in", folder)?;
        (self.held, self.held_bytes) = (Vec::new(), 0);
        Ok(self.pack.insert(pack))
    }

    fn save_pack(mut self) -> Result<()> {
        let (repo, header) =
            (self.repo, data::header::encode(data::Version::V2, self.ids.len() as u32));
        let pack = self.pack_held()?;
        let mut seal = || {
            pack.rewind().and_then(|()| pack.write_all(&header)).and_then(|()| pack.rewind())?;
            let mut hashing = gix::hash::io::Write::new(io::sink(), repo.gix.object_hash());
            io::copy(pack, &mut hashing)?;
            pack.write_all(hashing.hash.try_finalize().map_err(io::Error::other)?.as_bytes())?;
            pack.rewind().and_then(|()| pack.try_clone())
        };
        let sealed = seal().doing("write a pack in", repo.common_dir())?;
        let args = ["-c", "core.fsync=pack,pack-metadata", "index-pack", "--stdin"];
        let output = repo.command().args(args).stdin(sealed).output();
        succeeded(&args, output.map_err(GitError::NoProgram)?).map(drop)
    }
}

/// The objects as a pack holds them.
fn packed(objects: &[(Kind, Vec<u8>)]) -> io::Result<Vec<u8>> {
    let (mut part, level) = (Vec::new(), gix::zlib::Compression::DEFAULT);
    for (kind, bytes) in objects {
        let header = match kind {
            Kind::Tree => data::entry::Header::Tree,
            Kind::Commit => data::entry::Header::Commit,
            Kind::Blob | Kind::Tag => data::entry::Header::Blob,
        };
        header.write_to(bytes.len() as u64, &mut part)?;
        let mut deflate = gix::zlib::stream::deflate::Write::new(&mut part, level);
        deflate.write_all(bytes).and_then(|()| deflate.flush())?;
    }
    Ok(part)
}
