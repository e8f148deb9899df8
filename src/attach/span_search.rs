//! Looks, among the lines that a commit adds, for the spans that other commits had added.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::commit_diff::CommitDiff;
use crate::git::Repo;
use crate::model::anchor::runs_over_blanks;
use crate::model::lines::LineHash;
use crate::model::{Anchor, FileChange, Span};
use crate::track::find::{Access, Context, Found, Haystack, Needle, Rival, Trust};
use crate::track::similarity::{Share, telling};
use crate::track::thresholds::{COMMON, FEW_LINES};
use crate::track::{Block, Version, rename};

/// Anchors whose spans are looked for.
pub struct Source<'a> {
    pub anchors: &'a [Anchor],
    /// The place of the anchors' commit among those of all the sources.
    pub order: usize,
    pub relation: Relation,
    /// Lines that the record has in this history already.
    pub placed: &'a HashSet<LineHash>,
}

/// What is known of the commit and a source, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Unknown,
    /// The commit descends from the source, so a lone line needs no neighbours.
    Descends,
    /// The commit holds the source's change. Its diff may have paired equal lines in another way
    /// than the source's did, so lines that it does not show as added are looked at too.
    Holds,
}

/// What became of one span.
#[derive(Clone, Debug, Default)]
pub struct SpanMatch {
    /// The index of its anchor in the source, and its own in the anchor.
    pub anchor: usize,
    pub span: usize,
    /// The weight of its lines that the record does not have yet, and of those that were found.
    pub weight: u32,
    pub found: u32,
    pub context: Context,
    /// It is in its own file, which may have been renamed or moved with the whole project.
    pub in_own_file: bool,
    /// It is in a file of the same name, in whatever folder.
    pub in_namesake: bool,
    /// Other lines stand in the place of some of its own.
    pub is_edited: bool,
    /// The number of the changed file that it lies in, and its spans there.
    pub file: usize,
    pub spans: Vec<Span>,
}

/// A span, as the index of its source and of its match.
type SpanIndex = (usize, usize);

struct Search<'a> {
    repo: &'a Repo,
    diff: &'a CommitDiff,
    sources: &'a [Source<'a>],
    matches: Vec<Vec<SpanMatch>>,
    /// Who has taken each line, by the number of its file and its index.
    taken: HashMap<(usize, usize), Vec<Rival>>,
}

