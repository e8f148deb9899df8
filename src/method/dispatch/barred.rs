//! The commands that a subagent may not run. They erase, undo the setup or publish, which no check
//! of the work tree would show afterwards, and no user watches a subagent.

use miette::Diagnostic;
use thiserror::Error;

use crate::agent::event::Reply;
use crate::agent::headless::SUBAGENT_VARIABLE;
use crate::shell::Command;

const BARRED: [&str; 3] = ["forget", "sync", "uninstall"];

#[derive(Debug, Error, Diagnostic)]
#[error("a subagent cannot run `git snowball {0}`")]
#[diagnostic(help("say in your report why it is needed, and leave it to the user"))]
pub struct Barred(String);

/// Fails if this process was started by a dispatched agent, and the command is barred.
pub fn check(command: &str) -> Result<(), Barred> {
    if BARRED.contains(&command) && std::env::var_os(SUBAGENT_VARIABLE).is_some() {
        return Err(Barred(command.to_owned()));
    }
    Ok(())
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
