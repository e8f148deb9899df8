//! Follows a folder, or a file as a whole, through its renames in history.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};

use crate::git::{Repo, TreeEntry};
use crate::model::target::is_within;
use crate::model::{Id, Oid};
use crate::recall::growth::commits_since;
use crate::recall::revision::Revision;
use crate::store::{AnchorRef, Memos};
use crate::track::rename::{self, Contents};
use crate::track::similarity::Share;

const MEMO: &str = "names";

/// Each name that something has had, and whether it still exists under the last.
#[derive(Clone, Serialize, Deserialize)]
struct Trail {
    names: Vec<String>,
    exists: bool,
}

/// Trails at a tip, by the commit and path that they start from.
#[derive(Default, Serialize, Deserialize)]
struct Trails {
    tip: Option<Oid>,
    by_start: BTreeMap<(Oid, String), Trail>,
}

#[derive(Default)]
pub(super) struct Names {
    trails: RefCell<Option<Trails>>,
    is_news: Cell<bool>,
    /// The records about each folder, by its name at this revision.
    folders: OnceCell<HashMap<String, Vec<Id>>>,
}

impl Names {
    pub fn folders(&self, revision: &Revision<'_>) -> Result<&HashMap<String, Vec<Id>>> {
        if let Some(folders) = self.folders.get() {
            return Ok(folders);
        }
        let mut anchors = revision.cache.anchors_without_file()?;
        anchors.sort_by_key(|of| (of.link.order, of.link.id));
        let mut folders = HashMap::<_, Vec<_>>::default();
        for of in anchors {
            if revision.is_in_use(&of)?
                && let Some(name) = self.now(revision, &of)?
            {
                folders.entry(name).or_default().push(of.link.record);
            }
        }
        Ok(self.folders.get_or_init(|| folders))
    }

    /// The name at the tip of what an anchor was made on. `None` if it was deleted.
    pub fn now(&self, revision: &Revision<'_>, of: &AnchorRef) -> Result<Option<String>> {
        let Some(tip) = revision.state.tip else { return Ok(None) };
        let mut trails = self.trails(revision, tip)?;
        let start = (of.link.commit, of.path.clone());
        let trail = match trails.by_start.get(&start) {
            Some(trail) => trail.clone(),
            None => {
                let Some(trail) = follow(revision.repo(), &of.path, of.link.commit, tip)? else {
                    return Ok(Some(of.path.clone()));
                };
                // More history may yet be fetched into a shallow or partial clone.
                if revision.repo().remotes().is_complete()? {
                    self.is_news.set(true);
                }
                trails.by_start.insert(start, trail.clone());
                trail
            }
        };
        let Trail { mut names, exists } = trail;
        Ok(if exists { names.pop() } else { None })
    }

    pub fn add_memo(&self, memos: &Memos) {
        if let Some(trails) = &*self.trails.borrow()
            && self.is_news.take()
        {
            memos.add(MEMO.to_owned(), trails);
        }
    }

