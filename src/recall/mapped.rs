//! Keeps each file's line map in the cache, and advances it over the anchors that are new.

use std::sync::mpsc;

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Recall;
use crate::git::Repo;
use crate::model::{Anchor, Oid};
use crate::store::AnchorRef;
use crate::track::line_map::LineMap;
use crate::track::version::Version;

/// About how much of a file's versions is in memory at once.
const BYTES_AT_ONCE: usize = 4 << 20;
const VERSIONS_AT_ONCE: usize = 24;
/// From this many new anchors on, the map is advanced on a thread of its own.
const WORTH_A_THREAD: usize = 6;

/// A file's line map as of the last version that a decision was made on.
#[derive(Default, Serialize, Deserialize)]
pub struct Mapped {
    /// The anchors that went in, in order. The map serves any list that starts with them.
    anchors: Vec<i64>,
    /// Those with places that the map does not hold, and whether their lines are among these,
    /// because this clone lacks their version of the file.
    pub apart: Vec<(i64, bool)>,
    /// Those versions, which a partial or shallow clone may yet fetch.
    missing: Vec<Oid>,
    pub blob: Option<Oid>,
    /// A hash of that version, which spares reading it when the file is still the same.
    hash: u64,
    pub map: LineMap,
}

impl Recall<'_> {
    /// The line map over these anchors, oldest first, of a file that now has this text, and the
    /// result of other work that is done meanwhile.
    pub(super) fn mapped_while<T>(
        &self,
        path: &str,
        anchors: &[AnchorRef],
        text: &[u8],
        meanwhile: impl FnOnce() -> Result<T>,
    ) -> Result<(Mapped, T)> {
        let (repo, name) = (&self.store.git, format!("map {path}"));
        let numbers: Vec<_> = anchors.iter().map(|anchor| anchor.number).collect();
        let fits = |mapped: &Mapped| {
            let is_enough = mapped.anchors == numbers && mapped.is_of(text);
            let is_a_start = || {
                numbers.starts_with(&mapped.anchors)
                    && mapped.blob.is_none_or(|blob| repo.objects().has(blob))
            };
            (is_enough || is_a_start())
                && !mapped.missing.iter().any(|&blob| repo.objects().has(blob))
        };
        let known = if numbers.is_empty() { None } else { self.store.memo(&name, fits)? };
        let (known, size) = (known.unwrap_or_default(), text.len());
        let new = numbers[known.anchors.len()..]
            .iter()
            .map(|&number| Ok((number, self.cache.anchor(number)?)));
        let new = new.collect::<Result<Vec<_>>>()?;
        let (mapped, other) = match new.len() {
            0 => return Ok((known, meanwhile()?)),
            few if few < WORTH_A_THREAD || !self.has_spare_cores => {
                (known.advance(repo, new, size, self.has_spare_cores)?, meanwhile()?)
            }
            _ => std::thread::scope(|scope| {
                let repo = repo.clone();
                let advancing = scope.spawn(move || known.advance(&repo, new, size, true));
                let other = meanwhile()?;
                Ok::<_, miette::Report>((crate::os::joined(advancing)?, other))
            })?,
        };
        self.memos.add(name, &mapped);
        Ok((mapped, other))
    }
}

impl Mapped {
    pub fn is_of(&self, text: &[u8]) -> bool {
        self.hash == xxh3_64(text)
    }

    fn advance(
        mut self,
        repo: &Repo,
        new: Vec<(i64, Anchor)>,
        size: usize,
        reads_ahead: bool,
    ) -> Result<Self> {
        let mut born = Vec::new();
        for (number, anchor) in &new {
            let has_lines = anchor.spans.iter().any(|span| !span.lines.is_empty());
            let is_here = has_lines && anchor.blob.is_some_and(|blob| repo.objects().has(blob));
            if !is_here || anchor.spans.iter().any(|span| span.lines.is_empty()) {
                self.apart.push((*number, has_lines && !is_here));
            }
            self.missing.extend(anchor.blob.filter(|_| has_lines && !is_here));
            born.extend(is_here.then_some((*number, anchor)));
            self.anchors.push(*number);
        }
        let steps: Vec<_> = born.chunk_by(|a, b| a.1.blob == b.1.blob).collect();
        let batches = steps.chunks((BYTES_AT_ONCE / size.max(1)).clamp(1, VERSIONS_AT_ONCE));
        let mut last = read(repo, self.blob)?;
        let mut take = |steps: &[Step<'_>], mut texts: Vec<Vec<u8>>| {
            let mut old = Version::new(&last);
            for (step, text) in steps.iter().zip(texts.iter().rev()) {
                let new = old.sibling(text);
                self.map.advance(&old, &new, step);
                (old, self.blob) = (new, step[0].1.blob);
            }
            last = texts.swap_remove(0);
        };
        if batches.len() < 2 || !reads_ahead {
            batches
                .into_iter()
                .try_for_each(|steps| read_batch(repo, steps).map(|texts| take(steps, texts)))?;
        } else {
            // The next versions are read while these are compared.
            std::thread::scope(|scope| {
                let ((sender, receiver), repo, ahead) =
                    (mpsc::sync_channel(1), repo.clone(), batches.clone());
                scope.spawn(move || {
                    ahead.into_iter().all(|steps| sender.send(read_batch(&repo, steps)).is_ok())
                });
                batches
                    .zip(receiver)
                    .try_for_each(|(steps, texts)| texts.map(|texts| take(steps, texts)))
            })?;
        }
        self.hash = xxh3_64(&last);
        Ok(self)
    }
}

/// The anchors that were made on one version of a file.
type Step<'a> = &'a [(i64, &'a Anchor)];

/// The steps' versions, newest first, because packs store old versions as changes to new ones.
fn read_batch(repo: &Repo, steps: &[Step<'_>]) -> Result<Vec<Vec<u8>>> {
    steps.iter().rev().map(|step| read(repo, step[0].1.blob)).collect()
}

fn read(repo: &Repo, blob: Option<Oid>) -> Result<Vec<u8>> {
    Ok(blob.map(|blob| repo.objects().local_text(blob)).transpose()?.flatten().unwrap_or_default())
}
