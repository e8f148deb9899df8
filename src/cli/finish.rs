use std::io::IsTerminal;
use std::process::ExitCode;

use miette::{IntoDiagnostic, Result, bail, ensure};
use serde_json::json;

use super::progress::Progress;
use super::wording::in_editor;
use super::{Role, Ui};
use crate::agent::{captured, observe};
use crate::attach::{self, Attached};
use crate::harness;
use crate::materialize::summary::{self, Refreshed};
use crate::materialize::{self, Action, Change, Finished, Options};
use crate::model::Decision;
use crate::store::Store;
use crate::text::count;

/// How many files are listed before the rest are only counted.
const MOST_LISTED: usize = 30;

const NO_FILES: &str = "Decisions get no files here, since snowball.files is false.";

/// Write the branch's decisions into docs/snowball/decisions, and commit just those files
#[derive(clap::Args)]
#[command(after_help = "On the default branch it writes every decision that lacks a file. \
    On a terminal it first offers to keep, reword or drop each record that was captured. \
    It also brings .snowball/adr.md up to date.\n\n\
    Examples:\n  git snowball finish\n  git snowball finish --keep 3f9a1c2e --drop 7b10d4aa\n  git snowball finish --check --base origin/main")]
pub struct Args {
    /// Take the commits beyond this one [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Commit even where decisions are kept off the code's remote
    #[arg(long, conflicts_with_all = ["no_commit", "check"])]
    commit: bool,
    /// Write the files, and leave them uncommitted
    #[arg(long)]
    no_commit: bool,
    /// Write nothing, and exit 1 if the files are behind
    #[arg(long)]
    check: bool,
    /// Write nothing, and list what rules and models captured, a line each
    #[arg(long, conflicts_with_all = ["check", "keep", "drop"])]
    list: bool,
    /// Confirm a captured record, so that it may refuse an edit
    #[arg(long, value_name = "ID", conflicts_with = "check")]
    keep: Vec<String>,
    /// Take a captured record off its commits, and give it no file
    #[arg(long, value_name = "ID", conflicts_with = "check")]
    drop: Vec<String>,
    /// The commit's message
    #[arg(long, short, value_name = "TEXT", default_value = materialize::MESSAGE)]
    message: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let base = args.base.as_ref().map(|base| store.git.refs().resolve(base)).transpose()?;
    if args.check {
        let changes = Progress::during("Checking the files", || materialize::check(&store, base))?;
        if args.json {
            ui.json(&json!({ "files": changes }));
        } else if !materialize::writes_files(&store.git) {
            ui.say(NO_FILES);
        } else if changes.is_empty() {
            ui.line("The decision files are up to date.");
        } else {
            list(ui, &changes, ["missing", "outdated", "obsolete"]);
            ui.remark("The decision files are behind; run `git snowball finish`.");
        }
        return Ok(if changes.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    Progress::during("Waiting for the observer", || observe::wait(&store))?;
    let mut unread = captured::list(&store, materialize::unfiled(&store, base)?)?;
    if args.list {
        if args.json {
            ui.json(&json!({ "decisions": unread }));
        } else {
            list_captured(ui, &unread);
        }
        return Ok(ExitCode::SUCCESS);
    }
    let verdicts = Verdict::given(&store, &args, &unread)?;
    for (decision, verdict) in &verdicts {
        verdict.apply(&store, decision)?;
        unread.retain(|other| other.id != decision.id);
    }
    if !args.json && !unread.is_empty() {
        list_captured(ui, &unread);
        let is_attended = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        // An agent may have a terminal too, and would wait at it for ever.
        if is_attended && verdicts.is_empty() && !harness::is_running_us() {
            ask(ui, &store, &unread)?;
        }
    }

    let commit = (args.commit || args.no_commit).then_some(args.commit);
    let options = Options { base, commit, message: args.message };
    let finished = Progress::during("Writing the files", || materialize::finish(&store, &options))?;
    ui.attached(&finished.attached);
    if args.json {
        let Finished { changes, commit, uncommitted, summary, pending, .. } = finished;
        ui.json(&json!({
            "files": changes, "commit": commit, "uncommitted": uncommitted,
            "summary": summary, "pending": pending, "captured": unread,
        }));
    } else {
        report(ui, &store, &finished, args.no_commit);
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Clone, Copy)]
enum Verdict {
    Keep,
    Reword,
    Drop,
}

impl Verdict {
    /// Those of the command line. All are checked before any is applied.
    fn given(store: &Store, args: &Args, unread: &[Decision]) -> Result<Vec<(Decision, Self)>> {
        let kept = args.keep.iter().map(|prefix| (prefix, Self::Keep));
        let dropped = args.drop.iter().map(|prefix| (prefix, Self::Drop));
        let mut verdicts: Vec<(Decision, Self)> = Vec::new();
        for (prefix, verdict) in kept.chain(dropped) {
            let id = attach::latest_wording(store, store.resolve(prefix)?)?;
            let Some(decision) = unread.iter().find(|decision| decision.id == id) else {
                bail!(
                    help = "`git snowball finish --list` shows those that are",
                    "{prefix} is not a captured record that waits for its file"
                );
            };
            ensure!(verdicts.iter().all(|(other, _)| other.id != id), "{prefix} is given twice");
            verdicts.push((decision.clone(), verdict));
        }
        Ok(verdicts)
    }

    fn apply(self, store: &Store, decision: &Decision) -> Result<()> {
        let record = decision.record.clone();
        match self {
            Self::Keep => captured::keep(store, decision.id, record).map(drop),
            Self::Reword => captured::keep(store, decision.id, in_editor(store, record)?).map(drop),
            Self::Drop => captured::discard(store, decision),
        }
    }
}

fn list_captured(ui: &mut Ui, unread: &[Decision]) {
    if unread.is_empty() {
        return ui.line("Nothing that was captured waits for a look.");
    }
    ui.line("Captured, and not yet confirmed by a person:");
    for decision in unread {
        ui.oneline(decision, "  ");
    }
}

fn ask(ui: &mut Ui, store: &Store, unread: &[Decision]) -> Result<()> {
    for decision in unread {
        ui.line("");
        ui.decision(decision, "");
        let verdict = loop {
            ui.say(
                "[k]eep, [r]eword, [d]rop, Enter to leave it as it is, or [q] to leave the rest?",
            );
            ui.flush();
            let answer = std::io::stdin().lines().next().transpose().into_diagnostic()?;
            match answer.as_deref().map_or("q", str::trim).to_lowercase().as_str() {
                "k" | "keep" => break Some(Verdict::Keep),
                "r" | "reword" => break Some(Verdict::Reword),
                "d" | "drop" => break Some(Verdict::Drop),
                "" => break None,
                "q" => return Ok(()),
                _ => {}
            }
        };
        if let Some(verdict) = verdict {
            verdict.apply(store, decision)?;
        }
    }
    Ok(())
}

fn list(ui: &mut Ui, changes: &[Change], [add, update, remove]: [&str; 3]) {
    for change in changes.iter().take(MOST_LISTED) {
        let word = match change.action {
            Action::Add => add,
            Action::Update => update,
            Action::Remove => remove,
        };
        ui.line(format!("{word:>8} {}", ui.paint(Role::Path, &change.path)));
    }
    if changes.len() > MOST_LISTED {
        ui.line(format!("{:>8} {} more", "and", changes.len() - MOST_LISTED));
    }
}

fn report(ui: &mut Ui, store: &Store, finished: &Finished, no_commit: bool) {
    list(ui, &finished.changes, ["wrote", "updated", "removed"]);
    match finished.summary {
        Refreshed::Unchanged => {}
        Refreshed::Rewritten => {
            ui.line(format!(" updated {}", ui.paint(Role::Path, summary::PATH)))
        }
        Refreshed::LeftForDefaultBranch => {
            ui.say(&format!(
                "{} is tracked, so it waits for `finish` on the default branch.",
                summary::PATH
            ));
        }
    }
    let left = count(finished.uncommitted.len(), "file");
    ui.say(&match finished.commit {
        None if finished.amended => {
            "Removed the last finish's commit, which had nothing left.".to_owned()
        }
        Some(commit) if finished.amended => {
            format!("Amended the last finish's commit, now {}.", ui.paint(Role::Id, commit.short()))
        }
        None if !materialize::writes_files(&store.git) => NO_FILES.to_owned(),
        Some(commit) => format!("Committed as {}.", ui.paint(Role::Id, commit.short())),
        None if finished.uncommitted.is_empty() && finished.changes.is_empty() => {
            "The decision files are up to date.".to_owned()
        }
        None if finished.uncommitted.is_empty() => "Git sees nothing to commit there.".to_owned(),
        None if no_commit => format!("Left {left} uncommitted."),
        None => format!(
            "Left {left} uncommitted, because decisions are kept off the code's remote; --commit overrides that."
        ),
    });
    for Attached { id, title, commit, .. } in finished.attached.iter().filter(|it| it.lacks_lines) {
        ui.say(&format!(
            "\n\"{title}\" is on no lines, so `why` will not find it. To give it some:"
        ));
        ui.line(format!("  git snowball attach {} {} --at PATH:LINES", id.short(), commit.short()));
    }
    if !finished.pending.is_empty() {
        ui.say("\nStill waiting for a commit (if their code is committed, run `git snowball attach ID HEAD` and finish again):");
    }
    for decision in &finished.pending {
        ui.oneline(decision, "  ");
    }
}
