//! Commits that explain something, as people read them.

use serde::Serialize;

use super::listing::MOST_PARAGRAPHS;
use super::view::Detail;
use super::{Role, Ui};
use crate::history::{Entry, History, Retried, Told};
use crate::model::Decision;
use crate::text::{one_line, shorten};

/// How many lines of its message the best commit gets, and each of the others.
const LINES_OF_BEST: usize = 30;
const LINES_OF_OTHERS: usize = 6;

/// The JSON shape of a listing that has commits after its decisions.
#[derive(Serialize)]
pub struct WithHistory<'a> {
    pub decisions: &'a [Decision],
    #[serde(flatten)]
    pub history: &'a History,
}

impl Ui {
    pub fn history(&mut self, history: &History, detail: Detail) {
        let is_about_lines = history.entries.iter().any(|entry| entry.role.is_some());
        let paragraphs = match detail {
            Detail::Oneline => 0,
            Detail::Brief if !is_about_lines => MOST_PARAGRAPHS,
            Detail::Brief | Detail::Full => usize::MAX,
        };
        for (number, entry) in history.entries.iter().enumerate() {
            if number <= paragraphs {
                self.line("");
            }
            if number >= paragraphs {
                self.history_line(entry);
            } else if number == 0 && is_about_lines {
                self.history_entry(entry, LINES_OF_BEST);
            } else {
                self.history_entry(entry, LINES_OF_OTHERS);
            }
        }
        if !history.moves.is_empty() {
            self.line("");
        }
        for moved in &history.moves {
            let line = format!(
                "Moved from {} in {} {}",
                self.paint(Role::Path, one_line(&moved.from)),
                self.paint(Role::Id, moved.commit.short()),
                one_line(&moved.subject)
            );
            self.wrapped("", "      ", &line);
        }
        if let Some(cut) = history.cut {
            self.say(&format!("\n{}", cut.explanation()));
        }
    }

    fn history_line(&mut self, entry: &Entry) {
        let verb = entry.verb();
        let id = entry.told.commit.short();
        let subject = self.fitted(&one_line(&entry.told.subject), verb.len() + id.len() + 2);
        let subject = self.paint(Role::Heading, subject);
        self.line(format!("{verb} {} {subject}", self.paint(Role::Id, id)));
    }

    pub fn retried(&mut self, all: &[Retried]) {
        for retried in all {
            let paths = self.paint(Role::Path, one_line(&retried.paths.join(", ")));
            self.line(format!("{paths}: applies a change that was reverted"));
            self.history_entry(&retried.revert, LINES_OF_BEST);
            self.line("");
        }
    }

    fn history_entry(&mut self, entry: &Entry, most_lines: usize) {
        if let Some(tried) = &entry.tried {
            self.told("Tried in", tried, 0);
        }
        self.told(entry.verb(), &entry.told, if entry.refactoring { 0 } else { most_lines });
        if let Some(merge) = entry.merge.as_ref().filter(|_| !entry.refactoring) {
            self.told("    Merged in", merge, most_lines);
        }
    }

    fn told(&mut self, verb: &str, told: &Told, most_lines: usize) {
        let credit = format!("({}, {})", one_line(&told.author), told.date.format("%F"));
        let heading = format!(
            "{verb} {} {} {}",
            self.paint(Role::Id, told.commit.short()),
            self.paint(Role::Heading, shorten(&one_line(&told.subject), 200)),
            self.paint(Role::Faint, credit)
        );
        self.wrapped("", "      ", &heading);
        let shown: Vec<_> = told.body.lines().take(most_lines).collect();
        self.prose("    ", "", &shown.join("\n"));
        if most_lines > 0 && told.body.lines().count() > most_lines {
            let rest = format!("    … the rest: git show -s {}", told.commit.short());
            self.line(self.paint(Role::Faint, rest));
        }
    }
}
