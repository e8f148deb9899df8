//! Where in a file a decision applies, told by fingerprints and never by a copy of the file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::lines::{self, LineHash, LineHashes};
use super::sketch::sample;
use super::{FileChange, LineRange, Oid, Target};

/// About the most lines that one link fingerprints. Beyond it, spans keep a sample.
const MAX_PRINTS: usize = 3000;
/// How far from a span its context is looked for.
const CONTEXT_REACH: usize = 24;

/// A decision's places in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    /// The version of the file that the line numbers refer to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<Oid>,
    /// Named by the author, not inferred from the commit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub given: bool,
    /// None for the file, or folder, as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
    /// A few of the file's lines, to find it again under another name.
    #[serde(default, skip_serializing_if = "LineHashes::is_empty")]
    pub sample: LineHashes,
}

/// Consecutive lines, or with a length of 0 the place of a deletion.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The first line, counted from 1.
    pub start: u32,
    pub len: u32,
    /// The lines that are not blank; of a long span, a sample of them.
    #[serde(default, skip_serializing_if = "LineHashes::is_empty")]
    pub lines: LineHashes,
    /// Of a sample: how many lines were left out after each one kept.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skip: u32,
    /// The two nearest telling lines before it and the two after, blank where there are none.
    #[serde(default, skip_serializing_if = "LineHashes::is_empty")]
    pub around: LineHashes,
    /// The lines were there before the commit, which only explains them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub old: bool,
    /// The lines took the place of the decided ones, in a rewrite that others had a hand in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Span {
    /// Fingerprints some of a file's lines, without blank ones at either end.
    pub fn over(lines: &[&[u8]], range: Range<usize>) -> Self {
        let print = |line: &&[u8]| lines::hashes_of([*line].into_iter())[0];
        Self::in_file(lines, range, print)
    }

    /// As [`Span::over`], for a file known by anything that gives its lines' prints.
    pub fn in_file<L>(lines: &[L], range: Range<usize>, print: impl Fn(&L) -> LineHash) -> Self {
        let mut prints: Vec<_> = lines[range.clone()].iter().map(&print).collect();
        let blank = |print: &&LineHash| **print == LineHash::BLANK;
        let start = range.start + prints.iter().take_while(blank).count();
        let end = (range.end - prints.iter().rev().take_while(blank).count()).max(start);
        prints.retain(|&print| print != LineHash::BLANK);
        let nearest = |lines: &mut dyn Iterator<Item = &L>| {
            let mut telling =
                lines.take(CONTEXT_REACH).map(&print).filter(|print| print.is_telling());
            [(); 2].map(|()| telling.next().unwrap_or_default())
        };
        let ([before, earlier], [after, later]) =
            (nearest(&mut lines[..start].iter().rev()), nearest(&mut lines[end..].iter()));
        let (lines, around) = (LineHashes(prints), LineHashes(vec![earlier, before, after, later]));
        Self {
            start: start as u32 + 1,
            len: (end - start) as u32,
            lines,
            around,
            ..Self::default()
        }
    }

    /// Spans over lines that an author named, parted where the lines stop or start being added.
    pub fn named(lines: &[&[u8]], range: Range<usize>, added: &[bool]) -> Vec<Self> {
        let numbers: Vec<_> = range.clone().collect();
        let is_added = |line: usize| added.get(line) == Some(&true);
        let span = |part: &[usize]| Self {
            old: !is_added(part[0]),
            ..Self::over(lines, part[0]..part[0] + part.len())
        };
        let mut spans: Vec<_> =
            numbers.chunk_by(|&a, &b| is_added(a) == is_added(b)).map(span).collect();
        spans.retain(|span| span.len > 0);
        if spans.is_empty() {
            spans.push(Self { old: true, ..Self::over(lines, range) });
        }
        spans
    }

    pub fn keys(&self) -> Vec<LineHash> {
        sample(self.lines.iter().copied(), 2 + self.lines.len() / 12).0
    }

    /// The lines as indexes from 0.
    pub fn indexes(&self) -> Range<usize> {
        let start = self.start.saturating_sub(1) as usize;
        start..start + self.len as usize
    }

    /// The context before the span, nearest last, and after it, nearest first.
    pub fn context(&self) -> (&[LineHash], &[LineHash]) {
        self.around.split_at(self.around.len() / 2)
    }
}

impl Anchor {
    /// An anchor on a file as a whole.
    pub fn whole(path: &str, blob: Option<Oid>, text: &[u8], given: bool) -> Self {
        let sample = sample(
            lines::hashes(text).into_iter().chain(blob.map(blob_hash).filter(|_| text.is_empty())),
            6,
        );
        Self { path: path.to_owned(), blob, given, spans: Vec::new(), sample }
    }

