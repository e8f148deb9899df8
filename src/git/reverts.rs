//! Which commit reverts which. A commit only ever reverts its own ancestors.

use foldhash::HashSet;
use miette::Result;

use super::{Commit, Graph, Lineage, OrGit, from_gix};
use crate::model::Oid;
use crate::model::revert::{Claim, without_number};

/// How many commits back a reverted one is looked for by its subject.
const FURTHEST: usize = 2000;

/// A commit that another one reverts.
#[derive(Clone, Debug)]
pub struct Reverted {
    pub commit: Commit,
    /// The parent that the revert goes back to. It matters for a merge.
    pub mainline: Option<Oid>,
}

impl Lineage<'_> {
    /// The commits that this one reverts. It reads nothing unless the message says that it does.
    pub fn reverted_by(&mut self, revert: &Commit) -> Result<Vec<Reverted>> {
        let Some(claim) = Claim::of(&revert.message) else { return Ok(Vec::new()) };
        let graph = self.repo.graph();
        let mut reverted = Vec::new();
        for named in &claim.named {
            if let Some(commit) = graph.commit_starting(&named.id)?
                && self.is_ancestor(commit.id, revert.id)?
            {
                let stated = named.mainline.as_deref().unwrap_or_default();
                let is_stated = |parent: &&Oid| parent.to_string().starts_with(stated);
                let mainline = commit.parents.iter().find(is_stated).or(commit.parents.first());
                reverted.push(Reverted { mainline: mainline.copied(), commit });
            }
        }
        if reverted.is_empty()
            && let Some(subject) = &claim.subject
            && let Some(commit) = graph.titled(subject, revert)?
        {
            reverted.push(Reverted { mainline: commit.parents.first().copied(), commit });
        }
        Ok(reverted)
    }
}

impl Graph<'_> {
    /// A reverted commit and, if it is a merge, all that it brought.
    pub fn undone_with(&self, reverted: &Reverted) -> Result<Vec<Oid>> {
        if reverted.commit.parents.len() < 2 {
            return Ok(vec![reverted.commit.id]);
        }
        self.only_in(&[reverted.commit.id], reverted.mainline.as_slice())
    }

    fn commit_starting(&self, digits: &str) -> Result<Option<Commit>> {
        if let Ok(id) = digits.parse() {
            return self.repo.objects().try_commit(id);
        }
        let Ok(prefix) = gix::hash::Prefix::from_hex(digits) else { return Ok(None) };
        match self.repo.gix.objects.lookup_prefix(prefix, None).or_git()? {
            Some(Ok(id)) => self.repo.objects().try_commit(from_gix(&id)),
            _ => Ok(None),
        }
    }

    /// The nearest ancestor with a subject, all of whose files the revert changes too.
    fn titled(&self, subject: &str, revert: &Commit) -> Result<Option<Commit>> {
        // A forge's merge has the pull request's title on its third line.
        let has_title = |commit: &Commit| {
            without_number(commit.subject()) == without_number(subject)
                || (commit.parents.len() > 1 && commit.message.lines().nth(2) == Some(subject))
        };
        let mut met: indexmap::IndexSet<Oid> = revert.parents.iter().copied().collect();
        for next in 0..FURTHEST {
            let Some(&id) = met.get_index(next) else { break };
            let Some(commit) = self.repo.objects().try_commit(id)? else { continue };
            if has_title(&commit) && self.paths_of(&commit)?.is_subset(&self.paths_of(revert)?) {
                return Ok(Some(commit));
            }
            met.extend(commit.parents);
        }
        Ok(None)
    }

    fn paths_of(&self, commit: &Commit) -> Result<HashSet<String>> {
        let before = commit.parents.first().map(|&parent| self.repo.objects().tree_of(parent));
        let changes = self.repo.diffs().tree_changes(before.transpose()?, Some(commit.tree))?;
        Ok(changes.into_iter().map(|change| change.path).collect())
    }
}
