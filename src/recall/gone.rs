//! Whether any of a decision's code is left, for listings that name no file.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::culprit::Culprits;
use super::locate::Locator;
use super::stale::MOST_FILES;
use super::verdicts::Verdicts;
use super::{Recall, Staleness};
use crate::model::lines::{self, LineHash};
use crate::model::{Anchor, Decision, Id, LineRange, Match, MatchState, Oid};
use crate::track::similarity::{Share, telling, total_weight};
use crate::track::thresholds::CONVINCING;

impl Staleness<'_> {
    /// Those of the decisions whose code is all gone, and has not just moved.
    pub fn gone(&self, decisions: &[Decision]) -> Result<HashSet<Id>> {
        self.gone_among(&Vec::from_iter(decisions.iter().map(|decision| decision.id)))
    }

    pub fn gone_among(&self, ids: &[Id]) -> Result<HashSet<Id>> {
        let Some(tip) = self.recall.tip() else { return Ok(HashSet::default()) };
        let mut verdicts = Verdicts::new(self.recall, tip)?;
        let mut gone = HashSet::default();
        let mut unknown = Vec::new();
        self.recall.revision.cache.reading(|| {
            for &id in ids.iter().filter(|&&id| self.recall.revision.waiting(id).is_none()) {
                match verdicts.known(id)? {
                    Some(true) => _ = gone.insert(id),
                    Some(false) => {}
                    None => unknown.push(id),
                }
            }
            Ok(())
        })?;
        let mut search = Search::new(self.recall, tip, &unknown);
        // This may take long, and so holds no lock that writers would wait for.
        for id in unknown {
            let is_gone = search.is_gone(id, &mut verdicts)?;
            verdicts.conclude(id, is_gone)?;
            if is_gone {
                gone.insert(id);
            }
        }
        search.locator.save();
        verdicts.save();
        Ok(gone)
    }

    /// Gives the decisions whose code is all gone the places where it was, as their only matches.
    pub fn mark_gone(&self, decisions: &mut [Decision]) -> Result<()> {
        let gone = self.gone(decisions)?;
        for decision in decisions.iter_mut().filter(|decision| gone.contains(&decision.id)) {
            decision.matches = self.former_places(decision.id)?;
        }
        Ok(())
    }

    /// Where a decision's lines were when it was made.
    pub(super) fn former_places(&self, id: Id) -> Result<Vec<Match>> {
        let mut anchors: Vec<_> = self.anchors_in_use(id)?.into_iter().map(|it| it.1).collect();
        if anchors.is_empty() {
            anchors = self.anchors_lost_in_squash(id)?;
        }
        let place = |anchor: Anchor| {
            let first = anchor.targets().remove(0).lines;
            let LineRange { start, end } = first.unwrap_or(LineRange { start: 1, end: 1 });
            let Anchor { path, given, .. } = anchor;
            Match { path, start, end, state: MatchState::Gone, given, narrow: false }
        };
        Ok(anchors.into_iter().map(place).collect())
    }

    /// The anchors that a decision had on its branch, if the branch's squash has none of its lines.
    fn anchors_lost_in_squash(&self, id: Id) -> Result<Vec<Anchor>> {
        let links = self.recall.revision.links(id)?;
        if links.is_empty()
            || links.iter().any(|link| !link.carried)
            || self.recall.anchors(id)?.iter().any(|(_, anchors)| !anchors.is_empty())
        {
            return Ok(Vec::new());
        }
        let mut earlier = self.recall.revision.cache.every_anchoring(id)?.into_iter();
        let mut anchors = earlier.find(|anchors| !anchors.is_empty()).unwrap_or_default();
        anchors.retain(|anchor| anchor.own_lines().next().is_some());
        Ok(anchors)
    }
}

/// Looks for any of a decision's code, in the cheapest places first.
struct Search<'a> {
    recall: &'a Recall<'a>,
    tip: Oid,
    locator: Locator<'a>,
    culprits: Culprits<'a>,
    /// By path: the file's lines, and the decisions that have a match in it.
    lines: HashMap<String, HashSet<LineHash>>,
    matched: HashMap<String, HashSet<Id>>,
    uncommitted: Option<Vec<String>>,
}

