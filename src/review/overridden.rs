//! Earlier narrow decisions whose lines a change rewrites or deletes while they stay in force.

use std::ops::Range;

use miette::Result;
use serde::Serialize;

use super::excerpt::{Excerpts, Side};
use crate::model::{Decision, FileChange, Kind};
use crate::recall::{Filter, Recall};
use crate::track::Altered;

#[derive(Debug, Serialize)]
pub struct Overridden {
    /// Its matches are where it stood before the change.
    #[serde(flatten)]
    pub decision: Decision,
    #[serde(flatten)]
    pub excerpts: Excerpts,
    /// A person stands behind it, and it is narrow on the changed lines. Only then does a strict
    /// review fail.
    pub binding: bool,
}

pub fn find(
    before: &Recall<'_>,
    after: &Recall<'_>,
    changes: &[FileChange],
) -> Result<Vec<Overridden>> {
    // Observations are guesses, and too many to fail a build on.
    let filter = Filter { all: false, kind: Some(Kind::Decision) };
    let mut touched = before.changes().altered_by(changes, Some(after), &filter)?;
    let mut found = Vec::new();
    for decision in after.lists().not_ended(std::mem::take(&mut touched.decisions))? {
        let mut paths: Vec<_> = decision.matches.iter().map(|place| place.path.as_str()).collect();
        paths.sort_unstable();
        paths.dedup();
        let mut excerpts = Excerpts::default();
        let mut is_overridden = false;
        for (change, altered) in paths.into_iter().filter_map(|path| touched.file(path)) {
            let mut lines = own_lines(&decision, change, altered);
            if change.new_blob.is_none()
                && lines.is_empty()
                && names_file(before, &decision, &change.path)?
            {
                lines.push(0..1);
            }
            if !lines.is_empty() {
                excerpts.add(change, Side::Old, &lines);
                is_overridden = true;
            }
        }
        if is_overridden
            && !after.staleness().is_confirmed_since(before, decision.id)?
            && !after.staleness().is_restored(&decision, &touched)?
        {
            let binding = decision.matches.iter().any(|at| decision.binds(at) && touched.has(at));
            found.push(Overridden { decision, excerpts, binding });
        }
    }
    found.sort_by_key(|overridden| !overridden.binding);
    Ok(found)
}

/// Those of a change's altered lines that a decision is narrow on.
fn own_lines(decision: &Decision, change: &FileChange, altered: &Altered) -> Vec<Range<usize>> {
    let mut own = Vec::new();
    for place in &decision.matches {
        if place.path == change.old_path() && place.narrow {
            own.extend(altered.within(place));
        }
    }
    own.sort_unstable();
    own.dedup();
    own.into_iter().map(|line: usize| line..line + 1).collect()
}

/// Whether the decision is about this very file, and not its folder or code deleted from it.
fn names_file(recall: &Recall<'_>, decision: &Decision, path: &str) -> Result<bool> {
    let mut anchors = recall.anchors(decision.id)?.into_iter().flat_map(|(_, anchors)| anchors);
    Ok(anchors.any(|anchor| anchor.given && anchor.spans.is_empty() && anchor.path == path))
}
