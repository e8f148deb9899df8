//! Who removed the last of an anchor's lines.

use foldhash::HashSet;
use miette::Result;

use super::blobs::Test;
use super::{Culprits, Trail};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Oid};
use crate::track::similarity::telling;
use crate::track::{FileDiff, Label, Labels, Version, step};

/// How many edits before a removal are followed.
const MOST_EDITS: usize = 32;

impl Culprits<'_> {
    /// Who removed or edited the last of an anchor's lines.
    pub fn of_removal(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Trail> {
        self.of_losing(made_on, &anchor.path, telling_lines(anchor))
    }

    /// As [`Culprits::of_removal`], but goes on with lines that were only edited.
    pub fn of_last_removal(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Option<Oid>> {
        let mut lines = telling_lines(anchor);
        let mut path = anchor.path.clone();
        let mut found = None;
        for _ in 0..MOST_EDITS {
            let mut trail = self.of_losing(found.unwrap_or(made_on), &path, lines.clone())?;
            let Some(commit) = trail.commit else { break };
            found = Some(commit);
            path = trail.paths.swap_remove(0);
            lines = self.edited_by(commit, &path, &lines)?;
            if lines.is_empty() {
                break;
            }
        }
        Ok(found)
    }

    fn of_losing(&mut self, since: Oid, path: &str, lines: HashSet<LineHash>) -> Result<Trail> {
        if lines.is_empty() {
            return self.follow(since, path, &Test::Exists);
        }
        // Some common line may still be elsewhere in the file.
        let than = self.blobs.count_among(&lines, self.blobs.at(self.tip, path)?)?;
        self.follow(since, path, &Test::HasMore { lines, than })
    }

    /// The lines that a commit made of some lines of a file by editing them.
    fn edited_by(
        &self,
        commit: Oid,
        path: &str,
        lines: &HashSet<LineHash>,
    ) -> Result<HashSet<LineHash>> {
        let objects = self.repo.objects();
        let text = |commit: Option<Oid>| -> Result<Vec<u8>> {
            let blob = commit.map(|commit| self.blobs.at(commit, path)).transpose()?.flatten();
            Ok(blob.map(|blob| objects.local_text(blob)).transpose()?.flatten().unwrap_or_default())
        };
        let old = text(objects.commit(commit)?.parents.first().copied())?;
        let new = text(Some(commit))?;
        let old = Version::new(&old);
        let new = old.sibling(&new);
        let own = (0..old.hashes.len()).filter(|&line| lines.contains(&old.hashes[line]));
        let mut labels = [Labels::default()];
        labels[0].add(own.map(|line| (line, Label::new(0))));
        step(&mut labels, &[FileDiff::new(&old, &new)]);
        let edited = labels[0].iter().filter(|(_, label)| !label.evidence.is_exact());
        Ok(edited.map(|(line, _)| new.hashes[line]).filter(|line| line.is_telling()).collect())
    }
}

fn telling_lines(anchor: &Anchor) -> HashSet<LineHash> {
    telling(anchor.spans.iter().flat_map(|span| span.lines.iter())).collect()
}
