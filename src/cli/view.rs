//! One decision or commit, as people read it.

use textwrap::core::display_width;

use super::paragraphs::{opening, unwrapped};
use super::{Role, Ui};
use crate::git::Commit;
use crate::model::{Decision, Kind, LineRange, Match, MatchState, Status};
use crate::text::{count, one_line, printable};

/// What a brief decision gives its reason and each option, and how many options it names.
const BRIEF_WHY_BYTES: usize = 300;
const BRIEF_OPTION_BYTES: usize = 160;
const BRIEF_OPTIONS: usize = 3;
/// Puts the later lines of a title under its first, past the id.
const UNDER_TITLE: &str = "         ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Oneline,
    Brief,
    Full,
}

/// How a decision is shown.
pub struct Shown {
    pub detail: Detail,
    /// Comes before all else that is said of it.
    pub warning: Option<String>,
}

impl From<Detail> for Shown {
    fn from(detail: Detail) -> Self {
        Self { detail, warning: None }
    }
}

/// What sets a decision apart from a plain active one.
fn marks(decision: &Decision) -> Vec<(Role, String)> {
    let mut marks = Vec::new();
    if decision.kind != Kind::Decision {
        marks.push((Role::Faint, format!(" ({})", decision.kind)));
    }
    if decision.status != Status::Active {
        marks.push((Role::Warning, format!(" [{}]", decision.status)));
    }
    marks
}

/// Only a decision in force can be stale.
fn staleness_mark(decision: &Decision) -> Option<&'static str> {
    if !decision.status.in_force() {
        None
    } else if decision.is_gone() {
        Some(" [code gone]")
    } else if decision.matches.iter().any(|at| at.narrow && at.state == MatchState::Changed) {
        Some(" [may be stale]")
    } else {
        None
    }
}

/// Whether it was found only as a decision on a whole file or a folder.
pub fn is_about_whole_file(decision: &Decision) -> bool {
    !decision.matches.is_empty() && decision.matches.iter().all(is_whole_file)
}

/// The other matches of that state are the places of deletions.
fn is_whole_file(at: &Match) -> bool {
    at.state == MatchState::File && (at.given || at.end <= 1)
}

/// Whether the brief form leaves some of its words out.
pub fn is_cut_when_brief(decision: &Decision) -> bool {
    decision.why.len() > BRIEF_WHY_BYTES
        || decision.rejected.len() > BRIEF_OPTIONS
        || decision.rejected.iter().any(|it| it.to_string().len() > BRIEF_OPTION_BYTES)
}

impl Ui {
    /// A decision's id and title, with whatever sets it apart.
    pub fn headline(&self, decision: &Decision) -> String {
        self.titled(decision, &decision.title, marks(decision))
    }

    fn titled(&self, decision: &Decision, title: &str, marks: Vec<(Role, String)>) -> String {
        let id = self.paint(Role::Id, decision.id.short());
        let mut line = format!("{id} {}", self.paint(Role::Heading, title));
        for (role, mark) in marks {
            line += &self.paint(role, mark);
        }
        line
    }

    /// A decision's headline, cut to one line of the terminal.
    pub fn oneline(&mut self, decision: &Decision, indent: &str) {
        let mut marks = marks(decision);
        if let Some(mark) = staleness_mark(decision) {
            marks.push((Role::Warning, mark.to_owned()));
        }
        if is_about_whole_file(decision) {
            marks.push((Role::Faint, " (whole file)".to_owned()));
        }
        let marked: usize = marks.iter().map(|(_, mark)| mark.len()).sum();
        let title = self.fitted(&decision.title, indent.len() + UNDER_TITLE.len() + marked);
        self.line(format!("{indent}{}", self.titled(decision, &title, marks)));
    }

    /// A decision in full, each line after `indent`.
    pub fn decision(&mut self, decision: &Decision, indent: &str) {
        self.shown(decision, indent, &Detail::Full.into());
    }

    pub fn shown(&mut self, decision: &Decision, indent: &str, shown: &Shown) {
        if shown.detail == Detail::Oneline {
            return self.oneline(decision, indent);
        }
        self.wrapped(indent, &format!("{indent}{UNDER_TITLE}"), &self.headline(decision));
        let indent = format!("{indent}    ");
        if let Some(warning) = &shown.warning {
            self.wrapped(&indent, &indent, &self.paint(Role::Warning, one_line(warning)));
        }
        self.ending(decision, &indent);
        if shown.detail == Detail::Brief {
            self.brief_reasons(decision, &indent);
        } else {
            self.prose(&indent, "", &decision.why);
            for rejected in &decision.rejected {
                self.prose(&indent, &self.paint(Role::Bad, "Rejected "), &rejected.to_string());
            }
        }
        for code in &decision.forbid {
            self.prose(&indent, &self.paint(Role::Bad, "Forbids "), code);
        }
        for old in &decision.supersedes {
            self.line(format!("{indent}Supersedes {}", self.paint(Role::Id, old.short())));
        }
        let credit = decision.credit().join(", ");
        if !credit.is_empty() {
            self.wrapped(&indent, &indent, &self.paint(Role::Faint, credit));
        }
    }

