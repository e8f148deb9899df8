//! Questions in words. BM25 gives the order, and a floor keeps out what shares only a word or two.
//!
//! The index only says where terms stand. Scores are worked out here, so that the decision files
//! of other revisions, which the cache has too, count for nothing.

use foldhash::{HashMap, HashMapExt, HashSet};
use miette::Result;
use std::cmp::Reverse;

use super::{Filter, Selection, Words};
use crate::model::{Decision, Id, Kind};
use crate::store::{WORDINGS_PER_BLOCK, WordingRow, parts_of};
use crate::text::bm25;
use crate::text::postings::{Block, Posting};
use crate::text::terms::question_terms;

/// A record that has less than this share of what the best one has is left out.
const SHARE_OF_BEST: f64 = 0.4;
/// Rarity is judged as if the ledger had this many more records, since a few prove nothing.
const UNSEEN_RECORDS: f64 = 200.0;

/// How much of a question a record must have. A term weighs 1 if only one record has it, and less
/// the more records do.
#[derive(Clone, Copy)]
struct Floor {
    share: f64,
    /// A long question counts as no heavier than this, since no record has all of its words.
    heaviest_question: f64,
    /// What a term counts for outside the title and the names of the options.
    in_prose: f64,
    fewest_terms: usize,
}

/// Each word was chosen to be looked for.
const KEYWORDS: Floor =
    Floor { share: 0.3, heaviest_question: 3.0, in_prose: 1.0, fewest_terms: 1 };
/// Most of a task's words say nothing of its subject.
const TASK: Floor = Floor { in_prose: 0.5, ..KEYWORDS };
/// Nobody asked, so the record must be about nearly all of the sentence.
const REQUEST: Floor = Floor { share: 0.7, fewest_terms: 2, ..TASK };

/// Pending records are in no index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    Stored(WordingRow),
    /// By its place among them.
    Pending(u32),
}

/// One word of a question.
struct Term {
    /// The records that count here and use it.
    holders: Vec<(Holder, Posting)>,
    /// Its part in the [`Floor`].
    weight: f64,
    rarity: f64,
}

/// What one record has of a question.
#[derive(Default)]
struct Share {
    weight: f64,
    terms: usize,
    length: f64,
}

/// A record that reaches the floor.
#[derive(Clone, Copy)]
struct Hit {
    holder: Holder,
    weight: f64,
    score: f64,
}

