//! The parts of a repository. Each is a handle with one job, and costs nothing to make.

use super::Repo;

/// Commits, trees and blobs.
#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub(super) repo: &'a Repo,
}

/// Refs, branches and reflogs.
#[derive(Clone, Copy)]
pub struct Refs<'a> {
    pub(super) repo: &'a Repo,
}

/// Which commits lead to which.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub(super) repo: &'a Repo,
}

/// What differs between trees, the index and the work tree.
#[derive(Clone, Copy)]
pub struct Diffs<'a> {
    pub(super) repo: &'a Repo,
}

/// Other repositories, and the network.
#[derive(Clone, Copy)]
pub struct Remotes<'a> {
    pub(super) repo: &'a Repo,
}

/// Git's configuration, and our settings in it.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    pub(super) repo: &'a Repo,
}

/// The checkout: its paths, its files, and committing them.
#[derive(Clone, Copy)]
pub struct WorkTree<'a> {
    pub(super) repo: &'a Repo,
}

impl Repo {
    pub fn objects(&self) -> Objects<'_> {
        Objects { repo: self }
    }

    pub fn refs(&self) -> Refs<'_> {
        Refs { repo: self }
    }

    pub fn graph(&self) -> Graph<'_> {
        Graph { repo: self }
    }

    pub fn diffs(&self) -> Diffs<'_> {
        Diffs { repo: self }
    }

    pub fn remotes(&self) -> Remotes<'_> {
        Remotes { repo: self }
    }

    pub fn config(&self) -> Config<'_> {
        Config { repo: self }
    }

    pub fn work_tree(&self) -> WorkTree<'_> {
        WorkTree { repo: self }
    }
}
