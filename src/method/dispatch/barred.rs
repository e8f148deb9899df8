//! The commands that a subagent may not run. They erase, undo the setup or publish, which no check
//! of the work tree would show afterwards, and no user watches a subagent.

use miette::Diagnostic;
use thiserror::Error;

use crate::agent::event::Reply;
use crate::agent::headless::SUBAGENT_VARIABLE;
use crate::shell::Command;

const BARRED: [&str; 3] = ["forget", "sync", "uninstall"];

/// Set for a dispatched agent that may change nothing. Not every harness can limit its shell.
pub const READ_ONLY_VARIABLE: &str = "SNOWBALL_READ_ONLY";
/// All that such an agent may run. Its harness runs the last two.
const READING: [&str; 14] = [
    "why",
    "stale",
    "blame",
    "recall",
    "search",
    "show",
    "list",
    "log",
    "check",
    "status",
    "review",
    "reference",
    "hook",
    "mcp",
];

#[derive(Debug, Error, Diagnostic)]
#[diagnostic(help("say in your report why it is needed, and leave it to the user"))]
pub enum Barred {
    #[error("a subagent cannot run `git snowball {0}`")]
    Subagent(String),
    #[error("a read-only agent cannot run `git snowball {0}`")]
    ReadOnly(String),
}

/// Fails if this process was started by a dispatched agent that may not run the command.
pub fn check(command: &str) -> Result<(), Barred> {
    let is_set = |variable| std::env::var_os(variable).is_some();
    if BARRED.contains(&command) && is_set(SUBAGENT_VARIABLE) {
        Err(Barred::Subagent(command.to_owned()))
    } else if !READING.contains(&command) && is_set(READ_ONLY_VARIABLE) {
        Err(Barred::ReadOnly(command.to_owned()))
    } else {
        Ok(())
    }
}

/// A harness's own subagent shares the session's environment, so only its hook can stop it.
pub fn refusal(shell_line: &[Command]) -> Option<Reply> {
    let ours = shell_line.iter().filter(|command| !command.has(&["--help", "-h"]));
    let mut names = ours.filter_map(|command| command.snowball()?.first());
    let name = names.find(|name| BARRED.contains(&name.as_str()))?;
    Some(Reply::refusal(format!(
        "[subagent] A subagent cannot run `git snowball {name}`. Say in your report why it is needed."
    )))
}
