//! A page on which the user picks among options or mock-ups.
//!
//! An agent's shell calls have to return, so the server is a process of its own. The commands
//! and the server share only a folder, which each worktree has one of.

mod http;
mod screen;
mod server;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miette::{Diagnostic, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use thiserror::Error;

use crate::model::Id;
use crate::os::files::{self, IoContext, Lock};
use crate::os::platform;
use crate::store::Store;

pub use screen::Screen;
pub use server::serve;

/// Holds a [`Showing`]. The server ends when this file goes, and counts a write as activity.
const SHOWING: &str = "showing.json";
/// Holds the page's address, token included.
const ADDRESS: &str = "address.json";
/// Holds the last [`Choice`], until an agent collects it.
const CHOICE: &str = "choice.json";
/// Held by the server for as long as it lives.
const SERVER_LOCK: &str = "server.lock";
/// Held briefly to start or end a server, and to hand over a choice.
const TURN_LOCK: &str = "turn.lock";

const PATIENCE: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(50);

#[derive(Debug, Error, Diagnostic)]
enum CompanionError {
    #[error("the companion is not running")]
    #[diagnostic(help("start it with `git snowball companion show FILE`"))]
    NotRunning,
    #[error("the companion's server did not start")]
    #[diagnostic(help("run `git snowball companion serve` to see why"))]
    NoStart,
    #[error("cannot listen on the loopback address: {0}")]
    #[diagnostic(help("a sandbox may forbid it; ask the question in the conversation instead"))]
    Listen(String),
}

#[derive(Serialize, Deserialize)]
struct Showing {
    screen: PathBuf,
    idle: Duration,
}

/// A click, which has been recorded as the decision `id`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Choice {
    pub question: String,
    pub option: String,
    /// What the user typed with it.
    pub note: String,
    pub id: Id,
}

#[derive(Clone)]
pub struct Companion {
    work_dir: PathBuf,
    folder: PathBuf,
}

impl Companion {
    pub fn of(store: &Store) -> Result<Self> {
        let work_dir = store.git.work_dir()?;
        let work_dir = work_dir.canonicalize().doing("find", work_dir)?;
        let name = Id::of(work_dir.as_os_str().as_encoded_bytes()).to_string();
        Ok(Self { folder: store.folder().join("companion").join(&name[..16]), work_dir })
    }

    /// Shows a screen, starting the server if need be, and returns the page's address.
    pub fn show(&self, screen: &Path, idle: Duration) -> Result<String> {
        let screen = screen.canonicalize().doing("read", screen)?;
        let question = Screen::read(&screen)?.question.title;
        let _turn = self.turn()?;
        let running = self.is_running();
        // An uncollected click must not pass for the answer to another question.
        if self.load(CHOICE)?.is_some_and(|it: Choice| !running || it.question != question) {
            self.remove(CHOICE)?;
        }
        self.save(SHOWING, &Showing { screen, idle })?;
        if !running {
            self.remove(ADDRESS)?;
            let started = platform::respawn_detached(&["companion", "serve"], &self.work_dir);
            started.doing("start a server in", &self.work_dir)?;
        }
        Ok(poll(PATIENCE, || self.load(ADDRESS))?.ok_or(CompanionError::NoStart)?)
    }

    /// The next click, or one that is still uncollected. `None` if there is none in time.
    pub fn wait(&self, timeout: Duration) -> Result<Option<Choice>> {
        poll(timeout, || {
            let _turn = self.turn()?;
            if let Some(choice) = self.load(CHOICE)? {
                self.remove(CHOICE)?;
                return Ok(Some(choice));
            }
            if !self.is_running() {
                return Err(CompanionError::NotRunning.into());
            }
            self.touch();
            Ok(None)
        })
    }

    /// Ends the server, and says whether there was one.
    pub fn stop(&self) -> Result<bool> {
        let turn = self.turn()?;
        let running = self.is_running();
        self.remove(SHOWING)?;
        drop(turn);
        Lock::acquire(&self.folder.join(SERVER_LOCK), PATIENCE)?;
        Ok(running)
    }

    fn turn(&self) -> Result<Lock> {
        Lock::acquire(&self.folder.join(TURN_LOCK), PATIENCE)
    }

    fn is_running(&self) -> bool {
        Lock::acquire(&self.folder.join(SERVER_LOCK), Duration::ZERO).is_err()
    }

    /// Tells the server that it is still wanted.
    fn touch(&self) {
        let file = std::fs::File::options().write(true).open(self.folder.join(SHOWING));
        let _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
    }

    fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let bytes = files::read(&self.folder.join(name))?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// A temporary file starts out private to its owner, as the token must be.
    fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.folder.join(name);
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(value)?)?;
            file.persist(&path)?;
            Ok(())
        };
        write().doing("write", &path)
    }

    fn remove(&self, name: &str) -> Result<()> {
        files::remove(&self.folder.join(name))
    }
}

fn poll<T>(timeout: Duration, probe: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
    let began = Instant::now();
    loop {
        let found = probe()?;
        if found.is_some() || began.elapsed() >= timeout {
            return Ok(found);
        }
        std::thread::sleep(TICK);
    }
}
