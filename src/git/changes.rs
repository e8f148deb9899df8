//! The changed files of a commit, a range or the work tree, read and with renames paired.

use foldhash::HashSet;
use miette::Result;

use super::{Commit, Diffs, Repo, TreeChange};
use crate::model::{FileChange, Oid};
use crate::track::rename::{self, Contents};

/// A changed file that has not been read.
#[derive(Clone, Debug)]
pub struct PairedChange {
    pub file: TreeChange,
    pub renamed_from: Option<String>,
}

/// Joins each deleted file with the added one that it became. `read` gives the text of a blob at a path.
fn pair_renames(
    files: Vec<TreeChange>,
    read: impl Fn(Oid, &str) -> Result<Vec<u8>>,
) -> Result<Vec<PairedChange>> {
    let numbers = |side: fn(&TreeChange) -> Option<Oid>| -> Vec<_> {
        (0..files.len())
            .filter(|&at| side(&files[at]).is_none() && !files[at].is_submodule)
            .collect()
    };
    let deleted = numbers(|file| file.new);
    let added = numbers(|file| file.old);
    let mut pairs = Vec::new();
    if !deleted.is_empty() && !added.is_empty() {
        let old_blobs: HashSet<_> = deleted.iter().map(|&at| files[at].old).collect();
        let new_blobs: HashSet<_> = added.iter().map(|&at| files[at].new).collect();
        let contents = |&at: &usize| {
            let TreeChange { path, old, new, .. } = &files[at];
            match old.or(*new) {
                // A file that moved as it is need not be read.
                Some(blob)
                    if !(old_blobs.contains(&Some(blob)) && new_blobs.contains(&Some(blob))) =>
                {
                    Ok(Contents::new(Some(blob), &read(blob, path)?))
                }
                blob => Ok(Contents::new(blob, &[])),
            }
        };
        let before = deleted.iter().map(contents).collect::<Result<Vec<_>>>()?;
        let after = added.iter().map(contents).collect::<Result<Vec<_>>>()?;
        pairs = rename::pair(&before, &after);
    }
    let mut changes: Vec<_> =
        files.into_iter().map(|file| PairedChange { file, renamed_from: None }).collect();
    for (from, to) in pairs {
        let old = changes[deleted[from]].file.old.take();
        changes[added[to]].file.old = old;
        changes[added[to]].renamed_from = Some(changes[deleted[from]].file.path.clone());
    }
    changes.retain(|change| change.file.old.is_some() || change.file.new.is_some());
    Ok(changes)
}

