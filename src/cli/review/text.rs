//! A review for a terminal.

use textwrap::core::display_width;

use super::sections::{self, Section, Tone};
use crate::cli::view::{Detail, Shown};
use crate::cli::{Role, Ui};
use crate::model::Decision;
use crate::review::{ChangedWords, Excerpts, Review};
use crate::text::one_line;

/// The columns before a line of a hunk.
const MARGIN: usize = 9;

pub fn print(review: &Review, ui: &mut Ui) {
    let sections = sections::sections(review);
    let title = ui.paint(Role::Heading, format!("Review of {}:", sections::range(review)));
    ui.prose("", &format!("{title} "), &sections::summary(review, &sections));
    for section in sections.iter().filter(|section| section.needs_attention()) {
        print_section(section, ui);
    }
    print_commits(review, ui);
    for section in sections.iter().filter(|section| !section.needs_attention()) {
        print_section(section, ui);
    }
}

fn print_commits(review: &Review, ui: &mut Ui) {
    // Commits without decisions take a line each, with no space between them.
    let mut needs_space = true;
    for commit in &review.commits {
        if needs_space || !commit.explained.is_empty() {
            ui.line("");
        }
        let id = ui.paint(Role::Path, format!("commit {}", commit.id.short()));
        let author = ui.paint(Role::Faint, format!("({})", commit.author));
        ui.wrapped("", "       ", &format!("{id} {} {author}", commit.subject));
        for explained in &commit.explained {
            ui.line("");
            for decision in review.decisions_of(explained) {
                let decision = Decision { commits: Vec::new(), ..decision.clone() };
                ui.shown(&decision, "  ", &Detail::Brief.into());
            }
            print_excerpts(&explained.excerpts.brief(), ui);
        }
        needs_space = !commit.explained.is_empty();
    }
}

fn print_section(section: &Section<'_>, ui: &mut Ui) {
    let role = match section.tone {
        Tone::Alarm => Role::Bad,
        Tone::Caution => Role::Warning,
        Tone::Quiet => Role::Heading,
    };
    ui.line("");
    ui.line(ui.paint(role, section.heading));
    if let Some(advice) = section.advice {
        ui.prose("  ", "", advice);
    }
    for finding in &section.findings {
        let remark = one_line(&finding.remark);
        let Some(decision) = finding.decision else {
            ui.prose("  ", "", &remark);
            continue;
        };
        ui.line("");
        let Some(excerpts) = finding.excerpts.map(Excerpts::brief) else {
            ui.wrapped("  ", "           ", &ui.headline(decision));
            ui.prose("      ", "", &remark);
            continue;
        };
        ui.shown(decision, "  ", &Shown { detail: Detail::Brief, warning: Some(remark) });
        print_excerpts(&excerpts, ui);
        if let Some(changed) = sections::changed_words(&excerpts.hunks) {
            ui.prose("      ", "", &changed);
        }
    }
}

fn print_excerpts(excerpts: &Excerpts, ui: &mut Ui) {
    let bar = ui.paint(Role::Faint, "│");
    for excerpt in &excerpts.hunks {
        ui.line(format!("      {}", ui.paint(Role::Path, one_line(&excerpt.changed_place()))));
        let words = ChangedWords::of(&excerpt.lines);
        for (index, line) in excerpt.lines.iter().enumerate() {
            let role = match line.sign() {
                '+' => Role::Good,
                '-' => Role::Bad,
                _ => Role::Faint,
            };
            let room = ui.room_after(MARGIN).unwrap_or(usize::MAX);
            if line.sign() == ' ' {
                let context = ui.paint(role, ui.clipped(&line.text, MARGIN));
                ui.line(format_args!("      {bar}  {context}"));
                continue;
            }
            // A changed line is never cut, since its end may be what changed.
            let mut sign = line.sign();
            for row in in_rows(&words.pieces(index, line), room) {
                let mut text = ui.paint(role, sign);
                for (piece, changed) in row {
                    text += &ui.paint(if changed { Role::Marked } else { role }, piece);
                }
                ui.line(format_args!("      {bar} {text}"));
                sign = '↪';
            }
        }
        if let Some(more) = sections::more_lines(excerpt) {
            ui.line(ui.paint(Role::Faint, format!("      │ {more}")));
        }
    }
    if let Some(more) = sections::more_hunks(excerpts) {
        ui.line(ui.paint(Role::Faint, format!("      {more}")));
    }
}

/// Breaks the pieces of a line into rows of at most `room` columns.
fn in_rows(pieces: &[(&str, bool)], room: usize) -> Vec<Vec<(String, bool)>> {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut taken = 0;
    for &(piece, changed) in pieces {
        let mut part = String::new();
        for character in piece.replace('\t', "    ").chars() {
            let width = display_width(character.encode_utf8(&mut [0; 4]));
            if taken + width > room {
                row.push((std::mem::take(&mut part), changed));
                rows.push(std::mem::take(&mut row));
                taken = 0;
            }
            part.push(character);
            taken += width;
        }
        row.push((part, changed));
    }
    rows.push(row);
    rows
}
