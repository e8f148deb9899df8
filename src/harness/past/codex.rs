//! `~/.codex/sessions/<year>/<month>/<day>/rollout-*.jsonl`, and those that were archived.

use std::path::{Path, PathBuf};

use miette::Result;
use serde_json::{Value, json};

use super::{files_in, first_in, home, recording, text_of};
use crate::agent::headless::Model;
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::codex;
use crate::harness::fields::{self, given};

pub fn list(_: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = home("CODEX_HOME", ".codex") else { return Vec::new() };
    let mut paths = files_in(&home.join("sessions"), 4, "jsonl");
    paths.extend(files_in(&home.join("archived_sessions"), 4, "jsonl"));
    paths.iter().filter_map(|path| listed(path)).collect()
}

fn listed(path: &Path) -> Option<Listed> {
    first_in(path, |line| {
        let about = &line["payload"];
        let subagent = &about["source"]["subagent"];
        let parent = given(&subagent["thread_spawn"]["parent_thread_id"]);
        let session = parent.or_else(|| given(&about["id"]))?;
        let listed = Listed::new(path, session, given(&about["cwd"])?);
        Some(Listed { is_subagent: !subagent.is_null(), ..listed })
    })
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let text = text_of(&listed.path)?;
    let lines = fields::json_lines(&text);
    let has_items = text.contains("\"UserMessage\"") || text.contains("\"AgentMessage\"");
    let dialogue =
        if has_items { codex::dialogue(lines) } else { codex::dialogue(lines.map(with_item)) };
    let model = fields::last_in(&text, |line| given(&line["payload"]["model"])).map(Model::named);
    Ok(Recording { text, model, ..recording(dialogue) })
}

/// Older versions have an event for each message, where newer ones have an item.
fn with_item(mut line: Value) -> Value {
    let kind = match line["payload"]["type"].as_str() {
        Some("user_message") => "UserMessage",
        Some("agent_message") => "AgentMessage",
        _ => return line,
    };
    line["payload"]["item"] = json!({ "type": kind, "content": line["payload"]["message"] });
    line
}
