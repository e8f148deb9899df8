//! How a record stands at a revision: its wording, its status and its commits.

use std::cmp::Reverse;

use miette::Result;

use super::revision::Revision;
use crate::model::decision::Ending;
use crate::model::{Decider, Decision, Id, Mechanism, Oid, Record, Status};
use crate::store::{Ends, KeptIn, LinkRef, Pending, Slot, StoreError};

#[derive(Clone, Copy)]
pub(super) struct Standing<'a>(pub &'a Revision<'a>);

/// What later records have done to one.
#[derive(Default)]
struct Successors {
    ending: Option<(Ends, Ending)>,
    /// A record that once ended it has been reverted.
    was_revived: bool,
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
        if successors.is_reworded || record.amends.is_some() {
            return Ok(None);
        }
        self.assemble(id, record, &links, successors).map(Some)
    }

    /// The record that a listing shows for this one: itself, or the one that it amends.
    pub fn subject(self, id: Id) -> Result<Id> {
        let waiting = self.0.waiting(id).and_then(|pending| pending.record.amends);
        Ok(waiting.or(self.0.cache.amended_by(id)?).unwrap_or(id))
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

    /// A record's id, then those of its earlier wordings.
    fn lineage(self, id: Id, record: &Record) -> Result<Vec<Id>> {
        let mut wordings = vec![id];
        let mut earlier = record.replaces;
        while let Some(wording) = earlier.filter(|wording| !wordings.contains(wording)) {
            wordings.push(wording);
            earlier =
                self.0.cache.records(wording)?.into_iter().find_map(|(_, record)| record.replaces);
        }
        Ok(wordings)
    }

    /// The wordings whose amendments hold for a record. A change to an ADR's own file, which gives
    /// it a new key, overtakes all that were made before.
    fn amendable_lineage(self, id: Id, record: &Record) -> Result<Vec<Id>> {
        let mut lineage = self.lineage(id, record)?;
        if record.source.mechanism == Mechanism::Adr {
            for at in 1..lineage.len() {
                if self.wording(lineage[at])?.is_some_and(|it| it.source.key != record.source.key) {
                    lineage.truncate(at);
                    break;
                }
            }
        }
        Ok(lineage)
    }

    fn successors(self, id: Id, record: &Record) -> Result<Successors> {
        let mut successors = Successors::default();
        let mut endings = Vec::new();
        // What ended an earlier wording ends this one too.
        for wording in self.lineage(id, record)? {
            for (how, ender) in self.enders(wording)?.into_iter().filter(|&(_, ender)| ender != id)
            {
                let Some((by, links)) = self.here(ender)? else { continue };
                if how == Ends::Replaces {
                    successors.is_reworded |= wording == id;
                    continue;
                }
                let (by, _) = self.amended(ender, by)?;
                // The deletion of a decision's file counts only while the file stays away.
                let is_file_back = by.is_deletion_of_a_file()
                    && self.0.links(id)?.iter().any(|link| link.kept_in == KeptIn::File);
                if is_file_back || self.reverted_by(&by, &links)?.is_some() {
                    successors.was_revived = true;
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
        Ok(self.next_wording(id)?.is_some())
    }

    fn next_wording(self, id: Id) -> Result<Option<Id>> {
        for (how, later) in self.enders(id)? {
            if how == Ends::Replaces && later != id && self.here(later)?.is_some() {
                return Ok(Some(later));
            }
        }
        Ok(None)
    }

    /// The wording that has taken a record's place here, or the record itself.
    pub fn latest_wording(self, mut id: Id) -> Result<Id> {
        let mut seen = vec![id];
        while let Some(later) = self.next_wording(id)?.filter(|later| !seen.contains(later)) {
            seen.push(later);
            id = later;
        }
        Ok(id)
    }

    /// What undid the last of the commits that brought a record, if all of them are undone.
    fn reverted_by(self, record: &Record, links: &[LinkRef]) -> Result<Option<Oid>> {
        // An imported ADR follows its file, whatever commit changes that.
        if record.source.mechanism == Mechanism::Adr {
            return Ok(None);
        }
        let mut links = self.0.without_confirming(links)?;
        // The ledger knows of rewrites that a decision file does not.
        if links.iter().any(|link| link.kept_in != KeptIn::File) {
            links.retain(|link| link.kept_in != KeptIn::File);
        }
        let mut revert = None;
        for link in &links {
            revert = self.0.undoing(link)?;
            if revert.is_none() {
                break;
            }
        }
        Ok(revert)
    }

    /// A record in the words of its latest amendment here, and the links of all its amendments.
    fn amended(self, id: Id, mut record: Record) -> Result<(Record, Vec<LinkRef>)> {
        let lineage = self.amendable_lineage(id, &record)?;
        let mut links = Vec::new();
        for &wording in &lineage {
            for amendment in self.0.cache.amendments(wording)? {
                for link in self.0.links(amendment)? {
                    if self.0.undoing(&link)?.is_none() {
                        links.push(link);
                    } else if record.amended == Some(amendment) {
                        // The decision's file has taken in words that are now backed out.
                        record = self.0.cache.ledger_record(id)?.unwrap_or(record);
                    }
                }
            }
        }
        links.sort_by_key(|link| (link.order, link.id));
        // A file may have taken in a later amendment, which this clone has yet to fetch.
        if let Some(taken_in) = record.amended
            && self.0.cache.amended_by(taken_in)?.is_none()
            && self.0.cache.ledger_record(id)?.is_none_or(|own| own.amended != record.amended)
        {
            links.clear();
        }
        let amends_it = |it: &&Pending| it.record.amends.is_some_and(|id| lineage.contains(&id));
        let waiting = self.0.state.pending.iter().rfind(amends_it).map(|pending| pending.id);
        if let Some(latest) = waiting.or(links.last().map(|link| link.record))
            && record.amended != Some(latest)
            && let Some(amendment) = self.wording(latest)?
        {
            record = record.amended_by(latest, amendment);
        }
        Ok((record, links))
    }

    fn assemble(
        self,
        id: Id,
        record: Record,
        links: &[LinkRef],
        successors: Successors,
    ) -> Result<Decision> {
        let (mut record, amending) = self.amended(id, record)?;
        // `finish` writes these two into the file of a decision that another record ends.
        if matches!(record.status, Status::Superseded | Status::Retired)
            && successors.ending.is_none()
            && (successors.was_revived || self.has_forgotten_ender(id)?)
        {
            record.status = self.0.cache.ledger_record(id)?.unwrap_or_default().status;
        }
        let confirmations = self.0.confirmations_among(id, links)?;
        record.source.confirmed |= confirmations.iter().any(|(it, _)| it.by == Decider::Person);
        record.confirmed_on = confirmations.last().map(|(it, _)| it.date).or(record.confirmed_on);
        let commits = self.commits(&[links, &amending].concat())?;
        self.follow_mailmap(&mut record, &commits)?;

        let reverted_by = self.reverted_by(&record, links)?;
        let status = match successors.ending {
            _ if reverted_by.is_some() => Status::Reverted,
            Some((Ends::Retires, _)) => Status::Retired,
            Some(_) => Status::Superseded,
            None => record.status,
        };
        let ending = successors.ending.filter(|_| status != Status::Reverted);
        Ok(Decision {
            id,
            record,
            status,
            ended_by: ending.map(|(_, ending)| ending),
            reverted_by,
            pending: links.is_empty() && self.0.waiting(id).is_some(),
            commits,
            matches: Vec::new(),
        })
    }

    fn has_forgotten_ender(self, id: Id) -> Result<bool> {
        let files = self.0.cache.forgotten_enders(id)?;
        Ok(files.into_iter().any(|file| self.0.state.reachable.has(file)))
    }

    /// A record has names and no addresses, so the address is that of its commit with the same name.
    fn follow_mailmap(self, record: &mut Record, commits: &[Oid]) -> Result<()> {
        let repo = self.0.repo();
        if (record.author.is_none() && record.reworded_by.is_none()) || !repo.has_mailmap() {
            return Ok(());
        }
        for &commit in commits {
            let Some(commit) = repo.objects().try_commit(commit)? else { continue };
            for name in record.author.iter_mut().chain(&mut record.reworded_by) {
                if *name == commit.author {
                    *name = crate::text::one_line(&repo.author_of(&commit));
                }
            }
        }
        Ok(())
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
