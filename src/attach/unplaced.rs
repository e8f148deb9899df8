//! Records that have lost their place, so that none is dropped in silence.

use foldhash::{HashMap, HashSet};
use miette::Result;

use crate::model::{Id, Oid};
use crate::store::Store;

/// The records that are on no commit of any branch, and pending on no branch that exists.
pub fn unplaced(store: &Store) -> Result<Vec<Id>> {
    let (repo, cache) = (&store.git, store.cache()?);
    let mut tips: Vec<_> = repo.refs().head()?.into_iter().collect();
    for prefix in ["refs/heads/", "refs/remotes/"] {
        tips.extend(repo.refs().refs_under(prefix)?.into_iter().map(|(_, tip)| tip));
    }
    let mut adrift = elsewhere(store, repo.refs().head()?)?;
    // On an older branch, a squash that the default branch has may not have been looked at yet.
    if let Some((_, default)) = repo.refs().default_branch()?.filter(|_| !adrift.is_empty()) {
        super::carry_to(store, default)?;
        adrift = elsewhere(store, repo.refs().head()?)?;
    }
    let living =
        repo.graph().reachable(&tips, &adrift.values().flatten().copied().collect::<Vec<_>>())?;
    adrift.retain(|_, commits| !commits.iter().any(|commit| living.contains(commit)));

    let mut ids = Vec::new();
    for id in adrift.into_keys().collect::<std::collections::BTreeSet<_>>() {
        if !cache.is_reworded(id)? {
            ids.push(id);
        }
    }
    let here: HashSet<_> = store.pending_here()?.iter().map(|pending| pending.id).collect();
    for pending in store
        .pending()?
        .into_iter()
        .filter(|pending| !pending.attached && !here.contains(&pending.id))
    {
        let home = pending
            .branch
            .as_ref()
            .map(|branch| repo.refs().read_ref(&format!("refs/heads/{branch}")));
        if home.transpose()?.flatten().is_none() || pending.has_new_namesake(repo)? {
            ids.push(pending.id);
        }
    }
    Ok(ids)
}

/// The commits of each record that does not count at `tip`.
fn elsewhere(store: &Store, tip: Option<Oid>) -> Result<HashMap<Id, Vec<Oid>>> {
    let history = store.reachable(tip)?;
    let cache = store.cache()?;
    cache.reading(|| {
        let mut records = HashMap::<_, Vec<_>>::default();
        for link in cache.links_outside(&history)? {
            if !cache.links_of(link.record)?.iter().any(|other| history.counts(other)) {
                records.entry(link.record).or_default().push(link.commit);
            }
        }
        Ok(records)
    })
}
