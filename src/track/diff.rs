//! Line diffs that are blind to whitespace and agree with git's on where a hunk lies.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, IndentHeuristic, IndentLevel, InternedInput};

use super::Version;
use super::thresholds::CONTEXT_REACH;
use crate::model::FileChange;
use crate::model::lines::{Hunk, common_start, skip};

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

/// The hunks between two texts. Only the part in which they differ is split and hashed.
pub fn between_texts(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    /// Comparing so many bytes at a time is far quicker than one by one.
    const BLOCK: usize = 256;
    let same_start = common_start(old, new);
    let rest = |text: &[u8]| (same_start + BLOCK).min(text.len());
    let endings = [&old[rest(old)..], &new[rest(new)..]].map(|text| text.rchunks_exact(BLOCK));
    let [old_ending, new_ending] = endings;
    let same_end = common(old_ending, new_ending) * BLOCK;

    let head_lines = memchr::memchr_iter(b'\n', &old[..same_start]).count().saturating_sub(MARGIN);
    let head = old.len() - skip(old, head_lines).len();
    let tail = skip(&old[old.len() - same_end..], MARGIN + 1).len();
    let old = Version::new(&old[head..old.len() - tail]);
    let new = old.sibling(&new[head..new.len() - tail]);
    shifted(between_versions(&old, &new, &[]), head_lines)
}

fn shifted(hunks: Vec<Hunk>, by: usize) -> Vec<Hunk> {
    let shift = |range: Range<usize>| range.start + by..range.end + by;
    hunks.into_iter().map(|hunk| Hunk { old: shift(hunk.old), new: shift(hunk.new) }).collect()
}

fn common<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// The hunks between two versions. New lines that are marked as `written` equal no old line.
pub fn between_versions(old: &Version<'_>, new: &Version<'_>, written: &[bool]) -> Vec<Hunk> {
    let old_keys: Vec<_> = old.hashes.iter().map(|hash| u64::from(hash.0)).collect();
    let mut new_keys: Vec<_> = new.hashes.iter().map(|hash| u64::from(hash.0)).collect();
    for (key, &is_written) in new_keys.iter_mut().zip(written) {
        *key |= u64::from(is_written) << 32;
    }
    let head = common(old_keys.iter(), new_keys.iter());
    let tail = common(old_keys[head..].iter().rev(), new_keys[head..].iter().rev());
    let middle = |length: usize| head.saturating_sub(MARGIN)..length - tail.saturating_sub(MARGIN);
    let from = middle(old_keys.len());
    let to = middle(new_keys.len());
    let hunks =
        slid((&old_keys[from.clone()], &old.lines[from]), (&new_keys[to.clone()], &new.lines[to]));
    shifted(hunks, head.saturating_sub(MARGIN))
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
