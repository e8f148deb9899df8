//! What a commit, or an uncommitted edit, did to one file.

use std::ops::Range;

use super::Oid;
use super::lines::{self, Hunk, LineHash};

#[derive(Clone, Debug, Default)]
pub struct FileChange {
    /// Where the file is afterwards, or where it was if it was deleted.
    pub path: String,
    pub renamed_from: Option<String>,
    /// `None` where the file did not exist.
    pub old_blob: Option<Oid>,
    pub new_blob: Option<Oid>,
    /// The whole contents; empty for a file that is binary or over the size limit.
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// Blind to whitespace.
    pub hunks: Vec<Hunk>,
}

impl FileChange {
    /// Where the file was before.
    pub fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }

    /// The hashes of the added lines that are not blank.
    pub fn added(&self) -> Vec<LineHash> {
        hashes_in(&self.new, self.hunks.iter().map(|hunk| hunk.new.clone()))
    }

    pub fn removed(&self) -> Vec<LineHash> {
        hashes_in(&self.old, self.hunks.iter().map(|hunk| hunk.old.clone()))
    }

    /// For each line of the new text, whether it was added.
    pub fn added_mask(&self) -> Vec<bool> {
        let mut mask = vec![false; lines::count(&self.new)];
        self.hunks.iter().for_each(|hunk| mask[hunk.new.clone()].fill(true));
        mask
    }
}

/// The hashes of the lines in some ascending ranges, without blank ones.
fn hashes_in(mut text: &[u8], ranges: impl Iterator<Item = Range<usize>>) -> Vec<LineHash> {
    let mut passed = 0;
    let mut chosen = Vec::new();
    for range in ranges.filter(|range| !range.is_empty()) {
        text = lines::skip(text, range.start.saturating_sub(passed));
        chosen.extend(lines::split(text).take(range.len()));
        passed = passed.max(range.start);
    }
    let mut hashes = lines::hashes_of(chosen.into_iter());
    hashes.retain(|&hash| hash != LineHash::BLANK);
    hashes
}
