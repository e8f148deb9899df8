//! Line diffs that are blind to whitespace and agree with git's on where a hunk lies.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, IndentHeuristic, IndentLevel, InternedInput};

use super::lines::{Hunk, prints_after, prints_of, skip, split};

/// How many equal lines are kept beside the differing part, for hunks to slide over.
const MARGIN: usize = 48;

/// The hunks between two texts. Only the part in which they differ is fingerprinted.
pub fn between_texts(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let blocks = old.chunks(256).zip(new.chunks(256)).take_while(|(old, new)| old == new);
    let common =
        memchr::memchr_iter(b'\n', &old[..blocks.map(|(block, _)| block.len()).sum()]).count();
    let head = common.saturating_sub(MARGIN);
    let (old, new): (Vec<_>, Vec<_>) =
        (split(skip(old, head)).collect(), split(skip(new, head)).collect());
    let hunks = trimmed(&old, &new, |old_part, new_part| {
        let (old, new) = (&old[old_part], &new[new_part]);
        let old_prints = prints_of(old.iter().copied());
        slid((&old_prints, old), (&prints_after((&old_prints, old), new), new))
    });
    shifted(hunks, head)
}

fn shifted(hunks: Vec<Hunk>, by: usize) -> Vec<Hunk> {
    let shift = |range: Range<usize>| range.start + by..range.end + by;
    hunks.into_iter().map(|hunk| Hunk { old: shift(hunk.old), new: shift(hunk.new) }).collect()
}

/// Runs a diff on the part between two sequences' common ends.
fn trimmed<T: PartialEq>(
    old: &[T],
    new: &[T],
    diff: impl FnOnce(Range<usize>, Range<usize>) -> Vec<Hunk>,
) -> Vec<Hunk> {
    let same = |(old, new): &(&T, &T)| old == new;
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (head, tail) = (head.saturating_sub(MARGIN), tail.saturating_sub(MARGIN));
    shifted(diff(head..old.len() - tail, head..new.len() - tail), head)
}

/// The hunks between two files, each given as a key for every line and as the lines themselves.
pub fn between_lines<K: Copy + Eq + Hash + Default>(
    old: (&[K], &[&[u8]]),
    new: (&[K], &[&[u8]]),
) -> Vec<Hunk> {
    trimmed(old.0, new.0, |a, b| {
        slid((&old.0[a.clone()], &old.1[a]), (&new.0[b.clone()], &new.1[b]))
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
    fn hunks_keep_their_line_numbers_in_a_long_file() {
        let old: String = (0..500).map(|n| format!("line {n}\n")).collect();
        let new = old.replace("line 250\n", "changed\nadded\n");
        let hunks = between_texts(old.as_bytes(), new.as_bytes());
        assert_eq!(hunks, [Hunk { old: 250..251, new: 250..252 }]);
        assert_eq!(unchanged(&hunks, 500).nth(250), Some((251, 252)));
    }
}
