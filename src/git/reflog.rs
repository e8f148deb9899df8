//! What reflogs tell of how a ref came to be where it is.

use std::io::BufRead;

use miette::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::{OrGit, Refs, from_gix};
use crate::model::Oid;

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
    /// Empties a ref's reflog, if it has one.
    pub fn expire_reflog(&self, name: &str) {
        if self.repo.reftable || self.repo.common_dir.join("logs").join(name).exists() {
            self.repo.ask(&["reflog", "expire", "--expire=all", name]);
        }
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

    /// Whether HEAD's log starts with a clone. Always false under reftable.
    pub fn began_as_clone(&self) -> bool {
        let Ok(log) = std::fs::File::open(self.repo.common_dir.join("logs/HEAD")) else {
            return false;
        };
        let first = std::io::BufReader::new(log).split(b'\n').next().and_then(Result::ok);
        first.is_some_and(|line| String::from_utf8_lossy(&line).contains("\tclone: "))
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
