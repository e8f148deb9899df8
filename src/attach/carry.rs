//! Carries links whose commits are not in a history to the commits that hold their change.
//!
//! This is the one mechanism for every kind of rewrite. This file picks the pairs of a link and
//! a commit that have not been examined before, and [`Judge`] decides each.

use foldhash::HashSet;
use miette::Result;

use super::judge::Judge;
use super::orphans::{Candidates, Orphans, is_orphan};
use super::subject::Subject;
use super::{Hints, branches};
use crate::git::{Commit, Difference, Repo, TreeChange};
use crate::model::{Link, Mechanism, Oid, Record};
use crate::store::{Cache, Examined, Holder, LinkRef, Store, View};

/// Up to this many new commits are looked up in the cache. More are held against a loaded index.
const FEW: usize = 24;
/// How long before a commit its rewrite may seem to have been made, by a wrong clock.
const CLOCK_SKEW: i64 = 24 * 60 * 60;

/// Returns how many links were carried into the history of `tip`.
pub fn to(store: &Store, tip: Oid, hints: &Hints) -> Result<usize> {
    let cache = store.cache()?;
    let now = || {
        Ok::<_, miette::Report>(Examined {
            tip,
            links: cache.last_link()?,
            branches: cache.last_branch()?,
        })
    };
    if hints.rewritten.is_empty() && store.examined_near(tip)? == Some(now()?) {
        return Ok(0);
    }
    let _lock = (!store.is_read_only()?).then(|| store.lock()).transpose()?;
    let (before, view) = (store.examined_near(tip)?, store.view(Some(tip))?);
    let mut carried = Vec::new();
    if view.lacks_any() {
        let difference = before
            .map(|before| store.git.graph().difference(&[before.tip], &[tip]))
            .transpose()?
            .unwrap_or_default();
        if difference.gained.len() < difference.lost.len() {
            hold_if_abandoned(store, &difference.lost)?;
        }
        let mut judge = Judge::new(store, &view, hints)?;
        cache.reading(|| examine(store, &view, (tip, before), &difference, &mut judge))?;
        carried = judge.carried;
    }
    let count = carried.len();
    keep(store, carried)?;
    keep(store, inherited(store)?)?;
    store.cache()?;
    store.set_examined(now()?)?;
    Ok(count)
}

fn examine(
    store: &Store,
    view: &View,
    (tip, before): (Oid, Option<Examined>),
    difference: &Difference,
    judge: &mut Judge<'_>,
) -> Result<()> {
    let (repo, cache) = (&store.git, store.cache()?);
    let mut gained = difference.gained.clone();
    for &(_, new) in &judge.hints.rewritten {
        // A post-commit hook examined it before git said what it replaced.
        if judge.hints.amended && new == tip && !gained.contains(&new) {
            gained.push(new);
        }
    }
    if gained.len() <= FEW {
        for &id in gained.iter().rev() {
            let subject = Subject::read(repo, id)?;
            judge.examine(&subject, Orphans::near(cache, view, &subject)?.candidates(&subject))?;
        }
    } else {
        scan(store, &unplaced(cache, view, cache.links_after(0)?)?, &gained, judge)?;
    }

    let mut late = cache.links_after(before.map_or(0, |before| before.links))?;
    for branch in before
        .map(|before| cache.branches_after(before.branches))
        .transpose()?
        .into_iter()
        .flatten()
    {
        for commit in branch.commits {
            late.extend(cache.links_on(commit)?);
        }
    }
    // A branch that merged its own squash had both, so the two were never compared.
    if difference
        .lost
        .iter()
        .any(|&id| repo.objects().commit(id).is_ok_and(|commit| commit.parents.len() > 1))
    {
        for &commit in &difference.lost {
            late.extend(cache.links_on(commit)?);
        }
    }
    let mut late = unplaced(cache, view, late)?;
    late.retain(|link| !judge.carried.iter().any(|carried| carried.record == link.record));
    // What builds on the tip was not rewritten into its history. Asking spares a scan of a day's commits.
    if late.len() <= FEW {
        late.retain(|link| !repo.graph().is_ancestor(tip, link.commit).unwrap_or(false));
    }
    let Some(since) = late.iter().map(|link| link.order.0.saturating_sub(CLOCK_SKEW)).min() else {
        return Ok(());
    };
    let (done, mut earlier): (HashSet<_>, _) = (gained.into_iter().collect(), Vec::new());
    let boundary = repo.objects().shallow_boundary()?;
    repo.graph().walk_since(&[tip], since, |id, time| {
        earlier.extend(
            Some(id).filter(|id| (time >= since || boundary.contains(id)) && !done.contains(id)),
        );
        true
    })?;
    scan(store, &late, &earlier, judge)
}

