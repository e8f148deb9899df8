//! What git's hooks do. Nothing here may fail a git command, or keep it waiting.

use std::io::Read;
use std::time::Duration;

use miette::Result;

use super::{Ui, current_folder};
use crate::attach::{self, Hints};
use crate::materialize;
use crate::model::Oid;
use crate::os::{files, platform};
use crate::review::trailers;
use crate::store::{NOTES_ALIAS, Store};
use crate::sync::{self, HOOK_PATIENCE, Manner, Tip};
use crate::text::{count, one_line};

/// After this long, a hook leaves the rest of its work to a process in the background.
const LOCAL_PATIENCE: Duration = Duration::from_secs(2);
const MAX_INPUT_BYTES: u64 = 64 << 20;

pub fn run(name: &str, args: &[String]) {
    let Ok(store) = current_folder().and_then(|folder| Store::open(&folder)) else { return };
    let mut ui = Ui::default();
    let outcome = match name {
        // A rebase's commits are provisional until it reports them, but a stop may have a record waiting.
        "post-commit" | "post-applypatch" if store.git.refs().is_rebasing() => {
            attach::take_pending(&store, &Hints::default()).map(|attached| ui.attached(&attached))
        }
        "post-commit" => {
            let action = std::env::var("GIT_REFLOG_ACTION");
            let committed = !action.is_ok_and(|action| action == materialize::REFLOG_ACTION);
            settle(&store, &mut ui, &Hints { committed, ..Hints::default() })
        }
        "post-applypatch" => settle(&store, &mut ui, &Hints::default()),
        "post-rewrite" => {
            post_rewrite(&store, &mut ui, args.first().is_some_and(|kind| kind == "amend"))
        }
        "post-merge" => {
            post_merge(&store, &mut ui, args.first().is_some_and(|squash| squash == "1"))
        }
        "pre-push" => pre_push(&store, &mut ui, args)
            .inspect_err(|error| ui.remark(stayed_behind(&format!("{error:#}")))),
        // With no commit before it, this checkout has made a worktree.
        "post-checkout" if args.first().is_some_and(|old| old.bytes().all(|byte| byte == b'0')) => {
            crate::setup::harness::wire_new_worktree(&store)
        }
        "commit-msg" => args.first().map_or(Ok(()), |file| trailers::add(&store, file.as_ref())),
        "catch-up" => attach::settle(&store).map(drop),
        "fetch" => fetch(&store),
        _ => Ok(()),
    };
    if let Err(error) = outcome {
        store.log(format!("{name}: {error:#}"));
    }
}

/// Ends the process after `patience`. All that we write is safe from that.
fn at_most(patience: Duration, last_words: impl FnOnce() + Send + 'static) {
    std::thread::spawn(move || {
        std::thread::sleep(patience);
        last_words();
        std::process::exit(0);
    });
}

fn in_background(job: &str) {
    if let Ok(folder) = current_folder() {
        let _ = platform::respawn_detached(&["hook", "git", job], &folder);
    }
}

fn settle(store: &Store, ui: &mut Ui, hints: &Hints) -> Result<()> {
    at_most(LOCAL_PATIENCE, || in_background("catch-up"));
    ui.attached(&attach::take_pending(store, hints)?);
    attach::catch_up(store, hints).map(drop)
}

