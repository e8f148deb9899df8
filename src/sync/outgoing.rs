//! Which of the ledger's entries may go to a remote.

use foldhash::HashSet;
use miette::Result;

use crate::git::{Peer, TreeChange};
use crate::model::entry::{link_path, owner_of, record_path};
use crate::model::{Entry, Id, Oid, Origin};
use crate::store::{KeptIn, LinkRef, SHARED_REFS, Store, is_erased, shared_ref};

/// What a remote's ledger lacks and may have, and what it has and must lose.
#[derive(Default)]
pub struct Outgoing {
    pub entries: Vec<Lacking>,
    pub erased: Vec<String>,
    /// The commits that lose a link by that.
    pub erased_from: Vec<Oid>,
    /// How many records it lacks and may not have.
    pub withheld: usize,
}

/// An entry that the remote lacks, without its bulk, since a first publication lists them all.
pub struct Lacking {
    pub id: Id,
    pub path: String,
    pub blob: Oid,
    pub about: About,
}

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    Record,
    Link { record: Id, commit: Oid, origin: Origin },
    Detach { record: Id, commit: Oid },
    Branch,
    Forget,
}

fn lacking(store: &Store, changes: &[TreeChange]) -> Result<Vec<Lacking>> {
    let mut lacking = Vec::new();
    for changes in changes.chunks(4096) {
        for (stored, blob) in store.entries(changes)? {
            let about = match &stored.entry {
                Entry::Record(_) => About::Record,
                Entry::Link(link) => {
                    About::Link { record: link.record, commit: link.commit, origin: link.origin }
                }
                Entry::Detach(detach) => {
                    About::Detach { record: detach.record, commit: detach.commit }
                }
                Entry::Branch(_) => About::Branch,
                Entry::Forget { .. } => About::Forget,
            };
            lacking.push(Lacking { id: stored.id, path: stored.path(), blob, about });
        }
    }
    Ok(lacking)
}

/// `theirs` is the peer's ledger, and `tips` are commits that it has accepted.
pub fn outgoing(store: &Store, peer: &Peer, theirs: Option<Oid>, tips: &[Oid]) -> Result<Outgoing> {
    let repo = &store.git;
    let cache = store.cache()?;
    let forgotten = cache.forgotten()?;
    let mut erased = Vec::new();
    let mut changes = Vec::new();
    for change in store.ledger_changes(theirs, store.ledger_tip()?)? {
        if !is_erased(&change.path, &forgotten) {
            changes.push(change);
        } else if change.old.is_some() {
            erased.push(TreeChange { new: change.old, ..change });
        }
    }
    let mut entries = lacking(store, &changes)?;
    let mut erased_from = Vec::new();
    for (stored, _) in store.entries(&erased)? {
        if let Entry::Link(link) = stored.entry {
            erased_from.push(link.commit);
        }
    }
    let erased = erased.into_iter().map(|file| file.path).collect();

    // What the remote once had may always go back, which refills a wiped one.
    let shared = repo.refs().read_ref(&shared_ref(peer))?;
    let once = store.ledger_changes(theirs, shared)?.into_iter();
    let once: HashSet<_> = once.filter(|file| file.new.is_some()).map(|file| file.path).collect();
    let shared = store.tree(shared)?;
    let anywhere = shared_trees(store)?;

    let mut commits = Vec::new();
    for entry in &entries {
        if let About::Link { commit, .. } | About::Detach { commit, .. } = entry.about {
            commits.push(commit);
        }
    }
    let there = repo.remotes().reached_by(tips, &commits)?;

    // Neither a link that was found by content, nor a wording that was taken back, makes a record public.
    let mut public = HashSet::default();
    for entry in &entries {
        if let About::Link { record, commit, origin, .. } = entry.about
            && origin != Origin::Content
            && there.contains(&commit)
            && cache.links_of(record)?.iter().any(|unbarred| unbarred.id == entry.id)
            && !cache.is_reworded(record)?
        {
            public.insert(record);
        }
    }
    let is_public = |record: Id| -> Result<bool> {
        Ok(public.contains(&record) || was_shared(store, &anywhere, record)?)
    };
    // A new wording follows the old one onto commits that a squash has since removed.
    let follows_its_wording = |record: Id, commit: Oid| -> Result<bool> {
        let links =
            earlier_wording(store, record).map(|earlier| cache.links_of(earlier)).transpose()?;
        let mut twins = links.into_iter().flatten().filter(|link| link.commit == commit);
        twins.try_fold(false, |any, link| {
            Ok(any || is_in(store, shared.as_slice(), &link_path(link.record, link.id))?)
        })
    };

    let mut chosen = HashSet::default();
    for entry in &entries {
        match entry.about {
            About::Link { record, commit, .. }
                if (there.contains(&commit) || follows_its_wording(record, commit)?)
                    && is_public(record)? =>
            {
                chosen.extend([entry.id, record]);
            }
            // A commit that this clone lacks cannot be its unpushed work.
            About::Detach { record, commit }
                if (there.contains(&commit) || !repo.objects().has(commit))
                    && is_public(record)? =>
            {
                chosen.insert(entry.id);
            }
            _ => {}
        }
    }
    let records =
        |entries: &[Lacking]| entries.iter().filter(|entry| entry.about == About::Record).count();
    let lacked = records(&entries);
    entries.retain(|entry| {
        entry.about == About::Forget || chosen.contains(&entry.id) || once.contains(&entry.path)
    });
    Ok(Outgoing { withheld: lacked - records(&entries), entries, erased, erased_from })
}

