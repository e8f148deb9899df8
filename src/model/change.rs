//! What a commit, or an uncommitted edit, did to one file.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::lines::{self, Hunk, LineHash};
use super::{Oid, diff};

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
    pub fn with_hunks(mut self) -> Self {
        self.hunks = diff::between_texts(&self.old, &self.new);
        self
    }

    /// Where the file was before.
    pub fn old_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }

    /// The prints of the added lines that are not blank.
    pub fn added(&self) -> Vec<LineHash> {
        prints_in(&self.new, self.hunks.iter().map(|hunk| hunk.new.clone()))
    }

    pub fn removed(&self) -> Vec<LineHash> {
        prints_in(&self.old, self.hunks.iter().map(|hunk| hunk.old.clone()))
    }

    /// For each line of the new text, whether it was added.
    pub fn added_mask(&self) -> Vec<bool> {
        let mut mask = vec![false; lines::count(&self.new)];
        self.hunks.iter().for_each(|hunk| mask[hunk.new.clone()].fill(true));
        mask
    }

    /// Narrows a merge's change to the lines that its other parent did not bring.
    pub fn keep_only_new_to(&mut self, other_parent: &[u8]) {
        let others = diff::between_texts(other_parent, &self.new);
        let narrowed = self.hunks.iter().flat_map(|hunk| {
            let shared = others
                .iter()
                .map(|other| hunk.new.start.max(other.new.start)..hunk.new.end.min(other.new.end));
            shared
                .filter(|new| !new.is_empty())
                .map(|new| Hunk { old: hunk.old.start..hunk.old.start, new })
        });
        self.hunks = narrowed.collect();
    }
}

fn prints_in(text: &[u8], ranges: impl Iterator<Item = Range<usize>>) -> Vec<LineHash> {
    let (mut rest, mut passed, mut chosen) = (text, 0, Vec::new());
    for range in ranges.filter(|range| !range.is_empty()) {
        rest = lines::skip(rest, range.start.saturating_sub(passed));
        chosen.extend(lines::split(rest).take(range.len()));
        passed = passed.max(range.start);
    }
    let mut prints = lines::hashes_of(chosen.into_iter());
    prints.retain(|&print| print != LineHash::BLANK);
    prints
}

/// Joins each deleted file with the added file that has at least half of its lines.
pub fn pair_renames(mut changes: Vec<FileChange>) -> Vec<FileChange> {
    /// A line in more deleted files than this says nothing of which one moved.
    const COMMON: usize = 16;
    let numbers = |keep: fn(&FileChange) -> bool| -> Vec<usize> {
        (0..changes.len()).filter(|&n| keep(&changes[n])).collect()
    };
    let (deleted, added) = (numbers(|c| c.new_blob.is_none()), numbers(|c| c.old_blob.is_none()));
    if deleted.is_empty() || added.is_empty() {
        return changes;
    }
    let distinct = |text: &[u8]| lines::hashes(text).into_iter().collect::<HashSet<_>>();
    let (mut holders, mut sizes) = (HashMap::<LineHash, Vec<usize>>::default(), HashMap::default());
    let mut by_blob = HashMap::<_, Vec<usize>>::default();
    for &from in &deleted {
        by_blob.entry(changes[from].old_blob).or_default().push(from);
        for print in distinct(&changes[from].old) {
            holders.entry(print).or_default().push(from);
            *sizes.entry(from).or_insert(0) += u64::from(print.weight());
        }
    }
    let mut pairs = Vec::new();
    for &to in &added {
        if let Some(from) = by_blob
            .get_mut(&changes[to].new_blob)
            .filter(|same| !same.is_empty())
            .map(|same| same.remove(0))
        {
            pairs.push((u64::MAX, from, to));
            continue;
        }
        let (mut shared, mut size) = (HashMap::<usize, u64>::default(), 1);
        for print in distinct(&changes[to].new) {
            size += u64::from(print.weight());
            for &from in
                holders.get(&print).filter(|holders| holders.len() <= COMMON).into_iter().flatten()
            {
                *shared.entry(from).or_default() += u64::from(print.weight());
            }
        }
        let scored = shared
            .into_iter()
            .map(|(from, shared)| (shared * 100 / size.max(sizes[&from]), from, to));
        pairs.extend(scored.filter(|&(percent, ..)| percent >= 50));
    }
    pairs.sort_unstable_by(|a, b| b.cmp(a));
    let mut joined = HashSet::default();
    for (_, from, to) in pairs {
        if changes[to].renamed_from.is_none() && joined.insert(from) {
            let (old, new) = (std::mem::take(&mut changes[from]), std::mem::take(&mut changes[to]));
            changes[to] = FileChange {
                renamed_from: Some(old.path),
                old_blob: old.old_blob,
                old: old.old,
                ..new
            }
            .with_hunks();
        }
    }
    changes.retain(|change| change.old_blob.is_some() || change.new_blob.is_some());
    changes
}
