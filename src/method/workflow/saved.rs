//! State that belongs to a work tree, and so outlives a session. Each kind has a file.

use std::path::PathBuf;
use std::time::Duration;

use miette::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::git::Repo;
use crate::os::files::{self, Lock};

pub trait Saved: Default + Serialize + DeserializeOwned {
    const NAME: &'static str;

    /// A missing or damaged file counts as the default.
    fn load(repo: &Repo) -> Result<Self> {
        let bytes = files::read(&file(repo, Self::NAME, "json"))?.unwrap_or_default();
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    /// Changes it under a lock. After an error, nothing is written.
    fn update<T>(repo: &Repo, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = Lock::acquire(&file(repo, Self::NAME, "lock"), Duration::from_secs(4))?;
        let mut state = Self::load(repo)?;
        let result = change(&mut state)?;
        let bytes = serde_json::to_vec(&state).expect("the state is plain data");
        files::replace(&file(repo, Self::NAME, "json"), &bytes)?;
        Ok(result)
    }

    fn save(self, repo: &Repo) -> Result<()> {
        Self::update(repo, |state| {
            *state = self;
            Ok(())
        })
    }

    fn remove(repo: &Repo) -> Result<()> {
        files::remove(&file(repo, Self::NAME, "json"))
    }
}

fn file(repo: &Repo, name: &str, extension: &str) -> PathBuf {
    repo.git_dir().join("snowball/workflow").join(name).with_extension(extension)
}
