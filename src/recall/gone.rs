//! Whether any of a decision's code is left, for listings that name no file.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};

use super::culprit::Culprits;
use super::locate::Locator;
use super::stale::MOST_FILES;
use super::{Basis, Recall};
use crate::model::lines::{self, LineHash};
use crate::model::{Anchor, Decision, Id, LineRange, Match, MatchState, Oid};
use crate::track::similarity::{Share, telling, total_weight};
use crate::track::thresholds::CONVINCING;

/// What was found of one decision, with all that it was worked out from. Kept, it takes a session's
/// start on git/git from 100 ms to 5.
#[derive(Serialize, Deserialize)]
struct Verdict {
    is_gone: bool,
    basis: Option<Basis>,
    files: Vec<SeenFile>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct SeenFile {
    path: String,
    version: u64,
    is_generated: bool,
}

impl Recall<'_> {
    /// Those of the decisions whose code is all gone, and has not just moved.
    pub fn gone(&self, decisions: &[Decision]) -> Result<HashSet<Id>> {
        self.gone_among(&Vec::from_iter(decisions.iter().map(|decision| decision.id)))
    }

    pub fn gone_among(&self, ids: &[Id]) -> Result<HashSet<Id>> {
        let Some(tip) = self.tip() else { return Ok(HashSet::default()) };
        let basis = self.basis()?;
        let mut search = Search::new(self, tip);
        let mut gone = HashSet::default();
        let mut news = Vec::new();
        self.revision.cache.reading(|| {
            for &id in ids {
                let mut verdict = self.revision.cache.verdict::<Verdict>(id)?;
                if let Some(kept) = &verdict
                    && !search.still_holds(kept, basis)?
                {
                    verdict = None;
                }
                let is_gone = match verdict {
                    Some(kept) => kept.is_gone,
                    None => {
                        let is_gone = search.is_gone(id)?;
                        if let Some(files) = search.take_seen_files()? {
                            news.push((id, Verdict { is_gone, basis, files }));
                        }
                        is_gone
                    }
                };
                if is_gone {
                    gone.insert(id);
                }
            }
            Ok(())
        })?;
        search.locator.save();
        if basis.is_some() {
            self.store.save_verdicts(&news);
        }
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
        let links = self.revision.links(id)?;
        if links.is_empty()
            || links.iter().any(|link| !link.carried)
            || self.anchors(id)?.iter().any(|(_, anchors)| !anchors.is_empty())
        {
            return Ok(Vec::new());
        }
        let mut earlier = self.revision.cache.every_anchoring(id)?.into_iter();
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
    /// The files that the latest answer rests on; `None` if any file could change it.
    seen: Option<BTreeSet<String>>,
}

impl<'a> Search<'a> {
    fn new(recall: &'a Recall<'a>, tip: Oid) -> Self {
        Self {
            recall,
            tip,
            locator: Locator::new(&recall.revision, false),
            culprits: Culprits::new(&recall.store.git, tip, false),
            lines: HashMap::default(),
            matched: HashMap::default(),
            uncommitted: None,
            seen: None,
        }
    }

    fn still_holds(&self, verdict: &Verdict, basis: Option<Basis>) -> Result<bool> {
        if verdict.basis != basis {
            return Ok(false);
        }
        for file in &verdict.files {
            if *file != self.as_it_is(&file.path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn as_it_is(&self, path: &str) -> Result<SeenFile> {
        Ok(SeenFile {
            path: path.to_owned(),
            version: self.locator.file_version(path)?,
            is_generated: self.recall.is_generated(path),
        })
    }

    /// To be called before a file is read, so that its version is no newer than its text.
    fn see(&mut self, path: &str) -> Result<()> {
        self.locator.file_version(path)?;
        if let Some(seen) = &mut self.seen {
            seen.insert(path.to_owned());
        }
        Ok(())
    }

    fn take_seen_files(&mut self) -> Result<Option<Vec<SeenFile>>> {
        let seen = self.seen.take();
        seen.map(|paths| paths.iter().map(|path| self.as_it_is(path)).collect()).transpose()
    }

    fn is_gone(&mut self, id: Id) -> Result<bool> {
        self.seen = Some(BTreeSet::new());
        if self.recall.revision.waiting(id).is_some() {
            return Ok(false);
        }
        let mut anchors = Vec::new();
        for (commit, own) in self.recall.anchors(id)? {
            for anchor in own {
                self.see(&anchor.path)?;
                if anchor.given || !self.recall.is_generated(&anchor.path) {
                    if self.has_enough_of(&anchor)? {
                        return Ok(false);
                    }
                    anchors.push((commit, anchor));
                }
            }
        }
        if anchors.is_empty() {
            return Ok(!self.recall.anchors_lost_in_squash(id)?.is_empty());
        }
        for (_, anchor) in &anchors {
            if self.has_match(id, &anchor.path)? {
                return Ok(false);
            }
        }
        for path in self.destinations(&anchors)? {
            if self.has_match(id, &path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The files to which the anchors' lines may have moved.
    fn destinations(&mut self, anchors: &[(Oid, Anchor)]) -> Result<BTreeSet<String>> {
        let mut paths = BTreeSet::new();
        let mut is_being_edited = false;
        for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
            let fate = self.culprits.of_removal(*made_on, anchor)?;
            is_being_edited |= fate.commit.is_none() && self.differs_from_tip(&fate.paths[0])?;
            paths.extend(fate.paths);
        }
        if is_being_edited {
            if self.uncommitted.is_none() {
                let changes = self.recall.store.git.diffs().uncommitted(false)?;
                self.uncommitted = Some(changes.into_iter().map(|change| change.path).collect());
            }
            paths.extend(self.uncommitted.iter().flatten().cloned());
            self.seen = None;
        }
        Ok(paths)
    }

    fn differs_from_tip(&mut self, path: &str) -> Result<bool> {
        self.see(path)?;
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
        self.see(path)?;
        if !self.matched.contains_key(path) {
            let matches = self.locator.at_path(path)?;
            self.matched.insert(path.to_owned(), matches.into_iter().map(|(id, _)| id).collect());
        }
        Ok(self.matched[path].contains(&id))
    }
}
