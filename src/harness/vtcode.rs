//! VTCode.

use serde_json::Value;

use super::fields::{self, given, items, text};
use super::{Adapter, tools};
use crate::agent::event::{Call, Event, Exit, Moment, Outcome, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit};

pub struct VtCode;

impl Adapter for VtCode {
    fn name(&self) -> &'static str {
        "vtcode"
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        let moment = match payload["hook_event_name"].as_str()? {
            "UserPromptSubmit" => Moment::Prompt { text: text(&payload["prompt"]), typed: true },
            "PreToolUse" => Moment::BeforeTool(call(payload)?),
            "PostToolUse" => Moment::AfterTool(call(payload)?, outcome(payload)),
            name => fields::session_moment(name, payload)?,
        };
        Some(fields::event(payload, moment))
    }

    /// The transcript is one JSON document, rewritten as the session goes on.
    fn turns(&self, transcript: &str) -> Vec<Turn> {
        let snapshot: Value = serde_json::from_str(transcript).unwrap_or_default();
        let turn = |message: &Value| {
            let role = message["role"].as_str()?.to_lowercase();
            fields::turn(&role, fields::prose(&message["content"]))
        };
        items(&snapshot["messages"]).iter().filter_map(turn).collect()
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model,
            command: observer,
            in_project: true,
            provider_variables: &["VTCODE_CONFIG", "OPENAI_", "ANTHROPIC_", "OLLAMA_"],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let mut arguments: Vec<_> =
            permit.model.iter().flat_map(|name| ["--model", name]).collect();
        arguments.extend(if permit.read_only {
            &["exec", "--dry-run", "-"][..]
        } else {
            &["exec", "-"]
        });
        Some(Headless::new("vtcode", &arguments))
    }
}

fn model(transcript: &str, _: Option<&Model>) -> Option<Model> {
    let snapshot: Value = serde_json::from_str(transcript).ok()?;
    let about = &snapshot["metadata"];
    Some(Model { provider: given(&about["provider"])?, name: given(&about["model"])? })
}

fn observer(model: &Model) -> Headless {
    Headless::new("vtcode", &["--provider", &model.provider, "--model", &model.name, "ask", "-"])
}

fn call(payload: &Value) -> Option<Call> {
    let input = &payload["tool_input"];
    let tool = match payload["tool_name"].as_str()? {
        "exec_command" => tools::shell(input)?,
        "apply_patch" => tools::apply_patch(input)?,
        "request_user_input" => Tool::Ask(fields::questions(input, |_, asked| {
            let answer = &payload["tool_response"]["answers"][text(&asked["id"])];
            fields::strings(&answer["selected"])
                .into_iter()
                .chain(given(&answer["other"]))
                .collect()
        })),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: given(&payload["tool_call_id"]), tool })
}

fn outcome(payload: &Value) -> Outcome {
    let response = &payload["tool_response"];
    let exit = match payload["tool_name"].as_str() {
        Some("exec_command") => tools::exit(response["exit_code"].as_i64()),
        // Other tools fire no hook when they fail.
        _ => Exit::Success,
    };
    Outcome { exit, output: text(&response["output"]) }
}
