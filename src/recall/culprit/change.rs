//! Who edited lines that are still there.

use std::ops::Range;

use miette::Result;

use super::blobs::{Test, squeezed};
use super::{Culprits, Trail};
use crate::model::lines::{self, LineHash};
use crate::model::{Anchor, LineRange, Oid, Target};

/// Some lines of a file as it is now, to be found in another version.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub text: &'a [u8],
    /// The index of the first, which tells them from others that read the same.
    pub near: usize,
}

impl Wording<'_> {
    fn position_in(self, file: &[LineHash]) -> Option<Range<usize>> {
        let wanted = lines::hashes(self.text);
        let starts = (0..file.len()).filter(|&start| file[start..].starts_with(&wanted));
        let start = starts.min_by_key(|start| start.abs_diff(self.near))?;
        (!wanted.is_empty()).then_some(start..start + wanted.len())
    }
}

impl Culprits<'_> {
    /// Who first edited the lines of an anchor that was made on a commit.
    pub fn of_change(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Trail> {
        let objects = self.repo.objects();
        let then = anchor.blob.map(|blob| objects.local_text(blob)).transpose()?.flatten();
        let Some(then) = then else { return self.of_removal(made_on, anchor) };
        let then = lines::list(&then);
        let spans = anchor.spans.iter().filter_map(|span| then.get(span.indexes()));
        let test = Test::Intact(spans.map(|span| squeezed(&span.concat())).collect());
        self.follow(made_on, &anchor.path, &test)
    }

    /// Who first edited or deleted the lines on either side of some that an anchor's file had.
    pub fn of_change_beside(
        &mut self,
        made_on: Oid,
        anchor: &Anchor,
        wording: Wording<'_>,
    ) -> Result<Option<Oid>> {
        let Some(blob) = anchor.blob else { return Ok(None) };
        let then = self.repo.objects().local_text(blob)?.unwrap_or_default();
        let hashes = lines::hashes(&then);
        let Some(own) = wording.position_in(&hashes) else { return Ok(None) };
        let start = (0..own.start).rfind(|&line| hashes[line].is_telling()).unwrap_or(0);
        let last = (own.end..hashes.len()).find(|&line| hashes[line].is_telling());
        let end = last.map_or(hashes.len(), |line| line + 1);
        let test = Test::Intact(vec![squeezed(&lines::list(&then)[start..end].concat())]);
        Ok(self.follow(made_on, &anchor.path, &test)?.commit)
    }

    /// Who wrote some of the tip's lines anew after `since`, though they read as they did then:
    /// they were deleted and put back, or brought from another file.
    ///
    /// No bisection finds that, since both its ends have the lines. It is rare, so blame is asked.
    pub fn of_rewriting(
        &self,
        since: Oid,
        path: &str,
        wording: Wording<'_>,
    ) -> Result<Option<Oid>> {
        // Blame would fetch in a partial clone, and name the boundary of a shallow one.
        if !self.repo.remotes().is_complete()? || !self.repo.objects().has(since) {
            return Ok(None);
        }
        let text = self.repo.objects().file_at(self.tip, path)?.unwrap_or_default();
        let Some(own) = wording.position_in(&lines::hashes(&text)) else { return Ok(None) };
        let target = Target { path: path.to_owned(), lines: Some(LineRange::from_indexes(own)) };
        let mut writers = self.repo.diffs().blame(Some(self.tip), &target)?;
        writers.dedup();
        for writer in writers.into_iter().flatten() {
            if !self.repo.graph().is_ancestor(writer, since)? {
                return Ok(Some(writer));
            }
        }
        Ok(None)
    }

    /// Whether the tip's version of a file has these lines, whitespace aside.
    pub fn is_committed(&self, path: &str, lines: &[u8]) -> Result<bool> {
        self.blobs.passes(&Test::Intact(vec![squeezed(lines)]), self.blobs.at(self.tip, path)?)
    }

    /// Who made some of the tip's lines what they are, if that was after `since` and in this file.
    /// At `since`, the file was called `former_path`.
    pub fn of_wording(
        &mut self,
        since: Oid,
        former_path: &str,
        path: &str,
        lines: &[u8],
    ) -> Result<Option<Oid>> {
        let blobs = &self.blobs;
        let test = Test::Intact(vec![squeezed(lines)]);
        let mut tip = self.tip;
        for path in [path, former_path] {
            let lacks_them = |commit| Ok(!blobs.passes(&test, blobs.at(commit, path)?)?);
            if !self.repo.objects().has(since) || !lacks_them(since)? || lacks_them(tip)? {
                break;
            }
            let Some(writer) = self.bisection.first_failing(since, tip, &lacks_them)? else {
                break;
            };
            let Some(&parent) = writer.parents.first() else { break };
            if blobs.at(parent, path)?.is_some() {
                return Ok(Some(writer.id));
            }
            // A commit that brought the whole file may only have renamed it.
            tip = parent;
        }
        Ok(None)
    }
}
