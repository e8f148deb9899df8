//! Turns messages into postings: for each term, the messages that use it.
//!
//! Messages are numbered, and a block is a run of those numbers. That bounds both the memory for
//! building and the bytes that one more commit rewrites.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::git::Commit;
use crate::history::message;
use crate::text::terms::terms;

pub const MESSAGES_PER_BLOCK: u32 = 1 << 14;
const WEIGHT_OF_SUBJECT: u8 = 3;

/// One message's use of one term.
#[derive(Clone, Copy)]
pub struct Posting {
    /// The message's number within its block.
    pub place: u16,
    pub count: u8,
    /// How many terms the message has.
    pub length: u16,
}

impl Posting {
    pub const BYTES: usize = 5;

    pub fn all_in(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<{ Self::BYTES }>().0.iter().map(|bytes| Self {
            place: u16::from_le_bytes([bytes[0], bytes[1]]),
            count: bytes[2],
            length: u16::from_le_bytes([bytes[3], bytes[4]]),
        })
    }

    pub fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.extend(self.place.to_le_bytes());
        bytes.push(self.count);
        bytes.extend(self.length.to_le_bytes());
    }
}

/// A merge that says no more than what it merged is left out.
pub fn is_worth_finding(commit: &Commit) -> bool {
    commit.parents.len() < 2 || !message::body(&commit.message).is_empty()
}

/// The postings of some messages of one block.
#[derive(Default)]
pub struct Block {
    pub postings: IndexMap<String, Vec<u8>>,
    /// By the hash of a word, its part of `terms`. Stemming is slow, and most words recur.
    words: HashMap<u64, Range<u32>>,
    /// Indexes into `postings`.
    terms: Vec<usize>,
    /// By term, its count in the message at hand.
    counts: Vec<u8>,
    /// The terms of that message, with repeats.
    used: Vec<usize>,
}

impl Block {
    /// Returns the message's length.
    pub fn add(&mut self, place: u16, commit: &Commit) -> u16 {
        self.count(commit.subject(), WEIGHT_OF_SUBJECT);
        self.count(&message::body(&commit.message), 1);
        let length = u16::try_from(self.used.len()).unwrap_or(u16::MAX);
        for term in self.used.drain(..) {
            let count = std::mem::take(&mut self.counts[term]);
            if count > 0 {
                Posting { place, count, length }.append_to(&mut self.postings[term]);
            }
        }
        length
    }

    fn count(&mut self, text: &str, weight: u8) {
        let is_break = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '\'';
        for word in text.split(is_break).filter(|word| !word.is_empty()) {
            let hash = xxh3_64(word.as_bytes());
            let known = match self.words.get(&hash) {
                Some(known) => known.clone(),
                None => self.learn(hash, word),
            };
            for &term in &self.terms[known.start as usize..known.end as usize] {
                self.counts[term] = self.counts[term].saturating_add(weight);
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
        self.counts.resize(self.postings.len(), 0);
        let own = start..self.terms.len() as u32;
        self.words.insert(hash, own.clone());
        own
    }
}
