//! The six phases of a piece of work, and the prompt at the end of each.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::advice::coded;
use crate::agent::event::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Brainstorm,
    Plan,
    Execute,
    Verify,
    Review,
    Finish,
}

impl Phase {
    pub const ALL: [Self; 6] =
        [Self::Brainstorm, Self::Plan, Self::Execute, Self::Verify, Self::Review, Self::Finish];

    pub fn name(self) -> &'static str {
        ["brainstorm", "plan", "execute", "verify", "review", "finish"][self as usize]
    }

    /// The skills that start it.
    pub fn skills(self) -> &'static [&'static str] {
        match self {
            Self::Brainstorm => &["brainstorming"],
            Self::Plan => &["writing-plans"],
            Self::Execute => &["executing-plans", "subagent-driven-development"],
            Self::Verify => &["verification-before-completion"],
            Self::Review => &["requesting-code-review"],
            Self::Finish => &["finishing-a-development-branch"],
        }
    }

    pub fn of_skill(skill: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phase| phase.skills().contains(&skill))
    }

    /// The phase that writes this file.
    pub fn of_artifact(path: &str) -> Option<Self> {
        let (folder, name) = path.strip_suffix(".md")?.rsplit_once('/')?;
        match folder {
            "docs/snowball/specs" => Some(Self::Brainstorm),
            "docs/snowball/plans" | "docs/plans" if name.ends_with("-design") => {
                Some(Self::Brainstorm)
            }
            "docs/snowball/plans" | "docs/plans" => Some(Self::Plan),
            _ => None,
        }
    }

    fn next(self) -> Option<Self> {
        Self::ALL.get(self as usize + 1).copied()
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    #[default]
    Pending,
    Active,
    Complete,
    Skipped,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Phases {
    standings: [Standing; 6],
    /// The last phase whose boundary was prompted.
    prompted: Option<Phase>,
}

impl Phases {
    pub fn standing(&self, phase: Phase) -> Standing {
        self.standings[phase as usize]
    }

    pub fn active(&self) -> Option<Phase> {
        Phase::ALL.into_iter().find(|&phase| self.standing(phase) == Standing::Active)
    }

    /// The furthest phase that has begun.
    pub fn reached(&self) -> Option<Phase> {
        Phase::ALL.into_iter().rfind(|&phase| self.standing(phase) != Standing::Pending)
    }

    /// Designing or planning, when only documents are to be written.
    pub fn is_thinking(&self) -> bool {
        self.active().is_some_and(|phase| phase <= Phase::Plan)
    }

    /// Makes it the active phase, whether it lies ahead or behind.
    pub fn move_to(&mut self, phase: Phase) {
        if self.reached() > Some(phase) {
            self.prompted = self.prompted.filter(|&prompted| prompted < phase);
        }
        for (other, standing) in Phase::ALL.into_iter().zip(&mut self.standings) {
            *standing = match *standing {
                _ if other == phase => Standing::Active,
                _ if other > phase => Standing::Pending,
                Standing::Pending => Standing::Skipped,
                Standing::Active => Standing::Complete,
                ended => ended,
            };
        }
    }

    /// Follows a sign of the phase. Only designing and planning can start the work over.
    pub fn enter(&mut self, phase: Phase) {
        let is_over = self.standing(Phase::Finish) == Standing::Complete;
        if is_over && phase <= Phase::Execute {
            *self = Self::default();
        }
        if phase <= Phase::Plan || Some(phase) > self.reached() {
            self.move_to(phase);
        }
    }

    pub fn complete(&mut self, phase: Phase) {
        if self.active() == Some(phase) {
            self.standings[phase as usize] = Standing::Complete;
        }
    }

    /// Ends a design or plan that has been written and approved.
    pub fn complete_written(&mut self) {
        if let Some(phase) = self.prompted.filter(|_| self.is_thinking()) {
            self.complete(phase);
        }
    }

    /// The choices at the end of the active phase, the first time that its end is in sight.
    pub fn boundary(&mut self, phase: Phase) -> Reply {
        // A check or review that is used alone is not a step towards anything.
        let earlier = &self.standings[..phase as usize];
        let is_alone = phase > Phase::Execute && !earlier.contains(&Standing::Complete);
        let is_due = self.active() == Some(phase) && self.prompted < Some(phase) && !is_alone;
        let Some(next) = phase.next().filter(|_| is_due) else { return Reply::default() };
        self.prompted = Some(phase);
        let (occasion, artifact) = match phase {
            Phase::Brainstorm => ("Once the design is approved", " DESIGN_FILE"),
            Phase::Plan => ("Once the plan is approved", " PLAN_FILE"),
            Phase::Execute => ("With every task done", ""),
            Phase::Verify => ("The tests pass. Once the other checks do", ""),
            _ => {
                ("Once the findings are dealt with, the docs updated and any lessons recorded", "")
            }
        };
        let skip = next.next().map_or("reset".to_owned(), |after| format!("next {after}"));
        let text = format!(
            "{occasion}, ask the user, unless they have said: go on with {}; {next} in a fresh \
             session (`git snowball workflow next {next}{artifact}`); skip it \
             (`git snowball workflow {skip}`); or discuss.",
            next.skills().join(" or "),
        );
        Reply::context(coded("phase-boundary", &text))
    }

    /// `-brainstorm → ✓plan → [execute] → verify → review → finish`
    pub fn strip(&self) -> String {
        let marked = |phase| match self.standing(phase) {
            Standing::Pending => format!("{phase}"),
            Standing::Active => format!("[{phase}]"),
            Standing::Complete => format!("✓{phase}"),
            Standing::Skipped => format!("-{phase}"),
        };
        Phase::ALL.map(marked).join(" → ")
    }
}
