//! How a record stands at a revision: its wording, its status and its commits.

use std::cmp::Reverse;

use miette::Result;

use super::revision::Revision;
use crate::model::decision::Ending;
use crate::model::{Decision, Id, Oid, Record, Status};
use crate::store::{Ends, KeptIn, LinkRef, Pending, Slot, StoreError};

#[derive(Clone, Copy)]
pub(super) struct Standing<'a>(pub &'a Revision<'a>);

/// What later records have done to one.
#[derive(Default)]
struct Successors {
    ending: Option<(Ends, Ending)>,
    is_reworded: bool,
}

impl Standing<'_> {
    /// One record as it stands here, even if it does not count here.
    pub fn decision(self, id: Id) -> Result<Decision> {
        let record = match self.wording(id)? {
            Some(record) => record,
            None => self.0.store.record(id)?.ok_or_else(|| StoreError::Unknown(id.to_string()))?,
        };
        let successors = self.successors(id, &record)?;
        self.assemble(id, record, &self.0.links(id)?, successors)
    }

    /// The decision, if it counts here and no later wording hides it.
    pub fn counted(self, id: Id) -> Result<Option<Decision>> {
        let Some((record, links)) = self.here(id)? else { return Ok(None) };
        let successors = self.successors(id, &record)?;
        if successors.is_reworded {
            return Ok(None);
        }
        self.assemble(id, record, &links, successors).map(Some)
    }

    /// A record and its links, if it counts here.
    pub fn here(self, id: Id) -> Result<Option<(Record, Vec<LinkRef>)>> {
        let links = self.0.links(id)?;
        if links.is_empty() && self.0.waiting(id).is_none() {
            return Ok(None);
        }
        Ok(self.wording(id)?.map(|record| (record, links)))
    }

    /// The records, stored or pending, that would end this one where they count.
    pub fn enders(self, id: Id) -> Result<Vec<(Ends, Id)>> {
        let mut enders = self.0.cache.enders(id)?;
        for Pending { id: ender, record, .. } in &self.0.state.pending {
            let endings = Ends::all_of(record).filter(|&(_, ended)| ended == id);
            enders.extend(endings.map(|(how, _)| (how, *ender)));
        }
        Ok(enders)
    }

    /// A record's text here: its decision file's if this revision has one, else the ledger's.
    fn wording(self, id: Id) -> Result<Option<Record>> {
        let mut wordings = self.0.cache.records(id)?.into_iter();
        let stored =
            wordings.rfind(|&(slot, _)| slot == Slot::LEDGER || self.0.state.reachable.has(slot));
        Ok(stored.map(|(_, record)| record).or_else(|| Some(self.0.waiting(id)?.record.clone())))
    }

    fn successors(self, id: Id, record: &Record) -> Result<Successors> {
        let mut successors = Successors::default();
        let mut endings = Vec::new();
        // What ended an earlier wording ends this one too.
        let mut wordings = vec![id];
        let mut earlier = record.replaces;
        while let Some(wording) = earlier.filter(|wording| !wordings.contains(wording)) {
            wordings.push(wording);
            earlier =
                self.0.cache.records(wording)?.into_iter().find_map(|(_, record)| record.replaces);
        }
        for wording in wordings {
            for (how, ender) in self.enders(wording)?.into_iter().filter(|&(_, ender)| ender != id)
            {
                let Some((by, _)) = self.here(ender)? else { continue };
                if how == Ends::Replaces {
                    successors.is_reworded |= wording == id;
                } else if !matches!(by.status, Status::Proposed | Status::Rejected)
                    && !self.is_reworded(ender)?
                {
                    endings.push((how, ender, by));
                }
            }
        }
        let first =
            endings.into_iter().min_by_key(|(how, ender, by)| (*how, Reverse(by.date), *ender));
        successors.ending =
            first.map(|(how, id, by)| (how, Ending { id, title: by.title, why: by.why }));
        Ok(successors)
    }

    /// Whether a later wording counts here, in which case only that one says what is ended.
    fn is_reworded(self, id: Id) -> Result<bool> {
        for (how, later) in self.enders(id)? {
            if how == Ends::Replaces && later != id && self.here(later)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn assemble(
        self,
        id: Id,
        record: Record,
        links: &[LinkRef],
        successors: Successors,
    ) -> Result<Decision> {
        let status = match successors.ending {
            Some((Ends::Retires, _)) => Status::Retired,
            Some(_) => Status::Superseded,
            None => record.status,
        };
        Ok(Decision {
            id,
            record,
            status,
            ended_by: successors.ending.map(|(_, ending)| ending),
            pending: links.is_empty() && self.0.waiting(id).is_some(),
            commits: self.commits(links)?,
            matches: Vec::new(),
        })
    }

    /// The commits of some links. A decision file may name commits that this history lacks.
    fn commits(self, links: &[LinkRef]) -> Result<Vec<Oid>> {
        let mut commits = Vec::new();
        for link in links {
            let is_here = |slot| slot != link.slot && self.0.state.reachable.has(slot);
            let is_real = link.kept_in != KeptIn::File
                || self.0.cache.slot_of(link.commit)?.is_some_and(is_here);
            if is_real && !commits.contains(&link.commit) {
                commits.push(link.commit);
            }
        }
        Ok(commits)
    }
}
