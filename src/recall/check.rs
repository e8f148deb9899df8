//! Decisions whose rejected option a change or a plan takes up.

use std::cell::LazyCell;
use std::cmp::Reverse;

use miette::Result;

use super::{Filter, Recall};
use crate::check::{Proposal, Uptake, takes_up};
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
    /// One finding for each option taken up. Those of one decision are together, the newest first.
    pub fn check(&self, proposal: &Proposal, filter: &Filter) -> Result<Vec<Finding>> {
        let pending = self.pending.iter().filter(|pending| !pending.record.rejected.is_empty());
        let mut records: Vec<_> = pending.map(|pending| pending.id).collect();
        if self.cache.rejects_anything()? {
            records.extend(self.cache.reading(|| self.cache.rejecting(&proposal.hashes()))?);
        }
        let mut candidates = self.listed(records, filter)?;
        candidates.sort_by_key(|decision| (Reverse(decision.date), decision.id));
        // "Open a pull request" lost for one branch, not for the code.
        candidates.retain(|decision| !decision.tags.iter().any(|tag| tag == PROCESS_TAG));
        let found = match proposal.is_large() {
            true => self.for_each(&candidates, |recall, it| Ok(recall.findings(proposal, it)))?,
            false => candidates.iter().map(|it| self.findings(proposal, it)).collect(),
        };
        Ok(found.into_iter().flatten().collect())
    }

    fn findings(&self, proposal: &Proposal, decision: &Decision) -> Vec<Finding> {
        // Few candidates get far enough to need their anchors.
        let paths = LazyCell::new(|| self.anchored_paths(decision.id));
        let governs = |file: &str| paths.iter().flatten().any(|path| is_within(file, path));
        let finding = |Uptake { rejected, path, line, evidence }| Finding {
            decision: decision.clone(),
            rejected,
            path,
            line,
            evidence,
        };
        takes_up(proposal, decision, &governs).into_iter().map(finding).collect()
    }

    fn anchored_paths(&self, id: Id) -> Result<Vec<String>> {
        let attached = self.anchors(id)?.into_iter().flat_map(|(_, anchors)| anchors);
        let pending = self.waiting(id).into_iter().flat_map(|pending| pending.anchors().to_vec());
        Ok(attached.chain(pending).map(|anchor| anchor.path).collect())
    }
}
