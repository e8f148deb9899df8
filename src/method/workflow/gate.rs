//! The verification gate: work is sent on only as it was when its tests passed.
//!
//! It compares contents, so it does not matter who edited a file, and a commit or a comment changes
//! nothing.

use std::collections::BTreeSet;
use std::path::Path;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::advice::{coded, quoted};
use super::contents::{Contents, dirty_files};
use super::runners::Verdict;
use super::saved::Saved;
use super::shipping::{self, Shipment};
use super::{Mode, edits};
use crate::agent::event::Reply;
use crate::agent::shell_files::may_write;
use crate::git::Repo;
use crate::model::paths::is_code;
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
    passed: Option<Contents>,
    waived: Option<Contents>,
    /// Where the latest test run began.
    testing: Option<Contents>,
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

/// Lets the work tree through as it is now.
pub fn waive(repo: &Repo) -> Result<()> {
    let now = Contents::now(repo)?;
    Evidence::update(repo, |evidence| Ok(evidence.waived.replace(now))).map(drop)
}

pub fn tests_start(repo: &Repo) -> Result<()> {
    let now = Contents::now(repo)?;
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
    let now = (verdict == Verdict::Passed).then(|| Contents::now(repo)).transpose()?;
    Evidence::update(repo, |evidence| {
        let began = evidence.testing.take();
        let run = match now {
            Some(now)
                if line.left_what_it_tested(repo, now.changed_since(repo, began.as_ref())) =>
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

/// What this session has been refused since the tests last passed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Refusals {
    count: usize,
    /// The untested files, for each of which `advise` refuses once.
    files: BTreeSet<String>,
}

impl Refusals {
    /// Judges the command at `position`, which ships something.
    pub fn check(
        &mut self,
        repo: &Repo,
        line: &Line,
        (position, shipment): (usize, Shipment),
        mode: Mode,
    ) -> Result<Reply> {
        // In `cargo test && git commit`, the shell does the gating.
        let awaited = line.commands[position].needs.iter().filter(|&need| line.runs.contains(need));
        let tested = awaited.max().copied();
        let written = line.written(repo, &line.commands[tested.unwrap_or(0)..position]);
        if tested.is_some() && written.is_empty() {
            return Ok(Reply::default());
        }
        let dirty = dirty_files(repo)?;
        let now = Contents::with(repo, &dirty)?;
        let (base, shipped) =
            shipping::files(repo, &line.commands[..=position], line.start, &dirty)?;
        let shipped = now.changed_from(repo, base, shipped);
        if written.is_empty() && shipped.is_empty() {
            return Ok(Reply::default());
        }
        let evidence = Evidence::load(repo)?;
        let since_pass = now.changed_since(repo, evidence.passed.as_ref());
        let is_waived =
            now.changed_since(repo, evidence.waived.as_ref()).is_some_and(|paths| paths.is_empty());
        let mut changed = written;
        changed.extend(since_pass.iter().flatten().cloned());
        if is_waived || (since_pass.is_some() && changed.is_empty()) {
            *self = Self::default();
            return Ok(Reply::default());
        }
        let mut untested = changed.clone();
        if since_pass.is_none() {
            untested.extend(shipped);
        }
        if mode == Mode::Advise && untested.iter().all(|path| self.files.contains(path)) {
            return Ok(Reply::default());
        }
        let named = changed.iter().find(|path| !self.files.contains(*path)).or(changed.first());
        let cause = cause(&evidence, named, !line.runs.is_empty());
        self.files.extend(untested);
        self.count += 1;
        Ok(Reply::refusal(coded(shipment.code(), &format!("{cause} {}", self.remedy(mode)))))
    }

    fn remedy(&self, mode: Mode) -> &'static str {
        match (mode, self.count) {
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