impl Diffs<'_> {
    /// Pairs renames by the blobs that this clone has.
    pub fn with_renames(&self, files: Vec<TreeChange>) -> Result<Vec<PairedChange>> {
        pair_renames(files, |blob, _| Ok(self.repo.objects().local_text(blob)?.unwrap_or_default()))
    }

    /// What a commit changed. Of a merge, only the lines that no parent has.
    pub fn changes(&self, commit: Oid) -> Result<Vec<FileChange>> {
        let commit = self.repo.objects().commit(commit)?;
        self.each_change(&commit, self.changed_files(&commit)?)?.collect()
    }

    /// Reads the files that [`Diffs::changed_files`] gave, one at a time.
    pub fn each_change<'a>(
        &'a self,
        commit: &'a Commit,
        files: Vec<TreeChange>,
    ) -> Result<impl Iterator<Item = Result<FileChange>> + 'a> {
        self.fetch_sides(&files)?;
        Ok(self.with_renames(files)?.into_iter().map(|file| {
            let mut change = self.read_change(&file)?;
            for &other in commit.parents.iter().skip(1) {
                let theirs = self.repo.objects().file_at(other, &change.path)?;
                change.keep_only_new_to(&theirs.unwrap_or_default());
            }
            Ok(change)
        }))
    }

    /// Gives each commit's changes to `digest`, on all cores, so that they are never all in memory.
    pub fn changes_of_each<R: Send>(
        &self,
        commits: &[Oid],
        digest: impl Fn(Oid, Vec<FileChange>) -> R + Sync,
    ) -> Result<Vec<R>> {
        self.repo
            .in_parallel(commits, |repo, &commit| Ok(digest(commit, repo.diffs().changes(commit)?)))
    }

    /// The net change from one commit, or from nothing, to another. A wide one is read on all cores.
    pub fn changes_between(&self, old: Option<Oid>, new: Oid) -> Result<Vec<FileChange>> {
        let objects = self.repo.objects();
        let old = old.map(|commit| objects.tree_of(commit)).transpose()?;
        let files = self.tree_changes_with_submodules(old, Some(objects.tree_of(new)?))?;
        self.fetch_sides(&files)?;
        let files = self.with_renames(files)?;
        self.repo.in_parallel(&files, |repo: &Repo, file| repo.diffs().read_change(file))
    }

    /// A partial clone gets all that it lacks in one request.
    fn fetch_sides(&self, files: &[TreeChange]) -> Result<()> {
        let files = files.iter().filter(|file| !file.is_submodule);
        let blobs: Vec<_> = files.flat_map(|file| [file.old, file.new]).flatten().collect();
        self.repo.remotes().fetch_missing(&blobs)
    }

    fn read_change(&self, change: &PairedChange) -> Result<FileChange> {
        let read = |blob: Option<Oid>| match blob {
            Some(blob) if !change.file.is_submodule => self.repo.objects().text(blob),
            _ => Ok(Vec::new()),
        };
        // The new side first, because packs store old versions as changes to new ones.
        let new = read(change.file.new)?;
        Ok(change.with_texts(read(change.file.old)?, new))
    }

    /// The change from HEAD to the index, or to the work tree with its untracked files.
    pub fn uncommitted(&self, staged: bool) -> Result<Vec<FileChange>> {
        let objects = self.repo.objects();
        let mut files = Vec::new();
        let mut texts = foldhash::HashMap::default();
        let mut changes = Vec::new();
        for mut file in self.status(staged)? {
            if file.is_submodule {
                changes.push(self.read_change(&PairedChange { file, renamed_from: None })?);
                continue;
            }
            if !staged {
                let text = self.repo.work_tree().work_file(&file.path)?;
                file.new = text.as_ref().map(|text| objects.blob_id(text)).transpose()?;
                texts.insert(file.path.clone(), text);
            }
            if file.old != file.new {
                files.push(file);
            }
        }
        let read = |blob, path: &str| match texts.get(path) {
            Some(Some(text)) => Ok(text.clone()),
            _ => objects.text(blob),
        };
        for change in pair_renames(files, read)? {
            let TreeChange { path, old, new, .. } = &change.file;
            let old = old.map_or(Ok(Vec::new()), |blob| objects.text(blob))?;
            let new = match texts.remove(path) {
                Some(text) => text.unwrap_or_default(),
                None => new.map_or(Ok(Vec::new()), |blob| objects.text(blob))?,
            };
            changes.push(change.with_texts(old, new));
        }
        Ok(changes)
    }

    /// The path and blob of each of HEAD's files that the index or the work tree has changed.
    pub fn changed_since_head(&self) -> Result<Vec<(String, Oid)>> {
        Ok(self.status(true)?.into_iter().filter_map(|file| Some((file.path, file.old?))).collect())
    }

    /// The files that `git status` lists, with their blobs in HEAD and in the index.
    fn status(&self, staged: bool) -> Result<Vec<TreeChange>> {
        self.repo.work_dir()?;
        let untracked = if staged { "-uno" } else { "-uall" };
        let status =
            self.repo.run(&["status", "--porcelain=v2", "-z", "--no-renames", untracked])?;
        let id = |text: &str| text.parse().ok().filter(|id: &Oid| !id.is_null());
        let mut files = Vec::new();
        for row in status.split_terminator('\0') {
            let mut is_submodule = false;
            let (path, old, new) = match row.splitn(11, ' ').collect::<Vec<_>>()[..] {
                ["?", ..] => (&row[2..], None, None),
                ["1", _, state, _, _, _, head, index, ..] => {
                    is_submodule = state.starts_with('S');
                    // A submodule changes with its commit, and not with its files.
                    if is_submodule && head == index && (staged || !state.starts_with("SC")) {
                        continue;
                    }
                    (row.splitn(9, ' ').last().unwrap_or_default(), id(head), id(index))
                }
                ["u", _, "N...", _, _, _, _, _, ours, _, path] if !staged => (path, id(ours), None),
                _ => continue,
            };
            files.push(TreeChange { path: path.to_owned(), old, new, is_submodule });
        }
        Ok(files)
    }
}

impl PairedChange {
    fn with_texts(&self, old: Vec<u8>, new: Vec<u8>) -> FileChange {
        let change = FileChange {
            path: self.file.path.clone(),
            renamed_from: self.renamed_from.clone(),
            old_blob: self.file.old,
            new_blob: self.file.new,
            old,
            new,
            hunks: Vec::new(),
        };
        change.with_hunks()
    }
}
