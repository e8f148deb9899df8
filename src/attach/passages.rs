//! Cuts a session's changes into passages, and picks the few that bear on a decision.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use crate::model::lines::{self, LineHash};
use crate::model::paths::{Class, classify};
use crate::model::{FileChange, LineRange, Record, Target};
use crate::text::distinctive::{self, distinctive_terms};
use crate::text::markdown;

/// The most lines that a captured decision gets from one commit: about a screenful.
pub const MAX_LINES: usize = 25;
/// What a word of the title or a quoted name counts, beside 1 for any other word of the reason.
const STRONG: usize = 3;

/// New lines with no blank one between them, or the place of a deletion.
#[derive(Clone, Debug)]
pub struct Passage {
    pub path: String,
    /// Indexes from 0. Empty for a deletion.
    pub lines: Range<usize>,
    /// What was written, or else what was deleted.
    pub text: String,
    pub tier: Tier,
}

/// Code carries a decision out. Tests and documents only speak of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Code,
    Test,
    Document,
}

impl Tier {
    fn of(path: &str) -> Option<Self> {
        match classify(path) {
            Class::Source | Class::Manifest | Class::Other => Some(Self::Code),
            Class::Test => Some(Self::Test),
            Class::Docs => Some(Self::Document),
            Class::Litter | Class::Data => None,
        }
    }
}

impl Passage {
    pub fn is_deletion(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn target(&self) -> Target {
        let lines = (!self.is_deletion()).then(|| LineRange::from_indexes(self.lines.clone()));
        Target { path: self.path.clone(), lines }
    }
}

/// The passages that `is_own` grants. Asked about a blank line, it answers for a deletion.
pub fn passages(changes: &[FileChange], is_own: impl Fn(&str, LineHash) -> bool) -> Vec<Passage> {
    let mut found = Vec::new();
    for change in changes {
        let Some(tier) = Tier::of(&change.path) else { continue };
        let old = lines::list(&change.old);
        let new = lines::list(&change.new);
        let mut add = |lines: Range<usize>, text: &[&[u8]]| {
            let text = String::from_utf8_lossy(&text.concat()).into_owned();
            found.push(Passage { path: change.path.clone(), lines, text, tier });
        };
        for hunk in &change.hunks {
            if hunk.new.is_empty() && is_own(&change.path, LineHash::BLANK) {
                add(hunk.new.clone(), &old[hunk.old.clone()]);
            }
            let hashes = lines::hashes_of(new[hunk.new.clone()].iter().copied());
            let is_kept = |hash: &LineHash| *hash != LineHash::BLANK && is_own(&change.path, *hash);
            let mut start = hunk.new.start;
            for run in hashes.chunk_by(|a, b| is_kept(a) == is_kept(b)) {
                for piece in run.chunks(MAX_LINES) {
                    let lines = start..start + piece.len();
                    start = lines.end;
                    // Sharing a lone brace with someone's hunk is not having a hand in it.
                    let stands_alone =
                        piece.len() == hashes.len() || piece.iter().any(|hash| hash.is_telling());
                    if is_kept(&piece[0]) && stands_alone {
                        add(lines.clone(), &new[lines]);
                    }
                }
            }
        }
    }
    found
}

/// The words by which code that bears on something is known, each with its weight.
#[derive(Default)]
pub struct Clues(IndexMap<String, usize>);

impl Clues {
    pub fn of(record: &Record) -> Self {
        let mut clues = Self::default();
        for text in [&record.context, &record.why] {
            let words = text.split([',', '.', ';', '\n']).flat_map(distinctive_terms);
            clues.0.extend(words.map(|word| (word, 1)));
            clues.add_quoted_names(text);
        }
        clues.0.extend(distinctive_terms(&record.title).into_iter().map(|word| (word, STRONG)));
        clues.add_quoted_names(&record.title);
        clues
    }

    /// Takes the names that stand in backticks.
    pub fn add_quoted_names(&mut self, text: &str) {
        for quoted in markdown::code_spans(text).filter(|quoted| !quoted.contains('/')) {
            let names = distinctive_terms(&quoted.replace('_', ""));
            self.0.extend(names.into_iter().map(|name| (name, STRONG)));
        }
    }

    /// How much each passage bears on it. A word counts for less the more passages use it.
    pub fn scores(&self, passages: &[Passage]) -> Vec<f64> {
        let words: Vec<String> = self.0.keys().cloned().collect();
        let used: Vec<Vec<usize>> =
            passages.iter().map(|passage| distinctive::used(&words, &passage.text)).collect();
        let mut users = vec![0_u32; words.len()];
        used.iter().flatten().for_each(|&word| users[word] += 1);
        let score = |used: &Vec<usize>| {
            if used.iter().map(|&word| self.0[word]).sum::<usize>() < STRONG {
                return 0.0;
            }
            used.iter().map(|&word| self.0[word] as f64 / f64::from(users[word]).sqrt()).sum()
        };
        used.iter().map(score).collect()
    }

