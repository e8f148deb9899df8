//! Finds spans in a file by their fingerprints alone.
//!
//! Runs of equal lines are scored by their weight and by how much of their context agrees.
//! The best run is placed first, so that identical lines go to the span whose surroundings fit.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::places::Places;
use crate::model::anchor::runs;
use crate::model::lines::{LineHash, weight};
use crate::model::{Span, diff};

/// A run this heavy is the same code wherever it stands.
pub const CONVINCING: u32 = 60;
/// The agreement of a run whose nearest neighbours on both sides are what they were.
pub const IN_PLACE: u32 = 60;
/// A line in more places than this starts a run only if its span has no rarer line.
const COMMON: usize = 24;
/// How many places of a common line are tried, nearest to where it was.
const MOST_PLACES: usize = 256;
/// How many lines from a run its context may stand.
const REACH: usize = 8;

/// A file prepared for searching. Blank lines play no part.
pub struct Haystack {
    /// The prints of the lines that are not blank, and the index of each in the file.
    prints: Vec<LineHash>,
    lines: Vec<usize>,
    places: Places,
}

/// A span to look for.
pub struct Needle<'a> {
    pub span: &'a Span,
    pub rival: Option<Rival>,
    /// Whether a line that has only one possible place needs no other evidence.
    pub trusting: bool,
}

/// Who competes for lines. Two needles share a line only if they are of one commit and of
/// different links. On equal evidence the later commit wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rival {
    pub commit: usize,
    pub link: usize,
}

impl Rival {
    pub fn can_share_with(self, other: Self) -> bool {
        self.commit == other.commit && self.link != other.link
    }
}

/// Whether a needle may take a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Barred,
    /// Only on strong evidence.
    Unlikely,
    Open,
}

impl Line {
    pub fn open_if(condition: bool) -> Self {
        if condition { Self::Open } else { Self::Barred }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    /// For each line found: its index in the span's prints, and its index in the file.
    pub lines: Vec<(usize, usize)>,
    pub weight: u32,
    /// On how many sides, at most, a run's context agreed.
    pub sides: u8,
    /// How well, at most, a run's context agreed, out of 100.
    pub agreement: u32,
}

impl Found {
    /// Whether this much, found in another file, is the same code and not a likeness.
    pub fn has_moved(&self) -> bool {
        self.weight >= 2 * CONVINCING
            || (self.weight >= CONVINCING && self.lines.len() > 2)
            || self.agreement >= IN_PLACE
    }
}

struct Run {
    needle: usize,
    from: usize,
    to: usize,
    len: usize,
    sides: u8,
    agreement: u32,
    score: u32,
}

/// Which needle's line lies on which line of the file.
struct Board {
    rivals: Vec<Option<Rival>>,
    placed: Vec<Vec<Option<usize>>>,
    holders: HashMap<usize, Vec<usize>>,
}

impl Board {
    fn new(needles: &[Needle<'_>]) -> Self {
        let placed = needles.iter().map(|needle| vec![None; needle.span.lines.len()]).collect();
        Self {
            rivals: needles.iter().map(|needle| needle.rival).collect(),
            placed,
            holders: HashMap::default(),
        }
    }

    fn is_free(&self, needle: usize, from: usize, to: usize) -> bool {
        let can_share = |&other: &usize| {
            other != needle
                && self.rivals[needle]
                    .zip(self.rivals[other])
                    .is_none_or(|(a, b)| a.can_share_with(b))
        };
        self.placed[needle][from].is_none()
            && self.holders.get(&to).is_none_or(|holders| holders.iter().all(can_share))
    }

    fn place(&mut self, needle: usize, from: usize, to: usize) {
        self.placed[needle][from] = Some(to);
        self.holders.entry(to).or_default().push(needle);
    }

    fn placed(&self, needle: usize) -> Vec<(usize, usize)> {
        self.placed[needle]
            .iter()
            .enumerate()
            .filter_map(|(from, to)| Some((from, (*to)?)))
            .collect()
    }
}

impl Haystack {
    pub fn new(file: &[LineHash]) -> Self {
        let lines: Vec<_> = (0..file.len()).filter(|&line| file[line] != LineHash::BLANK).collect();
        let prints: Vec<_> = lines.iter().map(|&line| file[line]).collect();
        Self { places: Places::of(&prints), prints, lines }
    }

