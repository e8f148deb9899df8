//! The decisions that a change touches. `recall`, `review` and the agent's guard all ask here.

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::locate::{Focus, Locator, Matched};
use super::places::having;
use super::{Changes, Filter, Recall};
use crate::model::{Decision, FileChange, Match, Oid};
use crate::track::{Altered, altered_lines, is_touched};

pub struct Touched<'a> {
    /// In the order of their bearing. Each has all its matches in the files as they were before.
    pub decisions: Vec<Decision>,
    /// By old path: the change, and the lines that it edits or deletes.
    files: HashMap<&'a str, (&'a FileChange, Altered)>,
}

impl<'a> Touched<'a> {
    /// Whether the change touches this one of a decision's matches.
    pub fn has(&self, at: &Match) -> bool {
        self.file(&at.path).is_some_and(|(change, altered)| is_touched(at, change, altered))
    }

    pub fn file(&self, old_path: &str) -> Option<(&'a FileChange, &Altered)> {
        self.files.get(old_path).map(|(change, altered)| (*change, altered))
    }
}

impl Changes<'_> {
    /// The decisions on the lines that some changes edit or delete, and on their files as a whole.
    pub fn touched_by<'a>(
        &self,
        changes: &'a [FileChange],
        until: Option<&Recall<'_>>,
        filter: &Filter,
    ) -> Result<Touched<'a>> {
        self.touched(changes, until, filter, |locator, change| {
            if change.old_blob.is_none() && change.old.is_empty() {
                return locator.on_folders(&change.path);
            }
            locator.in_file(change.old_path(), &change.old)
        })
    }

    /// As [`Self::touched_by`], for a caller that asks only about narrow decisions on lines that
    /// go, and about files that go. It is quicker, since it may leave out any other match.
    pub fn altered_by<'a>(
        &self,
        changes: &'a [FileChange],
        until: Option<&Recall<'_>>,
        filter: &Filter,
    ) -> Result<Touched<'a>> {
        self.touched(changes, until, filter, |locator, change| {
            let focus = Focus::on(change);
            if focus.is_empty() {
                return Ok(Vec::new());
            }
            locator.in_file_near(change.old_path(), &change.old, Some(&focus))
        })
    }

    /// If the changes lead from this revision to a later commit, `until` is at that commit. What
    /// blame ignores on the way there touches nothing.
    fn touched<'a>(
        &self,
        changes: &'a [FileChange],
        until: Option<&Recall<'_>>,
        filter: &Filter,
        locate: impl Fn(&Locator<'_>, &FileChange) -> Result<Matched> + Sync,
    ) -> Result<Touched<'a>> {
        let locator = Locator::new(&self.recall.revision, false);
        let matches = locator.for_each(changes, locate)?;
        locator.save();

        let mut altered =
            altered_lines(changes, |number| removes_from(&changes[number], &matches[number]));
        if let Some(until) = until {
            let later = Locator::new(&until.revision, false);
            for (change, altered) in changes.iter().zip(&mut altered) {
                later.excuse_reformats(self.recall.tip(), change, &mut altered.lines)?;
            }
            later.save();
        }
        let mut found = Vec::new();
        let mut files = HashMap::default();
        for ((change, altered), matches) in changes.iter().zip(altered).zip(matches) {
            found.push(having(matches, |at| is_touched(at, change, &altered)));
            files.insert(change.old_path(), (change, altered));
        }
        Ok(Touched { decisions: self.recall.places().decisions_with(found, filter)?, files })
    }

    /// The decisions that uncommitted changes touch, and the pending ones in their files.
    pub fn behind_uncommitted(
        &self,
        changes: &[FileChange],
        filter: &Filter,
    ) -> Result<Vec<Decision>> {
        let locator = Locator::new(&self.recall.revision, false);
        let mut found: Vec<Matched> = Vec::new();
        for decision in self.touched_by(changes, None, filter)?.decisions {
            if self.recall.revision.waiting(decision.id).is_none_or(|pending| pending.attached) {
                found.push(decision.matches.into_iter().map(|at| (decision.id, at)).collect());
            }
        }
        for change in changes {
            found.push(locator.pending(&change.path, &change.new)?);
        }
        self.recall.places().decisions_with(found, filter)
    }

    /// The decisions behind the change from `base` to this revision: those on the lines that it
    /// touches, then those that it brings. Each has its status here.
    pub fn touched_since(&self, base: Option<Oid>, filter: &Filter) -> Result<Vec<Decision>> {
        let repo = &self.recall.store.git;
        let Some(tip) = self.recall.tip() else { return Ok(Vec::new()) };
        let mut decisions = Vec::new();
        if let Some(base) = base {
            let changes = repo.diffs().changes_between(Some(base), tip)?;
            for then in self
                .recall
                .earlier(base)?
                .changes()
                .touched_by(&changes, Some(self.recall), filter)?
                .decisions
            {
                let now = self.recall.standing().counted(then.id)?.filter(|now| filter.admits(now));
                decisions.extend(now.map(|now| Decision { matches: then.matches, ..now }));
            }
        }
        let listed: HashSet<_> = decisions.iter().map(|decision| decision.id).collect();
        let brought = self
            .recall
            .lists()
            .on_commits(&repo.graph().only_in(&[tip], base.as_slice())?, filter)?;
        decisions.extend(brought.into_iter().filter(|new| !listed.contains(&new.id)));
        Ok(decisions)
    }
}

/// Whether a change removes a line that has a match. If not, it need not be followed.
fn removes_from(change: &FileChange, matches: &Matched) -> bool {
    matches.iter().filter(|(_, at)| at.state.is_on_lines()).any(|(_, at)| {
        let lines = at.lines().indexes();
        let first = change.hunks.partition_point(|hunk| hunk.old.end <= lines.start);
        let mut within = change.hunks[first..].iter().take_while(|hunk| hunk.old.start < lines.end);
        within.any(|hunk| !hunk.old.is_empty())
    })
}
