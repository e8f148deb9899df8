//! Where in a file a decision applies, told by fingerprints and never by a copy of the file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::lines::{LineHash, LineHashes};
use super::{Decision, LineRange, Oid, Target};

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
    /// Only while the record is pending: the hashes of its words, to know it after a formatter.
    #[serde(default, skip_serializing_if = "LineHashes::is_empty")]
    pub words: LineHashes,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Span {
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
    /// Whether it was given for a folder, or for a deleted file.
    pub fn has_no_file(&self) -> bool {
        self.given && self.blob.is_none()
    }

    /// The lines that the anchor's own commit added.
    pub fn own_lines(&self) -> impl Iterator<Item = LineHash> {
        self.spans.iter().filter(|span| !span.old).flat_map(|span| span.lines.iter().copied())
    }

    /// How many lines it claims.
    pub fn line_count(&self) -> u32 {
        self.spans.iter().fold(0, |count, span| count.saturating_add(span.len))
    }

    /// Whether it alone has too many inferred lines for its decision to be narrow on them.
    pub fn is_broad(&self) -> bool {
        !self.given && self.line_count() > Decision::MOST_NARROW_LINES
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

/// Joins ascending indexes of a file's lines into ranges, which may have blank lines within.
pub fn runs_over_blanks(
    lines: impl IntoIterator<Item = usize>,
    file: &[LineHash],
) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for line in lines {
        match runs.last_mut() {
            Some(run) if (run.end..line).all(|at| file[at] == LineHash::BLANK) => {
                run.end = line + 1
            }
            _ => runs.push(line..line + 1),
        }
    }
    runs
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
