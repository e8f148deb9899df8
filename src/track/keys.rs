//! The keys by which an index finds an anchor from a file's text, and a link from a commit's change.

use xxhash_rust::xxh3::xxh3_64;

use super::Block;
use super::similarity::{sample, telling};
use super::thresholds::{LINES_PER_KEY, MOST_KEYS};
use crate::model::lines::LineHash;
use crate::model::{Anchor, Branch, Link, Sketch};

/// Marks the key of a single line. Those are few, and so lie together on a few pages of an index.
const SINGLE: u32 = 1 << 31;

/// Every key that a file with these lines has, sorted.
///
/// Most keys stand for two telling lines in a row. Single lines such as imports recur all over a
/// project, and would suggest a thousand strangers for each file.
pub fn of_file(lines: &[LineHash]) -> Vec<LineHash> {
    let mut keys = pairs(lines);
    keys.extend(telling(lines).map(single));
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Some of the keys that any file with much of an anchor's code has, sorted.
pub fn of_anchor(anchor: &Anchor) -> Vec<LineHash> {
    let of_spans = anchor.spans.iter().flat_map(|span| of_block(&span.into()));
    let mut keys = sample(of_spans, MOST_KEYS);
    // Edits to every other line break all pairs.
    let lines = anchor.spans.iter().flat_map(|span| telling(span.lines.iter()));
    keys.extend(lines.max_by_key(|&line| (line.weight(), line)).map(single));
    keys.extend(telling(anchor.sample.iter()).map(single));
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn of_block(block: &Block) -> Vec<LineHash> {
    let mut lines = block.lines.clone();
    // A short block is known by its neighbours too.
    let is_short = telling(&lines).count() <= LINES_PER_KEY;
    if is_short {
        lines = [&block.before[..1], &lines, &block.after[..1]].concat();
    }
    let mut keys = pairs(&lines);
    // The lines of a sample are not in a row, and a file may have only one line.
    if block.skip > 0 || keys.is_empty() {
        keys = telling(&lines).map(single).collect();
    }
    if is_short {
        return keys;
    }
    let heaviest = |few: &[LineHash]| few.iter().copied().max_by_key(|key| key.weight());
    keys.chunks(LINES_PER_KEY).filter_map(heaviest).collect()
}

fn single(line: LineHash) -> LineHash {
    LineHash(line.0 | SINGLE)
}

/// A key for each two telling lines in a row, which weighs what both do.
fn pairs(lines: &[LineHash]) -> Vec<LineHash> {
    let pair = |(first, second): (LineHash, LineHash)| {
        let hash = xxh3_64(&(u64::from(first.0) << 32 | u64::from(second.0)).to_le_bytes());
        LineHash::of_hash(hash & u64::from(!SINGLE), (first.weight() + second.weight()) as usize)
    };
    telling(lines).zip(telling(lines).skip(1)).map(pair).collect()
}

/// Lines that a commit adds or removes if it holds any sizeable part of a link's change.
pub fn of_link(link: &Link) -> Vec<LineHash> {
    let spans = link.anchors.iter().flat_map(|anchor| &anchor.spans).filter(|span| !span.old);
    let own = spans.flat_map(|span| {
        sample(span.lines.iter().copied(), span.lines.len().div_ceil(LINES_PER_KEY) + 1)
    });
    let mut keys = sample(own, MOST_KEYS);
    keys.extend(of_sketch(&link.change));
    without_common(keys)
}

pub fn of_branch(branch: &Branch) -> Vec<LineHash> {
    let trees = branch.trees.iter().skip(1).copied();
    without_common(of_sketch(&branch.change).chain(trees).collect())
}

fn of_sketch(sketch: &Sketch) -> impl Iterator<Item = LineHash> {
    let few = |side: &[LineHash]| side[..side.len().min(LINES_PER_KEY)].to_vec();
    few(&sketch.added).into_iter().chain(few(&sketch.removed))
}

/// Leaves out lines that nearly every commit has, unless there are no others.
fn without_common(keys: Vec<LineHash>) -> Vec<LineHash> {
    let mut keys = sample(keys, usize::MAX);
    if keys.iter().any(|key| key.is_telling()) {
        keys.retain(|key| key.is_telling());
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Span;
    use crate::model::lines::{hashes, list};

    const CODE: &str = "import operating_system\nimport regular_expressions\n\ndef send(frame):\n    \
        socket.write(frame.header)\n    socket.write(frame.body)\n    return socket.flush()\n";

    fn shared_keys(text: &str, lines: std::ops::Range<usize>, other: &str) -> usize {
        let spans = vec![Span::over(&list(text.as_bytes()), lines)];
        let file = of_file(&hashes(other.as_bytes()));
        of_anchor(&Anchor { spans, ..Anchor::default() })
            .iter()
            .filter(|key| file.contains(key))
            .count()
    }

    #[test]
    fn moved_code_has_keys_and_scattered_lines_have_none() {
        let function = CODE.split_once("\n\n").unwrap().1;
        assert_eq!(shared_keys(CODE, 3..7, &format!("class Transport:\n{function}")), 4);
        let scattered = "def send(frame):\nconnect_first()\nreturn socket.flush()\n";
        assert_eq!(shared_keys(CODE, 0..7, scattered), 0);
    }

    #[test]
    fn a_file_of_one_line_has_a_key() {
        assert_eq!(shared_keys("timeout = 30 seconds\n", 0..1, "timeout = 30 seconds\n"), 1);
    }
}
