//! What git's hooks do. No failure here may fail a git command, or keep it waiting.

use std::io::{Read, Seek, Write};
use std::process::Stdio;
use std::time::Duration;

use miette::{IntoDiagnostic, Result};

use super::{Ui, current_folder};
use crate::agent::inject::Indexing;
use crate::agent::observe;
use crate::attach::{self, Hints};
use crate::materialize;
use crate::model::Oid;
use crate::os::{files, joined, platform, process};
use crate::recall::NewCommit;
use crate::review::trailers;
use crate::setup::listener;
use crate::store::Store;
use crate::sync::{self, JjCommand, Manner, Next, PrePush, Push, Shared};
use crate::text::{count, one_line};

/// After this long, a hook leaves the rest of its work to a process in the background.
const LOCAL_PATIENCE: Duration = Duration::from_secs(2);
/// How long a push may wait for its decisions to be published.
const NETWORK_PATIENCE: Duration = Duration::from_millis(9500);
const MAX_INPUT_BYTES: u64 = 64 << 20;

/// The exit code on which the scripts in `git-hooks/` fail a push.
const STOP_PUSH: i32 = 77;
/// Set by the scripts that heed [`STOP_PUSH`].
const HEEDED_VARIABLE: &str = "SNOWBALL_HEEDED";

