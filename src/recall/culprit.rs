//! The commit that changed or removed an anchor's lines.
//!
//! It bisects first parents, so it reads a few versions of a file however long its history is.

use foldhash::{HashMap, HashSet};
use miette::Result;

use crate::git::Repo;
use crate::model::lines::{self, LineHash};
use crate::model::{Anchor, Oid};
use crate::track::similarity::telling;

/// How many moves between files are followed.
const MOST_MOVES: usize = 8;
/// How far into a merged branch the commit is looked for. Beyond that, the merge is named.
const MOST_MERGED: usize = 500;

/// What happened to an anchor's lines.
pub(super) struct Fate {
    /// `None` if no commit did it, or if this clone lacks the history.
    pub commit: Option<Oid>,
    /// The file that last had them, then the others that the commit changed.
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

impl Test {
    fn passes(&self, text: Option<&[u8]>) -> bool {
        let Some(text) = text else { return false };
        match self {
            Self::Intact(spans) => {
                let text = squeezed(text);
                spans.iter().all(|span| memchr::memmem::find(&text, span).is_some())
            }
            Self::HasMore { lines, than } => count_among(lines, text) > *than,
            Self::Exists => true,
        }
    }
}

fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

fn count_among(wanted: &HashSet<LineHash>, text: &[u8]) -> usize {
    let found = lines::hashes(text).into_iter().filter(|line| wanted.contains(line));
    found.collect::<HashSet<_>>().len()
}

/// Serves any number of anchors at one tip.
pub(super) struct Culprits<'a> {
    repo: &'a Repo,
    /// The tip and its first parents, as far back as any anchor has needed.
    chain: Vec<Oid>,
    positions: HashMap<Oid, usize>,
}

impl<'a> Culprits<'a> {
    pub fn new(repo: &'a Repo, tip: Oid) -> Self {
        Self { repo, chain: vec![tip], positions: HashMap::from_iter([(tip, 0)]) }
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

    /// Who removed the last of them.
    pub fn of_removal(&mut self, made_on: Oid, anchor: &Anchor) -> Result<Fate> {
        let spans = anchor.spans.iter().flat_map(|span| span.lines.iter());
        let lines: HashSet<_> = telling(spans).collect();
        if lines.is_empty() {
            return self.follow(made_on, &anchor.path, &Test::Exists);
        }
        // Some common line may still be elsewhere in the file.
        let now = self.repo.objects().file_at(self.chain[0], &anchor.path)?;
        let than = count_among(&lines, &now.unwrap_or_default());
        self.follow(made_on, &anchor.path, &Test::HasMore { lines, than })
    }

    fn follow(&mut self, made_on: Oid, path: &str, test: &Test) -> Result<Fate> {
        let mut fate = Fate { commit: None, paths: vec![path.to_owned()] };
        let Some(mut start) = self.arrival_of(made_on)? else { return Ok(fate) };
        let mut good = made_on;
        for _ in 0..MOST_MOVES {
            let path = fate.paths[0].clone();
            let passes = |commit| self.passes(test, commit, &path);
            if passes(self.chain[0])? || !passes(good)? {
                break;
            }
            let failing = count_while(start + 1, |at| Ok(!passes(self.chain[at])?))?;
            start = failing.saturating_sub(1);
            good = self.within_merge(self.chain[start], made_on, &passes)?;

            let changed = self.repo.diffs().changed_files(&self.repo.objects().commit(good)?)?;
            let old = changed.iter().find(|file| file.path == path).and_then(|file| file.old);
            let mut moved_to = None;
            for file in changed.iter().filter(|file| file.path != path && file.new.is_some()) {
                let has_them = match test {
                    Test::Exists => file.new == old,
                    _ => self.passes(test, good, &file.path)?,
                };
                if has_them && moved_to.is_none() {
                    moved_to = Some(file.path.clone());
                }
                fate.paths.push(file.path.clone());
            }
            match moved_to {
                Some(path) => fate.paths.insert(0, path),
                None => return Ok(Fate { commit: Some(good), ..fate }),
            }
        }
        Ok(fate)
    }

    fn passes(&self, test: &Test, commit: Oid, path: &str) -> Result<bool> {
        Ok(test.passes(self.repo.objects().file_at(commit, path)?.as_deref()))
    }

    /// The commit of a merged branch at which the test starts to fail, or else the given commit.
    fn within_merge(
        &self,
        merge: Oid,
        made_on: Oid,
        passes: &dyn Fn(Oid) -> Result<bool>,
    ) -> Result<Oid> {
        let objects = self.repo.objects();
        let mut later = merge;
        let mut next = objects.commit(merge)?.parents.get(1).copied();
        for _ in 0..MOST_MERGED {
            let Some(commit) = next else { break };
            if passes(commit)? {
                return Ok(later);
            }
            if commit == made_on || self.positions.contains_key(&commit) {
                break;
            }
            later = commit;
            next = objects.commit(commit)?.parents.first().copied();
        }
        Ok(merge)
    }

    /// The position of the oldest first parent that has a commit in its history.
    fn arrival_of(&mut self, commit: Oid) -> Result<Option<usize>> {
        let Some(made) = self.repo.objects().try_commit(commit)? else { return Ok(None) };
        if !self.positions.contains_key(&commit) {
            let last = self.chain[self.chain.len() - 1];
            let is_last = |id, time| id == commit || time < made.committed;
            for (id, _) in self.repo.graph().first_parents(last, is_last)?.into_iter().skip(1) {
                self.positions.insert(id, self.chain.len());
                self.chain.push(id);
            }
        }
        if let Some(&position) = self.positions.get(&commit) {
            return Ok(Some(position));
        }
        let has_it = |at: usize| self.repo.graph().is_ancestor(commit, self.chain[at]);
        Ok(count_while(self.chain.len(), has_it)?.checked_sub(1))
    }
}

/// How many of the numbers below `end` pass, given that those which do come first.
fn count_while(end: usize, passes: impl Fn(usize) -> Result<bool>) -> Result<usize> {
    let mut doubtful = 0..end;
    while !doubtful.is_empty() {
        let middle = doubtful.start.midpoint(doubtful.end);
        if passes(middle)? {
            doubtful.start = middle + 1;
        } else {
            doubtful.end = middle;
        }
    }
    Ok(doubtful.start)
}
