//! Answers a question about many files on all cores.

use std::cell::RefCell;

use miette::Result;

use super::Recall;
use crate::git::Repo;
use crate::store::Memos;

impl Recall<'_> {
    /// Runs `work` on each item, keeping their order. Each thread reads through a recall of its own.
    pub(super) fn for_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Recall<'_>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        if items.len() < Repo::WORTH_A_THREAD {
            return self.cache.reading(|| items.iter().map(|item| work(self, item)).collect());
        }
        let Self { tip, ref view, working, ref pending, .. } = *self;
        let (reader, learned) = (self.cache.reader(), std::sync::Mutex::new(Memos::default()));
        let all_keys = self.keys.borrow().shared();
        let results = self.store.git.on_each_core(items, |repo, share| {
            let store = reader.open(repo)?;
            let recall = Recall::new(&store, tip, view.clone(), working, pending.clone())?;
            let keys = RefCell::new(all_keys.clone().into());
            let recall = Recall { has_spare_cores: false, keys, ..recall };
            recall.cache.reading(|| share.drain(|item| work(&recall, item)))?;
            learned.lock().expect("adding cannot panic").take_in(recall.memos);
            Ok(())
        })?;
        self.memos.take_in(learned.into_inner().expect("adding cannot panic"));
        Ok(results)
    }
}
