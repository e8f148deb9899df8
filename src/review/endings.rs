//! What a range supersedes or retires, and decisions that are left with several successors.

use indexmap::IndexSet;
use miette::Result;
use serde::Serialize;

use crate::model::{Decision, Oid, Status};
use crate::recall::Recall;

#[derive(Debug, Serialize)]
pub struct Rivals {
    #[serde(flatten)]
    pub decision: Decision,
    pub successors: Vec<Decision>,
}

/// The decisions that these records end.
pub fn ended<'a>(
    after: &Recall<'_>,
    made: impl Iterator<Item = &'a Decision>,
) -> Result<Vec<Decision>> {
    let mut ended = Vec::new();
    let ids = made.flat_map(|made| made.supersedes.iter().chain(&made.retires));
    for &id in ids.collect::<IndexSet<_>>() {
        // It may have been forgotten, or never have reached this clone.
        if after.store.record(id)?.is_some() {
            ended.extend(Some(after.decision(id)?).filter(|old| old.ended_by.is_some()));
        }
    }
    Ok(ended)
}

/// The rivals at the tip that the range has a part in, and those that merging into `target`
/// would make. The range brings the decisions `made`, and ends those `ended`.
pub fn rivals(
    after: &Recall<'_>,
    made: &[Decision],
    ended: &[Decision],
    target: Option<Oid>,
) -> Result<Vec<Rivals>> {
    let is_made = |successor: &Decision| made.iter().any(|new| new.id == successor.id);
    let mut rivals = Vec::new();
    for (decision, successors) in after.lists().contested()? {
        if successors.iter().any(is_made) {
            rivals.push(Rivals { decision, successors });
        }
    }
    let Some(target) = target.filter(|_| !ended.is_empty()) else { return Ok(rivals) };
    let there = Recall::open(after.store, Some(target))?;
    for old in ended {
        if let (Some(ours), Some(theirs)) =
            (successor(after, old)?, successor(&there, &there.decision(old.id)?)?)
            && ours.id != theirs.id
            && after.decision(theirs.id)?.status.in_force()
            && rivals.iter().all(|known| known.decision.id != old.id)
        {
            rivals.push(Rivals { decision: old.clone(), successors: vec![ours, theirs] });
        }
    }
    Ok(rivals)
}

/// What superseded the decision, if that is still in force.
fn successor(recall: &Recall<'_>, old: &Decision) -> Result<Option<Decision>> {
    let ending = old.ended_by.as_ref().filter(|_| old.status == Status::Superseded);
    let successor = ending.map(|ending| recall.decision(ending.id)).transpose()?;
    Ok(successor.filter(|successor| successor.status.in_force()))
}
