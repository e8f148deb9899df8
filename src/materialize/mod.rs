//! Writes decisions into files that travel with the code, and keeps the project summary.

mod deleted;
mod plan;
mod shelf;
pub mod summary;

use foldhash::HashSet;
use miette::{Result, WrapErr};

pub use deleted::{follow_deletions, has_deletions_to_follow};
pub use plan::{Action, Change};

use crate::attach::{self, Attached};
use crate::git::{Dirty, Repo, settings};
use crate::model::madr::{self, FOLDER};
use crate::model::{Anchor, Decision, Id, Kind, Oid};
use crate::os::{files, terminal};
use crate::recall::{Filter, Recall};
use crate::store::Store;
use shelf::Shelf;

/// Set as git's reflog action while `finish` commits, so that hooks can tell its commit apart.
pub const REFLOG_ACTION: &str = "snowball finish";

pub struct Options {
    /// Only what HEAD has beyond this commit is filed.
    pub base: Option<Oid>,
    /// `None` commits unless decisions are kept off the code's remote.
    pub commit: Option<bool>,
    pub message: String,
}

pub const MESSAGE: &str = "docs: record decisions";

const KEPT_APART: &str =
    "# These decisions are kept off this remote. `git snowball finish --commit` commits them.\n*\n";

#[derive(Default)]
pub struct Finished {
    pub attached: Vec<Attached>,
    pub changes: Vec<Change>,
    pub commit: Option<Oid>,
    /// The commit took the place of the one that the last `finish` made.
    pub amended: bool,
    /// Files of ours that differ from HEAD and were not committed.
    pub uncommitted: Vec<String>,
    pub summary: summary::Refreshed,
    /// Records that still wait for their code.
    pub pending: Vec<Decision>,
}

/// What [`finish`] would do to the decision files. Writes nothing. A branch does not answer for
/// edits to earlier decisions, which anyone may have made.
pub fn check(store: &Store, base: Option<Oid>) -> Result<Vec<Change>> {
    let with_edits = base.is_none() && store.git.refs().is_on_default_branch()?;
    Ok(planned(store, base, with_edits)?.changes)
}

pub fn finish(store: &Store, options: &Options) -> Result<Finished> {
    let repo = &store.git;
    miette::ensure!(
        !repo.refs().is_rebasing(),
        help = "end it with `git rebase --continue` or `git rebase --abort`",
        "a rebase is under way, so the branch's commits are not final"
    );
    let commits = options.commit.unwrap_or_else(|| !is_kept_apart(repo));
    let attached = attach_leftovers(store, commits)?;
    let Planned { changes, mut due } = planned(store, options.base, true)?;
    plan::apply(repo, &changes)?;
    due.extend(changes.iter().map(|change| change.path.clone()));

    // A tracked summary joins the commit, unless that would sweep up someone's edits to it.
    let mut summary = None;
    if summary::is_tracked(repo)? {
        let was_clean = repo.work_tree().dirty(&[summary::PATH])?.is_empty();
        summary = Some(summary::refresh(store)?);
        due.extend(was_clean.then(|| summary::PATH.to_owned()));
    }
    let ignore_file = repo.work_dir()?.join(FOLDER).join(".gitignore");
    if files::read_text(&ignore_file)?.is_some_and(|text| text == KEPT_APART) {
        files::remove(&ignore_file)?;
    }
    let mut dirty = repo.work_tree().dirty(&[FOLDER, summary::PATH])?;
    dirty.retain(|file| due.contains(&file.path) || is_deleted_file_of_ours(repo, file));
    let mut commit = None;
    let mut amended = false;
    if !dirty.is_empty() && commits {
        amended = is_own_unshared_tip(store, &options.message)?;
        terminal::lend(|| repo.work_tree().commit_only(&std::mem::take(&mut dirty), &options.message, amended, REFLOG_ACTION))
            .wrap_err("the files are written but not committed; run `git snowball finish` again once git can commit")?;
        commit = repo.refs().head()?;
        if amended && is_empty_tip(store)? {
            repo.work_tree().undo_commit(REFLOG_ACTION)?;
            commit = None;
        }
    }
    // Otherwise the next `git add -A` would send them to the code's remote.
    if !commits
        && is_kept_apart(repo)
        && !ignore_file.exists()
        && ignore_file.parent().is_some_and(std::path::Path::is_dir)
    {
        files::replace(&ignore_file, KEPT_APART.as_bytes())?;
    }
    Ok(Finished {
        attached,
        changes,
        commit,
        amended,
        uncommitted: dirty.into_iter().map(|file| file.path).collect(),
        summary: summary.map_or_else(|| summary::refresh(store), Ok)?,
        pending: Recall::open(store, None)?.lists().pending()?,
    })
}

