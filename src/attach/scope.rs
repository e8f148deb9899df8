//! Which orphans each of many commits could hold, told without reading the commits' files.
//!
//! It only spares work: every pair that it rules out would have been found wanting.

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::commit_diff::commit_identity;
use super::placed::Placements;
use crate::git::{Commit, Reach, Repo, TreeChange};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Oid};
use crate::store::{Cache, LinkRef};
use crate::track::sketch::name_hash;

/// Orphans are numbered by their known ancestors, which are the tips of `reach`.
#[derive(Default)]
pub struct Scope {
    reach: Reach,
    /// By the commit of each open orphan. `None` if no ancestor of it is known.
    numbers: HashMap<Oid, Option<usize>>,
    /// Of all orphans, open or not.
    identities: HashSet<u32>,
    /// The open orphans that changed a file of each name, themselves or with their branches.
    by_name: HashMap<LineHash, Vec<Option<usize>>>,
    /// Those that changed a file which the tip lacks, and which may have any name by now.
    with_lost_files: Vec<Option<usize>>,
}

impl Scope {
    /// For the commits of `tip` that `hidden` does not reach.
    pub fn new(
        repo: &Repo,
        tip: Oid,
        hidden: &[Oid],
        placements: &mut Placements<'_>,
    ) -> Result<Self> {
        let cache = placements.cache;
        let mut scope = Self::default();
        let mut ancestors = KnownAncestors::default();
        let mut tips = indexmap::IndexSet::new();
        let mut edited = Vec::new();
        let mut created = HashSet::default();
        for orphan in cache.all_links()? {
            if !placements.is_orphan(&orphan) {
                continue;
            }
            scope.identities.insert(cache.link_without_anchors(orphan.row)?.commit_identity);
            if !placements.is_open(&orphan)? {
                continue;
            }
            let number = ancestors.of(repo, cache, orphan.commit)?.map(|it| tips.insert_full(it).0);
            scope.numbers.insert(orphan.commit, number);
            let link = placements.link(orphan.row)?;
            let mut names: HashSet<_> = link.change.names.iter().copied().collect();
            for anchor in &link.anchors {
                names.insert(name_hash(&anchor.path));
                if has_neighbours(anchor) {
                    edited.push((anchor.path.clone(), number));
                } else {
                    created.insert(anchor.path.clone());
                }
            }
            for row in cache.branches_with(orphan.commit)? {
                names.extend(cache.branch(row)?.change.names.iter());
            }
            for name in names {
                scope.by_name.entry(name).or_default().push(number);
            }
        }
        let tree = repo.objects().tree_of(tip)?;
        let mut exists = HashMap::default();
        for (path, number) in edited.iter().filter(|(path, _)| !created.contains(path)) {
            if !exists.contains_key(path) {
                exists.insert(path, repo.objects().entry(tree, path)?.is_some());
            }
            if !exists[path] {
                scope.with_lost_files.push(*number);
            }
        }
        scope.reach = repo.graph().reach(&Vec::from_iter(tips), hidden)?;
        Ok(scope)
    }

    /// Whether a commit is not known to be among an orphan's ancestors.
    pub fn admits(&self, commit: Oid, orphan: &LinkRef) -> bool {
        self.numbers.get(&orphan.commit).is_none_or(|&number| self.is_beside(commit, number))
    }

    fn is_beside(&self, commit: Oid, number: Option<usize>) -> bool {
        number.is_none_or(|tip| !self.reach.has(tip, commit))
    }

    fn any_is_beside<'a>(
        &self,
        commit: Oid,
        numbers: impl IntoIterator<Item = &'a Option<usize>>,
    ) -> bool {
        numbers.into_iter().any(|&number| self.is_beside(commit, number))
    }

    /// Whether a commit is worth reading.
    pub fn may_hold_any(&self, repo: &Repo, commit: &Commit) -> Result<bool> {
        if self.identities.contains(&commit_identity(commit)) {
            return Ok(true);
        }
        if !self.any_is_beside(commit.id, self.numbers.values()) {
            return Ok(false);
        }
        if self.any_is_beside(commit.id, &self.with_lost_files) {
            return Ok(true);
        }
        // A new file may be one that was renamed before a squash.
        let is_likely = |file: &TreeChange| {
            let numbers = self.by_name.get(&name_hash(&file.path)).into_iter().flatten();
            file.old.is_none() || self.any_is_beside(commit.id, numbers)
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
pub struct KnownAncestors(HashMap<Oid, Option<Oid>>);

impl KnownAncestors {
    /// Links name their commits' parents, and branch sketches their bases.
    pub fn of(&mut self, repo: &Repo, cache: &Cache, commit: Oid) -> Result<Option<Oid>> {
        let mut met = indexmap::IndexSet::from([commit]);
        let mut found = None;
        let mut next = 0;
        while let Some(&id) = met.get_index(next)
            && found.is_none()
        {
            next += 1;
            if let Some(&known) = self.0.get(&id) {
                found = known;
            } else if repo.objects().has(id) {
                found = Some(id);
            } else {
                for link in cache.links_on(id)? {
                    met.extend(cache.link_without_anchors(link.row)?.parent);
                }
                for row in cache.branches_with(id)? {
                    met.extend(cache.branch(row)?.base);
                }
            }
        }
        if found.is_none() {
            self.0.extend(met.into_iter().map(|id| (id, None)));
        }
        self.0.insert(commit, found);
        Ok(found)
    }
}
