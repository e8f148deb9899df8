use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::listing::{Decisions, Listing, Selecting};
use super::progress::Progress;
use super::view::Detail;
use crate::recall::Recall;

/// How many decisions are printed at first, and then at a time. Finding out whose code is gone takes
/// many seconds for all of a long history, the first time.
const FIRST_PAGES: usize = 100;
const LATER_PAGES: usize = 1000;

/// List the decisions in force, newest first, one to a line
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball list\n  git snowball list src/ --tag security --full\n  git snowball list --status retired --author ada"
)]
pub struct Args {
    /// Only decisions about these files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Show at most this many
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(mut args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let filter = args.selecting.widened(args.listing.filter());
    args.selecting.paths.append(&mut args.paths);
    let selection = args.selecting.selection(&store)?;
    let recall = Recall::open(&store, None)?;
    let mut decisions = Progress::during("Reading", || {
        recall.lists().selected(recall.lists().all(&filter)?, &selection, &filter)
    })?;
    decisions.truncate(args.limit.unwrap_or(usize::MAX));
    let at_first = if args.listing.form.json { decisions.len() } else { FIRST_PAGES };
    let mut rest = decisions.split_off(at_first.min(decisions.len()));
    Progress::during("Reading", || recall.staleness().mark_gone(&mut decisions))?;
    if args.listing.form.json {
        ui.json(&Decisions { decisions: &decisions });
        return Ok(ExitCode::SUCCESS);
    }
    if decisions.is_empty() {
        let sentence = if selection.is_everything() {
            "No decision is in force."
        } else {
            "No decision matches."
        };
        ui.found_nothing(&store, sentence);
        return Ok(ExitCode::SUCCESS);
    }
    ui.warn_if_only_from_files(&store);
    ui.page(&store.git);
    let detail = if args.listing.form.full { Detail::Full } else { Detail::Oneline };
    ui.ranked(&recall, &decisions, detail, &[])?;
    for decisions in rest.chunks_mut(LATER_PAGES) {
        ui.flush();
        if ui.has_lost_its_reader() {
            break;
        }
        recall.staleness().mark_gone(decisions)?;
        if detail == Detail::Full {
            ui.line("");
        }
        ui.ranked(&recall, decisions, detail, &[])?;
    }
    Ok(ExitCode::SUCCESS)
}
