//! Questions about places: some lines, files or folders, or the lines that a change touches.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use miette::{Diagnostic, Result};
use thiserror::Error;

use super::{Filter, Recall};
use crate::model::target::is_within;
use crate::model::{Decision, FileChange, Id, LineRange, Match, MatchState, Oid, Target};

#[derive(Debug, Error, Diagnostic)]
pub enum RecallError {
    #[error("{path} is not in {place}")]
    #[diagnostic(help(
        "paths start at the current folder; `--rev REV` asks about an older version"
    ))]
    NoFile { path: String, place: String },
}

/// The matches in one file.
pub(super) type Matched = Vec<(Id, Match)>;

impl Recall<'_> {
    /// The decisions on some places, in the order of their bearing. Each has all its matches in
    /// those files.
    pub fn why(&self, targets: &[Target], filter: &Filter) -> Result<Vec<Decision>> {
        let mut files = BTreeMap::<String, Vec<Option<LineRange>>>::new();
        for target in targets {
            files.entry(target.path.clone()).or_default().push(target.lines);
        }
        let mut found = Vec::new();
        for (path, ranges) in files {
            let Some(text) = self.text(&path)? else {
                found.extend(self.in_folder(&path)?);
                continue;
            };
            let (length, is_opaque) = (crate::model::lines::count(&text), text.is_empty());
            for &lines in ranges.iter().filter(|_| !is_opaque) {
                Target { path: path.clone(), lines }.check_lines(length)?;
            }
            let wanted = |at: &Match| {
                ranges
                    .iter()
                    .any(|range| range.is_none_or(|range| is_opaque || range.overlaps(at.lines())))
            };
            found.push(having(self.cache.reading(|| self.matches(&path, &text))?, wanted));
        }
        self.collect(found, filter)
    }

    /// Every match in every file.
    pub fn every_match(&self) -> Result<IndexMap<Id, Vec<Match>>> {
        Ok(self.by_record(self.in_folder("")?))
    }

    /// One decision, with its matches in the files that it was made on.
    pub fn located(&self, id: Id) -> Result<Decision> {
        const MOST_FILES: usize = 32;
        let mut decision = self.decision(id)?;
        let stored = self.anchors(id)?.into_iter().flat_map(|(_, anchors)| anchors);
        let anchors = stored
            .chain(self.waiting(id).into_iter().flat_map(|pending| pending.anchors().to_vec()));
        for path in anchors
            .map(|anchor| anchor.path)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .take(MOST_FILES)
        {
            let matches = self.matches_at(&path)?.into_iter().filter(|&(record, _)| record == id);
            decision.matches.extend(matches.map(|(_, at)| at));
        }
        self.store.save_memos(&self.memos);
        Ok(decision)
    }

    fn matches_at(&self, path: &str) -> Result<Vec<(Id, Match)>> {
        self.text(path)?
            .map_or_else(|| self.matches_without_file(path), |text| self.matches(path, &text))
    }

    /// The decisions on the lines that some changes edit or delete, and on their files as a whole.
    /// The matches are in the files as they were before.
    pub fn touched(&self, changes: &[FileChange], filter: &Filter) -> Result<Vec<Decision>> {
        let found = self.for_each(changes, |recall, change| {
            let is_touched = |at: &Match| {
                let lines = at.lines().indexes();
                let inside = |hunk: &crate::model::lines::Hunk| {
                    lines.start < hunk.old.end && hunk.old.start < lines.end
                };
                change.hunks.iter().any(inside) || (at.state == MatchState::File && at.start == 1)
            };
            let mut before = recall.matches(change.old_path(), &change.old)?;
            before.retain(|(id, _)| recall.waiting(*id).is_none_or(|pending| pending.attached));
            Ok([having(before, is_touched), recall.pending_matches(&change.path, &change.new)]
                .concat())
        })?;
        self.collect(found, filter)
    }

    /// The decisions behind the change from `base` to this revision: those on the lines that it
    /// touches, then those that it brings. Each has its status here.
    pub fn touched_since(&self, base: Option<Oid>, filter: &Filter) -> Result<Vec<Decision>> {
        let (repo, Some(tip)) = (&self.store.git, self.tip) else { return Ok(Vec::new()) };
        let mut decisions = Vec::new();
        if base.is_some() {
            for then in Recall::at(self.store, base)?
                .touched(&repo.diffs().changes_between(base, tip)?, filter)?
            {
                let now = self.counted(then.id)?.filter(|now| filter.admits(now));
                decisions.extend(now.map(|now| Decision { matches: then.matches, ..now }));
            }
        }
        let mut brought =
            self.on_commits(&repo.graph().difference(base.as_slice(), &[tip])?.gained, filter)?;
        brought.retain(|new| !decisions.iter().any(|old| old.id == new.id));
        decisions.extend(brought);
        Ok(decisions)
    }

    /// A file's text at this revision; empty if it is binary or too large.
    pub fn text(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.tip {
            _ if self.working => self.store.git.work_tree().work_file(path),
            Some(tip) => self.store.git.objects().file_at(tip, path),
            None => Ok(None),
        }
    }

    /// A number that changes whenever a file does, had without reading it; `None` if there is no such file.
    pub(super) fn version(&self, path: &str) -> Result<Option<u128>> {
        if let Some(&known) = self.versions.borrow().get(path) {
            return Ok(known);
        }
        let version = self.read_version(path)?;
        self.versions.borrow_mut().insert(path.to_owned(), version);
        Ok(version)
    }

    fn read_version(&self, path: &str) -> Result<Option<u128>> {
        let repo = &self.store.git;
        if self.working {
            let file =
                repo.work_dir()?.join(path).symlink_metadata().ok().filter(|file| !file.is_dir());
            let age = |file: &std::fs::Metadata| {
                file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()
            };
            return Ok(file.map(|file| {
                age(&file).unwrap_or_default().as_nanos() << 32 ^ u128::from(file.len())
            }));
        }
        let blob = self
            .tip
            .map(|tip| repo.objects().blob_at(repo.objects().tree_of(tip)?, path))
            .transpose()?
            .flatten();
        Ok(blob.map(|blob| xxhash_rust::xxh3::xxh3_128(blob.as_bytes())))
    }

    fn by_record(&self, files: Vec<Matched>) -> IndexMap<Id, Vec<Match>> {
        let mut found = IndexMap::<Id, Vec<Match>>::new();
        for (id, at) in files.into_iter().flatten() {
            let known = found.entry(id).or_default();
            if at.state != MatchState::File || !known.contains(&at) {
                known.push(at);
            }
        }
        self.store.save_memos(&self.memos);
        found
    }

    /// The decisions that have these matches, file by file.
    pub(super) fn collect(&self, files: Vec<Matched>, filter: &Filter) -> Result<Vec<Decision>> {
        let mut found = self.by_record(files);
        let mut decisions = self.listed(found.keys().copied(), filter)?;
        for decision in &mut decisions {
            decision.matches = std::mem::take(&mut found[&decision.id]);
        }
        Decision::sort_by_bearing(&mut decisions);
        Ok(decisions)
    }

    /// All that is anchored in a folder, or to a file that has been deleted.
    fn in_folder(&self, folder: &str) -> Result<Vec<Matched>> {
        let repo = &self.store.git;
        let mut anchored = self.cache.paths_under(folder)?;
        let waiting = self
            .pending
            .iter()
            .flat_map(|pending| pending.anchors())
            .map(|anchor| anchor.path.clone());
        anchored.extend(waiting.filter(|path| is_within(path, folder)));
        let tree = self
            .tip
            .filter(|_| !self.working)
            .map(|tip| repo.objects().entry(repo.objects().tree_of(tip)?, folder))
            .transpose()?
            .flatten();
        let exists = tree.is_some() || (self.working && repo.work_dir()?.join(folder).is_dir());
        let mut paths = match tree {
            _ if self.cache.last_link()? == 0 => Vec::new(),
            Some(tree) => repo
                .objects()
                .files(tree.id)?
                .into_iter()
                .map(|(name, _)| format!("{folder}/{name}").trim_start_matches('/').to_owned())
                .collect(),
            None if exists => repo.work_tree().work_files(folder)?,
            None => Vec::new(),
        };
        paths.extend(anchored.into_iter().chain([folder.to_owned()]));
        paths.sort();
        paths.dedup();
        let found = self.for_each(&paths, |recall, path| recall.matches_at(path))?;
        if exists || found.iter().flatten().any(|(_, at)| is_within(&at.path, folder)) {
            return Ok(found);
        }
        let place = self
            .tip
            .filter(|_| !self.working)
            .map_or("the work tree".into(), |tip| format!("commit {}", tip.short()));
        Err(RecallError::NoFile { path: folder.to_owned(), place }.into())
    }
}

/// All the matches of each record that has a wanted one.
pub(super) fn having(mut matches: Matched, wanted: impl Fn(&Match) -> bool) -> Matched {
    let ids: foldhash::HashSet<_> =
        matches.iter().filter(|(_, at)| wanted(at)).map(|&(id, _)| id).collect();
    matches.retain(|(id, _)| ids.contains(id));
    matches
}
