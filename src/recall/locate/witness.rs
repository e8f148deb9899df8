//! Asks history whether code came over from another file, or only looks like code that once was there.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Locator;
use crate::git::Repo;
use crate::model::Oid;
use crate::model::anchor::blob_hash;
use crate::model::lines::{LineHash, LineHashes, hashes};
use crate::recall::growth::{commits_since, first_where};
use crate::store::{AnchorRef, KeptIn};
use crate::track::similarity::{Share, sample};
use crate::track::thresholds::MOVE_WINDOW;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Answer {
    has_moved: bool,
    /// At the tip, the file has the lines and their own file does not.
    is_done: bool,
}

/// Answers at one tip, by a hash of the question.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Verdicts {
    tip: Option<Oid>,
    answers: BTreeMap<u64, Answer>,
}

/// What is asked: whether these lines of an anchor's file went to another.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    pub from: &'a AnchorRef,
    pub to: &'a str,
    pub lines: &'a [LineHash],
    /// The one file is said to have become the other.
    pub is_whole_file: bool,
}

pub(super) struct Witness<'a> {
    pub locator: &'a Locator<'a>,
    /// The file that the code is in now.
    path: &'a str,
    earlier: Verdicts,
    /// The commits since the earlier verdicts, once they have been looked for.
    since: Option<Option<Vec<(Oid, i64)>>>,
    answers: BTreeMap<u64, Answer>,
    /// This clone lacked something that the current question needed.
    is_in_doubt: bool,
    /// The lines had arrived, under some name of the file, by the first commit that was searched.
    began_too_late: bool,
    /// The current question also looks at uncommitted renames.
    pub asks_work_tree: bool,
    /// Some answer depends on other files of the work tree, so nothing made from it may be kept.
    pub has_asked_work_tree: bool,
    blobs: HashMap<(Oid, String), Option<Oid>>,
    lines: HashMap<Oid, Option<HashSet<LineHash>>>,
}

impl<'a> Witness<'a> {
    pub fn new(locator: &'a Locator<'a>, path: &'a str, earlier: Verdicts) -> Self {
        Self {
            locator,
            path,
            earlier,
            since: None,
            answers: BTreeMap::new(),
            is_in_doubt: false,
            began_too_late: false,
            asks_work_tree: false,
            has_asked_work_tree: false,
            blobs: HashMap::default(),
            lines: HashMap::default(),
        }
    }

    /// The answers to keep, and whether they are news.
    pub fn finish(self) -> (Verdicts, bool) {
        let tip = self.locator.revision.state.tip;
        let is_news = !self.answers.is_empty()
            && (tip != self.earlier.tip || self.answers != self.earlier.answers);
        (Verdicts { tip, answers: self.answers }, is_news)
    }

