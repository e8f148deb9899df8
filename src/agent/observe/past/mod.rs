//! Captures sessions that are over, as live ones are: first by the rules, then by the observer.

mod archive;
mod reading;
mod waiting;
mod written;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use miette::Result;

pub use archive::{Archive, Listed, Recording};
pub use waiting::{Found, keep_shown, leave_out, lock, show_waiting};

use crate::agent::event::Harness;
use crate::store::Store;
use reading::Reading;

/// A session in this repository.
pub struct PastSession<'a> {
    pub harness: &'a dyn Harness,
    pub transcript: Listed,
    subagents: Vec<Listed>,
    read: fn(&Listed) -> Result<Recording>,
    work_trees: &'a [PathBuf],
}

pub enum Outlook {
    /// No commit here has a line that it wrote.
    NoCommit,
    /// While it ran, or by an earlier import.
    Read,
    /// Only the rules can read it.
    Free,
    Unread(Cost),
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub runs: usize,
    pub bytes: usize,
}

/// The tops of this repository's work trees.
pub fn work_trees(store: &Store) -> Result<Vec<PathBuf>> {
    let mut tops = vec![store.git.work_dir()?.to_owned()];
    for other in store.git.work_tree().other_worktrees()? {
        tops.push(other.work_dir()?.to_owned());
    }
    Ok(tops)
}

/// The sessions in a harness's archive that ran in one of these work trees.
pub fn find<'a>(
    work_trees: &'a [PathBuf],
    archive: &Archive,
    harness: &'a dyn Harness,
) -> Vec<PastSession<'a>> {
    let mut sessions = BTreeMap::new();
    let mut subagents = HashMap::<String, Vec<Listed>>::default();
    for listed in (archive.list)(work_trees) {
        if !is_in(&listed.cwd, work_trees) {
            continue;
        }
        if listed.is_subagent {
            subagents.entry(listed.session.clone()).or_default().push(listed);
        } else {
            // A harness that changed its format may have kept a session in both.
            sessions.entry((listed.session.clone(), listed.part.clone())).or_insert(listed);
        }
    }
    let session = |transcript: Listed| PastSession {
        harness,
        subagents: subagents.remove(&transcript.session).unwrap_or_default(),
        transcript,
        read: archive.read,
        work_trees,
    };
    sessions.into_values().map(session).collect()
}

/// Not so for a folder of another repository within one of them. The folder may be gone by now.
fn is_in(folder: &Path, work_trees: &[PathBuf]) -> bool {
    let top = folder.ancestors().find(|folder| folder.join(".git").exists());
    folder.is_absolute() && top.is_some_and(|top| written::is_one_of(top, work_trees))
}

impl PastSession<'_> {
    pub fn outlook(&self, store: &Store) -> Result<Outlook> {
        Reading::open(store, self)?.map_or(Ok(Outlook::NoCommit), Reading::outlook)
    }

    /// Reads what is unread, and calls `after_run` after each run of the model.
    pub fn capture(&self, store: &Store, after_run: &dyn Fn()) -> Result<()> {
        let Some(mut reading) = Reading::open(store, self)? else { return Ok(()) };
        reading.apply_rules()?;
        reading.observe(after_run)
    }

    fn recording(&self) -> Result<Recording> {
        let mut recording = (self.read)(&self.transcript)?;
        for subagent in &self.subagents {
            recording.steps.add_subagent((self.read)(subagent)?.steps);
        }
        Ok(recording)
    }
}
