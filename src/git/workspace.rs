//! What one thread keeps between reads of objects.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use gix::objs::Kind;
use gix::zlib::Inflate;

use crate::model::Oid;

/// Larger objects are left to gix, which does not take a damaged size on trust.
pub(super) const LARGEST_OBJECT: usize = crate::model::lines::MAX_TEXT_BYTES;

#[derive(Clone)]
pub(super) struct Object {
    pub kind: Kind,
    pub bytes: Arc<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Workspace {
    /// Making an inflater costs more than reading a small object.
    pub inflate: RefCell<Inflate>,
    /// By pack and offset.
    pub packed: RefCell<Recent<(u32, u64)>>,
    /// A commit's hook reads the same few commits and trees a dozen times.
    pub loose: RefCell<Recent<Oid>>,
}

/// The objects last used. When the newer half is full, the older one is dropped.
pub(super) struct Recent<Key> {
    newer: HashMap<Key, Object>,
    older: HashMap<Key, Object>,
    newer_bytes: usize,
    bytes_ever: usize,
}

impl<Key> Default for Recent<Key> {
    fn default() -> Self {
        Self { newer: HashMap::default(), older: HashMap::default(), newer_bytes: 0, bytes_ever: 0 }
    }
}

impl<Key: Eq + Hash> Recent<Key> {
    pub fn get(&mut self, key: Key) -> Option<Object> {
        if let Some(object) = self.newer.get(&key) {
            return Some(object.clone());
        }
        let object = self.older.remove(&key)?;
        self.put(key, &object);
        Some(object)
    }

    pub fn put(&mut self, key: Key, object: &Object) {
        // Fresh memory costs about as much as inflating does, so the room grows with the work done.
        let room = (self.bytes_ever / 32).clamp(384 << 10, 8 << 20);
        if self.newer_bytes > room {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
            self.newer_bytes = 0;
        }
        self.newer_bytes += object.bytes.len();
        self.bytes_ever += object.bytes.len();
        self.newer.insert(key, object.clone());
    }
}