/// The ledgers that remotes have been seen to hold.
fn shared_trees(store: &Store) -> Result<Vec<Oid>> {
    store
        .git
        .refs()
        .refs_under(SHARED_REFS)?
        .into_iter()
        .map(|(_, tip)| store.git.objects().tree_of(tip))
        .collect()
}

fn is_in(store: &Store, trees: &[Oid], path: &str) -> Result<bool> {
    trees
        .iter()
        .try_fold(false, |any, &tree| Ok(any || store.git.objects().entry(tree, path)?.is_some()))
}

fn earlier_wording(store: &Store, id: Id) -> Option<Id> {
    store.cache().ok()?.ledger_record(id).ok()??.replaces
}

/// Whether any of the ledgers has the record, in this wording or an earlier one.
fn was_shared(store: &Store, trees: &[Oid], record: Id) -> Result<bool> {
    let wordings = std::iter::successors(Some(record), |&id| earlier_wording(store, id));
    wordings.take(64).try_fold(false, |any, id| Ok(any || is_in(store, trees, &record_path(id))?))
}

/// The records in the ledger that the remote was not seen to have, at any of its addresses.
pub fn unpushed(store: &Store) -> Result<Vec<Id>> {
    let Some(remote) = super::remote(&store.git) else { return Ok(Vec::new()) };
    let refs = store.git.refs();
    let fetched = refs.read_ref(&shared_ref(&store.git.remotes().fetch_peer(&remote)))?;
    let mut ids = Vec::new();
    for change in store.ledger_changes(fetched, store.ledger_tip()?)? {
        if let (None, Some(id)) = (change.old, owner_of(&change.path))
            && change.path.ends_with(".record")
            && !store.cache()?.is_reworded(id)?
        {
            ids.push(id);
        }
    }
    if ids.is_empty() {
        return Ok(ids);
    }
    let mut pushed = Vec::new();
    for peer in store.git.remotes().push_peers(&remote)? {
        pushed.extend(store.tree(refs.read_ref(&shared_ref(&peer))?)?);
    }
    let mut unpushed = Vec::new();
    for id in ids {
        if !is_in(store, &pushed, &record_path(id))? {
            unpushed.push(id);
        }
    }
    Ok(unpushed)
}

/// Whether a record is in HEAD's history only by links that can never make it public.
pub fn is_withheld(store: &Store, record: Id) -> Result<bool> {
    if was_shared(store, &shared_trees(store)?, record)? {
        return Ok(false);
    }
    let (cache, view) = (store.cache()?, store.reachable(store.git.refs().head()?)?);
    // A decision file is never published from.
    let is_here = |link: &LinkRef| view.counts(link) && link.kept_in != KeptIn::File;
    let mut here = cache.links_of(record)?.into_iter().filter(is_here);
    here.try_fold(true, |all, link| Ok(all && cache.link(link.row)?.origin == Origin::Content))
}
