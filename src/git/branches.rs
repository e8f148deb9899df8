//! The branch that is being worked on, and the one that work is merged into.

use miette::Result;

use super::Refs;
use crate::model::Oid;
use crate::os::files;

impl Refs<'_> {
    /// The short name of the branch that is checked out.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(self.symbolic_target("HEAD")?.as_deref().and_then(short_branch))
    }

    /// The branch that is checked out, or being rebased.
    pub fn working_branch(&self) -> Result<Option<String>> {
        if let Some(branch) = self.branch()? {
            return Ok(Some(branch));
        }
        let Some(state) = self.rebase_state() else { return Ok(None) };
        Ok(files::read_text(&state.join("head-name"))?.and_then(|name| short_branch(name.trim())))
    }

    pub fn is_rebasing(&self) -> bool {
        self.rebase_state().is_some()
    }

    pub fn is_merging(&self) -> bool {
        self.repo.git_dir.join("MERGE_HEAD").exists()
    }

    fn rebase_state(&self) -> Option<std::path::PathBuf> {
        let (merge, apply) =
            (self.repo.git_dir.join("rebase-merge"), self.repo.git_dir.join("rebase-apply"));
        // `git am` uses the second folder too.
        if merge.is_dir() { Some(merge) } else { apply.join("rebasing").exists().then_some(apply) }
    }

    /// The short name of the branch that work is merged into, and its tip: the remote's, or the
    /// local one if that is ahead.
    pub fn default_branch(&self) -> Result<Option<(String, Oid)>> {
        let remote = self.repo.remotes().code_remote();
        for name in self.default_branch_names(remote.as_deref())? {
            let theirs = remote
                .as_ref()
                .map(|remote| self.read_ref(&format!("refs/remotes/{remote}/{name}")));
            let tip = match (
                theirs.transpose()?.flatten(),
                self.read_ref(&format!("refs/heads/{name}"))?,
            ) {
                (Some(theirs), Some(ours)) if self.repo.graph().is_ancestor(theirs, ours)? => {
                    Some(ours)
                }
                (theirs, ours) => theirs.or(ours),
            };
            if let Some(tip) = tip {
                return Ok(Some((name, tip)));
            }
        }
        Ok(None)
    }

    /// The names that a remote's default branch may have, likeliest first.
    pub fn default_branch_names(&self, remote: Option<&str>) -> Result<Vec<String>> {
        let mut named = None;
        if let Some(remote) = remote
            && let Some(target) = self.symbolic_target(&format!("refs/remotes/{remote}/HEAD"))?
            && let Some(name) = target.strip_prefix(&format!("refs/remotes/{remote}/"))
        {
            // It still names the old branch after the remote has renamed it and a fetch has pruned.
            if self.read_ref(&target)?.is_some() {
                return Ok(vec![name.to_owned()]);
            }
            named = Some(name.to_owned());
        }
        let usual = ["main", "master", "trunk"].map(str::to_owned);
        let configured = self.repo.config().get("init.defaultBranch");
        Ok(configured.into_iter().chain(usual).chain(named).collect())
    }

    /// Whether a tag, a remote's branch, or a branch other than the current one has a commit.
    pub fn is_shared(&self, commit: Oid) -> Result<bool> {
        let contains = format!("--contains={commit}");
        let places = ["refs/heads", "refs/remotes", "refs/tags"];
        let args = [&["for-each-ref", "--format=%(refname)", &contains][..], &places].concat();
        let own = self.branch()?.map(|branch| format!("refs/heads/{branch}"));
        Ok(self.repo.run(&args)?.lines().any(|name| Some(name) != own.as_deref()))
    }

    /// Where `tip` left the default branch.
    pub fn branch_base(&self, tip: Oid) -> Result<Option<Oid>> {
        let Some((_, default)) = self.default_branch()? else { return Ok(None) };
        if default == tip {
            return Ok(Some(tip));
        }
        self.repo.graph().merge_base(default, tip)
    }

    /// A repository with no default branch has no other to compare with, so any branch counts.
    pub fn is_on_default_branch(&self) -> Result<bool> {
        let Some((name, tip)) = self.default_branch()? else { return Ok(true) };
        // CI checks branches out by commit.
        Ok(self.branch()?.map_or(self.head()? == Some(tip), |branch| branch == name))
    }
}

fn short_branch(name: &str) -> Option<String> {
    name.strip_prefix("refs/heads/").map(str::to_owned)
}
