use std::process::ExitCode;

use miette::Result;

use super::Ui;

/// Serve decisions to an agent over the Model Context Protocol
///
/// Talks on the standard streams. The tools are why, recall, search, show, check, record and
/// argdown_check. Lessons are never served. `init` registers this with the harnesses that take it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  claude mcp add snowball -- git-snowball mcp")]
pub struct Args {}

pub fn run(_: Args, _: &mut Ui) -> Result<ExitCode> {
    crate::mcp::serve().map(|()| ExitCode::SUCCESS)
}
