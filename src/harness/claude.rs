//! Claude Code.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::dialogue::Dialogue;
use super::fields::{self, given, items, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{
    Call, Change, Event, Exit, FileEdit, Moment, Outcome, Question, Reach, Replacement, Tool, Turn,
};
use crate::agent::headless::{Headless, Model, Observer, Permit};

pub struct Claude;

impl Adapter for Claude {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn reach(&self) -> Reach {
        Reach { before_tool: true, ..Reach::USUAL }
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        // Cursor and Copilot run Claude's hooks too, beside their own.
        let from_copilot =
            payload.get("timestamp").is_some() && std::env::var_os("COPILOT_CLI").is_some();
        if from_copilot || payload.get("cursor_version").is_some() {
            return None;
        }
        let moment = match payload["hook_event_name"].as_str()? {
            "SessionStart" => fields::session_start(&payload["source"]),
            "SubagentStart" => Moment::SubagentStart,
            "UserPromptSubmit" => {
                let text = text(&payload["prompt"]);
                let by_user = payload["source"].as_str().is_none_or(|source| source == "user");
                Moment::Prompt { typed: by_user && !is_from_harness(&text), text }
            }
            "PreToolUse" => Moment::BeforeTool(call(payload)?),
            "PostToolUse" => Moment::AfterTool(call(payload)?, outcome(&payload["tool_response"])),
            "PostToolUseFailure" => {
                let interrupted = payload["is_interrupt"] == true;
                let exit = if interrupted { Exit::Unfinished } else { Exit::Failure };
                Moment::AfterTool(call(payload)?, Outcome { exit, output: text(&payload["error"]) })
            }
            "Stop" => Moment::Stop { last_message: given(&payload["last_assistant_message"]) },
            "PreCompact" => Moment::BeforeCompaction,
            "SessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        Some(fields::event(payload, moment))
    }

    fn silence_at(&self, moment: &Moment) -> &'static str {
        // What a hook prints then becomes an instruction for the summary.
        if *moment == Moment::BeforeCompaction { "" } else { self.silence() }
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        dialogue(transcript).turns
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model,
            command: observer,
            in_project: true,
            provider_variables: &["ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CONFIG_DIR", "AWS_"],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let available =
            launch::tools(permit, ["Read", "Grep,Glob", "Edit", "Write", "Bash"]).join(",");
        let mut arguments = vec!["-p", "--no-session-persistence", "--tools", &available];
        // Claude Code's own rules pass a reader's commands that only read, but do not know ours.
        let ours = launch::READING_COMMANDS.iter().filter(|command| command.contains("snowball"));
        let queries =
            ours.map(|command| format!("Bash({command}:*)")).collect::<Vec<_>>().join(",");
        let allowed = if launch::all_unasked(permit) { &available } else { &queries };
        arguments.extend(["--allowedTools", allowed]);
        if launch::edits_unasked(permit) && !launch::all_unasked(permit) {
            arguments.extend(["--permission-mode", "acceptEdits"]);
        }
        arguments.extend(permit.extensions.iter().flat_map(|path| ["--plugin-dir", path]));
        Some(launch::command("claude", &arguments, permit))
    }
}

pub(super) fn dialogue(transcript: &str) -> Dialogue {
    let mut reader = TranscriptReader::default();
    fields::json_lines(transcript).for_each(|line| reader.read(&line));
    reader.dialogue
}

fn model(transcript: &str, named: Option<&Model>) -> Option<Model> {
    let last = fields::last_in(transcript, |line| {
        // Behind a gateway, the name that answered may not be one that can be asked for.
        let name = given(&line["requestedModel"]).or_else(|| given(&line["message"]["model"]))?;
        (line["isSidechain"] != true && name != "<synthetic>").then(|| Model::named(name))
    });
    last.or(named.cloned())
}

fn observer(model: &Model) -> Headless {
    // Not `--bare`, which also skips the user's login.
    let mut arguments = vec!["-p", "--tools", "", "--settings", r#"{"disableAllHooks":true}"#];
    arguments.extend([
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
    ]);
    // Claude Code's own system prompt, and the project's, would cost more than the transcript.
    arguments.extend(["--system-prompt", "You read conversations and answer in JSON Lines."]);
    arguments.extend(["--model", &model.name]);
    Headless::new("claude", &arguments).with_variable("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")
}

/// Claude Code wraps what it says in the user's name in tags such as `<task-notification>`.
fn is_from_harness(text: &str) -> bool {
    let text = text.trim();
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    tag.is_some_and(|tag| tag.contains('-') && text.contains(&format!("</{tag}>")))
        || text.starts_with("[Request interrupted")
}

fn call(payload: &Value) -> Option<Call> {
    let (input, response) = (&payload["tool_input"], &payload["tool_response"]);
    let tool = match payload["tool_name"].as_str()? {
        "Read" => tools::read(input)?,
        "Grep" | "Glob" => Tool::Search,
        "Write" => tools::write(input)?,
        "Edit" | "MultiEdit" => tools::replace(input)?,
        "NotebookEdit" => {
            let cell = Replacement { new: text(&input["new_source"]), ..Replacement::default() };
            let path = given(&input["notebook_path"])?.into();
            Tool::Edit(vec![FileEdit { path, change: Change::Replace(vec![cell]) }])
        }
        "Bash" | "PowerShell" => tools::shell(input)?,
        "AskUserQuestion" => {
            let questions = response.get("questions").unwrap_or(&input["questions"]);
            Tool::Ask(items(questions).iter().map(|asked| answered(asked, response)).collect())
        }
        "ExitPlanMode" => {
            Tool::Plan(given(&response["plan"]).unwrap_or_else(|| text(&input["plan"])))
        }
        "Agent" | "Task" => Tool::Dispatch(text(&input["prompt"])),
        "Skill" => Tool::Skill(text(&input["skill"])),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: given(&payload["tool_use_id"]), tool })
}

fn answered(asked: &Value, response: &Value) -> Question {
    let mut question = fields::question(asked);
    let remarks = &response["annotations"][&question.text];
    let answer = text(&response["answers"][&question.text]);
    let timed_out = !response["afkTimeoutMs"].is_null();
    let skipped = !matches!(remarks["unanswered"], Value::Null | Value::Bool(false));
    if timed_out || skipped || answer.trim().is_empty() || answer == "[No preference]" {
        return question;
    }
    question.answer = if asked["multiSelect"] == true {
        fields::split_answer(&answer, &question.options)
    } else {
        vec![answer]
    };
    question.note = text(&remarks["notes"]);
    question
}

fn outcome(response: &Value) -> Outcome {
    let has = |key: &str| !matches!(response[key], Value::Null | Value::Bool(false));
    let exit = if has("interrupted") || has("backgroundTaskId") {
        Exit::Unfinished
    } else if has("returnCodeInterpretation") || has("isAgent") || has("awaitingLeaderApproval") {
        // A tolerated exit code, or a plan that no person approved.
        Exit::Unknown
    } else {
        Exit::Success
    };
    let streams = ["stdout", "stderr"].into_iter().filter_map(|stream| given(&response[stream]));
    let output = streams.reduce(|out, err| format!("{out}\n{err}"));
    // The result of an MCP tool is a string or a list of blocks.
    Outcome { exit, output: output.unwrap_or_else(|| fields::prose(response)) }
}

#[derive(Default)]
struct TranscriptReader {
    dialogue: Dialogue,
    /// The calls that have no result yet, by id, each as a hook would be told of it.
    calls: HashMap<String, Value>,
}

impl TranscriptReader {
    fn read(&mut self, line: &Value) {
        if ["isSidechain", "isMeta", "isCompactSummary"].iter().any(|key| line[key] == true) {
            return;
        }
        self.dialogue.at(&line["timestamp"]);
        let content = &line["message"]["content"];
        let said = fields::prose(content);
        match line["type"].as_str() {
            Some("assistant") => self.dialogue.said("assistant", said),
            Some("user") => self.typed(said),
            _ => return,
        }
        for block in items(content) {
            if block["type"] == "tool_use" {
                let payload = json!({ "tool_name": block["name"], "tool_input": block["input"] });
                self.calls.insert(text(&block["id"]), payload);
            } else if block["type"] == "tool_result" {
                let payload = self.calls.remove(&text(&block["tool_use_id"])).unwrap_or_default();
                self.result(&payload, block, &line["toolUseResult"]);
            }
        }
    }

    fn typed(&mut self, said: String) {
        if !is_from_harness(&said) {
            self.dialogue.said("user", said);
        } else if let Some((_, rest)) = said.split_once("<command-args>") {
            let arguments = rest.split("</command-args>").next().unwrap_or_default();
            self.dialogue.said("user", arguments.to_owned());
        }
    }

    fn result(&mut self, payload: &Value, block: &Value, response: &Value) {
        if block["is_error"] == true {
            // The user's words on a refused call fire no hook, and are only here.
            let output = fields::prose(&block["content"]);
            let is_refusal = output.starts_with("The user doesn't want");
            if is_refusal && let Some((_, words)) = output.split_once("the user said:") {
                let tool = call(payload).map_or(Tool::Other(String::new()), |call| call.tool);
                self.dialogue.turned_down(tool, words);
            }
        } else if let Some(Call { tool: edit @ Tool::Edit(_), .. }) = call(payload) {
            self.dialogue.succeeded(&edit);
        } else if response["answers"].is_object() {
            let asked = items(&response["questions"]).iter();
            self.dialogue.succeeded(&Tool::Ask(asked.map(|it| answered(it, response)).collect()));
        } else if outcome(response).exit == Exit::Success {
            self.dialogue.succeeded(&Tool::Plan(text(&response["plan"])));
        }
    }
}
