//! Maps every anchor that bears on one file onto that file's text.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::Recall;
use crate::git::Repo;
use crate::model::anchor::runs;
use crate::model::line_map::{LineMap, Version};
use crate::model::lines::{self, weight};
use crate::model::locate::{CONVINCING, Haystack};
use crate::model::{Anchor, Id, LineRange, Match, MatchState, Oid};
use crate::store::{AnchorRef, Holder};

/// About how much of a file's versions is in memory at once.
const BYTES_AT_ONCE: usize = 8 << 20;

/// A file's line map as of the last version that a decision was made on.
#[derive(Default, Serialize, Deserialize)]
struct Mapped {
    /// The anchors that went in, in order. The map serves any list that starts with them.
    anchors: Vec<i64>,
    /// Those that must be placed some other way: whole files, deletions, and versions not to be had.
    apart: Vec<(i64, bool)>,
    blob: Option<Oid>,
    map: LineMap,
}

/// The matches found in one file so far.
pub(super) struct Matches<'a> {
    path: &'a str,
    length: usize,
    lines: BTreeMap<(Id, bool, MatchState), Vec<usize>>,
    others: Vec<(Id, Match)>,
}

impl<'a> Matches<'a> {
    fn new(path: &'a str, length: usize) -> Self {
        Self { path, length, lines: BTreeMap::new(), others: Vec::new() }
    }

    fn add_lines(
        &mut self,
        (id, given): (Id, bool),
        changed: bool,
        lines: impl IntoIterator<Item = usize>,
    ) {
        let state = if changed { MatchState::Changed } else { MatchState::Exact };
        self.lines.entry((id, given, state)).or_default().extend(lines);
    }

    fn add_file(&mut self, (id, given): (Id, bool), path: &str, lines: Range<usize>) {
        let LineRange { start, end } =
            LineRange::from_indexes(lines.start..lines.end.max(lines.start + 1));
        self.others.push((
            id,
            Match { path: path.to_owned(), start, end, state: MatchState::File, given },
        ));
    }

    /// Adds an anchor's places that are not lines: the whole file, or where code was deleted.
    fn add_places(&mut self, id: Id, anchor: &Anchor, file: &dyn Fn() -> &'a Haystack) {
        let (owner, path) = ((id, anchor.given), self.path);
        if anchor.spans.is_empty() {
            self.add_file(owner, path, 0..self.length);
        }
        for span in anchor.spans.iter().filter(|span| span.lines.is_empty()) {
            // With its neighbours gone too, the line that it once had is the best there is.
            let gap = file().between_contexts(span).unwrap_or(span.indexes());
            self.add_file(
                owner,
                path,
                gap.start.saturating_sub(1).min(self.length.saturating_sub(1))
                    ..(gap.end + 1).min(self.length),
            );
        }
    }

    /// Adds an anchor's lines by their fingerprints alone.
    pub(super) fn add_by_prints(
        &mut self,
        id: Id,
        anchor: &Anchor,
        file: &Haystack,
        trusting: bool,
    ) {
        for (span, found) in anchor.spans.iter().zip(file.find_anywhere(&anchor.spans, trusting)) {
            let is_enough = found.weight >= CONVINCING || found.weight * 4 >= weight(&span.lines);
            if is_enough || span.lines.len() == 1 {
                self.add_lines(
                    (id, anchor.given),
                    span.edited,
                    file.exact(span, &found).into_iter().flatten(),
                );
                self.add_lines((id, anchor.given), true, file.edited(span, &found));
            }
        }
    }

    fn finish(mut self) -> Vec<(Id, Match)> {
        let mut all = Vec::new();
        for (&(id, given, state), lines) in &mut self.lines {
            lines.sort_unstable();
            let ranges = runs(lines.iter().copied()).into_iter().map(LineRange::from_indexes);
            all.extend(ranges.map(|LineRange { start, end }| {
                (id, Match { path: self.path.to_owned(), start, end, state, given })
            }));
        }
        all.sort_by_key(|(_, at)| at.start);
        all.extend(self.others);
        all
    }
}

