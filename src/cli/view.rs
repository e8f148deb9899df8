//! Decisions as people read them, and the options that every listing shares.

use serde::Serialize;

use super::{Role, Ui};
use crate::git::Commit;
use crate::model::anchor::runs;
use crate::model::{Decision, Kind, LineRange, Match, MatchState, Status};
use crate::recall::Filter;
use crate::text::{one_line, printable, shorten};

#[derive(clap::Args)]
pub struct Listing {
    /// Include rejected, superseded and retired decisions
    #[arg(long)]
    pub all: bool,
    /// Only this kind; lessons are left out unless asked for
    #[arg(long, ignore_case = true)]
    pub kind: Option<Kind>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Listing {
    pub fn filter(&self) -> Filter {
        Filter { all: self.all, kind: self.kind }
    }
}

/// The JSON shape of every listing.
#[derive(Serialize)]
pub struct Decisions<'a> {
    pub decisions: &'a [Decision],
}

impl Ui {
    /// Prints decisions as JSON or in full, or `none` if there are none.
    pub fn listing(&mut self, decisions: &[Decision], json: bool, none: &str) {
        if json {
            return self.json(&Decisions { decisions });
        }
        if decisions.is_empty() {
            self.line(none);
        }
        for (number, decision) in decisions.iter().enumerate() {
            if number > 0 {
                self.line("");
            }
            self.decision(decision, "");
            self.places(&decision.matches, "");
        }
    }

    /// A decision's id and title, with whatever sets it apart from a plain active decision.
    pub fn headline(&self, decision: &Decision) -> String {
        let kind = (decision.kind != Kind::Decision)
            .then(|| self.paint(Role::Faint, format!(" ({})", decision.kind)));
        let status = (decision.status != Status::Active)
            .then(|| self.paint(Role::Warning, format!(" [{}]", decision.status)));
        let (id, title) =
            (self.paint(Role::Id, decision.id.short()), self.paint(Role::Heading, &decision.title));
        format!("{id} {title}{}{}", kind.unwrap_or_default(), status.unwrap_or_default())
    }

    /// A decision in full, each line after `indent`.
    pub fn decision(&mut self, decision: &Decision, indent: &str) {
        self.line(format!("{indent}{}", self.headline(decision)));
        let indent = format!("{indent}    ");
        self.prose(&indent, "", &decision.why);
        for rejected in &decision.rejected {
            self.prose(&indent, &self.paint(Role::Bad, "Rejected "), &rejected.to_string());
        }
        for old in &decision.supersedes {
            self.line(format!("{indent}Supersedes {}", self.paint(Role::Id, old.short())));
        }
        if let Some(ending) = &decision.ended_by {
            let (label, text) = match decision.status {
                Status::Retired => ("Retired: ".to_owned(), &ending.why),
                _ => (format!("Superseded by {} ", ending.id.short()), &ending.title),
            };
            self.prose(&indent, &self.paint(Role::Warning, label), text);
        }
        let mut credit: Vec<_> = decision.author.iter().cloned().collect();
        credit.extend(decision.date.map(|date| date.format("%F").to_string()));
        credit.extend(decision.pending.then(|| "not committed yet".to_owned()));
        credit.extend(
            decision.commits.iter().take(3).map(|commit| format!("commit {}", commit.short())),
        );
        if !credit.is_empty() {
            self.line(format!("{indent}{}", self.paint(Role::Faint, credit.join(", "))));
        }
    }

    /// Text of any number of lines, the first after `label`.
    pub fn prose(&mut self, indent: &str, label: &str, text: &str) {
        for (number, line) in printable(text).lines().enumerate() {
            let label = if number == 0 { label } else { "" };
            self.line(format!("{indent}{label}{line}").trim_end());
        }
    }

    /// Where a decision lies, and whether that code has changed since. `intact` is said if not.
    pub fn places(&mut self, matches: &[Match], intact: &str) {
        const MOST_FILES: usize = 6;
        let files: Vec<_> = matches.chunk_by(|a, b| a.path == b.path).collect();
        for file in files.iter().take(MOST_FILES) {
            let lines = |state: Option<MatchState>| {
                let chosen = file
                    .iter()
                    .filter(|at| state.map_or(at.state.is_on_lines(), |state| at.state == state));
                let joined = runs(chosen.flat_map(|at| at.lines().indexes()));
                let ranges: Vec<_> = joined
                    .into_iter()
                    .map(|run| LineRange::from_indexes(run).to_string())
                    .collect();
                shorten(&ranges.join(","), 48).into_owned()
            };
            let (all, changed, path) =
                (lines(None), lines(Some(MatchState::Changed)), one_line(&file[0].path));
            let (place, state) = match (all.is_empty(), changed.is_empty()) {
                (true, _) if file[0].state == MatchState::Gone => {
                    (path, self.paint(Role::Warning, "its lines are gone from here"))
                }
                (true, _) => {
                    (path, self.paint(Role::Faint, "the file as a whole, or code deleted from it"))
                }
                (false, true) => (format!("{path}:{all}"), self.paint(Role::Good, intact)),
                (false, false) => (
                    format!("{path}:{all}"),
                    self.paint(
                        Role::Warning,
                        format!("changed since at {changed}, so the reason may be stale"),
                    ),
                ),
            };
            self.line(format!("    {}  {state}", self.paint(Role::Path, place)).trim_end());
        }
        if files.len() > MOST_FILES {
            self.line(format!("    and {} more files", files.len() - MOST_FILES));
        }
    }

    /// A commit's id, subject, author and date.
    pub fn commit_line(&self, commit: &Commit) -> String {
        let date =
            chrono::DateTime::from_timestamp(commit.authored, 0).unwrap_or_default().format("%F");
        let credit = self.paint(Role::Faint, format!("({}, {date})", one_line(&commit.author)));
        format!(
            "{} {} {credit}",
            self.paint(Role::Path, format!("commit {}", commit.id.short())),
            one_line(commit.subject())
        )
    }

    /// One line of a file, after its number.
    pub fn code(&self, number: usize, line: &[u8]) -> String {
        let text = String::from_utf8_lossy(line.trim_ascii_end());
        format!(
            "{} {}",
            self.paint(Role::Faint, format!("{number:>5} │")),
            shorten(&printable(&text), 400)
        )
    }
}
