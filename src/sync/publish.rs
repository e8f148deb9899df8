//! Publishing builds on the remote's tip, so that no local history ever travels.

use std::time::Duration;

use foldhash::HashSet;
use miette::Result;

use super::outgoing::{About, Outgoing, outgoing, remote_tips};
use super::{Manner, SyncError};
use crate::attach::sketch_branch;
use crate::git::{Pushed, RefUpdate};
use crate::model::entry::{Stored, link_path};
use crate::model::{Entry, Id, Oid};
use crate::store::{LEDGER_REF, NOTES_REF, Store, tracking_ref};

/// A branch or tag that the remote has, or is being sent.
#[derive(Clone, Debug)]
pub struct Tip {
    /// The branch's short name on the remote.
    pub branch: Option<String>,
    pub commit: Oid,
}

/// Publishes what may go, retrying lost races. Returns how many records were new to the remote.
///
/// With nothing to send, it opens no connection.
pub fn publish(store: &Store, remote: &str, pushed: &[Tip], manner: Manner) -> Result<usize> {
    const MOST_ATTEMPTS: u32 = 64;
    let (peer, mut tips) =
        (&store.git.remotes().push_peer(remote), remote_tips(store, remote, manner)?);
    tips.extend(pushed.iter().map(|tip| tip.commit));
    let remote_refs = || {
        Ok::<_, miette::Report>((
            store.git.refs().read_ref(&tracking_ref(peer, "decisions"))?,
            store.git.refs().read_ref(&tracking_ref(peer, "notes"))?,
        ))
    };
    let (mut attempt, mut unexplained) = (0, 0);
    loop {
        store.absorb()?;
        let theirs = remote_refs()?;
        let going = outgoing(store, peer, theirs.0, &tips)?;
        let sketches = sketches(store, remote, pushed, &going, theirs.0)?;
        if going.entries.is_empty()
            && going.erased.is_empty()
            && sketches.is_empty()
            && theirs.0.is_some() == theirs.1.is_some()
        {
            return Ok(0);
        }
        let updates = build(store, theirs, &going, &sketches)?;
        let Pushed::Rejected(reason) = store.git.remotes().push(remote, &updates, manner)? else {
            for update in updates {
                store.set_tracking(
                    peer,
                    update.name.trim_start_matches("refs/snowball/"),
                    update.new,
                )?;
            }
            store.absorb()?;
            return Ok(going.entries.iter().filter(|entry| entry.about == About::Record).count());
        };
        attempt += 1;
        // At random, so that those who lost together do not try again together.
        let jitter = u64::from(Id::random().as_bytes()[0]);
        std::thread::sleep(Duration::from_micros(jitter * 150 * u64::from(attempt.min(8) - 1)));
        super::fetch(store, peer, manner)?;
        // A remote that has not moved refused by policy, unless the winner still held its lock.
        unexplained = if remote_refs()? == theirs { unexplained + 1 } else { 0 };
        let may_be_a_race = ["lock", "update ref", "transaction", "old value", "already exists"]
            .iter()
            .any(|word| reason.contains(word));
        if attempt == MOST_ATTEMPTS || unexplained > if may_be_a_race { 5 } else { 0 } {
            return Err(SyncError::Refused { remote: remote.to_owned(), reason }.into());
        }
    }
}

