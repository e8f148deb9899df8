//! A review for a terminal.

use super::sections::{self, Section, Tone};
use crate::cli::view::{Detail, Shown};
use crate::cli::{Role, Ui};
use crate::model::Decision;
use crate::review::{ChangedWords, Excerpts, Review};
use crate::text::one_line;

pub fn print(review: &Review, ui: &mut Ui) {
    let sections = sections::sections(review);
    let title = ui.paint(Role::Heading, format!("Review of {}:", review.range));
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
        ui.line(format!("      {}", ui.paint(Role::Path, one_line(&excerpt.place()))));
        let words = ChangedWords::of(&excerpt.lines);
        for (index, line) in excerpt.lines.iter().enumerate() {
            let role = match line.sign() {
                '+' => Role::Good,
                '-' => Role::Bad,
                _ => Role::Faint,
            };
            let mut text = ui.paint(role, line.sign());
            for (piece, changed) in words.pieces(index, line) {
                text += &ui.paint(if changed { Role::Marked } else { role }, piece);
            }
            ui.line(format_args!("      {bar} {text}"));
        }
        if let Some(more) = sections::more_lines(excerpt) {
            ui.line(ui.paint(Role::Faint, format!("      │ {more}")));
        }
    }
    if let Some(more) = sections::more_hunks(excerpts) {
        ui.line(ui.paint(Role::Faint, format!("      {more}")));
    }
}
