//! What `doctor` says of the harnesses: whether each is wired, answers, and has called.

use std::collections::HashMap;
use std::time::Duration;

use miette::Result;

use super::receipt::Receipt;
use super::worktree::Worktree;
use super::{chosen, describe_stale, probe, report_obstacles, report_trust, vtcode};
use crate::agent::session;
use crate::git::settings;
use crate::os::files;
use crate::setup::Report;
use crate::store::Store;
use crate::text::count;

/// Reports on each wired harness in this worktree, and changes nothing.
pub fn check(store: &Store, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    let mut receipt = Receipt::read(store)?;
    if receipt.harnesses.is_empty() || repo.work_dir().is_err() {
        return Ok(());
    }
    let had = receipt.worktrees.remove(&repo.work_tree().worktree_name()).unwrap_or_default();
    let tree = Worktree::of(repo)?;
    let silences = silences(store)?;
    for (harness, scope) in chosen(&receipt) {
        let title = harness.title;
        let method = repo.config().allows(&settings::METHOD, harness.name);
        let needs = tree.needs(harness, scope, method, &had);
        let hooked = report_obstacles(harness, &needs, report);
        if let Some(stale) = describe_stale(&needs) {
            let text = format!("The wiring of {title} is missing or old in {stale}.");
            report.problem(text, Report::FIX);
        } else if hooked && probe::prove(repo, harness, &tree.top.join(&needs[0].path), report)? {
            report.fine(format!("{title} is wired, and its hook answers a test event."));
        }
        if harness.name == "vtcode" {
            vtcode::Settings::read(&tree.top).report(report);
        }
        match silences.get(harness.name) {
            Some(&silence) => report.fine(format!("{title} last called {}.", ago(silence))),
            None => {
                report.note(format!("{title} has not called in this work tree lately."));
                report_trust(harness, report);
            }
        }
    }
    Ok(())
}

/// How long ago each harness last ran a hook in this worktree, as far as sessions are kept.
pub fn silences(store: &Store) -> Result<HashMap<String, Duration>> {
    let work_dir = store.git.work_dir()?;
    let now = chrono::Utc::now().timestamp();
    let mut silences = HashMap::new();
    for path in files::list(&store.folder().join("sessions"))? {
        let bytes = std::fs::read(&path).unwrap_or_default();
        let Ok(state) = serde_json::from_slice::<session::State>(&bytes) else { continue };
        if state.work_dir != work_dir {
            continue;
        }
        let silence = match state.last_call {
            Some(time) => Duration::from_secs(now.saturating_sub(time).max(0).unsigned_abs()),
            None => files::age(&path),
        };
        let shortest = silences.entry(state.harness).or_insert(silence);
        *shortest = silence.min(*shortest);
    }
    Ok(silences)
}

pub fn ago(time: Duration) -> String {
    let minutes = usize::try_from(time.as_secs() / 60).unwrap_or(usize::MAX);
    match minutes {
        0 => "less than a minute ago".to_owned(),
        1..60 => format!("{} ago", count(minutes, "minute")),
        60..1440 => format!("{} ago", count(minutes / 60, "hour")),
        _ => format!("{} ago", count(minutes / 1440, "day")),
    }
}
