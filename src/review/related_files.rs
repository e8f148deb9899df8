//! Files that history says go with the changed ones, and that the change leaves alone.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::target::is_within;
use crate::model::{FileChange, Oid, madr};
use crate::store::{Memos, Store};

/// How many commits before the base are read, merges among them.
const WINDOW: usize = 500;
/// A commit to more files is a sweep, which says nothing of what goes together.
const SWEEP: usize = 30;
const LEAST_TOGETHER: usize = 3;
const MOST_SHOWN: usize = 10;

#[derive(Debug, Serialize)]
pub struct RelatedFile {
    pub path: String,
    /// The changed file that it follows most closely.
    pub with: String,
    /// In how many `of` that file's recent commits it changed too.
    pub together: usize,
    pub of: usize,
}

/// The files of each commit before `base`, as indexes into `paths`.
#[derive(Serialize, Deserialize)]
pub struct History {
    base: Oid,
    paths: Vec<String>,
    commits: Vec<Vec<usize>>,
}

const MEMO: &str = "changed together";

pub fn find(
    repo: &Repo,
    history: &History,
    tip: Oid,
    changes: &[FileChange],
) -> Result<Vec<RelatedFile>> {
    let changed: HashSet<_> =
        changes.iter().flat_map(|change| [change.old_path(), &change.path]).collect();
    let (tree, mut shown) = (repo.objects().tree_of(tip)?, Vec::<RelatedFile>::new());
    for related in history.related_files(&changed) {
        if shown.len() < MOST_SHOWN
            && shown.iter().all(|other| other.path != related.path)
            && repo.objects().blob_at(tree, &related.path)?.is_some()
        {
            shown.push(related);
        }
    }
    Ok(shown)
}

pub fn read_history(repo: &Repo, base: Oid) -> Result<History> {
    let recent = repo.graph().recent_steps(base, WINDOW)?;
    let changed = repo.in_parallel(&recent, |repo, &(old, new)| {
        repo.diffs().tree_changes(Some(old), Some(new))
    })?;
    let (mut paths, mut commits) = (IndexSet::new(), Vec::new());
    for files in changed.into_iter().filter(|files| (1..=SWEEP).contains(&files.len())) {
        let code = files.into_iter().filter(|file| !is_within(&file.path, madr::FOLDER));
        commits.push(code.map(|file| paths.insert_full(file.path).0).collect());
    }
    Ok(History { base, paths: paths.into_iter().collect(), commits })
}

impl History {
    pub fn known(store: &Store, base: Oid) -> Result<Option<Self>> {
        store.memo(MEMO, |history: &Self| history.base == base)
    }

    pub fn remember(&self, store: &Store) -> Result<()> {
        // A shallow clone may yet be deepened.
        if store.git.objects().shallow_boundary()?.is_empty() {
            let memos = Memos::default();
            memos.add(MEMO.to_owned(), self);
            store.save_memos(&memos);
        }
        Ok(())
    }

    /// The other files in at least half of a changed file's commits, the most regular first.
    fn related_files(&self, changed: &HashSet<&str>) -> Vec<RelatedFile> {
        let (mut totals, mut pairs) =
            (HashMap::<usize, usize>::default(), HashMap::<_, usize>::default());
        for files in &self.commits {
            let (own, others): (Vec<usize>, Vec<usize>) =
                files.iter().partition(|&&file| changed.contains(&*self.paths[file]));
            for file in own {
                *totals.entry(file).or_default() += 1;
                others.iter().for_each(|&other| *pairs.entry((file, other)).or_default() += 1);
            }
        }
        pairs.retain(|(file, _), together| {
            *together >= LEAST_TOGETHER && *together * 2 >= totals[file]
        });
        let related = |((file, other), together): ((usize, usize), usize)| RelatedFile {
            path: self.paths[other].clone(),
            with: self.paths[file].clone(),
            together,
            of: totals[&file],
        };
        let mut found: Vec<_> = pairs.into_iter().map(related).collect();
        // The extra commit ranks 9 of 10 above 3 of 3.
        found.sort_by_cached_key(|each| {
            (Reverse(each.together * 1000 / (each.of + 1)), each.path.clone(), each.with.clone())
        });
        found
    }
}
