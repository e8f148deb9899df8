//! What each value decides, shown on both sides of it. The sizes are written out, so that a
//! change of a value fails its test.

use crate::model::lines::{LineHash, LineHashes, hashes, list};
use crate::model::{Anchor, FileChange, Span};
use crate::track::find::{Haystack, Trust, could_replace};
use crate::track::rename::Contents;
use crate::track::sketch::ChangedLines;
use crate::track::step::tests::{code, follow, move_across};
use crate::track::{Block, keys, words};

use super::*;

/// A line of so many characters.
fn line(mark: char, length: usize) -> String {
    format!("{}\n", mark.to_string().repeat(length))
}

/// Whether some lines are found among strangers, having been between others.
fn is_found(lines: &str, trust: Trust) -> bool {
    let then = hashes(format!("{}{lines}{}", code("head", 2), code("tail", 2)).as_bytes());
    let now = hashes(format!("{}{lines}{}", code("top", 2), code("end", 2)).as_bytes());
    let block = Block::cut(&then, 2..then.len() - 2);
    !Haystack::new(&now).find_one(&block, trust).lines.is_empty()
}

fn added(text: String) -> ChangedLines {
    let change = FileChange { path: "a".into(), new: text.into_bytes(), ..FileChange::default() };
    ChangedLines::of(&[change.with_hunks()])
}

/// Two files of ten equally long lines, of which they share some.
fn sharing(lines: usize) -> (String, String) {
    (code("tax", 10), code("tax", lines) + &code("fee", 10 - lines))
}

fn anchor(lines: usize) -> Anchor {
    let text = code("tax", lines);
    Anchor { spans: vec![Span::over(&list(text.as_bytes()), 0..lines)], ..Anchor::default() }
}

#[test]
fn telling() {
    assert!(is_found(&line('a', 8), Trust::Descendant));
    assert!(!is_found(&line('a', 7), Trust::Descendant));
}

#[test]
fn distinctive() {
    assert!(is_found(&line('a', 32), Trust::SameFile));
    assert!(!is_found(&line('a', 31), Trust::SameFile));
}

#[test]
fn convincing() {
    assert!(is_found(&(line('a', 48) + &line('b', 8)), Trust::Stranger));
    assert!(!is_found(&(line('a', 48) + &line('b', 7)), Trust::Stranger));
}

#[test]
fn substantial() {
    let is_within = |text: String| {
        let mut elsewhere = added(text.clone());
        elsewhere.names.clear();
        added(text).sketch(12).is_within(&elsewhere)
    };
    assert!(is_within(line('a', 48) + &line('b', 48) + &line('c', 22)));
    assert!(!is_within(line('a', 48) + &line('b', 48) + &line('c', 21)));
}

#[test]
fn few_lines() {
    assert_eq!(move_across(&(line('a', 22) + &line('b', 22) + &line('c', 22))).len(), 3);
    assert_eq!(move_across(&(line('a', 48) + &line('b', 48))).len(), 0);
}

#[test]
fn common() {
    // The file that it came from is the last to be compared.
    let is_paired = |others: usize| {
        let mut deleted =
            vec![Contents::new(None, (code("tax", 3) + &code("fee", 9)).as_bytes()); others + 1];
        deleted[0] = Contents::new(None, code("tax", 3).as_bytes());
        !crate::track::rename::pair(&deleted, &deleted[..1]).is_empty()
    };
    assert!(is_paired(23));
    assert!(!is_paired(24));
}

#[test]
fn some() {
    let is_edit = |new: &str| !follow(&["abcde\n", new], 0..1).is_empty();
    assert!(is_edit("abcde fifteen_letters\n"));
    assert!(!is_edit("abcde sixteen_letters_\n"));
}

#[test]
fn most() {
    let is_same = |(one, other): (String, String)| {
        Contents::new(None, one.as_bytes()).is_same_file(&Contents::new(None, other.as_bytes()))
    };
    assert!(is_same(sharing(5)));
    assert!(!is_same(sharing(4)));
}