    /// The trails of an earlier tip, less those on which a file has come or gone since.
    fn trails(&self, revision: &Revision<'_>, tip: Oid) -> Result<RefMut<'_, Trails>> {
        let repo = revision.repo();
        if self.trails.borrow().is_none() {
            let since = |known: &Trails| commits_since(repo, known.tip?, tip).ok().flatten();
            let known = revision.store.memo(MEMO, |known| since(known).is_some())?;
            let mut trails: Trails = known.unwrap_or_default();
            for (commit, _) in since(&trails).unwrap_or_default() {
                let mut changes = changes_from_first_parent(repo, commit)?;
                changes.retain(|change| change.old.is_none() || change.new.is_none());
                let is_affected =
                    |name: &String| changes.iter().any(|change| is_within(&change.path, name));
                trails.by_start.retain(|_, trail| !trail.names.iter().any(is_affected));
                self.is_news.set(true);
            }
            trails.tip = Some(tip);
            self.trails.replace(Some(trails));
        }
        Ok(RefMut::map(self.trails.borrow_mut(), Option::get_or_insert_default))
    }
}

/// The files that one change renames.
#[derive(Default)]
pub(super) struct Renamed {
    pub old_names: HashMap<String, String>,
    pub new_names: HashMap<String, String>,
}

impl Renamed {
    fn add(&mut self, old: Option<String>, new: String) {
        if let Some(old) = old {
            self.old_names.insert(new.clone(), old.clone());
            self.new_names.insert(old, new);
        }
    }
}

/// What each commit renames. A question about many files meets the same commits.
#[derive(Default)]
pub(super) struct Renames(RefCell<HashMap<Option<Oid>, Rc<Renamed>>>);

impl Renames {
    /// `None` stands for the uncommitted changes.
    pub fn made_by(&self, revision: &Revision<'_>, commit: Option<&Oid>) -> Result<Rc<Renamed>> {
        let (repo, commit) = (revision.repo(), commit.copied());
        if let Some(known) = self.0.borrow().get(&commit) {
            return Ok(known.clone());
        }
        let mut renamed = Renamed::default();
        if let Some(commit) = commit {
            for change in repo.diffs().with_renames(changes_from_first_parent(repo, commit)?)? {
                renamed.add(change.renamed_from, change.file.path);
            }
        } else {
            for change in repo.diffs().uncommitted(false)? {
                renamed.add(change.renamed_from, change.path);
            }
        }
        Ok(self.0.borrow_mut().entry(commit).or_insert(renamed.into()).clone())
    }
}

pub(super) fn changes_from_first_parent(
    repo: &Repo,
    commit: Oid,
) -> Result<Vec<crate::git::TreeChange>> {
    let commit = repo.objects().commit(commit)?;
    let parent =
        commit.parents.first().map(|&parent| repo.objects().tree_of(parent)).transpose()?;
    repo.diffs().tree_changes(parent, Some(commit.tree))
}

/// What a commit has at a path; `None` also if this clone lacks the commit or its tree.
fn entry_at(repo: &Repo, commit: Oid, path: &str) -> Result<Option<TreeEntry>> {
    let objects = repo.objects();
    match objects.try_commit(commit)? {
        Some(commit) if objects.has(commit.tree) => objects.entry(commit.tree, path),
        _ => Ok(None),
    }
}

/// Follows what was at a path at `since` up to `tip`. `None` if this clone cannot see what that was.
fn follow(repo: &Repo, path: &str, mut since: Oid, tip: Oid) -> Result<Option<Trail>> {
    let Some(mut entry) = entry_at(repo, since, path)? else { return Ok(None) };
    let mut names = vec![path.to_owned()];
    loop {
        let name = &names[names.len() - 1];
        // History is asked about a folder only if most of it has gone.
        if entry.is_folder && is_same(repo, &entry, entry_at(repo, tip, name)?)? {
            return Ok(Some(Trail { names, exists: true }));
        }
        let mut commits = adding_or_deleting(repo, name, &entry, since, tip)?.into_iter();
        let mut removal = None;
        for commit in commits.by_ref() {
            if entry_at(repo, commit, name)?.is_none() {
                removal = Some(commit);
                break;
            }
        }
        let Some(removal) = removal else { return Ok(Some(Trail { names, exists: true })) };

        if let Some(new_name) = renamed_by(repo, removal, name)? {
            names.push(new_name);
            since = removal;
        } else if let Some(comeback) = commits.next()
            && let Some(&parent) = repo.objects().commit(removal)?.parents.first()
            && let Some(last) = entry_at(repo, parent, name)?
            && is_same(repo, &last, entry_at(repo, comeback, name)?)?
        {
            since = comeback;
        } else {
            return Ok(Some(Trail { names, exists: false }));
        }
        entry = entry_at(repo, since, &names[names.len() - 1])?.unwrap_or(entry);
    }
}

fn adding_or_deleting(
    repo: &Repo,
    name: &str,
    entry: &TreeEntry,
    since: Oid,
    tip: Oid,
) -> Result<Vec<Oid>> {
    if !entry.is_folder
        && let Some(commits) = repo.graph().file_log()?.adding_or_deleting(name, since, tip)?
    {
        return Ok(commits);
    }
    repo.graph().adding_or_deleting(name, since, tip)
}

/// Whether two files have most of their lines in common, or two folders most of their names.
fn is_same(repo: &Repo, then: &TreeEntry, now: Option<TreeEntry>) -> Result<bool> {
    let objects = repo.objects();
    let Some(now) = now.filter(|now| now.is_folder == then.is_folder) else { return Ok(false) };
    if now == *then {
        return Ok(true);
    }
    if then.is_folder {
        let children = objects.children(then.id)?;
        let later = objects.children(now.id)?;
        let kept = children.keys().filter(|&name| later.contains_key(name)).count();
        return Ok(Share::new(kept as u64, children.len() as u64).is_nearly_all());
    }
    let contents = |blob| -> Result<_> {
        Ok(Contents::new(Some(blob), &objects.local_text(blob)?.unwrap_or_default()))
    };
    Ok(contents(then.id)?.is_same_file(&contents(now.id)?))
}

/// The new name that a commit gave to a file, or to most of the files of a folder, that it removed.
fn renamed_by(repo: &Repo, commit: Oid, name: &str) -> Result<Option<String>> {
    let empty = Some(repo.objects().blob_id(&[])?);
    let mut changes = changes_from_first_parent(repo, commit)?;
    // The other deleted files take part, since one of them may have the better claim.
    changes.retain(|it| it.old.is_none() || (it.new.is_none() && it.old != empty));
    let changes = repo.diffs().with_renames(changes)?;
    let mut files = Vec::new();
    for change in changes.iter().filter(|change| change.file.old.is_some()) {
        files.push(match &change.renamed_from {
            Some(old) => (old.as_str(), Some(change.file.path.as_str())),
            None => (change.file.path.as_str(), None),
        });
    }
    files.retain(|(old, _)| is_within(old, name));
    let Some(new_name) = rename::folder_name(name, &files) else { return Ok(None) };
    // Files that join an existing folder do not bring their folder's decisions to it.
    let parent = repo.objects().commit(commit)?.parents.first().copied();
    let is_new =
        parent.map(|parent| entry_at(repo, parent, new_name)).transpose()?.flatten().is_none();
    Ok(is_new.then(|| new_name.to_owned()))
}
