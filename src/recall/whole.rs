//! Keeps decisions about a whole file or folder with what they were about, and not with its name.

use miette::Result;

use super::Recall;
use crate::model::locate::Haystack;
use crate::model::{Anchor, Oid};
use crate::store::AnchorRef;

/// How many of a folder's files are looked for under its new name.
const SAMPLE: usize = 8;

impl Recall<'_> {
    /// Whether the file that an anchor was about was deleted, and another one has its name.
    pub(super) fn has_lost_its_name(
        &self,
        of: &AnchorRef,
        anchor: &Anchor,
        file: &Haystack,
    ) -> Result<bool> {
        let repo = &self.store.git;
        let is_alike = anchor.sample.iter().any(|&print| print.is_telling() && file.has(print));
        let Some(tip) = self.tip.filter(|_| !is_alike && repo.has(of.link.commit)) else {
            return Ok(false);
        };
        if anchor.blob.is_none() || anchor.blob == repo.blob_at(repo.tree_of(tip)?, &of.path)? {
            return Ok(false);
        }
        let name = format!("deleted {}", of.number);
        let is_behind = |&(at, _): &(Oid, bool)| repo.is_ancestor(at, tip).unwrap_or(false);
        let (since, known) = self.store.memo(&name, is_behind)?.unwrap_or((of.link.commit, false));
        if known || since == tip {
            return Ok(known);
        }
        let was_deleted = repo.was_deleted(&of.path, since, tip)?;
        self.memos.add(name, &(tip, was_deleted));
        Ok(was_deleted)
    }

    /// The anchors on a folder, under this name or an earlier one.
    pub(super) fn on_folder(&self, folder: &str) -> Result<Vec<AnchorRef>> {
        if self.folders.get().is_none() {
            let mut named = Vec::new();
            for of in self.cache.anchors_without_file()? {
                if self.speaks(&of)? {
                    named.push((!self.has_folder(&of.path)?, of));
                }
            }
            self.folders.get_or_init(|| named);
        }
        let mut found = Vec::new();
        for (is_gone, of) in self.folders.get().into_iter().flatten() {
            if of.path == folder || (*is_gone && self.was_renamed(of, folder)?) {
                found.push(of.clone());
            }
        }
        Ok(found)
    }

    fn has_folder(&self, path: &str) -> Result<bool> {
        let repo = &self.store.git;
        match self.tip {
            Some(tip) if !self.working => Ok(repo.entry(repo.tree_of(tip)?, path)?.is_some()),
            _ => Ok(repo.work_dir()?.join(path).is_dir()),
        }
    }

    /// Whether a folder is new since the anchor's commit, and has most of what the anchor's folder had.
    fn was_renamed(&self, of: &AnchorRef, to: &str) -> Result<bool> {
        if let Some(&known) = self.renames.borrow().get(&(of.number, to.to_owned())) {
            return Ok(known);
        }
        let repo = &self.store.git;
        let Some(commit) = repo.try_commit(of.link.commit)? else { return Ok(false) };
        let then = repo.entry(commit.tree, &of.path)?.filter(|entry| entry.is_folder);
        let mut is_renamed = false;
        if let Some(then) = then
            && repo.entry(commit.tree, to)?.is_none()
        {
            let files = repo.files(then.id)?;
            let sample: Vec<_> =
                files.iter().step_by(files.len().div_ceil(SAMPLE).max(1)).collect();
            let mut alike = 0;
            for (name, blob) in &sample {
                if let Some(now) = self.text(&format!("{to}/{name}"))? {
                    let then = repo.local_text(*blob)?;
                    alike +=
                        usize::from(then.is_some_and(|then| super::moved::are_alike(&then, &now)));
                }
            }
            is_renamed = alike > 0 && alike * 2 >= sample.len();
        }
        self.renames.borrow_mut().insert((of.number, to.to_owned()), is_renamed);
        Ok(is_renamed)
    }
}
