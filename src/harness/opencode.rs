//! OpenCode, through the shim in `hooks/opencode`.
//!
//! Version 1 gives a hook an `input` and an `output`. Version 2 gives it one `event`.

use serde_json::{Map, Value, json};

use super::dialogue::Dialogue;
use super::fields::{self, given, items, text};
use super::{Adapter, launch, tools};
use crate::agent::event::{
    Call, Event, Exit, Moment, Outcome, Reach, Reply, Speaker, Tool, Transcript,
};
use crate::agent::headless::{Headless, Model, Observer, Permit};

pub struct OpenCode;

impl Adapter for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn reach(&self) -> Reach {
        Reach { at_start: false, ..Reach::USUAL }
    }

    fn event(&self, payload: &Value, name: Option<&str>) -> Option<Event> {
        let parent = given(&payload["parentID"]);
        let messages = payload["messages"].as_array().filter(|_| parent.is_none());
        let turns = messages.map(|all| dialogue(all).turns);
        let moment = match name? {
            "prompt" => {
                let said = given(&payload["event"]["prompt"]["text"]);
                let text = said.unwrap_or_else(|| spoken(&payload["output"]["parts"]));
                Moment::Prompt { typed: parent.is_none() && !text.is_empty(), text }
            }
            "tool.before" => Moment::BeforeTool(Use::of(payload).call()?),
            "tool.after" => Moment::AfterTool(Use::of(payload).call()?, Use::of(payload).outcome()),
            "idle" if parent.is_none() => {
                let last =
                    turns.iter().flatten().last().filter(|turn| turn.speaker == Speaker::Agent);
                Moment::Stop { last_message: last.map(|turn| turn.text.clone()) }
            }
            "compaction" => Moment::BeforeCompaction,
            "end" if parent.is_none() => Moment::SessionEnd,
            _ => return None,
        };
        let own = given(&payload["sessionID"])?;
        Some(Event {
            transcript: turns.map(Transcript::Turns),
            subagent: parent.is_some().then(|| own.clone()),
            session: parent.unwrap_or(own),
            cwd: text(&payload["directory"]).into(),
            model: messages.and_then(|all| all.iter().rev().find_map(model_of)),
            moment,
        })
    }

    fn render(&self, _: &Value, _: &Event, reply: &Reply) -> String {
        fields::shim_reply(reply)
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model: |_, named| named.cloned(),
            command: observer,
            in_project: true,
            provider_variables: &[],
        })
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        // A rule here replaces the user's, so a permitted tool gets none unless that is waived.
        // Tools from MCP servers have an underscore in their names.
        let known = "*_* task skill webfetch websearch read grep glob list edit bash";
        let tools = launch::tools(permit, ["read", "grep,glob,list", "edit", "edit", "bash"]);
        let withheld = known.split(' ').filter(|tool| !tools.contains(tool));
        let mut rules: Map<_, _> = withheld.map(|tool| (tool.to_owned(), json!("deny"))).collect();
        for tool in tools {
            if launch::all_unasked(permit) || (tool == "edit" && launch::edits_unasked(permit)) {
                rules.insert(tool.to_owned(), json!("allow"));
            } else if tool == "bash" && permit.read_only {
                let mut commands = json!({ "*": "deny" });
                for command in launch::READING_COMMANDS {
                    commands[format!("{command} *")] = json!("allow");
                }
                rules.insert(tool.to_owned(), commands);
            }
        }
        Some(run(rules, permit))
    }
}

fn observer(model: &Model) -> Headless {
    let model = Some(format!("{}/{}", model.provider, model.name));
    run(Map::from_iter([("*".to_owned(), json!("deny"))]), &Permit { model, ..Permit::default() })
}

/// The model that wrote a message, in either version.
pub(super) fn model_of(message: &Value) -> Option<Model> {
    let model = message.get("info").unwrap_or(&message["model"]);
    let name = given(&model["modelID"]).or_else(|| given(&model["id"]))?;
    Some(Model { provider: given(&model["providerID"])?, name })
}

