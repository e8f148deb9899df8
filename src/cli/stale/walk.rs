//! Goes through the stale decisions with the person at the terminal.

use miette::{IntoDiagnostic, Result};

use crate::attach::{self, Place};
use crate::cli::confirm::confirm;
use crate::cli::listing::warning;
use crate::cli::record::targets;
use crate::cli::view::{Detail, Shown};
use crate::cli::wording::in_editor;
use crate::cli::{Role, Ui};
use crate::model::{Decision, Match, Mechanism, Record};
use crate::recall::{Recall, Stale};
use crate::store::Store;
use crate::text::{count, one_line};

/// How many lines are shown of the code as it was, and as it is.
const MOST_LINES: usize = 8;

const QUESTION: &str = "[c]onfirm, [s]upersede, [r]etire, [v]iew, [q]uit, [?] or Enter to skip?";
const HELP: &str = "\
c      It still holds, on its lines as they are now.
s      Another decision takes over. The editor opens for that one.
r      It no longer holds, and nothing takes over.
v      Show it in full.
q      Stop here, and keep the answers so far.
Enter  Leave it stale.";

enum Answer {
    Settled,
    Skipped,
    Quit,
}

pub fn walk_through(ui: &mut Ui, recall: &Recall<'_>, stale: &[Stale]) -> Result<()> {
    let mut settled = 0;
    for (index, one) in stale.iter().enumerate() {
        ui.line("");
        ui.line(ui.paint(Role::Faint, format!("── {} of {} ──", index + 1, stale.len())));
        show(ui, recall, one, Detail::Brief)?;
        match settle(ui, recall, one)? {
            Answer::Settled => settled += 1,
            Answer::Skipped => {}
            Answer::Quit => break,
        }
    }
    if settled > 0 {
        let settled = count(settled, "decision");
        ui.say(&format!("\nSettled {settled}. That goes with your next commit."));
    }
    Ok(())
}

fn show(ui: &mut Ui, recall: &Recall<'_>, stale: &Stale, detail: Detail) -> Result<()> {
    let Stale { decision, places, changed_by } = stale;
    let warning = Some(warning(recall.store, decision, places, *changed_by)?);
    ui.shown(decision, "", &Shown { detail, warning });
    if let Some(commit) = changed_by {
        let commit = ui.commit_line(&recall.store.git.shown_commit(*commit)?);
        ui.wrapped("    ", "      ", &format!("Changed by {commit}"));
    }
    let place = &places[0];
    let path = ui.paint(Role::Path, one_line(&place.path));
    let lost = recall.staleness().lost_lines(decision.id, &place.path)?;
    if !lost.is_empty() {
        ui.line(format!("    {path} had:"));
    }
    for line in lost.iter().take(MOST_LINES) {
        ui.excerpt_line("-", line);
    }
    if decision.is_gone() {
        return Ok(());
    }
    ui.line(format!("    {path} has:"));
    let text = recall.text(&place.path)?.unwrap_or_default();
    let mut room = MOST_LINES;
    for lines in places.iter().filter(|it| it.path == place.path).filter_map(|it| it.lines) {
        ui.code_lines(&text, lines, room);
        let Some(left) = room.checked_sub(lines.indexes().len()) else { break };
        room = left;
    }
    Ok(())
}

/// Asks until the decision is settled or skipped.
fn settle(ui: &mut Ui, recall: &Recall<'_>, stale: &Stale) -> Result<Answer> {
    let store = recall.store;
    let decision = &stale.decision;
    loop {
        let Some(answer) = ask(ui, QUESTION)? else { return Ok(Answer::Quit) };
        let outcome = match answer.to_lowercase().as_str() {
            "c" | "confirm" => confirm_here(ui, store, decision),
            "s" | "supersede" => supersede(store, decision),
            "r" | "retire" => retire(ui, store, decision),
            "q" | "quit" => return Ok(Answer::Quit),
            "" => return Ok(Answer::Skipped),
            "v" | "view" => {
                show(ui, recall, stale, Detail::Full)?;
                continue;
            }
            _ => {
                ui.line(HELP);
                continue;
            }
        };
        match outcome {
            Ok(true) => return Ok(Answer::Settled),
            Ok(false) => ui.line("Nothing was changed."),
            Err(error) => ui.remark(format!("{error:#}")),
        }
    }
}

/// `None` at the end of input.
fn ask(ui: &mut Ui, question: &str) -> Result<Option<String>> {
    ui.say(question);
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
        ui.warn_of_blank_lines(store, &at);
    }
    let matches = Recall::open(store, None)?.places().to_hand_on(decision.id)?;
    confirm(store, &Decision { matches, ..decision.clone() }, &at)?;
    Ok(true)
}

fn supersede(store: &Store, decision: &Decision) -> Result<bool> {
    let blank = Record::new("", Mechanism::Manual);
    let draft = Record { kind: decision.kind, supersedes: vec![decision.id], ..blank };
    let record = in_editor(store, attach::authored(store, draft))?;
    if record.title.trim().is_empty() {
        return Ok(false);
    }
    let matches = Recall::open(store, None)?.places().to_hand_on(decision.id)?;
    let places = Match::joined(matches.iter().filter(|at| at.given || at.state.is_on_lines()));
    // The next commit's lines have nothing to do with it.
    let place = if places.is_empty() { Place::Nowhere } else { Place::At(places) };
    attach::record(store, record, place)?;
    Ok(true)
}

fn retire(ui: &mut Ui, store: &Store, decision: &Decision) -> Result<bool> {
    let answer = ask(ui, "Why does it no longer hold?")?;
    let Some(why) = answer.filter(|why| !why.is_empty()) else { return Ok(false) };
    attach::retire(store, decision.id, &why, None)?;
    Ok(true)
}
