use std::collections::BTreeMap;
use std::process::ExitCode;

use miette::Result;
use serde_json::json;

use super::progress::Progress;
use super::{Role, Ui};
use crate::model::{Anchor, Decision, Id, Status};
use crate::recall::{Recall, StaleCount};
use crate::store::{Erasure, Problem, ProblemKind};
use crate::text::{count, one_line};
use crate::{attach, sync};

/// How many decisions a section lists before it only counts.
const MOST_LISTED: usize = 20;
/// The same for the places of a pending decision.
const MOST_PLACES: usize = 3;

/// Count the decisions, and show those that are pending, unplaced or not pushed yet
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git snowball status")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let unplaced = attach::unplaced(&store)?;
    let unpushed = sync::unpushed(&store)?;
    let recall = Recall::open(&store, None)?;
    let listed = |ids: Vec<Id>| -> Vec<Decision> {
        // A link whose record is damaged has nothing to show, and is among the problems.
        let mut decisions: Vec<_> =
            ids.into_iter().filter_map(|id| recall.decision(id).ok()).collect();
        decisions.sort_by_key(|decision| (std::cmp::Reverse(decision.date), decision.id));
        decisions
    };
    let pending = recall.lists().pending()?;
    let unplaced = listed(unplaced);
    let mut unpushed = listed(unpushed);
    unpushed.retain(|decision| !decision.commits.is_empty());
    let contested = recall.lists().contested()?;
    let problems = store.problems()?;
    let erased = store.erasures()?;
    let counts = recall.lists().counts()?;
    let stale = Progress::during("Reading", || recall.staleness().count_stale())?;
    if args.json {
        let contested: Vec<_> = contested
            .iter()
            .map(|(old, successors)| json!({ "decision": old, "successors": successors }))
            .collect();
        ui.json(&json!({
            "decisions": pending,
            "unplaced": unplaced,
            "unpushed": unpushed,
            "contested": contested,
            "problems": problems,
            "erased": erased,
            "counts": counts,
            "stale": if let StaleCount::Now(number) = stale { Some(number) } else { None },
        }));
        return Ok(ExitCode::SUCCESS);
    }

    show_counts(ui, &counts);
    show_stale(ui, &stale);
    if counts.is_empty() {
        ui.hint_at_missing_refs(&store);
    } else {
        ui.warn_if_only_from_files(&store);
    }
    let waiting = store.pending()?;
    if pending.is_empty() && problems.iter().all(|problem| problem.kind != ProblemKind::Pending) {
        ui.line("No decision is waiting for a commit.");
    }
    section(ui, "Waiting for a commit:", &pending, |decision| {
        let own = waiting.iter().find(|pending| pending.id == decision.id);
        if let Some(amended) = own.and_then(|pending| pending.record.amends) {
            return Some(format!("a new wording of {}", amended.short()));
        }
        let anchors = waiting
            .iter()
            .filter(|pending| pending.id == decision.id)
            .flat_map(|pending| pending.anchors());
        let places: Vec<_> =
            anchors.flat_map(Anchor::targets).map(|target| one_line(&target.to_string())).collect();
        if places.is_empty() {
            return None;
        }
        let is_confirmation =
            waiting.iter().any(|it| it.id == decision.id && it.confirms.is_some());
        let what = if is_confirmation { "confirmed at" } else { "at" };
        let (named, others) = places.split_at(places.len().min(MOST_PLACES));
        let mut detail = format!("{what} {}", named.join(", "));
        if !others.is_empty() {
            detail += &format!(" and {}", count(others.len(), "more place"));
        }
        Some(detail)
    });
    section(
        ui,
        "\nUnplaced, because they are on no branch of this clone:",
        &unplaced,
        |decision| Some(format!("git snowball attach {} REV", decision.id.short())),
    );
    if !unplaced.is_empty() && !store.git.objects().shallow_boundary()?.is_empty() {
        ui.say("This clone is shallow. `git fetch --unshallow` places those of older commits.");
    } else if !unplaced.is_empty() && sync::remote(&store.git).is_some() {
        ui.say("If a teammate's branch has one, `git fetch` places it.");
    }
    section(
        ui,
        "\nNot pushed yet; they go with their commits, or by `git snowball sync`:",
        &unpushed,
        |decision| {
            let commit = decision
                .commits
                .last()
                .filter(|_| sync::is_withheld(&store, decision.id).unwrap_or(false))?;
            Some(format!(
                "found on a commit made elsewhere, so it stays private until you run `git snowball attach {} {}`",
                decision.id.short(),
                commit.short()
            ))
        },
    );
    list_contested(ui, &contested);
    list_erasures(ui, &erased);
    list_problems(ui, &problems);
    Ok(ExitCode::SUCCESS)
}

