//! Stores what the observer found, beside or in place of what the session has stored already.

use miette::Result;

use super::extraction::{Finding, comparable};
use crate::attach::{self, Pointer, SessionWork};
use crate::model::{Decision, Kind, Mechanism, Record, Source, Status};
use crate::recall::{Filter, Recall};
use crate::store::Store;

/// The records in force that are waiting, or on commits made during the session.
pub fn stored(store: &Store, work: &SessionWork) -> Result<Vec<Decision>> {
    attach::refresh(store)?;
    let recall = Recall::open(store, None)?;
    let mut decisions = recall.lists().pending()?;
    decisions.extend(recall.lists().on_commits(&work.commits, &Filter::default())?);
    let mut listed = foldhash::HashSet::default();
    decisions.retain(|found| {
        found.kind != Kind::Lesson
            && found.retires.is_none()
            && found.status.in_force()
            && listed.insert(found.id)
    });
    Ok(decisions)
}

/// A model may change only what was captured in the session that it read, and never what a person
/// has looked over.
fn may_change(decision: &Decision, session: &str) -> bool {
    decision.source.session.as_deref() == Some(session) && !decision.source.confirmed
}

/// Whether it still has the words that a rule gave it.
pub fn is_draft(decision: &Decision, session: &str) -> bool {
    let by_rule = [Mechanism::Question, Mechanism::Approval, Mechanism::Plan];
    may_change(decision, session)
        && by_rule.contains(&decision.source.mechanism)
        && decision.replaces.is_none()
}

/// A finding that cannot be stored is logged, and costs the others nothing.
pub fn keep(
    store: &Store,
    session: &str,
    work: &SessionWork,
    findings: Vec<Finding>,
) -> Result<()> {
    for finding in findings {
        // Read each time, because one finding may supersede the one before.
        let stored = stored(store, work)?;
        keep_one(store, session, work, &stored, finding).unwrap_or_else(|error| store.log(error));
    }
    Ok(())
}

fn keep_one(
    store: &Store,
    session: &str,
    work: &SessionWork,
    stored: &[Decision],
    finding: Finding,
) -> Result<()> {
    let titled = |title: &str| stored.iter().find(|known| has_title(&known.record, title));
    let Finding { mut record, at, code, rewords, supersedes } = finding;
    let namesake = titled(&record.title);
    if let Some(draft) = titled(&rewords).or(namesake).filter(|it| is_draft(it, session)) {
        return attach::edit(store, draft.id, reworded(&draft.record, record)).map(drop);
    }
    // Talk alone overturns nothing.
    let overturned = titled(&supersedes)
        .filter(|old| may_change(old, session) && record.status == Status::Active);
    if overturned.is_none() && (namesake.is_some() || titled(&rewords).is_some()) {
        return Ok(());
    }
    record.supersedes.extend(overturned.map(|old| old.id));
    mark_as_observed(&mut record, session);

    let root = store.git.work_dir()?;
    let targets = at.iter().filter_map(|text| store.git.work_tree().target(root, text).ok());
    let targets = targets.filter(|target| !target.path.is_empty()).collect();
    work.record(store, attach::authored(store, record), &Pointer { targets, code })
}

/// Whether a title that the model gave is this record's.
pub fn has_title(record: &Record, title: &str) -> bool {
    let title = comparable(title.trim_start_matches("[draft]"));
    comparable(&record.title).to_lowercase() == title.to_lowercase()
}

/// Gives a record the source by which it is known if it is found again.
pub fn mark_as_observed(record: &mut Record, session: &str) {
    let title = record.title.to_lowercase();
    record.source.key =
        Some(Source::key_of(&["observed", session, record.status.as_str(), &title]));
    record.source.session = Some(session.to_owned());
}

/// The draft in the model's words. What the user turned down stays as it was offered.
pub fn reworded(draft: &Record, wording: Record) -> Record {
    let mut record = Record { title: wording.title, why: wording.why, ..draft.clone() };
    if record.rejected.is_empty() {
        record.rejected = wording.rejected;
    }
    record.forbid = wording.forbid;
    record.source.evidence = wording.source.evidence;
    record
}
