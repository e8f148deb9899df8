//! The other files that code may have come from, and what they have lost of their anchors.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use foldhash::HashSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::outline::{Likeness, Outline};
use super::{Focus, Locator};
use crate::model::Anchor;
use crate::model::anchor::{blob_hash, runs};
use crate::model::lines::{LineHash, hashes, weight};
use crate::store::AnchorRow;
use crate::track::Block;
use crate::track::find::{Haystack, Trust};
use crate::track::similarity::{Share, sample, telling};
use crate::track::thresholds::{BRANCH_SKETCH, SUBSTANTIAL};

/// Stands for a neighbour that must not count as evidence. No line of a file is expected to have it.
const NO_LINE: LineHash = LineHash(u32::MAX);

/// What is known of the anchors that the index suggests for one file.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sources {
    outlines: BTreeMap<AnchorRow, Outline>,
    /// By the path of the anchors.
    pub files: BTreeMap<String, Source>,
}

/// What one version of another file has lost of some of its anchors.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Source {
    pub version: u64,
    pub anchors: BTreeMap<AnchorRow, Departure>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Departure {
    pub given: bool,
    /// The parts of the anchor that its file no longer has.
    pub blocks: Vec<Block>,
    /// If the whole file is gone from its path, though another may have taken the name: a sample of it.
    pub vacated: Option<Vec<LineHash>>,
}

impl Locator<'_> {
    /// Makes the sources those of the suggested anchors that a file is like, as their own files are
    /// now. Returns whether that took any work.
    pub(super) fn update_sources(
        &self,
        sources: &mut Sources,
        suggested: &[AnchorRow],
        likeness: impl Fn(&Outline) -> Likeness,
        focus: Option<&Focus>,
    ) -> Result<bool> {
        let cache = self.revision.cache;
        let mut has_worked = false;
        let mut earlier = std::mem::take(&mut sources.files);
        sources.outlines.retain(|row, _| suggested.binary_search(row).is_ok());
        for &row in suggested {
            let outline = match sources.outlines.entry(row) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => {
                    has_worked = true;
                    slot.insert(Outline::from(&cache.anchor(row)?))
                }
            };
            let likeness = likeness(outline);
            if likeness == Likeness::None {
                continue;
            }
            let version = self.file_version(&outline.path)?;
            let source = sources.files.entry(outline.path.clone()).or_default();
            source.version = version;
            let is_gone = version == 0;
            if likeness == Likeness::Slight && !is_gone {
                continue;
            }
            let known = earlier.get_mut(&outline.path).filter(|known| known.version == version);
            if let Some(departure) = known.and_then(|known| known.anchors.remove(&row)) {
                source.anchors.insert(row, departure);
                continue;
            }
            // A renamed file brings all its anchors, also those far from the focus.
            let focus = if is_gone { None } else { focus };
            if focus.is_some_and(|focus| !outline.lines().any(|line| focus.has(line))) {
                continue;
            }
            let Some(of) = cache.anchor_ref(row)? else { continue };
            if !self.revision.counts(&of.link) {
                continue;
            }
            let anchor = cache.anchor(row)?;
            if focus.is_none() || anchor.given || self.revision.has_few_lines(of.link.record)? {
                source.anchors.insert(row, self.departure(&anchor)?);
                has_worked = true;
            }
        }
        Ok(has_worked)
    }

    pub(super) fn departure(&self, anchor: &Anchor) -> Result<Departure> {
        let file = self.source(&anchor.path)?;
        let is_vacated = match &file {
            Some(file) => self.is_another_file(anchor, file)?,
            None => anchor.blob.is_some(),
        };
        Ok(Departure {
            given: anchor.given,
            blocks: lost_blocks(anchor, &file.unwrap_or_else(|| Haystack::new(&[]).into())),
            vacated: if is_vacated { Some(self.sample_then(anchor)?) } else { None },
        })
    }

    /// A file as it is now. A question about many files meets the same ones again and again.
    pub(super) fn source(&self, path: &str) -> Result<Option<Rc<Haystack>>> {
        const KEPT: usize = 256;
        let mut sources = self.sources.borrow_mut();
        if !sources.contains_key(path) {
            if sources.len() == KEPT {
                sources.clear();
            }
            let text = self.revision.text(path)?;
            sources.insert(path.to_owned(), text.map(|text| Haystack::new(&hashes(&text)).into()));
        }
        Ok(sources[path].clone())
    }

    /// Whether the file at an anchor's path has next to nothing of the one that it was made on.
    fn is_another_file(&self, anchor: &Anchor, file: &Haystack) -> Result<bool> {
        if file.is_empty()
            || Share::of(Outline::from(anchor).lines(), |line| file.has(line)).is_some()
        {
            return Ok(false);
        }
        let Some(then) = self.contents_then(anchor)? else { return Ok(true) };
        Ok(!Share::of(telling(&then.lines), |line| file.has(line)).is_some())
    }

    /// Some lines of the file that an anchor was made on.
    fn sample_then(&self, anchor: &Anchor) -> Result<Vec<LineHash>> {
        Ok(match self.contents_then(anchor)? {
            Some(then) if then.lines.is_empty() => Vec::from_iter(then.blob.map(blob_hash)),
            Some(then) => sample(then.lines, BRANCH_SKETCH),
            None => sample(Outline::from(anchor).lines(), BRANCH_SKETCH),
        })
    }
}

/// The parts of an anchor that a file lacks.
fn lost_blocks(anchor: &Anchor, file: &Haystack) -> Vec<Block> {
    let blocks = anchor.blocks();
    let mut lost = Vec::new();
    for (block, found) in blocks.iter().zip(file.find_all(&blocks, Trust::Descendant)) {
        let mut kept: HashSet<_> = found.lines.iter().map(|&(from, _)| from).collect();
        // A few of its lines may be found in the code that has closed the gap.
        if found.weight < SUBSTANTIAL && !Share::new(found.weight, weight(&block.lines)).is_most() {
            kept.clear();
        }
        for part in runs((0..block.lines.len()).filter(|line| !kept.contains(line))) {
            let mut part = block.part(part);
            // Code that moves takes its neighbours along. If they stayed, an equal line among
            // equal neighbours elsewhere is a copy, of which the original was edited.
            for neighbour in part.before.iter_mut().chain(&mut part.after) {
                if file.has(*neighbour) {
                    *neighbour = NO_LINE;
                }
            }
            let left = Share::of(telling(&part.lines), |line| file.has(line));
            if left.total > 0 && !left.is_nearly_all() {
                lost.push(part);
            }
        }
    }
    lost
}
