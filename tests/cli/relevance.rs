//! Narrow and broad decisions, generated files, and what is left unsaid.

mod reading;

use serde_json::{Value, json};

use crate::agents::{Claude, quiet};
use crate::project::{FILE, NONE};
use crate::sandbox::Repo;

fn numbered(name: &str, lines: usize) -> String {
    (1..=lines).map(|n| format!("{name}_{n} = look_up(settings, {n})\n")).collect()
}

fn strict_review(repo: &Repo) -> i32 {
    repo.run(&["git", "snowball", "review", "HEAD~..HEAD", "--strict"], "").code
}

#[test]
fn only_forty_lines_or_given_ones_refuse_an_edit_and_fail_a_review() {
    for (lines, at, binds) in [(20, None, true), (21, None, false), (90, Some("a.py:1-90"), true)] {
        let repo = quiet();
        repo.write("a.py", numbered("rate", lines));
        repo.write("b.py", numbered("fee", 20));
        repo.write("Cargo.lock", numbered("package", 100));
        let mut flags = vec!["--rejected", "a remote table: too slow"];
        if let Some(at) = at {
            flags.extend(["--at", at]);
        }
        repo.record("Keep the rates in code", &flags);
        repo.commit("Add rates");
        assert_eq!(repo.decisions(&["why", "a.py"])[0]["matches"][0]["narrow"], binds);
        assert_eq!(Claude::new(&repo, "one").edit("a.py", ", 7)", ", 700)").refused, binds);
        repo.write("a.py", numbered("rate", lines).replace(", 7)", ", 700)"));
        repo.commit("Change a rate");
        assert_eq!(strict_review(&repo), i32::from(binds), "{lines} lines");
    }
}

#[test]
fn an_agents_own_decision_fails_no_review() {
    let repo = quiet();
    repo.write("a.py", numbered("rate", 3));
    repo.with_env("CLAUDECODE", "1").record("Keep the rates in code", &["--at", "a.py:1-3"]);
    repo.commit("Add rates");
    repo.replace("a.py", ", 2)", ", 200)");
    repo.commit("Change a rate");
    assert_eq!(repo.json(&["review", "HEAD~..HEAD"])["overridden"][0]["binding"], false);
    assert_eq!(strict_review(&repo), 0);
}

#[test]
fn lines_inferred_in_a_file_that_is_later_marked_generated_count_for_nothing() {
    let repo = quiet();
    let files = ["web/out/app.js", "web/out/own.js", "lib/zlib.c", "snaps/a.txt", "a.py"];
    for (number, file) in files.iter().enumerate() {
        repo.write(file, numbered(&format!("file{number}"), 3));
    }
    repo.record("Inferred", &[]);
    repo.record("Given", &["--at", "lib/zlib.c:2"]);
    repo.commit("Add all");
    assert_eq!(repo.titles(&["why", files[0]]), ["Inferred"]);

    repo.write("web/.gitattributes", "out/* linguist-generated\r\nown.js -linguist-generated\r\n");
    repo.write(".gitattributes", "\u{feff}lib/** linguist-vendored=true\n");
    repo.git(&["config", "snowball.ignore", "snaps/"]);
    let titles = files.map(|file| repo.titles(&["why", file]));
    assert_eq!(titles, [&NONE[..], &["Inferred"], &["Given"], &NONE, &["Inferred"]]);
}

#[test]
fn a_files_and_a_folders_decisions_do_not_crowd_a_line() {
    let repo = quiet();
    repo.write("src/a.py", numbered("rate", 3));
    repo.record("On the line", &["--at", "src/a.py:2"]);
    repo.record("On the file", &["--at", "src/a.py"]);
    for number in 0..4 {
        repo.record(&format!("On the folder {number}"), &["--at", "src"]);
    }
    repo.commit("Add rates");
    let titles = repo.titles(&["why", "src/a.py:2:7"]);
    assert_eq!(titles.len(), 3);
    assert!(["On the line", "On the file"].iter().all(|title| titles.contains(&title.to_string())));
    assert!(repo.sb(&["why", "src/a.py:2"]).contains("Left out: 3 "));
    assert_eq!(repo.titles(&["why", "src/a.py:2", "--full"]).len(), 6);
    assert_eq!(repo.titles(&["why", "src/a.py"]).len(), 6);
}

