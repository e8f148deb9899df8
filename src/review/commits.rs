//! Each commit's decisions, beside the hunks that they explain.

use std::borrow::Cow;
use std::ops::Range;

use chrono::{DateTime, Utc};
use foldhash::HashMap;
use miette::Result;
use serde::Serialize;

use super::excerpt::{Excerpts, Side};
use crate::git::{Commit, Repo};
use crate::model::target::is_within;
use crate::model::{Anchor, FileChange, Id, Oid, Span, lines, madr};
use crate::text::one_line;
use crate::track::Block;
use crate::track::find::{Haystack, Trust};

#[derive(Debug, Serialize)]
pub struct ReviewedCommit {
    pub id: Oid,
    pub subject: String,
    pub author: String,
    pub date: Option<DateTime<Utc>>,
    pub explained: Vec<Explained>,
}

/// Hunks, with all the decisions that are about just those.
#[derive(Debug, Serialize)]
pub struct Explained {
    pub decisions: Vec<Id>,
    #[serde(flatten)]
    pub excerpts: Excerpts,
}

/// The decisions on each commit, with their anchors there.
pub type Anchored = HashMap<Oid, Vec<(Id, Vec<Anchor>)>>;

/// Changes by their path, old blob and new blob.
type Known<'a> = HashMap<(&'a str, Option<Oid>, Option<Oid>), &'a FileChange>;

/// Only the files that decisions are anchored in are read, so most commits cost next to nothing.
/// Nor is a file read again whose change is the same in `net`, the change of the whole range.
pub fn explain(
    repo: &Repo,
    commits: &[Oid],
    anchored: &Anchored,
    net: &[FileChange],
) -> Result<Vec<ReviewedCommit>> {
    let net: Known<'_> = net
        .iter()
        .map(|change| ((&*change.path, change.old_blob, change.new_blob), change))
        .collect();
    // Newest first, because packs store old versions as changes to new ones.
    let newest_first: Vec<_> = commits.iter().rev().copied().collect();
    let explained = repo.in_parallel(&newest_first, |repo, &id| {
        let commit = repo.objects().commit(id)?;
        let explained = match anchored.get(&id) {
            Some(anchored) => explain_one(repo, &commit, anchored, &net)?,
            None if only_writes_decision_files(repo, &commit)? => return Ok(None),
            None => Vec::new(),
        };
        Ok(Some(ReviewedCommit {
            id,
            subject: one_line(commit.subject()),
            author: one_line(&repo.author_of(&commit)),
            date: DateTime::from_timestamp(commit.authored, 0),
            explained,
        }))
    })?;
    Ok(explained.into_iter().rev().flatten().collect())
}

/// As `finish` does. The report has those decisions already, on the commits that they explain.
fn only_writes_decision_files(repo: &Repo, commit: &Commit) -> Result<bool> {
    let &[parent] = &commit.parents[..] else { return Ok(false) };
    let has_folder =
        |tree| -> Result<_> { Ok(repo.objects().entry(tree, madr::FOLDER)?.is_some()) };
    if !has_folder(commit.tree)? && !has_folder(repo.objects().tree_of(parent)?)? {
        return Ok(false);
    }
    let files = repo.diffs().changed_files(commit)?;
    let is_ours = |path: &str| is_within(path, madr::FOLDER) || is_within(path, ".snowball");
    Ok(!files.is_empty() && files.iter().all(|file| is_ours(&file.path)))
}

fn explain_one(
    repo: &Repo,
    commit: &Commit,
    anchored: &[(Id, Vec<Anchor>)],
    known: &Known<'_>,
) -> Result<Vec<Explained>> {
    let all_anchors = || anchored.iter().flat_map(|(_, anchors)| anchors);
    let mut files = repo.diffs().changed_files(commit)?;
    // A deleted file may be where an anchored one came from.
    files.retain(|file| {
        file.new.is_none() || all_anchors().any(|anchor| is_within(&file.path, &anchor.path))
    });
    let mut changes = Vec::new();
    files.retain(|file| {
        let is_edit = commit.parents.len() == 1 && file.old.is_some() && file.new.is_some();
        let same = known.get(&(&*file.path, file.old, file.new)).filter(|_| is_edit);
        changes.extend(same.map(|&change| Cow::Borrowed(change)));
        same.is_none()
    });
    for change in repo.diffs().each_change(commit, files)? {
        changes.push(Cow::Owned(change?));
    }
    // A decision may explain lines that its commit left alone.
    for anchor in all_anchors().filter(|anchor| anchor.spans.iter().any(|span| span.len > 0)) {
        if !changes.iter().any(|change| change.path == anchor.path)
            && let Some(text) = repo.objects().file_at(commit.id, &anchor.path)?
        {
            let (path, new_blob) = (anchor.path.clone(), Some(repo.objects().blob_id(&text)?));
            changes.push(Cow::Owned(FileChange {
                path,
                new_blob,
                new: text,
                ..FileChange::default()
            }));
        }
    }
    let mut groups: Vec<Explained> = Vec::new();
    for (id, anchors) in anchored {
        let mut excerpts = Excerpts::default();
        for anchor in anchors {
            for change in changes.iter().filter(|change| is_within(&change.path, &anchor.path)) {
                excerpts.add(change, Side::New, &ranges(anchor, change));
            }
        }
        match groups.iter_mut().find(|group| group.excerpts == excerpts) {
            Some(group) => group.decisions.push(*id),
            None => groups.push(Explained { decisions: vec![*id], excerpts }),
        }
    }
    groups.sort_by_key(|group| {
        let first = group.excerpts.hunks.first();
        first.map(|hunk| (hunk.path.clone(), hunk.lines[0].number()))
    });
    Ok(groups)
}

/// The anchor's lines; of one that names no lines, all that the commit changed.
fn ranges(anchor: &Anchor, change: &FileChange) -> Vec<Range<usize>> {
    if anchor.spans.iter().all(|span| span.len == 0) {
        return change.hunks.iter().map(|hunk| hunk.new.clone()).collect();
    }
    if anchor.blob == change.new_blob {
        return anchor.spans.iter().map(Span::indexes).collect();
    }
    // A decision file's line numbers may be those of another version.
    let file = Haystack::new(&lines::hashes(&change.new));
    let find = |block: &Block| file.exact(block, &file.find_one(block, Trust::Descendant));
    crate::model::anchor::runs(
        anchor.blocks().iter().flat_map(find).collect::<std::collections::BTreeSet<_>>(),
    )
}