/// The orphans among the links whose record has not been carried into this history yet.
fn unplaced(cache: &Cache, view: &View, mut links: Vec<LinkRef>) -> Result<Vec<LinkRef>> {
    links.retain(|link| is_orphan(link, view));
    links.sort_by_key(|link| link.number);
    links.dedup_by_key(|link| link.number);
    let mut unplaced = Vec::new();
    for link in links {
        let arrived =
            |other: &LinkRef| other.holder != Holder::File && view.counts(other) && other.carried;
        if !cache.links_of(link.record)?.iter().any(arrived) {
            unplaced.push(link);
        }
    }
    Ok(unplaced)
}

/// Holds links against many commits, reading only the commits that touch their files.
fn scan(
    store: &Store,
    links: &[LinkRef],
    newest_first: &[Oid],
    judge: &mut Judge<'_>,
) -> Result<()> {
    const AT_ONCE: usize = 1024;
    if links.is_empty() {
        return Ok(());
    }
    let mut orphans = Orphans::of(store.cache()?, links)?;
    let list = |repo: &Repo, orphans: &Orphans, id: Oid| {
        let commit = repo.objects().commit(id)?;
        let is_worth_it = commit.parents.len() < 2 || orphans.has_stamp_of(&commit);
        let files = if is_worth_it { repo.diffs().changed_files(&commit)? } else { Vec::new() };
        Ok((commit, files))
    };
    let read = |repo: &Repo, orphans: &Orphans, (commit, files): &(Commit, Vec<TreeChange>)| {
        let (id, stamped) = (commit.id, orphans.has_stamp_of(commit));
        if repo.objects().shallow_boundary()?.contains(&id) {
            let subject =
                Subject::new(commit.clone(), repo.diffs().read_changes_of(id, files.clone())?);
            return Ok(Some((subject, Candidates { links: links.to_vec(), branches: Vec::new() })));
        }
        let likely: Vec<_> =
            files.iter().filter(|file| stamped || orphans.may_be_in(file)).cloned().collect();
        if !stamped && likely.is_empty() {
            return Ok(None);
        }
        let is_all = likely.len() == files.len();
        let mut subject = Subject::new(commit.clone(), repo.diffs().read_changes_of(id, likely)?);
        if orphans.candidates(&subject).is_empty() {
            return Ok(None);
        }
        if !is_all {
            subject =
                Subject::new(subject.commit, repo.diffs().read_changes_of(id, files.clone())?);
        }
        let candidates = orphans.candidates(&subject);
        Ok(Some((subject, candidates)))
    };
    for chunk in newest_first.rchunks(AT_ONCE) {
        let listed = store.git.in_parallel(chunk, |repo, &id| list(repo, &orphans, id))?;
        listed.iter().rev().for_each(|(_, files)| orphans.follow_renames(files));
        let found = store.git.in_parallel(&listed, |repo, listed| read(repo, &orphans, listed))?;
        for (subject, candidates) in found.into_iter().rev().flatten() {
            judge.examine(&subject, candidates)?;
        }
    }
    Ok(())
}

/// Sketches commits that a reset or a rebase left behind, in case they come back as one.
fn hold_if_abandoned(store: &Store, newest_first: &[Oid]) -> Result<()> {
    let [tip, _, ..] = newest_first else { return Ok(()) };
    for prefix in ["refs/heads/", "refs/remotes/"] {
        if store.git.refs().refs_under(prefix)?.iter().any(|(_, id)| id == tip) {
            return Ok(());
        }
    }
    branches::hold(store, &newest_first.iter().rev().copied().collect::<Vec<_>>())
}

/// Links for new wordings, on the commits that the old wording was carried to without them.
fn inherited(store: &Store) -> Result<Vec<Link>> {
    let (cache, mut links) = (store.cache()?, Vec::new());
    for (number, wording) in cache.carried_without_new_wording()? {
        let link = cache.link(number)?;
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
fn keep(store: &Store, links: Vec<Link>) -> Result<()> {
    let (boundary, read_only) = (store.git.objects().shallow_boundary()?, store.is_read_only()?);
    let (held, stored): (Vec<_>, Vec<_>) =
        links.into_iter().partition(|link| read_only || boundary.contains(&link.commit));
    if !held.is_empty() {
        store.hold_links(held)?;
    }
    store.append(stored.into_iter().map(Into::into).collect::<Vec<_>>())
}
