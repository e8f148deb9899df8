//! Steps a file's anchors through the versions that they were made on, and last to its text now.
//!
//! So the cost follows the file's decisions, and not the repository's history. The labels as of the
//! last of those versions are kept, with a hash of all that went into them.

use std::sync::mpsc;

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::reformats::Reformat;
use super::{File, Locator};
use crate::git::Repo;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Oid};
use crate::store::AnchorRef;
use crate::track::{Evidence, FileDiff, Label, Labels, Version, step};

/// About how much of a file's versions is in memory at once.
const BYTES_AT_ONCE: usize = 4 << 20;
const VERSIONS_AT_ONCE: usize = 24;

/// The labels of a file. An owner is an index in the list of its anchors.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tracked {
    pub labels: Labels,
    /// By anchor: whether it was given.
    pub given: Vec<bool>,
    pub untracked: Vec<Untracked>,
    /// How many commits went in, and a hash of them.
    commits: usize,
    inputs: u64,
    /// Versions that a partial or shallow clone may yet fetch.
    missing: Vec<Oid>,
    /// The last version, and a hash of it, which spares reading it when the file is still the same.
    blob: Option<Oid>,
    text_hash: u64,
}

/// An anchor with places that are no labelled lines: the whole file, or a deletion.
#[derive(Serialize, Deserialize)]
pub(super) struct Untracked {
    pub index: u32,
    /// This clone lacks its version of the file, so its lines have no labels either.
    pub lacks_its_version: bool,
}

/// A commit whose version of the file is stepped through.
enum Commit<'a> {
    Reformat(&'a Reformat),
    Decided(&'a [AnchorRef]),
}

/// One version to step to.
pub(super) struct Stop {
    pub blob: Oid,
    pub is_reformat: bool,
    /// The anchors that were made on it, with their indexes.
    pub anchors: Vec<(u32, Anchor)>,
}

impl Locator<'_> {
    /// The labels that these anchors, oldest first, put on a file.
    pub(super) fn track(&self, file: &File<'_>, anchors: &[AnchorRef]) -> Result<Tracked> {
        if anchors.is_empty() {
            return Ok(Tracked::default());
        }
        let repo = self.revision.repo();
        let reformats = self.reformats_after(anchors)?;
        let commits = in_order(anchors, &reformats);
        let hashes = running_hashes(&commits);
        let text_hash = xxh3_64(file.text);
        let name = format!("labels of {}", file.path);
        let fits = |known: &Tracked| {
            let needs_no_blob = known.commits == commits.len() && known.text_hash == text_hash;
            hashes.get(known.commits) == Some(&known.inputs)
                && (needs_no_blob || known.blob.is_none_or(|blob| repo.objects().has(blob)))
                && !known.missing.iter().any(|&blob| repo.objects().has(blob))
        };
        let mut tracked = self.revision.store.memo(&name, fits)?.unwrap_or_default();

        if tracked.commits < commits.len() {
            let stops = self.stops(&mut tracked, &commits)?;
            if let Some(last) = stops.last() {
                let start = read(repo, tracked.blob)?;
                let text = step_through(
                    repo,
                    &mut tracked.labels,
                    start,
                    &stops,
                    file.text.len(),
                    self.has_spare_cores,
                )?;
                tracked.blob = Some(last.blob);
                tracked.text_hash = xxh3_64(&text);
            }
            tracked.commits = commits.len();
            tracked.inputs = hashes[commits.len()];
            self.memos.add(name, &tracked);
        }
        if tracked.blob.is_some() && tracked.text_hash != text_hash {
            let last = read(repo, tracked.blob)?;
            advance(&mut tracked.labels, &file.version.sibling(&last), &file.version, None);
        }
        Ok(tracked)
    }

    /// The stops of the commits that have not gone in yet. Notes what of their anchors has no lines to step.
    fn stops(&self, tracked: &mut Tracked, commits: &[Commit<'_>]) -> Result<Vec<Stop>> {
        let objects = self.revision.repo().objects();
        let mut stops = Vec::new();
        for commit in &commits[tracked.commits..] {
            let anchors = match commit {
                Commit::Reformat(reformat) => {
                    stops.extend(reformat.stops());
                    continue;
                }
                Commit::Decided(anchors) => anchors,
            };
            let mut own: Vec<Stop> = Vec::new();
            for of in *anchors {
                let anchor = self.revision.cache.anchor(of.row)?;
                let index = tracked.given.len() as u32;
                tracked.given.push(anchor.given);
                let has_lines = anchor.spans.iter().any(|span| !span.lines.is_empty());
                let blob = anchor.blob.filter(|&blob| has_lines && objects.has(blob));
                let lacks_its_version = has_lines && blob.is_none();
                if lacks_its_version {
                    tracked.missing.extend(anchor.blob);
                }
                if blob.is_none() || anchor.spans.iter().any(|span| span.lines.is_empty()) {
                    tracked.untracked.push(Untracked { index, lacks_its_version });
                }
                let Some(blob) = blob else { continue };
                match own.iter_mut().find(|stop| stop.blob == blob) {
                    Some(stop) => stop.anchors.push((index, anchor)),
                    None => {
                        own.push(Stop { blob, is_reformat: false, anchors: vec![(index, anchor)] })
                    }
                }
            }
            stops.extend(own);
        }
        Ok(stops)
    }
}

/// Both lists are oldest first, and so is the result.
fn in_order<'a>(anchors: &'a [AnchorRef], reformats: &'a [Reformat]) -> Vec<Commit<'a>> {
    let mut commits = Vec::new();
    let mut reformats = reformats.iter().peekable();
    for decided in anchors.chunk_by(|one, other| one.link.commit == other.link.commit) {
        while let Some(reformat) = reformats.next_if(|it| it.order <= decided[0].link.order) {
            commits.push(Commit::Reformat(reformat));
        }
        commits.push(Commit::Decided(decided));
    }
    commits.extend(reformats.map(Commit::Reformat));
    commits
}

/// A hash of the first none, one, two and so on of the commits. A link's id is a hash of its anchors.
fn running_hashes(commits: &[Commit<'_>]) -> Vec<u64> {
    let mut hash = 0;
    let mut hashes = vec![hash];
    for commit in commits {
        match commit {
            Commit::Reformat(Reformat { old, new, .. }) => {
                hash = xxh3_64_with_seed(new.as_bytes(), xxh3_64_with_seed(old.as_bytes(), hash));
            }
            Commit::Decided(anchors) => {
                for of in *anchors {
                    hash = xxh3_64_with_seed(
                        of.path.as_bytes(),
                        xxh3_64_with_seed(of.link.id.as_bytes(), hash),
                    );
                }
            }
        }
        hashes.push(hash);
    }
    hashes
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
        for span in &anchor.spans {
            let evidence = if span.edited { Evidence::Edited } else { Evidence::Kept };
            let label = Label { owner: *owner, evidence, given: anchor.given };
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

fn read(repo: &Repo, blob: Option<Oid>) -> Result<Vec<u8>> {
    blob.map_or(Ok(Vec::new()), |blob| repo.objects().text(blob))
}
