//! Pi, through the shim in `hooks/pi`.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::dialogue::Dialogue;
use super::fields::{self, given, items, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{Call, Event, Exit, Moment, Outcome, Question, Reply, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit};

pub struct Pi;

impl Adapter for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn event(&self, payload: &Value, name: Option<&str>) -> Option<Event> {
        let (event, context) = (&payload["event"], &payload["ctx"]);
        let moment = match name? {
            "session_start" => fields::session_start(&event["reason"]),
            "input" => {
                Moment::Prompt { text: text(&event["text"]), typed: event["source"] != "extension" }
            }
            "tool_call" => Moment::BeforeTool(call(event)?),
            "tool_result" => Moment::AfterTool(call(event)?, outcome(event)),
            "agent_settled" => Moment::Stop { last_message: None },
            "session_before_compact" => Moment::BeforeCompaction,
            "session_shutdown" if event["reason"] != "reload" => Moment::SessionEnd,
            _ => return None,
        };
        Some(Event {
            session: given(&context["sessionId"])?,
            subagent: None,
            cwd: text(&context["cwd"]).into(),
            transcript: fields::transcript_file(&context["sessionFile"]),
            model: None,
            moment,
        })
    }

    fn render(&self, _: &Value, _: &Event, reply: &Reply) -> String {
        fields::shim_reply(reply)
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        dialogue(transcript).turns
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model,
            command: observer,
            in_project: true,
            provider_variables: &["PI_CODING_AGENT_DIR", "AWS_", "AZURE_", "GOOGLE_"],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let tools =
            launch::tools(permit, ["read", "grep,find,ls", "edit", "write", "bash"]).join(",");
        let mut arguments = vec!["--print", "--no-session", "--tools", &tools];
        arguments.extend(permit.extensions.iter().flat_map(|path| ["--extension", path]));
        Some(launch::command("pi", &arguments, permit))
    }
}

pub(super) fn dialogue(transcript: &str) -> Dialogue {
    let mut dialogue = Dialogue::default();
    let mut inputs = HashMap::new();
    for line in fields::json_lines(transcript) {
        dialogue.at(&line["timestamp"]);
        let message = &line["message"];
        dialogue.said(&text(&message["role"]), fields::prose(&message["content"]));
        for block in items(&message["content"]).iter().filter(|it| it["type"] == "toolCall") {
            inputs.insert(text(&block["id"]), block["arguments"].clone());
        }
        let Some(input) = inputs.remove(&text(&message["toolCallId"])) else { continue };
        let event = json!({
            "toolName": message["toolName"],
            "input": input,
            "details": message["details"],
        });
        if let Some(call) = call(&event) {
            dialogue.succeeded(&call.tool);
        }
    }
    dialogue
}

fn model(transcript: &str, _: Option<&Model>) -> Option<Model> {
    fields::last_in(transcript, |line| {
        let message = &line["message"];
        Some(Model { provider: given(&message["provider"])?, name: given(&message["model"])? })
    })
}

/// Extensions stay on, because one may point the provider at another server.
fn observer(model: &Model) -> Headless {
    let mut arguments = vec!["--print", "--no-session", "--no-tools", "--no-skills"];
    arguments.extend(["--no-context-files", "--provider", &model.provider, "--model", &model.name]);
    Headless::new("pi", &arguments)
}

fn call(event: &Value) -> Option<Call> {
    let input = &event["input"];
    let tool = match event["toolName"].as_str()? {
        "read" => tools::read(input)?,
        "grep" | "find" | "ls" => Tool::Search,
        "write" => tools::write(input)?,
        "edit" => tools::replace(input)?,
        "bash" | "powershell" => tools::shell(input)?,
        "question" => {
            let answer = fields::strings(&event["details"]["answer"]);
            Tool::Ask(vec![Question { answer, ..fields::question(input) }])
        }
        "subagent" => Tool::Dispatch(fields::strings(&input["tasks"]).join("\n")),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: given(&event["toolCallId"]), tool })
}

fn outcome(event: &Value) -> Outcome {
    let exit = match (event["toolName"].as_str(), event["structuredContent"]["exit_code"].as_i64())
    {
        // It timed out or was aborted.
        (Some("bash" | "powershell"), None) if event["isError"] == true => Exit::Unfinished,
        _ => tools::exit_unless(event["isError"] == true),
    };
    Outcome { exit, output: fields::prose(&event["content"]) }
}
