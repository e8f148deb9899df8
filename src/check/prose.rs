//! Reads a prompt or a plan: which sentences propose something, and which words they turn down.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::words::{Mood, Words, among};

/// What follows one of these is not wanted.
const REFUSALS: &str = "no not never without avoid avoids avoiding nor neither cannot don doesn \
    didn won shouldn isn aren wouldn mustn dont against unlike except remove removes removing \
    removed drop dropping delete uninstall disable disabling disabled stop skip skipping rid rip \
    ditch forbid ban reject rejected rejecting ruled deprecate eliminate replace replacing \
    replaces swap defer postpone rather instead than considered tried";
/// What these take is on its way out.
const CONVERSIONS: &str = "convert migrate port";
const SUBJECTS: &str = "the a an our my their its this these there it";
/// After these, a sentence says what is wanted again.
const TURNS: &str = "but so then just however because since";
const ADOPTIONS: &str = "use using add adding switch move keep store go put make try adopt introduce \
    write implement install create build run wrap pull bring set enable need want let";
/// What comes before one of these is being described, unless `PRAISE` follows.
const STATES: &str = "is are was were isn aren has have seems keeps fails failed broke crashed won";
const PRAISE: &str =
    "better best faster simpler easier cheaper ideal right perfect good way help solve fix";
/// Work on what is there already.
const UPKEEP: &str = "fix debug investigate rename review check profile upgrade bump";
/// A sentence that starts so asks to be told something.
const INQUIRIES: &str = "why what how where when which who explain describe document compare \
    summarize summarise mention did does is are was were list find grep";
/// Sections of a plan that list what it will not do.
const ASIDES: [&str; 9] = [
    "alternative",
    "rejected",
    "out of scope",
    "non-goal",
    "not doing",
    "considered",
    "ruled out",
    "background",
    "do not",
];

pub enum Block {
    /// A paragraph, list item or heading, and the byte at which it starts.
    Text(usize, String),
    /// The language named on a fence, and the code in it.
    Code(usize, String, String),
}

/// The parts of a Markdown text that may propose something.
pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let (mut start, mut buffer) = (0, String::new());
    let mut fence = None;
    // The level of the heading that opened an aside. A line ending in a colon opens one for a list.
    let mut aside = None;
    const LABEL: usize = 7;
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Text(words) | Event::Code(words) | Event::Html(words) => {
                start = if buffer.is_empty() { span.start } else { start };
                buffer.push_str(&words);
            }
            Event::SoftBreak | Event::HardBreak => buffer.push('\n'),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link)
            | Event::InlineHtml(_) => {}
            event => {
                let words = std::mem::take(&mut buffer);
                let opens_aside =
                    || ASIDES.iter().any(|aside| words.to_lowercase().contains(aside));
                match event {
                    Event::End(TagEnd::Heading(level))
                        if aside.is_none_or(|a| level as usize <= a) =>
                    {
                        aside = opens_aside().then_some(level as usize);
                    }
                    _ if aside.is_none() && words.ends_with(':') && words.len() < 40 => {
                        aside = opens_aside().then_some(LABEL);
                    }
                    _ => {}
                }
                match fence.take() {
                    _ if aside.is_some() || words.is_empty() => {}
                    Some(language) => blocks.push(Block::Code(start, language, words)),
                    None => blocks.push(Block::Text(start, words)),
                }
                match event {
                    Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                        fence = Some(language.to_string());
                    }
                    Event::End(TagEnd::List(_)) if aside == Some(LABEL) => aside = None,
                    _ => {}
                }
            }
        }
    }
    blocks
}

/// Whether the sentence asks or tells about something, and proposes nothing.
pub fn only_inquires(sentence: &str) -> bool {
    let lower = sentence.trim_start().to_lowercase().replace('’', "'");
    let asked = ["please ", "can you ", "could you "].iter().find_map(|p| lower.strip_prefix(p));
    let first = asked.unwrap_or(&lower).split([' ', '\'']).next().unwrap_or_default();
    let suggests = ["why not", "why don't we", "what about", "how about", "what if", "is it ok"];
    let is_condition = among(first, "when where") && !lower.ends_with('?');
    let is_upkeep = among(first, UPKEEP)
        && !lower.split(' ').any(|word| among(word, ADOPTIONS) || among(word, "by with"));
    let is_about_docs = ["in the docs", "in the readme", "a comment", "an adr", "the changelog"];
    (among(first, INQUIRIES) && !is_condition && !suggests.iter().any(|s| lower.starts_with(s)))
        || is_upkeep
        || is_about_docs.iter().any(|phrase| lower.contains(phrase))
}

