//! Looks for removed lines among those that their own file, or another, gains.

use foldhash::HashMap;

use super::{FileDiff, Progress, Removal};
use crate::model::lines::LineHash;
use crate::track::find::{Access, Found, Needle, Rival, Trust, could_replace};
use crate::track::similarity::telling;
use crate::track::thresholds::COMMON;
use crate::track::{Evidence, Version, words};

/// Each file that gains a line which another one loses, with the numbers of those removals.
pub(super) fn other_files_to_search(
    removals: &[Removal],
    files: &[FileDiff<'_>],
) -> Vec<(usize, Vec<usize>)> {
    if files.len() < 2 || removals.is_empty() {
        return Vec::new();
    }
    let mut gainers = HashMap::<LineHash, Vec<usize>>::default();
    for (number, file) in files.iter().enumerate() {
        for line in file.hunks.iter().flat_map(|hunk| telling(&file.new.hashes[hunk.new.clone()])) {
            let gainers = gainers.entry(line).or_default();
            if gainers.last() != Some(&number) {
                gainers.push(number);
            }
        }
    }
    let mut wanted = vec![Vec::new(); files.len()];
    for (number, removal) in removals.iter().enumerate() {
        for (line, followed) in removal.block.lines.iter().zip(&removal.followed) {
            let Some(gainers) = gainers.get(line) else { continue };
            if followed.is_some() || gainers.len() > COMMON {
                continue;
            }
            for &file in gainers.iter().filter(|&&file| file != removal.file) {
                if wanted[file].last() != Some(&number) {
                    wanted[file].push(number);
                }
            }
        }
    }
    wanted.into_iter().enumerate().filter(|(_, wanted)| !wanted.is_empty()).collect()
}

/// Looks for some removals among the lines that one file gains.
pub(super) fn follow_moves(
    removals: &mut [Removal],
    wanted: &[usize],
    target: usize,
    files: &[FileDiff<'_>],
    progress: &mut [Progress],
) {
    let file = &files[target];
    let needle = |&number: &usize| {
        let Removal { block, file, .. } = &removals[number];
        let trust = if *file == target { Trust::SameFile } else { Trust::Stranger };
        Needle { block, trust, rival: Some(Rival::default()) }
    };
    let needles: Vec<_> = wanted.iter().map(needle).collect();
    let taken = &progress[target].taken;
    let access = |_, line: usize| {
        if file.is_added(line) && !taken[line] { Access::Open } else { Access::Barred }
    };
    let all_found: Vec<Found> = file.added().find(&needles, access);

    for (&number, found) in wanted.iter().zip(all_found) {
        let removal = &mut removals[number];
        if removal.file != target && !found.is_same_code() {
            continue;
        }
        let mut pairs = Vec::new();
        for &(from, to) in &found.lines {
            // A line that is written anew where it stood must have been away in between.
            let is_in_hunk = removal.file == target && removal.hunk.new.contains(&to);
            let evidence = if !is_in_hunk || !file.is_written(to) {
                Evidence::Moved
            } else if found.context.sides > 0 {
                Evidence::Returned
            } else {
                Evidence::Edited
            };
            pairs.push((from, to, evidence));
        }
        pairs.extend(edited_on_the_way(removal, &found, files[removal.file].old, file));
        pairs.retain(|&(from, ..)| removal.followed[from].is_none());
        for (from, to, evidence) in pairs {
            let line = removal.lines[from];
            let labels = progress[removal.file].before.on(line..line + 1).to_vec();
            for (_, label) in labels {
                let label = match evidence {
                    Evidence::Returned => label.on_return(file.is_written(to)),
                    _ => label.after(evidence),
                };
                progress[target].after.push((to, label));
            }
            progress[target].taken[to] |= evidence.is_exact();
            removal.followed[from] = Some(evidence);
        }
    }
}

/// Follows, word by word, the lines that are missing between two that moved together.
fn edited_on_the_way(
    removal: &Removal,
    found: &Found,
    old: &Version<'_>,
    file: &FileDiff<'_>,
) -> Vec<(usize, usize, Evidence)> {
    let mut pairs = Vec::new();
    for &[(from, to), (next_from, next_to)] in found.lines.array_windows() {
        let missing = from + 1..next_from;
        let gap = to + 1..next_to;
        if missing.is_empty() || gap.is_empty() || !could_replace(missing.len(), gap.len()) {
            continue;
        }
        let lines: Vec<_> =
            removal.lines[missing.clone()].iter().map(|&at| old.lines[at]).collect();
        for (from, to, evidence) in words::descent(&lines, &file.new.lines[gap.clone()]) {
            if file.is_added(gap.start + to) {
                pairs.push((missing.start + from, gap.start + to, file.excuse(evidence)));
            }
        }
    }
    pairs
}
