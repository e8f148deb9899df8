//! The few commits that best explain some lines or a file.

use std::cmp::Reverse;

use indexmap::IndexMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::trace::{self, Deed, Event, Trail};
use super::uncommitted::{self, Committed};
use super::{Cut, Entry, History, MOST_ENTRIES, Move, Role, Told};
use crate::git::{Commit, Repo};
use crate::model::lines::{self, LineHash};
use crate::model::{Decision, Oid, Target};
use crate::recall::Recall;
use crate::store::Memos;

/// Raise this when the same lines and history would give another answer.
const GENERATION: u32 = 4;

/// A commit that did something to the lines. It has ids only, so that the cache holds no text.
#[derive(Clone, Serialize, Deserialize)]
struct Cause {
    commit: Oid,
    deed: Deed,
    /// The merge whose words stand in for the commit's.
    merge: Option<Oid>,
    /// For how many lines it is the best explanation.
    explains: usize,
}

#[derive(Serialize, Deserialize)]
struct Memo {
    tip: Oid,
    /// The commit that made this version of the file. Later ones make no difference.
    last_change: Oid,
    blob: Oid,
    indexes: Vec<usize>,
    reformats: Vec<Oid>,
    causes: Vec<Cause>,
}

/// The history of the targets that none of the decisions is about.
pub fn behind(recall: &Recall<'_>, targets: &[Target], decisions: &[Decision]) -> Result<History> {
    let is_explained = |target: &Target| {
        let mut matches = decisions.iter().flat_map(|decision| &decision.matches);
        matches.any(|at| {
            let on_lines = |lines| at.state.is_on_lines() && at.lines().overlaps(lines);
            at.path == target.path && target.lines.is_none_or(on_lines)
        })
    };
    let unexplained: Vec<_> = targets.iter().filter(|it| !is_explained(it)).cloned().collect();
    explain(recall, &unexplained)
}

/// The history of lines and files. Folders have none.
fn explain(recall: &Recall<'_>, targets: &[Target]) -> Result<History> {
    let repo = &recall.store.git;
    let mut history = History::default();
    let Some(tip) = recall.tip() else { return Ok(history) };
    let mut causes = Vec::new();
    for target in targets {
        let Some(text) = recall.text(&target.path)? else { continue };
        let indexes = chosen_lines(target, &text);
        for committed in uncommitted::as_committed(recall, tip, &target.path, &text, indexes)? {
            let (found, is_cut) = causes_of(recall, target, committed)?;
            causes.extend(found);
            if is_cut {
                let is_shallow = !repo.objects().shallow_boundary()?.is_empty();
                history.cut = Some(if is_shallow { Cut::Shallow } else { Cut::Partial });
            }
        }
    }
    causes.sort_by_key(|cause| Reverse(cause.explains));
    for cause in causes {
        history.add(repo, cause)?;
    }
    Ok(history)
}

/// The indexes of a target's lines, without blank ones, and without brackets if it has more.
fn chosen_lines(target: &Target, text: &[u8]) -> Vec<usize> {
    let range = target.lines.map_or(0..usize::MAX, |lines| lines.indexes());
    let hashes = lines::hashes_of(lines::split(text).skip(range.start).take(range.len()));
    let has_more = hashes.iter().any(|hash| !hash.is_bracket());
    let counts = |hash: LineHash| hash != LineHash::BLANK && !(has_more && hash.is_bracket());
    range.zip(hashes).filter(|&(_, hash)| counts(hash)).map(|(index, _)| index).collect()
}

