//! Sharing decisions with one remote.

mod accepted;
mod erasing;
mod exchange;
mod fetch;
mod forget;
mod guard;
mod jj;
mod outgoing;
mod publish;
mod push;
mod sketches;

use miette::{Diagnostic, Result};
use thiserror::Error;

pub use crate::git::Manner;
pub use exchange::{Synced, sync};
pub use fetch::{fetch, fetch_in_background, is_behind, missing_refs_hint, refspec, upstream_hint};
pub use forget::{Remains, erase_on_remote};
pub use guard::{carries_our_refs, reason_to_stop};
pub use jj::{JjCommand, jj_command};
pub use outgoing::{is_withheld, unpushed};
pub use publish::{Delivery, Published};
pub use push::{Next, PrePush, Push, Shared, after_push, before_push, follow_push};

use crate::git::Repo;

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
        "meet the rule that it names, have it allow pushes to refs/snowball/*, \
         or set `snowball.remote` to a remote that does"
    ))]
    Refused { remote: String, reason: String },
    #[error("others published to {remote} first, {losses} times in a row")]
    #[diagnostic(help("run the command again"))]
    Outraced { remote: String, losses: u32 },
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
