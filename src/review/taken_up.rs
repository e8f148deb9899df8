//! Rejected options that a range takes up, with the lines that do.

use miette::Result;
use serde::Serialize;

use super::excerpt::{Excerpts, Side};
use crate::model::check::Proposal;
use crate::model::{Decision, FileChange, LineRange, Rejected};
use crate::recall::{Filter, Recall};

#[derive(Debug, Serialize)]
pub struct TakenUp {
    #[serde(flatten)]
    pub decision: Decision,
    pub options: Vec<Rejected>,
    #[serde(flatten)]
    pub excerpts: Excerpts,
}

pub fn find(
    after: &Recall<'_>,
    proposal: &Proposal,
    changes: &[FileChange],
) -> Result<Vec<TakenUp>> {
    let findings = after.check(proposal, &Filter::default())?;
    let mut found = Vec::new();
    for findings in findings.chunk_by(|a, b| a.decision.id == b.decision.id) {
        let mut excerpts = Excerpts::default();
        for finding in findings {
            let change = changes.iter().find(|change| Some(&change.path) == finding.path.as_ref());
            if let Some((change, line)) = change.zip(finding.line) {
                excerpts.add(change, Side::New, &[LineRange { start: line, end: line }.indexes()]);
            }
        }
        let options = findings.iter().map(|finding| finding.rejected.clone()).collect();
        found.push(TakenUp { decision: findings[0].decision.clone(), options, excerpts });
    }
    Ok(found)
}
