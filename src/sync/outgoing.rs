//! Which of the ledger's entries may go to a remote.

use foldhash::{HashMap, HashSet};
use miette::Result;

use crate::git::TreeChange;
use crate::model::entry::{Stored, owner_of, record_path};
use crate::model::{Entry, Id, Link, Oid, Origin};
use crate::store::{Store, is_erased, shared_ref, tracking_ref};

/// What a remote's ledger lacks and may have, and what it has and must lose.
#[derive(Default)]
pub struct Outgoing {
    pub entries: Vec<(Stored, Oid)>,
    pub erased: Vec<String>,
}

/// The tips of the code that a remote is known to have.
pub fn remote_tips(store: &Store, remote: &str) -> Result<Vec<Oid>> {
    let repo = &store.git;
    let code = repo.code_remote().filter(|_| repo.decisions_remote().as_deref() == Some(remote));
    let prefix = format!("refs/remotes/{}/", code.as_deref().unwrap_or(remote));
    Ok(repo.refs_under(&prefix)?.into_iter().map(|(_, tip)| tip).collect())
}

/// `tips` are the commits that the remote has, or is being sent.
pub fn outgoing(
    store: &Store,
    remote: &str,
    theirs: Option<Oid>,
    tips: &[Oid],
) -> Result<Outgoing> {
    let (repo, cache) = (&store.git, store.cache()?);
    let (changes, forgotten) =
        (store.ledger_changes(theirs, store.ledger_tip()?)?, cache.forgotten()?);
    let erased =
        changes.iter().filter(|change| change.new.is_none() && is_erased(&change.path, &forgotten));
    let erased = erased.map(|change| change.path.clone()).collect();
    let lacking = store.entries(
        &changes
            .into_iter()
            .filter(|change| !is_erased(&change.path, &forgotten))
            .collect::<Vec<_>>(),
    )?;

    // What the remote once had may always go back, which refills a wiped one.
    let shared = repo.read_ref(&shared_ref(remote))?;
    let once: HashSet<_> = store
        .ledger_changes(theirs, shared)?
        .into_iter()
        .filter_map(|change| change.new.map(|_| change.path))
        .collect();
    let shared = store.tree(shared)?;
    let was_shared = |id: Id| {
        Ok::<_, miette::Report>(
            shared.map(|tree| repo.entry(tree, &record_path(id))).transpose()?.flatten().is_some(),
        )
    };

    let links = || {
        lacking.iter().filter_map(|(stored, _)| {
            if let Entry::Link(link) = &stored.entry { Some((stored, &**link)) } else { None }
        })
    };
    let there = repo
        .reachable(tips, &links().map(|(_, link)| (link.commit, link.time)).collect::<Vec<_>>())?;
    let mut public = HashMap::<Id, bool>::default();
    for (stored, link) in links() {
        let is_barred = || {
            Ok::<_, miette::Report>(
                !cache.links_of(link.record)?.iter().any(|known| known.id == stored.id),
            )
        };
        if once.contains(&stored.path())
            || (there.contains(&link.commit) && link.origin != Origin::Content && !is_barred()?)
        {
            public.insert(link.record, true);
        }
    }
    let mut is_public = |id: Id| -> Result<bool> {
        if !public.contains_key(&id) {
            // A new wording of a public record is public.
            let mut wordings =
                std::iter::successors(Some(id), |&id| cache.ledger_record(id).ok()??.replaces)
                    .take(64);
            public.insert(
                id,
                wordings
                    .try_fold(false, |any, id| Ok::<_, miette::Report>(any || was_shared(id)?))?,
            );
        }
        Ok(public[&id])
    };

    let mut chosen = HashSet::default();
    for (stored, link) in links() {
        if once.contains(&stored.path())
            || (is_public(link.record)?
                && (there.contains(&link.commit) || rewords_a_shared_link(store, link, shared)?))
        {
            chosen.extend([stored.id, link.record]);
        }
    }
    let mut entries = Vec::new();
    for (stored, blob) in &lacking {
        let goes = match &stored.entry {
            Entry::Forget { .. } => true,
            Entry::Detach(detach) => {
                let is_there =
                    there.contains(&detach.commit) || is_on_remote(store, detach.commit, tips)?;
                is_there && (chosen.contains(&detach.record) || was_shared(detach.record)?)
            }
            _ => chosen.contains(&stored.id),
        };
        if goes || once.contains(&stored.path()) {
            entries.push((stored.clone(), *blob));
        }
    }
    Ok(Outgoing { entries, erased })
}

fn is_on_remote(store: &Store, commit: Oid, tips: &[Oid]) -> Result<bool> {
    // A commit that this clone lacks cannot be its unpushed work.
    let Some(commit) = store.git.try_commit(commit)? else { return Ok(true) };
    Ok(!store.git.reachable(tips, &[(commit.id, commit.committed)])?.is_empty())
}

/// Whether the link's earlier wording was published on the same commit, which a squash has since removed.
fn rewords_a_shared_link(store: &Store, link: &Link, shared: Option<Oid>) -> Result<bool> {
    let (Some(tree), Some(earlier)) =
        (shared, store.cache()?.ledger_record(link.record)?.and_then(|record| record.replaces))
    else {
        return Ok(false);
    };
    let twin = Stored::from(Link { record: earlier, ..link.clone() });
    Ok(store.git.entry(tree, &twin.path())?.is_some())
}

/// The records in the ledger that the remote was not seen to have.
pub fn unpushed(store: &Store) -> Result<Vec<Id>> {
    let Some(remote) = super::remote(&store.git) else { return Ok(Vec::new()) };
    let changes = store.ledger_changes(
        store.git.read_ref(&tracking_ref(&remote, "decisions"))?,
        store.ledger_tip()?,
    )?;
    let is_new_record =
        |change: &&TreeChange| change.old.is_none() && change.path.ends_with(".record");
    Ok(changes.iter().filter(is_new_record).filter_map(|change| owner_of(&change.path)).collect())
}
