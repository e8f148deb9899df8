//! Publishing builds on the remote's tip, so that no local history ever travels.

use std::time::Instant;

use foldhash::HashSet;
use miette::Result;

use super::SyncError;
use super::erasing::Erasing;
use super::fetch::{fetch, fetch_to_retry};
use super::outgoing::{About, Outgoing, outgoing};
use super::sketches::{BranchTip, sketches};
use crate::git::{Batch, Manner, Peer, RefUpdate, Rejection, Saved};
use crate::model::entry::{Stored, link_path};
use crate::model::{Id, Oid};
use crate::store::{LEDGER_REF, LinkRef, NOTES_REF, Store, shared_ref, tracking_ref};

const MOST_LOSSES: u32 = 256;

/// The code whose decisions may go.
#[derive(Clone, Default)]
pub struct Offer {
    /// Commits that the remote has accepted, with their history.
    pub tips: Vec<Oid>,
    /// The branches to sketch.
    pub branches: Vec<BranchTip>,
    /// See that the remote's history has no erased record, even if its tip has none.
    pub clears_history: bool,
}

#[derive(Default)]
pub struct Published {
    /// How many records were new to the remote.
    pub records: usize,
    /// Why the remote's history still has erased records: its reason for refusing a forced push.
    pub kept_history: Option<String>,
}

/// How publishing to one address went.
pub struct Delivery {
    pub to: String,
    pub outcome: Result<Published>,
}

/// Publishes what may go, retrying lost races. With nothing to send, it opens no connection.
pub fn publish(store: &Store, peer: &Peer, offer: &Offer, manner: Manner) -> Result<Published> {
    store.absorb_from(peer)?;
    if !peer.is_named() && Theirs::read(store, peer)?.ledger.is_none() {
        // The user's own fetches tell us nothing of this address.
        if !has_anything(store, peer, offer)? {
            return Ok(Published::default());
        }
        fetch(store, peer, manner)?;
    }
    let mut erasing = Erasing::new(offer.clears_history);
    let mut records = 0;
    let mut losses = 0;
    let mut unexplained = 0;
    let mut began = Instant::now();
    loop {
        let plan = Plan::make(store, peer, Theirs::read(store, peer)?, offer)?;
        let erases = !plan.going.erased.is_empty();
        // Someone else's erasure is worth no connection of a hook's own.
        let may_help = !plan.is_empty() || matches!(manner, Manner::Interactive);
        let replaces_history =
            erasing.replaces_history(store, plan.theirs.ledger, erases, may_help)?;
        if plan.is_empty() && !replaces_history {
            break;
        }
        let Err(rejection) = plan.send(store, peer, replaces_history, manner)? else {
            records += plan.records();
            if erases && !replaces_history {
                // The history is still to be replaced.
                continue;
            }
            break;
        };

        // At random, so that those who lost together do not try again together, and by the length
        // of an attempt, so that a slow network or a large ledger spreads them as widely.
        // Until an erasure is out, its text is there for anyone to fetch, so that does not wait.
        if !erases || unexplained > 0 {
            let chance = f64::from(Id::random().as_bytes()[0]) / 256.0;
            std::thread::sleep(began.elapsed().mul_f64(chance * f64::from(losses.min(3))));
        }
        began = Instant::now();
        losses += 1;
        fetch_to_retry(store, peer, manner)?;
        // A remote that has not moved refused by policy, unless the winner still held its lock.
        unexplained = if Theirs::read(store, peer)? == plan.theirs { unexplained + 1 } else { 0 };
        let is_refusal = unexplained > if may_be_a_race(&rejection) { 5 } else { 0 };
        if is_refusal && replaces_history {
            erasing.was_refused(rejection.to_string());
            unexplained = 0;
        } else if is_refusal {
            let reason = rejection.to_string();
            return Err(SyncError::Refused { remote: peer.label(), reason }.into());
        } else if losses >= MOST_LOSSES {
            return Err(SyncError::Outraced { remote: peer.label(), losses }.into());
        } else if replaces_history {
            erasing.lost_a_race();
        }
    }
    store.absorb_from(peer)?;
    Ok(Published { records, kept_history: erasing.kept_history() })
}

/// Whether the offer has anything that the peer was never seen to have. Opens no connection.
pub fn has_anything(store: &Store, peer: &Peer, offer: &Offer) -> Result<bool> {
    let seen = store.git.refs().read_ref(&shared_ref(peer))?;
    Ok(!Plan::make(store, peer, Theirs { ledger: seen, notes: seen }, offer)?.is_empty())
}

fn may_be_a_race(rejection: &Rejection) -> bool {
    let signs = ["lock", "update ref", "transaction", "old value", "already exists"];
    signs.iter().any(|sign| rejection.status.contains(sign))
}

/// The peer's refs, as they were last seen.
#[derive(Clone, Copy, PartialEq)]
struct Theirs {
    ledger: Option<Oid>,
    notes: Option<Oid>,
}