    fn ending(&mut self, decision: &Decision, indent: &str) {
        if let Some(revert) = decision.reverted_by {
            let reverted = self.paint(Role::Warning, format!("Reverted in {}", revert.short()));
            self.line(format!("{indent}{reverted}"));
        }
        if let Some(ending) = &decision.ended_by {
            let (label, text) = match decision.status {
                Status::Retired => ("Retired: ".to_owned(), &ending.why),
                _ => (format!("Superseded by {} ", ending.id.short()), &ending.title),
            };
            self.prose(indent, &self.paint(Role::Warning, label), text);
        }
    }

    fn brief_reasons(&mut self, decision: &Decision, indent: &str) {
        let why = unwrapped(&opening(&decision.why, BRIEF_WHY_BYTES));
        let paragraphs: Vec<_> = why.lines().filter(|line| !line.trim().is_empty()).collect();
        // Each by itself, or they would be taken for lines of one paragraph.
        for paragraph in paragraphs {
            self.prose(indent, "", paragraph);
        }
        for rejected in decision.rejected.iter().take(BRIEF_OPTIONS) {
            let text = opening(&one_line(&rejected.to_string()), BRIEF_OPTION_BYTES);
            self.prose(indent, &self.paint(Role::Bad, "Rejected "), &text);
        }
        if decision.rejected.len() > BRIEF_OPTIONS {
            let more = count(decision.rejected.len() - BRIEF_OPTIONS, "more rejected option");
            self.wrapped(indent, indent, &self.paint(Role::Faint, format!("… and {more}")));
        }
    }

    /// Text of any number of lines, the first after `label`.
    pub fn prose(&mut self, indent: &str, label: &str, text: &str) {
        let mut text = printable(text);
        if let Some(room) = self.room_after(indent.len())
            && text.lines().any(|line| line.chars().count() > room)
        {
            text = unwrapped(&text).into();
        }
        for (number, line) in text.lines().enumerate() {
            let words = line.trim_start_matches(' ');
            let mut hanging = format!("{indent}{}", &line[..line.len() - words.len()]);
            if !label.is_empty() || words.starts_with("- ") {
                hanging += "  ";
            }
            let label = if number == 0 { label } else { "" };
            self.wrapped(indent, &hanging, &format!("{label}{line}"));
        }
    }

    /// Where a decision lies, file by file.
    pub fn places(&mut self, matches: &[Match], detail: Detail) {
        const BRIEF_FILES: usize = 3;
        let most_files = if detail == Detail::Full { usize::MAX } else { BRIEF_FILES };
        let files: Vec<_> = matches.chunk_by(|a, b| a.path == b.path).collect();
        for file in files.iter().take(most_files) {
            let path = one_line(&file[0].path);
            let lines = Match::joined(file.iter().filter(|at| at.state.is_on_lines()));
            let place = match lines.iter().filter_map(|target| target.lines).collect::<Vec<_>>() {
                ranges if ranges.is_empty() => path,
                ranges => some_of(&path, &ranges, self.room_after(6).unwrap_or(usize::MAX)),
            };
            let (role, state) = state_in(file);
            let line = format!("{}  {}", self.paint(Role::Path, place), self.paint(role, state));
            self.say_hanging("      ", &format!("    {line}"));
        }
        if files.len() > most_files {
            self.line(format!("    and {}", count(files.len() - most_files, "more file")));
        }
    }

    /// A commit's id, subject, author and date.
    pub fn commit_line(&self, commit: &Commit) -> String {
        let id = self.paint(Role::Path, format!("commit {}", commit.id.short()));
        format!("{id} {} {}", one_line(commit.subject()), self.commit_credit(commit))
    }

    pub fn commit_line_without_subject(&self, commit: &Commit) -> String {
        let id = self.paint(Role::Path, format!("commit {}", commit.id.short()));
        format!("{id} {}", self.commit_credit(commit))
    }

    fn commit_credit(&self, commit: &Commit) -> String {
        let date = chrono::DateTime::from_timestamp(commit.authored, 0).unwrap_or_default();
        self.paint(Role::Faint, format!("({}, {})", one_line(&commit.author), date.format("%F")))
    }
}

/// A path with its first few ranges, or with fewer if those do not fit the room.
fn some_of(path: &str, ranges: &[LineRange], room: usize) -> String {
    const MOST: usize = 4;
    let with = |number: usize| {
        let shown: Vec<_> = ranges.iter().take(number).map(LineRange::to_string).collect();
        format!("{path}:{}{}", shown.join(","), if ranges.len() > number { ",…" } else { "" })
    };
    let fitting = (2..=MOST).rev().map(with).find(|place| display_width(place) <= room);
    fitting.unwrap_or_else(|| with(1))
}

/// What a decision's matches in one file amount to.
fn state_in(file: &[Match]) -> (Role, String) {
    let has = |state| file.iter().any(|at| at.state == state);
    let first = &file[0];
    if has(MatchState::Changed) {
        let state = if has(MatchState::Exact) { "partly edited since" } else { "edited since" };
        (Role::Warning, state.to_owned())
    } else if has(MatchState::Exact) {
        (Role::Good, "unchanged".to_owned())
    } else if has(MatchState::Gone) {
        (Role::Warning, "its lines are gone from here".to_owned())
    } else if is_whole_file(first) {
        (Role::Faint, "about the whole file".to_owned())
    } else {
        (Role::Faint, format!("about code that was deleted near line {}", first.start))
    }
}
