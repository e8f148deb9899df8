//! Reads through many commits, taking from the commit graph what it has.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashSet;
use gix::commitgraph;
use gix::objs::{CommitRefIter, Kind};
use memchr::memmem;
use miette::Result;

use super::{Commit, Graph, OrGit, Repo, from_gix, to_gix};
use crate::model::Oid;
use crate::model::revert::Claim;

/// What a walk, and a search for reverts, need of a commit.
pub struct Skimmed {
    pub id: Oid,
    /// None at the boundary of a shallow clone.
    pub parents: Vec<Oid>,
    pub authored: i64,
    pub committed: i64,
    pub says_it_reverts: bool,
}

impl Skimmed {
    pub(super) fn read(repo: &Repo, id: Oid) -> Result<Self> {
        let bytes = repo.objects().object(id, Kind::Commit)?;
        let fields = || CommitRefIter::from_bytes(&bytes, repo.gix.object_hash());
        let mut times = fields().signatures().map(|signature| signature.seconds());
        let message = memmem::find(&bytes, b"\n\n").map_or(&[][..], |at| &bytes[at + 2..]);
        let mut parents = Vec::new();
        if !repo.objects().shallow_boundary()?.contains(&id) {
            parents.extend(fields().parent_ids().map(|parent| from_gix(&parent)));
        }
        Ok(Self {
            id,
            parents,
            authored: times.next().unwrap_or(0),
            committed: times.next().unwrap_or(0),
            says_it_reverts: Claim::may_be_in(message)
                && Claim::of(&String::from_utf8_lossy(message)).is_some(),
        })
    }
}

impl<'a> Graph<'a> {
    /// Whether the history is neither cut, as in a shallow clone, nor changed by `git replace`.
    pub fn is_history_plain(&self) -> Result<bool> {
        let is_replaced = self.repo.objects().are_any_replaced();
        Ok(!is_replaced && self.repo.objects().shallow_boundary()?.is_empty())
    }

    pub(super) fn commit_graph(&self) -> Option<&'a commitgraph::Graph> {
        let open = || self.repo.gix.commit_graph_if_enabled().ok().flatten().map(Arc::new);
        self.repo.commit_graph.get_or_init(open).as_deref()
    }

    /// As in git, only a plain history has one, since the graph knows nothing of cuts or replacements.
    pub(super) fn trusted_commit_graph(&self) -> Result<Option<&'a commitgraph::Graph>> {
        if !self.is_history_plain()? {
            return Ok(None);
        }
        Ok(self.commit_graph())
    }

    /// Visits a commit and all its ancestors once each, for as long as `visit` returns true.
    pub fn each_ancestor(
        &self,
        tip: Oid,
        mut visit: impl FnMut(Commit) -> Result<bool>,
    ) -> Result<()> {
        let mut met = HashSet::from_iter([tip]);
        let mut waiting = VecDeque::from([tip]);
        while let Some(id) = waiting.pop_front() {
            let commit = self.repo.objects().commit(id)?;
            waiting.extend(commit.parents.iter().filter(|&&parent| met.insert(parent)));
            if !visit(commit)? {
                break;
            }
        }
        Ok(())
    }

    /// The commits of a history that have one parent and say that they revert.
    pub fn all_saying_they_revert(&self, tip: Oid) -> Result<Vec<Oid>> {
        let graph = self.trusted_commit_graph()?;
        let mut found = Vec::new();
        let mut in_graph = Vec::new();
        let mut met = HashSet::from_iter([tip]);
        let mut waiting = VecDeque::from([tip]);
        while let Some(id) = waiting.pop_front() {
            if let Some(position) = graph.and_then(|graph| graph.lookup(to_gix(id))) {
                in_graph.push(position);
                continue;
            }
            let commit = self.repo.objects().commit(id)?;
            if commit.parents.len() == 1 && Claim::of(&commit.message).is_some() {
                found.push(id);
            }
            waiting.extend(commit.parents.into_iter().filter(|&parent| met.insert(parent)));
        }
        if let Some(graph) = graph {
            found.extend(self.saying_they_revert(&with_one_parent(graph, in_graph)?)?);
        }
        Ok(found)
    }

    pub fn saying_they_revert(&self, commits: &[Oid]) -> Result<Vec<Oid>> {
        let says_so = self.repo.in_parallel(commits, |repo, &id| {
            Ok(Skimmed::read(repo, id)?.says_it_reverts.then_some(id))
        })?;
        Ok(says_so.into_iter().flatten().collect())
    }

    /// As [`Graph::is_ancestor`], if the commit graph has both. Across a year of git/git, a merge
    /// base takes ten times as long.
    pub(super) fn is_ancestor_by_generation(
        &self,
        ancestor: Oid,
        tip: Oid,
    ) -> Result<Option<bool>> {
        let objects = self.repo.objects();
        if !objects.has(ancestor) || !objects.has(tip) {
            return Ok(None);
        }
        let Some(graph) = self.trusted_commit_graph()? else { return Ok(None) };
        let (Some(wanted), Some(tip)) = (graph.lookup(to_gix(ancestor)), graph.lookup(to_gix(tip)))
        else {
            return Ok(None);
        };
        let generation = graph.commit_at(wanted).generation();
        let mut is_met = vec![false; graph.num_commits() as usize];
        let mut waiting = vec![tip];
        while let Some(position) = waiting.pop() {
            if position == wanted {
                return Ok(Some(true));
            }
            // A damaged graph may name a commit that it lacks.
            let Some(is_met) = is_met.get_mut(position.0 as usize) else { return Ok(None) };
            if std::mem::replace(is_met, true) {
                continue;
            }
            let commit = graph.commit_at(position);
            if commit.generation() >= generation {
                for parent in commit.iter_parents() {
                    waiting.push(parent.or_git()?);
                }
            }
        }
        Ok(Some(false))
    }
}

/// Of some commits and their ancestors, those that have one parent. The newest come first, as in packs.
fn with_one_parent(
    graph: &commitgraph::Graph,
    mut waiting: Vec<commitgraph::Position>,
) -> Result<Vec<Oid>> {
    let mut is_met = vec![false; graph.num_commits() as usize];
    let mut dated = Vec::new();
    while let Some(position) = waiting.pop() {
        // A damaged graph may name a commit that it lacks.
        let Some(met @ false) = is_met.get_mut(position.0 as usize) else { continue };
        *met = true;
        let commit = graph.commit_at(position);
        let others = waiting.len();
        for parent in commit.iter_parents() {
            waiting.push(parent.or_git()?);
        }
        if waiting.len() == others + 1 {
            dated.push((commit.committer_timestamp(), position.0));
        }
    }
    dated.sort_unstable();
    let id = |(_, position)| from_gix(graph.id_at(commitgraph::Position(position)));
    Ok(dated.into_iter().rev().map(id).collect())
}
