//! An editor's text, and the two ways to count in it.
//!
//! The protocol counts lines from 0, ends one at a lone carriage return too, and counts columns in
//! an agreed encoding. Git counts lines from 1, and ends them only at a line feed.

use gen_lsp_types::{Position, Range};

use crate::model::LineRange;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// UTF-16 where the editor has it, since other servers of the same buffer are likely to use that.
    pub fn among(offered: &[&str]) -> Self {
        let known = [Self::Utf16, Self::Utf8, Self::Utf32];
        known.into_iter().find(|encoding| offered.contains(&encoding.name())).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

pub struct Buffer {
    text: String,
    encoding: Encoding,
    /// The offsets at which the protocol's lines start, and those at which git's do.
    starts: Vec<usize>,
    git_starts: Vec<usize>,
}

impl Buffer {
    pub fn new(text: String, encoding: Encoding) -> Self {
        let mut buffer = Self { text, encoding, starts: Vec::new(), git_starts: Vec::new() };
        buffer.find_lines();
        buffer
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn find_lines(&mut self) {
        let bytes = self.text.as_bytes();
        for starts in [&mut self.starts, &mut self.git_starts] {
            starts.clear();
            starts.push(0);
        }
        for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            if bytes[at] == b'\n' {
                self.starts.push(at + 1);
                self.git_starts.push(at + 1);
            } else if bytes.get(at + 1) != Some(&b'\n') {
                self.starts.push(at + 1);
            }
        }
    }

    pub fn replace(&mut self, range: Range, text: &str) {
        let start = self.offset(range.start);
        let end = self.offset(range.end).max(start);
        self.text.replace_range(start..end, text);
        self.find_lines();
    }

    /// A position past the end of its line, or of the text, is at that end.
    fn offset(&self, position: Position) -> usize {
        let line = position.line as usize;
        let Some(&start) = self.starts.get(line) else { return self.text.len() };
        let end = self.starts.get(line + 1).copied().unwrap_or(self.text.len());
        let content = self.text[start..end].trim_end_matches(['\r', '\n']);
        let mut column = 0;
        for (at, character) in content.char_indices() {
            if column >= position.character as usize {
                return start + at;
            }
            column += self.encoding.width(character);
        }
        start + content.len()
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text[self.starts[line]..offset].chars();
        let column: usize = before.map(|character| self.encoding.width(character)).sum();
        Position { line: line as u32, character: column as u32 }
    }

    /// Git's lines in a range. A range that ends at the start of a line leaves that line out.
    pub fn lines_in(&self, range: Range) -> LineRange {
        let start = self.offset(range.start.min(range.end));
        let end = self.offset(range.start.max(range.end));
        let line = |offset: usize| {
            // What follows the last line feed is no line.
            let offset = offset.min(self.text.len().saturating_sub(1));
            self.git_starts.partition_point(|&start| start <= offset) as u32
        };
        LineRange { start: line(start), end: line(end.saturating_sub(1).max(start)) }
    }

    pub fn is_blank(&self, lines: LineRange) -> bool {
        let Range { start, end } = self.range_of(lines);
        self.text[self.offset(start)..self.offset(end)].trim().is_empty()
    }

    /// The range of some of git's lines, without the indentation before and the line ending after.
    pub fn range_of(&self, lines: LineRange) -> Range {
        let offset = |index: usize| self.git_starts.get(index).copied().unwrap_or(self.text.len());
        let start = offset(lines.indexes().start);
        let content = self.text[start..offset(lines.indexes().end)].trim_end_matches(['\r', '\n']);
        let indentation = content.len() - content.trim_start_matches([' ', '\t']).len();
        Range {
            start: self.position(start + indentation),
            end: self.position(start + content.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: (u32, u32), end: (u32, u32)) -> Range {
        let position = |(line, character)| Position { line, character };
        Range { start: position(start), end: position(end) }
    }

    #[test]
    fn columns_are_counted_in_the_agreed_encoding() {
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3), (Encoding::Utf32, 2)]
        {
            let mut buffer = Buffer::new("a\r\né😀x\r\n".to_owned(), encoding);
            buffer.replace(range((1, column), (1, 99)), "yz");
            assert_eq!(buffer.text(), "a\r\né😀yz\r\n");
            let second = LineRange { start: 2, end: 2 };
            assert_eq!(buffer.range_of(second), range((1, 0), (1, column + 2)));
        }
    }

    #[test]
    fn a_lone_carriage_return_ends_a_line_for_the_editor_only() {
        let buffer = Buffer::new("a\rb\n  c\n".to_owned(), Encoding::Utf16);
        let second = LineRange { start: 2, end: 2 };
        assert_eq!(buffer.lines_in(range((2, 0), (2, 0))), second);
        assert_eq!(buffer.range_of(second), range((2, 2), (2, 3)));
    }

    #[test]
    fn a_selection_has_only_lines_that_exist_and_that_it_covers() {
        let buffer = Buffer::new("a\nb\nc\n".to_owned(), Encoding::Utf16);
        assert_eq!(buffer.lines_in(range((0, 0), (2, 0))), LineRange { start: 1, end: 2 });
        assert_eq!(buffer.lines_in(range((9, 0), (1, 0))), LineRange { start: 2, end: 3 });
        assert_eq!(buffer.lines_in(range((3, 0), (3, 0))), LineRange { start: 3, end: 3 });
    }
}
