//! Follows the decisions about a folder through its renames.

use std::collections::BTreeMap;

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::Recall;
use super::likeness::are_alike;
use crate::git::Repo;
use crate::model::{Id, Oid};

/// How many of a folder's files are looked for under another name.
const SAMPLE: usize = 8;

/// The records about each folder, by its name at this revision.
pub(super) type Folders = HashMap<String, Vec<Id>>;

/// What each anchor's folder is called at a tip; `None` if it was deleted.
#[derive(PartialEq, Serialize, Deserialize)]
struct Names {
    tip: Oid,
    by_anchor: BTreeMap<i64, Option<String>>,
}

impl Recall<'_> {
    pub(super) fn on_folder(&self, folder: &str) -> Result<&[Id]> {
        if self.folders.get().is_none() {
            let folders = self.name_folders()?;
            self.folders.get_or_init(|| folders);
        }
        Ok(self.folders.get().and_then(|folders| folders.get(folder)).map_or(&[], Vec::as_slice))
    }

    fn name_folders(&self) -> Result<Folders> {
        const MEMO: &str = "folder names";
        let (repo, anchors, mut folders) =
            (&self.store.git, self.cache.anchors_without_file()?, Folders::default());
        let Some(tip) = self.tip.filter(|_| !anchors.is_empty()) else { return Ok(folders) };
        let is_behind = |names: &Names| repo.is_ancestor(names.tip, tip).unwrap_or(false);
        let (known, mut by_anchor) = (self.store.memo(MEMO, is_behind)?, BTreeMap::new());
        for of in anchors {
            if !self.speaks(&of)? {
                continue;
            }
            let earlier =
                known.as_ref().and_then(|it| Some((it.tip, it.by_anchor.get(&of.number)?)));
            let name = match earlier {
                Some((at, name)) if at == tip => name.clone(),
                Some((at, Some(name))) => follow(repo, name.clone(), at, tip)?,
                Some((_, None)) if folder_at(repo, tip, &of.path)?.is_none() => None,
                _ => follow(repo, of.path, of.link.commit, tip)?,
            };
            name.iter()
                .for_each(|name| folders.entry(name.clone()).or_default().push(of.link.record));
            by_anchor.insert(of.number, name);
        }
        let names = Names { tip, by_anchor };
        if known.as_ref() != Some(&names) {
            self.memos.add(MEMO.to_owned(), &names);
        }
        Ok(folders)
    }
}

/// The name at `tip` of what was a folder at `since`. History is asked only if most of it has gone.
fn follow(repo: &Repo, mut name: String, mut since: Oid, tip: Oid) -> Result<Option<String>> {
    'renames: while let Some(then) = folder_at(repo, since, &name)? {
        let now = folder_at(repo, tip, &name)?;
        if now == Some(then) || now.map_or(Ok(false), |now| keeps_most(repo, then, now))? {
            break;
        }
        for commit in repo.comings_and_goings(&name, since, tip) {
            if folder_at(repo, commit, &name)?.is_none() {
                let Some(new) = renamed_by(repo, commit, &name)? else { return Ok(None) };
                (name, since) = (new, commit);
                continue 'renames;
            }
        }
        break;
    }
    Ok(Some(name))
}

fn folder_at(repo: &Repo, commit: Oid, name: &str) -> Result<Option<Oid>> {
    let tree = repo.try_commit(commit)?.map(|commit| commit.tree).filter(|&tree| repo.has(tree));
    let entry = tree.map(|tree| repo.entry(tree, name)).transpose()?.flatten();
    Ok(entry.filter(|entry| entry.is_folder).map(|entry| entry.id))
}

fn keeps_most(repo: &Repo, then: Oid, now: Oid) -> Result<bool> {
    let (then, now) = (repo.children(then)?, repo.children(now)?);
    Ok(then.keys().filter(|&name| now.contains_key(name)).count() * 2 > then.len())
}

/// The new folder in which a commit put most of the files of one that it removed.
fn renamed_by(repo: &Repo, commit: Oid, folder: &str) -> Result<Option<String>> {
    let commit = repo.commit(commit)?;
    let Some(&parent) = commit.parents.first() else { return Ok(None) };
    let changes = repo.tree_changes(Some(repo.tree_of(parent)?), Some(commit.tree))?;
    let empty = Some(repo.blob_id(&[])?);
    let gone = changes.iter().filter(|file| file.old != empty).filter_map(|file| {
        Some((file.path.strip_prefix(folder).filter(|rest| rest.starts_with('/'))?, file.old))
    });
    let gone: Vec<_> = gone.collect();
    let sample: Vec<_> = gone.iter().step_by(gone.len().div_ceil(SAMPLE).max(1)).collect();
    let mut votes = BTreeMap::<&str, usize>::new();
    for &&(rest, blob) in &sample {
        for file in changes.iter().filter(|file| file.old.is_none()) {
            if let Some(new) = file.path.strip_suffix(rest)
                && are_alike(repo, blob, file.new)?
            {
                *votes.entry(new).or_default() += 1;
            }
        }
    }
    let best = votes.into_iter().max_by_key(|&(_, votes)| votes);
    match best.filter(|&(_, votes)| votes * 2 >= sample.len()) {
        Some((new, _)) if folder_at(repo, parent, new)?.is_none() => Ok(Some(new.to_owned())),
        _ => Ok(None),
    }
}
