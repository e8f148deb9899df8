//! Adapters, one for each harness. An adapter only translates: payloads in, replies out.

mod aider;
pub mod caller;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod dialogue;
mod duo;
pub mod fields;
#[cfg(test)]
mod fuzz;
mod gemini;
mod junie;
mod launch;
mod opencode;
pub mod past;
mod patch;
mod pi;
mod tools;
mod vtcode;

use serde_json::Value;

use crate::agent::event::{Event, Moment, Reach, Reply, Turn};
use crate::agent::headless::{Headless, Observer, Permit, SUBAGENT_VARIABLE, Waiver};

#[rustfmt::skip]
pub const ADAPTERS: &[&dyn Adapter] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &pi::Pi,
    &opencode::OpenCode,
    &cursor::Cursor,
    &vtcode::VtCode,
    &junie::Junie,
    &duo::Duo,
    &aider::Aider,
];

pub fn named(name: &str) -> Option<&'static dyn Adapter> {
    ADAPTERS.iter().copied().find(|adapter| adapter.name() == name)
}

/// Whether this process was started by an agent, going by what harnesses set for their shells.
pub fn is_running_us() -> bool {
    #[rustfmt::skip]
    const MARKS: [&str; 8] = [
        "CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE", "CURSOR_AGENT",
        "PI_CODING_AGENT", SUBAGENT_VARIABLE,
    ];
    MARKS.iter().any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

pub trait Adapter: Sync {
    /// As in `hook HARNESS` and `init --harness`.
    fn name(&self) -> &'static str;

    fn reach(&self) -> Reach {
        Reach::USUAL
    }

    /// The fields that the harness sends with some events only, and that the others need too.
    fn lasting_fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// `name` is the event's, for payloads that lack it. `None` ignores the payload.
    fn event(&self, payload: &Value, name: Option<&str>) -> Option<Event>;

    /// What to print for a reply that is not empty. Most harnesses take Claude Code's dialect.
    fn render(&self, payload: &Value, _event: &Event, reply: &Reply) -> String {
        fields::hook_specific_output(&fields::text(&payload["hook_event_name"]), reply)
    }

    /// What to print for no opinion. Never an `allow`, which would skip the user's own prompt.
    fn silence(&self) -> &'static str {
        "{}"
    }

    /// For a harness that takes even that amiss at some moments.
    fn silence_at(&self, _moment: &Moment) -> &'static str {
        self.silence()
    }

    /// What to print for any reply.
    fn answer(&self, payload: &Value, event: &Event, reply: &Reply) -> String {
        if reply.is_empty() {
            return self.silence_at(&event.moment).to_owned();
        }
        self.render(payload, event, reply)
    }

    /// The turns in a transcript file, or in its tail, whose first line may be cut.
    fn turns(&self, _transcript: &str) -> Vec<Turn> {
        Vec::new()
    }

    /// `None` unless it can be run without tools, and with the session's own provider.
    fn observer(&self) -> Option<&'static Observer> {
        None
    }

    /// A dispatched agent's last message, from what its harness printed.
    fn report(&self, output: &str) -> String {
        output.to_owned()
    }

    /// What the user must have waived, because its headless mode does that without asking.
    fn approves_unasked(&self, _permit: &Permit) -> Waiver {
        Waiver::Nothing
    }

    /// The harness as a dispatched agent in the work tree. `None` if it cannot keep to the permit.
    fn dispatcher(&self, _permit: &Permit) -> Option<Headless> {
        None
    }
}
