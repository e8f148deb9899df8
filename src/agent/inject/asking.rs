//! Asks the store within a hook's deadline, and sees to it that a late answer is quick next time.

use std::time::Duration;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::lookup::Lookup;
use super::notice::Seen;
use crate::agent::background::{Deadline, Job};
use crate::attach;
use crate::model::Target;
use crate::os::files::Lock;
use crate::recall::Recall;
use crate::store::Store;

const WARMING_PATIENCE: Duration = Duration::from_secs(120);

/// What came of a question. Without an answer, the caller starts a [`Warming`].
pub enum Asked<T> {
    Answer(T),
    Late,
    /// A large ledger has yet to be indexed, so it was not asked.
    NoIndex,
}

pub fn ask<T: Send + 'static>(
    store: &Store,
    deadline: Deadline,
    question: impl FnOnce(&Recall) -> Result<T> + Send + 'static,
) -> Result<Asked<T>> {
    let asked = deadline.run(store, |store| {
        if store.lacks_a_large_index()? {
            return Ok(Asked::NoIndex);
        }
        follow_files(store);
        question(&Recall::open(store, None)?).map(Asked::Answer)
    })?;
    Ok(asked.unwrap_or(Asked::Late))
}

/// The answer from the decisions made on these files alone, or `None` if even that is late.
pub fn ask_without_index<T: Send + 'static>(
    store: &Store,
    deadline: Deadline,
    paths: Vec<String>,
    question: impl FnOnce(&Recall) -> Result<T> + Send + 'static,
) -> Result<Option<T>> {
    deadline.for_a_cold_cache().run(store, move |store| {
        let store = Store::sifted(store.git.clone(), &paths)?;
        if let Some(head) = store.git.refs().head()? {
            attach::carry_to(&store, head)?;
        }
        question(&Recall::open(&store, None)?)
    })
}

/// Brings in what commits that ran no git hook did to ADRs and decision files.
/// A failure spoils no answer, so it is only logged.
pub fn follow_files(store: &Store) {
    if let Err(error) = crate::import::adr::follow(store) {
        store.log(error);
    }
    if let Err(error) = crate::materialize::follow_deletions(store) {
        store.log(error);
    }
}

/// Does the work of the lookups that were late, so that the cache has it next time.
#[derive(Default, Serialize, Deserialize)]
pub struct Warming {
    pub(super) paths: Vec<String>,
}

impl Job for Warming {
    const NAME: &'static str = "warm";
}

impl Warming {
    pub fn run(&self, store: &Store) -> Result<()> {
        // Each late hook starts one. In turn, the later ones find their work done.
        let _turn = Lock::acquire(&store.folder().join("cache/warming.lock"), WARMING_PATIENCE)?;
        let files = Lookup::Files(self.paths.iter().map(Target::whole).collect());
        follow_files(store);
        let recall = Recall::open(store, None)?;
        [files, Lookup::Introduction]
            .iter()
            .try_for_each(|lookup| lookup.answer(&recall, &Seen::new(), &[]).map(drop))
    }
}
