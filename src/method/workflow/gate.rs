//! The verification gate: work is sent on only as it was when its tests passed.
//!
//! It compares contents, so it does not matter who edited a file, and a commit changes nothing.

use std::path::Path;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::advice::{coded, quoted};
use super::runners::Verdict;
use super::saved::Saved;
use super::shipping::{self, Shipment};
use super::{Mode, edits};
use crate::agent::event::Reply;
use crate::agent::shell_files::may_write;
use crate::git::{DirtyFile, Repo, Snapshot};
use crate::model::paths::{Class, classify, is_code, needs_testing};
use crate::shell::Command;

#[rustfmt::skip]
const GIT_MOVES_FILES: &[&str] = &[
    "stash", "checkout", "switch", "restore", "reset", "merge", "pull", "rebase", "revert",
    "cherry-pick", "apply", "am", "rm", "mv",
];

/// The states of a work tree that the gate knows something about.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Evidence {
    last_run: Option<Run>,
    passed: Option<Snapshot>,
    waived: Option<Snapshot>,
    /// Where the latest test run began.
    testing: Option<Snapshot>,
    /// What `advise` has refused once, and in which session.
    refused: Option<(String, Snapshot)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Run {
    Passed,
    Failed,
    Unclear,
    /// It passed, but the code changed under it.
    Disturbed,
}

impl Saved for Evidence {
    const NAME: &'static str = "verification";
}

/// The uncommitted files, without those that tools leave behind.
pub fn dirty_files(repo: &Repo) -> Result<Vec<DirtyFile>> {
    let mut files = repo.work_tree().dirty_files()?;
    files.retain(|file| classify(&file.path) != Class::Litter);
    Ok(files)
}

pub fn snapshot(repo: &Repo) -> Result<Snapshot> {
    repo.work_tree().snapshot(&dirty_files(repo)?)
}

/// The files that matter to tests and differ. `None` if there is nothing to compare with.
fn changed_since(repo: &Repo, then: Option<&Snapshot>, now: &Snapshot) -> Option<Vec<String>> {
    // An error means that `gc` has taken the old tree.
    let mut paths = repo.work_tree().differences(then?, now).ok()?;
    paths.retain(|path| needs_testing(path));
    Some(paths)
}

/// Lets the work tree through as it is now.
pub fn waive(repo: &Repo) -> Result<()> {
    let now = snapshot(repo)?;
    Evidence::update(repo, |evidence| Ok(evidence.waived.replace(now))).map(drop)
}

pub fn tests_start(repo: &Repo) -> Result<()> {
    let now = snapshot(repo)?;
    Evidence::update(repo, |evidence| Ok(evidence.testing.replace(now))).map(drop)
}

/// A shell line, and which of its commands run tests.
pub struct Line<'a> {
    pub commands: &'a [Command],
    pub runs: &'a [usize],
    pub start: &'a Path,
}

impl Line<'_> {
    /// The code that these commands plainly write.
    fn written(&self, repo: &Repo, commands: &[Command]) -> Vec<String> {
        let paths = commands.iter().flat_map(|command| edits::written_by(command, self.start));
        let paths = paths.filter_map(|path| repo.work_tree().relative(self.start, path).ok());
        paths.filter(|path| is_code(path)).collect()
    }

    /// Whether the tree that it leaves is the one that it tested.
    fn left_what_it_tested(&self, repo: &Repo, changed: Option<Vec<String>>) -> bool {
        let moves_files = |command: &Command| {
            let verb = command.git().and_then(<[_]>::first);
            let only_branches = command.has(&["-b", "-c"]);
            verb.is_some_and(|verb| GIT_MOVES_FILES.contains(&verb.as_str())) && !only_branches
        };
        let (before, rest) = self.commands.split_at(self.runs.last().map_or(0, |&last| last));
        let prepares = before.iter().any(|command| may_write(command) || moves_files(command));
        match changed.filter(|_| !prepares) {
            // A run may write a lock file or expected output, but code that changes is not its doing.
            Some(changed) => !changed.iter().any(|path| is_code(path)),
            None => !rest.iter().any(moves_files) && self.written(repo, rest).is_empty(),
        }
    }
}

