//! The one rule for whether a change touches a decision.

use std::cell::LazyCell;

use super::checksums::{NewChecksums, without_checksums};
use super::{FileDiff, Label, Labels, Version, step};
use crate::model::lines::LineHash;
use crate::model::{FileChange, Match, MatchState};

/// The old lines that a change edits or deletes, by their sorted indexes.
#[derive(Clone, Debug, Default)]
pub struct Altered {
    pub lines: Vec<usize>,
    /// Those on which it only brings a checksum up to date.
    recomputed: Vec<usize>,
}

impl Altered {
    /// Those of a match's lines that count against its decision.
    pub fn within(&self, at: &Match) -> impl Iterator<Item = usize> {
        let (own, is_given) = (at.lines().indexes(), at.given);
        let first = self.lines.partition_point(|&line| line < own.start);
        let lines = self.lines[first..].iter().copied().take_while(move |&line| line < own.end);
        lines.filter(move |line| is_given || self.recomputed.binary_search(line).is_err())
    }

    /// For a change that was worked out on a part of its file.
    pub fn renumbered(mut self, index_of: impl Fn(usize) -> usize) -> Self {
        for line in self.lines.iter_mut().chain(&mut self.recomputed) {
            *line = index_of(*line);
        }
        self
    }
}

/// What each change alters.
///
/// A line that is only moved, also to another of the files, re-indented or re-wrapped is not among
/// them, and neither is a lone bracket. Only changes that are `asked` about get an answer.
pub fn altered_lines(changes: &[FileChange], asked: impl Fn(usize) -> bool) -> Vec<Altered> {
    let removes = |change: &FileChange| change.hunks.iter().any(|hunk| !hunk.old.is_empty());
    let is_source = |number: usize| asked(number) && removes(&changes[number]);
    let mut altered = vec![Altered::default(); changes.len()];
    let removed: foldhash::HashSet<_> = (0..changes.len())
        .filter(|&number| is_source(number))
        .flat_map(|number| changes[number].removed())
        .collect();
    // Hashing whole files is the cost here, so those that can be no source and no target are left out.
    let is_target = |change: &FileChange| {
        !removed.is_empty()
            && change.added().iter().any(|it| it.is_telling() && removed.contains(it))
    };
    let numbers: Vec<_> = (0..changes.len())
        .filter(|&number| is_source(number) || is_target(&changes[number]))
        .collect();
    let olds: Vec<_> = numbers.iter().map(|&number| Version::new(&changes[number].old)).collect();
    let news: Vec<_> =
        numbers.iter().zip(&olds).map(|(&number, old)| old.sibling(&changes[number].new)).collect();

    // Each removed line is its own owner.
    let mut owners = Vec::new();
    let mut labels = Vec::new();
    let mut files = Vec::new();
    for ((&number, old), new) in numbers.iter().zip(&olds).zip(&news) {
        let hunks = &changes[number].hunks;
        let mut own = Vec::new();
        for line in hunks.iter().flat_map(|hunk| hunk.old.clone()) {
            if is_source(number) && says_something(old.hashes[line], old.lines[line]) {
                own.push((line, Label::new(owners.len() as u32)));
                owners.push(Some((number, line)));
            }
        }
        let mut file = Labels::default();
        file.add(own);
        labels.push(file);
        files.push(FileDiff::with_hunks(old, new, hunks.clone()));
    }
    step(&mut labels, &files);
    for (_, label) in labels.iter().flat_map(Labels::iter) {
        if label.evidence.is_exact() {
            owners[label.owner as usize] = None;
        }
    }
    for (number, line) in owners.into_iter().flatten() {
        altered[number].lines.push(line);
    }
    for (&number, old) in numbers.iter().zip(&olds) {
        let checksums = LazyCell::new(|| NewChecksums::of(&changes[number]));
        let Altered { lines, recomputed } = &mut altered[number];
        recomputed.extend(lines.iter().filter(|&&line| {
            without_checksums(old.lines[line]).is_some_and(|rest| checksums.has(&rest))
        }));
    }
    altered
}

fn says_something(hash: LineHash, line: &[u8]) -> bool {
    hash != LineHash::BLANK && (!hash.is_bracket() || line.iter().any(u8::is_ascii_alphanumeric))
}

/// Whether a change touches a match in its old text, given the lines that it alters.
pub fn is_touched(at: &Match, change: &FileChange, altered: &Altered) -> bool {
    let lines = at.lines().indexes();
    if at.state == MatchState::File {
        // The match spans the whole file, or the lines around a deletion. Any hunk there concerns it.
        let is_there = |hunk: &crate::model::lines::Hunk| {
            lines.start <= hunk.old.end && hunk.old.start <= lines.end
        };
        return change.old.is_empty()
            || change.hunks.is_empty()
            || change.hunks.iter().any(is_there);
    }
    altered.within(at).next().is_some()
}
