//! Follows lines back through history, and notes each commit that did something to them.
//!
//! Lines stay on the first parent for as long as it has them, so a branch is entered only at the
//! merge that brought a change to them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use miette::Result;
use serde::{Deserialize, Serialize};

use super::crossing::{self, Effect, Line, Sides, Source};
use super::untouched;
use crate::git::{AtPath, Commit, FileLog, Repo, TreeChange};
use crate::model::Oid;
use crate::model::lines::Hunk;
use crate::model::paths::classify;
use crate::model::revert::Claim;
use crate::track::diff;

/// Older changes of a line's meaning than this many would not be shown.
const MOST_CHANGES: usize = super::MOST_ENTRIES;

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

/// Where two files lose the same lines, as a source and its build output do, they came from the one
/// of the same type, or else from the nearer one.
pub fn kinship(path: &str, other: &str) -> (bool, usize) {
    let is_same_type = Path::new(path).extension() == Path::new(other).extension();
    let names = path.split('/').zip(other.split('/'));
    (is_same_type, names.take_while(|(one, other)| one == other).count())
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

    /// Notes a revert that only took out lines, from right beside those that are followed.
    fn note_reverted_additions(&mut self, strand: &Strand, hunks: &[Hunk]) -> Result<()> {
        if Claim::of(&strand.commit.message).is_none() {
            return Ok(());
        }
        let is_beside = |line: &&Line| {
            let gaps = [line.index..line.index, line.index + 1..line.index + 1];
            hunks.iter().any(|hunk| gaps.contains(&hunk.old))
        };
        if let Some(line) = strand.lines.iter().find(is_beside)
            && let Some(tried) = super::reverts::tried(self.repo, &strand.commit)?
        {
            self.note(line, &strand.commit, Deed::Reverted { tried: tried.id });
        }
        Ok(())
    }

    /// Takes the lines that a revert restored to where they were before the reverted commit.
    fn skip_reverted(&mut self, strand: &mut Strand) -> Result<()> {
        for reverted in self.repo.graph().lineage().reverted_by(&strand.commit)? {
            let Some(before) = reverted.mainline else { continue };
            let Earlier::File(earlier) = self.read(before, &strand.file.path)? else { continue };
            let hunks = diff::between_texts(&strand.file.text, &earlier.text);
            let restored =
                untouched::take(&mut strand.lines, &strand.file.text, &earlier.text, &hunks);
            // The revert of a revert brings a change back, and rejects nothing.
            let deed = match Claim::of(&reverted.commit.message) {
                Some(_) => Deed::Reworked,
                None => Deed::Reverted { tried: reverted.commit.id },
            };
            for line in &restored {
                self.note(line, &strand.commit, deed.clone());
            }
            self.follow(earlier, restored)?;
        }
        Ok(())
    }

    /// Looks in a parent for lines that were moved or edited. False if this clone lacks a file
    /// that they may have come from.
    fn search(&mut self, strand: &mut Strand, parent: Oid, mut own: Option<File>) -> Result<bool> {
        let text = strand.file.text.clone();
        let is_reformat = self.reformats.contains(&strand.commit.id);
        if let Some(earlier) = &own {
            let sides = [Sides { before: &earlier.text, after: &text, is_reformat }];
            let sources = crossing::sources(&strand.lines, &sides);
            self.pass_found(strand, &sources, std::slice::from_ref(earlier))?;
            if strand.lines.is_empty() {
                return Ok(true);
            }
        }

        let objects = self.repo.objects();
        let mut files = self
            .repo
            .diffs()
            .tree_changes(Some(objects.tree_of(parent)?), Some(strand.commit.tree))?;
        if own.is_none()
            && let Some(path) = self.former_path(&strand.file, &files)?
        {
            let Earlier::File(earlier) = self.read(parent, &path)? else { return Ok(false) };
            own = Some(earlier);
        }
        let own_path = own.as_ref().map(|earlier| earlier.path.as_str());
        files.retain(|file| file.path != strand.file.path && Some(file.path.as_str()) != own_path);
        // Code does not come from documents or data, and reading files is most of the cost.
        if !classify(&strand.file.path).is_inert() {
            files.retain(|file| !classify(&file.path).is_inert());
        }
        files.sort_by_cached_key(|file| Reverse(kinship(&strand.file.path, &file.path)));
        let is_complete = files.iter().filter_map(|file| file.old).all(|blob| objects.has(blob));
        if let Some(earlier) = own.as_ref().filter(|earlier| earlier.path != strand.file.path) {
            let hunks = diff::between_texts(&text, &earlier.text);
            let renamed =
                untouched::take(&mut strand.lines, &strand.file.text, &earlier.text, &hunks);
            if strand.commit.parents.len() == 1 {
                for line in &renamed {
                    self.note(line, &strand.commit, Deed::Moved { from: earlier.path.clone() });
                }
            }
            self.pass(&strand.commit, earlier.clone(), renamed)?;
            if strand.lines.is_empty() {
                return Ok(true);
            }
        }

        let donors = crossing::donors(self.repo, &text, &strand.lines, &files)?;
        let is_renamed = own.as_ref().is_some_and(|earlier| earlier.path != strand.file.path);
        if donors.is_empty() && !is_renamed {
            return Ok(is_complete);
        }
        let nothing = || File { commit: parent, text: Rc::default(), ..strand.file.clone() };
        let mut earlier = vec![own.unwrap_or_else(nothing)];
        let mut later = vec![text.clone()];
        for donor in donors {
            let text = donor.before.into();
            earlier.push(File { commit: parent, path: donor.path, blob: donor.blob, text });
            later.push(donor.after.into());
        }
        let sides = earlier.iter().zip(&later);
        let sides: Vec<_> =
            sides.map(|(file, after)| Sides { before: &file.text, after, is_reformat }).collect();
        let sources = crossing::sources(&strand.lines, &sides);
        self.pass_found(strand, &sources, &earlier)?;
        Ok(is_complete)
    }

    fn former_path(&self, file: &File, changes: &[TreeChange]) -> Result<Option<String>> {
        let deleted = changes.iter().filter(|change| change.new.is_none());
        // In a move of many files, this spares reading them.
        let mut candidates: Vec<_> =
            deleted.clone().filter(|change| change.old == Some(file.blob)).cloned().collect();
        if candidates.is_empty() {
            candidates.extend(deleted.cloned());
        }
        candidates.extend(changes.iter().filter(|change| change.path == file.path).cloned());
        let paired = self.repo.diffs().with_renames(candidates)?;
        Ok(paired.into_iter().find_map(|change| change.renamed_from))
    }

    /// Passes on the lines that have a source, each in one of the files.
    fn pass_found(
        &mut self,
        strand: &mut Strand,
        sources: &[Option<Source>],
        files: &[File],
    ) -> Result<()> {
        let mut by_file = vec![Vec::new(); files.len()];
        for (line, source) in std::mem::take(&mut strand.lines).into_iter().zip(sources) {
            let Some(source) = source else {
                strand.lines.push(line);
                continue;
            };
            let deed = match source.effect {
                Effect::Reformatted => None,
                Effect::Moved => Some(Deed::Moved { from: files[source.file].path.clone() }),
                Effect::Reworked => Some(Deed::Reworked),
                Effect::Changed => Some(Deed::Changed),
            };
            if let Some(deed) = deed {
                self.note(&line, &strand.commit, deed);
            }
            let events = &self.trails[line.owner as usize].events;
            if events.iter().filter(|event| event.deed == Deed::Changed).count() < MOST_CHANGES {
                by_file[source.file].push(Line { index: source.index, ..line });
            }
        }
        for (file, lines) in files.iter().zip(by_file) {
            self.pass(&strand.commit, file.clone(), lines)?;
        }
        Ok(())
    }
}
