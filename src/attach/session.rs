//! Anchors a captured decision to the lines that its agent's session wrote.

use std::io::Write;
use std::path::PathBuf;

use foldhash::HashSet;
use miette::Result;

use super::fresh::Taken;
use super::subject::Subject;
use crate::model::lines::{Print, Prints, prints};
use crate::model::{Anchor, Id};
use crate::os::files::{self, IoContext};
use crate::store::{Pending, Store};

fn written_path(store: &Store, session: &str) -> PathBuf {
    store.folder().join("written").join(Id::of(session.as_bytes()).to_string())
}

/// Stands for one line in one file.
fn mark(path: &str, line: Print) -> Print {
    Print::of_squeezed(&[path.as_bytes(), &line.0.to_le_bytes()].concat())
}

/// Notes that a session wrote these lines. Only their fingerprints are kept.
pub fn note_written(store: &Store, session: &str, path: &str, text: &str) -> Result<()> {
    let lines = prints(text.as_bytes()).into_iter().chain([Print::BLANK]);
    let (marks, file) =
        (Prints(lines.map(|line| mark(path, line)).collect()), written_path(store, session));
    let append = || {
        std::fs::create_dir_all(store.folder().join("written"))?;
        std::fs::File::options().create(true).append(true).open(&file)?.write_all(&marks.to_bytes())
    };
    append().doing("write", &file)
}

pub(super) fn take(
    store: &Store,
    _: &Pending,
    subject: &Subject,
    session: &str,
    _: &[String],
) -> Result<Option<Taken>> {
    let written =
        Prints::from_bytes(&files::read(&written_path(store, session))?.unwrap_or_default());
    let written: HashSet<_> = written.iter().copied().collect();
    let anchors =
        Anchor::inferred(&subject.changes, |path, line| written.contains(&mark(path, line)));
    Ok((!anchors.is_empty()).then_some(Taken { anchors, rest: None }))
}
