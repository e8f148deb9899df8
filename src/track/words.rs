//! Follows lines word by word through a hunk that replaced them.

use std::ops::RangeInclusive;

use super::similarity::Share;
use super::thresholds::MOST_WORDS;
use super::{Evidence, diff};
use crate::model::lines::LineHash;

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a [u8],
    line: usize,
}

/// The words of one side of a hunk.
struct Side<'a> {
    words: Vec<Word<'a>>,
    /// By line: the length of its words, and whether the other side lacks one of them.
    sizes: Vec<u64>,
    is_edited: Vec<bool>,
}

impl<'a> Side<'a> {
    fn new(lines: &[&'a [u8]]) -> Self {
        let words = words(lines);
        let mut sizes = vec![0; lines.len()];
        for word in &words {
            sizes[word.line] += word.text.len() as u64;
        }
        Self { words, sizes, is_edited: vec![false; lines.len()] }
    }

    fn texts(&self) -> Vec<&'a [u8]> {
        self.words.iter().map(|word| word.text).collect()
    }

    fn mark_edited(&mut self, words: std::ops::Range<usize>) {
        for word in &self.words[words] {
            self.is_edited[word.line] = true;
        }
    }

    /// Words that came or went right beside some lines may be part of the same statement.
    fn has_edit_at_or_beside(&self, lines: &RangeInclusive<usize>) -> bool {
        let end = self.is_edited.len().min(lines.end() + 2);
        self.is_edited[lines.start().saturating_sub(1)..end].contains(&true)
    }
}

/// An old and a new line that have words in common, and the length of those.
struct Pair {
    from: usize,
    to: usize,
    shared: u64,
}

/// Which old line each new line descends from, as indexes of both: rewrapped if only the line
/// breaks moved, and edited if they share most of their words.
pub fn descent(old_lines: &[&[u8]], new_lines: &[&[u8]]) -> Vec<(usize, usize, Evidence)> {
    let mut old = Side::new(old_lines);
    let mut new = Side::new(new_lines);
    if old.words.len() + new.words.len() > MOST_WORDS {
        return Vec::new();
    }
    let hunks = diff::between(&old.texts(), &new.texts());
    for hunk in &hunks {
        old.mark_edited(hunk.old.clone());
        new.mark_edited(hunk.new.clone());
    }
    let mut pairs: Vec<Pair> = Vec::new();
    for (from, to) in diff::unchanged(&hunks, old.words.len()) {
        let shared = old.words[from].text.len() as u64;
        let pair = Pair { from: old.words[from].line, to: new.words[to].line, shared };
        match pairs.last_mut() {
            Some(last) if last.from == pair.from && last.to == pair.to => last.shared += shared,
            _ => pairs.push(pair),
        }
    }

    let mut descent = Vec::new();
    // A group is a statement: lines that are joined by the words that they share.
    for group in pairs.chunk_by(|one, next| one.from == next.from || one.to == next.to) {
        let last = &group[group.len() - 1];
        let olds = group[0].from..=last.from;
        let news = group[0].to..=last.to;
        if group.len() > 1 && !old.has_edit_at_or_beside(&olds) && !new.has_edit_at_or_beside(&news)
        {
            descent.extend(group.iter().map(|pair| (pair.from, pair.to, Evidence::Rewrapped)));
            // A closing bracket on a line of its own has no words, and belongs to the lines above.
            let lines = (group[0].to..new_lines.len())
                .take_while(|&to| to <= last.to || new.sizes[to] == 0);
            let closers =
                lines.filter(|&to| new.sizes[to] == 0 && !new_lines[to].trim_ascii().is_empty());
            descent.extend(closers.map(|to| (last.from, to, Evidence::Rewrapped)));
            continue;
        }
        let shared: u64 = group.iter().map(|pair| pair.shared).sum();
        let old_size: u64 = old.sizes[olds].iter().sum();
        let new_size: u64 = new.sizes[news].iter().sum();
        let is_alike = Share::new(shared, old_size.min(new_size)).is_most()
            && Share::new(shared, old_size.max(new_size)).is_some();
        for pair in group {
            let shorter = old.sizes[pair.from].min(new.sizes[pair.to]);
            if is_alike && Share::new(pair.shared, shorter).is_some() {
                descent.push((pair.from, pair.to, Evidence::Edited));
            }
        }
    }
    descent
}

/// The hashes of the words of some lines, which most formatters leave as they are.
pub fn hashes(lines: &[&[u8]]) -> Vec<LineHash> {
    words(lines).iter().map(|word| LineHash::of_squeezed(word.text)).collect()
}

/// The lines of a file that have exactly these words: of several such places, the nearest to a line.
pub fn find(file: &[&[u8]], wanted: &[LineHash], near: usize) -> Option<std::ops::Range<usize>> {
    if wanted.is_empty() {
        return None;
    }
    let words = words(file);
    let hashes: Vec<_> = words.iter().map(|word| LineHash::of_squeezed(word.text)).collect();
    let starts = hashes.windows(wanted.len()).enumerate().filter(|(_, window)| *window == wanted);
    let places = starts.map(|(at, _)| words[at].line..words[at + wanted.len() - 1].line + 1);
    places.min_by_key(|lines| lines.start.abs_diff(near))
}

/// The words and operators of the lines, without what a formatter adds or moves: brackets,
/// commas, quotes and comment marks.
fn words<'a>(lines: &[&'a [u8]]) -> Vec<Word<'a>> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let mut words = Vec::new();
    for (line, text) in lines.iter().enumerate() {
        let mut text = text.trim_ascii();
        let marks = text.iter().take_while(|byte| b"/#*!>-".contains(byte)).count();
        if text.get(marks).is_none_or(u8::is_ascii_whitespace) {
            text = &text[marks..];
        }
        for piece in text.chunk_by(|&one, &next| is_letter(one) && is_letter(next)) {
            if piece[0] > b' ' && !b"(){}[],;'\"\\".contains(&piece[0]) {
                words.push(Word { text: piece, line });
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::list;

    fn follow(old: &str, new: &str) -> Vec<(usize, usize, Evidence)> {
        descent(&list(old.as_bytes()), &list(new.as_bytes()))
    }

    #[test]
    fn a_call_spread_over_lines_is_the_same_call() {
        let found = follow("send(host, port)\n", "send(\n    host,\n    port,\n)\n");
        assert_eq!(found, [0, 1, 2, 3].map(|line| (0, line, Evidence::Rewrapped)));
    }

    #[test]
    fn an_edit_is_edited_and_other_code_is_neither() {
        assert_eq!(follow("timeout = 30\n", "timeout = 45\n"), [(0, 0, Evidence::Edited)]);
        assert_eq!(follow("timeout = 30\n", "print(report)\n"), []);
    }

    #[test]
    fn words_are_found_as_a_formatter_left_them() {
        let wanted = hashes(&list(b"post('/pay', body)\n"));
        assert_eq!(
            find(&list(b"open();\npost(\n  \"/pay\",\n  body,\n);\n"), &wanted, 0),
            Some(1..4)
        );
    }
}
