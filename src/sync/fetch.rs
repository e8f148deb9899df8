//! Bringing a remote's decisions here.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use miette::Result;

use crate::attach;
use crate::git::{Manner, Peer, Repo};
use crate::model::{Id, madr};
use crate::os::files::{self, Lock};
use crate::store::Store;

const BACKGROUND_PATIENCE: Duration = Duration::from_secs(120);

/// A glob, because git fails a fetch whose exact refspec matches nothing.
pub fn refspec(peer_name: &str) -> String {
    format!("+refs/snowball/*:refs/snowball/remotes/{peer_name}/*")
}

/// Fetches the peer's decisions and takes them in.
pub fn fetch(store: &Store, peer: &Peer, manner: Manner) -> Result<()> {
    fetch_refs(store, peer, manner)?;
    store.absorb_from(peer)?;
    files::replace(&asked_marker(store, &peer.name()), b"")?;
    files::replace(&store.folder().join("fetched"), b"")
}

/// As [`fetch`] after a lost race. The next race is on from the moment that the peer answers, so
/// this leaves all that it can to a later [`Store::absorb_from`].
pub fn fetch_to_retry(store: &Store, peer: &Peer, manner: Manner) -> Result<()> {
    fetch_refs(store, peer, manner)?;
    store.absorb_entries_from(peer)
}

fn fetch_refs(store: &Store, peer: &Peer, manner: Manner) -> Result<()> {
    // What an earlier fetch brought must be safe before this one prunes it.
    store.absorb_from(peer)?;
    store.clear_tracking_locks(peer)?;
    let fetched = store.git.remotes().fetch(peer, &refspec(&peer.name()), manner);
    if fetched.is_err() {
        // A fetch that was ended at its deadline may have left locks, which would fail the user's.
        store.clear_tracking_locks(peer)?;
    }
    fetched
}

/// Says that a remote has been asked, which leaves no other trace if it has no decisions.
fn asked_marker(store: &Store, remote: &str) -> PathBuf {
    store.folder().join(format!("asked-{}", Id::of(remote.as_bytes()).short()))
}

/// Our background jobs share one set of fetched refs, and so take turns.
pub fn background_turn(store: &Store) -> Result<Lock> {
    Lock::acquire(&store.folder().join("background"), BACKGROUND_PATIENCE)
}

/// Fetches beside whatever git commands the user runs next, and catches up.
pub fn fetch_in_background(store: &Store) -> Result<()> {
    let _turn = background_turn(store)?;
    let remote = super::chosen_remote(&store.git, None)?;
    let peer = store.git.remotes().fetch_peer(&remote).apart();
    fetch(store, &peer, Manner::within(BACKGROUND_PATIENCE))?;
    attach::refresh(store)
}

/// Where decisions may be that this clone lacks, for an answer that has found none.
pub fn missing_refs_hint(store: &Store) -> Option<String> {
    if is_behind(store) {
        let hint =
            "The remote's decisions have not been fetched yet. `git snowball sync` fetches them.";
        return Some(hint.to_owned());
    }
    upstream_hint(&store.git).or_else(|| fork_hint(store))
}

/// A clone that its own remote has left with no decision may be a fork's, whatever the original
/// is called here.
fn fork_hint(store: &Store) -> Option<String> {
    let repo = &store.git;
    let own = super::remote(repo)?;
    if store.ledger_tip().ok()?.is_some() {
        return None;
    }
    let is_unasked = |name: &String| *name != own && !asked_marker(store, name).exists();
    if let Some(other) = repo.remotes().names().into_iter().find(is_unasked) {
        return Some(format!(
            "{own} has no decisions. If it is a fork of {other}, `git snowball sync {other}` fetches the original's."
        ));
    }
    if !repo.work_dir().ok()?.join(madr::FOLDER).is_dir() {
        return None;
    }
    Some(format!(
        "{own} has only the decisions that are in files. If it is a fork, add the original as a remote and run `git snowball sync REMOTE`."
    ))
}

/// A forge's fork button copies no refs of ours, so a fork's decisions are still upstream.
pub fn upstream_hint(repo: &Repo) -> Option<String> {
    const UPSTREAM: &str = "upstream";
    let is_fork = repo.remotes().names().iter().any(|name| name == UPSTREAM)
        && super::remote(repo).is_some_and(|remote| remote != UPSTREAM);
    if !is_fork {
        return None;
    }
    let fetched = repo.refs().refs_under(&format!("refs/snowball/remotes/{UPSTREAM}/")).ok()?;
    fetched.is_empty().then(|| {
        format!("A fork does not copy decisions. `git snowball sync {UPSTREAM}` exchanges them with {UPSTREAM}.")
    })
}

/// Whether code may have come from the remote without its decisions: before `init`, or by a
/// fetch such as `git pull origin main`, which ignores the configured refspecs.
pub fn is_behind(store: &Store) -> bool {
    let repo = &store.git;
    let Some(remote) = super::remote(repo) else { return false };
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let fetch_head = repo.git_dir().join("FETCH_HEAD");
    let ours = modified(&store.folder().join("fetched"));
    let Some(theirs) = modified(&fetch_head) else { return ours.is_none() };
    if theirs <= ours.unwrap_or(SystemTime::UNIX_EPOCH) {
        return false;
    }
    let fetched = std::fs::read(fetch_head).unwrap_or_default();
    let fetched = String::from_utf8_lossy(&fetched);
    let has_refspec =
        repo.config().all(&format!("remote.{remote}.fetch")).contains(&refspec(&remote));
    let used_refspecs = has_refspec
        && fetched.contains("\tnot-for-merge\t")
        && repo.remotes().code_remote() == Some(remote);
    !(used_refspecs || fetched.contains("'refs/snowball/"))
}
