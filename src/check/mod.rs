//! Whether a change or a plan takes up an option that a decision rejected.
//!
//! A false alarm costs more than a miss, since people stop reading a check that nags. So the words
//! that set the option apart from the chosen one must all be there, close together, newly, in
//! running code or an affirmative sentence, and either be unmistakable or be on the subject.
//! They must also be strangers to the code that carried the decision out.

mod code;
mod forbidden;
mod home;
mod lexicon;
mod names;
mod needs;
mod option;
pub mod patch;
mod proposal;
mod prose;
mod request;
mod subject;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

use crate::model::paths::Class;
pub use home::Home;
pub use needs::Needs;
use option::{Idea, Title};
pub use proposal::Proposal;
use proposal::{Passage, Statement};
use words::{Words, among};

use crate::model::{Record, Rejected};

/// Where a proposal takes up a rejected option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uptake {
    pub rejected: Rejected,
    /// `None` in a prompt or a plan.
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The line or sentence.
    pub evidence: String,
}

/// The first place at which the proposal takes up each of the record's rejected options, or
/// adds code that it forbids.
pub fn takes_up(proposal: &Proposal, record: &Record, home: &Home<'_>) -> Vec<Uptake> {
    let title = Title::new(&record.title);
    let first_place = |rejected: &Rejected| {
        let option = &rejected.option;
        let alternatives = option::alternatives(option, &title);
        let needed: Vec<_> = alternatives.iter().map(|ideas| option::needed(ideas)).collect();
        proposal.passages.iter().find_map(|passage| {
            let statement = alternatives.iter().zip(&needed).find_map(|(ideas, needed)| {
                let title = &title.words;
                let search = Search { proposal, passage, record, option, title, ideas, home };
                search.statement(needed)
            })?;
            Some(Uptake::new(rejected.clone(), passage, &passage.statements[statement]))
        })
    };
    let mut found = Vec::new();
    for code in &record.forbid {
        if let Some((passage, statement)) = forbidden::first_place(proposal, code) {
            found.push(Uptake::new(Rejected::forbidding(code), passage, statement));
        }
    }
    for uptake in record.rejected.iter().filter_map(first_place) {
        // Forbidden code spells out an option. Where both are found, the option has the reason.
        found.retain(|other| {
            record.rejected.contains(&other.rejected) || other.evidence != uptake.evidence
        });
        found.push(uptake);
    }
    found
}

impl Uptake {
    fn new(rejected: Rejected, passage: &Passage, statement: &Statement) -> Self {
        let path = passage.path.clone();
        Self { rejected, path, line: statement.line, evidence: statement.evidence() }
    }
}

/// Looks for one option in one passage.
struct Search<'a> {
    proposal: &'a Proposal,
    passage: &'a Passage,
    record: &'a Record,
    /// As it was written. `ideas` may be of one part of it.
    option: &'a str,
    title: &'a Words,
    ideas: &'a [Idea],
    home: &'a Home<'a>,
}

/// An option with no more ideas than this is a name, as "Prisma ORM" is, and not a description.
const SHORT_OPTION: usize = 2;
/// Words this close are read as one phrase.
const PHRASE: usize = 3;
/// How many statements apart the ideas of an option, and then its subject, may lie in code.
const TOGETHER: usize = 3;
const NEARBY: usize = 12;
/// Past this many mentions in a file, one more will not change the verdict.
const MOST_PLACES: usize = 50;

