//! A marked block of ours in someone else's file, whose comments start with `#`.
//!
//! The block goes at the top, so that taking it out gives back every byte, whatever the file's
//! encoding and however it ends.

use std::ops::Range;
use std::path::Path;

use miette::Result;

use crate::os::files;

/// The text with `body` as its block called `name`. The body ends in a line feed.
pub fn with(text: &[u8], name: &str, body: &str) -> Vec<u8> {
    let (open, close) = markers(name);
    let place = find(text, name).unwrap_or_else(|| top(text)..top(text));
    let block = format!("{open}\n{body}{close}\n");
    [&text[..place.start], block.as_bytes(), &text[place.end..]].concat()
}

/// The text without its block called `name`.
pub fn without(text: &[u8], name: &str) -> Vec<u8> {
    let place = find(text, name).unwrap_or_default();
    [&text[..place.start], &text[place.end..]].concat()
}

pub fn contains(text: &[u8], name: &str) -> bool {
    find(text, name).is_some()
}

/// Sets a file's block, or removes it if `body` is empty, and says whether that changed the file.
/// A file that held nothing else is removed with it.
pub fn write(path: &Path, name: &str, body: &str) -> Result<bool> {
    // The file may be a link to one that is kept elsewhere.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = files::read(path)?.unwrap_or_default();
    let new = if body.is_empty() { without(&old, name) } else { with(&old, name, body) };
    if new == old {
        return Ok(false);
    }
    if new.is_empty() { files::remove(path) } else { files::replace(path, &new) }?;
    Ok(true)
}

fn markers(name: &str) -> (String, String) {
    (format!("# >>> git-snowball {name}"), format!("# <<< git-snowball {name}"))
}

/// The first place that does not displace a byte order mark or an interpreter line.
fn top(text: &[u8]) -> usize {
    match text {
        [0xef, 0xbb, 0xbf, ..] => 3,
        [b'#', b'!', ..] => memchr::memchr(b'\n', text).map_or(0, |end| end + 1),
        _ => 0,
    }
}

fn find(text: &[u8], name: &str) -> Option<Range<usize>> {
    let (open, close) = markers(name);
    let (mut at, mut start) = (top(text), None);
    for line in text[at..].split_inclusive(|&byte| byte == b'\n') {
        if line.trim_ascii() == open.as_bytes() {
            start = Some(at);
        }
        at += line.len();
        if let Some(start) = start.filter(|_| line.trim_ascii() == close.as_bytes()) {
            return Some(start..at);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_the_block_out_gives_back_every_byte() {
        let texts: [&[u8]; 6] =
            [b"", b"a", b"a\r\nb\r\n", b"\xef\xbb\xbfa\n", b"#!/bin/sh\nexit", b"caf\xe9\n\n"];
        for text in texts {
            let once = with(text, "x", "one\n");
            assert!(contains(&once, "x") && !contains(&once, "y"));
            assert_eq!(with(&with(text, "x", "two\n"), "x", "one\n"), once);
            assert_eq!(without(&once, "x"), text);
        }
    }

    #[test]
    fn a_block_is_found_after_the_file_was_saved_with_crlf() {
        let saved = String::from_utf8(with(b"a\n", "x", "one\n")).unwrap().replace('\n', "\r\n");
        assert_eq!(without(saved.as_bytes(), "x"), b"a\r\n");
    }
}
