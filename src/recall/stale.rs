//! Decisions in force whose lines have changed or gone.

mod changed_by;

use foldhash::HashSet;
use indexmap::IndexMap;
use miette::Result;
use serde::Serialize;

use super::culprit::Culprits;
use super::touched::Touched;
use super::{Filter, Recall, Staleness};
use crate::model::target::is_within;
use crate::model::{Anchor, Decision, Id, Kind, Match, MatchState, Oid, Target, lines};

/// How many of a decision's anchors, or of a commit's files, are looked into.
pub(super) const MOST_FILES: usize = 32;

#[derive(Debug, Serialize)]
pub struct Stale {
    /// With all its matches, or with where its lines were.
    #[serde(flatten)]
    pub decision: Decision,
    /// The lines that have changed, or the places from which it is gone. Never empty.
    #[serde(skip)]
    pub places: Vec<Target>,
    /// The commit that did it, once [`Staleness::find_commits`] has looked. `None` for an
    /// uncommitted edit, or if the history does not show it.
    pub changed_by: Option<Oid>,
}

impl Staleness<'_> {
    /// Those at or under a path: the changed ones, then those that are gone. A broad decision
    /// loses lines all the time, so it is listed only once they are all gone, unless `with_broad`.
    pub fn stale(&self, path: &str, kind: Option<Kind>, with_broad: bool) -> Result<Vec<Stale>> {
        if path.is_empty() && kind.is_none() && !with_broad {
            return self.stale_and_keep_count();
        }
        self.stale_among(self.recall.places().every_match()?, path, kind, with_broad)
    }

    /// Gives each the commit that made it stale. On git/git that is half of the work.
    pub fn find_commits(&self, stale: &mut [Stale]) -> Result<()> {
        let Some(tip) = self.recall.tip() else { return Ok(()) };
        let commits = self.recall.on_each_core(stale, |recall, queue| {
            let mut culprits = Culprits::new(&recall.store.git, tip, true);
            queue.drain(|one| {
                recall.staleness().culprit(&mut culprits, &one.decision, &one.places[0], true)
            })
        })?;
        for (one, commit) in stale.iter_mut().zip(commits) {
            one.changed_by = commit;
        }
        Ok(())
    }

    /// As [`Self::stale`], given every match.
    pub(super) fn stale_among(
        &self,
        mut matches: IndexMap<Id, Vec<Match>>,
        path: &str,
        kind: Option<Kind>,
        with_broad: bool,
    ) -> Result<Vec<Stale>> {
        let mut found = Vec::new();
        for mut decision in self.recall.lists().all(&Filter { kind, ..Filter::default() })? {
            decision.matches = matches.swap_remove(&decision.id).unwrap_or_default();
            if decision.matches.is_empty() {
                decision.matches = self.former_places(decision.id)?;
            }
            let is_gone = decision.is_gone();
            let is_stale = |at: &&Match| {
                let is_changed = at.state == MatchState::Changed && (at.narrow || with_broad);
                (is_gone || is_changed) && is_within(&at.path, path)
            };
            let places = Match::joined(decision.matches.iter().filter(is_stale));
            if !places.is_empty() {
                found.push(Stale { decision, places, changed_by: None });
            }
        }
        found.sort_by_key(|stale| stale.decision.is_gone());
        Ok(found)
    }

    /// The lines that a decision was made on in a file, and that the file no longer has.
    pub fn lost_lines(&self, id: Id, path: &str) -> Result<Vec<Vec<u8>>> {
        let anchors = self.anchors_in_use(id)?;
        let Some((_, anchor)) = anchors.iter().find(|(_, anchor)| anchor.path == path) else {
            return Ok(Vec::new());
        };
        let Some(blob) = anchor.blob else { return Ok(Vec::new()) };
        let then = self.recall.store.git.objects().local_text(blob)?.unwrap_or_default();
        let now = self.recall.text(path)?.unwrap_or_default();
        let kept: HashSet<_> = lines::split(&now).map(<[u8]>::trim_ascii).collect();
        let then = lines::list(&then);
        let mut lost = Vec::new();
        for span in &anchor.spans {
            for line in then.get(span.indexes()).unwrap_or_default() {
                if !line.trim_ascii().is_empty() && !kept.contains(line.trim_ascii()) {
                    lost.push(line.to_vec());
                }
            }
        }
        Ok(lost)
    }

    /// Whether a decision has been confirmed since an earlier revision, and is unchanged after that.
    pub fn is_confirmed_since(&self, before: &Recall<'_>, id: Id) -> Result<bool> {
        let latest = |recall: &Recall<'_>| -> Result<_> {
            Ok(recall.revision.confirmations(id)?.pop().map(|(confirmation, _)| confirmation))
        };
        if latest(self.recall)? <= latest(before)? {
            return Ok(false);
        }
        self.is_intact(id)
    }

    /// Whether a change that ends here only put a decision's changed lines back as they were.
    pub fn is_restored(&self, then: &Decision, touched: &Touched<'_>) -> Result<bool> {
        let altered: Vec<_> = then.matches.iter().filter(|at| touched.has(at)).collect();
        if altered.iter().any(|at| at.state != MatchState::Changed) {
            return Ok(false);
        }
        // Following each decision to the end of the change was a seventh of a first review. Given
        // lines are also restored by taking out what was put among them.
        let anchors = self.anchors_in_use(then.id)?;
        let own: HashSet<_> = anchors.iter().flat_map(|(_, anchor)| anchor.own_lines()).collect();
        let adds_one = |at: &Match| {
            let added = touched.file(&at.path).map(|(change, _)| change.added());
            added.is_some_and(|added| added.iter().any(|it| !it.is_bracket() && own.contains(it)))
        };
        Ok(altered.iter().any(|at| at.given || adds_one(at)) && self.is_intact(then.id)?)
    }

    fn is_intact(&self, id: Id) -> Result<bool> {
        let matches = self.recall.places().located(id)?.matches;
        let is_intact = |at: &Match| matches!(at.state, MatchState::Exact | MatchState::File);
        Ok(!matches.is_empty() && matches.iter().all(is_intact))
    }

    /// A decision's anchors with their commits, less those that count for nothing.
    pub(super) fn anchors_in_use(&self, id: Id) -> Result<Vec<(Oid, Anchor)>> {
        let mut all = Vec::new();
        for (commit, anchors) in self.recall.anchors(id)? {
            let counts =
                |anchor: &Anchor| anchor.given || !self.recall.revision.is_generated(&anchor.path);
            all.extend(anchors.into_iter().filter(counts).map(|anchor| (commit, anchor)));
        }
        Ok(all)
    }
}
