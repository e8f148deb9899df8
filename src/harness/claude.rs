//! Claude Code.

use serde_json::Value;

use super::Adapter;
use super::fields::{self, given, items, text};
use crate::agent::event::{
    Call, Change, Event, Exit, FileEdit, FileRead, Moment, Outcome, Question, Reach, Replacement,
    Reply, Speaker, Start, Tool, Transcript, Turn,
};
use crate::agent::headless::{Headless, Permit};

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
            "SessionStart" => Moment::SessionStart(match payload["source"].as_str() {
                Some("resume") => Start::Resumed,
                Some("compact") => Start::Compacted,
                _ => Start::Fresh,
            }),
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
        Some(Event {
            session: text(&payload["session_id"]),
            subagent: given(&payload["agent_id"]),
            cwd: text(&payload["cwd"]).into(),
            transcript: given(&payload["transcript_path"]).map(|p| Transcript::File(p.into())),
            moment,
        })
    }

    fn render(&self, payload: &Value, _: &Event, reply: &Reply) -> String {
        fields::hook_specific_output(&text(&payload["hook_event_name"]), reply)
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        fields::json_lines(transcript).filter_map(|line| turn(&line)).collect()
    }

    fn observer(&self) -> Option<Headless> {
        // Not `--bare`, which also skips the user's login.
        let settings = r#"{"disableAllHooks":true}"#;
        let quiet = ["--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"];
        let arguments = [&["-p", "--tools", "", "--settings", settings][..], &quiet].concat();
        Some(Headless::new("claude", &arguments))
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let mut tools: Vec<&str> = permit.tools.iter().map(|tool| own_name(tool)).collect();
        if tools.is_empty() {
            tools = ["read", "search", "edit", "write", "shell"].map(own_name).into();
        }
        if permit.read_only {
            tools.retain(|tool| !["Edit", "Write", "NotebookEdit"].contains(tool));
        }
        let available = tools.join(",");
        let mut arguments = vec!["-p", "--no-session-persistence", "--tools", &available];
        // A reader's shell is left to Claude Code's own rules, which pass commands that only read.
        if !permit.read_only {
            arguments.extend(["--allowedTools", &available]);
        }
        arguments.extend(permit.model.iter().flat_map(|model| ["--model", model]));
        arguments.extend(permit.extensions.iter().flat_map(|path| ["--plugin-dir", path]));
        Some(Headless::new("claude", &arguments))
    }
}

fn own_name(tool: &str) -> &str {
    match tool {
        "read" => "Read",
        "search" => "Grep,Glob",
        "edit" => "Edit",
        "write" => "Write",
        "shell" => "Bash",
        other => other,
    }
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
    let path = || given(&input["file_path"]).or_else(|| given(&input["notebook_path"]));
    let edit = |change| Some(Tool::Edit(vec![FileEdit { path: path()?.into(), change }]));
    let tool = match payload["tool_name"].as_str()? {
        "Read" => {
            let lines = fields::window(&input["offset"], &input["limit"]);
            Tool::Read(vec![FileRead { path: path()?.into(), lines }])
        }
        "Grep" | "Glob" => Tool::Search,
        "Write" => edit(Change::Write(text(&input["content"])))?,
        "Edit" => edit(Change::Replace(vec![replacement(input)]))?,
        "MultiEdit" => {
            edit(Change::Replace(items(&input["edits"]).iter().map(replacement).collect()))?
        }
        "NotebookEdit" => {
            let new = text(&input["new_source"]);
            edit(Change::Replace(vec![Replacement { new, ..Replacement::default() }]))?
        }
        "Bash" | "PowerShell" => Tool::Shell { command: text(&input["command"]), folder: None },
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

fn replacement(edit: &Value) -> Replacement {
    Replacement {
        old: text(&edit["old_string"]),
        new: text(&edit["new_string"]),
        all: edit["replace_all"] == true,
    }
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

fn turn(line: &Value) -> Option<Turn> {
    let speaker = match line["type"].as_str()? {
        "user" => Speaker::User,
        "assistant" => Speaker::Agent,
        _ => return None,
    };
    let aside = ["isSidechain", "isMeta", "isCompactSummary"].iter().any(|key| line[key] == true);
    // Feedback on a plan fires no hook, and is only here.
    let text =
        given(&line["userFeedback"]).unwrap_or_else(|| fields::prose(&line["message"]["content"]));
    let said = !aside && !text.trim().is_empty() && !is_from_harness(&text);
    said.then_some(Turn { speaker, text })
}
