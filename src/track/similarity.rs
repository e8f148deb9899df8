//! The one measure of similarity: how much of a thing's weight another thing shares.

use foldhash::HashSet;

use super::thresholds::{MOST, NEARLY_ALL, SOME, TELLING};
use crate::model::lines::LineHash;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    pub shared: u64,
    pub total: u64,
}

impl Share {
    pub fn new(shared: impl Into<u64>, total: impl Into<u64>) -> Self {
        Self { shared: shared.into(), total: total.into() }
    }

    /// The share of these lines that the other thing `has`.
    pub fn of(lines: impl IntoIterator<Item = LineHash>, has: impl Fn(LineHash) -> bool) -> Self {
        let mut share = Self::default();
        for line in lines {
            share.total += u64::from(line.weight());
            if has(line) {
                share.shared += u64::from(line.weight());
            }
        }
        share
    }

    /// What two sets of lines have in common, out of the heavier one.
    pub fn between(one: &HashSet<LineHash>, other: &HashSet<LineHash>) -> Self {
        let share = Self::of(one.iter().copied(), |line| other.contains(&line));
        Self { total: share.total.max(total_weight(other)), ..share }
    }

    /// Nothing shares anything with what is empty.
    pub fn percent(self) -> u64 {
        self.shared * 100 / self.total.max(1)
    }

    pub fn is_some(self) -> bool {
        self.percent() >= SOME
    }

    pub fn is_most(self) -> bool {
        self.percent() >= MOST
    }

    pub fn is_nearly_all(self) -> bool {
        self.percent() >= NEARLY_ALL
    }

    pub fn is_all(self) -> bool {
        self.shared > 0 && self.shared == self.total
    }
}

pub fn total_weight<'a>(lines: impl IntoIterator<Item = &'a LineHash>) -> u64 {
    lines.into_iter().map(|line| u64::from(line.weight())).sum()
}

impl LineHash {
    /// Whether finding this line somewhere says anything.
    pub fn is_telling(self) -> bool {
        self.weight() >= TELLING
    }
}

pub fn telling<'a>(
    lines: impl IntoIterator<Item = &'a LineHash>,
) -> impl Iterator<Item = LineHash> {
    lines.into_iter().copied().filter(|line| line.is_telling())
}

/// The `size` smallest hashes, telling ones first. Equal texts give equal samples.
pub fn sample(lines: impl IntoIterator<Item = LineHash>, size: usize) -> Vec<LineHash> {
    let mut lines: Vec<_> = lines.into_iter().filter(|&line| line != LineHash::BLANK).collect();
    lines.sort_unstable_by_key(|line| (!line.is_telling(), *line));
    lines.dedup();
    lines.truncate(size);
    lines
}
