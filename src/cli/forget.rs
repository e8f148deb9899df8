use std::io::IsTerminal;
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, WrapErr};

use super::Ui;
use super::progress::Progress;
use crate::attach;
use crate::recall::Recall;
use crate::sync::{self, Manner};

/// Erase a decision for good, here and on the remote
#[derive(clap::Args)]
#[command(
    after_help = "Its earlier wordings and retirements go with it. To end a decision and keep its record, use `retire`.\n\nExample:\n  git snowball forget 3f9a1c2e"
)]
pub struct Args {
    /// The decision's id, or a unique prefix
    id: String,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let id = store.resolve(&args.id)?;
    let headline = ui.headline(&Recall::at(&store, None)?.decision(id)?);
    if !args.yes && !confirmed(ui, &headline)? {
        ui.line("Nothing was erased.");
        return Ok(ExitCode::FAILURE);
    }
    let ids = attach::wordings(&store, id)?;
    let was_stored = Progress::during("Erasing", || store.forget(&ids))?;
    ui.line(format!("Erased {}.", id.short()));
    for path in crate::materialize::erase(&store, &ids)? {
        ui.line(format!("Took it out of {}.", ui.paint(super::Role::Path, path)));
    }
    if !was_stored {
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(remote) = sync::remote(&store.git) {
        let erase = || {
            sync::fetch(&store, &remote, Manner::Interactive)
                .and_then(|()| sync::publish(&store, &remote, &[], Manner::Interactive))
        };
        ui.flush();
        Progress::during("Erasing on the remote", erase).wrap_err(format!(
            "{remote} may still have it; run `git snowball sync` once it can be reached"
        ))?;
        ui.line(format!("It is not in {remote}'s decisions or their history, and other clones drop it when they next fetch."));
    }
    ui.line("Out of reach: files already committed, any other remote, copies that others hold, and unreferenced objects,");
    ui.line("which `git gc --prune=now` removes here and the remote removes on its own schedule. If it held a secret, revoke that.");
    Ok(ExitCode::SUCCESS)
}

fn confirmed(ui: &mut Ui, headline: &str) -> Result<bool> {
    miette::ensure!(
        std::io::stdin().is_terminal(),
        help = "pass --yes",
        "forgetting cannot be undone, and there is no terminal to ask on"
    );
    ui.line(format!("{headline}\nErase this for good? [y/N]"));
    ui.flush();
    let answer = std::io::stdin().lines().next().transpose().into_diagnostic()?.unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
