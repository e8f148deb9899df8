//! Keeps imported ADRs in step with their files, one commit at a time.
//!
//! Ids come from the text alone, so clones that follow the same commits add the same records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use miette::{IntoDiagnostic, Result};
use serde::{Deserialize, Serialize};

use super::folder::{self, Version};
use super::mentions::file_name;
use super::place::{self, Dated};
use super::plan::{Plan, imported_files};
use crate::attach;
use crate::git::Repo;
use crate::import::Imported;
use crate::model::Oid;
use crate::model::target::is_within;
use crate::os::files;
use crate::store::Store;

/// Each branch adds a tip. Forgetting an old one only means that its commits are read again.
const MOST_TIPS: usize = 64;

/// By imported path.
type Followed = BTreeMap<String, Progress>;

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// HEAD at the import. Older text in its history must never take the place of newer.
    imported_at: Vec<Oid>,
    /// Tips whose history has been followed.
    tips: Vec<Oid>,
    /// The path's tree or blob when last looked at.
    object: Option<Oid>,
}

impl Progress {
    fn is_behind(&self, repo: &Repo, head: Oid, path: &str) -> Result<bool> {
        if object_at(repo, head, path)? != self.object {
            return Ok(true);
        }
        if self.tips.contains(&head) || self.imported_at.contains(&head) {
            return Ok(false);
        }
        // Another branch may have made the same change.
        match repo.objects().commit(head)?.parents.first() {
            Some(&parent) => Ok(object_at(repo, parent, path)? != self.object),
            None => Ok(false),
        }
    }
}

/// Whether [`follow`] has work. That costs one small file and a look into two trees.
pub fn is_behind(store: &Store) -> Result<bool> {
    let repo = &store.git;
    let followed = load(store)?;
    if followed.is_empty() {
        return Ok(false);
    }
    let Some(head) = repo.refs().head()? else { return Ok(false) };
    for (path, progress) in &followed {
        if progress.is_behind(repo, head, path)? {
            // A rebase's commits are provisional.
            return Ok(!repo.refs().is_rebasing());
        }
    }
    Ok(false)
}

/// Brings in what commits have done to imported ADRs since the last call.
pub fn follow(store: &Store) -> Result<Imported> {
    let repo = &store.git;
    let mut report = Imported::default();
    if !is_behind(store)? || store.is_read_only()? {
        return Ok(report);
    }
    let Some(head) = repo.refs().head()? else { return Ok(report) };
    let _lock = store.lock()?;
    let mut followed = load(store)?;
    let mut paths: Vec<_> = followed.keys().cloned().collect();
    while let Some(path) = paths.pop() {
        let progress = followed.entry(path.clone()).or_default();
        let bases = [&progress.imported_at[..], &progress.tips].concat();
        let mut moves = Vec::new();
        for commit in repo.graph().commits_changing(head, &bases, &path)? {
            match moved_to(repo, commit, &path)? {
                Some(new_path) => moves.push((new_path, commit)),
                None => follow_commit(store, commit, &path, &mut report)?,
            }
        }
        progress.object = object_at(repo, head, &path)?;
        progress.tips.retain(|&tip| tip != head);
        progress.tips.insert(0, head);
        progress.tips.truncate(MOST_TIPS);
        for (new_path, commit) in moves {
            if !followed.contains_key(&new_path) {
                let imported_at = repo.objects().commit(commit)?.parents;
                followed.insert(new_path.clone(), Progress { imported_at, ..Progress::default() });
                paths.push(new_path);
            }
        }
    }
    save(store, &followed)?;
    Ok(report)
}

/// Follows a path from HEAD on.
pub fn start(store: &Store, path: &str) -> Result<()> {
    start_at(store, path, store.git.refs().head()?)
}

fn start_at(store: &Store, path: &str, commit: Option<Oid>) -> Result<()> {
    let _lock = store.lock()?;
    let mut followed = load(store)?;
    if followed.keys().any(|known| known != path && is_within(path, known)) {
        return Ok(());
    }
    followed.retain(|known, _| known == path || !is_within(known, path));
    let progress = followed.entry(path.to_owned()).or_default();
    if let Some(commit) = commit
        && !progress.imported_at.contains(&commit)
    {
        progress.imported_at.push(commit);
        progress.object = object_at(&store.git, commit, path)?;
    }
    save(store, &followed)
}

/// Follows the ADRs that another clone imported, from HEAD on.
pub fn follow_imported(store: &Store) -> Result<()> {
    follow_imported_from(store, None)
}

/// In a clone that was never set up, such as a CI job's, brings in what the commits after `base`
/// did to imported ADRs. A contributor's own clone cannot publish that.
pub fn follow_range(store: &Store, base: Oid) -> Result<()> {
    if state_file(store).exists() || store.ledger_tip()?.is_none() || store.is_read_only()? {
        return Ok(());
    }
    follow_imported_from(store, Some(base))?;
    follow(store).map(drop)
}

