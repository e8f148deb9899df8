//! What an agent put forward, in a message or in a plan, as the decision that approval would make it.

use serde::{Deserialize, Serialize};

use super::Captured;
use super::process::{is_a_step, is_about_process};
use super::wording::{Wording, capitalized, sentences, split_at};
use crate::model::{Mechanism, Record, Rejected};
use crate::redact::redact;
use crate::text::distinctive::distinctive_terms;
use crate::text::markdown;
use crate::text::shorten;

const MAX_READ_BYTES: usize = 32 * 1024;
const MAX_TITLE_BYTES: usize = 140;
const MAX_WHY_BYTES: usize = 1200;

/// What comes before a proposal's substance, the surest first.
#[rustfmt::skip]
const LEADS: [&[&str]; 3] = [
    &[
        "i propose that we ", "i propose we ", "i propose to ", "i propose", "i recommend that we ",
        "i recommend we ", "i recommend", "i'd recommend", "i would recommend", "i suggest we ",
        "i suggest", "i'd suggest", "my recommendation is to ", "my recommendation is ",
        "recommendation:", "my proposal is to ", "proposal:", "i'd go with ", "i would go with ",
    ],
    &[
        "the plan is to ", "my plan is to ", "i plan to ", "we should ", "i think we should ",
        "let's ", "i'll ", "i will ", "i'd ", "i would ", "we could ", "we can ",
        "fix is to ", "solution is to ", "approach is to ", "option is to ", "way is to ", "idea is to ",
    ],
    &["shall i ", "should i ", "shall we ", "should we ", "want me to ", "like me to ", "how about "],
];

const REASONS: &[&str] = &[" because ", ", since ", ", as ", " so that ", ", so "];

/// Headings that fit any plan or message.
const GENERIC: &str = "plan|implementation|the|my|proposed|proposal|design|summary|overview|context|\
    goal|goals|approach|steps|changes|background|recommendation|options|next|verification|problem|\
    architecture|components|details|here|is|what|i|changed|result|results|files";

/// Marks a sentence that only hands the turn to the user.
const SIGN_OFFS: &str = "let me know|once you|when you|if you|if this looks|if that looks|happy to";

/// Sentences that tell nothing of what was done or proposed.
const COURTESIES: &str = "done|all|set|ok|okay|great|sure|got it|thanks|perfect|good|question|here|is|\
    the|my|a|plan|design|proposal|summary|tests|pass|passing|passed|are|now|finished|complete|it|that|i|of|what";

/// After a lead, these go on with the talk and propose nothing: "Let's look at the options."
const ASIDES: &str = "be honest|be brief|be frank|admit|say|note|like to|look at|take a look|see|\
    explain|walk through|walk you|go through|go over|compare|recap|summarize|start by|wait";

/// Opens a sentence about the talk or the search so far.
const NARRATION: &str = "you right|you are right|sorry|apologies|good point|good catch|good question|\
    i looked|i read|i couldn|i cannot|i checked|i see|i don think|let look|let me|i be honest";

/// Marks the sentence that comes down on one side.
const VERDICTS: &str = "best|better|cleanest|simplest|safest|is enough|are enough|the way to go";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub captured: Captured,
    /// It asks for leave, so that a bare "yes" approves it.
    pub asks: bool,
    /// It is worded as a proposal, and so is no report of finished work.
    pub looks_ahead: bool,
    /// It neither proposes, asks nor waits for anything.
    #[serde(default)]
    pub only_tells: bool,
}

