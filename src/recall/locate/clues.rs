//! Tells cheaply which files can have a match of one record.

use std::collections::BTreeSet;

use foldhash::HashSet;
use miette::Result;

use super::{Locator, keys_of};
use crate::model::Id;
use crate::model::lines::{LineHash, hashes};
use crate::store::Pending;
use crate::track::keys;

pub struct Clues {
    /// The folders that it is about, by their names of today.
    pub folders: Vec<String>,
    /// The files that it was made on.
    paths: BTreeSet<String>,
    /// A file to which its code has moved, or one of its files been renamed, has one of these.
    keys: HashSet<LineHash>,
}

impl Locator<'_> {
    pub fn clues_to(&self, record: Id) -> Result<Clues> {
        let attached = self.revision.anchors(record)?.into_iter().flat_map(|(_, anchors)| anchors);
        let mut paths = BTreeSet::new();
        paths.extend(attached.filter(|anchor| !anchor.has_no_file()).map(|anchor| anchor.path));
        let mut folders = Vec::new();
        for (folder, records) in self.names.folders(self.revision)? {
            if records.contains(&record) {
                folders.push(folder.clone());
            }
        }
        // A waiting anchor may have no blob yet, so only the work tree tells a folder.
        for anchor in self.revision.waiting(record).into_iter().flat_map(Pending::anchors) {
            paths.insert(anchor.path.clone());
            folders.push(anchor.path.clone());
        }
        let top = self.revision.repo().work_dir()?;
        folders.retain(|folder| top.join(folder).is_dir());

        let mut keys = HashSet::default();
        for path in &paths {
            for of in self.revision.anchors_at(path)? {
                let anchor = self.revision.cache.anchor(of.row)?;
                let departure = self.departure(&anchor)?;
                let has_left = of.link.record == record && !departure.blocks.is_empty();
                // Any record's anchor may show the rename, which brings all the others.
                if has_left || departure.vacated.is_some() {
                    keys.extend(keys::of_anchor(&anchor));
                }
            }
        }
        Ok(Clues { folders, paths, keys })
    }

    /// False only if the record has no match at the path, other than by its folders.
    pub fn may_lead_to(&self, clues: &Clues, path: &str) -> Result<bool> {
        if clues.paths.contains(path) {
            return Ok(true);
        }
        if clues.keys.is_empty() {
            return Ok(false);
        }
        let Some(text) = self.revision.text(path)? else { return Ok(false) };
        let blob = if text.is_empty() { self.revision.committed_blob(path)? } else { None };
        Ok(keys_of(&hashes(&text), blob).iter().any(|key| clues.keys.contains(key)))
    }
}
