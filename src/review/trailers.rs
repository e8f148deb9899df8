//! Names a commit's decisions in its message, where forges show them.

use std::path::Path;

use miette::Result;

use crate::attach;
use crate::git::settings;
use crate::model::Kind;
use crate::store::{Pending, Store};
use crate::text::shorten;

const LONGEST_TITLE: usize = 120;

/// Adds a trailer for each pending decision that the staged change will take.
pub fn add(store: &Store, message: &Path) -> Result<()> {
    let repo = &store.git;
    // A replayed commit takes none.
    if !repo.config().flag(&settings::TRAILERS) || repo.refs().is_rebasing() {
        return Ok(());
    }
    let taken = attach::taken_by_index(store)?;
    let trailers: Vec<_> = taken
        .iter()
        .filter(|pending| pending.record.kind == Kind::Decision && pending.record.retires.is_none())
        .map(|Pending { id, record, .. }| {
            format!("Decision: {} ({})", shorten(&record.title, LONGEST_TITLE), id.short())
        })
        .collect();
    // Emptying the message is how people call a commit off, and a trailer would fill it.
    if trailers.is_empty() || repo.work_tree().is_blank_message(message)? {
        return Ok(());
    }
    repo.work_tree().add_trailers(message, &trailers)
}
