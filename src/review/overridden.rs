//! Earlier decisions whose lines a change rewrites or deletes while they stay in force.

use std::ops::Range;

use foldhash::HashSet;
use indexmap::IndexMap;
use miette::Result;
use serde::Serialize;

use super::excerpt::{Excerpts, Side};
use crate::model::lines::{self, LineHash};
use crate::model::{Decision, FileChange, Kind, MatchState};
use crate::recall::{Asked, Filter, Recall};
use crate::track::rewrap;

#[derive(Debug, Serialize)]
pub struct Overridden {
    /// Its matches are where it stood before the change.
    #[serde(flatten)]
    pub decision: Decision,
    #[serde(flatten)]
    pub excerpts: Excerpts,
}

/// The changes that delete a file or lose a line, by their old path, with the indexes of the lines
/// that are gone. No others override anything.
fn losses(changes: &[FileChange]) -> IndexMap<&str, (&FileChange, Vec<usize>)> {
    let added: HashSet<LineHash> = changes.iter().flat_map(FileChange::added).collect();
    let edits = changes.iter().filter(|change| change.old_blob.is_some());
    let all = edits.map(|change| (change.old_path(), (change, lost_lines(change, &added))));
    all.filter(|(_, (change, lost))| !lost.is_empty() || change.new_blob.is_none()).collect()
}

pub fn find(
    before: &Recall<'_>,
    after: &Recall<'_>,
    changes: &[FileChange],
) -> Result<Vec<Overridden>> {
    let losses = losses(changes);
    let lost =
        losses.iter().map(|(&path, (change, lost))| Asked { path, text: &change.old, lines: lost });
    // Observations are guesses, and too many to fail a build on.
    let touched = before
        .on_lines(&lost.collect::<Vec<_>>(), &Filter { all: false, kind: Some(Kind::Decision) })?;
    let mut found = Vec::new();
    for decision in after.not_ended(touched)? {
        let mut paths: Vec<_> = decision.matches.iter().map(|place| place.path.as_str()).collect();
        paths.sort_unstable();
        paths.dedup();
        let (mut excerpts, mut hit) = (Excerpts::default(), false);
        for (change, lost) in paths.iter().filter_map(|path| losses.get(path)) {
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
fn lost_lines(change: &FileChange, added: &HashSet<LineHash>) -> Vec<usize> {
    let removals = || change.hunks.iter().filter(|hunk| !hunk.old.is_empty());
    let Some(last) = removals().next_back() else { return Vec::new() };
    let old: Vec<_> = lines::split(&change.old).take(last.old.end).collect();
    let new: Vec<_> = lines::split(&change.new).take(last.new.end).collect();
    let mut lost = Vec::new();
    for hunk in removals() {
        let removed = &old[hunk.old.clone()];
        let descent = rewrap::descent(removed, &new[hunk.new.clone()]);
        let exact = descent.iter().filter(|(.., state)| *state == MatchState::Exact);
        let rewrapped: HashSet<_> = exact.map(|&(from, ..)| from).collect();
        for (at, print) in lines::hashes_of(removed.iter().copied()).into_iter().enumerate() {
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
