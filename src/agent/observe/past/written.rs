//! The lines that a session's edits put in a repository's files.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::agent::event::Change;
use crate::agent::steps::{Deed, Step};
use crate::attach::WrittenLines;
use crate::model::lines::{self, LineHash};

pub fn lines(steps: &[Step], cwd: &Path, work_trees: &[PathBuf]) -> WrittenLines {
    let mut written = WrittenLines::default();
    for step in steps {
        let (Deed::Edited(edits) | Deed::SubagentEdited(edits)) = &step.deed else { continue };
        for edit in edits {
            let new = new_lines(&edit.change);
            for name in names_of(&cwd.join(&edit.path), work_trees) {
                written.entry(name).or_default().extend(&new);
            }
        }
    }
    written
}

fn new_lines(change: &Change) -> Vec<LineHash> {
    match change {
        Change::Write(text) => lines::hashes(text.as_bytes()),
        Change::Replace(pairs) => {
            let mut new = Vec::new();
            for pair in pairs {
                let old: HashSet<_> = lines::hashes(pair.old.as_bytes()).into_iter().collect();
                new.extend(
                    lines::hashes(pair.new.as_bytes()).iter().filter(|it| !old.contains(it)),
                );
            }
            new
        }
        Change::Delete => Vec::new(),
    }
}

/// What the repository may call a file. A folder that is gone may have been a work tree itself, as
/// those that harnesses make in `.worktrees/` or `.claude/worktrees/` are.
fn names_of(path: &Path, work_trees: &[PathBuf]) -> Vec<String> {
    let mut names = Vec::new();
    for folder in path.ancestors().skip(1) {
        let is_top = is_one_of(folder, work_trees);
        if (is_top || !folder.exists())
            && let Ok(rest) = path.strip_prefix(folder)
        {
            let parts: Vec<_> = rest.iter().map(|part| part.to_string_lossy()).collect();
            names.push(parts.join("/"));
        }
        if is_top {
            return names;
        }
    }
    Vec::new()
}

/// A session may have reached a work tree through a link.
pub fn is_one_of(folder: &Path, work_trees: &[PathBuf]) -> bool {
    let Ok(folder) = folder.canonicalize() else { return false };
    work_trees.iter().any(|top| top.canonicalize().is_ok_and(|top| top == folder))
}
