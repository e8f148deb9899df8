//! Pushes and fetches by Jujutsu. It runs git for both, but skips `pre-push` and our refspec, so
//! all that we hear is a remote-tracking ref moving.

use miette::Result;

use super::push::{Push, PushedRef};
use crate::model::Id;
use crate::os::files;
use crate::os::process::Process;
use crate::store::Store;

pub enum JjCommand {
    /// One for each address of the remote.
    Push(Vec<Push>),
    Fetch,
}

/// What jj is doing through `git`, which has just moved these refs. Git calls once for each ref,
/// and only the first call gets an answer.
pub fn jj_command(store: &Store, git: &Process, moved: &str) -> Result<Option<JjCommand>> {
    let remotes = store.git.remotes();
    let (Some(_), Some(code)) = (remotes.decisions_remote(), remotes.code_remote()) else {
        return Ok(None);
    };
    let is_from_jj = git.parent().is_some_and(|parent| parent.name() == "jj");
    if !is_from_jj || !moved.contains(&format!(" refs/remotes/{code}/")) {
        return Ok(None);
    }
    if !git.arguments.iter().any(|word| word == "push") {
        return Ok(is_first_call(store, git)?.then_some(JjCommand::Fetch));
    }
    let peers = remotes.push_peers(&code)?;
    // With several addresses, there is no telling which of them git has reached so far.
    if peers.len() == 1 && !is_first_call(store, git)? {
        return Ok(None);
    }
    let refs: Vec<_> = git.arguments.iter().filter_map(|word| pushed_ref(git, word)).collect();
    let pushes = peers.iter().map(|peer| Push::new(store, git, peer, &code, refs.clone()));
    Ok(Some(JjCommand::Push(pushes.collect())))
}

/// jj gives each ref as `COMMIT:NAME`, with a lease that says what the remote had there.
fn pushed_ref(git: &Process, word: &str) -> Option<PushedRef> {
    let (object, name) = word.trim_start_matches('+').split_once(':')?;
    let lease = format!("--force-with-lease={name}:");
    let previous = git.arguments.iter().find_map(|word| word.strip_prefix(&lease)?.parse().ok());
    Some(PushedRef::new(name, object.parse().ok()?, previous))
}

fn is_first_call(store: &Store, git: &Process) -> Result<bool> {
    // Each run of a container has the same process ids.
    const LIFETIME: std::time::Duration = std::time::Duration::from_secs(60);
    let marker = store.folder().join("jj-command");
    let command = Id::of(format!("{git:?}").as_bytes());
    if files::age(&marker) < LIFETIME
        && files::read(&marker)?.as_deref() == Some(command.as_bytes())
    {
        return Ok(false);
    }
    files::replace(&marker, command.as_bytes()).map(|()| true)
}
