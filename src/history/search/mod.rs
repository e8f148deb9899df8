//! Ranked search of commit messages.
//!
//! The index is a SQLite file of its own, so that building it holds up nothing else. It has the
//! history of exactly one tip, and moves to another by their difference.

mod index;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use miette::Result;

use super::{Cut, Entry, History};
use crate::model::Oid;
use crate::os::files::{self, Lock};
use crate::os::tuning;
use crate::store::Store;
use crate::text::terms::question_terms;
use index::Index;

/// The commits in HEAD's history whose messages best match some words.
pub fn search(store: &Store, words: &str, limit: usize) -> Result<History> {
    let wanted = question_terms(words);
    let repo = &store.git;
    let mut history = History::default();
    let Some(tip) = repo.refs().head()? else { return Ok(history) };
    if wanted.is_empty() || limit == 0 {
        return Ok(history);
    }
    // Among so many messages, some have any one word.
    let fewest_terms = (wanted.len() / 2 + 1).min(3);
    for id in with_index(store, tip, |index| index.best(&wanted, fewest_terms, limit))? {
        history.entries.push(Entry::of(&repo.shown_commit(id)?, None));
    }
    if !repo.objects().shallow_boundary()?.is_empty() {
        history.cut = Some(Cut::Shallow);
    }
    Ok(history)
}

/// A [`search`] that runs on another core. It is the slower half of a search for decisions too.
pub struct Searching(JoinHandle<Result<History>>);

impl Searching {
    pub fn start(store: &Store, words: &str, limit: usize) -> Self {
        let (repo, folder, words) = (store.git.clone(), store.folder(), words.to_owned());
        Self(tuning::spawn_on_another_core(move || {
            search(&Store::with_folder(repo, folder), &words, limit)
        }))
    }

    pub fn finish(self) -> Result<History> {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// The few commits that bear most on a task, if one is given.
pub fn for_task(store: &Store, task: Option<&str>) -> Result<History> {
    search(store, task.unwrap_or_default(), super::MOST_ENTRIES)
}

pub(super) fn index(store: &Store, tip: Oid) -> Result<()> {
    with_index(store, tip, |_| Ok(()))
}

/// The tip that the index has, if there is an index and no one is writing to it.
pub(super) fn indexed_tip(store: &Store) -> Option<Oid> {
    Index::for_reading(&path(store)).ok()?.tip(&store.git).ok()?
}

fn path(store: &Store) -> PathBuf {
    store.folder().join("cache/messages-2.sqlite")
}

/// A damaged index is made again, and where none can be written, one in memory serves.
fn with_index<T>(store: &Store, tip: Oid, ask: impl Fn(&Index) -> Result<T>) -> Result<T> {
    let path = path(store);
    if let Ok(index) = Index::for_reading(&path)
        && index.tip(&store.git).is_ok_and(|indexed| indexed == Some(tip))
        && let Ok(answer) = ask(&index)
    {
        return Ok(answer);
    }
    let attempt = |path: &Path| ask(&Index::advanced_to(path, &store.git, tip)?);
    let lock = Lock::acquire(&path.with_extension("lock"), Duration::from_secs(120));
    if lock.is_ok() {
        if let Ok(answer) = attempt(&path) {
            return Ok(answer);
        }
        if files::remove(&path).is_ok()
            && let Ok(answer) = attempt(&path)
        {
            return Ok(answer);
        }
    }
    attempt(Path::new(":memory:"))
}
