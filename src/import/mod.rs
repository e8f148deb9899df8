//! Brings decisions in from elsewhere. Each import is all or nothing, and idempotent.

pub mod adr;
pub mod dump;
pub mod lines;
pub mod trailers;

use miette::Result;
use serde::Serialize;

use crate::model::entry::Stored;
use crate::model::{Id, Record};

/// What an import did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    pub added: usize,
    /// Of those added, the ones that took the place of an earlier import.
    pub replaced: usize,
    /// Of those added, the ones whose file is not committed yet.
    pub pending: usize,
    /// Of those added, the ADRs that name no code, so that `why` finds them on no source file.
    pub without_code: Vec<String>,
    /// ADRs imported earlier whose text has been deleted.
    pub retired: usize,
    /// Records that were there already.
    pub known: usize,
    pub skipped: Vec<Note>,
    /// What was stated in an imported record but not understood.
    pub doubts: Vec<Note>,
}

/// A remark on a file, a line or a commit.
#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub place: String,
    pub reason: String,
}

impl Note {
    fn new(place: impl ToString, reason: impl ToString) -> Self {
        Self { place: place.to_string(), reason: reason.to_string() }
    }
}

/// The record as it will be stored under `key`, and its id. Its text is in the repository already,
/// so the id need hide nothing, and every clone that imports it arrives at the same one.
fn keyed(mut record: Record, key: Id) -> Result<(Id, Record)> {
    record.nonce = key.to_string()[..20].to_owned();
    record.source.key = Some(key);
    let record = record.cleaned()?;
    Ok((Stored::from(record.clone()).id, record))
}
