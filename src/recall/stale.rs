//! Decisions in force whose lines have changed or gone.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::Serialize;

use super::culprit::Culprits;
use super::locate::Locator;
use super::revision::{Revision, State};
use super::{Filter, Recall};
use crate::model::lines::{self, LineHash};
use crate::model::target::is_within;
use crate::model::{Anchor, Decision, Id, Kind, LineRange, Match, MatchState, Oid};
use crate::store::{Memos, Store};
use crate::track::similarity::{Share, total_weight};
use crate::track::thresholds::CONVINCING;

/// How many of a decision's anchors, or of a commit's files, are looked into.
const MOST_FILES: usize = 32;
/// Of the commits that changed a decision's files, the latest among this many is named.
const MOST_SUSPECTS: usize = 3;

#[derive(Debug, Serialize)]
pub struct Stale {
    /// With all its matches, or with where its lines were.
    #[serde(flatten)]
    pub decision: Decision,
    /// The commit that did it. `None` for an uncommitted edit, or if the history does not show it.
    pub changed_by: Option<Oid>,
}

impl Recall<'_> {
    /// Those at or under a path: the changed ones, then those that are gone. A broad decision
    /// loses lines all the time, so it is listed only once they are all gone, unless `with_broad`.
    pub fn stale(&self, path: &str, kind: Option<Kind>, with_broad: bool) -> Result<Vec<Stale>> {
        let mut matches = self.every_match()?;
        let mut found = Vec::new();
        for mut decision in self.all(&Filter { kind, ..Filter::default() })? {
            decision.matches = matches.swap_remove(&decision.id).unwrap_or_default();
            if decision.matches.is_empty() {
                decision.matches = self.former_places(decision.id)?;
            }
            let is_gone = decision.is_gone();
            let is_stale = |at: &Match| {
                let is_changed = at.state == MatchState::Changed && (at.narrow || with_broad);
                (is_gone || is_changed) && is_within(&at.path, path)
            };
            if decision.matches.iter().any(is_stale) {
                found.push(decision);
            }
        }
        found.sort_by_key(Decision::is_gone);
        let commits = self.changed_by(&found)?;
        let stale = |(decision, changed_by)| Stale { decision, changed_by };
        Ok(found.into_iter().zip(commits).map(stale).collect())
    }

    /// For each decision, the commit that made its matches `changed` or `gone`.
    pub fn changed_by(&self, decisions: &[Decision]) -> Result<Vec<Option<Oid>>> {
        let Some(tip) = self.tip() else { return Ok(vec![None; decisions.len()]) };
        let repo = &self.store.git;
        let mut culprits = Culprits::new(repo, tip, true);
        let mut commits = Vec::new();
        for decision in decisions {
            let mut suspects = Vec::new();
            let mut anchors = self.anchors_in_use(decision.id)?;
            anchors.sort_by_key(|(_, anchor)| {
                let is_changed =
                    |at: &Match| at.state == MatchState::Changed && at.path == anchor.path;
                !decision.matches.iter().any(is_changed)
            });
            for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
                if suspects.len() == MOST_SUSPECTS {
                    break;
                }
                let fate = if decision.is_gone() {
                    culprits.of_removal(*made_on, anchor)?
                } else {
                    culprits.of_change(*made_on, anchor)?
                };
                if let Some(commit) = fate.commit {
                    suspects.push((repo.objects().commit(commit)?.committed, commit));
                }
            }
            commits.push(suspects.into_iter().max().map(|(_, commit)| commit));
        }
        Ok(commits)
    }

    /// Those of the decisions whose code is all gone, and has not just moved.
    pub fn gone(&self, decisions: &[Decision]) -> Result<HashSet<Id>> {
        let Some(tip) = self.tip() else { return Ok(HashSet::default()) };
        let known = self.store.memo::<(Oid, Leads)>(LEADS, |(then, _)| *then == tip)?;
        let mut search = Survivors {
            recall: self,
            locator: Locator::new(&self.revision, false),
            culprits: Culprits::new(&self.store.git, tip, false),
            lines: HashMap::default(),
            matched: HashMap::default(),
            uncommitted: None,
            leads: known.map(|(_, leads)| leads).unwrap_or_default(),
        };
        let known = search.leads.len();
        let mut gone = HashSet::default();
        for decision in decisions {
            if self.revision.waiting(decision.id).is_none() && search.is_gone(decision.id)? {
                gone.insert(decision.id);
            }
        }
        search.locator.save();
        if search.leads.len() > known && self.store.git.remotes().is_complete()? {
            let memos = Memos::default();
            memos.add(LEADS.to_owned(), &(tip, search.leads));
            self.store.save_memos(&memos);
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

    /// Whether a decision has been confirmed since an earlier revision, and is unchanged after that.
    pub fn is_confirmed_since(&self, before: &Recall<'_>, id: Id) -> Result<bool> {
        let latest = |recall: &Recall<'_>| -> Result<_> {
            Ok(recall.revision.confirmations(id)?.pop().map(|(confirmation, _)| confirmation))
        };
        if latest(self)? <= latest(before)? {
            return Ok(false);
        }
        let matches = self.located(id)?.matches;
        let is_intact = |at: &Match| matches!(at.state, MatchState::Exact | MatchState::File);
        Ok(!matches.is_empty() && matches.iter().all(is_intact))
    }

    /// The narrow decisions that stay in force though the commit at HEAD changes their lines.
    ///
    /// A commit hook asks this after catching up, so a commit of many files gets no answer.
    pub fn changed_by_head(store: &Store) -> Result<Vec<Decision>> {
        let repo = &store.git;
        let Some(head) = repo.refs().head()? else { return Ok(Vec::new()) };
        let commit = repo.objects().commit(head)?;
        let cache = store.cache()?;
        let &[parent] = &commit.parents[..] else { return Ok(Vec::new()) };
        if !cache.has_links()? {
            return Ok(Vec::new());
        }
        let files = repo.diffs().changed_files(&commit)?;
        if files.len() > MOST_FILES || files.iter().all(|file| file.old.is_none()) {
            return Ok(Vec::new());
        }
        let changes = repo.diffs().each_change(&commit, files)?.collect::<Result<Vec<_>>>()?;
        if changes.iter().all(|change| change.removed().is_empty()) {
            return Ok(Vec::new());
        }
        let after = Recall::open(store, Some(head))?;
        let reachable = after.revision.state.reachable.clone().without(cache, head)?;
        let state = State { tip: Some(parent), reachable, ..after.revision.state.clone() };
        let before = Recall { store, revision: Revision::new(store, state)? };
        let filter = Filter { kind: Some(Kind::Decision), ..Filter::default() };
        let touched = before.altered_by(&changes, None, &filter)?;
        let mut found = Vec::new();
        for then in &touched.decisions {
            if then.matches.iter().any(|at| at.narrow && at.state.is_on_lines() && touched.has(at))
            {
                let now = after.decision(then.id)?;
                if now.status.in_force() && !now.commits.contains(&head) {
                    found.push(now);
                }
            }
        }
        Ok(found)
    }

    /// A decision's anchors with their commits, less those that count for nothing.
    fn anchors_in_use(&self, id: Id) -> Result<Vec<(Oid, Anchor)>> {
        let mut all = Vec::new();
        for (commit, anchors) in self.anchors(id)? {
            let counts =
                |anchor: &Anchor| anchor.given || !self.revision.is_generated(&anchor.path);
            all.extend(anchors.into_iter().filter(counts).map(|anchor| (commit, anchor)));
        }
        Ok(all)
    }

    /// Where a decision's lines were when it was made.
    fn former_places(&self, id: Id) -> Result<Vec<Match>> {
        let place = |(_, anchor): (Oid, Anchor)| {
            let first = anchor.targets().remove(0).lines;
            let LineRange { start, end } = first.unwrap_or(LineRange { start: 1, end: 1 });
            let Anchor { path, given, .. } = anchor;
            Match { path, start, end, state: MatchState::Gone, given, narrow: false }
        };
        Ok(self.anchors_in_use(id)?.into_iter().map(place).collect())
    }
}

