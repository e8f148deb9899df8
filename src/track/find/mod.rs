//! Finds blocks in a file by their hashes alone.
//!
//! Each run of equal lines is scored by its weight and that of the neighbours that agree. The best
//! run is placed first, so identical lines go to the block whose surroundings fit.

mod board;
mod gaps;
mod runs;

use std::cmp::Reverse;

use board::Board;
pub use board::Rival;
pub use gaps::could_replace;
pub use runs::Context;

use super::similarity::{Share, telling};
use super::thresholds::{CONVINCING, FEW_LINES, SUBSTANTIAL};
use super::{Block, diff};
use crate::model::lines::LineHash;

/// A file prepared for searching. Blank lines play no part: a *position* counts only the others.
pub struct Haystack {
    /// By position: the line's hash, and its index in the file.
    hashes: Vec<LineHash>,
    lines: Vec<usize>,
    /// Each hash with a position that has it, sorted.
    index: Vec<(LineHash, u32)>,
}

/// A block to look for.
pub struct Needle<'a> {
    pub block: &'a Block,
    pub trust: Trust,
    pub rival: Option<Rival>,
}

/// What is known already of a block and a file. It sets how much lines with new neighbours must weigh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Stranger,
    /// The block was just taken out of this file.
    SameFile,
    /// The file is known to descend from the block's, so a line with one possible place is found.
    Descendant,
}

/// Whether a needle may take a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Barred,
    /// Only among its old neighbours.
    Unlikely,
    Open,
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    /// For each line found, in the block's order: its index in the block and its index in the file.
    pub lines: Vec<(usize, usize)>,
    pub weight: u32,
    /// That of the run whose neighbours agreed best.
    pub context: Context,
}

impl Found {
    /// Whether this much, found in another file, is the same code and not a likeness.
    pub fn is_same_code(&self) -> bool {
        self.weight >= SUBSTANTIAL
            || (self.weight >= CONVINCING && self.lines.len() > FEW_LINES)
            || self.context.is_in_place()
    }
}

impl Block {
    /// False if a file has too few of its lines for [`Found::is_same_code`], wherever they stand.
    pub fn could_be_same_code(&self, file_has: impl Fn(LineHash) -> bool) -> bool {
        if Share::of(self.lines.iter().copied(), &file_has).shared >= u64::from(CONVINCING) {
            return true;
        }
        let with_neighbours = telling(self.lines.iter().chain(&self.before).chain(&self.after));
        with_neighbours.filter(|&line| file_has(line)).count() >= 2
    }
}

impl Haystack {
    pub fn new(file: &[LineHash]) -> Self {
        Self::of_part(file, |_| true)
    }

    /// A file in which runs start only at some lines. Indexing few lines is much quicker than all.
    pub fn of_part(file: &[LineHash], is_searched: impl Fn(usize) -> bool) -> Self {
        let lines: Vec<_> = (0..file.len()).filter(|&line| file[line] != LineHash::BLANK).collect();
        let hashes: Vec<_> = lines.iter().map(|&line| file[line]).collect();
        let mut index: Vec<_> = (0..lines.len())
            .filter(|&position| is_searched(lines[position]))
            .map(|position| (hashes[position], position as u32))
            .collect();
        index.sort_unstable_by_key(|&(hash, position)| {
            u64::from(hash.0) << 32 | u64::from(position)
        });
        Self { hashes, lines, index }
    }

