//! Which records answer a question, at one revision.

mod asked;
mod check;
mod file;
mod folders;
mod kept;
mod likeness;
mod lines;
mod mapped;
mod moved;
mod parallel;
mod scope;
mod suggest;
mod whole;
mod witness;

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use miette::Result;

pub use asked::Asked;
pub use check::{Finding, PROCESS_TAG};
pub use kept::Basis;
pub use lines::RecallError;
pub use scope::Scope;

use crate::model::decision::Ending;
use crate::model::{Anchor, Decision, Id, Kind, Oid, Record, Status};
use crate::store::{Cache, Ends, Holder, LinkRef, Memos, Pending, Store, StoreError, View};
use crate::text::terms::terms;

/// Which decisions a query lists. By default: those in force, without lessons.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter {
    /// Also the rejected, superseded and retired ones.
    pub all: bool,
    pub kind: Option<Kind>,
}

impl Filter {
    fn admits(&self, decision: &Decision) -> bool {
        let kind = self.kind.map_or(decision.kind != Kind::Lesson, |kind| kind == decision.kind);
        kind && decision.retires.is_none() && (self.all || decision.status.in_force())
    }
}

pub struct Recall<'a> {
    pub store: &'a Store,
    cache: &'a Cache,
    tip: Option<Oid>,
    view: View,
    /// Files are read from the work tree, not from the tip.
    working: bool,
    pending: Vec<Pending>,
    /// False where each core has files of its own to work on.
    has_spare_cores: bool,
    memos: Memos,
    versions: RefCell<HashMap<String, Option<u128>>>,
    keys: RefCell<suggest::Keys>,
    folders: OnceCell<folders::Folders>,
    /// The tip's, with their times, as far back as a search for a move has gone.
    first_parents: RefCell<Vec<(Oid, i64)>>,
}

impl<'a> Recall<'a> {
    /// At a commit; or for `None`, at HEAD with the work tree and the pending records.
    pub fn at(store: &'a Store, revision: Option<Oid>) -> Result<Self> {
        let tip = revision.map_or_else(|| store.git.refs().head(), |tip| Ok(Some(tip)))?;
        let working = revision.is_none() && store.git.work_dir().is_ok();
        let view = store.view(tip)?;
        let pending = if revision.is_none() { store.pending_here()? } else { Vec::new() };
        Self::new(store, tip, view, working, pending)
    }

    fn new(
        store: &'a Store,
        tip: Option<Oid>,
        view: View,
        working: bool,
        pending: Vec<Pending>,
    ) -> Result<Self> {
        Ok(Self {
            store,
            cache: store.cache()?,
            tip,
            view,
            working,
            pending,
            has_spare_cores: true,
            memos: Memos::default(),
            versions: RefCell::default(),
            keys: RefCell::default(),
            folders: OnceCell::new(),
            first_parents: RefCell::default(),
        })
    }

    pub fn tip(&self) -> Option<Oid> {
        self.tip
    }

    /// One record as it stands here, even if it does not count here.
    pub fn decision(&self, id: Id) -> Result<Decision> {
        let record =
            self.wording(id)?.map_or_else(|| self.store.record(id), |record| Ok(Some(record)))?;
        let record = record.ok_or_else(|| StoreError::Unknown(id.to_string()))?;
        Ok(self.standing(id, record, &self.links(id)?)?.0)
    }

    /// Those of the decisions that nothing supersedes or retires here.
    pub fn not_ended(&self, decisions: Vec<Decision>) -> Result<Vec<Decision>> {
        let kept = |decision: Decision| {
            let may_be_ended = decision.replaces.is_some() || !self.enders(decision.id)?.is_empty();
            let is_ended = may_be_ended && self.decision(decision.id)?.ended_by.is_some();
            Ok((!is_ended).then_some(decision))
        };
        self.cache
            .reading(|| decisions.into_iter().map(kept).filter_map(Result::transpose).collect())
    }

    /// The records that wait for a commit on this branch, retirements and lessons included.
    pub fn pending(&self) -> Result<Vec<Decision>> {
        self.pending
            .iter()
            .filter(|pending| !pending.attached || !pending.anchors().is_empty())
            .map(|pending| self.decision(pending.id))
            .collect()
    }

    /// A decision's anchors on each of its commits in this history.
    pub fn anchors(&self, id: Id) -> Result<Vec<(Oid, Vec<Anchor>)>> {
        let mut links = self.links(id)?;
        if links.iter().any(|link| link.holder != Holder::File) {
            links.retain(|link| link.holder != Holder::File);
        }
        let mut anchors = indexmap::IndexMap::<Oid, Vec<Anchor>>::new();
        for link in links {
            let known = anchors.entry(link.commit).or_default();
            let new: Vec<_> = self
                .cache
                .anchors_of(link.number)?
                .into_iter()
                .filter(|anchor| !known.contains(anchor))
                .collect();
            known.extend(new);
        }
        Ok(anchors.into_iter().collect())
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
        let counted = |id| self.counted(id).transpose();
        self.cache.reading(|| self.ids_on(commits)?.into_iter().filter_map(counted).collect())
    }

