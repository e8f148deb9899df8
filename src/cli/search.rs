use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::history_view::WithHistory;
use super::view::Listing;
use crate::history;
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
    listing: Listing,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let filter = Filter { all: true, ..args.listing.filter() };
    let mut decisions =
        Recall::open(&store, None)?.search(&args.words.join(" "), &filter, args.limit)?;
    decisions.sort_by_key(|decision| !args.listing.all && !decision.status.in_force());
    let history = history::search(&store, &args.words.join(" "), args.limit)?;
    if args.listing.json {
        ui.json(&WithHistory { decisions: &decisions, history: &history });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(&store.git);
    ui.listing(&decisions, args.listing.json, "No decision has those words.");
    if decisions.is_empty()
        && let Some(hint) = crate::sync::missing_refs_hint(&store)
    {
        ui.line(hint);
    }
    ui.history(&history);
    Ok(ExitCode::SUCCESS)
}
