//! Decisions in force whose lines have changed or gone.

use miette::Result;
use serde::Serialize;

use super::culprit::Culprits;
use super::revision::{Revision, State};
use super::{Filter, Recall};
use crate::model::target::is_within;
use crate::model::{Anchor, Decision, Id, Kind, Match, MatchState, Oid};
use crate::store::Store;

/// How many of a decision's anchors, or of a commit's files, are looked into.
pub(super) const MOST_FILES: usize = 32;
/// Of the commits that changed a decision's files, the latest among this many is named.
const MOST_SUSPECTS: usize = 3;

#[derive(Debug, Serialize)]
pub struct Stale {
    /// With all its matches, or with where its lines were.
    #[serde(flatten)]
    pub decision: Decision,
    /// The commit that did it. `None` for an uncommitted edit, or if the history does not show it.
    pub changed_by: Option<Oid>,
}

impl Recall<'_> {
    /// Those at or under a path: the changed ones, then those that are gone. A broad decision
    /// loses lines all the time, so it is listed only once they are all gone, unless `with_broad`.
    pub fn stale(&self, path: &str, kind: Option<Kind>, with_broad: bool) -> Result<Vec<Stale>> {
        let mut matches = self.every_match()?;
        let mut found = Vec::new();
        for mut decision in self.all(&Filter { kind, ..Filter::default() })? {
            decision.matches = matches.swap_remove(&decision.id).unwrap_or_default();
            if decision.matches.is_empty() {
                decision.matches = self.former_places(decision.id)?;
            }
            let is_gone = decision.is_gone();
            let is_stale = |at: &Match| {
                let is_changed = at.state == MatchState::Changed && (at.narrow || with_broad);
                (is_gone || is_changed) && is_within(&at.path, path)
            };
            if decision.matches.iter().any(is_stale) {
                found.push(decision);
            }
        }
        found.sort_by_key(Decision::is_gone);
        let commits = self.changed_by(&found)?;
        let stale = |(decision, changed_by)| Stale { decision, changed_by };
        Ok(found.into_iter().zip(commits).map(stale).collect())
    }

    /// For each decision, the commit that made its matches `changed` or `gone`.
    pub fn changed_by(&self, decisions: &[Decision]) -> Result<Vec<Option<Oid>>> {
        let Some(tip) = self.tip() else { return Ok(vec![None; decisions.len()]) };
        let repo = &self.store.git;
        let mut culprits = Culprits::new(repo, tip, true);
        let mut commits = Vec::new();
        for decision in decisions {
            let mut suspects = Vec::new();
            let mut anchors = self.anchors_in_use(decision.id)?;
            anchors.sort_by_key(|(_, anchor)| {
                let is_changed =
                    |at: &Match| at.state == MatchState::Changed && at.path == anchor.path;
                !decision.matches.iter().any(is_changed)
            });
            for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
                if suspects.len() == MOST_SUSPECTS {
                    break;
                }
                let fate = if decision.is_gone() {
                    culprits.of_removal(*made_on, anchor)?
                } else {
                    culprits.of_change(*made_on, anchor)?
                };
                if let Some(commit) = fate.commit {
                    suspects.push((repo.objects().commit(commit)?.committed, commit));
                }
            }
            commits.push(suspects.into_iter().max().map(|(_, commit)| commit));
        }
        Ok(commits)
    }

    /// Whether a decision has been confirmed since an earlier revision, and is unchanged after that.
    pub fn is_confirmed_since(&self, before: &Recall<'_>, id: Id) -> Result<bool> {
        let latest = |recall: &Recall<'_>| -> Result<_> {
            Ok(recall.revision.confirmations(id)?.pop().map(|(confirmation, _)| confirmation))
        };
        if latest(self)? <= latest(before)? {
            return Ok(false);
        }
        let matches = self.located(id)?.matches;
        let is_intact = |at: &Match| matches!(at.state, MatchState::Exact | MatchState::File);
        Ok(!matches.is_empty() && matches.iter().all(is_intact))
    }

    /// The narrow decisions that stay in force though the commit at HEAD changes their lines.
    ///
    /// A commit hook asks this after catching up, so a commit of many files gets no answer.
    pub fn changed_by_head(store: &Store) -> Result<Vec<Decision>> {
        let repo = &store.git;
        let Some(head) = repo.refs().head()? else { return Ok(Vec::new()) };
        let commit = repo.objects().commit(head)?;
        let cache = store.cache()?;
        let &[parent] = &commit.parents[..] else { return Ok(Vec::new()) };
        if !cache.has_links()? {
            return Ok(Vec::new());
        }
        let files = repo.diffs().changed_files(&commit)?;
        if files.len() > MOST_FILES || files.iter().all(|file| file.old.is_none()) {
            return Ok(Vec::new());
        }
        let changes = repo.diffs().each_change(&commit, files)?.collect::<Result<Vec<_>>>()?;
        if changes.iter().all(|change| change.removed().is_empty()) {
            return Ok(Vec::new());
        }
        let after = Recall::open(store, Some(head))?;
        let reachable = after.revision.state.reachable.clone().without(cache, head)?;
        let state = State { tip: Some(parent), reachable, ..after.revision.state.clone() };
        let before = Recall { store, revision: Revision::new(store, state)? };
        let filter = Filter { kind: Some(Kind::Decision), ..Filter::default() };
        let touched = before.altered_by(&changes, None, &filter)?;
        let mut found = Vec::new();
        for then in &touched.decisions {
            if then.matches.iter().any(|at| at.narrow && at.state.is_on_lines() && touched.has(at))
            {
                let now = after.decision(then.id)?;
                if now.status.in_force() && !now.commits.contains(&head) {
                    found.push(now);
                }
            }
        }
        Ok(found)
    }

    /// A decision's anchors with their commits, less those that count for nothing.
    pub(super) fn anchors_in_use(&self, id: Id) -> Result<Vec<(Oid, Anchor)>> {
        let mut all = Vec::new();
        for (commit, anchors) in self.anchors(id)? {
            let counts =
                |anchor: &Anchor| anchor.given || !self.revision.is_generated(&anchor.path);
            all.extend(anchors.into_iter().filter(counts).map(|anchor| (commit, anchor)));
        }
        Ok(all)
    }
}
