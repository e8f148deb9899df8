//! Answers many questions about ancestry, and reads each commit for them once at most.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use gix::commitgraph;
use miette::Result;

use super::{Graph, OrGit, Repo, from_gix, to_gix};
use crate::model::Oid;

pub struct Lineage<'a> {
    pub(super) repo: &'a Repo,
    graph: OnceCell<Option<commitgraph::Graph>>,
    /// The commits that the graph lacks, once read.
    read: HashMap<Oid, Node>,
}

#[derive(Clone)]
struct Node {
    time: i64,
    /// Less than that of any descendant. A commit that the graph lacks has the greatest.
    generation: u32,
    parents: Vec<Oid>,
}

impl<'a> Graph<'a> {
    pub fn lineage(&self) -> Lineage<'a> {
        Lineage { repo: self.repo, graph: OnceCell::new(), read: HashMap::default() }
    }
}

impl Lineage<'_> {
    fn graph(&self) -> Option<&commitgraph::Graph> {
        self.graph.get_or_init(|| self.repo.graph().trusted_commit_graph().ok().flatten()).as_ref()
    }

    pub fn has_commit_graph(&self) -> bool {
        self.graph().is_some()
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
        if !self.read.contains_key(&id) {
            let commit = self.repo.objects().commit(id)?;
            self.read.insert(
                id,
                Node { time: commit.committed, generation: u32::MAX, parents: commit.parents },
            );
        }
        Ok(self.read[&id].clone())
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
    /// parents. `within` is known to have them all. With neither that nor a commit graph, this reads
    /// the whole history.
    pub fn with_descendants(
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
