//! How far a session's transcript has been sent. Its lock keeps two workers off one region.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::agent::event::Turn;
use crate::agent::session;
use crate::attach::Passage;
use crate::os::files::{self, FileError, Lock};

/// A region on which the command fails this often is given up.
const MAX_ATTEMPTS: u8 = 3;
const LOCK: &str = "observing";

#[derive(Default, Serialize, Deserialize)]
struct Place {
    turns: usize,
    /// Stands for the last turn sent, to find it again in a transcript that was rewritten.
    last: u64,
    attempts: u8,
    /// Stand for the passages of code that have been sent.
    #[serde(default)]
    passages: BTreeSet<u64>,
}

pub struct Cursor {
    place: Place,
    path: PathBuf,
    _lock: Lock,
}

fn hash(turn: &Turn) -> u64 {
    xxh3_64(turn.text.as_bytes())
}

/// Waits until no worker of any session is busy, or for `patience` each.
pub fn wait_for_workers(folder: &Path, patience: Duration) -> Result<()> {
    for path in files::list(&folder.join("sessions"))? {
        if path.extension().is_some_and(|extension| extension == LOCK) {
            let _ = Lock::acquire(&path, patience);
        }
    }
    Ok(())
}

impl Cursor {
    /// `None` if another worker still has it.
    pub fn lock(folder: &Path, session: &str, patience: Duration) -> Result<Option<Self>> {
        let lock = match Lock::acquire(&session::file(folder, session, LOCK), patience) {
            Err(error) if matches!(error.downcast_ref(), Some(FileError::Busy { .. })) => {
                return Ok(None);
            }
            other => other?,
        };
        let path = session::file(folder, session, "cursor");
        let place = files::read(&path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Some(Self { place: place.unwrap_or_default(), path, _lock: lock }))
    }

    /// The index of the first turn not yet sent.
    pub fn position(&self, turns: &[Turn]) -> usize {
        let is_last = |turn: &Turn| hash(turn) == self.place.last;
        match self.place.turns {
            0 => 0,
            count if turns.get(count - 1).is_some_and(is_last) => count,
            // With that turn gone, skipping some new ones is better than sending old ones again.
            count => {
                turns.iter().rposition(is_last).map_or(count.min(turns.len()), |last| last + 1)
            }
        }
    }

    /// Notes that the turns before `end` are about to be sent.
    pub fn attempt(&mut self, turns: &[Turn], end: usize) -> Result<()> {
        self.place.attempts += 1;
        if self.place.attempts >= MAX_ATTEMPTS { self.advance(turns, end) } else { self.save() }
    }

    pub fn advance(&mut self, turns: &[Turn], end: usize) -> Result<()> {
        self.place.turns = end;
        self.place.last = turns[..end].last().map_or(0, hash);
        self.place.attempts = 0;
        self.save()
    }

    pub fn has_sent(&self, passage: &Passage) -> bool {
        self.place.passages.contains(&xxh3_64(passage.text.as_bytes()))
    }

    /// It is saved with the next advance.
    pub fn note_sent(&mut self, passages: &[Passage]) {
        self.place.passages.extend(passages.iter().map(|it| xxh3_64(it.text.as_bytes())));
    }

    fn save(&self) -> Result<()> {
        files::replace(&self.path, &serde_json::to_vec(&self.place).expect("plain data"))
    }
}
