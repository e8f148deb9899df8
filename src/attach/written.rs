//! Which lines an agent wrote in each turn of a session. Only their fingerprints are kept.
//!
//! An edit tells its lines. A shell command does not, so the files are watched while it runs:
//! what they gain is the session's, even if the same command commits it.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use crate::model::lines::{LineHash, LineHashes};
use crate::model::{FileChange, Id};
use crate::os::files::{self, IoContext};
use crate::store::Store;

/// After this long, a watch is taken to be left over from a command that never ran.
const WATCH_LIFETIME: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Watched {
    Files(Vec<String>),
    Everything,
}

#[derive(Serialize, Deserialize)]
struct Watch {
    watched: Watched,
    /// The marks of what was uncommitted when it began.
    before: LineHashes,
}

pub(super) fn folder(store: &Store) -> PathBuf {
    store.folder().join("written")
}

fn path_of(store: &Store, turn: &str, extension: &str) -> PathBuf {
    folder(store).join(Id::of(turn.as_bytes()).to_string()).with_extension(extension)
}

/// Stands for one line in one file. With a blank line, it stands for touching the file.
fn mark(path: &str, line: LineHash) -> LineHash {
    LineHash::of_squeezed(&[path.as_bytes(), &line.0.to_le_bytes()].concat())
}

fn marks(change: &FileChange) -> impl Iterator<Item = LineHash> {
    change.added().into_iter().chain([LineHash::BLANK]).map(|line| mark(&change.path, line))
}

/// Notes that a session makes these changes.
pub fn note_changes(store: &Store, turn: &str, changes: &[FileChange]) -> Result<()> {
    append(store, turn, changes.iter().flat_map(marks).collect())
}

fn append(store: &Store, turn: &str, marks: Vec<LineHash>) -> Result<()> {
    if marks.is_empty() {
        return Ok(());
    }
    let path = path_of(store, turn, "lines");
    let write = || {
        std::fs::create_dir_all(folder(store))?;
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&path)?
            .write_all(&LineHashes(marks).to_bytes())
    };
    write().doing("write", &path)
}

/// Starts crediting the session with what the files gain.
pub fn watch(store: &Store, turn: &str, watched: Watched) -> Result<()> {
    let before = LineHashes(uncommitted(store, &watched)?.iter().flat_map(marks).collect());
    let watch = serde_json::to_vec(&Watch { watched, before }).expect("plain data");
    // Renaming over an old file would make ext4 flush.
    drop_watch(store, turn)?;
    files::replace(&path_of(store, turn, "watch"), &watch)
}

/// Notes what the watched files gained, and returns the paths of those that changed.
pub fn end_watch(store: &Store, turn: &str) -> Result<Vec<String>> {
    let Some((watched, before)) = open_watch(store, turn)? else { return Ok(Vec::new()) };
    drop_watch(store, turn)?;
    let (mut gained, mut paths) = (Vec::new(), Vec::new());
    for change in uncommitted(store, &watched)? {
        let known = gained.len();
        gained.extend(marks(&change).filter(|mark| !before.contains(mark)));
        paths.extend((gained.len() > known).then_some(change.path));
    }
    append(store, turn, gained)?;
    Ok(paths)
}

pub fn drop_watch(store: &Store, turn: &str) -> Result<()> {
    files::remove(&path_of(store, turn, "watch"))
}

fn open_watch(store: &Store, turn: &str) -> Result<Option<(Watched, HashSet<LineHash>)>> {
    let path = path_of(store, turn, "watch");
    let watch = files::read(&path)?.and_then(|bytes| serde_json::from_slice::<Watch>(&bytes).ok());
    let watch = watch.filter(|_| files::age(&path) < WATCH_LIFETIME);
    Ok(watch.map(|watch| (watch.watched, watch.before.iter().copied().collect())))
}

pub(super) fn uncommitted(store: &Store, watched: &Watched) -> Result<Vec<FileChange>> {
    let repo = &store.git;
    let Watched::Files(paths) = watched else { return repo.diffs().uncommitted(false) };
    let (head, mut changes) = (repo.refs().head()?, Vec::new());
    for path in paths {
        let Some(new) = repo.work_tree().work_file(path)? else { continue };
        let old = head
            .map(|head| repo.objects().file_at(head, path))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let change =
            FileChange { path: path.clone(), old, new, ..FileChange::default() }.with_hunks();
        changes.extend((!change.hunks.is_empty()).then_some(change));
    }
    Ok(changes)
}

/// All that a session is known to have written.
pub(super) struct Written {
    marks: HashSet<LineHash>,
    watch: Option<(Watched, HashSet<LineHash>)>,
}

impl Written {
    pub fn read(store: &Store, turn: &str) -> Result<Self> {
        let noted = Self::noted(store, &[turn.to_owned()])?;
        Ok(Self { watch: open_watch(store, turn)?, ..noted })
    }

    /// Without the credit for a running command, which is due only to a commit made just now.
    pub fn noted(store: &Store, turns: &[String]) -> Result<Self> {
        let mut marks = HashSet::default();
        for turn in turns {
            let bytes = files::read(&path_of(store, turn, "lines"))?.unwrap_or_default();
            marks.extend(LineHashes::from_bytes(&bytes).iter().copied());
        }
        Ok(Self { marks, watch: None })
    }

    pub fn has(&self, path: &str, line: LineHash) -> bool {
        let mark = mark(path, line);
        let is_gained = |(watched, before): &(Watched, HashSet<LineHash>)| {
            let covers = !matches!(watched, Watched::Files(paths) if !paths.iter().any(|known| known == path));
            covers && !before.contains(&mark)
        };
        self.marks.contains(&mark) || self.watch.as_ref().is_some_and(is_gained)
    }
}