pub fn tests_ended(repo: &Repo, line: &Line, verdict: Verdict) -> Result<()> {
    let now = (verdict == Verdict::Passed).then(|| snapshot(repo)).transpose()?;
    Evidence::update(repo, |evidence| {
        let began = evidence.testing.take();
        let run = match now {
            Some(now)
                if line.left_what_it_tested(repo, changed_since(repo, began.as_ref(), &now)) =>
            {
                evidence.passed = Some(now);
                Run::Passed
            }
            Some(_) => Run::Disturbed,
            None if verdict == Verdict::Unclear => Run::Unclear,
            None => {
                evidence.passed = None;
                Run::Failed
            }
        };
        evidence.last_run = Some(run);
        Ok(())
    })
}

/// How often in a row this session has been refused.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Refusals(usize);

impl Refusals {
    /// Judges the command at `position`, which ships something.
    pub fn check(
        &mut self,
        repo: &Repo,
        line: &Line,
        (position, shipment): (usize, Shipment),
        mode: Mode,
        session: &str,
    ) -> Result<Reply> {
        // In `cargo test && git commit`, the shell does the gating.
        let awaited = line.commands[position].needs.iter().filter(|&need| line.runs.contains(need));
        let tested = awaited.max().copied();
        let written = line.written(repo, &line.commands[tested.unwrap_or(0)..position]);
        if tested.is_some() && written.is_empty() {
            return Ok(Reply::default());
        }
        let dirty = dirty_files(repo)?;
        let files = shipping::files(repo, &line.commands[..=position], line.start, &dirty)?;
        if written.is_empty() && !files.iter().any(|path| needs_testing(path)) {
            return Ok(Reply::default());
        }
        let now = repo.work_tree().snapshot(&dirty)?;
        let is_now = |then| changed_since(repo, then, &now).is_some_and(|paths| paths.is_empty());
        let evidence = Evidence::load(repo)?;
        if is_now(evidence.waived.as_ref())
            || (is_now(evidence.passed.as_ref()) && written.is_empty())
        {
            self.0 = 0;
            return Ok(Reply::default());
        }
        let refused = evidence.refused.as_ref().filter(|(refused, _)| refused == session);
        if mode == Mode::Advise && is_now(refused.map(|(_, then)| then)) {
            return Ok(Reply::default());
        }
        let changed = changed_since(repo, evidence.passed.as_ref(), &now).unwrap_or_default();
        let cause = cause(&evidence, changed.iter().chain(&written).next(), !line.runs.is_empty());
        Evidence::update(repo, |evidence| Ok(evidence.refused.replace((session.to_owned(), now))))?;
        self.0 += 1;
        Ok(Reply::refusal(coded(shipment.code(), &format!("{cause} {}", self.remedy(mode)))))
    }

    fn remedy(&self, mode: Mode) -> &'static str {
        match (mode, self.0) {
            (Mode::Advise, 1) => {
                "Run the tests, then try again. To go ahead untested, repeat the command."
            }
            (Mode::Advise, _) => {
                "This is not the first time. Run the tests, or tell the user that you are repeating the command untested."
            }
            (_, 1) => "Run the tests, then try again.",
            _ => {
                "Repeating will not help. If tests cannot pass here, stop and ask the user to run `git snowball workflow waive`, or to set snowball.testCommand."
            }
        }
    }
}

fn cause(evidence: &Evidence, changed: Option<&String>, line_runs_tests: bool) -> String {
    match (evidence.last_run, changed) {
        _ if line_runs_tests => "This line does not stop at failing tests: run them alone.".into(),
        (Some(Run::Failed), _) => "The last test run failed.".into(),
        (Some(Run::Unclear), _) => "The last test run showed no result. Use no pipe, wait for it, \
            and add `&& echo passed` if it prints no summary."
            .into(),
        (Some(Run::Disturbed), _) => "Code changed during the last test run.".into(),
        (_, Some(path)) => format!("{} has changed since the tests passed.", quoted(path)),
        (_, None) => "No test run has passed on this work tree.".into(),
    }
}
