//! A line whose history is worth asking for, to show a newcomer.

use miette::Result;

use super::message;
use crate::git::{Commit, Repo};
use crate::model::lines;
use crate::model::paths::{Class, classify};
use crate::model::{LineRange, Oid, Target};
use crate::track::diff;

const COMMITS_TRIED: usize = 100;
const FILES_TRIED: usize = 5;

/// A line of HEAD that a recent commit added, by choice one of source code with a reason.
pub fn example(repo: &Repo) -> Result<Option<Target>> {
    let Some(head) = repo.refs().head()? else { return Ok(None) };
    let boundary = repo.objects().shallow_boundary()?;
    let mut commits = Vec::new();
    repo.graph().each_ancestor(head, |commit| {
        commits.push(commit);
        Ok(commits.len() < COMMITS_TRIED)
    })?;
    commits.retain(|commit| commit.parents.len() < 2 && !boundary.contains(&commit.id));
    commits.sort_by_cached_key(|commit| message::body(&commit.message).is_empty());
    for is_wanted in [|class| class == Class::Source, |class: Class| !class.is_inert()] {
        for commit in &commits {
            if let Some(target) = surviving_line(repo, commit, head, is_wanted)? {
                return Ok(Some(target));
            }
        }
    }
    Ok(None)
}

fn surviving_line(
    repo: &Repo,
    commit: &Commit,
    head: Oid,
    is_wanted: fn(Class) -> bool,
) -> Result<Option<Target>> {
    let objects = repo.objects();
    for &commit in commit.parents.iter().chain([&commit.id]) {
        if !objects.has(objects.tree_of(commit)?) {
            return Ok(None);
        }
    }
    let mut files = repo.diffs().changed_files(commit)?;
    files.retain(|file| !file.is_submodule && is_wanted(classify(&file.path)));
    for file in files.into_iter().take(FILES_TRIED) {
        let Some(blob) = file.new else { continue };
        if objects.blob_at(objects.tree_of(head)?, &file.path)? != Some(blob) {
            continue;
        }
        let old = file.old.map_or(Ok(Some(Vec::new())), |blob| objects.local_text(blob))?;
        let (Some(old), Some(new)) = (old, objects.local_text(blob)?) else { continue };
        let hashes = lines::hashes(&new);
        let added = diff::between_texts(&old, &new).into_iter().flat_map(|hunk| hunk.new);
        if let Some(index) = added.rev().max_by_key(|&index| hashes[index].weight())
            && hashes[index].is_telling()
        {
            let lines = Some(LineRange::from_indexes(index..index + 1));
            return Ok(Some(Target { path: file.path, lines }));
        }
    }
    Ok(None)
}
