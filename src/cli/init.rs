use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use miette::Result;

use super::{Ui, manual, report};
use crate::git::Manner;
use crate::setup::{self, Init};

/// How long the first fetch may take when no one is there to interrupt it.
const FETCH_PATIENCE: Duration = Duration::from_secs(30);

/// Set up this repository: hooks, refs and agent harnesses
///
/// Installs the git hooks beside any that are there, makes fetches bring decisions, and fetches
/// them once. The work tree stays clean. Running it again is safe, and `uninstall` undoes it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball init")]
pub struct Args {}

pub fn run(_: Args, ui: &mut Ui) -> Result<ExitCode> {
    let attended = std::io::stdin().is_terminal();
    let manner = if attended { Manner::Interactive } else { Manner::within(FETCH_PATIENCE) };
    report::run(ui, |store, report| {
        setup::init(store, &Init { manner }, report)?;
        manual::keep_current(report);
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
