//! Takes lines back across one commit: where was each before it, and what became of it?

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use memchr::memmem;
use miette::Result;

use super::meaning::{self, InFile};
use crate::git::{Repo, TreeChange};
use crate::model::Oid;
use crate::model::lines::{self, LineHash};
use crate::track::similarity::{Share, telling};
use crate::track::{Evidence, FileDiff, Label, Labels, Version, diff, step, words};

/// A line that is being followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    /// Where it is in the version at hand, from 0.
    pub index: usize,
    /// Which of the lines that were asked about it is.
    pub owner: u32,
}

/// What a commit did to a line that was there before it, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Reformatted,
    Moved,
    /// Edited, with the same meaning.
    Reworked,
    Changed,
}

/// A file on both sides of a commit.
pub struct Sides<'a> {
    pub before: &'a [u8],
    pub after: &'a [u8],
    /// The commit is known to change only the form of lines.
    pub is_reformat: bool,
}

/// Where a line was before a commit.
#[derive(Clone, Copy)]
pub struct Source {
    /// Its number among the files that were searched.
    pub file: usize,
    pub index: usize,
    pub effect: Effect,
}

/// The source of each line of the first file, among all the files.
pub fn sources(lines: &[Line], files: &[Sides<'_>]) -> Vec<Option<Source>> {
    let versions: Vec<_> = files
        .iter()
        .map(|file| {
            let after = Version::new(file.after);
            let before = after.sibling(file.before);
            (after, before)
        })
        .collect();
    let mut diffs: Vec<_> =
        versions.iter().map(|(after, before)| FileDiff::new(after, before)).collect();
    for (diff, file) in diffs.iter_mut().zip(files) {
        diff.is_reformat = file.is_reformat;
    }
    let mut labels = vec![Labels::default(); files.len()];
    labels[0].add(lines.iter().zip(0..).map(|(line, number)| (line.index, Label::new(number))));
    step(&mut labels, &diffs);

    let mut found = vec![Vec::new(); lines.len()];
    for (file, labels) in labels.iter().enumerate() {
        for (index, label) in labels.iter() {
            found[label.owner as usize].push(Found { file, index, evidence: label.evidence });
        }
    }
    let search = Search { files, diffs: &diffs, deleted: Default::default() };
    lines.iter().zip(found).map(|(line, found)| search.source(line.index, &found)).collect()
}

/// A line that the tracker takes for an earlier form of another, or for a part of it.
#[derive(Clone, Copy)]
struct Found {
    file: usize,
    index: usize,
    evidence: Evidence,
}

struct Search<'a> {
    files: &'a [Sides<'a>],
    /// They run backwards, so `old` is the version after the commit.
    diffs: &'a [FileDiff<'a>],
    /// The file and index of the lines that the commit deleted, by their signatures.
    deleted: std::cell::OnceCell<HashMap<&'a [u8], (usize, usize)>>,
}

impl<'a> Search<'a> {
    fn source(&self, index: usize, found: &[Found]) -> Option<Source> {
        let tracked = self.tracked(index, found);
        if tracked.is_some_and(|source| source.effect != Effect::Changed) {
            return tracked;
        }
        // The tracker wants more evidence than one line gives, since a decision must not stray.
        let alone = self.moved_alone(index);
        alone.filter(|source| source.effect != Effect::Changed || tracked.is_none()).or(tracked)
    }

    fn tracked(&self, index: usize, found: &[Found]) -> Option<Source> {
        let own: HashSet<_> =
            words::hashes(&self.diffs[0].old.lines[index..=index]).into_iter().collect();
        let likeness = |found: &&Found| {
            let line = self.diffs[found.file].new.lines[found.index];
            Share::of(words::hashes(&[line]), |word| own.contains(&word)).shared
        };
        let best = found.iter().rev().max_by_key(likeness)?;
        let parts = found.iter().filter(|part| part.file == best.file).map(|part| part.index);
        let earlier = parts.clone().min()?..parts.max()? + 1;
        let is_respaced = || {
            let before = &self.diffs[best.file].new.lines[earlier.clone()];
            !self.files[0].is_reformat
                && meaning::has_other_string(before, self.diffs[0].old.lines[index])
        };
        let effect = match best.evidence {
            Evidence::Kept | Evidence::Rewrapped if is_respaced() => Effect::Reworked,
            Evidence::Kept | Evidence::Rewrapped => Effect::Reformatted,
            Evidence::Moved | Evidence::Returned => Effect::Moved,
            Evidence::Edited => self.effect_of_edit(index, best.file, earlier),
        };
        Some(Source { file: best.file, index: best.index, effect })
    }

