//! Gives pending records to the fresh commits that contain what they point at.
//!
//! This works even when no hook ran, since every read does it first.

mod commits;
mod given;

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::commit_diff::CommitDiff;
use super::taken::Taken;
use super::{Attached, Hints, Refreshed, session};
use crate::git::{Commit, Repo};
use crate::model::entry::Stored;
use crate::model::{Id, Link, Oid, Origin};
use crate::store::{AnchorRequest, Memos, Pending, Store};
use crate::track::sketch::ChangedLines;
use commits::{Position, Reflogs};
use given::Given;

/// A pending record with the fresh commits that it has not been offered to.
struct Due {
    pending: Pending,
    /// Oldest first, each with whether it is on the record's own line of work.
    commits: Vec<(Oid, bool)>,
    /// The tip of the record's branch, if HEAD is elsewhere.
    home: Option<Oid>,
    belongs: bool,
}

/// Records of other branches that have been offered to all commits up to a HEAD. Noting that in
/// each record's own file would cost a sync of the disk for each, at every commit.
#[derive(Default, Serialize, Deserialize)]
struct Offered {
    head: Option<Oid>,
    records: Vec<Id>,
}

const OFFERED: &str = "offered to other branches";

/// Whether a pending record has yet to be offered to some commit.
pub fn has_pending_due(store: &Store) -> Result<bool> {
    Ok(!due(store, &Hints::default())?.is_empty())
}

pub fn take_pending(store: &Store, hints: &Hints) -> Result<Vec<Attached>> {
    let repo = &store.git;
    if due(store, hints)?.is_empty() {
        return Ok(Vec::new());
    }
    let _lock = store.lock()?;
    let head = repo.refs().head()?;
    let mut diffs = HashMap::default();
    let mut outcome = Outcome::default();
    let mut offered = Offered { head, records: Vec::new() };
    // Again, because another process may have had the lock for the same work.
    for Due { mut pending, commits, home, belongs } in due(store, hints)? {
        let mut is_waiting = true;
        let mut is_changed = false;
        for (commit, belongs) in commits {
            let diff = match diffs.entry(commit) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(CommitDiff::read(repo, commit)?),
            };
            is_changed |= belongs;
            if is_waiting && let Some(taken) = take(store, &pending, diff, belongs)? {
                is_waiting = outcome.add(repo, &mut pending, diff, taken)?;
                is_changed = true;
            }
        }
        if !belongs {
            offered.records.push(pending.id);
        }
        if is_changed {
            pending.seen = home.or(head);
            pending.seen_elsewhere = head;
            outcome.pending.push((pending, is_waiting));
        }
    }
    let attached = outcome.save(store)?;
    if !offered.records.is_empty() {
        offered.records.sort_unstable();
        let memos = Memos::default();
        memos.add(OFFERED.to_owned(), &offered);
        store.save_memos(&memos);
    }
    Ok(attached)
}

fn due(store: &Store, hints: &Hints) -> Result<Vec<Due>> {
    let repo = &store.git;
    let mut waiting = store.pending()?;
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    let Some(head) = repo.refs().head()? else { return Ok(Vec::new()) };
    // A rebase's own stops take only what was recorded at them.
    if repo.refs().is_rebasing() {
        waiting.retain(|pending| pending.detached_in.is_some());
    }
    let branch = repo.refs().working_branch()?;
    let mut reflogs = Reflogs::new(repo, hints, head)?;
    let mut offered: Option<Offered> = None;
    let mut due = Vec::new();
    for pending in waiting {
        let mut commits = Vec::new();
        let mut home = None;
        // Its own branch may have gained commits, with no hook, before HEAD left it.
        if let Some(name) = pending.branch.as_ref().filter(|&name| Some(name) != branch.as_ref()) {
            let name = format!("refs/heads/{name}");
            home = repo.refs().read_ref(&name)?;
            if let Some(tip) = home
                && !pending.has_seen(home)
                && !pending.has_new_namesake(repo)?
            {
                let position = Position { pending: &pending, belongs: true, also_seen: None };
                commits.extend(
                    reflogs.fresh_on(&name, tip, &position)?.into_iter().map(|it| (it, true)),
                );
            }
        }
        let mut belongs = true;
        if !pending.has_seen(Some(head)) {
            belongs = pending.belongs_to(repo, branch.as_deref())?;
            let mut position = Position { pending: &pending, belongs, also_seen: None };
            if !belongs && !pending.anchors().is_empty() {
                if offered.is_none() {
                    offered = Some(store.memo(OFFERED, |_| true)?.unwrap_or_default());
                }
                let offered =
                    offered.as_ref().filter(|it| it.records.binary_search(&pending.id).is_ok());
                position.also_seen = offered.and_then(|offered| offered.head);
            }
            if belongs || !pending.anchors().is_empty() {
                let mut here = reflogs.fresh_here(&position)?;
                here.retain(|commit| !commits.iter().any(|(known, _)| known == commit));
                if !here.is_empty() && !has_work_elsewhere(repo, &pending, branch.as_deref())? {
                    commits.extend(here.into_iter().map(|commit| (commit, belongs)));
                }
            }
        }
        if !commits.is_empty() {
            due.push(Due { pending, commits, home, belongs });
        }
    }
    Ok(due)
}