/// For each source, a match for each of the spans that its commit had added.
pub fn find_spans(
    repo: &Repo,
    diff: &CommitDiff,
    sources: &[Source<'_>],
) -> Result<Vec<Vec<SpanMatch>>> {
    let matches = sources.iter().map(unmatched).collect();
    let mut search = Search { repo, diff, sources, matches, taken: HashMap::default() };
    for (file, wanted) in search.by_namesake() {
        search.look_in(file, true, &wanted)?;
    }
    // The rest may have moved to another file before the commits were squashed.
    for (file, mut wanted) in search.strays_by_file() {
        wanted.retain(|&index| search.is_stray(index));
        if !wanted.is_empty() {
            search.look_in(file, false, &wanted)?;
        }
    }
    Ok(search.matches)
}

fn unmatched(source: &Source<'_>) -> Vec<SpanMatch> {
    let mut matches = Vec::new();
    for (anchor, Anchor { spans, .. }) in source.anchors.iter().enumerate() {
        for (span, Span { lines, old, .. }) in spans.iter().enumerate() {
            let wanted = lines.iter().filter(|line| !source.placed.contains(line));
            let weight = wanted.map(|line| line.weight()).sum();
            if weight > 0 && !old {
                matches.push(SpanMatch { anchor, span, weight, ..SpanMatch::default() });
            }
        }
    }
    matches
}

/// The changed file that a path most likely became: by the path, else by its name and last folders.
fn namesake(diff: &CommitDiff, path: &str) -> Option<usize> {
    diff.number_of(path).or_else(|| {
        let fit = |&file: &usize| {
            (rename::shared_ending(path, &diff.files[file].change.path), Reverse(file))
        };
        diff.namesakes(path).iter().copied().max_by_key(fit)
    })
}

fn is_own_file(path: &str, change: &FileChange) -> bool {
    path == change.path
        || path == change.old_path()
        || (change.old_blob.is_some() && rename::is_rerooted(path, &change.path))
}

impl Search<'_> {
    fn indexes(&self) -> impl Iterator<Item = SpanIndex> {
        let sources = self.matches.iter().enumerate();
        sources.flat_map(|(source, matches)| (0..matches.len()).map(move |at| (source, at)))
    }

    fn anchor_and_span(&self, (source, at): SpanIndex) -> (&Anchor, &Span) {
        let found = &self.matches[source][at];
        let anchor = &self.sources[source].anchors[found.anchor];
        (anchor, &anchor.spans[found.span])
    }

    fn by_namesake(&self) -> BTreeMap<usize, Vec<SpanIndex>> {
        let mut files = HashMap::default();
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for index in self.indexes() {
            let path = &self.anchor_and_span(index).0.path;
            if let Some(file) = *files.entry(path).or_insert_with(|| namesake(self.diff, path)) {
                wanted.entry(file).or_default().push(index);
            }
        }
        wanted
    }

    fn is_stray(&self, (source, at): SpanIndex) -> bool {
        let SpanMatch { found, weight, .. } = self.matches[source][at];
        !Share::new(found, weight).is_most()
    }

    /// For each file, the spans that are mostly missing and of which it gains much more than was found.
    fn strays_by_file(&self) -> BTreeMap<usize, Vec<SpanIndex>> {
        let mut strays: Vec<_> = self.indexes().filter(|&index| self.is_stray(index)).collect();
        let lines = |index| telling(self.anchor_and_span(index).1.lines.iter());
        strays.retain(|&index| lines(index).any(|line| self.diff.lines.added.contains(&line)));
        let mut gainers: HashMap<_, Vec<usize>> =
            strays.iter().flat_map(|&index| lines(index)).map(|line| (line, Vec::new())).collect();
        for (number, file) in self.diff.files.iter().enumerate().filter(|_| !strays.is_empty()) {
            for line in file.added() {
                if let Some(files) = gainers.get_mut(&line).filter(|it| it.last() != Some(&number))
                {
                    files.push(number);
                }
            }
        }

        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for index in strays {
            let mut gained = BTreeMap::<usize, u32>::new();
            for line in lines(index).filter(|line| gainers[line].len() <= COMMON) {
                for &file in &gainers[&line] {
                    *gained.entry(file).or_default() += line.weight();
                }
            }
            for (file, gained) in gained {
                let is_other =
                    self.diff.files[file].change.path != self.anchor_and_span(index).0.path;
                if is_other && !Share::new(self.matches[index.0][index.1].found, gained).is_most() {
                    wanted.entry(file).or_default().push(index);
                }
            }
        }
        wanted
    }

    fn rival(&self, source: usize) -> Rival {
        Rival { commit: self.sources[source].order, link: source }
    }

    fn is_free(&self, source: usize, file: usize, line: usize, hash: LineHash) -> bool {
        let mut rivals = self.taken.get(&(file, line)).into_iter().flatten();
        !self.sources[source].placed.contains(&hash)
            && rivals.all(|other| other.can_share_with(self.rival(source)))
    }

    /// Looks for some spans in one changed file.
    fn look_in(&mut self, file: usize, is_namesake: bool, wanted: &[SpanIndex]) -> Result<()> {
        let change = self.diff.files[file].read_new(self.repo)?;
        let text = Version::new(&change.new);
        let added = change.added_mask();
        let haystack = Haystack::new(&text.hashes);
        let blocks: Vec<_> =
            wanted.iter().map(|&at| Block::from(self.anchor_and_span(at).1)).collect();
        let relation = |source: usize| {
            if is_namesake { self.sources[source].relation } else { Relation::Unknown }
        };
        let needle = |(block, &(source, _)): (_, &SpanIndex)| {
            let descends = relation(source) >= Relation::Descends;
            let trust = if descends { Trust::Descendant } else { Trust::Stranger };
            Needle { block, trust, rival: Some(self.rival(source)) }
        };
        let needles: Vec<_> = blocks.iter().zip(wanted).map(needle).collect();
        let all_found = haystack.find(&needles, |needle, line| {
            let (source, _) = wanted[needle];
            if !self.is_free(source, file, line, text.hashes[line]) {
                Access::Barred
            } else if added[line] {
                Access::Open
            } else if relation(source) == Relation::Holds {
                Access::Unlikely
            } else {
                Access::Barred
            }
        });
        for (&(source, _), found) in wanted.iter().zip(&all_found) {
            let rival = self.rival(source);
            for &(_, line) in &found.lines {
                self.taken.entry((file, line)).or_default().push(rival);
            }
        }

        for ((&(source, at), block), found) in wanted.iter().zip(&blocks).zip(all_found) {
            let known = &self.matches[source][at];
            if !is_namesake && (found.weight <= known.found || !found.is_same_code()) {
                continue;
            }
            let (anchor, span) = self.anchor_and_span((source, at));
            let is_open =
                |&line: &usize| added[line] && self.is_free(source, file, line, text.hashes[line]);
            let own: HashSet<_> = found.lines.iter().map(|&(_, line)| line).collect();
            let mut exact = haystack.exact(block, &found);
            exact.retain(|line| own.contains(line) || is_open(line));
            let mut edited = haystack.edited(block, &found);
            edited.retain(|line| is_open(line) && exact.binary_search(line).is_err());
            let is_edited = !edited.is_empty();
            // A whole block that is gone was replaced, not edited.
            if found.lines.is_empty() && edited.len().max(block.lines.len()) > FEW_LINES {
                edited.clear();
            }
            if anchor.given {
                mark_deletions(&found, &text.hashes, &mut exact, &mut edited);
            }
            let mut spans = Vec::new();
            for (lines, edited) in [(exact, span.edited), (edited, true)] {
                let runs = runs_over_blanks(lines, &text.hashes).into_iter();
                spans.extend(runs.map(|run| Span { edited, ..Span::over(&text.lines, run) }));
            }
            self.matches[source][at] = SpanMatch {
                found: found.weight,
                context: found.context,
                in_own_file: is_namesake && is_own_file(&anchor.path, &change),
                in_namesake: is_namesake,
                is_edited,
                file,
                spans,
                ..*known
            };
        }
        Ok(())
    }
}

/// Where lines were deleted from the midst of a block, counts the line after the gap as edited.
fn mark_deletions(
    found: &Found,
    file: &[LineHash],
    exact: &mut Vec<usize>,
    edited: &mut Vec<usize>,
) {
    for &[(from, line), (next_from, next)] in found.lines.array_windows() {
        let is_closed = line < next && file[line + 1..next].iter().all(|&it| it == LineHash::BLANK);
        if next_from > from + 1 && is_closed {
            exact.retain(|&other| other != next);
            edited.push(next);
        }
    }
    edited.sort_unstable();
}