    pub fn repo(&self) -> &'a Repo {
        self.locator.revision.repo()
    }

    /// Whether these lines of an anchor's file were moved into this one.
    pub fn saw_move(&mut self, from: &AnchorRef, lines: Vec<LineHash>) -> Result<bool> {
        self.saw(from, lines, false)
    }

    /// Whether an anchor's file, with which this one shares these lines, became this one.
    pub fn saw_rename(&mut self, from: &AnchorRef, lines: Vec<LineHash>) -> Result<bool> {
        self.saw(from, lines, true)
    }

    /// Where a shallow or partial clone cannot tell, content alone has decided.
    fn saw(
        &mut self,
        from: &AnchorRef,
        mut lines: Vec<LineHash>,
        is_whole_file: bool,
    ) -> Result<bool> {
        lines.retain(|line| line.is_telling());
        let lines = LineHashes(sample(lines, usize::MAX));
        let Some(tip) = self.locator.revision.state.tip else { return Ok(true) };
        if lines.is_empty() {
            return Ok(true);
        }
        let it = Move { from, to: self.path, lines: &lines, is_whole_file };
        self.is_in_doubt = false;
        let Answer { mut has_moved, is_done } = self.committed_answer(it, &lines, tip)?;
        if has_moved && !is_done && self.may_hinge_on_uncommitted_renames(it, tip)? {
            (self.asks_work_tree, self.has_asked_work_tree) = (true, true);
            has_moved = self.search(it, tip)?;
            self.asks_work_tree = false;
        }
        Ok(has_moved || self.is_in_doubt)
    }

    fn committed_answer(&mut self, it: Move<'_>, lines: &LineHashes, tip: Oid) -> Result<Answer> {
        let Move { from, is_whole_file, .. } = it;
        let whole = [u8::from(is_whole_file)];
        let parts = [from.link.id.as_bytes(), from.path.as_bytes(), &whole, &lines.to_bytes()];
        let question = xxh3_64(&parts.concat());
        if let Some(answer) = self.earlier_answer(question, from, lines, tip)? {
            self.answers.insert(question, answer);
            return Ok(answer);
        }
        let has_moved = self.search(it, tip)?;
        let answer = Answer { has_moved, is_done: self.is_done_at(tip, from, lines)? };
        if !self.is_in_doubt && self.repo().remotes().is_complete()? {
            self.answers.insert(question, answer);
        }
        Ok(answer)
    }

    /// A block that is cut from a file which keeps its name is spared a look at the whole work tree.
    fn may_hinge_on_uncommitted_renames(&mut self, it: Move<'_>, tip: Oid) -> Result<bool> {
        Ok(self.locator.revision.state.is_work_tree
            && (self.locator.file_version(&it.from.path)? == 0
                || self.blob_at(tip, &it.from.path)?.is_none()))
    }

    /// The search takes it that every commit beyond the tip has the move behind it. So an answer
    /// holds at a later tip if each commit since does.
    fn earlier_answer(
        &mut self,
        question: u64,
        from: &AnchorRef,
        lines: &[LineHash],
        tip: Oid,
    ) -> Result<Option<Answer>> {
        let (Some(&answer), Some(then)) = (self.earlier.answers.get(&question), self.earlier.tip)
        else {
            return Ok(None);
        };
        if self.since.is_none() {
            self.since = Some(commits_since(self.repo(), then, tip)?);
        }
        let Some(commits) = self.since.clone().flatten() else { return Ok(None) };
        for (commit, time) in commits {
            if !answer.is_done
                || time < from.link.order.time
                || !self.is_still_done_at(commit, then, from, lines)?
            {
                return Ok(None);
            }
        }
        Ok(Some(answer))
    }

    fn is_done_at(&mut self, commit: Oid, from: &AnchorRef, lines: &[LineHash]) -> Result<bool> {
        Ok(self.has(commit, self.path, lines)? && !self.has(commit, &from.path, lines)?)
    }

    /// As that, given that it was done at an earlier commit. Only files that differ are read.
    fn is_still_done_at(
        &mut self,
        commit: Oid,
        earlier: Oid,
        from: &AnchorRef,
        lines: &[LineHash],
    ) -> Result<bool> {
        for (path, had_them) in [(self.path, true), (from.path.as_str(), false)] {
            let blob = self.blob_at(commit, path)?;
            if blob != self.blob_at(earlier, path)? && self.has(commit, path, lines)? != had_them {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn search(&mut self, it: Move<'_>, tip: Oid) -> Result<bool> {
        if self.had_them_already(it)? {
            return Ok(false);
        }
        let (repo, link) = (self.repo(), &it.from.link);
        let first_parents = &self.locator.first_parents;
        // The date is a guess that spares a walk of all side branches. A wrong clock puts it too late.
        let chain = first_parents
            .until(repo, tip, |id, time| id == link.commit || time < link.order.time)?;
        self.began_too_late = false;
        let has_moved = self.came_over(it, &chain)?;
        if !self.began_too_late || !repo.graph().is_ancestor(link.commit, chain[0])? {
            return Ok(has_moved);
        }
        self.came_over(it, &first_parents.since(repo, tip, link.commit)?)
    }

    /// What a file had when the anchor was made is a twin of that code, and not that code.
    fn had_them_already(&mut self, it: Move<'_>) -> Result<bool> {
        let decided = it.from.link.commit;
        Ok(self.repo().objects().has(decided) && self.has(decided, it.to, it.lines)?)
    }

    /// Whether a chain of first parents, oldest first, shows the move.
    pub fn came_over(&mut self, it: Move<'_>, chain: &[Oid]) -> Result<bool> {
        let Move { from, to, lines, .. } = it;
        if self.had_them_already(it)? {
            return Ok(false);
        }
        self.began_too_late |= self.has(chain[0], to, lines)?;
        let gained = first_where(chain.len(), |at| self.has(chain[at], to, lines))?;
        if gained == 0 {
            return Ok(self.repo().objects().commit(chain[0])?.parents.is_empty()
                || from.link.kept_in == KeptIn::File);
        }
        if self.was_taken_from_somewhere(it, chain, gained)? {
            return Ok(!self.is_a_twin(it, chain, gained)?);
        }
        // It may have been deleted and restored since. Its own file lost it only the once.
        let lost = first_where(chain.len(), |at| Ok(!self.has(chain[at], &from.path, lines)?))?;
        Ok((1..chain.len()).contains(&lost)
            && !self.has(chain[lost - 1], to, lines)?
            && self.has(chain[lost], to, lines)?
            && !self.is_a_twin(it, chain, lost)?)
    }

    /// Whether the commit at which the file gained the lines took them out of another file.
    /// An index beyond the chain stands for the work tree.
    fn was_taken_from_somewhere(
        &mut self,
        it: Move<'_>,
        chain: &[Oid],
        gained: usize,
    ) -> Result<bool> {
        let Move { from, to, lines, .. } = it;
        let repo = self.repo();
        let left = match chain.get(gained) {
            Some(&commit) => self.share_at(commit, &from.path, lines)?,
            None => Share::default(),
        };
        for &before in chain[..gained].iter().rev().take(MOVE_WINDOW) {
            let share = self.share_at(before, &from.path, lines)?;
            if share.is_nearly_all() || share.shared > left.shared {
                return Ok(true);
            }
        }
        // It may have come by way of a third file, or within a branch that was then merged.
        let Some(&commit) = chain.get(gained) else { return Ok(false) };
        let commit = repo.objects().commit(commit)?;
        let before = chain[gained - 1];
        for file in
            repo.diffs().tree_changes(Some(repo.objects().tree_of(before)?), Some(commit.tree))?
        {
            if file.path != to
                && self.share_in(file.old, lines)?.is_nearly_all()
                && !self.share_in(file.new, lines)?.is_nearly_all()
                && (file.new.is_some() || !self.went_along(it, chain, gained, &file.path)?)
            {
                return Ok(true);
            }
        }
        Ok(commit.parents.len() > 1 && !repo.graph().is_ancestor(from.link.commit, before)?)
    }

    pub fn has(&mut self, commit: Oid, path: &str, lines: &[LineHash]) -> Result<bool> {
        Ok(self.share_at(commit, path, lines)?.is_nearly_all())
    }

    fn share_at(&mut self, commit: Oid, path: &str, lines: &[LineHash]) -> Result<Share> {
        let blob = self.blob_at(commit, path)?;
        self.share_in(blob, lines)
    }

    pub fn blob_at(&mut self, commit: Oid, path: &str) -> Result<Option<Oid>> {
        let key = (commit, path.to_owned());
        if !self.blobs.contains_key(&key) {
            let objects = self.repo().objects();
            self.blobs.insert(key.clone(), objects.blob_at(objects.tree_of(commit)?, path)?);
        }
        Ok(self.blobs[&key])
    }

    pub fn share_in(&mut self, blob: Option<Oid>, lines: &[LineHash]) -> Result<Share> {
        let Some(blob) = blob else { return Ok(Share::default()) };
        if !self.lines.contains_key(&blob) {
            let text = self.repo().objects().local_text(blob)?;
            let own = text.map(|text| hashes(&text).into_iter().chain([blob_hash(blob)]).collect());
            self.lines.insert(blob, own);
        }
        let Some(own) = &self.lines[&blob] else {
            self.is_in_doubt = true;
            return Ok(Share::default());
        };
        Ok(Share::of(lines.iter().copied(), |line| own.contains(&line)))
    }
}
