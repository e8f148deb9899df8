//! Joins the method to an agent's session: the first skill, lessons, dispatch and the monitor.

use miette::Result;

use super::workflow::{self, Line, runners};
use super::{dispatch, lessons, skills};
use crate::agent::event::{Call, Event, Harness, Moment, Reply, Tool};
use crate::agent::handler::Advisor;
use crate::agent::session::Extras;
use crate::git::settings;
use crate::shell;
use crate::store::Store;

const LESSONS_SEEN: &str = "lessons";

pub struct Method;

impl Advisor for Method {
    fn introduction(&self, store: &Store, harness: &dyn Harness) -> String {
        if !store.git.config().allows(&settings::METHOD, harness.name()) {
            return String::new();
        }
        let branch = workflow::introduction(&store.git).unwrap_or_default();
        Reply::context(skills::bootstrap()).and(Reply::context(branch)).text
    }

    /// Lessons and dispatched agents are followed even with the monitor off.
    fn advise(
        &self,
        store: &Store,
        event: &Event,
        harness: &dyn Harness,
        extras: &mut Extras,
    ) -> Result<Reply> {
        let mut commands = Vec::new();
        let mut runs = Vec::new();
        let mut start = event.cwd.clone();
        if let Moment::BeforeTool(call) | Moment::AfterTool(call, _) = &event.moment
            && let Call { tool: Tool::Shell { command, folder }, .. } = call
        {
            commands = shell::commands(command);
            runs = runners::find(&store.git, &commands);
            start.extend(folder);
        }
        let line = Line { commands: &commands, runs: &runs, start: &start };
        let verdict = match &event.moment {
            Moment::AfterTool(_, outcome) if !runs.is_empty() => {
                Some(runners::judge(&commands, &runs, outcome))
            }
            _ => None,
        };

        let mut on_lessons = Reply::default();
        if event.subagent.is_some() {
            if matches!(event.moment, Moment::BeforeTool(_))
                && let Some(refusal) = dispatch::barred::refusal(&commands)
            {
                return Ok(refusal);
            }
            dispatch::trace::follow(store, event, &commands, &start, verdict)?;
        } else {
            workflow::note_session(&store.git, event, &line)?;
            let mut seen = extras.get(LESSONS_SEEN);
            // A failure here must not cost the gate its turn.
            match lessons::observe(store, event, &commands, &start, &mut seen) {
                Ok(reply) => on_lessons = reply,
                Err(error) => store.log(error),
            }
            extras.set(LESSONS_SEEN, &seen);
        }
        if on_lessons.refuses {
            return Ok(on_lessons);
        }
        Ok(workflow::observe(store, event, harness, line, verdict, extras)?.and(on_lessons))
    }
}
