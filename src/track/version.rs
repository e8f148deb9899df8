//! One version of a file, and a search for some of its lines in others.

use std::cell::{Cell, OnceCell};

use foldhash::HashMap;

use super::locate::Haystack;
use crate::model::lines::{self, LineHash};

pub struct Version<'a> {
    pub lines: Vec<&'a [u8]>,
    pub prints: Vec<LineHash>,
    by_print: OnceCell<HashMap<LineHash, &'a [u8]>>,
}

impl<'a> Version<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let lines = lines::list(text);
        Self { prints: lines::hashes_of(lines.iter().copied()), lines, by_print: OnceCell::new() }
    }

    /// Another version of the same file.
    pub fn sibling<'b>(&self, text: &'b [u8]) -> Version<'b> {
        let lines = lines::list(text);
        let prints = lines::hashes_after((&self.prints, &self.lines), &lines);
        Version { prints, lines, by_print: OnceCell::new() }
    }

    /// The file's lines that have these prints.
    pub fn sought(&self, prints: impl Iterator<Item = LineHash>) -> Sought {
        let all = || self.prints.iter().copied().zip(self.lines.iter().copied()).collect();
        let by_print = self.by_print.get_or_init(all);
        let mut sought = Sought { prints: prints.collect(), ends: vec![0; 1 << 10] };
        sought.prints.sort_unstable();
        sought.prints.dedup();
        let lines = sought.prints.iter().filter_map(|print| by_print.get(print));
        for (word, bit) in lines.filter_map(|line| ends(line)) {
            sought.ends[word] |= bit;
        }
        sought
    }
}

/// Lines to be looked for in other files, without fingerprinting all of theirs.
pub struct Sought {
    /// Sorted.
    prints: Vec<LineHash>,
    /// A bit for the first and last byte of each, which few other lines share.
    ends: Vec<u64>,
}

fn ends(line: &[u8]) -> Option<(usize, u64)> {
    let line = lines::trimmed(line);
    let both = usize::from(*line.first()?) << 8 | usize::from(*line.last()?);
    Some((both / 64, 1 << (both % 64)))
}

impl Sought {
    pub fn prints(&self) -> &[LineHash] {
        &self.prints
    }
}

/// A text that lines are looked for in. It is fingerprinted whole only when that pays.
pub struct Searched {
    text: Vec<u8>,
    scans: Cell<u8>,
    whole: OnceCell<Haystack>,
}

impl Searched {
    pub fn new(text: Vec<u8>) -> Self {
        Self { text, scans: Cell::new(0), whole: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn whole(&self) -> &Haystack {
        self.whole.get_or_init(|| Haystack::new(&lines::hashes(&self.text)))
    }

    /// Whether it has at least so many of the lines.
    pub fn has(&self, sought: &Sought, enough: usize) -> bool {
        const MOST_SCANS: u8 = 3;
        if self.whole.get().is_some() || self.scans.get() == MOST_SCANS {
            return sought.prints.iter().filter(|&&print| self.whole().has(print)).count()
                >= enough;
        }
        self.scans.update(|scans| scans + 1);
        let is_alike =
            |line: &&[u8]| ends(line).is_some_and(|(word, bit)| sought.ends[word] & bit != 0);
        let mut seen = vec![false; sought.prints.len()];
        lines::each_print(lines::split(&self.text).filter(is_alike))
            .filter_map(|print| sought.prints.binary_search(&print).ok())
            .filter(|&number| !std::mem::replace(&mut seen[number], true))
            .take(enough)
            .count()
            == enough
    }
}
