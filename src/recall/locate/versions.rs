//! Steps a file's anchors through the versions that they were made on, and last to its text now.
//!
//! So the cost follows the file's decisions, and not the repository's history. The labels as of the
//! last of those versions are kept, with a hash of all that went into them.

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::matches::Owner;
use super::reformats::Reformat;
use super::stops::{Stop, advance, read, step_through};
use super::{File, Locator};
use crate::git::Repo;
use crate::model::Oid;
use crate::store::AnchorRef;
use crate::track::Labels;

/// From this many new versions on, they are stepped through on a thread of their own.
const WORTH_A_THREAD: usize = 6;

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

impl Tracked {
    pub fn owner(&self, anchors: &[AnchorRef], index: u32) -> Owner {
        Owner { record: anchors[index as usize].link.record, given: self.given[index as usize] }
    }

    pub fn has_every_version(&self) -> bool {
        self.missing.is_empty()
    }

    fn step_through(
        &mut self,
        repo: &Repo,
        stops: &[Stop],
        size: usize,
        may_read_ahead: bool,
    ) -> Result<()> {
        let Some(last) = stops.last() else { return Ok(()) };
        let start = read(repo, self.blob)?;
        self.text_hash =
            xxh3_64(&step_through(repo, &mut self.labels, start, stops, size, may_read_ahead)?);
        self.blob = Some(last.blob);
        Ok(())
    }
}

impl Locator<'_> {
    /// The labels that these anchors, oldest first, put on a file, and the result of other work
    /// that is done meanwhile.
    pub(super) fn track<T>(
        &self,
        file: &File<'_>,
        anchors: &[AnchorRef],
        meanwhile: impl FnOnce() -> Result<T>,
    ) -> Result<(Tracked, T)> {
        if anchors.is_empty() {
            return Ok((Tracked::default(), meanwhile()?));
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

        let is_behind = tracked.commits < commits.len();
        let stops = self.stops(&mut tracked, &commits)?;
        let size = file.text.len();
        let other = if stops.len() >= WORTH_A_THREAD && self.has_spare_cores {
            std::thread::scope(|scope| -> Result<T> {
                let repo = repo.clone();
                let (tracked, stops) = (&mut tracked, &stops);
                let stepping = scope.spawn(move || tracked.step_through(&repo, stops, size, true));
                let other = meanwhile()?;
                crate::os::joined(stepping)?;
                Ok(other)
            })?
        } else {
            tracked.step_through(repo, &stops, size, false)?;
            meanwhile()?
        };
        if is_behind {
            tracked.commits = commits.len();
            tracked.inputs = hashes[commits.len()];
            self.memos.add(name, &tracked);
        }
        if tracked.blob.is_some() && tracked.text_hash != text_hash {
            let last = read(repo, tracked.blob)?;
            advance(&mut tracked.labels, &file.version.sibling(&last), &file.version, None);
        }
        Ok((tracked, other))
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
