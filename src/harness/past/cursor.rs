//! `~/.cursor/projects/<folder>/agent-transcripts/<session>/`. Its lines have no times, no model and
//! no results.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use miette::Result;
use serde_json::json;

use super::{add_call, files_in, recording, text_of};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::Adapter;
use crate::harness::cursor::Cursor;
use crate::harness::dialogue::Dialogue;
use crate::harness::fields::{self, items};

pub fn list(work_trees: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let mut found = Vec::new();
    for top in work_trees {
        let folder = home.join(".cursor/projects").join(slug(top)).join("agent-transcripts");
        for path in files_in(&folder, 3, "jsonl") {
            found.extend(listed(&path, &folder, top));
        }
    }
    found
}

/// `/home/ann/my.shop` becomes `home-ann-my-shop`.
fn slug(top: &Path) -> String {
    let path = top.to_string_lossy();
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

fn listed(path: &Path, folder: &Path, top: &Path) -> Option<Listed> {
    let first = path.strip_prefix(folder).ok()?.iter().next()?;
    let session = Path::new(first).file_stem()?.to_str()?.to_owned();
    let is_subagent = path.parent()?.ends_with("subagents");
    Some(Listed { is_subagent, ..Listed::new(path, session, top) })
}

pub fn read(listed: &Listed) -> Result<Recording> {
    /// The file says only when the session last wrote. It may have begun so long before.
    const LONGEST: chrono::TimeDelta = chrono::TimeDelta::days(2);
    let mut dialogue = Dialogue::default();
    let modified = listed.path.metadata().and_then(|file| file.modified());
    if let Ok(modified) = modified.map(DateTime::<Utc>::from) {
        dialogue.steps.times = Some(modified - LONGEST..modified);
    }
    for line in fields::json_lines(&text_of(&listed.path)?) {
        dialogue.extend(Cursor.turns(&line.to_string()));
        for call in items(&line["message"]["content"]) {
            let payload = json!({
                "hook_event_name": "preToolUse",
                "conversation_id": listed.session,
                "tool_name": call["name"],
                "tool_input": call["input"],
            });
            add_call(&mut dialogue, &Cursor, &payload, None);
        }
    }
    Ok(recording(dialogue))
}
