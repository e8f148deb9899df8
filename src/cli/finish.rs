use std::process::ExitCode;

use miette::Result;
use serde_json::json;

use super::progress::Progress;
use super::{Role, Ui};
use crate::attach::Attached;
use crate::materialize::summary::{self, Refreshed};
use crate::materialize::{self, Action, Change, Finished, Options};
use crate::text::count;

/// How many files are listed before the rest are only counted.
const MOST_LISTED: usize = 30;

/// Write the branch's decisions into docs/snowball/decisions, and commit just those files
#[derive(clap::Args)]
#[command(after_help = "On the default branch it writes every decision that lacks a file. \
    It also brings .snowball/adr.md up to date.\n\n\
    Examples:\n  git snowball finish\n  git snowball finish --check --base origin/main")]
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
    /// The commit's message
    #[arg(long, short, value_name = "TEXT", default_value = "docs: record decisions")]
    message: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let base = args.base.map(|base| store.git.refs().resolve(&base)).transpose()?;
    if args.check {
        let changes = Progress::during("Checking the files", || materialize::check(&store, base))?;
        if args.json {
            ui.json(&json!({ "files": changes }));
        } else if changes.is_empty() {
            ui.line("The decision files are up to date.");
        } else {
            list(ui, &changes, ["missing", "outdated", "obsolete"]);
            ui.remark("The decision files are behind; run `git snowball finish`.");
        }
        return Ok(if changes.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let commit = (args.commit || args.no_commit).then_some(args.commit);
    let options = Options { base, commit, message: args.message };
    let finished = Progress::during("Writing the files", || materialize::finish(&store, &options))?;
    ui.attached(&finished.attached);
    if args.json {
        let Finished { changes, commit, uncommitted, summary, pending, .. } = finished;
        ui.json(&json!({
            "files": changes, "commit": commit, "uncommitted": uncommitted,
            "summary": summary, "pending": pending,
        }));
    } else {
        report(ui, &finished, args.no_commit);
    }
    Ok(ExitCode::SUCCESS)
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

fn report(ui: &mut Ui, finished: &Finished, no_commit: bool) {
    list(ui, &finished.changes, ["wrote", "updated", "removed"]);
    match finished.summary {
        Refreshed::Unchanged => {}
        Refreshed::Rewritten => {
            ui.line(format!(" updated {}", ui.paint(Role::Path, summary::PATH)))
        }
        Refreshed::LeftForDefaultBranch => {
            ui.line(format!(
                "{} is tracked, so it waits for `finish` on the default branch.",
                summary::PATH
            ));
        }
    }
    let left = count(finished.uncommitted.len(), "file");
    ui.line(match finished.commit {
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
        ui.line(format!(
            "\n\"{title}\" is on no lines, so `why` will not find it. To give it some:"
        ));
        ui.line(format!("  git snowball attach {} {} --at PATH:LINES", id.short(), commit.short()));
    }
    if !finished.pending.is_empty() {
        ui.line("\nStill waiting for a commit (if their code is committed, run `git snowball attach ID HEAD` and finish again):");
    }
    for decision in &finished.pending {
        ui.line(format!("  {}", ui.headline(decision)));
    }
}
