//! Decisions whose rejected option a change or a plan takes up.

use std::cell::LazyCell;
use std::cmp::Reverse;

use miette::Result;

use super::revision::{Revision, State};
use super::{Checks, Filter, Recall};
use crate::check::{Home, Proposal, Uptake, takes_up};
use crate::model::{Decision, FileChange, Oid, Rejected};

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

impl Checks<'_> {
    /// What some changes do to the files that people write.
    pub fn proposal(&self, changes: &[FileChange]) -> Proposal {
        Proposal::changes(changes.iter().filter(|change| !self.recall.is_generated(&change.path)))
    }

    /// As [`Self::check`], for the change from `base` to this revision.
    pub fn check_since(
        &self,
        base: Option<Oid>,
        changes: &[FileChange],
        filter: &Filter,
    ) -> Result<Vec<Finding>> {
        let findings = self.findings(self.proposal(changes), filter)?;
        match base {
            Some(base) if !findings.is_empty() => {
                self.recall.earlier(base)?.checks().standing_here(findings, filter)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Those of a later revision's findings whose decisions stood here already. A change's own
    /// decisions are never held against it: their authors weighed that very code.
    pub fn standing_here(&self, findings: Vec<Finding>, filter: &Filter) -> Result<Vec<Finding>> {
        let mut earlier = Vec::new();
        for finding in findings {
            let Decision { id, record, .. } = &finding.decision;
            let first_wording = record.replaces.unwrap_or(*id);
            if self.recall.standing().here(*id)?.is_some()
                || self.recall.standing().here(first_wording)?.is_some()
            {
                earlier.push(finding);
            }
        }
        // A change that swaps a decision's code for its rejected option is the one to report.
        self.without_gone(earlier, filter)
    }

    /// One finding for each option taken up. Those of one decision are together, the newest first.
    pub fn check(&self, proposal: Proposal, filter: &Filter) -> Result<Vec<Finding>> {
        let findings = self.findings(proposal, filter)?;
        if findings.is_empty() || !self.recall.revision.state.is_work_tree {
            return self.without_gone(findings, filter);
        }
        // An uncommitted edit may be the very one that takes the decision's code away.
        let state = State { is_work_tree: false, ..self.recall.revision.state.clone() };
        let committed =
            Recall { store: self.recall.store, revision: Revision::new(self.recall.store, state)? };
        committed.checks().without_gone(findings, filter)
    }

    /// The decisions that rejected what a prompt asks to build with, and then those on the very
    /// thing that it asks for. One may come twice.
    pub fn on_requests(&self, prompt: &Proposal, filter: &Filter) -> Result<Vec<Decision>> {
        const MOST_LOOKUPS: usize = 6;
        const MOST_HITS: usize = 20;
        const MOST_DRAWN: usize = 3;
        let words = self.recall.words();
        let mut decisions = Vec::new();
        for product in prompt.products().iter().take(MOST_LOOKUPS) {
            let hits = words.for_keywords(&product.keywords(), filter, MOST_HITS)?;
            decisions.extend(hits.into_iter().filter(|hit| product.is_rejected_by(hit)));
        }
        for request in prompt.requests().iter().take(MOST_LOOKUPS) {
            let hits = words.for_request(&request.keywords(), filter, MOST_HITS)?;
            let on_it = hits.into_iter().filter(|hit| request.is_subject_of(hit));
            decisions.extend(on_it.take(MOST_DRAWN));
        }
        words.alive(decisions, filter)
    }

    fn without_gone(&self, mut findings: Vec<Finding>, filter: &Filter) -> Result<Vec<Finding>> {
        let decisions = findings.iter().map(|finding| finding.decision.clone()).collect();
        let alive = self.recall.words().alive(decisions, filter)?;
        findings.retain(|finding| alive.iter().any(|decision| decision.id == finding.decision.id));
        Ok(findings)
    }

    /// With the decisions whose code is gone, and a range's own.
    pub fn findings(&self, mut proposal: Proposal, filter: &Filter) -> Result<Vec<Finding>> {
        proposal.leave_out(|path| self.recall.is_generated(path));
        let proposal = &proposal;
        let cache = self.recall.revision.cache;
        let mut records: Vec<_> = self.recall.lists().pending_ids().collect();
        if cache.rejects_anything()? {
            records.extend(cache.reading(|| cache.rejecting(&proposal.hashes()))?);
            let forbidden = cache.forbidden()?.into_iter();
            records.extend(forbidden.filter(|(_, code)| proposal.may_add(code)).map(|(id, _)| id));
        }
        let mut candidates = self.recall.lists().listed(records, filter)?;
        candidates.sort_by_key(|decision| (Reverse(decision.date), decision.id));
        // "Open a pull request" lost for one branch, not for the code.
        candidates.retain(|decision| !decision.tags.iter().any(|tag| tag == PROCESS_TAG));
        let found = if proposal.is_large() {
            self.recall.on_each_core(&candidates, |recall, queue| {
                queue.drain(|decision| Ok(recall.checks().uptakes(proposal, decision)))
            })?
        } else {
            candidates.iter().map(|decision| self.uptakes(proposal, decision)).collect()
        };
        Ok(found.into_iter().flatten().collect())
    }

    fn uptakes(&self, proposal: &Proposal, decision: &Decision) -> Vec<Finding> {
        let paths = || self.recall.revision.anchored_paths(decision.id).unwrap_or_default();
        let anchors = LazyCell::new(|| self.recall.anchors(decision.id).unwrap_or_default());
        let read = |path: &str| {
            let mut anchors = anchors.iter().flat_map(|(_, anchors)| anchors);
            let blob = anchors.find(|anchor| anchor.path == path)?.blob?;
            String::from_utf8(self.recall.store.git.objects().local_text(blob).ok()??).ok()
        };
        let finding = |Uptake { rejected, path, line, evidence }| Finding {
            decision: decision.clone(),
            rejected,
            path,
            line,
            evidence,
        };
        takes_up(proposal, decision, &Home::new(&paths, &read)).into_iter().map(finding).collect()
    }
}
