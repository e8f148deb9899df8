use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::view::Listing;
use crate::attach;
use crate::model::Decision;
use crate::recall::Recall;

const MOST_FOR_A_TASK: usize = 10;
/// About how many bytes a model's token holds.
const TOKEN_BYTES: usize = 4;

/// Show the decisions behind what is being touched, or relevant to a task
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball recall\n  git snowball recall main..HEAD\n  git snowball recall --task \"make uploads resumable\" --budget 500")]
pub struct Args {
    /// The change made by these commits [default: the uncommitted changes]
    #[arg(conflicts_with = "staged")]
    range: Option<String>,
    /// The staged changes only
    #[arg(long)]
    staged: bool,
    /// Rank decisions by relevance to this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// Stop before about this many tokens of text
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let (store, filter) = (ui.settled_store()?, args.listing.filter());
    let (repo, here) = (&store.git, Recall::at(&store, None)?);
    let mut decisions = match args.range.map(|range| repo.range_ends(&range)).transpose()? {
        Some((base, tip)) => {
            [base, Some(tip)].into_iter().flatten().try_for_each(|end| attach::carry_to(&store, end).map(drop))?;
            Recall::at(&store, Some(tip))?.touched_since(base, &filter)?
        }
        None if args.task.is_some() && !args.staged => Vec::new(),
        None => here.touched(&repo.uncommitted(args.staged)?, &filter)?,
    };
    if let Some(task) = &args.task {
        let mut relevant = here.search(task, &filter, MOST_FOR_A_TASK)?;
        let rank = |decision: &Decision| relevant.iter().position(|other| other.id == decision.id);
        decisions.sort_by_key(|decision| rank(decision).unwrap_or(usize::MAX));
        relevant.retain(|other| !decisions.iter().any(|decision| decision.id == other.id));
        decisions.extend(relevant);
    }
    let (found, mut room) = (decisions.len(), args.budget.map_or(usize::MAX, |tokens| tokens.saturating_mul(TOKEN_BYTES)));
    let size = |decision: &Decision| decision.prose().map(str::len).sum::<usize>() + decision.title.len() + 100;
    decisions.retain(|decision| room.checked_sub(size(decision)).inspect(|&left| room = left).is_some());
    if !args.listing.json {
        ui.page(repo);
    }
    ui.listing(&decisions, args.listing.json, if found == 0 { "No decision bears on this." } else { "No decision fits the budget." });
    if decisions.len() < found && !args.listing.json {
        ui.line(format!("\n{} more did not fit the budget.", found - decisions.len()));
    }
    Ok(ExitCode::SUCCESS)
}
