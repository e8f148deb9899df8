//! A commit's words as a decision.

use miette::Result;

use super::{Told, reverts};
use crate::model::{Mechanism, Oid, Record, Rejected, Target};
use crate::recall::Recall;
use crate::store::Store;
use crate::text::one_line;

/// The record that says what `why` says of a commit on some lines. A revert rejects what was tried.
pub fn record_of(store: &Store, id: Oid, targets: &[Target]) -> Result<Record> {
    let commit = store.git.shown_commit(id)?;
    let told = Told::of_revert(&commit);
    let mut record = Record::new(told.subject, Mechanism::Manual);
    record.source.evidence = Some(format!("The message of commit {id}, by {}", told.author));
    record.why = told.body;
    if record.why.is_empty() && !targets.is_empty() {
        let history = super::behind(&Recall::open(store, None)?, targets, &[])?;
        let own = history.entries.into_iter().find(|entry| entry.told.commit == id);
        if let Some(merge) = own.and_then(|entry| entry.merge) {
            record.why = format!("{}\n\n{}", merge.subject, merge.body).trim_end().to_owned();
        }
    }
    if let Some(tried) = reverts::tried(&store.git, &commit)? {
        let reason = one_line(record.why.split("\n\n").next().unwrap_or_default());
        record.rejected.push(Rejected { option: tried.subject().trim().to_owned(), reason });
    }
    Ok(record)
}