    /// The lines that a commit added; failing that, the places of its deletions; failing
    /// that, its files. `keep` can leave out added lines.
    pub fn inferred(changes: &[FileChange], keep: impl Fn(&str, LineHash) -> bool) -> Vec<Self> {
        let additions = |change: &FileChange| {
            if change.new.is_empty() && change.old.is_empty() && change.new_blob.is_some() {
                return keep(&change.path, LineHash::BLANK)
                    .then(|| Self::whole(&change.path, change.new_blob, &[], false));
            }
            let lines = lines::list(&change.new);
            let kept = change.hunks.iter().flat_map(|hunk| {
                let prints = lines::hashes_of(lines[hunk.new.clone()].iter().copied());
                let kept = |&(_, print): &(usize, LineHash)| {
                    print == LineHash::BLANK || keep(&change.path, print)
                };
                runs(hunk.new.clone().zip(prints).filter(kept).map(|(index, _)| index))
            });
            Self::in_change(
                change,
                kept.map(|range| Span::over(&lines, range)).filter(|span| span.len > 0).collect(),
            )
        };
        let mut anchors: Vec<_> = changes.iter().filter_map(additions).collect();
        if anchors.is_empty() && changes.iter().all(|change| change.added().is_empty()) {
            anchors = Self::deletions(changes);
            anchors.retain(|anchor| keep(&anchor.path, LineHash::BLANK));
        }
        Self::bounded(anchors)
    }

    /// The place of each hunk, or the whole of a file that has none left.
    pub fn deletions(changes: &[FileChange]) -> Vec<Self> {
        let places = |change: &FileChange| {
            let lines = lines::list(&change.new);
            let hunks = change.hunks.iter().filter(|_| !lines.is_empty());
            let spans = hunks.map(|hunk| Span::over(&lines, hunk.new.start..hunk.new.start));
            Self::in_change(change, spans.collect())
                .unwrap_or_else(|| Self::whole(&change.path, change.new_blob, &change.new, false))
        };
        changes.iter().map(places).collect()
    }

    fn in_change(change: &FileChange, spans: Vec<Span>) -> Option<Self> {
        let (path, blob) = (change.path.clone(), change.new_blob);
        (!spans.is_empty()).then_some(Self { path, blob, spans, ..Self::default() })
    }

    /// Thins the fingerprints of a very large change. Line ranges are all kept.
    pub fn bounded(mut anchors: Vec<Self>) -> Vec<Self> {
        let spans = || anchors.iter().flat_map(|anchor| &anchor.spans);
        let step = spans().map(|span| span.lines.len()).sum::<usize>().div_ceil(MAX_PRINTS);
        let crowded = spans().count() > MAX_PRINTS / 20;
        for span in anchors.iter_mut().flat_map(|anchor| &mut anchor.spans) {
            if step > 1 && span.lines.len() > 2 && span.skip == 0 {
                let last = span.lines.len() - 1;
                let kept =
                    span.lines.iter().enumerate().filter(|(n, _)| n % step == 0 || *n == last);
                span.lines = LineHashes(kept.map(|(_, &print)| print).collect());
                span.skip = step as u32 - 1;
            }
            if let (true, &[_, before, after, _]) = (crowded, &span.around[..]) {
                span.around = LineHashes(vec![before, after]);
            }
        }
        anchors
    }

    /// The lines that the anchor's own commit added.
    pub fn own_lines(&self) -> impl Iterator<Item = LineHash> {
        self.spans.iter().filter(|span| !span.old).flat_map(|span| span.lines.iter().copied())
    }

    /// Whether the path stays inside a repository.
    pub fn has_safe_path(&self) -> bool {
        let unsafe_part = |part: &str| {
            matches!(part, "" | "." | "..") || (cfg!(windows) && part.contains([':', '\\']))
        };
        self.path.is_empty() || !self.path.split('/').any(unsafe_part)
    }

    /// The places as they stood when the anchor was made.
    pub fn targets(&self) -> Vec<Target> {
        let lines = self.spans.iter().filter(|span| span.len > 0).map(|span| Target {
            path: self.path.clone(),
            lines: Some(LineRange {
                start: span.start,
                end: span.start.saturating_add(span.len - 1),
            }),
        });
        let lines: Vec<_> = lines.collect();
        if lines.is_empty() { vec![Target::whole(&self.path)] } else { lines }
    }
}

/// Stands for the contents of a file that has no lines.
pub fn blob_hash(blob: Oid) -> LineHash {
    LineHash::of_squeezed(blob.to_string().as_bytes())
}

/// Joins ascending numbers into ranges.
pub fn runs(indexes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    merged(indexes.into_iter().map(|index| index..index + 1))
}

/// Sorts ranges, and joins those that meet.
pub fn joined(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort_by_key(|range| range.start);
    merged(ranges.into_iter())
}

fn merged(ascending: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for range in ascending {
        match runs.last_mut() {
            Some(run) if run.end >= range.start => run.end = run.end.max(range.end),
            _ => runs.push(range),
        }
    }
    runs
}
