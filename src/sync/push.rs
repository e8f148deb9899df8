//! Publishing with the user's push, once the remote has accepted its code.
//!
//! `pre-push` tells what is being sent, and where. That it arrived is learned from the
//! remote-tracking ref that git then moves, or else by asking the remote.

use std::time::Duration;

use foldhash::HashSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::accepted::{BRANCHES_AND_TAGS, ask, is_tracked, known_tips};
use super::publish::{Delivery, Offer, has_anything, publish};
use super::sketches::BranchTip;
use crate::git::{Manner, Peer};
use crate::model::{Id, Oid};
use crate::os::process::{self, Process};
use crate::store::Store;
use crate::{attach, materialize};

/// A push of more branches than this is a mirror's, and does not wait for each to be examined.
const MOST_EXAMINED_BRANCHES: usize = 8;

/// What git tells the `pre-push` hook.
pub struct PrePush {
    /// The remote's name, or an address.
    pub(super) destination: String,
    pub(super) url: String,
    /// Without deletions.
    pub(super) refs: Vec<PushedRef>,
    /// The `git push`, if that is what runs the hook.
    pub process: Option<Process>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PushedRef {
    /// Its full name on the remote.
    pub name: String,
    pub object: Oid,
    /// What the remote had there.
    previous: Option<Oid>,
    /// The ref that git moves if the remote accepts it.
    tracking: Option<String>,
}

/// A push to one address of the remote whose pushes count.
#[derive(Serialize, Deserialize)]
pub struct Push {
    pub process: u32,
    address: Id,
    refs: Vec<PushedRef>,
}

/// What is left to do when the `pre-push` hook ends.
pub enum Next {
    Nothing,
    /// No code is being sent, so [`after_push`] need not wait.
    PublishNow(Push),
    /// Git will not call us again, so another process has to [`follow_push`].
    Follow(Push),
}

#[derive(Default)]
pub struct Shared {
    pub deliveries: Vec<Delivery>,
    /// How many decisions of the pushed branch have no file yet.
    pub unfiled: usize,
}

impl PrePush {
    pub fn read(arguments: &[String], input: &str) -> Self {
        let parse = |line: &str| {
            // The local name comes first, and may be any revision, spaces included.
            let mut words = line.rsplit(' ');
            let id = |word: &str| word.parse().ok().filter(|id: &Oid| !id.is_null());
            let previous = id(words.next()?);
            let name = words.next()?;
            Some(PushedRef::new(name, id(words.next()?)?, previous))
        };
        Self {
            destination: arguments.first().cloned().unwrap_or_default(),
            url: arguments.get(1).cloned().unwrap_or_default(),
            refs: input.lines().filter_map(parse).collect(),
            process: process::ancestors().find(is_push),
        }
    }

