//! Getting past a ref of ours that names nothing usable, as a failing disk or a careless script
//! leaves it.

use miette::Result;

use super::{BACKUP_REF, LEDGER_REF, NOTES_REF, Store};
use crate::os::files;

impl Store {
    pub fn damaged_refs(&self) -> Result<Vec<&'static str>> {
        let mut damaged = Vec::new();
        for name in [BACKUP_REF, LEDGER_REF, NOTES_REF] {
            if self.is_damaged(name)? {
                damaged.push(name);
            }
        }
        Ok(damaged)
    }

    fn is_damaged(&self, name: &str) -> Result<bool> {
        match self.git.refs().read_ref(name) {
            Ok(None) => Ok(false),
            Ok(Some(_)) if name == BACKUP_REF => Ok(self.backup().is_none()),
            Ok(Some(id)) => Ok(self.git.objects().try_commit(id)?.is_none()),
            // Only a file that can be read is known to be garbled.
            Err(_) if files::read(&self.git.common_dir().join(name))?.is_some() => Ok(true),
            Err(error) => Err(error),
        }
    }

    /// Removes a damaged ref. The ledger and its backup are then restored from each other by the
    /// next read, and the notes are rendered again.
    pub fn remove_damaged_ref(&self, name: &str) -> Result<()> {
        let _lock = self.lock()?;
        if self.git.refs().read_ref(name).is_err() {
            // Git refuses to delete a ref that it cannot read.
            files::remove(&self.git.common_dir().join(name))
        } else {
            self.git.refs().delete_ref(name)
        }
    }
}
