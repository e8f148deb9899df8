//! Prints what `init`, `doctor` and `uninstall` found and did.

use std::process::ExitCode;

use miette::Result;

use super::progress::Progress;
use super::{Role, Ui};
use crate::setup::{Outcome, Report};
use crate::store::Store;
use crate::text::printable;

/// Puts a line under a finding's text, past its label.
const UNDER_TEXT: &str = "         ";

/// Runs `work` on this repository and prints its findings, also those from before a failure.
pub fn run(ui: &mut Ui, work: impl FnOnce(&Store, &mut Report) -> Result<()>) -> Result<Report> {
    let store = if ui.only_reads { ui.open_store_and_join() } else { ui.open_store_quietly() }?;
    run_anywhere(ui, |report| work(&store, report))
}

/// As [`run`], for work that needs no repository.
pub fn run_anywhere(ui: &mut Ui, work: impl FnOnce(&mut Report) -> Result<()>) -> Result<Report> {
    let mut report = Report::default();
    let outcome = Progress::during("Working", || work(&mut report));
    print(&report, ui);
    outcome.map(|()| report)
}

pub fn exit_code(report: &Report) -> ExitCode {
    if report.has(Outcome::Problem) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn print(report: &Report, ui: &mut Ui) {
    for finding in &report.findings {
        let (role, label) = match finding.outcome {
            Outcome::Done => (Role::Good, "done   "),
            Outcome::Fine => (Role::Faint, "ok     "),
            Outcome::Note => (Role::Warning, "note   "),
            Outcome::Problem => (Role::Bad, "problem"),
        };
        let text = format!("{}  {}", ui.paint(role, label), printable(&finding.text));
        ui.say_hanging(UNDER_TEXT, &text);
        if let Some(next) = &finding.next {
            ui.line(format!("{UNDER_TEXT}Next: {}", printable(next)));
        }
    }
}
