//! The contents of the work tree at one moment, whether committed or not.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::WorkTree;
use crate::model::Oid;
use crate::model::lines::MAX_TEXT_BYTES;

/// Uncommitted files past this many, like very large ones, are known by size and time alone.
const MAX_HASHED_FILES: usize = 2000;

/// Committing changes a snapshot's fields, but not what [`Repo::differences`] finds in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    tree: Option<Oid>,
    /// The files that differ from the tree; `None` for a deleted one.
    uncommitted: BTreeMap<String, Option<Oid>>,
}

/// A file that differs from HEAD and is not ignored.
#[derive(Clone, Debug)]
pub struct DirtyFile {
    pub path: String,
    pub staged: bool,
    pub tracked: bool,
}

impl WorkTree<'_> {
    pub fn dirty_files(&self) -> Result<Vec<DirtyFile>> {
        let options = ["-z", "-uall", "--no-renames", "--ignore-submodules=all"];
        let status = self.repo.run(&[&["status", "--porcelain"][..], &options].concat())?;
        let file = |row: &str| {
            let (staged, tracked) = (!row.starts_with([' ', '?']), !row.starts_with('?'));
            Some(DirtyFile { path: row.get(3..)?.to_owned(), staged, tracked })
        };
        Ok(status.split_terminator('\0').filter_map(file).collect())
    }

    /// Takes HEAD with these files as they are on disk. It writes no object.
    pub fn snapshot(&self, dirty: &[DirtyFile]) -> Result<Snapshot> {
        let tree =
            self.repo.refs().head()?.map(|head| self.repo.objects().tree_of(head)).transpose()?;
        let (mut uncommitted, mut regular, mut list) = (BTreeMap::new(), Vec::new(), String::new());
        for DirtyFile { path, .. } in dirty {
            let place = self.repo.work_dir()?.join(path);
            let stand_in = match place.symlink_metadata() {
                Ok(file) if file.is_symlink() => {
                    place.read_link().ok().map(|target| target.to_string_lossy().into_owned())
                }
                Ok(file) if file.is_file() => {
                    if file.len() <= MAX_TEXT_BYTES as u64 && regular.len() < MAX_HASHED_FILES {
                        let quoted = path.replace('\\', "\\\\").replace('"', "\\\"");
                        let _ = writeln!(list, "\"{}\"", quoted.replace('\n', "\\n"));
                        regular.push(path.clone());
                        continue;
                    }
                    Some(format!("{} {:?}", file.len(), file.modified().ok()))
                }
                _ => None,
            };
            let id =
                stand_in.map(|text| self.repo.objects().blob_id(text.as_bytes())).transpose()?;
            uncommitted.insert(path.clone(), id);
        }
        if !regular.is_empty() {
            // git applies the line-ending and other filters that a commit would.
            let ids = self.repo.run_with(&["hash-object", "--stdin-paths"], list.as_bytes())?;
            let ids = String::from_utf8_lossy(&ids);
            uncommitted.extend(regular.into_iter().zip(ids.lines().map(|id| id.parse().ok())));
        }
        Ok(Snapshot { tree, uncommitted })
    }

    /// The paths whose contents differ, sorted.
    pub fn differences(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<String>> {
        let committed = self.repo.diffs().tree_changes(old.tree, new.tree)?;
        let mut paths: BTreeSet<_> = committed.into_iter().map(|change| change.path).collect();
        let blob = |snapshot: &Snapshot, path: &str| match snapshot.uncommitted.get(path) {
            Some(&blob) => Ok(blob),
            None => snapshot.tree.map_or(Ok(None), |tree| self.repo.objects().blob_at(tree, path)),
        };
        for path in old.uncommitted.keys().chain(new.uncommitted.keys()) {
            if blob(old, path)? == blob(new, path)? {
                paths.remove(path);
            } else {
                paths.insert(path.clone());
            }
        }
        Ok(paths.into_iter().collect())
    }

    /// Whether any of the files holds the word.
    pub fn any_mentions(&self, paths: &[String], word: &str) -> bool {
        let grep = ["grep", "-q", "-I", "-i", "-w", "-F", "--untracked", "-e", word, "--"];
        paths.chunks(200).any(|paths| {
            let arguments: Vec<_> =
                grep.into_iter().chain(paths.iter().map(String::as_str)).collect();
            self.repo.ask(&arguments).is_some()
        })
    }
}
