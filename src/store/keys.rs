//! The index that finds anchors from a file's keys, which `track::keys` makes.
//!
//! A row holds all the keys that start with the same bits. With a row for each, git/git's 230,000
//! keys took a tenth of the time to build the cache.

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::AnchorRow;
use super::cache::Cache;
use crate::model::Anchor;
use crate::model::lines::LineHash;
use crate::track::keys;

/// A key's bucket is what is left of it without this many low bits.
const BITS_WITHIN_BUCKET: u32 = 18;

/// An anchor that has a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KeyHit {
    pub key: LineHash,
    /// A hash of the anchor's path.
    pub path: u32,
    pub anchor: AnchorRow,
}

impl KeyHit {
    pub fn hash_of_path(path: &str) -> u32 {
        xxhash_rust::xxh3::xxh3_64(path.as_bytes()) as u32
    }

    fn append_to(self, bytes: &mut Vec<u8>) {
        for number in [self.key.0, self.path, self.anchor.0 as u32] {
            bytes.extend(number.to_le_bytes());
        }
    }

    fn all_in(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<4>().0.as_chunks::<3>().0.iter().map(|numbers| {
            let [key, path, anchor] = numbers.map(u32::from_le_bytes);
            Self { key: LineHash(key), path, anchor: AnchorRow(anchor.into()) }
        })
    }
}

fn bucket_of(key: LineHash) -> u32 {
    key.0 >> BITS_WITHIN_BUCKET
}

impl Cache {
    pub(super) fn add_keys(&self, mut hits: Vec<KeyHit>) -> Result<()> {
        hits.sort_unstable_by_key(|hit| hit.key);
        for hits in hits.chunk_by(|one, other| bucket_of(one.key) == bucket_of(other.key)) {
            let bucket = bucket_of(hits[0].key);
            let known = self.value("SELECT hits FROM anchor_keys WHERE bucket = ?", [bucket])?;
            let mut bytes: Vec<u8> = known.unwrap_or_default();
            for hit in hits {
                hit.append_to(&mut bytes);
            }
            self.execute("REPLACE INTO anchor_keys VALUES (?, ?)", (bucket, bytes))?;
        }
        Ok(())
    }

    /// The anchors that have any of some sorted keys, less those on the path with this hash.
    pub fn anchors_with_keys(&self, keys: &[LineHash], except: u32) -> Result<Vec<KeyHit>> {
        let query = "SELECT hits FROM anchor_keys WHERE bucket = ?";
        let mut found = Vec::new();
        for keys in keys.chunk_by(|&one, &other| bucket_of(one) == bucket_of(other)) {
            self.rows(query, [bucket_of(keys[0])], |row| {
                let hits = KeyHit::all_in(row.get_ref(0)?.as_blob()?);
                found.extend(hits.filter(|hit| hit.path != except && keys.contains(&hit.key)));
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// Each key of an anchor, with the hash of a path if only that file has it.
    pub fn all_keys(&self) -> Result<HashMap<LineHash, Option<u32>>> {
        let mut keys = HashMap::default();
        self.rows("SELECT hits FROM anchor_keys", [], |row| {
            for KeyHit { key, path, .. } in KeyHit::all_in(row.get_ref(0)?.as_blob()?) {
                keys.entry(key).or_insert(Some(path)).take_if(|only| *only != path);
            }
            Ok(())
        })?;
        Ok(keys)
    }

    /// Every key of the anchors that were added after one.
    pub fn keys_after(&self, row: AnchorRow) -> Result<Vec<KeyHit>> {
        let query = "SELECT anchor, body FROM anchors WHERE anchor > ?";
        let anchors: Vec<(AnchorRow, Anchor)> = self.rows(query, [row], |row| row.try_into())?;
        let mut hits = Vec::new();
        for (row, anchor) in anchors {
            let path = KeyHit::hash_of_path(&anchor.path);
            let keys = keys::of_anchor(&anchor).into_iter();
            hits.extend(keys.map(|key| KeyHit { key, path, anchor: row }));
        }
        Ok(hits)
    }
}
