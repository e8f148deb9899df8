//! Line diffs that are blind to whitespace and agree with git's on where a hunk lies.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, IndentHeuristic, IndentLevel, InternedInput};

use super::Version;
use super::thresholds::CONTEXT_REACH;
use crate::model::FileChange;
use crate::model::lines::{Hunk, list, skip};

/// Equal lines kept on each side of a difference, so that a hunk can slide to where git puts it.
const MARGIN: usize = 2 * CONTEXT_REACH;

impl FileChange {
    pub fn with_hunks(mut self) -> Self {
        self.hunks = between_texts(&self.old, &self.new);
        self
    }

    /// Narrows a merge's change to the lines that its other parent did not bring.
    pub fn keep_only_new_to(&mut self, other_parent: &[u8]) {
        let others = between_texts(other_parent, &self.new);
        let mut narrowed = Vec::new();
        for hunk in &self.hunks {
            let first = others.partition_point(|other| other.new.end <= hunk.new.start);
            for other in others[first..].iter().take_while(|other| other.new.start < hunk.new.end) {
                let new = hunk.new.start.max(other.new.start)..hunk.new.end.min(other.new.end);
                if !new.is_empty() {
                    narrowed.push(Hunk { old: hunk.old.start..hunk.old.start, new });
                }
            }
        }
        self.hunks = narrowed;
    }
}

/// The hunks between two texts. Only the part in which they differ is fingerprinted.
pub fn between_texts(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    const BLOCK: usize = 256;
    let start = common(old.chunks_exact(BLOCK), new.chunks_exact(BLOCK)) * BLOCK;
    let rest = |text: &[u8]| (start + BLOCK).min(text.len());
    let (old_rest, new_rest) = (&old[rest(old)..], &new[rest(new)..]);
    let ending = common(old_rest.rchunks_exact(BLOCK), new_rest.rchunks_exact(BLOCK)) * BLOCK;
    let head = memchr::memchr_iter(b'\n', &old[..start]).count().saturating_sub(MARGIN);
    let (skipped, tail) =
        (old.len() - skip(old, head).len(), skip(&old[old.len() - ending..], MARGIN + 1).len());
    let (old, new) = (list(&old[skipped..old.len() - tail]), list(&new[skipped..new.len() - tail]));
    let hunks = in_parts(&old, &new, |old_part, new_part| {
        let old = Version::of_lines(old[old_part].to_vec());
        let new = old.sibling_of_lines(new[new_part].to_vec());
        slid((&old.hashes, &old.lines), (&new.hashes, &new.lines))
    });
    shifted(hunks, (head, head))
}

fn shifted(hunks: Vec<Hunk>, (old, new): (usize, usize)) -> Vec<Hunk> {
    let shift = |range: Range<usize>, by| range.start + by..range.end + by;
    hunks
        .into_iter()
        .map(|hunk| Hunk { old: shift(hunk.old, old), new: shift(hunk.new, new) })
        .collect()
}

/// Runs a diff on each part in which two sequences differ, leaving out long stretches that are equal.
fn in_parts<T: PartialEq>(
    old: &[T],
    new: &[T],
    diff: impl Fn(Range<usize>, Range<usize>) -> Vec<Hunk>,
) -> Vec<Hunk> {
    let head = common(old.iter(), new.iter());
    let tail = common(old[head..].iter().rev(), new[head..].iter().rev()).saturating_sub(MARGIN);
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let (mut hunks, mut at, mut margin) = (Vec::new(), (head, head), head.min(MARGIN));
    loop {
        let stretch = next_stretch(&old[at.0..], &new[at.1..]).map(|(a, b)| (at.0 + a, at.1 + b));
        let start = (at.0 - margin, at.1 - margin);
        let end = stretch.map_or((old.len(), new.len()), |(a, b)| (a + MARGIN, b + MARGIN));
        hunks.extend(shifted(diff(start.0..end.0, start.1..end.1), start));
        let Some((a, b)) = stretch else { return hunks };
        let length = common(old[a..].iter(), new[b..].iter());
        (at, margin) = ((a + length, b + length), MARGIN);
    }
}

fn common<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// Where both sequences go on alike, for longer than they took to get there and in only one way.
/// No shorter diff would leave such a stretch out.
fn next_stretch<T: PartialEq>(old: &[T], new: &[T]) -> Option<(usize, usize)> {
    [4, 16, 48, 128, 256, 512].into_iter().find_map(|skipped| {
        let probe = old.get(skipped..skipped + 2 * MARGIN + 1)?;
        let windows = new.windows(probe.len()).enumerate().take(2 * skipped + 8 * MARGIN);
        let mut places = windows.filter(|(_, window)| window[0] == probe[0] && *window == probe);
        let (place, _) = places.next().filter(|_| places.next().is_none())?;
        let back = common(old[..skipped].iter().rev(), new[..place].iter().rev());
        let length = back + common(old[skipped..].iter(), new[place..].iter());
        let start = (skipped - back, place - back);
        (length > start.0 + start.1).then_some(start)
    })
}

