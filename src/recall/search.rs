//! Questions in words. BM25 gives the order, and a floor keeps out what shares only a word or two.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::Result;

use super::{Filter, Recall, Selection};
use crate::model::{Decision, Id, Kind};
use crate::store::WordingRow;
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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Stored(WordingRow),
    Pending(Id),
}

/// What one record has of a question.
#[derive(Default)]
struct Share {
    weight: f64,
    terms: usize,
}

struct PendingTerms {
    id: Id,
    heading: HashSet<String>,
    prose: HashSet<String>,
}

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
            for (holder, _) in self.holders(task, TASK)?.into_iter().take(limit) {
                ids.extend(self.id_of(holder)?);
            }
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
            for (holder, weight) in self.holders(text, floor)? {
                if decisions.len() == limit {
                    break;
                }
                if weight < best * SHARE_OF_BEST {
                    continue;
                }
                let Some(id) = self.id_of(holder)?.filter(|&id| seen.insert(id)) else { continue };
                if let Some(decision) = self.listed([id], filter)?.pop() {
                    best = best.max(weight);
                    decisions.push(decision);
                }
            }
            Ok(decisions)
        })
    }

    fn id_of(&self, holder: Holder) -> Result<Option<Id>> {
        match holder {
            Holder::Stored(row) => self.revision.cache.record_of(row),
            Holder::Pending(id) => Ok(Some(id)),
        }
    }

    /// Those that reach the floor, best first, with the weight of what they have.
    fn holders(&self, text: &str, floor: Floor) -> Result<Vec<(Holder, f64)>> {
        let distinct: IndexSet<_> = terms(text).into_iter().collect();
        let wanted: Vec<_> = distinct.into_iter().take(MOST_TERMS).collect();
        let weights = self.weights_over(&wanted, floor)?;
        if weights.is_empty() {
            return Ok(Vec::new());
        }
        let weighed = |holder| Some((holder, *weights.get(&holder)?));
        let ranked = self.revision.cache.ranked_wordings(&wanted)?.into_iter();
        let mut holders: Vec<_> = ranked.map(Holder::Stored).filter_map(weighed).collect();
        for (pending, weight) in self.pending_ids().map(Holder::Pending).filter_map(weighed) {
            let place = holders.iter().position(|&(_, other)| other <= weight);
            holders.insert(place.unwrap_or(holders.len()), (pending, weight));
        }
        Ok(holders)
    }

    fn weights_over(&self, wanted: &[String], floor: Floor) -> Result<HashMap<Holder, f64>> {
        let pending = self.pending_terms();
        let records = f64::from(self.revision.cache.wording_count()?) + pending.len() as f64;
        let scale = (records + UNSEEN_RECORDS).ln_1p();
        let mut shares = HashMap::<Holder, Share>::default();
        let mut question = 0.0;
        for term in wanted {
            let holders = self.holders_of(term, &pending)?;
            // That no record has a word says more, the more records there are.
            let weight = match holders.len() {
                0 => records.ln_1p() / scale,
                count => ((records + UNSEEN_RECORDS) / count as f64).ln_1p() / scale,
            };
            question += weight;
            for (holder, is_in_heading) in holders {
                let share = shares.entry(holder).or_default();
                share.weight += if is_in_heading { weight } else { weight * floor.in_prose };
                share.terms += 1;
            }
        }
        let least = floor.share * question.min(floor.heaviest_question);
        shares.retain(|_, share| share.weight >= least && share.terms >= floor.fewest_terms);
        Ok(shares.into_iter().map(|(holder, share)| (holder, share.weight)).collect())
    }

    /// The records that have a term, and whether it is in their title or the name of an option.
    fn holders_of(&self, term: &String, pending: &[PendingTerms]) -> Result<HashMap<Holder, bool>> {
        let mut holders = HashMap::default();
        for is_in_heading in [false, true] {
            for row in self.revision.cache.wordings_with(term, is_in_heading)? {
                holders.insert(Holder::Stored(row), is_in_heading);
            }
        }
        for PendingTerms { id, heading, prose } in pending {
            if heading.contains(term) || prose.contains(term) {
                holders.insert(Holder::Pending(*id), heading.contains(term));
            }
        }
        Ok(holders)
    }

    fn pending_terms(&self) -> Vec<PendingTerms> {
        let mut all = Vec::new();
        for pending in &self.revision.state.pending {
            let record = &pending.record;
            let heading = record.option_names().chain([record.title.as_str()]);
            all.push(PendingTerms {
                id: pending.id,
                heading: heading.flat_map(terms).collect(),
                prose: record.prose().flat_map(terms).collect(),
            });
        }
        all
    }
}
