//! Questions in words. BM25 gives the order, and a floor keeps out what shares only a word or two.
//!
//! The index only says where terms stand. Its own scores would count the decision files of every
//! revision that this cache has seen.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::Result;
use std::cmp::Reverse;

use super::{Filter, Recall, Selection};
use crate::model::{Decision, Id, Kind};
use crate::store::{Field, WordingRow};
use crate::text::bm25;
use crate::text::terms::terms;

const MOST_TERMS: usize = 64;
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
    Pending(Id),
}

/// How one record uses one term.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// A use in the title counts as three.
    count: f64,
    is_in_heading: bool,
}

impl Usage {
    fn add(&mut self, field: Field) {
        self.count += if field == Field::Title { 3.0 } else { 1.0 };
        self.is_in_heading |= field != Field::Prose;
    }
}

/// What one record has of a question.
#[derive(Default)]
struct Share {
    weight: f64,
    /// For each term that it has: how rare that is, and how often it is used.
    terms: Vec<(f64, f64)>,
}

impl Share {
    fn score(&self, relative_length: f64) -> f64 {
        self.terms.iter().map(|&(rarity, count)| bm25::score(rarity, count, relative_length)).sum()
    }
}

/// A record that reaches the floor.
#[derive(Clone, Copy)]
struct Hit {
    holder: Holder,
    weight: f64,
    score: f64,
}

/// Each pending record's terms.
type PendingTerms = HashMap<Id, Vec<(String, Field)>>;

impl Recall<'_> {
    /// The selected decisions that best match some keywords. Those whose code is gone say so.
    pub fn search(
        &self,
        words: &str,
        filter: &Filter,
        selection: &Selection,
        limit: usize,
    ) -> Result<Vec<Decision>> {
        let most = if selection.is_everything() { limit } else { usize::MAX };
        let mut decisions =
            self.selected(self.best(words, KEYWORDS, filter, most)?, selection, filter)?;
        decisions.truncate(limit);
        self.mark_gone(&mut decisions)?;
        Ok(decisions)
    }

    /// The decisions that bear on a task, without those whose code is gone.
    pub fn for_task(&self, task: &str, filter: &Filter, limit: usize) -> Result<Vec<Decision>> {
        self.alive(self.best(task, TASK, filter, limit)?, filter)
    }

    /// The decisions on the very thing that a sentence asks for.
    pub fn for_request(
        &self,
        request: &str,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Decision>> {
        self.alive(self.best(request, REQUEST, filter, limit)?, filter)
    }

    /// The records that bear on a task, best first, whether or not they count here.
    pub fn ranking_for(&self, task: &str, limit: usize) -> Result<Vec<Id>> {
        self.revision.cache.reading(|| {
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
            let gone = self.gone(&decisions)?;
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
        self.revision.cache.reading(|| {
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
                        && let Some(decision) = self.listed([id], filter)?.pop()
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
                Holder::Stored(row) => self.revision.cache.record_of(row)?,
                Holder::Pending(id) => Some((Some(i64::MAX), id)),
            };
            dated.extend(record.map(|(date, id)| (date, id, hit.weight)));
        }
        dated.sort_by_key(|&(date, id, weight)| Reverse((date, id, weight.to_bits())));
        Ok(dated.into_iter().map(|(_, id, weight)| (id, weight)).collect())
    }

    /// Best first. Those with equal scores are in no order.
    fn hits(&self, text: &str, floor: Floor) -> Result<Vec<Hit>> {
        let distinct: IndexSet<_> = terms(text).into_iter().collect();
        let wanted: Vec<_> = distinct.into_iter().take(MOST_TERMS).collect();
        let pending = self.pending_terms();
        let shares = self.shares_over(&wanted, &pending, floor)?;
        let mut lengths = Vec::new();
        for (holder, _) in &shares {
            lengths.push(match holder {
                Holder::Stored(row) => f64::from(self.revision.cache.length_of(*row)?),
                Holder::Pending(id) => pending[id].len() as f64,
            });
        }
        let usual_length = lengths.iter().sum::<f64>() / lengths.len() as f64;
        let mut hits = Vec::new();
        for ((holder, share), length) in shares.into_iter().zip(lengths) {
            hits.push(Hit {
                holder,
                weight: share.weight,
                score: share.score(length / usual_length),
            });
        }
        hits.sort_by(|one, other| other.score.total_cmp(&one.score));
        Ok(hits)
    }

    fn shares_over(
        &self,
        wanted: &[String],
        pending: &PendingTerms,
        floor: Floor,
    ) -> Result<Vec<(Holder, Share)>> {
        let cache = self.revision.cache;
        let outside = cache.wordings_outside(&self.revision.state.reachable)?;
        let records =
            f64::from(cache.wording_count()?) - outside.len() as f64 + pending.len() as f64;
        let scale = (records + UNSEEN_RECORDS).ln_1p();
        let mut shares = HashMap::<Holder, Share>::default();
        let mut question = 0.0;
        for term in wanted {
            let usages = self.usages_of(term, pending, &outside)?;
            let holders = usages.len() as f64;
            // That no record has a word says more, the more records there are.
            let weight = if usages.is_empty() {
                records.ln_1p() / scale
            } else {
                ((records + UNSEEN_RECORDS) / holders).ln_1p() / scale
            };
            question += weight;
            let rarity = bm25::rarity(records, holders);
            for (holder, usage) in usages {
                let share = shares.entry(holder).or_default();
                share.weight += if usage.is_in_heading { weight } else { weight * floor.in_prose };
                share.terms.push((rarity, usage.count));
            }
        }
        let least = floor.share * question.min(floor.heaviest_question);
        shares.retain(|_, share| share.weight >= least && share.terms.len() >= floor.fewest_terms);
        let mut shares: Vec<_> = shares.into_iter().collect();
        // Neighbouring rows share their pages.
        shares.sort_by_key(|&(holder, _)| holder);
        Ok(shares)
    }

    fn usages_of(
        &self,
        term: &str,
        pending: &PendingTerms,
        outside: &HashSet<WordingRow>,
    ) -> Result<HashMap<Holder, Usage>> {
        let mut usages = HashMap::<Holder, Usage>::default();
        for (row, field) in self.revision.cache.uses_of(term)? {
            if !outside.contains(&row) {
                usages.entry(Holder::Stored(row)).or_default().add(field);
            }
        }
        for (&id, terms) in pending {
            for (_, field) in terms.iter().filter(|(own, _)| own == term) {
                usages.entry(Holder::Pending(id)).or_default().add(*field);
            }
        }
        Ok(usages)
    }

    fn pending_terms(&self) -> PendingTerms {
        let mut all = PendingTerms::default();
        for pending in &self.revision.state.pending {
            let record = &pending.record;
            let mut texts = vec![(record.title.as_str(), Field::Title)];
            texts.extend(record.option_names().map(|name| (name, Field::Options)));
            texts.extend(record.prose().map(|text| (text, Field::Prose)));
            let own = all.entry(pending.id).or_default();
            for (text, field) in texts {
                own.extend(terms(text).into_iter().map(|term| (term, field)));
            }
        }
        all
    }
}
