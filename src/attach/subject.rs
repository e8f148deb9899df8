//! A commit with its change, as links are made from it and held against it.

use std::sync::OnceLock;

use miette::Result;

use crate::git::{Commit, Repo};
use crate::model::sketch::Outline;
use crate::model::{Anchor, FileChange, Id, Link, Oid, Origin, Sketch};

pub struct Subject {
    pub commit: Commit,
    pub changes: Vec<FileChange>,
    pub outline: Outline,
    sketch: OnceLock<Sketch>,
}

/// A hash of what amend, rebase, cherry-pick, mail and history filters keep of a commit.
pub fn stamp(commit: &Commit) -> u32 {
    let kept = format!("{}\0{}\0{}", commit.email, commit.authored, commit.subject());
    xxhash_rust::xxh3::xxh3_64(kept.as_bytes()) as u32
}

impl Subject {
    pub fn read(repo: &Repo, id: Oid) -> Result<Self> {
        Ok(Self::new(repo.objects().commit(id)?, repo.diffs().changes(id)?))
    }

    pub fn new(commit: Commit, changes: Vec<FileChange>) -> Self {
        Self { commit, outline: Outline::of(&changes), changes, sketch: OnceLock::new() }
    }

    pub fn sketch(&self) -> &Sketch {
        self.sketch.get_or_init(|| self.outline.sketch(Sketch::OF_A_COMMIT))
    }

    pub fn change(&self, path: &str) -> Option<&FileChange> {
        self.changes.iter().find(|change| change.path == path)
    }

    pub fn inferred_anchors(&self) -> Vec<Anchor> {
        Anchor::inferred(&self.changes, |_, _| true)
    }

    pub fn link(
        &self,
        repo: &Repo,
        record: Id,
        origin: Origin,
        anchors: Vec<Anchor>,
    ) -> Result<Link> {
        Ok(Link {
            record,
            commit: self.commit.id,
            parent: self.commit.parents.first().copied(),
            time: self.commit.committed,
            tick: repo.graph().tick(&self.commit)?,
            stamp: stamp(&self.commit),
            origin,
            from: None,
            overrides: Vec::new(),
            change: self.sketch().clone(),
            anchors: Anchor::bounded(anchors),
        })
    }
}
