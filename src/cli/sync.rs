use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::progress::Progress;
use crate::sync::{self, Manner};
use crate::text::count;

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
    let sync::Synced { fetched, published } =
        Progress::during("Syncing", || sync::sync(&store, &remote, Manner::Interactive))?;
    let published = published
        .map_or("published none, because snowball.remote keeps them elsewhere".into(), |number| {
            format!("published {number}")
        });
    ui.line(format!("Fetched {} from {remote}, and {published}.", count(fetched, "decision")));
    for problem in store.problems()? {
        ui.remark(format!("snowball: skipped {}: {}", problem.path, problem.cause));
    }
    Ok(ExitCode::SUCCESS)
}
