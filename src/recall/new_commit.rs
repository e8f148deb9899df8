//! The decisions whose lines a commit has just changed, of which its hook tells.

use miette::Result;

use super::revision::{Revision, State};
use super::stale::MOST_FILES;
use super::{Filter, Recall};
use crate::git::Repo;
use crate::model::{Decision, FileChange, Kind, Oid};
use crate::store::Store;

/// The commit at HEAD, which removes some lines.
pub struct NewCommit {
    head: Oid,
    parent: Oid,
    changes: Vec<FileChange>,
}

impl NewCommit {
    /// `None` also for a merge, and for a commit of more files than a hook has time for.
    pub fn read(repo: &Repo) -> Result<Option<Self>> {
        let Some(head) = repo.refs().head()? else { return Ok(None) };
        let commit = repo.objects().commit(head)?;
        let &[parent] = &commit.parents[..] else { return Ok(None) };
        let files = repo.diffs().changed_files(&commit)?;
        if files.len() > MOST_FILES || files.iter().all(|file| file.old.is_none()) {
            return Ok(None);
        }
        let changes = repo.diffs().each_change(&commit, files)?.collect::<Result<Vec<_>>>()?;
        let removes_lines = changes.iter().any(|change| !change.removed().is_empty());
        Ok(removes_lines.then_some(Self { head, parent, changes }))
    }

    /// The narrow decisions that stay in force though it changes their lines.
    pub fn changed_decisions(&self, store: &Store) -> Result<Vec<Decision>> {
        let &Self { head, parent, ref changes } = self;
        let after = Recall::open(store, Some(head))?;
        let reachable = after.revision.state.reachable.clone().without(store.cache()?, head)?;
        let state = State { tip: Some(parent), reachable, ..after.revision.state.clone() };
        let before = Recall { store, revision: Revision::new(store, state)? };
        let filter = Filter { kind: Some(Kind::Decision), ..Filter::default() };
        let touched = before.changes().altered_by(changes, None, &filter)?;
        let mut found = Vec::new();
        for then in &touched.decisions {
            if then.matches.iter().any(|at| at.narrow && at.state.is_on_lines() && touched.has(at))
            {
                let now = after.decision(then.id)?;
                if now.status.in_force()
                    && !now.commits.contains(&head)
                    && !after.staleness().is_restored(then, &touched)?
                {
                    found.push(now);
                }
            }
        }
        Ok(found)
    }
}
