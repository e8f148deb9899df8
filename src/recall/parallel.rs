//! Recall on other threads, each of which reads the cache through a connection of its own.

use std::cell::RefCell;
use std::sync::Mutex;

use miette::Result;

use super::Recall;
use crate::git::Repo;
use crate::store::Memos;

impl Recall<'_> {
    /// Lets any thread, given a repository, run some work on a recall like this one.
    pub fn sendable<R>(
        &self,
    ) -> impl Fn(Repo, &mut dyn FnMut(&Recall<'_>) -> Result<R>) -> Result<R> + Sync + Send + use<R>
    {
        let (tip, view, working, pending) =
            (self.tip, self.view.clone(), self.working, self.pending.clone());
        let (reader, all_keys) = (self.cache.reader(), self.keys.borrow().shared());
        move |repo, work| {
            let store = reader.open(repo)?;
            let recall = Recall::new(&store, tip, view.clone(), working, pending.clone())?;
            let keys = RefCell::new(all_keys.clone().into());
            let recall = Recall { has_spare_cores: false, keys, ..recall };
            recall.cache.reading(|| work(&recall))
        }
    }

    /// Runs `work` on each item, on all cores when there are enough items, keeping their order.
    pub(super) fn for_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Recall<'_>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        if items.len() < Repo::WORTH_A_THREAD {
            return self.cache.reading(|| items.iter().map(|item| work(self, item)).collect());
        }
        let (with_recall, learned) = (self.sendable(), Mutex::new(Memos::default()));
        let results = self.store.git.on_each_core(items, |repo, share| {
            with_recall(repo, &mut |recall| {
                share.drain(|item| work(recall, item))?;
                learned.lock().expect("adding cannot panic").take_from(&recall.memos);
                Ok(())
            })
        })?;
        self.memos.take_from(&learned.into_inner().expect("adding cannot panic"));
        Ok(results)
    }
}
