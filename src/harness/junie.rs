//! JetBrains' Junie CLI. It has no event after a tool, and ignores what a hook says at the start.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::fields::{self, given, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{Call, Event, Moment, Reach, Reply, Tool, Transcript, Turn};
use crate::agent::headless::{Headless, Permit, Waiver};

pub struct Junie;

impl Adapter for Junie {
    fn name(&self) -> &'static str {
        "junie"
    }

    fn reach(&self) -> Reach {
        Reach { at_start: false, before_tool: true, after_tool: false, ..Reach::USUAL }
    }

    /// Only the start and the prompts have them.
    fn lasting_fields(&self) -> &'static [&'static str] {
        &["session_id", "project_path"]
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        let moment = match payload["hook_event_name"].as_str()? {
            "UserPromptSubmit" => Moment::Prompt { text: text(&payload["prompt"]), typed: true },
            "PreToolUse" => Moment::BeforeTool(call(payload)?),
            "Stop" => Moment::Stop { last_message: given(&payload["last_assistant_message"]) },
            "SessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        let session = given(&payload["session_id"])?;
        // `cwd` is Junie's own folder, and not the project. The hook runs there too.
        let home = std::path::absolute(given(&payload["cwd"]).as_deref().unwrap_or(".")).ok()?;
        let log = home.join("sessions").join(&session);
        Some(Event {
            session,
            subagent: None,
            cwd: project(payload).unwrap_or_default(),
            transcript: Some(Transcript::File(log.join("events.jsonl"))),
            model: None,
            moment,
        })
    }

    fn render(&self, _: &Value, _: &Event, reply: &Reply) -> String {
        if !reply.refuses {
            return json!({ "additionalContext": reply.text }).to_string();
        }
        // Versions differ in which of the two forms they read.
        let mut output = fields::decoded(&fields::hook_specific_output("PreToolUse", reply).into());
        output["decision"] = json!("block");
        output["reason"] = json!(reply.text);
        output.to_string()
    }

    /// Any output at a stop would start the agent again.
    fn silence(&self) -> &'static str {
        ""
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        let turn = |line: Value| {
            let inner = &line["event"]["agentEvent"];
            match inner["kind"].as_str().or(line["kind"].as_str())? {
                "UserPromptEvent" => fields::turn("user", text(&line["prompt"])),
                "ResultBlockUpdatedEvent" => fields::turn("assistant", text(&inner["result"])),
                _ => None,
            }
        };
        let mut turns: Vec<_> = fields::json_lines(transcript).filter_map(turn).collect();
        // A block is logged again whenever its state changes.
        turns.dedup();
        turns
    }

    fn approves_unasked(&self, _: &Permit) -> Waiver {
        Waiver::All
    }

    /// It has no read-only mode, and so no observer either.
    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        if permit.read_only || !permit.has_shell() {
            return None;
        }
        let mut arguments = Vec::new();
        if permit.is_wired {
            arguments.extend(["--config-location", ".junie/config.json"]);
        }
        Some(launch::ending_in_prompt(launch::command("junie", &arguments, permit), &["--task"]))
    }
}

/// A tool's payload may not name the project, but its file is in it.
fn project(payload: &Value) -> Option<PathBuf> {
    given(&payload["project_path"]).map(PathBuf::from).or_else(|| {
        let file = tools::path(&payload["tool_input"]).filter(|path| path.is_absolute())?;
        file.ancestors().find(|folder| folder.is_dir()).map(Path::to_owned)
    })
}

fn call(payload: &Value) -> Option<Call> {
    let input = &payload["tool_input"];
    let tool = match payload["tool_name"].as_str()? {
        "Read" | "open_entire_file" => tools::read(input)?,
        "Grep" | "Glob" => Tool::Search,
        "Write" => tools::write(input)?,
        "Edit" => tools::replace(input)?,
        "Bash" => tools::shell(input)?,
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: given(&payload["tool_use_id"]), tool })
}
