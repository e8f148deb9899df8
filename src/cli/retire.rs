use std::process::ExitCode;

use miette::Result;

use super::Ui;
use crate::attach;
use crate::recall::Recall;

/// End a decision that no longer holds and has no successor
#[derive(clap::Args)]
#[command(
    after_help = "The retirement counts at once on this branch, and is attached to its next commit.\n\nExample:\n  git snowball retire 3f9a1c2e --why \"The gateway dropped its rate limit\""
)]
pub struct Args {
    /// The decision's id, or a unique prefix
    id: String,
    /// Why it no longer holds
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    why: String,
    /// Attach the retirement at once to this commit
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let id = attach::latest_wording(&store, store.resolve(&args.id)?)?;
    let commit = args.commit.map(|revision| store.git.refs().resolve(&revision)).transpose()?;
    let decision = Recall::open(&store, None)?.decision(id)?;
    if decision.status == crate::model::Status::Retired {
        ui.wrapped("", "  ", &format!("Retired already: {}", ui.headline(&decision)));
    } else {
        attach::retire(&store, id, &args.why, commit)?;
        ui.wrapped("", "  ", &format!("Retired {}", ui.headline(&decision)));
    }
    Ok(ExitCode::SUCCESS)
}
