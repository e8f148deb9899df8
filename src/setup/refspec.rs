//! The fetch refspec that brings decisions along with every fetch.

use miette::Result;

use super::Report;
use crate::git::Repo;
use crate::sync;

/// Adds the refspec where it is missing, and drops one that a renamed remote left behind.
pub fn install(repo: &Repo, report: &mut Report) -> Result<()> {
    for (remote, refspec) in outdated(repo) {
        repo.config().unset(&key(&remote), Some(&refspec))?;
        report.done(format!("Dropped the outdated refspec {refspec} from {remote}."));
    }
    match lacking(repo) {
        Some(remote) => {
            repo.config().add(&key(&remote), &sync::refspec(&remote))?;
            report.done(format!(
                "Fetching {remote} now brings its decisions, and pushing there shares yours."
            ));
        }
        None => describe(repo, report),
    }
    mention_upstream(repo, report);
    Ok(())
}

pub fn uninstall(repo: &Repo, report: &mut Report) -> Result<()> {
    for (remote, refspec) in all(repo).filter(|(_, refspec)| is_ours(refspec)) {
        if repo.config().unset(&key(&remote), Some(&refspec))? {
            report.done(format!("Fetching {remote} no longer brings its decisions."));
        }
    }
    Ok(())
}

pub fn check(repo: &Repo, report: &mut Report) {
    for (remote, refspec) in outdated(repo) {
        report.problem(format!("{remote} has the outdated refspec {refspec}."), Report::FIX);
    }
    match lacking(repo) {
        Some(remote) => {
            report.problem(format!("Fetching {remote} does not bring its decisions."), Report::FIX)
        }
        None => describe(repo, report),
    }
    mention_upstream(repo, report);
}

fn mention_upstream(repo: &Repo, report: &mut Report) {
    if let Some(hint) = sync::upstream_hint(repo) {
        report.note(hint);
    }
}

/// Says how things stand, where there is nothing for us to add.
fn describe(repo: &Repo, report: &mut Report) {
    for (remote, refspec) in all(repo).filter(|(_, refspec)| overwrites_our_refs(refspec)) {
        report.problem(
            format!("The refspec {refspec} lets a fetch of {remote} overwrite decisions that are only here."),
            format!("remove it from {}", key(&remote)),
        );
    }
    match sync::remote(repo) {
        None if repo.remotes().names().len() > 1 && repo.remotes().code_remote().is_none() => {
            report.note(
                "Decisions stay here until `git config snowball.remote NAME` picks a remote.",
            );
        }
        None => report.note("Decisions stay here: no remote is set to receive them."),
        Some(remote) if !repo.remotes().names().contains(&remote) => report.problem(
            format!("snowball.remote names {remote}, and there is no such remote."),
            "add it with `git remote add`, or change the setting",
        ),
        Some(remote) if repo.config().all(&key(&remote)).is_empty() => {
            report.note(format!(
                "{remote} has no fetch refspec, so only `git snowball sync` brings its decisions."
            ));
        }
        Some(remote) => report.fine(format!("Decisions are shared through {remote}.")),
    }
}

/// The decisions' remote, if it needs the refspec.
fn lacking(repo: &Repo) -> Option<String> {
    let remote = sync::remote(repo)?;
    let refspecs = repo.config().all(&key(&remote));
    // With no refspec at all, git fetches the remote's HEAD; a first one would end that.
    (!refspecs.is_empty() && !refspecs.contains(&sync::refspec(&remote))).then_some(remote)
}

fn outdated(repo: &Repo) -> impl Iterator<Item = (String, String)> {
    all(repo).filter(|(remote, refspec)| is_ours(refspec) && *refspec != sync::refspec(remote))
}

fn all(repo: &Repo) -> impl Iterator<Item = (String, String)> {
    repo.remotes().names().into_iter().flat_map(|remote| {
        repo.config().all(&key(&remote)).into_iter().map(move |refspec| (remote.clone(), refspec))
    })
}

fn key(remote: &str) -> String {
    format!("remote.{remote}.fetch")
}

fn is_ours(refspec: &str) -> bool {
    refspec.contains(":refs/snowball/remotes/")
}

fn overwrites_our_refs(refspec: &str) -> bool {
    let targets = ["*", "snowball/*", "snowball/decisions", "snowball/notes", "notes/snowball"];
    refspec.split_once(":refs/").is_some_and(|(_, target)| targets.contains(&target))
}