    fn ids_on(&self, commits: &[Oid]) -> Result<indexmap::IndexSet<Id>> {
        let links = self.cache.reading(|| {
            commits.iter().map(|&commit| self.cache.links_on(commit)).collect::<Result<Vec<_>>>()
        })?;
        let records = |links: Vec<LinkRef>| {
            let counted = links.into_iter().filter(|link| self.view.counts(link));
            counted.map(|link| link.record).collect::<std::collections::BTreeSet<_>>()
        };
        Ok(links.into_iter().flat_map(records).collect())
    }

    /// Every decision that counts here: the pending ones, then by commit, newest first.
    pub fn all(&self, filter: &Filter) -> Result<Vec<Decision>> {
        self.listed(
            self.pending_ids().chain(self.every_link()?.iter().map(|link| link.record)),
            filter,
        )
    }

    /// The commits that have decisions here, newest first, without a walk over history.
    pub fn decided_commits(&self) -> Result<Vec<Oid>> {
        let commits: indexmap::IndexSet<_> =
            self.every_link()?.iter().map(|link| link.commit).collect();
        Ok(commits.into_iter().collect())
    }

    fn every_link(&self) -> Result<Vec<LinkRef>> {
        let mut links = self.cache.links_after(0)?;
        links.retain(|link| self.view.counts(link));
        links.sort_by_key(|link| {
            (link.holder == Holder::File, Reverse(link.order), link.commit, link.record)
        });
        Ok(links)
    }

    /// The decisions with the latest dates, at a cost that follows `limit`.
    pub fn newest(&self, filter: &Filter, limit: usize) -> Result<Vec<Decision>> {
        let mut list = List::new(self, filter, limit);
        self.pending_ids().try_for_each(|id| list.add(id).map(drop))?;
        self.cache.each_newest(|id| list.add(id))?;
        Ok(list.decisions)
    }

    /// The decisions that best match some words, by BM25.
    pub fn search(&self, words: &str, filter: &Filter, limit: usize) -> Result<Vec<Decision>> {
        const MOST_TERMS: usize = 64;
        let terms: Vec<_> = terms(words)
            .into_iter()
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .take(MOST_TERMS)
            .collect();
        let shared = |record: &Record| {
            let own: HashSet<_> = record
                .prose()
                .chain([record.title.as_str()])
                .flat_map(crate::text::terms::terms)
                .collect();
            terms.iter().filter(|&term| own.contains(term)).count()
        };
        let mut list = List::new(self, filter, limit);
        self.cache.each_match(&terms, |id| list.add(id))?;
        // Pending records are in no index. Each goes before the first that has fewer of the terms.
        for pending in
            self.listed(self.pending_ids().filter(|id| !list.seen.contains(id)), filter)?
        {
            let own = shared(&pending);
            if own > 0 {
                let place = list.decisions.iter().position(|other| shared(other) <= own);
                list.decisions.insert(place.unwrap_or(list.decisions.len()), pending);
            }
        }
        list.decisions.truncate(limit);
        Ok(list.decisions)
    }

    /// Decisions that two branches each superseded or reworded, with their successors that are in force.
    pub fn contested(&self) -> Result<Vec<(Decision, Vec<Decision>)>> {
        let mut contested = Vec::new();
        let by_pending =
            self.pending.iter().flat_map(|pending| pending.record.supersedes.iter().copied());
        for id in self
            .cache
            .superseded_twice()?
            .into_iter()
            .chain(by_pending)
            .collect::<indexmap::IndexSet<_>>()
        {
            let successors = self.enders(id)?.into_iter().filter(|&(how, _)| how != Ends::Retires);
            let successors =
                self.listed(successors.map(|(_, successor)| successor), &Filter::default())?;
            if successors.len() > 1 && self.here(id)?.is_some() {
                contested.push((self.decision(id)?, successors));
            }
        }
        Ok(contested)
    }

    fn pending_ids(&self) -> impl Iterator<Item = Id> {
        self.pending.iter().rev().map(|pending| pending.id)
    }

    fn listed(&self, ids: impl IntoIterator<Item = Id>, filter: &Filter) -> Result<Vec<Decision>> {
        let mut list = List::new(self, filter, usize::MAX);
        self.cache.reading(|| ids.into_iter().try_for_each(|id| list.add(id).map(drop)))?;
        Ok(list.decisions)
    }

