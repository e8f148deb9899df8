//! What is known of each remote. A remote's name may come to stand for another repository, and
//! what the old one had says nothing of the new one.

use std::path::PathBuf;

use indexmap::IndexSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::{LEDGER_REF, NOTES_REF, Store};
use crate::git::{Peer, Saved};
use crate::model::entry::record_path;
use crate::model::{Id, Oid};
use crate::os::files;

pub const SHARED_REFS: &str = "refs/snowball/shared/";
pub const TRACKING_REFS: &str = "refs/snowball/remotes/";

/// Where a fetch puts the peer's ledger or notes.
pub fn tracking_ref(peer: &Peer, name: &str) -> String {
    format!("{TRACKING_REFS}{}/{}", peer.name(), name.trim_start_matches("refs/snowball/"))
}

/// Holds all that the repository at the peer's address was ever seen to have.
pub fn shared_ref(peer: &Peer) -> String {
    format!("{SHARED_REFS}{}", peer.address())
}

/// The repository that a remote's name stood for when we last looked.
#[derive(Serialize, Deserialize)]
struct Named {
    address: Id,
    /// Git's remote-tracking branches may be those of another address.
    moved: bool,
}

impl Store {
    fn named_path(&self, peer: &Peer) -> PathBuf {
        self.folder().join("remotes").join(Id::of(peer.remote.as_bytes()).short())
    }

    /// Whether the remote's address has changed since its branches were last known to be right.
    /// When that is first seen, what was fetched from the old address is taken in and dropped.
    pub fn has_moved(&self, peer: &Peer) -> Result<bool> {
        let bytes = files::read(&self.named_path(peer))?.unwrap_or_default();
        let moved = match serde_json::from_slice::<Named>(&bytes) {
            Ok(known) if known.address == peer.address() => return Ok(known.moved),
            known => known.is_ok(),
        };
        if !self.is_read_only()? {
            let _lock = self.lock()?;
            if moved {
                self.drop_tracking(peer)?;
            }
            self.save_named(peer, moved)?;
        }
        Ok(moved)
    }

    /// Notes that the remote-tracking branches are those of the present address.
    pub fn note_settled(&self, peer: &Peer) -> Result<()> {
        self.save_named(peer, false)
    }

    /// Notes that a push to another of the remote's addresses moves its remote-tracking branches.
    /// That stays true of them when the address is removed.
    pub fn note_pushed_elsewhere(&self, remote: &str) -> Result<()> {
        let peer = self.git.remotes().fetch_peer(remote);
        if self.has_moved(&peer)? { Ok(()) } else { self.save_named(&peer, true) }
    }

    fn save_named(&self, peer: &Peer, moved: bool) -> Result<()> {
        let named = Named { address: peer.address(), moved };
        files::replace(&self.named_path(peer), &serde_json::to_vec(&named).expect("plain data"))
    }

    fn accepted_path(&self, peer: &Peer) -> PathBuf {
        self.folder().join("remotes").join(format!("{}.accepted", peer.address()))
    }

    /// The latest tips that the repository accepted from us. Their branches may be gone since.
    pub fn accepted(&self, peer: &Peer) -> Result<Vec<Oid>> {
        let bytes = files::read(&self.accepted_path(peer))?.unwrap_or_default();
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub fn note_accepted(&self, peer: &Peer, tips: &[Oid]) -> Result<()> {
        const KEPT: usize = 64;
        if tips.is_empty() {
            return Ok(());
        }
        let mut latest: IndexSet<Oid> = tips.iter().copied().chain(self.accepted(peer)?).collect();
        latest.truncate(KEPT);
        files::replace(&self.accepted_path(peer), &serde_json::to_vec(&latest).expect("plain data"))
    }

    /// Removes the locks that a killed fetch left on a peer's tracking refs.
    pub fn clear_tracking_locks(&self, peer: &Peer) -> Result<()> {
        for name in [LEDGER_REF, NOTES_REF] {
            self.git.refs().clear_stale_lock(&tracking_ref(peer, name))?;
        }
        Ok(())
    }

    /// Notes what a push has left on the peer.
    pub fn set_tracking(&self, peer: &Peer, name: &str, pushed: &mut Saved<'_>) -> Result<()> {
        let _lock = self.lock()?;
        let name = tracking_ref(peer, name);
        pushed.move_ref(&name, self.git.refs().read_ref(&name)?)
    }

    /// Whether the peer's ledger, as it was last fetched, has records that are forgotten here.
    pub fn has_erased_records(&self, peer: &Peer) -> Result<bool> {
        let Some(tip) = self.git.refs().read_ref(&tracking_ref(peer, LEDGER_REF))? else {
            return Ok(false);
        };
        self.holds_erased(tip)
    }

    fn holds_erased(&self, ledger: Oid) -> Result<bool> {
        let tree = self.git.objects().tree_of(ledger)?;
        for id in self.cache()?.forgotten()? {
            if self.git.objects().entry(tree, &record_path(id))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Clears erased records from the copies that no fetch of the user's would ever refresh:
    /// those of single addresses, and the ledgers that remotes were seen to have.
    pub(super) fn erase_in_copies(&self, just_fetched: &Peer) -> Result<()> {
        let refs = self.git.refs();
        for (name, tip) in refs.refs_under(TRACKING_REFS)? {
            if let Some(folder) = name.strip_suffix("/decisions")
                && folder.contains('@')
                && name != tracking_ref(just_fetched, LEDGER_REF)
                && self.holds_erased(tip)?
            {
                refs.delete_ref(&format!("{folder}/notes"))?;
                refs.delete_ref(&name)?;
            }
        }
        for (name, tip) in refs.refs_under(SHARED_REFS)? {
            if self.holds_erased(tip)? {
                self.rewrite(&name, Vec::new(), &self.cache()?.forgotten()?)?;
            }
        }
        Ok(())
    }
}