fn in_force(counts: &BTreeMap<Status, usize>) -> usize {
    counts.iter().filter(|(status, _)| status.in_force()).map(|(_, number)| number).sum()
}

fn show_stale(ui: &mut Ui, stale: &StaleCount) {
    const COMMAND: &str = "`git snowball stale`";
    match stale {
        StaleCount::Now(0) => {}
        StaleCount::Now(1) => ui.say(&format!("1 is stale; {COMMAND} shows it.")),
        StaleCount::Now(number) => ui.say(&format!("{number} are stale; {COMMAND} lists them.")),
        StaleCount::Earlier { stale, in_force, commit } => ui.say(&format!(
            "At commit {}, {stale} of {in_force} were stale; {COMMAND} counts again.",
            commit.short()
        )),
        StaleCount::Unknown => {
            ui.say(&format!("Stale ones are not counted yet; {COMMAND} counts and lists them."))
        }
    }
}

fn show_counts(ui: &mut Ui, counts: &BTreeMap<Status, usize>) {
    let mut line = format!("{} in force", count(in_force(counts), "decision"));
    if let Some(proposed) = counts.get(&Status::Proposed) {
        line += &format!(" ({proposed} only proposed)");
    }
    for (status, number) in counts.iter().filter(|(status, _)| !status.in_force()) {
        line += &format!(", {number} {status}");
    }
    ui.wrapped("", "", &format!("{line}."));
}

fn list_contested(ui: &mut Ui, contested: &[(Decision, Vec<Decision>)]) {
    if !contested.is_empty() {
        ui.say("\nSuperseded or reworded more than once; if successors disagree, retire one:");
    }
    for (old, successors) in contested {
        ui.oneline(old, "  ");
        for successor in successors {
            ui.oneline(successor, "    by ");
        }
    }
}

/// A teammate's `forget` arrives with any fetch, and would otherwise go unseen.
fn list_erasures(ui: &mut Ui, latest_first: &[Erasure]) {
    let since = Some(chrono::Utc::now() - chrono::Duration::days(14));
    let recent: Vec<_> = latest_first.iter().filter(|erasure| erasure.date > since).collect();
    if !recent.is_empty() {
        ui.line("\nIn the last two weeks:");
    }
    for erasure in recent.iter().take(MOST_LISTED) {
        ui.line(format!("  {}", ui.paint(Role::Faint, erasure)));
    }
}

fn list_problems(ui: &mut Ui, problems: &[Problem]) {
    if !problems.is_empty() {
        let files = count(problems.len(), "file");
        ui.say(&format!("\nCannot read {files} in full; `git snowball doctor` says what to do:"));
    }
    for problem in problems.iter().take(MOST_LISTED) {
        ui.line(format!("  {}", ui.paint(Role::Bad, one_line(&problem.to_string()))));
    }
}

fn section(
    ui: &mut Ui,
    heading: &str,
    decisions: &[Decision],
    detail: impl Fn(&Decision) -> Option<String>,
) {
    if !decisions.is_empty() {
        let heading = heading.trim_end_matches(':');
        ui.prose("", "", &format!("{heading} ({}):", decisions.len()));
    }
    for decision in decisions.iter().take(MOST_LISTED) {
        ui.oneline(decision, "  ");
        if let Some(detail) = detail(decision) {
            let indent = " ".repeat(11);
            ui.say_hanging(&indent, &format!("{indent}{}", ui.paint(Role::Faint, detail)));
        }
    }
    if decisions.len() > MOST_LISTED {
        ui.line(format!("  and {} more, which --json lists", decisions.len() - MOST_LISTED));
    }
}
