//! A copy of the lessons in Ogham, kept through its `ogham` command. The ledger never waits for it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use miette::{Diagnostic, Result, WrapErr};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use thiserror::Error;

use super::LESSONS;
use crate::git::settings;
use crate::model::{Decision, Id};
use crate::os::files::{self, IoContext, Lock};
use crate::os::platform;
use crate::recall::Recall;
use crate::redact::redact;
use crate::store::Store;
use crate::text::{one_line, shorten};

/// An agent is waiting on a search.
const SEARCH_PATIENCE: Duration = Duration::from_secs(4);
const PATIENCE: Duration = Duration::from_secs(20);
const ID_TAG: &str = "snowball:";

#[derive(Debug, Error, Diagnostic)]
pub enum OghamError {
    #[error("`ogham {0}` did not answer in time")]
    TimedOut(String),
    #[error("`ogham {verb}` failed: {said}")]
    Failed { verb: String, said: String },
}

pub struct Ogham<'a> {
    store: &'a Store,
    pub profile: String,
}

#[derive(Debug, Deserialize)]
pub struct Memory {
    pub content: String,
    #[serde(default)]
    pub similarity: f64,
    #[serde(default)]
    pub created_at: String,
    tags: Option<Vec<String>>,
}

impl Memory {
    /// The lesson that it is a copy of.
    pub fn lesson(&self) -> Option<Id> {
        self.tags.iter().flatten().find_map(|tag| tag.strip_prefix(ID_TAG)?.parse().ok())
    }
}

/// For each profile, the memory that holds each lesson. Whatever is missing is still to be stored.
type Copies = BTreeMap<String, BTreeMap<Id, String>>;

fn copies_file(store: &Store) -> PathBuf {
    store.folder().join("ogham.json")
}

