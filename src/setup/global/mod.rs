//! `init --global` and `uninstall --global`: setting up a person, and not a repository.
//!
//! Git before 2.54 has no hooks for all repositories but `core.hooksPath`, which stops hook
//! managers, and a template, which puts files in each. So we use neither: each repository gets
//! hooks of its own when it joins.

pub mod join;

use miette::Result;

use super::harness::user;
use super::home::Home;
use super::wiring::unwire;
use super::{Outcome, Report, program};
use crate::git::settings;
use crate::store::Store;
use crate::text::one_line;

/// Wires these harnesses, and refreshes those wired before.
pub fn init(harnesses: &[String], memory_only: bool, report: &mut Report) -> Result<()> {
    let home = Home::find()?;
    let wiring = user::Wiring::read(&home)?.with(harnesses, memory_only)?;
    let config = home.shown(&home.git_config());
    if home.configure_git(wiring.has_method())? {
        report.done(format!("Added git-snowball to {config}."));
    } else {
        report.fine(format!("{config} has git-snowball."));
    }
    wiring.install(&home, report)?;
    program::check(report);
    report.note(
        "A repository is set up by itself once it has decisions, or you record one there. \
         Others are left as they are.",
    );
    Ok(())
}

/// Undoes [`init`], also in the repositories that joined. Their decisions stay.
pub fn uninstall(report: &mut Report) -> Result<()> {
    let home = Home::find()?;
    let wiring = user::Wiring::read(&home)?;
    // First, so that no hook sets a repository up again.
    if home.release_git()? {
        report.done("Took git-snowball out of git's global config.");
    }
    for folder in join::joined(&home)? {
        // A deleted clone's folder must not lead to a repository above it.
        let Ok(store) = Store::open(&folder) else { continue };
        if store.git.common_dir() != folder || !store.git.config().flag(&settings::JOINED) {
            continue;
        }
        let place = one_line(&home.shown(store.git.work_dir().unwrap_or(&folder)));
        match unwire(&store, &mut Report::default()) {
            Ok(()) => report.done(format!("Removed the hooks from {place}. Its decisions stay.")),
            Err(error) => report.problem(
                format!("Could not remove the hooks from {place}: {error:#}."),
                "run `git snowball uninstall` there",
            ),
        }
    }
    wiring.uninstall(&home, report)?;
    // What is left to undo is written there.
    if !report.has(Outcome::Problem) {
        home.remove_folder()?;
    }
    if report.findings.is_empty() {
        report.fine("Nothing was set up globally.");
    }
    Ok(())
}

/// Reports on the user's own wiring, and changes nothing.
pub(super) fn check(store: &Store, report: &mut Report) -> Result<()> {
    let home = Home::find()?;
    user::Wiring::read(&home)?.check(store, &home, report)
}
