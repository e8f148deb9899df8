//! GitLab Duo CLI, whose only documented hook is at the start of a session.

use serde_json::Value;

use super::{Adapter, fields, launch};
use crate::agent::event::{Event, Reach};
use crate::agent::headless::{Headless, Permit, Waiver};
use crate::os::platform;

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

    fn approves_unasked(&self, _: &Permit) -> Waiver {
        Waiver::All
    }

    /// A headless run approves every tool, so it can neither review nor observe.
    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        if permit.read_only || !permit.has_shell() {
            return None;
        }
        let has = |program| platform::find_program(program).is_some();
        let mut command = if !has("duo") && has("glab") {
            launch::command("glab", &["duo", "cli", "run"], permit)
        } else {
            launch::command("duo", &["run"], permit)
        };
        if permit.is_wired {
            command = command.with_variable("GITLAB_ENABLE_PROJECT_HOOKS", "true");
        }
        Some(launch::ending_in_prompt(command, &["--goal"]))
    }
}
