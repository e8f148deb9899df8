//! Changes that were tried and reverted, and edits that apply one of them again.
//!
//! They are kept in a file of their own in the cache, as hashes of lines, for one tip at a time.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Entry;
use crate::check::patch::{self, Side};
use crate::git::{Commit, Repo};
use crate::model::lines::{self, LineHash};
use crate::model::paths::classify;
use crate::model::revert::Claim;
use crate::model::{FileChange, Oid};
use crate::os::files;
use crate::store::Store;
use crate::track::similarity::{Share, sample};
use crate::track::thresholds::{CONVINCING, SUBSTANTIAL, TELLING};

/// How many lines are kept of each side of a reverted change to a file.
const KEPT_LINES: usize = 48;
/// How many new commits a hook reads itself.
const FEW_COMMITS: usize = 32;

/// What a change adds to one file and takes from it. Lines that only move are in neither.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    path: String,
    added: Vec<LineHash>,
    removed: Vec<LineHash>,
}

impl Edit {
    fn new(path: &str, added: Vec<LineHash>, removed: Vec<LineHash>) -> Self {
        let only = |some: &[LineHash], others: &[LineHash]| {
            let others: HashSet<_> = others.iter().collect();
            some.iter().copied().filter(|it| !it.is_bracket() && !others.contains(it)).collect()
        };
        Self { path: path.into(), added: only(&added, &removed), removed: only(&removed, &added) }
    }

    pub fn of_changes(changes: &[FileChange]) -> Vec<Self> {
        changes.iter().map(Self::of_change).collect()
    }

    fn of_change(change: &FileChange) -> Self {
        Self::new(&change.path, change.added(), change.removed())
    }

    /// Those of a unified diff. Any other text has none.
    pub fn of_patch(text: &str) -> Vec<Self> {
        let mut edits = Vec::new();
        for file in patch::parse(text) {
            let side = |wanted: Side| {
                let all = file.hunks.iter().flat_map(|hunk| &hunk.lines);
                lines::hashes_of(all.filter(|it| it.0 == wanted).map(|it| it.1.as_bytes()))
            };
            if let Some(path) = &file.path {
                edits.push(Self::new(path, side(Side::Added), side(Side::Removed)));
            }
        }
        edits
    }
}

#[derive(Serialize, Deserialize)]
struct Revert {
    commit: Oid,
    /// The opposite of what the revert did.
    edits: Vec<Edit>,
}

/// A reverted change that is being made again.
#[derive(Debug, Serialize)]
pub struct Retried {
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub revert: Entry,
}

/// The reverts in one commit's history.
#[derive(Default, Serialize, Deserialize)]
pub struct Reverts {
    tip: Option<Oid>,
    boundary: Vec<Oid>,
    all: Vec<Revert>,
    /// Commits that say that they revert, and whose files this clone lacked.
    unread: Vec<Oid>,
}

/// The commit that this one reverts, unless that was a revert itself.
pub(super) fn tried(repo: &Repo, revert: &Commit) -> Result<Option<Commit>> {
    let reverted = repo.graph().lineage().reverted_by(revert)?.into_iter().map(|it| it.commit);
    Ok(reverted.into_iter().find(|commit| Claim::of(&commit.message).is_none()))
}

