//! Which commit a record belongs to.

mod branches;
mod carry;
mod correct;
mod evidence;
mod fresh;
mod judge;
mod orphans;
mod passages;
mod project;
mod record;
mod session;
mod session_work;
mod subject;
mod unplaced;
mod written;

use miette::Result;

pub use branches::{MOST_SKETCHED_COMMITS, sketch_branch};
pub use correct::{attach, detach, edit, latest_wording, retire, wordings};
pub use fresh::{leftovers, take_pending, taken_by_index};
pub use passages::{Clues, Passage, Tier};
pub use record::{Place, Recorded, as_committed, authored, entries_on, record, record_on};
pub use session::{prune_sessions, record_captured};
pub use session_work::{Pointer, SessionWork};
pub use unplaced::unplaced;
pub use written::{Watched, drop_watch, end_watch, note_changes, watch};

use crate::model::{Id, Oid};
use crate::store::Store;

/// What git told a hook. It can only help content to decide.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// HEAD was committed here, just now.
    pub committed: bool,
    /// Old commits with the ones that git says took their place.
    pub rewritten: Vec<(Oid, Oid)>,
    /// The rewrite was an amend, which git reports truthfully.
    pub amended: bool,
}

#[derive(Clone, Debug)]
pub struct Attached {
    pub id: Id,
    pub title: String,
    pub commit: Oid,
    /// It was meant for the lines of a commit, and got none.
    pub lacks_lines: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Settled {
    /// Pending records that found their commit.
    pub attached: Vec<Attached>,
    /// Why the answer may lack some decisions.
    pub trouble: Option<String>,
}

/// Brings everything up to date before a read. Hooks only make this happen sooner.
///
/// A step that fails is logged and tried again next time, so that the read can still be answered.
pub fn settle(store: &Store) -> Result<Settled> {
    let attached = take_pending(store, &Hints::default()).inspect_err(|error| store.log(error));
    store.cache()?;
    let trouble = catch_up(store, &Hints::default()).inspect_err(|error| store.log(error)).err();
    Ok(Settled {
        attached: attached.unwrap_or_default(),
        trouble: trouble.map(|error| format!("{error:#}")),
    })
}

/// Takes in fetched entries, carries links to HEAD's history, and renders the notes.
pub fn catch_up(store: &Store, hints: &Hints) -> Result<usize> {
    store.absorb()?;
    if store.ledger_tip()?.is_none() && !store.is_read_only()? {
        return Ok(0);
    }
    let carried = store.git.refs().head()?.map_or(Ok(0), |head| carry::to(store, head, hints));
    store.render_notes()?;
    carried
}

/// Carries links to the history of a revision that need not be checked out.
pub fn carry_to(store: &Store, tip: Oid) -> Result<usize> {
    let carried = carry::to(store, tip, &Hints::default())?;
    store.render_notes()?;
    Ok(carried)
}

/// Remembers commits that git is about to squash, or has, in case their content is overwritten.
pub fn expect_squash(store: &Store, oldest_first: &[Oid]) -> Result<()> {
    branches::hold(store, oldest_first)
}
