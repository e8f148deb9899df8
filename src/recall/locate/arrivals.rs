//! Finds the anchors that came into a file from other paths: by a rename, or with a moved block.
//!
//! Code has moved if its own file has lost it, this file has it, and history shows it coming over.
//! A copy takes nothing along.

use foldhash::HashSet;
use miette::Result;
use serde::{Deserialize, Serialize};

use super::key_hits::KeyHits;
use super::matches::Owner;
use super::outline::Outline;
use super::sources::{Departure, Sources};
use super::witness::{Verdicts, Witness};
use super::{File, Focus, Locator};
use crate::model::anchor::blob_hash;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Oid};
use crate::store::AnchorRef;
use crate::track::find::{Found, Trust};
use crate::track::rename::Contents;
use crate::track::similarity::{Share, telling};
use crate::track::thresholds::CONVINCING;
use crate::track::{Block, keys};

/// Fewer lookups than this are cheaper to repeat than to save.
const WORTH_SAVING: usize = 64;

#[derive(Default)]
pub(super) struct Arrivals {
    pub from_former_names: Vec<AnchorRef>,
    /// Blocks that moved here, with where they are.
    pub moved: Vec<(Owner, Block, Found)>,
    /// The other files that were looked at, with their versions.
    pub sources: Vec<(String, u64)>,
    /// Uncommitted changes to yet other files have had a say.
    pub is_unsettled: bool,
}

/// What is kept of the work for one path.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    hits: KeyHits,
    sources: Sources,
    verdicts: Verdicts,
}

/// The keys by which anchors on other paths are found. A file with no text is known by its blob.
pub fn keys_of(lines: &[LineHash], blob: Option<Oid>) -> Vec<LineHash> {
    match blob {
        Some(blob) => keys::of_file(&[blob_hash(blob)]),
        None => keys::of_file(lines),
    }
}

impl Locator<'_> {
    /// The paths from which a file with this text has been renamed, of those that have anchors.
    pub fn former_names(&self, path: &str, text: &[u8]) -> Result<Vec<String>> {
        let arrivals = self.arrivals(&File::new(path, text), None)?;
        Ok(arrivals.from_former_names.into_iter().map(|of| of.path).collect())
    }

    pub(super) fn arrivals(&self, file: &File<'_>, focus: Option<&Focus>) -> Result<Arrivals> {
        let cache = self.revision.cache;
        let mut arrivals = Arrivals::default();
        let blob =
            if file.text.is_empty() { self.revision.committed_blob(file.path)? } else { None };
        let file_keys = keys_of(&file.version.hashes, blob);
        let name = format!("arrivals in {}", file.path);
        let mut known: Known = self.revision.store.memo(&name, |_| true)?.unwrap_or_default();
        let lookups = known.hits.update(cache, &self.keys, file.path, file_keys)?;
        let lines: HashSet<_> =
            file.version.hashes.iter().copied().chain(blob.map(blob_hash)).collect();
        let is_here = |line: LineHash| lines.contains(&line);
        let likeness = |outline: &Outline| outline.likeness(file.haystack(), is_here);
        let suggested = known.hits.anchors();
        let has_examined = self.update_sources(&mut known.sources, &suggested, likeness, focus)?;

        let mut witness = Witness::new(self, file.path, std::mem::take(&mut known.verdicts));
        for (path, source) in &known.sources.files {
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
            departed.retain(|(of, _)| self.is_asked_about(of));
            for (of, departure) in departed {
                arrivals.moved.extend(moved_blocks(&of, departure, file, focus, &mut witness)?);
            }
        }
        arrivals.is_unsettled = witness.has_asked_work_tree;
        let has_new_verdicts;
        (known.verdicts, has_new_verdicts) = witness.finish();
        if lookups > WORTH_SAVING || has_examined || has_new_verdicts {
            self.memos.add(name, &known);
        }
        Ok(arrivals)
    }

    pub(super) fn contents_then(&self, anchor: &Anchor) -> Result<Option<Contents>> {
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
            let lines: Vec<_> = Outline::from(&anchor).lines().collect();
            let found = Share::of(lines.iter().copied(), is_here);
            let is_likely = found.is_nearly_all() && found.shared >= u64::from(CONVINCING);
            return Ok(is_likely
                && witness
                    .saw_rename(of, lines.into_iter().filter(|&it| is_here(it)).collect())?);
        };
        let is_same_file = then.is_same_file(&now);
        if !is_same_file && !Share::of(telling(&then.lines), is_here).is_most() {
            return Ok(false);
        }
        let shared =
            telling(&then.lines).chain(anchor.blob.map(blob_hash)).filter(|&it| is_here(it));
        if !witness.saw_rename(of, shared.collect())? {
            return Ok(false);
        }
        // It may have grown since, which only its names in history can tell.
        Ok(is_same_file || self.names.now(self.revision, of)?.is_some_and(|name| name == file.path))
    }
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