#[test]
fn check_spares_a_ranges_own_decisions_and_generated_files() {
    let repo = quiet();
    repo.write("a.py", "wait = time.sleep(first_delay)\n");
    repo.record("Never sleep again", &["--forbid", "time.sleep("]);
    repo.commit("Sleep once");
    assert_eq!(repo.titles(&["check", "HEAD"]), NONE);

    repo.write("out/b.py", "time.sleep(2)\n");
    repo.commit("Sleep twice");
    assert!(repo.sb(&["check", "HEAD"]).contains("out/b.py:1: adds forbidden code: time.sleep("));
    assert_eq!(
        repo.json(&["review", "HEAD"])["taken_up"][0]["options"][0]["option"],
        "time.sleep("
    );
    repo.git(&["config", "snowball.ignore", "out"]);
    assert_eq!(repo.titles(&["check", "HEAD"]), NONE);
    assert_eq!(repo.json(&["review", "HEAD"])["taken_up"], json!([]));
    assert!(repo.refused(&["record", "Blank", "--forbid", " "]).contains("blank"));
}

#[test]
fn an_imported_line_can_forbid_code() {
    let repo = quiet();
    repo.write("a.py", "retry_at_once(request)\n");
    repo.commit("Retry");
    let line = json!({ "title": "Retry at once", "commit": "HEAD", "forbid": "time.sleep(" });
    repo.ok(&["git", "snowball", "import", "-"], &line.to_string());
    repo.write("b.py", "time.sleep(2)\n");
    assert_eq!(repo.titles(&["check"]), ["Retry at once"]);
}

#[test]
fn an_edit_that_swaps_a_decisions_code_for_its_rejected_option_is_reported() {
    let repo = quiet();
    repo.write("store.py", "import sqlite3\nSESSIONS = sqlite3.connect(DATABASE_PATH)\n");
    repo.record("Keep sessions in SQLite", &["--rejected", "Redis: one more server"]);
    repo.commit("Store sessions");
    repo.write("store.py", "import redis\n");
    assert_eq!(repo.titles(&["check"]), ["Keep sessions in SQLite"]);
    repo.commit("Swap the store");
    assert_eq!(repo.titles(&["check", "HEAD"]), ["Keep sessions in SQLite"]);
    repo.git(&["rm", "-q", "store.py"]);
    repo.commit("Drop the store");
    repo.write("other.py", "import redis\n");
    assert_eq!(repo.titles(&["check"]), NONE, "its code is gone");
}

/// Sixty decisions on a file, and then some more.
fn crowded(more: &[Value]) -> Repo {
    let repo = quiet();
    let filler =
        (0..60).map(|n| json!({ "title": format!("Make rule {n}"), "why": "Long. ".repeat(200) }));
    let mut lines = String::new();
    for mut row in more.iter().cloned().chain(filler) {
        if row["date"].is_null() {
            row["date"] = "2026-01-01".into();
        }
        row["commit"] = "HEAD".into();
        row["at"] = json!([FILE]);
        lines += &format!("{row}\n");
    }
    repo.ok(&["git", "snowball", "import", "-"], &lines);
    repo
}

#[test]
fn a_task_that_shares_only_a_common_word_finds_nothing() {
    let repo = crowded(&[
        json!({ "title": "保存はSQLiteで行う" }),
        json!({ "title": "Upload in chunks" }),
    ]);
    assert_eq!(repo.titles(&["recall", "--task", "make the logo purple"]), NONE);
    assert_eq!(repo.titles(&["recall", "--task", "make uploads resumable"]), ["Upload in chunks"]);
    assert_eq!(repo.titles(&["search", "sqlite"]), ["保存はSQLiteで行う"]);
}

#[test]
fn a_prompt_draws_the_decision_on_it_and_ranks_what_a_read_shows() {
    let old = "2020-01-01";
    let repo = crowded(&[
        json!({ "title": "Never publish to npm", "why": "A clone is the install.", "date": old }),
        json!({ "title": "Lock the drawer at night", "why": "Tills were robbed.", "date": old }),
    ]);
    assert!(
        Claude::new(&repo, "one").prompt("Publish it to npm.").contains("A clone is the install")
    );
    assert_eq!(Claude::new(&repo, "two").prompt("Do not publish it to npm."), "");

    assert!(!Claude::new(&repo, "three").read(FILE).contains("Tills"));
    let claude = Claude::new(&repo, "four");
    assert_eq!(claude.prompt("Print a receipt when the drawer opens"), "");
    claude.prompt("Go on");
    assert!(claude.read(FILE).contains("Tills were robbed"));
}

#[test]
fn a_prompt_draws_the_decision_that_rejected_what_it_would_build_with() {
    let rejecting = |title: &str, option: &str| {
        let rejected = json!([{ "option": option, "reason": "no" }]);
        json!({ "title": title, "rejected": rejected })
    };
    let repo = crowded(&[
        rejecting("Drop the addon: better-sqlite3 → node:sqlite", "Keeping better-sqlite3"),
        rejecting("Audit by hand", "trusting the grep that found 33 sqlite mentions"),
        rejecting("Node is the runtime", "Bun runtime"),
        rejecting("Plan in issues", "GitHub Projects board"),
    ]);
    let said = Claude::new(&repo, "one").prompt("use better-sqlite3");
    assert!(said.contains("take up") && said.contains("Drop the addon"), "{said}");
    assert!(!said.contains("Audit by hand"), "{said}");
    assert!(Claude::new(&repo, "two").prompt("use Bun").contains("Node is the runtime"));
    assert!(Claude::new(&repo, "three").prompt("Use GitHub Projects").contains("Plan in issues"));
    assert_eq!(Claude::new(&repo, "four").prompt("Do not use Bun"), "");
}

