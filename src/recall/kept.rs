//! Answers that are kept for as long as the history and the records are the same.

use miette::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Recall;
use crate::git::RulesRead;
use crate::model::{Id, Oid};
use crate::store::Memos;

/// All that an answer depends on, but for the files of the work tree.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    tip: Oid,
    ledger: Option<Oid>,
    /// A hash of the pending records.
    pending: Id,
}

impl Recall<'_> {
    /// To be taken before working out an answer. `None` if more history may yet be fetched.
    pub fn basis(&self) -> Result<Option<Basis>> {
        let state = &self.revision.state;
        let Some(tip) = state.tip else { return Ok(None) };
        if !self.store.git.remotes().is_complete()? {
            return Ok(None);
        }
        let ledger = self.revision.cache.indexed_ledger()?;
        let pending: Vec<_> = state.pending.iter().map(|it| (it.id, it.confirms)).collect();
        let pending = Id::of(&serde_json::to_vec(&pending).expect("ids are plain data"));
        // Another process may have added links since this recall was opened.
        Ok(state.reachable.is_current(self.revision.cache)?.then_some(Basis {
            tip,
            ledger,
            pending,
        }))
    }

    /// The newest answer under a name that `fits` and has the same basis.
    pub fn kept<T: DeserializeOwned>(
        &self,
        name: &str,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let Some(now) = self.basis()? else { return Ok(None) };
        let kept = self.store.memo(name, |(then, rules, answer): &(Basis, RulesRead, T)| {
            *then == now && rules.are_unchanged(&self.store.git) && fits(answer)
        })?;
        Ok(kept.map(|(.., answer)| answer))
    }

    pub fn keep(&self, name: &str, basis: Option<Basis>, answer: &impl Serialize) {
        if let Some(basis) = basis {
            let memos = Memos::default();
            memos.add(name.to_owned(), &(basis, self.revision.generated().rules_read(), answer));
            self.store.save_memos(&memos);
        }
    }
}
