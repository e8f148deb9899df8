//! Weighs the links that a commit may hold against each other, and carries those that it does.

use foldhash::HashSet;
use miette::Result;

use super::Hints;
use super::candidates::{Candidate, candidates};
use super::commit_diff::{CommitDiff, commit_identity};
use super::evidence::Comparison;
use super::placed::Placements;
use super::projection::project;
use super::span_search::{Relation, Source, SpanMatch, find_spans};
use crate::git::{Commit, IsAncestor, Move, MoveKind, Repo};
use crate::model::{Anchor, CarryEvidence, Detach, Link, Origin};
use crate::store::{Cache, KeptIn, LinkRef};

pub struct RewriteMatcher<'a> {
    repo: &'a Repo,
    cache: &'a Cache,
    hints: &'a Hints,
    placements: Placements<'a>,
    /// HEAD's reflog, read when first needed.
    moves: Option<Vec<Move>>,
    /// Shares what it reads among its questions. A walk for each was most of a long rebase's hook.
    is_ancestor: Option<IsAncestor<'a>>,
    pub carried: Vec<Link>,
}

impl<'a> RewriteMatcher<'a> {
    pub fn new(repo: &'a Repo, placements: Placements<'a>, hints: &'a Hints) -> Self {
        Self {
            repo,
            cache: placements.cache,
            hints,
            placements,
            moves: None,
            is_ancestor: None,
            carried: Vec::new(),
        }
    }

    /// Carries to a commit the orphans that it holds, of those that it `may_hold`.
    pub fn examine(
        &mut self,
        diff: &CommitDiff,
        may_hold: &dyn Fn(&LinkRef) -> bool,
    ) -> Result<()> {
        let candidates = candidates(self.repo, &mut self.placements, self.hints, diff, may_hold)?;
        let verdicts = self.verdicts(diff, &candidates)?;
        let mut winners = Vec::new();
        let mut evidence = Vec::new();
        for (candidate, verdict) in candidates.into_iter().zip(verdicts) {
            if let Some(verdict) = verdict
                && !self.is_detached(diff, &candidate)?
                && !self.is_older(&diff.commit, &candidate)?
                && !self.repeats_an_older_one(diff, &candidate)?
            {
                winners.push(candidate);
                evidence.push(verdict);
            }
        }
        // Again without the losers, which may have taken lines from the winners.
        let matches = self.find(diff, &winners, |_| Relation::Holds)?;
        for ((winner, evidence), matches) in winners.iter().zip(evidence).zip(matches) {
            self.carry(diff, winner, evidence, &matches)?;
        }
        Ok(())
    }

    fn find(
        &self,
        diff: &CommitDiff,
        candidates: &[Candidate],
        relation: impl Fn(&Candidate) -> Relation,
    ) -> Result<Vec<Vec<SpanMatch>>> {
        let mut sources = Vec::new();
        for (order, group) in candidates.chunk_by(|a, b| a.of.commit == b.of.commit).enumerate() {
            sources.extend(group.iter().map(|candidate| Source {
                anchors: &candidate.link.anchors,
                order,
                relation: relation(candidate),
                placed: &candidate.placed.lines,
            }));
        }
        find_spans(self.repo, diff, &sources)
    }

    fn verdicts(
        &self,
        diff: &CommitDiff,
        candidates: &[Candidate],
    ) -> Result<Vec<Option<CarryEvidence>>> {
        let matches = self.find(diff, candidates, |it| {
            if it.is_same_commit || it.is_squashed() {
                Relation::Descends
            } else {
                Relation::Unknown
            }
        })?;
        let mut comparisons = Vec::new();
        for (candidate, matches) in candidates.iter().zip(&matches) {
            comparisons.push(Comparison { repo: self.repo, diff, candidate, matches });
        }
        let mut verdicts =
            comparisons.iter().map(Comparison::evidence).collect::<Result<Vec<_>>>()?;

        // Once a commit is known to hold part of a branch, less is asked of the branch's other links.
        let mut branches = HashSet::default();
        for (candidate, verdict) in candidates.iter().zip(&verdicts) {
            if verdict.is_some() {
                branches.extend(self.cache.branches_with(candidate.of.commit)?);
            }
        }
        for (comparison, verdict) in comparisons.iter().zip(&mut verdicts) {
            if verdict.is_none() && comparison.has_a_trace() {
                let own = self.cache.branches_with(comparison.candidate.of.commit)?;
                if own.iter().any(|branch| branches.contains(branch)) {
                    *verdict = Some(CarryEvidence::Branch);
                }
            }
        }
        Ok(verdicts)
    }

    fn carry(
        &mut self,
        diff: &CommitDiff,
        candidate: &Candidate,
        evidence: CarryEvidence,
        matches: &[SpanMatch],
    ) -> Result<()> {
        let record = candidate.of.record;
        let commit = diff.commit.id;
        let anchors = project(self.repo, diff, &candidate.link.anchors, matches)?;
        let has_lost_its_code = anchors.is_empty() && !candidate.link.anchors.is_empty();
        if has_lost_its_code && !candidate.is_squashed() && !matches.iter().any(|it| it.is_edited) {
            return Ok(());
        }
        let mut just_carried = self.carried.iter().rev().take_while(|link| link.commit == commit);
        let is_there = just_carried.any(|link| link.record == record)
            || self
                .cache
                .links_on(commit)?
                .iter()
                .any(|it| it.record == record && it.kept_in != KeptIn::File);
        // A second link on one commit is worth having only for more lines.
        let has_its_like = self.placements.of(record)?.has_link_like(&candidate.link);
        if is_there && has_its_like && !self.adds_lines(candidate, &anchors)? {
            return Ok(());
        }
        let is_own = self.is_own_rewrite(&diff.commit, candidate)?;
        let origin = if is_own { Origin::Rewrite } else { Origin::Content };
        let link = Link {
            from: Some(candidate.of.id),
            evidence: Some(evidence),
            overrides: candidate.link.overrides.clone(),
            confirms: candidate.link.confirms,
            ..diff.link(self.repo, record, origin, anchors)?
        };
        self.placements.add(&link)?;
        self.carried.push(link);
        Ok(())
    }

