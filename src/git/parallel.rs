//! Spreads work over the cores, with a repository for each thread.

use std::iter::Enumerate;
use std::slice::Chunks;
use std::sync::{Mutex, mpsc};

use miette::Result;

use super::Repo;

/// Items that wait for a thread, and the results of those that are done.
pub struct Queue<'a, T, R> {
    waiting: Mutex<Enumerate<Chunks<'a, T>>>,
    done: Mutex<Vec<(usize, Vec<R>)>>,
}

impl<'a, T, R> Queue<'a, T, R> {
    pub fn new(items: &'a [T], threads: usize) -> Self {
        // Neighbours in history share delta bases, so each thread takes them in runs.
        let chunks = items.chunks((items.len() / (threads * 32)).clamp(1, 256));
        Self { waiting: Mutex::new(chunks.enumerate()), done: Mutex::default() }
    }

    /// In the order of the items.
    pub fn into_results(self) -> Vec<R> {
        let mut done = self.done.into_inner().expect("pushing cannot panic");
        done.sort_by_key(|(number, _)| *number);
        done.into_iter().flat_map(|(_, results)| results).collect()
    }

    /// Works on items until none is left.
    pub fn drain(&self, mut work: impl FnMut(&T) -> Result<R>) -> Result<()> {
        let next = || self.waiting.lock().expect("taking a chunk cannot panic").next();
        for (number, chunk) in std::iter::from_fn(next) {
            let results = chunk.iter().map(&mut work).collect::<Result<_>>()?;
            self.done.lock().expect("pushing cannot panic").push((number, results));
        }
        Ok(())
    }
}

impl Repo {
    pub const WORTH_A_THREAD: usize = 12;

    /// Runs `work` on each item, on all cores when there are enough items, keeping their order.
    pub fn in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Self, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        if items.len() < Self::WORTH_A_THREAD {
            return items.iter().map(|item| work(self, item)).collect();
        }
        self.on_each_core(items, |repo, queue| queue.drain(|item| work(&repo, item)))
    }

    /// As [`Repo::in_parallel`], but hands the results to `take` a batch at a time, while the
    /// next batch is worked on.
    pub fn in_batches<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Self, &T) -> Result<R> + Sync,
        mut take: impl FnMut(&T, R) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 1024;
        let mut take_all = |items: &[T], results: Vec<R>| {
            items.iter().zip(results).try_for_each(|(item, result)| take(item, result))
        };
        if items.len() <= BATCH {
            return take_all(items, self.in_parallel(items, work)?);
        }
        let repo = self.clone();
        let work = &work;
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn(move || {
                items.chunks(BATCH).all(|batch| sender.send(repo.in_parallel(batch, work)).is_ok())
            });
            items.chunks(BATCH).zip(receiver).try_for_each(|(batch, done)| take_all(batch, done?))
        })
    }

    /// Runs `thread` once on each core, to drain the items. Returns their results in order.
    pub fn on_each_core<T: Sync, R: Send>(
        &self,
        items: &[T],
        thread: impl Fn(Self, &Queue<'_, T, R>) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        let queue = Queue::new(items, threads);
        let run = |repo| thread(repo, &queue);
        std::thread::scope(|scope| {
            let spawn = |repo| scope.spawn(|| run(repo));
            let others: Vec<_> = (1..threads).map(|_| spawn(self.clone())).collect();
            run(self.clone())?;
            others.into_iter().try_for_each(crate::os::joined)
        })?;
        Ok(queue.into_results())
    }
}
