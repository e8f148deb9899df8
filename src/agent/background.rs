//! Keeps slow work out of the agent's way: it gets a deadline, or a process of its own.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use miette::{Result, miette};
use serde::{Deserialize, Serialize};

use super::observe;
use crate::attach;
use crate::git::settings;
use crate::model::{Record, Target};
use crate::os::files::IoContext;
use crate::os::platform;
use crate::store::Store;

/// When a hook stops waiting for the store.
#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn new(store: &Store, began: Instant) -> Self {
        /// Kept for starting a detached process, and for answering.
        const MARGIN_MS: u64 = 25;
        let allowed = store.git.config().number(&settings::HOOK_TIMEOUT).min(60_000);
        Self(began + Duration::from_millis(allowed.saturating_sub(MARGIN_MS)))
    }

    /// The work's result, or `None` if it is late. Late work ends with the process, as a kill would end it.
    pub fn run<T: Send + 'static>(
        self,
        store: &Store,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(patience) = self.0.checked_duration_since(Instant::now()) else { return Ok(None) };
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

/// What `hook work` does, in a process that outlives the hook.
#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    /// Fills the cache for these files, and for the start of a session.
    Warm {
        paths: Vec<String>,
    },
    Observe(observe::Job),
    Record(Box<Late>),
}

/// A record about work that a session has done, which may be committed by now.
#[derive(Debug, Serialize, Deserialize)]
pub struct Late {
    pub record: Record,
    pub session: String,
    /// When the session began, in seconds.
    pub since: i64,
    pub targets: Vec<Target>,
}

impl Late {
    pub fn store(self, store: &Store) -> Result<()> {
        attach::record_late(store, self.record, &self.session, self.since, &self.targets)
    }
}

impl Job {
    /// The job goes through a pipe, because it may hold a transcript, which is never stored.
    pub fn start(&self, work_dir: &Path) -> Result<()> {
        let spawn = || {
            let mut command = Command::new(std::env::current_exe()?);
            command.args(["hook", "work"]).current_dir(work_dir);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            let stdin = platform::isolate(&mut command).spawn()?.stdin.take();
            stdin.expect("stdin is piped").write_all(&serde_json::to_vec(self)?)
        };
        spawn().doing("start a background process in", work_dir)
    }
}
