//! Lets a person look over what was captured, before it is filed.

use miette::Result;

use crate::attach;
use crate::model::{Decision, Id, Kind, Record};
use crate::recall::Recall;
use crate::store::Store;

/// Whether a rule or a model worded it, and no person has kept it since.
fn awaits_a_look(record: &Record) -> bool {
    let is_captured = record.source.session.is_some() || !record.is_backed_by_a_person();
    is_captured
        && !record.source.confirmed
        && record.kind != Kind::Lesson
        && record.retires.is_none()
        && !record.is_about_process()
}

/// Those among the pending records and `unfiled` that await a look, oldest first.
pub fn list(store: &Store, unfiled: Vec<Decision>) -> Result<Vec<Decision>> {
    let mut decisions = unfiled;
    decisions.extend(Recall::open(store, None)?.lists().pending()?);
    let mut listed = foldhash::HashSet::default();
    decisions.retain(|it| it.status.in_force() && awaits_a_look(it) && listed.insert(it.id));
    decisions.sort_by_cached_key(|decision| (decision.date, decision.title.clone()));
    Ok(decisions)
}

/// Notes that a person stands behind the record, in this wording. Returns its new id.
pub fn keep(store: &Store, id: Id, mut wording: Record) -> Result<Id> {
    wording.source.confirmed = true;
    attach::edit(store, id, wording)
}

/// Takes the record off its commits. Unlike `forget`, this rewrites nothing that was published.
pub fn discard(store: &Store, decision: &Decision) -> Result<()> {
    store.remove_pending(decision.id)?;
    for &commit in &decision.commits {
        attach::detach(store, decision.id, commit)?;
    }
    Ok(())
}