/// The hunks between two versions. New lines that are marked as `written` equal no old line.
pub fn between_versions(old: &Version<'_>, new: &Version<'_>, written: &[bool]) -> Vec<Hunk> {
    let old_keys: Vec<_> = old.hashes.iter().map(|hash| u64::from(hash.0)).collect();
    let mut new_keys: Vec<_> = new.hashes.iter().map(|hash| u64::from(hash.0)).collect();
    for (key, &is_written) in new_keys.iter_mut().zip(written) {
        *key |= u64::from(is_written) << 32;
    }
    in_parts(&old_keys, &new_keys, |from, to| {
        slid((&old_keys[from.clone()], &old.lines[from]), (&new_keys[to.clone()], &new.lines[to]))
    })
}

/// The hunks, each slid to where git's indent heuristic would put it.
fn slid<K: Copy + Eq + Hash + Default>(old: (&[K], &[&[u8]]), new: (&[K], &[&[u8]])) -> Vec<Hunk> {
    let (input, mut diff) = compute(old.0, new.0);
    let mut lines: Vec<&[u8]> = vec![b""; input.interner.num_tokens() as usize];
    for (token, line) in input.before.iter().zip(old.1).chain(input.after.iter().zip(new.1)) {
        lines[token.0 as usize] = line;
    }
    let indent = |token: imara_diff::Token| {
        IndentLevel::for_ascii_line(lines[token.0 as usize].iter().copied(), 8)
    };
    diff.postprocess_with_heuristic(&input, IndentHeuristic::new(indent));
    hunks(&diff)
}

/// The hunks between any two sequences.
pub fn between<K: Copy + Eq + Hash + Default>(old: &[K], new: &[K]) -> Vec<Hunk> {
    hunks(&compute(old, new).1)
}

fn compute<K: Copy + Eq + Hash + Default>(old: &[K], new: &[K]) -> (InternedInput<K>, Diff) {
    let mut input = InternedInput::default();
    input.reserve(old.len() as u32, new.len() as u32);
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    (input, diff)
}

fn hunks(diff: &Diff) -> Vec<Hunk> {
    let range = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Hunk { old: range(hunk.before), new: range(hunk.after) }).collect()
}

/// The pairs of an old and a new index that the hunks leave alone.
pub fn unchanged(hunks: &[Hunk], old_len: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = [(0, 0)].into_iter().chain(hunks.iter().map(|hunk| (hunk.old.end, hunk.new.end)));
    let ends = hunks.iter().map(|hunk| hunk.old.start).chain([old_len]);
    starts.zip(ends).flat_map(|((old, new), end)| (old..end).zip(new..))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitespace_and_line_endings_are_no_change() {
        assert_eq!(between_texts(b"a = 1\n  b(x, y)\n", b"a=1\r\n\tb(x,y)"), []);
    }

    #[test]
    fn a_diff_in_parts_is_the_diff_of_the_whole() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (old, mut fresh) = (Vec::from_iter(0..dice.u32(..2000)), 5000..);
            let mut new = old.clone();
            for _ in 0..dice.usize(..12) {
                let start = dice.usize(..=new.len());
                let end = new.len().min(start + dice.usize(..60));
                new.splice(start..end, fresh.by_ref().take(dice.usize(..60)));
            }
            let parts = in_parts(&old, &new, |a, b| between(&old[a], &new[b]));
            assert_eq!(parts, between(&old, &new));
        }
    }

    #[test]
    fn a_hunk_slides_over_a_long_run_of_repeated_lines() {
        use crate::track::step::tests::code;
        let body = code("shared", 40);
        let old = format!("{}def first():\n{body}\n{}", code("head", 200), code("tail", 200));
        let new = old.replace("\n\ntail_0", &format!("\n\ndef second():\n{body}\ntail_0"));
        assert_eq!(between_texts(old.as_bytes(), new.as_bytes())[0].new, 242..284);
    }

    #[test]
    fn hunks_keep_their_line_numbers_in_a_long_file() {
        let old: String = (0..500).map(|n| format!("line {n}\n")).collect();
        let new = old.replace("line 250\n", "changed\nadded\n");
        let hunks = between_texts(old.as_bytes(), new.as_bytes());
        assert_eq!(hunks, [Hunk { old: 250..251, new: 250..252 }]);
        assert_eq!(unchanged(&hunks, 500).nth(250), Some((251, 252)));
    }
}
