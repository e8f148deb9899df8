//! What `doctor` checks of the method: the monitor's mode, and Ogham.

use miette::Result;

use super::lessons::ogham::{self, Ogham};
use super::workflow::Mode;
use crate::setup::Report;
use crate::store::Store;
use crate::text::count;

pub fn check(store: &Store, report: &mut Report) -> Result<()> {
    if Mode::configured(&store.git).is_none() {
        report.problem(
            "snowball.workflow names no mode, so the monitor advises.",
            "set it to `advise`, `enforce` or `off`",
        );
    }
    let Some(ogham) = Ogham::of(store) else { return Ok(()) };
    let undeleted = ogham::undeleted(store)?;
    if undeleted > 0 {
        let lessons = count(undeleted, "forgotten lesson");
        report.problem(format!("Ogham still has {lessons}."), Report::FIX);
    }
    let profile = &ogham.profile;
    let unstored = ogham.unstored()?.len();
    let waiting = count(unstored, "lesson");
    match ogham.probe() {
        Ok(()) if unstored == 0 => report.fine(format!("Ogham answers for the profile {profile}.")),
        Ok(()) => report.note(format!(
            "Ogham answers for the profile {profile}. The next session, or `doctor --fix`, stores {waiting} there."
        )),
        Err(error) => report.problem(
            format!("Ogham is not usable, with {waiting} to store: {error:#}."),
            "put `ogham` on PATH and see what `ogham health` says, or unset snowball.ogham",
        ),
    }
    Ok(())
}

pub fn repair(store: &Store, report: &mut Report) {
    match Ogham::of(store).map(|ogham| ogham.catch_up()) {
        None | Some(Ok(0)) => {}
        Some(Ok(stored)) => report.done(format!("Stored {} in Ogham.", count(stored, "lesson"))),
        Some(Err(error)) => report.note(format!("Ogham is not up to date: {error:#}.")),
    }
}
