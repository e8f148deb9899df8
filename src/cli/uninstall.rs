use std::process::ExitCode;

use miette::Result;

use super::{Ui, report};
use crate::setup;

/// Undo init, and keep the decisions
///
/// Takes our lines out of hooks, config and harness settings, leaving each file as it was. After
/// `init --global`, it also keeps this repository out of that.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball uninstall\n  git snowball uninstall --global")]
pub struct Args {
    /// Undo `init --global`, also in the repositories that it has set up
    #[arg(long)]
    global: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    if args.global {
        return Ok(report::exit_code(&report::run_anywhere(ui, setup::global::uninstall)?));
    }
    report::run(ui, setup::uninstall)?;
    Ok(ExitCode::SUCCESS)
}
