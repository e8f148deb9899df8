use std::io::IsTerminal;
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result};

use super::confirm::confirm;
use super::record::targets;
use super::wording::in_editor;
use super::{Role, Ui};
use crate::attach::{self, Place};
use crate::model::lines::split;
use crate::model::{Decision, Kind, Match, MatchState, Mechanism, Record};
use crate::recall::{Recall, Stale};
use crate::store::Store;
use crate::text::{count, one_line, shorten};
use crate::{harness, materialize};

/// How many of a decision's changed lines are shown.
const MOST_LINES: usize = 8;

/// List the decisions in force whose lines have changed or gone, and settle them
#[derive(clap::Args)]
#[command(
    after_help = "On a terminal it offers to go through them, to confirm, supersede or retire each.\n\nExamples:\n  git snowball stale\n  git snowball stale src/client.py"
)]
pub struct Args {
    /// Only this file or folder [default: the whole project]
    path: Option<String>,
    /// Include broad decisions that have lost only some of their lines
    #[arg(long)]
    all: bool,
    /// Only this kind; lessons are left out unless asked for
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let recall = Recall::open(&store, None)?;
    let target = targets(&store, args.path.as_slice(), None)?.pop();
    let path = target.map(|target| target.path).unwrap_or_default();
    let stale = recall.stale(&path, args.kind, args.all)?;
    if stale.is_empty() && !path.is_empty() {
        // This refuses a path that is misspelled.
        recall.why(&[crate::model::Target::whole(&path)], &Default::default())?;
    }
    if args.json {
        ui.json(&serde_json::json!({ "decisions": stale }));
        return Ok(ExitCode::SUCCESS);
    }
    if stale.is_empty() {
        ui.line("No decision is stale.");
        return Ok(ExitCode::SUCCESS);
    }
    for one in &stale {
        ui.line(ui.headline(&one.decision));
        show_cause(ui, &store, one)?;
    }
    let total = count(stale.len(), "stale decision");
    let is_attended = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    // An agent may have a terminal too, and would wait at it for ever.
    if !is_attended || harness::is_running_us() {
        ui.line(format!(
            "\n{total}. Settle each with `confirm`, `record --supersedes` or `retire`."
        ));
    } else if ui.confirm(&format!("\nGo through the {total}?"))? {
        walk_through(ui, &recall, &stale)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn changed(decision: &Decision) -> impl Iterator<Item = &Match> {
    decision.matches.iter().filter(|at| at.state == MatchState::Changed)
}

fn show_cause(ui: &mut Ui, store: &Store, Stale { decision, changed_by }: &Stale) -> Result<()> {
    let is_gone = decision.is_gone();
    let what = if is_gone { "gone from" } else { "changed at" };
    let mut places = Vec::new();
    for at in Match::joined(
        decision.matches.iter().filter(|at| is_gone || at.state == MatchState::Changed),
    ) {
        places.push(at.to_string());
    }
    let more = places.split_off(1).len();
    let more = if more > 0 { format!(" and {}", count(more, "more place")) } else { String::new() };
    let places = ui.paint(Role::Path, one_line(&places[0]));
    ui.line(format!("    {} {places}{more}", ui.paint(Role::Warning, what)));
    if let Some(commit) = changed_by {
        ui.line(format!("    in {}", ui.commit_line(&store.git.shown_commit(*commit)?)));
    }
    Ok(())
}

fn walk_through(ui: &mut Ui, recall: &Recall<'_>, stale: &[Stale]) -> Result<()> {
    let store = recall.store;
    let mut settled = 0;
    'decisions: for one in stale {
        let decision = &one.decision;
        ui.line("");
        ui.decision(decision, "");
        show_cause(ui, store, one)?;
        show_changed_lines(ui, recall, decision)?;
        loop {
            let question = "[c]onfirm, [s]upersede, [r]etire, Enter to skip, or [q]uit?";
            let Some(answer) = ask(ui, question)? else { break 'decisions };
            let outcome = match answer.to_lowercase().as_str() {
                "c" | "confirm" => confirm_here(ui, store, decision),
                "s" | "supersede" => supersede(store, decision),
                "r" | "retire" => retire(ui, store, decision),
                "q" | "quit" => break 'decisions,
                "" => break,
                _ => continue,
            };
            match outcome {
                Ok(true) => {
                    settled += 1;
                    break;
                }
                Ok(false) => {}
                Err(error) => ui.remark(format!("{error:#}")),
            }
        }
    }
    if settled > 0 {
        ui.line(format!(
            "\nSettled {}. That goes with your next commit.",
            count(settled, "decision")
        ));
    }
    Ok(())
}

fn show_changed_lines(ui: &mut Ui, recall: &Recall<'_>, decision: &Decision) -> Result<()> {
    let Some(at) = changed(decision).next() else { return Ok(()) };
    let text = recall.text(&at.path)?.unwrap_or_default();
    let lines = at.lines().indexes();
    for (index, line) in
        split(&text).enumerate().skip(lines.start).take(lines.len().min(MOST_LINES))
    {
        ui.line(ui.code(index + 1, line));
    }
    Ok(())
}

/// `None` at the end of input.
fn ask(ui: &mut Ui, question: &str) -> Result<Option<String>> {
    ui.line(question);
    ui.flush();
    let answer = std::io::stdin().lines().next().transpose().into_diagnostic()?;
    Ok(answer.map(|answer| answer.trim().to_owned()))
}

// Each of these three returns whether the user went through with it.

fn confirm_here(ui: &mut Ui, store: &Store, decision: &Decision) -> Result<bool> {
    let mut at = Vec::new();
    if decision.is_gone() {
        let answer = ask(ui, "Where is its code now? Give PATH or PATH:12-20.")?;
        let Some(answer) = answer.filter(|answer| !answer.is_empty()) else { return Ok(false) };
        at = targets(store, &[answer], None)?;
    }
    confirm(store, decision, &at)?;
    Ok(true)
}

fn supersede(store: &Store, decision: &Decision) -> Result<bool> {
    let blank = Record::new("", Mechanism::Manual);
    let draft = Record { kind: decision.kind, supersedes: vec![decision.id], ..blank };
    let record = in_editor(store, attach::authored(store, draft))?;
    let lines = Match::joined(decision.matches.iter().filter(|at| at.state.is_on_lines()));
    // The next commit's lines have nothing to do with it.
    let place = if lines.is_empty() { Place::Nowhere } else { Place::At(lines) };
    attach::record(store, record, place)?;
    Ok(true)
}

fn retire(ui: &mut Ui, store: &Store, decision: &Decision) -> Result<bool> {
    let answer = ask(ui, "Why does it no longer hold?")?;
    let Some(why) = answer.filter(|why| !why.is_empty()) else { return Ok(false) };
    attach::retire(store, decision.id, &why, None)?;
    Ok(true)
}

impl Ui {
    /// Says in one line whose lines a commit has changed.
    pub fn changed_lines_of(&mut self, decisions: &[Decision]) {
        let Some(first) = decisions.first() else { return };
        let others = match decisions.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        self.remark(format!(
            "snowball: changed the lines of {} \"{}\"{others}; see `git snowball stale`",
            first.id.short(),
            shorten(&first.title, 60)
        ));
    }

    /// Retires the decisions whose files commits have deleted, and says so. A failure spoils no answer.
    pub fn follow_deleted_files(&mut self, store: &Store) {
        match materialize::follow_deletions(store) {
            Ok(retired) => {
                for decision in retired {
                    let title = shorten(&decision.title, 80);
                    self.remark(format!(
                        "snowball: retired \"{title}\", since its file was deleted"
                    ));
                }
            }
            Err(error) => store.log(error),
        }
    }
}
