//! The commit that changed or removed an anchor's lines.
//!
//! It bisects first parents, so it reads a few versions of a file however long its history is.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::growth::first_where;
use crate::git::{Commit, IsAncestor, Repo};
use crate::model::lines::{self, LineHash};
use crate::model::{Anchor, LineRange, Oid, Target};
use crate::track::similarity::telling;
use crate::track::{FileDiff, Label, Labels, Version, step};

/// How many moves between files are followed, and how many edits before a removal.
const MOST_MOVES: usize = 8;
const MOST_EDITS: usize = 32;

/// What happened to an anchor's lines.
pub(super) struct Fate {
    /// `None` if no commit did it, or if this clone lacks the history.
    pub commit: Option<Oid>,
    /// The file that last had them, then others to which they may have gone.
    pub paths: Vec<String>,
}

/// Tells the versions of a file from before the event from those after it.
enum Test {
    /// Each span is whole, whitespace aside.
    Intact(Vec<Vec<u8>>),
    /// It has more of these lines than the tip does.
    HasMore {
        lines: HashSet<LineHash>,
        than: usize,
    },
    Exists,
}

/// Versions of files, each read and hashed once however many anchors are held against it.
struct Blobs<'a> {
    repo: &'a Repo,
    lines: RefCell<HashMap<Oid, HashSet<LineHash>>>,
}

impl Blobs<'_> {
    fn at(&self, commit: Oid, path: &str) -> Result<Option<Oid>> {
        self.repo.objects().blob_at(self.repo.objects().tree_of(commit)?, path)
    }

    /// How many of some lines a file has. A partial clone fetches nothing for this.
    fn count_among(&self, wanted: &HashSet<LineHash>, blob: Option<Oid>) -> Result<usize> {
        let Some(blob) = blob else { return Ok(0) };
        let mut known = self.lines.borrow_mut();
        if let Entry::Vacant(unread) = known.entry(blob) {
            let text = self.repo.objects().local_text(blob)?.unwrap_or_default();
            unread.insert(lines::hashes(&text).into_iter().collect());
        }
        Ok(wanted.intersection(&known[&blob]).count())
    }

    fn passes(&self, test: &Test, blob: Option<Oid>) -> Result<bool> {
        let Some(id) = blob else { return Ok(false) };
        Ok(match test {
            Test::Intact(spans) => {
                let text = squeezed(&self.repo.objects().local_text(id)?.unwrap_or_default());
                spans.iter().all(|span| memchr::memmem::find(&text, span).is_some())
            }
            Test::HasMore { lines, than } => self.count_among(lines, blob)? > *than,
            Test::Exists => true,
        })
    }
}

fn telling_lines(anchor: &Anchor) -> HashSet<LineHash> {
    telling(anchor.spans.iter().flat_map(|span| span.lines.iter())).collect()
}

fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

/// Some lines of a file as it is now, to be found in another version.
#[derive(Clone, Copy)]
pub(super) struct Wording<'a> {
    pub text: &'a [u8],
    /// The index of the first, which tells them from others that read the same.
    pub near: usize,
}

impl Wording<'_> {
    fn position_in(self, file: &[LineHash]) -> Option<Range<usize>> {
        let wanted = lines::hashes(self.text);
        let starts = (0..file.len()).filter(|&start| file[start..].starts_with(&wanted));
        let start = starts.min_by_key(|start| start.abs_diff(self.near))?;
        (!wanted.is_empty()).then_some(start..start + wanted.len())
    }
}

/// Serves any number of anchors at one tip.
pub(super) struct Culprits<'a> {
    repo: &'a Repo,
    tip: Oid,
    /// False if the merge that brought a commit will do in its place, which is cheaper.
    enters_merges: bool,
    /// By their newest commits.
    chains: HashMap<Oid, Chain>,
    /// Made when first needed, since most questions need none.
    is_ancestor: Option<IsAncestor<'a>>,
    blobs: Rc<Blobs<'a>>,
}

impl<'a> Culprits<'a> {
    pub fn new(repo: &'a Repo, tip: Oid, enters_merges: bool) -> Self {
        let blobs = Rc::new(Blobs { repo, lines: RefCell::default() });
        Self { repo, tip, enters_merges, chains: HashMap::default(), is_ancestor: None, blobs }
    }

