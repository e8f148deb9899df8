//! Other words for well-known options, and how they look in code. The entries are in `lexicon.txt`.

use std::ops::Range;

use super::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Concept {
    names: &'static str,
    signs: &'static str,
    /// Whether it has so many uses that a change must also be on the decision's subject.
    pub is_everyday: bool,
}

pub fn concepts() -> impl Iterator<Item = Concept> {
    let entries = include_str!("lexicon.txt").lines();
    entries.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|entry| {
        let (names, signs) = entry.split_once(" => ").unwrap_or((entry, ""));
        Concept {
            names: names.trim_start_matches("~ "),
            signs,
            is_everyday: entry.starts_with('~'),
        }
    })
}

impl Concept {
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.names.split(", ")
    }

    pub fn has_sign(self, word: &str) -> bool {
        self.signs.contains(word) && self.signs.split(", ").any(|sign| sign == word)
    }

    /// Where the words name it or show it in use.
    pub fn places(self, words: &Words) -> Vec<Range<usize>> {
        let phrases = self.names().chain(self.signs.split(", "));
        phrases.flat_map(|phrase| words.with_phrase(phrase)).collect()
    }
}
