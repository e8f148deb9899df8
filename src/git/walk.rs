//! Walks over history. Dates only order a walk: what it finds is the same whatever the clocks said.

use foldhash::{HashMap, HashSet};
use gix::revision::walk::Sorting;
use gix::traverse::commit::simple::CommitTimeOrder::NewestFirst;
use miette::Result;

use super::{Commit, Graph, OrGit, from_gix, to_gix};
use crate::model::Oid;

/// How one history differs from another. In both lists, commits come before their parents.
#[derive(Clone, Debug, Default)]
pub struct Difference {
    pub gained: Vec<Oid>,
    pub lost: Vec<Oid>,
}

#[derive(Clone)]
struct Node {
    id: Oid,
    parents: Vec<Oid>,
}

/// For some commits, a bit for each of some tips.
#[derive(Default)]
pub struct Reach(HashMap<Oid, Vec<u64>>);

impl Reach {
    /// Whether the tip with this index reaches a commit.
    pub fn has(&self, tip: usize, commit: Oid) -> bool {
        self.0.get(&commit).is_some_and(|bits| bits[tip / 64] >> (tip % 64) & 1 == 1)
    }
}

/// Whether the first commit is the second, or in its history.
pub type IsAncestor<'a> = Box<dyn FnMut(Oid, Oid) -> Result<bool> + 'a>;

impl<'a> Graph<'a> {
    /// As [`Graph::is_ancestor`], for many questions: no commit is parsed twice.
    pub fn ancestry(self) -> IsAncestor<'a> {
        // With a commit-graph file there is nothing to parse.
        if self.commit_graph().is_some() {
            return Box::new(move |ancestor, tip| self.is_ancestor(ancestor, tip));
        }
        self.ancestry_of_new_commits()
    }

    /// As [`Graph::ancestry`], for commits that no commit-graph file has yet.
    pub fn ancestry_of_new_commits(self) -> IsAncestor<'a> {
        let repo = self.repo;
        let mut parsed = repo.gix.revision_graph(None);
        Box::new(move |ancestor, tip| {
            if !repo.objects().has(ancestor) || !repo.objects().has(tip) {
                return Ok(false);
            }
            let ancestor = to_gix(ancestor);
            let bases = repo.gix.merge_bases_many_with_graph(ancestor, &[to_gix(tip)], &mut parsed);
            Ok(bases.or_git()?.iter().any(|base| *base == ancestor))
        })
    }
}

