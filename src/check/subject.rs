//! Tells what an option proposes from what it mentions on the way.
//!
//! "A queue on Redis" and "keeping Redis" propose Redis. "Deleting the Redis notes", "a dashboard
//! for Redis" and "a script that restarts Redis" only mention it.

use std::ops::Range;

use super::words::{Words, among};

/// Stems of verbs that say no more than that their object is there. Other verbs do something to it.
const HAVING: &str = "use add ad keep stay hold continu adopt introduc switch move migrat go \
    instal run host deploy import link bundl embed vendor ship includ depend reli requir call invok";
/// These lead to what the option is done with.
const MEANS: &str = "in into on onto to with via through using from by over";
/// These lead to what it is done for, or compared with.
const CIRCUMSTANCES: &str = "for about alongside beside against before after during despite";
/// The rest of the option only describes something.
const CLAUSES: &str = "that which whose who when where while if unless until so since";

/// For each word of the option, whether it is part of what is proposed.
/// `opens_with_verb` is false if the first word is a name, though it may look like a verb.
pub fn proposed(option: &Words, opens_with_verb: bool) -> Vec<bool> {
    let mut is_proposed = !(opens_with_verb && acts(option));
    let mut proposed = Vec::new();
    for index in 0..option.list.len() {
        let word = option.spelling(index);
        if index > 0 && among(word, CLAUSES) {
            break;
        }
        if among(word, MEANS) {
            // "In the Redis client" is a place that exists already.
            is_proposed = !among(spelling(option, index + 1), "the its our their");
        } else if among(word, CIRCUMSTANCES) {
            is_proposed = false;
        }
        proposed.push(is_proposed);
    }
    proposed.resize(option.list.len(), false);
    proposed
}

/// Whether the option opens with a verb that does something to its object.
fn acts(option: &Words) -> bool {
    let Some(first) = option.list.first() else { return false };
    let is_verb =
        option.spelling(0).ends_with("ing") || among(spelling(option, 1), "the a an every it");
    is_verb && !among(&first.stem, HAVING)
}

/// Whether nothing narrows these words: "Redis", or "keeping Redis and paying for it".
pub fn stands_alone(option: &Words, run: &Range<usize>) -> bool {
    let leads_up = |index: usize| {
        among(&option.list[index].stem, HAVING) || among(option.spelling(index), "to on with")
    };
    (0..run.start).all(leads_up) && matches!(spelling(option, run.end), "" | "and")
}

fn spelling(words: &Words, index: usize) -> &str {
    if index < words.list.len() { words.spelling(index) } else { "" }
}
