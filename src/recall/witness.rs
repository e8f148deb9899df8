//! Asks history whether code came over from another file, or only looks like code that once was there.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use miette::Result;

use crate::git::Repo;
use crate::model::Oid;
use crate::model::anchor::blob_hash;
use crate::store::{AnchorRef, Holder};
use crate::track::version::{Searched, Sought};

/// How many commits may lie between taking code out of one file and putting it in another.
const MOST_COMMITS_BETWEEN: usize = 3;

pub struct Witness<'a> {
    repo: &'a Repo,
    tip: Option<Oid>,
    path: &'a str,
    /// The tip's first parents with their times, as far back as has been needed.
    chain: &'a mut Vec<(Oid, i64)>,
    blobs: HashMap<(Oid, String), Option<Oid>>,
    texts: HashMap<Oid, Option<Searched>>,
}

impl<'a> Witness<'a> {
    pub fn new(
        repo: &'a Repo,
        tip: Option<Oid>,
        path: &'a str,
        chain: &'a mut Vec<(Oid, i64)>,
    ) -> Self {
        Self { repo, tip, path, chain, blobs: HashMap::default(), texts: HashMap::default() }
    }

    /// Bisects for the commit that brought the lines into the file, and looks whether it took them
    /// from somewhere. Where a shallow or partial clone cannot tell, content alone has decided.
    pub fn saw_move(&mut self, from: &AnchorRef, lines: Sought) -> Result<bool> {
        let Some(tip) = self.tip.filter(|_| !lines.prints().is_empty()) else { return Ok(true) };
        // What the file held already is a twin of that code, and not that code.
        if self.repo.objects().has(from.link.commit)
            && self.holds_at(from.link.commit, self.path, &lines)? == Some(true)
        {
            return Ok(false);
        }
        let since = from.link.order.0;
        if self.chain.last().is_none_or(|&(_, time)| time >= since) {
            let from = self.chain.pop().map_or(tip, |(oldest, _)| oldest);
            self.chain.extend(self.repo.graph().first_parents(from, since)?);
        }
        let length = self
            .chain
            .iter()
            .position(|&(_, time)| time < since)
            .map_or(self.chain.len(), |oldest| oldest + 1);
        let chain: Vec<_> = self.chain[..length].iter().map(|&(commit, _)| commit).collect();
        let (mut low, mut high) = (0, chain.len());
        while low < high {
            let middle = (low + high) / 2;
            match self.holds_at(chain[middle], self.path, &lines)? {
                Some(true) => low = middle + 1,
                Some(false) => high = middle,
                None => return Ok(true),
            }
        }
        if low == chain.len() {
            return Ok(self.repo.objects().commit(chain[low - 1])?.parents.is_empty()
                || from.link.holder == Holder::File);
        }
        for &before in chain[low..].iter().take(MOST_COMMITS_BETWEEN) {
            if self.holds_at(before, &from.path, &lines)? != Some(false) {
                return Ok(true);
            }
        }
        // It may have come by way of a third file, or within a branch that was then merged.
        let Some(brought) = low.checked_sub(1).map(|index| chain[index]) else { return Ok(false) };
        let commit = self.repo.objects().commit(brought)?;
        for file in self
            .repo
            .diffs()
            .tree_changes(Some(self.repo.objects().tree_of(chain[low])?), Some(commit.tree))?
        {
            let has_lost_them = self.holds(file.old, &lines)? != Some(false)
                && self.holds(file.new, &lines)? != Some(true);
            if file.path != self.path && has_lost_them {
                return Ok(true);
            }
        }
        Ok(commit.parents.len() > 1
            && !self.repo.graph().is_ancestor(from.link.commit, chain[low])?)
    }

    fn holds_at(&mut self, commit: Oid, path: &str, lines: &Sought) -> Result<Option<bool>> {
        let blob = match self.blobs.entry((commit, path.to_owned())) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(slot) => *slot
                .insert(self.repo.objects().blob_at(self.repo.objects().tree_of(commit)?, path)?),
        };
        self.holds(blob, lines)
    }

    /// Whether a file has most of the lines; `None` if this clone lacks it.
    fn holds(&mut self, blob: Option<Oid>, lines: &Sought) -> Result<Option<bool>> {
        let Some(blob) = blob else { return Ok(Some(false)) };
        let text = match self.texts.entry(blob) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(self.repo.objects().local_text(blob)?.map(Searched::new))
            }
        };
        let is_that_file = lines.prints().contains(&blob_hash(blob));
        Ok(text
            .as_ref()
            .map(|text| is_that_file || text.has(lines, (lines.prints().len() * 2).div_ceil(3))))
    }
}
