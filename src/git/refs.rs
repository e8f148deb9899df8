//! Refs, branches and reflogs.

use std::io::BufRead;
use std::io::Write;
use std::time::{Duration, Instant};

use miette::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::{GitError, OrGit, Refs, from_gix};
use crate::model::Oid;
use crate::os::files::{self, IoContext};
use crate::os::platform;

/// One entry of a reflog.
#[derive(Clone, Debug)]
pub struct Move {
    pub to: Oid,
    pub time: i64,
    pub kind: MoveKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    /// New work, committed here.
    Commit,
    /// An undoing, which git makes without the work tree.
    Revert,
    /// The commit before it, amended.
    Amend,
    /// Old work, committed here again.
    Replay,
    /// To a commit that was already there.
    Jump,
    /// As a jump, by `git reset`, which may leave commits behind.
    Reset,
    /// By a program that does not say what it did, such as jj or plumbing.
    Unknown,
}

impl MoveKind {
    fn of(message: &str) -> Self {
        let (action, detail) = message.split_once(": ").unwrap_or((message, ""));
        let replays =
            ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "cherry-pick"];
        let jumps = [
            "checkout", "merge", "pull", "fetch", "rebase", "clone", "branch", "Branch", "initial",
            "push", "am", "snowball",
        ];
        match action {
            _ if detail.eq_ignore_ascii_case("fast-forward") && !action.starts_with("commit") => {
                Self::Jump
            }
            "commit" | "commit (initial)" | "commit (merge)" => Self::Commit,
            "revert" => Self::Revert,
            "reset" => Self::Reset,
            "commit (amend)" => Self::Amend,
            "am" => Self::Replay,
            _ if replays.iter().any(|word| action.contains(word)) => Self::Replay,
            _ if jumps.contains(&action.split(' ').next().unwrap_or_default()) => Self::Jump,
            _ => Self::Unknown,
        }
    }
}

