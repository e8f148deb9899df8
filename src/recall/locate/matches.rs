//! Collects the matches in one file.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Matched;
use crate::model::anchor::runs_over_blanks;
use crate::model::lines::{LineHash, weight};
use crate::model::{Anchor, Id, LineRange, Match, MatchState};
use crate::track::Block;
use crate::track::find::{Found, Haystack, Trust};
use crate::track::similarity::Share;
use crate::track::thresholds::CONVINCING;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Owner {
    pub record: Id,
    pub given: bool,
}

impl Owner {
    pub fn of(record: Id, anchor: &Anchor) -> Self {
        Self { record, given: anchor.given }
    }
}

pub(super) struct Matches<'a> {
    path: &'a str,
    /// The file's number of lines.
    length: usize,
    lines: BTreeMap<(Owner, MatchState), Vec<usize>>,
    others: Matched,
}

impl<'a> Matches<'a> {
    pub fn new(path: &'a str, length: usize) -> Self {
        Self { path, length, lines: BTreeMap::new(), others: Vec::new() }
    }

    pub fn add_lines(
        &mut self,
        owner: Owner,
        changed: bool,
        lines: impl IntoIterator<Item = usize>,
    ) {
        let state = if changed { MatchState::Changed } else { MatchState::Exact };
        self.lines.entry((owner, state)).or_default().extend(lines);
    }

    /// Adds the lines at which a block was found, and those that stand in for its others.
    pub fn add_found(
        &mut self,
        owner: Owner,
        changed: bool,
        block: &Block,
        found: &Found,
        file: &Haystack,
    ) {
        self.add_lines(owner, changed, file.exact(block, found));
        self.add_lines(owner, true, file.edited(block, found));
    }

    /// Adds an anchor's lines without the version of the file that it was made on.
    pub fn add_by_hashes(&mut self, owner: Owner, anchor: &Anchor, file: &Haystack, trust: Trust) {
        let blocks = anchor.blocks();
        for ((span, block), found) in
            anchor.spans.iter().zip(&blocks).zip(file.find_all(&blocks, trust))
        {
            let is_enough = found.weight >= CONVINCING
                || Share::new(found.weight, weight(&block.lines)).is_some();
            // A single line that was edited leaves nothing to find but its neighbours.
            if is_enough || block.lines.len() == 1 {
                self.add_found(owner, span.edited, block, &found, file);
            }
        }
    }

    pub fn add_whole_file(&mut self, owner: Owner) {
        self.others.push(self.make(owner, MatchState::File, 0..self.length));
    }

    /// Adds the place at which a decision's commit deleted code.
    pub fn add_deletion(&mut self, owner: Owner, gap: Range<usize>) {
        self.others.push(self.make(owner, MatchState::File, self.around(gap)));
    }

    /// Adds the place at which a decision's own lines were.
    pub fn add_gone(&mut self, owner: Owner, gap: Range<usize>) {
        self.others.push(self.make(owner, MatchState::Gone, self.around(gap)));
    }

    /// A gap with the line on each side of it.
    fn around(&self, gap: Range<usize>) -> Range<usize> {
        let start = gap.start.min(self.length).saturating_sub(1);
        start..self.length.min(gap.end + 1)
    }

    fn make(&self, owner: Owner, state: MatchState, lines: Range<usize>) -> (Id, Match) {
        let LineRange { start, end } =
            LineRange::from_indexes(lines.start..lines.end.max(lines.start + 1));
        let path = self.path.to_owned();
        // `Revision::mark_narrow` sets it, for the decisions that an answer gives.
        let narrow = false;
        (owner.record, Match { path, start, end, state, given: owner.given, narrow })
    }

    /// Those on lines, in the file's order, and then the others.
    pub fn finish(mut self, file: &[LineHash]) -> Matched {
        let mut all = Vec::new();
        for ((owner, state), mut lines) in std::mem::take(&mut self.lines) {
            lines.sort_unstable();
            all.extend(
                runs_over_blanks(lines, file).into_iter().map(|run| self.make(owner, state, run)),
            );
        }
        all.sort_by_key(|(_, at)| at.start);
        all.extend(self.others);
        all
    }
}
