use std::process::ExitCode;

use miette::Result;

use super::listing::{Listing, Selecting};
use super::why::recall_at;
use super::{Role, Ui};
use crate::model::lines::split;
use crate::model::{Decision, Id, MatchState, Oid};
use crate::text::{printable_code, shorten};

/// The columns before a line's code: its commit, its decision and its number.
const MARGIN: usize = 30;
const LONGEST_LINE: usize = 400;

/// Show a file with each line's commit and decisions
#[derive(clap::Args)]
#[command(
    after_help = "Each line has its commit and its first decision. ~ means that the line was edited after the decision, and +2 that it has two more. Lines are cut to the terminal unless --full is given.\n\nExample:\n  git snowball blame src/client.py"
)]
pub struct Args {
    /// The file, with lines if you like: PATH or PATH:12-20
    #[arg(value_name = "PATH")]
    target: String,
    /// Show this revision, not the work tree
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    #[command(flatten)]
    selecting: Selecting,
    #[command(flatten)]
    listing: Listing,
}

#[derive(serde::Serialize)]
struct Line {
    line: usize,
    commit: Option<Oid>,
    decisions: Vec<Id>,
    #[serde(skip)]
    changed: bool,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let is_only_about_it = args.rev.is_none() && args.selecting.paths.is_empty();
    let (store, mut targets) = ui.settled_store_for(&[args.target], is_only_about_it)?;
    let target = targets.remove(0);
    let recall = recall_at(&store, args.rev.as_deref())?;
    let filter = args.selecting.widened(args.listing.filter());
    let decisions = recall.places().why(std::slice::from_ref(&target), &filter)?;
    let decisions =
        recall.lists().selected(decisions, &args.selecting.selection(&store)?, &filter)?;
    let Some(text) = recall.text(&target.path)? else {
        miette::bail!(help = "`git snowball why` takes a folder", "{target} is not a file");
    };
    let first = target.lines.map_or(0, |lines| lines.indexes().start);
    let count = target.lines.map_or(usize::MAX, |lines| lines.indexes().len());
    let texts: Vec<_> = split(&text).skip(first).take(count).collect();
    let commits = recall.places().blame(&target, &text)?;
    let line = |index: usize| Line {
        line: first + index + 1,
        commit: commits.get(index).copied().flatten(),
        decisions: Vec::new(),
        changed: false,
    };
    let mut lines: Vec<_> = (0..texts.len()).map(line).collect();
    for Decision { id, matches, .. } in &decisions {
        for at in matches.iter().filter(|at| at.state.is_on_lines()) {
            for index in at.lines().indexes().filter_map(|index| index.checked_sub(first)) {
                if let Some(line) = lines.get_mut(index).filter(|line| !line.decisions.contains(id))
                {
                    line.changed |= line.decisions.is_empty() && at.state == MatchState::Changed;
                    line.decisions.push(*id);
                }
            }
        }
    }
    if args.listing.form.json {
        ui.json(&serde_json::json!({ "decisions": decisions, "lines": lines }));
        return Ok(ExitCode::SUCCESS);
    }
    ui.page(&store.git);
    for (line, text) in lines.iter().zip(texts) {
        let more = if line.decisions.len() > 1 {
            format!("+{}", line.decisions.len() - 1)
        } else {
            String::new()
        };
        let mark = line
            .decisions
            .first()
            .map(|id| format!("{}{}{more}", id.short(), if line.changed { "~" } else { "" }));
        let commit = ui.paint(
            Role::Faint,
            format!("{:10}", line.commit.map_or_else(String::new, |commit| commit.short())),
        );
        let mark = ui.paint(Role::Id, format!("{:11}", mark.unwrap_or_default()));
        let number = ui.paint(Role::Faint, format!("{:>5} │", line.line));
        let code = String::from_utf8_lossy(text.trim_ascii_end());
        let mut code = shorten(&printable_code(&code), LONGEST_LINE).into_owned();
        if !args.listing.form.full {
            code = ui.clipped(&code, MARGIN);
        }
        ui.line(format!("{commit} {mark}{number} {code}"));
    }
    ui.line("");
    ui.ranked(&recall, &decisions, args.listing.form.detail(), &[])?;
    if decisions.is_empty() {
        ui.found_nothing(&store, "No decision in force is recorded here.");
    }
    Ok(ExitCode::SUCCESS)
}
