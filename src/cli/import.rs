use std::path::PathBuf;
use std::process::ExitCode;

use indexmap::IndexMap;
use miette::Result;

use super::progress::Progress;
use super::{Role, Ui, current_folder, import_sessions};
use crate::import::lines::{self, MAX_IMPORT_BYTES};
use crate::import::{Imported, adr, trailers};
use crate::os::input::read_bounded;
use crate::text::{count, printable};

/// How many things are named for one reason before the rest are only counted.
const MOST_LISTED: usize = 10;

/// Import a folder of ADRs, trailers in commit messages, old sessions, a dump, or JSON Lines
#[derive(clap::Args)]
#[command(after_help = "Importing again adds only what is new or edited.\n\n\
    Examples:\n  git snowball import docs/adr\n  git snowball import --commits v1.0..\n  \
    echo '{\"title\": \"Use UTC\", \"commit\": \"HEAD\"}' | git snowball import -")]
pub struct Args {
    /// A folder of ADRs, one ADR, a file of JSON Lines, or - for standard input
    #[arg(required_unless_present_any = ["commits", "sessions"], conflicts_with = "commits")]
    path: Option<PathBuf>,
    /// Read Ruled-out, Rejected, Limit, Constraint and Supersedes trailers [default: all of HEAD]
    #[arg(long, value_name = "RANGE", num_args = 0..=1, default_missing_value = "HEAD")]
    commits: Option<String>,
    #[command(flatten)]
    old: import_sessions::Args,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let (store, cwd, path) =
        (ui.settled_store()?, current_folder()?, args.path.unwrap_or_default());
    if args.old.sessions {
        import_sessions::run(&args.old, &store, ui)?;
        return Ok(ExitCode::SUCCESS);
    }
    let progress = Progress::new("Importing");
    let step = |total| progress.step(total);
    let imported = match args.commits {
        Some(range) => trailers::import(&store, &range, &step)?,
        None if path.is_dir() || path.is_file() && adr::can_read(&path.to_string_lossy()) => {
            adr::import(&store, &store.git.work_tree().relative(&cwd, &path)?, &step)?
        }
        None => lines::import(&store, &cwd, &read_bounded(&path, MAX_IMPORT_BYTES)?, &step)?,
    };
    drop(progress);
    if args.json {
        ui.json(&imported)
    } else {
        report(ui, &imported)
    }
    Ok(ExitCode::SUCCESS)
}

fn report(ui: &mut Ui, imported: &Imported) {
    let mut skipped = IndexMap::<_, Vec<_>>::new();
    imported
        .skipped
        .iter()
        .for_each(|note| skipped.entry(&note.reason).or_default().push(&note.place));
    for (reason, places) in skipped {
        ui.line(format!("Skipped ({}):", printable(reason)));
        for place in places.iter().take(MOST_LISTED) {
            ui.line(format!("  {}", ui.paint(Role::Path, place)));
        }
        if places.len() > MOST_LISTED {
            ui.line(format!("  and {} more, which --json lists", places.len() - MOST_LISTED));
        }
    }
    for note in &imported.doubts {
        let place = ui.paint(Role::Path, &note.place);
        ui.say_hanging("  ", &format!("{place}: {}", printable(&note.reason)));
    }
    let mut details = String::new();
    if imported.replaced > 0 {
        details += &format!(", {} of them updating an earlier import", imported.replaced);
    }
    if imported.pending > 0 {
        details += &format!(", {} waiting for a commit", imported.pending);
    }
    if imported.known > 0 {
        details += &format!("; {} known already", imported.known);
    }
    ui.say(&format!("Imported {}{details}.", count(imported.added, "decision")));
    if imported.retired > 0 {
        ui.line(format!("Retired {} whose text was deleted.", count(imported.retired, "ADR")));
    }
    if !imported.without_code.is_empty() {
        let number = count(imported.without_code.len(), "ADR");
        ui.say(&format!(
            "No code was found for {number}, so `search` finds them but `why` does not; --json lists them. To tie an ADR to its code, mention the code's path in its text."
        ));
    }
}
