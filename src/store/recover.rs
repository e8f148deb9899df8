//! Getting past a ref of ours that names no commit, as a failing disk or a careless script leaves it.

use miette::Result;

use super::{LEDGER_REF, NOTES_REF, Store};
use crate::model::Oid;
use crate::os::files;

impl Store {
    pub fn damaged_refs(&self) -> Result<Vec<&'static str>> {
        let mut damaged = Vec::new();
        for name in [LEDGER_REF, NOTES_REF] {
            let is_damaged = match self.git.refs().read_ref(name) {
                Ok(Some(id)) => self.git.objects().try_commit(id)?.is_none(),
                Ok(None) => false,
                // Only a file that can be read is known to be garbled.
                Err(error) => {
                    files::read(&self.git.common_dir().join(name))?.ok_or(error).map(|_| true)?
                }
            };
            damaged.extend(is_damaged.then_some(name));
        }
        Ok(damaged)
    }

    /// Removes a damaged ref. The ledger's goes back to where the cache last saw it, if it can.
    pub fn reset_ref(&self, name: &str) -> Result<Option<Oid>> {
        let _lock = self.lock()?;
        if self.git.refs().read_ref(name).is_err() {
            // Git refuses to delete a ref that it cannot read.
            files::remove(&self.git.common_dir().join(name))?;
        } else {
            self.git.refs().delete_ref(name)?;
        }
        let seen = if name == LEDGER_REF { self.unindexed_cache()?.meta("ledger")? } else { None };
        let seen = seen.filter(|&tip| self.git.objects().has(tip));
        if let Some(tip) = seen {
            self.git.refs().move_ref(name, self.git.refs().read_ref(name)?, tip)?;
        }
        Ok(seen)
    }
}
