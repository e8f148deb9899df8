//! The SQLite file that indexes the ledger, and how it is opened.

mod statements;
mod transactions;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::Result;
use rusqlite::Connection;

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

    fn hold_many_pages(&self) -> Result<()> {
        self.db.execute_batch("PRAGMA cache_size=-48000").or_cache()
    }
}