fn copies(store: &Store) -> Result<Copies> {
    let bytes = files::read(&copies_file(store))?.unwrap_or_default();
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

/// Notes the memory that holds a lesson, or that none does. The caller has the [`lock`].
fn note_copy(store: &Store, profile: &str, lesson: Id, memory: Option<String>) -> Result<()> {
    let mut copies = copies(store)?;
    let in_profile = copies.entry(profile.to_owned()).or_default();
    match memory {
        Some(memory) => in_profile.insert(lesson, memory),
        None => in_profile.remove(&lesson),
    };
    files::replace_durably(&copies_file(store), &serde_json::to_vec(&copies).expect("plain data"))
}

/// Orders the processes that change Ogham, so that a lesson on its way there is not missed.
fn lock(store: &Store) -> Result<Lock> {
    Lock::acquire(&copies_file(store).with_extension("lock"), PATIENCE * 6)
}

struct StoredCopy {
    profile: String,
    lesson: Id,
    memory: String,
}

/// In every profile that was ever used: the setting may have changed since.
fn forgotten_copies(store: &Store) -> Result<Vec<StoredCopy>> {
    let mut forgotten = Vec::new();
    for (profile, memories) in copies(store)? {
        for (lesson, memory) in memories {
            if store.record(lesson)?.is_none() {
                forgotten.push(StoredCopy { profile: profile.clone(), lesson, memory });
            }
        }
    }
    Ok(forgotten)
}

/// How many forgotten lessons Ogham still has.
pub fn undeleted(store: &Store) -> Result<usize> {
    Ok(forgotten_copies(store)?.len())
}

/// Deletes the forgotten lessons from Ogham, and returns how many there were.
pub fn delete_forgotten(store: &Store) -> Result<usize> {
    if Ogham::of(store).is_none() && !copies_file(store).exists() {
        return Ok(0);
    }
    let _lock = lock(store)?;
    let forgotten = forgotten_copies(store)?;
    try_all(&forgotten, |StoredCopy { profile, lesson, memory }| {
        let ogham = Ogham { store, profile: profile.clone() };
        ogham.first_line("delete", &["--yes", "--", memory], PATIENCE)?;
        note_copy(store, profile, *lesson, None)
    })?;
    Ok(forgotten.len())
}

/// One failure does not stop the rest, since Ogham rejects some texts for good. A timeout does.
/// Returns the first failure.
fn try_all<T>(items: &[T], attempt: impl Fn(&T) -> Result<()>) -> Result<()> {
    let mut outcome = Ok(());
    for item in items {
        let Err(error) = attempt(item) else { continue };
        let timed_out = matches!(error.downcast_ref(), Some(OghamError::TimedOut(_)));
        outcome = outcome.and(Err(error));
        if timed_out {
            break;
        }
    }
    outcome
}

pub fn was_stored(store: &Store, lesson: Id) -> Result<bool> {
    Ok(copies(store)?.values().any(|copies| copies.contains_key(&lesson)))
}

/// A lesson as one text.
pub fn wording(lesson: &Decision) -> String {
    format!("{}\n{}", lesson.title, lesson.why).trim_end().to_owned()
}

/// Starts [`Ogham::catch_up`] in a process of its own, if Ogham is in use.
pub fn catch_up_later(store: &Store) {
    if Ogham::of(store).is_some() {
        let folder = store.git.work_dir().unwrap_or(store.git.git_dir());
        let started = platform::respawn_detached(&["workflow", "store-lessons"], folder);
        started.unwrap_or_else(|error| store.log(error));
    }
}

impl<'a> Ogham<'a> {
    /// `None` unless `snowball.ogham` is set.
    pub fn of(store: &'a Store) -> Option<Self> {
        let repo = &store.git;
        let profile = match repo.config().boolean(settings::OGHAM.key) {
            Some(false) => return None,
            Some(true) => {
                let url = repo
                    .remotes()
                    .code_remote()
                    .and_then(|name| repo.config().get(&format!("remote.{name}.url")));
                profile_for(&url.unwrap_or_else(|| repo.common_dir().display().to_string()))
            }
            None => repo.config().setting(&settings::OGHAM)?,
        };
        Some(Self { store, profile })
    }

    pub fn search(&self, task: &str, limit: usize) -> Result<Vec<Memory>> {
        let query = one_line(&redact(task));
        let arguments = ["--json", "--limit", &limit.to_string(), "--", &shorten(&query, 2000)];
        self.ask("search", &arguments, SEARCH_PATIENCE)
    }

    /// A search needs the command, its database and its embedding provider, so it tests all three.
    /// `ogham health` succeeds whatever it finds, and also marks down a profile for being small.
    pub fn probe(&self) -> Result<()> {
        self.ask::<Vec<Memory>>("search", &["--json", "--limit", "1", "lesson"], PATIENCE / 2)
            .map(drop)
    }

    /// The lessons in force here that Ogham does not have yet.
    pub fn unstored(&self) -> Result<Vec<Decision>> {
        let stored = copies(self.store)?.remove(&self.profile).unwrap_or_default();
        let mut lessons = Recall::open(self.store, None)?.lists().all(&LESSONS)?;
        lessons.retain(|lesson| !stored.contains_key(&lesson.id));
        Ok(lessons)
    }

    /// Deletes what was forgotten and stores what is missing. What fails is left for the next time.
    pub fn catch_up(&self) -> Result<usize> {
        let deleted = delete_forgotten(self.store);
        let _lock = lock(self.store)?;
        let unstored = self.unstored()?;
        let stored = try_all(&unstored, |lesson| {
            let memory = self.add(lesson).wrap_err(format!("lesson {}", lesson.id.short()))?;
            note_copy(self.store, &self.profile, lesson.id, Some(memory))
        });
        deleted.and(stored).map(|()| unstored.len())
    }

    /// Gives the new memory's id.
    fn add(&self, lesson: &Decision) -> Result<String> {
        #[derive(Deserialize)]
        struct Stored {
            id: String,
        }
        let mut tags = vec![format!("{ID_TAG}{}", lesson.id)];
        tags.extend(lesson.tags.iter().map(|tag| format!("type:{tag}")));
        let (tags, text) = (tags.join(","), wording(lesson));
        let arguments = ["--json", "--source", "git-snowball", "--tags", &tags, "--", &text];
        Ok(self.ask::<Stored>("store", &arguments, PATIENCE)?.id)
    }

    fn ask<T: DeserializeOwned>(
        &self,
        verb: &str,
        arguments: &[&str],
        patience: Duration,
    ) -> Result<T> {
        let line = self.first_line(verb, arguments, patience)?;
        let said = format!("it answered {}", shorten(&one_line(&line), 200));
        Ok(serde_json::from_str(&line)
            .map_err(|_| OghamError::Failed { verb: verb.into(), said })?)
    }

    /// Its exit is not awaited: with PostgreSQL, it can linger for 20 seconds after answering.
    fn first_line(&self, verb: &str, arguments: &[&str], patience: Duration) -> Result<String> {
        let (program, folder) = (PathBuf::from("ogham"), self.store.folder());
        std::fs::create_dir_all(&folder).doing("create", &folder)?;
        let mut errors = tempfile::tempfile().doing("write in", &std::env::temp_dir())?;
        let mut command = platform::program("ogham");
        command
            .args([verb, "--profile", &self.profile])
            .args(arguments)
            .env("PYTHONUNBUFFERED", "1");
        // In the work tree it would read the project's `.env`, and write to the project's database.
        command.current_dir(&folder).stdin(Stdio::null()).stdout(Stdio::piped());
        command.stderr(errors.try_clone().doing("run", &program)?);
        let mut child = platform::isolate(&mut command).spawn().doing("run", &program)?;

        let (stdout, (sender, receiver)) =
            (child.stdout.take().expect("stdout is piped"), mpsc::channel());
        std::thread::spawn(move || {
            sender.send(BufReader::new(stdout.take(4 << 20)).lines().next())
        });
        let answer = receiver.recv_timeout(patience);
        platform::kill_tree(&mut child);
        if let Ok(Some(line)) = answer {
            return line.doing("read from", &program);
        }
        let said =
            errors.rewind().and_then(|()| std::io::read_to_string(errors)).unwrap_or_default();
        // The exception is the last thing in a traceback.
        let mut lines = said.lines().rev().filter(|line| !line.trim().is_empty());
        let last = lines.clone().find(|line| line.contains("Error: ")).or_else(|| lines.next());
        let said = shorten(&one_line(&redact(last.unwrap_or("it said nothing"))), 300).into_owned();
        let verb = verb.to_owned();
        Err(if answer.is_err() {
            OghamError::TimedOut(verb)
        } else {
            OghamError::Failed { verb, said }
        }
        .into())
    }
}

/// `snowball-NAME`, from a repository's address or git folder.
fn profile_for(address: &str) -> String {
    let mut parts = address.rsplit(['/', '\\', ':']).map(|part| part.trim_end_matches(".git"));
    let name = parts.find(|part| !part.is_empty()).unwrap_or_default().to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    ["snowball"].into_iter().chain(words).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    #[test]
    fn clones_of_one_repository_share_a_profile() {
        for address in
            ["git@example.com:My_Shop.git", "https://example.com/a/my-shop/", "/x/my shop/.git"]
        {
            assert_eq!(super::profile_for(address), "snowball-my-shop");
        }
    }
}
