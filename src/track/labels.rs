//! Labels on the lines of one file.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::beside::beside_gaps;
use super::lost::LostLines;
use crate::model::anchor::runs_over_blanks;
use crate::model::lines::LineHash;

/// Why a line is taken for an earlier one, from the strongest to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Evidence {
    /// The diff left it alone, whitespace aside.
    Kept,
    /// It was taken out in one place and put in at another.
    Moved,
    /// It was deleted earlier, and is back beside an old neighbour.
    Returned,
    /// It has the same words, laid out another way.
    Rewrapped,
    /// It has many of the same words, or was put in the midst of the labelled lines.
    Edited,
}

impl Evidence {
    /// Whether the line still says what it said.
    pub fn is_exact(self) -> bool {
        self != Self::Edited
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    /// The caller's number for whatever claims the line.
    pub owner: u32,
    /// The weakest evidence of any step so far.
    pub evidence: Evidence,
    /// A person named these lines, so lines that are put among them belong to them too.
    pub given: bool,
    /// The line is one of many that the owner has only because its commit wrote them.
    pub broad: bool,
}

impl Label {
    pub fn new(owner: u32) -> Self {
        Self { owner, evidence: Evidence::Kept, given: false, broad: false }
    }

    pub fn after(self, evidence: Evidence) -> Self {
        Self { evidence: self.evidence.max(evidence), ..self }
    }

    /// The label of a line that is back in its place. A broad owner says why its commit wrote the
    /// line, which is out of date if a later owner's commit has written it again.
    pub(super) fn on_return(self, has_new_owner: bool) -> Self {
        self.after(if self.broad && has_new_owner { Evidence::Edited } else { Evidence::Returned })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labels {
    /// Indexes of lines with their labels, sorted. Blank lines have none.
    pub(super) lines: Vec<(u32, Label)>,
    pub(super) lost: LostLines,
}

impl Labels {
    pub fn add(&mut self, labels: impl IntoIterator<Item = (usize, Label)>) {
        self.lines.extend(labels.into_iter().map(|(line, label)| (line as u32, label)));
        // They are mostly in order already, which this sort is quick at.
        self.lines.sort();
        self.lines.dedup_by_key(|&mut (line, label)| (line, label.owner));
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.lost.is_empty()
    }

    /// Each label with the index of its line, in the order of the lines.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Label)> {
        self.lines.iter().map(|&(line, label)| (line as usize, label))
    }

    pub(super) fn on(&self, lines: Range<usize>) -> &[(u32, Label)] {
        let index = |line| self.lines.partition_point(|&(labelled, _)| (labelled as usize) < line);
        &self.lines[index(lines.start)..index(lines.end)]
    }

    /// Each owner's ranges of lines in a file, and whether they have changed. They are sorted.
    ///
    /// Where some of an owner's lines were deleted, its lines beside the gap are given a second
    /// time, as changed. An owner with nothing left but stray brackets has no lines.
    pub fn ranges(&self, file: &[LineHash]) -> Vec<(u32, Range<usize>, bool)> {
        let shrunk: HashSet<_> = self.lost.labels().map(|label| label.owner).collect();
        let mut by_owner = HashMap::<u32, Vec<(usize, Label)>>::default();
        for (line, label) in self.iter().filter(|&(line, _)| line < file.len()) {
            by_owner.entry(label.owner).or_default().push((line, label));
        }
        by_owner.retain(|owner, lines| {
            !shrunk.contains(owner) || lines.iter().any(|&(line, _)| !file[line].is_bracket())
        });
        let deletions = self.lost.deletions();

        let mut ranges = Vec::new();
        for (owner, lines) in by_owner {
            let own = lines.iter().map(|&(line, _)| line);
            let beside_gaps = deletions.get(&owner).map(|gone| beside_gaps(gone, own, file));
            let mut exact = Vec::new();
            let mut changed = Vec::new();
            for &(line, label) in &lines {
                if label.evidence.is_exact() {
                    exact.push(line);
                }
                let is_beside_gap = beside_gaps.as_ref().is_some_and(|it| it.contains(&line));
                if is_beside_gap || !label.evidence.is_exact() {
                    changed.push(line);
                }
            }
            // Lines that a person named are one thing, however far apart they are.
            if changed.is_empty() && lines[0].1.given && beside_gaps.is_some() {
                changed.push(lines[0].0);
            }
            ranges.extend(runs_over_blanks(exact, file).into_iter().map(|run| (owner, run, false)));
            ranges
                .extend(runs_over_blanks(changed, file).into_iter().map(|run| (owner, run, true)));
        }
        ranges.sort_by_key(|(owner, range, changed)| (range.start, *owner, *changed));
        ranges
    }

    /// The owners that have lost lines, each with the place in the file where those were.
    pub fn lost_places(&self, file: &super::find::Haystack) -> Vec<(u32, Range<usize>)> {
        self.lost.places(file)
    }
}
