//! Gives pending records to the fresh commits that contain what they point at.
//!
//! The reflog says which commits are fresh, so this works even when no hook ran.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::project::{self, Fate, Source};
use super::subject::Subject;
use super::{Attached, Hints, Settled, session};
use crate::git::{Commit, Move, MoveKind, Repo};
use crate::model::entry::Stored;
use crate::model::lines::hashes;
use crate::model::sketch::Outline;
use crate::model::target::is_within;
use crate::model::{Anchor, Oid, Origin};
use crate::store::{AnchorRequest, Pending, Store};
use crate::track::locate::{CONVINCING, Haystack};

/// How far back the reflog is read for commits made while no hook ran.
const MOST_MOVES: usize = 256;

/// What a commit takes of a pending record.
pub(super) struct Taken {
    pub anchors: Vec<Anchor>,
    /// What still waits afterwards.
    pub rest: Option<AnchorRequest>,
}

pub fn take_pending(store: &Store, hints: &Hints) -> Result<Vec<Attached>> {
    let repo = &store.git;
    if due(store, hints)?.is_empty() {
        return Ok(Vec::new());
    }
    let (_lock, head) = (store.lock()?, repo.refs().head()?);
    let (mut subjects, mut outcome) = (HashMap::default(), Outcome::default());
    // Again, because another process may have had the lock for the same work.
    for Due { mut pending, belongs, fresh } in due(store, hints)? {
        let mut waits = true;
        for commit in fresh {
            let subject = match subjects.entry(commit) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(Subject::read(repo, commit)?),
            };
            if waits && let Some(taken) = take(store, &pending, subject, belongs)? {
                waits = outcome.add(repo, &mut pending, subject, taken)?;
            }
        }
        *(if belongs { &mut pending.seen } else { &mut pending.seen_elsewhere }) = head;
        outcome.pending.push((pending, waits));
    }
    outcome.save(store)
}

/// A pending record with the fresh commits that it has not been offered to, oldest first.
struct Due {
    pending: Pending,
    belongs: bool,
    fresh: Vec<Oid>,
}

fn due(store: &Store, hints: &Hints) -> Result<Vec<Due>> {
    let (repo, mut due) = (&store.git, Vec::new());
    let mut waiting = store.pending()?;
    let head = if waiting.is_empty() { None } else { repo.refs().head()? };
    waiting.retain(|pending| !pending.has_seen(head));
    // A rebase's own stops take only what was recorded at them.
    waiting.retain(|pending| pending.detached_in.is_some() || !repo.refs().is_rebasing());
    let Some(head) = head.filter(|_| !waiting.is_empty()) else { return Ok(due) };
    let (moves, branch) = (moves(repo, head, hints)?, repo.refs().working_branch()?);
    for pending in waiting {
        let belongs = pending.belongs_to(repo, branch.as_deref())?;
        let seen = moves.iter().position(|step| pending.has_seen(Some(step.to)));
        // Reflog times can be set at will, so they count only where no known commit marks the place.
        let is_marked = belongs && (seen.is_some() || pending.base.is_none());
        let later = moves[..seen.unwrap_or(moves.len())]
            .iter()
            .rev()
            .filter(|step| is_marked || step.time >= pending.time);
        // A revert is the work that was meant only if no other work is waiting.
        let is_fresh = |step: &&Move| match step.kind {
            MoveKind::Revert => {
                step.to == head && !repo.work_tree().is_modified("").unwrap_or(true)
            }
            kind => {
                matches!(kind, MoveKind::Commit | MoveKind::Amend) && repo.objects().has(step.to)
            }
        };
        let fresh = later.filter(is_fresh);
        let fresh: Vec<_> = fresh.map(|step| step.to).collect();
        if !fresh.is_empty()
            && (belongs || !pending.anchors().is_empty())
            && !has_work_elsewhere(repo, &pending, branch.as_deref())?
        {
            due.push(Due { pending, belongs, fresh });
        }
    }
    Ok(due)
}

/// Whether a record that no content can place has its branch checked out in another worktree,
/// with uncommitted work. Then the work has not moved here.
fn has_work_elsewhere(repo: &Repo, pending: &Pending, branch: Option<&str>) -> Result<bool> {
    let is_blind = matches!(pending.anchoring, AnchorRequest::Inferred | AnchorRequest::Nowhere);
    let home = pending.branch.as_deref().filter(|&home| is_blind && Some(home) != branch);
    home.map_or(Ok(false), |home| repo.work_tree().is_being_edited(home))
}