fn input() -> String {
    let mut bytes = Vec::new();
    let _ = std::io::stdin().take(MAX_INPUT_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

fn post_rewrite(store: &Store, ui: &mut Ui, amended: bool) -> Result<()> {
    let pair = |line: &str| {
        let mut ids = line.split(' ').map(str::parse::<Oid>);
        Some((ids.next()?.ok()?, ids.next()?.ok()?))
    };
    let rewritten: Vec<_> = input().lines().filter_map(pair).collect();
    if amended && store.git.refs().is_rebasing() {
        return Ok(());
    }
    for squashed in rewritten.chunk_by(|a, b| a.1 == b.1).filter(|group| group.len() > 1) {
        attach::expect_squash(store, &squashed.iter().map(|&(old, _)| old).collect::<Vec<_>>())?;
    }
    fetch_if_skipped(store);
    settle(store, ui, &Hints { committed: amended, rewritten, amended })
}

fn post_merge(store: &Store, ui: &mut Ui, squashing: bool) -> Result<()> {
    if squashing {
        let message = files::read(&store.git.git_dir().join("SQUASH_MSG"))?.unwrap_or_default();
        let message = String::from_utf8_lossy(&message);
        let commits =
            message.lines().rev().filter_map(|line| line.strip_prefix("commit ")?.parse().ok());
        attach::expect_squash(store, &commits.collect::<Vec<_>>())?;
    }
    fetch_if_skipped(store);
    settle(store, ui, &Hints::default())
}

/// `git pull origin main` ignores the refspec that brings decisions.
fn fetch_if_skipped(store: &Store) {
    let is_pull = std::env::var("GIT_REFLOG_ACTION").is_ok_and(|action| action.starts_with("pull"));
    if is_pull && sync::is_behind(store) {
        in_background("fetch");
    }
}

fn fetch(store: &Store) -> Result<()> {
    let remote = sync::chosen_remote(&store.git, None)?;
    sync::fetch(store, &remote, Manner::within(Duration::from_secs(120)))?;
    attach::settle(store).map(drop)
}

fn stayed_behind(cause: &str) -> String {
    format!(
        "snowball: decisions were not published ({}); run `git snowball sync` later",
        one_line(cause)
    )
}

fn pre_push(store: &Store, ui: &mut Ui, args: &[String]) -> Result<()> {
    let (repo, manner, input) = (&store.git, Manner::within(HOOK_PATIENCE), input());
    let (Some(remote), Some(code), Some(pushed_to)) =
        (sync::remote(repo), repo.remotes().code_remote(), args.first())
    else {
        return Ok(());
    };
    let updates: Vec<Vec<_>> = input.lines().map(|line| line.rsplit(' ').collect()).collect();
    // A push that carries our refs itself would fail if we moved them first.
    let carries_ours = updates
        .iter()
        .any(|update| update.get(1).is_some_and(|name| name.starts_with("refs/snowball/")));
    if updates.iter().any(|update| update.last() == Some(&NOTES_ALIAS)) {
        ui.remark(format!("snowball: this push sends {NOTES_ALIAS}, which has the decisions of unpushed commits too"));
    }
    let is_the_remote =
        *pushed_to == code || repo.config().all(&format!("remote.{code}.url")).contains(pushed_to);
    if !is_the_remote || carries_ours || is_dry_run() {
        return Ok(());
    }
    at_most(HOOK_PATIENCE + Duration::from_millis(300), || {
        eprintln!("{}", stayed_behind("it took too long"))
    });
    ui.attached(&attach::take_pending(store, &Hints::default())?);
    let mut tips = Vec::new();
    for update in updates {
        if let [_, name, id, ..] = update[..]
            && id.parse::<Oid>().is_ok_and(|id| !id.is_null())
            && let Ok(commit) = repo.refs().resolve(id)
        {
            tips.push(Tip { branch: name.strip_prefix("refs/heads/").map(str::to_owned), commit });
        }
    }
    let may_be_vetoed = crate::setup::veto_may_follow(repo);
    if !may_be_vetoed {
        store.note_pushed(
            &repo.remotes().push_peer(&code),
            &tips.iter().map(|tip| tip.commit).collect::<Vec<_>>(),
        )?;
    }
    store.absorb()?;
    if store.ledger_tip()?.is_none() || (may_be_vetoed && sync::unpushed(store)?.is_empty()) {
        return Ok(());
    }
    miette::ensure!(!may_be_vetoed, "another pre-push hook could still refuse this push");
    // A push of every branch at once is a mirror's, and must not wait for each to be examined.
    for tip in tips.iter().filter(|tip| tip.branch.is_some()).take(8) {
        attach::carry_to(store, tip.commit)?;
    }
    let published =
        sync::publish(store, &sync::chosen_remote(repo, Some(remote.clone()))?, &tips, manner)?;
    if published > 0 {
        ui.remark(format!("snowball: published {} to {remote}", count(published, "decision")));
    }
    if let Some(tip) = tips.iter().find(|tip| tip.branch.is_some())
        && let Ok(behind @ 1..) = materialize::behind(store, tip.commit)
    {
        let unfiled = count(behind, "decision");
        ui.remark(format!("snowball: no file yet for {unfiled}; run `git snowball finish`"));
    }
    Ok(())
}

/// Git tells a hook nothing of `--dry-run`, so the push's own command line is read.
fn is_dry_run() -> bool {
    let is_git = |word: &String| {
        std::path::Path::new(word.trim_matches('"'))
            .file_stem()
            .is_some_and(|name| name == "git" || name == "git-push")
    };
    let is_push = |words: &Vec<String>| {
        words.iter().any(is_git)
            && words.iter().any(|word| word == "push" || word.ends_with("git-push"))
    };
    let is_dry = |word: &String| match word.strip_prefix("--") {
        Some(long) => long.len() >= 2 && "dry-run".starts_with(long),
        None => word
            .strip_prefix('-')
            .is_some_and(|short| short.split('o').next().is_some_and(|flags| flags.contains('n'))),
    };
    platform::ancestor_command_lines()
        .take(16)
        .find(is_push)
        .is_some_and(|words| words.iter().any(is_dry))
}
