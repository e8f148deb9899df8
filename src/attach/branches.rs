//! Sketches of branches, by which a squash is known even where it overwrote a commit's lines.

use std::ops::Range;

use miette::Result;

use super::subject::Subject;
use crate::git::Repo;
use crate::model::anchor::blob_hash;
use crate::model::lines::{LineHash, LineHashes};
use crate::model::sketch::Outline;
use crate::model::{Branch, Oid};
use crate::store::Store;
use crate::track::locate::CONVINCING;

/// A longer run of commits is a history, not a branch that anyone squashes.
pub const MOST_SKETCHED_COMMITS: usize = 1000;
const PUBLISHED_PRINTS: usize = 48;
/// A sketch that stays in the cache can be full enough to show that one small commit was left out.
const LOCAL_PRINTS: usize = 2048;

/// A sketch to publish, of two or more commits of which some have links.
pub fn sketch_branch(store: &Store, oldest_first: &[Oid]) -> Result<Option<Branch>> {
    sketch(store, oldest_first, PUBLISHED_PRINTS)
}

pub(super) fn hold(store: &Store, oldest_first: &[Oid]) -> Result<()> {
    sketch(store, oldest_first, LOCAL_PRINTS)?.map_or(Ok(()), |branch| store.hold_branch(branch))
}

fn sketch(store: &Store, ids: &[Oid], size: usize) -> Result<Option<Branch>> {
    let (repo, cache) = (&store.git, store.cache()?);
    let is_linked = |&id: &Oid| cache.links_on(id).is_ok_and(|links| !links.is_empty());
    if !(2..=MOST_SKETCHED_COMMITS).contains(&ids.len()) || !ids.iter().any(is_linked) {
        return Ok(None);
    }
    let commits = ids.iter().map(|&id| repo.objects().commit(id)).collect::<Result<Vec<_>>>()?;
    // Where the default branch was merged in, the net change starts from its latest commit.
    let mut outside = commits.iter().rev().flat_map(|commit| commit.parents.iter().rev());
    let (base, tip) =
        (outside.find(|parent| !ids.contains(parent)).copied(), &commits[commits.len() - 1]);
    let base_tree = base
        .map(|base| repo.objects().tree_of(base))
        .transpose()?
        .map_or(LineHash::BLANK, blob_hash);
    let trees = [base_tree].into_iter().chain(commits.iter().map(|commit| blob_hash(commit.tree)));
    // A history from its root adds a whole project. Its trees must do.
    let changes = base.map(|base| repo.diffs().changes_between(Some(base), tip.id)).transpose()?;
    let change = Outline::of(&changes.unwrap_or_default()).sketch(size);
    Ok(Some(Branch {
        base,
        time: tip.committed,
        commits: ids.to_vec(),
        trees: LineHashes(trees.collect()),
        change,
    }))
}

/// Which of a branch's commits the subject holds as a whole, if any.
pub(super) fn squashed_into(
    repo: &Repo,
    branch: &Branch,
    subject: &Subject,
) -> Result<Option<Range<usize>>> {
    if branch.commits.contains(&subject.commit.id) {
        return Ok(None);
    }
    let position =
        |trees: &[LineHash], tree| trees.iter().rposition(|&print| print == blob_hash(tree));
    let end = position(&branch.trees, subject.commit.tree)
        .filter(|&end| end > 0 && end <= branch.commits.len());
    if let Some(end) =
        end.filter(|&end| branch.trees[end] != branch.trees[0] && !subject.changes.is_empty())
    {
        let parent = subject
            .commit
            .parents
            .first()
            .map(|&parent| repo.objects().tree_of(parent))
            .transpose()?;
        // Both ends are needed: a print is short, and one alone may agree by chance.
        if let Some(start) = parent.map_or(Some(0), |tree| position(&branch.trees[..end], tree)) {
            return Ok(Some(start..end));
        }
    }
    let is_telling =
        branch.change.weight() >= 2 * CONVINCING || branch.change.is_most_of(&subject.outline);
    Ok((is_telling && branch.change.is_within(&subject.outline)).then_some(0..branch.commits.len()))
}
