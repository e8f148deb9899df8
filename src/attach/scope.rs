//! Which orphans each of many commits could hold, told without reading the commits' files.
//!
//! The graph rules out an orphan's ancestors, and names rule out commits on other files.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::commit_diff::commit_identity;
use super::placed::Placements;
use crate::git::{Commit, Reach, Repo, TreeChange};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Branch, Oid};
use crate::store::{BranchRow, Cache, LinkRef};
use crate::track::sketch::name_hash;
use crate::track::thresholds::{MOST_BACKDATING, MOST_SKETCHED_COMMITS};

/// What bounds the commits that can hold an orphan.
#[derive(Clone, Copy)]
struct Bounds {
    /// The index, among the tips of `reach`, of its nearest known ancestor.
    ancestor: Option<usize>,
    since: i64,
}

/// The earliest date of a commit that is searched for one of these orphans, beyond the tip's
/// latest [`MOST_SKETCHED_COMMITS`], which are searched whatever their dates.
///
/// The graph alone does not bound a commit that came from an unrelated history, or whose ancestors
/// are unknown. On git/git, which has merged such histories, one review took minutes without this.
/// Counting from the tip too means that no fast clock can hide a rewrite.
pub fn earliest_rewrite(repo: &Repo, tip: Oid, orphans: &[LinkRef]) -> Result<i64> {
    let tip = repo.objects().commit(tip)?.committed;
    Ok(orphans.iter().map(|orphan| bound(tip, orphan)).min().unwrap_or(i64::MAX))
}

fn bound(tip_time: i64, orphan: &LinkRef) -> i64 {
    orphan.order.time.min(tip_time).saturating_sub(MOST_BACKDATING)
}

#[derive(Default)]
pub struct Scope {
    reach: Reach,
    /// The commits that no date rules out.
    latest: HashSet<Oid>,
    /// By the commit of each open orphan.
    bounds: HashMap<Oid, Bounds>,
    /// Of all orphans, open or not.
    identities: HashSet<u32>,
    /// The open orphans that changed a file of each name, themselves or with their branches.
    by_name: HashMap<LineHash, Vec<Bounds>>,
    /// Those that changed a file which the tip lacks, and which may have any name by now.
    with_lost_files: Vec<Bounds>,
}

impl Scope {
    /// For some commits of `tip`, latest first, that `hidden` does not reach.
    pub fn new(
        repo: &Repo,
        tip: Oid,
        commits: &[Oid],
        hidden: &[Oid],
        placements: &mut Placements<'_>,
    ) -> Result<Self> {
        let cache = placements.cache;
        let tip = repo.objects().commit(tip)?;
        let latest = commits.iter().copied().take(MOST_SKETCHED_COMMITS).collect();
        let mut scope = Self { latest, ..Self::default() };
        let mut ancestors = KnownAncestors::default();
        let mut tips = indexmap::IndexSet::new();
        let mut edited = Vec::new();
        let mut created = HashSet::default();
        for orphan in cache.links_outside(placements.reachable)? {
            if !placements.is_orphan(&orphan) {
                continue;
            }
            scope.identities.insert(cache.link_without_anchors(orphan.row)?.commit_identity);
            if !placements.is_open(&orphan)? {
                continue;
            }
            let ancestor = ancestors.of(repo, cache, orphan.commit)?;
            let ancestor = ancestor.map(|commit| tips.insert_full(commit).0);
            let bounds = Bounds { ancestor, since: bound(tip.committed, &orphan) };
            scope.bounds.insert(orphan.commit, bounds);
            let link = placements.link(orphan.row)?;
            let mut names: HashSet<_> = link.change.names.iter().copied().collect();
            for anchor in &link.anchors {
                names.insert(name_hash(&anchor.path));
                if has_neighbours(anchor) {
                    edited.push((anchor.path.clone(), bounds));
                } else {
                    created.insert(anchor.path.clone());
                }
            }
            for row in cache.branches_with(orphan.commit)? {
                names.extend(ancestors.branch(cache, row)?.change.names.iter());
            }
            for name in names {
                scope.by_name.entry(name).or_default().push(bounds);
            }
        }
        let mut exists = HashMap::default();
        for (path, bounds) in edited.iter().filter(|(path, _)| !created.contains(path)) {
            if !exists.contains_key(path) {
                exists.insert(path, repo.objects().entry(tip.tree, path)?.is_some());
            }
            if !exists[path] {
                scope.with_lost_files.push(*bounds);
            }
        }
        scope.reach = repo.graph().reach(&Vec::from_iter(tips), hidden)?;
        Ok(scope)
    }

