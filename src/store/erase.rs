//! Erases records from this clone's refs and their history.

use std::path::PathBuf;

use foldhash::HashSet;
use miette::Result;

use super::peers::{SHARED_REFS, TRACKING_REFS};
use super::{LEDGER_REF, Store};
use crate::model::entry::{Stored, owner_of};
use crate::model::{Entry, Id};
use crate::os::files;

impl Store {
    /// Erases records, and bars them for good. Returns false if they were only pending, and so
    /// never reached a ref.
    pub fn forget(&self, records: &[Id]) -> Result<bool> {
        let _lock = self.lock()?;
        self.absorb()?;
        self.bar_sources(records)?;
        let waiting: Vec<_> = self
            .pending()?
            .into_iter()
            .filter(|pending| !pending.attached)
            .map(|pending| pending.id)
            .collect();
        let mut stored = Vec::new();
        for &id in records {
            self.remove_pending(id)?;
            stored.extend(
                (!waiting.contains(&id) || !self.cache()?.records(id)?.is_empty()).then_some(id),
            );
        }
        let was_stored = !stored.is_empty();
        self.erase(stored)?;
        Ok(was_stored)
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
        for pending in if forgotten.is_empty() { Vec::new() } else { self.pending()? } {
            if [Some(pending.id), pending.record.replaces, pending.record.retires]
                .iter()
                .flatten()
                .any(|id| forgotten.contains(id))
            {
                self.remove_pending(pending.id)?;
            }
        }
        self.erase(self.echoes()?)?;
        if forgotten.is_empty() { Ok(()) } else { self.render_notes() }
    }

    fn echoes(&self) -> Result<Vec<Id>> {
        self.cache()?.column(
            "SELECT DISTINCT ender FROM forgotten JOIN endings ON ended = id WHERE how < 2",
            [],
        )
    }

    fn erase(&self, mut records: Vec<Id>) -> Result<()> {
        while !records.is_empty() {
            self.append(
                records.iter().map(|&record| Stored::from(Entry::Forget { record })).collect(),
            )?;
            let erased = records.into_iter().collect();
            self.rewrite(LEDGER_REF, Vec::new(), &erased)?;
            for (name, _) in self.git.refs().refs_under(SHARED_REFS)? {
                self.rewrite(&name, Vec::new(), &erased)?;
            }
            self.git
                .refs()
                .refs_under(TRACKING_REFS)?
                .iter()
                .try_for_each(|(name, _)| self.git.refs().delete_ref(name))?;
            self.render_notes()?;
            records = self.echoes()?;
            records.retain(|id| !erased.contains(id));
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