    fn moved_alone(&self, index: usize) -> Option<Source> {
        let after = self.diffs[0].old;
        let signature = meaning::signature(after.lines[index], after.hashes[index])?;
        let &(file, earlier) = self.deleted.get_or_init(|| self.all_deleted()).get(signature)?;
        let effect = if self.diffs[file].new.hashes[earlier] == after.hashes[index] {
            Effect::Moved
        } else {
            self.effect_of_edit(index, file, earlier..earlier + 1)
        };
        Some(Source { file, index: earlier, effect })
    }

    fn all_deleted(&self) -> HashMap<&'a [u8], (usize, usize)> {
        let mut deleted = HashMap::default();
        for (file, diff) in self.diffs.iter().enumerate() {
            let before = diff.new;
            for index in diff.hunks.iter().flat_map(|hunk| hunk.new.clone()) {
                if let Some(key) = meaning::signature(before.lines[index], before.hashes[index]) {
                    deleted.entry(key).or_insert((file, index));
                }
            }
        }
        deleted
    }

    fn effect_of_edit(&self, index: usize, file: usize, earlier: Range<usize>) -> Effect {
        let before =
            InFile { lines: &self.diffs[file].new.lines[earlier], text: self.files[file].before };
        let after =
            InFile { lines: &self.diffs[0].old.lines[index..=index], text: self.files[0].after };
        if meaning::has_changed(&before, &after) { Effect::Changed } else { Effect::Reworked }
    }
}

/// Another file of a commit, from which lines may have come.
pub struct Donor {
    pub path: String,
    pub blob: Oid,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// Those of a commit's other files that lost something like these lines or their neighbours.
pub fn donors(
    repo: &Repo,
    text: &[u8],
    lines: &[Line],
    files: &[TreeChange],
) -> Result<Vec<Donor>> {
    /// An edited line is found between neighbours that moved with it.
    const REACH: usize = 3;
    /// Searching for more signatures one by one costs more than comparing the files.
    const MOST_SIGNATURES: usize = 16;
    let version = Version::new(text);
    let mut wanted = HashSet::<LineHash>::default();
    let mut signatures = Vec::new();
    for &Line { index, .. } in lines {
        let near = index.saturating_sub(REACH)..version.hashes.len().min(index + REACH + 1);
        wanted.extend(telling(&version.hashes[near]));
        signatures.extend(meaning::signature(version.lines[index], version.hashes[index]));
    }
    let read = |repo: &Repo, file: &TreeChange| {
        let objects = repo.objects();
        let Some(blob) = file.old else { return Ok(None) };
        let Some(before) = objects.local_text(blob)? else { return Ok(None) };
        let has_signature = signatures.len() > MOST_SIGNATURES
            || signatures.iter().any(|signature| memmem::find(&before, signature).is_some());
        if !has_signature && !lines::hashes(&before).iter().any(|line| wanted.contains(line)) {
            return Ok(None);
        }
        let after = match file.new {
            Some(blob) => objects.local_text(blob)?,
            None => Some(Vec::new()),
        };
        let Some(after) = after else { return Ok(None) };
        if diff::between_texts(&before, &after).iter().all(|hunk| hunk.old.is_empty()) {
            return Ok(None);
        }
        Ok(Some(Donor { path: file.path.clone(), blob, before, after }))
    };
    Ok(repo.in_parallel(files, read)?.into_iter().flatten().collect())
}
