//! Changes to the cache, which happen whole or not at all.

use std::time::{Duration, Instant};

use miette::Result;
use rusqlite::ErrorCode;

use super::{Cache, OrCache, PATIENCE};
use crate::store::Store;
use crate::store::marker::{SCHEMA, is_sound};

impl Store {
    /// Changes the cache, all or nothing.
    pub(in crate::store) fn transaction<T>(
        &self,
        change: impl FnOnce(&Cache) -> Result<T>,
    ) -> Result<T> {
        let value = self.transaction_within(PATIENCE, change)?;
        value.ok_or("another process kept reading it").or_cache()
    }

    /// Saves something that only spares work, unless that would mean waiting.
    pub(in crate::store) fn remember(&self, change: impl FnOnce(&Cache) -> Result<()>) {
        const A_SHORT_READ: Duration = Duration::from_millis(20);
        if let Ok(_lock) = self.lock_within(Duration::ZERO)
            && let Err(error) = self.transaction_within(A_SHORT_READ, change)
        {
            self.log(error);
        }
    }

    /// `None`, with nothing changed, if other processes read for longer than `patience`.
    fn transaction_within<T>(
        &self,
        patience: Duration,
        change: impl FnOnce(&Cache) -> Result<T>,
    ) -> Result<Option<T>> {
        let cache = self.unindexed_cache()?;
        if cache.is_locked() {
            return change(cache).map(Some);
        }
        let _lock = if self.is_read_only()? { None } else { Some(self.lock()?) };
        if cache.has_a_file() && !is_sound(&cache.path) {
            return Err("it was damaged while in use").or_cache();
        }
        cache.hold_many_pages()?;
        let _rolls_back = cache.db.unchecked_transaction().or_cache()?;
        let value = change(cache)?;
        cache.db.busy_timeout(Duration::ZERO).or_cache()?;
        let is_committed = cache.commit(patience);
        cache.db.busy_timeout(PATIENCE).or_cache()?;
        Ok(is_committed?.then_some(value))
    }
}

impl Cache {
    /// Waits for readers with the marker whole, since a hook may be ended at any time, and would
    /// otherwise cost everyone the cache. Returns whether they left in time.
    fn commit(&self, patience: Duration) -> Result<bool> {
        let began = Instant::now();
        loop {
            self.mark_unsound()?;
            let is_busy = match self.db.execute_batch("COMMIT") {
                Ok(()) => false,
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => true,
                Err(error) => return Err(error).or_cache(),
            };
            self.mark_sound()?;
            if !is_busy || began.elapsed() >= patience {
                return Ok(!is_busy);
            }
            std::thread::sleep((began.elapsed() / 8).max(Duration::from_millis(1)));
        }
    }

    /// Empties the cache. What was in it is overwritten, which `forget` relies on.
    pub(in crate::store) fn clear(&self) -> Result<()> {
        const MANY_PAGES: i64 = 10_000;
        if self.value::<i64>("PRAGMA page_count", [])? > Some(MANY_PAGES) {
            self.write_as_it_goes()?;
        }
        let listing = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'";
        for table in self.column::<String>(listing, [])? {
            self.db.execute_batch(&format!("DROP TABLE {table}")).or_cache()?;
        }
        self.db.execute_batch(SCHEMA).or_cache()
    }

    /// Lets a very large transaction write before its commit, to bound memory. If it does not
    /// finish, the cache starts afresh.
    pub(in crate::store) fn write_as_it_goes(&self) -> Result<()> {
        self.mark_unsound()?;
        // A number of pages, because SQLite ignores `ON` and `OFF` within a transaction.
        self.db.execute_batch("PRAGMA cache_spill=12001").or_cache()
    }
}
