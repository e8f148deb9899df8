//! Sketches of branches that were squashed or reset in this clone. They are never published, and
//! the commits that they were made from may be pruned, so they are files and not only cached.

use std::path::PathBuf;

use miette::Result;

use super::{Cache, Store};
use crate::model::entry::Stored;
use crate::model::{Branch, Entry};
use crate::os::files;

/// A sketch is needed only until its squash has been examined, which is mostly at once.
const KEPT: usize = 256;

impl Store {
    fn local_branches_folder(&self) -> PathBuf {
        self.folder().join("branches")
    }

    pub fn save_local_branch(&self, branch: Branch) -> Result<()> {
        let stored = Stored::from(Entry::Branch(branch.clone().into()));
        let path = self.local_branches_folder().join(format!("{}.json", stored.id));
        self.transaction(|cache| {
            if !self.is_read_only()? && !path.exists() {
                files::replace(&path, &stored.bytes)?;
                self.prune_local_branches(cache)?;
            }
            cache.add_branch(stored.id, &branch)
        })
    }

    fn prune_local_branches(&self, cache: &Cache) -> Result<()> {
        let mut paths = files::list(&self.local_branches_folder())?;
        if paths.len() > KEPT {
            paths.sort_by_cached_key(|path| files::age(path));
            for path in &paths[KEPT..] {
                if let Some(Ok(stored)) = files::read(path)?.map(Stored::parse) {
                    cache.remove_branch(stored.id)?;
                }
                files::remove(path)?;
            }
        }
        Ok(())
    }

    /// Puts them all in an empty cache.
    pub(super) fn index_local_branches(&self, cache: &Cache) -> Result<()> {
        for path in files::list(&self.local_branches_folder())? {
            if let Some(Ok(Stored { id, entry: Entry::Branch(branch), .. })) =
                files::read(&path)?.map(Stored::parse)
            {
                cache.add_branch(id, &branch)?;
            }
        }
        Ok(())
    }
}