/// Whether HEAD is a commit of the user's own `finish` that no other ref has, and that can be
/// amended without losing the records on it.
fn is_own_unshared_tip(store: &Store, message: &str) -> Result<bool> {
    let repo = &store.git;
    let Some(head) = repo.refs().head()? else { return Ok(false) };
    let commit = repo.objects().commit(head)?;
    let is_own = commit.parents.len() == 1
        && [MESSAGE, message.lines().next().unwrap_or_default()].contains(&commit.subject())
        && repo.config().user_name().is_some_and(|name| name == commit.author);
    if !is_own {
        return Ok(false);
    }
    let files = repo.diffs().changed_files(&commit)?;
    let is_ours = |path: &str| madr::is_named_as_ours(path) || path == summary::PATH;
    // Records are carried to an amended commit by a file that both have.
    let top = repo.work_dir()?;
    let keeps_a_file = files.iter().any(|it| it.old.is_none() && top.join(&it.path).exists());
    Ok(files.iter().all(|file| is_ours(&file.path))
        && (keeps_a_file || store.cache()?.links_on(head)?.is_empty())
        && !repo.refs().is_shared(head)?)
}

/// Whether HEAD changes nothing, as when the only file that it wrote has been taken out again.
fn is_empty_tip(store: &Store) -> Result<bool> {
    let repo = &store.git;
    let head = repo.objects().commit(repo.refs().resolve("HEAD")?)?;
    Ok(repo.diffs().changed_files(&head)?.is_empty()
        && store.cache()?.links_on(head.id)?.is_empty())
}

/// Whether decisions get files at all.
pub fn writes_files(repo: &Repo) -> bool {
    repo.config().flag(&settings::FILES)
}

/// Whether the team keeps decisions off the remote that has the code, where files would put them.
pub fn is_kept_apart(repo: &Repo) -> bool {
    let remote = repo.remotes().decisions_remote();
    repo.config().setting(&settings::REMOTE).is_some()
        && (remote.is_none() || remote != repo.remotes().code_remote())
}

fn is_deleted_file_of_ours(repo: &Repo, file: &Dirty) -> bool {
    madr::is_named_as_ours(&file.path) && matches!(repo.work_tree().work_file(&file.path), Ok(None))
}

#[derive(Default)]
struct Planned {
    changes: Vec<Change>,
    /// The files that already hold the branch's records, committed or not.
    due: HashSet<String>,
}

/// Leftovers are the records with no place, and the confirmations of code that is committed.
///
/// On a branch with no commit of its own, the tip is the default branch's, where a leftover would
/// count at once and unreviewed. It gets an empty commit instead, or stays pending.
fn attach_leftovers(store: &Store, may_commit: bool) -> Result<Vec<Attached>> {
    let repo = &store.git;
    let mut has_leftovers = false;
    let mut confirmations = Vec::new();
    for pending in store.pending_here()? {
        if pending.anchors().is_empty() {
            has_leftovers |= !pending.attached;
        } else if pending.confirms.is_some() && are_committed(repo, pending.anchors())? {
            has_leftovers = true;
            confirmations.push(pending);
        }
    }
    if let Some(head) = repo.refs().head()?.filter(|_| has_leftovers)
        && !repo.refs().is_on_default_branch()?
        && repo.refs().branch_base(head)? == Some(head)
    {
        if !may_commit {
            return Ok(Vec::new());
        }
        terminal::lend(|| repo.work_tree().commit_nothing("Record decisions", REFLOG_ACTION))?;
    }
    let mut attached = attach::leftovers(store)?.attached;
    if let Some(commit) = repo.refs().head()? {
        for pending in confirmations {
            attach::attach(store, pending.id, commit, Vec::new())?;
            let title = pending.record.title;
            attached.push(Attached { id: pending.id, title, commit, lacks_lines: false });
        }
    }
    Ok(attached)
}

/// Whether the files of some anchors have no uncommitted changes.
fn are_committed(repo: &Repo, anchors: &[Anchor]) -> Result<bool> {
    let paths: Vec<_> = anchors.iter().map(|anchor| anchor.path.as_str()).collect();
    Ok(repo.work_tree().dirty(&paths)?.is_empty())
}