/// `opencode run` under these permissions. A given title saves a request to the model.
fn run(rules: Map<String, Value>, permit: &Permit) -> Headless {
    // Version 2 would hand the prompt to its background service, which has other settings.
    let line = r#"case $(opencode --version) in 1.*) ;; *) set -- --standalone "$@" ;; esac
        exec opencode run --title git-snowball "$@""#;
    // The session's own inline settings may define its provider, so they stay.
    let inherited = std::env::var("OPENCODE_CONFIG_CONTENT").unwrap_or_default();
    let mut config: Map<String, Value> = serde_json::from_str(&inherited).unwrap_or_default();
    // So do their permissions. Of two rules that match, the later counts.
    let mut permission = match config.remove("permission") {
        Some(Value::Object(theirs)) => theirs,
        Some(for_all) => Map::from_iter([("*".to_owned(), for_all)]),
        None => Map::new(),
    };
    permission.retain(|tool, _| !rules.contains_key(tool));
    permission.extend(rules);
    config.insert("permission".to_owned(), permission.into());
    let config = Value::from(config).to_string();
    launch::command("sh", &["-c", line, "sh"], permit)
        .with_variable("OPENCODE_CONFIG_CONTENT", &config)
}

/// One use of a tool, from either version.
struct Use<'a> {
    name: &'a Value,
    id: &'a Value,
    input: &'a Value,
    result: &'a Value,
}

impl<'a> Use<'a> {
    fn of(payload: &'a Value) -> Self {
        if let Some(event) = payload.get("event") {
            let result = &event["result"];
            return Self { name: &event["tool"], id: &event["id"], input: &event["input"], result };
        }
        let (call, result) = (&payload["input"], &payload["output"]);
        let input = call.get("args").unwrap_or(&result["args"]);
        Self { name: &call["tool"], id: &call["callID"], input, result }
    }

    fn call(&self) -> Option<Call> {
        let input = self.input;
        let tool = match self.name.as_str()? {
            "read" => tools::read(input)?,
            "grep" | "glob" | "list" => Tool::Search,
            "write" => tools::write(input)?,
            "edit" => tools::replace(input)?,
            "apply_patch" | "patch" => tools::apply_patch(input)?,
            "bash" | "shell" => tools::shell(input)?,
            "question" => Tool::Ask(fields::questions(input, |index, _| {
                fields::strings(&self.result["metadata"]["answers"][index])
            })),
            "task" | "subagent" => Tool::Dispatch(text(&input["prompt"])),
            "skill" => Tool::Skill(given(&input["name"]).unwrap_or_else(|| text(&input["id"]))),
            other => Tool::Other(other.to_owned()),
        };
        Some(Call { id: given(self.id), tool })
    }

    fn outcome(&self) -> Outcome {
        let exit = match self.name.as_str() {
            _ if self.result.is_null() => Exit::Failure,
            Some("bash" | "shell") => tools::exit(self.result["metadata"]["exit"].as_i64()),
            _ => Exit::Success,
        };
        let output = given(&self.result["output"]);
        Outcome { exit, output: output.unwrap_or_else(|| fields::prose(&self.result["content"])) }
    }
}

/// The text parts, without those that OpenCode or a plugin added.
fn spoken(parts: &Value) -> String {
    let said =
        items(parts).iter().filter(|part| part["type"] == "text" && part["synthetic"] != true);
    said.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
}

pub(super) fn dialogue(messages: &[Value]) -> Dialogue {
    let mut dialogue = Dialogue::default();
    for message in messages {
        dialogue.at(&message.get("info").unwrap_or(message)["time"]["created"]);
        let (role, parts) = match message.get("info") {
            Some(info) if info["summary"] == true => continue,
            Some(info) => (&info["role"], &message["parts"]),
            None => (&message["type"], &message["content"]),
        };
        dialogue.said(&text(role), given(&message["text"]).unwrap_or_else(|| spoken(parts)));
        for part in items(parts).iter().filter(|part| part["type"] == "tool") {
            add_call(&mut dialogue, part);
        }
    }
    dialogue
}

fn add_call(dialogue: &mut Dialogue, part: &Value) {
    const REFUSAL: &str =
        "The user rejected permission to use this specific tool call with the following feedback: ";
    let state = &part["state"];
    let name = part.get("tool").unwrap_or(&part["name"]);
    let used = Use { name, id: &Value::Null, input: &state["input"], result: state };
    let Some(Call { tool, .. }) = used.call() else { return };
    if state["status"] == "completed" {
        dialogue.succeeded(&tool);
    } else if let Some(words) = text(&state["error"]).strip_prefix(REFUSAL) {
        dialogue.turned_down(tool, words);
    }
}