/// Follows a folder if its name says that it is one of ADRs, and otherwise each file.
fn follow_imported_from(store: &Store, base: Option<Oid>) -> Result<()> {
    let files = imported_files(store)?;
    let paths: BTreeSet<_> =
        files.iter().map(|file| folder::adr_folder_of(file).unwrap_or(file)).collect();
    let _lock = store.lock()?;
    let followed = load(store)?;
    save(store, &followed)?;
    for path in paths.into_iter().filter(|path| !followed.contains_key(*path)) {
        match base {
            Some(base) if is_in_step(store, base, path)? => start_at(store, path, Some(base))?,
            _ => start(store, path)?,
        }
    }
    Ok(())
}

/// Whether the ledger has a commit's ADRs as they are there, and not as a later import found them.
fn is_in_step(store: &Store, commit: Oid, path: &str) -> Result<bool> {
    let plan = plan_at(store, commit, path, &|_| true, &mut Imported::default())?;
    Ok(plan.new.is_empty() && plan.elsewhere.is_empty() && plan.endings.is_empty())
}

fn plan_at(
    store: &Store,
    commit: Oid,
    path: &str,
    is_due: &dyn Fn(&str) -> bool,
    report: &mut Imported,
) -> Result<Plan> {
    let repo = &store.git;
    let version = Version::Commit(commit);
    let found = folder::read(repo, version, &version.files(repo, path)?, &mut Imported::default())?;
    Plan::make(store, version, path, found, is_due, report)
}

fn follow_commit(store: &Store, commit: Oid, path: &str, report: &mut Imported) -> Result<()> {
    // A branch that is older than the import has older text in the files that it left alone.
    let changed = changed_files(&store.git, commit)?;
    let is_due = |file: &str| {
        changed.contains(file)
            || folder::metadata_file(file).is_some_and(|it| changed.contains(&it))
    };
    let plan = plan_at(store, commit, path, &is_due, report)?;
    for id in plan.elsewhere {
        attach::attach(store, id, commit, Vec::new())?;
    }
    let dated = Dated {
        new: plan.new.into_iter().map(|(id, adr)| (id, adr, Some(commit))).collect(),
        endings: plan.endings.into_iter().map(|record| (record, commit)).collect(),
    };
    place::save(store, Some(commit), dated, &|_| (), report)
}

/// The files in which a commit differs from any of its parents.
fn changed_files(repo: &Repo, commit: Oid) -> Result<BTreeSet<String>> {
    let commit = repo.objects().commit(commit)?;
    let mut trees = Vec::new();
    for parent in commit.parents {
        trees.push(Some(repo.objects().tree_of(parent)?));
    }
    if trees.is_empty() {
        trees.push(None);
    }
    let mut changed = BTreeSet::new();
    for tree in trees {
        changed.extend(
            repo.diffs().tree_changes(tree, Some(commit.tree))?.into_iter().map(|it| it.path),
        );
    }
    Ok(changed)
}

/// Where a commit that removed the path put its files.
fn moved_to(repo: &Repo, commit: Oid, path: &str) -> Result<Option<String>> {
    if object_at(repo, commit, path)?.is_some() {
        return Ok(None);
    }
    let changes = repo.diffs().changed_files(&repo.objects().commit(commit)?)?;
    let removed =
        changes.iter().filter(|it| is_within(&it.path, path) && folder::can_read(&it.path));
    for old in removed {
        for new in changes.iter().filter(|change| change.old.is_none()) {
            let is_renamed = new.new == old.old || file_name(&new.path) == file_name(path);
            if old.path == path && is_renamed {
                return Ok(Some(new.path.clone()));
            }
            if old.path != path
                && let Some(folder) = new.path.strip_suffix(&old.path[path.len()..])
            {
                return Ok(Some(folder.to_owned()));
            }
        }
    }
    Ok(None)
}

fn object_at(repo: &Repo, commit: Oid, path: &str) -> Result<Option<Oid>> {
    let tree = repo.objects().tree_of(commit)?;
    if path.is_empty() {
        return Ok(Some(tree));
    }
    Ok(repo.objects().entry(tree, path)?.map(|entry| entry.id))
}

fn state_file(store: &Store) -> PathBuf {
    store.folder().join("followed.json")
}

/// A damaged file follows nothing, until `import` or `init` writes it again.
fn load(store: &Store) -> Result<Followed> {
    let Some(bytes) = files::read(&state_file(store))? else { return Ok(Followed::new()) };
    Ok(serde_json::from_slice(&bytes).inspect_err(|error| store.log(error)).unwrap_or_default())
}

fn save(store: &Store, followed: &Followed) -> Result<()> {
    files::replace(&state_file(store), &serde_json::to_vec(followed).into_diagnostic()?)
}
