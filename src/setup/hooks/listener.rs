//! A `reference-transaction` hook that exists only while a push is under way.
//!
//! Git has no hook for the end of a push, but it moves a remote-tracking ref once the remote has
//! accepted the code, and looks for this hook afresh each time. Left in place, the hook would be
//! run several times for each commit, and hundreds of times in a rebase.

use std::path::PathBuf;
use std::time::Duration;

use miette::Result;

use super::{REFERENCE_TRANSACTION, config, detour, is_declared, is_left_to_user, script};
use crate::git::Repo;
use crate::os::files::{self, Lock};
use crate::os::process;
use crate::store::Store;

/// No push takes this long, so the process of that id is another by now.
const LONGEST_PUSH: Duration = Duration::from_secs(6 * 60 * 60);

/// A command in another container cannot be seen to run, but its calls to the hook can. Commands
/// come in runs, so one that called within this time may be followed by another.
const QUIET: Duration = Duration::from_secs(1);

/// Git commands that move no ref, and that an editor, a pager or a push keeps running.
const READERS: [&str; 15] = [
    "blame",
    "cat-file",
    "check-attr",
    "check-ignore",
    "credential-cache--daemon",
    "diff",
    "fsmonitor--daemon",
    "grep",
    "lfs",
    "log",
    "remote-http",
    "remote-https",
    "show",
    "status",
    "upload-pack",
];

/// Holds `ID.json` for each push that is listened to, and `ID.caller`, which `listen.sh` writes,
/// for each process that has called the hook.
fn folder(store: &Store) -> PathBuf {
    store.folder().join("listening")
}

fn note_path(store: &Store, push: u32) -> PathBuf {
    folder(store).join(format!("{push}.json"))
}

/// Not the writers' lock, which a long import may hold.
fn lock(store: &Store) -> Result<Lock> {
    Lock::acquire(&folder(store).join("lock"), Duration::from_secs(2))
}

/// Has git call us when the process next moves a ref, and keeps a note for then.
/// Returns false if there is no place for the hook.
pub fn listen(store: &Store, push: u32, note: &[u8]) -> Result<bool> {
    let repo = &store.git;
    let file = detour::active_folder(repo).join(REFERENCE_TRANSACTION);
    let is_always_called = script::calls_us(&file) || is_declared(repo, REFERENCE_TRANSACTION);
    if !is_always_called && (!may_write_hooks(repo) || !script::has_room(&file)) {
        return Ok(false);
    }
    let _lock = lock(store)?;
    files::replace(&note_path(store, push), note)?;
    if !is_always_called {
        config::allow_detour(repo)?;
        script::set_listening(&file, true)?;
    }
    Ok(true)
}

/// Any other folder may be tracked, or serve other repositories.
fn may_write_hooks(repo: &Repo) -> bool {
    let active = detour::active_folder(repo);
    let is_private =
        active == repo.config().hooks_folder_at(None) || active == config::folder(repo);
    is_private && !active.is_symlink() && !is_left_to_user(repo)
}

/// Takes the note that was kept for the calling process, and removes the hook if it can go.
///
/// After a refused push git moves no ref, and so the next git command's call does the removing.
pub fn take_note(store: &Store, caller: Option<u32>) -> Result<Option<Vec<u8>>> {
    let _lock = lock(store)?;
    let waiting_for_us: Vec<u32> = process::ancestors().map(|ancestor| ancestor.id).collect();
    let mut note = None;
    let mut is_in_use = false;
    for path in files::list(&folder(store))? {
        let Some(id) = path.file_stem().and_then(|id| id.to_str()?.parse().ok()) else { continue };
        let is_running = process::is_git(id) && files::age(&path) < LONGEST_PUSH;
        let is_kept = if path == note_path(store, id) {
            if is_running && Some(id) == caller {
                note = files::read(&path)?;
            }
            is_running && Some(id) != caller
        } else {
            !waiting_for_us.contains(&id) && (is_running || files::age(&path) < QUIET)
        };
        if is_kept {
            is_in_use = true;
        } else {
            files::remove(&path)?;
        }
    }
    // The push is published whether or not the hook can go.
    if !is_in_use && let Err(error) = remove_hook(&store.git, &waiting_for_us) {
        store.log(error);
    }
    detour::end(&store.git).unwrap_or_else(|error| store.log(error));
    Ok(note)
}

/// The hook stays while any command that may have found it is running. Our own callers are waiting
/// for us, and are safe. The caller ends the [`detour`].
fn remove_hook(repo: &Repo, waiting_for_us: &[u32]) -> Result<()> {
    let active = detour::active_folder(repo);
    let file = active.join(REFERENCE_TRANSACTION);
    if !script::only_listens(&file) {
        // The file stays, so there is no moment without it.
        return script::set_listening(&file, false);
    }
    let may_call = |id, command: &str| !waiting_for_us.contains(&id) && !READERS.contains(&command);
    // This look only spares a detour that would be in vain.
    if repo.is_running(may_call) {
        return Ok(());
    }
    detour::begin(repo, &active)?;
    if repo.is_running(may_call) { Ok(()) } else { files::remove(&file) }
}
