//! Which commands run tests, and how a run came out.

mod summary;
#[cfg(test)]
mod tests;

use crate::agent::event::{Exit, Outcome};
use crate::git::{Repo, settings};
use crate::shell::Command;
use crate::shell::test_runners::{self, is_neutral};

use summary::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// With the number of failures, where the runner gave it.
    Failed(Option<u32>),
    /// No test ran, the run has not ended, or both its status and its summary are hidden.
    Unclear,
}

/// The positions of the commands that run tests.
pub fn find(repo: &Repo, commands: &[Command]) -> Vec<usize> {
    test_runners::find(&repo.config().all(settings::TEST_COMMAND.key), commands)
}

/// Judges a line whose commands at `runs` are test runs.
pub fn judge(commands: &[Command], runs: &[usize], outcome: &Outcome) -> Verdict {
    let any = |holds: fn(&Command) -> bool| runs.iter().any(|&run| holds(&commands[run]));
    if outcome.exit == Exit::Unfinished || any(|run| run.in_background) {
        return Verdict::Unclear;
    }
    let summary = Summary::of(&outcome.output);
    let succeeded = |&run: &usize| match outcome.exit {
        Exit::Success if commands[run].decides_status => Some(true),
        Exit::Failure if commands[run].decides_status && is_to_blame(commands, runs) => Some(false),
        _ => echoed_status(commands, run, &outcome.output),
    };
    let statuses: Vec<_> = runs.iter().map(succeeded).collect();
    let all_succeeded = statuses.iter().all(|&status| status == Some(true));

    if summary.failures > 0 {
        Verdict::Failed(Some(summary.failures))
    } else if summary.ran_nothing() {
        Verdict::Unclear
    } else if all_succeeded {
        Verdict::Passed
    } else if statuses.contains(&Some(false)) || summary.broke {
        Verdict::Failed(None)
    } else if summary.passed && !is_cut_short(commands, runs, &outcome.output) {
        Verdict::Passed
    } else {
        Verdict::Unclear
    }
}

/// Whether `head` has cut off the end of a run's output, where a later suite may have failed.
fn is_cut_short(commands: &[Command], runs: &[usize], output: &str) -> bool {
    const DEFAULT_LINES: usize = 10;
    let after_a_run = commands.iter().skip(runs.first().map_or(0, |run| run + 1));
    after_a_run.filter(|command| command.program() == "head").any(|head| {
        let number =
            |word: &String| word.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok();
        let limit: usize = head.arguments().iter().find_map(number).unwrap_or(DEFAULT_LINES);
        output.lines().count() >= limit
    })
}

/// Whether nothing but a test run can have failed the line.
fn is_to_blame(commands: &[Command], runs: &[usize]) -> bool {
    let mut others = commands.iter().enumerate().filter(|(position, _)| !runs.contains(position));
    others.all(|(_, other)| !other.decides_status || is_neutral(other))
}

/// Whether the run succeeded, where the line goes on to print that: `&& echo ok`, `; echo $?`.
fn echoed_status(commands: &[Command], run: usize, output: &str) -> Option<bool> {
    let mut echoes = commands.iter().enumerate().filter(|(_, next)| next.program() == "echo");
    echoes.find_map(|(position, echo)| {
        let text = echo.arguments().join(" ");
        let mut lines = output.lines().rev().map(str::trim_end);
        match text.split_once("$?") {
            Some((before, after)) if position == run + 1 => {
                let code =
                    |line: &str| line.strip_prefix(before)?.strip_suffix(after)?.parse().ok();
                lines.find_map(code).map(|code: u8| code == 0)
            }
            None if echo.needs.contains(&run) && !text.is_empty() => {
                lines.any(|line| line == text).then_some(true)
            }
            _ => None,
        }
    })
}
