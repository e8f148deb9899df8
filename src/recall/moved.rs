//! Finds the anchors that came into a file from other paths: by a rename, or with a moved block.
//!
//! The index of keys suggests anchors, and content decides. A copy takes nothing along.

use foldhash::HashSet;
use miette::Result;

use super::Recall;
use super::likeness::likeness;
use super::suggest::{Known, Suggested};
use super::witness::Witness;
use crate::model::anchor::blob_hash;
use crate::model::lines::{LineHash, hashes, weight};
use crate::model::{Anchor, Id, Oid, Span};
use crate::store::AnchorRef;
use crate::track::keys;
use crate::track::locate::{CONVINCING, Found, Haystack};
use crate::track::version::{Searched, Version};

#[derive(Default)]
pub(super) struct Arrivals {
    /// The anchors on the file's former names.
    pub renamed: Vec<AnchorRef>,
    /// Anchors cut down to the spans that moved here.
    pub moved: Vec<(Id, Anchor)>,
}

enum Verdict {
    /// It is suggested again only when the file gains another of its keys.
    Unrelated,
    /// The file has its code, but not from there.
    Unwitnessed,
    /// It could only bear on lines that are not asked about.
    OutOfFocus,
    Copied,
    Renamed,
    Moved(Anchor),
}

/// The file that is being asked about.
struct Here<'a, 'b, 'text> {
    now: &'a Version<'text>,
    lines: HashSet<LineHash>,
    file: &'a dyn Fn() -> &'b Haystack,
    /// The only lines that are asked about, sorted.
    focus: Option<&'a [usize]>,
    witness: Witness<'a>,
    /// Paths that are known not to be former names of it.
    strangers: HashSet<String>,
}

/// The last anchor's own path, and its file as it is now.
type Origin = Option<(String, Option<Searched>)>;

