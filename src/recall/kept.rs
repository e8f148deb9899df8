//! Answers about a commit, kept for as long as the ledger is the same.

use miette::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Recall;
use crate::model::Oid;
use crate::store::Memos;

/// All that an answer about a commit depends on.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    tip: Oid,
    ledger: Option<Oid>,
}

impl Recall<'_> {
    /// To be taken before working out an answer. `None` if more than commits bear on it,
    /// or if more of their history may yet be fetched.
    pub fn basis(&self) -> Result<Option<Basis>> {
        let state = &self.revision.state;
        let Some(tip) = state.tip else { return Ok(None) };
        if state.is_work_tree
            || !state.pending.is_empty()
            || !self.store.git.remotes().is_complete()?
        {
            return Ok(None);
        }
        let ledger = self.revision.cache.indexed_ledger()?;
        // Another process may have added links since this recall was opened.
        Ok(state.reachable.is_current(self.revision.cache)?.then_some(Basis { tip, ledger }))
    }

    /// The newest answer under a name that `fits` and has the same basis.
    pub fn kept<T: DeserializeOwned>(
        &self,
        name: &str,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let Some(now) = self.basis()? else { return Ok(None) };
        let kept =
            self.store.memo(name, |(then, answer): &(Basis, T)| *then == now && fits(answer))?;
        Ok(kept.map(|(_, answer)| answer))
    }

    pub fn keep(&self, name: &str, basis: Option<Basis>, answer: &impl Serialize) {
        if let Some(basis) = basis {
            let memos = Memos::default();
            memos.add(name.to_owned(), &(basis, answer));
            self.store.save_memos(&memos);
        }
    }
}
