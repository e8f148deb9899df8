//! Which commit a record belongs to.

mod branches;
mod candidates;
mod carry;
mod commit_diff;
mod correct;
mod evidence;
mod fresh;
mod matcher;
mod passages;
mod placed;
mod projection;
mod record;
mod scope;
mod session;
mod session_work;
mod span_search;
mod taken;
mod unannounced;
mod unplaced;
mod written;

use miette::Result;

pub use branches::{MOST_SKETCHED_COMMITS, expect_squash, sketch_branch};
pub use correct::{
    attach, confirm, confirm_matches, detach, edit, latest_wording, retire, wordings,
};
pub use fresh::{has_pending_due, leftovers, take_pending, taken_by_index};
pub use passages::{Clues, Passage, Tier};
pub use record::{Place, Recorded, as_committed, authored, entries_on, record, record_on};
pub use session::{prune_sessions, record_captured};
pub use session_work::{Pointer, SessionWork, WrittenLines};
pub use unannounced::{announce_later, take_unannounced};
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

impl Hints {
    /// The commit that `commit` is an amend of.
    fn amended_into(&self, commit: Oid) -> Option<Oid> {
        let reported = self.rewritten.iter().find(|&&(_, new)| self.amended && new == commit);
        reported.map(|&(old, _)| old)
    }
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
pub struct Refreshed {
    /// Pending records that found their commit, now or while nobody could be told.
    pub attached: Vec<Attached>,
    /// Why the answer may lack some decisions.
    pub trouble: Option<String>,
}

/// Brings everything up to date. Hooks only make this happen sooner.
///
/// A step that fails is logged and tried again next time, so that the read can still be answered.
pub fn refresh(store: &Store) -> Result<()> {
    announce_later(store, &refresh_with(store, Store::render_notes)?.attached)
}

/// As [`refresh`], for a question, which does not wait for many notes to be rendered.
pub fn refresh_to_read(store: &Store) -> Result<()> {
    announce_later(store, &refresh_with(store, Store::render_few_notes)?.attached)
}

/// As [`refresh_to_read`], for a caller that tells its user what was attached.
pub fn refresh_and_report(store: &Store) -> Result<Refreshed> {
    let mut refreshed = refresh_with(store, Store::render_few_notes)?;
    refreshed.attached.extend(take_unannounced(store)?);
    Ok(refreshed)
}

fn refresh_with(store: &Store, render: fn(&Store) -> Result<()>) -> Result<Refreshed> {
    let mut refreshed = Refreshed::default();
    let taken = take_pending(store, &Hints::default());
    store.cache()?;
    let caught_up = catch_up_with(store, &Hints::default(), render);
    for error in [taken.as_ref().err(), caught_up.as_ref().err()].into_iter().flatten() {
        store.log(error);
        refreshed.trouble = Some(format!("{error:#}"));
    }
    refreshed.attached = taken.unwrap_or_default();
    Ok(refreshed)
}

/// Takes in fetched entries, carries links to HEAD's history, and renders the notes.
pub fn catch_up(store: &Store, hints: &Hints) -> Result<usize> {
    catch_up_with(store, hints, Store::render_notes)
}

fn catch_up_with(store: &Store, hints: &Hints, render: fn(&Store) -> Result<()>) -> Result<usize> {
    store.is_refreshed.set(true);
    store.absorb()?;
    if store.ledger_tip()?.is_none() && !store.is_read_only()? {
        return Ok(0);
    }
    let carried = store.git.refs().head()?.map_or(Ok(0), |head| carry::to(store, head, hints));
    render(store)?;
    carried
}

/// Carries links to the history of a revision that need not be checked out.
pub fn carry_to(store: &Store, tip: Oid) -> Result<usize> {
    let carried = carry::to(store, tip, &Hints::default())?;
    store.render_few_notes()?;
    Ok(carried)
}
