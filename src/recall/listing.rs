//! Questions that name no place: by commit, by date and by weight.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use indexmap::IndexSet;
use miette::Result;

use super::standing::Standing;
use super::{Filter, Lists};
use crate::model::{Decision, Id, Oid, Status};
use crate::store::{Ends, KeptIn, LinkRef};

impl Lists<'_> {
    /// Those of the decisions that are in force here, in their latest wordings.
    pub fn not_ended(&self, decisions: Vec<Decision>) -> Result<Vec<Decision>> {
        self.recall.revision.cache.reading(|| {
            let mut kept = Vec::new();
            for decision in decisions {
                let latest = self.recall.standing().latest_wording(decision.id)?;
                if self.recall.decision(latest)?.status.in_force() {
                    kept.push(decision);
                }
            }
            Ok(kept)
        })
    }

    /// The records that wait for a commit on this branch, retirements and lessons included.
    pub fn pending(&self) -> Result<Vec<Decision>> {
        let pending = self.recall.revision.state.pending.iter();
        let waiting = pending.filter(|pending| !pending.attached || !pending.anchors().is_empty());
        waiting.map(|pending| self.recall.decision(pending.id)).collect()
    }

    /// The decisions of some commits, in the commits' order.
    pub fn on_commits(&self, commits: &[Oid], filter: &Filter) -> Result<Vec<Decision>> {
        self.listed(self.ids_on(commits)?, filter)
    }

    /// The retirements made on some commits.
    pub fn retirements_on(&self, commits: &[Oid]) -> Result<Vec<Decision>> {
        Ok(self.records_on(commits)?.into_iter().filter(|it| it.retires.is_some()).collect())
    }

    /// All that was recorded on some commits, retirements and lessons included.
    pub fn records_on(&self, commits: &[Oid]) -> Result<Vec<Decision>> {
        self.recall.revision.cache.reading(|| {
            let mut records = Vec::new();
            for id in self.ids_on(commits)? {
                records.extend(self.recall.standing().counted(id)?);
            }
            Ok(records)
        })
    }

    fn ids_on(&self, commits: &[Oid]) -> Result<IndexSet<Id>> {
        self.recall.revision.cache.reading(|| {
            let mut ids = IndexSet::new();
            for &commit in commits {
                let links = self.recall.revision.cache.links_on(commit)?.into_iter();
                let counted = links.filter(|link| self.recall.revision.counts(link));
                for id in counted.map(|link| link.record).collect::<BTreeSet<_>>() {
                    ids.insert(self.recall.standing().subject(id)?);
                }
            }
            Ok(ids)
        })
    }

    /// Every decision that counts here: the pending ones, then by commit, newest first.
    pub fn all(&self, filter: &Filter) -> Result<Vec<Decision>> {
        self.listed(
            self.pending_ids().chain(self.every_link()?.iter().map(|link| link.record)),
            filter,
        )
    }

    /// How many decisions and observations have each status here.
    pub fn counts(&self) -> Result<BTreeMap<Status, usize>> {
        const MEMO: &str = "counts";
        if let Some(counts) = self.recall.kept(MEMO, |_| true)? {
            return Ok(counts);
        }
        let basis = self.recall.basis()?;
        let cache = self.recall.revision.cache;
        // Most records have the status that they state, and reading each is twenty times slower.
        let mut statuses = cache.stated_statuses(&self.recall.revision.state.reachable)?;
        let mut others = cache.records_with_a_past()?;
        for pending in &self.recall.revision.state.pending {
            others.extend(pending.record.ended().chain([pending.id]));
            others.extend(pending.record.amends.into_iter().chain(pending.record.replaces));
        }
        for id in &others {
            statuses.remove(id);
        }
        let others = self.listed(others, &Filter { all: true, kind: None })?;
        statuses.extend(others.iter().map(|decision| (decision.id, decision.status)));

        let mut counts = BTreeMap::new();
        for status in statuses.into_values() {
            *counts.entry(status).or_default() += 1;
        }
        self.recall.keep(MEMO, basis, &counts);
        Ok(counts)
    }

    /// The commits that have decisions here, newest first, without a walk over history.
    pub fn decided_commits(&self) -> Result<Vec<Oid>> {
        let commits: IndexSet<_> = self.every_link()?.iter().map(|link| link.commit).collect();
        Ok(commits.into_iter().collect())
    }

    fn every_link(&self) -> Result<Vec<LinkRef>> {
        let mut links = self.recall.revision.cache.all_links()?;
        links.retain(|link| self.recall.revision.counts(link));
        links.sort_by_key(|link| {
            (link.kept_in == KeptIn::File, Reverse(link.order), link.commit, link.record)
        });
        Ok(links)
    }

    /// The decisions with the latest dates, at a cost that follows `limit`.
    pub fn newest(&self, filter: &Filter, limit: usize) -> Result<Vec<Decision>> {
        let mut list = List::new(self.recall.standing(), filter, limit);
        for id in self.pending_ids() {
            list.add(id)?;
        }
        self.recall.revision.cache.each_newest(|id| list.add(id))?;
        Ok(list.decisions)
    }

    /// The decisions that most deserve a place in a short summary: those that a person made or
    /// confirmed, that rule something out and that are narrow. Of equals, the newer comes first.
    pub fn weightiest(&self, filter: &Filter, limit: usize) -> Result<Vec<Decision>> {
        // The index knows a record's own weight. Its links are read only for the best few.
        let mut list = List::new(self.recall.standing(), filter, 3 * limit);
        for id in self.pending_ids() {
            list.add(id)?;
        }
        self.recall.revision.cache.each_weightiest(|id| list.add(id))?;
        let mut weighed = Vec::new();
        for decision in list.decisions {
            let is_narrow = self.recall.revision.is_narrow_anywhere(decision.id)?;
            weighed.push((decision.weight() + u8::from(is_narrow), decision));
        }
        weighed.sort_by_key(|(weight, decision)| Reverse((*weight, decision.date, decision.id)));
        Ok(weighed.into_iter().map(|(_, decision)| decision).take(limit).collect())
    }

    /// Decisions that two branches each superseded or reworded, with their successors that are in force.
    pub fn contested(&self) -> Result<Vec<(Decision, Vec<Decision>)>> {
        let mut ids: IndexSet<_> =
            self.recall.revision.cache.superseded_twice()?.into_iter().collect();
        for pending in &self.recall.revision.state.pending {
            ids.extend(pending.record.supersedes.iter().copied());
        }
        let mut contested = Vec::new();
        for id in ids {
            let enders = self
                .recall
                .standing()
                .enders(id)?
                .into_iter()
                .filter(|&(how, _)| how != Ends::Retires);
            let successors =
                self.listed(enders.map(|(_, successor)| successor), &Filter::default())?;
            if successors.len() > 1 && self.recall.standing().here(id)?.is_some() {
                contested.push((self.recall.decision(id)?, successors));
            }
        }
        Ok(contested)
    }

    pub(super) fn pending_ids(&self) -> impl Iterator<Item = Id> {
        self.recall.revision.state.pending.iter().rev().map(|pending| pending.id)
    }

    /// The decisions of these records that count and pass a filter, each once.
    pub(super) fn listed(
        &self,
        ids: impl IntoIterator<Item = Id>,
        filter: &Filter,
    ) -> Result<Vec<Decision>> {
        let mut list = List::new(self.recall.standing(), filter, usize::MAX);
        self.recall
            .revision
            .cache
            .reading(|| ids.into_iter().try_for_each(|id| list.add(id).map(drop)))?;
        Ok(list.decisions)
    }
}

/// Collects decisions that count and pass a filter, each once.
struct List<'a> {
    standing: Standing<'a>,
    filter: &'a Filter,
    limit: usize,
    seen: HashSet<Id>,
    decisions: Vec<Decision>,
}

impl<'a> List<'a> {
    fn new(standing: Standing<'a>, filter: &'a Filter, limit: usize) -> Self {
        Self { standing, filter, limit, seen: HashSet::default(), decisions: Vec::new() }
    }

    /// Returns whether there is room for more.
    fn add(&mut self, id: Id) -> Result<bool> {
        let id = self.standing.subject(id)?;
        if self.decisions.len() < self.limit && self.seen.insert(id) {
            self.decisions.extend(self.standing.counted(id)?.filter(|it| self.filter.admits(it)));
        }
        Ok(self.decisions.len() < self.limit)
    }
}
