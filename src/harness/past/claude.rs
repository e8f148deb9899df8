//! `~/.claude/projects/<folder>/<session>.jsonl`, with subagents beside or below it.

use std::path::{Path, PathBuf};

use miette::Result;
use serde_json::json;

use super::{add_call, files_in, first_in, home, recording, text_of};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::claude::{self, Claude};
use crate::harness::dialogue::Dialogue;
use crate::harness::fields::{self, given, items};

pub fn list(_: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = home("CLAUDE_CONFIG_DIR", ".claude") else { return Vec::new() };
    files_in(&home.join("projects"), 4, "jsonl").iter().filter_map(|path| listed(path)).collect()
}

fn listed(path: &Path) -> Option<Listed> {
    let name = path.file_stem()?.to_str()?;
    first_in(path, |line| {
        let is_subagent = line["isSidechain"] == true;
        // A session that was forked begins with the lines of another.
        let session = if is_subagent { given(&line["sessionId"])? } else { name.to_owned() };
        Some(Listed { is_subagent, ..Listed::new(path, session, given(&line["cwd"])?) })
    })
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let text = text_of(&listed.path)?;
    let mut dialogue = claude::dialogue(&text);
    dialogue.steps.add_subagent(calls_of_subagents(&text).steps);
    Ok(Recording { text, ..recording(dialogue) })
}

/// Their lines are in files of their own, and some versions quote them in the parent's too.
fn calls_of_subagents(transcript: &str) -> Dialogue {
    let mut dialogue = Dialogue::default();
    let with_calls = transcript.lines().filter(|line| line.contains("\"tool_use\""));
    for line in with_calls.flat_map(fields::json_lines) {
        let own = if line["data"]["type"] == "agent_progress" {
            &line["data"]["message"]
        } else if line["isSidechain"] == true {
            &line
        } else {
            continue;
        };
        dialogue.at(&line["timestamp"]);
        for call in items(&own["message"]["content"]) {
            let payload = json!({
                "hook_event_name": "PreToolUse",
                "tool_name": call["name"],
                "tool_input": call["input"],
            });
            add_call(&mut dialogue, &Claude, &payload, None);
        }
    }
    dialogue
}
