//! Rejected options that a range takes up, with the lines that do.

use miette::Result;
use serde::{Deserialize, Serialize};

use super::excerpt::{Excerpts, Side};
use crate::model::{Decision, FileChange, Id, LineRange, Oid, Rejected};
use crate::recall::{Basis, Finding, Recall};

const MEMO: &str = "taken up";

#[derive(Debug, Serialize)]
pub struct TakenUp {
    #[serde(flatten)]
    pub decision: Decision,
    pub options: Vec<Rejected>,
    #[serde(flatten)]
    pub excerpts: Excerpts,
}

/// What a check of a range found. It is kept, because CI asks for one review in several formats.
#[derive(Serialize, Deserialize)]
pub struct Checked {
    base: Option<Oid>,
    /// The changed files that were left out, which depends on settings.
    generated: Vec<String>,
    places: Vec<Place>,
}

/// A finding without the code, which the cache never holds.
#[derive(Serialize, Deserialize)]
struct Place {
    decision: Id,
    option: usize,
    path: Option<String>,
    line: Option<u32>,
}

impl Checked {
    pub fn known(
        after: &Recall<'_>,
        base: Option<Oid>,
        changes: &[FileChange],
    ) -> Result<Option<Self>> {
        let generated = generated(after, changes);
        after.kept(MEMO, |known: &Self| known.base == base && known.generated == generated)
    }

    pub fn afresh(
        after: &Recall<'_>,
        base: Option<Oid>,
        changes: &[FileChange],
        findings: Vec<Finding>,
    ) -> Self {
        let place = |Finding { decision, rejected, path, line, .. }| {
            let option = decision.ruled_out().iter().position(|option| *option == rejected)?;
            Some(Place { decision: decision.id, option, path, line })
        };
        let places = findings.into_iter().filter_map(place).collect();
        Self { base, generated: generated(after, changes), places }
    }

    pub fn keep(&self, after: &Recall<'_>, basis: Option<Basis>) {
        after.keep(MEMO, basis, self);
    }

    pub fn shown(self, after: &Recall<'_>, changes: &[FileChange]) -> Result<Vec<TakenUp>> {
        let show = |places: &[Place]| {
            let (decision, mut excerpts) =
                (after.decision(places[0].decision)?, Excerpts::default());
            for place in places {
                let change = changes.iter().find(|it| Some(&it.path) == place.path.as_ref());
                if let Some((change, line)) = change.zip(place.line) {
                    let line = LineRange { start: line, end: line };
                    excerpts.add(change, Side::New, &[line.indexes()]);
                }
            }
            let ruled_out = decision.ruled_out();
            let options = places.iter().filter_map(|place| ruled_out.get(place.option));
            Ok(TakenUp { options: options.cloned().collect(), decision, excerpts })
        };
        self.places.chunk_by(|a, b| a.decision == b.decision).map(show).collect()
    }
}

fn generated(recall: &Recall<'_>, changes: &[FileChange]) -> Vec<String> {
    let paths = changes.iter().map(|change| &change.path);
    paths.filter(|path| recall.is_generated(path)).cloned().collect()
}
