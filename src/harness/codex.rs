//! OpenAI's Codex CLI.

use std::collections::HashMap;

use serde_json::Value;

use super::dialogue::Dialogue;
use super::fields::{self, given, text};
use super::{Adapter, launch, patch, tools};
use crate::agent::event::{Call, Event, Exit, Moment, Outcome, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit};
use crate::agent::transcript;

pub struct Codex;

/// What Codex sends in the user's name when they accept a plan.
const ACCEPTANCE: &str = "Implement the plan.";
/// How much of the transcript's end is read for what hooks are not told.
const TAIL_BYTES: u64 = 128 * 1024;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        let moment = match payload["hook_event_name"].as_str()? {
            "SubagentStart" => Moment::SubagentStart,
            "UserPromptSubmit" => {
                let typed = given(&payload["agent_id"]).is_none();
                Moment::Prompt { text: prompt(payload), typed }
            }
            "PreToolUse" => Moment::BeforeTool(call(payload)?),
            "PostToolUse" => Moment::AfterTool(call(payload)?, outcome(payload)),
            name => fields::session_moment(name, payload)?,
        };
        Some(fields::event(payload, moment))
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        dialogue(fields::json_lines(transcript)).turns
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model,
            command: observer,
            in_project: false,
            provider_variables: &["OPENAI_", "CODEX_HOME", "CODEX_OSS_", "CODEX_API_KEY"],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let mut arguments = vec!["exec"];
        if permit.read_only {
            arguments.extend(["--sandbox", "read-only"]);
        } else if launch::edits_unasked(permit) {
            arguments.extend(["--sandbox", "workspace-write"]);
        }
        launch::fits_without_list(permit).then(|| launch::command("codex", &arguments, permit))
    }
}

pub(super) fn dialogue(lines: impl Iterator<Item = Value>) -> Dialogue {
    let mut reader = TranscriptReader::default();
    for line in lines {
        reader.dialogue.at(&line["timestamp"]);
        reader.read(&line["payload"]);
    }
    reader.dialogue
}

/// Events name the model, and only the transcript names its provider.
fn model(transcript: &str, named: Option<&Model>) -> Option<Model> {
    let provider = fields::last_in(transcript, |line| given(&line["payload"]["model_provider"]))?;
    Some(Model { provider, name: named?.name.clone() })
}

fn observer(model: &Model) -> Headless {
    let mut arguments = vec!["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"];
    // `--disable` would fail on a feature that this version lacks.
    let off = ["hooks", "shell_tool", "multi_agent", "plugins", "apps", "view_image"]
        .map(|feature| format!("features.{feature}=false"));
    arguments.extend(off.iter().flat_map(|setting| ["-c", setting]));
    let provider = format!("model_provider={}", Value::from(model.provider.as_str()));
    arguments.extend(["-c", "web_search=disabled", "-c", &provider, "--model", &model.name]);
    Headless::new("codex", &arguments)
}

/// No hook is told a plan's text, so a prompt that accepts one gets it from the transcript.
fn prompt(payload: &Value) -> String {
    let said = text(&payload["prompt"]);
    if said == ACCEPTANCE
        && let Some(source) = fields::transcript_file(&payload["transcript_path"])
        && let Ok(tail) = transcript::text(&source, TAIL_BYTES)
        && let Some(plan) = fields::last_in(&tail, |line| plan_in(&line["payload"]["item"]))
    {
        return format!("{}\n\n{plan}", transcript::HANDS_OVER_A_PLAN);
    }
    said
}

fn plan_in(item: &Value) -> Option<String> {
    if item["type"] == "Plan" { given(&item["text"]) } else { None }
}

fn call(payload: &Value) -> Option<Call> {
    let input = &payload["tool_input"];
    let tool = match payload["tool_name"].as_str()? {
        "Bash" => tools::shell(input)?,
        "apply_patch" => tools::apply_patch(input)?,
        "spawn_agent" => Tool::Dispatch(text(&input["message"])),
        "request_user_input" => ask(input, &fields::decoded(&payload["tool_response"])),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: given(&payload["tool_use_id"]), tool })
}

