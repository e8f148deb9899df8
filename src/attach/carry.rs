//! Carries links whose commits are not in a history to the commits that hold their change.
//!
//! This is the one mechanism for every kind of rewrite. Each orphan is held against each commit
//! that is not among its ancestors. This file picks the commits of the pairs that have not been
//! examined yet, and [`RewriteMatcher`] examines them, oldest first.

use foldhash::HashSet;
use miette::Result;

use super::candidates::open_ones;
use super::commit_diff::{CommitDiff, commit_identity};
use super::matcher::RewriteMatcher;
use super::placed::Placements;
use super::{Hints, branches};
use crate::git::{Difference, Repo, TreeChange};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Link, Mechanism, Oid, Record};
use crate::store::{Cache, Examined, LinkRef, Reachable, Store};
use crate::track::sketch::name_hash;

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
        if !new_orphans.is_empty() {
            let mut ancestors = known_ancestors(repo, cache, &new_orphans)?;
            if let (Some(ancestors), Some(before)) = (&mut ancestors, before) {
                ancestors.push(before.tip);
            }
            let base = repo.graph().common_ancestor(&ancestors.unwrap_or_default())?;
            commits = repo.graph().only_in(&[tip], base.as_slice())?;
        }
        // A post-commit hook examined it before git said what it replaced.
        if hints.amended_into(tip).is_some() && !commits.contains(&tip) {
            commits.insert(0, tip);
        }
        let mut filter = None;
        if commits.len() > FEW {
            filter = Some(Filter::new(repo, tip, &mut placements)?);
        }
        let mut matcher = RewriteMatcher::new(repo, placements, hints);
        for chunk in commits.rchunks(AT_ONCE) {
            let diffs = repo.in_parallel(chunk, |repo, &id| read(repo, id, filter.as_ref()))?;
            for diff in diffs.into_iter().rev().flatten() {
                matcher.examine(&diff)?;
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

/// For each orphan, its commit or an ancestor that this clone has. `None` if one has no such commit.
fn known_ancestors(repo: &Repo, cache: &Cache, orphans: &[LinkRef]) -> Result<Option<Vec<Oid>>> {
    let mut ancestors = Vec::new();
    // Each commit from which the way to a known ancestor has been found.
    let mut solved = HashSet::default();
    'orphans: for orphan in orphans {
        let mut met = indexmap::IndexSet::from([orphan.commit]);
        let mut next = 0;
        while let Some(&commit) = met.get_index(next) {
            if solved.contains(&commit) || repo.objects().has(commit) {
                if solved.insert(commit) {
                    ancestors.push(commit);
                }
                solved.insert(orphan.commit);
                continue 'orphans;
            }
            for link in cache.links_on(commit)? {
                met.extend(cache.link_without_anchors(link.row)?.parent);
            }
            for row in cache.branches_with(commit)? {
                met.extend(cache.branch(row)?.base);
            }
            next += 1;
        }
        return Ok(None);
    }
    Ok(Some(ancestors))
}

fn read(repo: &Repo, id: Oid, filter: Option<&Filter>) -> Result<Option<CommitDiff>> {
    let commit = repo.objects().commit(id)?;
    let filter = filter.filter(|filter| !filter.identities.contains(&commit_identity(&commit)));
    if filter.is_some_and(|filter| filter.is_empty()) {
        return Ok(None);
    }
    let files = repo.diffs().changed_files(&commit)?;
    if filter.is_some_and(|filter| !files.iter().any(|file| filter.admits(file))) {
        return Ok(None);
    }
    CommitDiff::read_files(repo, &commit, files).map(Some)
}

/// Tells, without reading its files, that a commit can hold no orphan.
#[derive(Default)]
struct Filter {
    identities: HashSet<u32>,
    has_open_orphans: bool,
    /// The names of the files that open orphans and their branches changed.
    names: HashSet<LineHash>,
    /// One of those files is gone, and may have any name by now.
    has_lost_a_file: bool,
}

impl Filter {
    fn new(repo: &Repo, tip: Oid, placements: &mut Placements<'_>) -> Result<Self> {
        let cache = placements.cache;
        let mut orphans = cache.all_links()?;
        orphans.retain(|link| placements.is_orphan(link));
        let mut filter = Self::default();
        let mut edited = HashSet::default();
        let mut branches = HashSet::default();
        for orphan in orphans {
            filter.identities.insert(cache.link_without_anchors(orphan.row)?.commit_identity);
            if !placements.is_open(&orphan)? {
                continue;
            }
            let link = placements.link(orphan.row)?;
            filter.has_open_orphans = true;
            filter.names.extend(link.change.names.iter());
            filter.names.extend(link.anchors.iter().map(|anchor| name_hash(&anchor.path)));
            edited.extend(
                link.anchors.iter().filter(|it| has_neighbours(it)).map(|it| it.path.clone()),
            );
            branches.extend(cache.branches_with(orphan.commit)?);
        }
        for row in branches {
            filter.names.extend(cache.branch(row)?.change.names.iter());
        }
        let tree = repo.objects().tree_of(tip)?;
        for path in edited {
            filter.has_lost_a_file =
                filter.has_lost_a_file || repo.objects().entry(tree, &path)?.is_none();
        }
        Ok(filter)
    }

    fn is_empty(&self) -> bool {
        !self.has_open_orphans
    }

    /// A new file may be one that was renamed before a squash.
    fn admits(&self, file: &TreeChange) -> bool {
        self.has_lost_a_file || file.old.is_none() || self.names.contains(&name_hash(&file.path))
    }
}

/// Whether an anchor is on part of a file, and not on all of a new one.
fn has_neighbours(anchor: &Anchor) -> bool {
    anchor.spans.iter().flat_map(|span| span.around.iter()).any(|&line| line != LineHash::BLANK)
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
