//! `~/.gemini/tmp/<project>/chats/`. A session is JSON Lines, or in older versions one document.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use miette::Result;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{files_in, first_in, home, recording, text_of};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::fields::{self, given, items, text};
use crate::harness::gemini;

pub fn list(work_trees: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = home("GEMINI_CLI_HOME", "") else { return Vec::new() };
    let Ok(projects) = home.join(".gemini/tmp").read_dir() else { return Vec::new() };
    let mut found = Vec::new();
    for project in projects.flatten().map(|entry| entry.path()) {
        let Some(cwd) = root_of(&project, work_trees) else { continue };
        let chats = project.join("chats");
        for path in [files_in(&chats, 2, "jsonl"), files_in(&chats, 1, "json")].concat() {
            found.extend(listed(&path, &chats, &cwd));
        }
    }
    found
}

/// Older versions name a project's folder by a hash of its path, and say no more.
fn root_of(project: &Path, work_trees: &[PathBuf]) -> Option<PathBuf> {
    if let Ok(root) = std::fs::read_to_string(project.join(".project_root")) {
        return Some(root.trim().into());
    }
    let is_its_path = |top: &&PathBuf| {
        let hash = Sha256::digest(top.as_os_str().as_encoded_bytes());
        project.ends_with(faster_hex::hex_string(&hash))
    };
    work_trees.iter().find(is_its_path).cloned()
}

fn listed(path: &Path, chats: &Path, cwd: &Path) -> Option<Listed> {
    let folder = path.parent()?;
    if folder != chats {
        let parent = folder.file_name()?.to_str()?.to_owned();
        return Some(Listed { is_subagent: true, ..Listed::new(path, parent, cwd) });
    }
    let about = if path.extension()? == "json" {
        serde_json::from_str(&text_of(path).ok()?).ok()?
    } else {
        first_in(path, |line| Some(line.clone()))?
    };
    let listed = Listed::new(path, given(&about["sessionId"])?, cwd);
    Some(Listed { is_subagent: about["kind"] == "subagent", ..listed })
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let messages = messages(&text_of(&listed.path)?);
    let lines: Vec<_> = messages.values().map(Value::to_string).collect();
    Ok(Recording { text: lines.join("\n"), ..recording(gemini::dialogue(messages.into_values())) })
}

/// The last form of each message, without those that the user went back on.
fn messages(transcript: &str) -> IndexMap<String, Value> {
    let lines = match serde_json::from_str::<Value>(transcript) {
        Ok(document) => vec![document],
        Err(_) => fields::json_lines(transcript).collect(),
    };
    let mut messages = IndexMap::new();
    for line in &lines {
        if let Some(first) = line["$rewindTo"].as_str().and_then(|id| messages.get_index_of(id)) {
            messages.truncate(first);
        }
        let listed = items(&line["messages"]).iter().chain(items(&line["$set"]["messages"]));
        for message in listed.chain([line]).filter(|message| message["id"].is_string()) {
            messages.insert(text(&message["id"]), message.clone());
        }
    }
    messages
}
