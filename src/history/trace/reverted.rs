//! What a revert does to a line's trail.

use miette::Result;

use super::{Deed, Earlier, Strand, Tracer};
use crate::history::crossing::Line;
use crate::history::{reverts, untouched};
use crate::model::lines::Hunk;
use crate::model::revert::Claim;
use crate::track::diff;

impl Tracer<'_> {
    /// Notes a revert that only took out lines, from right beside those that are followed.
    pub(super) fn note_reverted_additions(
        &mut self,
        strand: &Strand,
        hunks: &[Hunk],
    ) -> Result<()> {
        if Claim::of(&strand.commit.message).is_none() {
            return Ok(());
        }
        let is_beside = |line: &&Line| {
            let gaps = [line.index..line.index, line.index + 1..line.index + 1];
            hunks.iter().any(|hunk| gaps.contains(&hunk.old))
        };
        if let Some(line) = strand.lines.iter().find(is_beside)
            && let Some(tried) = reverts::tried(self.repo, &strand.commit)?
        {
            self.note(line, &strand.commit, Deed::Reverted { tried: tried.id });
        }
        Ok(())
    }

    /// Takes the lines that a revert restored to where they were before the reverted commit.
    pub(super) fn skip_reverted(&mut self, strand: &mut Strand) -> Result<()> {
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
}
