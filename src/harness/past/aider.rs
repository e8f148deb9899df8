//! `.aider.chat.history.md` at the top of a work tree, which has all of its chats.

use std::path::PathBuf;

use chrono::{DateTime, Local, NaiveDateTime, Utc};
use miette::Result;

use super::{recording, text_of};
use crate::agent::event::{Change, FileEdit, Replacement, Tool};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::Adapter;
use crate::harness::aider::Aider;
use crate::harness::dialogue::Dialogue;

const OPENING: &str = "# aider chat started at ";

pub fn list(work_trees: &[PathBuf]) -> Vec<Listed> {
    let mut found = Vec::new();
    for top in work_trees {
        let path = top.join(".aider.chat.history.md");
        for (started, _) in chats(&text_of(&path).unwrap_or_default()) {
            let listed = Listed::new(&path, format!("aider {}", top.display()), top);
            found.push(Listed { part: started.to_owned(), ..listed });
        }
    }
    found
}

/// When each chat started, and its text.
fn chats(history: &str) -> impl Iterator<Item = (&str, &str)> {
    let chats = history.split(OPENING).skip(1).filter_map(|chat| chat.split_once('\n'));
    chats.map(|(started, text)| (started.trim(), text))
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let history = text_of(&listed.path)?;
    let (started, chat) =
        chats(&history).find(|&(started, _)| started == listed.part).unwrap_or_default();
    let mut dialogue = Dialogue::default();
    if let Some(time) = local_time(started) {
        dialogue.steps.note_time(time);
    }
    let lines: Vec<_> = chat.lines().collect();
    let is_typed = |line: &str| line.starts_with("#### ");
    for exchange in lines.chunk_by(|line, next| is_typed(line) || !is_typed(next)) {
        dialogue.extend(Aider.turns(&exchange.join("\n")));
        dialogue.succeeded(&Tool::Edit(edits(exchange)));
    }
    Ok(Recording { text: chat.to_owned(), ..recording(dialogue) })
}

fn local_time(text: &str) -> Option<DateTime<Utc>> {
    let time = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S").ok()?;
    Some(time.and_local_timezone(Local).earliest()?.to_utc())
}

/// Each of Aider's edit formats puts the new lines in a fence. Any of them may be meant for any
/// file that the reply was applied to, and the commits tell which.
fn edits(exchange: &[&str]) -> Vec<FileEdit> {
    let mut replacement = Replacement::default();
    let mut is_fenced = false;
    let mut is_diff = false;
    let mut is_sought = false;
    for &line in exchange {
        if let Some(language) = line.strip_prefix("```") {
            is_fenced = !is_fenced;
            is_diff = language.trim() == "diff";
        } else if line.starts_with("<<<<<<< SEARCH") {
            is_sought = true;
        } else if line.starts_with("=======") {
            is_sought = false;
        } else if is_sought {
            replacement.old.extend([line, "\n"]);
        } else if is_fenced && is_diff {
            replacement.new.extend([line.strip_prefix('+').unwrap_or_default(), "\n"]);
        } else if is_fenced {
            replacement.new.extend([line, "\n"]);
        }
    }
    let paths = exchange.iter().filter_map(|line| line.strip_prefix("> Applied edit to "));
    let edit = |path: &str| FileEdit {
        path: path.trim().into(),
        change: Change::Replace(vec![replacement.clone()]),
    };
    paths.map(edit).collect()
}
