//! What a prompt asks for, to find the decisions that a model should see before it answers.
//!
//! "Use Bun" is too little to be sure that it takes up "Bun runtime", and enough to show that decision.

use std::iter::once;

use super::option::{self, Idea, Title};
use super::proposal::Proposal;
use super::vocabulary::{is_common, is_filler};
use super::words::{Mood, Words};
use super::{SHORT_OPTION, prose};
use crate::model::Record;

/// The words of a sentence, less those that it turns down or only describes.
pub struct Request<'a> {
    words: &'a Words,
    places: Vec<usize>,
}

/// Something that a sentence asks to build with.
pub struct Product<'a> {
    words: &'a Words,
    /// Of its first word.
    place: usize,
}

impl Proposal {
    /// Without those, such as "run the tests", that could be said in any project.
    pub fn requests(&self) -> Vec<Request<'_>> {
        let Some(words) = self.sentences() else { return Vec::new() };
        let affirmed: Vec<usize> =
            (0..words.list.len()).filter(|&at| words.list[at].mood == Mood::Affirmed).collect();
        let sentences = affirmed
            .chunk_by(|&one, &next| words.list[one].statement == words.list[next].statement);
        let requests = sentences.map(|places| Request { words, places: places.to_vec() });
        requests.filter(|request| request.stems().any(|stem| !is_common(stem))).collect()
    }

    pub fn products(&self) -> Vec<Product<'_>> {
        let Some(words) = self.sentences() else { return Vec::new() };
        let is_product = |&place: &usize| {
            words.list[place].mood == Mood::Affirmed
                && prose::is_built_with(words, place)
                && says_something(words, place)
        };
        (0..words.list.len()).filter(is_product).map(|place| Product { words, place }).collect()
    }

    fn sentences(&self) -> Option<&Words> {
        self.passages.iter().find(|passage| passage.role.is_none()).map(|passage| &passage.words)
    }
}

fn says_something(words: &Words, place: usize) -> bool {
    !is_filler(words.spelling(place), &words.list[place].stem)
}

impl Request<'_> {
    pub fn keywords(&self) -> String {
        Vec::from_iter(self.places.iter().map(|&place| self.words.spelling(place))).join(" ")
    }

    /// Whether the title, or one option, says the same thing: two of its words, and not only common
    /// ones. A long record has any few words somewhere.
    pub fn is_subject_of(&self, record: &Record) -> bool {
        let options = record.rejected.iter().map(|rejected| &rejected.option);
        once(&record.title).chain(options).any(|heading| {
            let heading = option::sentence(heading);
            let shared: Vec<_> =
                self.stems().filter(|stem| !heading.with_stem(stem).is_empty()).collect();
            shared.iter().any(|&stem| stem != shared[0]) && !shared.into_iter().all(is_common)
        })
    }

    fn stems(&self) -> impl Iterator<Item = &str> {
        let places = self.places.iter().filter(|&&place| says_something(self.words, place));
        places.map(|&place| &*self.words.list[place].stem)
    }
}

impl Product<'_> {
    /// Its first two words, since a name such as GitHub is split.
    pub fn keywords(&self) -> String {
        let (words, next) = (self.words, self.place + 1);
        let sentence = words.list[self.place].statement;
        if words.list.get(next).is_some_and(|word| word.statement == sentence) {
            format!("{} {}", words.spelling(self.place), words.spelling(next))
        } else {
            words.spelling(self.place).to_owned()
        }
    }

    /// Whether one of the record's rejected options is about it.
    pub fn is_rejected_by(&self, record: &Record) -> bool {
        let title = Title::new(&record.title);
        let mut options =
            record.rejected.iter().flat_map(|lost| option::alternatives(&lost.option, &title));
        options.any(|ideas| self.is_subject_of(&ideas))
    }

    fn is_subject_of(&self, ideas: &[Idea]) -> bool {
        ideas.iter().enumerate().any(|(index, idea)| {
            let is_subject = if idea.is_name() {
                // Words cannot tell "issuing JWTs" from "documenting JWTs".
                idea.proposed || ideas.len() <= SHORT_OPTION
            } else {
                idea.proposed && index == 0 && !idea.is_common()
            };
            is_subject && !idea.shared && idea.places(self.words).contains(&self.place)
        })
    }
}
