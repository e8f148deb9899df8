//! A file on disk, and the repository that it lies in.

use std::path::{Path, PathBuf};

use miette::Result;

use crate::git::{GitError, Repo};
use crate::history::{self, History};
use crate::model::{LineRange, Target};
use crate::recall::Recall;
use crate::setup::global::join;
use crate::store::{Store, Watch};

/// It holds nothing of the repository open, so it is never in the way of `git gc`.
#[derive(Clone)]
pub struct Source {
    /// The top of the work tree, and the file's path from there.
    pub root: PathBuf,
    pub path: String,
    pub(super) watch: Watch,
}

impl Source {
    /// `None` for a file that is in no work tree. It need not have been saved yet.
    pub fn find(file: &Path) -> Result<Option<Self>> {
        let Some(file) = without_links(file) else { return Ok(None) };
        if file.iter().any(|name| name == ".git") {
            return Ok(None);
        }
        let Some(folder) = file.ancestors().find(|folder| folder.is_dir()) else { return Ok(None) };
        let repo = match Repo::discover(folder) {
            Err(error) if matches!(error.downcast_ref(), Some(GitError::NoRepository { .. })) => {
                return Ok(None);
            }
            repo => repo?,
        };
        let Ok(root) = repo.work_dir() else { return Ok(None) };
        let path = repo.work_tree().relative(root, &file)?;
        Ok(Some(Self { path, root: root.to_owned(), watch: Watch::of(&repo) }))
    }

    /// After `init --global`, sets the repository up if it is found to have decisions.
    pub fn join_if_due(&self) {
        if let Ok(store) = self.store() {
            join::for_hook(store, false);
        }
    }

    /// A number that changes with each commit, checkout, fetch of decisions and new record.
    pub fn digest(&self) -> u64 {
        self.watch.digest()
    }

    pub(super) fn saved_text(&self) -> Option<Vec<u8>> {
        Repo::discover(&self.root).ok()?.work_tree().work_file(&self.path).ok()?
    }

    pub(super) fn store(&self) -> Result<Store> {
        Store::open(&self.root)
    }

    /// The repository as it would be if this text were saved.
    pub(super) fn repo_with(&self, text: &[u8]) -> Result<Repo> {
        let mut repo = Repo::discover(&self.root)?;
        repo.suppose_saved(&self.path, text)?;
        Ok(repo)
    }

    /// The commits that explain some lines of this text.
    pub fn history(&self, text: &[u8], lines: LineRange) -> Result<History> {
        let repo = self.repo_with(text)?;
        // To open a file is not to ask for our folder in its repository.
        let store = if self.watch.is_in_use() { repo.into() } else { Store::leaving_alone(repo)? };
        let target = Target { path: self.path.clone(), lines: Some(lines) };
        history::behind(&Recall::open(&store, None)?, &[target], &[])
    }
}

/// An editor shows the text of what a link points at, which may be in another repository.
fn without_links(file: &Path) -> Option<PathBuf> {
    file.ancestors().find_map(|start| {
        let mut real = dunce::canonicalize(start).ok()?;
        real.extend(file.strip_prefix(start).ok()?);
        Some(real)
    })
}
