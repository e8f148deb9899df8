//! What an answer in the user's own words says of the options that were offered.

use super::wording::Wording;
use crate::text::terms::{is_stop_word, words};

/// Free text that chooses nothing.
const EVASIONS: &str = "no preference|you decide|you choose|you pick|your call|up to you|whatever|\
    either|any|skip|idk|i don know|don know|not sure|don care|i|really|is fine|dunno|hmm|n a";

/// Opens a request for more talk.
const DEFERRALS: &str = "wait|hold on|hang on|explain|please explain|tell me|show me|can you|\
    could you|what is|what are|what the|let me think|let discuss|let talk|i don understand|\
    i need more|ask me|not sure|i not sure";

/// May stand around "both" or "the second".
const PADDING: &str = "the|one|option|number|of|them|these|those|above|please|let|go|with|use|do|\
    take|your|what|you|i|just";

const ALL: &str = "both|all|everything";

const ORDINALS: [&str; 4] = ["1|first|a", "2|second|b", "3|third|c", "4|fourth|d"];

/// What follows these, up to the end of the clause, is turned down.
const REFUSALS: &str = "not|no|never|don|without|except|avoid|instead of|rather than|anything but|\
    all but|everything but|other than";

/// Opens an answer that leaves open every option that it does not turn down.
const ALL_BUT: &str = "anything|any|all|everything|either|whatever|both";

/// Longer text is an explanation or a pasted log, which only the observer can make a title of.
const MAX_CHOICE_WORDS: usize = 10;
const MAX_CHOICE_BYTES: usize = 100;

/// Whether an option only stands for all the others.
pub fn means_all(label: &str) -> bool {
    let wording = Wording::of(label);
    wording.has(ALL) && wording.is_only(&[ALL, PADDING, "two|three|four"])
}

pub fn chooses_nothing(text: &str) -> bool {
    let wording = Wording::of(text);
    text.contains(['?', '？'])
        || text.trim().contains('\n')
        || text.len() > MAX_CHOICE_BYTES
        || text.split_whitespace().count() > MAX_CHOICE_WORDS
        || (text.is_ascii() && wording.is_only(&[EVASIONS]))
        || (wording.opens_with(DEFERRALS) && !wording.has("use|go with|pick|choose|take"))
}

/// The indexes of the options that "2", "both" or "your recommendation" stands for.
pub fn pointed_at(text: &str, labels: &[&str]) -> Vec<usize> {
    let wording = Wording::of(text);
    let says = |phrases| wording.has(phrases) && wording.is_only(&[phrases, PADDING]);
    // Among "3 retries" and "5 retries", "2" is an answer of its own.
    let is_a_value = wording.has("1|2|3|4")
        && !wording.has("option|number")
        && labels.iter().any(|label| label.contains(|c: char| c.is_ascii_digit()));
    let is_meant = |&index: &usize| {
        means_all(text)
            || (ORDINALS.get(index).is_some_and(|ordinal| says(ordinal)) && !is_a_value)
            || (says("last") && index + 1 == labels.len())
            || (says("recommendation|recommended|recommend|suggestion")
                && Wording::of(labels[index]).has("recommended"))
    };
    (0..labels.len()).filter(is_meant).collect()
}

/// For each option, whether the text leaves it behind. In doubt it does not, since a wrongly
/// rejected option would later be held against the very code that the user asked for.
pub fn losers(text: &str, labels: &[&str]) -> Vec<bool> {
    // Lower-cased first, or "SQLite" would be two words and "sqlite" one.
    let text = &text.to_lowercase();
    let (mut wanted, mut refused) = (Vec::new(), Vec::new());
    for clause in text.split([',', ';', '(', ')', '\n']).flat_map(|part| part.split(". ")) {
        let (before, after) = Wording::of(clause).split_before(REFUSALS);
        wanted.extend(before);
        refused.extend(after);
    }
    let names: Vec<_> = labels.iter().map(|label| words(&label.to_lowercase())).collect();
    let is_named = |name: &[String], said: &[String]| {
        let is_own = |word: &&String| {
            !is_stop_word(word) && names.iter().filter(|name| name.contains(word)).count() == 1
        };
        let is_whole = !name.is_empty() && said.windows(name.len()).any(|run| run == name);
        is_whole
            || name.iter().filter(is_own).any(|own| said.iter().any(|word| are_alike(own, word)))
    };
    let only_refuses = !refused.is_empty()
        && (wanted.iter().all(|word| is_stop_word(word)) || Wording::of(text).opens_with(ALL_BUT));
    let loses = |name: &Vec<String>| {
        let starts_as_refusal = name.first().is_some_and(|word| Wording::of(word).has(REFUSALS));
        match is_named(name, &refused) {
            // "No cache at all" takes the option "No cache".
            true => !starts_as_refusal && !is_named(name, &wanted),
            false => !only_refuses && !is_named(name, &wanted),
        }
    };
    names.iter().map(loses).collect()
}

/// "postgres" is PostgreSQL.
fn are_alike(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    short != "use" && (short == long || (short.len() >= 5 && long.starts_with(short)))
}
