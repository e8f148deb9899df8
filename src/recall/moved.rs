//! Finds the anchors that came into a file from other paths: by a rename, or with a moved block.
//!
//! The index of keys suggests anchors, and content decides. A copy takes nothing along.

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};

use super::Recall;
use super::witness::Witness;
use crate::model::anchor::blob_print;
use crate::model::lines::{Print, prints, weight};
use crate::model::locate::{CONVINCING, Haystack};
use crate::model::{Anchor, Id, Span};
use crate::store::AnchorRef;

/// Keys of this weight make an anchor worth a closer look.
const WORTH_A_LOOK: u32 = 40;
/// With more new links than this, the file's lines are looked up afresh.
const MANY_LINKS: i64 = 256;

#[derive(Default)]
pub(super) struct Arrivals {
    /// The anchors on the file's former names.
    pub renamed: Vec<AnchorRef>,
    /// Anchors cut down to the spans that moved here.
    pub moved: Vec<(Id, Anchor)>,
}

/// The anchors elsewhere that a file's lines suggested.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Suggested {
    last_link: i64,
    /// The prints that have been looked up, sorted.
    looked_up: Vec<u32>,
    anchors: Vec<i64>,
    /// Those of them whose code history shows coming over.
    witnessed: Vec<i64>,
}

impl Recall<'_> {
    pub(super) fn arrivals<'a>(
        &self,
        path: &str,
        lines: &[Print],
        file: &dyn Fn() -> &'a Haystack,
    ) -> Result<Arrivals> {
        let mut arrivals = Arrivals::default();
        if self.cache.last_link()? == 0 {
            return Ok(arrivals);
        }
        let repo = &self.store.git;
        let mut own: HashSet<_> =
            lines.iter().copied().filter(|print| print.is_telling()).collect();
        if let Some(tip) = self.tip.filter(|_| lines.is_empty()) {
            own.extend(repo.blob_at(repo.tree_of(tip)?, path)?.map(blob_print));
        }
        let name = format!("moved {path}");
        let known: Suggested = self.store.memo(&name, |_| true)?.unwrap_or_default();
        let mut suggested = self.suggest(path, &own, &known)?;

        let mut witness = Witness::new(repo, self.tip, path);
        let mut origins = HashMap::<String, Option<Vec<Print>>>::default();
        let (mut former_names, mut dismissed) = (HashSet::default(), HashSet::default());
        for &number in suggested.anchors.iter().rev() {
            let Some(of) = self.cache.anchor_ref(number)? else { continue };
            if former_names.contains(&of.path) || !self.speaks(&of)? {
                continue;
            }
            let anchor = self.cache.anchor(number)?;
            let then = anchor
                .blob
                .map(|blob| repo.local_text(blob))
                .transpose()?
                .flatten()
                .map(|text| prints(&text));
            let then =
                then.filter(|lines| !lines.is_empty()).unwrap_or_else(|| remembered(&anchor));
            let is_same_file =
                likeness(&then, &own, anchor.blob.is_some_and(|blob| repo.has(blob))) >= 50;
            let mut spans = convincing(&anchor.spans, file());
            // What this file held already is a twin of that code, and not that code.
            let commit =
                repo.try_commit(of.link.commit)?.filter(|_| is_same_file || !spans.is_empty());
            let before =
                commit.map(|commit| repo.blob_at(commit.tree, path)).transpose()?.flatten();
            let before = before
                .map(|blob| repo.local_text(blob))
                .transpose()?
                .flatten()
                .map(|text| prints(&text));
            let is_same_file = is_same_file
                && before
                    .as_ref()
                    .is_none_or(|before| !before.is_empty() && likeness(before, &own, true) < 25);
            retain_absent(&mut spans, before.as_deref());
            if !is_same_file && spans.is_empty() {
                dismissed.insert(number);
                continue;
            }
            if !origins.contains_key(&of.path) {
                origins.insert(of.path.clone(), self.text(&of.path)?.map(|text| prints(&text)));
            }
            let origin = origins[&of.path].as_deref();
            let has_left = |origin: &[Print]| {
                !origin.is_empty() && likeness(&then, &origin.iter().copied().collect(), true) < 15
            };
            let is_renamed = is_same_file && origin.is_none_or(has_left);
            retain_absent(&mut spans, origin.filter(|_| !is_renamed));
            if !is_renamed && spans.is_empty() {
                continue;
            }
            let spans: Vec<_> = spans.into_iter().map(|(span, _)| span.clone()).collect();
            if !suggested.witnessed.contains(&number) {
                let code = if is_renamed {
                    then
                } else {
                    remembered(&Anchor { spans: spans.clone(), ..Anchor::default() })
                };
                if !witness
                    .saw_move(&of, code.into_iter().filter(|print| own.contains(print)).collect())?
                {
                    dismissed.insert(number);
                    continue;
                }
                suggested.witnessed.push(number);
            }
            if is_renamed {
                former_names.insert(of.path);
            } else {
                arrivals.moved.push((of.link.record, Anchor { spans, ..anchor }));
            }
        }
        arrivals.moved.retain(|(_, anchor)| !former_names.contains(&anchor.path));
        for name in former_names {
            arrivals.renamed.extend(self.anchors_at(&name)?);
        }
        // A dismissed anchor is suggested again when the file gains another of its keys.
        suggested.anchors.retain(|number| !dismissed.contains(number));
        let is_stale = suggested.last_link > known.last_link + MANY_LINKS / 8;
        if is_stale
            || suggested.witnessed != known.witnessed
            || suggested.anchors != known.anchors
            || suggested.looked_up.len().abs_diff(known.looked_up.len()) > 32
            || !dismissed.is_empty()
        {
            self.memos.add(name, &suggested);
        }
        Ok(arrivals)
    }

    /// Looks up only the lines, and the links, that are new since the last time.
    fn suggest(&self, path: &str, own: &HashSet<Print>, known: &Suggested) -> Result<Suggested> {
        let last_link = self.cache.last_link()?;
        let afresh = known.looked_up.is_empty() || last_link - known.last_link > MANY_LINKS;
        let mut links: HashSet<_> =
            if afresh { HashSet::default() } else { (known.last_link + 1..=last_link).collect() };
        let mut looked_up: Vec<_> = own.iter().map(|print| print.0).collect();
        looked_up.sort_unstable();
        for &print in
            looked_up.iter().filter(|print| afresh || known.looked_up.binary_search(print).is_err())
        {
            links.extend(self.cache.owners(Print(print))?);
        }
        let mut anchors = known.anchors.clone();
        for link in links.into_iter().filter(|&link| link > 0) {
            for (anchor, keys) in self.cache.keys_elsewhere(link, path)? {
                let hit: u32 =
                    keys.iter().filter(|key| own.contains(key)).map(|key| key.weight()).sum();
                if hit > 0 && (hit >= WORTH_A_LOOK || hit * 3 >= weight(&keys) * 2) {
                    anchors.push(anchor);
                }
            }
        }
        anchors.sort_unstable();
        anchors.dedup();
        Ok(Suggested { last_link, looked_up, anchors, witnessed: known.witnessed.clone() })
    }
}