impl Theirs {
    fn read(store: &Store, peer: &Peer) -> Result<Self> {
        let refs = store.git.refs();
        Ok(Self {
            ledger: refs.read_ref(&tracking_ref(peer, LEDGER_REF))?,
            notes: refs.read_ref(&tracking_ref(peer, NOTES_REF))?,
        })
    }
}

/// One attempt's changes to the peer's refs.
struct Plan {
    theirs: Theirs,
    going: Outgoing,
    sketches: Vec<Stored>,
}

impl Plan {
    fn make(store: &Store, peer: &Peer, theirs: Theirs, offer: &Offer) -> Result<Self> {
        let going = outgoing(store, peer, theirs.ledger, &offer.tips)?;
        let tree = store.tree(theirs.ledger)?;
        let mut missing = Vec::new();
        for sketch in sketches(store, &offer.branches, will_have(store, tree, &going))? {
            if !has_file(store, tree, &sketch.path())? {
                missing.push(sketch);
            }
        }
        Ok(Self { theirs, going, sketches: missing })
    }

    fn is_empty(&self) -> bool {
        self.going.entries.is_empty()
            && self.going.erased.is_empty()
            && self.sketches.is_empty()
            && self.theirs.ledger.is_some() == self.theirs.notes.is_some()
    }

    fn records(&self) -> usize {
        self.going.entries.iter().filter(|entry| entry.about == About::Record).count()
    }

    /// Pushes the next ledger and notes: on top of the peer's, or in their place under a lease.
    fn send(
        &self,
        store: &Store,
        peer: &Peer,
        replaces_history: bool,
        manner: Manner,
    ) -> Result<Result<(), Rejection>> {
        let mut updates = Vec::new();
        let mut commits: Vec<Saved<'_>> = Vec::new();
        let mut ledger = store.git.objects().batch();
        let ledger_tree = self.ledger_tree(store, &mut ledger)?;
        let mut notes = store.git.objects().batch();
        let notes_tree = self.notes_tree(store, &mut notes, replaces_history)?;
        // The subjects are in the form that push rules most often ask for.
        for (name, old, batch, tree, subject) in [
            (LEDGER_REF, self.theirs.ledger, ledger, ledger_tree, "chore: publish decisions"),
            (NOTES_REF, self.theirs.notes, notes, notes_tree, "chore: publish decision notes"),
        ] {
            if !replaces_history && Some(tree) == store.tree(old)? {
                continue;
            }
            let parent = if replaces_history { None } else { old };
            let lease = if replaces_history { old } else { None };
            let saved = batch.save_as_user(tree, parent, subject, manner)?;
            updates.push(RefUpdate { name, new: saved.commit, lease });
            commits.push(saved);
        }
        // With no refspec, git would push the user's branch.
        if updates.is_empty() {
            return Ok(Ok(()));
        }
        let pushed = store.git.remotes().push(peer, &updates, manner)?;
        if pushed.is_ok() {
            for (update, saved) in updates.iter().zip(&mut commits) {
                store.set_tracking(peer, update.name, saved)?;
            }
            store.absorb_from(peer)?;
        }
        Ok(pushed)
    }

    fn ledger_tree(&self, store: &Store, batch: &mut Batch<'_>) -> Result<Oid> {
        let mut edits = Vec::new();
        for entry in &self.going.entries {
            edits.push((entry.path.clone(), Some(entry.blob)));
        }
        for sketch in &self.sketches {
            edits.push((sketch.path(), Some(batch.blob(sketch.bytes.clone())?)));
        }
        edits.extend(self.going.erased.iter().map(|path| (path.clone(), None)));
        batch.tree(store.tree(self.theirs.ledger)?, &edits)
    }

    /// Rendered from the entries that the peer will have, and no others.
    fn notes_tree(&self, store: &Store, batch: &mut Batch<'_>, renders_all: bool) -> Result<Oid> {
        let mut commits = self.going.erased_from.clone();
        if renders_all {
            commits.extend(store.noted_commits(self.theirs.notes)?);
        }
        for entry in &self.going.entries {
            match entry.about {
                About::Link { commit, .. } => commits.push(commit),
                About::Detach { record, .. } => {
                    commits.extend(store.cache()?.commits_ever(record)?)
                }
                _ => {}
            }
        }
        if self.theirs.notes.is_none() {
            commits.extend(store.cache()?.all_links()?.iter().map(|link| link.commit));
        }
        let is_published = will_have(store, store.tree(self.theirs.ledger)?, &self.going);
        store.notes_tree(batch, self.theirs.notes, commits, is_published)
    }
}

/// Whether a ledger with this tree has a link, once `going` is added.
fn will_have<'a>(
    store: &'a Store,
    tree: Option<Oid>,
    going: &Outgoing,
) -> impl Fn(&LinkRef) -> Result<bool> + use<'a> {
    let going: HashSet<Id> = going.entries.iter().map(|entry| entry.id).collect();
    move |link| {
        Ok(going.contains(&link.id) || has_file(store, tree, &link_path(link.record, link.id))?)
    }
}

fn has_file(store: &Store, tree: Option<Oid>, path: &str) -> Result<bool> {
    let Some(tree) = tree else { return Ok(false) };
    Ok(store.git.objects().entry(tree, path)?.is_some())
}
