//! The real husky, lefthook, pre-commit and Git LFS, installed before us and after us.
//!
//! `.ci/run` installs them and runs these with `--ignored`.

use std::os::unix::fs::symlink;

use crate::other_hooks::{GUARD, commit_is_hooked, guard_is_kept, unwired};
use crate::sandbox::Repo;

/// Puts programs from the real PATH on the sandbox's.
pub fn lend(repo: &Repo, programs: &[&str]) {
    let path = std::env::var_os("PATH").unwrap();
    for name in programs {
        let found = std::env::split_paths(&path)
            .map(|folder| folder.join(name))
            .find(|file| file.is_file());
        symlink(found.expect(name), repo.sandbox.root.join("bin").join(name)).unwrap();
    }
}

/// `install` makes the manager run `./guard` before each push.
fn in_either_order(programs: &[&str], files: &[(&str, &str)], install: &[&str]) {
    for we_come_first in [false, true] {
        let (origin, repo) = unwired();
        lend(&repo, programs);
        repo.write_script("guard", GUARD);
        files.iter().for_each(|(name, text)| repo.write(name, text));
        repo.commit("Add the team's hooks");
        if we_come_first {
            repo.sb(&["init"]);
            repo.ok(install, "");
            repo.record("Vetoed", &["--commit", "HEAD"]);
            repo.sandbox.at("home").write("veto", "");
            assert_ne!(repo.run(&["git", "push", "-q"], "").code, 0);
            assert!(!origin.every_object().contains("Vetoed"));
            assert!(repo.run(&["git-snowball", "status"], "").stderr.contains("doctor --fix"));
            repo.sb(&["doctor", "--fix"]);
        } else {
            repo.ok(install, "");
            repo.sb(&["init"]);
        }
        guard_is_kept(&origin, &repo, "First");
        repo.ok(install, "");
        repo.sb(&["doctor", "--fix"]);
        guard_is_kept(&origin, &repo, "After a reinstall");
        repo.sb(&["uninstall"]);
        assert!(
            !repo
                .run(
                    &[
                        "grep",
                        "-rlE",
                        "git.snowball|snowball[/.]|snowball-hooks/",
                        ".git/hooks",
                        ".git/config"
                    ],
                    ""
                )
                .stdout
                .contains(".git")
        );
        repo.write("last.txt", "last\n");
        repo.commit("Last");
        repo.sandbox.at("home").write("veto", "");
        assert_ne!(repo.run(&["git", "push", "-q"], "").code, 0);
    }
}

#[test]
#[ignore = "needs husky"]
fn husky() {
    in_either_order(&["husky", "node"], &[(".husky/pre-push", "./guard\n")], &["husky"]);
}

#[test]
#[ignore = "needs husky"]
fn husky_does_not_displace_us_on_each_install() {
    let (_origin, repo) = unwired();
    lend(&repo, &["husky", "node"]);
    repo.ok(&["husky"], "");
    repo.sb(&["init"]);
    repo.ok(&["husky"], "");
    repo.sb(&["doctor"]);
    commit_is_hooked(&repo, "Still hooked");
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook() {
    let config = "pre-push:\n  commands:\n    guard:\n      run: ./guard\n      use_stdin: true\n";
    in_either_order(&["lefthook", "node"], &[("lefthook.yml", config)], &["lefthook", "install"]);
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit() {
    // pre-commit reads git's input itself, and passes on what it learned.
    let config = "repos:\n- repo: local\n  hooks:\n  - {id: guard, name: guard, language: system, \
        entry: sh -c 'echo $PRE_COMMIT_TO_REF | ./guard', stages: [pre-push], always_run: true, pass_filenames: false}\n";
    let install =
        ["pre-commit", "install", "-t", "pre-push", "-t", "post-commit", "-t", "post-rewrite"];
    in_either_order(&["pre-commit"], &[(".pre-commit-config.yaml", config)], &install);
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs_uploads_whichever_came_first() {
    for we_come_first in [false, true] {
        let (origin, repo) = unwired();
        lend(&repo, &["git-lfs"]);
        if we_come_first {
            repo.sb(&["init"]);
        }
        // After us, it sets up its filters and refuses to touch our hook files.
        repo.run(&["git", "lfs", "install"], "");
        repo.git(&["lfs", "track", "*.txt"]);
        if !we_come_first {
            repo.sb(&["init"]);
        }
        commit_is_hooked(&repo, "Large");
        if repo.git(&["config", "--list"]).contains("hook.snowball-pre-push") {
            // Our hook in config left the file free, and LFS took it.
            repo.sb(&["doctor", "--fix"]);
        }
        repo.git(&["push", "-q"]);
        assert_eq!(
            origin.ok(&["find", "lfs/objects", "-type", "f", "-exec", "cat", "{}", "+"], ""),
            "Large"
        );
        assert!(origin.git(&["for-each-ref"]).contains("refs/snowball/decisions"));
        repo.sb(&["doctor"]);
    }
}
