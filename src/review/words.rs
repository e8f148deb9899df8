//! The words that differ between removed lines and those that take their place.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices, diff_ratio};

use super::excerpt::Line;

/// A longer replacement is new code, in which marks would say nothing.
const MOST_WORDS: usize = 600;
/// So is one that has less than this share of the old words.
const LEAST_ALIKE: f32 = 0.5;

#[derive(Default)]
pub struct ChangedWords {
    /// For each line, the bytes of its text that changed.
    marks: Vec<Vec<Range<usize>>>,
    /// Each change, as the old and the new text. Either may be empty.
    pub changes: Vec<(String, String)>,
}

struct Word {
    line: usize,
    bytes: Range<usize>,
}

impl ChangedWords {
    pub fn of(lines: &[Line]) -> Self {
        let mut found = Self { marks: vec![Vec::new(); lines.len()], changes: Vec::new() };
        let mut start = 0;
        let mut removed = None;
        for run in lines.chunk_by(|a, b| a.sign() == b.sign()) {
            let range = start..start + run.len();
            start = range.end;
            match (run[0].sign(), removed.take()) {
                ('-', _) => removed = Some(range),
                ('+', Some(removed)) => found.compare(lines, removed, range),
                _ => {}
            }
        }
        found
    }

    /// The text of the line at `index` in pieces, each with whether it changed.
    pub fn pieces<'a>(&self, index: usize, line: &'a Line) -> Vec<(&'a str, bool)> {
        let mut pieces = Vec::new();
        let mut done = 0;
        for mark in &self.marks[index] {
            pieces.push((&line.text[done..mark.start], false));
            pieces.push((&line.text[mark.clone()], true));
            done = mark.end;
        }
        pieces.push((&line.text[done..], false));
        pieces
    }

    fn compare(&mut self, lines: &[Line], removed: Range<usize>, added: Range<usize>) {
        let old = words(lines, removed);
        let new = words(lines, added);
        if old.len() + new.len() > MOST_WORDS {
            return;
        }
        let text = |word: &Word| &lines[word.line].text[word.bytes.clone()];
        let old_texts: Vec<_> = old.iter().map(text).collect();
        let new_texts: Vec<_> = new.iter().map(text).collect();
        let edits = capture_diff_slices(Algorithm::Patience, &old_texts, &new_texts);
        if diff_ratio(&edits, old.len(), new.len()) < LEAST_ALIKE {
            return;
        }
        for edit in edits.iter().filter(|edit| edit.tag() != DiffTag::Equal) {
            let before = self.mark(lines, &old[edit.old_range()]);
            let after = self.mark(lines, &new[edit.new_range()]);
            self.changes.push((before, after));
        }
    }

    /// Marks consecutive words, and returns their text.
    fn mark(&mut self, lines: &[Line], words: &[Word]) -> String {
        let mut texts = Vec::new();
        for on_line in words.chunk_by(|a, b| a.line == b.line) {
            let line = on_line[0].line;
            let bytes = on_line[0].bytes.start..on_line[on_line.len() - 1].bytes.end;
            texts.push(&lines[line].text[bytes.clone()]);
            self.marks[line].push(bytes);
        }
        texts.join(" ")
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Name,
    /// Part of an operator such as `>=` or `&&`.
    Operator,
    Other,
}

impl Class {
    fn of(character: char) -> Self {
        if character.is_alphanumeric() || character == '_' {
            Self::Name
        } else if "<>=!&|".contains(character) {
            Self::Operator
        } else {
            Self::Other
        }
    }
}

/// Each name, number, operator and other sign in some of the lines.
fn words(lines: &[Line], wanted: Range<usize>) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for line in wanted {
        let mut before = Class::Other;
        for (at, character) in lines[line].text.char_indices() {
            let class = Class::of(character);
            let end = at + character.len_utf8();
            match words.last_mut() {
                Some(word) if class == before && class != Class::Other => word.bytes.end = end,
                _ if character.is_whitespace() => {}
                _ => words.push(Word { line, bytes: at..end }),
            }
            before = class;
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(old: &str, new: &str) -> [Line; 2] {
        [
            Line { old: Some(1), new: None, text: old.into() },
            Line { old: None, new: Some(1), text: new.into() },
        ]
    }

    #[test]
    fn only_the_word_that_changed_is_marked() {
        let lines = replaced("hold(größe, minutes=10)", "  hold(größe, minutes=20)");
        let words = ChangedWords::of(&lines);
        assert_eq!(words.changes, [("10".to_owned(), "20".to_owned())]);
        let pieces = [("  hold(größe, minutes=", false), ("20", true), (")", false)];
        assert_eq!(words.pieces(1, &lines[1]), pieces);
    }

    #[test]
    fn an_operator_is_one_word() {
        let words = ChangedWords::of(&replaced("if (left.len() > 0)", "if (left.len() >= 1)"));
        assert_eq!(words.changes, [("> 0".to_owned(), ">= 1".to_owned())]);
    }

    #[test]
    fn unrelated_lines_get_no_marks() {
        assert!(
            ChangedWords::of(&replaced("return total(basket)", "import redis")).changes.is_empty()
        );
    }
}