/// The remote's next ledger and notes. Erasing starts both histories afresh, under a lease.
fn build(
    store: &Store,
    (ledger, notes): (Option<Oid>, Option<Oid>),
    going: &Outgoing,
    sketches: &[Stored],
) -> Result<Vec<RefUpdate>> {
    let (repo, erasing) = (&store.git, !going.erased.is_empty());
    let mut batch = repo.objects().batch();
    let mut edits: Vec<_> =
        going.entries.iter().map(|entry| (entry.path.clone(), Some(entry.blob))).collect();
    for sketch in sketches {
        edits.push((sketch.path(), Some(batch.blob(sketch.bytes.clone())?)));
    }
    edits.extend(going.erased.iter().map(|path| (path.clone(), None)));
    let tree = batch.tree(store.tree(ledger)?, &edits)?;
    let new_ledger = batch.save(tree, ledger.filter(|_| !erasing), "Publish entries")?.commit;

    let mut commits = if erasing { store.noted_commits(notes)? } else { Vec::new() };
    for entry in &going.entries {
        match entry.about {
            About::Link { commit, .. } => commits.push(commit),
            About::Detach { record, .. } => commits.extend(store.cache()?.commits_ever(record)?),
            _ => {}
        }
    }
    if notes.is_none() {
        commits.extend(store.cache()?.links_after(0)?.iter().map(|link| link.commit));
    }
    let sent: HashSet<_> = going.entries.iter().map(|entry| entry.id).collect();
    let mut batch = repo.objects().batch();
    let is_published = |link: &crate::store::LinkRef| {
        Ok(sent.contains(&link.id)
            || repo.objects().entry(tree, &link_path(link.record, link.id))?.is_some())
    };
    let notes_tree = store.notes_tree(&mut batch, notes, commits, is_published)?;
    let mut updates =
        vec![RefUpdate { name: LEDGER_REF, new: new_ledger, lease: ledger.filter(|_| erasing) }];
    if erasing || Some(notes_tree) != store.tree(notes)? {
        let new = batch.save(notes_tree, notes.filter(|_| !erasing), "Publish notes")?.commit;
        updates.push(RefUpdate { name: NOTES_REF, new, lease: notes.filter(|_| erasing) });
    }
    Ok(updates)
}

/// Sketches of the pushed branches that have public decisions, for knowing their squashes.
fn sketches(
    store: &Store,
    remote: &str,
    pushed: &[Tip],
    going: &Outgoing,
    theirs: Option<Oid>,
) -> Result<Vec<Stored>> {
    let repo = &store.git;
    let code = repo.remotes().code_remote().unwrap_or_else(|| remote.to_owned());
    let (defaults, prefix) =
        (repo.refs().default_branch_names(Some(&code))?, format!("refs/remotes/{code}/"));
    let known = repo.refs().refs_under(&prefix)?;
    let theirs = store.tree(theirs)?;
    let is_sent = |path: &str| {
        Ok::<_, miette::Report>(
            theirs.map(|tree| repo.objects().entry(tree, path)).transpose()?.flatten().is_some(),
        )
    };
    let mut sketches = Vec::<Stored>::new();
    for Tip { branch, commit } in pushed {
        let Some(branch) = branch.as_ref().filter(|branch| !defaults.contains(branch)) else {
            continue;
        };
        let tips = |keep: &dyn Fn(&str) -> bool| -> Vec<_> {
            known
                .iter()
                .filter(|(name, _)| keep(&name[prefix.len()..]))
                .map(|&(_, tip)| tip)
                .collect()
        };
        // A stacked branch is squashed either together with the one below it, or after it.
        let mut ranges = Vec::new();
        for bases in [
            tips(&|name| defaults.iter().any(|default| default == name)),
            tips(&|name| name != branch),
        ] {
            ranges.extend(repo.graph().commits_beyond(
                *commit,
                &bases,
                crate::attach::MOST_SKETCHED_COMMITS,
            )?);
        }
        ranges.dedup();
        for commits in ranges {
            let mut is_public = false;
            for &commit in &commits {
                for link in store.cache()?.links_on(commit)? {
                    is_public = is_public
                        || going.entries.iter().any(|entry| entry.id == link.id)
                        || is_sent(&link_path(link.record, link.id))?;
                }
            }
            let Some(sketch) =
                is_public.then(|| sketch_branch(store, &commits)).transpose()?.flatten()
            else {
                continue;
            };
            let sketch = Stored::from(Entry::Branch(sketch.into()));
            if !is_sent(&sketch.path())? {
                sketches.push(sketch);
            }
        }
    }
    Ok(sketches)
}
