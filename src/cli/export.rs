use std::io::IsTerminal;
use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::progress::Progress;
use crate::import::dump;
use crate::text::count;

/// Dump the ledger as JSON Lines, which `import` reads back
#[derive(clap::Args)]
#[command(
    after_help = "The dump has the decisions of every branch, pushed or not.\n\nExample:\n  git snowball export > decisions.jsonl"
)]
pub struct Args {}

pub fn run(_: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let progress = (!std::io::stdout().is_terminal()).then(|| Progress::new("Exporting"));
    dump::export(&store, |line| ui.line(line))?;
    drop(progress);
    let pending = store.pending()?.iter().filter(|pending| !pending.attached).count();
    if pending > 0 {
        ui.remark(format!(
            "snowball: left out {} still waiting for a commit",
            count(pending, "record")
        ));
    }
    Ok(ExitCode::SUCCESS)
}
