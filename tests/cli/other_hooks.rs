//! Living beside hooks that are not ours.

use std::fs;
use std::os::unix::fs::symlink;

use crate::project::*;
use crate::sandbox::Repo;
use crate::setup::{complaint, wiring};

/// A pre-push hook that keeps its input, and refuses while `~/veto` exists.
pub const GUARD: &str = "#!/bin/sh\ncat >>\"$HOME/seen\"\ntest ! -e \"$HOME/veto\"\n";

/// A bare origin and a repository that pushes to it, before `init`.
pub fn unwired() -> (Repo, Repo) {
    let repo = plain(&[]);
    let origin = repo.sandbox.repo("origin.git", &["--bare"]);
    repo.git(&["remote", "add", "origin", &origin.url()]);
    repo.git(&["push", "-q", "-u", "origin", "main"]);
    (origin, repo)
}

/// A commit gets its decision from the hook, before any command of ours could catch up.
#[track_caller]
pub fn commit_is_hooked(repo: &Repo, title: &str) {
    repo.record(title, &[]);
    repo.write(format!("{title}.txt"), format!("{title}\n"));
    repo.commit("Work");
    assert!(repo.note("HEAD").contains(title));
}

/// [`GUARD`] is consulted once for each push, and its veto keeps the decisions at home too.
#[track_caller]
pub fn guard_is_kept(origin: &Repo, repo: &Repo, title: &str) {
    let home = repo.sandbox.at("home");
    commit_is_hooked(repo, title);
    home.write("seen", "");
    home.write("veto", "");
    assert_ne!(repo.run(&["git", "push", "-q", "origin", "main"], "").code, 0);
    assert!(!origin.every_object().contains(title));
    fs::remove_file(home.path.join("veto")).unwrap();
    repo.git(&["push", "-q", "origin", "main"]);
    assert!(origin.git(&["log", "-1", "--format=%B", "main"]).contains("Work"));
    assert!(origin.git(&["log", "-p", "refs/snowball/notes"]).contains(title));
    assert_eq!(home.read("seen").matches(&repo.git(&["rev-parse", "HEAD"])).count(), 2);
}

