//! The workflow monitor. It follows a session's events, advises on practice, and gates shipping.

mod advice;
mod contents;
mod cycle;
mod edits;
#[cfg(test)]
mod fuzz;
mod gate;
mod monitor;
mod phases;
mod plan;
pub mod runners;
mod saved;
mod shipping;
pub mod steering;

use std::collections::{BTreeMap, BTreeSet};

use miette::Result;
use serde::{Deserialize, Serialize};

pub use contents::snapshot;
pub use gate::{Line, waive};
pub use phases::Phase;
pub use plan::{Progress, TaskStatus, task_headings};
pub use runners::Verdict;

use crate::agent::event::{Event, Harness, Moment, Reply};
use crate::agent::session::Extras;
use crate::git::{Repo, settings};
use crate::shell::Command;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Off,
    Advise,
    Enforce,
}

impl Mode {
    /// `None` if the setting names no mode.
    pub fn configured(repo: &Repo) -> Option<Self> {
        match repo.config().setting(&settings::WORKFLOW)?.to_ascii_lowercase().as_str() {
            "advise" | "on" | "true" => Some(Self::Advise),
            "enforce" => Some(Self::Enforce),
            "off" | "false" | "no" | "0" => Some(Self::Off),
            _ => None,
        }
    }

    fn of(repo: &Repo) -> Self {
        if !repo.config().flag(&settings::METHOD) {
            return Self::Off;
        }
        Self::configured(repo).unwrap_or(Self::Advise)
    }
}

/// What the monitor remembers of one session.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    phases: phases::Phases,
    /// By subagent; the main conversation has the empty name.
    cycles: BTreeMap<String, cycle::Cycle>,
    branch_shown: bool,
    branch_checked: bool,
    /// The files that were changed while designing or planning.
    premature: BTreeSet<String>,
    strikes: advice::Strikes,
    refused: gate::Refusals,
}

impl State {
    const NAME: &str = "workflow";

    fn of(extras: &Extras) -> Self {
        extras.get(Self::NAME)
    }

    fn save(&self, extras: &mut Extras) {
        extras.set(Self::NAME, self);
    }
}

/// Names the branch, for the start of a session.
pub fn introduction(repo: &Repo) -> Result<String> {
    if Mode::of(repo) == Mode::Off {
        return Ok(String::new());
    }
    Ok(format!("You are on {}.", monitor::whereabouts(repo)?))
}

/// Makes the event's session the one that `plan` and `workflow` steer, if it may call on them.
pub fn note_session(repo: &Repo, event: &Event, line: &Line) -> Result<()> {
    let opens = matches!(event.moment, Moment::SessionStart(_) | Moment::Prompt { .. });
    if opens || line.commands.iter().any(asks_for_the_session) {
        steering::Current::set(repo, &event.session)?;
    }
    Ok(())
}

/// Answers an event. `verdict` is that of the tests that it has just run.
pub fn observe(
    store: &Store,
    event: &Event,
    harness: &dyn Harness,
    line: Line,
    verdict: Option<Verdict>,
    extras: &mut Extras,
) -> Result<Reply> {
    let mode = Mode::of(&store.git);
    if mode == Mode::Off || !store.git.config().allows(&settings::METHOD, harness.name()) {
        return Ok(Reply::default());
    }
    let mut state = State::of(extras);
    let reach = harness.reach();
    let reply =
        monitor::Monitor { store, event, state: &mut state, mode, reach, line }.observe(verdict);
    state.save(extras);
    reply
}

fn asks_for_the_session(command: &Command) -> bool {
    ["plan", "workflow", "dispatch"].iter().any(|name| runs_our(command, &[name]))
}

/// Whether it is `git snowball` followed by these words.
fn runs_our(command: &Command, words: &[&str]) -> bool {
    command.snowball().and_then(|own| own.get(..words.len())).is_some_and(|own| own == words)
}
