//! Options that are named in running English text.

use std::sync::LazyLock;

use regex::Regex;

use super::candidate::Candidate;
use crate::import::adr::pattern;
use crate::text::markdown::plain;
use crate::text::vocabulary::{Term, fold};

/// The words before an option that a sentence puts forward.
static PUTS_FORWARD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?: ^ | ,\  )
          (?: (?: we | i | one ) \ (?: (?: also | \w+ly | first | have | had ) \ )*
              (?: (?: could | might ) (?: \ (?: also | instead | have | consider | simply | just ) )*
                | considered | evaluated | explored | tried | discussed | rejected | looked\ (?:at|into) )
            | (?: an? | an\ ?other | the | one ) ? \ ? (?: \w+\  ){0,2}
              (?: alternative | option | approach | solution | possibility | idea | proposal )
              (?: \ (?: we\ )? (?: considered | explored | discussed | here ) | \ to\ \w+ )?
              \ (?: is | was | (?: would | could | might ) \ (?: be | have\ been ) ) (?: \ made )? (?: \ to )?
          ) \ ",
    )
});
static WAS_WEIGHED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[^,]{1,100}? (?:was|were|is) (?:also )?(?:considered|rejected|evaluated|ruled out)")
});
static WE_CONSIDERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bWe (?:also |\w+ly )?(?:considered|evaluated|explored) "));
static OBJECTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:but|however|rejected|decided (?:not|against))\b"));
static NEGLECTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?is)\bwe decided (?:for|on|to)\b.{1,400}?\b(?:neglected|neglecting|and against) (.{1,300}?),?\s+(?:in order )?to achieve\b",
    )
});
/// The words before options that a sentence joins with "or" or "versus".
static CHOICE_BETWEEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \b (?: (?: we\ (?:can|could|might) | options? | choice ) \b .{0,60}? \ either
                     | (?: decide | discuss | choose ) \ (?: whether | between :? )
                     | (?: options | approaches | alternatives ) (?: \ [^:]{0,40} )? :
                     | (?: options | approaches | alternatives ) \ (?: are | were ) )
          (?: \ to | \ we )? \ ",
    )
});

/// The option that a paragraph's first sentence names, as in "We could keep sessions in Redis".
pub fn put_forward(paragraph: &str) -> Option<Candidate> {
    let first = sentences(paragraph).into_iter().next()?;
    let start = match PUTS_FORWARD.find(first) {
        Some(words) => words.end(),
        None if WAS_WEIGHED.is_match(first) => 0,
        None => return None,
    };
    let candidate = Candidate::from_sentence(&paragraph[start..]);
    let name = fold(&candidate.name);
    // "We considered three options" introduces them.
    let is_introduction = Term::OPTIONS.is_in(&name)
        || Term::ALTERNATIVES.is_in(&name)
        || name.contains("following")
        || ["other ", "another ", "several ", "a number of "].iter().any(|it| name.starts_with(it))
        || Term::NOT.opens(&name)
        || Term::LOST.opens(&name);
    (!is_introduction && candidate.is_an_option()).then_some(candidate)
}

/// Options that a passage brings up and drops, as in "We considered Redis, but it is a server".
pub fn considered_and_dropped(passage: &str) -> Vec<Candidate> {
    let mut dropped = Vec::new();
    for paragraph in plain(passage).lines() {
        for words in WE_CONSIDERED.find_iter(paragraph) {
            let rest = &paragraph[words.start()..];
            if sentences(rest).iter().take(2).any(|sentence| OBJECTION.is_match(sentence)) {
                dropped.extend(put_forward(rest));
            }
        }
    }
    dropped
}

/// The options in one line, such as "Redis (a server), cookies (no logout)", if that is all it is.
pub fn run_in(paragraph: &str) -> Vec<Candidate> {
    const MOST_WORDS: usize = 8;
    let by_semicolon = split_outside_brackets(paragraph, ';');
    let is_explained = paragraph.contains([':', '—', '–']) || paragraph.contains(" - ");
    let parts = if by_semicolon.len() > 1 || is_explained {
        by_semicolon
    } else {
        split_outside_brackets(paragraph, ',')
    };
    let mut candidates = Vec::new();
    for part in &parts {
        let part = part.trim_start_matches("and ").trim_start_matches("or ").trim_end_matches('.');
        let mut candidate = Candidate::from_sentence(part);
        let has_reason = part.contains([':', '—', '–', '(']) || part.contains(" - ");
        if let Some((name, reason)) =
            candidate.name.strip_suffix(')').and_then(|it| it.split_once(" ("))
            && candidate.said.is_empty()
        {
            candidate = Candidate::named(name, reason);
        }
        let words = candidate.name.split(' ').count();
        let is_short = words <= if has_reason { MOST_WORDS } else { 3 };
        if !is_short || !candidate.is_an_option() || Term::NOT.opens(&fold(&candidate.name)) {
            return Vec::new();
        }
        candidates.push(candidate);
    }
    candidates
}

pub fn is_y_statement(text: &str) -> bool {
    let text = fold(text);
    ["in the context of", "we decided", "to achieve"].iter().all(|words| text.contains(words))
}

/// What a Y-statement neglects: "…we decided for A, and neglected B and C, to achieve…".
pub fn neglected(text: &str) -> Vec<Candidate> {
    if !is_y_statement(text) {
        return Vec::new();
    }
    let text = plain(text).replace('\n', " ");
    let Some(found) = NEGLECTED.captures(&text) else { return Vec::new() };
    let listed = found[1].replace(" and ", ", ").replace(" or ", ", ");
    let names = split_outside_brackets(&listed, ',');
    names.into_iter().map(|name| Candidate::named(name, "")).collect()
}

/// The sides of each "either A or B", and of each "Options: A, B, or C".
pub fn either_or(text: &str) -> Vec<Vec<Candidate>> {
    let mut groups = Vec::new();
    for sentence in sentences(&plain(text)) {
        let Some(opening) = CHOICE_BETWEEN.find(sentence) else { continue };
        let listed = &sentence[opening.end()..];
        // The more emphatic a joining word, the surer that it stands between the options.
        let joins = [" versus ", " vs. ", ", or ", ") or ", " or ", ", and "];
        let Some((at, join)) = joins.iter().find_map(|join| Some((listed.find(join)?, join)))
        else {
            continue;
        };
        let (others, last) = listed.split_at(at + usize::from(join.starts_with(')')));
        let last = &last[join.trim_start_matches(')').len()..];
        let mut sides = split_outside_brackets(others, ',');
        sides.extend(split_outside_brackets(last, ',').first());
        let side = |words: &str| Candidate::from_sentence(words.trim_start_matches("to "));
        groups.push(sides.into_iter().map(side).filter(Candidate::is_an_option).collect());
    }
    groups
}

/// The sentences of plain text, without their full stops. A line's end is also a sentence's.
pub fn sentences(text: &str) -> Vec<&str> {
    let sentences = text.lines().flat_map(crate::text::sentences::sentences);
    let bare = sentences.map(|sentence| sentence.trim().trim_end_matches(['.', '。']));
    bare.filter(|sentence| !sentence.is_empty()).collect()
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_i32;
    let parts = text.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == separator && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
