//! Finds the anchors that came into a file from other paths: by a rename, or with a moved block.
//!
//! The index of keys suggests anchors, and content decides. A copy takes nothing along.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};

use super::Recall;
use super::witness::Witness;
use crate::model::anchor::blob_print;
use crate::model::line_map::{Sought, Version};
use crate::model::lines::{Print, Prints, prints, weight};
use crate::model::locate::{CONVINCING, Haystack};
use crate::model::{Anchor, Id, Oid, Span};
use crate::store::AnchorRef;

/// Keys of this weight make an anchor worth a closer look.
const WORTH_A_LOOK: u32 = 40;
/// Fewer lookups than this are cheaper to repeat than to save.
const WORTH_SAVING: usize = 64;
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
#[derive(Clone, Default, Serialize, Deserialize)]
struct Suggested {
    last_link: i64,
    /// The prints that have been looked up, sorted.
    looked_up: Vec<u32>,
    anchors: BTreeMap<i64, Known>,
}

/// What an earlier look at an anchor showed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Known {
    Nothing,
    /// Its code is in its own file too: the path, and its version then.
    Copied(String, Option<u128>),
    /// History shows its code coming over.
    Witnessed,
}

/// The number, path and keys of each anchor, by link. A folder's files share many links.
pub(super) type AnchorKeys = HashMap<i64, Vec<(i64, String, Prints)>>;

enum Verdict {
    /// It is suggested again only when the file gains another of its keys.
    Unrelated,
    Copied,
    Renamed,
    Moved(Anchor),
}

/// The file that is being asked about.
struct Here<'a, 'b> {
    now: &'a Version<'a>,
    lines: HashSet<Print>,
    file: &'a dyn Fn() -> &'b Haystack,
    witness: Witness<'a>,
    /// Paths that are known not to be former names of it.
    strangers: HashSet<String>,
}

/// An anchor's own file as it is now.
struct Origin {
    text: Vec<u8>,
    file: OnceCell<Haystack>,
}

type Origins = HashMap<String, Option<Origin>>;

