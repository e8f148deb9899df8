//! The changed-path filters of git's commit graph, which gix does not read.
//!
//! `gitformat-commit-graph(5)` has the format. A filter says for certain that a commit left a path
//! as its first parent had it, which spares reading trees.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

const SEEDS: [u32; 2] = [0x293a_e76f, 0x7e64_6e2c];
const CHUNK_ROW_BYTES: usize = 12;
const DATA_HEADER_BYTES: usize = 12;

/// The filters of one file of the graph.
struct Layer {
    commits: usize,
    /// For each commit, where its filter ends. Empty if the file has no filters.
    ends: Vec<u8>,
    data: Vec<u8>,
}

#[derive(Default)]
pub(super) struct PathFilters {
    layers: Vec<Layer>,
}

/// What is looked for in a filter: the hashes of a path and of each folder above it.
pub(super) struct Keys {
    hashes: Vec<[u32; 2]>,
    is_ascii: bool,
}

impl Keys {
    pub fn of(path: &str) -> Self {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let hash = |end: usize| SEEDS.map(|seed| murmur3(seed, &path.as_bytes()[..end]));
        Self { hashes: ends.map(hash).collect(), is_ascii: path.is_ascii() }
    }
}

impl PathFilters {
    /// Those of the graph in `objects/info`, if it has this many commits.
    pub fn read(info: &Path, commits: usize) -> Option<Self> {
        let mut layers = Vec::new();
        if let Some(layer) = Layer::read(&info.join("commit-graph")) {
            layers.push(layer);
        } else {
            let folder = info.join("commit-graphs");
            for name in std::fs::read_to_string(folder.join("commit-graph-chain")).ok()?.lines() {
                layers.push(Layer::read(&folder.join(format!("graph-{name}.graph")))?);
            }
        }
        let found: usize = layers.iter().map(|layer| layer.commits).sum();
        (found == commits).then_some(Self { layers })
    }

    pub fn is_empty(&self) -> bool {
        self.layers.iter().all(|layer| layer.ends.is_empty())
    }

    /// Whether the commit at a position of the graph is known to leave the path alone.
    pub fn rules_out(&self, mut position: usize, keys: &Keys) -> bool {
        for layer in &self.layers {
            if position < layer.commits {
                return layer.rules_out(position, keys).unwrap_or(false);
            }
            position -= layer.commits;
        }
        false
    }
}

impl Layer {
    fn read(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let mut bytes_at = |start: u64, end: u64| {
            let mut bytes = vec![0; end.min(size).checked_sub(start)? as usize];
            file.seek(SeekFrom::Start(start)).ok()?;
            file.read_exact(&mut bytes).ok()?;
            Some(bytes)
        };
        let rows = usize::from(*bytes_at(0, 8)?.get(6)?) + 1;
        let table = bytes_at(8, 8 + (rows * CHUNK_ROW_BYTES) as u64)?;
        let rows: Vec<_> = table.chunks_exact(CHUNK_ROW_BYTES).collect();
        let offset = |row: &[u8]| Some(u64::from_be_bytes(row[4..].try_into().ok()?));
        let mut chunk = |name: &[u8]| {
            let [row, next] = rows.array_windows().find(|[row, _]| row.starts_with(name))?;
            bytes_at(offset(row)?, offset(next)?)
        };
        Some(Self {
            commits: number(&chunk(b"OIDF")?, 255)? as usize,
            ends: chunk(b"BIDX").unwrap_or_default(),
            data: chunk(b"BDAT").unwrap_or_default(),
        })
    }

    fn rules_out(&self, position: usize, keys: &Keys) -> Option<bool> {
        // Version 1 hashes other bytes in a way that depends on the machine that wrote it.
        let version = number(&self.data, 0)?;
        if version != 2 && !(version == 1 && keys.is_ascii) {
            return None;
        }
        let start = if position == 0 { 0 } else { number(&self.ends, position - 1)? as usize };
        let end = number(&self.ends, position)? as usize;
        let filter = self.data.get(DATA_HEADER_BYTES..)?.get(start..end)?;
        if filter.is_empty() {
            return None;
        }
        let bits_per_key = number(&self.data, 1)?;
        let has = |&[first, stride]: &[u32; 2]| {
            (0..bits_per_key).all(|round| {
                let hash = first.wrapping_add(round.wrapping_mul(stride));
                let bit = hash as usize % (filter.len() * 8);
                filter[bit / 8] & (1 << (bit % 8)) != 0
            })
        };
        Some(!keys.hashes.iter().all(has))
    }
}

/// One of a list of 32-bit numbers.
fn number(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(index * 4..)?.first_chunk()?))
}

fn murmur3(seed: u32, bytes: &[u8]) -> u32 {
    let mut hash = seed;
    for chunk in bytes.chunks(4) {
        let mut word = [0; 4];
        word[..chunk.len()].copy_from_slice(chunk);
        let word = u32::from_le_bytes(word).wrapping_mul(0xcc9e_2d51);
        hash ^= word.rotate_left(15).wrapping_mul(0x1b87_3593);
        if chunk.len() == 4 {
            hash = hash.rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
        }
    }
    hash ^= bytes.len() as u32;
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
    hash ^ (hash >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_murmur3() {
        assert_eq!(murmur3(0, b"Hello world!"), 0x627b_0c2c);
        assert_eq!(murmur3(0, b"The quick brown fox jumps over the lazy dog"), 0x2e4f_f723);
    }
}
