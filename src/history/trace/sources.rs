//! Finds where a commit got the lines that it moved or edited: in their own file, or in another.

use std::cmp::Reverse;
use std::path::Path;
use std::rc::Rc;

use miette::Result;

use super::{Deed, Earlier, File, Strand, Tracer};
use crate::git::TreeChange;
use crate::history::crossing::{self, Effect, Line, Sides, Source};
use crate::history::{MOST_ENTRIES, untouched};
use crate::model::Oid;
use crate::model::paths::classify;
use crate::track::diff;

/// Older changes of a line's meaning than this many would not be shown.
const MOST_CHANGES: usize = MOST_ENTRIES;

/// Where two files lose the same lines, as a source and its build output do, they came from the one
/// of the same type, or else from the nearer one.
pub fn kinship(path: &str, other: &str) -> (bool, usize) {
    let is_same_type = Path::new(path).extension() == Path::new(other).extension();
    let names = path.split('/').zip(other.split('/'));
    (is_same_type, names.take_while(|(one, other)| one == other).count())
}

impl Tracer<'_> {
    /// Looks in a parent for lines that were moved or edited. False if this clone lacks a file
    /// that they may have come from.
    pub(super) fn search(
        &mut self,
        strand: &mut Strand,
        parent: Oid,
        mut own: Option<File>,
    ) -> Result<bool> {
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
