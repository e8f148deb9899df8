//! Makes anchors from files and changes.

use std::ops::Range;

use super::Block;
use super::similarity::sample;
use super::thresholds::{CONTEXT_REACH, MOST_HASHES, SMALL_SKETCH};
use crate::model::anchor::{blob_hash, runs};
use crate::model::lines::{self, LineHash, LineHashes};
use crate::model::{Anchor, FileChange, Oid, Span};

impl Span {
    /// A span over some of a file's lines, without blank ones at either end.
    pub fn over(lines: &[&[u8]], range: Range<usize>) -> Self {
        let buffer = std::cell::RefCell::new(Vec::new());
        let hash = |line: usize| LineHash::of_line(lines[line], &mut buffer.borrow_mut());
        let (block, covered) = Block::cut_lazily(lines.len(), hash, range);
        block.into_span(covered)
    }

    /// Spans over lines that an author named, parted where the lines stop or start being added.
    pub fn named(lines: &[&[u8]], range: Range<usize>, added: &[bool]) -> Vec<Self> {
        let numbers: Vec<_> = range.clone().collect();
        let is_added = |line: usize| added.get(line) == Some(&true);
        let mut spans = Vec::new();
        for part in numbers.chunk_by(|&one, &other| is_added(one) == is_added(other)) {
            let span = Self::over(lines, part[0]..part[0] + part.len());
            if span.len > 0 {
                spans.push(Self { old: !is_added(part[0]), ..span });
            }
        }
        if spans.is_empty() {
            spans.push(Self { old: true, ..Self::over(lines, range) });
        }
        spans
    }
}

impl Anchor {
    /// An anchor on a file as a whole.
    pub fn whole(path: &str, blob: Option<Oid>, text: &[u8], given: bool) -> Self {
        let mut lines = lines::hashes(text);
        if text.is_empty() {
            lines.extend(blob.map(blob_hash));
        }
        let sample = LineHashes(sample(lines, SMALL_SKETCH));
        Self { path: path.to_owned(), blob, given, spans: Vec::new(), sample }
    }

    /// The lines that a commit added; failing that, the places of its deletions; failing
    /// that, its files. `keep` can leave out added lines, and with a blank line whole files.
    pub fn inferred(changes: &[FileChange], keep: impl Fn(&str, LineHash) -> bool) -> Vec<Self> {
        let additions =
            |change: &FileChange| Self::additions(change, |line| keep(&change.path, line));
        let mut anchors: Vec<_> = changes.iter().filter_map(additions).collect();
        if anchors.is_empty() && changes.iter().all(|change| change.added().is_empty()) {
            let kept = changes.iter().filter(|change| keep(&change.path, LineHash::BLANK));
            anchors = kept.map(Self::deletions).collect();
        }
        Self::bounded(anchors)
    }

    /// The lines that a change adds and `keep` admits, or the whole of a file that has no lines.
    pub fn additions(change: &FileChange, keep: impl Fn(LineHash) -> bool) -> Option<Self> {
        if change.new.is_empty() && change.old.is_empty() && change.new_blob.is_some() {
            return keep(LineHash::BLANK)
                .then(|| Self::whole(&change.path, change.new_blob, &[], false));
        }
        let mut spans = Vec::new();
        // The text from a line on. Splitting all of each file was 6% of an import.
        let mut rest = change.new.as_slice();
        let mut passed = 0;
        for hunk in change.hunks.iter().filter(|hunk| !hunk.new.is_empty()) {
            let first = hunk.new.start.saturating_sub(CONTEXT_REACH);
            rest = lines::skip(rest, first - passed);
            passed = first;
            let own = hunk.new.start - first..hunk.new.end - first;
            let lines: Vec<_> = lines::split(rest).take(own.end + CONTEXT_REACH).collect();
            let hashes = lines::hashes_of(lines[own.clone()].iter().copied());
            let is_kept = |&line: &usize| {
                let hash = hashes[line - own.start];
                hash == LineHash::BLANK || keep(hash)
            };
            for range in runs(own.clone().filter(is_kept)) {
                let span = Span::over(&lines, range);
                spans.push(Span { start: span.start + first as u32, ..span });
            }
        }
        spans.retain(|span| span.len > 0);
        Self::in_change(change, spans)
    }

    /// The place of each hunk, or the whole of a file that has no lines left.
    pub fn deletions(change: &FileChange) -> Self {
        let lines = lines::list(&change.new);
        let mut spans = Vec::new();
        if !lines.is_empty() {
            let starts = change.hunks.iter().map(|hunk| hunk.new.start);
            spans.extend(starts.map(|start| Span::over(&lines, start..start)));
        }
        Self::in_change(change, spans)
            .unwrap_or_else(|| Self::whole(&change.path, change.new_blob, &change.new, false))
    }

    fn in_change(change: &FileChange, spans: Vec<Span>) -> Option<Self> {
        if spans.is_empty() {
            return None;
        }
        Some(Self { path: change.path.clone(), blob: change.new_blob, spans, ..Self::default() })
    }

    /// Thins the hashes of a huge change to a sample. Its ranges of lines are all kept.
    pub fn bounded(mut anchors: Vec<Self>) -> Vec<Self> {
        let spans = anchors.iter().flat_map(|anchor| &anchor.spans);
        let step = spans.map(|span| span.lines.len()).sum::<usize>().div_ceil(MOST_HASHES);
        if step < 2 {
            return anchors;
        }
        for span in anchors.iter_mut().flat_map(|anchor| &mut anchor.spans) {
            if span.lines.len() > 2 && span.skip == 0 {
                let last = span.lines.len() - 1;
                let kept = (0..=last).filter(|&index| index % step == 0 || index == last);
                span.lines = LineHashes(kept.map(|index| span.lines[index]).collect());
                span.skip = step as u32 - 1;
            }
        }
        anchors
    }

    pub fn blocks(&self) -> Vec<Block> {
        self.spans.iter().map(Block::from).collect()
    }
}
