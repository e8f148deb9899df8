//! Finds the anchors that came into a file from other paths: by a rename, or with a moved block.
//!
//! Code has moved if its own file has lost it, this file has it, and history shows it coming over.
//! A copy takes nothing along.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::key_hits::KeyHits;
use super::matches::Owner;
use super::witness::{Verdicts, Witness};
use super::{File, Focus, Locator};
use crate::model::anchor::{blob_hash, runs};
use crate::model::lines::{LineHash, hashes, weight};
use crate::model::{Anchor, Oid};
use crate::store::{AnchorRef, AnchorRow};
use crate::track::find::{Found, Haystack, Trust};
use crate::track::rename::Contents;
use crate::track::similarity::{Share, sample, telling};
use crate::track::thresholds::{BRANCH_SKETCH, CONVINCING, SUBSTANTIAL};
use crate::track::{Block, keys};

/// Fewer lookups than this are cheaper to repeat than to save.
const WORTH_SAVING: usize = 64;
/// Stands for a neighbour that must not count as evidence. No line of a file is expected to have it.
const NO_LINE: LineHash = LineHash(u32::MAX);

#[derive(Default)]
pub(super) struct Arrivals {
    pub from_former_names: Vec<AnchorRef>,
    /// Blocks that moved here, with where they are.
    pub moved: Vec<(Owner, Block, Found)>,
    /// The other files that were looked at, with their versions.
    pub sources: Vec<(String, u64)>,
}

/// What is kept of the work for one path.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    hits: KeyHits,
    /// By the path of the anchors.
    sources: BTreeMap<String, Source>,
    verdicts: Verdicts,
}

/// What one version of another file has lost of some of its anchors.
#[derive(Default, Serialize, Deserialize)]
struct Source {
    version: u64,
    anchors: BTreeMap<AnchorRow, Departure>,
}

#[derive(Default, Serialize, Deserialize)]
struct Departure {
    given: bool,
    /// The parts of the anchor that its file no longer has.
    blocks: Vec<Block>,
    /// If the whole file is gone from its path, though another may have taken the name: a sample of it.
    vacated: Option<Vec<LineHash>>,
}

