//! Turns into matches the anchors that were made on a file itself, under any of its names.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::matches::Matches;
use super::versions::Tracked;
use super::{File, Locator};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Id};
use crate::store::AnchorRef;
use crate::track::Block;
use crate::track::find::Trust;
use crate::track::rename::Contents;
use crate::track::similarity::Share;

impl Locator<'_> {
    /// Adds the lines that have the labels of these anchors, which are oldest first.
    pub(super) fn add_lines(
        &self,
        file: &File<'_>,
        anchors: &[AnchorRef],
        tracked: &Tracked,
        matches: &mut Matches<'_>,
    ) -> Result<()> {
        let owner = |index| tracked.owner(anchors, index);
        let ranges = tracked.labels.ranges(&file.version.hashes);
        let exact = ranges.iter().filter(|(.., changed)| !changed);
        let has_exact_lines: HashSet<_> = exact.map(|&(index, ..)| index).collect();
        let mut of_one_record = HashMap::<Id, usize>::default();
        for of in anchors {
            *of_one_record.entry(of.link.record).or_default() += 1;
        }
        let mut is_present = HashSet::default();
        for (index, lines, changed) in ranges.iter().cloned() {
            let of = &anchors[index as usize];
            // One decision may be on two commits that add the same lines, as after a cherry-pick.
            let has_them_exact = |(other, own, changed): &(u32, Range<usize>, bool)| {
                let is_same_record =
                    *other != index && anchors[*other as usize].link.record == of.link.record;
                is_same_record && !changed && own.start <= lines.start && lines.end <= own.end
            };
            if changed && of_one_record[&of.link.record] > 1 && ranges.iter().any(has_them_exact) {
                continue;
            }
            if has_exact_lines.contains(&index)
                || !self.are_restored(of, &file.version.hashes[lines.clone()])?
            {
                is_present.insert(index);
                matches.add_lines(owner(index), changed, lines);
            }
        }
        if self.with_gone {
            for (index, gap) in tracked.labels.lost_places(file.haystack()) {
                if !is_present.contains(&index) {
                    matches.add_gone(owner(index), gap);
                }
            }
        }
        Ok(())
    }

    /// Adds what no labels stand for: deletions, whole files, and lines of versions that this clone lacks.
    pub(super) fn add_untracked(
        &self,
        file: &File<'_>,
        anchors: &[AnchorRef],
        tracked: &Tracked,
        with_whole_files: bool,
        matches: &mut Matches<'_>,
    ) -> Result<()> {
        for untracked in &tracked.untracked {
            let of = &anchors[untracked.index as usize];
            if !self.is_asked_about(of) {
                continue;
            }
            let anchor = self.revision.cache.anchor(of.row)?;
            let owner = tracked.owner(anchors, untracked.index);
            if untracked.lacks_its_version {
                let trust = if anchor.given { Trust::Descendant } else { Trust::Stranger };
                matches.add_by_hashes(owner, &anchor, file.haystack(), trust);
            }
            if with_whole_files
                && anchor.spans.is_empty()
                && self.is_same_file(of, &anchor, file)?
            {
                matches.add_whole_file(owner);
            }
            for block in anchor.blocks().iter().filter(|block| block.lines.is_empty()) {
                let between = file.haystack().between_neighbours(block).unwrap_or_default();
                let mut is_undone = false;
                for line in file.version.hashes[between].iter().filter(|line| line.is_telling()) {
                    is_undone = is_undone || self.are_restored(of, &[*line])?;
                }
                if !is_undone {
                    matches.add_deletion(owner, gap_of(block, file));
                }
            }
        }
        Ok(())
    }

    /// Whether these are lines that an anchor's commit removed. Back in its place, they show a revert.
    fn are_restored(&self, of: &AnchorRef, lines: &[LineHash]) -> Result<bool> {
        let removed = self.revision.cache.link_without_anchors(of.link.row)?.change.removed;
        let lines = lines.iter().copied().filter(|line| !line.is_bracket());
        Ok(Share::of(lines, |line| removed.contains(&line)).is_all())
    }

    /// Whether a file is the one that an anchor was about as a whole, and not a later one of its name.
    fn is_same_file(&self, of: &AnchorRef, anchor: &Anchor, file: &File<'_>) -> Result<bool> {
        let Some(then) = anchor.blob else { return Ok(true) };
        let kept = Share::of(anchor.sample.iter().copied(), |line| file.haystack().has(line));
        if kept.is_most() {
            return Ok(true);
        }
        // Much cheaper than asking history, and enough for a file that has only grown old.
        let objects = self.revision.repo().objects();
        let then = Contents::new(Some(then), &objects.local_text(then)?.unwrap_or_default());
        if then
            .likeness(&Contents::new(self.revision.committed_blob(file.path)?, file.text))
            .is_some()
        {
            return Ok(true);
        }
        let name = self.names.now(self.revision, of)?;
        Ok(name.is_some_and(|name| name == file.path || name == of.path))
    }
}

/// The place of a deletion. With its neighbours gone too, the line that it once had is the best there is.
pub(super) fn gap_of(block: &Block, file: &File<'_>) -> Range<usize> {
    file.haystack().between_neighbours(block).unwrap_or(block.start..block.start)
}
