//! Rules out most rejected options without reading them, by hashes of the words that they need.
//!
//! The cache holds these, so a change to how options are read must raise its generation.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::code::Role;
use super::lexicon::{self, Concept};
use super::option::{self, Idea};
use super::proposal::{Passage, Proposal};

/// How many of a phrase's first bytes stand for it.
const OPENING: usize = 6;

/// The ways in which a proposal could take up an option.
#[derive(Debug, Serialize, Deserialize)]
pub struct Needs(Vec<Way>);

#[derive(Debug, Serialize, Deserialize)]
struct Way {
    in_manifest: bool,
    /// For each idea, two hashes of which either shows it.
    ideas: Vec<[u32; 2]>,
}

impl Needs {
    pub fn of(option: &str, title: &str) -> Self {
        let mut ways = Vec::new();
        for ideas in option::alternatives(option, &option::sentence(title)) {
            let mut add = |ideas: Vec<&Idea>, in_manifest| {
                let ideas: Vec<_> = ideas.into_iter().map(hashes).collect();
                ways.extend((!ideas.is_empty()).then_some(Way { in_manifest, ideas }));
            };
            add(option::needed(&ideas), false);
            add(option::package(&ideas).into_iter().collect(), true);
        }
        Self(ways)
    }

    /// False only if the proposal cannot take the option up.
    pub fn may_be_met_by(&self, proposal: &Proposal) -> bool {
        self.0.iter().any(|way| {
            let Survey { anywhere, in_manifests, .. } = proposal.survey();
            let seen = if way.in_manifest { in_manifests } else { anywhere };
            way.ideas.iter().all(|hashes| hashes.iter().any(|&hash| seen.may_have(hash)))
        })
    }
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

/// What the passages of a proposal hold between them.
#[derive(Debug)]
pub(super) struct Survey {
    anywhere: Seen,
    in_manifests: Seen,
    pub concepts: Vec<&'static Concept>,
}

impl Survey {
    pub fn of(passages: &[Passage]) -> Self {
        let mut anywhere = Seen::of(passages.iter());
        let is_shown = |concept: &&Concept| {
            let phrases = concept.phrases.iter();
            phrases.filter(|phrase| anywhere.may_have(of_opening(phrase.without_lead()))).any(
                |phrase| passages.iter().any(|it| it.words.with_phrase(phrase).next().is_some()),
            )
        };
        let concepts: Vec<_> = lexicon::concepts().filter(is_shown).collect();
        concepts.iter().for_each(|concept| anywhere.add(of_concept(concept)));
        let manifests = passages.iter().filter(|passage| passage.role == Some(Role::Manifest));
        Self { anywhere, in_manifests: Seen::of(manifests), concepts }
    }
}

/// A bit for each hash, which few others share.
#[derive(Debug)]
struct Seen(Vec<u64>);

impl Seen {
    fn of<'a>(passages: impl Iterator<Item = &'a Passage> + Clone) -> Self {
        let words: usize = passages.clone().map(|passage| passage.words.list.len()).sum();
        let mut seen = Self(vec![0; words.clamp(64, 1 << 16)]);
        for words in passages.map(|passage| &passage.words) {
            for (index, word) in words.list.iter().enumerate() {
                seen.add(of_stem(&word.stem));
                openings(words.onward(index)).for_each(|hash| seen.add(hash));
            }
        }
        seen
    }

    fn place(&self, hash: u32) -> (usize, u64) {
        let bit = ((u64::from(hash) * self.0.len() as u64) >> 26) as usize;
        (bit / 64, 1 << (bit % 64))
    }

    fn add(&mut self, hash: u32) {
        let (word, bit) = self.place(hash);
        self.0[word] |= bit;
    }

    fn may_have(&self, hash: u32) -> bool {
        let (word, bit) = self.place(hash);
        self.0[word] & bit != 0
    }
}
