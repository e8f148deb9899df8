use std::process::ExitCode;

use miette::{Report, Result, miette};

use super::listing::{Decisions, Listing, Selecting};
use super::progress::Progress;
use super::view::Detail;
use super::{Role, Ui};
use crate::history::{self, History};
use crate::model::Target;
use crate::recall::{Recall, RecallError};
use crate::store::Store;
use crate::sync;
use crate::text::one_line;

/// How many lines of code are shown at a time.
const MOST_LINES: usize = 12;

/// Show the decisions behind some lines, a file or a folder
///
/// Where there is none, it shows the commits that explain the lines.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball why src/client.py:42\n  git snowball why src/ --all\n  git snowball why src/ --tag security --oneline"
)]
pub struct Args {
    /// PATH, PATH:12, PATH:12-20, PATH:12:5 or PATH#L12; a folder means all under it
    #[arg(required = true, value_name = "TARGET")]
    targets: Vec<String>,
    /// Ask about this revision, not the work tree
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Show the commits that explain the lines even where a decision does
    #[arg(long)]
    history: bool,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    listing: Listing,
}

/// Recall at a revision that the user named, or in the work tree.
pub fn recall_at<'a>(store: &'a Store, revision: Option<&str>) -> Result<Recall<'a>> {
    let tip = revision.map(|revision| store.git.refs().resolve(revision)).transpose()?;
    Recall::open(store, tip)
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let is_only_about_them = args.rev.is_none() && args.selecting.paths.is_empty();
    let (store, targets) = ui.settled_store_for(&args.targets, is_only_about_them)?;
    let recall = recall_at(&store, args.rev.as_deref())?;
    let filter = args.selecting.widened(args.listing.filter());
    let selection = args.selecting.selection(&store)?;
    let found = recall.places().why(&targets, &filter).map_err(|error| explained(&store, error))?;
    let mut decisions = recall.lists().selected(found, &selection, &filter)?;
    let detail = args.listing.form.detail();
    let mut wider = 0;
    if !args.listing.all && detail != Detail::Full {
        wider = recall.places().thin_out_wide_ones(&targets, &mut decisions)?;
    }
    ui.warn_of(&store.problems_at(recall.tip())?);
    // Someone who selects among decisions is not asking about commits.
    let mut history = History::default();
    if args.history || selection.is_everything() {
        history = Progress::during("Reading the history", || {
            history::behind(&recall, &targets, if args.history { &[] } else { &decisions })
        })?;
    }
    if args.listing.form.json {
        #[derive(serde::Serialize)]
        struct Answer<'a> {
            #[serde(flatten)]
            found: Decisions<'a>,
            #[serde(flatten)]
            history: &'a History,
            unfetched: bool,
            /// How many decisions about the whole file or a folder were left out.
            wider: usize,
        }
        ui.json(&Answer {
            found: Decisions { decisions: &decisions },
            history: &history,
            unfetched: decisions.is_empty() && sync::is_behind(&store),
            wider,
        });
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(&store.git);
    if detail != Detail::Oneline {
        for target in &targets {
            show_lines(ui, &recall, target)?;
        }
    }
    ui.ranked(&recall, &decisions, detail, &targets)?;
    if wider > 0 {
        let more =
            format!("\nLeft out: {wider} about the whole file or a folder, which --full shows.");
        ui.prose("", "", &more);
    }
    if decisions.is_empty() {
        let sentence = if !selection.is_everything() {
            "No decision here matches."
        } else if args.listing.all {
            "No decision is recorded here."
        } else {
            "No decision in force is recorded here."
        };
        ui.found_nothing(&store, sentence);
    }
    ui.history(&history, detail);
    Ok(ExitCode::SUCCESS)
}

/// Someone who gives a decision's id for a file wants `show`.
fn explained(store: &Store, error: Report) -> Report {
    if let Some(RecallError::NoFile { path, .. }) = error.downcast_ref()
        && let Some(name) = path.rsplit('/').next()
        && store.resolve(name).is_ok_and(|id| name.starts_with(&id.short()))
    {
        let help = format!("`git snowball show {name}` gives it in full");
        return miette!(help = help, "{name} is a decision, and `why` takes a file or lines");
    }
    error
}

fn show_lines(ui: &mut Ui, recall: &Recall<'_>, target: &Target) -> Result<()> {
    let (Some(range), Some(text)) = (target.lines, recall.text(&target.path)?) else {
        return Ok(());
    };
    ui.line(ui.paint(Role::Path, one_line(&target.to_string())));
    ui.code_lines(&text, range, MOST_LINES);
    ui.line("");
    Ok(())
}
