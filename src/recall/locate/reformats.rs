//! The commits that blame is told to ignore. They change a line's form, and so no decision's state.

use std::cell::OnceCell;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::Locator;
use super::stops::{Stop, advance, step_through};
use crate::model::{FileChange, Oid};
use crate::store::{AnchorRef, CommitOrder};
use crate::track::{Label, Labels, Version};

/// What an ignored commit did to one file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reformat {
    pub order: CommitOrder,
    commit: Oid,
    pub old: Oid,
    pub new: Oid,
}

impl Reformat {
    pub fn stops(&self) -> [Stop; 2] {
        [
            Stop { blob: self.old, is_reformat: false, anchors: Vec::new() },
            Stop { blob: self.new, is_reformat: true, anchors: Vec::new() },
        ]
    }
}

/// The ignored commits that this clone has, read when first needed.
#[derive(Default)]
pub(super) struct Reformats(OnceCell<Vec<Oid>>);

impl Locator<'_> {
    pub(super) fn ignored_commits(&self) -> Result<&[Oid]> {
        if let Some(commits) = self.reformats.0.get() {
            return Ok(commits);
        }
        let commits = self.revision.ignored_commits()?;
        Ok(self.reformats.0.get_or_init(|| commits))
    }

    /// What the ignored commits did to the file at a path, oldest first.
    fn reformats_of(&self, path: &str) -> Result<Vec<Reformat>> {
        let commits = self.ignored_commits()?;
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let repo = self.revision.repo();
        let objects = repo.objects();
        let name = format!("reformats of {path}");
        let known = self
            .revision
            .store
            .memo(&name, |(list, _): &(Vec<Oid>, Vec<Reformat>)| list == commits)?;
        if let Some((_, reformats)) = known {
            return Ok(reformats);
        }
        let mut reformats = Vec::new();
        for &id in commits {
            let Some(commit) = objects.try_commit(id)? else { continue };
            let Some(&parent) = commit.parents.first() else { continue };
            let old = objects.blob_at(objects.tree_of(parent)?, path)?;
            if let (Some(old), Some(new)) = (old, objects.blob_at(commit.tree, path)?)
                && old != new
            {
                let order_in_second = repo.graph().order_in_second(&commit)?;
                let order = CommitOrder { time: commit.committed, order_in_second };
                reformats.push(Reformat { order, commit: id, old, new });
            }
        }
        reformats.sort_by_key(|reformat| reformat.order);
        self.memos.add(name, &(commits, &reformats));
        Ok(reformats)
    }

    /// The reformats of some anchors' files that came after the first of the anchors, oldest first.
    pub(super) fn reformats_after(&self, anchors: &[AnchorRef]) -> Result<Vec<Reformat>> {
        let paths: std::collections::BTreeSet<_> = anchors.iter().map(|of| &of.path).collect();
        let mut reformats = Vec::new();
        for path in paths {
            reformats.extend(self.reformats_of(path)?);
        }
        // A partial clone is not made to fetch for this.
        let objects = self.revision.repo().objects();
        reformats.retain(|it| {
            it.order > anchors[0].link.order && objects.has(it.old) && objects.has(it.new)
        });
        reformats.sort_by_key(|reformat| reformat.order);
        Ok(reformats)
    }

    /// Leaves out of a change's altered lines those that only ignored commits after `base` altered.
    pub fn excuse_reformats(
        &self,
        base: Option<Oid>,
        change: &FileChange,
        altered: &mut Vec<usize>,
    ) -> Result<()> {
        if altered.is_empty() {
            return Ok(());
        }
        let repo = self.revision.repo();
        let reformats = self.reformats_of(&change.path)?;
        let commits: Vec<_> = reformats.iter().map(|reformat| reformat.commit).collect();
        let earlier = repo.graph().reachable(base.as_slice(), &commits)?;
        let later = reformats.iter().filter(|reformat| !earlier.contains(&reformat.commit));
        let stops: Vec<_> = later.flat_map(Reformat::stops).collect();
        if stops.is_empty() {
            return Ok(());
        }
        let mut labels = Labels::default();
        labels.add(altered.iter().map(|&line| (line, Label::new(line as u32))));
        let last =
            step_through(repo, &mut labels, change.old.clone(), &stops, change.old.len(), false)?;
        advance(&mut labels, &Version::new(&last), &Version::new(&change.new), None);
        let exact = labels.iter().filter(|(_, label)| label.evidence.is_exact());
        let kept: foldhash::HashSet<_> = exact.map(|(_, label)| label.owner as usize).collect();
        altered.retain(|line| !kept.contains(line));
        Ok(())
    }
}
