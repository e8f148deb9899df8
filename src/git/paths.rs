//! Paths as people type them, and files in the work tree.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use miette::{Diagnostic, Result};
use thiserror::Error;
use unicode_normalization::UnicodeNormalization;

use super::{Repo, WorkTree};
use crate::model::Target;
use crate::model::lines::{MAX_TEXT_BYTES, is_text};
use crate::os::files::{self, IoContext};

#[derive(Debug, Error, Diagnostic)]
#[error("{} is outside the repository at {}", path.display(), root.display())]
#[diagnostic(help("give a path inside it"))]
struct Outside {
    path: PathBuf,
    root: PathBuf,
}

/// The path from the file system's root, with `.` and `..` worked out.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        match part {
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

/// A path under `root` in the letter case that the file system has, as far as it exists.
fn in_stored_case(root: &Path, inside: &Path) -> PathBuf {
    let mut stored = PathBuf::new();
    for typed in inside {
        let real = root.join(&stored).join(typed).canonicalize().unwrap_or_default();
        let name = real.file_name().unwrap_or_default();
        // A symbolic link leads to another name, and git knows it by its own.
        let is_same =
            name.to_string_lossy().to_lowercase() == typed.to_string_lossy().to_lowercase();
        stored.push(if is_same { name } else { typed });
    }
    stored
}

impl Repo {
    /// From here on, reads a file of the work tree as if an editor's text of it had been saved.
    pub fn suppose_saved(&mut self, path: &str, text: &[u8]) -> Result<()> {
        if self.work_tree().work_file(path)?.as_deref() != Some(text) {
            self.unsaved = Some(Arc::new((path.to_owned(), text.to_vec())));
        }
        Ok(())
    }
}

impl WorkTree<'_> {
    /// The text that [`Repo::suppose_saved`] gave a file.
    pub fn unsaved(&self, path: &str) -> Option<&[u8]> {
        let (own, text) = self.repo.unsaved.as_deref()?;
        (own == path).then_some(text)
    }

    /// A path typed in `cwd`, as the repository names it. In a bare repository it starts at the root.
    pub fn relative(&self, cwd: &Path, path: impl AsRef<Path>) -> Result<String> {
        let root = self.repo.work_dir.as_ref().unwrap_or(&self.repo.git_dir);
        let base = if self.repo.work_dir.is_some() { cwd } else { root };
        let path = absolute(&base.join(path));
        let inside = path.strip_prefix(root).ok().or_else(|| {
            // One of the two may be reached through a symbolic link.
            let root = root.canonicalize().ok()?;
            let same = path.ancestors().find(|top| top.canonicalize().is_ok_and(|top| top == root));
            path.strip_prefix(same?).ok()
        });
        let inside = inside.ok_or_else(|| Outside { path: path.clone(), root: root.clone() })?;
        let config = self.repo.config();
        let mut inside = inside.to_owned();
        if config.boolean("core.ignoreCase") == Some(true) {
            inside = in_stored_case(root, &inside);
        }
        let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy()).collect();
        let path = names.join("/");
        // macOS gives names with their accents apart, and git stores them joined.
        if !path.is_ascii() && config.boolean("core.precomposeUnicode") == Some(true) {
            return Ok(path.nfc().collect());
        }
        Ok(path)
    }

    /// Reads `PATH`, `PATH:12`, `PATH:12-20` or `PATH#L12`, typed in `cwd`.
    pub fn target(&self, cwd: &Path, text: &str) -> Result<Target> {
        let is_a_name = cwd.join(text).symlink_metadata().is_ok();
        let target = if is_a_name { Target::whole(text) } else { Target::split(text) };
        Ok(Target { path: self.relative(cwd, &target.path)?, ..target })
    }

    /// A file's text in the work tree, in UTF-8 if git stores it so; empty if it is binary or too
    /// large. The text of a symbolic link is its target, as in a commit.
    pub fn work_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if let Some(text) = self.unsaved(path) {
            return Ok(Some(text.to_vec()));
        }
        let full = self.repo.work_dir()?.join(path);
        let Some(file) = full.symlink_metadata().ok().filter(|file| !file.is_dir()) else {
            return Ok(None);
        };
        if file.is_symlink() {
            let target = full.read_link().doing("read", &full)?;
            return Ok(Some(target.into_os_string().into_encoded_bytes()));
        }
        if !file.is_file() || file.len() > MAX_TEXT_BYTES as u64 {
            return Ok(Some(Vec::new()));
        }
        let Some(mut bytes) = files::read(&full)? else { return Ok(None) };
        // Asking git costs a process, and plain UTF-8 needs no decoding.
        if (!is_text(&bytes) || str::from_utf8(&bytes).is_err())
            && let Some(encoding) = self.declared_encoding(path)?
        {
            bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
        }
        Ok(Some(if is_text(&bytes) { bytes } else { Vec::new() }))
    }

    fn declared_encoding(&self, path: &str) -> Result<Option<&'static Encoding>> {
        let said = self.repo.run(&["check-attr", "-z", "working-tree-encoding", "--", path])?;
        let name = said.split('\0').nth(2).unwrap_or_default();
        Ok(Encoding::for_label(name.trim_end_matches("-BOM").as_bytes()))
    }

    /// Whether a file, or anything in a folder, differs from HEAD.
    pub fn is_modified(&self, path: &str) -> Result<bool> {
        if self.unsaved(path).is_some() {
            return Ok(true);
        }
        let path = if path.is_empty() { "." } else { path };
        Ok(!self.repo.run(&["status", "--porcelain", "-unormal", "--", path])?.is_empty())
    }

    /// The tracked and the untracked files under a folder, without the ignored ones.
    pub fn work_files(&self, folder: &str) -> Result<Vec<String>> {
        let folder = if folder.is_empty() { "." } else { folder };
        let listed =
            self.repo.run(&["ls-files", "-z", "-c", "-o", "--exclude-standard", "--", folder])?;
        let mut paths: Vec<_> = listed.split_terminator('\0').map(str::to_owned).collect();
        paths.dedup();
        Ok(paths)
    }
}