impl Graph<'_> {
    /// The commits that `tips` reach and `hidden` do not, each before its parents.
    pub fn only_in(&self, tips: &[Oid], hidden: &[Oid]) -> Result<Vec<Oid>> {
        Ok(self.only_in_with_parents(tips, hidden)?.into_iter().map(|it| it.id).collect())
    }

    /// Which of `tips` reach each commit that `hidden` do not.
    pub fn reach(&self, tips: &[Oid], hidden: &[Oid]) -> Result<Reach> {
        let mut bits = HashMap::<Oid, Vec<u64>>::default();
        let none = || vec![0; tips.len().div_ceil(64)];
        for (number, &tip) in tips.iter().enumerate() {
            bits.entry(tip).or_insert_with(none)[number / 64] |= 1 << (number % 64);
        }
        for Node { id, parents, .. } in self.only_in_with_parents(tips, hidden)? {
            let own = bits.get(&id).cloned().unwrap_or_default();
            for parent in parents {
                for (theirs, own) in bits.entry(parent).or_insert_with(none).iter_mut().zip(&own) {
                    *theirs |= own;
                }
            }
        }
        Ok(Reach(bits))
    }

    fn only_in_with_parents(&self, tips: &[Oid], hidden: &[Oid]) -> Result<Vec<Node>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let gix = &self.repo.gix;
        let mut hidden: Vec<_> = hidden.iter().copied().map(to_gix).collect();
        let mut graph = gix.revision_graph(self.commit_graph());
        loop {
            let walk = gix.rev_walk(tips.iter().copied().map(to_gix)).with_hidden(hidden.clone());
            let mut commits = Vec::new();
            for commit in walk.sorting(Sorting::ByCommitTime(NewestFirst)).all().or_git()? {
                let commit = commit.or_git()?;
                let parents = commit.parent_ids.iter().map(|parent| from_gix(parent));
                commits.push(Node { id: from_gix(&commit.id), parents: parents.collect() });
            }
            // Like git's, this walk may stop early where clocks were wrong, and list hidden commits.
            // If it lists any, one of the oldest is among them. A merge base is exact, so that checks.
            let listed: HashSet<_> = commits.iter().map(|it| it.id).collect();
            let known = hidden.len();
            for Node { id, parents, .. } in &commits {
                if known > 0 && !parents.iter().any(|parent| listed.contains(parent)) {
                    let id = to_gix(*id);
                    let bases = gix.merge_bases_many_with_graph(id, &hidden[..known], &mut graph);
                    if bases.or_git()?.iter().any(|base| *base == id) {
                        hidden.push(id);
                    }
                }
            }
            if hidden.len() == known {
                return Ok(children_first(&commits));
            }
        }
    }

    /// Which of these commits `tips` reach. This clone need not have them.
    pub fn reachable(&self, tips: &[Oid], commits: &[Oid]) -> Result<HashSet<Oid>> {
        self.lineage().reachable(tips, commits)
    }

    /// The commits that only `new` reaches, and those that only `old` does.
    pub fn difference(&self, old: &[Oid], new: &[Oid]) -> Result<Difference> {
        if old == new {
            return Ok(Difference::default());
        }
        if let &[tip] = new
            && let Some(gained) = self.few_on_top_of(old, tip)?
        {
            return Ok(Difference { gained, lost: Vec::new() });
        }
        Ok(Difference { gained: self.only_in(new, old)?, lost: self.only_in(old, new)? })
    }

    /// The commits from `tip` back, if a short straight line of them leads to one with these parents.
    /// That is what follows each commit, and it spares two walks.
    fn few_on_top_of(&self, parents: &[Oid], tip: Oid) -> Result<Option<Vec<Oid>>> {
        const FEW: usize = 4;
        let mut line = vec![tip];
        while let Some(commit) = self.repo.objects().try_commit(line[line.len() - 1])? {
            if commit.parents == parents {
                return Ok(Some(line));
            }
            match commit.parents[..] {
                [parent] if line.len() < FEW => line.push(parent),
                _ => break,
            }
        }
        Ok(None)
    }

    /// Whether `ancestor` is `tip` or in its history.
    pub fn is_ancestor(&self, ancestor: Oid, tip: Oid) -> Result<bool> {
        if ancestor == tip {
            return Ok(true);
        }
        if let Some(&known) = self.repo.ancestries.borrow().get(&(ancestor, tip)) {
            return Ok(known);
        }
        let answer = match self.is_ancestor_by_generation(ancestor, tip)? {
            Some(answer) => answer,
            None => self.merge_base(ancestor, tip)? == Some(ancestor),
        };
        // A commit that is missing may yet be fetched.
        if self.repo.objects().has(ancestor) && self.repo.objects().has(tip) {
            self.repo.ancestries.borrow_mut().insert((ancestor, tip), answer);
        }
        Ok(answer)
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        self.common_ancestor(&[one, other])
    }

    /// A latest commit that all of these reach. `None` also if this clone lacks one of them.
    pub fn common_ancestor(&self, commits: &[Oid]) -> Result<Option<Oid>> {
        let Some((&first, others)) = commits.split_first() else { return Ok(None) };
        if !commits.iter().all(|&commit| self.repo.objects().has(commit)) {
            return Ok(None);
        }
        let gix = &self.repo.gix;
        let mut graph = gix.revision_graph(self.commit_graph());
        let mut common = to_gix(first);
        for &other in others {
            let bases = gix.merge_bases_many_with_graph(common, &[to_gix(other)], &mut graph);
            let Some(base) = bases.or_git()?.into_iter().next() else { return Ok(None) };
            common = base.detach();
        }
        Ok(Some(from_gix(&common)))
    }

    /// Visits the commits that `tips` reach with their times, newest first, back to the time
    /// `since`, for as long as `visit` returns true.
    pub fn walk_since(
        &self,
        tips: &[Oid],
        since: i64,
        mut visit: impl FnMut(Oid, i64) -> bool,
    ) -> Result<()> {
        let walk = self.repo.gix.rev_walk(tips.iter().copied().map(to_gix));
        let sorting = Sorting::ByCommitTimeCutoff { order: NewestFirst, seconds: since };
        for commit in walk.sorting(sorting).all().or_git()? {
            let commit = commit.or_git()?;
            if !visit(from_gix(&commit.id), commit.commit_time()) {
                break;
            }
        }
        Ok(())
    }

    /// The trees before and after each of the newest commits, less merges and first commits.
    pub fn recent_steps(&self, tip: Oid, commits: usize) -> Result<Vec<(Oid, Oid)>> {
        let commit_graph = self.commit_graph();
        let tree_of =
            |id: gix::ObjectId| match commit_graph.and_then(|graph| graph.commit_by_id(id)) {
                Some(commit) => Ok(from_gix(commit.root_tree_id())),
                None => self.repo.objects().tree_of(from_gix(&id)),
            };
        let walk =
            self.repo.gix.rev_walk([to_gix(tip)]).sorting(Sorting::ByCommitTime(NewestFirst));
        let mut steps = Vec::new();
        for commit in walk.all().or_git()?.take(commits) {
            let commit = commit.or_git()?;
            if let [parent] = commit.parent_ids[..]
                && self.repo.objects().has(from_gix(&parent))
            {
                steps.push((tree_of(parent)?, tree_of(commit.id)?));
            }
        }
        Ok(steps)
    }

    /// A commit and its first parents with their times, up to the first that `is_last`.
    pub fn first_parents(
        &self,
        tip: Oid,
        mut is_last: impl FnMut(Oid, i64) -> bool,
    ) -> Result<Vec<(Oid, i64)>> {
        let mut graph = self.repo.gix.revision_graph::<()>(self.commit_graph());
        let boundary = self.repo.objects().shallow_boundary()?;
        let mut chain = Vec::new();
        let mut id = tip;
        while let Some(commit) = graph.try_lookup(&to_gix(id)).or_git()? {
            let time = commit.committer_timestamp().or_git()?;
            chain.push((id, time));
            if is_last(id, time) || boundary.contains(&id) {
                break;
            }
            let Some(parent) = commit.iter_parents().next() else { break };
            id = from_gix(&parent.or_git()?);
        }
        Ok(chain)
    }

    /// How many first-parent ancestors share the commit's second. With the time, this orders
    /// the commits of a rebase or a script.
    pub fn order_in_second(&self, commit: &Commit) -> Result<u32> {
        const FURTHEST: usize = 5000;
        let mut known = self.repo.orders_in_second.borrow_mut();
        let mut chain = vec![commit.id];
        let mut first = 0;
        let mut parent = commit.parents.first().copied();
        while let Some(id) = parent
            && chain.len() < FURTHEST
            && let Some(earlier) = self.repo.objects().try_commit(id)?
            && earlier.committed == commit.committed
        {
            if let Some(order) = known.get(&id) {
                first = order + 1;
                break;
            }
            chain.push(id);
            parent = earlier.parents.first().copied();
        }
        known.extend(chain.into_iter().rev().zip(first..));
        Ok(known[&commit.id])
    }

    /// The commits after `since`, oldest first, that added or deleted a file at or under a path.
    /// It gives none where this clone would have to fetch their trees.
    pub fn adding_or_deleting(&self, path: &str, since: Oid, tip: Oid) -> Result<Vec<Oid>> {
        for remote in self.repo.remotes().names() {
            let filter = self.repo.config().get(&format!("remote.{remote}.partialclonefilter"));
            if filter.is_some_and(|filter| filter.contains("tree:")) {
                return Ok(Vec::new());
            }
        }
        let range = format!("{since}..{tip}");
        let log = ["-c", "log.follow=false", "log", "-s", "--format=%H", "--no-show-signature"];
        let which = ["--first-parent", "--no-renames", "--diff-filter=AD", &range, "--", path];
        let listed = self.repo.run(&[&log[..], &which].concat())?;
        Ok(listed.lines().rev().filter_map(|id| id.parse().ok()).collect())
    }
}

/// Sorts commits before their parents and otherwise as they are.
fn children_first(commits: &[Node]) -> Vec<Node> {
    let numbers: HashMap<_, _> = commits.iter().enumerate().map(|(at, it)| (it.id, at)).collect();
    let parents =
        |at: usize| commits[at].parents.iter().filter_map(|parent| numbers.get(parent).copied());
    let mut children = vec![0; commits.len()];
    for parent in (0..commits.len()).flat_map(parents) {
        children[parent] += 1;
    }
    let mut ready: std::collections::BTreeSet<_> =
        (0..commits.len()).filter(|&at| children[at] == 0).collect();
    let mut sorted = Vec::with_capacity(commits.len());
    while let Some(at) = ready.pop_first() {
        sorted.push(commits[at].clone());
        for parent in parents(at) {
            children[parent] -= 1;
            if children[parent] == 0 {
                ready.insert(parent);
            }
        }
    }
    sorted
}
