//! The runs of equal lines that a block and a file have in common, and the evidence for each.

use std::ops::Range;

use foldhash::HashMap;

use super::{Access, Haystack, Needle, Trust};
use crate::model::lines::{LineHash, weight};
use crate::track::Block;
use crate::track::block::{Neighbours, nearest};
use crate::track::thresholds::{
    COMMON, CONTEXT_SLACK, CONVINCING, DISTINCTIVE, MOST_PLACES, SUBSTANTIAL, TELLING,
};

pub(super) struct Run {
    /// Where it starts: an index in the block, and a position in the file.
    pub from: usize,
    pub to: usize,
    pub length: usize,
    pub context: Context,
    pub score: u32,
}

/// How far the neighbours of a run are the ones that it had. Better ones compare greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context {
    /// On how many sides an old neighbour is near, or the file ends as it did.
    pub sides: u8,
    /// How many of the four neighbours stand exactly where they stood.
    pub unmoved: u8,
    pub weight: u32,
}

impl Context {
    pub fn is_in_place(self) -> bool {
        self.sides == 2 && self.unmoved >= 2
    }

    fn add_side(&mut self, then: Neighbours, now: [LineHash; CONTEXT_SLACK]) {
        let before = self.weight;
        if then[0] == LineHash::BLANK && now[0] == LineHash::BLANK {
            self.weight += TELLING;
        }
        for (rank, line) in then.into_iter().enumerate() {
            if line == LineHash::BLANK {
                break;
            } else if now[rank] == line {
                self.unmoved += 1;
                self.weight += line.weight();
            } else if now.contains(&line) {
                self.weight += TELLING;
            }
        }
        self.sides += u8::from(self.weight > before);
    }
}

impl Haystack {
    /// Every run of a needle's lines that has evidence enough. `access` takes a position.
    pub(super) fn runs(&self, needle: &Needle<'_>, access: impl Fn(usize) -> Access) -> Vec<Run> {
        let block = needle.block;
        let mut runs = Vec::new();
        // For each offset between block and file: the index up to which runs have been taken.
        let mut reached = HashMap::<isize, usize>::default();
        for seed in self.seeds(block) {
            let places = self.places_near(block.lines[seed], block.start + seed);
            let is_alone = places.clone().filter(|&at| access(at) == Access::Open).count() == 1;
            for at in places.filter(|&at| access(at) != Access::Barred) {
                let reached = reached.entry(at as isize - seed as isize).or_default();
                if seed < *reached {
                    continue;
                }
                let is_same = |&(from, to): &(usize, usize)| {
                    block.lines[from] == self.hashes[to] && access(to) != Access::Barred
                };
                let back = (0..seed).rev().zip((0..at).rev()).take_while(is_same).count();
                let onwards = (seed..block.lines.len()).zip(at..self.hashes.len());
                let length = back + onwards.take_while(is_same).count();
                let from = seed - back;
                let to = at - back;
                *reached = from + length;

                let lines = &block.lines[from..from + length];
                let context = self.context(block, from..from + length, to..to + length);
                let is_open = (to..to + length).any(|at| access(at) == Access::Open);
                if is_enough(needle, lines, context, is_open, is_alone) {
                    // Of two places that are equally good, the open one wins.
                    let score = weight(lines) + context.weight + u32::from(is_open) * TELLING;
                    runs.push(Run { from, to, length, context, score });
                }
            }
        }
        runs
    }

    /// The indexes of the lines from which runs are grown: the rare ones, if the block has any.
    fn seeds(&self, block: &Block) -> Vec<usize> {
        let count = |&index: &usize| self.places(block.lines[index]).len();
        let mut seeds: Vec<_> = (0..block.lines.len()).collect();
        if block.lines.iter().any(|line| line.is_telling()) {
            seeds.retain(|&index| block.lines[index].is_telling());
        }
        seeds.retain(|index| count(index) > 0);
        if seeds.iter().any(|index| count(index) <= COMMON) {
            seeds.retain(|index| count(index) <= COMMON);
        } else {
            seeds.truncate(COMMON);
        }
        seeds
    }

    /// The positions of a hash that are nearest to a line.
    fn places_near(&self, hash: LineHash, line: usize) -> impl Iterator<Item = usize> + Clone {
        let places = self.places(hash);
        let nearest = places.partition_point(|&(_, at)| self.lines[at as usize] < line);
        let first = nearest.saturating_sub(MOST_PLACES / 2);
        places[first..].iter().take(MOST_PLACES).map(|&(_, at)| at as usize)
    }

    /// Compares the neighbours of some lines of a block with those of some positions.
    pub(super) fn context(&self, block: &Block, from: Range<usize>, to: Range<usize>) -> Context {
        let mut context = Context::default();
        let before = nearest(self.hashes[..to.start].iter().rev().copied());
        context.add_side(block.neighbours_before(from.start), before);
        let after = nearest(self.hashes[to.end..].iter().copied());
        context.add_side(block.neighbours_after(from.end), after);
        context
    }
}

fn is_enough(
    needle: &Needle<'_>,
    lines: &[LineHash],
    context: Context,
    is_open: bool,
    is_alone: bool,
) -> bool {
    let weight = weight(lines);
    if !is_open {
        return context.is_in_place() || (weight >= SUBSTANTIAL && context.unmoved > 0);
    }
    if !lines.iter().any(|line| line.is_telling()) {
        return context.sides == 2;
    }
    // The lines of a sample have no neighbours to agree.
    if context.sides > 0 || weight >= CONVINCING || (is_alone && needle.block.skip > 0) {
        return true;
    }
    match needle.trust {
        Trust::Stranger => false,
        Trust::SameFile => weight >= DISTINCTIVE,
        Trust::Descendant => is_alone,
    }
}
