//! Sketches of branches, by which a squash is known even where it overwrote a commit's lines.

use std::ops::Range;

use foldhash::HashSet;
use miette::Result;

use super::commit_diff::CommitDiff;
use crate::git::{MoveKind, Repo};
use crate::model::anchor::blob_hash;
use crate::model::lines::{LineHash, LineHashes};
use crate::model::{Branch, Oid};
use crate::store::{LinkRef, Store};
use crate::track::sketch::ChangedLines;
pub use crate::track::thresholds::MOST_SKETCHED_COMMITS;
use crate::track::thresholds::{BRANCH_SKETCH, LOCAL_SKETCH, RECENT_MOVES, SUBSTANTIAL};

/// A sketch to publish, of two or more commits of which some have links.
pub fn sketch_branch(store: &Store, oldest_first: &[Oid]) -> Result<Option<Branch>> {
    sketch(store, oldest_first, BRANCH_SKETCH)
}

/// Remembers commits that git is about to squash, or has, in case their content is overwritten.
pub fn expect_squash(store: &Store, oldest_first: &[Oid]) -> Result<()> {
    match sketch(store, oldest_first, LOCAL_SKETCH)? {
        Some(branch) => store.save_local_branch(branch),
        None => Ok(()),
    }
}

/// Sketches the commits with orphans that a reset left on no branch, in case they come back as one.
pub(super) fn save_abandoned(store: &Store, tip: Oid, orphans: &[LinkRef]) -> Result<()> {
    let repo = &store.git;
    let mut wanted: HashSet<_> = orphans.iter().map(|link| link.commit).collect();
    wanted.retain(|&commit| repo.objects().has(commit));
    if wanted.is_empty() {
        return Ok(());
    }
    let moves = repo.refs().reflog("HEAD", RECENT_MOVES)?;
    for [later, left] in moves.array_windows() {
        let is_reset = matches!(later.kind, MoveKind::Reset | MoveKind::Unknown);
        if !is_reset || wanted.is_empty() || !repo.objects().has(left.to) {
            continue;
        }
        let mut commits = repo.graph().only_in(&[left.to], &[tip])?;
        let before = wanted.len();
        wanted.retain(|commit| !commits.contains(commit));
        if wanted.len() < before {
            commits.reverse();
            expect_squash(store, &commits)?;
        }
    }
    Ok(())
}

fn sketch(store: &Store, ids: &[Oid], size: usize) -> Result<Option<Branch>> {
    let objects = store.git.objects();
    if !(2..=MOST_SKETCHED_COMMITS).contains(&ids.len()) {
        return Ok(None);
    }
    let mut has_links = false;
    for &id in ids {
        has_links = has_links || !store.cache()?.links_on(id)?.is_empty();
    }
    if !has_links {
        return Ok(None);
    }
    let commits = ids.iter().map(|&id| objects.commit(id)).collect::<Result<Vec<_>>>()?;
    let tip = &commits[commits.len() - 1];
    // Where the default branch was merged in, the net change starts from its latest commit.
    let mut parents = commits.iter().rev().flat_map(|commit| commit.parents.iter().rev());
    let base = parents.find(|parent| !ids.contains(parent)).copied();
    let mut trees = vec![LineHash::BLANK];
    trees.extend(commits.iter().map(|commit| blob_hash(commit.tree)));
    // A history from its root adds a whole project, so its trees must do.
    let mut change = ChangedLines::default();
    if let Some(base) = base {
        trees[0] = blob_hash(objects.tree_of(base)?);
        change = ChangedLines::of(&store.git.diffs().changes_between(Some(base), tip.id)?);
    }
    Ok(Some(Branch {
        base,
        time: tip.committed,
        commits: ids.to_vec(),
        trees: LineHashes(trees),
        change: change.sketch(size),
    }))
}

/// Which of a branch's commits one commit holds as a whole, if any.
pub(super) fn squashed_into(
    repo: &Repo,
    branch: &Branch,
    diff: &CommitDiff,
) -> Result<Option<Range<usize>>> {
    if branch.commits.contains(&diff.commit.id) {
        return Ok(None);
    }
    // Reverts make a branch pass through a tree twice. The squash holds all that lies between.
    let tree = blob_hash(diff.commit.tree);
    if let Some(end) = branch.trees.iter().rposition(|&hash| hash == tree)
        && end <= branch.commits.len()
        && branch.trees[end] != branch.trees[0]
        && !diff.files.is_empty()
    {
        // Both ends are needed: a hash is short, and one alone may agree by chance.
        let start = match diff.commit.parents.first() {
            Some(&parent) => {
                let tree = blob_hash(repo.objects().tree_of(parent)?);
                branch.trees[..end].iter().position(|&hash| hash == tree)
            }
            None => Some(0),
        };
        if let Some(start) = start {
            return Ok(Some(start..end));
        }
    }
    let is_telling = branch.change.weight() >= SUBSTANTIAL || branch.change.is_most_of(&diff.lines);
    Ok((is_telling && branch.change.is_within(&diff.lines)).then_some(0..branch.commits.len()))
}
