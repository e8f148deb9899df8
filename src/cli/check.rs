use std::path::Path;
use std::process::ExitCode;

use miette::Result;
use serde::Serialize;

use super::listing::{Listing, refuse_path};
use super::view::Detail;
use super::{Role, Ui};
use crate::check::{Proposal, patch};
use crate::history::{Edit, Retried, Reverts};
use crate::model::{Decision, Id, Rejected};
use crate::os::input::read_bounded;
use crate::recall::{Finding, Recall};
use crate::text::one_line;

const MAX_INPUT_BYTES: usize = 64 << 20;

/// Show the decisions whose rejected option a change or a plan takes up
///
/// It also tells of a change that was tried before and reverted.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git snowball check
  git snowball check main..HEAD --strict
  echo 'Keep the sessions in Redis' | git snowball check -")]
pub struct Args {
    /// The change made by these commits, or - for a diff or a plan on standard input
    /// [default: the uncommitted changes]
    #[arg(conflicts_with = "staged")]
    range: Option<String>,
    /// The staged changes only
    #[arg(long)]
    staged: bool,
    /// Exit with 1 if a rejected option is found
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Serialize)]
struct Report<'a> {
    decisions: Vec<&'a Decision>,
    findings: Vec<Row<'a>>,
    retried: &'a [Retried],
}

#[derive(Serialize)]
struct Row<'a> {
    decision: Id,
    #[serde(flatten)]
    rejected: &'a Rejected,
    path: Option<&'a str>,
    line: Option<u32>,
    evidence: &'a str,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<ExitCode> {
    let store = ui.settled_store()?;
    let retried;
    let mut has_nothing_to_check = false;
    let filter = args.listing.filter();
    let findings = match args.range.as_deref() {
        Some("-") => {
            let input = read_bounded(Path::new("-"), MAX_INPUT_BYTES)?;
            patch::check_form(&input)?;
            retried = Reverts::retried(&store, &Edit::of_patch(&input))?;
            Recall::open(&store, None)?.checks().check(Proposal::parse(&input), &filter)?
        }
        Some(range) => {
            refuse_path(&store, Some(range), "for a diff or a plan in a file: `check - < FILE`")?;
            let (base, tip) = store.git.graph().range_ends(range)?;
            let changes = store.git.diffs().changes_between(base, tip)?;
            retried = Reverts::retried_since(&store, base, &changes)?;
            Recall::open(&store, Some(tip))?.checks().check_since(base, &changes, &filter)?
        }
        None => {
            let changes = store.git.diffs().uncommitted(args.staged)?;
            if changes.is_empty() {
                has_nothing_to_check = true;
                ui.remark(
                    "There is no change to check. For commits, give a range such as main..HEAD.",
                );
            }
            retried = Reverts::retried(&store, &Edit::of_changes(&changes))?;
            let recall = Recall::open(&store, None)?;
            recall.checks().check(recall.checks().proposal(&changes), &filter)?
        }
    };
    let by_decision: Vec<_> = findings.chunk_by(|a, b| a.decision.id == b.decision.id).collect();
    if args.listing.form.json {
        let decisions = by_decision.iter().map(|findings| &findings[0].decision).collect();
        ui.json(&Report {
            decisions,
            findings: findings.iter().map(row).collect(),
            retried: &retried,
        });
    } else if !has_nothing_to_check {
        ui.retried(&retried);
        if !findings.is_empty() {
            show(&by_decision, args.listing.form.detail(), ui);
        } else if retried.is_empty() {
            ui.found_nothing(&store, "No rejected option was found.");
        }
    }
    Ok(if args.strict && !findings.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn row(finding: &Finding) -> Row<'_> {
    let Finding { decision, rejected, path, line, evidence } = finding;
    Row { decision: decision.id, rejected, path: path.as_deref(), line: *line, evidence }
}

fn show(by_decision: &[&[Finding]], detail: Detail, ui: &mut Ui) {
    for findings in by_decision {
        let mut decision = findings[0].decision.clone();
        for Finding { rejected, path, line, evidence, .. } in *findings {
            let file = path.as_deref().map_or_else(|| "(input)".to_owned(), one_line);
            let place = line.map_or_else(|| file.clone(), |line| format!("{file}:{line}"));
            let is_option = decision.rejected.contains(rejected);
            let what = if is_option { "takes up a rejected option" } else { "adds forbidden code" };
            let option = ui.paint(Role::Bad, &rejected.option);
            ui.wrapped("", "  ", &format!("{}: {what}: {option}", ui.paint(Role::Path, place)));
            if detail != Detail::Oneline {
                let margin = format!("    {} ", ui.paint(Role::Faint, "│"));
                ui.wrapped(&margin, &margin, evidence);
            }
        }
        // A brief decision names only its first options.
        decision
            .record
            .rejected
            .sort_by_key(|option| !findings.iter().any(|it| it.rejected == *option));
        ui.shown(&decision, "    ", &detail.into());
        ui.line("");
    }
    ui.line("If the reason no longer holds: git snowball record TITLE --supersedes ID");
}
