//! Removes secrets from text before it is stored.
//!
//! This runs on every record, so it compiles no regular expression. Each finder looks a bounded
//! distance from its cue, or skips what it has read, which keeps the time linear.

mod homes;
mod keys;
mod languages;
mod logins;
mod named;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod value;

use std::borrow::Cow;
use std::ops::Range;

/// Stands where a secret was.
pub const MARK: &str = "[redacted]";

/// Byte ranges to replace. They may overlap.
type Spans = Vec<Range<usize>>;

/// The text with each secret replaced. Redacting twice changes nothing more.
pub fn redact(text: &str) -> Cow<'_, str> {
    // A replacement can uncover a cue, as where two secrets are glued together.
    const PASSES: usize = 8;
    let mut text = Cow::Borrowed(text);
    for _ in 0..PASSES {
        let changed = replaced(&text, secrets(&text), MARK)
            .or_else(|| replaced(&text, homes::find(&text), "~"));
        match changed {
            Some(changed) => text = changed.into(),
            None => return text,
        }
    }
    // Only contrived text is still changing, and no part of it is known to be safe.
    MARK.into()
}

/// What to tell the author of these redacted lines, if there are any.
pub fn notice(lines: &[String]) -> Option<String> {
    const MOST_SHOWN: usize = 5;
    if lines.is_empty() {
        return None;
    }
    let mut notice = "the text was changed to leave out a secret or a home directory:".to_owned();
    for line in lines.iter().take(MOST_SHOWN) {
        notice += &format!("\n  {}", crate::text::shorten(line, 400));
    }
    Some(notice)
}

fn secrets(text: &str) -> Spans {
    let mut spans = Spans::new();
    let by_shape = [keys::find, tokens::find, urls::find];
    let by_context = [named::find, languages::find, tables::find, logins::find];
    for find in by_shape.into_iter().chain(by_context) {
        find(text, &mut spans);
    }
    spans
}

/// `None` if nothing changes.
fn replaced(text: &str, mut spans: Spans, with: &str) -> Option<String> {
    if spans.is_empty() {
        return None;
    }
    spans.sort_unstable_by_key(|span| span.start);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        if span.start >= done {
            result.push_str(&text[done..span.start]);
            result.push_str(with);
        }
        done = done.max(span.end);
    }
    result.push_str(&text[done..]);
    (result != text).then_some(result)
}

/// The longest start of the text whose characters all pass.
fn leading(text: &str, passes: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !passes(c)).unwrap_or(text.len())]
}

/// The start of the text, as far as a finder looks before it makes up its mind.
fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(256)]
}

/// The line up to `at`, as far back as a finder looks.
fn line_before(text: &str, at: usize) -> &str {
    let start = text.ceil_char_boundary(at.saturating_sub(200));
    text[start..at].rsplit('\n').next().unwrap_or_default()
}

/// Where a slice of `text` lies in it.
fn span_of(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// Whether a word may start after this text, which may end in an escape such as `\n` or `%3D`.
fn ends_a_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] if high.is_ascii_digit() && low.is_ascii_hexdigit() => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
