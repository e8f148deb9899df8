//! File operations that name their path in errors and never leave a file half written.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fs4::{FileExt, TryLockError};
use miette::{Diagnostic, Result};
use thiserror::Error;

use super::platform;

#[derive(Debug, Error, Diagnostic)]
pub enum FileError {
    #[error("cannot {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("another git-snowball process still holds {}", path.display())]
    #[diagnostic(help("wait for it to end, then try again"))]
    Busy { path: PathBuf },
}

/// Adds what was being done, and to which path, to an I/O error.
pub trait IoContext<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| {
            let path = path.to_owned();
            FileError::Io { action, path, source }.into()
        })
    }
}

/// The file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if is_absent(&error) => Ok(None),
        other => other.map(Some).doing("read", path),
    }
}

/// The file's UTF-8 text, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if is_absent(&error) => Ok(None),
        other => other.map(Some).doing("read", path),
    }
}

/// The paths in a folder, sorted; none if there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        other => other.doing("list", folder)?,
    };
    let paths: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.path())).collect();
    let mut paths = paths.doing("list", folder)?;
    paths.sort();
    Ok(paths)
}

/// Removes a file if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_absent(&error) => Ok(()),
        other => other.doing("remove", path),
    }
}

/// How long ago a file was last written; for ever, if there is no such file.
pub fn age(path: &Path) -> Duration {
    let written = path.metadata().and_then(|file| file.modified());
    written.map_or(Duration::MAX, |time| time.elapsed().unwrap_or_default())
}

/// Removes the files in a folder that have not been written for so long.
pub fn remove_older(folder: &Path, lifetime: Duration) -> Result<()> {
    list(folder)?.iter().filter(|path| age(path) > lifetime).try_for_each(|path| remove(path))
}

/// Replaces a file in one step, creating its folder and keeping its permissions.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then_rename(path, bytes, |_| Ok(())).doing("write", path)
}

/// As [`replace`], and on disk by the time it returns.
pub fn replace_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then_rename(path, bytes, |file| platform::sync_file(file.as_file()))
        .doing("write", path)?;
    platform::sync_folder(folder_of(path)).doing("write", path)
}

/// As [`replace`], for a file that may be run from the moment it appears.
pub fn replace_program(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then_rename(path, bytes, |file| platform::make_executable(file.path()))
        .doing("write", path)
}

fn write_then_rename(
    path: &Path,
    bytes: &[u8],
    finish: impl FnOnce(&tempfile::NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let create = |path: &Path| File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    file.write_all(bytes)?;
    if let Ok(existing) = fs::metadata(path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    finish(&file)?;
    // Closed first, because a file that is open for writing cannot be run.
    Ok(file.into_temp_path().persist(path)?)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// An exclusive lock, which the system releases when its holder ends, however it ends.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock, waiting at most `patience` for its holder.
    pub fn acquire(path: &Path, patience: Duration) -> Result<Self> {
        let folder = folder_of(path);
        fs::create_dir_all(folder).doing("create", folder)?;
        let mut options = File::options();
        options.create(true).truncate(false).read(true).write(true);
        let file = options.open(path).doing("open", path)?;
        let began = Instant::now();
        loop {
            match FileExt::try_lock(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error).doing("lock", path),
                Err(TryLockError::WouldBlock) if began.elapsed() >= patience => {
                    let path = path.to_owned();
                    return Err(FileError::Busy { path }.into());
                }
                Err(TryLockError::WouldBlock) => {
                    let pause = began.elapsed() / 8 + Duration::from_micros(200);
                    std::thread::sleep(pause.min(Duration::from_millis(25)));
                }
            }
        }
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}
