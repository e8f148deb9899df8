//! Which decisions lie on some lines of many files at a commit. The answers are kept, because a
//! branch is reviewed again and again against one base.

use foldhash::HashMap;
use indexmap::IndexMap;
use miette::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::lines::{Matched, having};
use super::{Filter, Recall};
use crate::model::{Decision, Match, MatchState};

const MEMO: &str = "on lines";

/// Some lines of a file.
pub struct Asked<'a> {
    pub path: &'a str,
    pub text: &'a [u8],
    /// Sorted indexes.
    pub lines: &'a [usize],
}

impl Asked<'_> {
    fn hash(&self) -> u64 {
        xxh3_64(&postcard::to_stdvec(&(self.path, self.lines)).expect("a question is plain data"))
    }
}

impl Recall<'_> {
    /// The decisions on these lines, and on their files as a whole.
    pub fn on_lines(&self, files: &[Asked<'_>], filter: &Filter) -> Result<Vec<Decision>> {
        let basis = self.basis()?;
        let mut answers: HashMap<u64, Matched> = self.kept(MEMO, |_| true)?.unwrap_or_default();
        let new: Vec<_> = files.iter().filter(|file| !answers.contains_key(&file.hash())).collect();
        answers.extend(self.for_each(&new, |recall, file| {
            let is_wanted = |at: &Match| {
                let lines = at.lines().indexes();
                let next = file.lines.get(file.lines.partition_point(|&line| line < lines.start));
                at.state == MatchState::File || next.is_some_and(|line| lines.contains(line))
            };
            let matches = recall.matches_near(file.path, file.text, Some(file.lines))?;
            Ok((file.hash(), having(matches, is_wanted)))
        })?);
        let asked = files.iter().filter_map(|file| answers.remove_entry(&file.hash()));
        let asked: IndexMap<_, _> = asked.collect();
        if !new.is_empty() {
            self.keep(MEMO, basis, &asked);
        }
        self.collect(asked.into_values().collect(), filter)
    }
}
