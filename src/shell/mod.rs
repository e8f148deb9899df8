//! Finds the commands in a POSIX or Bash command line, without running or expanding anything.
//!
//! It accepts any text. What a shell would reject as bad syntax is read as far as it makes sense.

mod grammar;
pub mod test_runners;
#[cfg(test)]
mod tests;
mod words;
mod wrappers;

use std::path::{Path, PathBuf};

pub use wrappers::{operands, option_value, program_name};

/// One run of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, unquoted. Expansions stay as they were written.
    /// Assignments and wrappers such as `env`, `sudo` and `timeout` are left out.
    pub words: Vec<String>,
    /// Where it runs, from where the line starts. `None` after a `cd` that needs expanding.
    pub folder: Option<PathBuf>,
    /// The files that its output is redirected to.
    pub writes: Vec<String>,
    /// The files that its input is redirected from.
    pub reads: Vec<String>,
    /// Its here-document or here-string.
    pub input: Option<String>,
    /// The positions of earlier commands that must succeed for it to run.
    pub needs: Vec<usize>,
    /// The line can succeed only if this does: no pipe, `;` or `||` hides its failure.
    pub decides_status: bool,
    pub in_background: bool,
}

impl Command {
    /// The program's name without its folder. Empty for a bare redirection.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Whether any argument is one of these.
    pub fn has(&self, options: &[&str]) -> bool {
        self.arguments().iter().any(|argument| options.contains(&argument.as_str()))
    }

    /// The arguments from git's subcommand on, if this runs git.
    pub fn git(&self) -> Option<&[String]> {
        const WITH_VALUE: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace"];
        (self.program() == "git").then(|| operands(self.arguments(), WITH_VALUE))
    }

    /// The arguments from our own subcommand on, if this runs git-snowball under either name.
    pub fn snowball(&self) -> Option<&[String]> {
        if self.program() == "git-snowball" {
            return Some(self.arguments());
        }
        self.git()?.split_first().filter(|(name, _)| *name == "snowball").map(|(_, rest)| rest)
    }

    /// Where it acts, for a line that starts in `start`, with git's `-C` applied.
    pub fn acts_in(&self, start: &Path) -> Option<PathBuf> {
        let mut folder = start.join(self.folder.as_ref()?);
        let options = self.git().map_or(0, |rest| self.arguments().len() - rest.len());
        for pair in self.arguments()[..options].windows(2).filter(|pair| pair[0] == "-C") {
            folder.push(literal_path(&pair[1])?);
        }
        Some(folder)
    }
}

/// The commands of a line, in the order in which they start.
pub fn commands(line: &str) -> Vec<Command> {
    grammar::parse(line)
}

/// The word as a path, unless the shell would expand it first.
pub fn literal_path(word: &str) -> Option<&Path> {
    (!word.starts_with('~') && !word.contains(['$', '`', '*', '?'])).then(|| Path::new(word))
}