    /// A record's links that count here, oldest first.
    fn links(&self, id: Id) -> Result<Vec<LinkRef>> {
        let mut links = self.cache.links_of(id)?;
        links.retain(|link| self.view.counts(link));
        // A decision file cannot put back what was detached.
        if links.iter().all(|link| link.holder == Holder::File)
            && !links.is_empty()
            && !self.cache.detaches(id)?.is_empty()
        {
            links.clear();
        }
        links.sort_by_key(|link| (link.order, link.id));
        Ok(links)
    }

    fn waiting(&self, id: Id) -> Option<&Pending> {
        self.pending.iter().find(|pending| pending.id == id)
    }

    /// A record's text here: its decision file's if this revision has one, else the ledger's.
    fn wording(&self, id: Id) -> Result<Option<Record>> {
        let wordings = self.cache.records(id)?.into_iter().rev();
        let stored = wordings.into_iter().find(|&(place, _)| place == 0 || self.view.has(place));
        Ok(stored.map(|(_, record)| record).or_else(|| Some(self.waiting(id)?.record.clone())))
    }

    /// A record and its links, if it counts here.
    fn here(&self, id: Id) -> Result<Option<(Record, Vec<LinkRef>)>> {
        let links = self.links(id)?;
        let counts = !links.is_empty() || self.waiting(id).is_some();
        Ok(counts.then(|| self.wording(id)).transpose()?.flatten().map(|record| (record, links)))
    }

    /// The decision, if it counts here and no later wording hides it.
    fn counted(&self, id: Id) -> Result<Option<Decision>> {
        let Some((record, links)) = self.here(id)? else { return Ok(None) };
        let (decision, replaced) = self.standing(id, record, &links)?;
        Ok((!replaced).then_some(decision))
    }

    fn enders(&self, id: Id) -> Result<Vec<(Ends, Id)>> {
        let mut enders = self.cache.enders(id)?;
        for Pending { id: ender, record, .. } in &self.pending {
            enders.extend(
                Ends::all_of(record)
                    .filter(|&(_, ended)| ended == id)
                    .map(|(how, _)| (how, *ender)),
            );
        }
        Ok(enders)
    }

    /// The decision, and whether a later wording hides it.
    fn standing(&self, id: Id, record: Record, links: &[LinkRef]) -> Result<(Decision, bool)> {
        const MOST_WORDINGS: usize = 64;
        let (mut endings, mut replaced) = (Vec::new(), false);
        // What ended an earlier wording ends this one too.
        let (mut wording, mut earlier) = (id, record.replaces);
        for _ in 0..MOST_WORDINGS {
            for (how, ender) in self.enders(wording)? {
                let Some((by, _)) = self.here(ender)?.filter(|_| ender != id) else { continue };
                match how {
                    Ends::Replaces => replaced |= wording == id,
                    _ if matches!(by.status, Status::Proposed | Status::Rejected) => {}
                    _ => endings.push((how, Reverse(by.date), ender, by)),
                }
            }
            let Some(next) = earlier else { break };
            (wording, earlier) =
                (next, self.cache.records(next)?.pop().and_then(|(_, record)| record.replaces));
        }
        let reworded: Vec<_> = endings.iter().filter_map(|(.., by)| by.replaces).collect();
        let ending = endings
            .into_iter()
            .filter(|(_, _, ender, _)| !reworded.contains(ender))
            .min_by_key(|&(how, date, id, _)| (how, date, id));
        let status = match &ending {
            Some((Ends::Retires, ..)) => Status::Retired,
            Some(_) => Status::Superseded,
            None => record.status,
        };
        let mut commits = Vec::new();
        for link in links {
            let stated_only = link.holder == Holder::File
                && !self
                    .cache
                    .place_of(link.commit)?
                    .is_some_and(|place| place != link.place && self.view.has(place));
            if !stated_only && !commits.contains(&link.commit) {
                commits.push(link.commit);
            }
        }
        let ended_by = ending.map(|(_, _, id, by)| Ending { id, title: by.title, why: by.why });
        let pending = links.is_empty() && self.waiting(id).is_some();
        Ok((
            Decision { id, record, status, ended_by, pending, commits, matches: Vec::new() },
            replaced,
        ))
    }
}

/// Collects decisions that count and pass a filter, each once.
struct List<'a> {
    recall: &'a Recall<'a>,
    filter: &'a Filter,
    limit: usize,
    seen: HashSet<Id>,
    decisions: Vec<Decision>,
}

impl<'a> List<'a> {
    fn new(recall: &'a Recall<'a>, filter: &'a Filter, limit: usize) -> Self {
        Self { recall, filter, limit, seen: HashSet::default(), decisions: Vec::new() }
    }

    /// Returns whether there is room for more.
    fn add(&mut self, id: Id) -> Result<bool> {
        if self.decisions.len() < self.limit && self.seen.insert(id) {
            self.decisions
                .extend(self.recall.counted(id)?.filter(|decision| self.filter.admits(decision)));
        }
        Ok(self.decisions.len() < self.limit)
    }
}
