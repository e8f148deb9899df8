//! An approved plan as one decision: its heading, its motive and its approach.

use super::reason::{self, readable};
use super::wording::{Wording, capitalized, own_terms, without_numbering};
use crate::model::{Mechanism, Record, Rejected};
use crate::text::markdown::{self, Block, Section};
use crate::text::shorten;

pub const MAX_TITLE_BYTES: usize = 140;
const MOTIVE_BYTES: usize = 700;
const APPROACH_BYTES: usize = 450;

/// Headings that fit any plan.
const GENERIC: &str = "plan|implementation|the|my|proposed|proposal|design|summary|overview|context|\
    goal|goals|approach|steps|changes|background|recommendation|next|verification|problem";
/// Headings over why the work is needed, and over what it is to achieve.
const MOTIVES: &str = "context|background|problem|motivation|why|issue|rationale";
const GOALS: &str = "goal|goals|summary|overview";
/// A sentence with one of these gives a reason, wherever it stands.
const REASONS: &str = "because|since|so that|so we|to avoid|to prevent|avoids|prevents|otherwise";
const APPROACHES: &str = "approach|solution|decision|insight";
const STEPS: &str = "changes|change|steps|step|plan|implementation|fix";

/// `None` for a plan that gives no reason. The observer may find one in the talk that led to it.
pub fn record(plan: &str) -> Option<Record> {
    let plan = readable(plan);
    let sections = markdown::sections(&plan);
    let heading = sections.first().and_then(|first| subject(&first.heading));
    let mut title = heading.or_else(|| first_step(&plan))?;

    let parts = sections.get(1..).unwrap_or_default();
    let headed = |words: &'static str| {
        parts.iter().filter(move |part| part.level <= 2 && Wording::of(&part.heading).has(words))
    };
    let under = |words| headed(words).flat_map(|part| reason::statements(part.body));
    let everything = reason::statements(&plan);
    let preamble = &plan[..parts.first().map_or(plan.len(), |part| part.start)];
    let mut motive = reason::statements(preamble);
    motive.retain(|statement| !statement.starts_with(&title));
    motive.extend(under(MOTIVES));
    if motive.is_empty() {
        motive = parts.first().map(opening_prose).unwrap_or_default();
    }
    if motive.is_empty() {
        let reasons = everything.iter().filter(|it| Wording::of(it).has(REASONS));
        let reasons: Vec<_> = reasons.cloned().collect();
        if reasons.is_empty() {
            return None;
        }
        motive.extend(under(GOALS).take(2).filter(|goal| !reasons.contains(goal)));
        motive.extend(reasons);
    } else {
        motive.extend(under(GOALS));
    }

    let fixes = fixes(&sections);
    let approach = if let Some(part) = headed(APPROACHES).next() {
        // The plan's own heading names the work, and this one the choice.
        if let Some((_, chosen)) = part.heading.split_once(": ") {
            title = format!("{chosen} ({title})");
        }
        reason::opening(&reason::statements(part.body), APPROACH_BYTES)
    } else if fixes.is_empty() {
        headed(STEPS).find_map(steps).unwrap_or_default()
    } else {
        // Such a plan is often headed by its symptom alone.
        if !Wording::of(&title).opens_with("fix") {
            title = format!("Fix: {title}");
        }
        reason::opening(&fixes, MOTIVE_BYTES)
    };
    if !has_a_subject(&title) {
        return None;
    }
    Some(Record {
        why: format!("{}\n{approach}", reason::opening(&motive, MOTIVE_BYTES)).trim().to_owned(),
        rejected: alternatives(&plan),
        ..Record::new(shorten(&capitalized(&title), MAX_TITLE_BYTES), Mechanism::Plan)
    })
}

/// "Fix error handling" would fit any project.
fn has_a_subject(title: &str) -> bool {
    !title.is_ascii()
        || markdown::code_spans(title).next().is_some()
        || !own_terms(title).is_empty()
}

/// Each statement that is marked as a fix, after the heading that names what it mends.
fn fixes(sections: &[Section]) -> Vec<String> {
    let mut fixes = Vec::new();
    for section in sections.iter().filter(|it| markdown::sections(it.body).is_empty()) {
        for fix in reason::statements(section.body).iter().filter(|it| it.starts_with("Fix: ")) {
            fixes.push(format!("{}. {fix}", section.heading));
        }
    }
    fixes
}

