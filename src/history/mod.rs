//! Which commits explain a line, where no one recorded a decision. `docs/history.md` has the rules.
//!
//! All of it is derived from commits, and none of it enters the ledger.

mod crossing;
mod example;
mod lines;
mod meaning;
mod message;
mod record;
mod reverts;
mod search;
mod tokens;
mod trace;
mod uncommitted;
mod untouched;

use std::time::Duration;

use miette::Result;
use serde::Serialize;

pub use example::example;
pub use lines::behind;
pub use message::Told;
pub use record::record_of;
pub use reverts::{Edit, Retried, Reverts};
pub use search::{Searching, for_task, search};

use crate::git::{Commit, Repo};
use crate::model::{Decision, Mechanism, Oid};
use crate::os::files::Lock;
use crate::store::Store;

const MOST_ENTRIES: usize = 5;

/// The same for the terminal, JSON and MCP.
#[derive(Debug, Default, Serialize)]
pub struct History {
    /// Best first.
    #[serde(rename = "history")]
    pub entries: Vec<Entry>,
    /// Newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
    #[serde(rename = "history_cut", skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
}

impl History {
    /// Leaves out the commits whose messages some of the decisions were imported from.
    pub fn without_repeats_of(mut self, decisions: &[Decision]) -> Self {
        for imported in decisions.iter().filter(|it| it.source.mechanism == Mechanism::Trailer) {
            self.entries.retain(|entry| !imported.commits.contains(&entry.told.commit));
        }
        self
    }
}

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub told: Told,
    /// A commit that a search found has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// It edited the lines and kept their meaning.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refactoring: bool,
    /// The commit that this one reverted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tried: Option<Told>,
    /// The merge that brought a commit which has no body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge: Option<Told>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Introduced,
    Changed,
    Reverted,
}

#[derive(Debug, Serialize)]
pub struct Move {
    pub commit: Oid,
    pub subject: String,
    /// The file that the lines were in before.
    pub from: String,
}

/// Why there may be more to tell than this clone can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cut {
    Shallow,
    Partial,
}

impl Cut {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Shallow => {
                "This clone is shallow, and lacks older history. `git fetch --unshallow` brings it."
            }
            Self::Partial => {
                "This clone lacks older versions of files. `git fetch --refetch --no-filter` brings them."
            }
        }
    }
}

impl Entry {
    fn of(commit: &Commit, role: Option<Role>) -> Self {
        Self { told: commit.into(), role, refactoring: false, tried: None, merge: None }
    }

    fn of_revert(repo: &Repo, revert: Oid, tried: Oid) -> Result<Self> {
        Ok(Self {
            told: Told::of_revert(&repo.shown_commit(revert)?),
            role: Some(Role::Reverted),
            refactoring: false,
            tried: Some(Told::from(&repo.shown_commit(tried)?)),
            merge: None,
        })
    }

    /// What the commit did, as the start of a sentence that goes on with its id.
    pub fn verb(&self) -> &'static str {
        match self.role {
            Some(Role::Introduced) => "Introduced in",
            Some(Role::Changed) if self.refactoring => "Reworked in",
            Some(Role::Changed) => "Changed in",
            Some(Role::Reverted) => "Reverted in",
            None => "Commit",
        }
    }
}

/// Whether indexing the history takes long enough to be done ahead of the first question.
pub fn is_long(repo: &Repo) -> Result<bool> {
    const SHORT: usize = 1000;
    let mut commits = 0;
    if let Some(head) = repo.refs().head()? {
        repo.graph().walk_since(&[head], 0, |_, _| {
            commits += 1;
            commits <= SHORT
        })?;
    }
    Ok(commits > SHORT)
}

/// Whether the history has been indexed, and HEAD has moved since.
pub fn has_outgrown_index(store: &Store) -> Result<bool> {
    let Some(indexed) = search::indexed_tip(store) else { return Ok(false) };
    Ok(store.git.refs().head()?.is_some_and(|head| head != indexed))
}

/// Brings the indexes of messages and of reverts up to HEAD, so that no question has to.
pub fn index(store: &Store) -> Result<()> {
    let Ok(_lock) = indexing_lock(store) else { return Ok(()) };
    let mut indexed = None;
    // Whoever moves HEAD meanwhile starts no second run.
    while let Some(head) = store.git.refs().head()?
        && indexed != Some(head)
    {
        Reverts::at(store, head)?;
        search::index(store, head)?;
        indexed = Some(head);
    }
    Ok(())
}

/// Also true where no index can be written.
pub fn is_being_indexed(store: &Store) -> bool {
    indexing_lock(store).is_err()
}

fn indexing_lock(store: &Store) -> Result<Lock> {
    Lock::acquire(&store.folder().join("cache/indexing.lock"), Duration::ZERO)
}
