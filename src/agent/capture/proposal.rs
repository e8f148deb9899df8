//! What an agent's message proposes, as the decision that approval would make it.
//!
//! Rules cannot write a title, so the message must hold one. Any other is left to the observer.

use serde::{Deserialize, Serialize};

use super::plan::{self, MAX_TITLE_BYTES};
use super::process::is_a_step;
use super::reason;
use super::wording::{Wording, capitalized, own_terms, sentences, split_at, without_numbering};
use crate::model::{Mechanism, Record, Rejected};
use crate::text::markdown;

const REASON_BYTES: usize = 700;

/// What comes before a recommendation.
#[rustfmt::skip]
const RECOMMENDS: &[&str] = &[
    "i propose that we ", "i propose we ", "i propose to ", "i propose ", "i recommend that we ",
    "i recommend we ", "i recommend ", "i'd recommend ", "i would recommend ", "i suggest we ",
    "i suggest ", "i'd suggest ", "my recommendation is to ", "my proposal is to ", "i'd go with ",
    "i would go with ", "fix is to ", "fix is just ", "fix would ", "solution is to ", "the plan is to ",
];
/// These open any sentence, so they count only in one that gives a reason.
const INTENDS: &[&str] = &["we should ", "i'll ", "i will ", "i'd ", "i would "];
const OFFERS: &[&str] =
    &["shall i ", "should i ", "shall we ", "should we ", "want me to ", "like me to "];
const REASONS: &[&str] = &[" — ", " because ", ", since ", ", as ", " so that ", ", so "];

/// The words of a heading over what is to be done.
const REMEDIES: &str = "the|my|proposed|recommended|fix|solution|proposal|recommendation|\
    what needs to change";
/// These lean on something outside the title.
const POINTERS: &str = "this|that|it|these|those|them|both|all|here|above|following|option|i|you";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub record: Record,
    /// It asks for leave, so that a bare "yes" approves it.
    pub asks: bool,
}

/// `message` has been made [`reason::readable`].
pub fn in_message(message: &str) -> Option<Proposal> {
    if let Some((_, plan)) = message.split_once("<proposed_plan>") {
        let plan = plan.split("</proposed_plan>").next().unwrap_or(plan);
        return Some(Proposal { record: plan::record(plan)?, asks: true });
    }
    let plain = markdown::plain(&markdown::with_short_code_blocks(message, 0));
    let all = sentences(&plain);
    let question = closing_question(&all);
    let is_open = question.is_some_and(|question| {
        let wording = Wording::of(question);
        wording.opens_with("which|what|where|when|who") || wording.has("or")
    });
    let offer = question.and_then(|question| after_lead(question, OFFERS));
    // "Yes" then answers the question, and not what the message said before it.
    if is_open || offer.as_deref().is_some_and(is_a_step) {
        return None;
    }
    let statements = all.iter().filter(|sentence| !sentence.ends_with(['?', ':']));
    let recommended = statements.clone().filter_map(|it| after_lead(it, RECOMMENDS));
    let reasoned = statements.filter(|it| split_at(it, REASONS).is_some());
    let intended = reasoned.filter_map(|it| after_lead(it, INTENDS));
    let mut gists = recommended.chain(offer).chain(in_headings(message)).chain(intended);
    let record = gists.find_map(|gist| record(&gist, message))?;
    Some(Proposal { record, asks: question.is_some() })
}

pub fn closing_question<'a>(sentences: &[&'a str]) -> Option<&'a str> {
    sentences.iter().rev().take(2).copied().find(|sentence| sentence.ends_with('?'))
}

/// What follows a lead, made to stand without it: "against Redis" is "Avoid Redis".
fn after_lead(sentence: &str, leads: &[&str]) -> Option<String> {
    let (before, after) = split_at(sentence, leads)?;
    let clause = before.rsplit([',', ';', ':']).next().unwrap_or_default();
    if before.ends_with(char::is_alphanumeric)
        || Wording::of(clause).has("don|not|doubt|unsure|whether")
    {
        return None;
    }
    Some(match after.trim_start_matches("go ahead and ").split_once(' ') {
        Some(("against", rest)) => format!("Avoid {rest}"),
        Some(("not", rest)) => format!("Do not {rest}"),
        Some((first, rest)) => format!("{first} {rest}"),
        None => after.to_owned(),
    })
}

