//! Wires agent harnesses to a project: their hooks, MCP servers, skills and context files.

mod catalog;
mod check;
mod command;
mod consent;
mod edit;
mod probe;
mod receipt;
pub(super) mod user;
pub mod vtcode;
mod worktree;

use std::collections::HashSet;

use miette::Result;

pub use self::catalog::Harness;
pub use self::check::check;
pub use self::consent::{detected, save_answers, undecided_extras};

use self::catalog::{AIDER_CONTEXT, HARNESSES};
use self::edit::Obstacle;
use self::receipt::{Receipt, Scope};
use self::worktree::{Need, State, Worktree};
use super::Report;
use crate::git::{Repo, settings};
use crate::os::files;
use crate::store::Store;
use crate::text::{count, one_line};

pub const NAMES: [&str; HARNESSES.len()] = {
    let mut names = [""; HARNESSES.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = HARNESSES[index].name;
        index += 1;
    }
    names
};

pub fn wired(store: &Store) -> Result<Vec<&'static str>> {
    Ok(chosen(&Receipt::read(store)?).map(|(harness, _)| harness.name).collect())
}

/// Wires these harnesses, and refreshes those wired before, in every worktree. One that was shared
/// stays so.
pub fn install(store: &Store, names: &[&str], shared: bool, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    if names.is_empty() {
        return Ok(());
    }
    Receipt::update(store, |receipt| {
        for &name in names {
            let scope = receipt.harnesses.entry(name.to_owned()).or_default();
            if shared {
                *scope = Scope::Shared;
            }
        }
        if repo.work_dir().is_ok() {
            wire(repo, receipt, Reach::All, report)?;
        }
        for other in repo.work_tree().other_worktrees()? {
            wire(&other, receipt, Reach::Personal, &mut Report::default())?;
        }
        let wired: Vec<_> = chosen(receipt).map(|(harness, _)| harness).collect();
        consent::report(repo, &wired, report);
        Ok(())
    })
}

/// Gives a worktree that git has just made the personal wiring. The shared came with its files.
pub fn wire_new_worktree(store: &Store) -> Result<()> {
    let repo = &store.git;
    if wired(store)?.is_empty() {
        return Ok(());
    }
    Receipt::update(store, |receipt| {
        // Git gives a removed worktree's name to the next.
        let is_there = |name: &String| repo.common_dir().join("worktrees").join(name).exists();
        let own_name = repo.work_tree().worktree_name();
        receipt
            .worktrees
            .retain(|name, _| name.is_empty() || (*name != own_name && is_there(name)));
        wire(repo, receipt, Reach::Personal, &mut Report::default())
    })
}

pub fn uninstall(store: &Store, report: &mut Report) -> Result<()> {
    store.git.config().unset(settings::DETECTED.key, None)?;
    let receipt = Receipt::read(store)?;
    if receipt.is_empty() {
        return Ok(());
    }
    let titles: Vec<_> = chosen(&receipt).map(|(harness, _)| harness.title).collect();
    Receipt::update(store, |receipt| {
        let others = store.git.work_tree().other_worktrees()?;
        for repo in others.iter().chain([&store.git]).filter(|repo| repo.work_dir().is_ok()) {
            let tree = Worktree::of(repo)?;
            for (path, entry) in
                receipt.worktrees.get(&repo.work_tree().worktree_name()).into_iter().flatten()
            {
                if let Some(obstacle) = tree.withdraw(path, entry)? {
                    report.note(left_alone(path, &obstacle));
                }
            }
            files::remove(&tree.top.join(AIDER_CONTEXT))?;
        }
        if receipt.turned_method_off {
            store.git.config().unset(settings::METHOD.key, Some("false"))?;
        }
        *receipt = Receipt::default();
        Ok(())
    })?;
    if !titles.is_empty() {
        report.done(format!("Removed the wiring of {}.", titles.join(", ")));
    }
    Ok(())
}

/// Which wiring to write. Shared files are written only in the worktree where the user asks.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    Personal,
}