impl Recall<'_> {
    pub(super) fn arrivals<'a>(
        &self,
        path: &str,
        now: &Version<'_>,
        file: &dyn Fn() -> &'a Haystack,
        focus: Option<&[usize]>,
    ) -> Result<Arrivals> {
        let (repo, lines, mut arrivals) = (&self.store.git, &now.prints, Arrivals::default());
        if self.cache.last_link()? == 0 {
            return Ok(arrivals);
        }
        let mut own: Vec<_> = lines.iter().copied().filter(|print| print.is_telling()).collect();
        if let Some(tip) = self.tip.filter(|_| lines.is_empty()) {
            own.extend(repo.objects().blob_at(repo.objects().tree_of(tip)?, path)?.map(blob_hash));
        }
        let name = format!("moved {path}");
        let mut before: Suggested = self.store.memo(&name, |_| true)?.unwrap_or_default();
        let has_moved_on = before.move_to(repo, self.tip);
        let (mut suggested, was_dear) = self.suggest(path, &keys::of_file(&own), &before)?;

        let (unsettled, mut chain) =
            (self.unsettled(path, &mut suggested)?, self.first_parents.borrow_mut());
        let mut here = Here {
            now,
            lines: if unsettled.is_empty() {
                HashSet::default()
            } else {
                own.into_iter().collect()
            },
            file,
            focus,
            witness: Witness::new(repo, self.tip, path, &mut chain),
            strangers: HashSet::default(),
        };
        let (mut origin, mut former_names) = (None, HashSet::default());
        for (of, known) in unsettled {
            if former_names.contains(&of.path) {
                continue;
            }
            let number = of.number;
            let version = self.version(&of.path)?;
            let verdict = self.judge(&mut here, &of, &mut origin, known == Known::Witnessed)?;
            match verdict {
                Verdict::OutOfFocus => continue,
                Verdict::Unrelated => suggested.anchors.remove(&number),
                Verdict::Unwitnessed => suggested.anchors.insert(number, Known::Unwitnessed),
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
        if was_dear || has_moved_on || suggested.anchors != before.anchors {
            self.memos.add(name, &suggested);
        }
        Ok(arrivals)
    }

    /// The suggestions that need a look: file by file, so that one at a time is in memory.
    fn unsettled(&self, path: &str, suggested: &mut Suggested) -> Result<Vec<(AnchorRef, Known)>> {
        let mut unsettled = Vec::new();
        for (number, known) in suggested.anchors.clone().into_iter().rev() {
            match &known {
                Known::Unwitnessed => continue,
                Known::Copied(path, version) if self.version(path)? == *version => continue,
                _ => {}
            }
            match self.cache.anchor_ref(number)? {
                Some(of) if of.path == path => _ = suggested.anchors.remove(&number),
                Some(of) if self.speaks(&of)? => unsettled.push((of, known)),
                _ => {}
            }
        }
        unsettled.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
        Ok(unsettled)
    }

    fn origin<'a>(&self, origin: &'a mut Origin, path: &str) -> Result<Option<&'a Searched>> {
        origin.take_if(|(last, _)| last != path);
        if origin.is_none() {
            *origin = Some((path.to_owned(), self.text(path)?.map(Searched::new)));
        }
        Ok(origin.as_ref().and_then(|(_, text)| text.as_ref()))
    }

    /// Asks the cheap questions first, because most suggestions are only common lines.
    fn judge(
        &self,
        here: &mut Here<'_, '_, '_>,
        of: &AnchorRef,
        origin: &mut Origin,
        witnessed: bool,
    ) -> Result<Verdict> {
        let (repo, anchor) = (&self.store.git, self.cache.anchor(of.number)?);
        let read = |blob: Option<Oid>| {
            Ok::<_, miette::Report>(
                blob.map(|blob| repo.objects().local_text(blob))
                    .transpose()?
                    .flatten()
                    .map(|text| hashes(&text)),
            )
        };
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
                anchor.blob.is_some_and(|blob| here.lines.contains(&blob_hash(blob)));
            renamed_code = (is_binary_twin
                || (!is_stranger && likeness(&then, &here.lines, is_whole) >= 50))
                .then_some(then);
        }
        let mut spans = convincing(&anchor.spans, (here.file)());
        if renamed_code.is_none() && spans.is_empty() {
            return Ok(Verdict::Unrelated);
        }
        let focus = here.focus.filter(|_| renamed_code.is_none());
        if focus.is_some_and(|focus| !lie_on(&spans, (here.file)(), focus)) {
            return Ok(Verdict::OutOfFocus);
        }
        if let Some(text) = self.origin(origin, &of.path)? {
            let shared = spans
                .iter()
                .flat_map(|(span, _)| span.lines.iter().chain(span.around.iter()).copied())
                .filter(|print| here.lines.contains(print));
            let shared = here.now.sought(shared);
            // Code that moved took its neighbours along, so one missing line is only an edit.
            if renamed_code.is_none()
                && shared.prints().len() > 2
                && text.has(&shared, shared.prints().len() - 1)
            {
                return Ok(Verdict::Copied);
            }
            let origin = text.whole();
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
        Ok(match witnessed || here.witness.saw_move(of, here.now.sought(code))? {
            false => Verdict::Unwitnessed,
            true if is_renamed => Verdict::Renamed,
            true => Verdict::Moved(anchor),
        })
    }
}

/// All that an anchor itself knows of its file.
fn remembered(anchor: &Anchor) -> Vec<LineHash> {
    let spans = anchor.spans.iter().flat_map(|span| span.lines.iter().chain(span.around.iter()));
    spans.chain(anchor.sample.iter()).copied().collect()
}

/// The spans that a file has enough of, each with what it has.
fn convincing<'a>(spans: &'a [Span], file: &Haystack) -> Vec<(&'a Span, Found)> {
    spans
        .iter()
        .zip(file.find_anywhere(spans, false))
        .filter(|(_, found)| found.has_moved())
        .collect()
}

/// Whether any of the spans would match any of the sorted lines.
fn lie_on(spans: &[(&Span, Found)], file: &Haystack, lines: &[usize]) -> bool {
    spans.iter().any(|(span, found)| {
        let exact = file.exact(span, found).into_iter().flatten();
        exact.chain(file.edited(span, found)).any(|line| lines.binary_search(&line).is_ok())
    })
}

/// Keeps the spans that another file has less than half as much of.
fn retain_absent(spans: &mut Vec<(&Span, Found)>, other: &Haystack) {
    spans.retain(|(span, Found { weight: here, .. })| {
        let there = other.find_one(span);
        // The other file may keep the span's remainder, after only a part has moved.
        there.weight * 2 < *here
            || (span.lines.len() > 2
                && weight(&span.lines) >= there.weight + here
                && *here >= 2 * CONVINCING)
    });
}
