use std::process::ExitCode;

use miette::Result;

use super::Ui;

/// Entry point for git's hooks and for agent harnesses
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &mut Ui) -> Result<ExitCode> {
    Ok(ExitCode::SUCCESS)
}
