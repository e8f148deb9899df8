//! Anchors a captured decision to the passages that bear on it: those written in its turn of the
//! session, or failing that later ones that name what was chosen.

use std::time::Duration;

use miette::Result;

use super::commit_diff::CommitDiff;
use super::passages::{self, Clues, Passage, Tier};
use super::taken::Taken;
use super::written::{self, Written};
use crate::model::{Anchor, FileChange, Id, Record, Span, lines};
use crate::os::files;
use crate::store::{AnchorRequest, Pending, Store};
use crate::text::distinctive;

/// How long a decision that has its first commit goes on looking for more.
const DESIGN_LIFETIME: chrono::TimeDelta = chrono::TimeDelta::days(14);
const WRITTEN_LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);

/// Stores a pending record without waiting for the lock or the cache. The session removes repeats.
pub fn record_captured(store: &Store, record: Record, anchoring: AnchorRequest) -> Result<Id> {
    let record = record.cleaned()?;
    let is_same = |pending: &Pending| pending.record.source.key == record.source.key;
    if let Some(known) = store.pending()?.into_iter().find(is_same) {
        return Ok(known.id);
    }
    let pending = Pending::new(&store.git, record, anchoring)?;
    store.save_pending(&pending)?;
    Ok(pending.id)
}

pub(super) fn take(
    store: &Store,
    pending: &Pending,
    diff: &CommitDiff,
    turn: &str,
    terms: &[String],
) -> Result<Option<Taken>> {
    if has_expired(pending) {
        return Ok(None);
    }
    let written = Written::read(store, turn)?;
    let clues = Clues::of(&pending.record);
    let changes = diff.changes(&store.git)?;
    let mut candidates = passages::passages(&changes, |path, line| written.has(path, line));
    let is_own_work = !candidates.is_empty();
    let mut best = clues.best(&candidates);
    if best.is_empty() {
        best = passages::only_change(&candidates);
    }
    if !candidates.iter().any(|passage| passage.tier == Tier::Code) && best.is_empty() {
        // A design is often carried out later, and by someone else.
        candidates = passages::passages(&changes, |_, _| true);
        candidates.retain(|it| it.tier == Tier::Code && distinctive::uses(terms, &it.text));
        best = clues.best(&candidates);
    }
    let best: Vec<&Passage> = best.into_iter().map(|at| &candidates[at]).collect();
    // Without lines it still goes with the turn's first commit, to be shared with that work.
    if best.is_empty() && (pending.attached || !is_own_work) {
        return Ok(None);
    }
    let is_carried_out = best.iter().any(|passage| passage.tier == Tier::Code);
    Ok(Some(Taken {
        anchors: changes.iter().filter_map(|change| anchor(change, &best)).collect(),
        rest: (!is_carried_out).then(|| pending.anchoring.clone()),
    }))
}

fn anchor(change: &FileChange, passages: &[&Passage]) -> Option<Anchor> {
    let mut ranges: Vec<_> =
        passages.iter().filter(|it| it.path == change.path).map(|it| it.lines.clone()).collect();
    if ranges.is_empty() {
        return None;
    }
    let lines = lines::list(&change.new);
    if lines.is_empty() {
        return Some(Anchor::whole(&change.path, change.new_blob, &[], false));
    }
    ranges.sort_by_key(|range| range.start);
    Some(Anchor {
        path: change.path.clone(),
        blob: change.new_blob,
        spans: ranges.into_iter().map(|range| Span::over(&lines, range)).collect(),
        ..Anchor::default()
    })
}

fn has_expired(pending: &Pending) -> bool {
    let is_old = pending.record.date.is_none_or(|date| chrono::Utc::now() - date > DESIGN_LIFETIME);
    pending.attached && is_old && matches!(pending.anchoring, AnchorRequest::Session { .. })
}

/// Forgets what old sessions wrote, and ends the wait of decisions that have their commits.
pub fn prune_sessions(store: &Store) -> Result<()> {
    store
        .pending()?
        .iter()
        .filter(|pending| has_expired(pending))
        .try_for_each(|pending| store.remove_pending(pending.id))?;
    files::remove_older(&written::folder(store), WRITTEN_LIFETIME)
}
