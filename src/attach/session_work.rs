//! Places a record that arrives after its code: what a session wrote may be committed by now.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::passages::{self, Clues, Passage, Tier};
use super::record::{Place, as_committed, record, record_on};
use super::written::{self, Watched, Written};
use crate::model::lines::LineHash;
use crate::model::target::is_within;
use crate::model::{LineRange, Oid, Record, Status, Target, lines};
use crate::store::Store;
use crate::text::distinctive;
use crate::track::similarity::telling;

/// The most commits that are looked through.
const MAX_COMMITS: usize = 100;
/// How far a quoted line of older code is followed, short of a blank line.
const QUOTED_LINES: usize = 8;

/// For each file, the lines that were written in it.
pub type WrittenLines = HashMap<String, HashSet<LineHash>>;

/// What a session has written.
pub struct SessionWork {
    /// The uncommitted ones first, and then the newest.
    pub passages: Vec<Passage>,
    /// For each passage, the commit that holds it.
    holders: Vec<Option<Oid>>,
    /// All the commits made on any local branch since it began.
    pub commits: Vec<Oid>,
}

/// Where a model says that a record belongs. It may be wrong.
#[derive(Debug, Default)]
pub struct Pointer {
    pub targets: Vec<Target>,
    /// A line of code, or a symbol.
    pub code: String,
}

impl SessionWork {
    /// `turns` are the names under which its lines were noted, and `since` is when it began.
    pub fn read(store: &Store, turns: &[String], since: i64) -> Result<Self> {
        let repo = &store.git;
        let written = Written::noted(store, turns)?;
        let is_own = |path: &str, line| written.has(path, line);
        let uncommitted = written::uncommitted(store, &Watched::Everything)?;
        let mut passages = passages::passages(&uncommitted, is_own);
        let mut holders = vec![None; passages.len()];

        let mut tips: Vec<_> =
            repo.refs().refs_under("refs/heads/")?.into_iter().map(|(_, tip)| tip).collect();
        tips.extend(repo.refs().head()?);
        let mut commits = Vec::new();
        repo.graph().walk_since(&tips, since, |commit, time| {
            if time >= since {
                commits.push(commit);
            }
            commits.len() < MAX_COMMITS
        })?;
        for &commit in &commits {
            passages.extend(passages::passages(&repo.diffs().changes(commit)?, is_own));
            holders.resize(passages.len(), Some(commit));
        }
        Ok(Self { passages, holders, commits })
    }

    /// Of a session that is over: the lines that it wrote, by file, in those of HEAD's commits that
    /// were made within some seconds. Its commits are only those that have such lines.
    pub fn read_past(store: &Store, written: &WrittenLines, times: Range<i64>) -> Result<Self> {
        let repo = &store.git;
        let mut candidates = Vec::new();
        if let Some(head) = repo.refs().head()?.filter(|_| !written.is_empty()) {
            repo.graph().walk_since(&[head], times.start, |commit, time| {
                if times.contains(&time) {
                    candidates.push(commit);
                }
                true
            })?;
        }
        let boundary = repo.objects().shallow_boundary()?;
        // A line belongs to the first commit that has it. Whoever adds it again later is someone else.
        let mut awaited = written.clone();
        let mut work = Self { passages: Vec::new(), holders: Vec::new(), commits: Vec::new() };
        for id in candidates.into_iter().rev().filter(|id| !boundary.contains(id)) {
            let commit = repo.objects().commit(id)?;
            let diffs = repo.diffs();
            let mut files = diffs.changed_files(&commit)?;
            files.retain(|file| written.contains_key(&file.path));
            let changes = diffs.each_change(&commit, files)?.collect::<Result<Vec<_>>>()?;
            let is_own =
                |path: &str, line| awaited.get(path).is_some_and(|own| own.contains(&line));
            let mut found = passages::passages(&changes, is_own);
            found.retain(|passage| {
                let lines = lines::hashes(passage.text.as_bytes());
                !passage.is_deletion() && lines.iter().any(|line| line.is_telling())
            });
            for passage in &found {
                let own = awaited.entry(passage.path.clone()).or_default();
                for line in telling(&lines::hashes(passage.text.as_bytes())) {
                    own.remove(&line);
                }
            }
            if !found.is_empty() {
                work.passages.extend(found);
                work.holders.resize(work.passages.len(), Some(id));
                work.commits.push(id);
            }
        }
        Ok(work)
    }

