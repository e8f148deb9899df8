//! Erases records from this clone's refs and their history.

use std::fmt;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use foldhash::HashSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::ledger::read_entry;
use super::peers::{SHARED_REFS, TRACKING_REFS};
use super::{LEDGER_REF, Store};
use crate::model::entry::{Stored, owner_of, tombstone_path};
use crate::model::{Entry, Id};
use crate::os::files;
use crate::text::{one_line, shorten};

/// What a tombstone says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Erasure {
    pub id: Id,
    pub author: Option<String>,
    pub date: Option<DateTime<Utc>>,
}

impl fmt::Display for Erasure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} was erased", self.id.short())?;
        if let Some(author) = &self.author {
            write!(f, " by {}", shorten(&one_line(author), 100))?;
        }
        if let Some(date) = self.date {
            write!(f, " on {}", date.format("%F at %R UTC"))?;
        }
        Ok(())
    }
}

/// A `forget` that has begun. It is on disk until it is done, so that a killed one gets finished.
#[derive(Serialize, Deserialize)]
struct Forgetting {
    records: Vec<Id>,
    /// For those of them that reached a ref.
    tombstones: Vec<Erasure>,
}

impl Store {
    /// Erases records, and bars them for good. Returns false if they were only pending, and so
    /// never reached a ref.
    pub fn forget(&self, records: &[Id]) -> Result<bool> {
        let _lock = self.lock()?;
        self.absorb()?;
        let pending = self.pending()?;
        let author = self.git.config().user_name();
        let date = Some(Utc::now().trunc_subsecs(0));
        let mut tombstones = Vec::new();
        for &id in records {
            let is_waiting = pending.iter().any(|pending| pending.id == id && !pending.attached);
            if !is_waiting || !self.cache()?.records(id)?.is_empty() {
                tombstones.push(Erasure { id, author: author.clone(), date });
            }
        }
        let was_stored = !tombstones.is_empty();
        let forgetting = Forgetting { records: records.to_vec(), tombstones };
        let bytes = serde_json::to_vec(&forgetting).expect("plain data");
        files::replace_durably(&self.forgetting_path(), &bytes)?;
        self.finish_forgetting()?;
        Ok(was_stored)
    }

    pub(super) fn forgetting_path(&self) -> PathBuf {
        self.folder().join("forgetting")
    }

    /// Carries out the `forget` that has begun, if any. Each step may be repeated.
    pub(super) fn finish_forgetting(&self) -> Result<()> {
        let path = self.forgetting_path();
        if !path.exists() || self.is_read_only()? {
            return Ok(());
        }
        let _lock = self.lock()?;
        // Its own process may have finished it while we waited.
        let bytes = files::read(&path)?.unwrap_or_default();
        if let Ok(Forgetting { records, tombstones }) = serde_json::from_slice(&bytes) {
            self.bar_sources(&records)?;
            records.iter().try_for_each(|&id| self.remove_pending(id))?;
            self.remove_pending_copies(&records)?;
            self.erase(tombstones)?;
        }
        files::remove(&path)
    }

    /// What the record's tombstone says, if it has one.
    pub fn erasure(&self, id: Id) -> Result<Option<Erasure>> {
        let Some(tree) = self.tree(self.ledger_tip()?)? else { return Ok(None) };
        let path = tombstone_path(id);
        let Some(blob) = self.git.objects().blob_at(tree, &path)? else { return Ok(None) };
        match read_entry(&self.git, &path, blob)?.map(|stored| stored.entry) {
            Ok(Entry::Forget { author, date, .. }) => Ok(Some(Erasure { id, author, date })),
            _ => Ok(None),
        }
    }

    /// Every tombstone, the latest first.
    pub fn erasures(&self) -> Result<Vec<Erasure>> {
        let mut erasures = Vec::new();
        for id in self.cache()?.forgotten()? {
            erasures.extend(self.erasure(id)?);
        }
        erasures.sort_by_key(|erasure| (std::cmp::Reverse(erasure.date), erasure.id));
        Ok(erasures)
    }

    /// Keeps the records' source keys, so that importing or capturing the same thing again adds nothing.
    /// They stay in this clone, because a key would confirm a guess at the text.
    pub(super) fn bar_sources(&self, records: &[Id]) -> Result<()> {
        for &id in records {
            if let Some(key) = self.record(id)?.and_then(|record| record.source.key) {
                files::replace_durably(&self.barred_source(key), id.as_bytes())?;
            }
        }
        Ok(())
    }

    fn barred_source(&self, key: Id) -> PathBuf {
        self.folder().join("forgotten").join(key.to_string())
    }

    /// The record that the ledger has under a source key, or had until it was forgotten.
    pub fn stored_by_key(&self, key: Id) -> Result<Option<Id>> {
        match self.cache()?.by_key(key)? {
            None => Ok(files::read(&self.barred_source(key))?.and_then(|id| Id::from_bytes(&id))),
            stored => Ok(stored),
        }
    }

    /// A clone that had not heard of a `forget` may have reworded or retired the record, repeating its text.
    pub(super) fn erase_echoes(&self) -> Result<()> {
        let forgotten = self.cache()?.forgotten()?;
        for pending in self.pending()? {
            let named = [
                Some(pending.id),
                pending.record.replaces,
                pending.record.retires,
                pending.record.amends,
            ];
            if named.iter().flatten().any(|id| forgotten.contains(id)) {
                self.remove_pending(pending.id)?;
            }
        }
        self.erase(self.echoes()?)
    }

    fn echoes(&self) -> Result<Vec<Erasure>> {
        let query = "SELECT DISTINCT ender FROM forgotten JOIN endings ON ended = id WHERE how < 2";
        let ids = self.cache()?.column(query, [])?;
        Ok(ids.into_iter().map(|id| Erasure { id, author: None, date: None }).collect())
    }

    fn erase(&self, mut erasures: Vec<Erasure>) -> Result<()> {
        while !erasures.is_empty() {
            let erased: HashSet<Id> = erasures.iter().map(|erasure| erasure.id).collect();
            let mut tombstones = Vec::new();
            for Erasure { id, author, date } in erasures {
                if self.erasure(id)?.is_none() {
                    tombstones.push(Stored::from(Entry::Forget { record: id, author, date }));
                }
            }
            self.append(tombstones)?;
            self.rewrite(LEDGER_REF, Vec::new(), &erased)?;
            self.indexed.set(false);
            for (name, _) in self.git.refs().refs_under(SHARED_REFS)? {
                self.rewrite(&name, Vec::new(), &erased)?;
            }
            for (name, _) in self.git.refs().refs_under(TRACKING_REFS)? {
                self.git.refs().clear_stale_lock(&name)?;
                self.git.refs().delete_ref(&name)?;
            }
            self.render_notes()?;
            erasures = self.echoes()?;
            erasures.retain(|echo| !erased.contains(&echo.id));
        }
        Ok(())
    }
}

/// Whether the file at a path of the ledger belongs to a forgotten record, and is not its tombstone.
pub fn is_erased(path: &str, forgotten: &HashSet<Id>) -> bool {
    !forgotten.is_empty()
        && !path.ends_with(".forget")
        && owner_of(path).is_some_and(|owner| forgotten.contains(&owner))
}
