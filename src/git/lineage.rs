//! Answers many questions about ancestry, and reads each commit for them once at most.

use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};
use gix::commitgraph;
use miette::Result;

use super::{Graph, OrGit, Repo, Skimmed, from_gix, to_gix};
use crate::model::Oid;

pub struct Lineage<'a> {
    pub(super) repo: &'a Repo,
    /// The commits that have been read, which are mostly those that the graph lacks.
    read: HashMap<Oid, Skimmed>,
}

struct Node {
    time: i64,
    /// Less than that of any descendant. A commit that the graph lacks has the greatest.
    generation: u32,
    parents: Vec<Oid>,
}

impl<'a> Graph<'a> {
    pub fn lineage(&self) -> Lineage<'a> {
        Lineage { repo: self.repo, read: HashMap::default() }
    }
}

impl<'a> Lineage<'a> {
    fn graph(&self) -> Option<&'a commitgraph::Graph> {
        self.repo.graph().trusted_commit_graph().ok().flatten()
    }

    fn node(&mut self, id: Oid) -> Result<Node> {
        if let Some(graph) = self.graph()
            && let Some(commit) = graph.commit_by_id(to_gix(id))
        {
            let mut parents = Vec::new();
            for parent in commit.iter_parents() {
                parents.push(from_gix(graph.id_at(parent.or_git()?)));
            }
            let time = commit.committer_timestamp().cast_signed();
            return Ok(Node { time, generation: commit.generation(), parents });
        }
        let commit = self.skimmed(id)?;
        Ok(Node { time: commit.committed, generation: u32::MAX, parents: commit.parents.clone() })
    }

    pub fn skimmed(&mut self, id: Oid) -> Result<&Skimmed> {
        if !self.read.contains_key(&id) {
            self.read.insert(id, Skimmed::read(self.repo, id)?);
        }
        Ok(&self.read[&id])
    }

    /// Reads commits on all cores, for the questions that follow. Those that are missing are passed over.
    pub fn read_ahead(&mut self, commits: &[Oid]) -> Result<()> {
        let mut unread = commits.to_vec();
        unread.retain(|id| !self.read.contains_key(id));
        let read = self.repo.in_parallel(&unread, |repo, &id| {
            if repo.objects().has(id) { Skimmed::read(repo, id).map(Some) } else { Ok(None) }
        })?;
        self.read.reserve(read.len());
        self.read.extend(read.into_iter().flatten().map(|commit| (commit.id, commit)));
        Ok(())
    }

    /// Visits the commits that `tips` reach, newest first, for as long as `visit` returns true.
    /// Returns the parents of those that it has yet to visit.
    fn walk(&mut self, tips: &[Oid], mut visit: impl FnMut(Oid) -> bool) -> Result<Vec<Oid>> {
        let mut met = HashSet::default();
        let mut waiting = BinaryHeap::new();
        let mut next = tips.to_vec();
        let mut goes_on = true;
        loop {
            for id in next {
                if met.insert(id) {
                    let node = self.node(id)?;
                    waiting.push((node.time, id, node.parents));
                }
            }
            if goes_on && let Some((_, id, parents)) = waiting.pop() {
                goes_on = visit(id);
                next = parents;
            } else {
                return Ok(waiting.into_iter().map(|(_, id, _)| id).collect());
            }
        }
    }

    /// Which of these commits `tips` reach. This clone need not have them.
    pub fn reachable(&mut self, tips: &[Oid], commits: &[Oid]) -> Result<HashSet<Oid>> {
        /// How many commits the plain walk visits for each one that is asked about.
        const STEPS_PER_COMMIT: usize = 4;
        let mut found: HashSet<_> = commits.iter().copied().collect();
        let mut doubtful = found.clone();
        for tip in tips {
            doubtful.remove(tip);
        }
        // Most lie near the tips. Finding 10,000 of git/git's so takes a tenth of the exact walk's time.
        if doubtful.len() > tips.len() {
            if self.graph().is_none() {
                self.read_ahead(commits)?;
            }
            let mut steps = doubtful.len() * STEPS_PER_COMMIT;
            self.walk(tips, |commit| {
                doubtful.remove(&commit);
                steps -= 1;
                steps > 0 && !doubtful.is_empty()
            })?;
        }
        let mut doubtful = Vec::from_iter(doubtful);
        for missing in doubtful.extract_if(.., |&mut commit| !self.repo.objects().has(commit)) {
            found.remove(&missing);
        }
        if !doubtful.is_empty() {
            for commit in self.repo.graph().only_in(&doubtful, tips)? {
                found.remove(&commit);
            }
        }
        Ok(found)
    }

    /// As [`Graph::is_ancestor`], and far quicker where the answer is yes.
    pub fn is_ancestor(&mut self, ancestor: Oid, tip: Oid) -> Result<bool> {
        let since = self.node(ancestor)?.time;
        let mut met = HashSet::default();
        let mut waiting = vec![tip];
        while let Some(id) = waiting.pop() {
            if id == ancestor {
                return Ok(true);
            }
            let node = self.node(id)?;
            if node.time >= since {
                // First parents lead back to that time in the fewest steps.
                waiting.extend(node.parents.into_iter().rev().filter(|&parent| met.insert(parent)));
            }
        }
        // A clock may have been wrong.
        self.repo.graph().is_ancestor(ancestor, tip)
    }

    /// Those of `tip`'s commits that are one of `commits` or descend from one, each before its
    /// parents. It must have them all.
    pub fn with_descendants(&mut self, tip: Oid, commits: &[Oid]) -> Result<Vec<Oid>> {
        if commits.is_empty() || commits == [tip] {
            return Ok(commits.to_vec());
        }
        if self.graph().is_some() {
            return self.descendants_within(tip, commits, None);
        }
        // With no generations to stop at, dates guess how much of the history is needed.
        let mut fewest = 0;
        loop {
            let mut unseen: HashSet<_> = commits.iter().collect();
            let mut newest = HashSet::default();
            let older = self.walk(&[tip], |id| {
                unseen.remove(&id);
                newest.insert(id);
                !unseen.is_empty() || newest.len() < fewest
            })?;
            let found = self.descendants_within(tip, commits, Some(&newest))?;
            if older.is_empty() {
                return Ok(found);
            }
            // Where a clock was wrong, a commit that seems older reaches one of these, and so also
            // one of the first of them.
            let is_found: HashSet<_> = found.iter().collect();
            let mut first = Vec::new();
            for &id in commits {
                if !self.node(id)?.parents.iter().any(|parent| is_found.contains(parent)) {
                    first.push(id);
                }
            }
            if self.reachable(&older, &first)?.is_empty() {
                return Ok(found);
            }
            fewest = 2 * newest.len();
        }
    }

    fn descendants_within(
        &mut self,
        tip: Oid,
        commits: &[Oid],
        within: Option<&HashSet<Oid>>,
    ) -> Result<Vec<Oid>> {
        let mut oldest = u32::MAX;
        for &commit in commits {
            oldest = oldest.min(self.node(commit)?.generation);
        }
        let mut is_found: HashSet<_> = commits.iter().copied().collect();
        let mut found = Vec::new();
        let mut met = HashSet::default();
        // A commit comes up twice: to add its parents, and with them once they are done.
        let mut waiting: Vec<(Oid, Option<Vec<Oid>>)> = vec![(tip, None)];
        while let Some((id, parents)) = waiting.pop() {
            if let Some(parents) = parents {
                if is_found.contains(&id) || parents.iter().any(|parent| is_found.contains(parent))
                {
                    is_found.insert(id);
                    found.push(id);
                }
            } else if within.is_none_or(|within| within.contains(&id)) && met.insert(id) {
                let node = self.node(id)?;
                if node.generation >= oldest {
                    waiting.push((id, Some(node.parents.clone())));
                    waiting.extend(node.parents.into_iter().map(|parent| (parent, None)));
                }
            }
        }
        found.reverse();
        Ok(found)
    }
}
