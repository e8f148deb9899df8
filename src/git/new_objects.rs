//! Objects that the repository does not have yet, in memory or in a pack that has no name.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write as _};

use gix::objs::Kind;
use gix::odb::pack::data;
use indexmap::IndexSet;
use miette::Result;

use super::{OrGit, Repo, from_gix};
use crate::model::Oid;
use crate::os::files::IoContext;

/// From this many objects on, one pack is quicker than loose files.
const PACK_FROM: usize = 40;
/// More than this is moved from memory into the pack.
const MOST_BYTES_IN_MEMORY: usize = 4 << 20;

pub(super) struct NewObjects<'a> {
    pub repo: &'a Repo,
    ids: IndexSet<Oid>,
    /// The latest objects, which are not in the pack.
    in_memory: Vec<(Kind, Vec<u8>)>,
    bytes_in_memory: usize,
    pack: Option<File>,
}

impl<'a> NewObjects<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, ids: IndexSet::new(), in_memory: Vec::new(), bytes_in_memory: 0, pack: None }
    }

    pub fn add(&mut self, kind: Kind, bytes: Vec<u8>) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.repo.gix.object_hash(), kind, &bytes).or_git()?;
        if self.ids.insert(from_gix(&id)) {
            self.bytes_in_memory += bytes.len();
            self.in_memory.push((kind, bytes));
        }
        if self.bytes_in_memory > MOST_BYTES_IN_MEMORY {
            self.pack = Some(self.take_pack()?);
        }
        Ok(from_gix(&id))
    }

    pub fn is_large(&self) -> bool {
        self.pack.is_some() || self.ids.len() >= PACK_FROM
    }

    /// All the objects, unless they are [large](Self::is_large).
    pub fn in_memory(&self) -> impl Iterator<Item = (Oid, Kind, &[u8])> {
        let ids = self.ids.iter().skip(self.ids.len() - self.in_memory.len());
        ids.zip(&self.in_memory).map(|(&id, (kind, bytes))| (id, *kind, bytes.as_slice()))
    }

    /// Gives up all the objects as a complete pack, with the checksum that git names it by.
    pub fn finish_pack(&mut self) -> Result<(File, Oid)> {
        let mut pack = self.take_pack()?;
        let mut seal = || {
            pack.rewind()?;
            pack.write_all(&data::header::encode(data::Version::V2, self.ids.len() as u32))?;
            pack.rewind()?;
            let mut hashing = gix::hash::io::Write::new(io::sink(), self.repo.gix.object_hash());
            io::copy(&mut pack, &mut hashing)?;
            let checksum = hashing.hash.try_finalize().map_err(io::Error::other)?;
            pack.write_all(checksum.as_bytes())?;
            Ok::<_, io::Error>(from_gix(&checksum))
        };
        let checksum = seal().doing("write a pack in", self.repo.common_dir())?;
        Ok((pack, checksum))
    }

    /// The pack so far, with the objects in memory moved into it. Its header is left blank.
    fn take_pack(&mut self) -> Result<File> {
        let runs: Vec<_> = self.in_memory.chunks(64).collect();
        let parts = self.repo.in_parallel(&runs, |_, objects| packed(objects).or_git())?;
        let folder = self.repo.common_dir();
        let mut append = || {
            let mut pack = self.pack.take().map_or_else(|| tempfile::tempfile_in(folder), Ok)?;
            let end = pack.stream_position()?.max(data::header::SIZE as u64);
            pack.seek(SeekFrom::Start(end))?;
            parts.iter().try_for_each(|part| pack.write_all(part)).map(|()| pack)
        };
        let pack = append().doing("write a pack in", folder)?;
        self.in_memory = Vec::new();
        self.bytes_in_memory = 0;
        Ok(pack)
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
