//! The parts of a diff that a decision is about.

use std::ops::Range;

use bstr::ByteSlice;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::model::anchor::joined;
use crate::model::{FileChange, lines};
use crate::text::{printable_code, shorten};

const CONTEXT_LINES: usize = 2;
/// What is kept for a page, which can fold it.
const MOST_LINES: usize = 400;
const MOST_EXCERPTS: usize = 60;
/// What any other format shows.
const BRIEF_LINES: usize = 40;
const BRIEF_EXCERPTS: usize = 6;
/// After more removed lines than this, the new code is a hunk of its own, so that it is seen.
const LONG_REMOVAL: usize = 16;
const LONGEST_LINE: usize = 300;

/// Which version of a file some line numbers refer to.
#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// The hunks to show beside a decision. As JSON they are [`Excerpts::brief`].
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Excerpts {
    pub hunks: Vec<Excerpt>,
    /// How many more there are.
    pub more_hunks: usize,
}

/// Consecutive lines of a unified diff.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Excerpt {
    pub path: String,
    pub lines: Vec<Line>,
    pub more_lines: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    /// Counted from 1. An added line has no old number, and a removed one no new number.
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub text: String,
}

impl Line {
    pub fn sign(&self) -> char {
        match (self.old, self.new) {
            (None, _) => '+',
            (_, None) => '-',
            _ => ' ',
        }
    }

    pub fn number(&self) -> usize {
        self.new.or(self.old).unwrap_or_default()
    }
}

impl Excerpt {
    /// As `PATH:LINE`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path, self.lines.first().map_or(1, Line::number))
    }

    /// As [`Excerpt::place`], but for its first added line, or else its first removed one.
    pub fn changed_place(&self) -> String {
        let first = |sign| self.lines.iter().find(|line| line.sign() == sign);
        match first('+').or_else(|| first('-')) {
            Some(line) => format!("{}:{}", self.path, line.number()),
            None => self.place(),
        }
    }
}

/// A line of the diff, by its indexes in the two versions.
struct Row {
    old: Option<usize>,
    new: Option<usize>,
    wanted: bool,
}

impl Excerpts {
    /// Adds the lines in `ranges`, with those that they replaced or that replaced them.
    /// An empty range is the place of a deletion.
    pub fn add(&mut self, change: &FileChange, side: Side, ranges: &[Range<usize>]) {
        let rows = rows(change, side, ranges);
        for window in windows(&rows).into_iter().flat_map(|window| apart(&rows, window)) {
            if self.hunks.len() == MOST_EXCERPTS {
                self.more_hunks += 1;
                continue;
            }
            self.hunks.push(Excerpt {
                path: change.path.clone(),
                more_lines: window.len().saturating_sub(MOST_LINES),
                lines: with_text(change, &rows[window]),
            });
        }
    }

    /// The first `number` hunks, and the others. If the first ones would all be old code, the
    /// last of them gives way to the first that has new code.
    pub fn split(&self, number: usize) -> (Vec<&Excerpt>, Vec<&Excerpt>) {
        let mut first: Vec<_> = self.hunks.iter().collect();
        let adds = |hunk: &&Excerpt| hunk.lines.iter().any(|line| line.sign() == '+');
        if let Some(new_code) = first.iter().position(adds).filter(|&at| at >= number) {
            first[number - 1..=new_code].rotate_right(1);
        }
        let rest = first.split_off(number.min(first.len()));
        (first, rest)
    }

    /// As much as suits a terminal or a comment.
    pub fn brief(&self) -> Self {
        let (first, rest) = self.split(BRIEF_EXCERPTS);
        let cut = |hunk: &Excerpt| Excerpt {
            path: hunk.path.clone(),
            lines: hunk.lines.iter().take(BRIEF_LINES).cloned().collect(),
            more_lines: hunk.more_lines + hunk.lines.len().saturating_sub(BRIEF_LINES),
        };
        Self {
            hunks: first.into_iter().map(cut).collect(),
            more_hunks: self.more_hunks + rest.len(),
        }
    }
}

impl Serialize for Excerpts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let brief = self.brief();
        let mut fields = serializer.serialize_struct("Excerpts", 2)?;
        fields.serialize_field("hunks", &brief.hunks)?;
        fields.serialize_field("more_hunks", &brief.more_hunks)?;
        fields.end()
    }
}

/// The window in parts, cut wherever new code follows a long removal.
fn apart(rows: &[Row], window: Range<usize>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = window.start;
    let mut removed = 0;
    for at in window.clone() {
        if rows[at].old.is_none() && removed > LONG_REMOVAL {
            parts.push(start..at);
            start = at;
        }
        removed = if rows[at].new.is_none() { removed + 1 } else { 0 };
    }
    parts.push(start..window.end);
    parts
}

/// The first of some consecutive rows.
fn with_text(change: &FileChange, rows: &[Row]) -> Vec<Line> {
    let from = |text, first: Option<usize>| lines::split(lines::skip(text, first.unwrap_or(0)));
    let mut old = from(&change.old, rows.iter().find_map(|row| row.old));
    let mut new = from(&change.new, rows.iter().find_map(|row| row.new));
    let line = |row: &Row| {
        let (old, new) = (row.old.and_then(|_| old.next()), row.new.and_then(|_| new.next()));
        let text = new.or(old).unwrap_or_default().trim_ascii_end().to_str_lossy();
        let text = printable_code(&shorten(&text, LONGEST_LINE)).into_owned();
        Line { old: row.old.map(|at| at + 1), new: row.new.map(|at| at + 1), text }
    };
    rows.iter().take(MOST_LINES).map(line).collect()
}