fn planned(store: &Store, base: Option<Oid>, with_edits: bool) -> Result<Planned> {
    let repo = &store.git;
    if !writes_files(repo) {
        return Ok(Planned::default());
    }
    let shelf = Shelf::read(repo)?;
    let Some(head) = repo.refs().head()? else { return Ok(Planned::default()) };
    let base = base_or_default(repo, base)?;
    let recall = Recall::open(store, Some(head))?;
    let branch = repo.refs().branch()?.unwrap_or_default();
    let withdrawn = plan::withdrawn(&recall, &shelf, base)?;
    store.cache()?.reading(|| {
        let mut records = records_beyond(&recall, base, head)?;
        if with_edits {
            records.extend(plan::rewordings(&recall, &shelf)?);
        }
        let concerned = records.iter().flat_map(|record| record.ended().chain([record.id]));
        let due = concerned.flat_map(|id| shelf.paths_of(id)).map(str::to_owned).collect();
        Ok(Planned { changes: plan::changes(&recall, &shelf, records, &withdrawn, &branch)?, due })
    })
}

/// On the default branch there is no base, and everything is filed.
fn base_or_default(repo: &Repo, base: Option<Oid>) -> Result<Option<Oid>> {
    if base.is_some() || repo.refs().is_on_default_branch()? {
        return Ok(base);
    }
    Ok(repo.refs().default_branch()?.map(|(_, tip)| tip))
}

/// The records that [`finish`] would file for the first time.
pub fn unfiled(store: &Store, base: Option<Oid>) -> Result<Vec<Decision>> {
    let repo = &store.git;
    let Some(head) = repo.refs().head()? else { return Ok(Vec::new()) };
    let shelf = Shelf::read(repo)?;
    let recall = Recall::open(store, Some(head))?;
    let mut records = records_beyond(&recall, base_or_default(repo, base)?, head)?;
    records.retain(|record| !shelf.has(record.id));
    Ok(records)
}

/// The records that deserve a file, of the commits that `tip` has and `base` lacks.
fn records_beyond(recall: &Recall, base: Option<Oid>, tip: Oid) -> Result<Vec<Decision>> {
    let commits = match base {
        Some(base) => recall.store.git.graph().difference(&[base], &[tip])?.gained,
        None => recall.lists().decided_commits()?,
    };
    let lessons = Filter { all: true, kind: Some(Kind::Lesson) };
    let mut records = recall.lists().on_commits(&commits, &Filter { all: true, kind: None })?;
    records.extend(recall.lists().on_commits(&commits, &lessons)?);
    let retirements = recall.lists().retirements_on(&commits)?;
    // What someone deleted is not written again.
    let deletions = retirements.iter().filter(|it| it.is_deletion_of_a_file());
    let deleted: HashSet<_> = deletions.map(|it| it.id).collect();
    records.retain(|it| it.ended_by.as_ref().is_none_or(|ending| !deleted.contains(&ending.id)));
    records.extend(retirements);
    Ok(records)
}

/// How many of the records that pushing `tip` would bring lack an up-to-date file in it.
/// The cost follows those commits, and no file is read.
/// `previous` is where the remote had the branch before this push.
pub fn behind(store: &Store, tip: Oid, previous: Option<Oid>) -> Result<usize> {
    let repo = &store.git;
    if is_kept_apart(repo) || !writes_files(repo) {
        return Ok(0);
    }
    let base = match repo.refs().default_branch()? {
        Some((_, default)) if default != tip => Some(default),
        _ => previous,
    };
    let (recall, view, cache) =
        (Recall::open(store, Some(tip))?, store.reachable(Some(tip))?, store.cache()?);
    let mut behind = 0;
    for record in records_beyond(&recall, base, tip)? {
        if !plan::needs_a_file(store, &record)? {
            continue;
        }
        let mut wordings = cache.records(record.id)?;
        wordings.retain(|&(slot, _)| view.has(slot));
        let has_its_words = wordings.iter().any(|(_, filed)| filed.amended == record.amended);
        let is_filed = match record.confirmed_on {
            Some(date) => {
                (has_its_words || record.amended.is_none())
                    && recall.has_filed_confirmation(record.id, date)?
            }
            None => has_its_words,
        };
        behind += usize::from(!is_filed);
    }
    Ok(behind)
}

/// Takes forgotten records out of the work tree's files and every worktree's summary.
/// Returns the paths changed.
pub fn erase(store: &Store, ids: &[Id]) -> Result<Vec<String>> {
    if store.git.work_dir().is_err() {
        return Ok(Vec::new());
    }
    let shelf = Shelf::read_what_can_be(&store.git)?;
    let mut changes = plan::removals(&shelf, ids);
    changes.extend(plan::revivals(&Recall::open(store, None)?, &shelf, ids)?);
    plan::apply(&store.git, &changes)?;
    let summary = summary::derive_again(store)?.then(|| summary::PATH.to_owned());
    let mut paths: Vec<_> = changes.into_iter().map(|change| change.path).chain(summary).collect();
    for other in store.git.work_tree().other_worktrees()? {
        let path = other.work_dir()?.join(summary::PATH).display().to_string();
        paths.extend(summary::derive_again(&Store::from(other))?.then_some(path));
    }
    Ok(paths)
}
