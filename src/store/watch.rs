//! Tells a process that stays running when to read the store again, without opening it.

use std::path::PathBuf;

use xxhash_rust::xxh3::Xxh3;

use crate::git::{RefFiles, Repo};
use crate::model::madr;
use crate::os::files;

#[derive(Clone)]
pub struct Watch {
    refs: RefFiles,
    folder: PathBuf,
    decision_files: Option<PathBuf>,
}

impl Watch {
    pub fn of(repo: &Repo) -> Self {
        Self {
            refs: repo.ref_files(),
            folder: super::folder_in(repo),
            decision_files: repo.work_dir().ok().map(|root| root.join(madr::FOLDER)),
        }
    }

    /// A number that changes whenever HEAD, the ledger, a fetched ledger or a pending record does.
    pub fn digest(&self) -> u64 {
        let mut hasher = Xxh3::new();
        self.refs.hash(OUR_REFS, &mut hasher);
        for path in files::list(&self.folder.join("pending")).unwrap_or_default() {
            hasher.update(&std::fs::read(path).unwrap_or_default());
        }
        hasher.digest()
    }

    /// Whether the repository may have any decision. If not, there is nothing to ask it.
    pub fn is_in_use(&self) -> bool {
        self.folder.is_dir()
            || self.decision_files.as_ref().is_some_and(|folder| folder.is_dir())
            || self.refs.has_any_under(OUR_REFS)
    }
}

const OUR_REFS: &str = "refs/snowball/";
