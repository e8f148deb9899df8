//! Answers one event, from each repository that it is about and within the agent's session there.
//!
//! - [`moments`] does what the event's moment calls for, and [`tools`] what a tool call does.
//! - [`reply`] puts together what the agent is told, and holds back what cannot reach it yet.

mod moments;
mod reply;
mod tools;

use std::time::{Duration, Instant};

use miette::Result;

use super::background::Deadline;
use super::capture::{Capture, Outlet};
use super::delivery::Delivery;
use super::event::{Event, Harness, Reply};
use super::repositories::{self, Concerned};
use super::session::{Context, Extras, Session, State};
use crate::git::settings;
use crate::store::Store;

/// How long a parallel hook of the same session is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

/// Speaks to the agent beside the memory, as the development method does.
pub trait Advisor {
    /// What the main conversation is told first.
    fn introduction(&self, store: &Store, harness: &dyn Harness) -> String;

    fn advise(
        &self,
        store: &Store,
        event: &Event,
        harness: &dyn Harness,
        extras: &mut Extras,
    ) -> Result<Reply>;
}

/// Answers from each repository that the event is about. `began` is when the hook started. The
/// event's folder is absolute.
pub fn handle(
    repositories: &[Concerned],
    event: &Event,
    harness: &dyn Harness,
    advisor: &dyn Advisor,
    began: Instant,
) -> Reply {
    let mut whole = Reply::default();
    for Concerned { store, is_main, is_elsewhere } in repositories {
        let budget = store.git.config().bytes(&settings::BUDGET) / repositories.len();
        let reply = if *is_main {
            handle_in(store, event, harness, Some(advisor), began, budget)
        } else {
            // What was said is not about a repository whose files are only named.
            let event = Event { transcript: None, ..event.clone() };
            handle_in(store, &event, harness, None, began, budget)
        };
        let reply = reply.inspect_err(|error| store.log(error)).unwrap_or_default();
        if *is_elsewhere
            && !reply.is_empty()
            && let Ok(top) = store.git.work_dir()
        {
            whole = whole.and(Reply::context(repositories::heading(top)));
        }
        whole = whole.and(reply);
    }
    whole
}

fn handle_in(
    store: &Store,
    event: &Event,
    harness: &dyn Harness,
    advisor: Option<&dyn Advisor>,
    began: Instant,
    budget: usize,
) -> Result<Reply> {
    let work_dir = store.git.work_dir()?;
    let mut session = Session::open(&store.folder(), &event.session, PATIENCE)?;
    let delivery = Delivery::of(event);
    if session.deliveries.repeats(delivery) {
        return Ok(Reply::default());
    }
    harness.name().clone_into(&mut session.harness);
    work_dir.clone_into(&mut session.work_dir);
    let now = chrono::Utc::now().timestamp();
    session.began.get_or_insert(now);
    session.last_call = Some(now);

    let name = event.subagent.clone().unwrap_or_default();
    let mut context = session.take_context(&name);
    let deadline = Deadline::new(store, began);
    let reply = Handler {
        store,
        event,
        harness,
        advisor,
        deadline,
        budget,
        state: &mut session,
        context: &mut context,
    }
    .reply();
    session.put_context(name, context);
    // The retry of a refused call is no repeat.
    if !reply.refuses {
        session.deliveries.add(delivery);
    }
    // Unless the refusal is remembered, the retry would be refused too.
    session.save()?;
    Ok(reply)
}

struct Handler<'a> {
    store: &'a Store,
    event: &'a Event,
    harness: &'a dyn Harness,
    advisor: Option<&'a dyn Advisor>,
    deadline: Deadline,
    /// The most bytes to give with one tool call or prompt.
    budget: usize,
    state: &'a mut State,
    context: &'a mut Context,
}

impl Handler<'_> {
    fn capture(&mut self) -> Capture<'_> {
        let State { conversation, writing, .. } = &mut *self.state;
        let briefing = &mut self.context.briefing;
        Capture {
            store: self.store,
            event: self.event,
            harness: self.harness,
            conversation,
            outlet: Outlet::Live { writing, briefing },
        }
    }
}
