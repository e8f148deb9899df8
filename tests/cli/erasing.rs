//! `forget` is complete, or says what remains.

use crate::project::*;
use crate::pushing::{add_address, decide};
use crate::sandbox::Repo;

pub const MISTAKE: &str = "Names a customer";
const NO_FORCE: &str = "#!/bin/sh\ncase $2 in 0000000*) exit 0 ;; esac\n\
    git merge-base --is-ancestor $2 $3 || { echo 'No forced pushes here' >&2; exit 1; }\n";

/// Whether a fetch of all refs would bring the text.
pub fn serves(repo: &Repo, text: &str) -> bool {
    let objects = repo.git(&["rev-list", "--objects", "--all", "--no-object-names"]);
    repo.ok(&["git", "cat-file", "--batch"], &format!("{objects}\n")).contains(text)
}

/// Runs a `forget` that must leave something behind, and returns what it said.
#[track_caller]
fn incomplete(repo: &Repo, id: &str) -> String {
    let outcome = repo.run(&["git-snowball", "forget", id, "--yes"], "");
    assert_eq!(outcome.code, 1, "{outcome:?}");
    outcome.stdout
}

#[test]
fn a_killed_forget_is_finished_by_running_it_again() {
    let (origin, repo) = with_remote();
    for watched in ["snowball/forgetting", "refs/snowball/decisions", "refs/snowball/notes"] {
        let id = repo.record(MISTAKE, &["--commit", "HEAD"]);
        repo.sb(&["sync"]);
        let state = || std::fs::read(repo.path.join(".git").join(watched)).ok();
        let before = state();
        let mut eraser = repo.command(&["git-snowball", "forget", &id, "--yes"]).spawn().unwrap();
        while eraser.try_wait().unwrap().is_none() && state() == before {}
        eraser.kill().unwrap();
        eraser.wait().unwrap();
        assert!(!repo.sb(&["export"]).contains(MISTAKE), "any command finishes it here");
        assert!(repo.sb(&["forget", &id, "--yes"]).contains("was erased by Test"));
        assert!(!serves(&repo, MISTAKE) && !serves(&origin, MISTAKE), "{watched}");
    }
}

#[test]
fn where_forced_pushes_are_refused_the_tombstone_goes_on_top() {
    let (origin, repo) = with_remote();
    let id = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q"]);
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    origin.write_script("hooks/update", NO_FORCE);
    let said = incomplete(&repo, &id);
    assert!(said.contains("No forced pushes here") && said.contains("remains in the history"));
    decide(&repo, "stock", HOLD);
    repo.git(&["push", "-q"]);
    teammate.git(&["pull", "-q"]);
    let newcomer = origin.sandbox.clone_of(&origin, "newcomer", &[]);
    assert_eq!([teammate.titles(&["log"]), newcomer.titles(&["log"])], [[HOLD], [HOLD]]);
    assert!(!origin.git(&["grep", "-h", "Decision", "refs/snowball/notes"]).contains(MISTAKE));

    incomplete(&repo, &id);
    origin.write_script("hooks/update", "#!/bin/sh\n");
    repo.sb(&["forget", &id]);
    newcomer.sb(&["sync"]);
    assert!(!serves(&origin, MISTAKE) && !serves(&newcomer, MISTAKE) && serves(&origin, HOLD));
}

#[test]
fn a_forget_that_loses_every_race_to_replace_the_history_still_ends() {
    let (origin, repo) = with_remote();
    let id = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q"]);
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    // Each time that the eraser sends a new history, the teammate publishes first.
    let race = r#"#!/bin/sh
        read old new name
        [ -n "$ERASER" ] && ! git merge-base --is-ancestor $old $new || exit 0
        echo lost >>"$HOME/races"
        cd ../teammate && env -i HOME="$HOME" PATH="$PATH" sh -c \
            'git snowball record "Decision $$" --commit HEAD && git snowball sync'"#;
    origin.write_script("hooks/pre-receive", race);
    repo.with_env("ERASER", "1").sb(&["forget", &id, "--yes"]);
    assert_eq!(repo.read("../home/races"), "lost\nlost\n");
    assert!(!serves(&origin, MISTAKE) && !serves(&teammate, MISTAKE));
    let newcomer = origin.sandbox.clone_of(&origin, "newcomer", &[]);
    assert_eq!(newcomer.titles(&["log"]).len(), 2);
}

#[test]
fn every_address_is_reached_though_one_is_down() {
    let (origin, repo) = with_remote();
    let second = add_address(&repo);
    let id = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q"]);
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    decide(&teammate, "stock", HOLD);
    teammate.git(&["push", "-q"]);
    let away = origin.path.with_extension("away");
    std::fs::rename(&origin.path, &away).unwrap();
    assert!(incomplete(&repo, &id).contains("origin.git) may still have it"));
    assert!(!serves(&second, MISTAKE));
    std::fs::rename(&away, &origin.path).unwrap();
    repo.sb(&["sync"]);
    assert!(!serves(&origin, MISTAKE) && !serves(&repo, MISTAKE) && serves(&origin, HOLD));
}

#[test]
fn what_forget_cannot_reach_on_the_remote_is_named() {
    let (origin, repo) = with_remote();
    let id = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q"]);
    let fork = origin.sandbox.plain_clone(&origin, "fork.git", &["--mirror"]);
    fork.git(&["update-ref", "refs/notes/snowball", "refs/snowball/notes"]);
    repo.git(&["config", "remote.origin.pushurl", &fork.url()]);
    let said = incomplete(&repo, &id);
    assert!(said.contains("there: refs/notes/snowball") && said.contains("only fetches"), "{said}");
}

#[test]
fn teammates_see_who_erased_which_id_and_when() {
    let (origin, repo) = with_remote();
    let id = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q"]);
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    teammate.git(&["config", "user.name", "Robin"]);
    teammate.sb(&["forget", &id, "--yes"]);
    let line = format!("{} was erased by Robin on 2", &id[..8]);
    for said in [repo.sb(&["sync"]), repo.sb(&["status"]), repo.refused(&["show", &id[..8]])] {
        assert!(said.contains(&line), "{said}");
    }
    assert_eq!(repo.json(&["status"])["erased"][0]["author"], "Robin");
}

#[test]
fn two_who_erase_one_record_end_with_one_tombstone() {
    let (origin, repo) = with_remote();
    let id = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q"]);
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    teammate.git(&["config", "user.name", "Robin"]);
    for clone in [&repo, &teammate] {
        clone.git(&["-c", "snowball.remote=none", "snowball", "forget", &id, "--yes"]);
    }
    for clone in [&teammate, &repo, &teammate] {
        clone.sb(&["sync"]);
    }
    let tree = |repo: &Repo| repo.git(&["rev-parse", "refs/snowball/decisions^{tree}"]);
    assert_eq!([tree(&repo), tree(&teammate)], [tree(&origin), tree(&origin)]);
}
