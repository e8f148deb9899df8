//! An index of words: for each term, the documents that use it.
//!
//! Documents are numbered, and a block is a run of those numbers. That bounds both the memory for
//! building and the bytes that one more document rewrites. SQLite's own full-text search took ten
//! times as long to ask, since it gives a row for each use of a word.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64;

use super::terms::terms;

/// A block has no more documents than this.
pub const MOST_IN_A_BLOCK: u32 = 1 << 14;
const IN_HEADING: u16 = 1 << 15;

/// What a piece of text is to its document.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// A use here counts as three.
    Title,
    Heading,
    Prose,
}

/// One document's use of one term.
#[derive(Clone, Copy, Default)]
pub struct Posting {
    /// The document's number within its block.
    pub place: u16,
    pub count: u8,
    /// It is in the title or another heading.
    pub is_in_heading: bool,
    /// How many terms the document has.
    pub length: u16,
}

impl Posting {
    pub const BYTES: usize = 5;

    pub fn all_in(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<{ Self::BYTES }>().0.iter().map(|bytes| {
            let place = u16::from_le_bytes([bytes[0], bytes[1]]);
            Self {
                place: place % MOST_IN_A_BLOCK as u16,
                count: bytes[2],
                is_in_heading: place & IN_HEADING != 0,
                length: u16::from_le_bytes([bytes[3], bytes[4]]),
            }
        })
    }

    pub fn append_to(self, bytes: &mut Vec<u8>) {
        let mark = if self.is_in_heading { IN_HEADING } else { 0 };
        bytes.extend((self.place | mark).to_le_bytes());
        bytes.push(self.count);
        bytes.extend(self.length.to_le_bytes());
    }
}

/// The postings of some documents of one block.
#[derive(Default)]
pub struct Block {
    pub postings: IndexMap<String, Vec<u8>>,
    /// By the hash of a word, its part of `terms`. Stemming is slow, and most words recur.
    words: HashMap<u64, Range<u32>>,
    /// Indexes into `postings`.
    terms: Vec<usize>,
    /// By term, its use in the document at hand.
    uses: Vec<Posting>,
    /// The terms of that document, with repeats.
    used: Vec<usize>,
}

impl Block {
    /// Adds a document, and returns its length.
    pub fn add<'a>(&mut self, place: u16, parts: impl IntoIterator<Item = (&'a str, Part)>) -> u16 {
        for (text, part) in parts {
            self.count(text, part);
        }
        let length = u16::try_from(self.used.len()).unwrap_or(u16::MAX);
        for term in self.used.drain(..) {
            let posting = std::mem::take(&mut self.uses[term]);
            if posting.count > 0 {
                Posting { place, length, ..posting }.append_to(&mut self.postings[term]);
            }
        }
        length
    }

    fn count(&mut self, text: &str, part: Part) {
        let weight = if part == Part::Title { 3 } else { 1 };
        let is_break = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '\'';
        for word in text.split(is_break).filter(|word| !word.is_empty()) {
            let hash = xxh3_64(word.as_bytes());
            let known = match self.words.get(&hash) {
                Some(known) => known.clone(),
                None => self.learn(hash, word),
            };
            for &term in &self.terms[known.start as usize..known.end as usize] {
                let posting = &mut self.uses[term];
                posting.count = posting.count.saturating_add(weight);
                posting.is_in_heading |= part != Part::Prose;
                self.used.push(term);
            }
        }
    }

    fn learn(&mut self, hash: u64, word: &str) -> Range<u32> {
        let start = self.terms.len() as u32;
        for term in terms(word) {
            let entry = self.postings.entry(term);
            self.terms.push(entry.index());
            entry.or_default();
        }
        self.uses.resize(self.postings.len(), Posting::default());
        let own = start..self.terms.len() as u32;
        self.words.insert(hash, own.clone());
        own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_posting_counts_a_term_in_any_spelling_and_knows_its_headings() {
        let mut block = Block::default();
        let parts = [("Retry at once", Part::Title), ("maxRetries stays low", Part::Prose)];
        let length = block.add(9, parts);
        let posting = |term: &str| {
            let posting = Posting::all_in(&block.postings[term]).next().unwrap();
            (posting.place, posting.count, posting.is_in_heading, posting.length)
        };
        assert_eq!(posting("retri"), (9, 4, true, length));
        assert_eq!(posting("low"), (9, 1, false, length));
    }
}
