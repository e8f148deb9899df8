mod walk;

use std::io::IsTerminal;
use std::process::ExitCode;

use miette::Result;

use super::listing::{Form, Selecting, is_only_beside_a_change, warning};
use super::progress::Progress;
use super::record::targets;
use super::view::{Detail, Shown};
use super::{Role, Ui};
use crate::harness;
use crate::model::{Kind, Target};
use crate::recall::{Filter, Recall, Stale};
use crate::store::Store;
use crate::text::{count, one_line};

/// How many are listed above the offer to go through them, so that they fit one screen.
const MOST_BEFORE_OFFER: usize = 6;

/// List the decisions in force whose lines have changed or gone, and settle them
#[derive(clap::Args)]
#[command(
    after_help = "On a terminal it offers to go through them, to confirm, supersede or retire each. With --oneline or --full it only lists them.\n\nExamples:\n  git snowball stale\n  git snowball stale src/client.py\n  git snowball stale --author ada --oneline"
)]
pub struct Args {
    /// Only this file or folder [default: the whole project]
    path: Option<String>,
    /// Include broad decisions (over 40 lines, made without --at) of which only some lines changed
    #[arg(long)]
    all: bool,
    /// Only this kind; lessons are left out unless asked for
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    form: Form,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let recall = Recall::open(&store, None)?;
    let target = targets(&store, args.path.as_slice(), None)?.pop();
    let path = target.map(|target| target.path).unwrap_or_default();
    let mut stale =
        Progress::during("Reading", || recall.staleness().stale(&path, args.kind, args.all))?;
    if stale.is_empty() && !path.is_empty() {
        // This refuses a path that is misspelled.
        recall.places().why(&[Target::whole(&path)], &Filter::default())?;
    }
    let decisions = stale.iter().map(|one| one.decision.clone()).collect();
    let filter = Filter { all: true, kind: args.kind };
    let selected =
        recall.lists().selected(decisions, &args.selecting.selection(&store)?, &filter)?;
    stale.retain(|one| selected.iter().any(|decision| decision.id == one.decision.id));
    let detail = args.form.detail();
    if args.form.json || detail != Detail::Oneline {
        Progress::during("Reading", || recall.staleness().find_commits(&mut stale))?;
    }
    if args.form.json {
        ui.json(&serde_json::json!({ "decisions": stale }));
        return Ok(ExitCode::SUCCESS);
    }
    if stale.is_empty() {
        ui.found_nothing(&store, "No decision is stale.");
        return Ok(ExitCode::SUCCESS);
    }
    // An agent may have a terminal too, and would wait at it for ever.
    let is_attended = std::io::stdin().is_terminal()
        && std::io::stdout().is_terminal()
        && !harness::is_running_us();
    if is_attended && detail == Detail::Brief {
        offer_to_settle(ui, &recall, &stale)?;
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(&store.git);
    for one in &stale {
        show(ui, &store, one, detail)?;
    }
    if detail != Detail::Oneline {
        let total = count(stale.len(), "stale decision");
        ui.say(&format!("{total}. Settle each with `confirm`, `record --supersedes` or `retire`."));
    }
    Ok(ExitCode::SUCCESS)
}

fn offer_to_settle(ui: &mut Ui, recall: &Recall<'_>, stale: &[Stale]) -> Result<()> {
    for one in stale.iter().take(MOST_BEFORE_OFFER) {
        show(ui, recall.store, one, Detail::Brief)?;
    }
    if stale.len() > MOST_BEFORE_OFFER {
        let more = stale.len() - MOST_BEFORE_OFFER;
        let hint = format!("And {more} more. --oneline lists all, and a path narrows them down.");
        ui.say(&ui.paint(Role::Faint, hint));
    }
    if ui.confirm(&format!("Go through the {}?", count(stale.len(), "stale decision")))? {
        walk::walk_through(ui, recall, stale)?;
    }
    Ok(())
}

fn show(ui: &mut Ui, store: &Store, stale: &Stale, detail: Detail) -> Result<()> {
    let Stale { decision, places, changed_by } = stale;
    if detail == Detail::Oneline {
        ui.oneline(decision, "");
        return Ok(());
    }
    if detail == Detail::Full {
        let warning = Some(warning(store, decision, places, *changed_by)?);
        ui.shown(decision, "", &Shown { detail, warning });
        ui.places(&decision.matches, detail);
        ui.line("");
        return Ok(());
    }
    ui.wrapped("", "         ", &ui.headline(decision));
    let what = if decision.is_gone() {
        "gone from"
    } else if is_only_beside_a_change(decision, &places[0]) {
        "lost lines next to"
    } else {
        "edited at"
    };
    let what = ui.paint(Role::Warning, what);
    let mut line = format!("{what} {}", ui.paint(Role::Path, one_line(&places[0].to_string())));
    if places.len() > 1 {
        line += &format!(" and {}", count(places.len() - 1, "more place"));
    }
    ui.say_hanging("      ", &format!("    {line}"));
    if let Some(commit) = changed_by {
        let commit = ui.commit_line(&store.git.shown_commit(*commit)?);
        ui.wrapped("    ", "      ", &format!("in {commit}"));
    }
    ui.line("");
    Ok(())
}
