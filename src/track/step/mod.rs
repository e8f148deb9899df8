//! One step: given labelled lines and a change, the labelled lines after it.
//!
//! A labelled line that the diff removes is looked for, in this order:
//!
//! 1. among the lines that its file gains (moved),
//! 2. among the lines that other files gain (moved),
//! 3. word by word in the hunk that replaced it (rewrapped or edited).
//!
//! If none of these finds it unchanged, it is remembered, and a later step may bring it back.
//! To run backwards, swap the old and new versions. All lines are indexes from 0.

mod moves;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use super::find::{Haystack, could_replace};
use super::lost::LostLabel;
use super::{Block, Evidence, Label, Labels, Version, diff, words};
use crate::model::lines::{Hunk, LineHash};
use moves::{follow_moves, other_files_to_search};

/// What a change does to one file. A rename is no concern of it: see [`super::rename`].
pub struct FileDiff<'a> {
    pub old: &'a Version<'a>,
    pub new: &'a Version<'a>,
    pub hunks: Vec<Hunk>,
    /// The change is known to alter only the form, so edited lines count as exact.
    pub is_reformat: bool,
    /// By line of the new version, or empty: it is known to be newly written.
    written: &'a [bool],
    is_added: Vec<bool>,
    added: OnceCell<Haystack>,
}

impl<'a> FileDiff<'a> {
    pub fn new(old: &'a Version<'a>, new: &'a Version<'a>) -> Self {
        Self::with_written(old, new, &[])
    }

    /// The change to a version of which some lines are known to be newly written. The diff pairs
    /// those with no old line, however alike they are.
    pub fn with_written(old: &'a Version<'a>, new: &'a Version<'a>, written: &'a [bool]) -> Self {
        Self { written, ..Self::with_hunks(old, new, diff::between_versions(old, new, written)) }
    }

    pub fn with_hunks(old: &'a Version<'a>, new: &'a Version<'a>, hunks: Vec<Hunk>) -> Self {
        let mut is_added = vec![false; new.lines.len()];
        for hunk in &hunks {
            is_added[hunk.new.clone()].fill(true);
        }
        Self { old, new, hunks, is_reformat: false, written: &[], is_added, added: OnceCell::new() }
    }

    pub(super) fn is_added(&self, line: usize) -> bool {
        self.is_added[line]
    }

    pub(super) fn is_written(&self, line: usize) -> bool {
        self.written.get(line) == Some(&true)
    }

    /// The new version, prepared for a search among the added lines.
    pub(super) fn added(&self) -> &Haystack {
        self.added.get_or_init(|| Haystack::of_part(&self.new.hashes, |line| self.is_added[line]))
    }
}

/// The lines that one hunk removes, some of which have labels.
struct Removal {
    file: usize,
    hunk: Hunk,
    block: Block,
    /// By line of the block: its index in the old version, and the best evidence found of it.
    lines: Vec<usize>,
    followed: Vec<Option<Evidence>>,
}

/// The labels of one file while a step is under way.
struct Progress {
    before: Labels,
    after: Vec<(usize, Label)>,
    /// By line of the new version: an old line has been found there unchanged.
    taken: Vec<bool>,
    /// The owners that get lost lines back, each with such a line of the new version.
    returned: BTreeSet<(u32, usize)>,
}

/// Moves each file's labels from its old version to the new versions.
pub fn step(labels: &mut [Labels], files: &[FileDiff<'_>]) {
    let mut removals = Vec::new();
    let mut progress = Vec::new();
    for (number, (labels, file)) in labels.iter_mut().zip(files).enumerate() {
        let before = std::mem::take(labels);
        removals.extend(labelled_removals(number, &before, file));
        let after = kept(&before, &file.hunks);
        let taken = vec![false; file.new.lines.len()];
        progress.push(Progress { before, after, taken, returned: BTreeSet::new() });
    }

    for removals in removals.chunk_by_mut(|one, other| one.file == other.file) {
        let number = removals[0].file;
        let all: Vec<_> = (0..removals.len()).collect();
        follow_moves(removals, &all, number, files, &mut progress);
    }
    for (number, wanted) in other_files_to_search(&removals, files) {
        follow_moves(&mut removals, &wanted, number, files, &mut progress);
    }
    for (progress, file) in progress.iter_mut().zip(files) {
        for (line, label) in progress.before.lost.take_returned(file, &progress.taken) {
            progress.taken[line] = true;
            progress.returned.insert((label.owner, line));
            progress.after.push((line, label));
        }
    }
    for mut removal in removals {
        let progress = &mut progress[removal.file];
        follow_words(&files[removal.file], &mut removal, progress);
        remember_lost(&removal, progress);
    }

    for ((labels, mut progress), file) in labels.iter_mut().zip(progress).zip(files) {
        label_insertions(file, &mut progress);
        labels.lost = progress.before.lost;
        labels.add(progress.after);
    }
}

/// The labels of the lines that no hunk removes, on their new lines.
fn kept(labels: &Labels, hunks: &[Hunk]) -> Vec<(usize, Label)> {
    let mut kept = Vec::with_capacity(labels.lines.len());
    let mut hunks = hunks.iter().peekable();
    let mut last = &Hunk { old: 0..0, new: 0..0 };
    for (line, label) in labels.iter() {
        while let Some(hunk) = hunks.next_if(|hunk| hunk.old.start <= line) {
            last = hunk;
        }
        if line >= last.old.end {
            kept.push((line - last.old.end + last.new.end, label));
        }
    }
    kept
}

fn labelled_removals(number: usize, labels: &Labels, file: &FileDiff<'_>) -> Vec<Removal> {
    let hashes = &file.old.hashes;
    let hunks = file.hunks.iter().filter(|hunk| !labels.on(hunk.old.clone()).is_empty());
    let removal = |hunk: &Hunk| {
        let lines: Vec<_> = hunk.old.clone().filter(|&at| hashes[at] != LineHash::BLANK).collect();
        Removal {
            file: number,
            hunk: hunk.clone(),
            block: Block::cut(hashes, hunk.old.clone()),
            followed: vec![None; lines.len()],
            lines,
        }
    };
    hunks.map(removal).collect()
}

impl FileDiff<'_> {
    fn excuse(&self, evidence: Evidence) -> Evidence {
        if self.is_reformat { Evidence::Rewrapped } else { evidence }
    }
}

