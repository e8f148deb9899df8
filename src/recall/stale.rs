//! Decisions in force whose lines have changed or gone.

use foldhash::HashSet;
use indexmap::IndexMap;
use miette::Result;
use serde::Serialize;

use super::culprit::{Culprits, Wording};
use super::revision::{Revision, State};
use super::{Filter, Recall, Staleness};
use crate::model::target::is_within;
use crate::model::{Anchor, Decision, Id, Kind, LineRange, Match, MatchState, Oid, Target, lines};
use crate::store::Store;

/// How many of a decision's anchors, or of a commit's files, are looked into.
pub(super) const MOST_FILES: usize = 32;
/// Of the commits that removed a decision's code, the latest among this many is named.
const MOST_SUSPECTS: usize = 3;

#[derive(Debug, Serialize)]
pub struct Stale {
    /// With all its matches, or with where its lines were.
    #[serde(flatten)]
    pub decision: Decision,
    /// The lines that have changed, or the places from which it is gone. Never empty.
    #[serde(skip)]
    pub places: Vec<Target>,
    /// The commit that did it. `None` for an uncommitted edit, or if the history does not show it.
    pub changed_by: Option<Oid>,
}

impl Staleness<'_> {
    /// Those at or under a path: the changed ones, then those that are gone. A broad decision
    /// loses lines all the time, so it is listed only once they are all gone, unless `with_broad`.
    pub fn stale(&self, path: &str, kind: Option<Kind>, with_broad: bool) -> Result<Vec<Stale>> {
        let is_everything = path.is_empty() && kind.is_none() && !with_broad;
        let mut found = if is_everything {
            self.stale_and_keep_count()?
        } else {
            self.stale_among(self.recall.places().every_match()?, path, kind, with_broad)?
        };
        let Some(tip) = self.recall.tip() else { return Ok(found) };
        let mut culprits = Culprits::new(&self.recall.store.git, tip, true);
        for stale in &mut found {
            stale.changed_by =
                self.culprit(&mut culprits, &stale.decision, &stale.places[0], true)?;
        }
        Ok(found)
    }

    /// As [`Self::stale`], given every match, and without the commits.
    pub(super) fn stale_among(
        &self,
        mut matches: IndexMap<Id, Vec<Match>>,
        path: &str,
        kind: Option<Kind>,
        with_broad: bool,
    ) -> Result<Vec<Stale>> {
        let mut found = Vec::new();
        for mut decision in self.recall.lists().all(&Filter { kind, ..Filter::default() })? {
            decision.matches = matches.swap_remove(&decision.id).unwrap_or_default();
            if decision.matches.is_empty() {
                decision.matches = self.former_places(decision.id)?;
            }
            let is_gone = decision.is_gone();
            let is_stale = |at: &&Match| {
                let is_changed = at.state == MatchState::Changed && (at.narrow || with_broad);
                (is_gone || is_changed) && is_within(&at.path, path)
            };
            let places = Match::joined(decision.matches.iter().filter(is_stale));
            if !places.is_empty() {
                found.push(Stale { decision, places, changed_by: None });
            }
        }
        found.sort_by_key(|stale| stale.decision.is_gone());
        Ok(found)
    }

    /// The commit that changed a decision's lines at a place, or that removed the last of its code.
    pub fn changed_by(&self, decision: &Decision, place: &Target) -> Result<Option<Oid>> {
        let Some(tip) = self.recall.tip() else { return Ok(None) };
        // Broad decisions are on most lines, and blame is too slow to be asked that often.
        let may_blame = decision.is_narrow();
        self.culprit(
            &mut Culprits::new(&self.recall.store.git, tip, true),
            decision,
            place,
            may_blame,
        )
    }

    fn culprit(
        &self,
        culprits: &mut Culprits<'_>,
        decision: &Decision,
        place: &Target,
        may_blame: bool,
    ) -> Result<Option<Oid>> {
        if decision.is_gone() {
            return self.remover(culprits, decision.id);
        }
        let text = self.recall.text(&place.path)?.unwrap_or_default();
        let range = place.lines.map(LineRange::indexes).unwrap_or_default();
        let wording = lines::list(&text).get(range.clone()).unwrap_or_default().concat();
        if !culprits.is_committed(&place.path, &wording)? {
            return Ok(None);
        }
        let mut anchors = self.anchors_in_use(decision.id)?;
        let has_moved = !anchors.iter().any(|(_, anchor)| anchor.path == place.path);
        if !has_moved {
            anchors.retain(|(_, anchor)| anchor.path == place.path);
        }
        // Lines that moved are new to their file, so there it would be the move that is found.
        if !has_moved || !decision.is_narrow() {
            let sources = if has_moved { MOST_FILES } else { 1 };
            for (made_on, anchor) in anchors.iter().take(sources) {
                let writer = culprits.of_wording(*made_on, &anchor.path, &place.path, &wording)?;
                if writer.is_some() {
                    return Ok(writer);
                }
            }
        }
        let Some((made_on, first)) = anchors.first() else { return Ok(None) };
        let wording = Wording { text: &wording, near: range.start };
        // The commit that first edited a broad decision may have nothing to do with these lines.
        if decision.is_narrow() {
            for (made_on, anchor) in anchors.iter().take(MOST_FILES) {
                if let Some(commit) = culprits.of_change(*made_on, anchor)?.commit {
                    return Ok(Some(commit));
                }
            }
        } else if let Some(commit) = culprits.of_change_beside(*made_on, first, wording)? {
            return Ok(Some(commit));
        }
        // An amend or a squash edited the lines, and folded that into the decision's own commit.
        let was_edited = |anchor: &Anchor| anchor.spans.iter().any(|span| span.edited);
        if let Some((own, _)) = anchors.iter().find(|(_, anchor)| was_edited(anchor)) {
            return Ok(Some(*own));
        }
        if !may_blame {
            return Ok(None);
        }
        culprits.of_rewriting(*made_on, &place.path, wording)
    }

    fn remover(&self, culprits: &mut Culprits<'_>, id: Id) -> Result<Option<Oid>> {
        let mut suspects = Vec::new();
        for (made_on, anchor) in self.anchors_in_use(id)?.iter().take(MOST_FILES) {
            if let Some(commit) = culprits.of_last_removal(*made_on, anchor)? {
                suspects.push((self.recall.store.git.objects().commit(commit)?.committed, commit));
            }
            if suspects.len() == MOST_SUSPECTS {
                break;
            }
        }
        Ok(suspects.into_iter().max().map(|(_, commit)| commit))
    }

    /// The lines that a decision was made on in a file, and that the file no longer has.
    pub fn lost_lines(&self, id: Id, path: &str) -> Result<Vec<Vec<u8>>> {
        let anchors = self.anchors_in_use(id)?;
        let Some((_, anchor)) = anchors.iter().find(|(_, anchor)| anchor.path == path) else {
            return Ok(Vec::new());
        };
        let Some(blob) = anchor.blob else { return Ok(Vec::new()) };
        let then = self.recall.store.git.objects().local_text(blob)?.unwrap_or_default();
        let now = self.recall.text(path)?.unwrap_or_default();
        let kept: HashSet<_> = lines::split(&now).map(<[u8]>::trim_ascii).collect();
        let then = lines::list(&then);
        let mut lost = Vec::new();
        for span in &anchor.spans {
            for line in then.get(span.indexes()).unwrap_or_default() {
                if !line.trim_ascii().is_empty() && !kept.contains(line.trim_ascii()) {
                    lost.push(line.to_vec());
                }
            }
        }
        Ok(lost)
    }

    /// Whether a decision has been confirmed since an earlier revision, and is unchanged after that.
    pub fn is_confirmed_since(&self, before: &Recall<'_>, id: Id) -> Result<bool> {
        let latest = |recall: &Recall<'_>| -> Result<_> {
            Ok(recall.revision.confirmations(id)?.pop().map(|(confirmation, _)| confirmation))
        };
        if latest(self.recall)? <= latest(before)? {
            return Ok(false);
        }
        let matches = self.recall.places().located(id)?.matches;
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
        let touched = before.changes().altered_by(&changes, None, &filter)?;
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
    pub(super) fn anchors_in_use(&self, id: Id) -> Result<Vec<(Oid, Anchor)>> {
        let mut all = Vec::new();
        for (commit, anchors) in self.recall.anchors(id)? {
            let counts =
                |anchor: &Anchor| anchor.given || !self.recall.revision.is_generated(&anchor.path);
            all.extend(anchors.into_iter().filter(counts).map(|anchor| (commit, anchor)));
        }
        Ok(all)
    }
}
