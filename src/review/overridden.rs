//! Earlier decisions whose lines a change rewrites or deletes while they stay in force.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::Serialize;

use super::excerpt::{Excerpts, Side};
use crate::model::lines::{self, Print};
use crate::model::{Decision, FileChange, Kind, MatchState, rewrap};
use crate::recall::{Filter, Recall};

#[derive(Debug, Serialize)]
pub struct Overridden {
    /// Its matches are where it stood before the change.
    #[serde(flatten)]
    pub decision: Decision,
    #[serde(flatten)]
    pub excerpts: Excerpts,
}

/// Whether the change deletes the file or some of its lines.
pub fn takes_away(change: &FileChange) -> bool {
    change.new_blob.is_none() || change.hunks.iter().any(|hunk| !hunk.old.is_empty())
}

/// The changes that [`takes_away`] holds for come first. No others can override anything.
pub fn find(
    before: &Recall<'_>,
    after: &Recall<'_>,
    changes: &[FileChange],
) -> Result<Vec<Overridden>> {
    let taken_from = changes.partition_point(takes_away);
    // Observations are guesses, and too many to fail a build on.
    let touched = before
        .touched(&changes[..taken_from], &Filter { all: false, kind: Some(Kind::Decision) })?;
    if touched.is_empty() {
        return Ok(Vec::new());
    }
    let added: HashSet<Print> = changes.iter().flat_map(FileChange::added).collect();
    let by_path: HashMap<_, _> = changes.iter().map(|change| (change.old_path(), change)).collect();
    let (mut lost_by_path, mut found) = (HashMap::default(), Vec::new());
    for decision in touched {
        if after.decision(decision.id)?.ended_by.is_some() {
            continue;
        }
        let mut paths: Vec<_> = decision.matches.iter().map(|place| place.path.as_str()).collect();
        paths.sort_unstable();
        paths.dedup();
        let (mut excerpts, mut hit) = (Excerpts::default(), false);
        for &change in paths.iter().filter_map(|path| by_path.get(path)) {
            let lost =
                lost_by_path.entry(change.old_path()).or_insert_with(|| lost_lines(change, &added));
            let own = own_lines(&decision, change, lost);
            if !own.is_empty() {
                excerpts.add(change, Side::Old, &own);
                hit = true;
            } else if change.new_blob.is_none() && names_file(before, &decision, &change.path)? {
                excerpts.add(change, Side::Old, &[Range { start: 0, end: 1 }]);
                hit = true;
            }
        }
        if hit {
            found.push(Overridden { decision, excerpts });
        }
    }
    Ok(found)
}

/// The indexes of the old lines that are gone: not moved, re-wrapped, blank or a lone bracket.
fn lost_lines(change: &FileChange, added: &HashSet<Print>) -> Vec<usize> {
    let old: Vec<_> = lines::split(&change.old).collect();
    let new: Vec<_> = lines::split(&change.new).collect();
    let mut lost = Vec::new();
    for hunk in &change.hunks {
        let removed = &old[hunk.old.clone()];
        let descent = rewrap::descent(removed, &new[hunk.new.clone()]);
        let exact = descent.iter().filter(|(.., state)| *state == MatchState::Exact);
        let rewrapped: HashSet<_> = exact.map(|&(from, ..)| from).collect();
        for (at, print) in lines::prints_of(removed.iter().copied()).into_iter().enumerate() {
            let says_something =
                print.weight() > 1 || removed[at].iter().any(u8::is_ascii_alphanumeric);
            if says_something && !added.contains(&print) && !rewrapped.contains(&at) {
                lost.push(hunk.old.start + at);
            }
        }
    }
    lost
}

fn own_lines(decision: &Decision, change: &FileChange, lost: &[usize]) -> Vec<Range<usize>> {
    let places = decision.matches.iter();
    let places =
        places.filter(|place| place.path == change.old_path() && place.state != MatchState::File);
    let within = |lines: Range<usize>| {
        let from = lost.partition_point(|&line| line < lines.start);
        lost[from..].iter().take_while(move |&&line| line < lines.end)
    };
    places.flat_map(|place| within(place.lines().indexes())).map(|&line| line..line + 1).collect()
}

/// Whether the decision is about this very file, and not its folder or code deleted from it.
fn names_file(recall: &Recall<'_>, decision: &Decision, path: &str) -> Result<bool> {
    let mut anchors = recall.anchors(decision.id)?.into_iter().flat_map(|(_, anchors)| anchors);
    Ok(anchors.any(|anchor| anchor.given && anchor.spans.is_empty() && anchor.path == path))
}
