//! `git snowball sync`: fetching and publishing by hand.

use miette::Result;

use super::accepted::{BRANCHES_AND_TAGS, ask, code_peers, is_tracked, known_tips};
use super::fetch::fetch;
use super::outgoing::unpushed;
use super::publish::{Delivery, Offer, Published, publish};
use super::sketches::BranchTip;
use crate::attach::{self, Hints};
use crate::git::{Manner, Peer, settings};
use crate::model::entry::owner_of;
use crate::store::{Erasure, Store};

/// What went each way.
pub struct Synced {
    /// How many records arrived.
    pub fetched: usize,
    pub erasures: Vec<Erasure>,
    /// One for each address of the remote. None if the settings keep decisions away from it.
    pub deliveries: Vec<Delivery>,
}

/// Fetches, carries links to the remote's default branch, and publishes.
pub fn sync(store: &Store, remote: &str, manner: Manner) -> Result<Synced> {
    let repo = &store.git;
    let before = store.ledger_tip()?;
    let source = repo.remotes().fetch_peer(remote);
    fetch(store, &source, manner)?;
    attach::catch_up(store, &Hints::default())?;
    let code = repo.remotes().code_remote().unwrap_or_else(|| remote.to_owned());
    for name in repo.refs().default_branch_names(Some(&code))? {
        if let Some(tip) = repo.refs().read_ref(&format!("refs/remotes/{code}/{name}"))? {
            attach::carry_to(store, tip)?;
        }
    }

    let mut synced = Synced { fetched: 0, erasures: Vec::new(), deliveries: Vec::new() };
    if repo.config().setting(&settings::REMOTE).is_none_or(|chosen| chosen == remote) {
        for peer in repo.remotes().push_peers(remote)? {
            let outcome = deliver(store, &peer, manner);
            synced.deliveries.push(Delivery { to: peer.label(), outcome });
        }
        // Erasing by another of its addresses leaves our first copy behind.
        if store.has_erased_records(&source)? {
            fetch(store, &source, manner)?;
        }
    }
    for file in store.ledger_changes(before, store.ledger_tip()?)? {
        let (None, Some(id)) = (file.old, owner_of(&file.path)) else { continue };
        if file.path.ends_with(".record") {
            synced.fetched += 1;
        } else if file.path.ends_with(".forget") {
            synced.erasures.extend(store.erasure(id)?);
        }
    }
    Ok(synced)
}

fn deliver(store: &Store, peer: &Peer, manner: Manner) -> Result<Published> {
    if !peer.is_named() {
        fetch(store, peer, manner)?;
    }
    let refs = store.git.refs();
    let mut offer = Offer::default();
    for code in code_peers(store, peer)? {
        offer.tips.extend(known_tips(store, &code)?);
        // A tag, or a branch of a single-branch clone, is pushed without a remote-tracking ref.
        if !is_tracked(store, &code)? || !unpushed(store)?.is_empty() {
            offer.tips.extend(ask(store, &code, BRANCHES_AND_TAGS, manner)?);
        }
        // The checked-out branch may have been pushed without our hook, and so without its sketch.
        if let Some(name) = refs.branch()? {
            let tracking = refs.read_ref(&format!("refs/remotes/{}/{name}", code.remote))?;
            let pushed = tracking.or(refs.head()?).filter(|tip| offer.tips.contains(tip));
            offer.branches.extend(pushed.map(|commit| BranchTip { name, commit }));
        }
    }
    publish(store, peer, &offer, manner)
}
