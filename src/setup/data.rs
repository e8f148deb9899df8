//! The health of the refs and the cache, and their first filling.

use miette::Result;

use super::Report;
use crate::attach::{self, Attached};
use crate::git::{Manner, Repo};
use crate::store::{
    LEDGER_REF, NOTES_ALIAS, NOTES_REF, ProblemKind, STOCK_NOTES_REF, Store, shared_ref,
    tracking_ref,
};
use crate::sync;
use crate::text::{count, one_line};

/// How many skipped entries `doctor` names.
const MAX_LISTED: usize = 10;

/// Brings in the remote's decisions. Setting up works without them.
pub fn fetch(store: &Store, manner: Manner, report: &mut Report) -> Result<()> {
    if let Some(remote) = sync::remote(&store.git) {
        let peer = store.git.remotes().fetch_peer(&remote);
        let fetched = || store.git.refs().read_ref(&tracking_ref(&peer, LEDGER_REF));
        let before = fetched()?;
        match sync::fetch(store, &peer, manner) {
            Err(error) => report.note(format!(
                "Could not fetch decisions from {remote} ({}). `git snowball sync` tries again.",
                one_line(&error.to_string())
            )),
            Ok(()) if fetched()? != before => {
                report.done(format!("Fetched the decisions on {remote}."))
            }
            Ok(()) => {}
        }
    }
    settle(store, report)?;
    if notes_fault(store)?.is_some() {
        store.repair_notes()?;
    }
    Ok(())
}

pub fn check(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    let damaged = store.damaged_refs()?;
    for name in &damaged {
        report
            .problem(format!("{name} is damaged: it names nothing that can be read."), Report::FIX);
    }
    if !damaged.is_empty() {
        return Ok(());
    }
    // This restores a deleted ledger from its backup, if there is one.
    let cache_fault = store.check_cache()?;
    if is_ledger_lost(repo)? {
        report.problem(format!("{LEDGER_REF} has been deleted."), Report::FIX);
    } else if let Some(fault) = notes_fault(store)? {
        report.problem(fault, Report::FIX);
    } else {
        report.fine("The refs are sound.");
    }
    if let Some(cause) = cache_fault {
        report.problem(format!("The cache is damaged: {}.", one_line(&cause)), Report::FIX);
        return Ok(());
    }
    report.fine("The cache is sound.");
    report_problems(store, report)?;
    let log = store.folder().join("log");
    if log.exists() {
        report.note(format!("Hooks have logged failures in {}.", log.display()));
    }
    Ok(())
}

fn report_problems(store: &Store, report: &mut Report) -> Result<()> {
    let problems = store.problems()?;
    for problem in problems.iter().take(MAX_LISTED) {
        let text = one_line(&format!("Cannot read {problem}."));
        match problem.kind {
            // Nobody can mend it: the ledger's entries never change.
            ProblemKind::Entry => report.note(text),
            ProblemKind::Pending => report.problem(
                text,
                "`git snowball doctor --fix` rescues a record that is whole; \
                 otherwise record it again, and delete the file",
            ),
            ProblemKind::DecisionFile => report.problem(
                text,
                "correct the file, or delete it and run `git snowball finish`; then commit",
            ),
        }
    }
    if problems.len() > MAX_LISTED {
        report.note(format!("Cannot read {} in all.", count(problems.len(), "file")));
    }
    Ok(())
}

pub fn repair(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    let _lock = store.lock()?;
    let damaged = store.damaged_refs()?;
    for name in &damaged {
        store.remove_damaged_ref(name)?;
        report.done(format!("Removed the damaged {name}."));
    }
    // A fresh cache takes in the fetched ledgers again.
    if !damaged.is_empty() || is_ledger_lost(repo)? || store.check_cache()?.is_some() {
        store.rebuild_cache()?;
        report.done("Rebuilt the cache from the refs.");
    }
    for pending in store.rescue_pending()? {
        let title = &pending.record.title;
        let mut text = format!("Rescued \"{title}\", which now waits on this branch.");
        if pending.anchors().is_empty() {
            let id = pending.id.short();
            text += &format!(" It has no lines until `git snowball attach {id} REV --at TARGET`.");
        }
        report.done(text);
    }
    let fault = notes_fault(store)?;
    settle(store, report)?;
    if fault.is_some() || notes_fault(store)?.is_some() {
        store.repair_notes()?;
        report.done(format!("Restored the notes and {NOTES_ALIAS}."));
    }
    Ok(())
}

/// Catches up on what hooks have missed.
fn settle(store: &Store, report: &mut Report) -> Result<()> {
    attach::refresh(store)?;
    for Attached { title, commit, .. } in attach::take_unannounced(store)? {
        report.done(format!("Attached \"{}\" to {}.", one_line(&title), commit.short()));
    }
    Ok(())
}

/// Whether the ledger is gone although a remote's was taken in, and can be again.
fn is_ledger_lost(repo: &Repo) -> Result<bool> {
    let Some(remote) = sync::remote(repo) else { return Ok(false) };
    let peer = repo.remotes().fetch_peer(&remote);
    Ok(repo.refs().read_ref(LEDGER_REF)?.is_none()
        && repo.refs().read_ref(&shared_ref(&peer))?.is_some()
        && repo.refs().read_ref(&tracking_ref(&peer, LEDGER_REF))?.is_some())
}

fn notes_fault(store: &Store) -> Result<Option<String>> {
    if store.has_stock_notes()? {
        return Ok(Some(format!("A push of refs/notes/* would send {STOCK_NOTES_REF}.")));
    }
    let repo = &store.git;
    let linked = repo.refs().symbolic_target(NOTES_ALIAS)?.as_deref() == Some(NOTES_REF);
    Ok(match (repo.refs().read_ref(NOTES_REF)?, linked) {
        (None, true) => Some(format!("{NOTES_ALIAS} dangles, which fails `git fsck`.")),
        (Some(_), false) => Some(format!(
            "{NOTES_ALIAS} does not lead to the notes, so `git log --notes=snowball` misses them."
        )),
        _ => None,
    })
}
