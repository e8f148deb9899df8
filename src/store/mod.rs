//! Where decisions are kept: the ledger and notes in refs, pending records in files, and a
//! disposable cache. `docs/storage.md` describes the formats.

mod cache;
mod columns;
mod damaged_pending;
mod damaged_refs;
mod erase;
mod handles;
mod history_filter;
mod index;
mod keys;
mod ledger;
mod link_queries;
mod local_branches;
mod marker;
mod memo;
mod notes;
mod peers;
mod pending;
mod prepared;
mod problems;
mod reachable;
mod record_queries;
mod reverts;
mod rows;
mod sieve;
mod sifted;
mod watch;
mod words;

use std::cell::{Cell, OnceCell, RefCell};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::Duration;

use miette::{Diagnostic, Result};
use thiserror::Error;

pub use cache::{Cache, Reader};
pub use erase::{Erasure, is_erased};
pub use handles::{AnchorRef, AnchorRow, BranchRow, CommitOrder, KeptIn, LinkRef, LinkRow, Slot};
pub use history_filter::BACKUP_REF;
pub use keys::KeyHit;
pub use ledger::LEDGER_REF;
pub use link_queries::Claim;
pub use memo::{Examined, Memos};
pub use notes::{NOTES_ALIAS, NOTES_REF, STOCK_NOTES_REF};
pub use peers::{SHARED_REFS, shared_ref, tracking_ref};
pub use pending::{AnchorRequest, Pending};
pub use problems::{Problem, ProblemKind};
pub use reachable::Reachable;
pub use record_queries::{Ends, WordingRow};
pub use watch::Watch;
pub use words::{WORDINGS_PER_BLOCK, parts_of};

use crate::git::{Repo, SharedFolders};
use crate::model::{Id, Record};
use crate::os::files::{IoContext, Lock};
use crate::redact::redact;
use crate::text::{one_line, shorten};

#[derive(Debug, Error, Diagnostic)]
pub enum StoreError {
    #[error("no decision has an id that starts with {0:?}")]
    #[diagnostic(help("`git snowball log` and `git snowball status` list the ids"))]
    Unknown(String),
    #[error("more than one decision has an id that starts with {0:?}")]
    #[diagnostic(help("give more of the id"))]
    Ambiguous(String),
    #[error("{0}")]
    Erased(Erasure),
    #[error("cannot use the cache")]
    #[diagnostic(help("run the command again; `git snowball doctor --fix` rebuilds the cache"))]
    Cache(#[source] Box<dyn std::error::Error + Send + Sync>),
}

pub struct Store {
    pub git: Repo,
    cache: OnceCell<Cache>,
    /// Whether the cache has been brought in step with the ledger.
    indexed: Cell<bool>,
    needs_words: Cell<bool>,
    /// Set if it knows only what bears on a few files.
    sieve: RefCell<Option<sieve::Sieve>>,
    /// Whether pending records and links have been given their commits, which `attach` does.
    pub is_refreshed: Cell<bool>,
    lock: RefCell<Weak<Lock>>,
    _shared: SharedFolders,
    folder: PathBuf,
    /// Keeps a temporary folder. It comes last, so that the cache is closed before it goes.
    _temporary: Option<tempfile::TempDir>,
}

fn folder_in(repo: &Repo) -> PathBuf {
    repo.common_dir().join("snowball")
}

impl From<Repo> for Store {
    fn from(git: Repo) -> Self {
        Self {
            _shared: git.shared_folders(),
            folder: folder_in(&git),
            git,
            cache: OnceCell::new(),
            indexed: Cell::new(false),
            needs_words: Cell::new(true),
            sieve: RefCell::default(),
            is_refreshed: Cell::new(false),
            lock: RefCell::default(),
            _temporary: None,
        }
    }
}

impl Store {
    /// Opens the repository that git would use in `folder`. Nothing else is read until needed.
    pub fn open(folder: &Path) -> Result<Self> {
        Repo::discover(folder).map(Self::from)
    }