    /// Whether a commit is within an orphan's bounds.
    pub fn admits(&self, commit: &Commit, orphan: &LinkRef) -> bool {
        self.bounds.get(&orphan.commit).is_none_or(|bounds| self.is_within_any(commit, [bounds]))
    }

    fn is_within_any<'a>(
        &self,
        commit: &Commit,
        bounds: impl IntoIterator<Item = &'a Bounds>,
    ) -> bool {
        let is_recent = self.latest.contains(&commit.id);
        bounds.into_iter().any(|Bounds { ancestor, since }| {
            (is_recent || commit.committed >= *since)
                && ancestor.is_none_or(|tip| !self.reach.has(tip, commit.id))
        })
    }

    /// Whether a commit is worth reading.
    pub fn may_hold_any(&self, repo: &Repo, commit: &Commit) -> Result<bool> {
        if self.identities.contains(&commit_identity(commit)) {
            return Ok(true);
        }
        if !self.is_within_any(commit, self.bounds.values()) {
            return Ok(false);
        }
        if self.is_within_any(commit, &self.with_lost_files) {
            return Ok(true);
        }
        // A new file may be one that was renamed before a squash.
        let is_likely = |file: &TreeChange| {
            let bounds = self.by_name.get(&name_hash(&file.path)).into_iter().flatten();
            file.old.is_none() || self.is_within_any(commit, bounds)
        };
        Ok(!repo.diffs().changed_files_where(commit, is_likely)?.is_empty())
    }
}

/// Whether an anchor is on part of a file, and not on all of a new one.
fn has_neighbours(anchor: &Anchor) -> bool {
    anchor.spans.iter().flat_map(|span| span.around.iter()).any(|&line| line != LineHash::BLANK)
}

/// For each commit that was asked about: itself or an ancestor that this clone has.
#[derive(Default)]
pub struct KnownAncestors {
    ancestors: HashMap<Oid, Option<Oid>>,
    /// Each of a branch's commits leads to its sketch, which is slow to read.
    branches: HashMap<BranchRow, Branch>,
}

impl KnownAncestors {
    fn branch(&mut self, cache: &Cache, row: BranchRow) -> Result<&Branch> {
        Ok(match self.branches.entry(row) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(cache.branch(row)?),
        })
    }

    /// Links name their commits' parents, and branch sketches their bases.
    pub fn of(&mut self, repo: &Repo, cache: &Cache, commit: Oid) -> Result<Option<Oid>> {
        let mut met = indexmap::IndexSet::from([commit]);
        let mut found = None;
        let mut next = 0;
        while let Some(&id) = met.get_index(next)
            && found.is_none()
        {
            next += 1;
            if let Some(&known) = self.ancestors.get(&id) {
                found = known;
            } else if repo.objects().has(id) {
                found = Some(id);
            } else {
                for link in cache.links_on(id)? {
                    met.extend(cache.link_without_anchors(link.row)?.parent);
                }
                for row in cache.branches_with(id)? {
                    met.extend(self.branch(cache, row)?.base);
                }
            }
        }
        if found.is_none() {
            self.ancestors.extend(met.into_iter().map(|id| (id, None)));
        }
        self.ancestors.insert(commit, found);
        Ok(found)
    }
}
