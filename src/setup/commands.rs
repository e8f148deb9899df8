//! `init`, `uninstall` and `doctor`, as sequences of the parts beside this file.

use miette::Result;

use super::{Outcome, Report, block, ci, data, harness, hooks, program, refspec};
use crate::git::{Manner, Repo, settings};
use crate::import::adr::{find_folder, follow_imported};
use crate::store::Store;

/// Where `finish` keeps the project summary.
const LOCAL_FOLDER: &str = ".snowball";
const EXCLUDE_BLOCK: &str = "summary";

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
        report.note(first_step(&store.git));
    }
    Ok(())
}

/// How a project with no decisions gets its first.
fn first_step(repo: &Repo) -> String {
    match find_folder(repo) {
        Some(folder) => format!(
            "This project has ADRs. At its top, `git snowball import {}` brings them in.",
            shlex::try_quote(&folder).unwrap_or_default()
        ),
        None => "There are no decisions yet. `git snowball record` writes the first.".to_owned(),
    }
}

/// Undoes `init`. The decisions stay.
pub fn uninstall(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    harness::uninstall(store, report)?;
    hooks::uninstall(repo, report)?;
    refspec::uninstall(repo, report)?;
    ci::uninstall(store, report)?;
    if exclude(repo, "")? {
        report.done(format!("{LOCAL_FOLDER}/ is no longer excluded from git."));
    }
    repo.config().unset(settings::INSTALLED.key, None)?;
    if !report.has(Outcome::Done) {
        report.fine("Nothing was set up here.");
    }
    report.note("Decisions are kept, and `git snowball init` takes them up again.");
    Ok(())
}

pub fn doctor(store: &Store, report: &mut Report) -> Result<()> {
    if store.git.config().flag(&settings::INSTALLED) {
        if hooks::check(&store.git, &wanted_hooks(store)?, report) {
            report.fine("The git hooks are in place.");
        }
        refspec::check(&store.git, report);
        harness::check(store, report)?;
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

/// Connects git to us.
fn wire(store: &Store, report: &mut Report) -> Result<()> {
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

fn wanted_hooks(store: &Store) -> Result<Vec<&'static str>> {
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
fn reopen(store: &Store) -> Result<Store> {
    Store::open(store.git.work_dir().unwrap_or(store.git.git_dir()))
}
