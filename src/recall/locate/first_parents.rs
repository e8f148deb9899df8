//! The line of first parents along which a move is looked for.

use std::cell::RefCell;

use foldhash::HashMap;
use miette::Result;

use crate::git::Repo;
use crate::model::Oid;
use crate::recall::growth::first_where;

/// By tip: itself and its first parents with their times, as far back as has been needed.
#[derive(Default)]
pub(super) struct FirstParents(RefCell<HashMap<Oid, Vec<(Oid, i64)>>>);

impl FirstParents {
    /// The chain from the tip back to the first commit that `is_last`, oldest first.
    pub fn until(
        &self,
        repo: &Repo,
        tip: Oid,
        is_last: impl Fn(Oid, i64) -> bool,
    ) -> Result<Vec<Oid>> {
        let mut chains = self.0.borrow_mut();
        let chain = chains.entry(tip).or_default();
        let end = |chain: &[(Oid, i64)]| chain.iter().position(|&(id, time)| is_last(id, time));
        if end(chain).is_none() {
            let from = chain.pop().map_or(tip, |(oldest, _)| oldest);
            chain.extend(repo.graph().first_parents(from, &is_last)?);
        }
        let length = end(chain).map_or(chain.len(), |end| end + 1);
        Ok(chain[..length].iter().rev().map(|&(id, _)| id).collect())
    }

    /// The chain from the tip back to the latest commit that `since` has in its history, oldest
    /// first. Listing all commits between the two instead took three quarters of a first `stale`.
    pub fn since(&self, repo: &Repo, tip: Oid, since: Oid) -> Result<Vec<Oid>> {
        let mut is_ancestor = repo.graph().ancestry();
        let mut chains = self.0.borrow_mut();
        let chain = chains.entry(tip).or_default();
        let mut length = 1;
        loop {
            if chain.len() < length {
                let from = chain.pop().map_or(tip, |(oldest, _)| oldest);
                let mut missing = length - chain.len();
                chain.extend(repo.graph().first_parents(from, |_, _| {
                    missing -= 1;
                    missing == 0
                })?);
            }
            if chain.len() < length || is_ancestor(chain[length - 1].0, since)? {
                break;
            }
            length *= 2;
        }
        let latest = first_where(length.min(chain.len()), |at| is_ancestor(chain[at].0, since))?;
        Ok(chain.iter().take(latest + 1).rev().map(|&(id, _)| id).collect())
    }
}
