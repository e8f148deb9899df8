use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::history_view::WithHistory;
use super::listing::{Listing, Selecting, refuse_path};
use super::progress::Progress;
use super::view::Detail;
use crate::history;
use crate::model::Decision;
use crate::recall::{Recall, Scope};

/// About how many bytes a model's token holds.
const TOKEN_BYTES: usize = 4;

/// Show the decisions behind what is being touched, or relevant to a task
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball recall\n  git snowball recall main..HEAD\n  git snowball recall --task \"make uploads resumable\" --budget 500"
)]
pub struct Args {
    /// The change made by these commits [default: the uncommitted changes]
    #[arg(conflicts_with = "staged")]
    range: Option<String>,
    /// The staged changes only
    #[arg(long)]
    staged: bool,
    /// Rank decisions, and then commit messages, by relevance to this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Stop before about this many tokens of text
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    refuse_path(&store, args.range.as_deref(), "`git snowball why PATH` asks about a file")?;
    let filter = args.selecting.widened(args.listing.filter());
    let task = args.task.as_deref();
    let scope = Scope { range: args.range.as_deref(), staged: args.staged, task };
    let decisions = scope.decisions(&store, &filter)?;
    let recall = Recall::open(&store, None)?;
    let mut decisions =
        recall.lists().selected(decisions, &args.selecting.selection(&store)?, &filter)?;
    let found = decisions.len();
    let mut room = args.budget.map_or(usize::MAX, |tokens| tokens.saturating_mul(TOKEN_BYTES));
    let size = |decision: &Decision| {
        decision.prose().map(str::len).sum::<usize>() + decision.title.len() + 100
    };
    decisions
        .retain(|decision| room.checked_sub(size(decision)).inspect(|&left| room = left).is_some());
    let mut history =
        Progress::during("Reading commit messages", || history::for_task(&store, task))?
            .without_repeats_of(&decisions);
    history.entries.retain(|entry| {
        let size = entry.told.subject.len() + entry.told.body.len() + 100;
        let fits = size <= room;
        if fits {
            room -= size;
        }
        fits
    });
    if args.listing.form.json {
        ui.json(&WithHistory { decisions: &decisions, history: &history });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(&store.git);
    // With a budget, the caller has said how much it wants to read.
    let detail = match args.listing.form.detail() {
        Detail::Brief if args.budget.is_some() => Detail::Full,
        detail => detail,
    };
    ui.ranked(&recall, &decisions, detail, &[])?;
    if found == 0 {
        let is_about_changes = args.range.is_none() && task.is_none();
        let subject = if is_about_changes { "the uncommitted changes" } else { "this" };
        ui.found_nothing(&store, &format!("No decision bears on {subject}."));
    } else if decisions.is_empty() {
        ui.line("No decision fits the budget.");
    }
    if decisions.len() < found {
        ui.line(format!("\n{} more did not fit the budget.", found - decisions.len()));
    }
    ui.history(&history, detail);
    Ok(ExitCode::SUCCESS)
}
