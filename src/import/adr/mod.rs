//! Imports architecture decision records, as people really write them.
//!
//! [`folder`] and [`document`] read the files, [`plan`] compares them with what was imported
//! before, and [`place`] stores the difference. [`follow`] does the same for each later commit.

mod definitions;
mod document;
mod fields;
mod folder;
mod follow;
#[cfg(test)]
mod fuzz;
mod markup;
mod mentions;
mod name;
mod observations;
mod options;
mod outline;
mod parts;
mod place;
mod plan;
mod references;
mod succession;
mod title;

use foldhash::HashMap;
use miette::{Diagnostic, Result};
use regex::Regex;
use thiserror::Error;

pub use folder::{can_read, find_folder};
pub use follow::{follow, follow_imported, follow_range, is_behind};

use super::Imported;
use crate::git::Repo;
use crate::model::Oid;
use crate::store::Store;
use folder::{Found, Version};
use place::Dated;
use plan::Plan;

#[derive(Debug, Error, Diagnostic)]
#[error("{0} has no files that git tracks or would track")]
#[diagnostic(help("give the folder that holds the ADRs; ignored files are not read"))]
struct Empty(String);

/// Imports the ADRs at or under a path of the repository, and follows them from here on.
pub fn import(store: &Store, path: &str, progress: &(dyn Fn(usize) + Sync)) -> Result<Imported> {
    let _lock = store.lock()?;
    let repo = &store.git;
    let files = Version::WorkTree.files(repo, path)?;
    if files.is_empty() {
        return Err(Empty(path.to_owned()).into());
    }
    let mut report = Imported::default();
    let found = folder::read(repo, Version::WorkTree, &files, &mut report)?;
    let has_adrs = !found.is_empty();
    let plan = Plan::make(store, Version::WorkTree, path, found, &|_| true, &mut report)?;
    let head = repo.refs().head()?;
    let dated = with_commits(repo, head, path, plan)?;
    place::save(store, head, dated, progress, &mut report)?;
    if has_adrs {
        follow::start(store, path)?;
    }
    Ok(report)
}

/// A new ADR belongs to the commit that added it, and a change to the last that touched its file.
fn with_commits(repo: &Repo, head: Option<Oid>, path: &str, plan: Plan) -> Result<Dated> {
    let mut dated = Dated::default();
    if plan.new.is_empty() && plan.endings.is_empty() {
        return Ok(dated);
    }
    let mut histories = match head {
        Some(head) => repo.graph().file_histories(head, path)?,
        None => HashMap::default(),
    };
    for file in repo.work_tree().dirty(&[if path.is_empty() { "." } else { path }])? {
        histories.remove(&file.path);
    }
    let entries = plan.new.iter().map(|(_, adr)| adr).filter(|adr| adr.shares_file);
    let entries_added = match head {
        Some(head) => first_commits(repo, head, entries.collect())?,
        None => HashMap::default(),
    };
    for (id, adr) in plan.new {
        let commit = histories.get(&adr.file).map(|history| {
            if adr.record.replaces.is_some() {
                history.changed
            } else if adr.shares_file {
                entries_added.get(&adr.address()).copied().unwrap_or(history.changed)
            } else {
                history.added
            }
        });
        dated.new.push((id, adr, commit));
    }
    // A deletion that is not committed yet is followed when it is.
    for record in plan.endings {
        if let Some(history) = record.source.file.as_ref().and_then(|file| histories.get(file)) {
            dated.endings.push((record, history.changed));
        }
    }
    Ok(dated)
}

/// By address, the commit in which each entry's title first stood in its file.
fn first_commits(repo: &Repo, head: Oid, entries: Vec<&Found>) -> Result<HashMap<String, Oid>> {
    let mut by_file = HashMap::<&str, Vec<&Found>>::default();
    for entry in entries {
        by_file.entry(&entry.file).or_default().push(entry);
    }
    let mut commits = HashMap::default();
    for (file, mut unseen) in by_file {
        for commit in repo.graph().commits_changing(head, &[], file)? {
            let bytes = repo.objects().file_at(commit, file)?.unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            for entry in unseen.extract_if(.., |entry| text.contains(&entry.record.title)) {
                commits.insert(entry.address(), commit);
            }
        }
    }
    Ok(commits)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}
