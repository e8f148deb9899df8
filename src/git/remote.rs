//! Remotes and the network.

use std::io::{Read, Seek, Write};
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use miette::Result;

use super::program::succeeded;
use super::{GitError, OrGit, Remotes, settings};
use crate::model::Oid;
use crate::os::{platform, terminal};
use crate::text::one_line;

const PUSH_SIDE: &str = "@push";

/// How a network call may behave.
#[derive(Clone, Copy, Debug)]
pub enum Manner {
    /// Someone asked for it: it may prompt and take its time.
    Interactive,
    /// It never prompts, and is ended at the deadline.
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

#[derive(Debug)]
pub enum Pushed {
    Accepted,
    /// By a lost race or by policy; git's messages do not tell the two apart.
    Rejected(String),
}

impl Remotes<'_> {
    pub fn names(&self) -> Vec<String> {
        self.repo.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// The repositories behind the remotes: each remote, and beside it its push address if it has one.
    pub fn peers(&self) -> Vec<String> {
        let mut peers: Vec<_> = self
            .repo
            .remotes()
            .names()
            .into_iter()
            .flat_map(|remote| [self.push_peer(&remote), remote])
            .collect();
        peers.dedup();
        peers
    }

    /// The peer that a push to the remote reaches.
    pub fn push_peer(&self, remote: &str) -> String {
        let peer = format!("{remote}{PUSH_SIDE}");
        if self.peer_url(&peer).is_some_and(|url| Some(url) != self.peer_url(remote)) {
            peer
        } else {
            remote.to_owned()
        }
    }

    pub fn peer_url(&self, peer: &str) -> Option<String> {
        let key = peer.strip_suffix(PUSH_SIDE).map_or_else(
            || format!("remote.{peer}.url"),
            |remote| format!("remote.{remote}.pushurl"),
        );
        self.repo.config().all(&key).into_iter().next()
    }

    /// What to call the peer when reading from it.
    fn source(&self, peer: &str) -> String {
        self.peer_url(peer).filter(|_| peer.ends_with(PUSH_SIDE)).unwrap_or_else(|| peer.to_owned())
    }

    /// The tips of the branches that a peer has right now.
    pub fn advertised(&self, peer: &str, manner: Manner) -> Result<Vec<Oid>> {
        let args = ["ls-remote", "--heads", "--", &self.source(peer)];
        let listed = succeeded(&args, self.online(&args, &[], manner)?)?;
        Ok(String::from_utf8_lossy(&listed)
            .lines()
            .filter_map(|row| row.split('\t').next()?.parse().ok())
            .collect())
    }

    /// The remote that decisions go to.
    pub fn decisions_remote(&self) -> Option<String> {
        match self.repo.config().setting(&settings::REMOTE) {
            Some(name) if name.eq_ignore_ascii_case("none") || name.is_empty() => None,
            named => named.or_else(|| self.usual_remote()),
        }
    }

    /// The remote whose pushes and commits count.
    pub fn code_remote(&self) -> Option<String> {
        self.repo
            .config()
            .setting(&settings::CODE_REMOTE)
            .or_else(|| self.decisions_remote())
            .or_else(|| self.usual_remote())
    }

    fn usual_remote(&self) -> Option<String> {
        let mut remotes = self.names();
        if remotes.len() > 1 {
            remotes.retain(|name| name == "origin");
        }
        remotes.pop()
    }

    /// Fetches a glob refspec whole, pruning what the remote no longer has.
    pub fn fetch(&self, peer: &str, refspec: &str, manner: Manner) -> Result<()> {
        let source = self.source(peer);
        let mut args =
            vec!["-c", "fetch.pruneTags=false", "fetch", "--quiet", "--prune", "--refmap="];
        args.extend(QUIET_FETCH);
        args.extend(["--no-filter", "--", &source, refspec]);
        succeeded(&args, self.online(&args, &[], manner)?).map(drop)
    }

    /// The remote that has what a partial clone lacks.
    fn promisor(&self) -> Option<&String> {
        let promises = |remote: &String| {
            self.repo.config().boolean(&format!("remote.{remote}.promisor")) == Some(true)
        };
        self.repo.promisor.get_or_init(|| self.names().into_iter().find(promises)).as_ref()
    }

    /// Whether the clone is neither partial nor shallow.
    pub fn is_complete(&self) -> Result<bool> {
        Ok(self.promisor().is_none() && self.repo.objects().shallow_boundary()?.is_empty())
    }

    /// Fetches those of the objects that a partial clone lacks. Does nothing in any other clone.
    pub fn fetch_missing(&self, ids: &[Oid]) -> Result<()> {
        let Some(remote) = self.promisor() else { return Ok(()) };
        let missing = ids
            .iter()
            .filter(|&&id| self.repo.objects().could_have(id) && !self.repo.objects().has(id));
        let missing: String = missing.map(|id| format!("{id}\n")).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut args = vec!["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet"];
        args.extend(QUIET_FETCH);
        args.extend(["--filter=blob:none", "--stdin", "--", remote]);
        let manner = Manner::within(Duration::from_secs(60));
        succeeded(&args, self.online(&args, missing.as_bytes(), manner)?).map(drop)
    }

    /// Moves refs on the remote, all or none, and sends nothing else.
    pub fn push(&self, remote: &str, updates: &[RefUpdate], manner: Manner) -> Result<Pushed> {
        let not_a_mirror = format!("remote.{remote}.mirror=false");
        let lease = |update: &RefUpdate| {
            Some(format!("--force-with-lease={}:{}", update.name, update.lease?))
        };
        let leases: Vec<_> = updates.iter().filter_map(lease).collect();
        let refspecs: Vec<_> =
            updates.iter().map(|update| format!("{}:{}", update.new, update.name)).collect();
        let mut args =
            vec!["-c", &not_a_mirror, "-c", "push.pushOption=", "push", "--porcelain", "--atomic"];
        args.extend(["--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]);
        args.extend(leases.iter().map(String::as_str).chain(["--", remote]));
        args.extend(refspecs.iter().map(String::as_str));
        let mut output = self.online(&args, &[], manner)?;
        if String::from_utf8_lossy(&output.stderr).contains("does not support --atomic") {
            args.retain(|&arg| arg != "--atomic");
            output = self.online(&args, &[], manner)?;
        }
        let report = String::from_utf8_lossy(&output.stdout);
        match report
            .lines()
            .find(|row| row.starts_with('!'))
            .and_then(|row| row.rsplit('\t').next())
        {
            Some(reason) => Ok(Pushed::Rejected(one_line(reason))),
            None => succeeded(&args, output).map(|_| Pushed::Accepted),
        }
    }

    fn online(&self, args: &[&str], input: &[u8], manner: Manner) -> Result<Output> {
        // Files, because a helper that outlives git, such as an ssh master, would hold a pipe open.
        let file = || tempfile::tempfile().or_git();
        let (mut stdin, stdout, stderr) = (file()?, file()?, file()?);
        stdin.write_all(input).and_then(|()| stdin.rewind()).or_git()?;
        let shared = |file: &std::fs::File| file.try_clone().map(Stdio::from).or_git();
        let mut command = self.repo.command();
        command
            .args(args)
            .env("LC_ALL", "C")
            .stdin(stdin)
            .stdout(shared(&stdout)?)
            .stderr(shared(&stderr)?);
        let status = match manner {
            Manner::Interactive => {
                terminal::lend(|| command.status()).map_err(GitError::NoProgram)?
            }
            Manner::Unattended { deadline } => {
                command.envs([
                    ("GIT_TERMINAL_PROMPT", "0"),
                    ("GIT_ASKPASS", ""),
                    ("GCM_INTERACTIVE", "never"),
                ]);
                command.env("SSH_ASKPASS_REQUIRE", "never");
                let mut child =
                    platform::isolate(&mut command).spawn().map_err(GitError::NoProgram)?;
                platform::wait_until(&mut child, deadline).or_git()?.ok_or(GitError::TimedOut)?
            }
        };
        let read = |mut file: std::fs::File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes).or_git()
        };
        Ok(Output { status, stdout: read(stdout)?, stderr: read(stderr)? })
    }
}

/// Keeps a fetch of ours from touching anything of the user's.
const QUIET_FETCH: [&str; 4] =
    ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-maintenance"];