/// Adds a sentence's words, each with its mood.
pub fn push_sentence(words: &mut Words, sentence: &str, number: usize) {
    let range = words.push(sentence, number);
    mark_moods(words, range.clone());
    // In "Switch the cache: Redis → SQLite" Redis goes. With no such verb, an arrow shows a flow.
    let Some((before, _)) = sentence.split_once('→').or_else(|| sentence.split_once(" -> "))
    else {
        return;
    };
    let count = |text: &str| Words::default().push(text, 0).len();
    let arrow = range.end.min(range.start + count(before));
    let is_change = |word| among(word, CONVERSIONS) || among(word, "drop replace swap switch move");
    if (range.start..arrow).any(|index| is_change(words.spelling(index))) {
        let old_name = count(before.split_whitespace().next_back().unwrap_or_default());
        let leading = words.list[range.start..arrow].iter_mut().rev();
        leading.take(old_name).for_each(|word| word.mood = Mood::Refused);
    }
}

/// Marks the words that a sentence turns down or only describes.
fn mark_moods(words: &mut Words, range: Range<usize>) {
    // The word that opened a refusal, and where the clause began.
    let (mut refusal, mut clause) = (None::<String>, range.start);
    // A clause that opens with its subject tells how things are, until it asks for something.
    let (mut tells, mut asks, mut moves) = (false, false, false);
    for index in range.clone() {
        let at = |offset: isize| {
            let index = index.checked_add_signed(offset).filter(|index| range.contains(index));
            index.map_or("", |index| words.spelling(index))
        };
        let (previous, word, next) = (at(-1), at(0), at(1));
        let is_first = index == range.start;
        let pause = !is_first && words.symbols_after(index - 1).contains([',', ':', ')']);
        if resumes(refusal.as_deref(), previous, word, pause) {
            (refusal, clause, tells, asks) = (None, index, false, false);
        }
        if among(word, "when if that which where while until unless after before") {
            clause = index;
        }
        tells |= (is_first || among(previous, TURNS)) && among(word, SUBJECTS);
        let is_verb = |verbs| !asks && among(word, verbs);
        let is_praise = (1..=3).any(|offset| among(at(offset), PRAISE)) && next != "not";
        let verdict = match () {
            () if (is_verb(STATES) || is_verb("would")) && is_praise => Some(Mood::Affirmed),
            () if is_verb(STATES) || is_verb("would") || among(word, "overkill rejected") => {
                Some(Mood::Mentioned)
            }
            () => None,
        };
        asks |= among(word, ADOPTIONS) || among(word, "should must could will");
        moves |= among(word, "migrating move moving switch switching away");
        let refuses =
            (is_refusal(word) && previous != "why" && (word != "instead" || next == "of"))
                || (word == "from" && moves)
                || (among(word, CONVERSIONS) && index == clause)
                || (word == "off" && among(previous, "turn turning switch move"))
                || matches!((word, next), ("can", "t") | ("free" | "short", "of"));
        // An opening word set off by a comma is a remark, whatever else it may name.
        let is_remark = is_first && words.symbols_after(index).starts_with(',');
        // The refusing word keeps the mood before it, so `never disable` refuses the disabling.
        let mood = match refusal {
            Some(_) => Mood::Refused,
            None if is_remark || (tells && !asks) => Mood::Mentioned,
            None => Mood::Affirmed,
        };
        refusal = refusal.or_else(|| refuses.then(|| word.to_owned()));
        words.list[index].mood = mood;
        if let Some(mood) = verdict {
            let subject = words.list[clause..index].iter_mut();
            subject.filter(|word| word.mood != Mood::Refused).for_each(|word| word.mood = mood);
            clause = index;
        }
    }
}

/// Whether the word starts a new thought, which ends a refusal.
fn resumes(refusal: Option<&str>, previous: &str, word: &str, after_pause: bool) -> bool {
    let refusal = refusal.unwrap_or_default();
    among(word, TURNS)
        || among(word, "favor favour")
        || (after_pause && !among(word, "or nor") && refusal != "no")
        || ((after_pause || previous == "and") && (among(word, ADOPTIONS) || word == "do"))
        || (among(word, "with by for") && (refusal.starts_with("replac") || refusal == "swap"))
        || (among(word, "to into onto") && (refusal == "from" || among(refusal, CONVERSIONS)))
}

/// Whether a name at this place is that of something to build with.
pub fn is_built_with(words: &Words, place: usize) -> bool {
    let is_in_sentence =
        |&index: &usize| words.list[index].statement == words.list[place].statement;
    let before =
        |back| place.checked_sub(back).filter(is_in_sentence).map_or("", |at| words.spelling(at));
    let (second_last, last) = (before(2), before(1));
    among(last, "use using add adding adopt introduce install try with")
        || (among(last, "to in on up")
            && among(second_last, "switch move moving back pull bring set stand"))
}

/// Whether the word turns down what follows it.
pub fn is_refusal(word: &str) -> bool {
    among(word, REFUSALS)
}
