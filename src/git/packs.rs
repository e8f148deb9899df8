//! Reads objects from packs, keeping the bases of their deltas.
//!
//! gix keeps no base that is stored whole, and so inflates it again for each version of a file.
//! It also copies each version several times, which this does not.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::odb::pack::data::entry::Header;
use gix::odb::pack::data::{Entry, File};
use gix::zlib::Inflate;

use super::delta;
use super::pack_index::PackIndex;
use super::workspace::{LARGEST_OBJECT, Object, Workspace};

/// By default git repacks beyond 50. The smallest of yet more are left to gix.
const MOST_PACKS: usize = 64;
/// Git makes no longer chain of deltas, so a longer one is damaged.
const LONGEST_CHAIN: usize = 4096;
/// Up to this size, keeping an object costs less than inflating its delta again.
const SMALL_OBJECT: usize = 8 << 10;

/// Shared by all threads.
pub(super) struct Packs {
    hash: gix::hash::Kind,
    /// The path of each index, largest first. A pack is opened only once an object is sought in it.
    packs: Vec<(PathBuf, OnceLock<Option<Pack>>)>,
}

struct Pack {
    index: PackIndex,
    data: File,
}

impl Packs {
    pub fn list(store: &gix::odb::Store) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let mut folders =
            gix::odb::alternate::resolve(store.path().to_owned(), &here).unwrap_or_default();
        folders.push(store.path().to_owned());
        let files = folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten();
        let mut indexes: Vec<_> = files.flatten().map(|file| file.path()).collect();
        indexes.retain(|path| path.extension().is_some_and(|end| end == "idx"));
        indexes.sort_by_cached_key(|path| Reverse(path.metadata().map_or(0, |file| file.len())));
        let packs = indexes.into_iter().take(MOST_PACKS).map(|path| (path, OnceLock::new()));
        Self { hash: store.object_hash(), packs: packs.collect() }
    }

    /// The pack that has an object, and the object's offset there.
    fn place_of(&self, id: &gix::oid) -> Option<(&Pack, u64)> {
        self.packs.iter().zip(0..).find_map(|((path, pack), number)| {
            let pack = pack.get_or_init(|| Pack::open(path, self.hash, number)).as_ref()?;
            Some((pack, pack.index.offset_of(id.as_bytes())?))
        })
    }

    fn find(&self, id: &gix::oid) -> Option<(&Pack, Entry)> {
        let (pack, offset) = self.place_of(id)?;
        Some((pack, pack.data.entry(offset).ok()?))
    }

    pub fn has(&self, id: &gix::oid) -> bool {
        self.place_of(id).is_some()
    }

    pub fn size(&self, id: &gix::oid, workspace: &Workspace) -> Option<u64> {
        let (pack, entry) = self.find(id)?;
        let inflate = &mut *workspace.inflate.borrow_mut();
        Some(pack.data.decode_header(entry, inflate, &|_| Ok(None)).ok()?.object_size)
    }

    /// `None` leaves it to gix to find the object, or to say what is wrong.
    pub fn read(&self, id: &gix::oid, workspace: &Workspace) -> Option<Object> {
        let (found_in, mut entry) = self.find(id)?;
        let pack = &found_in.data;
        let recent = &mut *workspace.packed.borrow_mut();
        let key = |entry: &Entry| (pack.id, entry.data_offset);
        let inflate = &mut *workspace.inflate.borrow_mut();
        let mut deltas = Vec::new();
        let mut object = loop {
            if let Some(object) = recent.get(key(&entry)) {
                break object;
            }
            if let Some(kind) = entry.header.as_kind() {
                let object = Object { kind, bytes: inflated(pack, &entry, inflate)?.into() };
                recent.put(key(&entry), &object);
                break object;
            }
            if deltas.len() == LONGEST_CHAIN {
                return None;
            }
            let base = found_in.base_of(&entry)?;
            deltas.push(std::mem::replace(&mut entry, base));
        };
        while let Some(entry) = deltas.pop() {
            let delta = inflated(pack, &entry, inflate)?;
            object.bytes = delta::apply(&object.bytes, &delta, LARGEST_OBJECT)?.into();
            // The next version to be read is most often a child or a sibling of this one.
            if deltas.len() < 2 || object.bytes.len() <= SMALL_OBJECT {
                recent.put(key(&entry), &object);
            }
        }
        Some(object)
    }
}

impl Pack {
    fn open(index: &Path, hash: gix::hash::Kind, number: u32) -> Option<Self> {
        let mut data = File::at(index.with_extension("pack"), hash).ok()?;
        data.id = number;
        Some(Self { index: PackIndex::open(index, hash.len_in_bytes())?, data })
    }

    fn base_of(&self, delta: &Entry) -> Option<Entry> {
        let offset = match delta.header {
            Header::OfsDelta { base_distance } => delta.checked_base_pack_offset(base_distance)?,
            Header::RefDelta { base_id } => self.index.offset_of(base_id.as_bytes())?,
            _ => return None,
        };
        self.data.entry(offset).ok()
    }
}

fn inflated(pack: &File, entry: &Entry, inflate: &mut Inflate) -> Option<Vec<u8>> {
    if entry.decompressed_size > LARGEST_OBJECT as u64 {
        return None;
    }
    let mut bytes = vec![0; entry.decompressed_size as usize];
    pack.decompress_entry(entry, inflate, &mut bytes).ok()?;
    Some(bytes)
}
