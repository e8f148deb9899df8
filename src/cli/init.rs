use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use miette::Result;

use super::{Ui, manual, report};
use crate::agent::background::Job;
use crate::agent::inject::Indexing;
use crate::git::Manner;
use crate::history;
use crate::setup::{self, Forge, Init, harness};
use crate::store::Store;
use crate::text::one_line;

/// How long the first fetch may take when no one is there to interrupt it.
const FETCH_PATIENCE: Duration = Duration::from_secs(30);

/// Set up this repository: hooks, refs and agent harnesses
///
/// Installs the git hooks beside any that are there, makes fetches bring decisions, and fetches
/// them once. The work tree stays clean. Running it again is safe, and `uninstall` undoes it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball init\n  git snowball init --harness codex --shared\n  git snowball init --global --harness claude-code"
)]
pub struct Args {
    /// Wire this agent harness, with the method and the observer; may be repeated [default: those that the project uses, for recall and capture]
    #[arg(long = "harness", value_name = "NAME", value_parser = harness::NAMES)]
    harnesses: Vec<String>,
    /// Write the harnesses' files for the team to commit
    #[arg(long)]
    shared: bool,
    /// Leave out the method's skills and the workflow monitor
    #[arg(long)]
    memory_only: bool,
    /// Write CI jobs that report on pull requests, for you to commit [default: for the remote's forge]
    #[arg(long, value_name = "FORGE", ignore_case = true)]
    ci: Option<Option<Forge>>,
    /// Set up every repository of yours that has decisions, now or later, and wire the named harnesses in your own settings
    #[arg(long, conflicts_with_all = ["shared", "ci"])]
    global: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    if args.global {
        return run_global(&args, ui);
    }
    let attended = std::io::stdin().is_terminal();
    let manner = if attended { Manner::Interactive } else { Manner::within(FETCH_PATIENCE) };
    let mut harnesses = args.harnesses;
    if harnesses.is_empty() && attended && std::io::stderr().is_terminal() {
        harnesses = ask_about_detected(ui, args.memory_only)?;
    }
    let init = Init {
        manner,
        harnesses,
        shared: args.shared,
        memory_only: args.memory_only,
        ci: args.ci.is_some(),
        forge: args.ci.flatten(),
    };
    report::run(ui, |store, report| {
        setup::init(store, &init, report)?;
        manual::keep_current(report);
        Ok(())
    })?;
    let store = ui.open_store_quietly()?;
    introduce_history(&store, ui).unwrap_or_else(|error| store.log(error));
    Ok(ExitCode::SUCCESS)
}

fn run_global(args: &Args, ui: &mut Ui) -> Result<ExitCode> {
    let report = report::run_anywhere(ui, |report| {
        setup::global::init(&args.harnesses, args.memory_only, report)?;
        manual::keep_current(report);
        Ok(())
    })?;
    // The current folder need not be a repository.
    let _ = ui.open_store_and_join();
    Ok(report::exit_code(&report))
}

/// Starts indexing a long history, and suggests a first question where nothing is recorded yet.
fn introduce_history(store: &Store, ui: &mut Ui) -> Result<()> {
    if history::is_long(&store.git)? {
        Indexing.start(store)?;
    }
    if store.git.refs().read_ref(crate::store::LEDGER_REF)?.is_some()
        || !store.pending()?.is_empty()
        || setup::has_decision_files(&store.git)
    {
        return Ok(());
    }
    let Some(mut target) = history::example(&store.git)? else { return Ok(()) };
    let here = store.git.work_tree().relative(&super::current_folder()?, ".")?;
    let depth = here.split('/').filter(|name| !name.is_empty()).count();
    target.path = "../".repeat(depth) + &target.path;
    if target.path.starts_with('-') {
        target.path.insert_str(0, "./");
    }
    if let Ok(target) = shlex::try_quote(&one_line(&target.to_string())) {
        ui.line("\nUntil then, the commit history can answer. Try:");
        ui.line(format!("    git snowball why {target}"));
    }
    Ok(())
}

/// The newly detected harnesses if the user says yes to them, and otherwise none.
fn ask_about_detected(ui: &mut Ui, memory_only: bool) -> Result<Vec<String>> {
    let store = ui.open_store_quietly()?;
    let detected = harness::detected(&store)?;
    let extras = harness::undecided_extras(&store.git, memory_only);
    if detected.is_empty() || extras.is_empty() {
        return Ok(Vec::new());
    }
    let titles: Vec<_> = detected.iter().map(|harness| harness.title).collect();
    ui.remark(format!(
        "This project uses {}, which will recall and capture decisions.",
        titles.join(", ")
    ));
    if !ui.confirm(&format!("Also add {}?", extras.join(", and ")))? {
        return Ok(Vec::new());
    }
    Ok(detected.iter().map(|harness| harness.name.to_owned()).collect())
}
