//! Reads many objects from the largest packs, keeping the bases of their deltas.
//!
//! gix keeps no base that is stored whole, and so inflates it again for each version of a file.
//! With its own pack cache in place of this, importing 1,500 commits of git/git took 13% more CPU.

use std::cell::RefCell;
use std::cmp::Reverse;

use gix::objs::Kind;
use gix::odb::pack::Bundle;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use gix::odb::pack::cache::{DecodeEntry, Never};
use gix::odb::pack::data::decode::entry::ResolvedBase;
use gix::odb::pack::data::entry::Header;
use gix::odb::pack::data::{Entry, File};
use gix::zlib::Inflate;

const MOST_PACKS: usize = 8;
/// Keeping more costs more in fresh memory than it saves in inflating.
const KEPT_BYTES: usize = 4 << 20;
/// Git makes no longer chain of deltas, so a longer one is damaged.
const LONGEST_CHAIN: usize = 4096;

/// One thread's. Making an inflater costs more than reading a small object.
pub(super) struct Workspace {
    base: RefCell<Inflate>,
    first_delta: RefCell<Inflate>,
    rest: RefCell<Inflate>,
    recent: RefCell<MemoryCappedHashmap>,
}

impl Default for Workspace {
    fn default() -> Self {
        let [base, first_delta, rest] = Default::default();
        Self { base, first_delta, rest, recent: MemoryCappedHashmap::new(KEPT_BYTES).into() }
    }
}

/// Shared by all threads.
pub(super) struct Packs {
    bundles: Vec<Bundle>,
}

impl Packs {
    pub fn open(store: &gix::odb::Store) -> Self {
        let mut folders = store.alternate_db_paths().unwrap_or_default();
        folders.push(store.path().to_owned());
        let files = folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten();
        let mut indexes: Vec<_> = files.flatten().map(|file| file.path()).collect();
        // Replaced objects are left to gix.
        let is_plain = store.replacements().next().is_none();
        indexes.retain(|path| is_plain && path.extension().is_some_and(|end| end == "idx"));
        indexes.sort_by_cached_key(|path| Reverse(path.metadata().map_or(0, |file| file.len())));
        let bundles = indexes.iter().flat_map(|path| Bundle::at(path, store.object_hash()));
        let number = |(mut bundle, id): (Bundle, u32)| {
            bundle.pack.id = id;
            bundle
        };
        Self { bundles: bundles.take(MOST_PACKS).zip(0..).map(number).collect() }
    }

    fn find(&self, id: &gix::oid) -> Option<(&File, Entry)> {
        self.bundles.iter().find_map(|Bundle { index, pack }| {
            Some((pack, pack.entry(index.pack_offset_at_index(index.lookup(id)?)).ok()?))
        })
    }

    pub fn has(&self, id: &gix::oid) -> bool {
        self.bundles.iter().any(|bundle| bundle.index.lookup(id).is_some())
    }

    pub fn size(&self, id: &gix::oid, workspace: &Workspace) -> Option<u64> {
        let ((pack, entry), inflate) = (self.find(id)?, &mut *workspace.rest.borrow_mut());
        Some(pack.decode_header(entry, inflate, &|_| Ok(None)).ok()?.object_size)
    }

    /// Puts an object in `out`. `None` leaves it to gix to find the object, or to say what is wrong.
    pub fn read(&self, id: &gix::oid, out: &mut Vec<u8>, workspace: &Workspace) -> Option<Kind> {
        let ((pack, entry), inflate) = (self.find(id)?, &mut *workspace.rest.borrow_mut());
        let (mut first_delta, mut base) = (None, entry.clone());
        for _ in 0..LONGEST_CHAIN {
            let Header::OfsDelta { base_distance } = base.header else { break };
            let next = pack.entry(base.checked_base_pack_offset(base_distance)?).ok()?;
            first_delta = Some(std::mem::replace(&mut base, next));
        }
        base.header.as_kind()?;
        let Some(first_delta) = first_delta else { return workspace.whole(pack, &base, out) };
        let mut chain = Chain { pack, first_delta, base, workspace };
        Some(pack.decode_entry(entry, out, inflate, &|_, _| Ok(None), &mut chain).ok()?.kind)
    }
}

impl Workspace {
    /// Reads an object that is no delta.
    fn whole(&self, pack: &File, entry: &Entry, out: &mut Vec<u8>) -> Option<Kind> {
        let (mut recent, inflate) = (self.recent.borrow_mut(), &mut self.base.borrow_mut());
        if let Some((kind, _)) = recent.get(pack.id, entry.data_offset, out) {
            return Some(kind);
        }
        let read = pack.decode_entry(entry.clone(), out, inflate, &|_, _| Ok(None), &mut Never);
        let kind = read.ok()?.kind;
        recent.put(pack.id, entry.data_offset, out, kind, 0);
        Some(kind)
    }
}

/// The cache as one chain of deltas sees it: it can always give the result of the first.
struct Chain<'a> {
    pack: &'a File,
    first_delta: Entry,
    base: Entry,
    workspace: &'a Workspace,
}

impl DecodeEntry for Chain<'_> {
    fn put(&mut self, pack: u32, offset: u64, data: &[u8], kind: Kind, packed_size: usize) {
        self.workspace.recent.borrow_mut().put(pack, offset, data, kind, packed_size);
    }

    fn get(&mut self, pack: u32, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        let kept = self.workspace.recent.borrow_mut().get(pack, offset, out);
        if kept.is_some() || offset != self.first_delta.data_offset {
            return kept;
        }
        // gix asks its caller for a base that is named by id.
        let mut delta = self.first_delta.clone();
        delta.header = Header::RefDelta { base_id: self.pack.object_hash().null() };
        let base = |_: &gix::oid, out: &mut Vec<u8>| {
            let kind = self.workspace.whole(self.pack, &self.base, out);
            Ok(kind.map(|kind| ResolvedBase::OutOfPack { kind, end: out.len() }))
        };
        let inflate = &mut self.workspace.first_delta.borrow_mut();
        let read = self.pack.decode_entry(delta, out, inflate, &base, &mut Never);
        let kind = read.ok()?.kind;
        self.workspace.recent.borrow_mut().put(pack, offset, out, kind, 0);
        Some((kind, 0))
    }
}
