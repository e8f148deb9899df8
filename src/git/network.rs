//! Listing, fetching and pushing refs, by the git program.

use std::io::{IsTerminal, Read, Seek, Write};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use miette::Result;

use super::program::succeeded;
use super::{GitError, OrGit, Peer, Remotes};
use crate::model::Oid;
use crate::os::{platform, terminal};
use crate::text::{one_line, shorten};

/// The remote that stands for one address of a real one, for the length of one command.
const STAND_IN: &str = "git-snowball-peer";

/// Keeps a fetch of ours from touching anything of the user's.
const QUIET_FETCH: [&str; 5] = [
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--recurse-submodules=no",
    "--no-auto-maintenance",
];

/// How a network call may behave.
#[derive(Clone, Copy, Debug)]
pub enum Manner {
    /// Someone asked for it: it may prompt and take its time.
    Interactive,
    /// It never prompts on the terminal, and is ended at the deadline.
    Unattended { deadline: Instant },
}

impl Manner {
    pub fn within(time: Duration) -> Self {
        Self::Unattended { deadline: Instant::now() + time }
    }
}

pub struct RefUpdate {
    pub name: &'static str,
    pub new: Oid,
    /// Replaces the remote's history, provided that its tip is still this one.
    pub lease: Option<Oid>,
}

/// A push that failed by a lost race or by policy. Git's messages do not tell the two apart.
#[derive(Debug)]
pub struct Rejection {
    /// Git's own words, such as "[remote rejected] (pre-receive hook declined)".
    pub status: String,
    /// What the server's hooks printed, which is where a forge gives its reason.
    pub remote_said: String,
}

impl std::fmt::Display for Rejection {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(format!("{} {}", self.remote_said, self.status).trim_start())
    }
}

impl Rejection {
    fn of(output: &Output) -> Option<Self> {
        const MAX_BYTES: usize = 600;
        let report = String::from_utf8_lossy(&output.stdout);
        let rows = report.lines().filter(|row| row.starts_with('!'));
        // The other refs of an atomic push only say that it failed.
        let row = rows.min_by_key(|row| row.contains("atomic"))?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let said: Vec<_> = errors.lines().filter_map(|line| line.strip_prefix("remote:")).collect();
        Some(Self {
            status: one_line(row.rsplit('\t').next()?),
            remote_said: shorten(&one_line(&said.join(" ")), MAX_BYTES).into_owned(),
        })
    }
}