pub fn run(name: &str, args: &[String]) {
    let Ok(store) = current_folder().and_then(|folder| Store::open(&folder)) else { return };
    let ui = &mut Ui::default();
    let outcome = match name {
        "pre-push" => pre_push(&store, ui, args),
        "reference-transaction" => reference_transaction(&store, ui, args),
        // The jobs that hooks leave to the background.
        "follow-push" => follow_push(&store, ui),
        "fetch" => sync::fetch_in_background(&store),
        "catch-up" => catch_up(&store, args),
        _ => local_hook(&store, ui, name, args),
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

fn in_background(job: &[&str], input: &[u8], stderr: Stdio) -> std::io::Result<()> {
    // A file, because a pipe would make us wait for its reader.
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    let mut command = platform::detached_self(&[&["hook", "git"], job].concat())?;
    command.stdin(file).stderr(stderr).spawn().map(drop)
}

fn read_input() -> String {
    let mut bytes = Vec::new();
    let _ = std::io::stdin().take(MAX_INPUT_BYTES).read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The hooks of commands that use no network. The watchdog comes before anything that may wait.
fn local_hook(store: &Store, ui: &mut Ui, name: &str, args: &[String]) -> Result<()> {
    let first = args.first().map_or("", String::as_str);
    let is_rebasing = store.git.refs().is_rebasing();
    let told = match name {
        "post-rewrite" => read_input(),
        "post-merge" if first == "1" => {
            let message = files::read(&store.git.git_dir().join("SQUASH_MSG"))?;
            String::from_utf8_lossy(&message.unwrap_or_default()).into_owned()
        }
        _ => String::new(),
    };
    // A rebase's commits are provisional until it reports them.
    let is_provisional = is_rebasing && !(name == "post-rewrite" && first == "rebase");
    let leftover = (name.to_owned(), told.clone());
    at_most(LOCAL_PATIENCE, move || {
        let (name, told) = leftover;
        if !is_provisional && name != "commit-msg" {
            let _ = in_background(&["catch-up", &name], told.as_bytes(), Stdio::null());
        }
    });

    let action = std::env::var("GIT_REFLOG_ACTION");
    let is_finishing = action.is_ok_and(|action| action == materialize::REFLOG_ACTION);
    let mut hints = Hints::default();
    match name {
        // A stop in a rebase may have a record waiting.
        "post-commit" | "post-applypatch" if is_rebasing => {
            ui.attached(&attach::take_pending(store, &hints)?);
            return Ok(());
        }
        "post-commit" => {
            hints.committed = !is_finishing;
            if hints.committed {
                observe::after_commit(store).unwrap_or_else(|error| store.log(error));
            }
        }
        "post-applypatch" => {}
        "post-rewrite" if is_provisional => return Ok(()),
        "post-rewrite" | "post-merge" => {
            fetch_if_skipped(store);
            if first != "amend" {
                Indexing::start_if_behind(store).unwrap_or_else(|error| store.log(error));
            }
            hints = take_hints(store, name, &told)?;
            hints.amended = first == "amend";
            hints.committed = hints.amended && !is_finishing;
        }
        // With no commit before it, this checkout has made a worktree.
        "post-checkout" if !first.is_empty() && first.bytes().all(|byte| byte == b'0') => {
            return crate::setup::harness::wire_new_worktree(store);
        }
        "commit-msg" if !first.is_empty() => return trailers::add(store, first.as_ref()),
        _ => return Ok(()),
    }
    let tells_of_changes =
        name == "post-commit" && hints.committed && store.ledger_tip()?.is_some();
    std::thread::scope(|scope| {
        // Reading the commit's files was a fifth of a plain commit's hook.
        let repo = tells_of_changes.then(|| store.git.clone());
        let reading = repo.map(|repo| scope.spawn(move || NewCommit::read(&repo)));
        ui.attached(&attach::take_pending(store, &hints)?);
        attach::catch_up(store, &hints)?;
        ui.follow_adrs(store);
        ui.follow_deleted_files(store);
        if let Some(commit) = reading.map(joined).transpose()?.flatten() {
            ui.changed_lines_of(&commit.changed_decisions(store)?);
        }
        Ok(())
    })
}

/// Takes note of the squashes that git has told a hook of, and returns the rewrites.
fn take_hints(store: &Store, hook: &str, told: &str) -> Result<Hints> {
    let mut hints = Hints::default();
    if hook == "post-rewrite" {
        let pair = |line: &str| {
            let mut ids = line.split(' ').map(str::parse::<Oid>);
            Some((ids.next()?.ok()?, ids.next()?.ok()?))
        };
        hints.rewritten = told.lines().filter_map(pair).collect();
        for squashed in hints.rewritten.chunk_by(|a, b| a.1 == b.1).filter(|group| group.len() > 1)
        {
            attach::expect_squash(
                store,
                &squashed.iter().map(|&(old, _)| old).collect::<Vec<_>>(),
            )?;
        }
    } else if !told.is_empty() {
        let commits =
            told.lines().rev().filter_map(|line| line.strip_prefix("commit ")?.parse().ok());
        attach::expect_squash(store, &commits.collect::<Vec<_>>())?;
    }
    Ok(hints)
}

/// Does what a hook had no time for. HEAD may have moved on since.
fn catch_up(store: &Store, args: &[String]) -> Result<()> {
    let hook = args.first().map_or("", String::as_str);
    if hook == "post-checkout" {
        return crate::setup::harness::wire_new_worktree(store);
    }
    let hints = take_hints(store, hook, &read_input())?;
    attach::announce_later(store, &attach::take_pending(store, &hints)?)?;
    attach::catch_up(store, &hints)?;
    crate::import::adr::follow(store).map(drop)
}

/// `git pull origin main` ignores the refspec that brings decisions.
fn fetch_if_skipped(store: &Store) {
    let is_pull = std::env::var("GIT_REFLOG_ACTION").is_ok_and(|action| action.starts_with("pull"));
    if is_pull && sync::is_behind(store) {
        let _ = in_background(&["fetch"], &[], Stdio::null());
    }
}

fn pre_push(store: &Store, ui: &mut Ui, args: &[String]) -> Result<()> {
    let call = PrePush::read(args, &read_input());
    if sync::carries_our_refs(store, &call)? {
        let push = call.process.as_ref().map(|process| process.id);
        let unchecked = |cause: &str| {
            format!(
                "it would send refs/snowball/*, which could not be checked for private decisions \
                 ({cause}). Try again, or add --no-verify to send everything"
            )
        };
        at_most(NETWORK_PATIENCE, move || stop_push(push, &unchecked("it took too long")));
        match sync::reason_to_stop(store, &call) {
            Ok(None) => return Ok(()),
            Ok(Some(reason)) => stop_push(push, &reason),
            Err(error) => stop_push(push, &unchecked(&format!("{error:#}"))),
        }
    }
    let manner = start_network_watchdog();
    Indexing::start_if_behind(store).unwrap_or_else(|error| store.log(error));
    let listen = |push: &Push| listener::listen(store, push.process, &to_json(push));
    match sync::before_push(store, call, listen)? {
        Next::Nothing => Ok(()),
        Next::PublishNow(push) => share(store, ui, || sync::after_push(store, &push, "", manner)),
        Next::Follow(push) => {
            // A program that reads git's output then waits for ours too. If it is git or a hook
            // manager that reads ours, they and we would wait for each other.
            let keeps_stderr = process::shares_stderr(push.process);
            let stderr = if keeps_stderr { Stdio::inherit() } else { Stdio::null() };
            in_background(&["follow-push"], &to_json(&push), stderr).into_diagnostic()
        }
    }
}

fn to_json(push: &Push) -> Vec<u8> {
    serde_json::to_vec(push).expect("a push is plain data")
}

fn stop_push(push: Option<u32>, reason: &str) -> ! {
    eprintln!("snowball: stopped this push, because {}.", one_line(reason));
    // The hooks that version 0.1.0 installed ignore our exit code.
    if let Some(push) = push
        && std::env::var_os(HEEDED_VARIABLE).is_none()
    {
        process::terminate(push);
    }
    std::process::exit(STOP_PUSH)
}

fn reference_transaction(store: &Store, ui: &mut Ui, args: &[String]) -> Result<()> {
    if args.first().is_none_or(|state| state != "committed") {
        return Ok(());
    }
    let moved = read_input();
    let git = process::ancestors().find(process::Process::is_git);
    let note = listener::take_note(store, git.as_ref().map(|git| git.id))?;
    let Some(git) = git else { return Ok(()) };
    let pushes = if let Some(note) = note {
        vec![serde_json::from_slice(&note).into_diagnostic()?]
    } else {
        match sync::jj_command(store, &git, &moved)? {
            Some(JjCommand::Push(pushes)) => pushes,
            Some(JjCommand::Fetch) => {
                return in_background(&["fetch"], &[], Stdio::null()).into_diagnostic();
            }
            None => return Ok(()),
        }
    };
    let manner = start_network_watchdog();
    for push in &pushes {
        share(store, ui, || sync::after_push(store, push, &moved, manner))?;
    }
    Ok(())
}

fn follow_push(store: &Store, ui: &mut Ui) -> Result<()> {
    let push: Push = serde_json::from_str(&read_input()).into_diagnostic()?;
    push.wait();
    let manner = start_network_watchdog();
    share(store, ui, || sync::follow_push(store, &push, manner))
}

/// Git is ended at the manner's deadline, and we a moment later if something else holds us up.
fn start_network_watchdog() -> Manner {
    at_most(NETWORK_PATIENCE + Duration::from_millis(300), || {
        eprintln!("{}", stayed_behind("it took too long"))
    });
    Manner::within(NETWORK_PATIENCE)
}

/// Attaches what is waiting, publishes, and says how that went.
fn share(store: &Store, ui: &mut Ui, publish: impl FnOnce() -> Result<Shared>) -> Result<()> {
    let shared = attach::take_pending(store, &Hints::default()).and_then(|attached| {
        ui.attached(&attach::take_unannounced(store)?);
        ui.attached(&attached);
        publish()
    });
    let shared = shared.inspect_err(|error| ui.remark(stayed_behind(&format!("{error:#}"))))?;
    for delivery in shared.deliveries {
        let to = delivery.to;
        let published = match delivery.outcome {
            Ok(published) => published,
            Err(error) => {
                store.log(format!("publishing to {to}: {error:#}"));
                ui.remark(stayed_behind(&format!("{error:#}")));
                continue;
            }
        };
        if published.records > 0 {
            let decisions = count(published.records, "decision");
            ui.remark(format!("snowball: published {decisions} to {to}"));
        }
        if let Some(reason) = published.kept_history {
            ui.remark(format!("snowball: {}", super::forget::history_remains(&to, &reason)));
        }
    }
    if shared.unfiled > 0 {
        let unfiled = count(shared.unfiled, "decision");
        ui.remark(format!("snowball: no file yet for {unfiled}; run `git snowball finish`"));
    }
    Ok(())
}

fn stayed_behind(cause: &str) -> String {
    format!(
        "snowball: decisions were not published ({}); run `git snowball sync` later",
        one_line(cause)
    )
}