/// Whether a record that no content can place has its branch checked out in another worktree,
/// with uncommitted work. Then the work has not moved here.
fn has_work_elsewhere(repo: &Repo, pending: &Pending, branch: Option<&str>) -> Result<bool> {
    let has_no_place =
        matches!(pending.anchoring, AnchorRequest::Inferred | AnchorRequest::Nowhere);
    match pending.branch.as_deref() {
        Some(home) if has_no_place && Some(home) != branch => {
            repo.work_tree().is_being_edited(home)
        }
        _ => Ok(false),
    }
}

/// Attaches to HEAD the pending records that point at no place. The rest stay pending.
pub fn leftovers(store: &Store) -> Result<Refreshed> {
    let repo = &store.git;
    let _lock = store.lock()?;
    let mut refreshed = super::refresh_with(store, Store::render_notes)?;
    let mut left = store.pending_here()?;
    left.retain(|pending| pending.anchors().is_empty());
    let Some(head) = repo.refs().head()? else { return Ok(refreshed) };
    if left.is_empty() {
        return Ok(refreshed);
    }
    let diff = CommitDiff::read(repo, head)?;
    let mut outcome = Outcome::default();
    for mut pending in left {
        // The tip was made before the record, so nothing says that its lines are the ones meant.
        if !pending.attached {
            outcome.add(repo, &mut pending, &diff, Taken { anchors: Vec::new(), rest: None })?;
        }
        outcome.pending.push((pending, false));
    }
    refreshed.attached.extend(outcome.save(store)?);
    store.render_notes()?;
    Ok(refreshed)
}

/// The pending records that a commit of the index would take.
pub fn taken_by_index(store: &Store) -> Result<Vec<Pending>> {
    let waiting = store.pending_here()?;
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    let diffs = store.git.diffs();
    let commit = Commit::of_tree(diffs.write_index_tree()?);
    let diff = CommitDiff::new(commit, diffs.uncommitted(true)?.into_iter().map(Ok))?;
    let mut taken = Vec::new();
    for pending in waiting {
        if take(store, &pending, &diff, true)?.is_some() {
            taken.push(pending);
        }
    }
    Ok(taken)
}

#[derive(Default)]
struct Outcome {
    entries: Vec<Stored>,
    attached: Vec<Attached>,
    /// Each record that has changed, and whether it still waits.
    pending: Vec<(Pending, bool)>,
}

impl Outcome {
    /// Returns whether the record still waits.
    fn add(
        &mut self,
        repo: &Repo,
        pending: &mut Pending,
        diff: &CommitDiff,
        taken: Taken,
    ) -> Result<bool> {
        self.attached.push(Attached {
            id: pending.id,
            title: pending.record.title.clone(),
            commit: diff.commit.id,
            lacks_lines: taken.anchors.is_empty() && pending.anchoring == AnchorRequest::Inferred,
        });
        self.entries.push(pending.stored());
        let link = diff.link(repo, pending.id, Origin::Fresh, taken.anchors)?;
        self.entries.push(Link { confirms: pending.confirms, ..link }.into());
        pending.attached = true;
        let Some(rest) = taken.rest else { return Ok(false) };
        pending.anchoring = rest;
        Ok(true)
    }

    /// The ledger comes first. If we are killed after it, the same links are made again.
    fn save(self, store: &Store) -> Result<Vec<Attached>> {
        store.append(self.entries)?;
        for (pending, is_waiting) in self.pending {
            if is_waiting {
                store.save_pending(&pending)?;
            } else {
                store.remove_pending(pending.id)?;
            }
        }
        Ok(self.attached)
    }
}

/// `belongs` is false on another branch.
fn take(
    store: &Store,
    pending: &Pending,
    diff: &CommitDiff,
    belongs: bool,
) -> Result<Option<Taken>> {
    let repo = &store.git;
    match &pending.anchoring {
        AnchorRequest::Inferred if is_stashed(repo, pending, diff)? => Ok(None),
        AnchorRequest::Inferred => {
            Ok(Some(Taken { anchors: diff.inferred_anchors(repo)?, rest: None }))
        }
        AnchorRequest::Nowhere => Ok(Some(Taken { anchors: Vec::new(), rest: None })),
        AnchorRequest::Session { id, terms } => session::take(store, pending, diff, id, terms),
        AnchorRequest::Anchors { anchors, awaited } => {
            Given { anchors, awaited, belongs }.take(repo, diff)
        }
    }
}

/// Whether work was stashed after the record was made, and the commit has none of it.
fn is_stashed(repo: &Repo, pending: &Pending, diff: &CommitDiff) -> Result<bool> {
    let stash = repo.refs().read_ref("refs/stash")?;
    let Some(stash) = stash.filter(|&stash| Some(stash) != pending.stash) else { return Ok(false) };
    let stash = repo.objects().commit(stash)?;
    if stash.committed < pending.time {
        return Ok(false);
    }
    let mut changes = repo.diffs().changes_between(stash.parents.first().copied(), stash.id)?;
    if let Some(&untracked) = stash.parents.get(2) {
        changes.extend(repo.diffs().changes(untracked)?);
    }
    let stashed = ChangedLines::of(&changes);
    let added = stashed.added.intersection(&diff.lines.added);
    let mut shared = added.chain(stashed.removed.intersection(&diff.lines.removed));
    Ok(!shared.any(|line| line.is_telling()) && stashed.added != diff.lines.added)
}
