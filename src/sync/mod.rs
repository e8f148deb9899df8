//! Sharing decisions with one remote.

mod outgoing;
mod publish;

use std::time::{Duration, SystemTime};

use miette::{Diagnostic, Result};
use thiserror::Error;

pub use crate::git::Manner;
pub use outgoing::{is_withheld, unpushed};
pub use publish::{Tip, publish};

use crate::attach::{self, Hints};
use crate::git::{Repo, settings};
use crate::os::files;
use crate::store::Store;

/// How long a hook may spend on the network.
pub const HOOK_PATIENCE: Duration = Duration::from_millis(9500);

#[derive(Debug, Error, Diagnostic)]
pub enum SyncError {
    #[error("there is no remote to share decisions with")]
    #[diagnostic(help("add a remote, or name one with `git config snowball.remote NAME`"))]
    NoRemote,
    #[error("{0:?} is not a remote of this repository")]
    #[diagnostic(help("`git remote` lists them, and `git remote add` adds one"))]
    UnknownRemote(String),
    #[error("{remote} refused the decisions: {reason}")]
    #[diagnostic(help(
        "allow pushes to refs/snowball/* there, or set `snowball.remote` to a remote that does"
    ))]
    Refused { remote: String, reason: String },
}

/// The remote that decisions go to.
pub fn remote(repo: &Repo) -> Option<String> {
    repo.remotes().decisions_remote()
}

/// The named remote, or else the one that decisions go to.
pub fn chosen_remote(repo: &Repo, named: Option<String>) -> Result<String> {
    match named.or_else(|| remote(repo)) {
        Some(name) if repo.remotes().names().contains(&name) => Ok(name),
        Some(name) => Err(SyncError::UnknownRemote(name).into()),
        None => Err(SyncError::NoRemote.into()),
    }
}

/// A glob, because git fails a fetch whose exact refspec matches nothing.
pub fn refspec(remote: &str) -> String {
    format!("+refs/snowball/*:refs/snowball/remotes/{remote}/*")
}

/// Fetches the remote's decisions and takes them in.
pub fn fetch(store: &Store, remote: &str, manner: Manner) -> Result<()> {
    // What an earlier fetch brought must be safe before this one prunes it.
    store.absorb()?;
    store.clear_tracking_locks(remote)?;
    store.git.remotes().fetch(remote, &refspec(remote), manner)?;
    store.absorb()?;
    files::replace(&store.folder().join("fetched"), b"")
}

/// How many records went each way.
pub struct Synced {
    pub fetched: usize,
    /// `None` for a remote that the settings keep decisions away from.
    pub published: Option<usize>,
}

/// Fetches, carries links to the remote's default branch, and publishes.
pub fn sync(store: &Store, remote: &str, manner: Manner) -> Result<Synced> {
    let (repo, before) = (&store.git, store.ledger_tip()?);
    fetch(store, remote, manner)?;
    if repo.remotes().push_peer(remote) != remote {
        fetch(store, &repo.remotes().push_peer(remote), manner)?;
    }
    let arrived = store.ledger_changes(before, store.ledger_tip()?)?;
    let fetched =
        arrived.iter().filter(|file| file.old.is_none() && file.path.ends_with(".record")).count();
    attach::catch_up(store, &Hints::default())?;
    let code = repo.remotes().code_remote().unwrap_or_else(|| remote.to_owned());
    for name in repo.refs().default_branch_names(Some(&code))? {
        repo.refs()
            .read_ref(&format!("refs/remotes/{code}/{name}"))?
            .map(|tip| attach::carry_to(store, tip))
            .transpose()?;
    }
    // The checked-out branch may have been pushed without our hook, and so without its sketch.
    let mut tips = Vec::new();
    if let Some(branch) = repo.refs().branch()?
        && let Some(commit) = repo.refs().read_ref(&format!("refs/remotes/{code}/{branch}"))?
        && repo.remotes().decisions_remote().is_some_and(|usual| usual == remote)
    {
        tips.push(Tip { branch: Some(branch), commit });
    }
    let may_publish =
        repo.config().setting(&settings::REMOTE).is_none_or(|chosen| chosen == remote);
    Ok(Synced {
        fetched,
        published: may_publish.then(|| publish(store, remote, &tips, manner)).transpose()?,
    })
}

/// Whether code may have come from the remote without its decisions: before `init`, or by a
/// fetch such as `git pull origin main`, which ignores the configured refspecs.
pub fn is_behind(store: &Store) -> bool {
    let Some(remote) = remote(&store.git) else { return false };
    let modified = |path: std::path::PathBuf| path.metadata().and_then(|file| file.modified()).ok();
    let (ours, path) =
        (modified(store.folder().join("fetched")), store.git.git_dir().join("FETCH_HEAD"));
    let follows =
        store.git.config().all(&format!("remote.{remote}.fetch")).contains(&refspec(&remote));
    let Some(theirs) = modified(path.clone()) else { return ours.is_none() };
    if theirs <= ours.unwrap_or(SystemTime::UNIX_EPOCH) {
        return false;
    }
    let fetched = String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    let used_refspecs = follows
        && fetched.contains("\tnot-for-merge\t")
        && store.git.remotes().code_remote() == Some(remote);
    !(used_refspecs || fetched.contains("'refs/snowball/"))
}
