//! Sessions that are over, in the places where each harness keeps them.
//!
//! A file here finds one harness's transcripts. The adapter reads them, as it does a live session's.

mod aider;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod junie;
mod opencode;
mod pi;

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use miette::Result;
use serde_json::Value;

use super::dialogue::Dialogue;
use super::{Adapter, fields};
use crate::agent::event::{Moment, Transcript};
use crate::agent::observe::past::{Archive, Recording};
use crate::agent::transcript;

pub const ARCHIVES: [Archive; 9] = [
    Archive { harness: "claude-code", list: claude::list, read: claude::read },
    Archive { harness: "codex", list: codex::list, read: codex::read },
    Archive { harness: "gemini", list: gemini::list, read: gemini::read },
    Archive { harness: "copilot", list: copilot::list, read: copilot::read },
    Archive { harness: "pi", list: pi::list, read: pi::read },
    Archive { harness: "opencode", list: opencode::list, read: opencode::read },
    Archive { harness: "cursor", list: cursor::list, read: cursor::read },
    Archive { harness: "junie", list: junie::list, read: junie::read },
    Archive { harness: "aider", list: aider::list, read: aider::read },
];

/// The folder that a variable names, or else one under the user's home.
fn home(variable: &str, usual: &str) -> Option<PathBuf> {
    match std::env::var_os(variable) {
        Some(folder) if !folder.is_empty() => Some(folder.into()),
        _ => Some(std::env::home_dir()?.join(usual)),
    }
}

/// The files with an extension in a folder and so many levels below it.
fn files_in(folder: &Path, depth: usize, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).follow_links(true).max_depth(depth);
    let paths = entries.into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// What `find` gives for the first line of a JSON Lines file that has something to give.
fn first_in<T>(path: &Path, find: impl Fn(&Value) -> Option<T>) -> Option<T> {
    const HEAD_BYTES: u64 = 4 << 20;
    let head = BufReader::new(std::fs::File::open(path).ok()?.take(HEAD_BYTES));
    let mut lines = head.lines().map_while(Result::ok);
    lines.find_map(|line| find(&fields::json_lines(&line).next()?))
}

fn text_of(path: &Path) -> Result<String> {
    const MOST_BYTES: u64 = 256 << 20;
    transcript::text(&Transcript::File(path.to_owned()), MOST_BYTES)
}

fn recording(dialogue: Dialogue) -> Recording {
    Recording { turns: dialogue.turns, steps: dialogue.steps, text: String::new(), model: None }
}

/// Adds the tool call of a hook's payload. `event` is the hook's name, for payloads that lack it.
fn add_call(dialogue: &mut Dialogue, adapter: &dyn Adapter, payload: &Value, event: Option<&str>) {
    if let Some(Moment::BeforeTool(call)) = adapter.event(payload, event).map(|it| it.moment) {
        dialogue.succeeded(&call.tool);
    }
}
