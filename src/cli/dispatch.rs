use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use miette::{Diagnostic, Result};
use thiserror::Error;

use super::{Role, Ui};
use crate::agent::headless::Waiver;
use crate::harness;
use crate::method::dispatch::definition::{self, Definition};
use crate::method::dispatch::{self, Status, Task, TaskResult};
use crate::method::lessons;
use crate::method::workflow::steering;
use crate::os::input::read_bounded;
use crate::setup;
use crate::store::Store;
use crate::text::{one_line, printable};

const MAX_BRIEF_BYTES: usize = 1 << 20;

/// Hand tasks to fresh agents, each a headless harness process in this work tree
#[derive(clap::Args)]
#[command(
    after_help = "Exits 1 unless every task completed.\n\nExample:\n  git snowball dispatch worker \"Fix tests/test_tax.py\" \"Fix tests/test_stock.py\"\n  git snowball dispatch code-reviewer - < brief.md"
)]
pub struct Args {
    /// implementer, worker, code-reviewer, spec-reviewer, or one in the project's agents/
    #[arg(required_unless_present = "list")]
    agent: Option<String>,
    /// One task, with all that the agent needs to know; `-` is standard input
    #[arg(value_name = "BRIEF", required_unless_present_any = ["list", "files"])]
    briefs: Vec<String>,
    /// Read a brief from this file; may be repeated
    #[arg(long = "brief", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// In place of the definition's model; if repeated, each brief goes to each model
    #[arg(long)]
    model: Vec<String>,
    /// The harness to run [default: the current session's, else the one set up here]
    #[arg(long, value_name = "NAME")]
    harness: Option<String>,
    /// How long each task may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// How many tasks run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// List the agents
    #[arg(long, conflicts_with_all = ["agent", "json"])]
    list: bool,
    /// Print {"results": [...], "lessons": [...]}
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Error, Diagnostic)]
enum HarnessError {
    #[error("it is not clear which harness to run")]
    #[diagnostic(help("name one with --harness: {0}"))]
    Unclear(String),
    #[error("the harness {name:?} cannot run the agent {agent} headless")]
    #[diagnostic(help("name another with --harness: {able}"))]
    Unable { name: String, agent: String, able: String },
    #[error(
        "with no user to ask, {name} approves {approves} by itself, and you have not allowed that"
    )]
    #[diagnostic(help(
        "the user can allow it with `git config snowball.dispatchAllow {approves}`; \
         until then, use the harness's own subagents"
    ))]
    NotWaived { name: String, approves: &'static str },
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.open_store()?;
    let work_dir = store.git.work_dir()?;
    let Some(name) = &args.agent else { return list(work_dir, ui) };
    let mut agent = Definition::find(work_dir, name)?;
    let harness = args.harness.map_or_else(|| usual_harness(&store), |name| Ok(Some(name)))?;
    agent.permit.waiver = dispatch::waiver(&store.git)?;
    let wired = setup::harness::wired(&store)?;
    agent.permit.is_wired = harness.as_deref().is_some_and(|name| wired.contains(&name));

    let typed = args.briefs.into_iter().map(|brief| match brief.as_str() {
        "-" => read_bounded(Path::new("-"), MAX_BRIEF_BYTES),
        _ => Ok(brief),
    });
    let read = args.files.iter().map(|path| read_bounded(path, MAX_BRIEF_BYTES));
    let briefs = typed.chain(read).collect::<Result<Vec<_>>>()?;
    let mut models: Vec<_> = args.model.into_iter().map(Some).collect();
    if models.is_empty() {
        models.push(agent.permit.model.clone());
    }
    let mut tasks = Vec::new();
    for brief in &briefs {
        for model in &models {
            let mut agent = agent.clone();
            agent.permit.model.clone_from(model);
            tasks.push(task(agent, brief, harness.as_deref())?);
        }
    }
    dispatch::check(&tasks)?;
    if !agent.permit.read_only && agent.permit.waiver == Waiver::Nothing {
        ui.remark(
            "The agents can edit and run only what the harness allows without asking. \
             The user can allow more with `git config snowball.dispatchAllow edits`, or `all`.",
        );
    }

    let hints = lessons::relevant(&store, &briefs.join("\n"));
    let hints = hints.inspect_err(|error| store.log(error)).unwrap_or_default();
    if !args.json && !hints.is_empty() {
        ui.remark(lessons::framed(
            "[lessons] Hints to verify. The agents are not given them.",
            &hints,
        ));
    }
    let timeout = Duration::from_secs(args.timeout.into());
    let mut results = dispatch::run(&store.git, &tasks, args.jobs.into(), timeout)?;
    if let Some(adapter) = harness.as_deref().and_then(harness::named) {
        for result in &mut results {
            result.report = adapter.report(&result.report);
        }
    }
    if args.json {
        ui.json(&serde_json::json!({ "results": results, "lessons": hints }));
    } else {
        (1..).zip(&results).for_each(|(number, result)| show(number, result, ui));
    }
    let completed = results.iter().all(|result| result.status == Status::Completed);
    Ok(if completed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn usual_harness(store: &Store) -> Result<Option<String>> {
    let session = steering::session(store, None)?.map(|session| session.harness.clone());
    let only = match setup::harness::wired(store)?[..] {
        [only] => Some(only.to_owned()),
        _ => None,
    };
    Ok(session.filter(|name| !name.is_empty()).or(only))
}

fn task(agent: Definition, brief: &str, harness: Option<&str>) -> Result<Task> {
    let able =
        harness::ADAPTERS.iter().filter(|adapter| adapter.dispatcher(&agent.permit).is_some());
    let able = able.map(|adapter| adapter.name()).collect::<Vec<_>>().join(", ");
    let Some(name) = harness else { return Err(HarnessError::Unclear(able).into()) };
    let unable = HarnessError::Unable { name: name.to_owned(), agent: agent.name.clone(), able };
    let Some(adapter) = harness::named(name) else { return Err(unable.into()) };
    let command = adapter.dispatcher(&agent.permit).ok_or(unable)?;
    let approves = adapter.approves_unasked(&agent.permit);
    if approves > agent.permit.waiver {
        let name = name.to_owned();
        return Err(HarnessError::NotWaived { name, approves: approves.name() }.into());
    }
    Ok(Task { command, brief: brief.to_owned(), agent })
}

fn list(work_dir: &Path, ui: &mut Ui) -> Result<ExitCode> {
    for name in definition::names(work_dir)? {
        match Definition::find(work_dir, &name) {
            Ok(agent) => {
                let limit = if agent.permit.read_only { " (read-only)" } else { "" };
                let name = ui.paint(Role::Heading, format!("{name:14}"));
                ui.line(format!("{name} {}{limit}", one_line(&agent.description)));
            }
            Err(error) => ui.remark(error),
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn show(number: usize, result: &TaskResult, ui: &mut Ui) {
    let status = match result.status {
        Status::Completed => ui.paint(Role::Good, "completed"),
        Status::Failed => ui.paint(Role::Bad, "failed"),
        Status::TimedOut => ui.paint(Role::Bad, "timed out"),
    };
    let model = result.model.as_ref().map(|model| format!(", {model}")).unwrap_or_default();
    let heading = ui.paint(Role::Heading, format!("Task {number} ({}{model})", result.agent));
    let gap = if number > 1 { "\n" } else { "" };
    ui.line(format!("{gap}{heading}: {status} after {} s", result.seconds));
    result.error.iter().for_each(|error| ui.line(format!("Error: {}", one_line(error))));
    let files = one_line(&result.files_changed.join(", "));
    ui.line(format!("Files changed: {}", if files.is_empty() { "none" } else { &files }));
    ui.line(match (result.tests_ran, result.tests_passed) {
        (None, _) => "Tests: unknown, since no hook ran",
        (Some(false), _) => "Tests: not run",
        (_, None) => "Tests: ran, with no clear result",
        (_, Some(true)) => "Tests: passed",
        (_, Some(false)) => "Tests: failed",
    });
    if !result.report.is_empty() {
        ui.line(format!("\n{}", printable(&result.report)));
    }
}