#[test]
fn nearly_all() {
    let is_within = |(one, other)| added(one).sketch(12).is_within(&added(other));
    assert!(is_within(sharing(8)));
    assert!(!is_within(sharing(7)));
}

#[test]
fn context_reach() {
    let neighbour = |brackets: usize| {
        let file = hashes((code("tax", 1) + &"}\n".repeat(brackets) + "x\n").as_bytes());
        Block::cut(&file, brackets + 1..brackets + 2).before[0]
    };
    assert_ne!(neighbour(23), LineHash::BLANK);
    assert_eq!(neighbour(24), LineHash::BLANK);
}

#[test]
fn context_slack() {
    let is_found = |inserted: usize| {
        let then = hashes((code("head", 1) + "retries = 3\n" + &code("tail", 1)).as_bytes());
        let now = code("head", 1) + &code("new", inserted) + "retries = 3\n" + &code("end", 1);
        Haystack::new(&hashes(now.as_bytes()))
            .find_one(&Block::cut(&then, 1..2), Trust::Stranger)
            .weight
            > 0
    };
    assert!(is_found(2));
    assert!(!is_found(3));
}

#[test]
fn edit_growth() {
    assert!(could_replace(100, 208));
    assert!(!could_replace(100, 209));
}

#[test]
fn edit_slack() {
    assert!(could_replace(0, 8));
    assert!(!could_replace(0, 9));
}

#[test]
fn most_places() {
    let is_found = |twins: usize| {
        let then = hashes((code("head", 1) + "retries = 3\n" + &code("tail", 1)).as_bytes());
        let now = (code("other", 3) + "retries = 3\n").repeat(twins) + &code("more", 3);
        let now = now + &code("head", 1) + "retries = 3\n" + &code("tail", 1);
        Haystack::new(&hashes(now.as_bytes()))
            .find_one(&Block::cut(&then, 1..2), Trust::Stranger)
            .weight
            > 0
    };
    assert!(is_found(255));
    assert!(!is_found(256));
}

#[test]
fn most_words() {
    let is_followed = |count: usize| {
        let text: String = (0..count).map(|n| format!("w{n} ")).collect();
        !words::descent(&[text.as_bytes()], &[text.as_bytes()]).is_empty()
    };
    assert!(is_followed(20_000));
    assert!(!is_followed(20_001));
}

#[test]
fn most_hashes() {
    let skip = |lines: usize| {
        let span = Span { lines: LineHashes(vec![LineHash(7); lines]), ..Span::default() };
        Anchor::bounded(vec![Anchor { spans: vec![span], ..Anchor::default() }])[0].spans[0].skip
    };
    assert_eq!([skip(500_000), skip(500_001)], [0, 1]);
}

#[test]
fn lines_per_key() {
    // Forty pairs, and one key for the heaviest line.
    assert_eq!(keys::of_anchor(&anchor(41)).len(), 10 + 1);
}

#[test]
fn most_keys() {
    assert_eq!(keys::of_anchor(&anchor(2000)).len(), 96 + 1);
}

/// Whether a sketch of one size shows that a commit of some lines was left out of a branch.
fn shows_left_out(size: usize, branch_lines: usize, commit_lines: usize) -> bool {
    let branch = added(code("kept", branch_lines) + &code("left", commit_lines)).sketch(size);
    branch.lacking_in(&added(code("kept", branch_lines))).weight() > 0
}

#[test]
fn small_sketch() {
    assert_eq!(Anchor::whole("a", None, code("tax", 100).as_bytes(), true).sample.len(), 12);
}

#[test]
fn branch_sketch() {
    assert!(shows_left_out(BRANCH_SKETCH, 900, 100));
    assert!(!shows_left_out(BRANCH_SKETCH, 2000, 1));
}

#[test]
fn local_sketch() {
    assert!(shows_left_out(LOCAL_SKETCH, 2000, 1));
}
