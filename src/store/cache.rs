//! The SQLite file that indexes the ledger: how it is opened, changed and read.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miette::Result;
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, ToSql};

use super::marker::{self, SCHEMA, is_sound};
use super::{Store, StoreError};
use crate::git::Repo;
use crate::model::Id;
use crate::os::files::{self, FileError, IoContext};

/// How long other processes are waited for.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Cache {
    db: Connection,
    path: PathBuf,
    home: Home,
    queries: Cell<u32>,
}

enum Home {
    Repository,
    /// A private copy, where the repository cannot be written.
    Scratch {
        _folder: tempfile::TempDir,
    },
    /// It has no file, and so no marker.
    Memory,
}

pub(super) trait OrCache<T> {
    fn or_cache(self) -> Result<T>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> OrCache<T> for Result<T, E> {
    fn or_cache(self) -> Result<T> {
        self.map_err(|error| StoreError::Cache(error.into()).into())
    }
}

impl Store {
    /// The cache, in step with the ledger.
    pub fn cache(&self) -> Result<&Cache> {
        let cache = self.unindexed_cache()?;
        if !self.indexed.get() {
            self.index_ledger()?;
            self.indexed.set(true);
        }
        Ok(cache)
    }

    pub(super) fn unindexed_cache(&self) -> Result<&Cache> {
        if self.cache.get().is_none() {
            let cache = self.open_cache()?;
            self.cache.get_or_init(|| cache);
        }
        Ok(self.cache.get().expect("opened above"))
    }

    pub(super) fn cache_path(&self) -> PathBuf {
        self.folder().join("cache/index.sqlite")
    }

    fn open_cache(&self) -> Result<Cache> {
        let path = self.cache_path();
        if is_sound(&path) {
            let cache = Cache::open(&path, Home::Repository)?;
            if !cache.db.is_readonly(rusqlite::MAIN_DB).or_cache()? {
                return Ok(cache);
            }
        }
        let shared = self.lock().and_then(|_lock| match is_sound(&path) {
            true => Cache::open(&path, Home::Repository),
            false => Cache::create(&path, Home::Repository),
        });
        match shared {
            Ok(cache) if !cache.db.is_readonly(rusqlite::MAIN_DB).or_cache()? => Ok(cache),
            Err(error) if matches!(error.downcast_ref(), Some(FileError::Busy { .. })) => {
                Err(error)
            }
            _ => Cache::private_copy(&path),
        }
    }

    /// Whether the repository refuses writes, so that what a read learns stays in the cache.
    pub fn is_read_only(&self) -> Result<bool> {
        Ok(!matches!(self.unindexed_cache()?.home, Home::Repository))
    }

    /// Changes the cache, all or nothing.
    pub(super) fn transaction<T>(&self, change: impl FnOnce(&Cache) -> Result<T>) -> Result<T> {
        let value = self.transaction_within(PATIENCE, change)?;
        value.ok_or("another process kept reading it").or_cache()
    }

    /// Saves something that only spares work, unless that would mean waiting.
    pub(super) fn remember(&self, change: impl FnOnce(&Cache) -> Result<()>) {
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

    /// What is wrong with the cache, if anything.
    pub fn check_cache(&self) -> Result<Option<String>> {
        let verdict =
            self.cache().and_then(|cache| cache.value::<String>("PRAGMA integrity_check", []));
        Ok(verdict
            .unwrap_or_else(|error| Some(format!("{error:#}")))
            .filter(|verdict| verdict != "ok"))
    }

    pub fn rebuild_cache(&self) -> Result<()> {
        self.transaction(Cache::clear)?;
        self.indexed.set(false);
        self.cache().map(drop)
    }
}

/// Lets another thread read a cache.
pub struct Reader {
    path: PathBuf,
    has_a_file: bool,
}

impl Reader {
    /// A store that takes the cache as it is, and so never waits for the writers' lock.
    pub fn open(&self, git: Repo) -> Result<Store> {
        let cache =
            Cache::open(&self.path, if self.has_a_file { Home::Repository } else { Home::Memory })?;
        cache.hold_many_pages()?;
        Ok(Store { cache: cache.into(), indexed: true.into(), ..git.into() })
    }
}

impl Cache {
    pub fn reader(&self) -> Reader {
        Reader { path: self.path.clone(), has_a_file: self.has_a_file() }
    }

    fn open(path: &Path, home: Home) -> Result<Self> {
        let db = Connection::open(path).or_cache()?;
        db.busy_timeout(PATIENCE).or_cache()?;
        db.set_prepared_statement_cache_capacity(64);
        // The marker does a journal's job, provided that the file changes only during a commit,
        // so no number of changed pages is enough to write them early.
        // A read is quickest with few pages held: reading one again costs less than fresh memory.
        let settings = "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY; PRAGMA cache_spill=2000000001; \
            PRAGMA cache_size=48; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY";
        db.execute_batch(settings).or_cache()?;
        Ok(Self { db, path: path.to_owned(), home, queries: Cell::new(0) })
    }

