//! Takes the decisions in one text to the next, without asking the repository again.

use crate::model::lines::{Hunk, LineHash};
use crate::model::{Decision, LineRange, Match, MatchState};
use crate::track::{FileDiff, Label, Labels, Version, diff, step};

/// Each decision's matches in the new text, given its matches in the old one.
pub fn matches_after(decisions: &[Decision], old: &[u8], new: &[u8]) -> Vec<Vec<Match>> {
    if decisions.is_empty() || old == new {
        return decisions.iter().map(|decision| decision.matches.clone()).collect();
    }
    let hunks = diff::between_texts(old, new);
    let mut after = vec![Vec::new(); decisions.len()];
    // Most matches lie clear of every hunk, and only shift. Each of the others owns its lines.
    let mut owners = Vec::new();
    for (number, decision) in decisions.iter().enumerate() {
        for at in &decision.matches {
            let lines = at.lines().indexes();
            let is_near = |hunk: &Hunk| lines.start <= hunk.old.end && hunk.old.start <= lines.end;
            if at.state.is_on_lines() && hunks.iter().any(is_near) {
                owners.push((number, at));
            } else {
                let start = index_after(&hunks, lines.start) as u32 + 1;
                let end = index_after(&hunks, lines.end) as u32;
                after[number].push(Match { start, end: end.max(start), ..at.clone() });
            }
        }
    }
    if owners.is_empty() {
        return after;
    }

    let old = Version::new(old);
    let new = old.sibling(new);
    let mut labelled = Vec::new();
    for (owner, (_, at)) in owners.iter().enumerate() {
        let label = Label { given: at.given, ..Label::new(owner as u32) };
        for line in at.lines().indexes() {
            if old.hashes.get(line).is_some_and(|&hash| hash != LineHash::BLANK) {
                labelled.push((line, label));
            }
        }
    }
    let mut labels = [Labels::default()];
    labels[0].add(labelled);
    step(&mut labels, &[FileDiff::with_hunks(&old, &new, hunks)]);
    for (owner, lines, is_changed) in labels[0].ranges(&new.hashes) {
        let (number, at) = owners[owner as usize];
        let LineRange { start, end } = LineRange::from_indexes(lines);
        let state = if is_changed { MatchState::Changed } else { at.state };
        after[number].push(Match { start, end, state, ..at.clone() });
    }
    after
}

/// Where a line is after some hunks. One that they replace keeps its place within its hunk.
pub fn index_after(hunks: &[Hunk], index: usize) -> usize {
    let Some(hunk) = hunks[..hunks.partition_point(|hunk| hunk.old.start <= index)].last() else {
        return index;
    };
    if index >= hunk.old.end {
        return hunk.new.end + (index - hunk.old.end);
    }
    hunk.new.start + (index - hunk.old.start).min(hunk.new.len().saturating_sub(1))
}
