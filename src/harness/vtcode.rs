//! VTCode. It shows a refusal's reason to the user, and tells the model only that a hook denied.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::dialogue::Dialogue;
use super::fields::{self, given, items, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{Call, Event, Exit, Moment, Outcome, Reach, Reply, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit, Waiver};
use crate::setup::harness::vtcode::{REMEDY, Settings};

pub struct VtCode;

impl Adapter for VtCode {
    fn name(&self) -> &'static str {
        "vtcode"
    }

    fn reach(&self) -> Reach {
        Reach { with_refusal: false, ..Reach::USUAL }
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

    fn render(&self, payload: &Value, event: &Event, reply: &Reply) -> String {
        let mut output = if matches!(event.moment, Moment::Stop { .. }) {
            json!({ "decision": "block", "reason": reply.text })
        } else {
            let name = text(&payload["hook_event_name"]);
            fields::decoded(&fields::hook_specific_output(&name, reply).into())
        };
        // Otherwise it prints this JSON for the user.
        output["suppressOutput"] = json!(true);
        output.to_string()
    }

    fn silence(&self) -> &'static str {
        ""
    }

    /// The user may have added hooks of their own since `init` looked.
    fn answer(&self, payload: &Value, event: &Event, reply: &Reply) -> String {
        if matches!(event.moment, Moment::SessionStart(_))
            && let Some(warning) = Settings::read(&event.cwd).warning()
        {
            let mut output = fields::decoded(&self.render(payload, event, reply).into());
            output["systemMessage"] = json!(format!("{warning} To mend that, {REMEDY}."));
            return output.to_string();
        }
        if reply.is_empty() { String::new() } else { self.render(payload, event, reply) }
    }

    /// The transcript is one JSON document, rewritten as the session goes on.
    fn turns(&self, transcript: &str) -> Vec<Turn> {
        let snapshot: Value = serde_json::from_str(transcript).unwrap_or_default();
        let mut dialogue = Dialogue::default();
        let mut functions = HashMap::new();
        for message in items(&snapshot["messages"]) {
            let said = fields::prose(&message["content"]);
            for used in items(&message["tool_calls"]) {
                functions.insert(text(&used["id"]), &used["function"]);
            }
            let Some(function) = functions.remove(&text(&message["tool_call_id"])) else {
                dialogue.said(&text(&message["role"]).to_lowercase(), said);
                continue;
            };
            let payload = json!({
                "tool_name": function["name"],
                "tool_input": fields::decoded(&function["arguments"]),
                "tool_response": fields::decoded(&said.into()),
            });
            if let Some(call) = call(&payload) {
                dialogue.succeeded(&call.tool);
            }
        }
        dialogue.turns
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model,
            command: observer,
            in_project: true,
            provider_variables: &["VTCODE_CONFIG", "OPENAI_", "ANTHROPIC_", "OLLAMA_"],
        })
    }

    /// Only its stream of events has the agent's words. The last message is VTCode's own statistics.
    fn report(&self, output: &str) -> String {
        let mut messages = Vec::new();
        for event in fields::json_lines(output) {
            if event["type"] == "item.completed" && event["item"]["type"] == "agent_message" {
                messages.extend(given(&event["item"]["text"]));
            }
        }
        // It prompts the agent to go on, so the last words alone may only say that all is done.
        messages.retain(|message| !message.starts_with("Task: Exec Task"));
        messages.join("\n\n")
    }

    /// `exec` starts only with full-auto on, and in a workspace that the user has trusted for it.
    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let mut arguments = Vec::new();
        if permit.read_only || permit.waiver == Waiver::All {
            arguments.extend(["--config", "automation.full_auto.enabled=true"]);
        }
        // These are the limits of its own `review`. In 0.169.2, `--dry-run` ends in an error.
        if permit.read_only {
            arguments.extend(["--config", r#"automation.full_auto.allowed_tools=["code_search"]"#]);
        }
        let mut command = launch::command("vtcode", &arguments, permit);
        command.arguments.extend(["exec", "--json", "-"].map(str::to_owned));
        command.lacks_shell = permit.read_only;
        command.own_files = Some(".vtcode/");
        launch::fits_without_list(permit).then_some(command)
    }
}

fn model(transcript: &str, _: Option<&Model>) -> Option<Model> {
    let snapshot: Value = serde_json::from_str(transcript).ok()?;
    let about = &snapshot["metadata"];
    Some(Model { provider: given(&about["provider"])?, name: given(&about["model"])? })
}

fn observer(model: &Model) -> Headless {
    Headless::new("vtcode", &["--provider", &model.provider, "--model", &model.name, "--print"])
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
