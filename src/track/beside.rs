//! Which lines stand beside the gaps that deleted blocks have left.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::Block;
use super::block::{Neighbours, nearest};
use super::thresholds::MOST_PLACES;
use crate::model::lines::LineHash;

/// Those of some lines of a file that were the blocks' nearest neighbours.
///
/// A neighbour may read like other lines. Then the one meant is that with most of the block's other
/// neighbours around it.
pub fn beside_gaps(
    blocks: &[&Block],
    lines: impl Iterator<Item = usize>,
    file: &[LineHash],
) -> HashSet<usize> {
    let mut by_hash = HashMap::<LineHash, Vec<usize>>::default();
    for line in lines {
        by_hash.entry(file[line]).or_default().push(line);
    }
    let above = |line: usize| nearest(file[..line].iter().rev().copied());
    let below = |line: usize| nearest(file[line + 1..].iter().copied());
    let mut found = HashSet::default();
    for block in blocks {
        if let Some(alike) = by_hash.get(&block.before[0]) {
            let fit = |line| agreement(block.before[1], block.after, above(line), below(line));
            found.extend(best(alike, block.start, fit));
        }
        if let Some(alike) = by_hash.get(&block.after[0]) {
            let fit = |line| agreement(block.after[1], block.before, below(line), above(line));
            found.extend(best(alike, block.start, fit));
        }
    }
    found
}

/// How many of the lines that stood behind a neighbour and across the gap from it still do.
fn agreement(
    behind: LineHash,
    across: Neighbours,
    behind_now: Neighbours,
    across_now: Neighbours,
) -> usize {
    usize::from(behind == behind_now[0])
        + across.iter().filter(|it| across_now.contains(it)).count()
}

/// Of some sorted lines, the only one, or the one that fits best and then is nearest to `near`.
fn best(alike: &[usize], near: usize, fit: impl Fn(usize) -> usize) -> Option<usize> {
    if let &[only] = alike {
        return Some(only);
    }
    let first = alike.partition_point(|&line| line < near).saturating_sub(MOST_PLACES / 2);
    let scored = alike[first..].iter().take(MOST_PLACES).map(|&line| (fit(line), line));
    let (fit, line) = scored.max_by_key(|&(fit, line)| (fit, Reverse(line.abs_diff(near))))?;
    (fit > 0).then_some(line)
}
