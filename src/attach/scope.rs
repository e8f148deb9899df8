//! Which orphans each of many commits could hold, told without reading the commits' files.
//!
//! The graph rules out an orphan's ancestors, and names rule out commits on other files. Dates
//! rule out nothing, since clocks may be wrong.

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

/// An orphan's nearest known ancestor, by its index among the tips of `reach`.
type Ancestor = Option<usize>;

/// For each file's name, the ancestors of the orphans that may be found there.
type ByName = HashMap<LineHash, HashSet<Ancestor>>;

#[derive(Default)]
pub struct Scope {
    reach: Reach,
    /// By the commit of each open orphan.
    ancestors: HashMap<Oid, Ancestor>,
    /// The same, each once.
    all_ancestors: HashSet<Ancestor>,
    /// Of all orphans, open or not.
    identities: HashSet<u32>,
    /// The files that open orphans changed, themselves or with their branches.
    by_name: ByName,
    /// The commits that are read whatever they changed.
    unfiltered: HashSet<Oid>,
}

impl Scope {
    /// For some commits of `tip`, latest first, that `hidden` does not reach. The first `gained`
    /// are new since an examination, and the others go back to the ancestors of the new orphans.
    pub fn new(
        repo: &Repo,
        tip: Oid,
        commits: &[Oid],
        gained: usize,
        hidden: &[Oid],
        placements: &mut Placements<'_>,
    ) -> Result<Self> {
        let cache = placements.cache;
        let mut scope = Self::default();
        let mut known = KnownAncestors::default();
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
            let ancestor = known.of(repo, cache, orphan.commit)?;
            let ancestor = ancestor.map(|commit| tips.insert_full(commit).0);
            scope.ancestors.insert(orphan.commit, ancestor);
            scope.all_ancestors.insert(ancestor);
            let link = placements.link(orphan.row)?;
            let mut names: HashSet<_> = link.change.names.iter().copied().collect();
            for anchor in &link.anchors {
                names.insert(name_hash(&anchor.path));
                if has_neighbours(anchor) {
                    edited.push((anchor.path.clone(), ancestor));
                } else {
                    created.insert(anchor.path.clone());
                }
            }
            for row in cache.branches_with(orphan.commit)? {
                names.extend(known.branch(cache, row)?.change.names.iter());
            }
            for name in names {
                scope.by_name.entry(name).or_default().insert(ancestor);
            }
        }
        scope.reach = repo.graph().reach(&Vec::from_iter(tips), hidden)?;

        let tree = repo.objects().tree_of(tip)?;
        let mut exists = HashMap::default();
        let mut lost = ByName::default();
        for (path, ancestor) in edited.iter().filter(|(path, _)| !created.contains(path)) {
            if !exists.contains_key(path) {
                exists.insert(path, repo.objects().entry(tree, path)?.is_some());
            }
            if !exists[path] {
                lost.entry(name_hash(path)).or_default().insert(*ancestor);
            }
        }
        scope.allow_for_lost_files(repo, commits, gained, lost)?;
        Ok(scope)
    }

    /// A file that an orphan edited and the tip lacks may have any name by now.
    fn allow_for_lost_files(
        &mut self,
        repo: &Repo,
        commits: &[Oid],
        gained: usize,
        lost: ByName,
    ) -> Result<()> {
        let ancestors: HashSet<_> = lost.values().flatten().copied().collect();
        // An older orphan's file may have been deleted before all of these commits.
        for &commit in &commits[..gained] {
            if self.is_new_to_any(commit, &ancestors) {
                self.unfiltered.insert(commit);
            }
        }
        let mut older = commits[gained..].to_vec();
        older.retain(|&commit| self.is_new_to_any(commit, &ancestors));
        for (name, ancestors) in with_successors(repo, &older, lost)? {
            self.by_name.entry(name).or_default().extend(ancestors);
        }
        Ok(())
    }

    /// Whether the graph allows a commit to hold an orphan.
    pub fn admits(&self, commit: Oid, orphan: &LinkRef) -> bool {
        self.ancestors.get(&orphan.commit).is_none_or(|own| self.is_new_to_any(commit, [own]))
    }

    fn is_new_to_any<'a>(
        &self,
        commit: Oid,
        ancestors: impl IntoIterator<Item = &'a Ancestor>,
    ) -> bool {
        ancestors.into_iter().any(|own| own.is_none_or(|tip| !self.reach.has(tip, commit)))
    }

    /// Whether a commit is worth reading.
    pub fn may_hold_any(&self, repo: &Repo, commit: &Commit) -> Result<bool> {
        if self.unfiltered.contains(&commit.id)
            || self.identities.contains(&commit_identity(commit))
        {
            return Ok(true);
        }
        if !self.is_new_to_any(commit.id, &self.all_ancestors) {
            return Ok(false);
        }
        // A new file may be one that was renamed before a squash.
        let is_likely = |file: &TreeChange| {
            let ancestors = self.by_name.get(&name_hash(&file.path)).into_iter().flatten();
            file.old.is_none() || self.is_new_to_any(commit.id, ancestors)
        };
        Ok(!repo.diffs().changed_files_where(commit, is_likely)?.is_empty())
    }
}

/// Adds to some files those that were written by the commits, latest first, that deleted them.
fn with_successors(repo: &Repo, commits: &[Oid], mut files: ByName) -> Result<ByName> {
    let deletions = repo.in_parallel(commits, |repo, &id| {
        let commit = repo.objects().commit(id)?;
        if commit.parents.len() != 1 {
            return Ok(None);
        }
        let changes = repo.diffs().changed_files(&commit)?;
        Ok(changes.iter().any(|change| change.new.is_none()).then_some(changes))
    })?;
    for changes in deletions.into_iter().rev().flatten() {
        let (deleted, written): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|change| change.new.is_none());
        let mut ancestors = HashSet::<Ancestor>::default();
        for file in deleted {
            ancestors.extend(files.get(&name_hash(&file.path)).into_iter().flatten());
        }
        if !ancestors.is_empty() {
            for file in written {
                files.entry(name_hash(&file.path)).or_default().extend(&ancestors);
            }
        }
    }
    Ok(files)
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
