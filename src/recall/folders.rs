//! Follows the decisions about a folder through its renames.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};

use super::Recall;
use super::likeness::are_alike;
use crate::git::{Repo, TreeChange};
use crate::model::{Id, Oid};
use crate::store::AnchorRef;

/// How many of a folder's files are looked for under another name.
const SAMPLE: usize = 8;

/// The records about each folder, by its name at this revision.
pub(super) type Folders = HashMap<String, Vec<Id>>;

/// What each anchor's folder is called at a tip; `None` if it was deleted.
#[derive(Serialize, Deserialize)]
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
        let known = match self.store.memo(MEMO, |names: &Names| names.tip == tip)? {
            None => self.store.memo(MEMO, |names: &Names| repo.objects().has(names.tip))?,
            known => known,
        };
        let since = known.as_ref().and_then(|known| Since::of(repo, known, tip).ok());
        let (mut named, mut unnamed) = (Vec::new(), Vec::new());
        for of in anchors {
            if !self.speaks(&of)? {
                continue;
            }
            match since.as_ref().and_then(|since| since.unchanged_name(&of)) {
                Some(name) => named.push((of, name.clone())),
                None => unnamed.push(of),
            }
        }
        let is_news = !unnamed.is_empty() || known.as_ref().is_none_or(|known| known.tip != tip);
        let names = repo.in_parallel(&unnamed, |repo, of| {
            let last = since.as_ref().and_then(|since| since.last_seen(of));
            let (name, at) = last.unwrap_or((&of.path, of.link.commit));
            follow(repo, name.clone(), at, tip)
        })?;
        named.extend(unnamed.into_iter().zip(names));
        named.sort_by_key(|(of, _)| of.number);
        if is_news {
            let by_anchor = named.iter().map(|(of, name)| (of.number, name.clone())).collect();
            self.memos.add(MEMO.to_owned(), &Names { tip, by_anchor });
        }
        for (of, name) in named {
            name.into_iter().for_each(|name| folders.entry(name).or_default().push(of.link.record));
        }
        Ok(folders)
    }
}

/// What has happened to the folders since their names were last known.
struct Since<'a> {
    known: &'a Names,
    is_behind: bool,
    lost_files: HashSet<String>,
    gained_files: HashSet<String>,
}

impl<'a> Since<'a> {
    fn of(repo: &Repo, known: &'a Names, tip: Oid) -> Result<Self> {
        let changes = repo.diffs().tree_changes(
            Some(repo.objects().tree_of(known.tip)?),
            Some(repo.objects().tree_of(tip)?),
        )?;
        let folders = |keep: fn(&&TreeChange) -> bool| -> HashSet<_> {
            let paths = changes.iter().filter(keep).map(|change| &change.path);
            paths.flat_map(|path| folders_of(path)).map(str::to_owned).collect()
        };
        Ok(Self {
            known,
            is_behind: repo.graph().is_ancestor(known.tip, tip)?,
            lost_files: folders(|change| change.new.is_none()),
            gained_files: folders(|change| change.old.is_none()),
        })
    }

    /// A folder goes only with some of its files, and comes back only with new ones.
    fn unchanged_name(&self, of: &AnchorRef) -> Option<&'a Option<String>> {
        self.known.by_anchor.get(&of.number).filter(|name| {
            let may_have_gone = name.as_ref().is_some_and(|name| self.lost_files.contains(name));
            // A rename or a deletion on another branch says nothing of this one.
            let still_holds = self.is_behind && !self.gained_files.contains(&of.path);
            !may_have_gone && (name.as_ref() == Some(&of.path) || still_holds)
        })
    }

    /// The folder's name at a commit of this history that is later than its anchor's.
    fn last_seen(&self, of: &AnchorRef) -> Option<(&'a String, Oid)> {
        let name = self.known.by_anchor.get(&of.number)?.as_ref()?;
        self.is_behind.then_some((name, self.known.tip))
    }
}

/// Each folder that a path lies in, the top last.
pub(super) fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).chain([""])
}

/// The name at `tip` of what was a folder at `since`. History is asked only if most of it has gone.
fn follow(repo: &Repo, mut name: String, mut since: Oid, tip: Oid) -> Result<Option<String>> {
    'renames: while let Some(then) = folder_at(repo, since, &name)? {
        let now = folder_at(repo, tip, &name)?;
        if now == Some(then) || now.map_or(Ok(false), |now| keeps_most(repo, then, now))? {
            break;
        }
        for commit in repo.graph().comings_and_goings(&name, since, tip) {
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
    let tree = repo
        .objects()
        .try_commit(commit)?
        .map(|commit| commit.tree)
        .filter(|&tree| repo.objects().has(tree));
    let entry = tree.map(|tree| repo.objects().entry(tree, name)).transpose()?.flatten();
    Ok(entry.filter(|entry| entry.is_folder).map(|entry| entry.id))
}

fn keeps_most(repo: &Repo, then: Oid, now: Oid) -> Result<bool> {
    let (then, now) = (repo.objects().children(then)?, repo.objects().children(now)?);
    Ok(then.keys().filter(|&name| now.contains_key(name)).count() * 2 > then.len())
}

/// The new folder in which a commit put most of the files of one that it removed.
fn renamed_by(repo: &Repo, commit: Oid, folder: &str) -> Result<Option<String>> {
    let commit = repo.objects().commit(commit)?;
    let Some(&parent) = commit.parents.first() else { return Ok(None) };
    let changes =
        repo.diffs().tree_changes(Some(repo.objects().tree_of(parent)?), Some(commit.tree))?;
    let empty = Some(repo.objects().blob_id(&[])?);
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
