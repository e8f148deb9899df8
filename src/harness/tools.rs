//! The file and shell tools, whose arguments differ between harnesses only in spelling.

use std::path::PathBuf;

use serde_json::Value;

use super::fields::{self, given, items};
use super::patch;
use crate::agent::event::{Change, Exit, FileEdit, FileRead, Replacement, Tool};
use crate::model::LineRange;

/// The first of these arguments that is there.
fn argument(input: &Value, spellings: &[&str]) -> Option<String> {
    spellings.iter().find_map(|&key| given(&input[key]))
}

pub fn path(input: &Value) -> Option<PathBuf> {
    argument(input, &["file_path", "filePath", "path"]).map(PathBuf::from)
}

/// A read of `limit` lines from `offset`.
pub fn read(input: &Value) -> Option<Tool> {
    read_lines(input, fields::window(&input["offset"], &input["limit"]))
}

/// A read from one line to another. A last line that is missing or negative is the file's.
pub fn read_between(input: &Value, first: &Value, last: &Value) -> Option<Tool> {
    let number = |value: &Value| value.as_u64().and_then(|number| u32::try_from(number).ok());
    let (first, last) = (number(first), number(last));
    let start = first.unwrap_or(1).max(1);
    let lines = LineRange { start, end: last.unwrap_or(u32::MAX).max(start) };
    read_lines(input, first.or(last).map(|_| lines))
}

fn read_lines(input: &Value, lines: Option<LineRange>) -> Option<Tool> {
    Some(Tool::Read(vec![FileRead { path: path(input)?, lines }]))
}

pub fn write(input: &Value) -> Option<Tool> {
    let contents = argument(input, &["content", "contents", "file_text"]);
    change(input, Change::Write(contents.unwrap_or_default()))
}

/// One replacement, or a list of them under `edits`.
pub fn replace(input: &Value) -> Option<Tool> {
    let replacement = |edit: &Value| Replacement {
        old: argument(edit, &["old_string", "old_str", "oldString", "oldText", "search"])
            .unwrap_or_default(),
        new: argument(edit, &["new_string", "new_str", "newString", "newText", "replace"])
            .unwrap_or_default(),
        all: ["replace_all", "replaceAll", "allow_multiple"].iter().any(|&key| edit[key] == true),
    };
    let edits = input.get("edits").map_or(std::slice::from_ref(input), items);
    change(input, Change::Replace(edits.iter().map(replacement).collect()))
}

pub fn change(input: &Value, change: Change) -> Option<Tool> {
    Some(Tool::Edit(vec![FileEdit { path: path(input)?, change }]))
}

/// The patch is the whole input, or one of its arguments.
pub fn apply_patch(input: &Value) -> Option<Tool> {
    let text =
        given(input).or_else(|| argument(input, &["command", "input", "patch", "patchText"]));
    Some(Tool::Edit(patch::edits(&text?)))
}

pub fn shell(input: &Value) -> Option<Tool> {
    let folder = argument(input, &["workdir", "dir_path", "cwd"]).map(PathBuf::from);
    Some(Tool::Shell { command: argument(input, &["command", "cmd"])?, folder })
}

/// How a shell command ended. One that is still running has no code.
pub fn exit(code: Option<i64>) -> Exit {
    match code {
        Some(0) => Exit::Success,
        Some(_) => Exit::Failure,
        None => Exit::Unfinished,
    }
}

/// How a tool other than the shell ended.
pub fn exit_unless(failed: bool) -> Exit {
    if failed { Exit::Failure } else { Exit::Success }
}