/// At one tip, by a hash of some anchors: the files to which their lines may have gone, and whether
/// commits account for all that is missing.
type Leads = BTreeMap<Id, (BTreeSet<String>, bool)>;
const LEADS: &str = "leads to code that is gone";

/// Looks for any of a decision's code, in the cheapest places first.
struct Survivors<'a> {
    recall: &'a Recall<'a>,
    locator: Locator<'a>,
    culprits: Culprits<'a>,
    /// By path: the file's lines, and the decisions that have a match in it.
    lines: HashMap<String, HashSet<LineHash>>,
    matched: HashMap<String, HashSet<Id>>,
    leads: Leads,
    uncommitted: Option<Vec<String>>,
}

impl Survivors<'_> {
    fn is_gone(&mut self, id: Id) -> Result<bool> {
        let anchors = self.recall.anchors_in_use(id)?;
        if anchors.is_empty() {
            return Ok(false);
        }
        for (_, anchor) in &anchors {
            if self.has_enough_of(anchor)? {
                return Ok(false);
            }
        }
        for (_, anchor) in &anchors {
            if self.has_match(id, &anchor.path)? {
                return Ok(false);
            }
        }
        let (mut paths, is_explained) = self.leads(&anchors)?;
        if !is_explained && self.recall.revision.state.is_work_tree {
            if self.uncommitted.is_none() {
                let changes = self.recall.store.git.diffs().uncommitted(false)?;
                self.uncommitted = Some(changes.into_iter().map(|change| change.path).collect());
            }
            paths.extend(self.uncommitted.iter().flatten().cloned());
        }
        for path in paths {
            if self.has_match(id, &path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn leads(&mut self, anchors: &[(Oid, Anchor)]) -> Result<(BTreeSet<String>, bool)> {
        let key = Id::of(&serde_json::to_vec(anchors).expect("anchors are plain data"));
        if !self.leads.contains_key(&key) {
            let mut paths = BTreeSet::new();
            let mut is_explained = true;
            for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
                let fate = self.culprits.of_removal(*made_on, anchor)?;
                is_explained &= fate.commit.is_some();
                paths.extend(fate.paths);
            }
            self.leads.insert(key, (paths, is_explained));
        }
        Ok(self.leads[&key].clone())
    }

    /// Whether an anchor's own file has too many of its lines for chance, which spares following them.
    fn has_enough_of(&mut self, anchor: &Anchor) -> Result<bool> {
        if !self.lines.contains_key(&anchor.path) {
            let text = self.recall.text(&anchor.path)?.unwrap_or_default();
            self.lines.insert(anchor.path.clone(), lines::hashes(&text).into_iter().collect());
        }
        let file = &self.lines[&anchor.path];
        let own =
            anchor.spans.iter().flat_map(|span| span.lines.iter()).chain(anchor.sample.iter());
        let own: Vec<_> = own.copied().filter(|line| line.is_telling()).collect();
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
