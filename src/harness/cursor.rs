//! Cursor, the editor and its command-line agent.

use serde_json::{Value, json};

use super::fields::{self, given, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{Call, Change, Event, Exit, Moment, Outcome, Reply, Start, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit, Waiver};

pub struct Cursor;

impl Adapter for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        let moment = match payload["hook_event_name"].as_str()? {
            "sessionStart" => Moment::SessionStart(Start::Fresh),
            "beforeSubmitPrompt" => Moment::Prompt { text: text(&payload["prompt"]), typed: true },
            "preToolUse" => Moment::BeforeTool(call(payload)?),
            "postToolUse" => Moment::AfterTool(call(payload)?, outcome(payload)),
            "postToolUseFailure" => {
                let interrupted = payload["is_interrupt"] == true;
                let exit = if interrupted { Exit::Unfinished } else { Exit::Failure };
                let output = text(&payload["error_message"]);
                Moment::AfterTool(call(payload)?, Outcome { exit, output })
            }
            "stop" => Moment::Stop { last_message: None },
            "preCompact" => Moment::BeforeCompaction,
            "sessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        let cwd = given(&payload["cwd"]).unwrap_or_else(|| text(&payload["workspace_roots"][0]));
        Some(Event {
            session: given(&payload["conversation_id"])
                .or_else(|| given(&payload["session_id"]))?,
            subagent: given(&payload["parent_tool_call_id"]),
            cwd: cwd.into(),
            transcript: fields::transcript_file(&payload["transcript_path"]),
            model: given(&payload["model"]).map(Model::named),
            moment,
        })
    }

    fn render(&self, _: &Value, _: &Event, reply: &Reply) -> String {
        // The editor shows the model one of these messages, and the SDK the other.
        let output = if reply.refuses {
            json!({ "permission": "deny", "user_message": reply.text, "agent_message": reply.text })
        } else {
            json!({ "additional_context": reply.text })
        };
        output.to_string()
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        let turn = |line: Value| {
            let message = fields::prose(&line["message"]["content"]);
            let query = message.split_once("<user_query>").map(|(_, rest)| rest);
            let query = query.and_then(|rest| rest.split("</user_query>").next());
            fields::turn(line["role"].as_str()?, query.unwrap_or(&message).trim().to_owned())
        };
        fields::json_lines(transcript).filter_map(turn).collect()
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model: |_, named| named.cloned(),
            command: observer,
            in_project: false,
            provider_variables: &["CURSOR_API_"],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        // By itself it edits the work tree, and runs the commands that the user's rules allow.
        let mut arguments = vec!["--print"];
        if permit.waiver > Waiver::Nothing {
            arguments.push("--trust");
        }
        if permit.read_only {
            arguments.push("--mode=ask");
        } else if launch::all_unasked(permit) {
            arguments.push("--force");
        }
        let command = launch::command("cursor-agent", &arguments, permit);
        let command = Headless { lacks_shell: permit.read_only, ..command };
        launch::fits_without_list(permit).then_some(command)
    }
}

fn observer(model: &Model) -> Headless {
    Headless::new("cursor-agent", &["--print", "--trust", "--mode", "ask", "--model", &model.name])
}

fn call(payload: &Value) -> Option<Call> {
    let input = &fields::decoded(&payload["tool_input"]);
    let tool = match payload["tool_name"].as_str()? {
        "Read" => tools::read(input)?,
        "Grep" | "Glob" => Tool::Search,
        "Write" => tools::write(input)?,
        "StrReplace" => tools::replace(input)?,
        "ApplyPatch" => tools::apply_patch(input)?,
        "Delete" => tools::change(input, Change::Delete)?,
        "Shell" => tools::shell(input)?,
        "Task" => Tool::Dispatch(text(&input["prompt"])),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: given(&payload["tool_use_id"]), tool })
}

fn outcome(payload: &Value) -> Outcome {
    let result = fields::decoded(&payload["tool_output"]);
    let failed = result["exitCode"].as_i64().is_some_and(|code| code != 0);
    Outcome { exit: tools::exit_unless(failed), output: text(&result["output"]) }
}
