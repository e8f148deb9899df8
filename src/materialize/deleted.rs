//! Retires a decision from the commit in which someone deletes its file.
//!
//! The retirement is a record, so that it outlives a squash in which the file never shows. Its id
//! comes from the commit alone, so clones that see the same deletion add the same record.

use miette::Result;

use crate::attach::{self, Place};
use crate::git::{Commit, Repo};
use crate::model::madr::{self, FOLDER};
use crate::model::revert::Claim;
use crate::model::{Decision, Id, Oid, Record, Source};
use crate::recall::Recall;
use crate::store::{Memos, Store};

const FOLLOWED: &str = "followed for deleted decision files";
/// More commits than this are left to git, which skips those that leave the folder alone.
const MOST_READ: usize = 256;

/// Looks at the commits that HEAD has gained since the last call. Returns what it retired.
pub fn follow_deletions(store: &Store) -> Result<Vec<Decision>> {
    let repo = &store.git;
    let Some(head) = repo.refs().head()? else { return Ok(Vec::new()) };
    if store.ledger_tip()?.is_none() || !follows_deletions(repo) {
        return Ok(Vec::new());
    }
    let last = store.memo::<Oid>(FOLLOWED, |&tip| tip == head || repo.objects().has(tip))?;
    if last == Some(head) || store.is_read_only()? {
        return Ok(Vec::new());
    }
    let mut retired = Vec::new();
    for (commit, path, id) in deletions(repo, last, head)? {
        retired.extend(retire(store, &commit, path, id)?);
    }
    let memos = Memos::default();
    memos.add(FOLLOWED.to_owned(), &head);
    store.save_memos(&memos);
    Ok(retired)
}

/// Whether [`follow_deletions`] might retire a decision that this store knows. It writes nothing.
pub fn has_deletions_to_follow(store: &Store) -> Result<bool> {
    let repo = &store.git;
    let Some(head) = repo.refs().head()?.filter(|_| follows_deletions(repo)) else {
        return Ok(false);
    };
    let recall = Recall::open(store, None)?;
    for (commit, _, id) in deletions(repo, None, head)? {
        if in_force_without_file(&recall, id)?.is_some()
            && store.by_key(key_of_retirement(id, commit.id))?.is_none()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn follows_deletions(repo: &Repo) -> bool {
    super::writes_files(repo) && !repo.refs().is_rebasing()
}

/// Each decision whose file was deleted after `last`, with the commit and the file. Oldest first.
fn deletions(repo: &Repo, last: Option<Oid>, head: Oid) -> Result<Vec<(Commit, String, Id)>> {
    let mut found = Vec::new();
    for commit in suspects(repo, last, head)? {
        let commit = repo.objects().commit(commit)?;
        for (path, id) in deleted_by(repo, &commit)? {
            found.push((commit.clone(), path, id));
        }
    }
    Ok(found)
}

/// The commits that may have deleted a file, oldest first.
fn suspects(repo: &Repo, last: Option<Oid>, head: Oid) -> Result<Vec<Oid>> {
    if let Some(last) = last {
        let mut gained = repo.graph().difference(&[last], &[head])?.gained;
        if gained.len() <= MOST_READ {
            gained.reverse();
            return Ok(gained);
        }
    }
    // A project without decision files is spared the walk.
    if folder_at(repo, head)?.is_none() {
        return Ok(vec![head]);
    }
    repo.graph().commits_changing(head, last.as_slice(), FOLDER)
}

fn folder_at(repo: &Repo, commit: Oid) -> Result<Option<Oid>> {
    let entry = repo.objects().entry(repo.objects().tree_of(commit)?, FOLDER)?;
    Ok(entry.filter(|entry| entry.is_folder).map(|entry| entry.id))
}

/// The documents whose deletion by a commit passes judgement on them, with their decisions.
fn deleted_by(repo: &Repo, commit: &Commit) -> Result<Vec<(String, Id)>> {
    let &[parent] = &commit.parents[..] else { return Ok(Vec::new()) };
    let Some(before) = folder_at(repo, parent)? else { return Ok(Vec::new()) };
    let after = folder_at(repo, commit.id)?;
    let mut changes = repo.diffs().tree_changes(Some(before), after)?;
    changes.retain(|change| change.new.is_none() && madr::is_named_as_document(&change.path));
    // Removing the folder gives up files, and reverting `finish` takes them back.
    let is_giving_up = after.is_none() && changes.len() > 1;
    if is_giving_up || commit.subject() == super::MESSAGE || Claim::of(&commit.message).is_some() {
        return Ok(Vec::new());
    }
    let mut deleted = Vec::new();
    for change in changes {
        let Some(blob) = change.old else { continue };
        for filed in madr::read(&change.path, &repo.objects().blob(blob)?).records {
            deleted.push((format!("{FOLDER}/{}", change.path), filed.id));
        }
    }
    Ok(deleted)
}

/// The decision, if it is in force at a revision that has no file for it.
fn in_force_without_file(recall: &Recall<'_>, id: Id) -> Result<Option<Decision>> {
    let Ok(decision) = recall.decision(id) else { return Ok(None) };
    let cache = recall.store.cache()?;
    // A file that moved still counts, and a rewording has a file of its own.
    let history = recall.store.reachable(recall.tip())?;
    let is_filed = cache.records(id)?.iter().any(|&(slot, _)| history.has(slot));
    if is_filed
        || cache.is_reworded(id)?
        || decision.commits.is_empty()
        || !decision.status.in_force()
    {
        return Ok(None);
    }
    Ok(Some(decision))
}

fn key_of_retirement(id: Id, commit: Oid) -> Id {
    Source::key_of(&["deleted file", &id.to_string(), &commit.to_string()])
}

fn retire(store: &Store, commit: &Commit, path: String, id: Id) -> Result<Option<Decision>> {
    let recall = Recall::open(store, Some(commit.id))?;
    let Some(decision) = in_force_without_file(&recall, id)? else { return Ok(None) };
    let key = key_of_retirement(id, commit.id);
    let record = Record {
        nonce: key.short(),
        kind: decision.kind,
        title: format!("Retire: {}", decision.title),
        why: format!("Its file was deleted: {}", commit.subject()),
        author: Some(commit.author.clone()),
        date: chrono::DateTime::from_timestamp(commit.authored, 0),
        source: Source { file: Some(path), key: Some(key), ..Source::default() },
        retires: Some(id),
        ..Record::default()
    };
    let recorded = attach::record_on(store, vec![(record, commit.id, Place::Nowhere)], &|| ())?;
    Ok(recorded[0].new.then_some(decision))
}
