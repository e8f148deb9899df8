//! The work trees of a repository.

use std::collections::HashSet;
use std::path::Path;

use miette::Result;

use super::{Repo, WorkTree};

impl WorkTree<'_> {
    /// This worktree's name in the common git folder. It is empty for the main one.
    pub fn worktree_name(&self) -> String {
        let name =
            self.repo.git_dir.file_name().filter(|_| self.repo.git_dir != self.repo.common_dir);
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The other worktrees that are still on disk.
    pub fn other_worktrees(&self) -> Result<Vec<Repo>> {
        let listed = self.repo.run(&["worktree", "list", "--porcelain", "-z"])?;
        let folders = listed.split('\0').filter_map(|line| line.strip_prefix("worktree "));
        let others = folders.filter_map(|folder| Repo::discover(Path::new(folder)).ok());
        let own_name = self.worktree_name();
        Ok(others
            .filter(|other| {
                other.work_dir.is_some() && other.work_tree().worktree_name() != own_name
            })
            .collect())
    }

    /// Whether some worktree has the branch checked out, with uncommitted changes.
    pub fn is_being_edited(&self, branch: &str) -> Result<bool> {
        let folder = self.repo.run(&[
            "for-each-ref",
            "--format=%(worktreepath)",
            &format!("refs/heads/{branch}"),
        ])?;
        let mut status = self.repo.command();
        // A hook's variables name this worktree.
        status.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        status.current_dir(&folder).args(["status", "--porcelain"]);
        Ok(!folder.is_empty() && status.output().is_ok_and(|status| !status.stdout.is_empty()))
    }

    /// The paths in the index.
    pub fn tracked_files(&self) -> Result<HashSet<String>> {
        Ok(self.repo.run(&["ls-files", "-z"])?.split_terminator('\0').map(str::to_owned).collect())
    }
}
