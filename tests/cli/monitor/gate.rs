use super::*;

fn gated(claude: &Claude, command: &str) -> bool {
    pretend(claude, command, "").refused
}

#[test]
fn only_shipping_is_gated() {
    let claude = monitored("enforce");
    claude.repo.sandbox.repo("other", &[]).write("a.py", "A = 1\n");
    tweak(&claude);
    for (command, expected) in [
        ("git -C src -c a.b=c commit -qam 'x'", "commit-without-verification"),
        ("git add src/*.py && git commit -m x", "commit-without-verification"),
        ("git commit -m x -- src", "commit-without-verification"),
        ("pytest | tail && git commit -am x", "commit-without-verification"),
        ("sh -c 'cd src; git push'", "push-without-verification"),
        ("gh -R a/b pr create --fill", "pr-without-verification"),
        ("pytest && git commit -am x && git push --dry-run", ""),
    ] {
        assert_eq!(codes(&pretend(&claude, command, "").text), expected, "{command}");
    }
    tweak(&claude);
    for command in [
        "echo git commit; git log --grep push; gh pr view; git push origin --delete old",
        "cd ../other && git add . && git commit -m x",
        "git add README.md && git commit -m 'a src'",
        "git snowball finish",
    ] {
        assert!(!gated(&claude, command), "{command}");
    }
}

#[test]
fn a_pass_holds_for_the_contents_whoever_commits_or_edits() {
    let claude = monitored("enforce");
    let repo = &claude.repo;
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.write("src/\"odd\" name.py", "ODD = 1\r\n");
    std::os::unix::fs::symlink("shop.py", repo.path.join("src/link.py")).unwrap();
    std::fs::remove_file(repo.path.join("tests/test_shop.py")).unwrap();
    pretend(&claude, "pytest", PASSED);
    repo.write("docs/guide.md", "Later prose.\n");
    repo.write("src/__pycache__/shop.pyc", "x");
    assert!(!gated(&claude, "git add -A && git commit -m x"));
    repo.commit("Tested");
    assert!(!gated(&Claude::new(repo, "two"), "git push"));
    assert!(gated(&claude, "sed -i s/2/3/ src/shop.py && git commit -am x"));

    repo.replace(FILE, "copies=2", "copies=3");
    assert!(pretend(&claude, "git push", "").text.contains("`src/shop.py` has changed"));
    repo.replace(FILE, "copies=3", "copies=2");
    assert!(!gated(&claude, "git push"));
    pretend(&claude, "pytest || true", FAILED);
    assert!(gated(&claude, "git push"));
}

#[test]
fn a_pass_on_other_code_does_not_count() {
    let claude = monitored("enforce");
    tweak(&claude);
    pretend(&claude, "git stash && pytest; git stash pop", PASSED);
    assert!(gated(&claude, "git commit -am x"));
    claude.tool("Bash", json!({ "command": "pytest" }), || {
        claude.repo.replace(FILE, "copies=", "copies=9+");
        json!({ "stdout": PASSED })
    });
    assert!(pretend(&claude, "git commit -am x", "").text.contains("during the last test run"));
}

#[test]
fn advise_refuses_once_for_each_file_between_two_passes() {
    let claude = monitored("advise");
    tweak(&claude);
    let first = pretend(&claude, "git commit -am x", "");
    assert!(first.refused && !gated(&claude, "git commit -am x"));
    claude.repo.commit("Untested");
    assert!(!gated(&claude, "git push"));
    tweak(&claude);
    assert!(!gated(&claude, "git commit -am x"));
    claude.write("tests/test_shop.py", "def test_closes():\n    assert True\n");
    let second = pretend(&claude, "git commit -am x", "");
    assert!(second.refused && second.text != first.text);
    pretend(&claude, "pytest", PASSED);
    tweak(&claude);
    assert!(gated(&claude, "git commit -am x"));
}

#[test]
fn comments_need_no_test_run() {
    let claude = monitored("enforce");
    claude.edit(FILE, "# stock", "# What is on the shelves");
    assert!(!gated(&claude, "git commit -am x"));
    claude.repo.commit("Say more");
    assert!(!gated(&claude, "git push"));
    tweak(&claude);
    pretend(&claude, "pytest", PASSED);
    claude.edit(FILE, "on the shelves", "in the shop");
    assert!(!gated(&claude, "git commit -am x"));
    claude.repo.commit("Tested");
    assert!(!gated(&claude, "git push"));
    tweak(&claude);
    assert!(gated(&claude, "git commit -am x"));
}

#[test]
fn a_plan_quiets_advise_but_not_enforce() {
    let claude = monitored("advise");
    claude.repo.sb(&["plan", "init", "Only task"]);
    tweak(&claude);
    assert!(!gated(&Claude::new(&claude.repo, "two"), "git commit -am x"));
    claude.repo.git(&["config", "snowball.workflow", "enforce"]);
    assert!(gated(&claude, "git commit -am x"));
    claude.repo.git(&["config", "snowball.workflow", "advise"]);
    claude.repo.sb(&["plan", "update", "1", "complete"]);
    assert!(gated(&Claude::new(&claude.repo, "three"), "git commit -am x"));
}

#[test]
fn under_enforce_only_the_user_waives_and_only_this_code() {
    let claude = monitored("enforce");
    tweak(&claude);
    assert!((0..3).all(|_| gated(&claude, "git commit -am x")));
    assert!(gated(&claude, "git snowball workflow waive"));
    claude.repo.sb(&["workflow", "waive"]);
    assert!(!gated(&claude, "git commit -am x"));
    tweak(&claude);
    assert!(gated(&claude, "git commit -am x"));
}

#[test]
fn docs_alone_are_pushed_untested() {
    let claude = monitored("enforce");
    let origin = claude.repo.sandbox.repo("origin.git", &["--bare"]);
    claude.repo.git(&["remote", "add", "origin", &origin.url()]);
    tweak(&claude);
    claude.repo.commit("Code");
    claude.repo.git(&["push", "-q", "origin", "main", "feature"]);
    claude.write("README.md", "A better shop.\n");
    assert!(!gated(&claude, "git commit -am x && git push"));
    assert!(gated(&claude, "gh pr create"));
}

#[test]
fn a_configured_command_verifies_the_worktree_that_it_runs_in() {
    let claude = monitored("enforce");
    claude.repo.git(&["config", "snowball.testCommand", "./ci all"]);
    claude.repo.git(&["worktree", "add", "-q", "../side"]);
    claude.repo.write("../side/src/shop.py", "SIDE = 1\n");
    tweak(&claude);
    assert!(gated(&claude, "git -C ../side commit -am x"));
    pretend(&claude, "cd ../side && ./ci all -v", "");
    assert!(!gated(&claude, "git -C ../side commit -am x"));
    assert!(gated(&claude, "git commit -am x"));
}