/// What a heading says beyond "Plan:" or a ticket's number.
pub fn subject(heading: &str) -> Option<String> {
    let is_generic = |text: &str| Wording::of(text).is_only(&[GENERIC]);
    let is_ticket = |label: &str| label.contains('-') && label.ends_with(char::is_numeric);
    let subject = match heading.split_once(": ") {
        Some((label, rest)) if is_generic(label) || is_ticket(label) => rest,
        _ => heading,
    };
    let subject = subject.trim_end_matches(" Plan").trim_end_matches(" Implementation");
    (!is_generic(subject)).then(|| subject.trim().to_owned())
}

/// A plan opens with its motive, under whatever heading and in whatever language, unless the heading
/// says that it is something else. Lists there are files or steps.
fn opening_prose(section: &Section) -> Vec<String> {
    let heading = Wording::of(&section.heading);
    if [GOALS, APPROACHES, STEPS].iter().any(|words| heading.has(words)) {
        return Vec::new();
    }
    let blocks = markdown::blocks(section.body).into_iter();
    let paragraphs = blocks.take_while(|(block, _)| matches!(block, Block::Paragraph));
    paragraphs.flat_map(|(_, range)| reason::statements(&section.body[range])).collect()
}

fn first_step(plan: &str) -> Option<String> {
    let item = markdown::items(plan).into_iter().next().map(|item| item.label.unwrap_or(item.text));
    let step = reason::statements(plan).into_iter().next().or(item)?;
    Some(step.lines().next()?.trim_end_matches('.').to_owned())
}

/// The steps in brief: their headings, or else their first words.
fn steps(section: &Section) -> Option<String> {
    let parts = markdown::sections(section.body);
    let top = parts.iter().map(|part| part.level).min();
    let headings = parts.iter().filter(|part| Some(part.level) == top);
    let steps: Vec<_> = headings
        .map(|part| without_numbering(&part.heading))
        .filter(|step| names_a_change(step))
        .map(|step| format!("{step}."))
        .collect();
    let steps = if steps.is_empty() { reason::statements(section.body) } else { steps };
    (!steps.is_empty()).then(|| format!("The plan: {}", reason::opening(&steps, APPROACH_BYTES)))
}

/// A heading that only names a file, or the tests, says nothing of the approach.
fn names_a_change(heading: &str) -> bool {
    let names_a_file = markdown::code_spans(heading).any(|name| name.contains(['/', '.']));
    let fewest_words = if names_a_file { 7 } else { 3 };
    heading.split_whitespace().count() >= fewest_words && !Wording::of(heading).has("test|tests")
}

/// The items under a heading such as "Rejected alternatives".
pub fn alternatives(document: &str) -> Vec<Rejected> {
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
    fn a_plan_with_a_reason_is_named_by_its_heading_or_its_first_step() {
        for (plan, title) in [
            ("# Plan: Split the ledger\r\n\r\nOne table is too slow.", Some("Split the ledger")),
            ("# OPS-12: Split the ledger\n\nOne table is too slow.", Some("Split the ledger")),
            (
                "# Plan\n\n1. Index all the dates\n2. One table is too slow",
                Some("Index all the dates"),
            ),
            ("# Split the ledger\n\n## Goal\n\nA table for each year.", None),
            ("# Buch teilen\n\n## Anlass\n\nEine Tabelle ist zu langsam.", Some("Buch teilen")),
            ("# Split the ledger\n\n## Files\n\n- The module with the tables", None),
            ("# Fix error handling\n\nIt does not compile today.", None),
            ("# Plan\n", None),
        ] {
            assert_eq!(record(plan).map(|record| record.title).as_deref(), title, "{plan}");
        }
    }

    #[test]
    fn a_plan_of_fixes_keeps_each_with_its_cause() {
        let plan = "# Receipts are cut off\n\nThe last line is lost.\n\n## Bugs\n\n\
            ### The cutter is early\n\n**Fix:** Wait until the printer is idle.\n";
        let record = record(plan).unwrap();
        assert_eq!(record.title, "Fix: Receipts are cut off");
        assert!(record.why.ends_with("The cutter is early. Fix: Wait until the printer is idle."));
    }

    #[test]
    fn its_reason_is_its_motive_and_steps_without_code_or_checks() {
        let plan = "# Split the ledger\n\n## Context\n\nOne table is too slow.\n\n```sql\n\
            select all of the rows\n```\n\n## Changes\n\n### 1. Add a table for each year\n\n\
            ## Rejected\n- **Sharding**: needs a router\n\n## Verification\n\nRun all of the tests.\n";
        let record = record(plan).unwrap();
        assert_eq!(record.why, "One table is too slow.\nThe plan: Add a table for each year.");
        assert_eq!(record.rejected, [Rejected::parse("Sharding: needs a router")]);
    }
}
