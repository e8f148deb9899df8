//! The one kind of push that is stopped: one that would itself send private decisions.

use miette::Result;

use super::accepted::{code_peers, known_tips};
use super::outgoing::outgoing;
use super::push::PrePush;
use crate::git::settings;
use crate::store::{BACKUP_REF, LEDGER_REF, NOTES_REF, STOCK_NOTES_REF, Store, shared_ref};
use crate::text::count;

/// Whether the push sends any of our refs, under whatever name, as `--mirror` does.
pub fn carries_our_refs(store: &Store, push: &PrePush) -> Result<bool> {
    let ours = store.git.refs().refs_under("refs/snowball/")?;
    let is_ours = |object| ours.iter().any(|&(_, tip)| tip == object);
    Ok(push.refs.iter().any(|pushed| is_ours(pushed.object)) || carries_stock_notes(store, push)?)
}

fn carries_stock_notes(store: &Store, push: &PrePush) -> Result<bool> {
    Ok(push.refs.iter().any(|pushed| pushed.name == STOCK_NOTES_REF) && store.has_stock_notes()?)
}

/// Why a push that [`carries_our_refs`] must not go, and how to go on.
pub fn reason_to_stop(store: &Store, push: &PrePush) -> Result<Option<String>> {
    let repo = &store.git;
    if carries_stock_notes(store, push)? {
        store.link_notes_alias()?;
        return Ok(Some(format!(
            "it would send {STOCK_NOTES_REF}, which may have the notes of unpushed commits too. \
             That ref is now out of the way, so push again"
        )));
    }
    let way_round = "or add --no-verify to send everything";
    if let Some(chosen) = repo.config().setting(&settings::REMOTE)
        && push.peer_of(store, &chosen)?.is_none()
    {
        return Ok(Some(format!(
            "it would send refs/snowball/*, and snowball.remote keeps decisions away from there. \
             Push with --all and --tags, {way_round}"
        )));
    }
    let Some(private) = private_text(store, push)? else { return Ok(None) };
    Ok(Some(format!(
        "it would send refs/snowball/*, with {private}. \
         Push with --all and --tags, which publishes the decisions of what is sent, {way_round}"
    )))
}

/// What the push has of ours that publishing would not send now.
fn private_text(store: &Store, push: &PrePush) -> Result<Option<String>> {
    let refs = store.git.refs();
    let sends = |name: &str| -> Result<bool> {
        let tip = refs.read_ref(name)?;
        Ok(push.refs.iter().any(|pushed| Some(pushed.object) == tip))
    };
    if !sends(LEDGER_REF)? && !sends(NOTES_REF)? && !sends(BACKUP_REF)? {
        return Ok(None);
    }
    store.absorb()?;
    let remotes = store.git.remotes();
    let Some(remote) = remotes.decisions_remote() else {
        return Ok(Some("decisions that no remote has".to_owned()));
    };
    let peer = match push.peer_of(store, &remote)? {
        Some(peer) => peer,
        None => remotes.fetch_peer(&remote),
    };
    // The commits of this very push do not count, since the remote may yet refuse them.
    let mut tips = Vec::new();
    for code in code_peers(store, &peer)? {
        tips.extend(known_tips(store, &code)?);
    }
    let withheld = outgoing(store, &peer, refs.read_ref(&shared_ref(&peer))?, &tips)?.withheld;
    if withheld > 0 {
        return Ok(Some(count(withheld, "unpublished decision")));
    }
    if store.has_notes_by_hand(refs.read_ref(NOTES_REF)?)? {
        return Ok(Some("text that was added to the notes by hand".to_owned()));
    }
    Ok(None)
}