impl Recall<'_> {
    pub(super) fn arrivals<'a>(
        &self,
        path: &str,
        now: &Version<'_>,
        file: &dyn Fn() -> &'a Haystack,
    ) -> Result<Arrivals> {
        let (repo, lines, mut arrivals) = (&self.store.git, &now.prints, Arrivals::default());
        if self.cache.last_link()? == 0 {
            return Ok(arrivals);
        }
        let mut own: HashSet<_> =
            lines.iter().copied().filter(|print| print.is_telling()).collect();
        if let Some(tip) = self.tip.filter(|_| lines.is_empty()) {
            own.extend(repo.blob_at(repo.tree_of(tip)?, path)?.map(blob_print));
        }
        let name = format!("moved {path}");
        let before: Suggested = self.store.memo(&name, |_| true)?.unwrap_or_default();
        let (mut suggested, lookups) = self.suggest(path, &own, &before)?;

        let mut here = Here {
            now,
            lines: own,
            file,
            witness: Witness::new(repo, self.tip, path),
            strangers: HashSet::default(),
        };
        let (mut origins, mut former_names) = (Origins::default(), HashSet::default());
        for (number, known) in suggested.anchors.clone().into_iter().rev() {
            if let Known::Copied(path, version) = &known
                && self.version(path)? == *version
            {
                continue;
            }
            let Some(of) = self.cache.anchor_ref(number)? else { continue };
            if former_names.contains(&of.path) || !self.speaks(&of)? {
                continue;
            }
            let version = self.version(&of.path)?;
            let verdict = self.judge(&mut here, &of, &mut origins, known == Known::Witnessed)?;
            match verdict {
                Verdict::Unrelated => suggested.anchors.remove(&number),
                Verdict::Copied => {
                    suggested.anchors.insert(number, Known::Copied(of.path.clone(), version))
                }
                _ => suggested.anchors.insert(number, Known::Witnessed),
            };
            match verdict {
                Verdict::Renamed => _ = former_names.insert(of.path),
                Verdict::Moved(anchor) => arrivals.moved.push((of.link.record, anchor)),
                _ => {}
            }
        }
        arrivals.moved.retain(|(_, anchor)| !former_names.contains(&anchor.path));
        for name in former_names {
            arrivals.renamed.extend(self.anchors_at(&name)?);
        }
        if lookups > WORTH_SAVING || suggested.anchors != before.anchors {
            self.memos.add(name, &suggested);
        }
        Ok(arrivals)
    }

    fn origin<'a>(&self, origins: &'a mut Origins, path: &str) -> Result<Option<&'a Origin>> {
        if !origins.contains_key(path) {
            let origin = |text: Vec<u8>| Origin { text, file: OnceCell::new() };
            origins.insert(path.to_owned(), self.text(path)?.map(origin));
        }
        Ok(origins[path].as_ref())
    }

    /// Asks the cheap questions first, because most suggestions are only common lines.
    fn judge(
        &self,
        here: &mut Here<'_, '_>,
        of: &AnchorRef,
        origins: &mut Origins,
        witnessed: bool,
    ) -> Result<Verdict> {
        let (repo, anchor) = (&self.store.git, self.cache.anchor(of.number)?);
        let read = |blob: Option<Oid>| {
            Ok::<_, miette::Report>(
                blob.map(|blob| repo.local_text(blob))
                    .transpose()?
                    .flatten()
                    .map(|text| prints(&text)),
            )
        };
        let mut spans = convincing(&anchor.spans, (here.file)());
        let mut renamed_code = None;
        if self.version(&of.path)?.is_none()
            || (!anchor.sample.is_empty() && likeness(&anchor.sample, &here.lines, false) > 0)
        {
            // A former name has much in common with this file in any of its versions.
            let is_stranger = here.strangers.contains(&of.path);
            let then =
                read(anchor.blob.filter(|_| !is_stranger))?.filter(|lines| !lines.is_empty());
            if then.as_ref().is_some_and(|then| likeness(then, &here.lines, true) < 20) {
                here.strangers.insert(of.path.clone());
            }
            let is_whole = then.is_some();
            let then = then.unwrap_or_else(|| remembered(&anchor));
            let is_binary_twin =
                anchor.blob.is_some_and(|blob| here.lines.contains(&blob_print(blob)));
            renamed_code = (is_binary_twin
                || (!is_stranger && likeness(&then, &here.lines, is_whole) >= 50))
                .then_some(then);
        }
        if renamed_code.is_none() && spans.is_empty() {
            return Ok(Verdict::Unrelated);
        }
        if let Some(Origin { text, file }) = self.origin(origins, &of.path)? {
            let shared = spans
                .iter()
                .flat_map(|(span, _)| span.lines.iter().copied())
                .filter(|print| here.lines.contains(print));
            let shared = Sought::new(here.now, shared.collect());
            if renamed_code.is_none()
                && shared.prints.len() > 2
                && shared.count_in(text) == shared.prints.len()
            {
                return Ok(Verdict::Copied);
            }
            let origin = file.get_or_init(|| Haystack::new(&prints(text)));
            // Another file may have taken the old name.
            renamed_code.take_if(|code| {
                text.is_empty()
                    || code.iter().filter(|&&print| print.is_telling() && origin.has(print)).count()
                        * 6
                        >= code.len()
            });
            retain_absent(&mut spans, origin);
            if renamed_code.is_none() && spans.is_empty() {
                return Ok(Verdict::Copied);
            }
        }
        let anchor = Anchor {
            spans: spans.into_iter().map(|(span, _)| span.clone()).collect(),
            ..anchor.clone()
        };
        let is_renamed = renamed_code.is_some();
        let code = renamed_code
            .unwrap_or_else(|| remembered(&anchor))
            .into_iter()
            .filter(|print| here.lines.contains(print));
        Ok(match witnessed || here.witness.saw_move(of, Sought::new(here.now, code.collect()))? {
            false => Verdict::Unrelated,
            true if is_renamed => Verdict::Renamed,
            true => Verdict::Moved(anchor),
        })
    }

    /// Looks up only the lines, and the links, that are new since the last time, and counts them.
    fn suggest(
        &self,
        path: &str,
        own: &HashSet<Print>,
        known: &Suggested,
    ) -> Result<(Suggested, usize)> {
        let last_link = self.cache.last_link()?;
        let afresh = known.looked_up.is_empty() || last_link - known.last_link > MANY_LINKS;
        let mut links: HashSet<_> =
            if afresh { HashSet::default() } else { (known.last_link + 1..=last_link).collect() };
        let mut lookups = links.len();
        let mut looked_up: Vec<_> = own.iter().map(|print| print.0).collect();
        looked_up.sort_unstable();
        for &print in
            looked_up.iter().filter(|print| afresh || known.looked_up.binary_search(print).is_err())
        {
            links.extend(self.cache.owners(Print(print))?);
            lookups += 1;
        }
        let mut anchors = known.anchors.clone();
        for link in links.into_iter().filter(|&link| link > 0) {
            let mut read = self.anchor_keys.borrow_mut();
            let of_link = match read.entry(link) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(self.cache.anchor_keys(link)?),
            };
            for &(anchor, _, ref keys) in of_link.iter().filter(|(_, other, _)| other != path) {
                let hit: u32 =
                    keys.iter().filter(|key| own.contains(key)).map(|key| key.weight()).sum();
                if hit > 0 && (hit >= WORTH_A_LOOK || hit * 3 >= weight(keys) * 2) {
                    anchors.entry(anchor).or_insert(Known::Nothing);
                    lookups += WORTH_SAVING;
                }
            }
        }
        Ok((Suggested { last_link, looked_up, anchors }, lookups))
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
fn retain_absent(spans: &mut Vec<(&Span, u32)>, other: &Haystack) {
    spans.retain(|(span, here)| {
        let there = other.find_one(span);
        // The other file may keep the span's remainder, after only a part has moved.
        there.weight * 2 < *here
            || (span.lines.len() > 2
                && weight(&span.lines) >= there.weight + here
                && *here >= 2 * CONVINCING)
    });
}