    fn places(&self, print: LineHash) -> &[usize] {
        self.places.get(&self.prints, print)
    }

    pub fn has(&self, print: LineHash) -> bool {
        !self.places(print).is_empty()
    }

    /// Finds one span anywhere in the file.
    pub fn find_one(&self, span: &Span) -> Found {
        self.find_anywhere(std::slice::from_ref(span), true).remove(0)
    }

    /// Finds one anchor's spans anywhere in the file.
    pub fn find_anywhere(&self, spans: &[Span], trusting: bool) -> Vec<Found> {
        let rival = Some(Rival { commit: 0, link: 0 });
        let needles: Vec<_> = spans.iter().map(|span| Needle { span, rival, trusting }).collect();
        self.find(&needles, |_, _| Line::Open)
    }

    /// Finds the needles among the lines that `access(needle, line)` admits.
    pub fn find(
        &self,
        needles: &[Needle<'_>],
        access: impl Fn(usize, usize) -> Line,
    ) -> Vec<Found> {
        let runs =
            |(number, needle)| self.runs(number, needle, |at| access(number, self.lines[at]));
        let mut all: Vec<_> = needles.iter().enumerate().flat_map(runs).collect();
        all.sort_by_key(|run| {
            let needle = &needles[run.needle];
            let distance = self.lines[run.to].abs_diff(needle.span.indexes().start + run.from);
            (Reverse(run.score), Reverse(needle.rival.map(|rival| rival.commit)), distance)
        });
        let mut board = Board::new(needles);
        let mut found = vec![Found::default(); needles.len()];
        for run in all {
            let pairs = (run.from..).zip(run.to..).take(run.len);
            let pairs: Vec<_> =
                pairs.filter(|&(from, to)| board.is_free(run.needle, from, to)).collect();
            // What a better run leaves of this one must still say something.
            if pairs.len() == run.len
                || pairs.iter().any(|&(from, _)| needles[run.needle].span.lines[from].is_telling())
            {
                pairs.into_iter().for_each(|(from, to)| board.place(run.needle, from, to));
                let found = &mut found[run.needle];
                (found.sides, found.agreement) =
                    (found.sides.max(run.sides), found.agreement.max(run.agreement));
            }
        }
        for (number, found) in found.iter_mut().enumerate() {
            let wanted = &needles[number].span.lines;
            // Lines too common to start a run are known by lying between two that were found.
            for pair in board
                .placed(number)
                .windows(2)
                .filter(|pair| pair[0].0 + 1 < pair[1].0 && pair[0].1 < pair[1].1)
            {
                let (from, to) = (pair[0].0 + 1..pair[1].0, pair[0].1 + 1..pair[1].1);
                if to.len() <= 4 * from.len() + REACH {
                    for (old, new) in diff::unchanged(
                        &diff::between(&wanted[from.clone()], &self.prints[to.clone()]),
                        from.len(),
                    ) {
                        let (from, to) = (from.start + old, to.start + new);
                        if access(number, self.lines[to]) == Line::Open
                            && board.is_free(number, from, to)
                        {
                            board.place(number, from, to);
                        }
                    }
                }
            }
            found.lines =
                board.placed(number).into_iter().map(|(from, to)| (from, self.lines[to])).collect();
            found.weight = found.lines.iter().map(|&(from, _)| wanted[from].weight()).sum();
        }
        found
    }

    /// Every run of a needle's lines that has evidence enough.
    fn runs(&self, number: usize, needle: &Needle<'_>, access: impl Fn(usize) -> Line) -> Vec<Run> {
        let span = needle.span;
        let wanted = &span.lines[..];
        let rare = |print: LineHash| {
            print.is_telling() && (1..=COMMON).contains(&self.places(print).len())
        };
        let (any_rare, any_telling) = (
            wanted.iter().any(|&print| rare(print)),
            wanted.iter().any(|print| print.is_telling()),
        );
        let seeds = wanted.iter().copied().enumerate().filter(|&(_, print)| {
            if any_rare { rare(print) } else { print.is_telling() || !any_telling }
        });
        let (mut runs, mut reached) = (Vec::new(), HashMap::<isize, usize>::default());
        for (seed, print) in seeds.take(if any_rare { usize::MAX } else { COMMON }) {
            let places = self.places(print);
            let nearest =
                places.partition_point(|&at| self.lines[at] < span.indexes().start + seed);
            let places = places
                .iter()
                .copied()
                .skip(nearest.saturating_sub(MOST_PLACES / 2))
                .take(MOST_PLACES);
            let is_alone = places.clone().filter(|&at| access(at) == Line::Open).count() == 1;
            for at in places.filter(|&at| access(at) != Line::Barred) {
                let reach = reached.entry(at as isize - seed as isize).or_default();
                if seed < *reach {
                    continue;
                }
                let same = |&(from, to): &(usize, usize)| {
                    wanted[from] == self.prints[to] && access(to) != Line::Barred
                };
                let back = (0..seed).rev().zip((0..at).rev()).take_while(same).count();
                let len =
                    back + (seed..wanted.len()).zip(at..self.prints.len()).take_while(same).count();
                let (from, to) = (seed - back, at - back);
                *reach = from + len;
                let (before, after) = self.agreement(span, from..from + len, to..to + len);
                let (heft, sides) =
                    (weight(&wanted[from..from + len]), u8::from(before > 0) + u8::from(after > 0));
                let (agreement, is_open) =
                    (before + after, (to..to + len).any(|at| access(at) == Line::Open));
                let is_enough = match (is_open, any_telling) {
                    (false, _) => {
                        agreement >= IN_PLACE
                            || (heft >= 2 * CONVINCING && agreement >= IN_PLACE / 2)
                    }
                    (true, false) => sides == 2,
                    (true, true) => {
                        sides > 0
                            || heft >= CONVINCING
                            || (is_alone && (needle.trusting || span.skip > 0))
                    }
                };
                let score = heft + agreement + if is_open { 10 } else { 0 };
                runs.extend(is_enough.then_some(Run {
                    needle: number,
                    from,
                    to,
                    len,
                    sides,
                    agreement,
                    score,
                }));
            }
        }
        runs
    }

    /// How well the lines before a run, and after it, agree with what stood there.
    fn agreement(&self, span: &Span, from: Range<usize>, to: Range<usize>) -> (u32, u32) {
        fn side<'a>(
            was: impl Iterator<Item = &'a LineHash>,
            is: impl Iterator<Item = &'a LineHash>,
        ) -> u32 {
            let mut near = [LineHash::BLANK; 3];
            near.iter_mut()
                .zip(is.take(REACH * 3).filter(|print| print.is_telling()))
                .for_each(|(slot, print)| *slot = *print);
            let mut was = was
                .take(REACH * 3)
                .filter(|print| print.is_telling())
                .take(2)
                .enumerate()
                .peekable();
            if was.peek().is_none() {
                // Both at an end of the file.
                return if near[0] == LineHash::BLANK { 10 } else { 0 };
            }
            let worth = |(rank, print): (usize, &LineHash)| match near
                .iter()
                .position(|near| near == print)
            {
                Some(at) if at == rank => 30 - 10 * rank as u32,
                Some(_) => 12,
                None => 0,
            };
            was.map(worth).sum()
        }
        let (before, after) = span.context();
        (
            side(
                before.iter().chain(&span.lines[..from.start]).rev(),
                self.prints[..to.start].iter().rev(),
            ),
            side(span.lines[from.end..].iter().chain(after), self.prints[to.end..].iter()),
        )
    }