fn ask(input: &Value, response: &Value) -> Tool {
    let mut questions = fields::questions(input, |_, asked| {
        fields::strings(&response["answers"][text(&asked["id"])]["answers"])
    });
    for question in &mut questions {
        let answer = &mut question.answer;
        let note = answer.iter().find_map(|item| item.strip_prefix("user_note: "));
        let note = note.map(str::to_owned);
        answer.retain(|item| item != "None of the above" && !item.starts_with("user_note: "));
        // Beside a choice the note is a remark, and alone it is the answer.
        if answer.is_empty() {
            answer.extend(note);
        } else {
            question.note = note.unwrap_or_default();
        }
    }
    Tool::Ask(questions)
}

fn outcome(payload: &Value) -> Outcome {
    let exit = match payload["tool_name"].as_str() {
        Some("Bash") => exit_code(payload).map_or(Exit::Unknown, |code| tools::exit(Some(code))),
        // Other tools fire no hook when they fail.
        _ => Exit::Success,
    };
    Outcome { exit, output: text(&payload["tool_response"]) }
}

/// Hooks are not told the exit code, but by then it is near the end of the transcript.
fn exit_code(payload: &Value) -> Option<i64> {
    let id = payload["tool_use_id"].as_str()?;
    let tail = transcript::tail(payload["transcript_path"].as_str()?.as_ref(), TAIL_BYTES).ok()?;
    let mention = memchr::memmem::rfind(&tail, format!(r#""id":"{id}""#).as_bytes())?;
    let line_start = memchr::memrchr(b'\n', &tail[..mention]).map_or(0, |newline| newline + 1);
    let mut lines = serde_json::Deserializer::from_slice(&tail[line_start..]).into_iter::<Value>();
    lines.next()?.ok()?["payload"]["item"]["exit_code"].as_i64()
}

/// A patch may be a tool's whole input, one of its arguments, or a part of a shell command.
fn patches_in(input: &Value) -> Vec<&str> {
    match input {
        Value::String(text) if text.contains("*** Begin Patch") => vec![text],
        Value::Array(values) => values.iter().flat_map(patches_in).collect(),
        Value::Object(values) => values.values().flat_map(patches_in).collect(),
        _ => Vec::new(),
    }
}

#[derive(Default)]
struct TranscriptReader {
    dialogue: Dialogue,
    /// The names and inputs of the calls that have no output yet, by id.
    calls: HashMap<String, (String, Value)>,
    /// A plan that was put to the user, or a call that they stopped. Their next message is about it.
    waiting: Option<Tool>,
}

impl TranscriptReader {
    fn read(&mut self, payload: &Value) {
        let id = text(&payload["call_id"]);
        match payload["type"].as_str().unwrap_or_default() {
            "function_call" | "custom_tool_call" => {
                let input = payload.get("input").unwrap_or(&payload["arguments"]);
                self.calls.insert(id, (text(&payload["name"]), fields::decoded(input)));
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some((name, input)) = self.calls.remove(&id) {
                    self.output(&name, &input, &payload["output"]);
                }
            }
            _ => self.item(&payload["item"]),
        }
    }

    fn output(&mut self, name: &str, input: &Value, output: &Value) {
        let was_stopped = output.as_str().is_some_and(|it| it.starts_with("aborted by user"));
        match name {
            "request_user_input" => self.dialogue.succeeded(&ask(input, &fields::decoded(output))),
            "apply_patch" if was_stopped => self.waiting = tools::apply_patch(input),
            "exec_command" if was_stopped => self.waiting = tools::shell(input),
            _ => {
                for patch in patches_in(input) {
                    self.dialogue.succeeded(&Tool::Edit(patch::edits(patch)));
                }
            }
        }
    }

    /// Unlike the messages sent to the model, items hold nothing injected.
    fn item(&mut self, item: &Value) {
        let said = fields::prose(&item["content"]);
        if item["type"] == "AgentMessage" {
            self.dialogue.said("assistant", said);
        } else if item["type"] == "UserMessage" {
            match self.waiting.take() {
                Some(plan @ Tool::Plan(_)) if said == ACCEPTANCE => self.dialogue.succeeded(&plan),
                Some(tool) => self.dialogue.turned_down(tool, &said),
                None => self.dialogue.said("user", said),
            }
        } else if let Some(plan) = plan_in(item) {
            self.waiting = Some(Tool::Plan(plan));
        }
    }
}
