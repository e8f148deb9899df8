//! Which decisions lie on some lines of many files at a commit. The answers are kept, because a
//! branch is reviewed again and again against one base.

use foldhash::HashMap;
use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::focus::overlaps;
use super::lines::{Matched, having};
use super::{Filter, Recall};
use crate::model::{Decision, Match, MatchState, Oid};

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

/// They hold for as long as the same links count at the tip.
#[derive(Serialize, Deserialize)]
struct Answers {
    tip: Option<Oid>,
    last_link: i64,
    detaches: i64,
    by_question: HashMap<u64, Matched>,
}

impl Recall<'_> {
    /// The decisions on these lines, and on their files as a whole.
    pub fn on_lines(&self, files: &[Asked<'_>], filter: &Filter) -> Result<Vec<Decision>> {
        let (last_link, detaches) = (self.cache.last_link()?, self.cache.detach_count()?);
        let known = self.kept_answers(detaches)?;
        let new: Vec<_> = files.iter().filter(|file| !known.contains_key(&file.hash())).collect();
        let found = self.for_each(&new, |recall, file| {
            let is_wanted = |at: &Match| {
                at.state == MatchState::File || overlaps(file.lines, at.lines().indexes())
            };
            let matches = recall.matches_near(file.path, file.text, Some(file.lines))?;
            Ok((file.hash(), having(matches, is_wanted)))
        })?;
        let mut all = known;
        all.extend(found);
        let in_order: Vec<_> = files.iter().map(|file| all[&file.hash()].clone()).collect();
        if !new.is_empty() && self.is_settled() {
            let by_question = files.iter().map(Asked::hash).zip(in_order.clone()).collect();
            let answers = Answers { tip: self.tip, last_link, detaches, by_question };
            self.memos.add(MEMO.to_owned(), &answers);
        }
        self.collect(in_order, filter)
    }

    fn kept_answers(&self, detaches: i64) -> Result<HashMap<u64, Matched>> {
        let fits = |answers: &Answers| {
            self.is_settled() && (answers.tip, answers.detaches) == (self.tip, detaches)
        };
        let Some(answers) = self.store.memo(MEMO, fits)? else { return Ok(HashMap::default()) };
        let later = self.cache.links_after(answers.last_link)?;
        let is_stale = later.iter().any(|link| self.view.counts(link));
        Ok(if is_stale { HashMap::default() } else { answers.by_question })
    }

    /// Whether only commits bear on the answers.
    fn is_settled(&self) -> bool {
        !self.working && self.pending.is_empty()
    }
}
