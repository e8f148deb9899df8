//! The git commands that are at work in this repository right now.

use std::path::{Path, PathBuf};

use super::Repo;
use crate::os::files;
use crate::os::running::{self, RunningGit};

impl Repo {
    /// Whether one of them is `wanted`, by its process id and its command, such as `commit`.
    pub fn is_running(&self, wanted: impl Fn(u32, &str) -> bool) -> bool {
        running::gits(self.sharing().is_some()).iter().any(|git| {
            let line = CommandLine::read(&git.arguments);
            line.is_some_and(|line| wanted(git.id, line.command) && self.is_used_by(git, &line))
        })
    }

    fn is_used_by(&self, git: &RunningGit, line: &CommandLine<'_>) -> bool {
        let Some(folder) = &git.folder else {
            // Another user's, who can write here only if the repository is shared.
            return self.sharing().is_some();
        };
        let mut used = vec![folder.clone()];
        for git_dir in line.git_dir.into_iter().chain(git.git_dir.as_deref()) {
            used.push(folder.join(git_dir));
        }
        let ours = self.folders();
        let mut used = used.iter().filter_map(|path| path.canonicalize().ok());
        used.any(|path| ours.iter().any(|folder| path.starts_with(folder)))
    }

    /// The git folder and every work tree. Asking git would start a process.
    fn folders(&self) -> Vec<PathBuf> {
        let mut git_paths = vec![self.common_dir.clone()];
        for worktree in files::list(&self.common_dir.join("worktrees")).unwrap_or_default() {
            let link = std::fs::read_to_string(worktree.join("gitdir")).unwrap_or_default();
            git_paths.push(worktree.join(link.trim_end()));
        }
        let mut folders = Vec::from_iter(self.work_dir.clone());
        for mut path in git_paths {
            if path.ends_with(".git") {
                path.pop();
            }
            folders.push(path);
        }
        folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect()
    }
}

#[derive(Debug, PartialEq)]
struct CommandLine<'a> {
    command: &'a str,
    git_dir: Option<&'a Path>,
}

impl<'a> CommandLine<'a> {
    /// `None` for a program whose name only starts like git's.
    fn read(arguments: &'a [String]) -> Option<Self> {
        const TAKE_A_VALUE: [&str; 6] =
            ["-c", "-C", "--work-tree", "--namespace", "--config-env", "--attr-source"];
        let mut words = arguments.iter().map(String::as_str);
        let program = Path::new(words.next()?).file_stem()?.to_str()?;
        if program != "git" {
            return Some(Self { command: program.strip_prefix("git-")?, git_dir: None });
        }
        let mut git_dir = None;
        while let Some(word) = words.next() {
            if word == "--git-dir" {
                git_dir = words.next().map(Path::new);
            } else if let Some(path) = word.strip_prefix("--git-dir=") {
                git_dir = Some(Path::new(path));
            } else if TAKE_A_VALUE.contains(&word) {
                words.next();
            } else if !word.starts_with('-') {
                return Some(Self { command: word, git_dir });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_the_first_word_after_gits_own_options() {
        for (line, command, git_dir) in [
            ("git branch log", "branch", None),
            ("/usr/bin/git -C log -c a=b --no-pager prune -v", "prune", None),
            ("git --git-dir ../a.git fetch", "fetch", Some("../a.git")),
            ("git.exe --git-dir=a gc", "gc", Some("a")),
            ("/usr/lib/git-core/git-receive-pack .", "receive-pack", None),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            let expected = CommandLine { command, git_dir: git_dir.map(Path::new) };
            assert_eq!(CommandLine::read(&words), Some(expected));
        }
        assert_eq!(CommandLine::read(&["gitk".to_owned()]), None);
    }
}
