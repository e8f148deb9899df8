//! Putting new objects on disk, and keeping them from a `git gc` or `git prune` that runs meanwhile.
//!
//! Pruning lists what the refs reach, and later deletes every other loose object, even one that a
//! ref has named since. It leaves packs alone, and gc spares one that has a `.keep` file, which is
//! how git protects a push that it receives. A pack for each write would start git's automatic gc
//! every few dozen decisions, so objects are loose unless they are many or pruning is under way.

use std::fs::File;
use std::io::{Seek, Write as _};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gix::objs::{Kind, Write as _};
use miette::Result;

use super::new_objects::NewObjects;
use super::program::succeeded;
use super::{GitError, OrGit, Repo, to_gix};
use crate::model::{Id, Oid};
use crate::os::files::{self, IoContext, Lock};
use crate::os::platform;

/// A commit and its new objects, on disk. Hold this until a ref names the commit.
pub struct Saved<'a> {
    pub commit: Oid,
    objects: NewObjects<'a>,
    /// Set once the objects are in a pack.
    keep_file: Option<KeepFile>,
    /// The commit's tree, where that was saved before it.
    pub(super) content: Option<Box<Saved<'a>>>,
}

impl<'a> Saved<'a> {
    pub(super) fn write(objects: NewObjects<'a>, commit: Oid) -> Result<Self> {
        remove_abandoned_keep_files(objects.repo)?;
        let mut saved = Self { commit, objects, keep_file: None, content: None };
        let wants_a_pack = saved.objects.is_large() || saved.objects.repo.was_being_pruned();
        // Any gc removes empty folders and loose copies of packed objects, which can fail a loose
        // write. If the cause was another, such as a full disk, the pack fails too and says so.
        if wants_a_pack || saved.write_loose().is_err() {
            saved.write_pack()?;
        }
        Ok(saved)
    }

    /// Moves a ref to the commit, if it is still at `old`. Afterwards no pruning can lose the objects.
    pub fn move_ref(&mut self, name: &str, old: Option<Oid>) -> Result<()> {
        let repo = self.objects.repo;
        self.pack_if_at_risk(repo.is_gc_running())?;
        repo.refs().move_ref(name, old, self.commit)?;
        // Pruning that starts from here on sees the ref. Any that is over has left files missing.
        self.pack_if_at_risk(repo.is_being_pruned())
    }

    fn pack_if_at_risk(&mut self, is_being_pruned: bool) -> Result<()> {
        if let Some(content) = &mut self.content {
            content.pack_if_at_risk(is_being_pruned)?;
        }
        if self.keep_file.is_some() {
            return Ok(());
        }
        if is_being_pruned || !self.loose_paths().iter().all(|path| path.exists()) {
            self.write_pack()?;
        }
        Ok(())
    }

    fn loose_paths(&self) -> Vec<PathBuf> {
        let objects = self.objects.repo.objects();
        self.objects.in_memory().map(|(id, ..)| objects.loose_path(id)).collect()
    }

    fn write_loose(&self) -> Result<()> {
        let repo = self.objects.repo;
        for (id, kind, bytes) in self.objects.in_memory() {
            repo.gix.objects.write_buf_with_known_id(kind, bytes, to_gix(id)).or_git()?;
        }
        platform::sync_files(&self.loose_paths()).doing("sync the objects in", repo.common_dir())
    }

    fn write_pack(&mut self) -> Result<()> {
        // Each prune deletes temporary files once, those of `index-pack` included.
        const ATTEMPTS: usize = 20;
        let repo = self.objects.repo;
        // A killed command may have left this very pack, and a gc may have listed it for deletion
        // while it had no `.keep` file. One random object gives ours another name.
        self.objects.add(Kind::Blob, Id::random().to_string().into_bytes())?;
        let (pack, checksum) = self.objects.finish_pack()?;
        let path = repo.objects_folder().join(format!("pack/pack-{checksum}.keep"));
        self.keep_file = Some(KeepFile::create(path)?);
        for _ in 1..ATTEMPTS {
            if index_pack(repo, &pack).is_ok() {
                return Ok(());
            }
        }
        index_pack(repo, &pack)
    }
}

fn index_pack(repo: &Repo, mut pack: &File) -> Result<()> {
    let input = pack.rewind().and_then(|()| pack.try_clone());
    let input = input.doing("read a new pack in", repo.common_dir())?;
    let args = ["-c", "core.fsync=pack,pack-metadata", "index-pack", "--stdin"];
    let output = repo.command().args(args).stdin(input).output();
    succeeded(&args, output.map_err(GitError::NoProgram)?).map(drop)
}

/// Tells our `.keep` files from those of git and of the user.
const KEEP_TEXT: &[u8] = b"git-snowball is writing this pack\n";

/// Makes git leave a pack alone until this is dropped. It is locked while its writer lives.
struct KeepFile {
    path: PathBuf,
    _lock: Lock,
}

impl KeepFile {
    fn create(path: PathBuf) -> Result<Self> {
        let lock = Lock::acquire(&path, Duration::from_secs(10))?;
        let written = lock.file().write_all(KEEP_TEXT).doing("write", &path);
        let keep_file = Self { path, _lock: lock };
        written.map(|()| keep_file)
    }
}

impl Drop for KeepFile {
    fn drop(&mut self) {
        // If it stays, the next writer removes it.
        let _ = files::remove(&self.path);
    }
}

/// A killed writer's pack would never be collected, even after its records were forgotten.
fn remove_abandoned_keep_files(repo: &Repo) -> Result<()> {
    for path in files::list(&repo.objects_folder().join("pack"))? {
        let is_ours = path.extension().is_some_and(|extension| extension == "keep")
            && std::fs::read(&path).is_ok_and(|text| text == KEEP_TEXT);
        if is_ours && File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

impl Repo {
    pub(super) fn objects_folder(&self) -> &Path {
        self.gix.objects.store_ref().path()
    }

    /// A bare `git prune` leaves no file to show that it runs, so it is looked for among the processes.
    pub(super) fn is_being_pruned(&self) -> bool {
        self.is_gc_running() || self.is_running(|_, command| command == "prune")
    }

    /// As that, with one look at the processes for all of a command's writes. It only makes a pack
    /// come sooner, since [`Saved::move_ref`] always looks.
    fn was_being_pruned(&self) -> bool {
        self.is_gc_running() || *self.pruned_at_first_write.get_or_init(|| self.is_being_pruned())
    }

    /// `git gc` has this file from before it packs refs until after it prunes.
    pub(super) fn is_gc_running(&self) -> bool {
        // Git itself takes an older one for a killed gc's.
        const STALE_AFTER: Duration = Duration::from_secs(12 * 3600);
        files::age(&self.common_dir().join("gc.pid")) < STALE_AFTER
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_is_repeated_gets_a_pack_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        gix::init_bare(folder.path()).unwrap();
        std::fs::write(folder.path().join("gc.pid"), "1 host").unwrap();
        let repo = Repo::discover(folder.path()).unwrap();
        let write = || {
            let mut batch = repo.objects().batch();
            let file = batch.blob(b"the same".to_vec()).unwrap();
            let tree = batch.tree(None, &[("file".to_owned(), Some(file))]).unwrap();
            let saved = batch.save(tree, None, "Add").unwrap();
            (saved.commit, saved.keep_file.as_ref().unwrap().path.clone())
        };
        // Commits are the same only within one second.
        let mut pairs = std::iter::repeat_with(|| (write(), write()));
        let (first, second) = pairs.find(|(first, second)| first.0 == second.0).unwrap();
        assert_ne!(first.1, second.1);
    }
}
