//! `init`, `uninstall` and `doctor`.

mod everywhere;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::project::*;
use crate::sandbox::{Repo, Sandbox};

/// Every file that `init` may touch, with its mode and bytes.
pub fn wiring(repo: &Repo) -> BTreeMap<PathBuf, (u32, String)> {
    let data = [
        "objects",
        "refs",
        "logs",
        "snowball",
        "index",
        "lfs",
        "COMMIT_EDITMSG",
        "HEAD",
        "packed-refs",
    ];
    let is_data =
        |path: &std::path::Path| data.iter().any(|name| path == repo.path.join(".git").join(name));
    let walk = walkdir::WalkDir::new(repo.path.join(".git")).into_iter();
    let files = walk.filter_entry(|entry| !is_data(entry.path())).map(Result::unwrap);
    let files = files.filter(|entry| entry.path().extension().is_none_or(|end| end != "sample"));
    let read = |entry: walkdir::DirEntry| {
        let bytes = fs::read(entry.path()).unwrap_or_default().escape_ascii().to_string();
        (entry.path().to_owned(), (entry.metadata().unwrap().permissions().mode(), bytes))
    };
    files.map(read).collect()
}

/// What `doctor` says when it finds a problem.
#[track_caller]
pub fn complaint(repo: &Repo) -> String {
    let outcome = repo.run(&["git-snowball", "doctor"], "");
    assert_eq!(outcome.code, 1, "{outcome:?}");
    outcome.stdout
}

#[test]
fn init_is_idempotent_and_uninstall_restores_every_byte() {
    let repo = plain(&[]);
    let origin = repo.sandbox.repo("origin.git", &["--bare"]);
    repo.git(&["remote", "add", "origin", &origin.url()]);
    repo.write(".git/info/exclude", b"\xef\xbb\xbf# caf\xe9\r\n*.log");
    repo.write_script(".git/hooks/pre-push", "#!/bin/sh\nexit 0");
    let before = wiring(&repo);

    assert!(repo.sb(&["init"]).contains("Installed the git hooks"));
    let after = wiring(&repo);
    assert!(!repo.sb(&["init"]).contains("done"));
    assert_eq!(wiring(&repo), after);
    repo.write(".snowball/adr.md", "A summary.\n");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.sb(&["doctor"]);

    feature(&repo);
    repo.sb(&["uninstall"]);
    assert_eq!(wiring(&repo), before);
    both_hold(&repo, FILE);
    assert!(repo.sb(&["uninstall"]).contains("Nothing was set up"));
    assert!(complaint(&repo).contains("git snowball init"));
}

#[test]
fn a_tracked_summary_is_not_excluded() {
    let repo = plain(&[]);
    repo.write(".snowball/adr.md", "Ours.\n");
    repo.commit("Track the summary");
    repo.sb(&["init"]);
    assert!(!repo.read(".git/info/exclude").contains(".snowball"));
}

#[test]
fn init_offers_to_import_adrs_until_there_are_decisions() {
    let repo = plain(&[]);
    repo.write(
        "my docs/adr/0001-use-sqlite.md",
        "# 1. Use SQLite\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use it.\n",
    );
    repo.commit("Decide");
    assert!(repo.sb(&["init"]).contains("git snowball import 'my docs/adr'"));
    repo.sb(&["import", "my docs/adr"]);
    assert!(!repo.sb(&["init"]).contains("import"));
}

#[test]
fn a_remote_that_cannot_be_reached_is_only_a_remark() {
    let repo = plain(&[]);
    repo.git(&["remote", "add", "origin", "../gone.git"]);
    assert!(repo.sb(&["init"]).contains("Could not fetch decisions from origin"));
    repo.sb(&["doctor"]);
}

#[test]
fn the_refspec_follows_a_renamed_remote() {
    let (_origin, repo) = with_remote();
    repo.git(&["remote", "rename", "origin", "hub"]);
    assert!(complaint(&repo).contains("outdated refspec"));
    repo.sb(&["doctor", "--fix"]);
    let refspecs = repo.git(&["config", "--get-all", "remote.hub.fetch"]);
    assert!(
        refspecs.contains("snowball/remotes/hub/") && !refspecs.contains("origin"),
        "{refspecs}"
    );
}

#[test]
fn a_refspec_that_overwrites_our_refs_is_pointed_out() {
    let (_origin, repo) = with_remote();
    repo.git(&["config", "--add", "remote.origin.fetch", "+refs/snowball/*:refs/snowball/*"]);
    assert!(complaint(&repo).contains("overwrite decisions"));
}

#[test]
fn doctor_restores_the_notes_and_their_symbolic_ref() {
    let repo = started();
    let (first, _) = feature(&repo);
    for (damage, symptom) in [("--no-deref", "does not lead to the notes"), ("--deref", "dangles")]
    {
        repo.git(&["update-ref", damage, "-d", "refs/refs/notes/snowball"]);
        assert!(complaint(&repo).contains(symptom));
        repo.sb(&["doctor", "--fix"]);
        assert!(repo.note(&first).contains(ROUNDING));
        repo.git(&["fsck", "--strict"]);
    }
}

#[test]
fn doctor_restores_a_ledger_from_the_fetched_copy() {
    let (_origin, repo) = with_remote();
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature"]);
    repo.sb(&["sync"]);
    let blob = repo.git(&["rev-parse", "HEAD:README.md"]);
    for damage in [["refs/snowball/decisions", &blob], ["-d", "refs/snowball/decisions"]] {
        repo.git(&["update-ref", "-d", "refs/snowball/backup"]);
        repo.git(&["update-ref", damage[0], damage[1]]);
        assert!(complaint(&repo).contains("refs/snowball/decisions"));
        repo.sb(&["doctor", "--fix"]);
        both_hold(&repo, FILE);
    }
}

#[test]
fn a_garbled_ref_loses_no_unpushed_decision() {
    let repo = started();
    let (first, _) = feature(&repo);
    for name in ["decisions", "notes"] {
        repo.write(format!(".git/refs/snowball/{name}"), "");
        assert!(complaint(&repo).contains("damaged"));
        repo.sb(&["doctor", "--fix"]);
        both_hold(&repo, FILE);
        assert!(repo.note(&first).contains(ROUNDING));
    }
}

#[test]
fn doctor_survives_a_damaged_cache() {
    let repo = started();
    feature(&repo);
    for file in fs::read_dir(repo.path.join(".git/snowball/cache")).unwrap() {
        let _ = fs::write(file.unwrap().path(), "not a database");
    }
    assert!(repo.sb(&["doctor", "--fix"]).contains("The cache is sound"));
    both_hold(&repo, FILE);
}

#[test]
fn init_says_when_hooks_cannot_find_the_program() {
    let repo = plain(&[]);
    fs::remove_file(repo.sandbox.root.join("bin/git-snowball")).unwrap();
    assert!(repo.ok(&[env!("CARGO_BIN_EXE_git-snowball"), "init"], "").contains("not on PATH"));
}

#[test]
fn setting_up_outside_a_repository_is_refused() {
    for command in ["init", "doctor", "uninstall"] {
        assert!(Sandbox::default().at("home").refused(&[command]).contains("repository"));
    }
}