impl Words<'_> {
    /// The selected decisions that best match some keywords. Those whose code is gone say so.
    pub fn search(
        &self,
        words: &str,
        filter: &Filter,
        selection: &Selection,
        limit: usize,
    ) -> Result<Vec<Decision>> {
        let most = if selection.is_everything() { limit } else { usize::MAX };
        let mut decisions = self.recall.lists().selected(
            self.best(words, KEYWORDS, filter, most)?,
            selection,
            filter,
        )?;
        decisions.truncate(limit);
        self.recall.staleness().mark_gone(&mut decisions)?;
        Ok(decisions)
    }

    /// The decisions that bear on a task, without those whose code is gone.
    pub fn for_task(&self, task: &str, filter: &Filter, limit: usize) -> Result<Vec<Decision>> {
        self.alive(self.best(task, TASK, filter, limit)?, filter)
    }

    /// The decisions on the very thing that a sentence asks for, whether or not their code is gone.
    pub(super) fn for_request(
        &self,
        request: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Decision>> {
        self.best(request, REQUEST, filter, limit)
    }

    /// The decisions that best match some keywords, whether or not their code is gone.
    pub(super) fn for_keywords(
        &self,
        words: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Decision>> {
        self.best(words, KEYWORDS, filter, limit)
    }

    /// The records that bear on a task, best first, whether or not they count here.
    pub fn ranking_for(&self, task: &str, limit: usize) -> Result<Vec<Id>> {
        self.recall.revision.cache.reading(|| {
            let mut ids = Vec::new();
            for tied in self.hits(task, TASK)?.chunk_by(|one, other| one.score == other.score) {
                if ids.len() >= limit {
                    break;
                }
                ids.extend(self.newest_first(tied, 0.0)?.into_iter().map(|(id, _)| id));
            }
            ids.truncate(limit);
            Ok(ids)
        })
    }

    pub(super) fn alive(
        &self,
        mut decisions: Vec<Decision>,
        filter: &Filter,
    ) -> Result<Vec<Decision>> {
        // A lesson is about the work, and outlives the code that taught it.
        if !filter.all && filter.kind != Some(Kind::Lesson) {
            let gone = self.recall.staleness().gone(&decisions)?;
            decisions.retain(|decision| !gone.contains(&decision.id));
        }
        Ok(decisions)
    }

    fn best(
        &self,
        text: &str,
        floor: Floor,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Decision>> {
        self.recall.revision.cache.reading(|| {
            let mut decisions: Vec<Decision> = Vec::new();
            let mut seen = HashSet::default();
            let mut best = 0.0_f64;
            for tied in self.hits(text, floor)?.chunk_by(|one, other| one.score == other.score) {
                for (id, weight) in self.newest_first(tied, best * SHARE_OF_BEST)? {
                    if decisions.len() == limit {
                        return Ok(decisions);
                    }
                    if weight >= best * SHARE_OF_BEST
                        && seen.insert(id)
                        && let Some(decision) = self.recall.lists().listed([id], filter)?.pop()
                    {
                        best = best.max(weight);
                        decisions.push(decision);
                    }
                }
            }
            Ok(decisions)
        })
    }

    /// The records of the hits that have at least some weight, each with its weight.
    fn newest_first(&self, hits: &[Hit], least: f64) -> Result<Vec<(Id, f64)>> {
        let mut dated = Vec::new();
        for hit in hits.iter().filter(|hit| hit.weight >= least) {
            let record = match hit.holder {
                Holder::Stored(row) => self.recall.revision.cache.record_of(row)?,
                Holder::Pending(index) => {
                    Some((Some(i64::MAX), self.recall.revision.state.pending[index as usize].id))
                }
            };
            dated.extend(record.map(|(date, id)| (date, id, hit.weight)));
        }
        dated.sort_by_key(|&(date, id, weight)| Reverse((date, id, weight.to_bits())));
        Ok(dated.into_iter().map(|(_, id, weight)| (id, weight)).collect())
    }

    /// Best first. Those with equal scores are in no order.
    fn hits(&self, text: &str, floor: Floor) -> Result<Vec<Hit>> {
        let terms = self.terms_of(text)?;
        let question: f64 = terms.iter().map(|term| term.weight).sum();
        let least = floor.share * question.min(floor.heaviest_question);
        let most_holders = terms.iter().map(|term| term.holders.len()).max().unwrap_or(0);
        let mut shares = HashMap::<Holder, Share>::with_capacity(most_holders);
        for term in &terms {
            for (holder, posting) in &term.holders {
                let share = shares.entry(*holder).or_default();
                let part = if posting.is_in_heading { 1.0 } else { floor.in_prose };
                share.weight += term.weight * part;
                share.terms += 1;
                share.length = posting.length.into();
            }
        }
        shares.retain(|_, share| share.weight >= least && share.terms >= floor.fewest_terms);
        let usual_length =
            shares.values().map(|share| share.length).sum::<f64>() / shares.len() as f64;

        let unscored = |(&holder, share): (&Holder, &Share)| {
            (holder, Hit { holder, weight: share.weight, score: 0.0 })
        };
        let mut hits: HashMap<_, _> = shares.iter().map(unscored).collect();
        for term in &terms {
            for (holder, posting) in &term.holders {
                if let Some(hit) = hits.get_mut(holder) {
                    let relative_length = f64::from(posting.length) / usual_length;
                    hit.score += bm25::score(term.rarity, posting.count.into(), relative_length);
                }
            }
        }
        let mut hits: Vec<_> = hits.into_values().collect();
        hits.sort_unstable_by(|one, other| other.score.total_cmp(&one.score));
        Ok(hits)
    }

    fn terms_of(&self, text: &str) -> Result<Vec<Term>> {
        let cache = self.recall.revision.cache;
        let outside = cache.wordings_outside(&self.recall.revision.state.reachable)?;
        let stored = cache.wording_count()?;
        let mut pending = Vec::new();
        for waiting in &self.recall.revision.state.pending {
            let mut block = Block::default();
            block.add(0, parts_of(&waiting.record));
            pending.push(block.postings);
        }
        let records = f64::from(stored) - outside.len() as f64 + pending.len() as f64;
        let scale = (records + UNSEEN_RECORDS).ln_1p();

        let mut found = Vec::new();
        for term in &question_terms(text) {
            let mut holders = Vec::new();
            for block in 0..=stored / WORDINGS_PER_BLOCK {
                for posting in Posting::all_in(&cache.postings(block, term)?) {
                    let row = block * WORDINGS_PER_BLOCK + u32::from(posting.place);
                    if !outside.contains(&row) {
                        holders.push((Holder::Stored(row), posting));
                    }
                }
            }
            for (index, postings) in (0..).zip(&pending) {
                let own = postings.get(term).into_iter().flat_map(|bytes| Posting::all_in(bytes));
                holders.extend(own.map(|posting| (Holder::Pending(index), posting)));
            }
            let count = holders.len() as f64;
            // That no record has a word says more, the more records there are.
            let weight = if holders.is_empty() {
                records.ln_1p() / scale
            } else {
                ((records + UNSEEN_RECORDS) / count).ln_1p() / scale
            };
            found.push(Term { holders, weight, rarity: bm25::rarity(records, count) });
        }
        Ok(found)
    }
}