/// Passes the labels of lines that did not move on to the lines that replaced them.
fn follow_words(file: &FileDiff<'_>, removal: &mut Removal, progress: &mut Progress) {
    let Hunk { old, new } = removal.hunk.clone();
    if new.is_empty() || !removal.followed.contains(&None) {
        return;
    }
    let mut descent = words::descent(&file.old.lines[old.clone()], &file.new.lines[new.clone()]);
    // A formatter that keeps the number of lines keeps their order too, whatever it does to the words.
    if file.is_reformat && old.len() == new.len() {
        descent = (0..old.len()).map(|line| (line, line, Evidence::Rewrapped)).collect();
    }
    let moved = removal.followed.clone();
    for (from, to, mut evidence) in descent {
        let from = old.start + from;
        let to = new.start + to;
        let Ok(index) = removal.lines.binary_search(&from) else { continue };
        if moved[index].is_some() || progress.taken[to] || file.new.hashes[to] == LineHash::BLANK {
            continue;
        }
        if file.old.hashes[from] == file.new.hashes[to] && !file.is_written(to) {
            evidence = Evidence::Kept;
        }
        let evidence = file.excuse(evidence);
        let labels = progress.before.on(from..from + 1);
        progress.after.extend(labels.iter().map(|(_, label)| (to, label.after(evidence))));
        removal.followed[index] = removal.followed[index].max(Some(evidence));
    }
}

/// Keeps the labels of the removed lines that were not found unchanged.
fn remember_lost(removal: &Removal, progress: &mut Progress) {
    let Progress { before: labels, returned, .. } = progress;
    let new = &removal.hunk.new;
    let is_undone = |owner| returned.range((owner, new.start)..(owner, new.end)).next().is_some();
    let mut lost = Vec::new();
    for (index, (&line, followed)) in removal.lines.iter().zip(&removal.followed).enumerate() {
        if followed.is_some_and(Evidence::is_exact) {
            continue;
        }
        let was_edited = followed.is_some();
        for &(_, label) in labels.on(line..line + 1) {
            // An edited line is no loss if it is edited again, or if the original takes its place.
            if label.evidence.is_exact() || !(was_edited || is_undone(label.owner)) {
                lost.push(LostLabel { line: index, label, was_edited });
            }
        }
    }
    labels.lost.add(&removal.block, &lost);
}

/// Gives a few lines that are put in the midst of an owner's lines to that owner, as edited.
fn label_insertions(file: &FileDiff<'_>, progress: &mut Progress) {
    let is_filled = |&line: &usize| file.old.hashes[line] != LineHash::BLANK;
    for Hunk { old, new } in &file.hunks {
        let (Some(above), Some(below)) =
            ((0..old.start).rfind(is_filled), (old.end..file.old.hashes.len()).find(is_filled))
        else {
            continue;
        };
        if !could_replace(old.len(), new.len()) {
            continue;
        }
        for &(_, label) in progress.before.on(above..above + 1) {
            let owns = |lines: Range<usize>| {
                progress.before.on(lines).iter().any(|(_, other)| other.owner == label.owner)
            };
            if owns(below..below + 1) && (label.given || owns(old.clone())) {
                let is_new = |&line: &usize| {
                    !progress.taken[line] && file.new.hashes[line] != LineHash::BLANK
                };
                let label = label.after(file.excuse(Evidence::Edited));
                progress.after.extend(new.clone().filter(is_new).map(|line| (line, label)));
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests;
