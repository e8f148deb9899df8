//! Lines in which a change only brings a checksum up to date.
//!
//! A decision without `--at` takes every line of its commit, checksums included. Nobody chooses a
//! checksum: a tool computes it again whenever other files change. So a new one goes against no
//! decision, just as a change to a generated file does not. Marking the whole file as generated is
//! no substitute, since manifests mix checksums with lines that people do choose.

use foldhash::HashSet;

use crate::model::{FileChange, lines};

/// The hexadecimal digits of a SHA-256. Shorter runs may be commit ids, which people do choose.
const LEAST_DIGITS: usize = 64;

/// The lines with checksums that a change adds, each without them.
pub struct NewChecksums(HashSet<Vec<u8>>);

impl NewChecksums {
    pub fn of(change: &FileChange) -> Self {
        let new = lines::list(&change.new);
        let added = change.hunks.iter().filter_map(|hunk| new.get(hunk.new.clone())).flatten();
        Self(added.filter_map(|line| without_checksums(line)).collect())
    }

    /// Whether one of them is this, once its checksums are taken out.
    pub fn has(&self, rest: &[u8]) -> bool {
        self.0.contains(rest)
    }
}

/// `None` if the line has no checksum.
pub fn without_checksums(line: &[u8]) -> Option<Vec<u8>> {
    let line = Some(line.trim_ascii()).filter(|line| line.len() >= LEAST_DIGITS)?;
    let runs = line.chunk_by(|a, b| a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
    let rest: Vec<u8> = runs.filter(|run| run.len() < LEAST_DIGITS).flatten().copied().collect();
    (rest.len() < line.len()).then_some(rest)
}
