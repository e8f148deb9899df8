//! `init`, `uninstall` and `doctor`, as sequences of the parts beside this file.

use miette::Result;

use super::wiring::{reopen, unwire, wanted_hooks, wire};
use super::{Outcome, Report, ci, data, global, harness, hooks, program, refspec};
use crate::git::{Manner, Repo, settings};
use crate::import::adr::{find_folder, follow_imported};
use crate::import::trailers;
use crate::model::madr;
use crate::store::Store;
use crate::sync;

pub struct Init {
    /// How the first fetch of decisions may behave.
    pub manner: Manner,
    /// Empty for those that the project uses.
    pub harnesses: Vec<String>,
    /// Write the harnesses' files for the team to commit.
    pub shared: bool,
    pub memory_only: bool,
    /// Also write the CI jobs.
    pub ci: bool,
    /// Whose jobs, if not those of the forge that the project seems to use.
    pub forge: Option<ci::Forge>,
}

pub fn init(store: &Store, options: &Init, report: &mut Report) -> Result<()> {
    make_own(store)?;
    let named: Vec<_> = options.harnesses.iter().map(String::as_str).collect();
    harness::save_answers(store, &named, options.memory_only)?;
    let mut harnesses = named;
    if harnesses.is_empty() {
        harnesses = harness::wired(store)?;
        harnesses.extend(harness::detected(store)?.iter().map(|harness| harness.name));
    }
    harness::install(&reopen(store)?, &harnesses, options.shared, report)?;
    wire(store, report)?;
    let store = &reopen(store)?;
    hooks::check(&store.git, &wanted_hooks(store)?, report);
    if options.ci {
        ci::install(store, options.forge, report)?;
    }
    data::fetch(store, options.manner, report)?;
    follow_imported(store)?;
    program::check(report);
    if store.ledger_tip()?.is_none() && store.pending()?.is_empty() {
        suggest_first_steps(store, report)?;
    }
    Ok(())
}

/// Makes the wiring the repository's own, which `uninstall --global` leaves.
fn make_own(store: &Store) -> Result<()> {
    let config = store.git.config();
    if config.flag(&settings::JOINED) {
        config.unset(settings::JOINED.key, None)?;
    }
    if config.boolean(settings::GLOBAL.key) == Some(false) {
        config.unset(settings::GLOBAL.key, None)?;
    }
    Ok(())
}

/// Says how a clone with an empty ledger gets its first decisions.
fn suggest_first_steps(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    // The project has decisions, so the rest of them are to be fetched, not imported.
    if has_decision_files(repo) {
        if sync::upstream_hint(repo).is_none()
            && let Some(hint) = sync::missing_refs_hint(store)
        {
            report.note(hint);
        }
        return Ok(());
    }
    let folder = find_folder(repo);
    if let Some(folder) = &folder {
        report.note(format!(
            "This project has ADRs. At its top, `git snowball import {}` brings them in.",
            shlex::try_quote(folder).unwrap_or_default()
        ));
    }
    if trailers::are_in_use(repo)? {
        report.note("Commit messages here have trailers that state decisions. `git snowball import --commits` brings them in.");
    } else if folder.is_none() {
        report.note("There are no decisions yet. `git snowball record` writes the first.");
    }
    Ok(())
}

/// Whether `finish` has written any files here.
pub fn has_decision_files(repo: &Repo) -> bool {
    repo.work_dir().is_ok_and(|top| top.join(madr::FOLDER).is_dir())
}

/// Undoes `init`. The decisions stay.
pub fn uninstall(store: &Store, report: &mut Report) -> Result<()> {
    let config = store.git.config();
    if config.flag(&settings::GLOBAL) {
        config.set(settings::GLOBAL.key, "false")?;
        report.done("`init --global` now leaves this repository alone.");
    }
    unwire(store, report)
}

pub fn doctor(store: &Store, report: &mut Report) -> Result<()> {
    if store.git.config().flag(&settings::GLOBAL) && store.git.work_dir().is_ok() {
        global::check(store, report)?;
    }
    if store.git.config().flag(&settings::INSTALLED) {
        if hooks::check(&store.git, &wanted_hooks(store)?, report) {
            report.fine("The git hooks are in place.");
        }
        refspec::check(&store.git, report);
        harness::check(store, report)?;
    } else if global::join::is_waiting(&store.git) {
        report.fine("This repository will be set up once it has decisions.");
    } else {
        report.problem("This repository is not set up.", "run `git snowball init`");
    }
    program::check(report);
    data::check(store, report)
}

/// Repairs what can be repaired, then checks everything.
pub fn fix(store: &Store, report: &mut Report) -> Result<()> {
    harness::install(store, &harness::wired(store)?, false, report)?;
    wire(store, report)?;
    data::repair(&reopen(store)?, report)?;
    // The check tells how things stand now.
    report.findings.retain(|finding| finding.outcome == Outcome::Done);
    doctor(&reopen(store)?, report)
}