#[test]
fn a_prompt_that_fits_any_project_draws_nothing() {
    let repo = crowded(&[
        json!({ "title": "Let a dead test worker fail the run, ok or not" }),
        json!({ "title": "Release 1.2", "why": "The linter and the formatter agree." }),
    ]);
    for prompt in ["run the tests", "ok, let's do this", "1+2", "linter, formatter"] {
        assert_eq!(Claude::new(&repo, prompt).prompt(prompt), "", "{prompt}");
    }
}

#[test]
fn the_start_summary_prefers_weight_to_recency() {
    let repo = crowded(&[]);
    repo.write("a.py", numbered("rate", 2));
    repo.commit("Add rates");
    let rows: String = [("Old and narrow", "2001", "a.py:1"), ("New and wide", "2026", "a.py")]
        .map(|(title, year, at)| {
            let date = format!("{year}-01-01");
            format!("{}\n", json!({ "title": title, "date": date, "rejected": "x: y", "commit": "HEAD", "at": [at] }))
        })
        .concat();
    repo.write("big.py", numbered("fee", 50));
    repo.record("Newest and broad", &["--rejected", "x: y"]);
    repo.commit("Add fees");
    repo.ok(&["git", "snowball", "import", "-"], &rows);
    let said = Claude::new(&repo, "one").start("startup");
    let place = |title| said.find(title).unwrap_or_else(|| panic!("no {title} in {said}"));
    assert!(place("Old and narrow") < place("Newest and broad").min(place("New and wide")));
}

#[test]
fn listings_are_brief_and_fit_the_terminal() {
    let repo = crowded(&[]).with_env("COLUMNS", "72");
    let brief = repo.sb(&["why", FILE]);
    assert!(brief.len() < 5000 && brief.contains("And 40 more"), "{brief}");
    let full = repo.sb(&["why", FILE, "--full"]);
    assert_eq!(full.matches("Long.").count(), 60 * 200);
    assert!(brief.lines().chain(full.lines()).all(|line| line.chars().count() <= 72));
    for command in [&["why", FILE, "--oneline"][..], &["list"], &["log", "--oneline"]] {
        assert_eq!(repo.sb(command).lines().count(), 60);
    }
    assert!(repo.sb(&["status"]).starts_with("60 decisions in force."));
}

#[test]
fn listings_select_by_path_tag_author_and_status() {
    let repo = quiet();
    let old = repo.record("Rule one", &["--tag", "Money", "--at", FILE, "--commit", "HEAD"]);
    repo.git(&["config", "user.name", "Robin"]);
    let robin = repo.with_env("GIT_AUTHOR_NAME", "Robin");
    robin.record("Rule two", &["--at", "README.md", "--commit", "HEAD"]);
    for command in [&["list"][..], &["log"], &["search", "rule"]] {
        let titles = |flags: &[&str]| repo.titles(&[command, flags].concat());
        assert_eq!(titles(&["--tag", "money"]), ["Rule one"]);
        assert_eq!(titles(&["--path", "src"]), ["Rule one"]);
        assert_eq!(titles(&["--author", "rob"]), ["Rule two"]);
        assert_eq!(titles(&["--author", "rob", "--path", "src"]), NONE);
    }
    repo.sb(&["retire", &old, "--why", "No longer so."]);
    assert_eq!(repo.titles(&["list"]), ["Rule two"]);
    assert_eq!(repo.titles(&["list", "--status", "retired"]), ["Rule one"]);
    assert_eq!(repo.json(&["status"])["counts"], json!({ "active": 1, "retired": 1 }));
}

#[test]
fn a_warning_comes_first_and_names_the_line_the_commit_and_its_author() {
    let repo = quiet();
    repo.write("a.py", numbered("rate", 3));
    repo.record("Keep the rates in code", &["--why", "They never change."]);
    repo.commit("Add rates");
    repo.replace("a.py", ", 2)", ", 200)");
    let commit = repo.with_env("GIT_AUTHOR_NAME", "Robin").commit("Change a rate");
    let said = repo.sb(&["why", "a.py"]);
    let warning =
        format!("    May be stale: a.py:2 was edited by Robin in commit {}", &commit[..10]);
    assert_eq!(said.lines().nth(1), Some(&*warning), "{said}");
}
