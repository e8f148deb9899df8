//! A clone that version 0.1.0 set up, with this program in its place, before and after `init`.

mod wiring;

use crate::other_hooks::unwired;
use crate::project::*;
use crate::pushing::{PRIVATE, abandon_private_work, decide, failing_push, has, refuse_branch};
use crate::sandbox::Repo;

/// It ignores the program's exit code.
const OLD_PRE_PUSH: &str = r#"#!/bin/sh
# >>> git-snowball hook
# The rest of this file runs first, so that its veto also keeps decisions at home.
if [ "${SNOWBALL_INSIDE_HOOK-}" != "$0" ] && command -v git-snowball >/dev/null 2>&1; then
	snowball_input=$(cat && echo .)
	printf %s "${snowball_input%.}" | env SNOWBALL_INSIDE_HOOK="$0" "$0" "$@" || exit
	printf %s "${snowball_input%.}" | git-snowball hook git pre-push "$@" || :
	exit 0
fi
unset SNOWBALL_INSIDE_HOOK
# <<< git-snowball hook
# Made by `git snowball init`. Lines added below are kept.
"#;

/// Runs `check` on a clone with a private decision and an unpushed one, wired as that version did.
fn before_and_after_init(check: impl Fn(&Repo, &Repo)) {
    for runs_init in [false, true] {
        let (origin, repo) = unwired();
        repo.git(&["config", "snowball.hooks", "files"]);
        repo.sb(&["init"]);
        abandon_private_work(&repo);
        decide(&repo, "tax", ROUNDING);
        repo.write_script(".git/hooks/pre-push", OLD_PRE_PUSH);
        repo.git(&["config", "--unset", "include.path"]);
        std::fs::remove_dir_all(repo.path.join(".git/snowball-hooks")).unwrap();
        repo.git(&["update-ref", "--no-deref", "-d", "refs/refs/notes/snowball"]);
        repo.git(&["symbolic-ref", "refs/notes/snowball", "refs/snowball/notes"]);
        if runs_init {
            repo.sb(&["init"]);
        }
        check(&origin, &repo);
        assert!(!has(&origin, PRIVATE));
        assert!(repo.note("HEAD").contains(ROUNDING));
    }
}

#[test]
fn a_push_publishes_only_when_it_is_accepted() {
    before_and_after_init(|origin, repo| {
        refuse_branch(origin, "main");
        failing_push(repo, &[]);
        assert!(!has(origin, ROUNDING));
        repo.git(&["push", "-q", "origin", "main:accepted"]);
        assert!(has(origin, ROUNDING));
    });
}

#[test]
fn a_mirror_push_is_stopped() {
    before_and_after_init(|_, repo| {
        assert!(failing_push(repo, &["--mirror"]).contains("stopped this push"));
    });
}

#[test]
fn a_push_of_all_notes_goes_without_ours() {
    before_and_after_init(|origin, repo| {
        repo.git(&["notes", "add", "-m", "Reviewed"]);
        let first = repo.run(&["git", "push", "-q", "origin", "refs/notes/*"], "");
        assert!(first.code == 0 || first.stderr.contains("push again"), "{first:?}");
        repo.git(&["push", "-q", "origin", "refs/notes/*"]);
        assert!(has(origin, "Reviewed"));
    });
}

#[test]
fn a_commit_that_was_remembered_as_pushed_is_not_believed() {
    before_and_after_init(|_, repo| {
        let private = repo.git(&["log", "-g", "-1", "--format=%H", "--grep=add private"]);
        let folder = repo.path.join(".git/snowball/remotes");
        let known = std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        repo.write(
            &known,
            repo.read(&known).replace('}', &format!(",\"pushed\":[\"{private}\"]}}")),
        );
        repo.sb(&["sync"]);
    });
}
