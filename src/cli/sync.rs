use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::forget::history_remains;
use super::progress::Progress;
use crate::sync::{self, Delivery, Manner, Published};
use crate::text::{count, printable};

/// Fetch the remote's decisions, and publish those whose commits it has
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git snowball sync")]
pub struct Args {
    /// The remote [default: snowball.remote, else origin, else the only one]
    remote: Option<String>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let remote = sync::chosen_remote(&store.git, args.remote)?;
    let synced = Progress::during("Syncing", || sync::sync(&store, &remote, Manner::Interactive))?;
    let fetched = format!("Fetched {} from {remote}", count(synced.fetched, "decision"));
    match &synced.deliveries[..] {
        [] => ui.line(format!(
            "{fetched}, and published none, because snowball.remote keeps them elsewhere."
        )),
        [Delivery { outcome: Ok(published), .. }] => {
            ui.line(format!("{fetched}, and published {}.", published.records))
        }
        deliveries => {
            ui.line(format!("{fetched}."));
            for Delivery { to, outcome } in deliveries {
                if let Ok(published) = outcome {
                    ui.line(printable(&format!("Published {} to {to}.", published.records)));
                }
            }
        }
    }
    for erasure in &synced.erasures {
        ui.line(printable(&format!("{erasure}.")));
    }
    for problem in store.problems()? {
        ui.remark(format!("snowball: skipped {}: {}", problem.path, problem.cause));
    }
    let mut failure = None;
    for Delivery { to, outcome } in synced.deliveries {
        match outcome {
            Ok(Published { kept_history: Some(reason), .. }) => {
                ui.remark(format!("snowball: {}", history_remains(&to, &reason)))
            }
            Ok(_) => {}
            Err(error) if failure.is_none() => failure = Some(error),
            Err(error) => ui.remark(format!("snowball: nothing was published to {to}: {error:#}")),
        }
    }
    failure.map_or(Ok(ExitCode::SUCCESS), Err)
}