/// Also says whether some line is older than what this clone has.
fn causes_of(
    recall: &Recall<'_>,
    target: &Target,
    Committed { mut file, indexes }: Committed,
) -> Result<(Vec<Cause>, bool)> {
    let store = recall.store;
    let reformats = recall.ignored_commits()?;
    let name =
        format!("history {GENERATION} {}", Target { path: file.path.clone(), lines: target.lines });
    let tip = file.commit;
    // Under the same tip, what a shallow or partial clone has may change.
    let is_whole = store.git.remotes().is_complete()?;
    let asks_the_same = |memo: &Memo| {
        is_whole && memo.blob == file.blob && memo.indexes == indexes && memo.reformats == reformats
    };
    let known = store.memo(&name, asks_the_same)?;
    if let Some(memo) = known.as_ref().filter(|memo| memo.tip == tip) {
        return Ok((memo.causes.clone(), false));
    }
    let repo = &store.git;
    let log = repo.graph().file_log()?;
    file.commit = log.last_change(tip, &file.path, file.blob)?;
    let remember = |memo: &Memo| {
        let memos = Memos::default();
        memos.add(name.clone(), memo);
        store.save_memos(&memos);
    };
    if let Some(mut memo) = known.filter(|memo| memo.last_change == file.commit) {
        memo.tip = tip;
        remember(&memo);
        return Ok((memo.causes, false));
    }
    let trails = trace::trace(repo, &log, file.clone(), &indexes, &reformats)?;
    let is_cut = trails.iter().any(|trail| trail.is_cut);
    let mut causes = ranked(&trails);
    if target.lines.is_none() {
        causes.retain(|cause| cause.explains > 0 || matches!(cause.deed, Deed::Reverted { .. }));
    }
    let (mut moves, mut causes): (Vec<_>, Vec<_>) =
        causes.into_iter().partition(|cause| matches!(cause.deed, Deed::Moved { .. }));
    causes.truncate(MOST_ENTRIES);
    moves.truncate(MOST_ENTRIES);
    for cause in &mut causes {
        cause.merge = lender(repo, cause)?;
    }
    causes.extend(moves);
    if is_whole && !is_cut {
        let causes = causes.clone();
        remember(&Memo {
            tip,
            last_change: file.commit,
            blob: file.blob,
            indexes,
            reformats,
            causes,
        });
    }
    Ok((causes, is_cut))
}

/// Each commit once: first those that gave the most lines their present meaning, then reverts,
/// earlier meanings, refactorings and moves.
fn ranked(trails: &[Trail]) -> Vec<Cause> {
    let rank = |deed: &Deed| match deed {
        Deed::Reverted { .. } => 0,
        Deed::Introduced | Deed::Changed => 1,
        Deed::Reworked => 2,
        Deed::Moved { .. } => 3,
    };
    let mut causes = IndexMap::<Oid, Cause>::new();
    for trail in trails {
        let best =
            trail.events.iter().position(|it| [Deed::Introduced, Deed::Changed].contains(&it.deed));
        for (number, Event { commit, deed, merge }) in trail.events.iter().enumerate() {
            let new = Cause { commit: *commit, deed: deed.clone(), merge: *merge, explains: 0 };
            let cause = causes.entry(*commit).or_insert(new);
            if rank(deed) < rank(&cause.deed) {
                cause.deed = deed.clone();
            }
            cause.explains += usize::from(best == Some(number));
        }
    }
    let mut causes: Vec<_> = causes.into_values().collect();
    causes.sort_by_key(|cause| (Reverse(cause.explains), rank(&cause.deed)));
    // What was rejected is worth a place, however many commits wrote the lines.
    if let Some(revert) = causes.iter().position(|cause| rank(&cause.deed) == 0)
        && revert >= MOST_ENTRIES
    {
        causes[MOST_ENTRIES - 1..=revert].rotate_right(1);
    }
    causes
}

/// The merge that brought a commit, if the commit has nothing to say and the merge has.
fn lender(repo: &Repo, cause: &Cause) -> Result<Option<Oid>> {
    let Some(merge) = cause.merge else { return Ok(None) };
    let has_body = |commit: &Commit| !Told::of_revert(commit).body.is_empty();
    if has_body(&repo.objects().commit(cause.commit)?) {
        return Ok(None);
    }
    let merge = repo.objects().commit(merge)?;
    // The number of a pull request says where the discussion is.
    let says_something = has_body(&merge) || merge.subject().contains('#');
    if !says_something || repo.graph().is_ancestor(cause.commit, merge.parents[0])? {
        return Ok(None);
    }
    Ok(Some(merge.id))
}

impl History {
    fn add(&mut self, repo: &Repo, cause: Cause) -> Result<()> {
        let commit = repo.shown_commit(cause.commit)?;
        let mut entry = match cause.deed {
            Deed::Moved { from } => {
                if self.moves.iter().all(|known| known.commit != commit.id) {
                    let subject = commit.subject().to_owned();
                    self.moves.push(Move { commit: commit.id, subject, from });
                }
                return Ok(());
            }
            Deed::Introduced => Entry::of(&commit, Some(Role::Introduced)),
            Deed::Changed => Entry::of(&commit, Some(Role::Changed)),
            Deed::Reworked => {
                Entry { refactoring: true, ..Entry::of(&commit, Some(Role::Changed)) }
            }
            Deed::Reverted { tried } => Entry::of_revert(repo, commit.id, tried)?,
        };
        if let Some(merge) = cause.merge {
            entry.merge = Some(Told::from(&repo.shown_commit(merge)?));
        }
        let is_new = self.entries.iter().all(|known| known.told.commit != commit.id);
        if is_new && self.entries.len() < MOST_ENTRIES {
            self.entries.push(entry);
        }
        Ok(())
    }
}
