//! What has been found in old sessions and not yet kept.
//!
//! It waits in a file for each session, outside the ledger, so no push can send it before the user
//! has seen it. That file also says how far the session has been read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::{IntoDiagnostic, Result, WrapErr};
use serde::{Deserialize, Serialize};

use super::Listed;
use crate::attach::{self, Place};
use crate::model::{Id, Oid, Record, Target};
use crate::os::files::{self, Lock};
use crate::store::Store;

/// A record that waits for the user's word.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub record: Record,
    pub commit: Oid,
    pub targets: Vec<Target>,
    /// It still has the words that a rule gave it.
    pub(super) is_draft: bool,
    pub(super) is_shown: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// By the rules.
    pub steps_read: usize,
    /// By the observer.
    pub turns_read: usize,
    pub found: Vec<Found>,
}

impl Progress {
    pub fn path(store: &Store, transcript: &Listed) -> PathBuf {
        let name = Id::of(format!("{} {}", transcript.session, transcript.part).as_bytes());
        folder(store).join(name.to_string()).with_extension("json")
    }

    pub fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = files::read(path)? else { return Ok(Self::default()) };
        serde_json::from_slice(&bytes).into_diagnostic().wrap_err_with(|| {
            format!("{} is damaged; delete it to have its session read again", path.display())
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::replace_durably(path, &serde_json::to_vec(self).expect("plain data"))
    }
}

/// Keeps two imports from paying for the same sessions.
pub fn lock(store: &Store) -> Result<Lock> {
    Lock::acquire(&folder(store).with_extension("lock"), Duration::ZERO)
}

fn folder(store: &Store) -> PathBuf {
    store.folder().join("past-sessions")
}

/// Calls `change` with the waiting records of each session that has some, and saves them.
fn change_waiting(
    store: &Store,
    mut change: impl FnMut(&mut Vec<Found>) -> Result<()>,
) -> Result<()> {
    for path in files::list(&folder(store))? {
        if path.extension().is_some_and(|extension| extension == "json") {
            let mut progress = Progress::read(&path)?;
            if !progress.found.is_empty() {
                change(&mut progress.found)?;
                progress.save(&path)?;
            }
        }
    }
    Ok(())
}

/// Gives each waiting record to `show`, after which it may be kept. Returns how many there are.
pub fn show_waiting(store: &Store, mut show: impl FnMut(&Found)) -> Result<usize> {
    let mut waiting = 0;
    change_waiting(store, |all| {
        waiting += all.len();
        for found in all {
            show(found);
            found.is_shown = true;
        }
        Ok(())
    })?;
    Ok(waiting)
}

/// Puts the records that have been shown in the ledger, and returns how many were new.
pub fn keep_shown(store: &Store) -> Result<usize> {
    let mut kept = 0;
    change_waiting(store, |all| {
        let mut records = Vec::new();
        for Found { record, commit, targets, .. } in all.extract_if(.., |found| found.is_shown) {
            let place = if targets.is_empty() { Place::Nowhere } else { Place::At(targets) };
            records.push((record, commit, place));
        }
        kept += attach::record_on(store, records, &|| ())?.iter().filter(|it| it.new).count();
        Ok(())
    })?;
    Ok(kept)
}

/// Throws away the waiting records that have this title, and returns how many did.
pub fn leave_out(store: &Store, title: &str) -> Result<usize> {
    let mut left_out = 0;
    change_waiting(store, |all| {
        left_out += all.extract_if(.., |found| found.record.title == title).count();
        Ok(())
    })?;
    Ok(left_out)
}
