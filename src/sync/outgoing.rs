//! Which of the ledger's entries may go to a remote.

use foldhash::HashSet;
use miette::Result;

use crate::git::{Manner, TreeChange};
use crate::model::entry::{link_path, owner_of, record_path};
use crate::model::{Entry, Id, Oid, Origin};
use crate::store::{SHARED_REFS, Store, is_erased, shared_ref, tracking_ref};

/// What a remote's ledger lacks and may have, and what it has and must lose.
#[derive(Default)]
pub struct Outgoing {
    pub entries: Vec<Lacking>,
    pub erased: Vec<String>,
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
    Link { record: Id, commit: Oid, time: i64, origin: Origin },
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
                Entry::Link(link) => About::Link {
                    record: link.record,
                    commit: link.commit,
                    time: link.time,
                    origin: link.origin,
                },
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

/// The tips of the code that a remote is known to have, or to have had.
pub fn remote_tips(store: &Store, remote: &str, manner: Manner) -> Result<Vec<Oid>> {
    let repo = &store.git;
    let code = repo
        .remotes()
        .code_remote()
        .filter(|_| repo.remotes().decisions_remote().as_deref() == Some(remote));
    let code = code.as_deref().unwrap_or(remote);
    let mut tips: Vec<_> = repo
        .refs()
        .refs_under(&format!("refs/remotes/{code}/"))?
        .into_iter()
        .map(|(_, tip)| tip)
        .collect();
    let name = repo.remotes().push_peer(code);
    let mut peer = store.peer(&name)?;
    // Remote-tracking branches may then be another repository's. A hook does without asking.
    if peer.moved || name != code {
        let advertised = matches!(manner, Manner::Interactive)
            .then(|| repo.remotes().advertised(&name, manner))
            .transpose()?;
        if advertised
            .as_ref()
            .is_some_and(|advertised| tips.iter().all(|tip| advertised.contains(tip)))
        {
            peer.moved = false;
            store.save_peer(&name, &peer)?;
        }
        tips = advertised.unwrap_or_default();
    }
    Ok([tips, peer.pushed].concat())
}

/// `tips` are the commits that the remote has, or is being sent.
pub fn outgoing(store: &Store, peer: &str, theirs: Option<Oid>, tips: &[Oid]) -> Result<Outgoing> {
    let (repo, cache) = (&store.git, store.cache()?);
    let (changes, forgotten) =
        (store.ledger_changes(theirs, store.ledger_tip()?)?, cache.forgotten()?);
    let erased =
        changes.iter().filter(|change| change.new.is_none() && is_erased(&change.path, &forgotten));
    let erased = erased.map(|change| change.path.clone()).collect();
    let mut entries = lacking(
        store,
        &changes
            .into_iter()
            .filter(|change| !is_erased(&change.path, &forgotten))
            .collect::<Vec<_>>(),
    )?;

    // What the remote once had may always go back, which refills a wiped one.
    let shared = repo.refs().read_ref(&shared_ref(repo, peer))?;
    let once = store
        .ledger_changes(theirs, shared)?
        .into_iter()
        .filter_map(|change| change.new.map(|_| change.path));
    let (once, shared): (HashSet<_>, _) = (once.collect(), store.tree(shared)?);
    let anywhere = shared_trees(store)?;

    let mut commits = Vec::new();
    for entry in &entries {
        match entry.about {
            About::Link { commit, time, .. } => commits.push((commit, time)),
            About::Detach { commit, .. } => commits
                .extend(repo.objects().try_commit(commit)?.map(|found| (commit, found.committed))),
            _ => {}
        }
    }
    let there = repo.graph().reachable(tips, &commits)?;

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
    entries.retain(|entry| {
        entry.about == About::Forget || chosen.contains(&entry.id) || once.contains(&entry.path)
    });
    Ok(Outgoing { entries, erased })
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

/// The records in the ledger that the remote was not seen to have.
pub fn unpushed(store: &Store) -> Result<Vec<Id>> {
    let Some(remote) = super::remote(&store.git) else { return Ok(Vec::new()) };
    let changes = store.ledger_changes(
        store
            .git
            .refs()
            .read_ref(&tracking_ref(&store.git.remotes().push_peer(&remote), "decisions"))?,
        store.ledger_tip()?,
    )?;
    let is_new_record =
        |change: &&TreeChange| change.old.is_none() && change.path.ends_with(".record");
    let (cache, mut ids) = (store.cache()?, Vec::new());
    for id in changes.iter().filter(is_new_record).filter_map(|change| owner_of(&change.path)) {
        ids.extend((!cache.is_reworded(id)?).then_some(id));
    }
    Ok(ids)
}

/// Whether a record is in HEAD's history only by links that can never make it public.
pub fn is_withheld(store: &Store, record: Id) -> Result<bool> {
    if was_shared(store, &shared_trees(store)?, record)? {
        return Ok(false);
    }
    let (cache, view) = (store.cache()?, store.view(store.git.refs().head()?)?);
    let mut here = cache.links_of(record)?.into_iter().filter(|link| view.counts(link));
    here.try_fold(true, |all, link| Ok(all && cache.link(link.number)?.origin == Origin::Content))
}