    /// The lines between a span's two contexts, if those stand about as close as they did.
    pub fn between_contexts(&self, span: &Span) -> Option<Range<usize>> {
        let (before, after) = span.context();
        let ends = |context: Vec<LineHash>, edge: usize, offset: usize| -> Vec<usize> {
            let mut known =
                context.into_iter().filter(|&print| print != LineHash::BLANK).peekable();
            if known.peek().is_none() {
                return vec![edge];
            }
            let places = known.map(|print| self.places(print)).find(|places| !places.is_empty());
            places.unwrap_or_default().iter().take(MOST_PLACES).map(|at| at + offset).collect()
        };
        let starts = ends(before.iter().rev().copied().collect(), 0, 1);
        let stops = ends(after.to_vec(), self.prints.len(), 0);
        let room = 2 * span.len as usize + REACH;
        let gaps = starts.iter().filter_map(|&start| {
            let stop = *stops.get(stops.partition_point(|&stop| stop < start))?;
            (stop - start <= room).then_some(start..stop)
        });
        let line = |at: usize| at.checked_sub(1).map_or(0, |at| self.lines[at] + 1);
        let fit = |gap: &Range<usize>| {
            let (before, after) = self.agreement(span, 0..span.lines.len(), gap.clone());
            (before + after, Reverse(line(gap.start).abs_diff(span.indexes().start)))
        };
        gaps.max_by_key(fit).map(|gap| line(gap.start)..line(gap.end))
    }

