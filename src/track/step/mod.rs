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

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;

use super::find::{Access, Found, Haystack, Needle, Rival, Trust, could_replace};
use super::lost::LostLabel;
use super::similarity::telling;
use super::thresholds::COMMON;
use super::{Block, Evidence, Label, Labels, Version, diff, words};
use crate::model::lines::{Hunk, LineHash};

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
}

/// Moves each file's labels from its old version to the new versions.
pub fn step(labels: &mut [Labels], files: &[FileDiff<'_>]) {
    let mut removals = Vec::new();
    let mut progress = Vec::new();
    for (number, (labels, file)) in labels.iter_mut().zip(files).enumerate() {
        let before = std::mem::take(labels);
        removals.extend(labelled_removals(number, &before, file));
        let after = kept(&before, &file.hunks);
        progress.push(Progress { before, after, taken: vec![false; file.new.lines.len()] });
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
            progress.after.push((line, label));
        }
    }
    for mut removal in removals {
        let progress = &mut progress[removal.file];
        follow_words(&files[removal.file], &mut removal, progress);
        remember_lost(&removal, &mut progress.before);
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

/// Each file that gains a line which another one loses, with the numbers of those removals.
fn other_files_to_search(removals: &[Removal], files: &[FileDiff<'_>]) -> Vec<(usize, Vec<usize>)> {
    if files.len() < 2 || removals.is_empty() {
        return Vec::new();
    }
    let mut gainers = HashMap::<LineHash, Vec<usize>>::default();
    for (number, file) in files.iter().enumerate() {
        for line in file.hunks.iter().flat_map(|hunk| telling(&file.new.hashes[hunk.new.clone()])) {
            let gainers = gainers.entry(line).or_default();
            if gainers.last() != Some(&number) {
                gainers.push(number);
            }
        }
    }
    let mut wanted = vec![Vec::new(); files.len()];
    for (number, removal) in removals.iter().enumerate() {
        for (line, followed) in removal.block.lines.iter().zip(&removal.followed) {
            let Some(gainers) = gainers.get(line) else { continue };
            if followed.is_some() || gainers.len() > COMMON {
                continue;
            }
            for &file in gainers.iter().filter(|&&file| file != removal.file) {
                if wanted[file].last() != Some(&number) {
                    wanted[file].push(number);
                }
            }
        }
    }
    wanted.into_iter().enumerate().filter(|(_, wanted)| !wanted.is_empty()).collect()
}

/// Looks for some removals among the lines that one file gains.
fn follow_moves(
    removals: &mut [Removal],
    wanted: &[usize],
    target: usize,
    files: &[FileDiff<'_>],
    progress: &mut [Progress],
) {
    let file = &files[target];
    let needle = |&number: &usize| {
        let Removal { block, file, .. } = &removals[number];
        let trust = if *file == target { Trust::SameFile } else { Trust::Stranger };
        Needle { block, trust, rival: Some(Rival::default()) }
    };
    let needles: Vec<_> = wanted.iter().map(needle).collect();
    let taken = &progress[target].taken;
    let access = |_, line: usize| {
        if file.is_added(line) && !taken[line] { Access::Open } else { Access::Barred }
    };
    let all_found: Vec<Found> = file.added().find(&needles, access);

    for (&number, found) in wanted.iter().zip(all_found) {
        let removal = &mut removals[number];
        if removal.file != target && !found.is_same_code() {
            continue;
        }
        let mut pairs = Vec::new();
        for &(from, to) in &found.lines {
            // A line that is written anew where it stood must have been deleted in between.
            let is_in_place = removal.file == target && removal.hunk.new.contains(&to);
            let is_written_again = is_in_place && file.is_written(to);
            pairs.push((
                from,
                to,
                if is_written_again { Evidence::Edited } else { Evidence::Moved },
            ));
        }
        pairs.extend(edited_on_the_way(removal, &found, files[removal.file].old, file));
        pairs.retain(|&(from, ..)| removal.followed[from].is_none());
        for (from, to, evidence) in pairs {
            let line = removal.lines[from];
            let labels = progress[removal.file].before.on(line..line + 1).to_vec();
            progress[target].after.extend(labels.iter().map(|(_, it)| (to, it.after(evidence))));
            progress[target].taken[to] |= evidence.is_exact();
            removal.followed[from] = Some(evidence);
        }
    }
}

/// Follows, word by word, the lines that are missing between two that moved together.
fn edited_on_the_way(
    removal: &Removal,
    found: &Found,
    old: &Version<'_>,
    file: &FileDiff<'_>,
) -> Vec<(usize, usize, Evidence)> {
    let mut pairs = Vec::new();
    for &[(from, to), (next_from, next_to)] in found.lines.array_windows() {
        let missing = from + 1..next_from;
        let gap = to + 1..next_to;
        if missing.is_empty() || gap.is_empty() || !could_replace(missing.len(), gap.len()) {
            continue;
        }
        let lines: Vec<_> =
            removal.lines[missing.clone()].iter().map(|&at| old.lines[at]).collect();
        for (from, to, evidence) in words::descent(&lines, &file.new.lines[gap.clone()]) {
            if file.is_added(gap.start + to) {
                pairs.push((missing.start + from, gap.start + to, file.excuse(evidence)));
            }
        }
    }
    pairs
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
fn remember_lost(removal: &Removal, labels: &mut Labels) {
    let mut lost = Vec::new();
    for (index, (&line, followed)) in removal.lines.iter().zip(&removal.followed).enumerate() {
        if followed.is_some_and(Evidence::is_exact) {
            continue;
        }
        let was_edited = followed.is_some();
        for &(_, label) in labels.on(line..line + 1) {
            // A line that was edited twice gains nothing by coming back as it was in between.
            if !was_edited || label.evidence.is_exact() {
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