    /// The entries of the index for a hash, by ascending position.
    fn places(&self, hash: LineHash) -> &[(LineHash, u32)] {
        let rest = &self.index[self.index.partition_point(|&(other, _)| other < hash)..];
        if rest.first().is_none_or(|&(other, _)| other != hash) {
            return &[];
        }
        &rest[..rest.partition_point(|&(other, _)| other == hash)]
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn has(&self, hash: LineHash) -> bool {
        !self.places(hash).is_empty()
    }

    /// Finds one block anywhere in the file.
    pub fn find_one(&self, block: &Block, trust: Trust) -> Found {
        self.find_all(std::slice::from_ref(block), trust).remove(0)
    }

    /// Finds blocks anywhere in the file, no two on one line.
    pub fn find_all(&self, blocks: &[Block], trust: Trust) -> Vec<Found> {
        let rival = Some(Rival::default());
        let needles: Vec<_> = blocks.iter().map(|block| Needle { block, trust, rival }).collect();
        self.find(&needles, |_, _| Access::Open)
    }

    /// Finds the needles among the lines that `access(needle, line)` admits.
    pub fn find(
        &self,
        needles: &[Needle<'_>],
        access: impl Fn(usize, usize) -> Access,
    ) -> Vec<Found> {
        let mut runs = Vec::new();
        for (number, needle) in needles.iter().enumerate() {
            let found = self.runs(needle, |position| access(number, self.lines[position]));
            runs.extend(found.into_iter().map(|run| (number, run)));
        }
        let mut found = vec![Found::default(); needles.len()];
        if runs.is_empty() {
            return found;
        }
        runs.sort_by_key(|(number, run)| {
            let needle = &needles[*number];
            let distance = self.lines[run.to].abs_diff(needle.block.start + run.from);
            (Reverse(run.score), Reverse(needle.rival.map(|rival| rival.commit)), distance)
        });

        let mut board = Board::new(needles);
        for (number, run) in runs {
            let mut pairs: Vec<_> = (run.from..).zip(run.to..).take(run.length).collect();
            pairs.retain(|&(from, to)| board.is_free(number, from, to));
            // What better runs leave of this one must still say something.
            let is_telling =
                |&(from, _): &(usize, usize)| needles[number].block.lines[from].is_telling();
            if pairs.len() == run.length || pairs.iter().any(is_telling) {
                for (from, to) in pairs {
                    board.place(number, from, to);
                }
                found[number].context = found[number].context.max(run.context);
            }
        }

        for (number, found) in found.iter_mut().enumerate() {
            let block = needles[number].block;
            for (from, to) in self.between_placed(block, &board.placed(number)) {
                if access(number, self.lines[to]) == Access::Open && board.is_free(number, from, to)
                {
                    board.place(number, from, to);
                }
            }
            for (from, to) in board.placed(number) {
                found.lines.push((from, self.lines[to]));
                found.weight = found.weight.saturating_add(block.lines[from].weight());
            }
        }
        found
    }

    /// Lines too common to start a run are known by lying between two that were found.
    fn between_placed(&self, block: &Block, placed: &[(usize, usize)]) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        for &[(from, to), (next_from, next_to)] in placed.array_windows() {
            let missing = from + 1..next_from;
            let gap = to + 1..next_to;
            if missing.is_empty() || gap.is_empty() || !could_replace(missing.len(), gap.len()) {
                continue;
            }
            let hunks = diff::between(&block.lines[missing.clone()], &self.hashes[gap.clone()]);
            for (old, new) in diff::unchanged(&hunks, missing.len()) {
                pairs.push((missing.start + old, gap.start + new));
            }
        }
        pairs
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::hashes;

    const TWINS: &str = "fn open_the_door() {\n  retries = 3;\n}\n\n\
        fn close_the_door() {\n  retries = 3;\n}\n\nfn lock_it_up() {}\n";

    #[test]
    fn identical_lines_are_told_apart_by_their_context() {
        let later = format!("// one\n// two\n// three\n// four\n{TWINS}");
        let file = Haystack::new(&hashes(later.as_bytes()));
        for (line, expected) in [(1, 5), (5, 9)] {
            let block = Block::cut(&hashes(TWINS.as_bytes()), line..line + 1);
            assert_eq!(file.find_one(&block, Trust::Stranger).lines, [(0, expected)]);
        }
    }

    #[test]
    fn an_edited_line_is_found_between_its_neighbours() {
        let before = "first = compute_one()\nlimit = 30 * seconds\nlast = compute_two()\n";
        let block = Block::cut(&hashes(before.as_bytes()), 1..2);
        let file = Haystack::new(&hashes(before.replace("30", "45").as_bytes()));
        let found = file.find_one(&block, Trust::Descendant);
        assert!(found.lines.is_empty());
        assert_eq!(file.edited(&block, &found), [1]);
    }
}
