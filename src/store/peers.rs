//! What is known of each remote. A remote's name may come to stand for another repository, and
//! what the old one had says nothing of the new one.

use std::path::PathBuf;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::git::Repo;
use crate::model::{Id, Oid};
use crate::os::files;

pub const SHARED_REFS: &str = "refs/snowball/shared/";
pub const TRACKING_REFS: &str = "refs/snowball/remotes/";

/// Where a fetch puts the peer's `decisions` or `notes`.
pub fn tracking_ref(peer: &str, name: &str) -> String {
    format!("{TRACKING_REFS}{peer}/{name}")
}

/// Holds all that the repository at the peer's address was ever seen to have.
pub fn shared_ref(repo: &Repo, peer: &str) -> String {
    format!("{SHARED_REFS}{}", address(repo, peer))
}

/// A hash, because an address may hold a password.
fn address(repo: &Repo, peer: &str) -> Id {
    Id::of(repo.remotes().peer_url(peer).unwrap_or_default().as_bytes())
}

#[derive(Serialize, Deserialize)]
pub struct Peer {
    address: Id,
    /// The address changed, so git's remote-tracking branches may be those of the old one.
    pub moved: bool,
    /// The latest commits that were pushed there. Their branches may be gone since.
    pub pushed: Vec<Oid>,
}

impl Store {
    fn peer_path(&self, peer: &str) -> PathBuf {
        self.folder().join("remotes").join(Id::of(peer.as_bytes()).short())
    }

    /// What is known of a peer. If its address has changed, its tracking refs are dropped first.
    pub fn peer(&self, name: &str) -> Result<Peer> {
        let address = address(&self.git, name);
        let known = files::read(&self.peer_path(name))?
            .and_then(|bytes| serde_json::from_slice::<Peer>(&bytes).ok());
        let peer = match known {
            Some(known) if known.address == address => return Ok(known),
            known => Peer { address, moved: known.is_some(), pushed: Vec::new() },
        };
        if !self.is_read_only()? {
            let _lock = self.lock()?;
            if peer.moved {
                self.drop_tracking(name)?;
            }
            self.save_peer(name, &peer)?;
        }
        Ok(peer)
    }

    pub fn save_peer(&self, name: &str, peer: &Peer) -> Result<()> {
        files::replace(&self.peer_path(name), &serde_json::to_vec(peer).expect("plain data"))
    }

    pub fn note_pushed(&self, name: &str, tips: &[Oid]) -> Result<()> {
        const KEPT: usize = 64;
        let mut peer = self.peer(name)?;
        peer.pushed = tips.iter().chain(&peer.pushed).copied().take(KEPT).collect();
        if tips.is_empty() { Ok(()) } else { self.save_peer(name, &peer) }
    }

    /// Removes the locks that a killed fetch left on a peer's tracking refs.
    pub fn clear_tracking_locks(&self, peer: &str) -> Result<()> {
        ["decisions", "notes"]
            .into_iter()
            .try_for_each(|name| self.git.refs().clear_stale_lock(&tracking_ref(peer, name)))
    }

    /// Notes what a push has left on the peer.
    pub fn set_tracking(&self, peer: &str, name: &str, tip: Oid) -> Result<()> {
        let (_lock, name) = (self.lock()?, tracking_ref(peer, name));
        match self.git.refs().read_ref(&name)? {
            Some(known) if known == tip => Ok(()),
            known => self.git.refs().move_ref(&name, known, tip),
        }
    }
}
