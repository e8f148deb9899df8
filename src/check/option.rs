//! What a change must hold to take up a rejected option.

use std::ops::Range;

use super::lexicon::{self, Concept};
use super::vocabulary::{is_common, is_filler, is_number};
use super::words::{Mood, Phrase, Words, among};
use super::{names, prose, subject};
use crate::text::shorten;

/// One idea of an option: a word, or a phrase that the lexicon knows.
#[derive(Debug)]
pub struct Idea {
    pub stem: String,
    /// As the option spells it.
    pub spelling: String,
    pub phrase: Phrase,
    pub concept: Option<&'static Concept>,
    /// `Refused` if the option is to do without this.
    pub mood: Mood,
    /// The chosen option has it too, so it names the subject and not the difference.
    pub shared: bool,
    /// Written as a product's name is.
    pub proper: bool,
    /// Part of what the option proposes, and not only mentioned by it.
    pub proposed: bool,
    /// The option is to have this, and the title says that it goes.
    pub outgoing: bool,
    /// Longer names in the title that have this one as a part, and so are something else.
    lookalikes: Vec<Phrase>,
    /// Its words in the option.
    pub run: Range<usize>,
}

/// A decision's title, which says what was chosen.
pub struct Title<'a> {
    text: &'a str,
    pub words: Words,
}

impl<'a> Title<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, words: sentence(text) }
    }

    /// Whether it names the losers too, as "Kafka or RabbitMQ" does.
    fn compares(&self) -> bool {
        let is_contrast = |index| among(self.words.spelling(index), "over vs versus or between");
        (0..self.words.list.len()).any(is_contrast)
    }

    fn refuses(&self, name: &Phrase) -> bool {
        self.words.with_phrase(name).any(|run| self.words.list[run.start].mood == Mood::Refused)
    }

    fn names_longer_than(&self, name: &str) -> Vec<Phrase> {
        let compounds = names::compounds(self.text).map(|it| Phrase::new(&it.to_lowercase()));
        compounds.filter(|compound| compound.has_part(name)).collect()
    }
}

impl Idea {
    pub fn is_common(&self) -> bool {
        self.concept.is_none() && is_common(&self.stem)
    }

    pub fn is_number(&self) -> bool {
        self.concept.is_none() && is_number(&self.stem)
    }

    pub fn is_verb(&self) -> bool {
        self.spelling.ends_with("ing")
    }

    /// Whether it is a product or a technique that has one meaning.
    pub fn is_name(&self) -> bool {
        self.concept.map_or(self.proper && !self.is_common(), |concept| !concept.is_everyday)
    }

    /// The first word of each place that holds the idea in the option's sense, in order.
    pub fn places(&self, words: &Words) -> Vec<usize> {
        let phrases: Vec<_> = match self.concept {
            Some(concept) => concept.places(words).collect(),
            None if self.is_common() => Vec::new(),
            None => words.with_phrase(&self.phrase).collect(),
        };
        // The sign `verify=false` holds its own negation.
        let is_sign = |place: &Range<usize>| among(words.spelling(place.end - 1), "false none");
        let agrees = |index: usize| words.list[index].mood == self.mood;
        let phrases = phrases.into_iter().filter(|place| agrees(place.start) || is_sign(place));
        // Puppeteer has the stem of Puppet.
        let stems = if self.is_name() { &[] } else { words.with_stem(&self.stem) };
        let single = stems.iter().copied().filter(|&index| agrees(index));
        let mut places: Vec<usize> = phrases.map(|place| place.start).chain(single).collect();
        for other in self.lookalikes.iter().flat_map(|name| words.with_phrase(name)) {
            places.retain(|place| !other.contains(place));
        }
        places.sort_unstable();
        places.dedup();
        places
    }
}

pub fn sentence(text: &str) -> Words {
    let mut words = Words::default();
    prose::push_sentence(&mut words, text, 0);
    // An option or a title is all proposal.
    let described = words.list.iter_mut().filter(|word| word.mood == Mood::Mentioned);
    described.for_each(|word| word.mood = Mood::Affirmed);
    words
}

/// The ideas of each alternative that the option names: "Kafka or RabbitMQ" names two.
pub fn alternatives(whole: &str, title: &Title) -> Vec<Vec<Idea>> {
    // What follows these explains the option.
    let ends =
        [" (", " — ", " - ", " because ", " so that ", " instead of ", " rather than ", "; "];
    let option = ends.iter().fold(whole, |text, end| text.split(end).next().unwrap_or(text));
    let is_list = option.split(", ").all(|part| part.split_whitespace().count() <= 3);
    let parts =
        option.split(" or ").flat_map(|part| part.split(" / ")).flat_map(names::split_at_slashes);
    let parts: Vec<_> =
        parts.flat_map(|part| part.splitn(if is_list { 8 } else { 1 }, ", ")).take(8).collect();
    let is_all_single_words = parts.iter().all(|part| !part.trim().contains(' '));
    let mut alternatives = Vec::new();
    for part in &parts {
        let mut ideas = ideas(shorten(part, 300).as_ref(), title);
        // An option that is only a name cannot be the chosen one, though the title weighs it.
        if let [name] = &mut ideas[..]
            && name.shared
            && name.is_name()
            && option == whole
            && !part.trim().contains(' ')
            && title.compares()
        {
            name.shared = false;
            // In "Valkey over Redis" the lexicon's other names are the winner's.
            if name.places(&title.words).len() > 1 {
                (name.concept, name.proper) = (None, true);
            }
        }
        // In "random or clock-based names", the first word is no option by itself.
        let is_plain_word = part.trim().chars().all(char::is_lowercase)
            && ideas.iter().all(|idea| idea.concept.is_none());
        if is_all_single_words || !is_plain_word {
            alternatives.push(ideas);
        }
    }
    alternatives
}

