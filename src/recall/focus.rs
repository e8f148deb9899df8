//! Narrows the search for code that moved into a file to the lines that are asked about.

use std::ops::Range;

use foldhash::HashSet;

use crate::model::anchor::joined;
use crate::model::lines::Print;
use crate::model::{Span, keys};

/// How many telling lines on each side of a line count as its neighbours.
const REACH: usize = 4;
/// An anchor has a key for every few lines only.
const KEYS_REACH: usize = 8;

pub(super) struct Focus {
    /// The lines in question and their neighbours, sorted.
    near: Vec<usize>,
    near_prints: HashSet<Print>,
}

impl Focus {
    pub fn new(file: &[Print], lines: &[usize]) -> Self {
        let telling: Vec<_> = (0..file.len()).filter(|&line| file[line].is_telling()).collect();
        let neighbours = |line: &usize| {
            let at = telling.partition_point(|other| other < line);
            &telling[at.saturating_sub(REACH)..telling.len().min(at + REACH + 1)]
        };
        let mut near: Vec<_> = lines.iter().flat_map(neighbours).chain(lines).copied().collect();
        near.sort_unstable();
        near.dedup();
        let near_prints = near.iter().filter_map(|&line| file.get(line).copied());
        let near_prints = near_prints.filter(|print| print.is_telling()).collect();
        Self { near, near_prints }
    }

    /// The keys of the lines in question, by which code that moved there is found, and some of the
    /// rest, which are enough to find a former name of the file.
    pub fn keys(&self, file: &[Print], all: &[Print]) -> Vec<Print> {
        const ONE_IN: usize = 8;
        const FEWEST: usize = 128;
        let around =
            |&line: &usize| line.saturating_sub(KEYS_REACH)..file.len().min(line + KEYS_REACH + 1);
        let parts = joined(self.near.iter().map(around)).into_iter();
        let mut keys: Vec<_> = parts.flat_map(|part| keys::of_file(&file[part])).collect();
        keys.extend(all.iter().step_by((all.len() / FEWEST).clamp(1, ONE_IN)));
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub fn is_near(&self, lines: Range<usize>) -> bool {
        overlaps(&self.near, lines)
    }

    pub fn may_share_a_line(&self, span: &Span) -> bool {
        let mut prints = span.lines.iter().chain(span.around.iter());
        span.skip > 0 || prints.any(|print| self.near_prints.contains(print))
    }
}

/// Whether any of the sorted lines is in the range.
pub(super) fn overlaps(sorted: &[usize], range: Range<usize>) -> bool {
    sorted
        .get(sorted.partition_point(|&line| line < range.start))
        .is_some_and(|&line| line < range.end)
}
