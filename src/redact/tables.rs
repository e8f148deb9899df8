//! Secrets in a table, beside or beneath a cell that names them.

use super::named::{Name, name_kind};
use super::value::{is_literal, looks_like_commit, looks_made_up, looks_random};
use super::{Spans, languages, span_of};

const BARS: [char; 2] = ['|', '│'];

pub fn find(text: &str, spans: &mut Spans) {
    if !text.contains(BARS) {
        return;
    }
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    for block in lines.split(|line| !line.contains(BARS) && !is_rule(line)) {
        // A shell's pipes are bars too, but start no line and have no rule beneath them.
        if block.iter().any(|line| line.starts_with(BARS) || is_rule(line)) {
            spans.extend(secrets_in(block).into_iter().map(|secret| span_of(text, secret)));
        }
    }
}

/// A line such as `|---|---|` or `-----+-----`.
fn is_rule(line: &str) -> bool {
    line.contains(['-', '─']) && !line.contains(char::is_alphanumeric)
}

fn secrets_in<'a>(table: &[&'a str]) -> Vec<&'a str> {
    let rows = table.iter().filter(|line| !is_rule(line));
    let headings: Vec<_> =
        rows.clone().take(1).flat_map(|row| cells(row)).map(secret_named).collect();
    let mut secrets = Vec::new();
    for row in rows {
        let mut named_in_row = None;
        for (column, cell) in cells(row).enumerate() {
            let named_above = headings.get(column).copied().flatten();
            if named_above.or(named_in_row).is_some_and(|kind| is_secret(cell, kind)) {
                secrets.push(cell);
            } else {
                named_in_row = named_in_row.or_else(|| secret_named(cell));
            }
        }
    }
    secrets
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    let cells = row.trim_matches(BARS).split(BARS);
    cells.map(|cell| cell.trim().trim_matches(['`', '*', '"', '\'']))
}

/// What a cell such as `Admin password` or `API key (staging)` says of another cell.
fn secret_named(cell: &str) -> Option<Name> {
    const MOST_WORDS: usize = 4;
    let label = cell.split('(').next()?.trim_end_matches([' ', ':']);
    if label.split(' ').count() > MOST_WORDS {
        return None;
    }
    if languages::mentions_a_password(label) {
        return Some(Name::Password);
    }
    let (before, last_word) = label.split_at(label.rfind(' ').map_or(0, |space| space + 1));
    name_kind(last_word, before)
}

fn is_secret(cell: &str, kind: Name) -> bool {
    // Prose, or a type such as `varchar(255)`.
    if cell.contains(' ') || cell.ends_with(')') || !is_literal(cell) {
        return false;
    }
    match kind {
        Name::Password => looks_made_up(cell) || looks_random(cell),
        Name::Token => looks_random(cell) && !looks_like_commit(cell),
        Name::Doubtful => false,
    }
}
