//! The workflow monitor. It follows a session's events, advises on practice, and gates shipping.

mod advice;
mod cycle;
mod edits;
#[cfg(test)]
mod fuzz;
mod gate;
mod monitor;
mod paths;
mod phases;
mod plan;
pub mod runners;
mod saved;
mod shipping;
pub mod steering;

use std::collections::{BTreeMap, BTreeSet};

use miette::Result;
use serde::{Deserialize, Serialize};

pub use gate::{snapshot, waive};
pub use phases::Phase;
pub use plan::{Progress, TaskStatus, task_headings};
pub use runners::Verdict;

use super::dispatch;
use super::lessons;
use crate::agent::event::{Call, Event, Moment, Reach, Reply, Tool};
use crate::git::{Repo, settings};
use crate::shell::{self, Command};
use crate::store::Store;
use gate::Line;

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
    refusals: gate::Refusals,
    lessons: lessons::Seen,
}

/// Answers an event. Lessons and dispatched agents are followed even with the monitor off.
pub fn observe(store: &Store, event: &Event, reach: Reach, state: &mut State) -> Result<Reply> {
    let (commands, start) = match &event.moment {
        Moment::BeforeTool(Call { tool: Tool::Shell { command, folder }, .. })
        | Moment::AfterTool(Call { tool: Tool::Shell { command, folder }, .. }, _) => {
            (shell::commands(command), event.cwd.join(folder.clone().unwrap_or_default()))
        }
        _ => (Vec::new(), event.cwd.clone()),
    };
    let runs = if commands.is_empty() { Vec::new() } else { runners::find(&store.git, &commands) };
    let line = Line { commands: &commands, runs: &runs, start: &start };
    let verdict = match &event.moment {
        Moment::AfterTool(_, outcome) if !runs.is_empty() => {
            Some(runners::judge(&commands, &runs, outcome))
        }
        _ => None,
    };

    let mut reply = Reply::default();
    if event.subagent.is_some() {
        dispatch::trace::follow(store, event, &commands, &start, verdict)?;
    } else {
        let opens = matches!(event.moment, Moment::SessionStart(_) | Moment::Prompt { .. });
        if opens || commands.iter().any(asks_for_the_session) {
            steering::Current::set(&store.git, &event.session)?;
        }
        // A failure here must not cost the gate its turn.
        match lessons::observe(store, event, &commands, &start, &mut state.lessons) {
            Ok(lessons) => reply = lessons,
            Err(error) => store.log(error),
        }
    }
    let mode = Mode::of(&store.git);
    if mode == Mode::Off || reply.refuses {
        return Ok(reply);
    }
    Ok(monitor::Monitor { store, event, state, mode, reach, line }.observe(verdict)?.and(reply))
}

fn asks_for_the_session(command: &Command) -> bool {
    ["plan", "workflow", "dispatch"].iter().any(|name| runs_our(command, &[name]))
}

/// Whether it is `git snowball` followed by these words.
fn runs_our(command: &Command, words: &[&str]) -> bool {
    command.snowball().and_then(|own| own.get(..words.len())).is_some_and(|own| own == words)
}
