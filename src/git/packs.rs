//! Reads objects from packs, keeping the bases of their deltas.
//!
//! gix keeps no base that is stored whole, and so inflates it again for each version of a file.
//! It also copies each version several times, which this does not.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use gix::objs::Kind;
use gix::odb::pack::data::entry::Header;
use gix::odb::pack::data::{Entry, File};
use gix::zlib::Inflate;

use super::delta;
use super::pack_index::PackIndex;

/// By default git repacks beyond 50. The smallest of yet more are left to gix.
const MOST_PACKS: usize = 64;
/// Git makes no longer chain of deltas, so a longer one is damaged.
const LONGEST_CHAIN: usize = 4096;
/// Larger objects are left to gix, which does not take a damaged size on trust.
const LARGEST_OBJECT: usize = crate::model::lines::MAX_TEXT_BYTES;
/// Up to this size, keeping an object costs less than inflating its delta again.
const SMALL_OBJECT: usize = 8 << 10;

#[derive(Clone)]
pub(super) struct Object {
    pub kind: Kind,
    pub bytes: Arc<Vec<u8>>,
}

/// One thread's. Making an inflater costs more than reading a small object.
#[derive(Default)]
pub(super) struct Workspace {
    inflate: RefCell<Inflate>,
    recent: RefCell<Recent>,
}

/// The objects last used, by pack and offset. When the newer half is full, the older one is dropped.
#[derive(Default)]
struct Recent {
    newer: HashMap<(u32, u64), Object>,
    older: HashMap<(u32, u64), Object>,
    newer_bytes: usize,
    bytes_ever: usize,
}

impl Recent {
    fn get(&mut self, pack: &File, entry: &Entry) -> Option<Object> {
        let key = (pack.id, entry.data_offset);
        if let Some(object) = self.newer.get(&key) {
            return Some(object.clone());
        }
        let object = self.older.remove(&key)?;
        self.put(pack, entry, &object);
        Some(object)
    }

    fn put(&mut self, pack: &File, entry: &Entry, object: &Object) {
        // Fresh memory costs about as much as inflating does, so the room grows with the work done.
        let room = (self.bytes_ever / 32).clamp(384 << 10, 8 << 20);
        if self.newer_bytes > room {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
            self.newer_bytes = 0;
        }
        self.newer_bytes += object.bytes.len();
        self.bytes_ever += object.bytes.len();
        self.newer.insert((pack.id, entry.data_offset), object.clone());
    }
}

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
        let mut folders = store.alternate_db_paths().unwrap_or_default();
        folders.push(store.path().to_owned());
        let files = folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten();
        let mut indexes: Vec<_> = files.flatten().map(|file| file.path()).collect();
        // Replaced objects are left to gix.
        let is_plain = store.replacements().next().is_none();
        indexes.retain(|path| is_plain && path.extension().is_some_and(|end| end == "idx"));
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
        let recent = &mut *workspace.recent.borrow_mut();
        let inflate = &mut *workspace.inflate.borrow_mut();
        let mut deltas = Vec::new();
        let mut object = loop {
            if let Some(object) = recent.get(pack, &entry) {
                break object;
            }
            if let Some(kind) = entry.header.as_kind() {
                let object = Object { kind, bytes: inflated(pack, &entry, inflate)?.into() };
                recent.put(pack, &entry, &object);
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
                recent.put(pack, &entry, &object);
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
