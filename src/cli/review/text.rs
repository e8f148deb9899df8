//! A review for a terminal.

use super::sections::{self, Tone};
use crate::cli::{Role, Ui};
use crate::model::Decision;
use crate::review::{Excerpts, Review};
use crate::text::one_line;

pub fn print(review: &Review, ui: &mut Ui) {
    let sections = sections::sections(review);
    let title = ui.paint(Role::Heading, format!("Review of {}:", review.range));
    ui.line(format!("{title} {}\n", sections::summary(review, &sections)));
    for commit in &review.commits {
        let (id, author) = (
            ui.paint(Role::Path, format!("commit {}", commit.id.short())),
            ui.paint(Role::Faint, format!("({})", commit.author)),
        );
        ui.line(format!("{id} {} {author}", commit.subject));
        for explained in &commit.explained {
            ui.line("");
            for decision in review.decisions_of(explained) {
                ui.decision(&Decision { commits: Vec::new(), ..decision.clone() }, "  ");
            }
            print_excerpts(&explained.excerpts, ui);
        }
        if !commit.explained.is_empty() {
            ui.line("");
        }
    }
    let mut spaced = review.commits.last().is_none_or(|commit| !commit.explained.is_empty());
    for section in sections {
        if !std::mem::take(&mut spaced) {
            ui.line("");
        }
        let role = match section.tone {
            Tone::Alarm => Role::Bad,
            Tone::Caution => Role::Warning,
            Tone::Quiet => Role::Heading,
        };
        ui.line(ui.paint(role, section.heading));
        for finding in section.findings {
            if let Some(decision) = finding.decision {
                ui.line("");
                match finding.excerpts {
                    Some(_) => ui.decision(decision, "  "),
                    None => ui.line(format!("  {}", ui.headline(decision))),
                }
            }
            let indent = if finding.decision.is_some() { "      " } else { "  " };
            ui.line(format!("{indent}{}", one_line(&finding.remark)));
            if let Some(excerpts) = finding.excerpts {
                print_excerpts(excerpts, ui);
            }
        }
    }
}

fn print_excerpts(excerpts: &Excerpts, ui: &mut Ui) {
    let bar = ui.paint(Role::Faint, "│");
    for excerpt in &excerpts.hunks {
        ui.line(format!("      {}", ui.paint(Role::Path, one_line(&excerpt.place()))));
        for line in &excerpt.lines {
            let role = match line.sign() {
                '+' => Role::Good,
                '-' => Role::Bad,
                _ => Role::Faint,
            };
            let text = ui.paint(role, format_args!("{}{}", line.sign(), line.text));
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
