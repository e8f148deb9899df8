use std::path::PathBuf;
use std::process::ExitCode;

use miette::Result;
use serde_json::json;

use super::{Role, Ui};
use crate::materialize::summary::{self, PATH, PHILOSOPHY, State, Summary, TRADEOFFS};
use crate::os::input::read_bounded;

const MAX_PROSE_BYTES: usize = 1 << 20;

/// Show the project summary's tradeoffs and philosophy, or write better prose for them
#[derive(clap::Args)]
#[command(after_help = "Prose given with --write stands until the decisions change.\n\n\
    Examples:\n  git snowball summary --sources\n  git snowball summary --write prose.md")]
pub struct Args {
    /// List the decisions and observations that the two sections are written from
    #[arg(long)]
    sources: bool,
    /// Take `## TRADEOFFS` and `## PHILOSOPHY` from a Markdown file, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sources", "json"])]
    write: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    if let Some(path) = args.write {
        summary::write(&store, &read_bounded(&path, MAX_PROSE_BYTES)?)?;
        ui.line(format!("Wrote {PATH}. This prose stands until the decisions change."));
        return Ok(ExitCode::SUCCESS);
    }
    let summary = Summary::read(&store)?;
    if args.sources {
        ui.listing(&summary.sources, args.json, "No decision is in force.");
        return Ok(ExitCode::SUCCESS);
    }
    let (state, prose) = (summary.state(), summary.prose());
    let derived = prose == summary.derived();
    if args.json {
        ui.json(&json!({
            "state": state, "digest": summary.digest, "derived": derived,
            "tradeoffs": prose.tradeoffs, "philosophy": prose.philosophy,
        }));
        return Ok(ExitCode::SUCCESS);
    }
    let state = match state {
        State::Current => "current",
        State::Stale => "stale",
        State::Absent => "absent",
    };
    let origin = if derived { "derived from the decisions" } else { "written" };
    ui.line(format!("{PATH} is {state}; the prose below is {origin}."));
    for (name, text) in [(TRADEOFFS, prose.tradeoffs), (PHILOSOPHY, prose.philosophy)] {
        ui.line(format!("\n{}\n", ui.paint(Role::Heading, format!("## {name}"))));
        ui.prose("", "", &text);
    }
    Ok(ExitCode::SUCCESS)
}