/// The subject of a design, or the first words under a heading such as "The fix".
fn in_headings(message: &str) -> Option<String> {
    let sections = markdown::sections(message);
    let first = sections.first()?;
    let label = first.heading.split(':').next().unwrap_or_default();
    if Wording::of(label).is_only(&["design|plan|proposal"]) {
        return plan::subject(&first.heading);
    }
    let remedy = sections.iter().find(|it| Wording::of(&it.heading).is_only(&[REMEDIES]))?;
    let plain = markdown::plain(&markdown::with_short_code_blocks(remedy.body, 0));
    let opening = *sentences(&plain).iter().find(|it| it.contains(char::is_alphabetic))?;
    (!opening.ends_with(':')).then(|| without_numbering(opening).to_owned())
}

fn record(gist: &str, message: &str) -> Option<Record> {
    let (what, because) = split_at(gist, REASONS).unwrap_or((gist, ""));
    let title = completed(capitalized(what), message);
    if !says_what_was_chosen(&title) {
        return None;
    }
    let because = match capitalized(because).as_str() {
        "" => String::new(),
        reason => format!("{reason}."),
    };
    let mut statements = reason::statements(message);
    statements.retain(|statement| !statement.contains(gist.trim_end_matches('.')));
    let why = format!("{because} {}", reason::about(&title, &statements, REASON_BYTES));
    if why.trim().is_empty() {
        return None;
    }
    let mut rejected = plan::alternatives(message);
    if let Some((_, lost)) = split_at(&title, &[" instead of ", " rather than "]) {
        rejected.push(Rejected { option: lost.to_owned(), reason: because });
    }
    Some(Record { why: why.trim().to_owned(), rejected, ..Record::new(title, Mechanism::Approval) })
}

/// "Use a pipe instead" leans on an earlier sentence, which says instead of what.
fn completed(title: String, message: &str) -> String {
    if !title.ends_with(" instead") {
        return title;
    }
    let plain = markdown::plain(&markdown::with_short_code_blocks(message, 0));
    let earlier =
        sentences(&plain).into_iter().rev().find_map(|it| split_at(it, &[" instead of "]));
    let Some((_, rest)) = earlier else { return title };
    let replaced = split_at(rest, REASONS).map_or(rest, |(replaced, _)| replaced);
    format!("{title} of {}", replaced.trim_end_matches([':', '.']))
}

fn says_what_was_chosen(title: &str) -> bool {
    let names_code = markdown::code_spans(title).next().is_some();
    let is_specific = !Wording::of(title).has(POINTERS) && own_terms(title).len() >= 2;
    (names_code || is_specific)
        && title.contains(' ')
        && title.len() <= MAX_TITLE_BYTES
        && !is_a_step(title)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_is_what_was_proposed() {
        for (message, title) in [
            ("I propose batching inserts, because each one syncs. OK?", "Batching inserts"),
            ("The parser is too slow. Shall I cache the tokens?", "Cache the tokens"),
            ("## Design: A queue per tenant\n\nEach one gets a worker.", "A queue per tenant"),
            (
                "A pipe would do instead of a socket. Want me to use `mkfifo` instead?",
                "Use `mkfifo` instead of a socket",
            ),
            ("I recommend against Redis, because it adds a server. OK?", "Avoid Redis"),
            (
                "## Cause\n\nFloats drift when they add.\n\n## The fix\n\nKeep prices in cents.\n\nShall I fix it?",
                "Keep prices in cents",
            ),
        ] {
            assert_eq!(in_message(message).expect(message).record.title, title);
        }
    }

    #[test]
    fn a_message_without_a_title_or_a_reason_gives_nothing() {
        for message in [
            "",
            "Shall I go ahead?",
            "Shall I cache the tokens?",
            "The socket closes too early. Want me to implement the fix?",
            "Done. The importer now skips blank rows.",
            "The risk is pretty low in practice. Want me to fix this?",
            "We could poll every minute. Should I poll or push?",
            "I suggest caching tokens, because parsing is slow. Shall I commit and push?",
            "The design is in docs/tax-design.md now. Shall I write the implementation plan?",
        ] {
            assert_eq!(in_message(message), None, "{message}");
        }
    }

    #[test]
    fn the_reason_and_the_loser_are_kept() {
        let message =
            "I suggest a ring buffer instead of a linked list, because it never allocates.";
        let record = in_message(message).unwrap().record;
        assert_eq!(record.why, "It never allocates.");
        assert_eq!(record.rejected[0].option, "a linked list");
    }
}
