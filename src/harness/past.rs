//! Sessions that are over, in the folders where Claude Code and Codex keep their transcripts.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::{self, given, items};
use super::tools;
use crate::agent::event::Tool;
use crate::agent::headless::Model;
use crate::agent::observe::past::{Facts, Folder};

pub const FOLDERS: [Folder; 2] = [
    Folder { harness: "claude-code", transcripts: claude_transcripts, facts: claude_facts },
    Folder { harness: "codex", transcripts: codex_transcripts, facts: codex_facts },
];

/// A subagent's transcript lies deeper, and has no word of the user's.
fn claude_transcripts() -> Vec<(PathBuf, PathBuf)> {
    let projects = home("CLAUDE_CONFIG_DIR", ".claude").map(|home| home.join("projects"));
    transcripts(projects, 2, |line| given(&line["cwd"]))
}

fn codex_transcripts() -> Vec<(PathBuf, PathBuf)> {
    let sessions = home("CODEX_HOME", ".codex").map(|home| home.join("sessions"));
    transcripts(sessions, 4, |line| given(&line["payload"]["cwd"]))
}

fn home(variable: &str, name: &str) -> Option<PathBuf> {
    match std::env::var_os(variable) {
        Some(folder) if !folder.is_empty() => Some(folder.into()),
        _ => Some(std::env::home_dir()?.join(name)),
    }
}

/// Each transcript in a folder, with the folder that its session began in.
fn transcripts(
    folder: Option<PathBuf>,
    depth: usize,
    cwd: fn(&Value) -> Option<String>,
) -> Vec<(PathBuf, PathBuf)> {
    const HEAD_BYTES: u64 = 4 << 20;
    let began_in = |path: &Path| {
        let head = BufReader::new(std::fs::File::open(path).ok()?.take(HEAD_BYTES));
        let mut lines = head.lines().map_while(Result::ok);
        lines.find_map(|line| cwd(&fields::json_lines(&line).next()?))
    };
    let Some(folder) = folder else { return Vec::new() };
    let mut found = Vec::new();
    for file in walkdir::WalkDir::new(folder).max_depth(depth).into_iter().flatten() {
        if file.path().extension().is_some_and(|extension| extension == "jsonl")
            && let Some(cwd) = began_in(file.path())
        {
            found.push((file.into_path(), cwd.into()));
        }
    }
    found
}

fn claude_facts(transcript: &str) -> Facts {
    let mut facts = Facts::default();
    for line in fields::json_lines(transcript) {
        note_time(&mut facts, &line);
        facts.session = given(&line["sessionId"]).or(facts.session);
        for block in items(&line["message"]["content"]) {
            let tool = match block["name"].as_str() {
                Some("Write") => tools::write(&block["input"]),
                Some("Edit" | "MultiEdit") => tools::replace(&block["input"]),
                _ => None,
            };
            if let Some(Tool::Edit(edits)) = tool {
                facts.edits.extend(edits);
            }
        }
    }
    facts
}

fn codex_facts(transcript: &str) -> Facts {
    let mut facts = Facts::default();
    for line in fields::json_lines(transcript) {
        note_time(&mut facts, &line);
        let payload = &line["payload"];
        if line["type"] == "session_meta" {
            facts.session = facts.session.or(given(&payload["id"]));
        } else if line["type"] == "turn_context" {
            facts.model = given(&payload["model"]).map(Model::named).or(facts.model);
        } else if payload["name"] == "apply_patch" {
            let input = fields::decoded(payload.get("input").unwrap_or(&payload["arguments"]));
            if let Some(Tool::Edit(edits)) = tools::apply_patch(&input) {
                facts.edits.extend(edits);
            }
        }
    }
    facts
}

fn note_time(facts: &mut Facts, line: &Value) {
    if let Some(time) = line["timestamp"].as_str().and_then(|time| time.parse().ok()) {
        facts.began.get_or_insert(time);
        facts.ended = Some(time);
    }
}
