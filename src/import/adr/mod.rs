//! Imports a folder of architecture decision records, as people really write them.

mod document;
mod fields;
mod folder;
#[cfg(test)]
mod fuzz;
mod markup;
mod mentions;
mod observations;
mod options;
mod outline;

use foldhash::{HashMap, HashSet};
use miette::Result;

pub use folder::{can_read, find_folder};

use super::{Imported, Note, keyed};
use crate::attach::{self, Place};
use crate::git::{FileHistory, Repo};
use crate::model::entry::Stored;
use crate::model::{Anchor, Decision, Entry, Id, Mechanism, Oid, Record, Source, Target};
use crate::recall::{Filter, Recall};
use crate::store::Store;
use folder::Found;

const MOST_PATHS: usize = 50;

/// Imports the ADRs at or under a path of the repository.
pub fn import(store: &Store, path: &str, progress: &(dyn Fn(usize) + Sync)) -> Result<Imported> {
    let _lock = store.lock()?;
    let mut imported = Imported::default();
    let mut found = folder::read(&store.git, path, &mut imported)?;
    let mut earlier = Recall::at(store, None)?.all(&Filter { all: true, kind: None })?;
    earlier.retain(|decision| decision.source.mechanism == Mechanism::Adr);
    let earlier: HashMap<_, _> =
        earlier.into_iter().rev().filter_map(|d| Some((d.source.file.clone()?, d))).collect();
    folder::resolve_succession(&mut found, earlier.keys());
    let new = new_records(store, found, &earlier, &mut imported)?;
    imported.added = new.len();
    imported.replaced = new.iter().filter(|(_, found)| found.record.replaces.is_some()).count();
    imported.pending = save(store, path, new, progress)?;
    Ok(imported)
}

/// Those not imported before, each after the ones that it supersedes, whose ids it needs.
fn new_records(
    store: &Store,
    mut waiting: Vec<Found>,
    earlier: &HashMap<String, Decision>,
    imported: &mut Imported,
) -> Result<Vec<(Id, Found)>> {
    let forgotten = store.cache()?.forgotten()?;
    let mut ids: HashMap<_, _> = earlier.iter().map(|(file, d)| (file.clone(), d.id)).collect();
    let mut moved: Vec<_> = earlier
        .iter()
        .filter(|(file, _)| matches!(store.git.work_tree().work_file(file), Ok(None)))
        .collect();
    let (mut new, mut keys) = (Vec::new(), HashSet::default());
    while !waiting.is_empty() {
        let files: HashSet<_> = waiting.iter().map(|found| found.file.clone()).collect();
        let is_ready =
            |found: &mut Found| !found.supersedes.iter().any(|file| files.contains(file));
        let mut ready: Vec<_> = waiting.extract_if(.., is_ready).collect();
        if ready.is_empty() {
            // They supersede each other in a circle, which one of them must break.
            ready.push(waiting.remove(0));
        }
        for mut found in ready {
            let is_adr = found.record.source.mechanism == Mechanism::Adr;
            let older = earlier.get(&found.file).or_else(|| {
                let at = moved.iter().position(|(_, old)| old.title == found.record.title)?;
                Some(moved.swap_remove(at).1)
            });
            let older = older.filter(|_| is_adr);
            let content = found.content();
            if older.map(|older| is_unchanged(store, older, content)).transpose()? == Some(true) {
                imported.known += 1;
                continue;
            }
            found.record.replaces = older.map(|older| older.id);
            found.record.supersedes =
                found.supersedes.iter().filter_map(|file| ids.get(file)).copied().collect();
            let key = key(content, found.record.replaces);
            let (id, record) = keyed(found.record, key)?;
            if forgotten.contains(&id) {
                imported.skipped.push(Note::new(found.file, "forgotten"));
            } else if !keys.insert(key) || store.by_key(key)?.is_some() {
                imported.known += 1;
            } else {
                ids.insert(found.file.clone(), id);
                new.push((id, Found { record, ..found }));
            }
        }
    }
    Ok(new)
}

/// Includes what it replaces, so that an edit which is undone counts as one more edit.
fn key(content: Id, replaces: Option<Id>) -> Id {
    Source::key_of(&[&content.to_string(), &replaces.map(|id| id.to_string()).unwrap_or_default()])
}

/// `git snowball edit` keeps a record's key, so the wording that was imported may lie further back.
fn is_unchanged(store: &Store, older: &Record, content: Id) -> Result<bool> {
    const MOST_WORDINGS: usize = 64;
    let mut replaces = older.replaces;
    for _ in 0..MOST_WORDINGS {
        if older.source.key == Some(key(content, replaces)) {
            return Ok(true);
        }
        let Some(id) = replaces else { break };
        replaces = store.record(id)?.and_then(|record| record.replaces);
    }
    Ok(false)
}

/// Returns how many records wait for their file to be committed.
fn save(
    store: &Store,
    path: &str,
    new: Vec<(Id, Found)>,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<usize> {
    let repo = &store.git;
    let head = repo.refs().head()?.filter(|_| !new.is_empty());
    let mut histories =
        head.map(|head| repo.graph().file_histories(head, path)).transpose()?.unwrap_or_default();
    for file in repo.work_tree().dirty(&[if path.is_empty() { "." } else { path }])? {
        histories.remove(&file.path);
    }
    let (mut committed, mut pending, mut later) = (Vec::new(), Vec::new(), HashMap::default());
    for (id, Found { record, file, paths, .. }) in new {
        let at = |paths: Vec<&String>| {
            Place::At([&file].into_iter().chain(paths).map(Target::whole).collect())
        };
        let (Some(head), Some(&FileHistory { added, changed })) = (head, histories.get(&file))
        else {
            let root = repo.work_dir()?;
            let existing =
                paths.iter().filter(|path| root.join(path).exists() && !path.starts_with(".git/"));
            pending.push((record, at(existing.take(MOST_PATHS).collect())));
            continue;
        };
        let commit = if record.replaces.is_some() { changed } else { added };
        let (mut then, mut since) = (Vec::new(), Vec::new());
        let (old_tree, tree) = (repo.objects().tree_of(commit)?, repo.objects().tree_of(head)?);
        for path in &paths {
            if then.len() + since.len() == MOST_PATHS {
                break;
            } else if repo.objects().entry(old_tree, path)?.is_some() {
                then.push(path);
            } else {
                since.extend(anchor_in(repo, tree, path)?);
            }
        }
        later.insert(id, since);
        committed.push((record, commit, at(then)));
    }

    let total = committed.len();
    // An ADR is often older than the code that it names.
    let mut with_later_paths = |stored: Stored| match stored.entry {
        Entry::Link(mut link) => {
            link.anchors.extend(later.remove(&link.record).unwrap_or_default());
            Stored::from(*link)
        }
        _ => stored,
    };
    store.append_each(|add| {
        let add = &mut |stored| add(with_later_paths(stored));
        attach::entries_on(store, committed.into_iter().map(Ok), &|| progress(total), add)
    })?;
    store.render_notes()?;
    let waiting = pending.len();
    pending
        .into_iter()
        .try_for_each(|(record, place)| attach::record(store, record, place).map(drop))?;
    Ok(waiting)
}

fn anchor_in(repo: &Repo, tree: Oid, path: &str) -> Result<Option<Anchor>> {
    let Some(entry) = repo.objects().entry(tree, path)? else { return Ok(None) };
    let blob = (!entry.is_folder).then_some(entry.id);
    let text = blob.map(|blob| repo.objects().text(blob)).transpose()?.unwrap_or_default();
    Ok(Some(Anchor::whole(path, blob, &text, true)))
}
