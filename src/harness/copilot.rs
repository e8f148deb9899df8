//! GitHub Copilot CLI, in its own camel-case dialect.
//!
//! It hides a custom provider from its hooks, so a copy that we started might send the session to
//! another one. It therefore has no observer of its own.

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::dialogue::Dialogue;
use super::fields::{self, given, items, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{
    Call, Choice, Event, Exit, Moment, Outcome, Question, Reply, Tool, Transcript, Turn,
};
use crate::agent::headless::{Headless, Permit};

pub struct Copilot;

impl Adapter for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn event(&self, payload: &Value, name: Option<&str>) -> Option<Event> {
        let parent = given(&payload["parentAgentId"]);
        let moment = match name? {
            "sessionStart" => fields::session_start(&payload["source"]),
            "userPromptSubmitted" => {
                Moment::Prompt { text: text(&payload["prompt"]), typed: parent.is_none() }
            }
            "preToolUse" => Moment::BeforeTool(call(payload)?),
            "postToolUse" | "postToolUseFailure" => {
                Moment::AfterTool(call(payload)?, outcome(payload))
            }
            "agentStop" if parent.is_none() => Moment::Stop { last_message: None },
            "preCompact" => Moment::BeforeCompaction,
            "sessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        let own = given(&payload["sessionId"])?;
        let transcript = fields::transcript_file(&payload["transcriptPath"]);
        Some(Event {
            transcript: transcript.or_else(|| usual_transcript(parent.as_ref().unwrap_or(&own))),
            subagent: parent.is_some().then(|| own.clone()),
            session: parent.unwrap_or(own),
            cwd: text(&payload["cwd"]).into(),
            model: None,
            moment,
        })
    }

    fn render(&self, _: &Value, _: &Event, reply: &Reply) -> String {
        let output = if reply.refuses {
            json!({ "permissionDecision": "deny", "permissionDecisionReason": reply.text })
        } else {
            json!({ "additionalContext": reply.text })
        };
        output.to_string()
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        dialogue(transcript).turns
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let own = ["view", "grep,glob", "edit,apply_patch", "create", "bash,read_bash,powershell"];
        let available = format!("--available-tools={}", launch::tools(permit, own).join(","));
        let allowed = if permit.read_only {
            // Copilot matches git's commands by one word only. Ours refuse such an agent themselves.
            let of_git = launch::READING_COMMANDS.iter().filter(|it| !it.contains("snowball"));
            let commands = of_git.chain(&["git snowball"]);
            commands.map(|command| format!("shell({command}:*)")).collect::<Vec<_>>().join(",")
        } else if launch::all_unasked(permit) {
            "write,shell".to_owned()
        } else {
            "write".to_owned()
        };
        let allowed = format!("--allow-tool={allowed}");
        let mut arguments = vec!["--silent", "--no-ask-user", &available];
        if permit.read_only || launch::edits_unasked(permit) {
            arguments.push(&allowed);
        }
        arguments.extend(permit.extensions.iter().flat_map(|path| ["--plugin-dir", path]));
        Some(launch::command("copilot", &arguments, permit))
    }
}

pub(super) fn dialogue(transcript: &str) -> Dialogue {
    // A subagent's lines have an id, and messages that no person typed have a source.
    let is_main = |line: &Value| line["agentId"].is_null() && line["data"]["source"].is_null();
    let mut dialogue = Dialogue::default();
    let mut started = HashMap::new();
    for line in fields::json_lines(transcript).filter(is_main) {
        dialogue.at(&line["timestamp"]);
        let data = &line["data"];
        match line["type"].as_str().unwrap_or_default() {
            "user.message" => dialogue.said("user", text(&data["content"])),
            "assistant.message" => dialogue.said("assistant", text(&data["content"])),
            "tool.execution_start" => {
                started.insert(text(&data["toolCallId"]), data.clone());
            }
            "tool.execution_complete" => {
                if let Some(start) = started.remove(&text(&data["toolCallId"])) {
                    add_call(&mut dialogue, &start, data);
                }
            }
            _ => {}
        }
    }
    dialogue
}

/// Only some events say where the transcript is.
fn usual_transcript(session: &str) -> Option<Transcript> {
    let home = std::env::var_os("COPILOT_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".copilot")))?;
    Some(Transcript::File(home.join("session-state").join(session).join("events.jsonl")))
}

fn call(payload: &Value) -> Option<Call> {
    let input = &fields::decoded(&payload["toolArgs"]);
    let tool = match payload["toolName"].as_str()? {
        "view" => tools::read_between(input, &input["view_range"][0], &input["view_range"][1])?,
        "grep" | "rg" | "glob" => Tool::Search,
        "create" => tools::write(input)?,
        "edit" => tools::replace(input)?,
        "apply_patch" => tools::apply_patch(input)?,
        "bash" | "powershell" => tools::shell(input)?,
        "ask_user" => Tool::Ask(questions(input, &payload["toolResult"])),
        "task" => Tool::Dispatch(text(&input["prompt"])),
        "skill" => Tool::Skill(text(&input["skill"])),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: None, tool })
}

/// A call in the transcript, from the data of its two lines.
fn add_call(dialogue: &mut Dialogue, start: &Value, end: &Value) {
    const REFUSAL: &str = "The user rejected this tool call. User feedback: ";
    let payload = json!({
        "toolName": start["toolName"],
        "toolArgs": start["arguments"],
        "toolResult": { "textResultForLlm": end["result"]["content"] },
    });
    let Some(Call { tool, .. }) = call(&payload) else { return };
    if end["success"] == true {
        dialogue.succeeded(&tool);
    } else if let Some(words) = text(&end["error"]["message"]).strip_prefix(REFUSAL) {
        dialogue.turned_down(tool, words);
    }
}

/// A question with choices, or a form with a question in each field.
fn questions(input: &Value, result: &Value) -> Vec<Question> {
    // When nobody answers, as in autopilot, the result has neither of these openings.
    let said = text(&result["textResultForLlm"]);
    let said = said.strip_prefix("User selected: ").or(said.strip_prefix("User responded: "));
    let Some(form) = input["requestedSchema"]["properties"].as_object() else {
        let asked = json!({ "question": input["question"], "options": input["choices"] });
        let answer = Vec::from_iter(said.map(str::to_owned));
        return vec![Question { answer, ..fields::question(&asked) }];
    };
    let question = |(key, field): (&String, &Value)| {
        let title = given(&field["title"]).unwrap_or_else(|| key.clone());
        let (text, header, said) = match form.len() {
            1 => (text(&input["message"]), title, said),
            _ => (title, String::new(), said.and_then(|said| value_of(key, form, said))),
        };
        Question { text, header, ..form_field(field, said) }
    };
    form.iter().map(question).collect()
}

/// One value in a form's answer, which reads `store=SQLite, systems=Linux, BSD`.
fn value_of<'a>(key: &str, form: &Map<String, Value>, said: &'a str) -> Option<&'a str> {
    let later = || Some(said.split_once(&format!(", {key}="))?.1);
    let rest = said.strip_prefix(&format!("{key}=")).or_else(later)?;
    let end = form.keys().filter_map(|other| rest.find(&format!(", {other}="))).min();
    Some(&rest[..end.unwrap_or(rest.len())])
}

