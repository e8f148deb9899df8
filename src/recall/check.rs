//! Decisions whose rejected option a change or a plan takes up.

use std::cell::LazyCell;

use miette::Result;

use super::{Filter, Recall};
use crate::model::check::{Proposal, Uptake, takes_up};
use crate::model::target::is_within;
use crate::model::{Decision, Id, Rejected};

/// Marks a decision about how the work goes, such as which branch to use.
pub const PROCESS_TAG: &str = "process";

#[derive(Clone, Debug)]
pub struct Finding {
    pub decision: Decision,
    pub rejected: Rejected,
    /// `None` in a prompt or a plan.
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The line or sentence that takes the option up.
    pub evidence: String,
}

impl Recall<'_> {
    /// One finding for each option taken up. Those of one decision are next to each other.
    pub fn check(&self, proposal: &Proposal, filter: &Filter) -> Result<Vec<Finding>> {
        let terms = proposal.terms();
        let mut findings = Vec::new();
        if terms.is_empty() {
            return Ok(findings);
        }
        let mut candidates = self.rejecting(&terms, filter)?;
        // "Open a pull request" lost for one branch, not for the code.
        candidates.retain(|decision| !decision.tags.iter().any(|tag| tag == PROCESS_TAG));
        for decision in candidates {
            // Few candidates get far enough to need their anchors.
            let paths = LazyCell::new(|| self.anchored_paths(decision.id));
            let governs = |file: &str| paths.iter().flatten().any(|path| is_within(file, path));
            for Uptake { rejected, path, line, evidence } in takes_up(proposal, &decision, &governs)
            {
                findings.push(Finding {
                    decision: decision.clone(),
                    rejected,
                    path,
                    line,
                    evidence,
                });
            }
        }
        Ok(findings)
    }

    fn anchored_paths(&self, id: Id) -> Result<Vec<String>> {
        let attached = self.anchors(id)?.into_iter().flat_map(|(_, anchors)| anchors);
        let pending = self.waiting(id).into_iter().flat_map(|pending| pending.anchors().to_vec());
        Ok(attached.chain(pending).map(|anchor| anchor.path).collect())
    }
}
