//! The tasks of the plan that is being carried out in a work tree.

use miette::{Diagnostic, Result};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::saved::Saved;
use crate::git::Repo;
use crate::redact::redact;
use crate::text::markdown;
use crate::text::{count, one_line, shorten};

const MAX_TASKS: usize = 200;
/// A longer plan is shown by its numbers alone, to fit a status bar.
const MAX_MARKS: usize = 20;

#[derive(Debug, Error, Diagnostic)]
pub enum PlanError {
    #[error("there is no plan in this work tree")]
    #[diagnostic(help("start one with `git snowball plan init`"))]
    NoPlan,
    #[error("the plan has no tasks")]
    #[diagnostic(help("name each one; in a file, give each a heading such as `### Task 1: NAME`"))]
    NoTasks,
    #[error("the plan has {0} tasks, over the limit of {MAX_TASKS}")]
    #[diagnostic(help("split it into several plans"))]
    TooMany(usize),
    #[error("there is no task {number}: the plan has {}", count(*total, "task"))]
    #[diagnostic(help("they are numbered from 1, as `git snowball plan status` shows"))]
    NoSuchTask { number: usize, total: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskStatus {
    Pending,
    InProgress,
    Complete,
}

impl TaskStatus {
    pub fn mark(self) -> char {
        ['○', '→', '✓'][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    pub status: TaskStatus,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: Vec<Task>,
    /// Where it was last worked on.
    branch: Option<String>,
}

impl Saved for Plan {
    const NAME: &'static str = "plan";
}

/// A plan as `--json` shows it.
#[derive(Debug, Serialize)]
pub struct Progress {
    pub line: String,
    pub done: usize,
    pub total: usize,
    pub tasks: Vec<Task>,
}

impl Plan {
    pub fn new(repo: &Repo, names: &[String]) -> Result<Self> {
        if names.len() > MAX_TASKS {
            return Err(PlanError::TooMany(names.len()).into());
        }
        let name = |name: &String| shorten(&one_line(&redact(name)), 200).into_owned();
        let task = |name| Task { name, status: TaskStatus::Pending };
        let tasks: Vec<_> = names.iter().map(name).map(task).collect();
        if tasks.is_empty() || tasks.iter().any(|task| task.name.is_empty()) {
            return Err(PlanError::NoTasks.into());
        }
        Ok(Self { tasks, branch: repo.refs().working_branch()? })
    }

    /// `number` counts from 1.
    pub fn set(&mut self, repo: &Repo, number: usize, status: TaskStatus) -> Result<()> {
        let total = self.tasks.len();
        let task = number.checked_sub(1).and_then(|index| self.tasks.get_mut(index));
        let missing = || match total {
            0 => PlanError::NoPlan,
            _ => PlanError::NoSuchTask { number, total },
        };
        task.ok_or_else(missing)?.status = status;
        self.branch = repo.refs().working_branch()?;
        Ok(())
    }

    /// The task in progress, or else the first that waits.
    pub fn current(&self) -> Option<&Task> {
        let first = |status| self.tasks.iter().find(|task| task.status == status);
        first(TaskStatus::InProgress).or_else(|| first(TaskStatus::Pending))
    }

    /// A plan that was left unfinished on another branch does not count.
    pub fn is_under_way(&self, repo: &Repo) -> Result<bool> {
        Ok(self.current().is_some() && self.branch == repo.refs().working_branch()?)
    }

    pub fn progress(&self) -> Option<Progress> {
        let total = self.tasks.len();
        let done = self.tasks.iter().filter(|task| task.status == TaskStatus::Complete).count();
        let marks = self.tasks.iter().map(|task| task.status.mark()).filter(|_| total <= MAX_MARKS);
        let current = self.current().map(|task| shorten(&task.name, 40)).unwrap_or_default();
        let line =
            one_line(&format!("Tasks: {} ({done}/{total}) {current}", String::from_iter(marks)));
        (total > 0).then(|| Progress { line, done, total, tasks: self.tasks.clone() })
    }
}

/// The names in a document's `Task N: NAME` headings, at any level.
pub fn task_headings(document: &str) -> Vec<String> {
    let (mut names, mut text) = (Vec::new(), String::new());
    // A no-break space after the hashes would make a heading plain text, and lose its task.
    let document = markdown::normalized(document).replace('\u{a0}', " ");
    for event in Parser::new(&document) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::End(TagEnd::Heading(_)) => names.extend(task_name(&text)),
            _ => {}
        }
    }
    names
}

fn task_name(heading: &str) -> Option<String> {
    let (word, rest) = heading.split_at_checked("task".len())?;
    let rest = rest.trim_start();
    if !word.eq_ignore_ascii_case("task") || !rest.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let name = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '.');
    let name = name.trim_start_matches(|c: char| c.is_whitespace() || ":)-–—".contains(c));
    Some(if name.is_empty() { heading } else { name }.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn tasks_are_headings_however_the_file_was_saved() {
        let plan = "\u{feff}## Task 1: Parse `rates`\r\n\r\n## Tasks\r\n```\r\n# Task 9: no\r\n```\r\n\
            ### TASK 2b — 3 retries\r\n###\u{a0}Task 3\r\n";
        assert_eq!(super::task_headings(plan), ["Parse rates", "3 retries", "Task 3"]);
    }
}
