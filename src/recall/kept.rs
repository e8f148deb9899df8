//! Answers about a commit, kept for as long as the same links count there.

use miette::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Recall;
use crate::model::Oid;

/// What an answer was worked out from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Basis {
    tip: Oid,
    last_link: i64,
    detaches: i64,
}

impl Recall<'_> {
    /// To be taken before working out an answer. `None` if more than commits bear on it,
    /// or if more of their history may yet be fetched.
    pub fn basis(&self) -> Result<Option<Basis>> {
        let is_settled =
            !self.working && self.pending.is_empty() && self.store.git.remotes().is_complete()?;
        let Some(tip) = self.tip.filter(|_| is_settled) else { return Ok(None) };
        let (last_link, detaches) = (self.cache.last_link()?, self.cache.detach_count()?);
        // Another process may have added links since the view was made.
        Ok(self.view.is_current(self.cache)?.then_some(Basis { tip, last_link, detaches }))
    }

    /// The newest answer under a name that `fits`, unless it is out of date.
    pub fn kept<T: DeserializeOwned>(
        &self,
        name: &str,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Option<T>> {
        let Some(now) = self.basis()? else { return Ok(None) };
        let fits = |(then, answer): &(Basis, T)| {
            (then.tip, then.detaches) == (now.tip, now.detaches) && fits(answer)
        };
        let Some((then, answer)) = self.store.memo(name, fits)? else { return Ok(None) };
        let later = self.cache.links_after(then.last_link)?;
        Ok((!later.iter().any(|link| self.view.counts(link))).then_some(answer))
    }

    pub fn keep(&self, name: &str, basis: Option<Basis>, answer: &impl Serialize) {
        if let Some(basis) = basis {
            self.memos.add(name.to_owned(), &(basis, answer));
            self.store.save_memos(&self.memos);
        }
    }
}
