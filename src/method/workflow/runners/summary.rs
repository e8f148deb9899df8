//! Reads the lines with which runners sum up. A test's name or log line is never taken for one.

const FAILING: &[&str] = &["failed", "failing", "fail", "failure", "failures", "error", "errors"];
const PASSING: &[&str] = &["passed", "passing", "pass", "succeeded"];
/// Counts that include the failures.
const TOTALS: &[&str] = &["example", "examples", "runs", "run"];
/// The only other words that a line of counts may have.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "test", "tests", "suites", "files", "result", "summary", "ok", "total", "completed", "skipped",
    "skips", "ignored", "measured", "filtered", "out", "pending", "todo", "deselected", "xfailed",
    "xpassed", "warning", "warnings", "rerun", "flaky", "assertions", "subtests", "expected",
    "incomplete", "risky", "deprecations", "occurred", "outside", "of",
];
/// Where the counts end and a time or a remark begins.
const TAILS: &[&str] = &["finished in", " in ", "(", "duration:", "time elapsed"];

/// How a line starts when a run has failed without counts: in the build, say.
#[rustfmt::skip]
const BROKE: &[&str] = &[
    "FAIL\t", "FAIL ", "--- FAIL:", "FAILED (", "FAILURES!", "ERRORS!", "BUILD FAILED",
    "BUILD FAILURE", "Build FAILED", "error: could not compile", "error: test failed",
    "error: doctest failed", "error: test run failed", "make: ***", "npm ERR!", "npm error",
];
const PASSED: &[&str] = &["ok  \t", "OK (", "OK, but", "BUILD SUCCESS"];
#[rustfmt::skip]
const NOTHING: &[&str] = &[
    "no tests ran", "No tests found", "No test files found", "No tests executed", "Ran 0 tests",
    "No examples found", "No test matches", "No test is available", "No tests to run",
];

#[derive(Debug, Default)]
pub struct Summary {
    /// The sum of all the counts of failures.
    pub failures: u32,
    /// Something failed before or after the tests.
    pub broke: bool,
    pub passed: bool,
    /// Some test is known to have run.
    ran: bool,
    /// Some part of the run found no test, or filtered them all out.
    found_none: bool,
}

impl Summary {
    pub fn of(output: &str) -> Self {
        let output = anstream::adapter::strip_str(output).to_string();
        let mut summary = Self::default();
        let mut after_unittest_count = false;
        for line in output.lines().map(bare).filter(|line| !line.is_empty()) {
            let starts = |marks: &[&str]| marks.iter().any(|mark| line.starts_with(mark));
            let go_found_none = line.ends_with("[no test files]") || line.ends_with("to run]");
            if starts(NOTHING) || go_found_none || line.ends_with(": command not found") {
                summary.found_none = true;
            } else if starts(BROKE) || line == "FAIL" {
                summary.broke = true;
            } else if starts(PASSED) || (after_unittest_count && line == "OK") {
                summary.passed = true;
                summary.ran |= !line.starts_with("BUILD");
            } else if line.len() < 300 && line.contains(|c: char| c.is_ascii_digit()) {
                summary.add_counts(line);
            }
            after_unittest_count = line.starts_with("Ran ") && !starts(NOTHING);
        }
        summary
    }

    pub fn ran_nothing(&self) -> bool {
        self.found_none && !self.ran && !self.broke
    }

    fn add_counts(&mut self, line: &str) {
        let line = line.to_ascii_lowercase();
        let end = TAILS.iter().filter_map(|tail| line.find(tail)).min().unwrap_or(line.len());
        let Some(counts) = counts(&line[..end]) else { return };
        let sum = |words: &[&str]| {
            let matching = counts.iter().filter(|(word, _)| words.contains(word));
            matching.map(|&(_, number)| number).reduce(u32::saturating_add)
        };
        // A bare "2 errors" is as likely a compiler's, so pytest's is known by its time.
        let only_errors = counts.iter().all(|(word, _)| word.starts_with("error"));
        if only_errors && !line[end..].starts_with(" in ") {
            return;
        }
        self.failures = self.failures.saturating_add(sum(FAILING).unwrap_or(0));
        let run = sum(PASSING).or_else(|| sum(TOTALS).filter(|_| sum(FAILING).is_some()));
        self.passed |= run.is_some();
        self.ran |= run > Some(0);
        // Cargo reports "0 passed" for each target without tests, and that may be all a `tail` shows.
        let left_out = sum(&["filtered", "deselected"]);
        self.found_none |= run.unwrap_or(0) == 0 && left_out.map_or(run.is_some(), |out| out > 0);
    }
}

/// The line without pytest's rules, Maven's level or nextest's time.
fn bare(line: &str) -> &str {
    let line = line.trim().trim_matches('=').trim();
    let labelled = line.starts_with('[') || line.starts_with("Summary [");
    line.split_once("] ").filter(|_| labelled).map_or(line, |(_, rest)| rest.trim())
}

/// Each word that has a number, as in `2 failed` or `Failed: 2`. `None` if this is other text.
fn counts(line: &str) -> Option<Vec<(&str, u32)>> {
    let mut counts = Vec::new();
    for part in line.split([',', ';', '|']) {
        let words = part.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let known =
            |word: &&str| [FAILING, PASSING, TOTALS, FILLERS].iter().any(|set| set.contains(word));
        if !words.iter().all(|word| known(word) || word.parse::<u32>().is_ok()) {
            return None;
        }
        let number = |word: &str| word.parse::<u32>().ok();
        let labelled = part.contains(':') || part.starts_with(['#', 'ℹ']);
        match words[..] {
            [.., word, last] if labelled && known(&word) && number(last).is_some() => {
                counts.extend(number(last).map(|number| (word, number)));
            }
            _ => {
                counts.extend(words.windows(2).filter_map(|pair| Some((pair[1], number(pair[0])?))))
            }
        }
    }
    (!counts.is_empty()).then_some(counts)
}
