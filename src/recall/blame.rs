//! The commit behind each line. `git blame` walks all of the history, so its answer is kept for as
//! long as no commit touches the file.

use miette::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Places;
use super::growth::commits_since;
use crate::model::{Oid, Target};
use crate::store::Memos;

#[derive(Serialize, Deserialize)]
struct Blamed {
    tip: Oid,
    /// A hash of the file's text.
    text: u64,
    ignored_commits: Vec<Oid>,
    commits: Vec<Option<Oid>>,
}

impl Places<'_> {
    /// The commit that last changed each of a target's lines, given its file's text at this
    /// revision. A line that is not committed has none, and nor has any line of an untracked file.
    pub fn blame(&self, target: &Target, text: &[u8]) -> Result<Vec<Option<Oid>>> {
        let repo = &self.recall.store.git;
        let (Some(tip), Some(blob)) =
            (self.recall.tip(), self.recall.revision.committed_blob(&target.path)?)
        else {
            return Ok(Vec::new());
        };
        let name = format!("blame of {target}");
        let text = xxh3_64(text);
        let ignored_commits = self.recall.ignored_commits()?;
        // A merge that is under way has lines of its own to blame, and more history may yet be fetched.
        let is_settled = repo.graph().is_history_plain()? && !repo.refs().is_merging();
        let fits = |known: &Blamed| {
            known.text == text
                && known.ignored_commits == ignored_commits
                && self.has_had_since(known.tip, tip, &target.path, blob).unwrap_or(false)
        };
        if is_settled && let Some(known) = self.recall.store.memo(&name, fits)? {
            return Ok(known.commits);
        }
        let revision = if self.recall.revision.state.is_work_tree { None } else { Some(tip) };
        let commits = repo.diffs().blame(revision, target)?;
        let blamed = Blamed { tip, text, ignored_commits, commits };
        if is_settled {
            let memos = Memos::default();
            memos.add(name, &blamed);
            self.recall.store.save_memos(&memos);
        }
        Ok(blamed.commits)
    }

    /// Whether a path has had one blob in each first parent from an earlier commit to the tip.
    /// Blame passes all of a file to the first parent that has it unchanged.
    fn has_had_since(&self, earlier: Oid, tip: Oid, path: &str, blob: Oid) -> Result<bool> {
        let objects = self.recall.store.git.objects();
        let Some(since) = commits_since(&self.recall.store.git, earlier, tip)? else {
            return Ok(false);
        };
        for commit in since.into_iter().map(|(commit, _)| commit).chain([earlier]) {
            if objects.blob_at(objects.tree_of(commit)?, path)? != Some(blob) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
