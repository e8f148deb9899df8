//! Text as the check searches it: words, each knowing its statement and whether it is meant.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::text::terms::{each_word, stem};

#[derive(Clone, Debug, Default)]
pub struct Words {
    /// Lower-cased, without blanks, `_` and `-`, so that `local_storage` is `localStorage`.
    squeezed: String,
    pub list: Vec<Word>,
    by_stem: HashMap<Arc<str>, Vec<usize>>,
    /// By the first bytes from each word's start on, so that finding a phrase takes no scan.
    by_opening: HashMap<Opening, Vec<usize>>,
}

type Opening = [u8; 2];

/// Words and symbols to look for, squeezed as text is.
#[derive(Debug)]
pub struct Phrase {
    text: String,
    /// How many symbols come before its first word.
    lead: usize,
}

impl Phrase {
    pub fn new(text: &str) -> Self {
        let text = text.replace([' ', '_', '-'], "");
        Self { lead: text.bytes().take_while(u8::is_ascii_punctuation).count(), text }
    }

    /// Whether it has this squeezed text, and more.
    pub fn has_part(&self, part: &str) -> bool {
        self.text.len() > part.len() && self.text.contains(part)
    }

    pub fn without_lead(&self) -> &[u8] {
        &self.text.as_bytes()[self.lead..]
    }
}

fn opening(text: &str, at: usize) -> Option<Opening> {
    text.as_bytes().get(at..)?.first_chunk().copied()
}

#[derive(Clone, Debug)]
pub struct Word {
    span: Range<usize>,
    pub stem: Arc<str>,
    /// The number of its statement: a line of code, or a sentence.
    pub statement: usize,
    pub mood: Mood,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mood {
    /// Used or asked for.
    Affirmed,
    /// Switched off or turned down.
    Refused,
    /// Only talked about.
    Mentioned,
}

impl Words {
    /// Adds a statement, and returns the indexes of its words.
    pub fn push(&mut self, text: &str, statement: usize) -> Range<usize> {
        let first = self.list.len();
        let is_symbol = |c: char| c.is_ascii_punctuation() && !matches!(c, '_' | '-');
        for piece in text.split_inclusive(is_symbol) {
            each_word(piece, |word| {
                let (start, stem) = (self.squeezed.len(), shared_stem(word));
                self.squeezed.push_str(word);
                match self.by_stem.get_mut(&stem) {
                    Some(places) => places.push(self.list.len()),
                    None => _ = self.by_stem.insert(Arc::clone(&stem), vec![self.list.len()]),
                }
                let span = start..self.squeezed.len();
                self.list.push(Word { span, stem, statement, mood: Mood::Affirmed });
            });
            self.squeezed.extend(piece.chars().next_back().filter(|&c| is_symbol(c)));
        }
        self.squeezed.push('\n');
        for (index, word) in self.list.iter().enumerate().skip(first) {
            let opening = opening(&self.squeezed, word.span.start).expect("a line feed follows");
            self.by_opening.entry(opening).or_default().push(index);
        }
        first..self.list.len()
    }

    /// The word as it is spelled, in lower case.
    pub fn spelling(&self, index: usize) -> &str {
        &self.squeezed[self.list[index].span.clone()]
    }

    /// All the text from the word's start on.
    pub fn onward(&self, index: usize) -> &[u8] {
        &self.squeezed.as_bytes()[self.list[index].span.start..]
    }

    /// A run of words with the symbols between them.
    pub fn spelling_of(&self, run: Range<usize>) -> &str {
        &self.squeezed[self.list[run.start].span.start..self.list[run.end - 1].span.end]
    }

    /// The symbols between the word and the next one.
    pub fn symbols_after(&self, index: usize) -> &str {
        let end = self.list.get(index + 1).map_or(self.squeezed.len(), |next| next.span.start);
        &self.squeezed[self.list[index].span.end..end]
    }

    pub fn with_stem(&self, stem: &str) -> &[usize] {
        self.by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The words of each place that spells the phrase, however it is spaced, cased or inflected.
    pub fn with_phrase(&self, phrase: &Phrase) -> impl Iterator<Item = Range<usize>> {
        let Phrase { text, lead } = phrase;
        let starts = opening(text, *lead).and_then(|opening| self.by_opening.get(&opening));
        starts.into_iter().flatten().filter_map(move |&first| {
            let start = self.list[first].span.start.checked_sub(*lead)?;
            self.squeezed.as_bytes()[start..].starts_with(text.as_bytes()).then_some(())?;
            let end = start + text.len();
            let after = self.list.partition_point(|word| word.span.start < end);
            let ending = self.squeezed.get(end..self.list[after - 1].span.end).unwrap_or_default();
            let is_inflected = text.len() > 2 && ["s", "es", "ed", "ing", "ly"].contains(&ending);
            let is_whole =
                ending.is_empty() || (is_inflected && (text.as_str(), ending) != ("http", "s"));
            is_whole.then_some(first..after)
        })
    }
}

/// Code repeats a few thousand words, and stemming one costs more than all else that is done with it.
fn shared_stem(word: &str) -> Arc<str> {
    const MOST_KEPT: usize = 1 << 16;
    thread_local! {
        static STEMS: RefCell<HashMap<Box<str>, Arc<str>>> = RefCell::default();
    }
    STEMS.with_borrow_mut(|stems| {
        if let Some(known) = stems.get(word) {
            return Arc::clone(known);
        }
        if stems.len() == MOST_KEPT {
            stems.clear();
        }
        let stem = stem(numeral(word).unwrap_or(word).to_owned()).into();
        Arc::clone(stems.entry(word.into()).or_insert(stem))
    })
}

fn numeral(word: &str) -> Option<&'static str> {
    const NAMES: [&str; 9] =
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    const DIGITS: [&str; 9] = ["2", "3", "4", "5", "6", "7", "8", "9", "10"];
    NAMES.iter().position(|name| *name == word).map(|index| DIGITS[index])
}

/// Whether the word is among the space-separated ones.
pub fn among(word: &str, list: &str) -> bool {
    let (word, list) = (word.as_bytes(), list.as_bytes());
    let stands_at = |at: usize| {
        (at == 0 || list[at - 1] == b' ')
            && list[at..].strip_prefix(word).is_some_and(|rest| matches!(rest, [] | [b' ', ..]))
    };
    word.first().is_some_and(|&first| memchr::memchr_iter(first, list).any(stands_at))
}
