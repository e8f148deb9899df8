//! Tells a model that its edit applies a change which was reverted. It never refuses the edit.

use miette::Result;
use serde::{Deserialize, Serialize};

use super::notice::Notice;
use crate::agent::background::Job;
use crate::agent::frame::Quote;
use crate::history::{self, Edit, Reverts};
use crate::model::FileChange;
use crate::os::platform;
use crate::store::Store;

pub fn notice(store: &Store, changes: &[FileChange]) -> Result<Notice> {
    let (found, is_current) = Reverts::retried_quickly(store, &Edit::of_changes(changes))?;
    if !is_current && !history::is_being_indexed(store) {
        Indexing.start(store)?;
    }
    let heading = "This edit applies a change that was tried before and reverted.";
    let mut notice = Notice::new(heading, "git snowball check");
    for retried in found {
        let mark = format!("revert-{}", retried.revert.told.commit.short());
        notice.add_once(mark, Quote::of_commit(&retried.revert));
    }
    Ok(notice)
}

/// Indexes the messages and reverts of the history.
#[derive(Serialize, Deserialize)]
pub struct Indexing;

impl Job for Indexing {
    const NAME: &'static str = "index";
}

impl Indexing {
    /// For after a pull, a rebase or a push, beside which starting a process is not felt. A commit
    /// never waits for this.
    pub fn start_if_behind(store: &Store) -> Result<()> {
        if history::has_outgrown_index(store)? && !history::is_being_indexed(store) {
            Self.start(store)?;
        }
        Ok(())
    }

    pub fn run(&self, store: &Store) -> Result<()> {
        platform::lower_priority();
        history::index(store)
    }
}