    /// Who first edited the lines of an anchor that was made on a commit.
    pub fn of_change(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Fate> {
        let objects = self.repo.objects();
        let then = anchor.blob.map(|blob| objects.local_text(blob)).transpose()?.flatten();
        let Some(then) = then else { return self.of_removal(made_on, anchor) };
        let then = lines::list(&then);
        let spans = anchor.spans.iter().filter_map(|span| then.get(span.indexes()));
        let test = Test::Intact(spans.map(|span| squeezed(&span.concat())).collect());
        self.follow(made_on, &anchor.path, &test)
    }

    /// Who first edited or deleted the lines on either side of some that an anchor's file had.
    pub fn of_change_beside(
        &mut self,
        made_on: Oid,
        anchor: &Anchor,
        wording: Wording<'_>,
    ) -> Result<Option<Oid>> {
        let Some(blob) = anchor.blob else { return Ok(None) };
        let then = self.repo.objects().local_text(blob)?.unwrap_or_default();
        let hashes = lines::hashes(&then);
        let Some(own) = wording.position_in(&hashes) else { return Ok(None) };
        let start = (0..own.start).rfind(|&line| hashes[line].is_telling()).unwrap_or(0);
        let last = (own.end..hashes.len()).find(|&line| hashes[line].is_telling());
        let end = last.map_or(hashes.len(), |line| line + 1);
        let test = Test::Intact(vec![squeezed(&lines::list(&then)[start..end].concat())]);
        Ok(self.follow(made_on, &anchor.path, &test)?.commit)
    }

    /// Who wrote some of the tip's lines anew after `since`, though they read as they did then:
    /// they were deleted and put back, or brought from another file.
    ///
    /// No bisection finds that, since both its ends have the lines. It is rare, so blame is asked.
    pub fn of_rewriting(
        &self,
        since: Oid,
        path: &str,
        wording: Wording<'_>,
    ) -> Result<Option<Oid>> {
        // Blame would fetch in a partial clone, and name the boundary of a shallow one.
        if !self.repo.remotes().is_complete()? || !self.repo.objects().has(since) {
            return Ok(None);
        }
        let text = self.repo.objects().file_at(self.tip, path)?.unwrap_or_default();
        let Some(own) = wording.position_in(&lines::hashes(&text)) else { return Ok(None) };
        let target = Target { path: path.to_owned(), lines: Some(LineRange::from_indexes(own)) };
        let mut writers = self.repo.diffs().blame(Some(self.tip), &target)?;
        writers.dedup();
        for writer in writers.into_iter().flatten() {
            if !self.repo.graph().is_ancestor(writer, since)? {
                return Ok(Some(writer));
            }
        }
        Ok(None)
    }

    /// Whether the tip's version of a file has these lines, whitespace aside.
    pub fn is_committed(&self, path: &str, lines: &[u8]) -> Result<bool> {
        self.blobs.passes(&Test::Intact(vec![squeezed(lines)]), self.blobs.at(self.tip, path)?)
    }

    /// Who made some of the tip's lines what they are, if that was after `since` and in this file.
    /// At `since`, the file was called `former_path`.
    pub fn of_wording(
        &mut self,
        since: Oid,
        former_path: &str,
        path: &str,
        lines: &[u8],
    ) -> Result<Option<Oid>> {
        let blobs = self.blobs.clone();
        let test = Test::Intact(vec![squeezed(lines)]);
        let lacks_them = |commit| Ok(!blobs.passes(&test, blobs.at(commit, path)?)?);
        if !self.repo.objects().has(since) || !lacks_them(since)? {
            return Ok(None);
        }
        let Some(writer) = self.first_failing(since, &lacks_them)? else { return Ok(None) };
        let Some(&parent) = writer.parents.first() else { return Ok(None) };
        if blobs.at(parent, path)?.is_some() {
            return Ok(Some(writer.id));
        }
        // A commit that brought the whole file may only have renamed it.
        if !blobs.passes(&test, blobs.at(parent, former_path)?)? {
            return Ok(None);
        }
        let mut before_rename = Culprits::new(self.repo, parent, self.enters_merges);
        before_rename.of_wording(since, former_path, former_path, lines)
    }

    /// Who removed or edited the last of an anchor's lines.
    pub fn of_removal(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Fate> {
        self.of_losing(made_on, &anchor.path, telling_lines(anchor))
    }

    /// As [`Culprits::of_removal`], but goes on with lines that were only edited.
    pub fn of_last_removal(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Option<Oid>> {
        let mut lines = telling_lines(anchor);
        let mut path = anchor.path.clone();
        let mut found = None;
        for _ in 0..MOST_EDITS {
            let mut fate = self.of_losing(found.unwrap_or(made_on), &path, lines.clone())?;
            let Some(commit) = fate.commit else { break };
            found = Some(commit);
            path = fate.paths.swap_remove(0);
            lines = self.edited_by(commit, &path, &lines)?;
            if lines.is_empty() {
                break;
            }
        }
        Ok(found)
    }

    fn of_losing(&mut self, since: Oid, path: &str, lines: HashSet<LineHash>) -> Result<Fate> {
        if lines.is_empty() {
            return self.follow(since, path, &Test::Exists);
        }
        // Some common line may still be elsewhere in the file.
        let than = self.blobs.count_among(&lines, self.blobs.at(self.tip, path)?)?;
        self.follow(since, path, &Test::HasMore { lines, than })
    }

    /// The lines that a commit made of some lines of a file by editing them.
    fn edited_by(
        &self,
        commit: Oid,
        path: &str,
        lines: &HashSet<LineHash>,
    ) -> Result<HashSet<LineHash>> {
        let objects = self.repo.objects();
        let text = |commit: Option<Oid>| -> Result<Vec<u8>> {
            let blob = commit.map(|commit| self.blobs.at(commit, path)).transpose()?.flatten();
            Ok(blob.map(|blob| objects.local_text(blob)).transpose()?.flatten().unwrap_or_default())
        };
        let old = text(objects.commit(commit)?.parents.first().copied())?;
        let new = text(Some(commit))?;
        let old = Version::new(&old);
        let new = old.sibling(&new);
        let own = (0..old.hashes.len()).filter(|&line| lines.contains(&old.hashes[line]));
        let mut labels = [Labels::default()];
        labels[0].add(own.map(|line| (line, Label::new(0))));
        step(&mut labels, &[FileDiff::new(&old, &new)]);
        let edited = labels[0].iter().filter(|(_, label)| !label.evidence.is_exact());
        Ok(edited.map(|(line, _)| new.hashes[line]).filter(|line| line.is_telling()).collect())
    }

    fn follow(&mut self, made_on: Oid, path: &str, test: &Test) -> Result<Fate> {
        let repo = self.repo;
        let blobs = self.blobs.clone();
        let passes = |commit, path: &str| blobs.passes(test, blobs.at(commit, path)?);
        let mut fate = Fate { commit: None, paths: vec![path.to_owned()] };
        let mut since = made_on;
        for _ in 0..MOST_MOVES {
            let path = fate.paths[0].clone();
            if !repo.objects().has(since) || passes(self.tip, &path)? || !passes(since, &path)? {
                break;
            }
            let Some(culprit) = self.first_failing(since, &|commit| passes(commit, &path))? else {
                break;
            };
            let before = culprit.parents.first().map(|&parent| repo.objects().tree_of(parent));
            let changed = repo.diffs().tree_changes(before.transpose()?, Some(culprit.tree))?;
            let old = changed.iter().find(|file| file.path == path).and_then(|file| file.old);
            let mut moved_to = None;
            for file in changed.iter().filter(|file| file.path != path && file.new.is_some()) {
                let has_gained_them = match test {
                    Test::Exists => file.new == old,
                    _ => blobs.passes(test, file.new)? && !blobs.passes(test, file.old)?,
                };
                if has_gained_them {
                    moved_to = Some(file.path.clone());
                    break;
                }
                // Lines may have been edited on their way, and a whole file too.
                let may_have_some = match test {
                    Test::HasMore { lines, .. } => blobs.count_among(lines, file.new)? > 0,
                    _ => file.old.is_none(),
                };
                if may_have_some {
                    fate.paths.push(file.path.clone());
                }
            }
            let Some(path) = moved_to else { return Ok(Fate { commit: Some(culprit.id), ..fate }) };
            fate.paths.insert(0, path);
            since = culprit.id;
        }
        Ok(fate)
    }

    /// The commit after `since` from which a test fails, given that it does at the tip.
    fn first_failing(
        &mut self,
        since: Oid,
        passes: &dyn Fn(Oid) -> Result<bool>,
    ) -> Result<Option<Commit>> {
        let mut found = None;
        let mut tip = self.tip;
        loop {
            let chain = self.chains.entry(tip).or_insert_with(|| Chain::new(tip));
            let is_ancestor = self.is_ancestor.get_or_insert_with(|| self.repo.graph().ancestry());
            let length = chain.count_after(self.repo, is_ancestor, since)?;
            let oldest_first = |at: usize| chain.commits[length - 1 - at];
            let failing = first_where(length, |at| Ok(!passes(oldest_first(at))?))?;
            if failing == length {
                return Ok(found);
            }
            let commit = self.repo.objects().commit(oldest_first(failing))?;
            match commit.parents.get(1) {
                Some(&merged) if self.enters_merges => tip = merged,
                _ => return Ok(Some(commit)),
            }
            found = Some(commit);
        }
    }
}

/// A commit and its first parents, as far back as has been needed.
struct Chain {
    commits: Vec<Oid>,
    /// For a commit, how many of those have it in their history.
    counts: HashMap<Oid, usize>,
}

impl Chain {
    fn new(tip: Oid) -> Self {
        Self { commits: vec![tip], counts: HashMap::from_iter([(tip, 1)]) }
    }

    fn count_after(
        &mut self,
        repo: &Repo,
        is_ancestor: &mut IsAncestor<'_>,
        commit: Oid,
    ) -> Result<usize> {
        if !self.counts.contains_key(&commit) {
            let made = repo.objects().commit(commit)?.committed;
            let last = self.commits[self.commits.len() - 1];
            let is_last = |id, time| id == commit || time < made;
            for (id, _) in repo.graph().first_parents(last, is_last)?.into_iter().skip(1) {
                self.commits.push(id);
                self.counts.insert(id, self.commits.len());
            }
        }
        if !self.counts.contains_key(&commit) {
            let lacks_it = |at: usize| Ok(!is_ancestor(commit, self.commits[at])?);
            let count = first_where(self.commits.len(), lacks_it)?;
            self.counts.insert(commit, count);
        }
        Ok(self.counts[&commit])
    }
}
