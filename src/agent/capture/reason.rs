//! Finds the sentences of a message or a plan that can serve as a decision's reason.

use std::cmp::Reverse;

use super::wording::{Wording, sentences};
use crate::redact::redact;
use crate::text::terms::terms;
use crate::text::{markdown, shorten};

const MAX_READ_BYTES: usize = 32 * 1024;
/// Shorter ones are labels and courtesies: "Good question."
pub const FEWEST_WORDS: usize = 4;
/// A sentence with one of these is about the conversation, and would not stand alone.
const SPEAKERS: &str = "i|me|my|you|your|let|here";

/// Redacted before anything is cut from it: half a secret would not be recognised.
pub fn readable(text: &str) -> String {
    let text = markdown::normalized(&shorten(text, 2 * MAX_READ_BYTES));
    shorten(&redact(&text), MAX_READ_BYTES).replace('’', "'")
}

/// The sentences that state something, each with its full stop. Code, tables and headings go.
pub fn statements(document: &str) -> Vec<String> {
    let prose = markdown::with_short_code_blocks(document, 0);
    let prose: Vec<&str> = prose.lines().filter(|line| !line.starts_with(['#', '|'])).collect();
    let plain = markdown::plain(&prose.join("\n"));
    let mut found = Vec::new();
    for sentence in sentences(&plain) {
        // Paths and line numbers say where, and not why.
        let words = sentence.split_whitespace().filter(|word| !word.contains('/')).count();
        // A short sentence that ends in a colon only introduces what follows.
        let fewest = if sentence.ends_with(':') { 2 * FEWEST_WORDS } else { FEWEST_WORDS };
        let is_a_place = sentence.starts_with("File:") || sentence.starts_with("Files:");
        if words >= fewest
            && !is_a_place
            && !sentence.ends_with('?')
            && !Wording::of(sentence).has(SPEAKERS)
        {
            found.push(format!("{}.", sentence.trim_end_matches([':', '.', ',', ';', '!'])));
        }
    }
    found
}

/// The first statements that fit in `room` bytes.
pub fn opening(statements: &[String], room: usize) -> String {
    let mut text = String::new();
    for statement in statements {
        if !text.is_empty() && text.len() + statement.len() > room {
            break;
        }
        text.extend([statement, " "]);
    }
    shorten(text.trim_end(), room).into_owned()
}

/// The statements that share most words with the title and fit in `room` bytes, in their order.
pub fn about(title: &str, statements: &[String], mut room: usize) -> String {
    let wanted = terms(title);
    let mut ranked: Vec<usize> = (0..statements.len()).collect();
    ranked.retain(|&at| !statements[at].contains(title));
    ranked.sort_by_cached_key(|&at| {
        let own = terms(&statements[at]);
        Reverse(wanted.iter().filter(|term| own.contains(term)).count())
    });
    let mut kept = Vec::new();
    for at in ranked {
        let Some(left) = room.checked_sub(statements[at].len()) else { continue };
        room = left;
        kept.push(at);
    }
    kept.sort_unstable();
    kept.iter().map(|&at| statements[at].as_str()).collect::<Vec<_>>().join(" ")
}
