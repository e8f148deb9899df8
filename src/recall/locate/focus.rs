//! A question that is only about narrow decisions on the lines that a change removes.
//!
//! Finding all the code that moved into the files of a wide change was half of a review's cost.

use std::ops::{Range, RangeInclusive};

use foldhash::HashSet;

use crate::model::FileChange;
use crate::model::lines::LineHash;

pub struct Focus {
    hashes: HashSet<LineHash>,
    /// Ascending ranges of lines.
    ranges: Vec<Range<usize>>,
    /// The file goes, and so decisions on it as a whole count too.
    pub is_on_the_file: bool,
}

impl Focus {
    pub fn on(change: &FileChange) -> Self {
        let ranges = change.hunks.iter().map(|hunk| hunk.old.clone());
        Self {
            hashes: change.removed().into_iter().collect(),
            ranges: ranges.filter(|range| !range.is_empty()).collect(),
            is_on_the_file: change.new_blob.is_none(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.hashes.is_empty() && !self.is_on_the_file
    }

    pub fn has(&self, line: LineHash) -> bool {
        self.hashes.contains(&line)
    }

    pub fn overlaps(&self, lines: RangeInclusive<usize>) -> bool {
        let next = self.ranges.partition_point(|range| range.end <= *lines.start());
        self.ranges.get(next).is_some_and(|range| range.start <= *lines.end())
    }
}
