//! Anchors ADRs to the code that they name, and stores them.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::Result;

use super::definitions::Definitions;
use super::folder::Found;
use super::markup;
use crate::attach::{self, Place};
use crate::git::Repo;
use crate::import::Imported;
use crate::model::entry::Stored;
use crate::model::{Anchor, Entry, Id, Mechanism, Oid, Record, Target};
use crate::store::Store;

const MOST_PATHS: usize = 50;

/// What to store, with each record's commit. An ADR without one waits for its file's next commit.
#[derive(Default)]
pub struct Dated {
    pub new: Vec<(Id, Found, Option<Oid>)>,
    pub endings: Vec<(Record, Oid)>,
}

/// `tip` is where the code that the ADRs name is looked for.
pub fn save(
    store: &Store,
    tip: Option<Oid>,
    dated: Dated,
    progress: &(dyn Fn(usize) + Sync),
    report: &mut Imported,
) -> Result<()> {
    let repo = &store.git;
    let tree = tip.map(|tip| repo.objects().tree_of(tip)).transpose()?;
    let names = dated.new.iter().flat_map(|(_, adr, _)| &adr.mentions.names);
    let definitions = match tree {
        Some(tree) => Definitions::find(repo, tree, names.map(String::as_str))?,
        None => Definitions::default(),
    };
    let documents: HashSet<_> = dated.new.iter().map(|(_, adr, _)| adr.file.clone()).collect();
    let mut committed = Vec::new();
    let mut pending = Vec::new();
    let mut later_anchors = HashMap::default();
    for (id, adr, commit) in dated.new {
        let mut paths = named_paths(&adr, &definitions);
        paths.retain(|path| !documents.contains(path));
        let claim = match (commit, tree) {
            (Some(commit), Some(tree)) => in_history(repo, &adr, paths, commit, tree)?,
            _ => in_work_tree(repo, &adr, paths)?,
        };
        let mut claimed = claim.paths.iter().chain(claim.later.iter().map(|anchor| &anchor.path));
        if adr.record.source.mechanism == Mechanism::Adr
            && claimed.all(|path| markup::is_readable(path))
        {
            report.without_code.push(adr.address());
        }
        report.added += 1;
        report.replaced += usize::from(adr.record.replaces.is_some());
        let place =
            Place::At([&adr.file].into_iter().chain(&claim.paths).map(Target::whole).collect());
        later_anchors.insert(id, claim.later);
        match commit {
            Some(commit) => committed.push((adr.record, commit, place)),
            None => pending.push((adr.record, place)),
        }
    }
    report.retired += dated.endings.len();
    report.pending += pending.len();
    committed
        .extend(dated.endings.into_iter().map(|(record, commit)| (record, commit, Place::Nowhere)));

    let total = committed.len();
    let mut with_later_anchors = |stored: Stored| match stored.entry {
        Entry::Link(mut link) => {
            link.anchors.extend(later_anchors.remove(&link.record).unwrap_or_default());
            Stored::from(*link)
        }
        _ => stored,
    };
    store.append_each(|add| {
        let add = &mut |stored| add(with_later_anchors(stored));
        attach::entries_on(store, committed.into_iter().map(Ok), &|| progress(total), add)
    })?;
    store.render_notes()?;
    for (record, place) in pending {
        attach::record(store, record, place)?;
    }
    Ok(())
}

#[derive(Default)]
struct Claim {
    paths: Vec<String>,
    /// Code that came after the ADR's commit, as it often does.
    later: Vec<Anchor>,
}

fn named_paths(adr: &Found, definitions: &Definitions) -> IndexSet<String> {
    let defining = adr.mentions.names.iter().filter_map(|name| definitions.file_of(name));
    adr.mentions.paths.iter().cloned().chain(defining.map(str::to_owned)).collect()
}

/// A folder is claimed only by the decision itself, and one at the top, such as `src`, never.
fn claims_folder(adr: &Found, path: &String) -> bool {
    path.contains('/') && adr.mentions.decided_paths.contains(path)
}

fn in_history(
    repo: &Repo,
    adr: &Found,
    paths: IndexSet<String>,
    commit: Oid,
    tree: Oid,
) -> Result<Claim> {
    let objects = repo.objects();
    let old_tree = objects.tree_of(commit)?;
    let mut claim = Claim::default();
    for path in paths {
        if claim.paths.len() + claim.later.len() == MOST_PATHS {
            break;
        }
        if let Some(entry) = objects.entry(old_tree, &path)? {
            if !entry.is_folder || claims_folder(adr, &path) {
                claim.paths.push(path);
            }
        } else if let Some(entry) = objects.entry(tree, &path)? {
            if !entry.is_folder {
                claim.later.push(Anchor::whole(
                    &path,
                    Some(entry.id),
                    &objects.text(entry.id)?,
                    true,
                ));
            } else if claims_folder(adr, &path) {
                claim.later.push(Anchor::whole(&path, None, &[], true));
            }
        }
    }
    Ok(claim)
}

fn in_work_tree(repo: &Repo, adr: &Found, paths: IndexSet<String>) -> Result<Claim> {
    let root = repo.work_dir()?;
    let is_claimed = |path: &String| {
        let on_disk = root.join(path);
        !path.starts_with(".git/")
            && (on_disk.is_file() || on_disk.is_dir() && claims_folder(adr, path))
    };
    let paths = paths.into_iter().filter(is_claimed).take(MOST_PATHS).collect();
    Ok(Claim { paths, later: Vec::new() })
}
