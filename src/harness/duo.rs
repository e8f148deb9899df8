//! GitLab Duo CLI, whose only documented hook is at the start of a session.

use serde_json::Value;

use super::{Adapter, fields, launch};
use crate::agent::event::{Event, Reach};
use crate::agent::headless::{Headless, Permit};

pub struct Duo;

impl Adapter for Duo {
    fn name(&self) -> &'static str {
        "duo"
    }

    fn reach(&self) -> Reach {
        fields::ONLY_AT_START
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        let start = fields::session_start(&payload["source"]);
        (payload["hook_event_name"] == "SessionStart").then(|| fields::event(payload, start))
    }

    /// It would pass `{}` on to the model as text.
    fn silence(&self) -> &'static str {
        ""
    }

    /// A headless run approves every tool, so it can neither review nor observe.
    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let command =
            launch::ending_in_prompt(launch::command("duo", &["run"], permit), &["--goal"]);
        (!permit.read_only).then_some(command)
    }
}
