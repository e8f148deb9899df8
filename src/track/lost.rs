//! Labelled lines that went away, kept in case they come back: with a revert, or because the
//! version that lacked them was on a side branch.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::block::nearest;
use super::find::{Access, Found, Haystack, Needle, Trust};
use super::similarity::Share;
use super::thresholds::{COMMON, DISTINCTIVE};
use super::{Block, FileDiff, Label};
use crate::model::anchor::runs;
use crate::model::lines::{LineHash, weight};

/// A label on a line of a block that is gone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct LostLabel {
    /// The line's index in the block.
    pub line: usize,
    pub label: Label,
    /// An edited line took its place, and has the label too.
    pub was_edited: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct LostBlock {
    block: Block,
    /// Sorted by line. Empty once the block has come back.
    labels: Vec<LostLabel>,
}

/// A line's hash, that of its nearest telling neighbour on one side, and whether that is before it.
type Key = (LineHash, LineHash, bool);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct LostLines {
    blocks: Vec<LostBlock>,
    /// The blocks that have each key, so that a step costs what it adds and not all that was ever lost.
    #[serde(skip)]
    index: HashMap<Key, Vec<usize>>,
    /// How many blocks the index has taken in.
    #[serde(skip)]
    indexed: usize,
}

impl LostLines {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.blocks.iter().flat_map(|lost| &lost.labels).map(|lost| lost.label)
    }

    /// Remembers the parts of a block that have labels, which are sorted by line.
    pub fn add(&mut self, block: &Block, labels: &[LostLabel]) {
        let mut rest = labels;
        for part in runs(labels.iter().map(|lost| lost.line)) {
            let (own, later) = rest.split_at(rest.partition_point(|lost| lost.line < part.end));
            rest = later;
            let labels = own.iter().map(|&lost| LostLabel { line: lost.line - part.start, ..lost });
            self.blocks.push(LostBlock { labels: labels.collect(), block: block.part(part) });
        }
    }

    /// Takes out the labels of lines that a change brings back, and gives them with their new lines.
    pub fn take_returned(&mut self, file: &FileDiff<'_>, taken: &[bool]) -> Vec<(usize, Label)> {
        let numbers = self.candidates(file);
        if numbers.is_empty() {
            return Vec::new();
        }
        let needle = |&number: &usize| Needle {
            block: &self.blocks[number].block,
            trust: Trust::Stranger,
            rival: None,
        };
        let needles: Vec<_> = numbers.iter().map(needle).collect();
        let access = |_, line: usize| {
            if file.is_added(line) && !taken[line] { Access::Open } else { Access::Barred }
        };
        let all_found = file.added().find(&needles, access);

        let mut returned = Vec::new();
        for (number, found) in numbers.into_iter().zip(all_found) {
            if !is_back(&self.blocks[number].block, &found) {
                continue;
            }
            let LostBlock { block, mut labels } = std::mem::take(&mut self.blocks[number]);
            let places: HashMap<_, _> = found.lines.into_iter().collect();
            labels.retain(|lost| {
                let place = places.get(&lost.line);
                returned
                    .extend(place.map(|&line| (line, lost.label.on_return(file.is_written(line)))));
                place.is_none()
            });
            self.add(&block, &labels);
        }
        returned
    }

    /// The blocks of which a change adds a line beside one of its old neighbours, in order.
    fn candidates(&mut self, file: &FileDiff<'_>) -> Vec<usize> {
        for (number, LostBlock { block, .. }) in self.blocks.iter().enumerate().skip(self.indexed) {
            for (index, &line) in block.lines.iter().enumerate() {
                let before = (line, block.neighbours_before(index)[0], true);
                let after = (line, block.neighbours_after(index + 1)[0], false);
                for key in [before, after] {
                    let numbers = self.index.entry(key).or_default();
                    if numbers.last() != Some(&number) {
                        numbers.push(number);
                    }
                }
            }
        }
        self.indexed = self.blocks.len();

        let hashes = &file.new.hashes;
        let mut found = Vec::new();
        for line in file.hunks.iter().flat_map(|hunk| hunk.new.clone()) {
            let [before] = nearest(hashes[..line].iter().rev().copied());
            let [after] = nearest(hashes[line + 1..].iter().copied());
            for key in [(hashes[line], before, true), (hashes[line], after, false)] {
                let Some(numbers) = self.index.get_mut(&key) else { continue };
                if numbers.iter().take(COMMON + 1).any(|&it| self.blocks[it].labels.is_empty()) {
                    numbers.retain(|&number| !self.blocks[number].labels.is_empty());
                }
                if numbers.len() <= COMMON {
                    found.extend(numbers.iter().copied());
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// For each owner of which lines were deleted outright: the blocks that had them.
    pub fn deletions(&self) -> HashMap<u32, Vec<&Block>> {
        // An owner that has all its own lines back has lost only edits of them, as by a revert.
        let own_lines = self.labels().filter(|label| label.evidence.is_exact());
        let incomplete: HashSet<_> = own_lines.map(|label| label.owner).collect();
        let mut deletions = HashMap::<u32, Vec<&Block>>::default();
        for LostBlock { block, labels } in &self.blocks {
            for lost in labels.iter().filter(|lost| incomplete.contains(&lost.label.owner)) {
                if !lost.was_edited && !block.lines[lost.line].is_bracket() {
                    let known = deletions.entry(lost.label.owner).or_default();
                    if !known.last().is_some_and(|&last| std::ptr::eq(last, block)) {
                        known.push(block);
                    }
                }
            }
        }
        deletions
    }

    /// Each owner of a lost block, with the gap between the block's neighbours.
    pub fn places(&self, file: &Haystack) -> Vec<(u32, Range<usize>)> {
        let mut places = Vec::new();
        for LostBlock { block, labels } in self.blocks.iter().filter(|it| !it.labels.is_empty()) {
            // With its neighbours gone too, the line that it once had is the best there is.
            let gap = file.between_neighbours(block).unwrap_or(block.start..block.start);
            let mut owners: Vec<_> = labels.iter().map(|lost| lost.label.owner).collect();
            owners.sort_unstable();
            owners.dedup();
            places.extend(owners.into_iter().map(|owner| (owner, gap.clone())));
        }
        places
    }
}

/// Whether what was found of a block is that block in its old place, and not a likeness elsewhere.
fn is_back(block: &Block, found: &Found) -> bool {
    let share = Share::new(found.weight, weight(&block.lines));
    let is_enough = found.is_same_code()
        || (share.is_most() && found.weight + found.context.weight >= DISTINCTIVE);
    (is_enough && found.context.sides > 0) || (share.is_all() && found.context.sides == 2)
}
