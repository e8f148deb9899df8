//! The files in which git keeps refs, for a process that must notice when they change.
//!
//! Reading a ref of a reftable costs a process, which is too much for once a second.

use std::fs;
use std::hash::Hash;
use std::path::PathBuf;

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::Repo;

#[derive(Clone)]
pub struct RefFiles {
    git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Repo {
    pub fn ref_files(&self) -> RefFiles {
        RefFiles { git_dir: self.git_dir.clone(), common_dir: self.common_dir.clone() }
    }
}

impl RefFiles {
    /// Adds all that changes with HEAD, the refs under a prefix, the settings or a shallow boundary.
    pub fn hash(&self, prefix: &str, hasher: &mut Xxh3) {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).unwrap_or_default();
        head.hash(hasher);
        // These are small, and may be written twice within one tick of the clock.
        let mut small = vec![
            self.git_dir.join("reftable/tables.list"),
            self.common_dir.join("reftable/tables.list"),
        ];
        if let Some(branch) = head.trim_end().strip_prefix("ref: ") {
            small.push(self.common_dir.join(branch));
        }
        let loose = WalkDir::new(self.common_dir.join(prefix)).sort_by_file_name();
        for entry in loose.into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            small.push(entry.into_path());
        }
        for path in small {
            fs::read(path).ok().hash(hasher);
        }
        for name in ["packed-refs", "shallow", "config"] {
            let file = self.common_dir.join(name).metadata().ok();
            file.map(|file| (file.len(), file.modified().ok())).hash(hasher);
        }
    }

    pub fn has_any_under(&self, prefix: &str) -> bool {
        let refs = Repo::discover(&self.git_dir).and_then(|repo| repo.refs().refs_under(prefix));
        refs.is_ok_and(|refs| !refs.is_empty())
    }
}
