//! Asks the store within a hook's deadline, and sees to it that a late answer is quick next time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::lookup::Lookup;
use super::notice::Seen;
use crate::agent::background::{Deadline, Job};
use crate::import::adr;
use crate::model::Target;
use crate::os::files::Lock;
use crate::recall::{Recall, store_for_files};
use crate::store::Store;
use crate::{attach, materialize};

const WARMING_PATIENCE: Duration = Duration::from_secs(120);

/// What came of a question. Without an answer, the caller starts a [`Warming`].
pub enum Asked<T> {
    Answer(T),
    Late,
    /// The ledger has yet to be indexed, and is too large for that to be done in time.
    NoIndex,
}

pub fn ask<T: Send + 'static>(
    store: &Store,
    deadline: Deadline,
    question: impl FnOnce(&Recall) -> Result<T> + Send + 'static,
) -> Result<Asked<T>> {
    let had_no_index = Arc::new(AtomicBool::new(false));
    let lacks_index = Arc::clone(&had_no_index);
    let asked = deadline.run(store, move |store| {
        if store.lacks_its_index()? {
            lacks_index.store(true, Ordering::Relaxed);
            if store.has_a_large_ledger()? {
                return Ok(Asked::NoIndex);
            }
        }
        follow_files(store);
        question(&Recall::open(store, None)?).map(Asked::Answer)
    })?;
    Ok(match asked {
        Some(asked) => asked,
        None if had_no_index.load(Ordering::Relaxed) => Asked::NoIndex,
        None => Asked::Late,
    })
}

/// The answer from what bears on these files alone, or `None` if even that is late.
pub fn ask_without_index<T: Send + 'static>(
    store: &Store,
    deadline: Deadline,
    paths: Vec<String>,
    question: impl FnOnce(&Recall) -> Result<T> + Send + 'static,
) -> Result<Option<T>> {
    deadline.for_a_cold_cache().run(store, move |store| {
        let store = store_for_files(store.git.clone(), &paths)?;
        question(&Recall::open(&store, None)?)
    })
}

/// Where a large ledger has no index: a store that answers about these targets as the index would,
/// which is then built in the background. `None` unless they are files and nothing is due to be stored.
pub fn in_place_of_index(store: &Store, targets: &[Target]) -> Result<Option<Store>> {
    let Ok(top) = store.git.work_dir() else { return Ok(None) };
    let paths: Vec<_> = targets.iter().map(|target| target.path.clone()).collect();
    if !paths.iter().all(|path| top.join(path).is_file())
        || attach::has_pending_due(store)?
        || adr::is_behind(store)?
    {
        return Ok(None);
    }
    let sifted = store_for_files(store.git.clone(), &paths)?;
    if materialize::has_deletions_to_follow(&sifted)? {
        return Ok(None);
    }
    Warming { paths, is_for_an_agent: false }.start(store).unwrap_or_else(|error| store.log(error));
    Ok(Some(sifted))
}

/// Brings in what commits that ran no git hook did to ADRs and decision files.
/// A failure spoils no answer, so it is only logged.
pub fn follow_files(store: &Store) {
    if let Err(error) = adr::follow(store) {
        store.log(error);
    }
    if let Err(error) = materialize::follow_deletions(store) {
        store.log(error);
    }
}

/// Does the work of the lookups that were late, so that the cache has it next time.
#[derive(Default, Serialize, Deserialize)]
pub struct Warming {
    paths: Vec<String>,
    /// An agent will also want the start of a session.
    is_for_an_agent: bool,
}

impl Job for Warming {
    const NAME: &'static str = "warm";
}

impl Warming {
    pub(super) fn for_an_agent(paths: Vec<String>) -> Self {
        Self { paths, is_for_an_agent: true }
    }

    pub fn run(&self, store: &Store) -> Result<()> {
        // Each late hook starts one. In turn, the later ones find their work done.
        let _turn = Lock::acquire(&store.folder().join("cache/warming.lock"), WARMING_PATIENCE)?;
        follow_files(store);
        let recall = Recall::open(store, None)?;
        let mut lookups = vec![Lookup::Files(self.paths.iter().map(Target::whole).collect())];
        if self.is_for_an_agent {
            lookups.push(Lookup::Introduction);
        }
        lookups.iter().try_for_each(|lookup| lookup.answer(&recall, &Seen::new(), &[]).map(drop))
    }
}
