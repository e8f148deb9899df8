//! The commit that changed or removed an anchor's lines.
//!
//! It bisects first parents, so it reads a few versions of a file however long its history is.

mod bisection;
mod blobs;
mod change;
mod removal;

use miette::Result;

use crate::git::Repo;
use crate::model::Oid;
use bisection::Bisection;
use blobs::{Blobs, Test};
pub(super) use change::Wording;

/// How many moves between files are followed.
const MOST_MOVES: usize = 8;

/// What happened to an anchor's lines.
pub(super) struct Trail {
    /// `None` if no commit did it, or if this clone lacks the history.
    pub commit: Option<Oid>,
    /// The file that last had them, then others to which they may have gone.
    pub paths: Vec<String>,
}

/// Serves any number of anchors at one tip.
pub(super) struct Culprits<'a> {
    repo: &'a Repo,
    tip: Oid,
    bisection: Bisection<'a>,
    blobs: Blobs<'a>,
}

impl<'a> Culprits<'a> {
    pub fn new(repo: &'a Repo, tip: Oid, enters_merges: bool) -> Self {
        Self { repo, tip, bisection: Bisection::new(repo, enters_merges), blobs: Blobs::new(repo) }
    }

    /// Finds the commit from which a file fails a test, other than by giving its lines to another.
    fn follow(&mut self, made_on: Oid, path: &str, test: &Test) -> Result<Trail> {
        let repo = self.repo;
        let blobs = &self.blobs;
        let passes = |commit, path: &str| blobs.passes(test, blobs.at(commit, path)?);
        let mut trail = Trail { commit: None, paths: vec![path.to_owned()] };
        let mut since = made_on;
        for _ in 0..MOST_MOVES {
            let path = trail.paths[0].clone();
            if !repo.objects().has(since) || passes(self.tip, &path)? || !passes(since, &path)? {
                break;
            }
            let Some(culprit) =
                self.bisection.first_failing(since, self.tip, &|commit| passes(commit, &path))?
            else {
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
                    trail.paths.push(file.path.clone());
                }
            }
            let Some(path) = moved_to else {
                return Ok(Trail { commit: Some(culprit.id), ..trail });
            };
            trail.paths.insert(0, path);
            since = culprit.id;
        }
        Ok(trail)
    }
}
