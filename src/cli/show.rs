use std::process::ExitCode;

use indexmap::IndexMap;
use miette::Result;

use super::listing::{Decisions, staleness};
use super::log::by_commit;
use super::view::{Detail, Shown};
use super::{Role, Ui};
use crate::attach;
use crate::model::{Anchor, Id, LineRange, anchor};
use crate::recall::{Filter, Recall};
use crate::store::{Store, StoreError};
use crate::text::one_line;

/// Show one decision in full, or a commit's decisions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git snowball show 3f9a1c2e\n  git snowball show HEAD~2")]
pub struct Args {
    /// A decision's id or a unique prefix of it, or a commit
    #[arg(value_name = "ID|REV", default_value = "HEAD")]
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    match store.resolve(&args.name) {
        Ok(id) => show_decision(ui, &store, attach::latest_wording(&store, id)?, args.json)?,
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Unknown(_))) => {
            let help = "`git snowball log` lists decisions with their commits";
            let commit = store.git.refs().resolve(&args.name).map_err(|_| {
                miette::miette!(help = help, "{:?} names no decision and no commit", args.name)
            })?;
            let recall = Recall::open_with(&store, commit)?;
            let mut decisions =
                recall.lists().on_commits(&[commit], &Filter { all: true, kind: None })?;
            if !args.json {
                decisions.extend(recall.lists().retirements_on(&[commit])?);
            }
            if args.json || decisions.is_empty() {
                ui.listing(&decisions, args.json, "That commit has no decisions.");
            } else {
                ui.page(&store.git);
                by_commit(ui, &recall, &[commit], &decisions, Detail::Full)?;
            }
        }
        Err(error) => return Err(error),
    }
    Ok(ExitCode::SUCCESS)
}

fn show_decision(ui: &mut Ui, store: &Store, id: Id, json: bool) -> Result<()> {
    let recall = Recall::open(store, None)?;
    let decision = recall.places().located(id)?;
    if json {
        ui.json(&Decisions { decisions: &[decision] });
        return Ok(());
    }
    ui.page(&store.git);
    let warning = staleness(&recall, &decision, &[])?;
    ui.shown(&decision, "", &Shown { detail: Detail::Full, warning });
    ui.places(&decision.matches, Detail::Full);
    ui.line("");
    let source = &decision.source;
    let fields = [
        ("Id", Some(id.to_string())),
        ("Context", Some(decision.context.clone())),
        ("Tags", Some(decision.tags.join(", "))),
        ("Confidence", decision.confidence.map(|level| level.to_string())),
        ("Source", Some(source.mechanism.to_string())),
        ("File", source.file.clone()),
        ("Evidence", source.evidence.clone()),
        ("Argument", decision.argument.clone()),
    ];
    for (name, value) in fields {
        ui.prose("    ", &ui.paint(Role::Faint, format!("{name}: ")), &value.unwrap_or_default());
    }
    let carried = recall.carried(id)?;
    for (commit, anchors) in
        recall.anchors(id)?.into_iter().filter(|(commit, _)| decision.commits.contains(commit))
    {
        let heading = format!("On {}", ui.commit_line(&store.git.shown_commit(commit)?));
        ui.wrapped("    ", "      ", &heading);
        if let Some((_, evidence)) = carried.iter().find(|(to, _)| *to == commit) {
            let carried = format!("carried here because {}", evidence.reason());
            ui.wrapped("        ", "          ", &carried);
        }
        show_anchors(ui, &anchors);
    }
    if decision.commits.is_empty() && !decision.pending {
        ui.line("    It is on no commit of this history.");
    }
    Ok(())
}

/// A line for each file, with the line numbers that its commit had.
fn show_anchors(ui: &mut Ui, anchors: &[Anchor]) {
    let mut files = IndexMap::<String, Vec<_>>::new();
    for target in anchors.iter().flat_map(Anchor::targets) {
        files.entry(target.path).or_default().extend(target.lines.map(LineRange::indexes));
    }
    for (path, ranges) in files {
        let ranges = anchor::joined(ranges.into_iter()).into_iter().map(LineRange::from_indexes);
        let ranges: Vec<_> = ranges.map(|range| range.to_string()).collect();
        let colon = if ranges.is_empty() { "" } else { ":" };
        let place = format!("at {}{colon}{}", one_line(&path), ranges.join(", "));
        ui.wrapped("        ", "          ", &place);
    }
}