/// All that an anchor itself knows of its file.
fn remembered(anchor: &Anchor) -> Vec<Print> {
    let spans = anchor.spans.iter().flat_map(|span| span.lines.iter().chain(span.around.iter()));
    spans.chain(anchor.sample.iter()).copied().collect()
}

/// The share of telling lines that two files have in common, in percent. If `then` is not
/// `whole`, the share of it that the other has.
fn likeness(then: &[Print], now: &HashSet<Print>, whole: bool) -> u64 {
    let total = |prints: &mut dyn Iterator<Item = &Print>| {
        prints
            .filter(|print| print.is_telling())
            .map(|print| u64::from(print.weight()))
            .sum::<u64>()
    };
    let then: HashSet<_> = then.iter().copied().collect();
    let (shared, size) = (total(&mut then.intersection(now)), total(&mut then.iter()));
    match whole {
        true => shared * 100 / size.max(total(&mut now.iter())).max(1),
        false if shared * 5 >= size * 4 && size >= u64::from(CONVINCING) => 100,
        false => 0,
    }
}

/// The spans that a file has enough of, each with the weight that it has.
fn convincing<'a>(spans: &'a [Span], file: &Haystack) -> Vec<(&'a Span, u32)> {
    let found =
        spans.iter().zip(file.find_anywhere(spans, false)).filter(|(_, found)| found.has_moved());
    found.map(|(span, found)| (span, found.weight)).collect()
}

/// Keeps the spans that another file has less than half as much of.
fn retain_absent(spans: &mut Vec<(&Span, u32)>, other: Option<&[Print]>) {
    let Some(other) = other.filter(|_| !spans.is_empty()).map(Haystack::new) else { return };
    spans.retain(|(span, here)| {
        let there = other.find_one(span);
        // The other file may keep the span's remainder, after only a part has moved.
        there.weight * 2 < *here
            || (span.lines.len() > 2
                && weight(&span.lines) >= there.weight + here
                && *here >= 2 * CONVINCING)
    });
}
