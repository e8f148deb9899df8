//! Tells code that moved from code that only looks like it, by where renames took each file.
//!
//! A file has one former name and one next name. Lines that it takes along under a new name have
//! not moved anywhere else, and lines that it brings along have not come from anywhere else.

use miette::Result;

use super::names::changes_from_first_parent;
use super::witness::{Move, Witness};
use crate::model::Oid;
use crate::recall::growth::first_where;
use crate::store::KeptIn;
use crate::track::similarity::Share;
use crate::track::thresholds::MOVE_WINDOW;

/// Each takes a chain of first parents, oldest first. The index beyond it stands for the work tree.
impl Witness<'_> {
    /// Whether the lines that a file gained at `gained` are other code than the anchor's.
    pub(super) fn is_a_twin(&mut self, it: Move<'_>, chain: &[Oid], gained: usize) -> Result<bool> {
        if gained == chain.len() && !self.asks_work_tree {
            return Ok(false);
        }
        let before = chain[gained - 1];
        if self.blob_at(before, it.to)?.is_none()
            && let Some(old_name) = self.old_name(chain, gained, it.to)?
        {
            if old_name == it.from.path {
                return Ok(false);
            }
            let was_still_there = self.has(before, &it.from.path, it.lines)?;
            if it.is_whole_file && was_still_there {
                return Ok(true);
            }
            if self.has(before, &old_name, it.lines)? {
                let earlier = Move { to: &old_name, ..it };
                return Ok(was_still_there || !self.came_over(earlier, &chain[..gained])?);
            }
        }
        if let Some(&commit) = chain.get(gained) {
            if self.has(commit, &it.from.path, it.lines)? {
                return self.is_only_a_copy(it, chain, gained);
            }
            if let Some(branch) = self.branch_that_did_it_all(it, before, commit)? {
                return Ok(!self.came_over(it, &branch)?);
            }
        }
        self.stayed_under_a_new_name(it, chain, gained)
    }

    /// A copy takes the place of an original that goes later. It does not if that was only renamed,
    /// or was deleted among others like it, any of which may have been the original.
    fn is_only_a_copy(&mut self, it: Move<'_>, chain: &[Oid], copied: usize) -> Result<bool> {
        let (path, since) = (&it.from.path, &chain[copied..]);
        let lost = first_where(since.len(), |at| Ok(!self.has(since[at], path, it.lines)?))?;
        if (lost == since.len() && !self.asks_work_tree) || self.exists(since, lost, path)? {
            return Ok(false);
        }
        if self.went_along(it, since, lost, path)? {
            return Ok(true);
        }
        let Some(&commit) = since.get(lost) else { return Ok(false) };
        for file in changes_from_first_parent(self.repo(), commit)? {
            if file.new.is_none()
                && file.path != *path
                && self.share_in(file.old, it.lines)?.is_nearly_all()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the anchor's file was renamed shortly before `gained`, and has the lines still.
    fn stayed_under_a_new_name(
        &mut self,
        it: Move<'_>,
        chain: &[Oid],
        gained: usize,
    ) -> Result<bool> {
        let mut name = it.from.path.clone();
        for at in gained.saturating_sub(MOVE_WINDOW) + 1..=gained {
            if self.exists(chain, at - 1, &name)? && !self.exists(chain, at, &name)? {
                let Some(new_name) = self.new_name(chain, at, &name)? else { return Ok(false) };
                name = new_name;
            }
        }
        Ok(name != it.from.path && self.keeps_them(it, chain, gained, &name)?)
    }

    /// Whether the lines went along with a file that was renamed at `at`, to some other place.
    pub(super) fn went_along(
        &mut self,
        it: Move<'_>,
        chain: &[Oid],
        at: usize,
        path: &str,
    ) -> Result<bool> {
        match self.new_name(chain, at, path)? {
            Some(name) => self.keeps_them(it, chain, at, &name),
            None => Ok(false),
        }
    }

    /// Whether a renamed file is another one than the move's, and has what is said to have moved.
    fn keeps_them(&mut self, it: Move<'_>, chain: &[Oid], at: usize, name: &str) -> Result<bool> {
        if name == it.to {
            return Ok(false);
        }
        if it.is_whole_file {
            return Ok(true);
        }
        if let Some(&commit) = chain.get(at) {
            return self.has(commit, name, it.lines);
        }
        let Some(file) = self.locator.source(name)? else { return Ok(false) };
        Ok(Share::of(it.lines.iter().copied(), |line| file.has(line)).is_nearly_all())
    }

    /// The first parents of a merged branch on which the lines were both written and moved.
    /// The merge itself shows neither.
    fn branch_that_did_it_all(
        &mut self,
        it: Move<'_>,
        before: Oid,
        merge: Oid,
    ) -> Result<Option<Vec<Oid>>> {
        let (repo, decided) = (self.repo(), it.from.link.commit);
        if it.from.link.kept_in == KeptIn::File
            || !repo.objects().has(decided)
            || self.blob_at(before, &it.from.path)?.is_some()
        {
            return Ok(None);
        }
        for &tip in repo.objects().commit(merge)?.parents.iter().skip(1) {
            if self.has(tip, it.to, it.lines)?
                && !self.has(tip, &it.from.path, it.lines)?
                && !repo.graph().is_ancestor(decided, before)?
                && repo.graph().is_ancestor(decided, tip)?
            {
                return self.locator.first_parents.since(repo, tip, decided).map(Some);
            }
        }
        Ok(None)
    }

    fn exists(&mut self, chain: &[Oid], at: usize, path: &str) -> Result<bool> {
        match chain.get(at) {
            Some(&commit) => Ok(self.blob_at(commit, path)?.is_some()),
            None => Ok(self.locator.file_version(path)? != 0),
        }
    }

    fn old_name(&self, chain: &[Oid], at: usize, path: &str) -> Result<Option<String>> {
        let renamed = self.locator.renames.made_by(self.locator.revision, chain.get(at))?;
        Ok(renamed.old_names.get(path).cloned())
    }

    fn new_name(&self, chain: &[Oid], at: usize, path: &str) -> Result<Option<String>> {
        let renamed = self.locator.renames.made_by(self.locator.revision, chain.get(at))?;
        Ok(renamed.new_names.get(path).cloned())
    }
}
