//! Which anchors lie on which lines of a file, advanced from one version to the next.
//!
//! The versions are those that decisions were made on, and last the file as it is now. So the
//! cost follows the file's decisions and not the repository's history.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::locate::{CONVINCING, Haystack, IN_PLACE, Line, Needle};
use super::rewrap;
use super::version::Version;
use crate::model::anchor::runs;
use crate::model::lines::{self, Hunk, LineHash, weight};
use crate::model::{Anchor, MatchState, Span, diff};

/// An anchor's hold on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    /// The caller's number for the anchor.
    pub anchor: i64,
    pub given: bool,
    pub changed: bool,
}

impl Label {
    fn changed(self, changed: bool) -> Self {
        Self { changed: self.changed || changed, ..self }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LineMap {
    /// Lines of the latest version with their labels, sorted.
    labels: Vec<(u32, Label)>,
    /// Labelled lines that went away. They return with a move, with a revert of a revert, or
    /// when the version that lacked them was on a side branch.
    lost: Vec<Lost>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Lost {
    label: Label,
    start: u32,
    lines: Vec<u32>,
    around: Vec<u32>,
}

impl Lost {
    fn new(label: Label, span: &Span) -> Self {
        let raw = |prints: &[LineHash]| prints.iter().map(|print| print.0).collect();
        Self { label, start: span.start, lines: raw(&span.lines), around: raw(&span.around) }
    }

    fn span(&self) -> Span {
        let prints = |raw: &[u32]| lines::LineHashes(raw.iter().copied().map(LineHash).collect());
        let (lines, around) = (prints(&self.lines), prints(&self.around));
        Span { start: self.start, len: lines.len() as u32, lines, around, ..Span::default() }
    }
}

impl LineMap {
    /// Moves the map from one version to the next, on which the `born` anchors were made.
    pub fn advance(&mut self, old: &Version<'_>, new: &Version<'_>, born: &[(i64, &Anchor)]) {
        let (mut fresh, differs) = (Vec::new(), old.prints != new.prints);
        // Lines that these anchors' commit added descend from no earlier line, however alike.
        let mut is_new = vec![false; new.lines.len()];
        for &(number, anchor) in born {
            for span in &anchor.spans {
                let label = Label { anchor: number, given: anchor.given, changed: span.edited };
                for line in span.indexes().take_while(|&line| line < new.lines.len()) {
                    fresh.push((line as u32, label));
                    is_new[line] |= !span.old;
                }
            }
        }
        if differs && !(self.labels.is_empty() && self.lost.is_empty()) {
            self.follow(old, new, &is_new);
        }
        self.labels.extend(fresh);
        // Mostly in order already, which this sort is quick at.
        self.labels.sort();
        self.labels.dedup_by_key(|&mut (line, label)| (line, label.anchor));
    }

    fn follow(&mut self, old: &Version<'_>, new: &Version<'_>, is_new: &[bool]) {
        let key = |print: &LineHash, is_new: bool| u64::from(print.0) | u64::from(is_new) << 32;
        let old_keys: Vec<_> = old.prints.iter().map(|print| key(print, false)).collect();
        let new_keys: Vec<_> =
            new.prints.iter().zip(is_new).map(|(print, &is_new)| key(print, is_new)).collect();
        let hunks = diff::between_lines((&old_keys, &old.lines), (&new_keys, &new.lines));
        let mut moved = vec![None; old.lines.len()];
        diff::unchanged(&hunks, old.lines.len())
            .for_each(|(from, to)| moved[from] = Some(to as u32));

        let before = std::mem::take(&mut self.labels);
        let mut gone = HashMap::<Label, Vec<usize>>::default();
        for &(line, label) in &before {
            match moved.get(line as usize) {
                Some(&Some(to)) => self.labels.push((to, label)),
                Some(None) => gone.entry(label).or_default().push(line as usize),
                None => {}
            }
        }
        let mut gone: Vec<_> = gone.into_iter().collect();
        gone.sort();
        let earlier = self.lost.len();
        for (label, lines) in gone {
            let spans = runs(lines)
                .into_iter()
                .map(|range| Span::in_file(&old.prints, range, |&print| print));
            self.lost.extend(spans.filter(|span| span.len > 0).map(|span| Lost::new(label, &span)));
        }
        let returned = self.recover(new, &hunks, is_new, earlier);
        for hunk in &hunks {
            self.follow_edit(&before, old, new, hunk, &returned);
        }
    }

    /// Gives lost lines back where they reappear. Returns the lines that it labelled.
    fn recover(
        &mut self,
        new: &Version<'_>,
        hunks: &[Hunk],
        is_new: &[bool],
        earlier: usize,
    ) -> HashSet<usize> {
        let mut added = vec![false; new.lines.len()];
        hunks.iter().for_each(|hunk| added[hunk.new.clone()].fill(true));
        let arrived = hunks.iter().flat_map(|hunk| &new.prints[hunk.new.clone()]);
        let arrived: HashSet<_> =
            arrived.filter(|print| print.is_telling()).map(|print| print.0).collect();
        // Every lost line is held against every version, and this says no sooner than the set.
        let mut hints = [false; 1 << 12];
        arrived.iter().for_each(|&print| hints[print as usize >> 20] = true);
        let may_return = |&number: &usize| {
            let lines = || self.lost[number].lines.iter();
            let is_back = |print: &&u32| hints[**print as usize >> 20] && arrived.contains(print);
            let telling = || lines().filter(|&&print| LineHash(print).is_telling()).count();
            let back = lines().filter(is_back).count();
            back > 0 && (number >= earlier || back * 3 >= telling())
        };
        let numbers: Vec<_> = (0..self.lost.len()).filter(may_return).collect();
        let mut returned = HashSet::default();
        if numbers.is_empty() {
            return returned;
        }
        let spans: Vec<_> = numbers.iter().map(|&number| self.lost[number].span()).collect();
        let needles = spans.iter().zip(&numbers).map(|(span, &number)| Needle {
            span,
            rival: None,
            trusting: number >= earlier,
        });
        let file = Haystack::new(&new.prints);
        let all_found =
            file.find(&needles.collect::<Vec<_>>(), |_, line| Line::open_if(added[line]));
        let mut settled = Vec::new();
        for ((&number, span), found) in numbers.iter().zip(&spans).zip(all_found) {
            let whole = weight(&span.lines);
            let reclaimed = found.lines.iter().any(|&(_, line)| is_new[line]);

            let in_place = found.agreement >= IN_PLACE;
            let believed = match number >= earlier {
                true => {
                    found.has_moved()
                        || (found.weight == whole
                            && (whole >= 38 || (whole >= 17 && found.agreement >= IN_PLACE / 2)))
                }
                false if reclaimed => {
                    found.weight * 10 >= whole * 9 && in_place && found.weight >= CONVINCING
                }
                false => found.weight * 2 >= whole && found.has_moved() && found.sides > 0,
            };
            if !believed || found.lines.is_empty() {
                continue;
            }
            // Lines that went away, and came back under a decision of their own, have changed since.
            let label = self.lost[number].label.changed(reclaimed && number < earlier);
            for line in file.exact(span, &found).into_iter().flatten() {
                self.labels.push((line as u32, label));
                returned.insert(line);
            }
            let edited = file.edited(span, &found).into_iter().filter(|&line| added[line]);
            self.labels.extend(edited.map(|line| (line as u32, label.changed(true))));
            let taken: HashSet<_> = found.lines.iter().map(|&(from, _)| from).collect();
            let rest = runs((0..span.lines.len()).filter(|from| !taken.contains(from)));
            let (before, after) = span.context();
            let padded = [before, &span.lines, after].concat();
            let rest =
                rest.into_iter().map(|range| range.start + before.len()..range.end + before.len());
            self.lost.extend(rest.map(|range| {
                Lost::new(
                    label,
                    &Span { start: span.start, ..Span::in_file(&padded, range, |&print| print) },
                )
            }));
            settled.push(number);
        }
        settled.into_iter().rev().for_each(|number| drop(self.lost.swap_remove(number)));
        returned
    }

    /// Passes labels on to the lines that replaced them, or that were put in their midst.
    fn follow_edit(
        &mut self,
        before: &[(u32, Label)],
        old: &Version<'_>,
        new: &Version<'_>,
        hunk: &Hunk,
        returned: &HashSet<usize>,
    ) {
        let on = |lines: Range<usize>| {
            let index = |line| before.partition_point(|&(labelled, _)| (labelled as usize) < line);
            before[index(lines.start)..index(lines.end)].iter().map(|&(_, label)| label)
        };
        if hunk.new.is_empty() {
            return;
        }
        if on(hunk.old.clone()).next().is_some() {
            for (from, to, state) in
                rewrap::descent(&old.lines[hunk.old.clone()], &new.lines[hunk.new.clone()])
            {
                let (from, to) = (hunk.old.start + from, hunk.new.start + to);
                let changed = state == MatchState::Changed && old.prints[from] != new.prints[to];
                if !returned.contains(&to) {
                    self.labels.extend(
                        on(from..from + 1).map(|label| (to as u32, label.changed(changed))),
                    );
                }
            }
        }
        let small = hunk.new.len() <= 2 * hunk.old.len() + 8;
        for label in on(hunk.old.start.saturating_sub(1)..hunk.old.start).filter(|_| small) {
            let holds = |lines| on(lines).any(|other| other.anchor == label.anchor);
            if holds(hunk.old.end..hunk.old.end + 1) && (label.given || holds(hunk.old.clone())) {
                let inserted = hunk.new.clone().filter(|line| !returned.contains(line));
                self.labels.extend(
                    inserted.map(|line| {
                        (line as u32, label.changed(new.prints[line] != LineHash::BLANK))
                    }),
                );
            }
        }
    }

    /// Each label with its ranges of lines, leaving out those that hold only stray brackets.
    pub fn ranges(&self, version: &Version<'_>) -> Vec<(Label, Range<usize>)> {
        let mut lines = HashMap::<Label, Vec<usize>>::default();
        let mut telling = HashSet::default();
        for &(line, label) in &self.labels {
            lines.entry(label).or_default().push(line as usize);
            if version.prints.get(line as usize).is_some_and(|print| print.weight() > 1) {
                telling.insert(label.anchor);
            }
        }
        let shrunk: HashSet<_> = self.lost.iter().map(|lost| lost.label.anchor).collect();
        lines.retain(|label, _| telling.contains(&label.anchor) || !shrunk.contains(&label.anchor));
        let mut ranges: Vec<_> = lines
            .into_iter()
            .flat_map(|(label, lines)| runs(lines).into_iter().map(move |range| (label, range)))
            .collect();
        ranges.retain(|(_, range)| {
            version.prints.get(range.clone()).is_some_and(|prints| weight(prints) > 0)
        });
        ranges.sort_by_key(|(label, range)| (range.start, *label));
        ranges
    }
}
