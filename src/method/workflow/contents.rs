//! The work tree at one moment, as far as tests could tell it from another.

use std::collections::BTreeMap;

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::git::{DirtyFile, Repo, Snapshot};
use crate::model::Oid;
use crate::model::paths::{Class, classify, needs_testing};
use crate::text::comments::without_comments;

/// With more changed files than this, none is read to see whether only its comments changed.
const MAX_READ_FILES: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents {
    #[serde(flatten)]
    snapshot: Snapshot,
    #[serde(default)]
    code: Option<Code>,
}

/// Enough to know each file without its comments. A snapshot keeps no uncommitted text.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Code {
    head: Option<Oid>,
    uncommitted: BTreeMap<String, Option<u64>>,
}

/// The uncommitted files, without those that tools leave behind.
pub fn dirty_files(repo: &Repo) -> Result<Vec<DirtyFile>> {
    let mut files = repo.work_tree().dirty_files()?;
    files.retain(|file| classify(&file.path) != Class::Litter);
    Ok(files)
}

pub fn snapshot(repo: &Repo) -> Result<Snapshot> {
    repo.work_tree().snapshot(&dirty_files(repo)?)
}

fn code_hash(path: &str, text: Option<Vec<u8>>) -> Option<u64> {
    let code = without_comments(path, std::str::from_utf8(&text?).ok()?)?;
    Some(xxh3_64(code.as_bytes()))
}

fn committed_code(repo: &Repo, commit: Option<Oid>, path: &str) -> Option<u64> {
    code_hash(path, repo.objects().file_at(commit?, path).ok()?)
}

impl Contents {
    pub fn now(repo: &Repo) -> Result<Self> {
        Self::with(repo, &dirty_files(repo)?)
    }

    pub fn with(repo: &Repo, dirty: &[DirtyFile]) -> Result<Self> {
        let paths: Vec<_> =
            dirty.iter().map(|it| &it.path).filter(|it| needs_testing(it)).collect();
        let mut code = None;
        if paths.len() <= MAX_READ_FILES {
            let mut uncommitted = BTreeMap::new();
            for path in paths {
                uncommitted
                    .insert(path.clone(), code_hash(path, repo.work_tree().work_file(path)?));
            }
            code = Some(Code { head: repo.refs().head()?, uncommitted });
        }
        Ok(Self { snapshot: repo.work_tree().snapshot(dirty)?, code })
    }

    fn code_of(&self, repo: &Repo, path: &str) -> Option<u64> {
        let code = self.code.as_ref()?;
        code.uncommitted.get(path).copied().unwrap_or_else(|| committed_code(repo, code.head, path))
    }

    /// The files that differ in a way that matters to tests. `None` if there is no telling.
    pub fn changed_since(&self, repo: &Repo, then: Option<&Self>) -> Option<Vec<String>> {
        let then = then?;
        // An error means that `gc` has taken the old tree.
        let paths = repo.work_tree().differences(&then.snapshot, &self.snapshot).ok()?;
        Some(self.in_need_of_tests(repo, paths, |path| then.code_of(repo, path)))
    }

    /// Those of the files that differ from a commit's in a way that matters to tests.
    pub fn changed_from(&self, repo: &Repo, base: Option<Oid>, paths: Vec<String>) -> Vec<String> {
        self.in_need_of_tests(repo, paths, |path| committed_code(repo, base, path))
    }

    fn in_need_of_tests(
        &self,
        repo: &Repo,
        mut paths: Vec<String>,
        old_code: impl Fn(&str) -> Option<u64>,
    ) -> Vec<String> {
        paths.retain(|path| needs_testing(path));
        if paths.len() <= MAX_READ_FILES {
            paths.retain(|path| {
                old_code(path).is_none_or(|old| Some(old) != self.code_of(repo, path))
            });
        }
        paths
    }
}
