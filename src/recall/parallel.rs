//! Recall on other threads, each of which reads the cache through a connection of its own.

use std::cell::RefCell;
use std::sync::Mutex;

use miette::Result;

use super::Recall;
use super::suggest::AllKeys;
use crate::git::Repo;
use crate::model::Oid;
use crate::store::{Memos, Pending, Reader, View};

/// What another thread needs to recall as this one does.
pub struct Twin {
    reader: Reader,
    tip: Option<Oid>,
    view: View,
    working: bool,
    pending: Vec<Pending>,
    all_keys: AllKeys,
}

impl Twin {
    pub fn run<R>(&self, repo: Repo, work: impl FnOnce(&Recall<'_>) -> Result<R>) -> Result<R> {
        let (store, view) = (self.reader.open(repo)?, self.view.clone());
        let recall = Recall::new(&store, self.tip, view, self.working, self.pending.clone())?;
        let keys = RefCell::new(self.all_keys.clone().into());
        work(&Recall { has_spare_cores: false, keys, ..recall })
    }
}

impl Recall<'_> {
    pub fn twin(&self) -> Twin {
        Twin {
            reader: self.cache.reader(),
            tip: self.tip,
            view: self.view.clone(),
            working: self.working,
            pending: self.pending.clone(),
            all_keys: self.keys.borrow().shared(),
        }
    }

    /// Runs `work` on each item, on all cores when there are enough items, keeping their order.
    pub(super) fn for_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Recall<'_>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        // A writer that waits for this connection's lock keeps out the others, and none would end.
        if items.len() < Repo::WORTH_A_THREAD || self.cache.is_locked() {
            return self.cache.reading(|| items.iter().map(|item| work(self, item)).collect());
        }
        let (twin, learned) = (self.twin(), Mutex::new(Memos::default()));
        let results = self.store.git.on_each_core(items, |repo, share| {
            twin.run(repo, |recall| {
                recall.cache.reading(|| share.drain(|item| work(recall, item)))?;
                learned.lock().expect("adding cannot panic").take_from(&recall.memos);
                Ok(())
            })
        })?;
        self.memos.take_from(&learned.into_inner().expect("adding cannot panic"));
        Ok(results)
    }
}