    /// The lines of the file that the span still has, with the blank ones among them.
    pub fn exact(&self, span: &Span, found: &Found) -> Vec<Range<usize>> {
        let mut lines: Vec<_> = found.lines.iter().map(|&(_, line)| line).collect();
        for pair in found.lines.windows(2) {
            let [(from, line), (next_from, next)] = [pair[0], pair[1]];
            if next_from == from + 1
                && line < next
                && self.filled(line + 1..next).len() <= span.skip as usize
            {
                lines.extend(line + 1..next);
            }
        }
        lines.sort_unstable();
        runs(lines)
    }

    /// The lines that stand where the span's missing lines stood.
    pub fn edited(&self, span: &Span, found: &Found) -> Vec<usize> {
        let missing = |count: usize, gap: Range<usize>| {
            let lines = self.filled(gap);
            if count > 0 && lines.len() <= 2 * count + 3 { lines } else { &[] }
        };
        let total = span.lines.len();
        let outer = (found.lines.len() < total).then(|| self.between_contexts(span)).flatten();
        let (Some(&first), Some(&last)) = (found.lines.first(), found.lines.last()) else {
            return outer.map_or_else(Vec::new, |gap| missing(total, gap).to_vec());
        };
        let inner = found
            .lines
            .windows(2)
            .flat_map(|pair| missing(pair[1].0 - pair[0].0 - 1, pair[0].1 + 1..pair[1].1));
        let ends = outer.iter().flat_map(|gap| {
            [missing(first.0, gap.start..first.1), missing(total - last.0 - 1, last.1 + 1..gap.end)]
        });
        let mut lines: Vec<_> = inner.chain(ends.flatten()).copied().collect();
        lines.sort_unstable();
        lines
    }

    /// The lines in a range that are not blank.
    fn filled(&self, range: Range<usize>) -> &[usize] {
        let index = |line| self.lines.partition_point(|&filled| filled < line);
        self.lines.get(index(range.start)..index(range.end)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::{hashes, split};

    const TWINS: &str = "fn open_the_door() {\n  retries = 3;\n}\n\nfn close_the_door() {\n  retries = 3;\n}\n\nfn lock_it_up() {}\n";

    fn span(text: &str, range: Range<usize>) -> Span {
        Span::over(&split(text.as_bytes()).collect::<Vec<_>>(), range)
    }

    #[test]
    fn identical_lines_are_told_apart_by_their_context() {
        let file = Haystack::new(&hashes(
            format!("// one\n// two\n// three\n// four\n{TWINS}").as_bytes(),
        ));
        assert_eq!(file.find_one(&span(TWINS, 1..2)).lines, [(0, 5)]);
        assert_eq!(file.find_one(&span(TWINS, 5..6)).lines, [(0, 9)]);
    }

    #[test]
    fn an_edited_line_is_found_between_its_neighbours() {
        let before = "first = compute_one()\nlimit = 30 * seconds\nlast = compute_two()\n";
        let (span, file) =
            (span(before, 1..2), Haystack::new(&hashes(before.replace("30", "45").as_bytes())));
        let found = file.find_one(&span);
        assert!(found.lines.is_empty());
        assert_eq!(file.edited(&span, &found), [1]);
    }
}
