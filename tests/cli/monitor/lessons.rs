use super::*;
use crate::agents::eventually;
use crate::sandbox::Repo;

const LESSON: &str = "Seed the warehouse before the stock tests";
const KIND: &[&str] = &["--kind", "lesson"];

fn delegate(claude: &Claude, task: &str) -> Said {
    claude.tool("Agent", json!({ "prompt": task }), || json!({}))
}

#[test]
fn a_lesson_is_kept_once_while_it_holds() {
    let repo = quiet();
    let id = repo.record(LESSON, KIND);
    assert_eq!(repo.record("seed warehouse, before stock test!", KIND), id);
    assert_ne!(repo.record("Never seed the warehouse before the stock tests", KIND), id);
    tweak(&Claude::new(&repo, "one"));
    repo.commit("Attach them");
    assert_eq!(repo.record(LESSON, KIND), id);
    repo.sb(&["retire", &id, "--why", "A fixture does it."]);
    assert_ne!(repo.record(LESSON, KIND), id);
}

#[test]
fn unseen_lessons_stop_a_dispatch_once() {
    let claude = monitored("off");
    claude.repo.record(LESSON, &["--kind", "lesson", "--commit", "HEAD"]);
    assert!(!delegate(&claude, "Run the tests before you fix the till").refused);
    assert_eq!(delegate(&claude.subagent("helper"), "Fix the stock count").text, "");
    let said = delegate(&claude, "Fix the stock count");
    assert!(said.refused && said.text.contains(LESSON), "{said:?}");
    assert_eq!(delegate(&claude, "Fix the stock count").text, "");

    claude.start("compact");
    claude.repo.write("../brief.md", "Empty the warehouse.");
    assert!(pretend(&claude, "git snowball dispatch worker - < ../brief.md", "").refused);
    let informed = Claude::new(&claude.repo, "two");
    informed.shell("git snowball recall --task stock --kind lesson");
    assert!(!delegate(&informed, "Fix the stock count").refused);
}

#[test]
fn the_five_best_are_shown() {
    let claude = monitored("off");
    claude.repo.record(LESSON, KIND);
    (0..6).for_each(|n| drop(claude.repo.record(&format!("Stock rule {n}"), KIND)));
    let said = delegate(&claude, "Seed the stock").text;
    let quoted: Vec<_> = said.lines().filter(|line| line.starts_with("| ")).collect();
    assert!(quoted.len() == 5 && quoted[0].contains(LESSON), "{said}");
}

#[test]
fn a_new_session_hears_of_pending_lessons_and_a_subagent_does_not() {
    let repo = quiet();
    repo.record(LESSON, KIND);
    assert!(Claude::new(&repo, "one").start("startup").contains("left 1 lesson pending"));
    let dispatched = repo.with_env("SNOWBALL_SUBAGENT", "worker-1");
    assert!(!Claude::new(&dispatched, "two").start("startup").contains("lesson"));
}

/// Answers as ogham-mcp 0.19 does, lingering included, unless `~/down` exists.
const OGHAM: &str = r#"#!/bin/sh
if [ -e ~/down ]; then echo "tried" >> ~/down; echo "PoolError: no database" >&2; exit 1; fi
echo "$*" >> ~/calls
case $1 in
  store) echo '{"status": "stored", "id": "memory-1"}' ;;
  delete) echo 'Deleted memory' ;;
  search) echo '[{"content": "Tills jam when cold", "similarity": 0.7, "tags": []},' \
    '{"content": "Unrelated", "similarity": 0.1, "tags": []}]' ;;
esac
sleep 60
"#;

fn calls(repo: &Repo, verb: &str) -> usize {
    let calls = std::fs::read_to_string(repo.sandbox.root.join("home/calls")).unwrap_or_default();
    calls
        .lines()
        .filter(|call| call.starts_with(&format!("{verb} --profile snowball-work")))
        .count()
}

#[test]
fn ogham_is_best_effort_and_catches_up() {
    let claude = monitored("off");
    let (repo, root) = (&claude.repo, claude.repo.sandbox.at("."));
    root.write_script("bin/ogham", OGHAM);
    root.write("home/down", "");
    repo.git(&["config", "snowball.ogham", "true"]);
    let id = repo.record(LESSON, KIND);
    eventually("the first try", || !root.read("home/down").is_empty());
    assert!(delegate(&claude, "Count the stock").text.contains(LESSON));
    let doctor = || repo.run(&["git-snowball", "doctor"], "").stdout;
    assert!(doctor().contains("with 1 lesson to store: `ogham search` failed: PoolError"));

    std::fs::remove_file(root.path.join("home/down")).unwrap();
    Claude::new(repo, "two").start("startup");
    eventually("the second try", || doctor().contains("the profile snowball-work.\n"));
    let said = delegate(&claude, "Open the shop in winter").text;
    assert!(said.contains("Tills jam") && !said.contains("Unrelated"), "{said}");
    repo.sb(&["forget", &id, "--yes"]);
    repo.sb(&["workflow", "store-lessons"]);
    assert_eq!((calls(repo, "store"), calls(repo, "delete")), (1, 1));
}

#[test]
fn a_lesson_that_ogham_rejects_holds_up_no_other_store_and_no_deletion() {
    let repo = quiet();
    let rejecting = OGHAM.replacen(
        "echo \"$*\"",
        "case $* in *pnpm) echo 'ValueError: too short' >&2; exit 1 ;; esac\necho \"$*\"",
        1,
    );
    repo.sandbox.at("bin").write_script("ogham", &rejecting);
    let on_head = ["--kind", "lesson", "--commit", "HEAD"];
    let ids = [LESSON, "Use pnpm", "Lock the till first"].map(|title| repo.record(title, &on_head));
    repo.git(&["config", "snowball.ogham", "true"]);
    assert!(repo.sb(&["doctor", "--fix"]).contains("too short"));
    assert_eq!(calls(&repo, "store"), 2);
    assert!(repo.sb(&["forget", &ids[0], "--yes"]).contains("Ogham"));
    assert_eq!(calls(&repo, "delete"), 1);

    repo.write("../home/down", "");
    assert!(repo.refused(&["forget", &ids[2], "--yes"]).contains("Ogham still has"));
    assert!(repo.run(&["git-snowball", "doctor"], "").stdout.contains("1 forgotten lesson"));
    std::fs::remove_file(repo.sandbox.root.join("home/down")).unwrap();
    repo.sb(&["doctor", "--fix"]);
    assert_eq!(calls(&repo, "delete"), 2);
}
