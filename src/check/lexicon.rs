//! Other words for well-known options, and how they look in code. The entries are in `lexicon.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use super::words::{Phrase, Words};

#[derive(Debug)]
pub struct Concept {
    pub names: Vec<&'static str>,
    pub signs: Vec<&'static str>,
    /// The names, then the signs.
    pub phrases: Vec<Phrase>,
    /// Whether it has so many uses that a change must also be on the decision's subject.
    pub is_everyday: bool,
}

pub fn concepts() -> impl Iterator<Item = &'static Concept> {
    static CONCEPTS: LazyLock<Vec<Concept>> = LazyLock::new(|| {
        let lines = include_str!("lexicon.txt").lines();
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(Concept::parse)
            .collect()
    });
    CONCEPTS.iter()
}

impl Concept {
    fn parse(entry: &'static str) -> Self {
        let (names, signs) = entry.split_once(" => ").unwrap_or((entry, ""));
        let names: Vec<_> = names.trim_start_matches("~ ").split(", ").collect();
        let signs: Vec<_> = signs.split_terminator(", ").collect();
        let phrases = names.iter().chain(&signs).map(|text| Phrase::new(text)).collect();
        Self { names, signs, phrases, is_everyday: entry.starts_with('~') }
    }

    /// Where the words name it.
    pub fn mentions(&self, words: &Words) -> impl Iterator<Item = Range<usize>> {
        self.phrases[..self.names.len()].iter().flat_map(|name| words.with_phrase(name))
    }

    /// Where the words name it or show it in use.
    pub fn places(&self, words: &Words) -> impl Iterator<Item = Range<usize>> {
        self.phrases.iter().flat_map(|phrase| words.with_phrase(phrase))
    }
}
