use std::process::ExitCode;

use miette::Result;

use super::{Ui, report};
use crate::setup;

/// Undo init, and keep the decisions
///
/// Takes our lines out of hooks, config and harness settings, leaving each file as it was.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball uninstall")]
pub struct Args {}

pub fn run(_: Args, ui: &mut Ui) -> Result<ExitCode> {
    report::run(ui, setup::uninstall)?;
    Ok(ExitCode::SUCCESS)
}
