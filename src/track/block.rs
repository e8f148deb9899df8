//! Consecutive lines with their neighbours: what is looked for in a file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::thresholds::CONTEXT_REACH;
use crate::model::Span;
use crate::model::lines::{LineHash, LineHashes};

/// The two nearest telling lines on one side, nearest first. Blank where there is none.
pub type Neighbours = [LineHash; 2];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// The index that its first line had. It only breaks ties.
    pub start: usize,
    /// Without blank lines.
    pub lines: Vec<LineHash>,
    pub before: Neighbours,
    pub after: Neighbours,
    /// If the lines are a sample: how many were left out after each one kept.
    pub skip: usize,
}

/// The first telling lines among those within reach.
pub(super) fn nearest<const N: usize>(outwards: impl Iterator<Item = LineHash>) -> [LineHash; N] {
    let mut telling = outwards.take(CONTEXT_REACH).filter(|line| line.is_telling());
    [(); N].map(|()| telling.next().unwrap_or(LineHash::BLANK))
}

impl Block {
    /// Some lines of a file, without blank ones at either end.
    pub fn cut(file: &[LineHash], range: Range<usize>) -> Self {
        Self::cut_lazily(file.len(), |line| file[line], range).0
    }

    /// As [`Block::cut`], hashing only the lines that it needs. Also gives the range that it covers.
    pub(super) fn cut_lazily(
        file_length: usize,
        hash: impl Fn(usize) -> LineHash,
        range: Range<usize>,
    ) -> (Self, Range<usize>) {
        let mut lines: Vec<_> = range.clone().map(&hash).collect();
        let is_blank = |line: &&LineHash| **line == LineHash::BLANK;
        let start = range.start + lines.iter().take_while(is_blank).count();
        let end = start.max(range.end - lines.iter().rev().take_while(is_blank).count());
        lines.retain(|&line| line != LineHash::BLANK);
        let before = nearest((0..start).rev().map(&hash));
        let after = nearest((end..file_length).map(&hash));
        (Self { start, lines, before, after, skip: 0 }, start..end)
    }

    /// Some of its lines. The others become their neighbours.
    pub fn part(&self, range: Range<usize>) -> Self {
        Self {
            start: self.start + range.start,
            before: self.neighbours_before(range.start),
            after: self.neighbours_after(range.end),
            lines: self.lines[range].to_vec(),
            skip: self.skip,
        }
    }

    pub(super) fn neighbours_before(&self, start: usize) -> Neighbours {
        nearest(self.lines[..start].iter().rev().chain(&self.before).copied())
    }

    pub(super) fn neighbours_after(&self, end: usize) -> Neighbours {
        nearest(self.lines[end..].iter().chain(&self.after).copied())
    }

    /// The block as it is stored, given the lines of the file that it covers.
    pub(super) fn into_span(self, covered: Range<usize>) -> Span {
        Span {
            start: covered.start as u32 + 1,
            len: covered.len() as u32,
            around: LineHashes(vec![self.before[1], self.before[0], self.after[0], self.after[1]]),
            lines: LineHashes(self.lines),
            ..Span::default()
        }
    }
}

impl From<&Span> for Block {
    fn from(span: &Span) -> Self {
        let (before, after) = span.context();
        Self {
            start: span.indexes().start,
            lines: span.lines.to_vec(),
            before: nearest(before.iter().rev().copied()),
            after: nearest(after.iter().copied()),
            skip: span.skip as usize,
        }
    }
}