impl<'a> Search<'a> {
    fn new(recall: &'a Recall<'a>, tip: Oid, ids: &[Id]) -> Self {
        Self {
            recall,
            tip,
            locator: Locator::new(&recall.revision, false)
                .for_records(ids.iter().copied().collect()),
            culprits: Culprits::new(&recall.store.git, tip, false),
            lines: HashMap::default(),
            matched: HashMap::default(),
            uncommitted: None,
        }
    }

    /// Tells `verdicts` what the answer rests on.
    fn is_gone(&mut self, id: Id, verdicts: &mut Verdicts<'_>) -> Result<bool> {
        let mut anchors = Vec::new();
        for (commit, own) in self.recall.anchors(id)? {
            for anchor in own {
                verdicts.will_read(&anchor.path)?;
                if anchor.given || !self.recall.is_generated(&anchor.path) {
                    if self.has_enough_of(&anchor)? {
                        return Ok(false);
                    }
                    anchors.push((commit, anchor));
                }
            }
        }
        if anchors.is_empty() {
            verdicts.cannot_keep();
            return Ok(!self.recall.staleness().anchors_lost_in_squash(id)?.is_empty());
        }
        for (_, anchor) in &anchors {
            verdicts.will_follow(&anchor.path)?;
            if self.has_match(id, &anchor.path)? {
                return Ok(false);
            }
        }
        for path in self.destinations(&anchors, verdicts)? {
            verdicts.will_follow(&path)?;
            if self.has_match(id, &path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The files to which the anchors' lines may have moved.
    fn destinations(
        &mut self,
        anchors: &[(Oid, Anchor)],
        verdicts: &mut Verdicts<'_>,
    ) -> Result<BTreeSet<String>> {
        let mut paths = BTreeSet::new();
        let mut is_being_edited = false;
        for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
            let removal = self.culprits.of_removal(*made_on, anchor)?;
            verdicts.will_read(&removal.paths[0])?;
            is_being_edited |=
                removal.commit.is_none() && self.differs_from_tip(&removal.paths[0])?;
            paths.extend(removal.paths);
        }
        if is_being_edited {
            if self.uncommitted.is_none() {
                let changes = self.recall.store.git.diffs().uncommitted(false)?;
                self.uncommitted = Some(changes.into_iter().map(|change| change.path).collect());
            }
            paths.extend(self.uncommitted.iter().flatten().cloned());
            verdicts.cannot_keep();
        }
        Ok(paths)
    }

    fn differs_from_tip(&mut self, path: &str) -> Result<bool> {
        let objects = self.recall.store.git.objects();
        let Some(blob) = objects.blob_at(objects.tree_of(self.tip)?, path)? else {
            return Ok(false);
        };
        Ok(self.recall.text(path)? != objects.local_text(blob)?)
    }

    /// Whether an anchor's own file has too many of its lines for chance, which spares following them.
    fn has_enough_of(&mut self, anchor: &Anchor) -> Result<bool> {
        if !self.lines.contains_key(&anchor.path) {
            let text = self.recall.text(&anchor.path)?.unwrap_or_default();
            self.lines.insert(anchor.path.clone(), lines::hashes(&text).into_iter().collect());
        }
        let file = &self.lines[&anchor.path];
        let own = anchor.spans.iter().flat_map(|span| span.lines.iter());
        let own: Vec<_> = telling(own.chain(anchor.sample.iter())).collect();
        let kept: HashSet<_> = own.iter().filter(|line| file.contains(line)).collect();
        let weight = total_weight(kept);
        Ok(weight >= u64::from(CONVINCING)
            || (weight > 0 && Share::new(weight, total_weight(&own)).is_most()))
    }

    fn has_match(&mut self, id: Id, path: &str) -> Result<bool> {
        if !self.matched.contains_key(path) {
            let matches = self.locator.at_path(path)?;
            self.matched.insert(path.to_owned(), matches.into_iter().map(|(id, _)| id).collect());
        }
        Ok(self.matched[path].contains(&id))
    }
}
