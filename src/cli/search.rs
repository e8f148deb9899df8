use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::history_view::WithHistory;
use super::listing::{Listing, Selecting};
use super::progress::Progress;
use crate::history::{History, Searching};
use crate::recall::{Filter, Recall};

/// Search the decisions' text and then the commit messages, best match first
#[derive(clap::Args)]
#[command(
    after_help = "Words are stemmed and identifiers split, so `retrying` finds `maxRetries`. Ended decisions come last.\n\nExample:\n  git snowball search retry backoff"
)]
pub struct Args {
    #[arg(required = true)]
    words: Vec<String>,
    /// Show at most this many
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.open_store()?;
    let filter = Filter { all: true, ..args.listing.filter() };
    let words = args.words.join(" ");
    let selection = args.selecting.selection(&store)?;
    // Someone who selects among decisions is not asking about commits.
    let searching = selection.is_everything().then(|| Searching::start(&store, &words, args.limit));
    ui.settle(&store)?;
    let recall = Recall::open(&store, None)?;
    let mut decisions = Progress::during("Searching", || {
        recall.words().search(&words, &filter, &selection, args.limit)
    })?;
    let history = match searching {
        Some(searching) => Progress::during("Reading commit messages", || searching.finish())?,
        None => History::default(),
    };
    decisions.sort_by_key(|decision| !args.listing.all && !decision.status.in_force());
    let history = history.without_repeats_of(&decisions);
    if args.listing.form.json {
        ui.json(&WithHistory { decisions: &decisions, history: &history });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(&store.git);
    ui.ranked(&recall, &decisions, args.listing.form.detail(), &[])?;
    if decisions.is_empty() {
        ui.found_nothing(&store, "No decision has those words.");
    }
    ui.history(&history, args.listing.form.detail());
    Ok(ExitCode::SUCCESS)
}
