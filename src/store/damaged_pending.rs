//! Pending files that cannot be read: naming them, and rescuing the record where it is whole.

use std::path::Path;

use miette::Result;
use serde::de::DeserializeOwned;

use super::{AnchorRequest, Pending, Problem, ProblemKind, Store};
use crate::model::entry::{Stored, VERSION};
use crate::model::{Entry, Id, Record};
use crate::os::files;

impl Store {
    pub fn damaged_pending(&self) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for path in self.pending_paths()? {
            let Err(mut cause) = Pending::read(&path) else { continue };
            if let Some((record, _)) = remains(&path) {
                cause += &format!("; its record {:?} is whole", record.title);
            }
            let path = path.display().to_string();
            problems.push(Problem { kind: ProblemKind::Pending, path, cause });
        }
        Ok(problems)
    }

    /// Makes each whole record in a damaged file pending again, on this branch. Returns them.
    pub fn rescue_pending(&self) -> Result<Vec<Pending>> {
        let _lock = self.lock()?;
        let mut rescued = Vec::new();
        for path in self.pending_paths()? {
            if Pending::read(&path).is_ok() {
                continue;
            }
            let Some((record, anchoring)) = remains(&path) else { continue };
            let pending = Pending::new(&self.git, record, anchoring)?;
            self.save_pending(&pending)?;
            if path != self.pending_path(pending.id) {
                files::remove(&path)?;
            }
            rescued.push(pending);
        }
        Ok(rescued)
    }

    /// Removes any other file that holds one of these records, such as a killed writer's draft.
    pub(super) fn remove_pending_copies(&self, records: &[Id]) -> Result<()> {
        for path in files::list(&self.pending_folder())? {
            let entry =
                std::fs::read(&path).ok().and_then(|bytes| field::<String>(&bytes, "entry"));
            if entry.is_some_and(|entry| records.contains(&Id::of(entry.as_bytes()))) {
                files::remove(&path)?;
            }
        }
        Ok(())
    }
}

/// The record in a damaged file, and where it may safely go.
fn remains(path: &Path) -> Option<(Record, AnchorRequest)> {
    let bytes = std::fs::read(path).ok()?;
    if field::<u32>(&bytes, "v").is_some_and(|version| version > VERSION) {
        return None;
    }
    let entry: String = field(&bytes, "entry")?;
    let Entry::Record(record) = Stored::parse(entry.into_bytes()).ok()?.entry else { return None };
    // Lines that were named are found by their content. Which commit's lines were meant is lost.
    let anchoring = match field(&bytes, "wish") {
        Some(named @ AnchorRequest::Anchors { .. }) => named,
        _ => AnchorRequest::Nowhere,
    };
    Some((record.inert(), anchoring))
}

/// A value in a JSON object that need not be whole. Quotes in strings are escaped, so none matches.
fn field<T: DeserializeOwned>(bytes: &[u8], name: &str) -> Option<T> {
    let key = format!("\"{name}\":");
    let start = memchr::memmem::find(bytes, key.as_bytes())? + key.len();
    serde_json::Deserializer::from_slice(&bytes[start..]).into_iter().next()?.ok()
}
