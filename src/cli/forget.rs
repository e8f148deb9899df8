use std::io::IsTerminal;
use std::process::ExitCode;

use miette::{Result, WrapErr};

use super::Ui;
use super::progress::Progress;
use crate::attach;
use crate::method::lessons::ogham;
use crate::recall::Recall;
use crate::store::Store;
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
    let code = erase_in_ogham(ui, &store);
    if !was_stored {
        return Ok(code);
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
    Ok(code)
}

/// A failure is told at once, and does not stop the erasing elsewhere.
fn erase_in_ogham(ui: &mut Ui, store: &Store) -> ExitCode {
    match Progress::during("Erasing in Ogham", || ogham::delete_forgotten(store)) {
        Ok(0) => {}
        Ok(_) => ui.line("Deleted it from Ogham."),
        Err(error) => {
            ui.remark(format!(
                "snowball: Ogham still has a forgotten lesson ({error:#}); `git snowball doctor --fix` tries again"
            ));
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn confirmed(ui: &mut Ui, headline: &str) -> Result<bool> {
    miette::ensure!(
        std::io::stdin().is_terminal(),
        help = "pass --yes",
        "forgetting cannot be undone, and there is no terminal to ask on"
    );
    ui.line(headline);
    ui.confirm("Erase this for good?")
}
