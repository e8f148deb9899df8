//! A `reference-transaction` hook that exists only while a push is under way.
//!
//! Git has no hook for the end of a push, but it moves a remote-tracking ref once the remote has
//! accepted the code, and looks for this hook afresh each time. Left in place, the hook would be
//! run several times for each commit, and hundreds of times in a rebase.

use std::path::PathBuf;
use std::time::Duration;

use miette::Result;

use super::{REFERENCE_TRANSACTION, config, is_declared, is_left_to_user, script};
use crate::git::Repo;
use crate::os::files::{self, Lock};
use crate::os::process;
use crate::store::Store;

/// No push takes this long, so the process of that id is another by now.
const LONGEST_PUSH: Duration = Duration::from_secs(6 * 60 * 60);

/// Holds a note for each push that is listened to, and the ids of the hook's callers, which
/// `listen.sh` writes.
fn folder(store: &Store) -> PathBuf {
    store.folder().join("listening")
}

fn note_path(store: &Store, push: u32) -> PathBuf {
    folder(store).join(format!("{push}.json"))
}

/// Not the writers' lock, which a long import may hold.
fn lock(store: &Store) -> Result<Lock> {
    Lock::acquire(&folder(store).join("lock"), Duration::from_secs(1))
}

/// Has git call us when the process next moves a ref, and keeps a note for then.
/// Returns false if there is no place for the hook.
pub fn listen(store: &Store, push: u32, note: &[u8]) -> Result<bool> {
    let repo = &store.git;
    let file = repo.config().hooks_folder().join(REFERENCE_TRANSACTION);
    let is_always_called = script::calls_us(&file) || is_declared(repo, REFERENCE_TRANSACTION);
    if !is_always_called && (!may_write_hooks(repo) || !script::has_room(&file)) {
        return Ok(false);
    }
    let _lock = lock(store)?;
    files::replace(&note_path(store, push), note)?;
    if !is_always_called {
        script::set_listening(&file, true)?;
    }
    Ok(true)
}

/// Any other folder may be tracked, or serve other repositories.
fn may_write_hooks(repo: &Repo) -> bool {
    let active = repo.config().hooks_folder();
    let is_private =
        active == repo.config().hooks_folder_at(None) || active == config::folder(repo);
    is_private && !active.is_symlink() && !is_left_to_user(repo)
}

/// Takes the note that was kept for the calling process, and removes the hook if it can go.
///
/// After a refused push git moves no ref, and so the next git command's call does the removing.
pub fn take_note(store: &Store, caller: Option<u32>) -> Result<Option<Vec<u8>>> {
    let _lock = lock(store)?;
    let mut note = None;
    let mut is_needed = false;
    for path in files::list(&folder(store))? {
        let push =
            path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json")?.parse().ok());
        let Some(push) = push else { continue };
        let is_under_way = process::is_running(push) && files::age(&path) < LONGEST_PUSH;
        if is_under_way && Some(push) != caller {
            is_needed = true;
            continue;
        }
        if is_under_way {
            note = files::read(&path)?;
        }
        files::remove(&path)?;
    }
    if !is_needed && !has_other_callers(store)? {
        script::set_listening(
            &store.git.config().hooks_folder().join(REFERENCE_TRANSACTION),
            false,
        )?;
        files::remove(&folder(store).join("callers"))?;
    }
    Ok(note)
}

/// A git command fails if the hook goes just after it has found it. Our own callers are waiting
/// for us, but any other that still runs may be about to call again.
fn has_other_callers(store: &Store) -> Result<bool> {
    let listed = files::read_text(&folder(store).join("callers"))?.unwrap_or_default();
    let mut callers: Vec<u32> = listed.lines().filter_map(|id| id.parse().ok()).collect();
    callers.sort_unstable();
    callers.dedup();
    let waiting: Vec<u32> = process::ancestors().map(|ancestor| ancestor.id).collect();
    Ok(callers.into_iter().any(|id| !waiting.contains(&id) && process::is_git(id)))
}
