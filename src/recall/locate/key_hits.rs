//! Asks the index of keys which anchors on other paths have code that a file has too.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use crate::model::lines::LineHash;
use crate::store::{AnchorRow, Cache, KeyHit};
use crate::track::thresholds::COMMON;

/// With more new anchors than this, looking up all of a file's keys is quicker than reading theirs.
const MANY_ANCHORS: usize = 1024;

/// Every anchor elsewhere that has one of a file's keys.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct KeyHits {
    /// The keys that were looked up, sorted, and the last anchor that the index had then.
    keys: Vec<LineHash>,
    last_anchor: AnchorRow,
    /// Sorted.
    hits: Vec<KeyHit>,
}

/// Every key that some anchor has, with the hash of their path if they all have the same.
type AllKeys = Arc<OnceLock<HashMap<LineHash, Option<u32>>>>;

/// The index, as read by a question that may be about many files.
#[derive(Default)]
pub(super) struct KeyIndex {
    lookups: Cell<usize>,
    /// Most lookups find nothing in another file, and this says so sooner.
    all: AllKeys,
}

impl From<AllKeys> for KeyIndex {
    fn from(all: AllKeys) -> Self {
        Self { all, lookups: Cell::new(0) }
    }
}

impl KeyIndex {
    pub fn shared(&self) -> AllKeys {
        Arc::clone(&self.all)
    }

    fn look_up(
        &self,
        cache: &Cache,
        mut keys: Vec<LineHash>,
        own_path: u32,
    ) -> Result<Vec<KeyHit>> {
        self.lookups.update(|lookups| lookups + keys.len());
        let anchors = cache.last_anchor()?.count_since(AnchorRow::default());
        // By now, the lookups have cost about as much as reading all keys does.
        if self.lookups.get() > anchors && self.all.get().is_none() {
            let all = cache.all_keys()?;
            self.all.get_or_init(|| all);
        }
        if let Some(all) = self.all.get() {
            keys.retain(|key| all.get(key).is_some_and(|&only| only != Some(own_path)));
        }
        cache.reading(|| cache.anchors_with_keys(&keys, own_path))
    }
}

impl KeyHits {
    /// Makes these the hits of a file's sorted keys. Returns how many lookups that took.
    pub fn update(
        &mut self,
        cache: &Cache,
        index: &KeyIndex,
        path: &str,
        keys: Vec<LineHash>,
    ) -> Result<usize> {
        let own_path = KeyHit::hash_of_path(path);
        let last_anchor = cache.last_anchor()?;
        let mut lookups = last_anchor.count_since(self.last_anchor);
        if self.keys.is_empty() || lookups > MANY_ANCHORS {
            *self = Self::default();
            lookups = 0;
        } else if lookups > 0 {
            let mut new = cache.keys_after(self.last_anchor)?;
            new.retain(|hit| hit.path != own_path && self.keys.binary_search(&hit.key).is_ok());
            self.hits.extend(new);
        }
        self.hits.retain(|hit| keys.binary_search(&hit.key).is_ok());

        let mut new_keys = keys.clone();
        let mut known = self.keys.iter().peekable();
        new_keys.retain(|key| {
            while known.next_if(|&known| known < key).is_some() {}
            known.peek() != Some(&key)
        });
        lookups += new_keys.len();
        self.hits.extend(index.look_up(cache, new_keys, own_path)?);
        self.hits.sort_unstable();
        self.keys = keys;
        self.last_anchor = last_anchor;
        Ok(lookups)
    }

    /// The anchors that are worth a look, sorted. A key that many files have points at none of them.
    pub fn anchors(&self) -> Vec<AnchorRow> {
        let mut anchors = Vec::new();
        for hits in self.hits.chunk_by(|one, other| one.key == other.key) {
            if hits.chunk_by(|one, other| one.path == other.path).count() <= COMMON {
                anchors.extend(hits.iter().map(|hit| hit.anchor));
            }
        }
        anchors.sort_unstable();
        anchors.dedup();
        anchors
    }
}
