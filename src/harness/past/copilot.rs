//! `~/.copilot/session-state/<session>/events.jsonl`.

use std::path::{Path, PathBuf};

use miette::Result;
use serde_json::json;

use super::{add_call, files_in, first_in, home, recording, text_of};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::copilot::{self, Copilot};
use crate::harness::dialogue::Dialogue;
use crate::harness::fields::{self, given};

pub fn list(_: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = home("COPILOT_HOME", ".copilot") else { return Vec::new() };
    let paths = files_in(&home.join("session-state"), 2, "jsonl");
    paths.iter().filter_map(|path| listed(path)).collect()
}

fn listed(path: &Path) -> Option<Listed> {
    first_in(path, |line| {
        let about = &line["data"];
        Some(Listed::new(path, given(&about["sessionId"])?, given(&about["context"]["cwd"])?))
    })
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let text = text_of(&listed.path)?;
    let mut subagents = Dialogue::default();
    for line in fields::json_lines(&text) {
        if line["type"] == "tool.execution_start" && !line["agentId"].is_null() {
            let payload = json!({
                "sessionId": listed.session,
                "toolName": line["data"]["toolName"],
                "toolArgs": line["data"]["arguments"],
            });
            subagents.at(&line["timestamp"]);
            add_call(&mut subagents, &Copilot, &payload, Some("preToolUse"));
        }
    }
    let mut dialogue = copilot::dialogue(&text);
    dialogue.steps.add_subagent(subagents.steps);
    Ok(recording(dialogue))
}