fn wire(repo: &Repo, receipt: &mut Receipt, reach: Reach, report: &mut Report) -> Result<()> {
    let tree = Worktree::of(repo)?;
    let in_reach = |scope: Scope| reach == Reach::All || scope == Scope::Personal;
    let mut harnesses: Vec<_> = chosen(receipt).collect();
    // Harnesses have files in common, which are shared if one of them is.
    harnesses.sort_by_key(|&(_, scope)| scope == Scope::Personal);
    let entries = receipt.worktrees.entry(repo.work_tree().worktree_name()).or_default();

    let mut needed = HashSet::new();
    for (harness, scope) in harnesses {
        let method = repo.config().allows(&settings::METHOD, harness.name);
        let mut needs = tree.needs(harness, scope, method, entries);
        if !in_reach(scope) {
            needs.retain(Need::is_personal);
        }
        needs.retain(|need| needed.insert(need.path.clone()));
        needs.iter().try_for_each(|need| tree.meet(need, entries))?;
        let hooked = report_obstacles(harness, &needs, report);
        if let Some(written) = describe_stale(&needs) {
            let verb = if hooked { "Wired" } else { "Partly wired" };
            let is_shared =
                |need: &Need| matches!(need.state, State::Stale(_)) && !need.is_personal();
            let must_commit = scope == Scope::Shared && needs.iter().any(is_shared);
            let next = if must_commit { " Commit them for your team." } else { "" };
            report.done(format!("{verb} {} in {written}.{next}", harness.title));
            report_trust(harness, report);
        } else if hooked {
            report.fine(format!("{} is wired.", harness.title));
        }
    }

    for (path, entry) in entries.clone() {
        if in_reach(entry.scope) && !needed.contains(&path) {
            match tree.withdraw(&path, &entry)? {
                Some(obstacle) => report.note(left_alone(&path, &obstacle)),
                None => drop(entries.remove(&path)),
            }
        }
    }
    if receipt.harnesses.contains_key("vtcode") {
        vtcode::Settings::read(&tree.top).report(report);
    }
    Ok(())
}

fn chosen(receipt: &Receipt) -> impl Iterator<Item = (&'static Harness, Scope)> {
    HARNESSES.iter().filter_map(|harness| Some((harness, *receipt.harnesses.get(harness.name)?)))
}

/// Names the files that are out of date, with skills and agents counted by their folder.
fn describe_stale(needs: &[Need]) -> Option<String> {
    let stale = needs.iter().filter(|need| matches!(need.state, State::Stale(_)));
    let mut places: Vec<&str> = stale.map(|need| place_of(&need.path)).collect();
    places.dedup();
    (!places.is_empty()).then(|| one_line(&places.join(", ")))
}

fn place_of(path: &str) -> &str {
    let end = ["/skills/", "/agents/"].iter().find_map(|name| Some(path.find(name)? + name.len()));
    &path[..end.unwrap_or(path.len())]
}

/// Reports the files that could not be wired, and says whether the hooks are registered even so.
fn report_obstacles(harness: &Harness, needs: &[Need], report: &mut Report) -> bool {
    let (name, title) = (harness.name, harness.title);
    let mut hooked = true;
    let mut index = 0;
    for run in needs.chunk_by(is_same_case) {
        let (need, holds_hooks) = (&run[0], index == 0);
        index += run.len();
        let path = match run.len() {
            1 => one_line(&need.path),
            files => format!("{} ({})", one_line(place_of(&need.path)), count(files, "file")),
        };
        let (cause, next) = match &need.state {
            State::Current | State::Stale(_) => continue,
            State::Blocked(Obstacle::Edited) => {
                report.note(format!("Kept {path} as you have it. Delete it to get ours."));
                continue;
            }
            State::TrackedAndOld => {
                report.note(format!(
                    "{path} is tracked, and has another version of our wiring. \
                     `git snowball init --harness {name} --shared` refreshes it."
                ));
                continue;
            }
            State::Blocked(obstacle) => {
                (left_alone(&path, obstacle), "correct it, then run `git snowball init`".to_owned())
            }
            State::Tracked => (
                format!("{path} is tracked by git, so it was left as it is."),
                format!("run `git snowball init --harness {name} --shared` to change it"),
            ),
            State::Elsewhere => (
                format!(
                    "{path} is a link that leads out of the work tree, so it was not followed."
                ),
                "put the file in its place, then run `git snowball init`".to_owned(),
            ),
        };
        hooked &= !holds_hooks;
        let loss = if holds_hooks { "runs no hooks of ours" } else { "works" };
        if matches!(need.state, State::Blocked(_)) {
            report.problem(cause, next);
        } else {
            report.note(format!("{cause} {title} {loss} without it: {next}."));
        }
    }
    hooked
}

/// A whole folder of skills that is tracked, or behind a link, is worth one line.
fn is_same_case(a: &Need, b: &Need) -> bool {
    let both = (&a.state, &b.state);
    place_of(&a.path) == place_of(&b.path)
        && matches!(both, (State::Tracked, State::Tracked) | (State::Elsewhere, State::Elsewhere))
}

fn report_trust(harness: &Harness, report: &mut Report) {
    if let Some(step) = harness.trust {
        report.note(format!("{} runs no hooks until you {step}.", harness.title));
    }
}

fn left_alone(path: &str, obstacle: &Obstacle) -> String {
    one_line(&format!("{path} {obstacle}, so it was left as it is."))
}
