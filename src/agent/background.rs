//! Keeps slow work out of the agent's way: it gets a deadline, or a process of its own.

use std::io::Write;
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use miette::{Result, miette};
use serde::Serialize;

use crate::git::settings;
use crate::os::files::IoContext;
use crate::os::platform;
use crate::store::Store;

/// When a hook stops waiting for the store.
#[derive(Clone, Copy)]
pub struct Deadline {
    began: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn new(store: &Store, began: Instant) -> Self {
        /// Kept for starting a detached process, and for answering.
        const MARGIN_MS: u64 = 25;
        let allowed = store.git.config().number(&settings::HOOK_TIMEOUT).min(60_000);
        Self { began, allowed: Duration::from_millis(allowed.saturating_sub(MARGIN_MS)) }
    }

    /// A file's decisions are worth a longer wait, once, than none until the index is built.
    /// By default that is twice what 100,000 decisions take, and half of a harness's own limit.
    pub fn for_a_cold_cache(self) -> Self {
        const TIMES_AS_LONG: u32 = 30;
        Self { allowed: self.allowed * TIMES_AS_LONG, ..self }
    }

    /// The work's result, or `None` if it is late. Late work ends with the process, as a kill would end it.
    pub fn run<T: Send + 'static>(
        self,
        store: &Store,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(patience) = self.allowed.checked_sub(self.began.elapsed()) else {
            return Ok(None);
        };
        let (repo, (sender, receiver)) = (store.git.clone(), mpsc::channel());
        std::thread::spawn(move || {
            let store = Store::from(repo);
            let _ = sender.send(work(&store));
        });
        match receiver.recv_timeout(patience) {
            Ok(result) => result.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(miette!("a lookup ended in a panic")),
        }
    }
}

/// Work for a process that outlives the hook. It runs as `hook work NAME`.
pub trait Job: Serialize {
    const NAME: &'static str;

    /// The job goes through a pipe, because it may hold a transcript, which is never stored.
    fn start(&self, store: &Store) -> Result<()> {
        let work_dir = store.git.work_dir()?;
        let spawn = || {
            let mut command = platform::detached_self(&["hook", "work", Self::NAME])?;
            // Git's hooks may be given an index that is gone once they return.
            command.current_dir(work_dir).env_remove("GIT_INDEX_FILE");
            let stdin = command.stdin(Stdio::piped()).spawn()?.stdin.take();
            stdin.expect("stdin is piped").write_all(&serde_json::to_vec(self)?)
        };
        spawn().doing("start a background process in", work_dir)
    }
}
