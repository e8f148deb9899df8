//! How many decisions are stale, for a command that must answer at once.
//!
//! Finding out follows every decision through every file, which takes seconds in a large project.
//! There the last count is kept, with what it rests on.

use std::collections::BTreeSet;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::{Basis, Stale, Staleness};
use crate::git::RulesRead;
use crate::model::Oid;
use crate::store::Memos;

/// Past either size, counting takes too long to do in passing.
const MOST_DECISIONS_COUNTED: usize = 200;
const MOST_FILES_COUNTED: usize = 2000;
const MEMO: &str = "count of stale decisions";

pub enum StaleCount {
    Now(usize),
    /// What `stale` last found in this history. The code or the decisions have changed since.
    Earlier {
        stale: usize,
        in_force: usize,
        commit: Oid,
    },
    Unknown,
}

#[derive(Serialize, Deserialize)]
struct Counted {
    stale: usize,
    in_force: usize,
    tip: Oid,
    basis: Option<Basis>,
    rules: RulesRead,
    /// The files that decisions were made on or found in, with their versions.
    files: Vec<(String, u64)>,
}

impl Staleness<'_> {
    pub fn count_stale(&self) -> Result<StaleCount> {
        let repo = &self.recall.store.git;
        let in_force = self.count_in_force()?;
        if in_force == 0 {
            return Ok(StaleCount::Now(0));
        }
        if in_force <= MOST_DECISIONS_COUNTED
            && self.recall.revision.state.is_work_tree
            && repo.work_tree().tracked_files()?.len() <= MOST_FILES_COUNTED
        {
            let stale = self.stale_among(self.recall.places().every_match()?, "", None, false)?;
            return Ok(StaleCount::Now(stale.len()));
        }
        let Some(tip) = self.recall.tip() else { return Ok(StaleCount::Unknown) };
        // A count from another branch, or from before the first decision, says nothing.
        let is_here = |it: &Counted| {
            it.in_force > 0 && repo.graph().is_ancestor(it.tip, tip).unwrap_or(false)
        };
        let Some(last) = self.recall.store.memo(MEMO, is_here)? else {
            return Ok(StaleCount::Unknown);
        };
        if self.still_holds(&last)? {
            return Ok(StaleCount::Now(last.stale));
        }
        Ok(StaleCount::Earlier { stale: last.stale, in_force: last.in_force, commit: last.tip })
    }

    /// All the stale decisions.
    pub(super) fn stale_and_keep_count(&self) -> Result<Vec<Stale>> {
        let basis = self.recall.basis()?;
        let matches = self.recall.places().every_match()?;
        let mut paths = BTreeSet::from_iter(self.recall.revision.cache.paths_under("")?);
        paths.extend(matches.values().flatten().map(|at| at.path.clone()));
        let mut files = Vec::new();
        for path in paths {
            let version = self.recall.revision.file_version(&path)?;
            // This reads the rules that bear on the file, which another thread may have done so far.
            self.recall.is_generated(&path);
            files.push((path, version));
        }
        let stale = self.stale_among(matches, "", None, false)?;
        if let Some(tip) = self.recall.tip() {
            let in_force = self.count_in_force()?;
            let rules = self.recall.revision.generated().rules_read();
            let counted = Counted { stale: stale.len(), in_force, tip, basis, rules, files };
            let memos = Memos::default();
            memos.add(MEMO.to_owned(), &counted);
            self.recall.store.save_memos(&memos);
        }
        Ok(stale)
    }

    fn still_holds(&self, counted: &Counted) -> Result<bool> {
        if counted.basis.is_none() || counted.basis != self.recall.basis()? {
            return Ok(false);
        }
        for (path, version) in &counted.files {
            if self.recall.revision.file_version(path)? != *version {
                return Ok(false);
            }
        }
        Ok(counted.rules.are_unchanged(&self.recall.store.git))
    }

    fn count_in_force(&self) -> Result<usize> {
        let counts = self.recall.lists().counts()?.into_iter();
        Ok(counts.filter(|(status, _)| status.in_force()).map(|(_, number)| number).sum())
    }
}
