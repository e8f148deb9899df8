//! Decisions whose rejected option a change or a plan takes up.

use std::cell::LazyCell;
use std::cmp::Reverse;

use miette::Result;

use super::{Filter, Recall};
use crate::check::{Proposal, Uptake, takes_up};
use crate::git::Repo;
use crate::model::target::is_within;
use crate::model::{Decision, Rejected};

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
        let pending = self
            .revision
            .state
            .pending
            .iter()
            .filter(|pending| !pending.record.rejected.is_empty());
        let mut records: Vec<_> = pending.map(|pending| pending.id).collect();
        if self.revision.cache.rejects_anything()? {
            records.extend(
                self.revision
                    .cache
                    .reading(|| self.revision.cache.rejecting(&proposal.hashes()))?,
            );
        }
        let mut candidates = self.listed(records, filter)?;
        candidates.sort_by_key(|decision| (Reverse(decision.date), decision.id));
        // "Open a pull request" lost for one branch, not for the code.
        candidates.retain(|decision| !decision.tags.iter().any(|tag| tag == PROCESS_TAG));
        let found = if proposal.is_large()
            && candidates.len() >= Repo::WORTH_A_THREAD
            && !self.revision.cache.is_locked()
        {
            let twin = self.twin();
            self.store.git.on_each_core(&candidates, |repo, share| {
                twin.run(repo, |recall| {
                    share.drain(|decision| Ok(recall.findings(proposal, decision)))
                })
            })?
        } else {
            candidates.iter().map(|decision| self.findings(proposal, decision)).collect()
        };
        Ok(found.into_iter().flatten().collect())
    }

    fn findings(&self, proposal: &Proposal, decision: &Decision) -> Vec<Finding> {
        // Few candidates get far enough to need their anchors.
        let paths = LazyCell::new(|| self.revision.anchored_paths(decision.id));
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
}
