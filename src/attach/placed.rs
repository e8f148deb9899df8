//! What of each record a history has already. An orphan is a link whose commit it lacks.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use miette::Result;

use crate::model::lines::LineHash;
use crate::model::{Anchor, Branch, CarryEvidence, Confirmation, Id, Link};
use crate::store::{BranchRow, Cache, KeptIn, LinkRef, LinkRow, Reachable};
use crate::track::similarity::{telling, total_weight};
use crate::track::thresholds::CONVINCING;

/// What one record has in the history.
#[derive(Clone, Default)]
pub struct Placed {
    /// For each of its links, what that confirms, if anything.
    roles: HashSet<Option<Confirmation>>,
    /// The telling lines of its links.
    pub lines: HashSet<LineHash>,
    /// The links that those were carried from, near or far, and whether a squash took them whole.
    sources: HashMap<Id, bool>,
}

impl Placed {
    /// Whether some link here does what this one does: bring the record, or confirm it.
    pub fn has_link_like(&self, link: &Link) -> bool {
        self.roles.contains(&link.confirms)
    }
}

pub struct Placements<'a> {
    pub cache: &'a Cache,
    pub reachable: &'a Reachable,
    links: HashMap<LinkRow, Rc<Link>>,
    branches: HashMap<BranchRow, Rc<Branch>>,
    records: HashMap<Id, Rc<Placed>>,
}

pub fn own_telling_lines(anchors: &[Anchor]) -> impl Iterator<Item = LineHash> {
    let spans = anchors.iter().flat_map(|anchor| &anchor.spans).filter(|span| !span.old);
    spans.flat_map(|span| telling(span.lines.iter()))
}

impl<'a> Placements<'a> {
    pub fn new(cache: &'a Cache, reachable: &'a Reachable) -> Self {
        Self {
            cache,
            reachable,
            links: HashMap::default(),
            branches: HashMap::default(),
            records: HashMap::default(),
        }
    }

    pub fn is_orphan(&self, link: &LinkRef) -> bool {
        link.kept_in == KeptIn::Ledger && !self.reachable.counts(link)
    }

    pub fn link(&mut self, row: LinkRow) -> Result<Rc<Link>> {
        if !self.links.contains_key(&row) {
            self.links.insert(row, self.cache.link(row)?.into());
        }
        Ok(self.links[&row].clone())
    }

    /// Reading each again for every commit was a third of catching up on a long pull.
    pub fn branch(&mut self, row: BranchRow) -> Result<Rc<Branch>> {
        if !self.branches.contains_key(&row) {
            self.branches.insert(row, self.cache.branch(row)?.into());
        }
        Ok(self.branches[&row].clone())
    }

    pub fn of(&mut self, record: Id) -> Result<Rc<Placed>> {
        if let Entry::Vacant(slot) = self.records.entry(record) {
            slot.insert(Rc::default());
            for link in self.cache.links_of(record)? {
                if link.kept_in != KeptIn::File && self.reachable.counts(&link) {
                    self.add(&self.cache.link(link.row)?)?;
                }
            }
        }
        Ok(self.records[&record].clone())
    }

    /// Counts a link as being in the history.
    pub fn add(&mut self, link: &Link) -> Result<()> {
        let mut placed = Rc::unwrap_or_clone(self.of(link.record)?);
        placed.roles.insert(link.confirms);
        placed.lines.extend(own_telling_lines(&link.anchors));
        let others = self.cache.links_of(link.record)?;
        let mut is_whole = link.evidence == Some(CarryEvidence::Squash);
        let mut from = link.from;
        // Ids are hashes of contents, so the chain cannot loop.
        while let Some(source) = others.iter().find(|other| Some(other.id) == from) {
            *placed.sources.entry(source.id).or_default() |= is_whole;
            let source = self.cache.link_without_anchors(source.row)?;
            is_whole |= source.evidence == Some(CarryEvidence::Squash);
            from = source.from;
        }
        self.records.insert(link.record, Rc::new(placed));
        Ok(())
    }

    /// Whether more of an orphan's change may yet turn up. Only such orphans are looked for by content.
    pub fn is_open(&mut self, orphan: &LinkRef) -> Result<bool> {
        let placed = self.of(orphan.record)?;
        let taken_whole = placed.sources.get(&orphan.id).copied();
        if placed.roles.is_empty() || taken_whole == Some(true) {
            return Ok(placed.roles.is_empty());
        }
        let link = self.link(orphan.row)?;
        if !placed.has_link_like(&link) {
            return Ok(true);
        }
        let missing: Vec<_> =
            own_telling_lines(&link.anchors).filter(|line| !placed.lines.contains(line)).collect();
        // What is left of a link that was carried must be enough to be known alone.
        let least = if taken_whole.is_some() { CONVINCING } else { 1 };
        Ok(total_weight(&missing) >= u64::from(least))
    }
}
