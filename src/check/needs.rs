//! Finds the rejected options that a proposal may take up, by hashes of the words that they need.
//!
//! The cache holds these, so a change to how options are read must raise its generation.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::lexicon::{self, Concept};
use super::option::{self, Idea, Title};
use super::proposal::Proposal;
use crate::model::paths::Class;

/// How many of a phrase's first bytes stand for it.
const OPENING: usize = 6;

/// One way to take up an option: for each of its ideas, two hashes of which either shows it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Needs(Vec<[u32; 2]>);

impl Needs {
    /// A proposal that meets none of these cannot take the option up.
    pub fn of(option: &str, title: &str) -> Vec<Self> {
        let mut ways = Vec::new();
        for ideas in option::alternatives(option, &Title::new(title)) {
            ways.push(Self(option::needed(&ideas).into_iter().map(hashes).collect()));
            ways.extend(option::package(&ideas).map(|it| Self(vec![hashes(it).map(in_manifest)])));
        }
        ways.retain(|way| !way.0.is_empty());
        ways
    }

    pub fn ideas(&self) -> &[[u32; 2]] {
        &self.0
    }

    pub fn are_among(&self, shown: &HashSet<u32>) -> bool {
        self.0.iter().all(|hashes| hashes.iter().any(|hash| shown.contains(hash)))
    }
}

impl Proposal {
    /// The hashes of all that it shows.
    pub fn hashes(&self) -> HashSet<u32> {
        let mut shown = HashSet::default();
        for passage in &self.passages {
            for (index, word) in passage.words.list.iter().enumerate() {
                for hash in openings(passage.words.onward(index)).chain([of_stem(&word.stem)]) {
                    shown.insert(hash);
                    if passage.role == Some(Class::Manifest) {
                        shown.insert(in_manifest(hash));
                    }
                }
            }
        }
        if shown.is_empty() {
            return shown;
        }
        for concept in lexicon::concepts() {
            let phrases = concept.phrases.iter();
            let mut phrases = phrases.filter(|it| shown.contains(&of_opening(it.without_lead())));
            if phrases.any(|phrase| {
                self.passages.iter().any(|it| it.words.with_phrase(phrase).next().is_some())
            }) {
                shown.insert(of_concept(concept));
            }
        }
        shown
    }
}

fn in_manifest(hash: u32) -> u32 {
    hash ^ 0x5555_5555
}

fn hashes(idea: &Idea) -> [u32; 2] {
    let other = match idea.concept {
        Some(concept) => of_concept(concept),
        None if idea.is_common() => of_stem(&idea.stem),
        None => of_opening(idea.phrase.without_lead()),
    };
    [of_stem(&idea.stem), other]
}

fn of_stem(stem: &str) -> u32 {
    xxh3_64(stem.as_bytes()) as u32
}

fn of_concept(concept: &Concept) -> u32 {
    !of_stem(concept.names[0])
}

fn of_opening(text: &[u8]) -> u32 {
    openings(text).last().unwrap_or(0)
}

/// A hash of the first byte, of the first two, and so on.
fn openings(text: &[u8]) -> impl Iterator<Item = u32> {
    text.iter().take(OPENING).scan(0, |bytes: &mut u64, &byte| {
        *bytes = *bytes << 8 | u64::from(byte);
        Some((bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32)
    })
}
