use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use miette::Result;

use super::{Role, Ui};
use crate::method::workflow::{TaskStatus, steering, task_headings};
use crate::os::input::read_bounded;

/// Track the tasks of the plan that is being carried out in this work tree
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  git snowball plan init \"Parse rates\" \"Apply them\"\n  git snowball plan update 1 complete"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a plan, in place of any earlier one, and enter the execute phase
    Init {
        /// The tasks' names, in order
        #[arg(value_name = "TASK", required_unless_present = "from")]
        tasks: Vec<String>,
        /// Take them from this document's `Task N: NAME` headings; `-` is standard input
        #[arg(long, value_name = "FILE", conflicts_with = "tasks")]
        from: Option<PathBuf>,
    },
    /// Set one task's status
    Update {
        /// The task, counted from 1
        number: usize,
        /// Its new status
        #[arg(value_parser = task_status())]
        status: TaskStatus,
    },
    /// List the tasks
    Status {
        /// Print {"plan": ...}, which is null without a plan
        #[arg(long)]
        json: bool,
    },
    /// Drop the plan
    Clear,
}

fn task_status() -> impl TypedValueParser<Value = TaskStatus> {
    PossibleValuesParser::new(["pending", "in-progress", "complete"])
        .try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.open_store()?;
    let mut prompt = None;
    match &args.action {
        Action::Init { from: Some(path), .. } => {
            steering::start_plan(&store, &task_headings(&read_bounded(path, 8 << 20)?))?;
        }
        Action::Init { tasks, .. } => steering::start_plan(&store, tasks)?,
        Action::Update { number, status } => {
            prompt = steering::update_task(&store, *number, *status)?
        }
        Action::Clear => steering::clear_plan(&store)?,
        Action::Status { .. } => {}
    }
    match (steering::plan(&store.git)?, args.action) {
        (plan, Action::Status { json: true }) => ui.json(&serde_json::json!({ "plan": plan })),
        (None, _) => ui.line("There is no plan."),
        (Some(plan), Action::Update { .. }) => ui.line(plan.line),
        (Some(plan), _) => {
            ui.line(ui.paint(Role::Heading, plan.line));
            for (number, task) in (1..).zip(plan.tasks) {
                ui.line(format!("{number:3} {} {}", task.status.mark(), task.name));
            }
        }
    }
    prompt.into_iter().for_each(|prompt| ui.line(prompt));
    Ok(ExitCode::SUCCESS)
}