    fn create(path: &Path, home: Home) -> Result<Self> {
        let folder = path.parent().expect("the cache has a folder");
        std::fs::create_dir_all(folder).doing("create", folder)?;
        files::remove(path)?;
        Self::open(path, home)?.with_schema()
    }

    /// The connections of one process share it by its name.
    pub(super) fn in_memory() -> Result<Self> {
        let name = format!("file:/{}?vfs=memdb", Id::random());
        Self::open(Path::new(&name), Home::Memory)?.with_schema()
    }

    fn with_schema(self) -> Result<Self> {
        self.db.execute_batch(&format!("BEGIN; {SCHEMA} COMMIT;")).or_cache()?;
        self.mark_sound()?;
        Ok(self)
    }

    fn has_a_file(&self) -> bool {
        !matches!(self.home, Home::Memory)
    }

    fn mark_sound(&self) -> Result<()> {
        if self.has_a_file() { marker::mark_sound(&self.path) } else { Ok(()) }
    }

    fn mark_unsound(&self) -> Result<()> {
        if self.has_a_file() { marker::mark_unsound(&self.path) } else { Ok(()) }
    }

    fn private_copy(shared: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir().doing("create a folder in", &std::env::temp_dir())?;
        let path = scratch.path().join("index.sqlite");
        let before = marker::of(shared);
        if is_sound(shared)
            && files::read(shared)?.is_some_and(|bytes| std::fs::write(&path, bytes).is_ok())
            && marker::of(shared) == before
        {
            let copy = Self::open(&path, Home::Scratch { _folder: scratch })?;
            copy.mark_sound()?;
            return Ok(copy);
        }
        Self::create(&path, Home::Scratch { _folder: scratch })
    }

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
    pub(super) fn clear(&self) -> Result<()> {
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

    fn hold_many_pages(&self) -> Result<()> {
        self.db.execute_batch("PRAGMA cache_size=-48000").or_cache()
    }

    /// Lets a very large transaction write before its commit, to bound memory. If it does not
    /// finish, the cache starts afresh.
    pub(super) fn write_as_it_goes(&self) -> Result<()> {
        self.mark_unsound()?;
        // A number of pages, because SQLite ignores `ON` and `OFF` within a transaction.
        self.db.execute_batch("PRAGMA cache_spill=12001").or_cache()
    }

    /// Runs a statement, and returns the number of the row it inserted, if it did.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<Option<i64>> {
        let changed =
            self.checked(self.db.prepare_cached(sql).and_then(|mut sql| sql.execute(params)))?;
        Ok((changed > 0).then(|| self.db.last_insert_rowid()))
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        const MANY_QUERIES: u32 = 8000;
        if self.queries.replace(self.queries.get().saturating_add(1)) == MANY_QUERIES {
            self.hold_many_pages()?;
        }
        self.checked(
            self.db.prepare_cached(sql).and_then(|mut sql| sql.query_map(params, read)?.collect()),
        )
    }

    pub(super) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        let value = self
            .db
            .prepare_cached(sql)
            .and_then(|mut sql| sql.query_row(params, |row| row.get(0)).optional());
        Ok(self.checked(value)?.flatten())
    }

    /// Gives the first column to `visit`, row by row, for as long as it returns true.
    pub(super) fn each<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(T) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.checked(self.db.prepare_cached(sql))?;
        for value in self.checked(statement.query_map(params, |row| row.get(0)))? {
            if !visit(self.checked(value)?)? {
                break;
            }
        }
        Ok(())
    }

    /// Runs many queries under one file lock, where each would take its own.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let snapshot = (!self.is_locked()).then(|| self.db.unchecked_transaction());
        let _snapshot = snapshot.transpose().or_cache()?;
        read()
    }

    /// Whether this connection is within [`reading`](Self::reading) or a transaction.
    pub fn is_locked(&self) -> bool {
        !self.db.is_autocommit()
    }

    pub(super) fn meta<T: FromSql>(&self, key: &str) -> Result<Option<T>> {
        self.value("SELECT value FROM meta WHERE key = ?", [key])
    }

    pub(super) fn set_meta(&self, key: &str, value: impl ToSql) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, value)).map(drop)
    }

    /// Whatever went wrong, the next command starts from a new file.
    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        if result
            .as_ref()
            .is_err_and(|error| error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy))
        {
            let _ = self.mark_unsound();
        }
        result.or_cache()
    }
}