impl Search<'_> {
    fn statement(&self, needed: &[&Idea]) -> Option<usize> {
        let head =
            option::package(self.ideas).filter(|_| self.passage.role == Some(Class::Manifest));
        self.first_new(needed, |place| self.is_meant(place, needed) && self.is_sure(place, needed))
            .or_else(|| self.first_new(&[head?], |place| self.is_package(place)))
            .filter(|_| self.passage.role != Some(Class::Test) || self.is_about_tests())
    }

    fn first_new(&self, needed: &[&Idea], counts: impl Fn(usize) -> bool) -> Option<usize> {
        let words = &self.passage.words;
        let place = self.meetings(words, needed).into_iter().find(|&place| counts(place))?;
        let was_there = |words| !self.meetings(words, needed).is_empty();
        let is_new = self.is_prose()
            || !(was_there(self.passage.before.words()) || self.proposal.removed().any(was_there));
        is_new.then(|| words.list[place].statement)
    }

    /// The places of the first needed idea at which the others are close by.
    fn meetings(&self, words: &Words, needed: &[&Idea]) -> Vec<usize> {
        let Some((first, others)) = needed.split_first() else { return Vec::new() };
        let mut places = first.places(words);
        for idea in others {
            if places.is_empty() {
                break;
            }
            let found = idea.places(words);
            places.retain(|&place| match idea.is_common() || idea.shared {
                true => is_beside(words, place, &found),
                false => is_near(words, place, &found, self.reach()),
            });
        }
        places.truncate(MOST_PLACES);
        places
    }

    /// Whether this place leaves no doubt. A part of a long description does not, unless it is a
    /// name. Nor do words that the decision's own code has too.
    fn is_sure(&self, place: usize, needed: &[&Idea]) -> bool {
        let has_name = needed.iter().any(|idea| idea.is_name());
        let has_concept = needed.iter().any(|idea| idea.concept.is_some());
        let proposed_names = || needed.iter().filter(|idea| idea.proposed && idea.is_name());
        // The decision's own code may well have what it set out to remove.
        if proposed_names().any(|idea| idea.outgoing) {
            return true;
        }
        let is_short = self.ideas.len() <= SHORT_OPTION;
        let is_plain_word = !has_name && !has_concept && needed.len() == 1;
        // "Cookies" or "no timeout" is a term. "Leaving it dangling" only has few ideas.
        let is_term =
            self.option.split_whitespace().count() <= SHORT_OPTION || (is_short && has_concept);
        let is_enough = if proposed_names().any(|idea| is_short || idea.concept.is_some()) {
            true
        } else if self.is_prose() && !has_concept && !self.has_every_idea(place) {
            // Code shows only a part of what it does, but a sentence can say it all.
            false
        } else if is_term && self.names_subject(place, needed) {
            true
        } else if self.is_governed() {
            has_name || self.has_every_idea(place)
        } else if is_plain_word {
            self.is_spelled_out(place) || self.is_product(place)
        } else {
            self.has_every_idea(place)
        };
        is_enough && !self.is_in_own_code(needed)
    }

    /// Whether all that the option says is close by, but in code for its opening verb.
    fn has_every_idea(&self, place: usize) -> bool {
        let words = &self.passage.words;
        self.ideas.iter().all(|idea| {
            (idea.run.start == 0 && idea.is_verb() && (idea.proposed || !self.is_prose()))
                || is_near(words, place, &idea.places(words), self.reach())
                || !idea.places(self.passage.file_name()).is_empty()
        })
    }

    /// Such words are the project's everyday ones, and do not tell the option from what was chosen.
    fn is_in_own_code(&self, needed: &[&Idea]) -> bool {
        // A test that fakes what the product calls must name it.
        let only_tests = self.passage.role == Some(Class::Test);
        self.home.code(only_tests).any(|code| !self.meetings(code, needed).is_empty())
    }

    /// How many statements apart the ideas of an option may lie.
    fn reach(&self) -> usize {
        if self.is_prose() { 0 } else { TOGETHER }
    }

    fn is_prose(&self) -> bool {
        self.passage.role.is_none()
    }

    /// Whether the word is the whole name of the dependency that a manifest's line declares.
    fn is_package(&self, place: usize) -> bool {
        let words = &self.passage.words;
        let is_first = place == 0 || words.list[place - 1].statement != words.list[place].statement;
        is_first && !words.symbols_after(place).is_empty()
    }

    /// Whether the words at this place stand for the option, and not for something else.
    fn is_meant(&self, place: usize, needed: &[&Idea]) -> bool {
        let concepts = || needed.iter().filter_map(|idea| idea.concept);
        let is_unmistakable = concepts().any(|concept| !concept.is_everyday)
            || concepts().count() > 1
            || (needed.iter().any(|idea| idea.is_name()) && self.is_product(place));
        let is_scoped = self.ideas.iter().any(|idea| idea.shared && !idea.is_common());
        (is_unmistakable && !is_scoped)
            || self.is_spelled_out(place)
            || self.names_subject(place, needed)
            || self.is_governed()
    }

    /// Whether a name that may also be a word, such as Parcel, is used as a product's is.
    fn is_product(&self, place: usize) -> bool {
        let words = &self.passage.words;
        if self.is_prose() {
            return prose::is_built_with(words, place);
        }
        self.passage.depends(words.list[place].statement)
            || words.symbols_after(place).starts_with("::")
            || (place > 0 && words.symbols_after(place - 1).ends_with('@'))
    }

    /// Whether the whole option stands here, in its own order, as a phrase or an identifier.
    fn is_spelled_out(&self, place: usize) -> bool {
        let words = &self.passage.words;
        let places: Vec<_> = self.ideas.iter().map(|idea| idea.places(words)).collect();
        // `timeout_seconds = 30` for "a 30 second timeout".
        if self.ideas.iter().any(Idea::is_number) && self.ideas.iter().any(|idea| idea.shared) {
            return places.iter().all(|places| is_beside(words, place, places));
        }
        let [first, .., last] = self.ideas else { return false };
        let length = last.run.start - first.run.start;
        (place.saturating_sub(length)..=place).any(|start| {
            let is_in_place = |(idea, places): (&Idea, &Vec<usize>)| {
                places.binary_search(&(start + idea.run.start - first.run.start)).is_ok()
            };
            self.ideas.iter().zip(&places).all(is_in_place)
                && (start..start + length).all(|at| words.symbols_after(at).is_empty())
        })
    }

    /// Whether the title's other words are close by.
    fn names_subject(&self, place: usize, needed: &[&Idea]) -> bool {
        let (title, words) = (self.title, &self.passage.words);
        let mut of_option: Vec<usize> = needed.iter().flat_map(|idea| idea.places(title)).collect();
        for idea in needed.iter().filter(|idea| idea.outgoing) {
            of_option.extend(title.with_phrase(&idea.phrase).flatten());
        }
        let file = self.passage.file_name();
        let weigh = |index: usize| {
            let stem = &*title.list[index].stem;
            let says_nothing = vocabulary::is_filler(title.spelling(index), stem)
                || vocabulary::is_number(stem)
                || stem == "test"
                || of_option.contains(&index)
                || title.with_stem(stem)[0] != index;
            let is_close = || {
                is_near(words, place, words.with_stem(stem), NEARBY)
                    || !self.passage.around.words().with_stem(stem).is_empty()
            };
            match () {
                () if says_nothing => 0,
                () if !file.with_stem(stem).is_empty() => 3,
                () if !is_close() => 0,
                () if vocabulary::is_common(stem) => 1 + usize::from(self.is_prose()),
                // A title opens with its verb.
                () if index == 0 => 2,
                () => 3,
            }
        };
        (0..title.list.len()).map(weigh).sum::<usize>() >= 3
    }

    /// Tests use what the product must not, to show that it is refused.
    fn is_about_tests(&self) -> bool {
        let is_testing =
            |stem: &str| among(stem, "test mock stub fake monkeypatch fixtur assert e2e");
        self.title.list.iter().any(|word| is_testing(&word.stem))
            || self
                .ideas
                .iter()
                .any(|idea| is_testing(&idea.stem) || idea.spelling.contains("test"))
            || self.record.tags.iter().any(|tag| tag.starts_with("test"))
            || self.is_governed()
    }

    fn is_governed(&self) -> bool {
        self.passage.path.as_deref().is_some_and(|path| self.home.governs(path))
    }
}

/// Whether one of the sorted places is in one phrase with this one.
fn is_beside(words: &Words, place: usize, others: &[usize]) -> bool {
    let from = others.partition_point(|&other| other + PHRASE < place);
    let mut close = others[from..].iter().take_while(|&&other| other <= place + PHRASE);
    close.any(|&other| words.list[other].statement == words.list[place].statement)
}

/// Whether one of the sorted places is within `reach` statements of this one.
fn is_near(words: &Words, place: usize, others: &[usize], reach: usize) -> bool {
    let next = others.partition_point(|&other| other < place);
    let neighbours = &others[next.saturating_sub(1)..others.len().min(next + 1)];
    let statement = |index: usize| words.list[index].statement;
    neighbours.iter().any(|&other| statement(other).abs_diff(statement(place)) <= reach)
}
