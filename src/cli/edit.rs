use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::wording::{Wording, in_editor};
use crate::attach;
use crate::model::{Record, Status};
use crate::recall::Recall;

/// Reword a decision, on the same commits and lines
#[derive(clap::Args)]
#[command(
    after_help = "Without flags, git's editor opens. Each flag replaces its field, so give --rejected or --tag for every one that is to stay. If the default branch has the decision and you are on another, the new wording goes with your next commit. The old one stays in the ledger; `forget` erases.\n\nExample:\n  git snowball edit 3f9a1c2e --why \"The gateway limits us to 10 a second\""
)]
pub struct Args {
    /// The decision's id, or a unique prefix
    id: String,
    /// A new title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    wording: Wording,
    /// Print {"id": ...}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let id = attach::latest_wording(&store, store.resolve(&args.id)?)?;
    let old = Recall::open(&store, None)?.decision(id)?.record;
    // In a decision file these may only reflect another record, which could yet be withdrawn.
    let stated =
        store.record(id)?.filter(|_| matches!(old.status, Status::Superseded | Status::Retired));
    let old = Record { status: stated.map_or(old.status, |stated| stated.status), ..old };
    let interactive = args.title.is_none() && args.wording.is_empty();
    let mut new = args.wording.over(
        &store,
        Record { title: args.title.unwrap_or_else(|| old.title.clone()), ..old.clone() },
    )?;
    if interactive {
        new = in_editor(&store, new)?;
    }
    let is_changed = new != old;
    let mut new_id = id;
    if is_changed {
        let redacted = new.redacted_lines();
        new.reworded_by =
            store.git.config().user_name().filter(|name| Some(name) != old.author.as_ref());
        new_id = attach::edit(&store, id, new)?;
        ui.redacted(&redacted);
    }
    if args.json {
        ui.json(&serde_json::json!({ "id": new_id }));
    } else if !is_changed {
        ui.line("Nothing changed.");
    } else if new_id == id {
        ui.say(&format!(
            "Reworded {} on this branch. That goes with your next commit.",
            id.short()
        ));
    } else {
        ui.line(format!("Reworded {} as {}.", id.short(), new_id.short()));
    }
    Ok(ExitCode::SUCCESS)
}
