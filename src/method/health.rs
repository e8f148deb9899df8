//! Checks the monitor's mode and Ogham.

use miette::Result;

use super::Report;
use crate::method::lessons::ogham::Ogham;
use crate::method::workflow::Mode;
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
    let (profile, unstored) = (&ogham.profile, ogham.unstored()?.len());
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

/// A failure is left for [`check`] to report.
pub fn repair(store: &Store, report: &mut Report) {
    if let Some(Ok(stored @ 1..)) = Ogham::of(store).map(|ogham| ogham.catch_up()) {
        report.done(format!("Stored {} in Ogham.", count(stored, "lesson")));
    }
}
