//! `~/.junie/sessions/<session>/events.jsonl`. An index beside the sessions names their projects.

use std::path::PathBuf;

use miette::Result;
use serde_json::Value;

use super::{recording, text_of};
use crate::agent::event::{Change, FileEdit, Replacement, Tool};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::Adapter;
use crate::harness::dialogue::Dialogue;
use crate::harness::fields::{self, given, items, text};
use crate::harness::junie::Junie;

pub fn list(_: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let folder = home.join(".junie/sessions");
    let listed = |row: Value| {
        let session = given(&row["sessionId"])?;
        let path = folder.join(&session).join("events.jsonl");
        Some(Listed::new(&path, session, given(&row["projectDir"])?))
    };
    let index = text_of(&folder.join("index.jsonl")).unwrap_or_default();
    fields::json_lines(&index).filter_map(listed).collect()
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let mut dialogue = Dialogue::default();
    for line in fields::json_lines(&text_of(&listed.path)?) {
        dialogue.at(&line["timestampMs"]);
        dialogue.extend(Junie.turns(&line.to_string()));
        let event = &line["event"]["agentEvent"];
        if event["kind"] == "FileChangesBlockUpdatedEvent" {
            dialogue
                .succeeded(&Tool::Edit(items(&event["changes"]).iter().filter_map(edit).collect()));
        }
    }
    // A block is logged again whenever its state changes.
    dialogue.turns.dedup();
    Ok(recording(dialogue))
}

/// A change has all of the file, before and after.
fn edit(change: &Value) -> Option<FileEdit> {
    let path =
        given(&change["afterRelativePath"]).or_else(|| given(&change["afterAbsolutePath"]))?;
    let old = text(&change["beforeContent"]["text"]);
    let new = text(&change["afterContent"]["text"]);
    let change = Change::Replace(vec![Replacement { old, new, all: false }]);
    Some(FileEdit { path: path.into(), change })
}