    /// The repository that is being pushed to, if it is one of this remote's.
    pub(super) fn peer_of(&self, store: &Store, remote: &str) -> Result<Option<Peer>> {
        Ok(peers_of(store, remote)?.into_iter().find(|peer| peer.is_at(&self.url)))
    }
}

/// Those that it is pushed to, and last the one that it is fetched from, which may be among them.
fn peers_of(store: &Store, remote: &str) -> Result<Vec<Peer>> {
    let mut peers = store.git.remotes().push_peers(remote)?;
    peers.push(store.git.remotes().fetch_peer(remote).apart());
    Ok(peers)
}

fn is_push(process: &Process) -> bool {
    process.name() == "git-push"
        || (process.is_git() && process.arguments.iter().any(|word| word == "push"))
}

/// Git tells a hook nothing of `--dry-run`, so the push's own command line is read.
fn is_dry_run(push: &Process) -> bool {
    push.arguments.iter().any(|word| {
        if let Some(long) = word.strip_prefix("--") {
            return long.len() >= 2 && "dry-run".starts_with(long);
        }
        // What follows `-o` is its value.
        let flags = word.strip_prefix('-').and_then(|short| short.split('o').next());
        flags.is_some_and(|flags| flags.contains('n'))
    })
}

/// Prepares for a push. `listen` arranges for [`after_push`] to be called when git moves a ref,
/// and says whether it could.
pub fn before_push(
    store: &Store,
    call: PrePush,
    listen: impl FnOnce(&Push) -> Result<bool>,
) -> Result<Next> {
    let remotes = store.git.remotes();
    let (Some(_), Some(code)) = (remotes.decisions_remote(), remotes.code_remote()) else {
        return Ok(Next::Nothing);
    };
    let Some(peer) = call.peer_of(store, &code)? else { return Ok(Next::Nothing) };
    if call.process.as_ref().is_some_and(is_dry_run) {
        return Ok(Next::Nothing);
    }
    if !peer.is_named() && call.destination == code {
        store.note_pushed_elsewhere(&code)?;
    }
    let push = match &call.process {
        Some(git) if !call.refs.is_empty() => {
            Push::new(store, git, &peer, &call.destination, call.refs)
        }
        // A client with a git library of its own cannot be followed, so its decisions go next time.
        _ => {
            return Ok(Next::PublishNow(Push {
                process: 0,
                address: peer.address(),
                refs: Vec::new(),
            }));
        }
    };
    if push.refs.iter().any(|pushed| pushed.tracking.is_some())
        && listen(&push).inspect_err(|error| store.log(error)).unwrap_or(false)
    {
        return Ok(Next::Nothing);
    }
    if store.ledger_tip()?.is_none() && store.pending()?.is_empty() {
        return Ok(Next::Nothing);
    }
    Ok(Next::Follow(push))
}

impl Push {
    /// `remote` is the name that git was given, whose refspecs say which refs it will move.
    pub(super) fn new(
        store: &Store,
        git: &Process,
        peer: &Peer,
        remote: &str,
        mut refs: Vec<PushedRef>,
    ) -> Self {
        let names: Vec<&str> = refs.iter().map(|pushed| pushed.name.as_str()).collect();
        let mut tracking = store.git.remotes().tracking_refs(remote, &names);
        for pushed in &mut refs {
            pushed.tracking = tracking.remove(&pushed.name);
        }
        Self { process: git.id, address: peer.address(), refs }
    }

