use std::io::IsTerminal;
use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::progress::Progress;
use crate::attach;
use crate::method::companion;
use crate::method::lessons::ogham;
use crate::recall::Recall;
use crate::store::{Store, StoreError};
use crate::sync::{self, Manner, Remains};
use crate::text::{one_line, printable};

/// Erase a decision for good, here and on the remote
#[derive(clap::Args)]
#[command(
    after_help = "Its earlier wordings and retirements go with it. Exits 1 if the remote still has any of it; running it again goes on from there. To end a decision and keep its record, use `retire`.\n\nExample:\n  git snowball forget 3f9a1c2e"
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
    let (ids, done) = match store.resolve(&args.id) {
        Ok(id) => {
            let headline = ui.headline(&Recall::open(&store, None)?.decision(id)?);
            if !args.yes && !confirmed(ui, &headline)? {
                ui.line("Nothing was erased.");
                return Ok(ExitCode::FAILURE);
            }
            (attach::wordings(&store, id)?, format!("Erased {}.", id.short()))
        }
        Err(error) => {
            let Some(StoreError::Erased(erasure)) = error.downcast_ref() else { return Err(error) };
            // An earlier run may have been cut short. Which wordings went with it is no longer known.
            let all = store.erasures()?.iter().map(|erasure| erasure.id).collect();
            (all, format!("{erasure}."))
        }
    };
    let was_stored = Progress::during("Erasing", || store.forget(&ids))?;
    companion::drop_forgotten(&store)?;
    ui.line(printable(&done));
    for path in crate::materialize::erase(&store, &ids)? {
        ui.line(format!("Took it out of {}.", ui.paint(super::Role::Path, path)));
    }
    let code = erase_in_ogham(ui, &store);
    if !was_stored {
        return Ok(code);
    }
    let mut is_complete = true;
    if let Some(remote) = sync::remote(&store.git) {
        ui.flush();
        let erase = || sync::erase_on_remote(&store, &remote, Manner::Interactive);
        for (place, remains) in Progress::during("Erasing on the remote", erase)? {
            is_complete = is_complete && matches!(remains, Remains::Nothing);
            ui.say(&printable(&describe(&place, &remains)));
        }
    }
    ui.say("Out of reach: files already committed, any other remote, copies that others hold, and unreferenced objects, which `git gc --prune=now` removes here and the remote removes on its own schedule. If it held a secret, revoke that.");
    Ok(if is_complete { code } else { ExitCode::FAILURE })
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

fn describe(place: &str, remains: &Remains) -> String {
    match remains {
        Remains::Nothing => format!(
            "It is not in the decisions of {place} or their history, and other clones drop it when they next fetch."
        ),
        Remains::History(reason) => history_remains(place, reason),
        Remains::Copies(names) => format!(
            "{place} has copies that may hold it, left by a push of all refs. Delete these there: {}",
            names.join(" ")
        ),
        Remains::NotPushedTo => {
            format!("{place} still has it, because this clone only fetches from there.")
        }
        Remains::Everything(error) => format!(
            "{place} may still have it: {}. Run this again once that is mended.",
            one_line(&format!("{error:#}"))
        ),
    }
}

pub(super) fn history_remains(place: &str, reason: &str) -> String {
    format!(
        "{place} refused a forced push ({reason}). Clones drop the erased decision when they next fetch, \
         but its text remains in the history of refs/snowball/* there. \
         Once forced pushes to those are allowed, run `git snowball forget` on its id again."
    )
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
