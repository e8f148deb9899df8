//! Follows lines back through history, and notes each commit that did something to them.
//!
//! Lines stay on the first parent for as long as it has them, so a branch is entered only at the
//! merge that brought a change to them.

mod reverted;
mod sources;

use std::collections::BTreeMap;
use std::rc::Rc;

use miette::Result;
use serde::{Deserialize, Serialize};

pub use sources::kinship;

use super::crossing::Line;
use super::untouched;
use crate::git::{AtPath, Commit, FileLog, Repo};
use crate::model::Oid;
use crate::track::diff;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Deed {
    Introduced,
    Changed,
    Reverted { tried: Oid },
    Reworked,
    Moved { from: String },
}

#[derive(Clone, Debug)]
pub struct Event {
    pub commit: Oid,
    pub deed: Deed,
    /// The last merge at which the line left the first parent.
    pub merge: Option<Oid>,
}

/// What happened to one line, newest first.
#[derive(Clone, Default)]
pub struct Trail {
    pub events: Vec<Event>,
    /// The line is older than what this clone has.
    pub is_cut: bool,
    merge: Option<Oid>,
}

/// A file in a commit.
#[derive(Clone)]
pub struct File {
    pub commit: Oid,
    pub path: String,
    pub blob: Oid,
    pub text: Rc<Vec<u8>>,
}

/// Lines that wait at the commit which made their version of a file.
struct Strand {
    commit: Commit,
    file: File,
    lines: Vec<Line>,
}

struct Tracer<'a> {
    repo: &'a Repo,
    log: &'a FileLog<'a>,
    reformats: &'a [Oid],
    /// By time, so that lines which parted at a merge meet again and share the work.
    waiting: BTreeMap<(i64, Oid, String), Strand>,
    trails: Vec<Trail>,
}

/// A trail for each of these lines of a file. `reformats` are known to change no meaning.
pub fn trace(
    repo: &Repo,
    log: &FileLog<'_>,
    file: File,
    indexes: &[usize],
    reformats: &[Oid],
) -> Result<Vec<Trail>> {
    let mut tracer = Tracer {
        repo,
        log,
        reformats,
        waiting: BTreeMap::new(),
        trails: vec![Trail::default(); indexes.len()],
    };
    let lines = indexes.iter().zip(0..).map(|(&index, owner)| Line { index, owner });
    tracer.follow(file, lines.collect())?;
    while let Some((_, strand)) = tracer.waiting.pop_last() {
        tracer.cross(strand)?;
    }
    Ok(tracer.trails)
}

/// What a parent has of a file.
enum Earlier {
    File(File),
    Nothing,
    Unknown,
}

impl Tracer<'_> {
    /// Takes lines back to the next commit that may have touched them.
    fn follow(&mut self, mut file: File, mut lines: Vec<Line>) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        loop {
            file.commit = self.log.last_change(file.commit, &file.path, file.blob)?;
            // Lines that wait elsewhere would not be met again.
            if self.waiting.is_empty()
                && let Some(parent) = self.log.first_parent(file.commit)?
                && let Earlier::File(earlier) = self.read(parent, &file.path)?
                && untouched::renumber(&mut lines, &file.text, &earlier.text)
            {
                file = earlier;
            } else {
                break;
            }
        }
        let commit = self.repo.objects().commit(file.commit)?;
        let key = (commit.committed, commit.id, file.path.clone());
        let strand = self.waiting.entry(key).or_insert(Strand { commit, file, lines: Vec::new() });
        strand.lines.extend(lines);
        Ok(())
    }

    fn read(&self, commit: Oid, path: &str) -> Result<Earlier> {
        let blob = match self.log.at(commit, path)? {
            AtPath::File(blob) => blob,
            AtPath::Nothing => return Ok(Earlier::Nothing),
            AtPath::Unknown => return Ok(Earlier::Unknown),
        };
        Ok(match self.repo.objects().local_text(blob)? {
            Some(text) => {
                Earlier::File(File { commit, path: path.into(), blob, text: text.into() })
            }
            None => Earlier::Unknown,
        })
    }

    /// Passes each line on to a parent, or ends its trail.
    fn cross(&mut self, mut strand: Strand) -> Result<()> {
        let mut is_cut = self.repo.objects().shallow_boundary()?.contains(&strand.commit.id);
        let mut parents = Vec::new();
        for parent in strand.commit.parents.clone() {
            match self.read(parent, &strand.file.path)? {
                Earlier::File(earlier) => {
                    let hunks = diff::between_texts(&strand.file.text, &earlier.text);
                    if parents.is_empty() {
                        self.note_reverted_additions(&strand, &hunks)?;
                    }
                    let untouched = untouched::take(
                        &mut strand.lines,
                        &strand.file.text,
                        &earlier.text,
                        &hunks,
                    );
                    self.pass(&strand.commit, earlier.clone(), untouched)?;
                    parents.push((parent, Some(earlier)));
                }
                Earlier::Nothing => parents.push((parent, None)),
                Earlier::Unknown => is_cut = true,
            }
            if strand.lines.is_empty() {
                return Ok(());
            }
        }
        if !is_cut {
            self.skip_reverted(&mut strand)?;
            // What a merge edited was most often brought by the branch, so that is tried first.
            for (parent, earlier) in parents.into_iter().rev() {
                if !strand.lines.is_empty() {
                    is_cut |= !self.search(&mut strand, parent, earlier)?;
                }
            }
        }
        for line in &strand.lines {
            if is_cut {
                self.trails[line.owner as usize].is_cut = true;
            } else {
                self.note(line, &strand.commit, Deed::Introduced);
            }
        }
        Ok(())
    }

    fn pass(&mut self, commit: &Commit, earlier: File, lines: Vec<Line>) -> Result<()> {
        if commit.parents[1..].contains(&earlier.commit) {
            for line in &lines {
                self.trails[line.owner as usize].merge = Some(commit.id);
            }
        }
        self.follow(earlier, lines)
    }

    fn note(&mut self, line: &Line, commit: &Commit, deed: Deed) {
        let trail = &mut self.trails[line.owner as usize];
        trail.events.push(Event { commit: commit.id, deed, merge: trail.merge });
    }
}
