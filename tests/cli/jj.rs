//! The real Jujutsu, in a repository that it shares with git.
//!
//! `.ci/run` installs it and runs these with `--ignored`.

use crate::hook_managers::lend;
use crate::other_hooks::unwired;
use crate::project::*;
use crate::pushing::{PRIVATE, has, refuse_branch};
use crate::sandbox::Repo;

#[track_caller]
fn jj(repo: &Repo, args: &[&str]) -> String {
    repo.ok(&[&["jj"], args].concat(), "")
}

fn colocate(repo: &Repo) {
    lend(repo, &["jj"]);
    jj(repo, &["config", "set", "--user", "user.name", "Test"]);
    jj(repo, &["config", "set", "--user", "user.email", "test@example.com"]);
    jj(repo, &["git", "init", "--colocate"]);
}

/// A bare origin, and a colocated repository that pushes to it, after `init`.
fn colocated() -> (Repo, Repo) {
    let (origin, repo) = unwired();
    colocate(&repo);
    repo.sb(&["init"]);
    (origin, repo)
}

/// Commits a new file under a new bookmark, and puts a decision on that commit.
fn decide_on_bookmark(repo: &Repo, name: &str, title: &str) {
    repo.write(format!("{name}.py"), format!("{name} = compute_{name}(settings)\n"));
    jj(repo, &["commit", "-m", name]);
    jj(repo, &["bookmark", "create", name, "-r", "@-"]);
    repo.record(title, &["--commit", "HEAD"]);
}

#[test]
#[ignore = "needs jj"]
fn a_push_publishes_the_decisions_of_what_was_accepted() {
    let (origin, repo) = colocated();
    refuse_branch(&origin, "private");
    decide_on_bookmark(&repo, "tax", ROUNDING);
    decide_on_bookmark(&repo, "stock", HOLD);
    decide_on_bookmark(&repo, "more", "A third");
    decide_on_bookmark(&repo, "private", PRIVATE);
    jj(&repo, &["git", "push", "--dry-run", "-b", "tax"]);
    assert!(!has(&origin, ROUNDING));
    let pushed = repo.run(&["jj", "git", "push", "-b", "tax"], "");
    assert!(pushed.code == 0 && pushed.stderr.contains("published 1 decision"), "{pushed:?}");
    assert_eq!([has(&origin, ROUNDING), has(&origin, HOLD)], [true, false]);
    assert_ne!(
        repo.run(&["jj", "git", "push", "-b", "stock", "-b", "more", "-b", "private"], "").code,
        0
    );
    repo.sb(&["sync"]);
    assert!(!has(&origin, PRIVATE));
    let reader = origin.sandbox.clone_of(&origin, "reader", &["-b", "more"]);
    assert_eq!(reader.titles(&["log"]), ["A third", HOLD, ROUNDING]);
}

#[test]
#[ignore = "needs jj"]
fn git_pushes_as_it_does_anywhere() {
    let (origin, repo) = colocated();
    decide_on_bookmark(&repo, "tax", ROUNDING);
    repo.git(&["push", "-q", "--no-verify", "origin", "tax"]);
    assert!(!has(&origin, ROUNDING));
    decide_on_bookmark(&repo, "stock", HOLD);
    repo.git(&["push", "-q", "origin", "stock"]);
    assert!(has(&origin, ROUNDING) && has(&origin, HOLD));
}

#[test]
#[ignore = "needs jj"]
fn a_fetch_brings_a_teammates_decisions() {
    let (origin, repo) = colocated();
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    crate::pushing::decide(&teammate, "tax", ROUNDING);
    teammate.git(&["push", "-q"]);
    jj(&repo, &["git", "fetch"]);
    jj(&repo, &["new", "main@origin"]);
    crate::undisturbed::eventually(|| repo.titles(&["why", "tax.py"]) == [ROUNDING]);
}

#[test]
#[ignore = "needs jj"]
fn taking_up_jj_after_init_is_noticed() {
    let (origin, repo) = with_remote();
    colocate(&repo);
    assert!(repo.run(&["git-snowball", "status"], "").stderr.contains("doctor --fix"));
    repo.sb(&["doctor", "--fix"]);
    decide_on_bookmark(&repo, "tax", ROUNDING);
    jj(&repo, &["git", "push", "-b", "tax"]);
    assert!(has(&origin, ROUNDING));
}

#[test]
#[ignore = "needs jj"]
fn pending_decisions_find_their_commits_and_follow_rewrites() {
    let (_origin, repo) = colocated();
    write_rounding(&repo);
    jj(&repo, &["commit", "-m", "Add totals"]);
    repo.write("holds.py", HOLD_CODE);
    repo.record(HOLD, &[]);
    jj(&repo, &["describe", "@-", "-m", "Add the totals"]);
    assert_eq!(repo.titles(&["status"]), [HOLD]);
    jj(&repo, &["describe", "-m", "Add holds"]);
    jj(&repo, &["new"]);
    let both_hold = || {
        assert_eq!(repo.why(FILE, ROUNDING_LINE), [ROUNDING]);
        assert_eq!(repo.titles(&["why", "holds.py"]), [HOLD]);
        assert_eq!(repo.titles(&["status"]), NONE);
    };
    both_hold();
    jj(&repo, &["rebase", "-r", "@-", "-B", "@--"]);
    both_hold();
    jj(&repo, &["squash", "-r", "@-", "-m", "Add both"]);
    both_hold();
}
