//! What counts as evidence that a commit holds a link's change. When unsure, there is none.

use foldhash::HashSet;
use miette::Result;

use super::candidates::Candidate;
use super::commit_diff::CommitDiff;
use super::span_search::SpanMatch;
use crate::git::Repo;
use crate::model::lines::LineHash;
use crate::model::{Anchor, CarryEvidence, Link, Sketch};
use crate::track::similarity::{Share, telling, total_weight};
use crate::track::thresholds::{CONVINCING, SUBSTANTIAL, TELLING};

/// One link held against one commit.
pub struct Comparison<'a> {
    pub repo: &'a Repo,
    pub diff: &'a CommitDiff,
    pub candidate: &'a Candidate,
    pub matches: &'a [SpanMatch],
}

impl Comparison<'_> {
    /// Why the commit holds the link's change, going by that link alone.
    pub fn evidence(&self) -> Result<Option<CarryEvidence>> {
        let Candidate { link, is_same_commit, .. } = self.candidate;
        let has_lines = self.found() > 0;
        if self.candidate.placed.has_link_like(link) {
            // Only more of the record's lines, or another of its commits, add to what is here.
            if *is_same_commit && link.change.is_within(&self.diff.lines) {
                return Ok(Some(CarryEvidence::SameCommit));
            }
            if has_lines && self.candidate.is_squashed() {
                return Ok(Some(CarryEvidence::Squash));
            }
            return if self.found() >= CONVINCING { self.by_lines() } else { Ok(None) };
        }
        if let Some(left_out) = &self.candidate.left_out_by_squash {
            return Ok((has_lines || !shares_a_line(left_out, &link.change))
                .then_some(CarryEvidence::Squash));
        }
        if self.matches.is_empty() {
            return self.without_lines();
        }
        let is_in_its_place = |it: &SpanMatch| it.in_namesake && (it.found > 0 || it.is_edited);
        if *is_same_commit && self.matches.iter().any(is_in_its_place) {
            return Ok(Some(CarryEvidence::SameCommit));
        }
        self.by_lines()
    }

    /// Whether enough of the link is there to go with other links of its branch.
    pub fn has_a_trace(&self) -> bool {
        let is_a_trace = |it: &SpanMatch| {
            it.found >= CONVINCING || (it.found >= TELLING && it.context.sides > 0)
        };
        self.matches.iter().any(is_a_trace)
    }

    fn found(&self) -> u32 {
        self.matches.iter().map(|it| it.found).sum()
    }

    fn by_lines(&self) -> Result<Option<CarryEvidence>> {
        let found = self.found();
        let whole: u32 = self.matches.iter().map(|it| it.weight).sum();
        let in_own_files = || self.matches.iter().filter(|it| it.in_own_file);
        let at_home: u32 = in_own_files().map(|it| it.found).sum();

        let has_its_lines = if Share::new(at_home, found).is_most() {
            let has_neighbours = in_own_files().any(|it| it.context.sides > 0);
            let is_no_coincidence =
                found >= SUBSTANTIAL || (has_neighbours && (found >= CONVINCING || found == whole));
            Share::new(found, whole).is_most() && is_no_coincidence
        } else {
            // In another file, a licence header alone would pass for most of a small one.
            let is_no_coincidence =
                found >= SUBSTANTIAL || self.matches.iter().any(|it| it.context.is_in_place());
            whole - found < TELLING && is_no_coincidence && !self.is_a_copy(at_home)?
        };
        if has_its_lines {
            return Ok(Some(CarryEvidence::Lines));
        }
        let of_the_commit = Share::new(found, total_weight(&self.diff.lines.added));
        Ok((at_home >= CONVINCING && of_the_commit.is_nearly_all()).then_some(CarryEvidence::Piece))
    }

    /// Whether lines found in other files are no sign that the link's own files became those.
    fn is_a_copy(&self, at_home: u32) -> Result<bool> {
        let Link { change, anchors, .. } = &*self.candidate.link;
        // A boundary seems to add every line, so it cannot show that code was moved.
        if self.is_at_boundary()?
            && telling(change.added.iter()).any(|it| change.removed.contains(&it))
        {
            return Ok(true);
        }
        if at_home == 0 {
            for anchor in anchors {
                if self.repo.objects().place(self.diff.commit.tree, &anchor.path)?.is_some() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn is_at_boundary(&self) -> Result<bool> {
        Ok(self.repo.objects().shallow_boundary()?.contains(&self.diff.commit.id))
    }

    /// For a link that added no lines: a deletion, old code explained, a whole file, or no code.
    fn without_lines(&self) -> Result<Option<CarryEvidence>> {
        let Self { diff, candidate, .. } = self;
        let link = &candidate.link;
        let is_empty = link.change.names.is_empty();
        if self.is_at_boundary()? {
            // The graph ends here, so dates are all that says which came first. An empty commit
            // leaves nothing that could show it to be missing.
            let has_happened = is_empty || link.change.has_happened_in(&diff.lines);
            return Ok((has_happened && link.time <= diff.commit.committed)
                .then_some(CarryEvidence::Boundary));
        }
        let same_files =
            link.change.shares_a_file_with(&diff.lines) || (is_empty && diff.files.is_empty());
        if candidate.is_same_commit && same_files {
            return Ok(Some(CarryEvidence::SameCommit));
        }
        let has_same_version = |anchor: &Anchor| {
            anchor.blob.is_some()
                && diff.file(&anchor.path).is_some_and(|it| it.change.new_blob == anchor.blob)
        };
        let is_same_change = link.anchors.iter().any(has_same_version)
            || (link.change.is_within(&diff.lines) && self.is_no_coincidence()?);
        Ok(is_same_change.then_some(CarryEvidence::Change))
    }

    /// A small change must be a deletion at the same place, or be most of the commit.
    fn is_no_coincidence(&self) -> Result<bool> {
        let link = &self.candidate.link;
        if link.change.weight() >= SUBSTANTIAL {
            return Ok(true);
        }
        let ours = around_deletions(&link.anchors);
        if ours.is_empty() {
            return Ok(link.change.is_most_of(&self.diff.lines));
        }
        let theirs = around_deletions(&self.diff.deletions(self.repo)?);
        Ok(Share::of(ours, |line| theirs.contains(&line)).is_most())
    }
}

fn shares_a_line(one: &Sketch, other: &Sketch) -> bool {
    telling(one.added.iter()).any(|line| other.added.contains(&line))
        || telling(one.removed.iter()).any(|line| other.removed.contains(&line))
}

fn around_deletions(anchors: &[Anchor]) -> HashSet<LineHash> {
    let spans = anchors.iter().flat_map(|anchor| &anchor.spans);
    let deletions = spans.filter(|span| span.len == 0 && !span.old);
    deletions.flat_map(|span| telling(span.around.iter())).collect()
}
