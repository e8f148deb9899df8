//! What a person or an agent reads: warnings, counts, filters and hints.

use serde_json::json;

use crate::agents::{Claude, quiet};
use crate::project::{FILE, NONE, feature, with_remote};
use crate::sandbox::Repo;

fn rates(lines: usize) -> String {
    (1..=lines).map(|n| format!("rate_{n} = look_up(settings, {n})\n")).collect()
}

/// A decision with no rejected option, on the lines that its commit adds.
fn with_rates(lines: usize) -> Repo {
    let repo = quiet();
    repo.write("a.py", rates(lines));
    repo.record("Keep the rates in code", &["--why", "They never change.", "--tag", "money"]);
    repo.commit("Add rates");
    repo
}

fn strict_review(repo: &Repo) -> i32 {
    repo.run(&["git", "snowball", "review", "HEAD", "--strict"], "").code
}

#[test]
fn a_warning_names_the_commit_that_edited_the_line_asked_about() {
    // Narrow, then broad.
    for lines in [20, 100] {
        let repo = with_rates(lines);
        let mut commits = Vec::new();
        for (line, author) in [(3, "Robin"), (15, "Sam")] {
            repo.replace("a.py", &format!(", {line})"), &format!(", {line}00)"));
            let commit = repo.with_env("GIT_AUTHOR_NAME", author).commit("Change a rate");
            commits.push((line, author, commit));
        }
        for (line, author, commit) in commits {
            let said = repo.sb(&["why", &format!("a.py:{line}")]);
            let warning = format!("a.py:{line} was edited by {author} in commit {}", &commit[..10]);
            assert!(said.contains(&warning), "{said}");
        }
        repo.replace("a.py", ", 9)", ", 900)");
        assert!(repo.sb(&["why", "a.py:9"]).contains("a.py:9 was edited after this was decided"));
    }
}

#[test]
fn status_counts_the_stale_decisions() {
    let repo = with_rates(5);
    assert_eq!(repo.json(&["status"])["stale"], 0);
    repo.replace("a.py", ", 2)", ", 200)");
    repo.commit("Change a rate");
    assert_eq!(repo.json(&["status"])["stale"], 1);
    assert!(repo.sb(&["status"]).contains("1 is stale"));

    let more = json!({ "title": "Rule N", "commit": "HEAD", "at": ["README.md"] }).to_string();
    let more: Vec<_> = (0..200).map(|n| more.replace('N', &n.to_string())).collect();
    repo.ok(&["git", "snowball", "import", "-"], &more.join("\n"));
    assert!(repo.sb(&["status"]).contains("not counted yet"));
    repo.sb(&["stale"]);
    assert_eq!(repo.json(&["status"])["stale"], 1);

    // A count that may no longer hold is never given as today's.
    let earlier = format!("At commit {}, 1 of 201", &repo.git(&["rev-parse", "HEAD"])[..10]);
    repo.replace("a.py", ", 200)", ", 2)");
    assert!(repo.sb(&["status"]).contains(&earlier));
    assert!(repo.json(&["status"])["stale"].is_null());
    repo.sb(&["stale"]);
    assert_eq!(repo.json(&["status"])["stale"], 0);
    repo.record("One more", &["--commit", "HEAD"]);
    assert!(repo.json(&["status"])["stale"].is_null());
}

#[test]
fn why_blame_and_stale_select_as_listings_do() {
    let repo = with_rates(5);
    repo.replace("a.py", ", 2)", ", 200)");
    for command in ["why", "blame", "stale", "list"] {
        assert_eq!(repo.titles(&[command, "a.py", "--tag", "money"]).len(), 1, "{command}");
        assert_eq!(repo.titles(&[command, "a.py", "--author", "nobody"]), NONE, "{command}");
        assert_eq!(repo.titles(&[command, "a.py", "--status", "retired"]), NONE, "{command}");
    }
}

#[test]
fn a_narrow_decision_binds_though_it_rules_nothing_out() {
    let repo = with_rates(5);
    repo.replace("a.py", ", 2)", ", 200)");
    repo.commit("Change a rate");
    assert_eq!(strict_review(&repo), 1);
}

