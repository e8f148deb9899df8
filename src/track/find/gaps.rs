//! What stands where a block's missing lines stood.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Found, Haystack};
use crate::model::lines::LineHash;
use crate::track::Block;
use crate::track::block::Neighbours;
use crate::track::thresholds::{EDIT_GROWTH, EDIT_SLACK, MOST_PLACES};

/// Whether so many new lines can be an edit of so many old ones, and not new code in their place.
pub fn could_replace(old: usize, new: usize) -> bool {
    new <= EDIT_GROWTH * old + EDIT_SLACK
}

impl Haystack {
    /// The lines of the file that the block still has, sorted. A sample stands for those between.
    pub fn exact(&self, block: &Block, found: &Found) -> Vec<usize> {
        let mut lines: Vec<_> = found.lines.iter().map(|&(_, line)| line).collect();
        if block.skip > 0 {
            for &[(from, line), (next_from, next)] in found.lines.array_windows() {
                let between = self.not_blank(line + 1..next);
                if next_from == from + 1 && between.len() <= block.skip {
                    lines.extend(between);
                }
            }
        }
        lines.sort_unstable();
        lines
    }

    /// The lines that stand where the block's missing lines stood, sorted.
    pub fn edited(&self, block: &Block, found: &Found) -> Vec<usize> {
        let total = block.lines.len();
        if found.lines.len() == total {
            return Vec::new();
        }
        // Each gap in the file, with the number of the block's lines that were there.
        let mut gaps = Vec::new();
        for &[(from, line), (next_from, next)] in found.lines.array_windows() {
            gaps.push((next_from - from - 1, line + 1..next));
        }
        if let Some(whole) = self.between_neighbours(block) {
            match (found.lines.first(), found.lines.last()) {
                (Some(&(first, first_line)), Some(&(last, last_line))) => {
                    gaps.push((first, whole.start..first_line));
                    gaps.push((total - last - 1, last_line + 1..whole.end));
                }
                _ => gaps.push((total, whole)),
            }
        }
        let mut lines = Vec::new();
        for (missing, gap) in gaps {
            let standing = self.not_blank(gap);
            if missing > 0 && could_replace(missing, standing.len()) {
                lines.extend(standing);
            }
        }
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// The lines between a block's neighbours, if those stand about as close as they did.
    pub fn between_neighbours(&self, block: &Block) -> Option<Range<usize>> {
        let starts = match self.places_of_either(block.before) {
            Some(places) => places.map(|at| at + 1).collect(),
            None => vec![0],
        };
        let ends = match self.places_of_either(block.after) {
            Some(places) => places.collect(),
            None => vec![self.hashes.len()],
        };
        let length = block.lines.len() * (block.skip + 1);
        let gaps = starts.into_iter().filter_map(|start| {
            let end = *ends.get(ends.partition_point(|&end| end < start))?;
            could_replace(length, end - start).then_some(start..end)
        });
        let line = |position: usize| position.checked_sub(1).map_or(0, |at| self.lines[at] + 1);
        let best = gaps.max_by_key(|gap| {
            let context = self.context(block, 0..block.lines.len(), gap.clone());
            (context.weight, Reverse(line(gap.start).abs_diff(block.start)))
        })?;
        Some(line(best.start)..line(best.end))
    }

    /// The positions of the nearer neighbour that the file has; `None` at an end of the file.
    fn places_of_either(&self, neighbours: Neighbours) -> Option<impl Iterator<Item = usize>> {
        if neighbours[0] == LineHash::BLANK {
            return None;
        }
        let nearer = self.places(neighbours[0]);
        let places = if nearer.is_empty() { self.places(neighbours[1]) } else { nearer };
        Some(places.iter().take(MOST_PLACES).map(|&(_, at)| at as usize))
    }

    fn not_blank(&self, range: Range<usize>) -> &[usize] {
        let position = |line| self.lines.partition_point(|&other| other < line);
        self.lines.get(position(range.start)..position(range.end)).unwrap_or_default()
    }
}