impl Remotes<'_> {
    /// The refs that a peer has right now, with what they point at. `flags` go to `git ls-remote`.
    pub fn advertised(
        &self,
        peer: &Peer,
        flags: &[&str],
        manner: Manner,
    ) -> Result<Vec<(String, Oid)>> {
        let args = [&["ls-remote"], flags, &["--", target(peer)]].concat();
        let listed = succeeded(&args, online(self.reaching(peer), &args, &[], manner)?)?;
        let parse = |row: &str| {
            let (id, name) = row.split_once('\t')?;
            Some((name.to_owned(), id.parse().ok()?))
        };
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(parse).collect())
    }

    /// Fetches a glob refspec whole, pruning what the peer no longer has.
    pub fn fetch(&self, peer: &Peer, refspec: &str, manner: Manner) -> Result<()> {
        let mut args = vec!["-c", "fetch.pruneTags=false"];
        if self.repo.is_being_pruned() {
            // Git guards a fetched pack from pruning, and not loose objects.
            args.extend(["-c", "fetch.unpackLimit=1"]);
        }
        args.extend(["fetch", "--prune", "--refmap="]);
        args.extend(QUIET_FETCH);
        args.extend(["--no-filter", "--", target(peer), refspec]);
        succeeded(&args, online(self.reaching(peer), &args, &[], manner)?).map(drop)
    }

    /// Fetches those of the objects that a partial clone lacks. Does nothing in any other clone.
    pub fn fetch_missing(&self, ids: &[Oid]) -> Result<()> {
        let Some(remote) = self.promisor() else { return Ok(()) };
        let objects = self.repo.objects();
        let missing = ids.iter().filter(|&&id| objects.could_have(id) && !objects.has(id));
        let missing: String = missing.map(|id| format!("{id}\n")).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut args = vec!["-c", "fetch.negotiationAlgorithm=noop", "fetch"];
        args.extend(QUIET_FETCH);
        args.extend(["--filter=blob:none", "--stdin", "--", remote]);
        // Neither git nor a harness gives its hooks a terminal to read.
        let manner = if std::io::stdin().is_terminal() {
            Manner::Interactive
        } else {
            Manner::within(Duration::from_secs(60))
        };
        succeeded(&args, online(self.repo.command(), &args, missing.as_bytes(), manner)?).map(drop)
    }

    /// Moves refs on the peer, all or none, and sends nothing else.
    pub fn push(
        &self,
        peer: &Peer,
        updates: &[RefUpdate],
        manner: Manner,
    ) -> Result<Result<(), Rejection>> {
        let not_a_mirror = format!("remote.{}.mirror=false", target(peer));
        let mut leases = Vec::new();
        let mut refspecs = Vec::new();
        for RefUpdate { name, new, lease } in updates {
            refspecs.push(format!("{new}:{name}"));
            if let Some(lease) = lease {
                leases.push(format!("--force-with-lease={name}:{lease}"));
            }
        }
        let mut args =
            vec!["-c", &not_a_mirror, "-c", "push.pushOption=", "push", "--porcelain", "--atomic"];
        args.extend(["--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]);
        args.extend(leases.iter().map(String::as_str));
        args.extend(["--", target(peer)]);
        args.extend(refspecs.iter().map(String::as_str));
        let mut output = online(self.reaching(peer), &args, &[], manner)?;
        if String::from_utf8_lossy(&output.stderr).contains("does not support --atomic") {
            args.retain(|&arg| arg != "--atomic");
            output = online(self.reaching(peer), &args, &[], manner)?;
        }
        match Rejection::of(&output) {
            Some(rejection) => Ok(Err(rejection)),
            None => succeeded(&args, output).map(|_| Ok(())),
        }
    }

    /// git, set up so that [`target`] names this peer and no other address of its remote.
    fn reaching(&self, peer: &Peer) -> Command {
        let mut command = self.repo.command();
        if peer.by_name {
            return command;
        }
        // The address is already rewritten. Behind an alias, git does not rewrite it again.
        let alias = format!("{STAND_IN}:");
        let mut settings = vec![
            (format!("url.{}.insteadOf", peer.url), alias.clone()),
            (format!("remote.{STAND_IN}.url"), alias),
        ];
        for key in ["uploadpack", "receivepack", "proxy", "proxyAuthMethod", "vcs"] {
            if let Some(value) = self.repo.config().get(&format!("remote.{}.{key}", peer.remote)) {
                settings.push((format!("remote.{STAND_IN}.{key}"), value));
            }
        }
        // In the environment, where other users cannot read a password in the address.
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
        let mut count: usize = inherited.unwrap_or(0);
        for (key, value) in settings {
            command.env(format!("GIT_CONFIG_KEY_{count}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        command.env("GIT_CONFIG_COUNT", count.to_string());
        command
    }
}

fn target(peer: &Peer) -> &str {
    if peer.by_name { &peer.remote } else { STAND_IN }
}

/// Runs a git command that may wait for the network or for a person.
pub(super) fn online(
    mut command: Command,
    args: &[&str],
    input: &[u8],
    manner: Manner,
) -> Result<Output> {
    // Files, because a helper that outlives git, such as an ssh master, would hold a pipe open.
    let mut stdin = tempfile::tempfile().or_git()?;
    let stdout = tempfile::tempfile().or_git()?;
    let stderr = tempfile::tempfile().or_git()?;
    stdin.write_all(input).and_then(|()| stdin.rewind()).or_git()?;
    let shared = |file: &std::fs::File| file.try_clone().map(Stdio::from).or_git();
    command.args(args).env("LC_ALL", "C");
    command.stdin(stdin).stdout(shared(&stdout)?).stderr(shared(&stderr)?);
    let status = match manner {
        Manner::Interactive => terminal::lend(|| command.status()).map_err(GitError::NoProgram)?,
        Manner::Unattended { deadline } => {
            command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never")]);
            // An askpass program that the user has set is how editors and CI servers sign in.
            // Without a terminal, ssh would fall back on a dialogue that no one asked for.
            if std::env::var_os("SSH_ASKPASS").is_none() {
                command.env("SSH_ASKPASS_REQUIRE", "never");
            }
            let mut child = platform::isolate(&mut command).spawn().map_err(GitError::NoProgram)?;
            platform::wait_until(&mut child, deadline).or_git()?.ok_or(GitError::TimedOut)?
        }
    };
    let read = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes).or_git()
    };
    Ok(Output { status, stdout: read(stdout)?, stderr: read(stderr)? })
}