/// The rows of the diff, less the unchanged ones that no window can reach.
fn rows(change: &FileChange, side: Side, ranges: &[Range<usize>]) -> Vec<Row> {
    const REACH: usize = CONTEXT_LINES + 1;
    let mut starts: Vec<_> = ranges.iter().map(|range| range.start).collect();
    starts.sort_unstable();
    let inside = joined(ranges.iter().filter(|range| !range.is_empty()).cloned());
    let from = |line: usize| &inside[inside.partition_point(|range| range.end <= line)..];
    let holds = |line: usize| from(line).first().is_some_and(|range| range.start <= line);
    let own = |old, new| if matches!(side, Side::Old) { old } else { new };
    let row = |old: Option<usize>, new: Option<usize>, otherwise: bool| Row {
        old,
        new,
        wanted: own(old, new).map_or(otherwise, holds),
    };
    let kept = |old: usize, new: Range<usize>| {
        let (first, length) = (own(Some(old), Some(new.start)).unwrap_or(0), new.len());
        let within = from(first).iter().take_while(|range| range.start < first + length);
        let within = within.map(|range| range.start.saturating_sub(first)..range.end - first);
        let near = within.chain([0..0, length..length]).map(|range| {
            range.start.saturating_sub(REACH)..range.end.saturating_add(REACH).min(length)
        });
        let near = joined(near).into_iter().flatten();
        near.map(move |at| row(Some(old + at), Some(new.start + at), false))
    };
    let (mut rows, mut old, mut new) = (Vec::new(), 0, 0);
    for hunk in &change.hunks {
        rows.extend(kept(old, new..hunk.new.start));
        let own = if matches!(side, Side::Old) { &hunk.old } else { &hunk.new };
        let touched = own.clone().any(holds)
            || own.is_empty()
                && (holds(own.start) && holds(own.start.wrapping_sub(1))
                    || starts.binary_search(&own.start).is_ok());
        rows.extend(hunk.old.clone().map(|old| row(Some(old), None, touched)));
        rows.extend(hunk.new.clone().map(|new| row(None, Some(new), touched)));
        (old, new) = (hunk.old.end, hunk.new.end);
    }
    rows.extend(kept(old, new..lines::count(&change.new)));
    rows
}

/// The runs of wanted rows, with their context, joined where they meet.
fn windows(rows: &[Row]) -> Vec<Range<usize>> {
    let wanted = (0..rows.len()).filter(|&at| rows[at].wanted);
    joined(
        wanted.map(|at| at.saturating_sub(CONTEXT_LINES)..rows.len().min(at + 1 + CONTEXT_LINES)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(lines: Range<usize>) -> String {
        lines.map(|number| format!("line {number}\n")).collect()
    }

    fn shown(old: &str, new: &str, side: Side, range: Range<usize>) -> Vec<String> {
        let change = FileChange { old: old.into(), new: new.into(), ..FileChange::default() };
        let mut excerpts = Excerpts::default();
        excerpts.add(&change.with_hunks(), side, &[range]);
        let lines = excerpts.hunks.iter().flat_map(|hunk| &hunk.lines);
        lines.map(|line| format!("{}{}", line.sign(), line.text)).collect()
    }

    #[test]
    fn only_the_hunk_at_the_lines_is_shown() {
        let old = numbered(0..30);
        let new = old.replace("line 5\n", "five\r\n").replace("line 20\n", "twenty\n");
        let expected = [" line 3", " line 4", "-line 5", "+five", " line 6", " line 7"];
        assert_eq!(shown(&old, &new, Side::New, 5..6), expected);
        assert_eq!(shown(&old, &new, Side::Old, 5..6), expected);
    }

    #[test]
    fn a_large_hunk_is_cut_to_the_lines() {
        let lines = shown("", &numbered(0..500), Side::New, 200..201);
        assert_eq!(lines, ["+line 198", "+line 199", "+line 200", "+line 201", "+line 202"]);
        assert_eq!(shown("", &numbered(0..500), Side::New, 0..usize::MAX).len(), MOST_LINES);
    }

    #[test]
    fn a_long_rewrite_shows_its_new_code_even_in_brief() {
        let change = FileChange {
            old: numbered(0..900).into(),
            new: b"new\n".into(),
            ..FileChange::default()
        };
        let change = change.with_hunks();
        let scattered: Vec<_> = (0..10).map(|at| at * 20..at * 20 + 1).collect();
        for ranges in [&[Range { start: 0, end: 900 }], &scattered[..]] {
            let mut excerpts = Excerpts::default();
            excerpts.add(&change, Side::Old, ranges);
            let brief = excerpts.brief();
            assert!(brief.hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.text == "new"));
        }
    }

    #[test]
    fn the_place_of_a_deletion_shows_what_went() {
        assert_eq!(shown("a\nb\nc\n", "a\nc\n", Side::New, 1..1), [" a", "-b", " c"]);
    }
}
