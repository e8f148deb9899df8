//! Lets what was found in a history stay true as commits are added to it.

use miette::Result;

use crate::git::Repo;
use crate::model::Oid;

/// A memo of a tip that is further back than this is not worth checking.
const FURTHEST_MEMO: usize = 64;

/// The commits after `earlier` up to `tip` with their times, if it is one of the tip's nearer first parents.
pub(super) fn commits_since(
    repo: &Repo,
    earlier: Oid,
    tip: Oid,
) -> Result<Option<Vec<(Oid, i64)>>> {
    if earlier == tip {
        return Ok(Some(Vec::new()));
    }
    let mut walked = 0;
    let mut chain = repo.graph().first_parents(tip, |id, _| {
        walked += 1;
        id == earlier || walked > FURTHEST_MEMO
    })?;
    Ok(chain.pop().filter(|&(last, _)| last == earlier).map(|_| chain))
}

/// An index at which something starts to hold, or `length` if it holds at none of those tried.
///
/// The indexes that are tried do not depend on the length, and all beyond it are taken to hold.
/// So the answer stays the same while the list grows by items that hold.
pub(super) fn first_where(
    length: usize,
    mut holds: impl FnMut(usize) -> Result<bool>,
) -> Result<usize> {
    let mut low = 0;
    let mut high = 1 << 31;
    while low < high {
        let middle = low + (high - low) / 2;
        if middle >= length || holds(middle)? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(low)
}