impl Reverts {
    /// The reverted changes that edits on top of HEAD apply again.
    pub fn retried(store: &Store, edits: &[Edit]) -> Result<Vec<Retried>> {
        match store.git.refs().head()? {
            Some(head) if !edits.is_empty() => {
                Self::at(store, head)?.matching(&store.git, head, edits)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// The same for the net change of a range. One that has no base has no past to repeat.
    pub fn retried_since(
        store: &Store,
        base: Option<Oid>,
        changes: &[FileChange],
    ) -> Result<Vec<Retried>> {
        let Some(base) = base else { return Ok(Vec::new()) };
        // Staying with HEAD spares the hooks catching up again.
        let tip = match store.git.refs().head()? {
            Some(head) if store.git.graph().is_ancestor(base, head)? => head,
            _ => base,
        };
        let known = Self::at(store, tip)?;
        let tried = known.all.iter().flat_map(|revert| &revert.edits);
        let paths: HashSet<_> = tried.map(|edit| edit.path.as_str()).collect();
        let changes = changes.iter().filter(|change| paths.contains(change.path.as_str()));
        known.matching(&store.git, base, &changes.map(Edit::of_change).collect::<Vec<_>>())
    }

    /// As [`Reverts::retried`], reading a few commits at most. Also says whether that was all.
    pub fn retried_quickly(store: &Store, edits: &[Edit]) -> Result<(Vec<Retried>, bool)> {
        let repo = &store.git;
        let Some(head) = repo.refs().head()? else { return Ok((Vec::new(), true)) };
        let mut known = Self::read(store)?;
        let is_near = known.is_near(repo, head)?;
        if is_near {
            known.advance(store, head)?;
        }
        Ok((known.matching(repo, head, edits)?, is_near))
    }

    pub(super) fn at(store: &Store, tip: Oid) -> Result<Self> {
        let mut known = Self::read(store)?;
        known.advance(store, tip)?;
        let unread = std::mem::take(&mut known.unread);
        known.add(&store.git, &unread)?;
        Ok(known)
    }

    fn path(store: &Store) -> PathBuf {
        store.folder().join("cache/reverts-3")
    }

    /// What the cache has, if it is sound and still of use.
    fn read(store: &Store) -> Result<Self> {
        let objects = store.git.objects();
        let boundary = objects.shallow_boundary()?.to_vec();
        let bytes = std::fs::read(Self::path(store)).unwrap_or_default();
        if let Some((sum, body)) = bytes.split_first_chunk()
            && u64::from_le_bytes(*sum) == xxh3_64(body)
            && let Ok(known) = postcard::from_bytes::<Self>(body)
            && known.boundary == boundary
            && known.tip.is_some_and(|tip| objects.has(tip))
        {
            return Ok(known);
        }
        Ok(Self { boundary, ..Self::default() })
    }

    fn is_near(&self, repo: &Repo, head: Oid) -> Result<bool> {
        let mut next = Some(head);
        for _ in 0..FEW_COMMITS {
            let Some(id) = next.filter(|_| next != self.tip) else { break };
            let parents = repo.objects().commit(id)?.parents;
            if parents.len() > 1 {
                return Ok(false);
            }
            next = parents.first().copied();
        }
        Ok(next == self.tip || next.is_none())
    }

    fn advance(&mut self, store: &Store, tip: Oid) -> Result<()> {
        if self.tip == Some(tip) {
            return Ok(());
        }
        if let Some(known) = self.tip {
            let graph = store.git.graph();
            let difference = graph.difference(&[known], &[tip])?;
            let lost: HashSet<_> = difference.lost.into_iter().collect();
            self.all.retain(|revert| !lost.contains(&revert.commit));
            self.unread.retain(|commit| !lost.contains(commit));
            self.add(&store.git, &graph.saying_they_revert(&difference.gained)?)?;
        } else {
            self.add(&store.git, &store.git.graph().all_saying_they_revert(tip)?)?;
        }
        self.tip = Some(tip);
        let body = postcard::to_stdvec(self).expect("it is plain data");
        // A repository that cannot be written still gets its answer.
        let _ = files::replace(
            &Self::path(store),
            &[&xxh3_64(&body).to_le_bytes(), &body[..]].concat(),
        );
        Ok(())
    }

    fn add(&mut self, repo: &Repo, commits: &[Oid]) -> Result<()> {
        let read = repo.in_parallel(commits, |repo, &commit| Revert::read(repo, commit))?;
        for (&commit, revert) in commits.iter().zip(read) {
            match revert {
                Some(revert) => self.all.push(revert),
                None => self.unread.push(commit),
            }
        }
        Ok(())
    }

    fn matching(&self, repo: &Repo, base: Oid, edits: &[Edit]) -> Result<Vec<Retried>> {
        let by_path: HashMap<_, _> = edits.iter().map(|edit| (edit.path.as_str(), edit)).collect();
        let mut found = Vec::new();
        for revert in &self.all {
            let paths = revert.paths_retried(&by_path);
            // Finding what was reverted walks the history, so it is left until a change matches.
            if !paths.is_empty()
                && repo.graph().is_ancestor(revert.commit, base)?
                && let Some(tried) = tried(repo, &repo.objects().commit(revert.commit)?)?
            {
                let revert = Entry::of_revert(repo, revert.commit, tried.id)?;
                found.push(Retried { paths, revert });
            }
        }
        found.sort_by_key(|it| std::cmp::Reverse((it.revert.told.date, it.revert.told.commit)));
        Ok(found)
    }
}

impl Revert {
    /// `None` if this clone lacks what the commit changed. A partial clone is not made to fetch it.
    fn read(repo: &Repo, id: Oid) -> Result<Option<Self>> {
        let objects = repo.objects();
        let commit = objects.commit(id)?;
        let mut edits = Vec::new();
        let [parent] = commit.parents[..] else { return Ok(Some(Self { commit: id, edits })) };
        if !objects.has(commit.tree) || !objects.has(objects.tree_of(parent)?) {
            return Ok(None);
        }
        let mut files = repo.diffs().changed_files(&commit)?;
        files.retain(|file| !file.is_submodule && !classify(&file.path).is_inert());
        if !files.iter().flat_map(|file| [file.old, file.new]).flatten().all(|it| objects.has(it)) {
            return Ok(None);
        }
        for change in repo.diffs().each_change(&commit, files)? {
            let change = change?;
            let Edit { path, added, removed } =
                Edit::new(change.old_path(), change.removed(), change.added());
            let added = sample(added, KEPT_LINES);
            edits.push(Edit { path, added, removed: sample(removed, KEPT_LINES) });
        }
        Ok(Some(Self { commit: id, edits }))
    }

    /// The files in which the edits do what was tried: nearly all of it, or much of one file's part.
    fn paths_retried(&self, edits: &HashMap<&str, &Edit>) -> Vec<String> {
        if !self.edits.iter().any(|tried| edits.contains_key(tried.path.as_str())) {
            return Vec::new();
        }
        let only_removes = self.edits.iter().all(|tried| tried.added.is_empty());
        let mut whole = Share::default();
        let mut replaces_the_same = false;
        let mut is_substantial = false;
        let mut paths = Vec::new();
        for tried in &self.edits {
            let edit = edits.get(tried.path.as_str());
            let added = Share::of(tried.added.iter().copied(), |line| {
                edit.is_some_and(|edit| edit.added.contains(&line))
            });
            let removed = Share::of(tried.removed.iter().copied(), |line| {
                edit.is_some_and(|edit| edit.removed.contains(&line))
            });
            let share = if only_removes { removed } else { added };
            whole = Share::new(whole.shared + share.shared, whole.total + share.total);
            replaces_the_same |= added.is_all() && removed.is_all();
            is_substantial |= added.is_nearly_all() && added.shared >= SUBSTANTIAL.into();
            if share.is_most() {
                paths.push(tried.path.clone());
            }
        }
        // A line or two say little, unless they also take the place of the same lines.
        let least = if replaces_the_same { TELLING } else { CONVINCING };
        let is_whole = whole.is_nearly_all() && whole.shared >= least.into();
        if is_whole || is_substantial { paths } else { Vec::new() }
    }
}
