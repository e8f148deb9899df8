//! Which confirmations of a decision count at a revision, and whose anchors they replace.

use chrono::{DateTime, Utc};
use miette::Result;

use super::Recall;
use super::revision::Revision;
use crate::model::{Confirmation, Id};
use crate::store::{KeptIn, LinkRef};

impl Revision<'_> {
    /// A record's confirmations that count here, oldest first. One that waits has no link.
    ///
    /// A decision file's counts where the ledger does not have it, as in a fork's pull request.
    pub fn confirmations(&self, id: Id) -> Result<Vec<(Confirmation, Option<LinkRef>)>> {
        self.confirmations_among(id, &self.links(id)?)
    }

    /// As that, for a caller that has the record's [`links`](Self::links).
    pub fn confirmations_among(
        &self,
        id: Id,
        links: &[LinkRef],
    ) -> Result<Vec<(Confirmation, Option<LinkRef>)>> {
        let mut counted = Vec::new();
        if links.iter().any(|link| link.is_ever_confirmed) {
            let is_only_filed = links.iter().all(|link| link.kept_in == KeptIn::File);
            let stored = self.confirming_links(id)?;
            let is_in_ledger = |date| {
                stored.iter().any(|(it, link)| it.date == date && link.kept_in != KeptIn::File)
            };
            for &link in links {
                let Some(confirmation) = self.confirmation_in(&link)? else { continue };
                let is_copy = link.kept_in == KeptIn::File
                    && !is_only_filed
                    && is_in_ledger(confirmation.date);
                if !is_copy && self.undoing(&link)?.is_none() {
                    counted.push((confirmation, Some(link)));
                }
            }
        }
        counted.sort_by_key(|&(confirmation, _)| confirmation);
        if let Some(confirmation) = self.waiting(id).and_then(|pending| pending.confirms) {
            counted.push((confirmation, None));
        }
        Ok(counted)
    }

    pub fn confirmation_in(&self, link: &LinkRef) -> Result<Option<Confirmation>> {
        if !link.is_ever_confirmed {
            return Ok(None);
        }
        let stored = self.cache.confirmations(link.record)?;
        Ok(stored.into_iter().find(|&(row, _)| row == link.row).map(|(_, own)| own))
    }

    /// The links that do more than confirm their record.
    pub fn without_confirming(&self, links: &[LinkRef]) -> Result<Vec<LinkRef>> {
        let mut others = Vec::new();
        for link in links {
            if self.confirmation_in(link)?.is_none() {
                others.push(*link);
            }
        }
        Ok(others)
    }

    /// Those in any history.
    fn confirming_links(&self, id: Id) -> Result<Vec<(Confirmation, LinkRef)>> {
        let mut found = Vec::new();
        for link in self.cache.links_of(id)? {
            found.extend(self.confirmation_in(&link)?.map(|confirmation| (confirmation, link)));
        }
        Ok(found)
    }

    /// Whether a link's anchors are the latest. A confirmation's take the place of all before it.
    pub fn has_current_anchors(&self, link: &LinkRef) -> Result<bool> {
        let is_waiting = self.waiting(link.record).is_some_and(|it| it.confirms.is_some());
        if !is_waiting && !link.is_ever_confirmed {
            return Ok(true);
        }
        let own = self.confirmation_in(link)?;
        let Some((latest, on)) = self.confirmations(link.record)?.pop() else {
            return Ok(own.is_none());
        };
        let is_filed = |link: &LinkRef| link.kept_in == KeptIn::File;
        Ok(match own {
            Some(own) => own == latest && is_filed(link) == on.as_ref().is_some_and(is_filed),
            None => on.is_some_and(|on| link.order > on.order),
        })
    }
}

impl Recall<'_> {
    /// Whether a decision file of this revision has a record's confirmation of that date.
    pub fn has_filed_confirmation(&self, id: Id, date: DateTime<Utc>) -> Result<bool> {
        let mut links = self.revision.confirming_links(id)?;
        links.retain(|(_, link)| link.kept_in == KeptIn::File && self.revision.counts(link));
        Ok(links.iter().any(|(confirmation, _)| confirmation.date == date))
    }
}
