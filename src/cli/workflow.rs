use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use miette::Result;

use super::{Ui, current_folder};
use crate::method::lessons::ogham::Ogham;
use crate::method::workflow::{self, Phase, steering};

/// See or steer the phases of the agent's work
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  git snowball workflow next execute docs/snowball/plans/2027-01-02-tax.md"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the phases, the test cycle and the plan in one line
    Status {
        /// The harness's id for the session [default: the latest in this work tree]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Print the line and its parts as JSON
        #[arg(long)]
        json: bool,
    },
    /// Move to a phase, and print the handoff that the next fresh session will be given
    Next {
        /// The phase; any before it that have not begun are skipped
        #[arg(value_parser = phase())]
        phase: Phase,
        /// The design or plan that it starts from
        artifact: Option<PathBuf>,
        /// Print {"phase", "artifact", "handoff"}
        #[arg(long)]
        json: bool,
    },
    /// Let the work tree through the verification gate untested, until its code changes
    Waive,
    /// Forget the phases, when the work is dropped or done
    Reset,
    /// Bring Ogham up to date; this is started in the background
    #[command(hide = true)]
    StoreLessons,
}

fn phase() -> impl TypedValueParser<Value = Phase> {
    PossibleValuesParser::new(Phase::ALL.map(Phase::name))
        .try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.open_store()?;
    match args.action {
        Action::Status { session, json: true } => ui.json(&steering::status(&store, session)?),
        Action::Status { session, .. } => ui.line(steering::status(&store, session)?.line),
        Action::Next { phase, artifact, json } => {
            let cwd = current_folder()?;
            let artifact =
                artifact.map(|path| store.git.work_tree().relative(&cwd, path)).transpose()?;
            let handoff = steering::hand_off(&store, phase, artifact.as_deref())?;
            if json {
                ui.json(&serde_json::json!({ "phase": phase, "artifact": artifact, "handoff": handoff }));
            } else {
                ui.line(handoff);
                ui.remark(
                    "Go on here, or start a fresh session in this work tree: it will be told this.",
                );
            }
        }
        Action::Waive => {
            workflow::waive(&store.git)?;
            ui.say("Waived: the work tree may be committed and pushed untested, until its code changes.");
        }
        Action::Reset => {
            steering::reset(&store)?;
            ui.line("No phase is active.");
        }
        Action::StoreLessons => {
            let stored = Ogham::of(&store).map(|ogham| ogham.catch_up()).transpose();
            stored.inspect_err(|error| store.log(error))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
