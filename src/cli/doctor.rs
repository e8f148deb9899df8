use std::process::ExitCode;

use miette::Result;

use super::{Ui, report};
use crate::method::health;
use crate::setup;

/// Check hooks, refspecs, refs, the cache and harnesses
///
/// Each harness's hook command is sent a test event, which changes nothing.
/// Exits 1 while a problem remains.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball doctor\n  git snowball doctor --fix")]
pub struct Args {
    /// Repair what can be repaired
    #[arg(long)]
    fix: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    ui.only_reads = !args.fix;
    let report = report::run(ui, |store, report| {
        if args.fix {
            setup::fix(store, report)?;
            health::repair(store, report);
        } else {
            setup::doctor(store, report)?;
        }
        health::check(store, report)
    })?;
    Ok(report::exit_code(&report))
}
