use std::process::ExitCode;

use miette::Result;

use super::progress::Progress;
use super::{Ui, current_folder};
use crate::import::lines::{self, MAX_IMPORT_BYTES};
use crate::model::text::count;
use crate::os::input::read_bounded;

/// Import a dump, or decisions written as JSON Lines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"title\": \"Use UTC\", \"commit\": \"HEAD\", \"at\": [\"clock.py:3\"]}' | git snowball import -")]
pub struct Args {
    /// The file, or - for standard input
    path: std::path::PathBuf,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let text = read_bounded(&args.path, MAX_IMPORT_BYTES)?;
    let progress = Progress::new("Importing");
    let imported = lines::import(&store, &current_folder()?, &text, &|total| progress.step(total))?;
    drop(progress);
    ui.line(format!("Imported {}; {} known already.", count(imported.added, "record"), imported.known));
    Ok(ExitCode::SUCCESS)
}
