//! The commits of a range that change an overridden decision's lines.

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::Serialize;

use super::commits::ReviewedCommit;
use super::overridden::Overridden;
use crate::git::Repo;
use crate::model::lines::{self, LineHash};
use crate::model::{FileChange, MatchState, Oid};

#[derive(Debug, Serialize)]
pub struct Override {
    #[serde(flatten)]
    pub overridden: Overridden,
    /// Oldest first.
    pub by: Vec<Oid>,
}

/// What one commit took out of one file.
struct Removal {
    commit: Oid,
    /// The file's path before the range.
    first_path: String,
    lines: HashSet<LineHash>,
    deletes_file: bool,
}

/// `commits` come oldest first, and `net` is the change of the whole range.
pub fn find(
    repo: &Repo,
    overridden: Vec<Overridden>,
    commits: &[ReviewedCommit],
    net: &[FileChange],
) -> Result<Vec<Override>> {
    if overridden.is_empty() || commits.len() == 1 {
        let by: Vec<_> = commits.iter().map(|commit| commit.id).collect();
        let with_commit = |overridden| Override { overridden, by: by.clone() };
        return Ok(overridden.into_iter().map(with_commit).collect());
    }
    let changes: HashMap<_, _> = net.iter().map(|change| (&*change.path, change)).collect();
    let changes_in = |overridden: &Overridden| -> Vec<&FileChange> {
        let files = overridden.excerpts.hunks.chunk_by(|a, b| a.path == b.path);
        files.filter_map(|hunks| changes.get(&*hunks[0].path).copied()).collect()
    };
    let paths = overridden.iter().flat_map(changes_in).map(FileChange::old_path);
    let removals = removals(repo, commits, paths)?;
    let mut found = Vec::new();
    for overridden in overridden {
        let mut by = HashSet::default();
        for change in changes_in(&overridden) {
            let mut lost = lost_lines(&overridden, change);
            for removal in removals.iter().filter(|it| it.first_path == change.old_path()) {
                let before = lost.len();
                lost.retain(|line| !removal.lines.contains(line));
                if lost.len() < before || (removal.deletes_file && change.new_blob.is_none()) {
                    by.insert(removal.commit);
                }
            }
        }
        let by = commits.iter().map(|commit| commit.id).filter(|id| by.contains(id)).collect();
        found.push(Override { overridden, by });
    }
    Ok(found)
}

/// What the commits removed from some files, oldest first.
fn removals<'a>(
    repo: &Repo,
    commits: &[ReviewedCommit],
    paths: impl Iterator<Item = &'a str>,
) -> Result<Vec<Removal>> {
    let mut changed = repo.in_parallel(commits, |repo, commit| {
        Ok((commit.id, repo.diffs().changed_files(&repo.objects().commit(commit.id)?)?))
    })?;
    // Each name that one of the files has in the range, with the name that it had before.
    let mut first_paths: HashMap<_, _> = paths.map(|it| (it.to_owned(), it.to_owned())).collect();
    for (_, files) in &mut changed {
        if files.iter().any(|file| file.new.is_none() && first_paths.contains_key(&file.path)) {
            let come_or_go = files.iter().filter(|file| file.old.is_none() || file.new.is_none());
            for change in repo.diffs().with_renames(come_or_go.cloned().collect())? {
                if let Some(first_path) =
                    change.renamed_from.and_then(|old| first_paths.get(&old).cloned())
                {
                    first_paths.insert(change.file.path, first_path);
                }
            }
        }
        files.retain(|file| first_paths.contains_key(&file.path));
    }
    let removals = repo.in_parallel(&changed, |repo, (commit, files)| {
        let mut removals = Vec::new();
        for change in repo.diffs().each_change(&repo.objects().commit(*commit)?, files.clone())? {
            let change = change?;
            let Some(first_path) = first_paths.get(change.old_path()) else { continue };
            let moved: HashSet<_> = change.added().into_iter().collect();
            removals.push(Removal {
                commit: *commit,
                first_path: first_path.clone(),
                lines: change.removed().into_iter().filter(|line| !moved.contains(line)).collect(),
                deletes_file: change.new_blob.is_none(),
            });
        }
        Ok(removals)
    })?;
    Ok(removals.into_iter().flatten().collect())
}

/// The decision's lines that the change removes. A line that the file has twice could point at
/// the wrong commit, so such lines count only where there are no others.
fn lost_lines(overridden: &Overridden, change: &FileChange) -> Vec<LineHash> {
    let hashes = lines::hashes(&change.old);
    let mut lost = Vec::new();
    for place in &overridden.decision.matches {
        if place.path != change.old_path() || place.state == MatchState::File {
            continue;
        }
        let own = place.lines().indexes();
        for hunk in &change.hunks {
            let shared = own.start.max(hunk.old.start)..own.end.min(hunk.old.end);
            lost.extend(hashes.get(shared).unwrap_or_default());
        }
    }
    let mut counts = HashMap::<LineHash, usize>::default();
    for &hash in &hashes {
        *counts.entry(hash).or_default() += 1;
    }
    if lost.iter().any(|line| counts[line] == 1) {
        lost.retain(|line| counts[line] == 1);
    }
    lost
}
