//! Connecting one repository to us, and disconnecting it.

use miette::Result;

use super::{Outcome, Report, block, ci, harness, hooks, refspec};
use crate::git::{Repo, settings};
use crate::store::Store;

/// Where `finish` keeps the project summary.
const LOCAL_FOLDER: &str = ".snowball";
const EXCLUDE_BLOCK: &str = "summary";

/// Connects git to us.
pub fn wire(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    hooks::install(repo, &wanted_hooks(store)?, report)?;
    refspec::install(repo, report)?;
    if repo.config().tracks_under(LOCAL_FOLDER) {
        if exclude(repo, "")? {
            report
                .done(format!("{LOCAL_FOLDER}/ is tracked, so it is no longer excluded from git."));
        }
    } else if exclude(repo, &format!("/{LOCAL_FOLDER}/\n"))? {
        report
            .done(format!("Excluded {LOCAL_FOLDER}/, the home of the project summary, from git."));
    }
    if !repo.config().flag(&settings::INSTALLED) {
        repo.config().set(settings::INSTALLED.key, "true")?;
    }
    Ok(())
}

pub fn unwire(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    harness::uninstall(store, report)?;
    hooks::uninstall(repo, report)?;
    refspec::uninstall(repo, report)?;
    ci::uninstall(store, report)?;
    if exclude(repo, "")? {
        report.done(format!("{LOCAL_FOLDER}/ is no longer excluded from git."));
    }
    repo.config().unset(settings::INSTALLED.key, None)?;
    repo.config().unset(settings::JOINED.key, None)?;
    if !report.has(Outcome::Done) {
        report.fine("Nothing was set up here.");
    }
    report.note("Decisions are kept, and `git snowball init` takes them up again.");
    Ok(())
}

pub fn wanted_hooks(store: &Store) -> Result<Vec<&'static str>> {
    let mut wanted = hooks::core(&store.git);
    // It wires the harnesses in a new worktree.
    wanted.extend((!harness::wired(store)?.is_empty()).then_some("post-checkout"));
    wanted.extend(store.git.config().flag(&settings::TRAILERS).then_some("commit-msg"));
    Ok(wanted)
}

fn exclude(repo: &Repo, patterns: &str) -> Result<bool> {
    block::write(&repo.common_dir().join("info/exclude"), EXCLUDE_BLOCK, patterns)
}

/// A repository's config is read once, when it is opened.
pub fn reopen(store: &Store) -> Result<Store> {
    Store::open(store.git.work_dir().unwrap_or(store.git.git_dir()))
}