    /// Returns when git has ended.
    pub fn wait(&self) {
        let began = std::time::Instant::now();
        while process::is_running(self.process) {
            let pause = began.elapsed() / 20;
            std::thread::sleep(pause.clamp(Duration::from_millis(2), Duration::from_millis(250)));
        }
    }
}

/// Publishes for a push that is waiting for us. `moved` is what git has told the
/// `reference-transaction` hook.
pub fn after_push(store: &Store, push: &Push, moved: &str, manner: Manner) -> Result<Shared> {
    share(store, push, moved, Peer::clone, manner)
}

/// Publishes for a push that has ended, beside whatever git commands the user runs next.
pub fn follow_push(store: &Store, push: &Push, manner: Manner) -> Result<Shared> {
    let _turn = super::fetch::background_turn(store)?;
    share(store, push, "", Peer::apart, manner)
}

/// `reach` gives the way in which a repository's decisions are fetched and pushed.
fn share(
    store: &Store,
    push: &Push,
    moved: &str,
    reach: fn(&Peer) -> Peer,
    manner: Manner,
) -> Result<Shared> {
    let remotes = store.git.remotes();
    let (Some(remote), Some(code)) = (remotes.decisions_remote(), remotes.code_remote()) else {
        return Ok(Shared::default());
    };
    let peers = peers_of(store, &code)?;
    let Some(pushed_to) = peers.iter().find(|peer| peer.address() == push.address) else {
        return Ok(Shared::default());
    };
    // Git moves the same ref whichever of a remote's addresses has the commit.
    let has_one_address = peers.len() == 2;
    let mut confirmed: Vec<&PushedRef> = Vec::new();
    if has_one_address {
        confirmed.extend(push.refs.iter().filter(|pushed| pushed.is_among(moved)));
    }
    store.note_accepted(pushed_to, &objects(&confirmed))?;
    store.absorb()?;
    if store.ledger_tip()?.is_none() {
        return Ok(Shared::default());
    }
    let targets = if remote == code {
        vec![pushed_to.clone()]
    } else {
        remotes.push_peers(&super::chosen_remote(&store.git, Some(remote))?)?
    };

    let Some(offer) = what_was_accepted(store, push, pushed_to, &targets, confirmed, manner)?
    else {
        return Ok(Shared::default());
    };
    let mut shared = Shared::default();
    for target in &targets {
        let outcome = publish(store, &reach(target), &offer, manner);
        shared.deliveries.push(Delivery { to: target.label(), outcome });
    }
    if let Some(branch) = offer.branches.first()
        && shared.deliveries.iter().all(|delivery| delivery.outcome.is_ok())
    {
        let name = format!("refs/heads/{}", branch.name);
        let previous =
            push.refs.iter().find(|pushed| pushed.name == name).and_then(|it| it.previous);
        shared.unfiled = materialize::behind(store, branch.commit, previous).unwrap_or(0);
    }
    Ok(shared)
}

/// `None` if the remote took none of the push. Where `confirmed` leaves that open, the remote is
/// asked, unless the answer could make no difference to `targets`.
fn what_was_accepted<'a>(
    store: &Store,
    push: &'a Push,
    pushed_to: &Peer,
    targets: &[Peer],
    confirmed: Vec<&'a PushedRef>,
    manner: Manner,
) -> Result<Option<Offer>> {
    let all: Vec<&PushedRef> = push.refs.iter().collect();
    let mut hoped_for = offer(store, pushed_to, &all)?;
    for branch in hoped_for.branches.iter().take(MOST_EXAMINED_BRANCHES) {
        attach::carry_to(store, branch.commit)?;
    }
    let mut is_unsure = confirmed.len() < all.len();
    if all.is_empty() && !tracks_every_branch(store, pushed_to)? {
        // An earlier push may have gone unheard, and have left no trace here.
        hoped_for.tips.extend(store.git.refs().head()?);
        is_unsure = true;
    }
    let mut accepted = confirmed;
    let mut advertised = HashSet::default();
    if is_unsure && is_worth_asking(store, targets, &hoped_for)? {
        // A forge may list a ref for each review too, which is needed only after a push for one.
        let is_code =
            |name: &str| name.starts_with("refs/heads/") || name.starts_with("refs/tags/");
        let flags =
            if all.iter().all(|pushed| is_code(&pushed.name)) { BRANCHES_AND_TAGS } else { &[] };
        advertised = ask(store, pushed_to, flags, manner)?;
        advertised.extend(objects(&accepted));
        accepted =
            all.iter().copied().filter(|pushed| advertised.contains(&pushed.object)).collect();
        store.note_accepted(pushed_to, &objects(&accepted))?;
    }
    if accepted.is_empty() && !all.is_empty() {
        return Ok(None);
    }
    let mut offer = offer(store, pushed_to, &accepted)?;
    offer.tips.extend(advertised);
    Ok(Some(offer))
}

impl PushedRef {
    pub(super) fn new(name: &str, object: Oid, previous: Option<Oid>) -> Self {
        Self { name: name.to_owned(), object, previous, tracking: None }
    }

    /// Whether the lines of a ref transaction, `OLD NEW NAME`, show that the remote has this.
    fn is_among(&self, moved: &str) -> bool {
        let Some(tracking) = &self.tracking else { return false };
        let end = format!(" {} {tracking}", self.object);
        moved.lines().any(|line| line.ends_with(&end))
    }
}

fn objects(refs: &[&PushedRef]) -> Vec<Oid> {
    refs.iter().map(|pushed| pushed.object).collect()
}

/// What may go if the peer has these refs, beside what it is known to have.
fn offer(store: &Store, peer: &Peer, refs: &[&PushedRef]) -> Result<Offer> {
    let mut offer = Offer { tips: known_tips(store, peer)?, ..Offer::default() };
    for pushed in refs {
        offer.tips.push(pushed.object);
        if let Some(name) = pushed.name.strip_prefix("refs/heads/") {
            offer.branches.push(BranchTip { name: name.to_owned(), commit: pushed.object });
        }
    }
    Ok(offer)
}

fn tracks_every_branch(store: &Store, peer: &Peer) -> Result<bool> {
    let tracking = store.git.remotes().tracking_refs(&peer.remote, &["refs/heads/any"]);
    let has_refspec = !tracking.is_empty();
    Ok(has_refspec && is_tracked(store, peer)?)
}

fn is_worth_asking(store: &Store, targets: &[Peer], hoped_for: &Offer) -> Result<bool> {
    for target in targets {
        if has_anything(store, target, hoped_for)? {
            return Ok(true);
        }
    }
    Ok(false)
}
