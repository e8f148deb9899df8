//! The decision files as the work tree has them, or the index where a sparse checkout leaves them out.

use std::path::PathBuf;

use foldhash::HashMap;
use miette::{Diagnostic, Result};

use thiserror::Error;

use crate::git::Repo;
use crate::model::madr::{self, Contents, FOLDER, Filed};
use crate::model::{Id, Oid};
use crate::os::files;

#[derive(Debug, Error, Diagnostic)]
#[error("{0} is a symbolic link, which could lead out of the repository")]
#[diagnostic(help("put an ordinary file or folder in its place"))]
struct Linked(String);

/// Where a path of ours is on disk. A branch from anyone may be checked out, so no link is followed.
pub fn on_disk(repo: &Repo, path: &str) -> Result<PathBuf> {
    let root = repo.work_dir()?;
    let mut steps = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
    match steps.find(|step| root.join(step).is_symlink()) {
        Some(link) => Err(Linked(link.to_owned()).into()),
        None => Ok(root.join(path)),
    }
}

pub struct File {
    pub path: String,
    pub text: String,
    pub records: Vec<Filed>,
    /// Git tracks it, and keeps it off the disk.
    pub is_left_out: bool,
}

impl File {
    /// Reads the blob if one is given, and else the disk.
    fn read(repo: &Repo, path: &str, blob: Option<Oid>, strict: bool) -> Result<Self> {
        let bytes = match blob {
            Some(blob) => repo.objects().blob(blob)?,
            None => files::read(&repo.work_dir()?.join(path))?.unwrap_or_default(),
        };
        let Contents { records, damage } = madr::read(path, &bytes);
        if let Some(damage) = damage
            && strict
            && madr::is_named_as_ours(path)
        {
            return Err(damage.into());
        }
        Ok(Self {
            path: path.to_owned(),
            text: String::from_utf8_lossy(&bytes).into_owned(),
            records,
            is_left_out: blob.is_some(),
        })
    }

    pub fn is_document(&self) -> bool {
        madr::is_named_as_document(&self.path)
    }
}

#[derive(Default)]
pub struct Shelf {
    pub files: Vec<File>,
    holders: HashMap<Id, Vec<usize>>,
}

impl Shelf {
    /// Fails on a damaged file of ours, which would otherwise be written over.
    pub fn read(repo: &Repo) -> Result<Self> {
        Self::read_with(repo, true)
    }

    pub fn read_what_can_be(repo: &Repo) -> Result<Self> {
        Self::read_with(repo, false)
    }

    fn read_with(repo: &Repo, strict: bool) -> Result<Self> {
        let left_out = repo.work_tree().left_out(FOLDER)?;
        repo.remotes()
            .fetch_missing(&left_out.iter().map(|&(_, blob)| blob).collect::<Vec<_>>())?;
        let mut found: Vec<_> =
            left_out.into_iter().map(|(path, blob)| (path, Some(blob))).collect();
        for entry in walkdir::WalkDir::new(on_disk(repo, FOLDER)?).into_iter().flatten() {
            if entry.file_type().is_file() {
                found.push((repo.work_tree().relative(repo.work_dir()?, entry.path())?, None));
            }
        }
        found.sort();
        let files =
            repo.in_parallel(&found, |repo, (path, blob)| File::read(repo, path, *blob, strict))?;
        let mut shelf = Self { files, ..Self::default() };
        for (number, file) in shelf.files.iter().enumerate() {
            file.records
                .iter()
                .for_each(|filed| shelf.holders.entry(filed.id).or_default().push(number));
        }
        Ok(shelf)
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.records().map(|filed| filed.id)
    }

    pub fn records(&self) -> impl Iterator<Item = &Filed> {
        self.files.iter().flat_map(|file| &file.records)
    }

    pub fn record(&self, id: Id) -> Option<&Filed> {
        self.files_of(id).flat_map(|file| &file.records).find(|filed| filed.id == id)
    }

    pub fn has(&self, id: Id) -> bool {
        self.holders.contains_key(&id)
    }

    pub fn files_of(&self, id: Id) -> impl Iterator<Item = &File> {
        self.holders.get(&id).into_iter().flatten().map(|&number| &self.files[number])
    }

    pub fn paths_of(&self, id: Id) -> impl Iterator<Item = &str> {
        self.files_of(id).map(|file| file.path.as_str())
    }
}
