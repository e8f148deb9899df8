//! The only module that names gix or runs git.
//!
//! gix does what is on a hot path. The git program does the network, and whatever gix lacks.

mod blame;
mod branches;
mod changes;
mod commit;
mod config;
mod delta;
mod diff;
mod facets;
mod file_log;
mod generated;
mod lineage;
mod loose;
mod mailmap;
mod message;
mod network;
mod new_objects;
mod objects;
mod open;
mod pack_index;
mod packs;
mod parallel;
mod path_filters;
mod paths;
mod program;
mod ranges;
mod ref_files;
mod reflog;
mod refs;
mod remote;
mod reverts;
mod running;
mod saved;
mod scan;
pub mod settings;
mod shared;
mod signing;
mod snapshot;
mod transfer;
mod values;
mod walk;
mod workspace;
mod worktrees;
mod write;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use miette::{Diagnostic, Result};
use thiserror::Error;

pub use commit::{Dirty, FileHistory};
pub use diff::TreeChange;
pub use facets::{Config, Diffs, Graph, Objects, Refs, Remotes, WorkTree};
pub use file_log::{AtPath, FileLog};
pub use generated::{Generated, RulesRead};
pub use lineage::Lineage;
pub use network::{Manner, RefUpdate, Rejection};
pub use objects::{Commit, TreeEntry};
pub use parallel::Queue;
pub use ref_files::RefFiles;
pub use reflog::{Move, MoveKind};
pub use remote::Peer;
pub use reverts::Reverted;
pub use saved::Saved;
pub use scan::Skimmed;
pub use shared::SharedFolders;
pub use snapshot::{DirtyFile, Snapshot};
pub use transfer::Node;
pub use walk::{Difference, IsAncestor, Reach};
pub use write::Batch;

use crate::model::Oid;

#[derive(Debug, Error, Diagnostic)]
pub enum GitError {
    #[error("{} is not in a git repository", folder.display())]
    #[diagnostic(help("run this inside a repository, or make one with `git init`"))]
    NoRepository { folder: PathBuf, source: gix::Error },
    #[error("git does not trust this repository: {0}")]
    Untrusted(String),
    #[error("this repository has no work tree")]
    #[diagnostic(help("run this in a checkout"))]
    Bare,
    #[error("{0:?} names no commit")]
    #[diagnostic(help("give a branch, a tag or a commit id; `git log --oneline` lists some"))]
    UnknownRevision(String),
    #[error("object {0} is missing from the repository")]
    #[diagnostic(help("`git fetch` may bring it, and `git fsck` checks for damage"))]
    Missing(Oid),
    #[error("cannot run git")]
    #[diagnostic(help("install git, and put it on PATH"))]
    NoProgram(#[source] std::io::Error),
    #[error("`git {command}` failed: {said}")]
    Failed { command: String, said: String },
    #[error("the remote did not answer in time")]
    TimedOut,
    #[error("cannot read or write the repository")]
    #[diagnostic(help("check the disk's free space and permissions, then `git fsck`"))]
    Library(#[source] Box<dyn std::error::Error + Send + Sync>),
}

/// Turns an error of gix into ours.
trait OrGit<T> {
    fn or_git(self) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> OrGit<T> for Result<T, E> {
    fn or_git(self) -> Result<T> {
        self.map_err(|error| GitError::Library(error.into()).into())
    }
}

fn to_gix(id: Oid) -> gix::ObjectId {
    gix::ObjectId::from_bytes_or_panic(id.as_bytes())
}

fn from_gix(id: &gix::oid) -> Oid {
    Oid::from_bytes(id.as_bytes()).expect("git's hashes have 20 or 32 bytes")
}

#[derive(Clone)]
pub struct Repo {
    gix: gix::Repository,
    work_dir: Option<PathBuf>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// gix cannot read these refs, so the git program does.
    reftable: bool,
    boundary: OnceCell<Vec<Oid>>,
    /// The remote that a partial clone gets missing objects from.
    promisor: OnceCell<Option<String>>,
    mailmap: OnceCell<Option<gix_mailmap::Snapshot>>,
    /// Mapping it for each question was a thirtieth of a first review.
    commit_graph: OnceCell<Option<Arc<gix::commitgraph::Graph>>>,
    /// Each block of a moved file asks the same, which was two thirds of git/git's first summary.
    ancestries: RefCell<HashMap<(Oid, Oid), bool>>,
    orders_in_second: RefCell<HashMap<Oid, u32>>,
    /// A path, and the text that an editor has for it.
    unsaved: Option<Arc<(String, Vec<u8>)>>,
    pruned_at_first_write: OnceCell<bool>,
    scratch: objects::Scratch,
    packs: Arc<OnceLock<packs::Packs>>,
}

impl Repo {
    /// Opens the repository that git would use in `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        let mut gix = open::discover(folder)?;
        // For gix's own walks, which meet the same few commits again and again.
        gix.object_cache_size(128 << 10);
        let storage = gix.config_snapshot().string("extensions.refStorage");
        Ok(Self {
            work_dir: gix.workdir().map(paths::absolute),
            git_dir: paths::absolute(gix.git_dir()),
            common_dir: paths::absolute(gix.common_dir()),
            reftable: storage.is_some_and(|name| name != "files"),
            boundary: OnceCell::new(),
            promisor: OnceCell::new(),
            mailmap: OnceCell::new(),
            commit_graph: OnceCell::new(),
            ancestries: RefCell::default(),
            orders_in_second: RefCell::default(),
            unsaved: None,
            pruned_at_first_write: OnceCell::new(),
            scratch: objects::Scratch::default(),
            packs: Arc::default(),
            gix,
        })
    }

    pub fn work_dir(&self) -> Result<&Path> {
        Ok(self.work_dir.as_deref().ok_or(GitError::Bare)?)
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }
}
