//! Reads versions of a file, and moves labels from each to the next.

use std::sync::mpsc;

use miette::Result;

use crate::git::Repo;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Oid};
use crate::track::{Evidence, FileDiff, Label, Labels, Version, step};

/// About how much of a file's versions is in memory at once.
const BYTES_AT_ONCE: usize = 4 << 20;
const VERSIONS_AT_ONCE: usize = 24;

/// One version to step to.
pub(super) struct Stop {
    pub blob: Oid,
    pub is_reformat: bool,
    /// The anchors that were made on it, with their indexes.
    pub anchors: Vec<(u32, Anchor)>,
}

/// Moves labels from a text through some stops, and returns the text of the last.
pub(super) fn step_through(
    repo: &Repo,
    labels: &mut Labels,
    mut last: Vec<u8>,
    stops: &[Stop],
    file_size: usize,
    may_read_ahead: bool,
) -> Result<Vec<u8>> {
    let batches = stops.chunks((BYTES_AT_ONCE / file_size.max(1)).clamp(1, VERSIONS_AT_ONCE));
    let mut take = |stops: &[Stop], mut texts: Vec<Vec<u8>>| {
        let mut old = Version::new(&last);
        for (stop, text) in stops.iter().zip(texts.iter().rev()) {
            let new = old.sibling(text);
            advance(labels, &old, &new, Some(stop));
            old = new;
        }
        last = texts.swap_remove(0);
    };
    if batches.len() < 2 || !may_read_ahead {
        for stops in batches {
            take(stops, read_batch(repo, stops)?);
        }
        return Ok(last);
    }
    // The next versions are read while these are compared.
    std::thread::scope(|scope| -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let repo = repo.clone();
        let mut ahead = batches.clone();
        scope.spawn(move || ahead.all(|stops| sender.send(read_batch(&repo, stops)).is_ok()));
        for (stops, texts) in batches.zip(receiver) {
            take(stops, texts?);
        }
        Ok(())
    })?;
    Ok(last)
}

/// Moves labels from one version to the next, and adds those of the anchors that were made on it.
pub(super) fn advance(
    labels: &mut Labels,
    old: &Version<'_>,
    new: &Version<'_>,
    stop: Option<&Stop>,
) {
    let mut added = Vec::new();
    let mut written = vec![false; new.lines.len()];
    for (owner, anchor) in stop.iter().flat_map(|stop| &stop.anchors) {
        let broad = anchor.is_broad();
        for span in &anchor.spans {
            let evidence = if span.edited { Evidence::Edited } else { Evidence::Kept };
            let label = Label { owner: *owner, evidence, given: anchor.given, broad };
            for line in span.indexes().take_while(|&line| line < new.lines.len()) {
                written[line] |= !span.old;
                if new.hashes[line] != LineHash::BLANK {
                    added.push((line, label));
                }
            }
        }
    }
    if old.hashes != new.hashes && !labels.is_empty() {
        let mut diff = FileDiff::with_written(old, new, &written);
        diff.is_reformat = stop.is_some_and(|stop| stop.is_reformat);
        step(std::slice::from_mut(labels), &[diff]);
    }
    labels.add(added);
}

/// The stops' versions, newest first, because packs store old versions as changes to new ones.
fn read_batch(repo: &Repo, stops: &[Stop]) -> Result<Vec<Vec<u8>>> {
    stops.iter().rev().map(|stop| read(repo, Some(stop.blob))).collect()
}

pub(super) fn read(repo: &Repo, blob: Option<Oid>) -> Result<Vec<u8>> {
    blob.map_or(Ok(Vec::new()), |blob| repo.objects().text(blob))
}
