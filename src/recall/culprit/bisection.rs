//! Finds the first commit that fails a test, by bisecting first parents.

use foldhash::HashMap;
use miette::Result;

use crate::git::{Commit, IsAncestor, Repo};
use crate::model::Oid;
use crate::recall::growth::first_where;

pub struct Bisection<'a> {
    repo: &'a Repo,
    /// False if the merge that brought a commit will do in its place, which is cheaper.
    enters_merges: bool,
    /// By their newest commits.
    chains: HashMap<Oid, Chain>,
    /// Made when first needed, since most questions need none.
    is_ancestor: Option<IsAncestor<'a>>,
}

impl<'a> Bisection<'a> {
    pub fn new(repo: &'a Repo, enters_merges: bool) -> Self {
        Self { repo, enters_merges, chains: HashMap::default(), is_ancestor: None }
    }

    /// The commit after `since` from which a test fails, given that it does at `tip`.
    pub fn first_failing(
        &mut self,
        since: Oid,
        mut tip: Oid,
        passes: &dyn Fn(Oid) -> Result<bool>,
    ) -> Result<Option<Commit>> {
        let mut found = None;
        loop {
            let chain = self.chains.entry(tip).or_insert_with(|| Chain::new(tip));
            let is_ancestor = self.is_ancestor.get_or_insert_with(|| self.repo.graph().ancestry());
            let length = chain.count_after(self.repo, is_ancestor, since)?;
            let oldest_first = |at: usize| chain.commits[length - 1 - at];
            let failing = first_where(length, |at| Ok(!passes(oldest_first(at))?))?;
            if failing == length {
                return Ok(found);
            }
            let commit = self.repo.objects().commit(oldest_first(failing))?;
            match commit.parents.get(1) {
                Some(&merged) if self.enters_merges => tip = merged,
                _ => return Ok(Some(commit)),
            }
            found = Some(commit);
        }
    }
}

/// A commit and its first parents, as far back as has been needed.
struct Chain {
    commits: Vec<Oid>,
    /// For a commit, how many of those have it in their history.
    counts: HashMap<Oid, usize>,
}

impl Chain {
    fn new(tip: Oid) -> Self {
        Self { commits: vec![tip], counts: HashMap::from_iter([(tip, 1)]) }
    }

    fn count_after(
        &mut self,
        repo: &Repo,
        is_ancestor: &mut IsAncestor<'_>,
        commit: Oid,
    ) -> Result<usize> {
        if !self.counts.contains_key(&commit) {
            let made = repo.objects().commit(commit)?.committed;
            let last = self.commits[self.commits.len() - 1];
            let is_last = |id, time| id == commit || time < made;
            for (id, _) in repo.graph().first_parents(last, is_last)?.into_iter().skip(1) {
                self.commits.push(id);
                self.counts.insert(id, self.commits.len());
            }
        }
        if !self.counts.contains_key(&commit) {
            let lacks_it = |at: usize| Ok(!is_ancestor(commit, self.commits[at])?);
            let count = first_where(self.commits.len(), lacks_it)?;
            self.counts.insert(commit, count);
        }
        Ok(self.counts[&commit])
    }
}