fn ideas(option: &str, title: &Title) -> Vec<Idea> {
    let words = sentence(option);
    // Runs of words that are one idea: names in code, and then, to win a tie, the lexicon's.
    let mut runs: Vec<(Range<usize>, Option<&Concept>)> = Vec::new();
    for name in names::in_code(option) {
        runs.extend(words.with_phrase(&Phrase::new(&name.to_lowercase())).map(|run| (run, None)));
    }
    for concept in lexicon::concepts() {
        runs.extend(concept.mentions(&words).map(|run| (run, Some(concept))));
    }
    let proposed = subject::proposed(&words, !runs.iter().any(|(run, _)| run.start == 0));
    let mut ideas: Vec<Idea> = Vec::new();
    let mut index = 0;
    while let Some(word) = words.list.get(index) {
        let longest =
            runs.iter().filter(|(run, _)| run.start == index).max_by_key(|(run, _)| run.end);
        let end = longest.map_or(index + 1, |(run, _)| run.end);
        let spelling = words.spelling_of(index..end).to_owned();
        let says_nothing =
            (is_filler(&spelling, &word.stem) && spelling != "per") || prose::is_refusal(&spelling);
        if (longest.is_some() || !says_nothing)
            && !ideas.iter().any(|idea| idea.spelling == spelling)
        {
            let concept = longest.and_then(|(_, concept)| *concept);
            let mut idea = Idea {
                stem: if end == index + 1 { word.stem.to_string() } else { spelling.clone() },
                proper: (longest.is_some() && concept.is_none())
                    || names::is_proper(option, &spelling),
                phrase: Phrase::new(&spelling),
                spelling,
                concept,
                mood: word.mood,
                shared: false,
                proposed: proposed[index],
                outgoing: false,
                lookalikes: Vec::new(),
                run: index..end,
            };
            if idea.is_name() && concept.is_none() {
                idea.lookalikes = title.names_longer_than(&idea.spelling);
            }
            idea.shared = !idea.places(&title.words).is_empty();
            idea.outgoing = idea.is_name()
                && subject::stands_alone(&words, &idea.run)
                && title.refuses(&idea.phrase);
            ideas.push(idea);
        }
        index = end;
    }
    ideas
}

/// "winston with a JSON transport" is taken up by depending on winston.
pub fn package(ideas: &[Idea]) -> Option<&Idea> {
    ideas.first().filter(|idea| {
        idea.concept.is_none() && !idea.is_common() && !idea.is_verb() && !idea.shared
    })
}

/// The ideas without which it is not this option, the most telling first.
pub fn needed(ideas: &[Idea]) -> Vec<&Idea> {
    let own = || ideas.iter().filter(|idea| !idea.shared);
    let mut needed: Vec<_> =
        own().filter(|idea| idea.concept.is_some() || idea.is_name()).collect();
    // A name that is only mentioned is one more word of a description.
    let is_plain = !needed.iter().any(|idea| idea.proposed);
    if is_plain {
        needed = own().filter(|idea| !idea.is_common()).collect();
    }
    // The verb of "linking libfoo" is not in the code.
    if needed.len() > 1 && needed[0].run.start == 0 && needed[0].is_verb() {
        needed.remove(0);
    }
    // One word is too little to go on: "machine translation", "a sessions table".
    if is_plain && needed.len() < 2 {
        let core = needed.first().copied().or_else(|| ideas.iter().find(|idea| !idea.is_common()));
        let Some(core) = core else { return Vec::new() };
        let touches =
            |idea: &&Idea| idea.run.start == core.run.end || idea.run.end == core.run.start;
        let mut partners =
            ideas.iter().rev().filter(touches).chain(own().filter(|idea| idea.is_number()));
        let partner = partners.find(|idea| !(idea.is_verb() || (core.shared && idea.shared)));
        if core.shared && partner.is_none() {
            return Vec::new();
        }
        needed = [core].into_iter().chain(partner).collect();
    }
    // "A global mutex" is not any mutex, nor "a 30 second timeout" any timeout.
    let has_name = needed.iter().any(|idea| idea.is_name());
    let has_concept = needed.iter().any(|idea| idea.concept.is_some());
    let narrows = |idea: &&Idea| {
        (!has_name && among(&idea.stem, "global singl custom manual separ share per"))
            || (!has_concept && idea.is_number())
    };
    needed.extend(own().filter(narrows));
    needed.sort_by_key(|idea| (idea.is_common(), &idea.stem));
    needed.dedup_by_key(|idea| &idea.stem);
    needed
}