    /// For work from [`SessionWork::read_past`] that has a commit. Today's files say nothing of it,
    /// so a record that fits no passage goes on the first commit, with no lines.
    pub fn place_in_past(&self, late: &Record, pointer: &Pointer) -> (Oid, Vec<Target>) {
        let named = self.named(pointer);
        let chosen = match self.quoted(&named, &pointer.code) {
            Some(at) => vec![at],
            None => self.bearing_on(late, &named, pointer),
        };
        self.past_place_of(chosen, self.commits[0])
    }

    /// The same for a record that a rule captured. It goes on what was written in the same
    /// exchange, or failing that on code that has its terms.
    pub fn place_captured_in_past(
        &self,
        record: &Record,
        terms: &[String],
        exchange: &WrittenLines,
    ) -> (Oid, Vec<Target>) {
        let is_own = |passage: &Passage| {
            let Some(written) = exchange.get(&passage.path) else { return false };
            telling(&lines::hashes(passage.text.as_bytes())).any(|line| written.contains(&line))
        };
        let own: Vec<_> =
            (0..self.passages.len()).filter(|&at| is_own(&self.passages[at])).collect();
        let clues = Clues::of(record);
        let mut chosen = self.choose_among(&own, |candidates| clues.best(candidates));
        if chosen.is_empty() {
            chosen = self.choose_among(&own, passages::only_change);
        }
        if chosen.is_empty() && own.iter().all(|&at| self.passages[at].tier != Tier::Code) {
            let has_terms = |&at: &usize| {
                self.passages[at].tier == Tier::Code
                    && distinctive::uses(terms, &self.passages[at].text)
            };
            let naming: Vec<_> = (0..self.passages.len()).filter(has_terms).collect();
            chosen = self.choose_among(&naming, |candidates| clues.best(candidates));
        }
        let first = own.first().and_then(|&at| self.holders[at]);
        self.past_place_of(chosen, first.unwrap_or(self.commits[0]))
    }

    fn choose_among(
        &self,
        among: &[usize],
        choose: impl Fn(&[Passage]) -> Vec<usize>,
    ) -> Vec<usize> {
        let candidates: Vec<_> = among.iter().map(|&at| self.passages[at].clone()).collect();
        choose(&candidates).into_iter().map(|at| among[at]).collect()
    }

    fn past_place_of(&self, chosen: Vec<usize>, otherwise: Oid) -> (Oid, Vec<Target>) {
        let Some(commit) = chosen.first().and_then(|&at| self.holders[at]) else {
            return (otherwise, Vec::new());
        };
        let held = chosen.into_iter().filter(|&at| self.holders[at] == Some(commit));
        (commit, held.map(|at| self.passages[at].target()).collect())
    }

    /// Stores the record on the code that it quotes, or else on the passages that bear on it.
    pub fn record(&self, store: &Store, late: Record, pointer: &Pointer) -> Result<()> {
        let (commit, targets) = self.place(store, &late, pointer)?;
        let place = if targets.is_empty() { Place::Nowhere } else { Place::At(targets) };
        match commit {
            Some(commit) => record_on(store, vec![(late, commit, place)], &|| ()).map(drop),
            None => record(store, late, place).map(drop),
        }
    }

