//! The summary's two sections, put together from the decisions' own words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Prose;
use crate::model::{Decision, Kind, Status};
use crate::text::markdown::{inline, plain};
use crate::text::{one_line, shorten};

pub const NOTHING: &str = "None recorded yet.";

const MOST_ENTRIES: usize = 40;
const MOST_OPTIONS: usize = 3;
const MOST_THEMES: usize = 8;
const SENTENCE_BYTES: usize = 180;

/// `records` are in force, the weightiest first.
pub fn prose(records: &[Decision]) -> Prose {
    let of_kind = |kind| records.iter().filter(move |record| record.kind == kind);
    let list = |records: &mut dyn Iterator<Item = &Decision>| {
        records.take(MOST_ENTRIES).map(entry).collect::<Vec<_>>().join("\n")
    };
    let tradeoffs = list(&mut of_kind(Kind::Decision).filter(|d| !d.rejected.is_empty()));
    let philosophy = [
        ("Recurring themes: ", themes(records)),
        (
            "Standing choices:\n\n",
            list(&mut of_kind(Kind::Decision).filter(|d| d.rejected.is_empty())),
        ),
        ("Constraints and findings:\n\n", list(&mut of_kind(Kind::Observation))),
    ];
    let philosophy = philosophy.iter().filter(|(_, text)| !text.is_empty());
    let philosophy: Vec<_> = philosophy.map(|(lead, text)| format!("{lead}{text}")).collect();
    let or_none = |text: String| if text.is_empty() { NOTHING.to_owned() } else { text };
    Prose { tradeoffs: or_none(tradeoffs), philosophy: or_none(philosophy.join("\n\n")) }
}

fn entry(decision: &Decision) -> String {
    let proposed = if decision.status == Status::Proposed { ", proposed" } else { "" };
    let title = inline(&shorten(&decision.title, SENTENCE_BYTES));
    let mut entry = format!("- **{title}** (`{}`{proposed}).", decision.id.short());
    if !decision.why.is_empty() {
        entry += &format!(" {}", sentence(&decision.why));
    }
    for rejected in decision.rejected.iter().take(MOST_OPTIONS) {
        entry += &format!(" Rejected {}", sentence(&rejected.to_string()));
    }
    entry
}

/// As many whole sentences as fit, or else whole words and an ellipsis.
fn sentence(text: &str) -> String {
    let text = one_line(&plain(&shorten(text, 2 * SENTENCE_BYTES)));
    if text.len() <= SENTENCE_BYTES {
        return format!("{}.", inline(text.trim_end_matches('.')));
    }
    let short = &text[..text.floor_char_boundary(SENTENCE_BYTES - '…'.len_utf8())];
    let keeps_enough = |end: &usize| *end > SENTENCE_BYTES / 3;
    if let Some(end) = short.rfind(". ").filter(keeps_enough) {
        return format!("{}.", inline(short[..end].trim_end_matches('.')));
    }
    let end = short.rfind(' ').filter(keeps_enough).unwrap_or(short.len());
    format!("{}…", inline(&short[..end]))
}

/// The tags that several records share, commonest first.
fn themes(records: &[Decision]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    records
        .iter()
        .flat_map(|record| &record.tags)
        .for_each(|tag| *counts.entry(tag).or_default() += 1);
    let mut shared: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
    shared.sort_by_key(|&(_, count)| Reverse(count));
    let theme = |(tag, count): &(&str, usize)| format!("{} ({count})", sentence(tag));
    shared.iter().take(MOST_THEMES).map(theme).collect::<Vec<_>>().join(", ")
}
