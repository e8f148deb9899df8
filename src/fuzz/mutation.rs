//! Seeded mutation fuzzing. `docs/fuzzing.md` says how to run it for longer.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// What tends to upset parsers: delimiters, edge numbers, and characters whose case changes
/// their length.
#[rustfmt::skip]
const TROUBLE: &[&str] = &[
    "\n", "\n\n", "\r\n", "\r", "\t", " ", "    ", "\0", "\x1b[31m", "\u{feff}", "\u{a0}", "\u{85}",
    "\u{2028}", "\u{202e}", "\u{301}", "é", "İ", "ẞ", "K", "ﬃ", "日本", "。", "🦀", "’", "—", "\\", "\"",
    "'", "`", "```", "(", ")", "[", "]", "{", "}", "<", ">", "<!--", "-->", "/*", "#", "## ", "---\n",
    "- ", "* ", "|", ":", ": ", "=", "@", "$", "$(", "&", ";", ",", ".", "..", "/", "../", "%", "-",
];
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "-1", "255", "65536", "2147483647", "4294967295", "4294967296", "9223372036854775807",
    "-9223372036854775808", "18446744073709551615", "99999999999999999999999",
];
const LONGEST: usize = 1 << 15;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect("the setting is a number"))
}

/// The seeds mutated: `rounds` inputs, times `SNOWBALL_FUZZ`.
pub fn inputs<S: AsRef<[u8]>>(rounds: u64, seeds: &[S]) -> impl Iterator<Item = Vec<u8>> {
    let mut dice = Rng::with_seed(setting("SNOWBALL_FUZZ_SEED").unwrap_or(0));
    (0..rounds * setting("SNOWBALL_FUZZ").unwrap_or(1)).map(move |_| {
        let mut input = dice.choice(seeds).expect("there are seeds").as_ref().to_vec();
        let most = 1 << dice.usize(..4);
        for _ in 0..dice.usize(1..=most) {
            let other = dice.choice(seeds).expect("there are seeds");
            mutate(&mut input, other.as_ref(), &mut dice);
            input.truncate(LONGEST);
        }
        input
    })
}

fn mutate(input: &mut Vec<u8>, other: &[u8], dice: &mut Rng) {
    let mut span_in = |bytes: &[u8]| {
        let (start, most) = (dice.usize(..=bytes.len()), 1 << dice.usize(..8));
        start..bytes.len().min(start + dice.usize(..=most))
    };
    let (span, borrowed) = (span_in(input), &other[span_in(other)]);
    let at = span.start;
    let (span, with) = match dice.usize(..20) {
        0..6 => (at..at, dice.choice(TROUBLE).unwrap().as_bytes().to_vec()),
        6..9 => (span, Vec::new()),
        9..11 => (at..at, borrowed.to_vec()),
        11 => (span, borrowed.to_vec()),
        12 => (at..at, input[span].repeat(1 << dice.usize(..8))),
        13 => (at..input.len(), Vec::new()),
        14 => (at..input.len().min(at + 1), vec![dice.u8(..)]),
        15 => {
            (run_at(input, at, |&b| b != b'\n'), other[run_at(other, at, |&b| b != b'\n')].to_vec())
        }
        16 => (run_at(input, at, |b| !b"\"\n:".contains(b)), Vec::new()),
        _ => {
            // A whole number, and not digits in an id.
            let starts = (1..input.len())
                .filter(|&at| input[at].is_ascii_digit() && !input[at - 1].is_ascii_alphanumeric());
            let at = dice.choice(starts.collect::<Vec<_>>()).unwrap_or(at);
            (
                run_at(input, at, u8::is_ascii_digit),
                dice.choice(NUMBERS).unwrap().as_bytes().to_vec(),
            )
        }
    };
    input.splice(span, with);
}

/// The bytes around `at` that all pass.
fn run_at(bytes: &[u8], at: usize, passes: impl Fn(&u8) -> bool) -> std::ops::Range<usize> {
    let at = at.min(bytes.len());
    let before = bytes[..at].iter().rev().take_while(|byte| passes(byte)).count();
    at - before..at + bytes[at..].iter().take_while(|byte| passes(byte)).count()
}

/// Fails with a shrunken input for each way in which the property panics.
#[track_caller]
pub fn fuzz_bytes<S: AsRef<[u8]>>(rounds: u64, seeds: &[S], property: impl Fn(&[u8])) {
    const MOST_FAILURES: usize = 20;
    let failure = |input: &[u8]| {
        let panic = catch_unwind(AssertUnwindSafe(|| property(input))).err()?;
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        let opening = message.lines().next().unwrap_or_default().chars().take(70);
        Some(opening.take_while(|c| !c.is_ascii_digit()).collect::<String>())
    };
    let all = seeds.iter().map(|seed| seed.as_ref().to_vec()).chain(inputs(rounds, seeds));
    let mut found = BTreeMap::new();
    for (kind, input) in all.filter_map(|input| Some((failure(&input)?, input))).take(MOST_FAILURES)
    {
        let fails = |input: &[u8]| failure(input).as_ref() == Some(&kind);
        found.entry(kind.clone()).or_insert_with(|| shrunk(input, fails));
    }
    let shown = found
        .iter()
        .map(|(kind, input)| format!("\nfound: {kind}: {:?}", String::from_utf8_lossy(input)));
    assert!(found.is_empty(), "{}", shown.collect::<String>());
}

#[track_caller]
pub fn fuzz<S: AsRef<[u8]>>(rounds: u64, seeds: &[S], property: impl Fn(&str)) {
    fuzz_bytes(rounds, seeds, |bytes| property(&String::from_utf8_lossy(bytes)));
}

fn shrunk(mut input: Vec<u8>, fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let mut tries = 0..400;
    let mut size = input.len();
    while size > 0 {
        let mut at = 0;
        while at < input.len() && tries.next().is_some() {
            let shorter = [&input[..at], &input[input.len().min(at + size)..]].concat();
            if fails(&shorter) { input = shorter } else { at += size }
        }
        size /= 2;
    }
    input
}
