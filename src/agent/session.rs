//! What is remembered from one hook of a session to the next: a small file, locked while in use.

use std::io::{Read, Seek, Write};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use miette::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::capture::Conversation;
use super::delivery::Deliveries;
use super::edits::Writing;
use super::headless::Model;
use super::inject::Briefing;
use crate::model::Oid;
use crate::os::files::{self, IoContext, Lock};

/// Sessions untouched for this long are removed.
pub const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_CONTEXTS: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub id: String,
    /// The name of the harness that runs it.
    pub harness: String,
    pub work_dir: PathBuf,
    /// The time of its first event, in seconds.
    pub began: Option<i64>,
    /// The time of its latest event, in seconds.
    pub last_call: Option<i64>,
    pub deliveries: Deliveries,
    pub conversation: Conversation,
    pub writing: Writing,
    /// The transcript's size when it was last offered for observations.
    pub offered_bytes: u64,
    /// HEAD when the observer last looked for a new commit.
    pub offered_head: Option<Oid>,
    /// The last one that an event named.
    pub model: Option<Model>,
    /// By subagent, the last active at the end. The main conversation has the empty name.
    contexts: IndexMap<String, Context>,
    #[serde(flatten)]
    pub extras: Extras,
}

/// What the layers above keep in a session, each under a name of its own.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Extras(serde_json::Map<String, serde_json::Value>);

impl Extras {
    /// The default, if it is missing or damaged.
    pub fn get<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        self.0.get(name).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: &impl Serialize) {
        self.0.insert(name.to_owned(), serde_json::to_value(value).expect("plain data"));
    }
}

impl State {
    pub fn take_context(&mut self, name: &str) -> Context {
        self.contexts.shift_remove(name).unwrap_or_default()
    }

    /// Subagents that have long been idle are forgotten, since every hook reads the whole file.
    pub fn put_context(&mut self, name: String, context: Context) {
        if self.contexts.len() >= MAX_CONTEXTS
            && let Some(idlest) = self.contexts.keys().position(|name| !name.is_empty())
        {
            self.contexts.shift_remove_index(idlest);
        }
        self.contexts.insert(name, context);
    }
}

/// What one model's context window has been given.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// Text that the harness could not take when it was ready.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub held: String,
    /// That text includes why a tool call was refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub owed_reason: bool,
    pub briefing: Briefing,
    /// It has had the text for the start of a session.
    pub started: bool,
    pub owed_start: bool,
    /// The bytes that it was given before the tool that is running.
    pub spent: usize,
}

impl Context {
    /// A context that is new, or has been summarized.
    pub fn owed_a_start() -> Self {
        Self { owed_start: true, ..Self::default() }
    }
}

/// A session's state, which no other process can use until this is dropped.
pub struct Session {
    state: State,
    path: PathBuf,
    lock: Lock,
    stored: Vec<u8>,
}

impl Session {
    /// `folder` is the store's. A damaged file counts as a new session.
    pub fn open(folder: &Path, id: &str, patience: Duration) -> Result<Self> {
        let path = file(folder, id, "json");
        let lock = Lock::acquire(&path, patience)?;
        let mut stored = Vec::new();
        lock.file().read_to_end(&mut stored).doing("read", &path)?;
        let mut state: State = serde_json::from_slice(&stored).unwrap_or_default();
        id.clone_into(&mut state.id);
        Ok(Self { state, path, lock, stored })
    }

    /// The session that was last active in this work tree.
    pub fn latest(folder: &Path, work_dir: &Path, patience: Duration) -> Result<Option<Self>> {
        let mut paths = files::list(&folder.join("sessions"))?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort_by_cached_key(|path| files::age(path));
        for path in paths {
            let mut bytes = Vec::new();
            Lock::acquire(&path, patience)?.file().read_to_end(&mut bytes).doing("read", &path)?;
            let state: State = serde_json::from_slice(&bytes).unwrap_or_default();
            if state.work_dir == work_dir {
                return Self::open(folder, &state.id, patience).map(Some);
            }
        }
        Ok(None)
    }

    /// Writes the state if it changed. In place and unsynced: losing it only repeats some text.
    pub fn save(&mut self) -> Result<()> {
        let bytes = serde_json::to_vec(&self.state).map_err(std::io::Error::from);
        let bytes = bytes.doing("write", &self.path)?;
        if bytes != self.stored {
            let mut file = self.lock.file();
            file.rewind()
                .and_then(|()| file.write_all(&bytes))
                .and_then(|()| file.set_len(bytes.len() as u64))
                .doing("write", &self.path)?;
            self.stored = bytes;
        }
        Ok(())
    }
}

impl Deref for Session {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

/// One of a session's files. The name is a hash, because the id comes from outside.
pub fn file(folder: &Path, id: &str, extension: &str) -> PathBuf {
    folder.join("sessions").join(format!("{:016x}.{extension}", xxh3_64(id.as_bytes())))
}

/// Removes the files of sessions that ended long ago.
pub fn prune(folder: &Path) -> Result<()> {
    files::remove_older(&folder.join("sessions"), LIFETIME)
}
