//! A page on which the user picks among options or mock-ups.
//!
//! An agent's shell calls have to return, so the server is a process of its own. The commands
//! and the server share only a folder, which each worktree has one of.

mod answers;
mod click;
mod http;
mod outline;
mod page;
mod reasons;
mod screen;
mod server;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miette::{Diagnostic, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use thiserror::Error;

use self::answers::Answers;
use self::outline::Outline;
use self::screen::Screen;
use crate::attach;
use crate::model::Id;
use crate::os::files::{self, IoContext, Lock};
use crate::os::platform;
use crate::store::Store;

pub use answers::{Choice, News};
pub use server::serve;

/// In the store's folder. It has a folder for each worktree.
const FOLDER: &str = "companion";
/// Holds a [`Showing`]. The server ends when this file goes, and counts a write as activity.
const SHOWING: &str = "showing.json";
/// Holds the page's address, token included.
const ADDRESS: &str = "address.json";
/// Holds the [`Answers`].
const ANSWERS: &str = "answers.json";
/// Held by the server for as long as it lives.
const SERVER_LOCK: &str = "server.lock";
/// Held briefly to start or end a server, and to read or change the answers.
const TURN_LOCK: &str = "turn.lock";

const PATIENCE: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(50);
/// A file that does not parse for less than this may only be half written.
const WRITING_TIME: Duration = Duration::from_secs(1);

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

pub struct Shown {
    /// The page's, token included.
    pub address: String,
    /// The choice that a click on this screen would replace.
    pub standing: Option<Choice>,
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
        Ok(Self { folder: store.folder().join(FOLDER).join(&name[..16]), work_dir })
    }

    /// Shows a screen, starting the server if need be.
    pub fn show(&self, screen: &Path, idle: Duration) -> Result<Shown> {
        let screen = screen.canonicalize().doing("read", screen)?;
        // A broken screen must not take the place of one that works.
        Screen::read(&screen)?;
        let turn = self.turn()?;
        self.save(SHOWING, &Showing { screen, idle })?;
        let (_, mut answers) = self.look(&turn)?;
        let standing = answers.last().and_then(|asked| asked.answer.take());
        if !self.is_running() {
            self.remove(ADDRESS)?;
            let started = platform::respawn_detached(&["companion", "serve"], &self.work_dir);
            started.doing("start a server in", &self.work_dir)?;
        }
        let address = poll(PATIENCE, || self.load(ADDRESS))?.ok_or(CompanionError::NoStart)?;
        Ok(Shown { address, standing: standing.map(|answer| answer.choice) })
    }

    /// The clicks that no agent has been told of, as soon as there is one or the time is up.
    /// It fails if the screen's file is broken, since the user can then choose nothing.
    pub fn wait(&self, timeout: Duration) -> Result<News> {
        let mut broken = None;
        let mut last_read = Instant::now();
        let news = poll(timeout, || {
            let turn = self.turn()?;
            let screen = self.screen();
            let news = self.collect(&turn, screen.as_ref().ok())?;
            if !news.is_empty() {
                return Ok(Some(news));
            }
            if !self.is_running() {
                return Err(CompanionError::NotRunning.into());
            }
            self.touch();
            broken = screen.err();
            if broken.is_none() {
                last_read = Instant::now();
            } else if last_read.elapsed() > WRITING_TIME {
                return Ok(Some(news));
            }
            Ok(None)
        })?;
        let news = news.unwrap_or_default();
        match broken {
            Some(error) if news.is_empty() => Err(error),
            _ => Ok(news),
        }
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

    /// The clicks that `wait` would return, which it still will.
    pub fn uncollected(&self) -> Result<News> {
        let mut answers: Answers = self.load(ANSWERS)?.unwrap_or_default();
        let last_seen = answers.last().map(|asked| asked.outline.version);
        Ok(answers.collect(last_seen))
    }

    fn collect(&self, _turn: &Lock, screen: Option<&Screen>) -> Result<News> {
        let mut answers: Answers = self.load(ANSWERS)?.unwrap_or_default();
        let showing = match screen {
            Some(screen) => Some(screen.version),
            // Its file is being rewritten, perhaps with the next question.
            None if self.folder.join(SHOWING).exists() => None,
            None => answers.last().map(|asked| asked.outline.version),
        };
        let news = answers.collect(showing);
        if !news.is_empty() {
            self.save(ANSWERS, &answers)?;
        }
        Ok(news)
    }

    fn showing(&self) -> Result<Showing> {
        Ok(self.load(SHOWING)?.ok_or(CompanionError::NotRunning)?)
    }

    fn screen(&self) -> Result<Screen> {
        Screen::read(&self.showing()?.screen)
    }

    /// The screen as it is on disk, and the answers, whose last question is this screen's.
    fn look(&self, _turn: &Lock) -> Result<(Screen, Answers)> {
        let file = self.showing()?.screen;
        let screen = Screen::read(&file)?;
        let mut answers: Answers = self.load(ANSWERS)?.unwrap_or_default();
        let is_known =
            |outline: &Outline| outline.version == screen.version && outline.file == file;
        if !answers.last().is_some_and(|asked| is_known(&asked.outline)) {
            answers.see(Outline::of(&screen, &file));
            self.save(ANSWERS, &answers)?;
        }
        Ok((screen, answers))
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
            platform::sync_file(file.as_file())?;
            file.persist(&path)?;
            Ok(())
        };
        write().doing("write", &path)
    }

    fn remove(&self, name: &str) -> Result<()> {
        files::remove(&self.folder.join(name))
    }
}

/// Takes erased decisions out of the clicks that are kept for each worktree.
pub fn drop_forgotten(store: &Store) -> Result<()> {
    let exists = |id| Ok(store.record(attach::latest_wording(store, id)?)?.is_some());
    for folder in files::list(&store.folder().join(FOLDER))? {
        let companion = Companion { folder, work_dir: PathBuf::new() };
        let _turn = companion.turn()?;
        let mut answers: Answers = companion.load(ANSWERS)?.unwrap_or_default();
        if answers.drop_forgotten(exists)? {
            companion.save(ANSWERS, &answers)?;
        }
    }
    Ok(())
}

fn poll<T>(timeout: Duration, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
    let began = Instant::now();
    loop {
        let found = probe()?;
        if found.is_some() || began.elapsed() >= timeout {
            return Ok(found);
        }
        std::thread::sleep(TICK);
    }
}
