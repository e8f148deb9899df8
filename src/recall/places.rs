//! Questions about places: some lines, files or folders.

use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use miette::{Diagnostic, Result};
use thiserror::Error;

use super::locate::{Locator, Matched};
use super::{Filter, Places};
use crate::model::target::is_within;
use crate::model::{Decision, Id, LineRange, Match, MatchState, Target, lines};

#[derive(Debug, Error, Diagnostic)]
pub enum RecallError {
    #[error("{path} is not in {place}")]
    #[diagnostic(help(
        "write PATH, PATH:12 or PATH:12-20, from the current folder; `why --rev REV` asks about an older version"
    ))]
    NoFile { path: String, place: String },
}

impl Places<'_> {
    /// The decisions on some places, in the order of their bearing. Each has all its matches in
    /// those files.
    pub fn why(&self, targets: &[Target], filter: &Filter) -> Result<Vec<Decision>> {
        let mut files = BTreeMap::<String, Vec<Option<LineRange>>>::new();
        for target in targets {
            files.entry(target.path.clone()).or_default().push(target.lines);
        }
        let locator = Locator::new(&self.recall.revision, filter.all);
        let mut found = Vec::new();
        for (path, ranges) in files {
            let Some(text) = self.recall.text(&path)? else {
                found.extend(self.in_folder(&locator, &path)?);
                continue;
            };
            if !text.is_empty() {
                for &range in &ranges {
                    Target { path: path.clone(), lines: range }.check_lines(lines::count(&text))?;
                }
            }
            let is_asked = |at: &Match| {
                text.is_empty()
                    || ranges.iter().any(|range| range.is_none_or(|it| it.overlaps(at.lines())))
            };
            let matches = self.recall.revision.cache.reading(|| locator.in_file(&path, &text))?;
            found.push(having(matches, is_asked));
        }
        locator.save();
        self.decisions_with(found, filter)
    }

    /// In an answer about lines, keeps decisions on a whole file or folder only while the answer
    /// is short, a file's before a folder's. Returns how many it takes out.
    pub fn thin_out_wide_ones(
        &self,
        targets: &[Target],
        decisions: &mut Vec<Decision>,
    ) -> Result<usize> {
        const SHORT_ANSWER: usize = 3;
        if decisions.len() <= SHORT_ANSWER || targets.iter().any(|target| target.lines.is_none()) {
            return Ok(0);
        }
        let is_on_asked_lines = |at: &Match| {
            let is_asked = |target: &Target| {
                target.path == at.path && target.lines.is_some_and(|it| it.overlaps(at.lines()))
            };
            at.state != MatchState::File && targets.iter().any(is_asked)
        };
        let mut wide = Vec::new();
        for decision in decisions.extract_if(.., |it| !it.matches.iter().any(is_on_asked_lines)) {
            let paths = self.recall.revision.anchored_paths(decision.id)?;
            wide.push((targets.iter().any(|target| paths.contains(&target.path)), decision));
        }
        wide.sort_by_key(|(names_the_file, _)| !names_the_file);
        let left_out = wide.split_off(wide.len().min(SHORT_ANSWER.saturating_sub(decisions.len())));
        decisions.extend(wide.into_iter().map(|(_, decision)| decision));
        Ok(left_out.len())
    }

    /// Every match in every file, and for a record with none, where its lines were.
    pub fn every_match(&self) -> Result<IndexMap<Id, Vec<Match>>> {
        let locator = Locator::new(&self.recall.revision, true);
        let found = self.in_folder(&locator, "")?;
        locator.save();
        let mut found = by_record(found);
        self.recall.revision.cache.reading(|| {
            found
                .iter_mut()
                .try_for_each(|(&id, matches)| self.recall.revision.mark_narrow(id, matches))
        })?;
        Ok(found)
    }

    /// Where a record holds in the work tree, for a confirmation or a successor to take over. A
    /// folder is one match. Places where it deleted code count only if it has no lines.
    pub fn to_hand_on(&self, id: Id) -> Result<Vec<Match>> {
        let revision = &self.recall.revision;
        // Following all the other records too made a first `confirm` take minutes on git/git.
        let locator = Locator::new(revision, false).for_records(HashSet::from_iter([id]));
        let clues = revision.cache.reading(|| locator.clues_to(id))?;
        let paths = self.paths_under("", self.files_under("")?.unwrap_or_default())?;
        let found = locator.for_each(&paths, |locator, path| {
            if locator.may_lead_to(&clues, path)? { locator.at_path(path) } else { Ok(Vec::new()) }
        })?;
        locator.save();
        let found = by_record(found).swap_remove(&id).unwrap_or_default();
        let (mut matches, wholes): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|at| at.state.is_on_lines());
        let has_lines = !matches.is_empty();
        for at in wholes {
            let length = self.recall.text(&at.path)?.map_or(0, |text| lines::count(&text));
            let is_deletion = at.lines().indexes().len() < length;
            let is_there = revision.repo().work_dir()?.join(&at.path).symlink_metadata().is_ok();
            let is_in_folder = clues.folders.iter().any(|folder| is_within(&at.path, folder));
            if is_there && !is_in_folder && !(is_deletion && has_lines) {
                matches.push(at);
            }
        }
        for path in clues.folders {
            let state = MatchState::File;
            matches.push(Match { path, start: 1, end: 1, state, given: true, narrow: false });
        }
        Ok(matches)
    }

    /// One decision, with its matches in the files that it was made on, or with where its code was.
    pub fn located(&self, id: Id) -> Result<Decision> {
        const MOST_FILES: usize = 32;
        let mut decision = self.recall.decision(id)?;
        let locator = Locator::new(&self.recall.revision, false);
        for path in self.recall.revision.anchored_paths(id)?.iter().take(MOST_FILES) {
            let matches = locator.at_path(path)?.into_iter().filter(|&(record, _)| record == id);
            decision.matches.extend(matches.map(|(_, at)| at));
        }
        locator.save();
        self.recall.revision.mark_narrow(id, &mut decision.matches)?;
        if decision.matches.is_empty() {
            self.recall.staleness().mark_gone(std::slice::from_mut(&mut decision))?;
        }
        Ok(decision)
    }

    /// The decisions that have these matches, in the order of their bearing.
    pub(super) fn decisions_with(
        &self,
        files: Vec<Matched>,
        filter: &Filter,
    ) -> Result<Vec<Decision>> {
        let mut found = by_record(files);
        let mut decisions = self.recall.revision.cache.reading(|| {
            let mut decisions = self.recall.lists().listed(found.keys().copied(), filter)?;
            for decision in &mut decisions {
                decision.matches = std::mem::take(&mut found[&decision.id]);
                self.recall.revision.mark_narrow(decision.id, &mut decision.matches)?;
            }
            Ok(decisions)
        })?;
        Decision::sort_by_bearing(&mut decisions);
        Ok(decisions)
    }

    /// All that is anchored in a folder, or to a file that has been deleted.
    fn in_folder(&self, locator: &Locator<'_>, folder: &str) -> Result<Vec<Matched>> {
        let files = self.files_under(folder)?;
        let exists = files.is_some();
        let paths = self.paths_under(folder, files.unwrap_or_default())?;
        let found = locator.for_each(&paths, |locator, path| locator.at_path(path))?;
        if exists || found.iter().flatten().any(|(_, at)| is_within(&at.path, folder)) {
            return Ok(found);
        }
        let place = match self.recall.tip() {
            Some(tip) if !self.recall.revision.state.is_work_tree => {
                format!("commit {}", tip.short())
            }
            _ => "the work tree".into(),
        };
        Err(RecallError::NoFile { path: folder.to_owned(), place }.into())
    }

    /// A folder, its files, and the paths in it that decisions were made on, sorted.
    fn paths_under(&self, folder: &str, files: Vec<String>) -> Result<Vec<String>> {
        let mut paths = files;
        paths.extend(self.recall.revision.cache.paths_under(folder)?);
        let waiting =
            self.recall.revision.state.pending.iter().flat_map(|pending| pending.anchors());
        paths.extend(
            waiting.map(|anchor| anchor.path.clone()).filter(|path| is_within(path, folder)),
        );
        paths.push(folder.to_owned());
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The files of a folder that could have an attached decision. `None` if there is no such folder.
    fn files_under(&self, folder: &str) -> Result<Option<Vec<String>>> {
        let repo = &self.recall.store.git;
        let has_links = self.recall.revision.cache.has_links()?;
        if self.recall.revision.state.is_work_tree {
            if !repo.work_dir()?.join(folder).is_dir() {
                return Ok(None);
            }
            return Ok(Some(if has_links {
                repo.work_tree().work_files(folder)?
            } else {
                Vec::new()
            }));
        }
        let Some(tree) = self.recall.revision.tree()? else { return Ok(None) };
        let Some(entry) = repo.objects().entry(tree, folder)? else { return Ok(None) };
        let files = if has_links { repo.objects().files(entry.id)? } else { Vec::new() };
        let path = |(name, _)| format!("{folder}/{name}").trim_start_matches('/').to_owned();
        Ok(Some(files.into_iter().map(path).collect()))
    }
}

/// Each record's matches. Where its lines were is given only for a record that has no other match.
fn by_record(files: Vec<Matched>) -> IndexMap<Id, Vec<Match>> {
    let mut found = IndexMap::<Id, Vec<Match>>::new();
    for (id, at) in files.into_iter().flatten() {
        let known = found.entry(id).or_default();
        if at.state.is_on_lines() || known.last() != Some(&at) {
            known.push(at);
        }
    }
    for matches in found.values_mut() {
        if matches.iter().any(|at| at.state != MatchState::Gone) {
            matches.retain(|at| at.state != MatchState::Gone);
        }
    }
    found
}

/// All the matches of each record that has a wanted one.
pub(super) fn having(mut matches: Matched, is_wanted: impl Fn(&Match) -> bool) -> Matched {
    let ids: HashSet<_> =
        matches.iter().filter(|(_, at)| is_wanted(at)).map(|&(id, _)| id).collect();
    matches.retain(|(id, _)| ids.contains(id));
    matches
}
