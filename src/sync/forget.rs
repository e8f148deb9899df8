//! Erasing on the remote what has been erased here, and finding out what remains.

use miette::Result;

use super::fetch::fetch;
use super::publish::{Offer, publish};
use crate::git::{Manner, Peer};
use crate::store::{LEDGER_REF, NOTES_REF, Store};

/// What one address of the remote still has of the erased records.
pub enum Remains {
    Nothing,
    /// It took the tombstones, and refused a forced push for this reason.
    History(String),
    /// Refs of ours that a push of all refs left there, and that nothing keeps up to date.
    Copies(Vec<String>),
    /// Decisions are fetched from there, and pushed elsewhere.
    NotPushedTo,
    /// It could not be reached, or refused the tombstones too.
    Everything(miette::Report),
}

/// Erases at every address of the remote, whatever happens at the others.
pub fn erase_on_remote(
    store: &Store,
    remote: &str,
    manner: Manner,
) -> Result<Vec<(String, Remains)>> {
    let remotes = store.git.remotes();
    let peers = remotes.push_peers(remote)?;
    let mut found = Vec::new();
    for peer in &peers {
        let remains = erase_at(store, peer, manner);
        for remains in remains.unwrap_or_else(|error| vec![Remains::Everything(error)]) {
            found.push((peer.label(), remains));
        }
    }
    let source = remotes.fetch_peer(remote);
    if peers.iter().all(|peer| peer.address() != source.address()) {
        // Usually the same repository by another protocol, which then has nothing left.
        let label = source.apart().label();
        match fetch(store, &source, manner).and_then(|()| store.has_erased_records(&source)) {
            Ok(false) => {}
            Ok(true) => found.push((label, Remains::NotPushedTo)),
            Err(error) => found.push((label, Remains::Everything(error))),
        }
    }
    Ok(found)
}

fn erase_at(store: &Store, peer: &Peer, manner: Manner) -> Result<Vec<Remains>> {
    let remotes = store.git.remotes();
    fetch(store, peer, manner)?;
    let offer = Offer { clears_history: true, ..Offer::default() };
    let mut remains = Vec::new();
    if let Some(reason) = publish(store, peer, &offer, manner)?.kept_history {
        remains.push(Remains::History(reason));
    }
    let names = remotes.advertised(peer, &["--refs"], manner)?.into_iter().map(|(name, _)| name);
    let copies: Vec<String> = names.filter(|name| is_copy(name)).collect();
    if !copies.is_empty() {
        remains.push(Remains::Copies(copies));
    }
    if remains.is_empty() {
        remains.push(Remains::Nothing);
    }
    Ok(remains)
}

fn is_copy(name: &str) -> bool {
    let is_ours = name.starts_with("refs/snowball/") || name.ends_with("refs/notes/snowball");
    is_ours && name != LEDGER_REF && name != NOTES_REF
}
