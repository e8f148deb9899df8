//! What the `plan` and `workflow` commands do: they see and steer a session from outside its hooks.

use std::time::Duration;

use miette::{Diagnostic, Result};
use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::advice::{coded, quoted};
use super::cycle::Stage;
use super::phases::{Phase, Phases, Standing};
use super::plan::{Plan, Progress, TaskStatus};
use super::saved::Saved;
use super::{Mode, State};
use crate::agent::event::Reply;
use crate::agent::session::Session;
use crate::git::Repo;
use crate::store::Store;

/// A handoff that no session has taken up in this time is dropped.
const HANDOFF_SECONDS: i64 = 24 * 3600;

#[derive(Debug, Error, Diagnostic)]
#[error("there is no file {0} in the work tree")]
#[diagnostic(help("give the design or plan that the next phase starts from"))]
struct NoArtifact(String);

/// The session that the user last worked with in a work tree. It is never a subagent's.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Current(Option<String>);

impl Saved for Current {
    const NAME: &'static str = "session";
}

impl Current {
    pub fn set(repo: &Repo, session: &str) -> Result<()> {
        if Self::load(repo)?.0.as_deref() == Some(session) {
            return Ok(());
        }
        Self(Some(session.to_owned())).save(repo)
    }
}

/// The session with this id, or else the work tree's current one.
pub fn session(store: &Store, id: Option<String>) -> Result<Option<Session>> {
    let id = if id.is_some() { id } else { Current::load(&store.git)?.0 };
    id.map(|id| Session::open(&store.folder(), &id, Duration::from_secs(6))).transpose()
}

fn with_phases<T>(store: &Store, change: impl FnOnce(&mut Phases) -> T) -> Result<T> {
    let Some(mut session) = session(store, None)? else {
        return Sessionless::update(&store.git, |phases| Ok(change(&mut phases.0)));
    };
    let mut state = State::of(&session.extras);
    let result = change(&mut state.phases);
    state.save(&mut session.extras);
    session.save()?;
    Ok(result)
}

/// The phases where no hook runs.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Sessionless(Phases);

impl Saved for Sessionless {
    const NAME: &'static str = "phases";
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Handoff {
    phases: Phases,
    text: String,
    made: i64,
}

impl Saved for Handoff {
    const NAME: &'static str = "handoff";
}

/// Moves to a phase, and gives the prompt with which a fresh session takes it up.
pub fn hand_off(store: &Store, phase: Phase, artifact: Option<&str>) -> Result<String> {
    let mut text = format!("Carry on with the {phase} phase: use {}.", phase.skills().join(" or "));
    if let Some(path) = artifact {
        if !store.git.work_dir()?.join(path).is_file() {
            return Err(NoArtifact(path.to_owned()).into());
        }
        text += &format!(" Start by reading {}.", quoted(path));
    }
    let phases = with_phases(store, |phases| {
        phases.move_to(phase);
        phases.clone()
    })?;
    Handoff { phases, text: text.clone(), made: chrono::Utc::now().timestamp() }
        .save(&store.git)?;
    Ok(text)
}

/// Gives a fresh session what an earlier one left for it.
pub(super) fn take_up(repo: &Repo, phases: &mut Phases) -> Result<Reply> {
    let mut reply = Reply::default();
    let handoff = Handoff::load(repo)?;
    if chrono::Utc::now().timestamp() - handoff.made < HANDOFF_SECONDS {
        Handoff::remove(repo)?;
        *phases = handoff.phases;
        let text = format!("Unless the user asks for something else: {}", handoff.text);
        reply = Reply::context(coded("handoff", &text));
    }
    let plan = Plan::load(repo)?;
    if plan.is_under_way(repo)? {
        let text = "A plan is under way here; `git snowball plan status` lists its tasks.";
        reply = reply.and(Reply::context(coded("plan", text)));
    }
    Ok(reply)
}

pub fn reset(store: &Store) -> Result<()> {
    Handoff::remove(&store.git)?;
    with_phases(store, |phases| *phases = Phases::default())
}

pub fn plan(repo: &Repo) -> Result<Option<Progress>> {
    Ok(Plan::load(repo)?.progress())
}

pub fn start_plan(store: &Store, tasks: &[String]) -> Result<()> {
    Plan::new(&store.git, tasks)?.save(&store.git)?;
    Handoff::remove(&store.git)?;
    with_phases(store, |phases| phases.move_to(Phase::Execute))
}

/// Gives the boundary's prompt, if this was the last task.
pub fn update_task(store: &Store, number: usize, status: TaskStatus) -> Result<Option<String>> {
    let repo = &store.git;
    let is_done = Plan::update(repo, |plan| {
        plan.set(repo, number, status)?;
        Ok(plan.current().is_none())
    })?;
    let prompt = with_phases(store, |phases| {
        if !is_done {
            phases.move_to(Phase::Execute);
            return String::new();
        }
        phases.enter(Phase::Execute);
        let prompt = phases.boundary(Phase::Execute);
        phases.complete(Phase::Execute);
        prompt.text
    })?;
    Ok(Some(prompt).filter(|prompt| !prompt.is_empty() && Mode::of(repo) != Mode::Off))
}

pub fn clear_plan(store: &Store) -> Result<()> {
    Plan::remove(&store.git)?;
    with_phases(store, |phases| phases.complete(Phase::Execute))
}

#[derive(Debug, Serialize)]
pub struct Status {
    pub line: String,
    strip: String,
    phase: Option<Phase>,
    phases: [PhaseStatus; 6],
    tdd: Stage,
    debugging: bool,
    plan: Option<Progress>,
}

#[derive(Debug, Serialize)]
struct PhaseStatus {
    name: Phase,
    state: Standing,
}

pub fn status(store: &Store, id: Option<String>) -> Result<Status> {
    let State { phases, mut cycles, .. } = match session(store, id)? {
        Some(session) => State::of(&session.extras),
        None => State { phases: Sessionless::load(&store.git)?.0, ..State::default() },
    };
    let cycle = cycles.remove("").unwrap_or_default();
    let plan = plan(&store.git)?;
    let mut parts = vec![phases.strip()];
    parts.extend(cycle.stage.label().map(|stage| format!("TDD: {stage}")));
    parts.extend(cycle.is_debugging().then(|| "debugging".to_owned()));
    parts.extend(plan.as_ref().map(|plan| plan.line.clone()));
    Ok(Status {
        line: parts.join(" | "),
        strip: phases.strip(),
        phase: phases.active(),
        phases: Phase::ALL.map(|name| PhaseStatus { name, state: phases.standing(name) }),
        tdd: cycle.stage,
        debugging: cycle.is_debugging(),
        plan,
    })
}
