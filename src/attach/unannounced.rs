//! Records that were attached where nobody could be told, as by an agent's hook or in the
//! background. The next command or push tells of them, so that nothing is published unseen.

use std::path::PathBuf;

use miette::Result;

use super::Attached;
use crate::os::files;
use crate::store::Store;

/// Each file is named by a record's id, and holds its commit. With no text, it needs no erasing.
fn folder(store: &Store) -> PathBuf {
    store.folder().join("unannounced")
}

pub fn announce_later(store: &Store, attached: &[Attached]) -> Result<()> {
    for Attached { id, commit, .. } in attached {
        files::replace(&folder(store).join(id.to_string()), commit.to_string().as_bytes())?;
    }
    Ok(())
}

/// The caller must tell of them, since they are given only once.
pub fn take_unannounced(store: &Store) -> Result<Vec<Attached>> {
    let mut attached = Vec::new();
    for path in files::list(&folder(store))? {
        let Some(id) = path.file_name().and_then(|id| id.to_str()?.parse().ok()) else { continue };
        let commit = files::read_text(&path)?.and_then(|commit| commit.parse().ok());
        if let (Some(commit), Some(record)) = (commit, store.record(id)?) {
            attached.push(Attached { id, title: record.title, commit, lacks_lines: false });
        }
        if !store.is_read_only()? {
            files::remove(&path)?;
        }
    }
    attached.sort_by_key(|one| one.commit);
    Ok(attached)
}