#[test]
fn a_new_checksum_overrides_only_a_decision_that_points_at_it() {
    for (flags, code) in [(&[][..], 0), (&["--at", "sums.toml:1"], 1)] {
        let repo = quiet();
        repo.write("sums.toml", format!("bundle_checksum = \"{}\"\n", "ab".repeat(32)));
        repo.record(
            "Pin the bundle",
            &[flags, &["--why", "Mirrors have served bad ones."]].concat(),
        );
        repo.commit("Pin");
        let (old, new) = ("ab".repeat(32), "cd".repeat(32));
        assert_eq!(Claude::new(&repo, "edits").edit("sums.toml", &old, &new).refused, code == 1);
        repo.write("sums.toml", format!("bundle_checksum = \"{new}\"\n"));
        assert_eq!(repo.titles(&["recall"]).len(), code as usize);
        repo.commit("Rebuild");
        assert_eq!(strict_review(&repo), code);
    }
}

#[test]
fn a_line_with_a_checksum_is_overridden_by_any_other_change() {
    let repo = quiet();
    repo.write("Dockerfile", format!("FROM node:24@sha256:{}\n", "ab".repeat(32)));
    repo.record("Build on Node 24", &[]);
    repo.commit("Pin");
    repo.write("Dockerfile", format!("FROM node:18@sha256:{}\n", "cd".repeat(32)));
    repo.commit("Go back");
    assert_eq!(strict_review(&repo), 1);
}

#[test]
fn every_empty_answer_says_where_the_decisions_may_be() {
    let (original, repo) = with_remote();
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature:main"]);
    let unfetched = repo.sandbox.plain_clone(&original, "unfetched", &[]);
    let fork = repo.sandbox.plain_clone(&original, "fork.git", &["--bare"]);
    let forked = repo.sandbox.plain_clone(&fork, "contributor", &[]);
    forked.git(&["remote", "add", "acme", &original.url()]);
    forked.sb(&["init"]);
    for command in [&["why", FILE][..], &["list"], &["log"], &["status"], &["stale"], &["recall"]] {
        assert!(unfetched.sb(command).contains("`git snowball sync`"), "{command:?}");
        assert!(forked.sb(command).contains("`git snowball sync acme`"), "{command:?}");
    }
    forked.sb(&["sync", "acme"]);
    assert!(!forked.sb(&["why", "README.md"]).contains("sync"));
}

#[test]
fn an_agent_reads_adrs_as_they_are_after_a_commit_without_hooks() {
    let adr = |title: &str| format!("# {title}\n\n## Decision\n\n{title}, in `{FILE}`.\n");
    let repo = quiet();
    repo.write("doc/adr/0001-money.md", adr("Use floats"));
    repo.commit("Decide");
    repo.sb(&["import", "doc/adr"]);
    repo.write("doc/adr/0001-money.md", adr("Use cents"));
    repo.with_env("GIT_CONFIG_PARAMETERS", "'core.hooksPath=nowhere'").commit("Decide again");
    let said = Claude::new(&repo, "one").read(FILE);
    assert!(said.contains("Use cents") && !said.contains("Use floats"), "{said}");
}

#[test]
fn help_and_reports_fit_the_terminal() {
    let repo = with_rates(5).with_env("COLUMNS", "80");
    repo.replace("a.py", ", 2)", &format!(", {})", "2 + ".repeat(40)));
    repo.commit(&"A subject that goes on. ".repeat(5));
    for command in [&["-h"][..], &["stale"], &["why", "a.py:2"], &["log"], &["status"]] {
        let said = repo.sb(command);
        assert!(said.lines().all(|line| line.chars().count() <= 80), "{said}");
    }
}

#[test]
fn a_path_is_not_taken_for_a_range() {
    let repo = with_rates(5);
    for command in ["check", "recall", "log"] {
        assert!(repo.refused(&[command, "a.py"]).contains("is a path, not a range"));
    }
}