    fn adds_lines(&mut self, candidate: &Candidate, anchors: &[Anchor]) -> Result<bool> {
        let placed = self.placements.of(candidate.of.record)?;
        let exact =
            anchors.iter().flat_map(|anchor| &anchor.spans).filter(|it| !it.old && !it.edited);
        Ok(exact
            .flat_map(|span| span.lines.iter())
            .any(|it| it.is_telling() && !placed.lines.contains(it)))
    }

    /// Whether the record was detached from this commit, or from one that it is a rewrite of.
    fn is_detached(&self, diff: &CommitDiff, candidate: &Candidate) -> Result<bool> {
        let Candidate { link, of, .. } = candidate;
        let is_reported = self.hints.rewritten.contains(&(of.commit, diff.commit.id));
        let is_rewrite_of = |detach: &Detach| {
            // A squash may hold the detached commit and, in its own right, the one that the record belongs to.
            let stands_apart = candidate.is_squashed()
                || (link.origin == Origin::Manual && link.change != detach.change);
            let holds_it = detach.change.is_within(&diff.lines) || detach.change.weight() == 0;
            holds_it && !is_reported && !stands_apart
        };
        Ok(self.cache.detaches(of.record)?.iter().any(|(id, detach)| {
            !link.overrides.contains(id)
                && (detach.commit == diff.commit.id || is_rewrite_of(detach))
        }))
    }

    /// Whether the commit came before the link's own. Picking a reverted commit again, for one,
    /// makes a twin of its own ancestor.
    fn is_older(&mut self, commit: &Commit, candidate: &Candidate) -> Result<bool> {
        if candidate.is_squashed() {
            return Ok(false);
        }
        let mut later = vec![candidate.of.commit];
        later.extend(candidate.link.parent);
        for row in self.cache.branches_with(candidate.of.commit)? {
            let branch = self.placements.branch(row)?;
            if branch.commits.contains(&commit.id) {
                return Ok(true);
            }
            later.extend(branch.base);
        }
        later.retain(|&id| self.repo.objects().has(id));
        for id in later {
            let is_ancestor =
                self.is_ancestor.get_or_insert_with(|| self.repo.graph().ancestry_of_new_commits());
            if is_ancestor(commit.id, id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the commit is a rewrite of one that came before the link's own, with no more lines
    /// than that had. A branch may make a change, revert it and make it again.
    fn repeats_an_older_one(&self, diff: &CommitDiff, candidate: &Candidate) -> Result<bool> {
        let own = candidate.of.commit;
        if candidate.is_same_commit || candidate.is_squashed() || !self.repo.objects().has(own) {
            return Ok(false);
        }
        let identity = commit_identity(&diff.commit);
        for older in self.repo.graph().only_in(&[own], &[diff.commit.id])? {
            if older != own && commit_identity(&self.repo.objects().commit(older)?) == identity {
                let then = CommitDiff::read(self.repo, older)?.lines;
                return Ok(then.added == diff.lines.added && then.removed == diff.lines.removed);
            }
        }
        Ok(false)
    }

    /// Whether the commit is the link's author's own rewrite, which may be the first to publish the record.
    fn is_own_rewrite(&mut self, commit: &Commit, candidate: &Candidate) -> Result<bool> {
        if candidate.link.origin == Origin::Content {
            return Ok(false);
        }
        if candidate.link.commit_identity == commit_identity(commit) {
            return Ok(true);
        }
        // Once someone else is known to have made the same change, this may be a rewrite of theirs.
        for other in self.cache.links_of(candidate.of.record)? {
            if other.carried && self.placements.link(other.row)?.origin == Origin::Content {
                return Ok(false);
            }
        }
        let source = self.repo.objects().try_commit(candidate.of.commit)?;
        let Some(source) = source.filter(|source| source.email == commit.email) else {
            return Ok(false);
        };
        if self.moves.is_none() {
            self.moves = Some(self.repo.refs().reflog("HEAD", usize::MAX)?);
        }
        let made = self.moves.iter().flatten().rfind(|step| step.to == commit.id);
        let keeps_its_date = source.authored == commit.authored;
        let is_hinted = self.hints.committed && self.repo.refs().head()? == Some(commit.id);
        Ok(match made.map(|step| step.kind) {
            Some(MoveKind::Commit | MoveKind::Revert) => true,
            Some(MoveKind::Amend | MoveKind::Replay) => {
                keeps_its_date || candidate.is_squashed() || candidate.is_same_commit
            }
            Some(MoveKind::Unknown) => keeps_its_date || is_hinted,
            Some(MoveKind::Jump | MoveKind::Reset) | None => is_hinted,
        })
    }
}
