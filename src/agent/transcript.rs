//! Reads what has been said in a session.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use miette::Result;

use super::event::{Harness, Transcript, Turn};
use crate::os::files::IoContext;

/// Opens a prompt that holds an approved plan.
pub const HANDS_OVER_A_PLAN: &str = "Implement the following plan:";

/// The turns in the last `limit` bytes. A transcript that is not there yet has none.
pub fn turns(source: &Transcript, harness: &dyn Harness, limit: u64) -> Result<Vec<Turn>> {
    match source {
        Transcript::Turns(turns) => Ok(turns.clone()),
        Transcript::File(_) => Ok(harness.turns(&text(source, limit)?)),
    }
}

/// The last `limit` bytes of a transcript's file, if it has one.
pub fn text(source: &Transcript, limit: u64) -> Result<String> {
    match source {
        Transcript::File(path) if path.is_file() => {
            Ok(String::from_utf8_lossy(&tail(path, limit).doing("read", path)?).into_owned())
        }
        _ => Ok(String::new()),
    }
}

pub fn first_turn(source: &Transcript, harness: &dyn Harness) -> Result<Option<Turn>> {
    const HEAD_BYTES: u64 = 256 * 1024;
    let path = match source {
        Transcript::Turns(turns) => return Ok(turns.first().cloned()),
        Transcript::File(path) => path,
    };
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut bytes));
    read.doing("read", path)?;
    Ok(harness.turns(&String::from_utf8_lossy(&bytes)).into_iter().next())
}

/// The plan in a prompt by which Claude Code or Codex hands an approved one to a fresh context.
pub fn handed_plan(prompt: &str) -> Option<&str> {
    let prompt = prompt.trim_start();
    if prompt.starts_with("A previous agent produced the plan below") {
        return prompt.split_once("\n\n").map(|(_, plan)| plan);
    }
    let plan = prompt.strip_prefix(HANDS_OVER_A_PLAN)?;
    // What follows tells the agent where the earlier transcript is.
    plan.split("If you need specific details from before exiting plan mode").next()
}

pub fn size(source: &Transcript) -> u64 {
    match source {
        Transcript::Turns(turns) => turns.iter().map(|turn| turn.text.len() as u64).sum(),
        Transcript::File(path) => path.metadata().map_or(0, |file| file.len()),
    }
}

/// The last `limit` bytes of a file.
pub fn tail(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit)))?;
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
