//! OpenAI's Codex CLI.

use serde_json::Value;

use super::fields::{self, given, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{Call, Event, Exit, Moment, Outcome, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit};
use crate::agent::transcript;

pub struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        let moment = match payload["hook_event_name"].as_str()? {
            "SubagentStart" => Moment::SubagentStart,
            "UserPromptSubmit" => {
                let typed = given(&payload["agent_id"]).is_none();
                Moment::Prompt { text: text(&payload["prompt"]), typed }
            }
            "PreToolUse" => Moment::BeforeTool(call(payload)?),
            "PostToolUse" => Moment::AfterTool(call(payload)?, outcome(payload)),
            name => fields::session_moment(name, payload)?,
        };
        Some(fields::event(payload, moment))
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        // Unlike the messages sent to the model, these hold nothing injected.
        let turn = |line: Value| {
            let item = &line["payload"]["item"];
            let role = match item["type"].as_str()? {
                "UserMessage" => "user",
                "AgentMessage" => "assistant",
                _ => return None,
            };
            fields::turn(role, fields::prose(&item["content"]))
        };
        fields::json_lines(transcript).filter_map(turn).collect()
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
    const TAIL_BYTES: u64 = 128 * 1024;
    let id = payload["tool_use_id"].as_str()?;
    let tail = transcript::tail(payload["transcript_path"].as_str()?.as_ref(), TAIL_BYTES).ok()?;
    let mention = memchr::memmem::rfind(&tail, format!(r#""id":"{id}""#).as_bytes())?;
    let line_start = memchr::memrchr(b'\n', &tail[..mention]).map_or(0, |newline| newline + 1);
    let mut lines = serde_json::Deserializer::from_slice(&tail[line_start..]).into_iter::<Value>();
    lines.next()?.ok()?["payload"]["item"]["exit_code"].as_i64()
}