impl Recall<'_> {
    /// Every match in a file that has this text.
    pub(super) fn matches(&self, path: &str, text: &[u8]) -> Result<Vec<(Id, Match)>> {
        let now = Version::new(text);
        let haystack = std::cell::OnceCell::new();
        let file = || haystack.get_or_init(|| Haystack::new(&now.prints));
        let mut matches = Matches::new(path, now.prints.len());

        let arrivals = self.arrivals(path, &now.prints, &file)?;
        let mut anchors = self.anchors_at(path)?;
        anchors.extend(arrivals.renamed);
        anchors.sort_by_key(|anchor| (anchor.link.order, anchor.link.commit, anchor.number));
        let records: HashMap<_, _> =
            anchors.iter().map(|anchor| (anchor.number, anchor.link.record)).collect();
        let Mapped { apart, blob, mut map, .. } = self.mapped(path, &anchors, text.len())?;
        if let Some(last) = blob.map(|blob| self.store.git.local_text(blob)).transpose()?.flatten()
        {
            if last != text {
                map.advance(&now.sibling(&last), &now, &[]);
            }
            for (label, lines) in map.ranges(&now) {
                matches.add_lines((records[&label.anchor], label.given), label.changed, lines);
            }
        }
        for (number, by_prints) in apart {
            let anchor = self.cache.anchor(number)?;
            matches.add_places(records[&number], &anchor, &file);
            if by_prints {
                matches.add_by_prints(records[&number], &anchor, file(), anchor.given);
            }
        }
        for (id, anchor) in arrivals.moved {
            matches.add_by_prints(id, &anchor, file(), false);
        }
        self.add_folders(&mut matches)?;
        let mut all = matches.finish();
        let pending = self.pending_matches(path, text).into_iter().filter(|at| !all.contains(at));
        all.extend(pending.collect::<Vec<_>>());
        Ok(all)
    }

    /// The matches of the records that wait for a commit.
    pub(super) fn pending_matches(&self, path: &str, text: &[u8]) -> Vec<(Id, Match)> {
        let haystack = std::cell::OnceCell::new();
        let file = || haystack.get_or_init(|| Haystack::new(&lines::prints(text)));
        let mut matches = Matches::new(path, lines::split(text).count());
        for pending in &self.pending {
            for anchor in pending.anchors() {
                if anchor.path == path {
                    matches.add_places(pending.id, anchor, &file);
                    matches.add_by_prints(pending.id, anchor, file(), true);
                } else if crate::model::target::is_within(path, &anchor.path) {
                    matches.add_file((pending.id, true), path, 0..matches.length);
                }
            }
        }
        matches.finish()
    }

    /// The matches on a folder itself, or on the deletion of a file.
    pub(super) fn matches_without_file(&self, path: &str) -> Result<Vec<(Id, Match)>> {
        let mut matches = Matches::new(path, 0);
        for of in self.anchors_at(path)? {
            let anchor = self.cache.anchor(of.number)?;
            if anchor.blob.is_none() {
                matches.add_file((of.link.record, anchor.given), path, 0..0);
            }
        }
        let mut all = matches.finish();
        all.extend(
            self.pending_matches(path, &[])
                .into_iter()
                .filter(|(_, at)| at.state == MatchState::File),
        );
        Ok(all)
    }

    /// Decisions on a folder bear on each file in it.
    fn add_folders(&self, matches: &mut Matches<'_>) -> Result<()> {
        let path = matches.path;
        for folder in path.match_indices('/').map(|(at, _)| &path[..at]).chain([""]) {
            for of in self.anchors_at(folder)? {
                if self
                    .cache
                    .anchor(of.number)
                    .map(|anchor| anchor.given && anchor.blob.is_none())?
                {
                    matches.add_file((of.link.record, true), path, 0..matches.length);
                }
            }
        }
        Ok(())
    }

    /// The anchors on a path that count here.
    pub(super) fn anchors_at(&self, path: &str) -> Result<Vec<AnchorRef>> {
        let mut counted = Vec::new();
        for anchor in self.cache.anchors_at(path)? {
            if self.speaks(&anchor)? {
                counted.push(anchor);
            }
        }
        Ok(counted)
    }

    /// A decision file's anchors are heard only where the ledger has none.
    pub(super) fn speaks(&self, AnchorRef { link, .. }: &AnchorRef) -> Result<bool> {
        let is_outranked = || {
            Ok::<_, miette::Report>(
                self.links(link.record)?.iter().any(|other| other.holder != Holder::File),
            )
        };
        Ok(self.view.counts(link) && (link.holder != Holder::File || !is_outranked()?))
    }

    /// The line map over these anchors, advanced from the longest one that the cache has.
    fn mapped(&self, path: &str, anchors: &[AnchorRef], size: usize) -> Result<Mapped> {
        let (repo, name) = (&self.store.git, format!("map {path}"));
        let numbers: Vec<_> = anchors.iter().map(|anchor| anchor.number).collect();
        let fits = |mapped: &Mapped| {
            numbers.starts_with(&mapped.anchors) && mapped.blob.is_none_or(|blob| repo.has(blob))
        };
        let mut mapped = if numbers.is_empty() { None } else { self.store.memo(&name, fits)? }
            .unwrap_or_default();
        if mapped.anchors.len() == numbers.len() {
            return Ok(mapped);
        }
        let mut born = Vec::new();
        for &number in &numbers[mapped.anchors.len()..] {
            let anchor = self.cache.anchor(number)?;
            let has_lines = anchor.spans.iter().any(|span| !span.lines.is_empty());
            let is_here = anchor.blob.is_some_and(|blob| repo.has(blob));
            if (has_lines && !is_here)
                || anchor.spans.is_empty()
                || anchor.spans.iter().any(|span| span.lines.is_empty())
            {
                mapped.apart.push((number, has_lines && !is_here));
            }
            born.extend((has_lines && is_here).then_some((number, anchor)));
        }
        let read = |repo: &Repo, blob: Option<Oid>| {
            Ok::<_, miette::Report>(
                blob.map(|blob| repo.local_text(blob)).transpose()?.flatten().unwrap_or_default(),
            )
        };
        let steps: Vec<_> = born.chunk_by(|a, b| a.1.blob == b.1.blob).collect();
        let mut last = read(repo, mapped.blob)?;
        for steps in steps.chunks((BYTES_AT_ONCE / size.max(1)).clamp(1, 512)) {
            // Newest first, because packs store old versions as changes to new ones.
            let blobs: Vec<_> = steps.iter().rev().map(|step| step[0].1.blob).collect();
            let mut texts = repo.in_parallel(&blobs, |repo, &blob| read(repo, blob))?;
            let mut old = Version::new(&last);
            for (step, text) in steps.iter().zip(texts.iter().rev()) {
                let new = old.sibling(text);
                let anchors: Vec<_> =
                    step.iter().map(|(number, anchor)| (*number, anchor)).collect();
                mapped.map.advance(&old, &new, &anchors);
                (old, mapped.blob) = (new, step[0].1.blob);
            }
            last = texts.swap_remove(0);
        }
        mapped.anchors = numbers;
        self.memos.add(name, &mapped);
        Ok(mapped)
    }
}
