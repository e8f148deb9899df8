//! Which harnesses were asked for, and which files have been changed for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use miette::{Diagnostic, IntoDiagnostic, Result};
use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::catalog::AIDER_CONTEXT;
use super::edit::Added;
use crate::os::files::{self, Lock};
use crate::setup::block;
use crate::store::Store;

#[derive(Debug, Error, Diagnostic)]
#[error("{} is damaged", path.display())]
#[diagnostic(help("delete it, then run `git snowball init --harness NAME` again"))]
struct Damaged {
    path: PathBuf,
    source: serde_json::Error,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub harnesses: BTreeMap<String, Scope>,
    /// `--memory-only` set `snowball.method`, and not the user.
    pub turned_method_off: bool,
    /// By the worktree's name in the git folder, which survives a move. The main one has none.
    pub worktrees: BTreeMap<String, Entries>,
}

/// By path from the top of the work tree.
pub type Entries = BTreeMap<String, Entry>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Hidden from git, and never in a tracked file.
    #[default]
    Personal,
    /// For the team to commit.
    Shared,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub scope: Scope,
    /// There was no such file before.
    pub created: bool,
    /// The file is all ours, and not the user's with a part of ours.
    pub whole: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Added,
}

impl Receipt {
    pub fn read(store: &Store) -> Result<Self> {
        let path = Self::path(store);
        let Some(bytes) = files::read(&path)? else { return Ok(Self::default()) };
        Ok(serde_json::from_slice(&bytes).map_err(|source| Damaged { path, source })?)
    }

    /// Runs `change` under a lock, and saves what it did even if it fails part of the way.
    pub fn update(store: &Store, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let path = Self::path(store);
        let _lock = Lock::acquire(&path.with_extension("lock"), Duration::from_secs(10))?;
        let mut receipt = Self::read(store)?;
        let changed = change(&mut receipt);
        receipt.worktrees.retain(|_, entries| !entries.is_empty());
        if receipt.is_empty() {
            files::remove(&path)?;
        } else {
            files::replace(&path, &serde_json::to_vec(&receipt).into_diagnostic()?)?;
        }
        let exclude = store.git.common_dir().join("info/exclude");
        block::write(&exclude, "harnesses", &receipt.exclusions())?;
        changed
    }

    pub fn is_empty(&self) -> bool {
        self.harnesses.is_empty() && self.worktrees.is_empty() && !self.turned_method_off
    }

    fn path(store: &Store) -> PathBuf {
        store.folder().join("harnesses.json")
    }

    /// The patterns that hide our personal files. All worktrees share them.
    fn exclusions(&self) -> String {
        let entries = || self.worktrees.values().flatten();
        let created = entries().filter(|(_, entry)| entry.created);
        let mut hidden: BTreeSet<&str> = created.map(|(path, _)| path.as_str()).collect();
        for (path, _) in entries().filter(|(_, entry)| entry.scope == Scope::Shared) {
            hidden.remove(path.as_str());
        }
        hidden.extend(self.harnesses.contains_key("aider").then_some(AIDER_CONTEXT));
        hidden.into_iter().map(|path| format!("/{path}\n")).collect()
    }
}