    /// For questions about a repository that has no decisions, and must get none of our files.
    pub fn leaving_alone(git: Repo) -> Result<Self> {
        let temporary = tempfile::tempdir().doing("create a folder in", &std::env::temp_dir())?;
        Ok(Self { folder: temporary.path().to_owned(), _temporary: Some(temporary), ..git.into() })
    }

    /// As [`Store::leaving_alone`], with a folder that lasts.
    pub fn with_folder(git: Repo, folder: PathBuf) -> Self {
        Self { folder, ..git.into() }
    }

    pub fn folder(&self) -> PathBuf {
        self.folder.clone()
    }

    /// The lock that every writer holds. Its holder may take it again.
    pub fn lock(&self) -> Result<Rc<Lock>> {
        self.lock_within(Duration::from_secs(120))
    }

    fn lock_within(&self, patience: Duration) -> Result<Rc<Lock>> {
        if let Some(held) = self.lock.borrow().upgrade() {
            return Ok(held);
        }
        let lock = Rc::new(Lock::acquire(&self.folder().join("lock"), patience)?);
        self.lock.replace(Rc::downgrade(&lock));
        Ok(lock)
    }

    /// Notes a failure that there is no one to tell. The log keeps its latest part only.
    pub fn log(&self, text: impl std::fmt::Display) {
        const MAX_BYTES: u64 = 256 * 1024;
        let path = self.folder().join("log");
        if path.metadata().is_ok_and(|log| log.len() > MAX_BYTES) {
            let _ = std::fs::rename(&path, path.with_extension("old"));
        }
        let _ = std::fs::create_dir_all(self.folder());
        if let Ok(mut log) = std::fs::File::options().create(true).append(true).open(path) {
            let text = one_line(&redact(&format!("{text:#}")));
            let line =
                format!("{} {}\n", chrono::Utc::now().format("%FT%TZ"), shorten(&text, 2000));
            let _ = log.write_all(line.as_bytes());
        }
    }

    /// A record as its author wrote it, wherever it is kept.
    pub fn record(&self, id: Id) -> Result<Option<Record>> {
        if let Some((_, record)) = self.cache()?.records(id)?.into_iter().next() {
            return Ok(Some(record));
        }
        Ok(self
            .pending()?
            .into_iter()
            .find(|pending| pending.id == id)
            .map(|pending| pending.record))
    }

    /// The one record whose id starts with `prefix`.
    pub fn resolve(&self, prefix: &str) -> Result<Id> {
        let start = prefix.trim().to_ascii_lowercase();
        // This indexes HEAD's decision files, which may be all that a fork has.
        self.reachable(self.git.refs().head()?)?;
        let mut ids = self.cache()?.ids_starting(&start)?;
        let pending = self.pending()?.into_iter().map(|pending| pending.id);
        ids.extend(pending.filter(|id| !start.is_empty() && id.to_string().starts_with(&start)));
        ids.sort();
        ids.dedup();
        match ids[..] {
            [id] => Ok(id),
            [] => Err(self.not_found(prefix)?.into()),
            _ => Err(StoreError::Ambiguous(prefix.to_owned()).into()),
        }
    }

    fn not_found(&self, prefix: &str) -> Result<StoreError> {
        let start = prefix.trim().to_ascii_lowercase();
        let mut erasures = self.erasures()?.into_iter();
        let erased =
            erasures.find(|found| !start.is_empty() && found.id.to_string().starts_with(&start));
        Ok(erased.map_or_else(|| StoreError::Unknown(prefix.to_owned()), StoreError::Erased))
    }

    /// The record that was captured or imported under a source key.
    pub fn by_key(&self, key: Id) -> Result<Option<Id>> {
        let pending =
            self.pending()?.into_iter().find(|pending| pending.record.source.key == Some(key));
        pending.map_or_else(|| self.stored_by_key(key), |pending| Ok(Some(pending.id)))
    }
}
