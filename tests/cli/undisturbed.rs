//! Git is never in trouble because of us.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::project::*;
use crate::pushing::{PRIVATE, abandon_private_work, decide, failing_push, has};
use crate::sandbox::Repo;

/// Holds the writers' lock, as a long import does, until it is dropped.
fn hold_lock(repo: &Repo) -> File {
    let lock = File::open(repo.path.join(".git/snowball/lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// Waits for work that was left to the background.
#[track_caller]
pub fn eventually(is_done: impl Fn() -> bool) {
    let waited = (0..1200).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        is_done()
    });
    assert!(waited, "it never happened");
}

/// A hook that waited for the lock would be ended by `timeout`, long before it gave up.
#[test]
fn no_hook_waits_for_a_held_lock() {
    let commands = [
        "git commit -qam Work",
        "git commit -qa --amend -m Reworded",
        "git stash -q && git switch -q main && git merge -q --squash feature",
        "git stash -q && GIT_SEQUENCE_EDITOR='sed -i 2s/^pick/fixup/' git rebase -qi main",
        "git stash -q && git format-patch -1 --stdout >../patch && git reset -q --hard HEAD~ && git am -q ../patch",
        "git worktree add -q ../second",
        "git push -q origin feature",
    ];
    std::thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || {
                let (_origin, repo) = with_remote();
                repo.git(&["config", "snowball.trailers", "true"]);
                repo.sb(&["init", "--harness", "codex"]);
                feature(&repo);
                repo.write("README.md", "A shop that is open.\n");
                repo.record("Waiting", &[]);
                // Without the cache, even reading needs the lock.
                std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
                let _lock = hold_lock(&repo);
                repo.ok(&["timeout", "60", "sh", "-c", command], "");
            });
        }
    });
}

#[test]
fn what_a_hook_had_no_time_for_is_done_afterwards() {
    let repo = started();
    feature(&repo);
    let lock = hold_lock(&repo);
    repo.with_env("GIT_SEQUENCE_EDITOR", "sed -i 2s/^pick/fixup/").git(&["rebase", "-qi", "main"]);
    drop(lock);
    eventually(|| [ROUNDING, HOLD].iter().all(|title| repo.note("HEAD").contains(title)));
}

#[test]
fn a_mirror_push_that_cannot_be_checked_is_stopped() {
    let (origin, repo) = with_remote();
    abandon_private_work(&repo);
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    let _lock = hold_lock(&repo);
    assert!(failing_push(&repo, &["--mirror"]).contains("could not be checked"));
    assert!(!has(&origin, PRIVATE));
}

#[test]
fn the_background_fetch_writes_no_ref_that_the_users_fetch_does() {
    let (origin, repo) = with_remote();
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    decide(&repo, "tax", ROUNDING);
    repo.git(&["push", "-q"]);
    teammate.git(&["pull", "-q", "origin", "main"]);
    eventually(|| teammate.note("HEAD").contains(ROUNDING));
    assert_eq!(teammate.git(&["for-each-ref", "refs/snowball/remotes/origin/"]), "");
    assert_eq!(teammate.json(&["status"])["unpushed"].to_string(), "[]");
}

#[test]
fn a_shared_repository_keeps_its_permissions_whatever_the_umask() {
    for (shared, file, folder) in
        [("group", 0o660, 0o2770), ("all", 0o664, 0o2775), ("0640", 0o640, 0o2750)]
    {
        let repo = plain(&[&format!("--shared={shared}")]);
        let script = "umask 077 && git snowball init && git snowball record One && echo 1 >a.txt \
            && git add -A && git commit -qm Work && git snowball record Two && git snowball why a.txt";
        repo.ok(&["sh", "-c", script], "");
        for name in ["snowball", "refs/snowball"] {
            for entry in walkdir::WalkDir::new(repo.path.join(".git").join(name)) {
                let entry = entry.unwrap();
                let mode = entry.metadata().unwrap().permissions().mode() & 0o7777;
                let wanted = if entry.file_type().is_dir() { folder } else { file };
                assert_eq!(mode, wanted, "{shared}: {:?} has {mode:o}", entry.path());
            }
        }
    }
}

#[test]
fn someone_elses_repository_is_trusted_as_git_trusts_it() {
    let repo = started();
    decide(&repo, "tax", ROUNDING);
    // Only root can give files away.
    if repo.run(&["chown", "-R", "65534", "."], "").code != 0 {
        return;
    }
    assert!(repo.refused(&["log"]).contains("safe.directory"));
    assert!(repo.git(&["-c", "safe.directory=*", "snowball", "log"]).contains(ROUNDING));
}

#[test]
fn the_users_way_of_reading_paths_does_not_reach_our_commands() {
    for flag in ["--icase-pathspecs", "--glob-pathspecs"] {
        let repo = started();
        feature(&repo);
        repo.git(&[flag, "snowball", "finish"]);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn doctor_says_when_a_hook_in_config_is_switched_off() {
    let repo = started();
    // Before git 2.54 the hooks are files, which no setting switches off.
    let is_in_config = repo.git(&["config", "--list"]).contains("hook.snowball-pre-push");
    repo.git(&["config", "hook.pre-push.enabled", "false"]);
    let said = repo.run(&["git-snowball", "doctor"], "").stdout;
    assert_eq!(said.contains("hook.pre-push.enabled is false"), is_in_config, "{said}");
}
