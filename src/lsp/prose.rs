//! Decisions and commits as an editor shows them. Others wrote their text, so it stays text.

use gen_lsp_types::{MarkupContent, MarkupKind};

use super::client::Client;
use crate::editing::{Cause, Hint};
use crate::history::{Entry, History, Told};
use crate::model::{Decision, Kind, MatchState, Status, Target};
use crate::text::{count, markdown, one_line, printable, shorten};

/// A hover shares its room with those of other servers.
const MOST_DECISIONS: usize = 3;
const MOST_OPTIONS: usize = 5;
const REASON_BYTES: usize = 800;
const LINE_BYTES: usize = 240;
const RULE: &str = "\n\n---\n\n";

pub fn markup(text: String, client: Client) -> MarkupContent {
    if client.reads_markdown {
        MarkupContent { kind: MarkupKind::Markdown, value: text }
    } else {
        MarkupContent { kind: MarkupKind::PlainText, value: markdown::plain(&text) }
    }
}

/// The decisions on a line in full, then the titles of those `around` it, while there is room.
pub fn decisions(on_line: &[&Decision], around: &[&Decision], target: &Target) -> String {
    let mut parts: Vec<_> = on_line.iter().take(MOST_DECISIONS).map(|it| in_full(it)).collect();
    let mut rest = Vec::new();
    for decision in around.iter().take(MOST_DECISIONS - parts.len()) {
        rest.push(format!("Also bears on this: {}", headline(decision)));
    }
    let left_out = on_line.len() + around.len() - parts.len() - rest.len();
    if left_out > 0 {
        let command = inline(&format!("git snowball why {target}"));
        rest.push(format!("{}: {command}", count(left_out, "more decision")));
    }
    parts.push(rest.join("\n\n"));
    sections(parts)
}

pub fn sections(mut parts: Vec<String>) -> String {
    parts.retain(|part| !part.is_empty());
    parts.join(RULE)
}

fn headline(decision: &Decision) -> String {
    let mut line = format!("**{}**", inline(&decision.title));
    if decision.kind != Kind::Decision {
        line += &format!(" ({})", decision.kind);
    }
    if decision.status != Status::Active {
        line += &format!(" ({})", decision.status);
    }
    line
}

fn in_full(decision: &Decision) -> String {
    let mut parts = vec![headline(decision), paragraphs(&decision.why)];
    let mut options = Vec::new();
    for rejected in &decision.rejected {
        options.push(format!("- Rejected {}", inline(&rejected.to_string())));
    }
    for code in &decision.forbid {
        options.push(format!("- Forbids {}", inline(code)));
    }
    if options.len() > MOST_OPTIONS {
        let more = options.split_off(MOST_OPTIONS).len();
        options.push(format!("- {more} more: `git snowball show {}`", decision.id.short()));
    }
    parts.push(options.join("\n"));
    if decision.matches.iter().any(|at| at.narrow && at.state == MatchState::Changed) {
        parts.push("*Its lines were edited since, so it may be stale.*".to_owned());
    }
    let mut credit = vec![format!("Decision `{}`", decision.id.short())];
    credit.extend(decision.credit().iter().map(|part| inline(part)));
    parts.push(credit.join(", "));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// The best commit with its message, and the subjects of the others.
pub fn history(history: &History) -> String {
    let mut parts = Vec::new();
    for (number, entry) in history.entries.iter().enumerate() {
        if let Some(tried) = &entry.tried {
            parts.push(commit("Tried in", tried));
        }
        parts.push(commit(entry.verb(), &entry.told));
        if number == 0 {
            parts.extend(message(entry));
        }
    }
    for moved in &history.moves {
        parts.push(format!("Moved from {} in `{}`", inline(&moved.from), moved.commit.short()));
    }
    parts.extend(history.cut.map(|cut| cut.explanation().to_owned()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn message(entry: &Entry) -> Vec<String> {
    match &entry.merge {
        Some(merge) => vec![commit("Merged in", merge), paragraphs(&merge.body)],
        None => vec![paragraphs(&entry.told.body)],
    }
}

fn commit(verb: &str, told: &Told) -> String {
    let mut line = format!("{verb} `{}`", told.commit.short());
    let subject = inline(&told.subject);
    if !subject.is_empty() {
        line += &format!(" **{subject}**");
    }
    format!("{line} ({}, {})", inline(&told.author), told.date.format("%F"))
}

/// Plain text, for a diagnostic.
pub fn hint(hint: &Hint<'_>) -> String {
    let title = brief(&hint.decision.title);
    match hint.cause {
        Cause::Edited { .. } => {
            let why = brief(&hint.decision.why);
            format!("This changes lines under the decision \"{title}\". {why}")
                .trim_end()
                .to_owned()
        }
        Cause::TakesUp(rejected) => {
            let option = brief(&rejected.to_string());
            format!("This seems to take up what \"{title}\" rejected: {option}")
        }
    }
}

/// Plain text for a menu or a margin.
pub fn label(decision: &Decision) -> String {
    const LABEL_BYTES: usize = 48;
    shorten(&one_line(&decision.title), LABEL_BYTES).into_owned()
}

fn brief(text: &str) -> String {
    shorten(&one_line(text), LINE_BYTES).into_owned()
}

fn inline(text: &str) -> String {
    markdown::inline(&brief(text))
}

/// Text that keeps its lines, none of which can start a heading, a list, a table or a block of code.
fn paragraphs(text: &str) -> String {
    let text = printable(&shorten(text.trim(), REASON_BYTES)).into_owned();
    let lines: Vec<_> = text.lines().map(line).collect();
    let paragraphs = lines.split(String::is_empty).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("  \n")).collect::<Vec<_>>().join("\n\n")
}

/// A no-break space keeps what follows it from opening a block. A backslash would too, but Neovim shows those.
fn line(text: &str) -> String {
    let line = markdown::inline(&one_line(text));
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_digits.len() < line.len() && after_digits.starts_with(['.', ')']);
    if is_numbered || line.starts_with(['#', '>', '-', '+', '=', '|', ':']) {
        format!("\u{a0}{line}")
    } else {
        line
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn markup_in_a_reason_comes_out_as_the_text_that_it_was() {
        let text = "# a\n> b\n- c\n1. d\n\n```\ne | f\n--|--\n===\n\n![g](http://h) <img src=i>\n\
            [j](command:k) **l** _m_ ~~n~~ &amp; \\\n\n[o]: p\n___";
        let mut read = String::new();
        let markdown = paragraphs(text);
        for event in
            Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        {
            match event {
                Event::Text(part) => read += &part,
                Event::HardBreak => read += "\n",
                Event::Start(Tag::Paragraph) => {}
                Event::End(_) => read += "\n\n",
                other => panic!("{other:?} in {markdown}"),
            }
        }
        assert_eq!(read.trim_end().replace('\u{a0}', ""), text);
    }
}
