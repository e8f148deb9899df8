use std::process::ExitCode;

use miette::{Result, ensure};

use super::Ui;
use super::record::targets;
use crate::attach;
use crate::model::{Decider, Decision, Target};
use crate::recall::Recall;
use crate::store::Store;

/// Say that a decision still holds, on its lines as they are now
#[derive(clap::Args)]
#[command(
    after_help = "That counts at once on this branch, and goes with your next commit. The decision is then no longer stale, and `review` no longer calls it overridden.\n\nExamples:\n  git snowball confirm 3f9a1c2e\n  git snowball confirm 3f9a1c2e --at src/client.py:20-24 --commit HEAD"
)]
pub struct Args {
    /// The decisions' ids, or unique prefixes
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Its place from now on: PATH, PATH:12 or PATH:12-20; may be repeated [default: where its lines are]
    #[arg(long, value_name = "TARGET")]
    at: Vec<String>,
    /// Attach the confirmation at once to this commit
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let commit = args.commit.map(|revision| store.git.refs().resolve(&revision)).transpose()?;
    let at = targets(&store, &args.at, None)?;
    ui.warn_of_blank_lines(&store, &at);
    let recall = Recall::open(&store, None)?;
    // All are checked before any is confirmed.
    let mut decisions = Vec::new();
    for prefix in &args.ids {
        let mut decision =
            recall.decision(attach::latest_wording(&store, store.resolve(prefix)?)?)?;
        if at.is_empty() {
            decision.matches = recall.places().to_hand_on(decision.id)?;
        }
        let id = decision.id.short();
        ensure!(
            decision.status.in_force(),
            help = "record it again if it holds",
            "decision {id} is {} here",
            decision.status
        );
        ensure!(
            decision.pending || !decision.commits.is_empty() || !decision.matches.is_empty(),
            help = "`git snowball attach` puts it on one",
            "decision {id} is on no commit of this history"
        );
        ensure!(
            !at.is_empty() || !decision.matches.is_empty(),
            help = "give its new place with --at, or end it with `git snowball retire`",
            "decision {id} has no lines left"
        );
        decisions.push(decision);
    }
    for decision in &decisions {
        confirm(&store, decision, &at)?;
        if let Some(commit) = commit {
            attach::attach(&store, decision.id, commit, Vec::new())?;
        }
        ui.wrapped("", "  ", &format!("Confirmed {}", ui.headline(decision)));
    }
    if commit.is_none() {
        ui.line("That goes with your next commit.");
    }
    Ok(ExitCode::SUCCESS)
}

/// Confirms a decision at some places, or without any, where its matches are.
pub(super) fn confirm(store: &Store, decision: &Decision, at: &[Target]) -> Result<()> {
    let by = if crate::harness::is_running_us() { Decider::Agent } else { Decider::Person };
    if !at.is_empty() {
        return attach::confirm(store, decision.id, at, &[], by);
    }
    attach::confirm_matches(store, decision.id, &decision.matches, by)
}
