//! The commands that send work on, and which files each would send.

use std::collections::BTreeSet;
use std::path::Path;

use miette::Result;

use crate::git::{DirtyFile, Repo};
use crate::model::Oid;
use crate::shell::{Command, literal_path, operands};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shipment {
    Commit,
    Push,
    PullRequest,
}

impl Shipment {
    pub fn of(command: &Command) -> Option<Self> {
        let is_gh = command.program() == "gh";
        let gh = is_gh.then(|| operands(command.arguments(), &["-R", "--repo"]));
        let (verb, rest) = command.git().or(gh)?.split_first()?;
        let (shipment, harmless): (_, &[&str]) = match verb.as_str() {
            "commit" if !is_gh => (Self::Commit, &[]),
            "push" if !is_gh => (Self::Push, &["-n", "-d", "--delete"]),
            "pr" if is_gh => {
                let verb = operands(rest, &["-R", "--repo"]).first()?;
                (matches!(verb.as_str(), "create" | "new").then_some(Self::PullRequest)?, &[])
            }
            _ => return None,
        };
        (!command.has(harmless) && !command.has(&["--dry-run", "--help", "-h"])).then_some(shipment)
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::Commit => "commit-without-verification",
            Self::Push => "push-without-verification",
            Self::PullRequest => "pr-without-verification",
        }
    }
}

/// What the last of `commands` would send, with the staging and commits that come before it:
/// the commit that it builds on, and the files that differ from that.
pub fn files(
    repo: &Repo,
    commands: &[Command],
    start: &Path,
    dirty: &[DirtyFile],
) -> Result<(Option<Oid>, Vec<String>)> {
    let taken = |file: &&DirtyFile| {
        file.staged || commands.iter().any(|command| stages(repo, command, start, file))
    };
    let shipment = commands.last().and_then(Shipment::of);
    let mut base = repo.refs().head()?;
    let mut files = BTreeSet::new();
    if commands.iter().any(|command| Shipment::of(command) == Some(Shipment::Commit)) {
        files.extend(dirty.iter().filter(taken).map(|file| file.path.clone()));
    }
    if shipment != Some(Shipment::Commit) {
        let unshared_files;
        (base, unshared_files) = unshared(repo, shipment == Some(Shipment::Push))?;
        files.extend(unshared_files);
        if files.is_empty() {
            // With nothing committed to send, it is the work in hand that is being called done.
            files.extend(dirty.iter().filter(|file| file.tracked).map(|file| file.path.clone()));
        }
    }
    Ok((base, Vec::from_iter(files)))
}

fn stages(repo: &Repo, command: &Command, start: &Path, file: &DirtyFile) -> bool {
    const WITH_VALUE: &[&str] = &["--message", "--file", "--author", "--date", "--trailer"];
    let Some((verb, arguments)) = command.git().and_then(<[_]>::split_first) else { return false };
    let commits = verb == "commit";
    if !matches!(verb.as_str(), "add" | "stage" | "commit") || (commits && !file.tracked) {
        return false;
    }
    let (mut all, mut patterns) = (false, Vec::new());
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.strip_prefix('-') {
            None => patterns.push(argument),
            Some("-all" | "A") => all = true,
            Some("-update" | "u") if !commits => all = file.tracked,
            Some(_) if WITH_VALUE.contains(&argument.as_str()) => drop(arguments.next()),
            Some(letters) if commits && !letters.starts_with('-') => {
                // In `-am`, the letter that takes a value ends the options.
                let end = letters.find(['m', 'F', 'C', 'c', 't']).unwrap_or(letters.len());
                all |= letters[..end].contains('a');
                if end + 1 == letters.len() {
                    arguments.next();
                }
            }
            Some(_) => {}
        }
    }
    let covers = |pattern: &&String| {
        // What a pattern matches lies under its last plain folder.
        let plain = Path::new(pattern).ancestors().find_map(|path| literal_path(path.to_str()?));
        let folder = command.acts_in(start).filter(|_| !pattern.starts_with(':'));
        let path = folder
            .zip(plain)
            .and_then(|(folder, path)| repo.work_tree().relative(&folder, path).ok());
        path.is_none_or(|path| Path::new(&file.path).starts_with(path))
    };
    if patterns.is_empty() { all } else { patterns.iter().any(covers) }
}

/// Where HEAD leaves its branch on the remote, or else the default branch, and the files changed since.
fn unshared(repo: &Repo, since_last_push: bool) -> Result<(Option<Oid>, Vec<String>)> {
    let Some(head) = repo.refs().head()? else { return Ok((None, Vec::new())) };
    let branch = repo.refs().branch()?;
    let tracking = repo.remotes().code_remote().zip(branch.as_ref()).filter(|_| since_last_push);
    let tracking = tracking
        .map(|(remote, name)| repo.refs().read_ref(&format!("refs/remotes/{remote}/{name}")));
    let base = match (tracking.transpose()?.flatten(), repo.refs().default_branch()?) {
        (Some(pushed), _) => repo.graph().merge_base(pushed, head)?,
        (None, Some((name, tip))) if Some(&name) != branch.as_ref() => {
            repo.graph().merge_base(tip, head)?
        }
        _ => None,
    };
    let tree = base.map(|base| repo.objects().tree_of(base)).transpose()?;
    let changes = repo.diffs().tree_changes(tree, Some(repo.objects().tree_of(head)?))?;
    Ok((base, changes.into_iter().map(|change| change.path).collect()))
}