/// The proposal in an agent's message. A choice left open is none.
pub fn in_message(message: &str) -> Option<Proposal> {
    if let Some((_, plan)) = message.split_once("<proposed_plan>") {
        let plan = plan.split("</proposed_plan>").next().unwrap_or(plan);
        return Some(Proposal {
            captured: in_plan(plan)?,
            asks: true,
            looks_ahead: true,
            only_tells: false,
        });
    }
    let message = readable(message);
    let plain = markdown::plain(&message).replace('’', "'");
    let all = sentences(&plain);
    let last_question = all.iter().rev().take(2).find(|sentence| sentence.ends_with('?'));
    let is_open = last_question.is_some_and(|question| {
        let wording = Wording::of(question);
        wording.opens_with("which|what|where|when|who") || wording.has("or")
    });
    let (questions, mut statements): (Vec<&str>, Vec<&str>) =
        all.iter().partition(|s| s.ends_with('?'));
    let waits = statements.extract_if(.., |it| Wording::of(it).has(SIGN_OFFS)).count() > 0;
    let tells = |sentence: &&&str| !Wording::of(sentence).is_only(&[COURTESIES]);
    let led = |leads: &[&str], among: &[&str]| {
        among.iter().find_map(|sentence| {
            let (before, after) = split_at(sentence, leads)?;
            let whole_words = !before.ends_with(char::is_alphanumeric);
            let clause = before.rsplit([',', ';', ':']).next().unwrap_or_default();
            let is_denied = Wording::of(clause).has("don|not|doubt|unsure|whether");
            let what = Wording::of(after);
            let says_what = !what.opens_with(ASIDES)
                && !what
                    .is_only(&[COURTESIES, "this|following|go ahead|proceed|continue|go on|do"]);
            (whole_words && says_what && !is_denied).then(|| imperative(after))
        })
    };
    let recommended = led(LEADS[0], &statements);
    if is_open && recommended.is_none() {
        return None;
    }
    let asked = led(LEADS[2], &questions);
    let design_asked =
        asked.clone().filter(|_| !is_about_process(questions.last().unwrap_or(&""), &[]));
    let (heading, intended) = (heading(&message), led(LEADS[1], &statements));
    // In a document, "we can" opens any detail. Its heading names the whole.
    let proposed = recommended.or(intended.or(design_asked).filter(|_| heading.is_none()));
    let looks_ahead = proposed.is_some();
    let only_tells = !looks_ahead && heading.is_none() && last_question.is_none() && !waits;
    let main_statement = || {
        let mut told =
            statements.iter().filter(tells).filter(|it| !Wording::of(it).opens_with(NARRATION));
        let verdict =
            told.clone().find(|it| last_question.is_some() && Wording::of(it).has(VERDICTS));
        verdict.or(told.next()).map(|&sentence| sentence.to_owned())
    };
    let gist = proposed.or(heading).or(asked).or_else(main_statement)?;

    let (what, reason) = split_at(&gist, REASONS).unwrap_or((&gist, ""));
    let rest = statements.iter().filter(tells).filter(|sentence| {
        !sentence.contains(gist.trim_start_matches("Avoid ").trim_start_matches("Do "))
    });
    let reason = (!reason.is_empty()).then(|| format!("{}.", capitalized(reason)));
    let why = reason.iter().map(String::as_str).chain(rest.copied()).collect::<Vec<_>>().join(" ");
    let mut captured = decision(what, &why, &message, Mechanism::Approval)?;
    if let Some((chosen, lost)) = split_at(what, &[" instead of ", " rather than "]) {
        let option = lost.trim_matches([' ', ',', '.', '?']).to_owned();
        captured.record.rejected.push(Rejected { option, reason: reason.unwrap_or_default() });
        captured.terms = distinctive_terms(chosen);
    }
    captured.process = is_a_step(what);
    Some(Proposal { captured, asks: last_question.is_some() && !is_open, looks_ahead, only_tells })
}

/// What follows a lead, made to stand without it: "against Redis" is "Avoid Redis".
fn imperative(text: &str) -> String {
    match text.trim_start().split_once(' ') {
        Some(("against", rest)) => format!("Avoid {rest}"),
        Some(("not", rest)) if !rest.split(' ').next().is_some_and(|it| it.ends_with("ing")) => {
            format!("Do not {rest}")
        }
        _ => text.to_owned(),
    }
}

/// An approved plan.
pub fn in_plan(plan: &str) -> Option<Captured> {
    let plan = readable(plan);
    let plain = markdown::plain(&plan);
    let specific = |sentence: &&str| !Wording::of(sentence).is_only(&[GENERIC]);
    let title = heading(&plan)
        .or_else(|| sentences(&plain).into_iter().find(specific).map(str::to_owned))?;
    let body: Vec<_> = plain
        .lines()
        .filter(specific)
        .filter(|line| !line.contains(&title) || line.len() > title.len() + 30)
        .collect();
    decision(&title, &body.join("\n"), &plan, Mechanism::Plan)
}

/// Redacted before anything is cut from it: half a secret would not be recognised.
fn readable(text: &str) -> String {
    let text = markdown::normalized(&shorten(text, 2 * MAX_READ_BYTES));
    shorten(&redact(&text), MAX_READ_BYTES).into_owned()
}

/// The opening heading, if it says something.
fn heading(document: &str) -> Option<String> {
    let heading = markdown::sections(document).into_iter().next()?.heading;
    let is_generic = |text: &str| Wording::of(text).is_only(&[GENERIC]);
    let heading = heading
        .split_once(':')
        .filter(|(label, _)| is_generic(label))
        .map_or(&*heading, |(_, rest)| rest);
    (!is_generic(heading)).then(|| heading.trim().to_owned())
}

