//! Which commits are fresh for a pending record: new work, made here after the record.
//!
//! The reflog says so for git's own commands. For other programs, the graph and the content do.

use foldhash::HashMap;
use miette::Result;

use crate::attach::Hints;
use crate::attach::commit_diff::{CommitDiff, commit_identity};
use crate::git::{Move, MoveKind, Repo};
use crate::model::Oid;
use crate::store::Pending;
use crate::track::thresholds::RECENT_MOVES;

/// The reflogs that pending records ask about, each read once.
pub struct Reflogs<'a> {
    repo: &'a Repo,
    hints: &'a Hints,
    head: Oid,
    /// The ref that HEAD moves: a branch's full name, or `HEAD`.
    current: String,
    moves: HashMap<String, Vec<Move>>,
}

/// Where a record stands in one reflog.
pub struct Position<'a> {
    pub pending: &'a Pending,
    /// The reflog is of its own line of work.
    pub belongs: bool,
    /// A commit that it has been offered to, besides those that it names itself.
    pub also_seen: Option<Oid>,
}

impl<'a> Reflogs<'a> {
    pub fn new(repo: &'a Repo, hints: &'a Hints, head: Oid) -> Result<Self> {
        let current =
            repo.refs().branch()?.map_or("HEAD".into(), |name| format!("refs/heads/{name}"));
        Ok(Self { repo, hints, head, current, moves: HashMap::default() })
    }

    /// The fresh commits that HEAD has come by, oldest first.
    pub fn fresh_here(&mut self, position: &Position<'_>) -> Result<Vec<Oid>> {
        self.fresh_on(&self.current.clone(), self.head, position)
    }

    /// The fresh commits that a ref has come by on the way to its tip, oldest first.
    pub fn fresh_on(&mut self, name: &str, tip: Oid, position: &Position<'_>) -> Result<Vec<Oid>> {
        if !self.moves.contains_key(name) {
            self.moves.insert(name.to_owned(), self.read(name, tip)?);
        }
        let moves = &self.moves[name];
        let Position { pending, belongs, also_seen } = *position;
        let is_seen = |step: &Move| pending.has_seen(Some(step.to)) || also_seen == Some(step.to);
        let seen = moves.iter().position(is_seen);
        // Reflog times can be set at will, so they count only where no known commit marks the place.
        let is_marked = belongs && (seen.is_some() || pending.base.is_none());

        let mut fresh = Vec::new();
        for index in (0..seen.unwrap_or(moves.len())).rev() {
            let Move { to, time, kind } = moves[index];
            if (!is_marked && time < pending.time) || !self.repo.objects().has(to) {
                continue;
            }
            let mut earlier: Vec<_> = moves[index + 1..].iter().map(|step| step.to).collect();
            if earlier.is_empty() {
                earlier.extend([pending.seen, pending.base].into_iter().flatten());
            }
            match kind {
                MoveKind::Commit => fresh.push(to),
                MoveKind::Amend if !self.has_same_tree(earlier.first(), to)? => fresh.push(to),
                // A revert is the work that was meant only if no other work is waiting.
                MoveKind::Revert
                    if to == self.head && !self.repo.work_tree().is_modified("")? =>
                {
                    fresh.push(to);
                }
                MoveKind::Unknown => fresh.extend(self.new_work(to, earlier)?),
                _ => {}
            }
        }
        Ok(fresh)
    }

    /// A ref's latest moves, newest first. The first is to its tip, even if the reflog is off.
    fn read(&self, name: &str, tip: Oid) -> Result<Vec<Move>> {
        let refs = self.repo.refs();
        let mut moves = refs.reflog(name, RECENT_MOVES)?;
        if moves.first().is_none_or(|last| last.to != tip) {
            moves.insert(0, Move { to: tip, time: i64::MAX, kind: MoveKind::Unknown });
        }
        if self.hints.committed && name == self.current {
            moves[0].time = i64::MAX;
            // The caller may have replaced the reflog's wording.
            if matches!(moves[0].kind, MoveKind::Jump | MoveKind::Reset | MoveKind::Unknown) {
                let is_replay = refs.is_rebasing() || refs.read_ref("CHERRY_PICK_HEAD")?.is_some();
                moves[0].kind = if is_replay { MoveKind::Replay } else { MoveKind::Commit };
            }
        }
        Ok(moves)
    }

    fn has_same_tree(&self, one: Option<&Oid>, other: Oid) -> Result<bool> {
        let objects = self.repo.objects();
        let Some(&one) = one.filter(|&&one| objects.has(one)) else { return Ok(false) };
        Ok(objects.tree_of(one)? == objects.tree_of(other)?)
    }

    /// The commits, oldest first, that a move to `to` brings and that are neither rewrites nor
    /// other people's. `earlier` is where the ref has been, latest first.
    fn new_work(&self, to: Oid, mut earlier: Vec<Oid>) -> Result<Vec<Oid>> {
        let repo = self.repo;
        earlier.retain(|&commit| repo.objects().has(commit));
        let mut brought = repo.graph().only_in(&[to], &earlier)?;
        let remotes: Vec<_> =
            repo.refs().refs_under("refs/remotes/")?.into_iter().map(|it| it.1).collect();
        let published = repo.graph().reachable(&remotes, &brought)?;
        let email = repo.config().get("user.email");
        brought.truncate(RECENT_MOVES);

        let mut replaced = Vec::new();
        if let Some(&from) = earlier.first()
            && !brought.is_empty()
        {
            for id in repo.graph().only_in(&[from], &[to])?.into_iter().take(RECENT_MOVES) {
                replaced.push(CommitDiff::read(repo, id)?);
            }
        }
        let mut fresh = Vec::new();
        for id in brought.into_iter().rev() {
            let commit = repo.objects().commit(id)?;
            let is_ours =
                Some(&commit.committer_email) == email.as_ref() || !published.contains(&id);
            if !is_ours {
                continue;
            }
            let diff = CommitDiff::read(repo, id)?;
            let is_rewrite_of = |old: &CommitDiff| {
                let is_same_change =
                    old.lines.added == diff.lines.added && old.lines.removed == diff.lines.removed;
                let is_rebased = old.commit.parents != commit.parents
                    && commit_identity(&old.commit) == commit_identity(&commit);
                is_same_change || is_rebased
            };
            if !diff.files.is_empty() && !replaced.iter().any(is_rewrite_of) {
                fresh.push(id);
            }
        }
        Ok(fresh)
    }
}
