//! One agent's cycle of test and code, and its debugging when the tests stay red.

use std::collections::BTreeSet;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::advice::{
    EXCESSIVE_FIX_ATTEMPTS, FIX_WITHOUT_INVESTIGATION, SOURCE_BEFORE_TEST, Strikes, quoted,
};
use super::edits::{self, Effect};
use super::runners::Verdict;
use crate::agent::event::Reply;
use crate::git::Repo;

const FAILURES_BEFORE_DEBUGGING: u32 = 2;
const TOO_MANY_FIXES: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    #[default]
    Idle,
    /// A test has been written and not yet run.
    RedPending,
    Red,
    Green,
    Refactor,
}

impl Stage {
    /// For a status bar, which shows nothing between cycles.
    pub fn label(self) -> Option<&'static str> {
        [None, Some("red-pending"), Some("red"), Some("green"), Some("refactor")][self as usize]
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cycle {
    pub stage: Stage,
    /// Since the last commit.
    wrote_test: bool,
    /// At any time in the session.
    saw_tests_pass: bool,
    /// The source files whose tests have been looked for. Each is spoken of once at most.
    examined: BTreeSet<String>,
    streak: Streak,
    strikes: Strikes,
}

/// What has happened since the tests last passed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Streak {
    failing_runs: u32,
    failing_tests: Option<u32>,
    failed_fixes: u32,
    investigated: bool,
    /// Source has changed since the last run.
    fixed: bool,
}

impl Cycle {
    pub fn is_debugging(&self) -> bool {
        self.streak.failing_runs >= FAILURES_BEFORE_DEBUGGING
    }

    pub fn investigated(&mut self) {
        self.streak.investigated |= self.is_debugging();
    }

    pub fn ran_tests(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Unclear => {}
            Verdict::Passed => {
                (self.stage, self.saw_tests_pass) = (Stage::Green, true);
                self.end_streak();
            }
            Verdict::Failed(failing_tests) => {
                let was_expected = self.stage == Stage::RedPending && !self.is_debugging();
                let before = self.streak.failing_tests;
                // Fewer failures than before is progress, not a failed fix.
                if was_expected || failing_tests.zip(before).is_some_and(|(now, was)| now < was) {
                    self.end_streak();
                }
                self.streak = Streak {
                    failing_runs: self.streak.failing_runs + u32::from(!was_expected),
                    failing_tests,
                    failed_fixes: self.streak.failed_fixes
                        + u32::from(self.is_debugging() && self.streak.fixed),
                    // Running failing tests again with nothing changed is a closer look at them.
                    investigated: self.is_debugging() && !self.streak.fixed,
                    fixed: false,
                };
                self.stage = Stage::Red;
            }
        }
    }

    pub fn committed(&mut self) {
        // A failing test may be committed ahead of its code.
        if !matches!(self.stage, Stage::RedPending | Stage::Red) {
            (self.stage, self.wrote_test) = (Stage::Idle, false);
        }
        self.end_streak();
    }

    /// Failed fixes call for a word with the user. After one, the count starts again.
    pub fn heard_from_user(&mut self) {
        self.end_streak();
    }

    fn end_streak(&mut self) {
        self.streak = Streak::default();
        self.strikes.forgive(&FIX_WITHOUT_INVESTIGATION);
        self.strikes.forgive(&EXCESSIVE_FIX_ATTEMPTS);
    }

    pub fn edited(&mut self, repo: &Repo, path: &str, effect: Effect) -> Result<Reply> {
        match effect {
            Effect::Trivial => {}
            Effect::Probe => self.investigated(),
            Effect::Test => {
                (self.stage, self.wrote_test) = (Stage::RedPending, true);
                self.strikes.forgive(&SOURCE_BEFORE_TEST);
                self.investigated();
            }
            Effect::Behaviour if self.is_debugging() => return Ok(self.tried_fix(path)),
            Effect::Behaviour => {
                if self.stage == Stage::Green {
                    self.stage = Stage::Refactor;
                }
                if self.lacks_test(repo, path)? {
                    return Ok(self.strikes.give(&SOURCE_BEFORE_TEST, &quoted(path)));
                }
            }
        }
        Ok(Reply::default())
    }

    /// One fix may take several edits, and only its first is remarked on.
    fn tried_fix(&mut self, path: &str) -> Reply {
        if std::mem::replace(&mut self.streak.fixed, true) {
            Reply::default()
        } else if self.streak.failed_fixes >= TOO_MANY_FIXES {
            self.strikes.give(&EXCESSIVE_FIX_ATTEMPTS, &self.streak.failed_fixes.to_string())
        } else if self.streak.investigated {
            Reply::default()
        } else {
            self.strikes.give(&FIX_WITHOUT_INVESTIGATION, &quoted(path))
        }
    }

    fn lacks_test(&mut self, repo: &Repo, path: &str) -> Result<bool> {
        if self.wrote_test || self.stage == Stage::Red || !self.examined.insert(path.to_owned()) {
            return Ok(false);
        }
        // A suite may cover a file without naming it, and running it first is all that is asked.
        let ran_its_suite = self.saw_tests_pass && edits::is_committed(repo, path)?;
        Ok(!ran_its_suite && !edits::has_tests(repo, path)?)
    }
}