impl Locator<'_> {
    pub(super) fn arrivals(&self, file: &File<'_>, focus: Option<&Focus>) -> Result<Arrivals> {
        let cache = self.revision.cache;
        let mut arrivals = Arrivals::default();
        let mut blob = None;
        let mut file_keys = keys::of_file(&file.version.hashes);
        if file.text.is_empty() {
            blob = self.revision.committed_blob(file.path)?;
            file_keys = keys::of_file(blob.map(blob_hash).as_slice());
        }
        let name = format!("arrivals in {}", file.path);
        let mut known: Known = self.revision.store.memo(&name, |_| true)?.unwrap_or_default();
        let lookups = known.hits.update(cache, &self.keys, file.path, file_keys)?;
        let has_examined = self.update_sources(&mut known, focus)?;

        let mut witness = Witness::new(self, file.path, std::mem::take(&mut known.verdicts));
        for (path, source) in &known.sources {
            arrivals.sources.push((path.clone(), source.version));
            let mut departed = Vec::new();
            for (&row, departure) in &source.anchors {
                if (departure.vacated.is_some() || !departure.blocks.is_empty())
                    && let Some(of) = cache.anchor_ref(row)?
                    && self.revision.is_in_use(&of)?
                {
                    departed.push((of, departure));
                }
            }
            departed.sort_by_key(|(of, _)| (of.link.order, of.link.id, of.row));
            let is_here = |line| file.haystack().has(line) || blob.map(blob_hash) == Some(line);
            if let Some((last, departure)) = departed.iter().rfind(|(_, it)| it.vacated.is_some())
                // The sample spares reading a file that is nothing like this one.
                && Share::of(departure.vacated.iter().flatten().copied(), is_here).is_some()
                && self.was_renamed(last, file, blob, &mut witness)?
            {
                let last = last.link.order;
                let mut anchors = self.revision.anchors_at(path)?;
                // Later ones are about the file that took the name.
                if source.version != 0 {
                    anchors.retain(|of| of.link.order <= last);
                }
                arrivals.from_former_names.extend(anchors);
                departed.retain(|(of, _)| of.link.order > last);
            }
            for (of, departure) in departed {
                arrivals.moved.extend(moved_blocks(&of, departure, file, focus, &mut witness)?);
            }
        }
        let has_new_verdicts;
        (known.verdicts, has_new_verdicts) = witness.finish();
        if lookups > WORTH_SAVING || has_examined || has_new_verdicts {
            self.memos.add(name, &known);
        }
        Ok(arrivals)
    }

    /// Makes the sources those of the suggested anchors, as their files are now. Returns whether
    /// that took any work.
    fn update_sources(&self, known: &mut Known, focus: Option<&Focus>) -> Result<bool> {
        let mut wanted: HashSet<_> = known.hits.anchors().into_iter().collect();
        for (path, source) in &mut known.sources {
            if source.version != self.file_version(path)? {
                source.anchors.clear();
            }
            source.anchors.retain(|row, _| wanted.remove(row));
        }
        known.sources.retain(|_, source| !source.anchors.is_empty());

        let mut by_path = BTreeMap::<String, Vec<AnchorRef>>::new();
        for row in wanted {
            if let Some(of) = self.revision.cache.anchor_ref(row)?
                && self.revision.counts(&of.link)
            {
                by_path.entry(of.path.clone()).or_default().push(of);
            }
        }
        let mut has_examined = false;
        for (path, anchors) in by_path {
            let version = self.file_version(&path)?;
            for AnchorRef { row, link, .. } in anchors {
                let anchor = self.revision.cache.anchor(row)?;
                let is_gone = version == 0;
                if let Some(focus) = focus
                    && !is_gone
                {
                    let is_near = remembered(&anchor).any(|line| focus.has(line));
                    if !is_near || !(anchor.given || self.revision.has_few_lines(link.record)?) {
                        continue;
                    }
                }
                let departure = self.departure(&anchor)?;
                let source = known
                    .sources
                    .entry(path.clone())
                    .or_insert(Source { version, ..Source::default() });
                source.anchors.insert(row, departure);
                has_examined = true;
            }
        }
        Ok(has_examined)
    }

    fn departure(&self, anchor: &Anchor) -> Result<Departure> {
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
    fn source(&self, path: &str) -> Result<Option<Rc<Haystack>>> {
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
        if file.is_empty() || Share::of(remembered(anchor), |line| file.has(line)).is_some() {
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
            None => sample(remembered(anchor), BRANCH_SKETCH),
        })
    }

    fn contents_then(&self, anchor: &Anchor) -> Result<Option<Contents>> {
        let Some(blob) = anchor.blob else { return Ok(None) };
        let text = self.revision.repo().objects().local_text(blob)?;
        Ok(text.map(|text| Contents::new(Some(blob), &text)))
    }

    /// Whether the file that an anchor was made on has become this one.
    fn was_renamed(
        &self,
        of: &AnchorRef,
        file: &File<'_>,
        blob: Option<Oid>,
        witness: &mut Witness<'_>,
    ) -> Result<bool> {
        let anchor = self.revision.cache.anchor(of.row)?;
        let now = Contents { blob, lines: file.version.hashes.iter().copied().collect() };
        let is_here =
            |line: LineHash| now.lines.contains(&line) || blob.map(blob_hash) == Some(line);
        let Some(then) = self.contents_then(&anchor)? else {
            let lines: Vec<_> = remembered(&anchor).collect();
            let found = Share::of(lines.iter().copied(), is_here);
            let is_likely = found.is_nearly_all() && found.shared >= u64::from(CONVINCING);
            return Ok(is_likely
                && witness.saw_move(of, lines.into_iter().filter(|&it| is_here(it)).collect())?);
        };
        if then.is_same_file(&now) {
            let shared =
                telling(&then.lines).chain(anchor.blob.map(blob_hash)).filter(|&it| is_here(it));
            return witness.saw_move(of, shared.collect());
        }
        // It may have grown since, which only history can tell.
        let has_most = Share::of(telling(&then.lines), is_here).is_most();
        Ok(has_most && self.names.now(self.revision, of)?.is_some_and(|name| name == file.path))
    }
}

/// All that an anchor itself knows of its file.
fn remembered(anchor: &Anchor) -> impl Iterator<Item = LineHash> {
    let spans = anchor.spans.iter().flat_map(|span| span.lines.iter().chain(span.around.iter()));
    telling(spans.chain(anchor.sample.iter()))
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

/// Those of an anchor's lost blocks that have moved into a file.
fn moved_blocks(
    of: &AnchorRef,
    departure: &Departure,
    file: &File<'_>,
    focus: Option<&Focus>,
    witness: &mut Witness<'_>,
) -> Result<Vec<(Owner, Block, Found)>> {
    let haystack = file.haystack();
    let mut moved = Vec::new();
    for (block, found) in
        departure.blocks.iter().zip(haystack.find_all(&departure.blocks, Trust::Stranger))
    {
        if !found.is_same_code() {
            continue;
        }
        if let Some(focus) = focus {
            let places = [haystack.exact(block, &found), haystack.edited(block, &found)].concat();
            let (Some(&first), Some(&last)) = (places.iter().min(), places.iter().max()) else {
                continue;
            };
            if !focus.overlaps(first..=last) {
                continue;
            }
        }
        let mut lines: Vec<_> = found.lines.iter().map(|&(from, _)| block.lines[from]).collect();
        lines.extend(block.before.iter().chain(&block.after).filter(|&&line| haystack.has(line)));
        if witness.saw_move(of, lines)? {
            moved.push((
                Owner { record: of.link.record, given: departure.given },
                block.clone(),
                found,
            ));
        }
    }
    Ok(moved)
}