/// The latest moves of the branch, or of a detached HEAD.
fn moves(repo: &Repo, head: Oid, hints: &Hints) -> Result<Vec<Move>> {
    let name = repo.refs().branch()?.map_or("HEAD".into(), |name| format!("refs/heads/{name}"));
    let mut moves = repo.refs().reflog(&name, MOST_MOVES)?;
    if hints.committed {
        // The reflog may be off, or its wording replaced by the caller.
        let logged =
            moves.first().is_some_and(|last| last.to == head).then(|| moves.remove(0).kind);
        let is_replay = || {
            Ok::<_, miette::Report>(
                repo.refs().is_rebasing() || repo.refs().read_ref("CHERRY_PICK_HEAD")?.is_some(),
            )
        };
        let kind = match logged {
            Some(kind) if kind != MoveKind::Jump => kind,
            _ if is_replay()? => MoveKind::Replay,
            _ => MoveKind::Commit,
        };
        moves.insert(0, Move { to: head, time: i64::MAX, kind });
    }
    Ok(moves)
}

/// Attaches to HEAD the pending records that point at no place. The rest stay pending.
pub fn leftovers(store: &Store) -> Result<Settled> {
    let _lock = store.lock()?;
    let mut settled = super::settle(store)?;
    let mut left = store.pending_here()?;
    left.retain(|pending| pending.anchors().is_empty());
    let Some(head) = store.git.refs().head()?.filter(|_| !left.is_empty()) else {
        return Ok(settled);
    };
    let (subject, mut outcome) = (Subject::read(&store.git, head)?, Outcome::default());
    for mut pending in left {
        // The tip was made before the record, so nothing says that its lines are the ones meant.
        if !pending.attached {
            outcome.add(
                &store.git,
                &mut pending,
                &subject,
                Taken { anchors: Vec::new(), rest: None },
            )?;
        }
        outcome.pending.push((pending, false));
    }
    settled.attached.extend(outcome.save(store)?);
    store.render_notes()?;
    Ok(settled)
}

/// The pending records that a commit of the index would take.
pub fn taken_by_index(store: &Store) -> Result<Vec<Pending>> {
    let (pending, mut taken) = (store.pending_here()?, Vec::new());
    if pending.is_empty() {
        return Ok(taken);
    }
    let tree = store.git.diffs().write_index_tree()?;
    let text = String::new;
    let commit = Commit {
        id: tree,
        tree,
        parents: Vec::new(),
        author: text(),
        email: text(),
        authored: 0,
        committed: 0,
        message: text(),
    };
    let subject = Subject::new(commit, store.git.diffs().uncommitted(true)?);
    for pending in pending {
        if take(store, &pending, &subject, true)?.is_some() {
            taken.push(pending);
        }
    }
    Ok(taken)
}

#[derive(Default)]
struct Outcome {
    entries: Vec<Stored>,
    attached: Vec<Attached>,
    /// Each record that was looked at, and whether it still waits.
    pending: Vec<(Pending, bool)>,
}

impl Outcome {
    /// Returns whether the record still waits.
    fn add(
        &mut self,
        repo: &Repo,
        pending: &mut Pending,
        subject: &Subject,
        taken: Taken,
    ) -> Result<bool> {
        let lacks_lines = taken.anchors.is_empty() && pending.anchoring == AnchorRequest::Inferred;
        self.entries.extend([
            pending.stored(),
            subject.link(repo, pending.id, Origin::Fresh, taken.anchors)?.into(),
        ]);
        self.attached.push(Attached {
            id: pending.id,
            title: pending.record.title.clone(),
            commit: subject.commit.id,
            lacks_lines,
        });
        pending.attached = true;
        Ok(taken.rest.map(|rest| pending.anchoring = rest).is_some())
    }

    /// The ledger comes first. If we are killed after it, the same links are made again.
    fn save(self, store: &Store) -> Result<Vec<Attached>> {
        store.append(self.entries)?;
        for (pending, waits) in self.pending {
            if waits { store.save_pending(&pending)? } else { store.remove_pending(pending.id)? }
        }
        Ok(self.attached)
    }
}

/// `belongs` is false on another branch, where only the recorded lines themselves are evidence.
fn take(
    store: &Store,
    pending: &Pending,
    subject: &Subject,
    belongs: bool,
) -> Result<Option<Taken>> {
    match &pending.anchoring {
        AnchorRequest::Inferred if is_stashed(&store.git, pending, subject)? => Ok(None),
        AnchorRequest::Inferred => {
            Ok(Some(Taken { anchors: subject.inferred_anchors(), rest: None }))
        }
        AnchorRequest::Nowhere => Ok(Some(Taken { anchors: Vec::new(), rest: None })),
        AnchorRequest::Session { id, terms } => session::take(store, pending, subject, id, terms),
        AnchorRequest::Anchors { anchors, awaited } => {
            take_anchors(&store.git, subject, (anchors, awaited), belongs)
        }
    }
}

