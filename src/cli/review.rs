mod html;
mod markdown;
mod sections;
mod text;

use std::process::ExitCode;

use miette::Result;

use super::Ui;
use super::progress::Progress;
use crate::review;
use crate::text::count;

/// Show a branch's decisions beside its hunks, and the earlier decisions that it touches
///
/// First come the earlier decisions whose lines the range changes without superseding them, and
/// the rejected options that it takes up. After the commits come what it supersedes, and the
/// files that usually change with these ones.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git snowball review\n  git snowball review main..topic --format html > review.html"
)]
pub struct Args {
    /// Commits such as main..topic, or one commit [default: this branch, from its base]
    range: Option<String>,
    /// The form of the report
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Exit 1 if the range changes the lines of a narrow decision (up to 40 lines, or made with --at) that a person made or confirmed
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// For a comment on a pull request
    Markdown,
    /// One self-contained page
    Html,
    /// The same as --json
    Json,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let review = Progress::during("Reviewing", || review::review(&store, args.range.as_deref()))?;
    let is_empty_branch = args.range.is_none() && review.commits.is_empty();
    match if args.json { Format::Json } else { args.format } {
        // The remark below says it all.
        Format::Text if is_empty_branch => {}
        Format::Text => {
            ui.page(&store.git);
            text::print(&review, ui);
        }
        Format::Markdown => ui.line(markdown::render(&review)),
        Format::Html => ui.line(html::render(&review)),
        Format::Json => ui.json(&review),
    }
    if is_empty_branch {
        ui.remark("This branch has no commits of its own. Give a range, such as HEAD~5..HEAD.");
    }
    let waiting = if args.range.is_none() { store.pending_here()?.len() } else { 0 };
    if waiting > 0 {
        ui.remark(format!("Left out until the next commit: {}.", count(waiting, "pending record")));
    }
    let fails = args.strict && review.overridden.iter().any(|found| found.overridden.binding);
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
