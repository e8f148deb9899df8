//! How far a session's transcript has been sent. Its lock keeps two workers off one region.

use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::agent::event::Turn;
use crate::agent::session;
use crate::os::files::{self, FileError, Lock};

/// A region on which the command fails this often is given up.
const MAX_ATTEMPTS: u8 = 3;

#[derive(Default, Serialize, Deserialize)]
struct Place {
    turns: usize,
    /// Stands for the last turn sent, to find it again in a transcript that was rewritten.
    last: u64,
    attempts: u8,
}

pub struct Cursor {
    place: Place,
    path: PathBuf,
    _lock: Lock,
}

fn print(turn: &Turn) -> u64 {
    xxh3_64(turn.text.as_bytes())
}

impl Cursor {
    /// `None` if another worker still has it.
    pub fn lock(folder: &Path, session: &str, patience: Duration) -> Result<Option<Self>> {
        let lock = match Lock::acquire(&session::file(folder, session, "observing"), patience) {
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
        let is_last = |turn: &Turn| print(turn) == self.place.last;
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
        self.place = Place { turns: end, last: turns[..end].last().map_or(0, print), attempts: 0 };
        self.save()
    }

    fn save(&self) -> Result<()> {
        files::replace(&self.path, &serde_json::to_vec(&self.place).expect("plain data"))
    }
}
