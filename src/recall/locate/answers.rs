//! Keeps the matches of a file's attached decisions, with all that they were worked out from.
//!
//! An agent's hooks ask about the same file again and again. This spares hashing its lines.

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Locator, Matched};
use crate::model::{Id, Match, MatchState, Oid};

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs {
    text: u64,
    tip: Option<Oid>,
    ledger: Option<Oid>,
    ignored_commits: Vec<Oid>,
    /// The records whose anchors give way to a confirmation that waits for its commit.
    being_confirmed: Vec<Id>,
    with_gone: bool,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    inputs: Inputs,
    /// The other files that were looked at, with their versions.
    sources: Vec<(String, u64)>,
    /// Record, first and last line, state, and whether it was given.
    matches: Vec<(Id, u32, u32, MatchState, bool)>,
}

fn name(path: &str) -> String {
    format!("matches in {path}")
}

impl Locator<'_> {
    pub(super) fn inputs(&self, text: &[u8]) -> Result<Inputs> {
        let pending = self.revision.state.pending.iter();
        Ok(Inputs {
            being_confirmed: pending.filter(|it| it.confirms.is_some()).map(|it| it.id).collect(),
            text: xxh3_64(text),
            tip: self.revision.state.tip,
            ledger: self.revision.cache.indexed_ledger()?,
            ignored_commits: self.ignored_commits()?.to_vec(),
            with_gone: self.with_gone,
        })
    }

    pub(super) fn kept_matches(&self, path: &str, inputs: &Inputs) -> Result<Option<Matched>> {
        let known =
            self.revision.store.memo(&name(path), |known: &Answer| known.inputs == *inputs)?;
        let Some(Answer { sources, matches, .. }) = known else { return Ok(None) };
        for (source, version) in sources {
            if self.file_version(&source)? != version {
                return Ok(None);
            }
        }
        let restore = |(id, start, end, state, given)| {
            (id, Match { path: path.to_owned(), start, end, state, given, narrow: false })
        };
        Ok(Some(matches.into_iter().map(restore).collect()))
    }

    pub(super) fn keep_matches(
        &self,
        path: &str,
        inputs: Inputs,
        sources: Vec<(String, u64)>,
        matches: &Matched,
    ) -> Result<()> {
        let revision = self.revision;
        // More history may yet be fetched, and another process may have added links meanwhile.
        let is_final = revision.repo().remotes().is_complete()?
            && revision.state.reachable.is_current(revision.cache)?;
        if is_final && !matches.is_empty() {
            let matches = matches
                .iter()
                .map(|(id, at)| (*id, at.start, at.end, at.state, at.given))
                .collect();
            self.memos.add(name(path), &Answer { inputs, sources, matches });
        }
        Ok(())
    }
}
