//! Google's Gemini CLI.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::dialogue::Dialogue;
use super::fields::{self, given, items, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{Call, Event, Exit, FileRead, Moment, Outcome, Reply, Tool, Turn};
use crate::agent::headless::{Headless, Model, Observer, Permit};

pub struct Gemini;

const SHELL: &str = "run_shell_command";
/// Inside its own shell tool Gemini starts only with a `--prompt`, which it puts after stdin.
const PROMPT: &str = "Do as the text above says.";

impl Adapter for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn event(&self, payload: &Value, _: Option<&str>) -> Option<Event> {
        // `PreCompress` fires before every turn, so it says nothing about compaction.
        let moment = match payload["hook_event_name"].as_str()? {
            "SessionStart" => fields::session_start(&payload["source"]),
            "BeforeAgent" => {
                Moment::Prompt { text: without_injected(&text(&payload["prompt"])), typed: true }
            }
            "BeforeTool" => Moment::BeforeTool(call(payload)?),
            "AfterTool" => Moment::AfterTool(call(payload)?, outcome(payload)),
            "AfterAgent" => Moment::Stop { last_message: given(&payload["prompt_response"]) },
            "SessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        Some(fields::event(payload, moment))
    }

    fn render(&self, payload: &Value, _: &Event, reply: &Reply) -> String {
        if reply.refuses {
            return json!({ "decision": "deny", "reason": reply.text }).to_string();
        }
        fields::hook_specific_output(&text(&payload["hook_event_name"]), reply)
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        dialogue(fields::json_lines(transcript)).turns
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model: |transcript, _| {
                fields::last_in(transcript, |line| given(&line["model"])).map(Model::named)
            },
            command: observer,
            in_project: true,
            provider_variables: &["GOOGLE_", "GEMINI_API_", "GEMINI_CLI_HOME"],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        // Without a user, a tool that needs approval and is not listed here is refused.
        let own = ["read_file", "grep_search,glob", "replace", "write_file", SHELL];
        let mut allowed = Vec::new();
        for tool in launch::tools(permit, own) {
            let is_edit = tool == "replace" || tool == "write_file";
            if launch::all_unasked(permit) || (is_edit && launch::edits_unasked(permit)) {
                allowed.push(tool.to_owned());
            } else if tool == SHELL && permit.read_only {
                allowed.extend(launch::READING_COMMANDS.map(|start| format!("{SHELL}({start})")));
            }
        }
        let allowed = allowed.join(",");
        let mut arguments = Vec::new();
        // The user's usual mode may approve edits.
        if permit.read_only {
            arguments.extend(["--approval-mode", "default"]);
        }
        if !allowed.is_empty() {
            arguments.extend(["--allowed-tools", &allowed]);
        }
        arguments.extend(["--prompt", PROMPT]);
        arguments.extend(permit.extensions.iter().flat_map(|name| ["--extensions", name]));
        Some(launch::command("gemini", &arguments, permit))
    }
}

pub(super) fn dialogue(lines: impl Iterator<Item = Value>) -> Dialogue {
    // A line with an earlier line's id replaces it.
    let lines = lines.map(|line| (text(&line["id"]), line));
    let mut dialogue = Dialogue::default();
    for line in lines.collect::<IndexMap<_, _>>().into_values() {
        dialogue.at(&line["timestamp"]);
        let role = text(&line["type"]).replace("gemini", "assistant");
        dialogue.said(&role, without_injected(&fields::prose(&line["content"])));
        for used in items(&line["toolCalls"]) {
            add_call(&mut dialogue, used);
        }
    }
    dialogue
}

fn observer(model: &Model) -> Headless {
    // Only a policy file turns all tools off. Its own system prompt would cost more than the rest.
    let policy = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";
    let line = r#"policy=$SNOWBALL_SCRATCH/policy.toml && printf %s "$0" > "$policy" &&
        export GEMINI_SYSTEM_MD=$SNOWBALL_SCRATCH/system.md &&
        echo 'You read conversations and answer in JSON Lines.' > "$GEMINI_SYSTEM_MD" &&
        exec gemini --extensions none --allowed-mcp-server-names none --policy "$policy" "$@""#;
    Headless::new("sh", &["-c", line, policy, "--model", &model.name, "--prompt", PROMPT])
}

/// Gemini puts its own context, and that of hooks, in the user's message.
fn without_injected(message: &str) -> String {
    let mut said = message.to_owned();
    for tag in ["session_context", "hook_context"] {
        while let Some((before, rest)) = said.split_once(&format!("<{tag}>")) {
            let after = rest.split_once(&format!("</{tag}>")).map_or("", |(_, after)| after);
            said = [before, after].concat();
        }
    }
    said.trim().to_owned()
}

fn call(payload: &Value) -> Option<Call> {
    let (input, response) = (&payload["tool_input"], &payload["tool_response"]);
    let tool = match payload["tool_name"].as_str()? {
        "read_file" => tools::read_between(input, &input["start_line"], &input["end_line"])?,
        "read_many_files" => {
            let paths = items(&input["include"]).iter().filter_map(given);
            Tool::Read(paths.map(|path| FileRead { path: path.into(), lines: None }).collect())
        }
        "grep_search" | "glob" | "list_directory" => Tool::Search,
        "write_file" => tools::write(input)?,
        "replace" => tools::replace(input)?,
        SHELL => tools::shell(input)?,
        "ask_user" => {
            let answers = &fields::decoded(&response["llmContent"])["answers"];
            Tool::Ask(fields::questions(input, |index, asked| {
                let answer = given(&answers[index.to_string()]);
                match answer {
                    Some(joined) if asked["multiSelect"] == true => {
                        fields::split_answer(&joined, &fields::question(asked).options)
                    }
                    _ => Vec::from_iter(answer),
                }
            }))
        }
        "exit_plan_mode" => {
            let plan = approved_plan(response).and_then(|path| std::fs::read_to_string(path).ok());
            Tool::Plan(plan.unwrap_or_default())
        }
        "invoke_agent" => Tool::Dispatch(text(&input["prompt"])),
        "activate_skill" => Tool::Skill(text(&input["name"])),
        other => Tool::Other(other.to_owned()),
    };
    Some(Call { id: None, tool })
}

/// A call in the transcript. Only a plan can be turned down with words.
fn add_call(dialogue: &mut Dialogue, used: &Value) {
    let output = &used["result"][0]["functionResponse"]["response"]["output"];
    let shown = &used["resultDisplay"];
    let payload = json!({
        "tool_name": used["name"],
        "tool_input": used["args"],
        "tool_response": { "llmContent": output, "returnDisplay": shown },
    });
    let Some(Call { tool, .. }) = call(&payload) else { return };
    match (&tool, text(shown).strip_prefix("Feedback: ")) {
        (Tool::Plan(_), Some(words)) => dialogue.turned_down(tool, words),
        _ => dialogue.succeeded(&tool),
    }
}

/// The path of the plan, if it was approved.
fn approved_plan(response: &Value) -> Option<&str> {
    response["returnDisplay"].as_str()?.strip_prefix("Plan approved: ")
}

fn outcome(payload: &Value) -> Outcome {
    let response = &payload["tool_response"];
    let output = fields::prose(&response["llmContent"]);
    let exit = match payload["tool_name"].as_str() {
        _ if !response["error"].is_null() => Exit::Failure,
        Some("exit_plan_mode") => tools::exit_unless(approved_plan(response).is_none()),
        Some(SHELL) if payload["tool_input"]["is_background"] == true => Exit::Unfinished,
        Some(SHELL) => {
            let printed = output.split_once("Output: ").map_or(output.as_str(), |(_, rest)| rest);
            return Outcome { exit: shell_exit(&output), output: printed.to_owned() };
        }
        _ => Exit::Success,
    };
    Outcome { exit, output }
}

/// A command's status is a few labelled lines after its output, with no code if that was 0.
fn shell_exit(report: &str) -> Exit {
    let has = |label| report.lines().rev().take(5).any(|line| line.starts_with(label));
    let report = report.trim_start_matches("<untrusted_context>").trim_start();
    if has("Signal: ") || !report.starts_with("Output: ") {
        Exit::Unfinished
    } else {
        tools::exit_unless(has("Exit Code: "))
    }
}