/// Whether work was stashed after the record was made, and the commit has none of it.
fn is_stashed(repo: &Repo, pending: &Pending, subject: &Subject) -> Result<bool> {
    let stash = repo.refs().read_ref("refs/stash")?.filter(|&stash| Some(stash) != pending.stash);
    let Some(stash) = stash
        .map(|stash| repo.objects().commit(stash))
        .transpose()?
        .filter(|stash| stash.committed >= pending.time)
    else {
        return Ok(false);
    };
    let mut changes = repo.diffs().changes_between(stash.parents.first().copied(), stash.id)?;
    changes.extend(
        stash
            .parents
            .get(2)
            .map(|&untracked| repo.diffs().changes(untracked))
            .transpose()?
            .into_iter()
            .flatten(),
    );
    let (stashed, committed) = (Outline::of(&changes), &subject.outline);
    let mut shared = stashed
        .added
        .intersection(&committed.added)
        .chain(stashed.removed.intersection(&committed.removed));
    Ok(!shared.any(|print| print.is_telling()) && stashed.added != committed.added)
}

fn take_anchors(
    repo: &Repo,
    subject: &Subject,
    (anchors, awaited): (&[Anchor], &[String]),
    belongs: bool,
) -> Result<Option<Taken>> {
    let source = Source {
        anchors,
        order: 0,
        is_held: false,
        trusting: belongs,
        own_rewrite: true,
        held: &HashSet::default(),
    };
    let (mut brought, mut waiting, mut lost) = (Vec::new(), Vec::new(), false);
    for fate in project::own_spans(subject, &[source]).remove(0) {
        let (anchor, whole) = (&anchors[fate.of.0], fate.found == fate.weight);
        let elsewhere = !whole && still_uncommitted(repo, subject, anchor, &fate)?;
        let mostly = fate.found * 2 >= fate.weight
            && (belongs || fate.found >= CONVINCING || fate.sides > 0);
        if mostly
            || (belongs
                && !elsewhere
                && (fate.found > 0 || (fate.edited && anchor.spans[fate.of.1].lines.len() <= 2)))
        {
            waiting.extend(elsewhere.then_some(fate.of));
            brought.push(fate);
        } else if elsewhere {
            waiting.push(fate.of);
        } else {
            lost = true;
        }
    }
    let is_changed = |path: &&String| {
        belongs
            && subject
                .changes
                .iter()
                .any(|change| is_within(&change.path, path) || change.old_path() == *path)
    };
    let (arrived, awaited): (Vec<_>, Vec<_>) = awaited.iter().partition(is_changed);
    let expects_code = lost || !waiting.is_empty() || !awaited.is_empty() || !belongs;
    if brought.is_empty() && arrived.is_empty() && expects_code {
        return Ok(None);
    }

    let is_awaited = |anchor: &Anchor| anchor.spans.is_empty() && awaited.contains(&&anchor.path);
    let mut placed = project::anchors(repo, subject, anchors, &brought)?;
    placed.retain(|anchor| !is_awaited(anchor));
    if placed.is_empty() {
        let files: Vec<_> =
            anchors.iter().map(|anchor| Anchor { spans: Vec::new(), ..anchor.clone() }).collect();
        placed = project::anchors(repo, subject, &files, &[])?;
    }
    let rest = anchors.iter().enumerate().filter_map(|(number, anchor)| {
        let spans: Vec<_> = waiting
            .iter()
            .filter(|of| of.0 == number)
            .map(|of| anchor.spans[of.1].clone())
            .collect();
        (!spans.is_empty() || is_awaited(anchor)).then(|| Anchor { spans, ..anchor.clone() })
    });
    let rest: Vec<_> = rest.collect();
    let rest = (!rest.is_empty()).then(|| AnchorRequest::Anchors {
        anchors: rest,
        awaited: awaited.into_iter().cloned().collect(),
    });
    Ok((!placed.is_empty()).then_some(Taken { anchors: placed, rest }))
}

/// Whether the work tree or the latest stash has more of a span than the commit does.
fn still_uncommitted(repo: &Repo, subject: &Subject, anchor: &Anchor, fate: &Fate) -> Result<bool> {
    let found_in = |text: Option<Vec<u8>>| {
        Haystack::new(&hashes(&text.unwrap_or_default())).find_one(&anchor.spans[fate.of.1]).weight
    };
    let committed = repo
        .objects()
        .blob_at(subject.commit.tree, &anchor.path)?
        .map(|blob| repo.objects().text(blob))
        .transpose()?;
    let mut most = found_in(repo.work_tree().work_file(&anchor.path)?);
    if let Some(stash) = repo.refs().read_ref("refs/stash")? {
        // Its third parent holds the untracked files.
        for commit in [Some(stash), repo.objects().commit(stash)?.parents.get(2).copied()]
            .into_iter()
            .flatten()
        {
            most = most.max(found_in(repo.objects().file_at(commit, &anchor.path)?));
        }
    }
    Ok(most > found_in(committed).max(fate.found))
}
