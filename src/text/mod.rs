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

/// The text without characters that steer a terminal or reorder what is shown.
/// Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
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
        assert_eq!(printable("a\x1b]0;x\x07\r\n\tb\u{202e}\u{9b}"), "a]0;x\n\tb");
        assert_eq!(one_line(" a\n\tb "), "a b");
    }

    #[test]
    fn shortening_respects_the_limit_and_characters() {
        assert_eq!(shorten("日本語です", 10), "日本…");
        assert_eq!(shorten("short", 5), "short");
    }
}
