//! Maps every anchor that bears on one file onto that file's text.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::Recall;
use super::folders::folders_of;
use super::mapped::Mapped;
use crate::model::anchor::runs;
use crate::model::lines::{self, weight};
use crate::model::{Anchor, Id, LineRange, Match, MatchState};
use crate::store::{AnchorRef, Holder};
use crate::track::locate::{CONVINCING, Haystack};
use crate::track::version::Version;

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
        self.matches_near(path, text, None)
    }

    /// Given some sorted lines, it may leave out code that moved in and has none of them.
    pub(super) fn matches_near(
        &self,
        path: &str,
        text: &[u8],
        lines: Option<&[usize]>,
    ) -> Result<Vec<(Id, Match)>> {
        let now = Version::new(text);
        let haystack = std::cell::OnceCell::new();
        let file = || haystack.get_or_init(|| Haystack::new(&now.prints));
        let mut matches = Matches::new(path, now.prints.len());

        let oldest_first =
            |anchor: &AnchorRef| (anchor.link.order, anchor.link.commit, anchor.number);
        let mut anchors = self.anchors_at(path)?;
        anchors.sort_by_key(oldest_first);
        let arrivals = || self.arrivals(path, &now, &file, lines);
        let (mut mapped, arrivals) = self.mapped_while(path, &anchors, text, arrivals)?;
        if !arrivals.renamed.is_empty() {
            anchors.extend(arrivals.renamed);
            anchors.sort_by_key(oldest_first);
            (mapped, ()) = self.mapped_while(path, &anchors, text, || Ok(()))?;
        }
        let by_number: HashMap<_, _> = anchors.iter().map(|of| (of.number, of)).collect();
        let is_current = mapped.is_of(text);
        let Mapped { apart, blob, mut map, .. } = mapped;
        if let Some(last) = blob.filter(|_| !is_current) {
            map.advance(&now.sibling(&self.store.git.objects().text(last)?), &now, &[]);
        }
        // Lines that a link's commit removed, back in their place, mean that it was reverted.
        let are_back = |link: i64, lines: Range<usize>| -> Result<bool> {
            let mut lines = now
                .prints
                .get(lines)
                .unwrap_or_default()
                .iter()
                .filter(|print| print.weight() > 1)
                .peekable();
            Ok(lines.peek().is_some()
                && self
                    .cache
                    .removed_by(link)
                    .map(|removed| lines.all(|print| removed.contains(print)))?)
        };
        let ranges = map.ranges(&now);
        let intact: HashSet<_> = ranges
            .iter()
            .filter(|(label, _)| !label.changed)
            .map(|(label, _)| label.anchor)
            .collect();
        for (label, lines) in ranges {
            let link = by_number[&label.anchor].link;
            if intact.contains(&label.anchor) || !are_back(link.number, lines.clone())? {
                matches.add_lines((link.record, label.given), label.changed, lines);
            }
        }
        for (number, by_prints) in apart {
            let (of, mut anchor) = (by_number[&number], self.cache.anchor(number)?);
            let link = of.link;
            if by_prints {
                matches.add_by_prints(link.record, &anchor, file(), anchor.given);
            }
            let is_whole = anchor.spans.is_empty();
            if is_whole && of.path == path && self.has_lost_its_name(of, &anchor, file())? {
                continue;
            }
            for span in
                std::mem::take(&mut anchor.spans).into_iter().filter(|span| span.lines.is_empty())
            {
                let gap = file().between_contexts(&span).unwrap_or_default();
                let mut is_undone = false;
                for line in gap.filter(|&line| now.prints[line].is_telling()) {
                    is_undone = is_undone || are_back(link.number, line..line + 1)?;
                }
                anchor.spans.extend((!is_undone).then_some(span));
            }
            if is_whole || !anchor.spans.is_empty() {
                matches.add_places(link.record, &anchor, &file);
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
        let file = || haystack.get_or_init(|| Haystack::new(&lines::hashes(text)));
        let mut matches = Matches::new(path, lines::count(text));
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
            let is_submodule =
                || self.store.git.work_dir().is_ok_and(|top| top.join(path).is_dir());
            if anchor.blob.is_none() || is_submodule() {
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
        for folder in folders_of(path) {
            for &record in self.on_folder(folder)? {
                matches.add_file((record, true), path, 0..matches.length);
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
}
