//! The keys by which an index finds an anchor from the text of any file that holds its code.
//!
//! Most keys stand for two telling lines in a row. Single lines such as imports recur all over a
//! project, and would suggest a thousand strangers for each file.

use xxhash_rust::xxh3::xxh3_64;

use super::locate::CONVINCING;
use crate::model::lines::{LineHash, LineHashes, weight};
use crate::model::sketch::sample;
use crate::model::{Anchor, Span};

/// Keys of this weight make an anchor worth a closer look.
const WORTH_A_LOOK: u32 = 40;
const MOST_KEYS: usize = 96;
/// Marks the key of a single line. Those are few, and so lie together on a few pages of an index.
const SINGLE: u32 = 1 << 31;

/// Every key that a file with these lines has, sorted.
pub fn of_file(lines: &[LineHash]) -> Vec<LineHash> {
    let mut keys = pairs(lines);
    keys.extend(telling(lines).map(single));
    keys.sort_unstable();
    keys.dedup();
    keys
}

pub fn of_anchor(anchor: &Anchor) -> LineHashes {
    let own = sample(anchor.spans.iter().flat_map(of_span), MOST_KEYS);
    let beside = |span: &Span| <[_; 2]>::from(span.context()).map(pairs).concat();
    let beside = sample(anchor.spans.iter().flat_map(beside), 2);
    // Edits to every other line break all pairs.
    let mut heaviest =
        sample(anchor.spans.iter().flat_map(|span| telling(&span.lines)), usize::MAX).0;
    heaviest.sort_by_key(|line| std::cmp::Reverse(line.weight()));
    heaviest.truncate(2);
    let singles = telling(&anchor.sample).chain(heaviest).map(single);
    sample(own.iter().chain(beside.iter()).copied().chain(singles), usize::MAX)
}

pub fn of_path(path: &str) -> u32 {
    xxh3_64(path.as_bytes()) as u32
}

/// Whether a file has enough of an anchor's keys.
pub fn suggest(keys: &[LineHash], file: &[LineHash]) -> bool {
    let hit: u32 =
        keys.iter().filter(|key| file.binary_search(key).is_ok()).map(|key| key.weight()).sum();
    hit > 0 && (hit >= WORTH_A_LOOK || hit * 3 >= weight(keys) * 2)
}

fn of_span(span: &Span) -> Vec<LineHash> {
    let (before, after) = span.context();
    let (before, after) = (&before[before.len().saturating_sub(1)..], &after[..after.len().min(1)]);
    let mut keys = pairs(&span.lines);
    if keys.len() < 3 {
        keys = pairs(&[before, &span.lines, after].concat());
    }
    // The lines of a sample are not in a row, and a file may have only one line.
    if span.skip > 0 || keys.is_empty() {
        keys = telling(&[before, &span.lines, after].concat()).map(single).collect();
    }
    // One from each few lines, so that any part of the span that moves takes some along.
    let few = keys.chunks((keys.len() / 3).clamp(1, 4));
    few.filter_map(|few| few.iter().copied().max_by_key(|key| key.weight())).collect()
}

fn telling(lines: &[LineHash]) -> impl Iterator<Item = LineHash> {
    lines.iter().copied().filter(|print| print.is_telling())
}

fn single(line: LineHash) -> LineHash {
    LineHash(line.0 | SINGLE)
}

/// A convincing pair is worth a look alone, and any other only with a second.
fn pairs(lines: &[LineHash]) -> Vec<LineHash> {
    let pair = |(first, second): (LineHash, LineHash)| {
        let hash = xxh3_64(&(u64::from(first.0) << 32 | u64::from(second.0)).to_le_bytes());
        let is_convincing = first.weight() + second.weight() >= CONVINCING;
        LineHash::of_hash(hash & u64::from(!SINGLE), if is_convincing { 50 } else { 26 })
    };
    telling(lines).zip(telling(lines).skip(1)).map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::lines::{hashes, split};

    const CODE: &str = "import operating_system\nimport regular_expressions\n\ndef send(frame):\n    \
        socket.write(frame.header)\n    socket.write(frame.body)\n    return socket.flush()\n";

    fn is_suggested(text: &str, lines: std::ops::Range<usize>, other: &str) -> bool {
        let spans = vec![Span::over(&split(text.as_bytes()).collect::<Vec<_>>(), lines)];
        let anchor = Anchor { spans, ..Anchor::default() };
        suggest(&of_anchor(&anchor), &of_file(&hashes(other.as_bytes())))
    }

    #[test]
    fn moved_code_is_suggested_and_scattered_lines_are_not() {
        let function = CODE.split_once("\n\n").unwrap().1;
        assert!(is_suggested(CODE, 3..7, &format!("class Transport:\n{function}")));
        assert!(is_suggested(CODE, 4..5, function));
        let scattered = "import operating_system\nconnect_first()\nreturn socket.flush()\n";
        assert!(!is_suggested(CODE, 0..7, scattered));
    }

    #[test]
    fn a_file_of_one_line_has_a_key() {
        assert!(is_suggested("timeout = 30 seconds\n", 0..1, "timeout = 30 seconds\n"));
    }
}
