//! Which commits a repository has accepted. Only their decisions may be published.

use foldhash::HashSet;
use miette::Result;

use crate::git::{Manner, Peer};
use crate::model::Oid;
use crate::store::Store;

/// What `git ls-remote` needs to list the code that a repository has.
pub const BRANCHES_AND_TAGS: &[&str] = &["--heads", "--tags"];

/// The repositories whose commits count for the decisions that go to `peer`: itself, or those of
/// `snowball.codeRemote`.
pub fn code_peers(store: &Store, peer: &Peer) -> Result<Vec<Peer>> {
    let remotes = store.git.remotes();
    let is_chosen = remotes.decisions_remote().as_ref() == Some(&peer.remote);
    match remotes.code_remote() {
        Some(code) if is_chosen && code != peer.remote => remotes.push_peers(&code),
        _ => Ok(vec![peer.clone()]),
    }
}

/// Whether the remote-tracking branches are this repository's. Git keeps one set for all of a
/// remote's addresses, past and present.
pub fn is_tracked(store: &Store, peer: &Peer) -> Result<bool> {
    Ok(peer.is_named() && !store.has_moved(peer)?)
}

fn tracking_tips(store: &Store, peer: &Peer) -> Result<Vec<Oid>> {
    let branches = store.git.refs().refs_under(&format!("refs/remotes/{}/", peer.remote))?;
    Ok(branches.into_iter().map(|(_, tip)| tip).collect())
}

/// The tips that the repository is known to have, or to have had, without asking it.
pub fn known_tips(store: &Store, peer: &Peer) -> Result<Vec<Oid>> {
    let mut tips = store.accepted(peer)?;
    if is_tracked(store, peer)? {
        tips.extend(tracking_tips(store, peer)?);
    }
    Ok(tips)
}

/// The tips that the repository says it has. `flags` go to `git ls-remote`.
pub fn ask(store: &Store, peer: &Peer, flags: &[&str], manner: Manner) -> Result<HashSet<Oid>> {
    let advertised = store.git.remotes().advertised(peer, flags, manner)?;
    let tips: HashSet<Oid> = advertised.into_iter().map(|(_, tip)| tip).collect();
    if peer.is_named()
        && store.has_moved(peer)?
        && tracking_tips(store, peer)?.iter().all(|tip| tips.contains(tip))
    {
        store.note_settled(peer)?;
    }
    Ok(tips)
}