fn decision(title: &str, why: &str, document: &str, mechanism: Mechanism) -> Option<Captured> {
    let title = shorten(&capitalized(title), MAX_TITLE_BYTES).into_owned();
    let terms = distinctive_terms(&title);
    let record = Record {
        why: shorten(why, MAX_WHY_BYTES).into_owned(),
        rejected: alternatives(document),
        ..Record::new(title, mechanism)
    };
    (!record.title.is_empty()).then_some(Captured { record, process: false, terms })
}

/// The items under a heading such as "Rejected alternatives".
fn alternatives(document: &str) -> Vec<Rejected> {
    let sections = markdown::sections(document).into_iter();
    let lists =
        sections.filter(|s| Wording::of(&s.heading).has("rejected|alternatives|not chosen"));
    let option = |item: markdown::Item| match item.label {
        Some(label) => Rejected {
            option: label.trim_end_matches([':', '.']).to_owned(),
            reason: item.text.trim_start_matches([' ', ':', '-', '—', '–']).to_owned(),
        },
        None => Rejected::parse(&item.text.replacen(" — ", ": ", 1)),
    };
    lists.flat_map(|section| markdown::items(section.body)).take(8).map(option).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_title_is_what_was_proposed() {
        for (message, title, process) in [
            (
                "I propose batching writes by 500, because each one syncs. OK?",
                "Batching writes by 500",
                false,
            ),
            (
                "Two ways exist.\n\n1. Polling\n2. Webhooks\n\n**I’d recommend webhooks.** Which do you prefer?",
                "Webhooks",
                false,
            ),
            ("The parser is slow. Shall I cache the token table?", "Cache the token table", false),
            (
                "## Design: One queue per tenant\n\nEach gets a worker.\n\nDoes this look right?",
                "One queue per tenant",
                false,
            ),
            (
                "Each tenant gets a queue. I'll start once you approve.",
                "Each tenant gets a queue",
                false,
            ),
            (
                "# Signed cookies\n\nNo table is needed. We can rotate keys later.",
                "Signed cookies",
                false,
            ),
            (
                "Done. The importer now skips blank rows.",
                "The importer now skips blank rows",
                false,
            ),
            ("I don't think we should use Redis. An LRU is enough. OK?", "An LRU is enough", false),
            ("I recommend against Redis, because it adds a server. OK?", "Avoid Redis", false),
            ("I'd not add a cache. Sound good?", "Do not add a cache", false),
            ("I'll be honest: it is odd. The fix is to store cents. OK?", "Store cents", false),
            (
                "Let's look at both. Polling is easy. Webhooks fit best. OK?",
                "Webhooks fit best",
                false,
            ),
            ("You're right, sorry. Times go in UTC. Shall I proceed?", "Times go in UTC", false),
            ("All tests pass. Shall I commit and push?", "Commit and push", true),
            ("I'll open a pull request next. Fine?", "Open a pull request next", true),
        ] {
            let found = in_message(message).expect(message).captured;
            assert_eq!((found.record.title.as_str(), found.process), (title, process));
        }
    }

    #[test]
    fn a_message_that_proposes_nothing_gives_nothing() {
        for message in
            ["", "All done.", "Shall I go ahead?", "We could poll. Should I poll or push?"]
        {
            assert_eq!(in_message(message), None, "{message}");
        }
    }

    #[test]
    fn the_reason_and_the_loser_are_kept() {
        let message =
            "I suggest a ring buffer instead of a linked list, because it never allocates.";
        let record = in_message(message).unwrap().captured.record;
        assert_eq!(record.why, "It never allocates.");
        assert_eq!(record.rejected[0].option, "a linked list");
    }

    #[test]
    fn a_plan_is_named_by_its_heading_or_its_first_step() {
        let plan = "# Plan: Split the ledger by year\r\n\r\nIt is too large.\r\n\r\n## Rejected\r\n- **Sharding**: needs a router\r\n";
        let record = in_plan(plan).unwrap().record;
        assert_eq!(record.title, "Split the ledger by year");
        assert_eq!(record.rejected, [Rejected::parse("Sharding: needs a router")]);
        assert_eq!(
            in_plan("# Plan\n\n1. Index the dates\n2. Test\n").unwrap().record.title,
            "Index the dates"
        );
        assert_eq!(in_plan("# Plan\n"), None);
    }
}
