//! Running the git program.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use miette::Result;

use super::{GitError, Repo};
use crate::text::one_line;

impl Repo {
    /// git, at the top of the work tree. Paths given to it are never patterns.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.work_dir.as_ref().unwrap_or(&self.git_dir));
        // A hook's variables may be relative to another folder.
        for (name, path) in
            [("GIT_DIR", Some(&self.git_dir)), ("GIT_WORK_TREE", self.work_dir.as_ref())]
        {
            if let Some(path) = path.filter(|_| std::env::var_os(name).is_some()) {
                command.env(name, path);
            }
        }
        // Git refuses literal paths beside any other way of reading them.
        for name in ["GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"] {
            command.env_remove(name);
        }
        command.env("GIT_LITERAL_PATHSPECS", "1").env("GIT_OPTIONAL_LOCKS", "0");
        command
    }

    /// Runs git and returns its output without the final line break.
    pub(super) fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.run_with(args, &[])?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches(['\n', '\r']).to_owned())
    }

    /// As [`Repo::run`], for a question that git answers with "no" by failing.
    pub(super) fn ask(&self, args: &[&str]) -> Option<String> {
        self.run(args).ok()
    }

    pub(super) fn run_with(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        succeeded(args, output_of(self.command(), args, input)?)
    }

    /// The pager that git would use, if any.
    pub fn pager(&self) -> Option<String> {
        let own = match self.config().boolean("pager.snowball") {
            Some(false) => return None,
            Some(true) => None,
            None => self.config().get("pager.snowball"),
        };
        let variable = |name| std::env::var(name).ok();
        let pager = variable("GIT_PAGER").or(own).or_else(|| self.config().get("core.pager"));
        let pager = pager.or_else(|| variable("PAGER")).unwrap_or_else(|| "less".to_owned());
        Some(pager).filter(|pager| !matches!(pager.as_str(), "" | "cat"))
    }

    /// The shell line that starts git's editor.
    pub fn editor(&self) -> Result<String> {
        self.run(&["var", "GIT_EDITOR"])
    }
}

pub(super) fn output_of(mut command: Command, args: &[&str], input: &[u8]) -> Result<Output> {
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(GitError::NoProgram)?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let output = std::thread::scope(|scope| {
        if input.is_empty() {
            drop(stdin);
        } else {
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    });
    Ok(output.map_err(GitError::NoProgram)?)
}

pub(super) fn succeeded(args: &[&str], output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let mut words = args.iter().filter(|word| !word.starts_with('-') && !word.contains('='));
    let command = words.next().map_or_else(String::new, ToString::to_string);
    Err(GitError::Failed { command, said: one_line(&String::from_utf8_lossy(&output.stderr)) }
        .into())
}