    /// The indexes of the passages that bear most, best first, and [`MAX_LINES`] in all.
    pub fn best(&self, passages: &[Passage]) -> Vec<usize> {
        let scores = self.scores(passages);
        let mut ranked: Vec<usize> = (0..passages.len()).filter(|&at| scores[at] > 0.0).collect();
        // The bits of positive floats sort as the floats do.
        ranked.sort_by_key(|&at| {
            (passages[at].tier, passages[at].is_deletion(), Reverse(scores[at].to_bits()))
        });
        let Some(&first) = ranked.first() else { return Vec::new() };
        let mut best = Vec::new();
        let mut room = MAX_LINES;
        for at in ranked {
            let size = passages[at].lines.len().max(1);
            let is_comparable = passages[at].tier == passages[first].tier
                && passages[at].is_deletion() == passages[first].is_deletion()
                && scores[at] * 2.0 >= scores[first];
            if is_comparable && size <= room {
                room -= size;
                best.push(at);
            }
        }
        best
    }
}

/// The indexes of all the code, if it is one small change in one file. Then there is no doubt
/// about what a decision led to, even though they share no word.
pub fn only_change(passages: &[Passage]) -> Vec<usize> {
    let code: Vec<usize> =
        (0..passages.len()).filter(|&at| passages[at].tier == Tier::Code).collect();
    let files: IndexSet<&str> = code.iter().map(|&at| passages[at].path.as_str()).collect();
    let size: usize = code.iter().map(|&at| passages[at].lines.len().max(1)).sum();
    if files.len() == 1 && size <= MAX_LINES { code } else { Vec::new() }
}

/// The line that holds quoted code, and its indentation. Of several, a definition is likely to be
/// the least indented one that is no comment.
pub fn find_quoted(text: &str, code: &str) -> Option<(usize, usize)> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let code = squeezed(code.lines().find(|line| !line.trim().is_empty())?);
    let code = code.trim_matches('`').trim_end_matches("()").trim_end_matches('…');
    if code.len() < 4 {
        return None;
    }
    let holders = text.lines().enumerate().filter(|(_, line)| squeezed(line).contains(code));
    let depths = holders.map(|(index, line)| {
        let is_comment = ["//", "#", "*"].iter().any(|mark| line.trim_start().starts_with(mark));
        let depth = line.len() - line.trim_start().len();
        (index, if is_comment { usize::MAX } else { depth })
    });
    depths.min_by_key(|&(_, depth)| depth)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(files: &[(&str, &str)]) -> Vec<Passage> {
        let change = |&(path, text): &(&str, &str)| {
            FileChange { path: path.into(), new: text.into(), ..FileChange::default() }.with_hunks()
        };
        passages(&files.iter().map(change).collect::<Vec<_>>(), |_, _| true)
    }

    fn best(title: &str, passages: &[Passage]) -> Vec<String> {
        let clues = Clues::of(&Record { title: title.into(), ..Record::default() });
        clues.best(passages).into_iter().map(|at| passages[at].target().to_string()).collect()
    }

    #[test]
    fn code_that_names_the_choice_wins_over_the_rest_and_over_its_tests() {
        let passages = written(&[
            ("tests/test_store.py", "assert sqlite_sessions_survive()\n"),
            ("store.py", "TIMEOUT_SECONDS = 5\n\ndef open():\n    return sqlite3.connect(PATH)\n"),
        ]);
        assert_eq!(best("Keep sessions in SQLite", &passages), ["store.py:3-4"]);
        assert!(best("Poll the warehouse", &passages).is_empty());
    }

    #[test]
    fn a_large_change_gives_no_more_than_a_screenful() {
        let text: String = (0..300).map(|n| format!("sqlite_table_{n} = create({n})\n")).collect();
        let passages = written(&[("store.py", &text)]);
        assert_eq!(best("SQLite", &passages), ["store.py:1-25"]);
        assert!(only_change(&passages).is_empty());
    }

    #[test]
    fn a_symbol_is_found_where_it_is_defined() {
        let text = "# Calls is_empty.\ndef main():\n    is_empty(repo)\ndef is_empty(repo):\n";
        assert_eq!(find_quoted(text, "`is_empty()`"), Some((3, 0)));
        assert_eq!(find_quoted(text, "is_full"), None);
    }
}
