//! What setting up, checking or removing found and did.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Something was changed.
    Done,
    /// It was already as it should be.
    Fine,
    /// Worth knowing, and nothing is wrong.
    Note,
    /// Something is wrong, which makes `doctor` fail.
    Problem,
}

#[derive(Debug)]
pub struct Finding {
    pub outcome: Outcome,
    /// One sentence.
    pub text: String,
    /// What to do about a problem.
    pub next: Option<String>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
}

impl Report {
    /// The next step for whatever `doctor` can repair.
    pub const FIX: &str = "run `git snowball doctor --fix`";

    pub fn done(&mut self, text: impl Into<String>) {
        self.add(Outcome::Done, text.into(), None);
    }

    pub fn fine(&mut self, text: impl Into<String>) {
        self.add(Outcome::Fine, text.into(), None);
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.add(Outcome::Note, text.into(), None);
    }

    pub fn problem(&mut self, text: impl Into<String>, next: impl Into<String>) {
        self.add(Outcome::Problem, text.into(), Some(next.into()));
    }

    pub fn has(&self, outcome: Outcome) -> bool {
        self.findings.iter().any(|finding| finding.outcome == outcome)
    }

    fn add(&mut self, outcome: Outcome, text: String, next: Option<String>) {
        self.findings.push(Finding { outcome, text, next });
    }
}
