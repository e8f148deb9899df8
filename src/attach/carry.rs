//! Carries links whose commits are not in a history to the commits that hold their change.
//!
//! This is the one mechanism for every kind of rewrite. Each orphan is held against each commit
//! that is not among its ancestors. This file picks the commits of the pairs that have not been
//! examined yet, and [`RewriteMatcher`] examines them, oldest first.

use indexmap::IndexSet;
use miette::Result;

use super::candidates::open_ones;
use super::commit_diff::CommitDiff;
use super::matcher::RewriteMatcher;
use super::placed::Placements;
use super::scope::{KnownAncestors, Scope};
use super::{Hints, branches};
use crate::git::{Difference, Repo};
use crate::model::{Link, Mechanism, Oid, Record};
use crate::store::{Cache, Examined, LinkRef, Reachable, Store};

/// Up to this many commits are simply read. For more, it pays to work out which can be skipped.
const FEW: usize = 24;
/// How many commits' changes are in memory at once.
const AT_ONCE: usize = 256;

/// Returns how many links were carried into the history of `tip`.
pub fn to(store: &Store, tip: Oid, hints: &Hints) -> Result<usize> {
    let cache = store.cache()?;
    let now = || -> Result<_> {
        Ok(Examined { tip, links: cache.last_link()?, branches: cache.last_branch()? })
    };
    if hints.rewritten.is_empty() && store.examined_near(tip)? == Some(now()?) {
        return Ok(0);
    }
    let _lock = if store.is_read_only()? { None } else { Some(store.lock()?) };
    let before = store.examined_near(tip)?;
    let reachable = store.reachable(Some(tip))?;
    let mut carried = Vec::new();
    if reachable.lacks_any() {
        carried = examine(store, tip, before, &reachable, hints)?;
    }
    let count = carried.len();
    save(store, carried)?;
    save(store, links_for_new_wordings(store)?)?;
    store.cache()?;
    store.set_examined(now()?)?;
    Ok(count)
}

fn examine(
    store: &Store,
    tip: Oid,
    before: Option<Examined>,
    reachable: &Reachable,
    hints: &Hints,
) -> Result<Vec<Link>> {
    let repo = &store.git;
    let cache = store.cache()?;
    let mut placements = Placements::new(cache, reachable);
    let mut difference = Difference::default();
    if let Some(before) = before {
        difference = repo.graph().difference(&[before.tip], &[tip])?;
    }
    let mut new_orphans = cache.reading(|| new_links(cache, before, &difference.lost))?;
    new_orphans.retain(|link| placements.is_orphan(link));
    store.index_orphans(&new_orphans)?;
    let new_orphans = cache.reading(|| open_ones(&mut placements, new_orphans))?;
    branches::save_abandoned(store, tip, &new_orphans)?;

    cache.reading(|| {
        let mut commits = difference.gained;
        let gained = commits.len();
        let mut hidden = before.map(|before| before.tip);
        if !new_orphans.is_empty() {
            hidden = common_ancestor(repo, cache, &new_orphans, hidden)?;
            let mut all: IndexSet<_> = commits.into_iter().collect();
            all.extend(repo.graph().only_in(&[tip], hidden.as_slice())?);
            commits = all.into_iter().collect();
        }
        // A post-commit hook examined it before git said what it replaced.
        if hints.amended_into(tip).is_some() && !commits.contains(&tip) {
            commits.insert(0, tip);
        }
        let mut scope = None;
        if commits.len() > FEW {
            let hidden = hidden.as_slice();
            scope = Some(Scope::new(repo, tip, &commits, gained, hidden, &mut placements)?);
        }
        let scope = scope.as_ref();
        let mut matcher = RewriteMatcher::new(repo, placements, hints);
        for chunk in commits.rchunks(AT_ONCE) {
            let diffs = repo.in_parallel(chunk, |repo, &id| read(repo, id, scope))?;
            for diff in diffs.into_iter().rev().flatten() {
                matcher.examine(&diff, &|orphan| {
                    scope.is_none_or(|it| it.admits(diff.commit.id, orphan))
                })?;
            }
        }
        Ok(matcher.carried)
    })
}

/// The links that may have become orphans, or have more known of them, since an examination.
fn new_links(cache: &Cache, before: Option<Examined>, lost: &[Oid]) -> Result<Vec<LinkRef>> {
    let Some(before) = before else { return cache.all_links() };
    let mut links = cache.links_after(before.links)?;
    let branches = cache.branches_after(before.branches)?;
    for &commit in branches.iter().flat_map(|branch| &branch.commits).chain(lost) {
        links.extend(cache.links_on(commit)?);
    }
    Ok(links)
}

/// A commit that all the orphans, and another commit, are known to descend from.
fn common_ancestor(
    repo: &Repo,
    cache: &Cache,
    orphans: &[LinkRef],
    other: Option<Oid>,
) -> Result<Option<Oid>> {
    let mut known = KnownAncestors::default();
    let mut ancestors: IndexSet<_> = other.into_iter().collect();
    for orphan in orphans {
        let Some(ancestor) = known.of(repo, cache, orphan.commit)? else { return Ok(None) };
        ancestors.insert(ancestor);
    }
    repo.graph().common_ancestor(&Vec::from_iter(ancestors))
}

fn read(repo: &Repo, id: Oid, scope: Option<&Scope>) -> Result<Option<CommitDiff>> {
    if let Some(scope) = scope
        && !scope.may_hold_any(repo, &repo.objects().commit(id)?)?
    {
        return Ok(None);
    }
    CommitDiff::read(repo, id).map(Some)
}

/// Links for new wordings, on the commits that the old wording was carried to without them.
fn links_for_new_wordings(store: &Store) -> Result<Vec<Link>> {
    let cache = store.cache()?;
    let mut links = Vec::new();
    for (row, wording) in cache.carried_without_new_wording()? {
        let link = cache.link(row)?;
        // An edited ADR is reworded only from the commit that edits it.
        let is_edit = |record: &Record| {
            record.replaces == Some(link.record) && record.source.mechanism != Mechanism::Adr
        };
        if cache.ledger_record(wording)?.is_some_and(|record| is_edit(&record)) {
            links.push(Link { record: wording, overrides: Vec::new(), ..link });
        }
    }
    Ok(links)
}

/// A shallow clone's boundary only seems to add every line, so its links stay out of the ledger.
fn save(store: &Store, links: Vec<Link>) -> Result<()> {
    let boundary = store.git.objects().shallow_boundary()?;
    let is_read_only = store.is_read_only()?;
    let (cached, stored): (Vec<_>, Vec<_>) =
        links.into_iter().partition(|link| is_read_only || boundary.contains(&link.commit));
    if !cached.is_empty() {
        store.cache_links(cached)?;
    }
    store.append(stored.into_iter().map(Into::into).collect::<Vec<_>>())
}