/// The options of a field and its answer, by the labels that the user saw.
fn form_field(field: &Value, said: Option<&str>) -> Question {
    let schema = field.get("items").unwrap_or(field);
    let titled = items(&schema["oneOf"]).iter().chain(items(&schema["anyOf"]));
    let titled = titled.map(|option| (text(&option["const"]), given(&option["title"])));
    let plain = fields::strings(&schema["enum"]).into_iter().enumerate();
    let plain = plain.map(|(index, value)| (value, given(&schema["enumNames"][index])));
    let labels: IndexMap<_, _> = titled.chain(plain).collect();

    let label = |value: &String| labels.get(value).cloned().flatten().unwrap_or(value.clone());
    let choice = |label| Choice { label, ..Choice::default() };
    let values = match said {
        Some(joined) if field["type"] == "array" => {
            fields::split_answer(joined, &labels.keys().cloned().map(choice).collect::<Vec<_>>())
        }
        _ => Vec::from_iter(said.map(str::to_owned)),
    };
    Question {
        options: labels.keys().map(label).map(choice).collect(),
        answer: values.iter().map(label).collect(),
        ..Question::default()
    }
}

fn outcome(payload: &Value) -> Outcome {
    let result = &payload["toolResult"];
    let output = given(&result["textResultForLlm"]).unwrap_or_else(|| text(&payload["error"]));
    let exit = match payload["toolName"].as_str() {
        _ if result["resultType"] != "success" => Exit::Failure,
        Some("bash" | "powershell") => tools::exit(exit_code(&output)),
        _ => Exit::Success,
    };
    Outcome { exit, output }
}

/// From a last line such as `<shellId: 0 completed with exit code 3>`.
fn exit_code(output: &str) -> Option<i64> {
    output.trim_end().strip_suffix('>')?.rsplit_once(" with exit code ")?.1.parse().ok()
}
