//! Prose: its words, its Markdown, and keeping other people's text inert. Pure: no I/O.

pub mod bm25;
pub mod comments;
pub mod distinctive;
pub mod html;
pub mod markdown;
pub mod postings;
pub mod sentences;
pub mod terms;
pub mod vocabulary;

use std::borrow::Cow;

use anstream::adapter::strip_str;

/// The text without escape sequences, such as colour codes, and without other characters that
/// steer a terminal or reorder what is shown. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return printable_code(text);
    }
    // Line by line, since a sequence that is never closed would take all the rest.
    let lines: Vec<_> = text.split('\n').map(|line| strip_str(line).to_string()).collect();
    printable_code(&lines.join("\n")).into_owned().into()
}

/// As [`printable`], but only the control character of an escape sequence goes. A sequence can
/// enclose any text, and a reader of code must see all of it.
pub fn printable_code(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    // Without a branch per byte, since nearly all text is plain.
    let is_plain = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\t'));
    if !is_plain && text.contains(steers) { text.replace(steers, "").into() } else { text.into() }
}

/// The text as one printable line.
pub fn one_line(text: &str) -> String {
    let text = printable(text);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `bytes` of the text, ending in an ellipsis if it was cut.
pub fn shorten(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let end = text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()));
    format!("{}…", text[..end].trim_end()).into()
}

/// "1 decision", "2 decisions".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_go_and_layout_stays() {
        let text = "a\x1b]0;x\x07\r\n\tb\u{202e}\u{9b}";
        assert_eq!(printable(text), "a\n\tb");
        assert_eq!(printable_code(text), "a]0;x\n\tb");
        assert_eq!(one_line(" a\n\tb "), "a b");
    }

    #[test]
    fn escape_sequences_go_whole_and_end_with_their_line() {
        assert_eq!(printable("\x1b[1;32m日本\x1b[0m [32m"), "日本 [32m");
        assert_eq!(printable("\x1b]8;;https://a.example\x1b\\link\x1b]8;;\x1b\\"), "link");
        assert_eq!(printable("one\x1b]never closed\ntwo\x1b\nthree"), "one\ntwo\nthree");
    }

    #[test]
    fn shortening_respects_the_limit_and_characters() {
        assert_eq!(shorten("日本語です", 10), "日本…");
        assert_eq!(shorten("short", 5), "short");
    }
}
