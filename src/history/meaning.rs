//! Whether an edit changed what a line means, judged without knowing its language.
//!
//! Refactorings rename, wrap and pass things on. They leave strings, numbers and conditions alone.

use memchr::memmem;

use super::tokens::{Token, tokens};
use crate::model::lines::LineHash;
use crate::track::thresholds::DISTINCTIVE;

/// A shorter string is a key or a flag, which unrelated lines have too.
const TELLING_STRING: usize = 16;

#[derive(Default)]
struct Parts<'a> {
    /// Without their quotes.
    strings: Vec<&'a [u8]>,
    operators: Vec<&'a [u8]>,
    /// Numbers and truth values.
    values: Vec<&'a [u8]>,
    names: Vec<&'a [u8]>,
}

impl<'a> Parts<'a> {
    fn of(lines: &[&'a [u8]]) -> Self {
        let mut parts = Self::default();
        for token in lines.iter().flat_map(|line| tokens(line)) {
            match token {
                Token::String(text) => parts.strings.push(text),
                Token::Operator(text) => parts.operators.push(text),
                Token::Value(text) => parts.values.push(text),
                Token::Name(text) => parts.names.push(text),
            }
        }
        parts
    }

    fn message(&self) -> Option<&'a [u8]> {
        let longest = self.strings.iter().copied().max_by_key(|string| string.len());
        longest.filter(|string| string.len() >= TELLING_STRING)
    }
}

/// Some lines, and the text of the file that they are in.
pub struct InFile<'a> {
    pub lines: &'a [&'a [u8]],
    pub text: &'a [u8],
}

pub fn has_changed(before: &InFile<'_>, after: &InFile<'_>) -> bool {
    let old = Parts::of(before.lines);
    let new = Parts::of(after.lines);
    let gained_values = only_in(&new.values, &old.values).next().is_some();
    let lost_values = only_in(&old.values, &new.values).next().is_some();
    if only_in(&new.strings, &old.strings).next().is_some() || (gained_values && lost_values) {
        return true;
    }
    // A line with a message is about that message, however it is passed on.
    if new.message().is_some() {
        return false;
    }
    if old.operators != new.operators || lost_values {
        return true;
    }
    // A name that comes or goes in several places at once was renamed, or is being passed around.
    let count = |text, name| memmem::find_iter(text, name).count();
    let mut names = only_in(&new.names, &old.names).chain(only_in(&old.names, &new.names));
    names.any(|name| count(before.text, name).abs_diff(count(after.text, name)) == 1)
}

/// Whether a line has a string that its earlier form lacks. Where they differ only in whitespace,
/// that is an edit all the same, since it changes what the program says.
pub fn has_other_string(before: &[&[u8]], after: &[u8]) -> bool {
    before != [after]
        && only_in(&Parts::of(&[after]).strings, &Parts::of(before).strings).next().is_some()
}

fn only_in<'a>(some: &[&'a [u8]], others: &[&[u8]]) -> impl Iterator<Item = &'a [u8]> {
    some.iter().copied().filter(move |word| !others.contains(word))
}

/// What a line is known by even when it moves alone: its message, or all of it if it is long.
pub fn signature(line: &[u8], hash: LineHash) -> Option<&[u8]> {
    match Parts::of(&[line]).message() {
        Some(message) => Some(message),
        None if hash.weight() >= DISTINCTIVE => Some(line.trim_ascii()),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::list;

    /// Judges the first line of two versions of a file.
    fn changed(old: &str, new: &str) -> bool {
        let old_lines = list(old.as_bytes());
        let new_lines = list(new.as_bytes());
        has_changed(
            &InFile { lines: &old_lines[..1], text: old.as_bytes() },
            &InFile { lines: &new_lines[..1], text: new.as_bytes() },
        )
    }

    #[test]
    fn another_value_condition_or_call_is_another_meaning() {
        assert!(changed("wait(timeout=5)", "wait(timeout=30)"));
        assert!(changed("if age < limit:", "if age <= limit:"));
        assert!(changed("digest = md5(body)", "digest = sha256(body)"));
        assert!(changed(
            "retry('connect to the gateway', 3)",
            "retry('connect to the gateway', 5)"
        ));
        assert!(changed("die(\"cannot read the index\")", "die(\"cannot lock the index\")"));
    }

    #[test]
    fn renaming_and_wrapping_are_not() {
        assert!(!changed("if entry.age < 60:\n  use(entry)", "if hit.age < 60:\n  use(hit)"));
        assert!(!changed("die(\"cannot read the index\");", "error(_('cannot read the index'));"));
    }
}
