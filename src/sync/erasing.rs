//! When publishing replaces the remote's history, which is how an erased record leaves it.
//!
//! A replacement sends the whole ledger, so it takes longer than any other attempt and would lose
//! every race on a busy remote. After one loss the erasure therefore goes on top of the history,
//! as quickly as anything else. Whoever publishes next sees it there, and replaces the history with
//! their own push. From then on it does not matter who wins.

use miette::Result;

use crate::model::Oid;
use crate::store::{Store, is_erased};

/// What the attempts of one publication have shown so far.
pub struct Erasing {
    /// This clone is the one that erases, and answers for the result.
    is_ours: bool,
    has_lost: bool,
    /// The remote's reason for refusing a forced push.
    refusal: Option<String>,
}

impl Erasing {
    pub fn new(is_ours: bool) -> Self {
        Self { is_ours, has_lost: false, refusal: None }
    }

    /// Whether the next attempt replaces the history at `tip`. `erases` says that the attempt
    /// takes entries away.
    pub fn replaces_history(
        &mut self,
        store: &Store,
        tip: Option<Oid>,
        erases: bool,
        may_help: bool,
    ) -> Result<bool> {
        self.is_ours |= erases;
        let (Some(tip), None) = (tip, &self.refusal) else { return Ok(false) };
        if erases {
            Ok(!self.has_lost)
        } else if self.is_ours {
            store.git.remotes().ever_deletes(tip)
        } else {
            Ok(may_help && has_just_erased(store, tip)?)
        }
    }

    pub fn lost_a_race(&mut self) {
        self.has_lost = true;
    }

    /// The tombstones must still travel, so they go on top of the history, and that is all.
    pub fn was_refused(&mut self, reason: String) {
        self.refusal = Some(reason);
    }

    /// Why the history still has what this clone erased.
    pub fn kept_history(self) -> Option<String> {
        if self.is_ours { self.refusal } else { None }
    }
}

/// Whether the ledger's last commit took a forgotten record away.
fn has_just_erased(store: &Store, tip: Oid) -> Result<bool> {
    let forgotten = store.cache()?.forgotten()?;
    if forgotten.is_empty() {
        return Ok(false);
    }
    let Some(&parent) = store.git.objects().commit(tip)?.parents.first() else { return Ok(false) };
    let changes = store.ledger_changes(Some(parent), Some(tip))?;
    Ok(changes.iter().any(|change| change.new.is_none() && is_erased(&change.path, &forgotten)))
}