impl Refs<'_> {
    /// What a ref, given by its full name, points at.
    pub fn read_ref(&self, name: &str) -> Result<Option<Oid>> {
        if self.repo.reftable {
            let id = self.repo.ask(&["rev-parse", "-q", "--verify", "--end-of-options", name]);
            return Ok(id.and_then(|id| id.parse().ok()));
        }
        let mut name = name.to_owned();
        for _ in 0..5 {
            let Ok(valid) = <&gix::refs::FullNameRef>::try_from(name.as_str()) else { break };
            match self.repo.gix.refs.try_find(valid).or_git()?.map(|found| found.target) {
                Some(gix::refs::Target::Object(id)) => return Ok(Some(from_gix(&id))),
                Some(gix::refs::Target::Symbolic(next)) => name = next.to_string(),
                None => break,
            }
        }
        Ok(None)
    }

    /// As [`Refs::read_ref`] for a ref that is not symbolic, where the name could also be short for another.
    pub fn read_exact_ref(&self, name: &str) -> Result<Option<Oid>> {
        let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
        Ok(self.refs_under(folder)?.into_iter().find(|(found, _)| found == name).map(|(_, id)| id))
    }

    /// The ref that a symbolic ref names.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        if self.repo.reftable {
            return Ok(self.repo.ask(&["symbolic-ref", "-q", "--", name]));
        }
        let found = self.repo.gix.refs.try_find(name).or_git()?;
        // gix tries the name as a short one too.
        let found = found.filter(|found| found.name.as_bstr() == name);
        Ok(found.and_then(|found| found.target.try_name().map(|name| name.as_bstr().to_string())))
    }

    /// The full names and ids of the refs under a prefix that ends in a slash, without symbolic ones.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        if self.repo.reftable {
            let listed = self.repo.run(&[
                "for-each-ref",
                "--format=%(refname) %(objectname)%(symref)",
                prefix,
            ])?;
            let pairs = listed.lines().filter_map(|row| row.split_once(' '));
            return Ok(pairs
                .filter_map(|(name, id)| Some((name.to_owned(), id.parse().ok()?)))
                .collect());
        }
        let refs = self.repo.gix.references().or_git()?;
        let found = refs.prefixed(prefix).or_git()?.flatten();
        Ok(found
            .filter_map(|r| Some((r.name().as_bstr().to_string(), from_gix(&r.try_id()?))))
            .collect())
    }

    /// Moves one of our refs, durably, if it is still at `old`.
    pub fn move_ref(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        self.write_ref(name, old, new, true)
    }

    /// As [`Refs::move_ref`] without waiting for the disk, as git moves a branch.
    pub fn move_ref_unsynced(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        self.write_ref(name, old, new, false)
    }

    fn write_ref(&self, name: &str, old: Option<Oid>, new: Oid, durable: bool) -> Result<()> {
        // `git gc` packs refs: it locks each for an instant, and removes the folders left empty.
        const PATIENCE: Duration = Duration::from_secs(5);
        if self.repo.reftable {
            let old = old.map_or_else(String::new, |id| id.to_string());
            let fsync = if durable { "core.fsync=reference" } else { "core.fsync=-reference" };
            let wait = format!("reftable.lockTimeout={}", PATIENCE.as_millis());
            let args = ["-c", fsync, "-c", &wait, "update-ref", name, &new.to_string(), &old];
            return self.repo.run(&args).map(drop);
        }
        self.clear_stale_lock(name)?;
        let path = self.repo.common_dir.join(name);
        // Not a gix transaction: that also locks `packed-refs`, and if we were killed the lock would stop git itself.
        let mut lock = gix::lock::File::acquire_to_update_resource(
            &path,
            gix::lock::acquire::Fail::AfterDurationWithBackoff(PATIENCE),
            Some(self.repo.common_dir.clone()),
            self.repo.gix.refs.shared_repository_permissions,
        )
        .or_git()?;
        miette::ensure!(
            self.read_ref(name)? == old,
            help = "run the command again",
            "another program moved {name} meanwhile"
        );
        lock.with_mut(|file| file.write_all(format!("{new}\n").as_bytes()))
            .doing("write", &path)?;
        if durable {
            lock.with_mut(|file| platform::sync_file(file)).doing("sync", &path)?;
        }
        lock.commit().map_err(|failed| failed.error).doing("write", &path)?;
        if durable
            && let Some(folder) = path.parent()
            && let Err(error) = platform::sync_folder(folder)
            && error.kind() != std::io::ErrorKind::NotFound
        {
            return Err(error).doing("sync", &path);
        }
        Ok(())
    }

    /// Git holds a ref's lock for an instant, so one of our refs' that stays was left by a killed writer.
    pub fn clear_stale_lock(&self, name: &str) -> Result<()> {
        let lock = self.repo.common_dir.join(format!("{name}.lock"));
        let began = Instant::now();
        while lock.exists() {
            // A slow gc would go on to delete the ref's file, with whatever we had written there.
            let stale_after = if self.repo.is_gc_running() { 5000 } else { 250 };
            if began.elapsed() > Duration::from_millis(stale_after) {
                return files::remove(&lock);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    /// Deletes a ref, and never the ref that it may name.
    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.repo.run(&["update-ref", "--no-deref", "-d", name]).map(drop)
    }

    pub fn set_symbolic_ref(&self, name: &str, target: &str) -> Result<()> {
        self.clear_stale_lock(name)?;
        self.repo.run(&["symbolic-ref", name, target]).map(drop)
    }

    /// Empties a ref's reflog, if it has one.
    pub fn expire_reflog(&self, name: &str) {
        if self.repo.reftable || self.repo.common_dir.join("logs").join(name).exists() {
            self.repo.ask(&["reflog", "expire", "--expire=all", name]);
        }
    }

    pub fn head(&self) -> Result<Option<Oid>> {
        self.read_ref("HEAD")
    }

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

    fn rebase_state(&self) -> Option<std::path::PathBuf> {
        let (merge, apply) =
            (self.repo.git_dir.join("rebase-merge"), self.repo.git_dir.join("rebase-apply"));
        // `git am` uses the second folder too.
        if merge.is_dir() { Some(merge) } else { apply.join("rebasing").exists().then_some(apply) }
    }

    /// The commit that a revision names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        if let Ok(id) = revision.parse()
            && self.repo.objects().try_commit(id)?.is_some()
        {
            return Ok(id);
        }
        let peeled = format!("{revision}^{{commit}}");
        let quick =
            self.repo.gix.rev_parse_single(peeled.as_str()).ok().filter(|_| !self.repo.reftable);
        let id = quick.map(|id| from_gix(&id)).or_else(|| {
            self.repo
                .ask(&["rev-parse", "-q", "--verify", "--end-of-options", &peeled])?
                .parse()
                .ok()
        });
        Ok(id.ok_or_else(|| GitError::UnknownRevision(revision.to_owned()))?)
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
        if let Some(remote) = remote
            && let Some(target) = self.symbolic_target(&format!("refs/remotes/{remote}/HEAD"))?
            && let Some(name) = target.strip_prefix(&format!("refs/remotes/{remote}/"))
        {
            return Ok(vec![name.to_owned()]);
        }
        let usual = ["main", "master", "trunk"].map(str::to_owned);
        Ok(self.repo.config().get("init.defaultBranch").into_iter().chain(usual).collect())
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
        self.default_branch()?
            .map_or(Ok(None), |(_, default)| self.repo.graph().merge_base(default, tip))
    }

    /// A repository with no default branch has no other to compare with, so any branch counts.
    pub fn is_on_default_branch(&self) -> Result<bool> {
        let Some((name, tip)) = self.default_branch()? else { return Ok(true) };
        // CI checks branches out by commit.
        Ok(self.branch()?.map_or(self.head()? == Some(tip), |branch| branch == name))
    }

    /// A hash of a branch's making, which tells it from a later branch of the same name.
    /// `None` where its reflog does not go back that far.
    pub fn branch_creation_id(&self, branch: &str) -> Result<Option<u64>> {
        if self.repo.reftable {
            return Ok(self
                .logged(branch, "^branch: Created")
                .map(|made| xxh3_64(made.as_bytes())));
        }
        // Only the first line is read, since a reflog grows long and hooks ask this.
        let log = std::fs::File::open(self.repo.common_dir.join("logs/refs/heads").join(branch));
        let line = log.ok().and_then(|log| std::io::BufReader::new(log).split(b'\n').next()?.ok());
        Ok(line.filter(|line| line.starts_with(&[b'0'; 40])).map(|line| xxh3_64(&line)))
    }

    pub fn had_another_name(&self, branch: &str) -> bool {
        self.logged(branch, "^Branch: renamed").is_some()
    }

    /// The time and commit of the first entry in a branch's reflog whose message matches.
    fn logged(&self, branch: &str, pattern: &str) -> Option<String> {
        let log = ["log", "-g", "--no-show-signature", "--date=unix", "--format=%gd %H"];
        let (grep, name) = (format!("--grep-reflog={pattern}"), format!("refs/heads/{branch}"));
        let listed = self.repo.ask(&[&log[..], &[&grep, &name, "--"]].concat())?;
        Some(listed.lines().last()?.split_once("@{")?.1.to_owned())
    }

    /// A ref's latest moves, newest first.
    pub fn reflog(&self, name: &str, limit: usize) -> Result<Vec<Move>> {
        if self.repo.reftable {
            let limit = format!("-n{}", limit.min(i32::MAX as usize));
            let args = [
                "log",
                "-g",
                "--no-show-signature",
                "--date=unix",
                "--format=%H %gd %gs",
                &limit,
                name,
                "--",
            ];
            let parse = |row: &str| {
                let (to, rest) = row.split_once(' ')?;
                let (time, message) = rest.split_once("@{")?.1.split_once("} ")?;
                Some(Move {
                    to: to.parse().ok()?,
                    time: time.parse().ok()?,
                    kind: MoveKind::of(message),
                })
            };
            return Ok(self
                .repo
                .ask(&args)
                .unwrap_or_default()
                .lines()
                .filter_map(parse)
                .collect());
        }
        let mut buffer = vec![0; 16 * 1024];
        let lines = self.repo.gix.refs.reflog_iter_rev(name, &mut buffer).or_git()?;
        let entry = |line: gix::refs::log::Line| Move {
            to: from_gix(&line.new_oid),
            time: line.signature.time.seconds,
            kind: MoveKind::of(&line.message.to_string()),
        };
        Ok(lines.into_iter().flatten().map_while(Result::ok).take(limit).map(entry).collect())
    }
}

fn short_branch(name: &str) -> Option<String> {
    name.strip_prefix("refs/heads/").map(str::to_owned)
}