/// Runs `arrange`, then `init`; the guard must hold, and `uninstall` must leave no trace.
#[track_caller]
fn lives_with(arrange: impl Fn(&Repo)) {
    let (origin, repo) = unwired();
    arrange(&repo);
    let before = wiring(&repo);
    repo.sb(&["init"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    guard_is_kept(&origin, &repo, "Guarded");
    repo.sb(&["doctor"]);
    repo.sb(&["uninstall"]);
    assert_eq!(wiring(&repo), before);
}

fn tracked_hooks(repo: &Repo) {
    repo.write_script("team hooks/pre-push", GUARD);
    repo.commit("Add the team's hook");
    repo.git(&["config", "core.hooksPath", "team hooks"]);
}

#[test]
fn a_shell_script_that_finds_its_parts_by_its_own_name() {
    lives_with(|repo| {
        repo.write_script(
            ".git/hooks/pre-push",
            "#!/usr/bin/env bash\nset -eu\nexec \"$0.d/guard\" \"$@\"\n",
        );
        repo.write_script(".git/hooks/pre-push.d/guard", GUARD);
    });
}

#[test]
fn a_hook_that_is_no_shell_script() {
    let script = "#!/usr/bin/perl\nopen F, '>>', \"$ENV{HOME}/seen\"; print F <STDIN>; exit(-e \"$ENV{HOME}/veto\" ? 1 : 0);\n";
    lives_with(|repo| repo.write_script(".git/hooks/pre-push", script));
}

#[test]
fn a_link_to_a_tracked_hook() {
    lives_with(|repo| {
        repo.write_script("tools/guard", GUARD);
        repo.commit("Add the guard");
        symlink("../../tools/guard", repo.path.join(".git/hooks/pre-push")).unwrap();
    });
}

#[test]
fn a_hooks_folder_that_is_a_link() {
    lives_with(|repo| {
        repo.write_script("tools/pre-push", GUARD);
        repo.commit("Add the guard");
        fs::remove_dir_all(repo.path.join(".git/hooks")).unwrap();
        symlink("../tools", repo.path.join(".git/hooks")).unwrap();
    });
}

#[test]
fn a_tracked_hooks_path() {
    lives_with(tracked_hooks);
}

#[test]
fn a_global_hooks_path() {
    lives_with(|repo| {
        repo.sandbox.at("home").write_script("hooks/pre-push", GUARD);
        repo.git(&["config", "--global", "core.hooksPath", "~/hooks"]);
    });
}

#[test]
fn a_disabled_hook_stays_disabled() {
    let (origin, repo) = unwired();
    repo.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    repo.sb(&["init"]);
    commit_is_hooked(&repo, "Shared");
    repo.git(&["push", "-q"]);
    assert!(origin.git(&["for-each-ref"]).contains("snowball"));
}

#[test]
fn post_rewrite_input_reaches_both_hooks() {
    let repo = plain(&[]);
    repo.write_script(
        ".git/hooks/post-rewrite",
        "#!/bin/sh\n{ echo \"$1\"; cat; } >\"$HOME/seen\"\n",
    );
    repo.sb(&["init"]);
    let (_, old) = feature(&repo);
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    let new = repo.git(&["rev-parse", "HEAD"]);
    assert_eq!(repo.sandbox.at("home").read("seen"), format!("amend\n{old} {new}\n"));
    assert!(repo.note("HEAD").contains(HOLD));
}

#[test]
fn hooks_added_or_moved_later_still_run_through_our_folder() {
    let (_origin, repo) = unwired();
    tracked_hooks(&repo);
    repo.sb(&["init"]);
    repo.write_script("elsewhere/pre-commit", "#!/bin/sh\necho refused >&2\nexit 1\n");
    repo.git(&["config", "core.hooksPath", "elsewhere"]);
    assert!(
        repo.run(&["git", "commit", "--allow-empty", "-m", "No"], "").stderr.contains("refused")
    );
    fs::remove_dir_all(repo.path.join("elsewhere")).unwrap();
    commit_is_hooked(&repo, "Still hooked");
}

#[test]
fn doctor_says_when_a_hook_of_the_users_is_not_forwarded() {
    let (_origin, repo) = unwired();
    tracked_hooks(&repo);
    repo.sb(&["init"]);
    repo.write_script("team hooks/reference-transaction", "#!/bin/sh\n");
    assert!(complaint(&repo).contains("reference-transaction"));
    repo.sb(&["doctor", "--fix"]);
    repo.write_script(".git/snowball-hooks/pre-commit", "#!/bin/sh\n# Forced in by a tool.\n");
    assert!(complaint(&repo).contains("Next: move"));
    assert!(repo.sb(&["uninstall"]).contains("someone else's files"));
}

#[test]
fn moving_the_repository_never_disables_the_users_hooks() {
    let (origin, repo) = unwired();
    tracked_hooks(&repo);
    repo.sb(&["init"]);
    let moved = repo.sandbox.at("a \"new\" [place]*");
    fs::rename(&repo.path, &moved.path).unwrap();
    assert_eq!(moved.git(&["config", "core.hooksPath"]), "team hooks");
    assert!(complaint(&moved).contains("pre-push"));
    moved.sb(&["doctor", "--fix"]);
    guard_is_kept(&origin, &moved, "Moved");
}

#[test]
fn displaced_hooks_are_noticed_and_nothing_is_lost() {
    let (origin, repo) = with_remote();
    tracked_hooks(&repo);
    write_rounding(&repo);
    repo.commit("Add totals");
    let status = repo.run(&["git-snowball", "status"], "");
    assert!(status.stderr.contains("git snowball doctor --fix"), "{status:?}");
    assert!(repo.note("HEAD").contains(ROUNDING));
    repo.sb(&["doctor", "--fix"]);
    assert!(!repo.run(&["git-snowball", "status"], "").stderr.contains("doctor"));
    guard_is_kept(&origin, &repo, "Repaired");
}

#[test]
fn a_guard_installed_after_us_is_never_overtaken() {
    let (origin, repo) = with_remote();
    // As pre-commit does: the old hook is renamed, and runs first.
    let _ = fs::rename(
        repo.path.join(".git/hooks/pre-push"),
        repo.path.join(".git/hooks/pre-push.legacy"),
    );
    let script = "#!/bin/sh\n[ ! -e \"$0.legacy\" ] || \"$0.legacy\" \"$@\"\nexit 1\n";
    repo.write_script(".git/hooks/pre-push", script);
    commit_is_hooked(&repo, "Vetoed");
    assert_ne!(repo.run(&["git", "push", "-q"], "").code, 0);
    assert!(!origin.every_object().contains("Vetoed"));
    repo.sb(&["uninstall"]);
    assert!(!repo.path.join(".git/hooks/pre-push.legacy").exists());
}

#[test]
fn a_missing_or_failing_program_blocks_nothing() {
    let (origin, repo) = with_remote();
    let bin = repo.sandbox.at("bin");
    fs::remove_file(bin.path.join("git-snowball")).unwrap();
    for round in ["missing", "failing"] {
        repo.write("a.txt", round);
        repo.commit("Work");
        repo.git(&["commit", "-q", "--amend", "-m", round]);
        let push = repo.run(&["git", "push", "-q"], "");
        assert_eq!((push.code, push.stderr.as_str()), (0, ""));
        assert_eq!(origin.git(&["log", "-1", "--format=%s", "main"]), round);
        bin.write_script("git-snowball", "#!/bin/sh\nexit 101\n");
    }
}

#[test]
fn linked_worktrees_share_the_hooks() {
    for arrange in [|_: &Repo| {}, tracked_hooks] {
        let repo = plain(&[]);
        arrange(&repo);
        repo.git(&["worktree", "add", "-q", "../linked"]);
        let linked = repo.sandbox.at("linked");
        linked.sb(&["init"]);
        commit_is_hooked(&linked, "There");
        commit_is_hooked(&repo, "Here");
        repo.sb(&["doctor"]);
    }
}

#[test]
fn a_bare_clone_with_worktrees() {
    let source = plain(&[]);
    let bare = source.sandbox.clone_of(&source, "bare.git", &["--bare"]);
    bare.sb(&["doctor"]);
    bare.git(&["worktree", "add", "-q", "../checkout", "main"]);
    commit_is_hooked(&source.sandbox.at("checkout"), "In a checkout");
}

#[test]
fn a_submodule_is_set_up_on_its_own() {
    let library = plain(&[]);
    let top = library.sandbox.repo("top", &[]);
    top.git(&["submodule", "add", "-q", &library.url(), "library"]);
    top.commit("Add the library");
    let inner = top.subfolder("library");
    inner.sb(&["init"]);
    commit_is_hooked(&inner, "Inside");
    assert!(complaint(&top).contains("not set up"));
}

#[test]
fn hooks_can_be_left_to_the_user() {
    let repo = started();
    repo.git(&["config", "snowball.hooks", "sometimes"]);
    assert!(repo.refused(&["init"]).contains("sometimes"));
    repo.git(&["config", "snowball.hooks", "none"]);
    repo.sb(&["init"]);
    repo.sb(&["doctor"]);
    repo.record("Waits", &[]);
    repo.write("a.txt", "a\n");
    repo.commit("Work");
    assert!(!repo.git(&["for-each-ref"]).contains("snowball"));
}
