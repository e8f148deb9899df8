//! What the observer is shown of a session: little enough to be cheap, and all of it quoted.

use std::fmt::Write;

use indexmap::IndexMap;

use crate::agent::event::{Speaker, Turn};
use crate::attach::{Clues, Passage, Tier};
use crate::model::Decision;
use crate::redact::redact;
use crate::text::{markdown, one_line, printable, shorten};

/// A longer turn of the user's is mostly pasted output.
const USER_BYTES: usize = 2_000;
const PLAN_BYTES: usize = 3_500;
/// The message that ends the agent's turn holds its findings and proposals.
const CLOSING_BYTES: usize = 1_500;
const REMARK_BYTES: usize = 450;
/// A shorter message between two tool calls only says what comes next.
const NARRATION_BYTES: usize = 250;
const OVERLAP_BYTES: usize = 700;
const CODE_BLOCK_LINES: usize = 3;
const CODE_BYTES: usize = 1_800;
const MAX_TITLES: usize = 40;

/// The turn at `index` as it is sent. Empty for narration.
pub fn turn(turns: &[Turn], index: usize) -> String {
    let is_agents = |at: usize| turns.get(at).is_some_and(|turn| turn.speaker == Speaker::Agent);
    let replies = index == 0 || !is_agents(index - 1);
    let room = match turns[index].speaker {
        Speaker::User | Speaker::Answer | Speaker::Refusal => USER_BYTES,
        Speaker::Plan => PLAN_BYTES,
        Speaker::Agent if !is_agents(index + 1) => CLOSING_BYTES,
        Speaker::Agent if replies || turns[index].text.len() >= NARRATION_BYTES => REMARK_BYTES,
        Speaker::Agent => return String::new(),
    };
    quoted(&turns[index], room)
}

/// The last of the turns that were sent before, which a reply may refer to.
pub fn overlap(sent: &[Turn]) -> String {
    sent.last().map(|turn| quoted(turn, OVERLAP_BYTES)).unwrap_or_default()
}

/// Redacted, then cut, and quoted line by line.
fn quoted(turn: &Turn, room: usize) -> String {
    let speaker = match turn.speaker {
        Speaker::User => "Programmer",
        Speaker::Agent => "Agent",
        Speaker::Answer => "Programmer, answering the agent's questions",
        Speaker::Refusal => "Programmer, stopping the agent",
        Speaker::Plan => "Plan that the programmer approved",
    };
    let text = printable(&turn.text);
    let text = markdown::with_short_code_blocks(&redact(&text), CODE_BLOCK_LINES);
    format!("{speaker}:\n{}", barred(&both_ends(text.trim(), room)))
}

/// A message opens with its finding, and ends with its conclusion.
fn both_ends(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(room / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - room / 2)..];
    format!("{start} […] {end}")
}

fn barred(text: &str) -> String {
    let lines = text.split(['\n', '\u{2028}', '\u{2029}']).filter(|line| !line.trim().is_empty());
    lines.flat_map(|line| ["| ", line, "\n"]).collect()
}

/// A line of each passage, by file. Where not all fit, those that the conversation names do.
pub fn code(passages: &[Passage], conversation: &str) -> String {
    let mut clues = Clues::default();
    clues.add_quoted_names(conversation);
    let scores = clues.scores(passages);
    let mut ranked: Vec<usize> = (0..passages.len()).collect();
    ranked.sort_by(|&a, &b| {
        passages[a].tier.cmp(&passages[b].tier).then(scores[b].total_cmp(&scores[a]))
    });
    let mut by_file: IndexMap<&str, Vec<usize>> = IndexMap::new();
    let mut size = 0;
    for at in ranked {
        let passage = &passages[at];
        if !by_file.contains_key(passage.path.as_str()) {
            size += passage.path.len();
        }
        if size > CODE_BYTES {
            break;
        }
        let shown = by_file.entry(&passage.path).or_default();
        if passage.tier == Tier::Code || shown.len() < 2 {
            size += sample(passage).len();
            shown.push(at);
        }
    }
    let mut text = String::new();
    for (path, mut shown) in by_file {
        shown.sort_unstable();
        let _ = writeln!(text, "{}", one_line(path));
        text.extend(shown.into_iter().map(|at| sample(&passages[at])));
    }
    barred(&text)
}

/// The first line that is no comment.
fn sample(passage: &Passage) -> String {
    let text = redact(&passage.text);
    let mut lines = text.lines().map(str::trim).filter(|line| line.len() > 3);
    let first = lines.clone().next().unwrap_or_default();
    let line = lines.find(|line| !line.starts_with(['/', '#', '*'])).unwrap_or(first);
    let sign = if passage.is_deletion() { '-' } else { '+' };
    format!("{sign} {}\n", shorten(&one_line(line), 100))
}

/// The titles that need no second record. `is_draft` tells those that rules worded.
pub fn stored(decisions: &[Decision], is_draft: impl Fn(&Decision) -> bool) -> String {
    let mut text = String::new();
    for decision in decisions.iter().take(MAX_TITLES) {
        let mark = if is_draft(decision) { "draft" } else { decision.status.as_str() };
        let _ = writeln!(text, "[{mark}] {}", one_line(&decision.title));
    }
    barred(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narration_is_left_out_and_long_turns_keep_both_ends() {
        let closing = format!("The cause. {} The cure.", "Detail. ".repeat(1000));
        let said = [
            (Speaker::User, "Why is it slow?"),
            (Speaker::Agent, "It may be the index."),
            (Speaker::Agent, "Now the next file."),
            (Speaker::Agent, &closing),
        ];
        let turns = said.map(|(speaker, text)| Turn::new(speaker, text));
        let sent: String = (0..turns.len()).map(|index| turn(&turns, index)).collect();
        for (text, is_sent) in
            [("the index", true), ("next file", false), ("The cause", true), ("The cure", true)]
        {
            assert_eq!(sent.contains(text), is_sent, "{text}");
        }
        assert!(sent.len() < 2 * CLOSING_BYTES);
    }
}
