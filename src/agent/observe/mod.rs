//! The observer: a model reads a session and words its decisions, in a detached process and at a
//! bounded cost. This file decides when it runs.

mod cursor;
mod excerpt;
mod extraction;
mod findings;
pub mod past;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use miette::Result;

pub use worker::Observation;

use super::background::Job;
use super::event::{Call, Event, Harness, Moment, Tool, Transcript};
use super::session::State;
use super::transcript;
use crate::git::settings;
use crate::model::Id;
use crate::os::files;
use crate::shell;
use crate::store::Store;

/// Starts a worker if this is a moment for one, and otherwise leaves word for the next commit.
pub fn consider(
    store: &Store,
    event: &Event,
    harness: &dyn Harness,
    state: &mut State,
) -> Result<()> {
    let is_stop = matches!(event.moment, Moment::Stop { .. });
    let mut flush = match &event.moment {
        Moment::BeforeCompaction | Moment::SessionEnd => true,
        Moment::AfterTool(Call { tool: Tool::Shell { command, .. }, .. }, _)
            if commits(command) =>
        {
            true
        }
        Moment::SessionStart(_)
        | Moment::Prompt { .. }
        | Moment::Stop { .. }
        | Moment::AfterTool(Call { tool: Tool::Edit(_), .. }, _) => false,
        _ => return Ok(()),
    };
    if event.subagent.is_some() || !is_on(store, harness) {
        return Ok(());
    }
    if event.model.is_some() {
        state.model.clone_from(&event.model);
    }
    // A commit that no hook could flush for is noticed at the end of the turn.
    if is_stop || flush || state.offered_head.is_none() {
        let head = store.git.refs().head()?;
        flush |= state.offered_head.is_some() && state.offered_head != head;
        if event.transcript.is_some() || state.offered_head.is_none() {
            state.offered_head = head;
        }
    }
    let Some(source) = &event.transcript else { return Ok(()) };
    let job = Observation {
        harness: harness.name().to_owned(),
        session: event.session.clone(),
        work_dir: state.work_dir.clone(),
        began: state.began.unwrap_or_default(),
        turns: state.writing.all_turns(&event.session),
        transcript: source.clone(),
        model: state.model.clone(),
        provider_settings: harness.observer().map(|observer| observer.provider_settings()),
        flush,
    };
    if flush {
        files::remove(&waiting_file(store, &event.session))?;
        return job.start(store);
    }
    leave_for_next_commit(store, &job)?;
    let size = transcript::size(source);
    if is_stop && size.abs_diff(state.offered_bytes) >= worker::BATCH_BYTES as u64 {
        state.offered_bytes = size;
        job.start(store)?;
    }
    Ok(())
}

fn is_on(store: &Store, harness: &dyn Harness) -> bool {
    let config = store.git.config();
    config.allows(&settings::OBSERVE, harness.name())
        && (harness.observer().is_some()
            || config.trusted_setting(&settings::OBSERVE_COMMAND).is_some())
}

fn commits(line: &str) -> bool {
    let is_commit = |command: &shell::Command| {
        command.git().and_then(<[_]>::first).is_some_and(|verb| verb == "commit")
    };
    line.contains("commit") && shell::commands(line).iter().any(is_commit)
}

fn waiting_folder(store: &Store) -> PathBuf {
    store.folder().join("unobserved")
}

fn waiting_file(store: &Store, session: &str) -> PathBuf {
    waiting_folder(store).join(Id::of(session.as_bytes()).to_string())
}

fn leave_for_next_commit(store: &Store, job: &Observation) -> Result<()> {
    // A conversation that came with the event must not be written down.
    if matches!(job.transcript, Transcript::Turns(_)) {
        return Ok(());
    }
    let path = waiting_file(store, &job.session);
    let bytes = serde_json::to_vec(job).expect("plain data");
    if files::read(&path)?.as_ref() != Some(&bytes) {
        // Renaming over an old file would make ext4 flush.
        files::remove(&path)?;
        files::replace(&path, &bytes)?;
    }
    Ok(())
}

/// For git's hook: sends what this work tree's sessions have said, to have it ready for the push.
pub fn after_commit(store: &Store) -> Result<()> {
    for path in files::list(&waiting_folder(store))? {
        let bytes = files::read(&path)?.unwrap_or_default();
        let Ok(job) = serde_json::from_slice::<Observation>(&bytes) else { continue };
        if job.work_dir == store.git.work_dir()? {
            files::remove(&path)?;
            Observation { flush: true, ..job }.start(store)?;
        }
    }
    Ok(())
}

/// Forgets the sessions of work trees in which nobody has committed for a long time.
pub fn prune(store: &Store) -> Result<()> {
    files::remove_older(&waiting_folder(store), super::session::LIFETIME)
}

/// Lets the workers that are running store what they find.
pub fn wait(store: &Store) -> Result<()> {
    let patience: Duration = worker::timeout(store);
    cursor::wait_for_workers(&store.folder(), patience)
}
