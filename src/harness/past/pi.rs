//! `~/.pi/agent/sessions/<folder>/*.jsonl`.

use std::path::{Path, PathBuf};

use miette::Result;

use super::{files_in, first_in, home, recording, text_of};
use crate::agent::observe::past::{Listed, Recording};
use crate::harness::fields::given;
use crate::harness::pi;

pub fn list(_: &[PathBuf]) -> Vec<Listed> {
    let Some(home) = home("PI_CODING_AGENT_DIR", ".pi/agent") else { return Vec::new() };
    files_in(&home.join("sessions"), 2, "jsonl").iter().filter_map(|path| listed(path)).collect()
}

fn listed(path: &Path) -> Option<Listed> {
    first_in(path, |line| Some(Listed::new(path, given(&line["id"])?, given(&line["cwd"])?)))
}

pub fn read(listed: &Listed) -> Result<Recording> {
    let text = text_of(&listed.path)?;
    let dialogue = pi::dialogue(&text);
    Ok(Recording { text, ..recording(dialogue) })
}