    fn place(
        &self,
        store: &Store,
        late: &Record,
        pointer: &Pointer,
    ) -> Result<(Option<Oid>, Vec<Target>)> {
        let named = self.named(pointer);
        if let Some(at) = self.quoted(&named, &pointer.code) {
            return Ok(self.place_of(store, &[at]));
        }
        let mut targets = Vec::from_iter(quoted_in_work_tree(store, pointer)?);
        if targets.is_empty() {
            let best = self.bearing_on(late, &named, pointer);
            if !best.is_empty() {
                return Ok(self.place_of(store, &best));
            }
        }
        // A model's line numbers are the least to be trusted.
        if targets.is_empty() {
            targets.extend(pointer.targets.iter().filter(|it| are_real_lines(store, it)).cloned());
        }
        // With nothing of the session's left to commit, the next commit would be other work.
        let head = store.git.refs().head()?;
        let commit = self.holders.first().copied().flatten().filter(|&last| Some(last) == head);
        if commit.is_some() {
            targets = as_committed(store, targets).unwrap_or_default();
        }
        Ok((commit, targets))
    }

    /// The passages in the files that are pointed at, or all if none is.
    fn named(&self, pointer: &Pointer) -> Vec<usize> {
        let is_named = |passage: &Passage| {
            pointer.targets.is_empty()
                || pointer.targets.iter().any(|target| is_within(&passage.path, &target.path))
        };
        (0..self.passages.len()).filter(|&at| is_named(&self.passages[at])).collect()
    }

    fn bearing_on(&self, late: &Record, named: &[usize], pointer: &Pointer) -> Vec<usize> {
        // What was only discussed led to none of the session's lines.
        if late.status == Status::Proposed {
            return Vec::new();
        }
        let candidates: Vec<_> = named.iter().map(|&at| self.passages[at].clone()).collect();
        let mut best = Clues::of(late).best(&candidates);
        if best.is_empty() && !pointer.targets.is_empty() {
            best = passages::only_change(&candidates);
        }
        best.into_iter().map(|at| named[at]).collect()
    }

    fn quoted(&self, among: &[usize], code: &str) -> Option<usize> {
        let ranked = among.iter().filter_map(|&at| {
            let passage = &self.passages[at];
            let (_, depth) = passages::find_quoted(&passage.text, code)?;
            Some((passage.is_deletion(), passage.tier, depth, at))
        });
        ranked.min().map(|(.., at)| at)
    }

    /// The first passage's commit, and those of the passages that it holds.
    fn place_of(&self, store: &Store, chosen: &[usize]) -> (Option<Oid>, Vec<Target>) {
        let commit = self.holders[chosen[0]];
        let held = chosen.iter().filter(|&&at| self.holders[at] == commit);
        let mut targets: Vec<_> = held.map(|&at| self.passages[at].target()).collect();
        // A deletion has no lines, and its file may be gone too.
        let is_there = |path: &str| store.git.work_dir().is_ok_and(|top| top.join(path).is_file());
        targets.retain(|target| target.lines.is_some() || is_there(&target.path));
        targets.dedup();
        (commit, targets)
    }
}

/// The code that is pointed at, where the session did not write it: it chose to keep it.
fn quoted_in_work_tree(store: &Store, pointer: &Pointer) -> Result<Option<Target>> {
    for target in &pointer.targets {
        let Some(text) = store.git.work_tree().work_file(&target.path)? else { continue };
        let text = String::from_utf8_lossy(&text);
        if let Some((first, _)) = passages::find_quoted(&text, &pointer.code) {
            let paragraph = text.lines().skip(first).take_while(|line| !line.trim().is_empty());
            let lines = first..first + paragraph.take(QUOTED_LINES).count();
            let lines = Some(LineRange::from_indexes(lines));
            return Ok(Some(Target { path: target.path.clone(), lines }));
        }
    }
    Ok(None)
}

fn are_real_lines(store: &Store, target: &Target) -> bool {
    let Ok(Some(text)) = store.git.work_tree().work_file(&target.path) else { return false };
    target.lines.is_some_and(|lines| lines.indexes().len() <= passages::MAX_LINES)
        && target.check_lines(lines::count(&text)).is_ok()
}
