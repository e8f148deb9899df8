use serde_json::json;

use super::{Claude, decided, eventually, quiet};
use crate::project::{FILE, HOLD, HOLD_LINE, ROUNDING, ROUNDING_LINE, ROUNDING_WHY};

#[test]
fn each_context_is_told_once() {
    let claude = Claude::new(&decided(), "one");
    assert!(claude.read(FILE).contains(ROUNDING_WHY));
    assert_eq!(claude.read(FILE), "");
    assert_eq!(claude.read("README.md"), "");
    assert!(!claude.edit(FILE, ROUNDING_LINE, "ROUND_UP").refused);
    assert!(claude.subagent("helper").read(FILE).contains(HOLD));
    claude.send("PreCompact", json!({}));
    assert!(claude.start("compact").contains(HOLD));
    assert_eq!(claude.start("resume"), "");
}

#[test]
fn parallel_reads_share_one_telling() {
    let repo = decided();
    let said: Vec<_> = std::thread::scope(|scope| {
        let read = |line: usize| {
            let input = json!({ "file_path": repo.path.join(FILE), "offset": line });
            let claude = Claude::new(&repo, "one");
            scope.spawn(move || claude.tool("Read", input, || json!({})).text)
        };
        (1..5).map(read).collect::<Vec<_>>().into_iter().map(|read| read.join().unwrap()).collect()
    });
    assert_eq!(said.concat().matches(ROUNDING_WHY).count(), 1);
}

#[test]
fn the_lines_that_a_shell_command_shows_come_first() {
    let repo = decided();
    for (needle, first, second) in [(ROUNDING_LINE, ROUNDING, HOLD), (HOLD_LINE, HOLD, ROUNDING)] {
        let said = Claude::new(&repo, needle)
            .shell(&format!("cd src && sed -n {}p shop.py", repo.line(FILE, needle)));
        assert!(said.find(first).unwrap() < said.find(second).unwrap(), "{said}");
    }
}

#[test]
fn the_start_has_the_skill_the_summary_and_the_branch() {
    let repo = decided();
    let said = Claude::new(&repo, "one").start("startup");
    assert!(
        ["brainstorming", "summary", ROUNDING_WHY].iter().all(|part| said.contains(part)),
        "{said}"
    );
    repo.git(&["config", "snowball.method", "false"]);
    let said = Claude::new(&repo, "two").start("startup");
    assert!(!said.contains("brainstorming") && said.contains(ROUNDING_WHY), "{said}");
}

#[test]
fn an_edit_under_an_unseen_decision_is_refused_once() {
    let repo = decided();
    let claude = Claude::new(&repo, "one");
    assert!(!claude.edit(FILE, "copies=2", "copies=3").refused);
    let said = claude.edit(FILE, ROUNDING_LINE, "ROUND_UP");
    assert!(
        said.refused && said.text.contains(ROUNDING_WHY) && !said.text.contains(HOLD),
        "{said:?}"
    );
    assert!(!claude.edit(FILE, ROUNDING_LINE, "ROUND_UP").refused);
    assert!(Claude::new(&repo, "two").write(FILE, "").refused);

    repo.git(&["config", "snowball.guard", "off"]);
    let said = Claude::new(&repo, "three").write(FILE, "");
    assert!(!said.refused && said.text.contains(HOLD), "{said:?}");
}

#[test]
fn the_guard_does_not_nag() {
    let repo = quiet();
    for number in 0..5 {
        repo.write(format!("{number}.py"), "RETRY_LIMIT = 3\n");
        repo.record(&format!("Limit {number}"), &["--at", &format!("{number}.py:1")]);
    }
    repo.commit("Limits");
    let padding: String =
        ('a'..='z').map(|name| format!("{name} = load()\n{name}.run()\n")).collect();
    repo.write("inferred.py", format!("RETRY_LIMIT = 3\n{padding}"));
    repo.record("Many lines, none given", &[]);
    repo.commit("Another");
    let claude = Claude::new(&repo, "one");
    let said = claude.edit("inferred.py", "3", "4");
    assert!(!said.refused && said.text.contains("Many lines"), "{said:?}");
    claude.shell("git-snowball record 'Its own' --at README.md:1");
    assert!(!claude.edit("README.md", "shop", "store").refused);
    let edits: Vec<_> =
        (0..5).map(|number| claude.edit(&format!("{number}.py"), "3", "4")).collect();
    assert_eq!(
        edits.iter().map(|said| said.refused).collect::<Vec<_>>(),
        [true, true, true, false, false]
    );
    assert!(edits[4].text.contains("Limit 4"));
}

#[test]
fn taking_up_a_rejected_option_brings_its_reason_once() {
    let repo = decided();
    repo.record(
        "Keep baskets in SQLite",
        &["--rejected", "Redis: another server to run", "--commit", "HEAD", "--at", "README.md"],
    );
    let fresh = |name| Claude::new(&repo, name);
    let claude = fresh("prompt");
    assert!(claude.prompt("Move the baskets to Redis").contains("another server"));
    assert_eq!(claude.prompt("Use Redis for baskets, please"), "");
    assert_eq!(fresh("negated").prompt("Do not use Redis for baskets"), "");
    let plan = json!({ "plan": "1. Store baskets in Redis" });
    assert!(
        fresh("plan")
            .tool("ExitPlanMode", plan, || json!({ "isAgent": true }))
            .text
            .contains("another server")
    );
    assert!(
        fresh("file")
            .write("docs/plans/baskets.md", "Store baskets in Redis.\n")
            .text
            .contains("another server")
    );
    assert!(
        fresh("edit")
            .write("baskets.py", "import redis\nbaskets = redis.Redis()\n")
            .text
            .contains("another server")
    );
    assert_eq!(fresh("comment").write("note.py", "# Redis was too much.\n").text, "");
}

#[test]
fn a_crowded_file_keeps_to_the_budget_and_lessons_stay_out() {
    let repo = decided();
    let row = |n| json!({ "title": format!("Crowd {n}"), "why": "Long. ".repeat(300), "commit": "HEAD", "at": [FILE] });
    repo.ok(
        &["git-snowball", "import", "-"],
        &(0..60).map(|n| format!("{}\n", row(n))).collect::<String>(),
    );
    repo.record(
        "A lesson",
        &["--kind", "lesson", "--commit", "HEAD", "--at", &format!("{FILE}:1-30")],
    );
    let read = Claude::new(&repo, "one").read(FILE);
    assert!(
        read.len() <= 3200
            && read.contains(ROUNDING)
            && read.contains("more: `git snowball why src/shop.py`"),
        "{read}"
    );
    let start = Claude::new(&repo, "two").start("startup");
    assert!((3200..=8000).contains(&start.len()) && !(start + &read).contains("A lesson"));
    repo.git(&["config", "snowball.budget", "1k"]);
    assert!((400..=1024).contains(&Claude::new(&repo, "three").read(FILE).len()));
}

#[test]
fn a_late_answer_warms_the_cache_and_comes_with_the_next_result() {
    let repo = decided();
    let cache = repo.path.join(".git/snowball/cache");
    std::fs::remove_dir_all(&cache).unwrap();
    repo.git(&["config", "snowball.hookTimeout", "0"]);
    let claude = Claude::new(&repo, "one");
    assert_eq!(claude.read(FILE), "");
    eventually("warming", || cache.exists());
    repo.git(&["config", "snowball.hookTimeout", "60000"]);
    assert!(claude.shell("true").contains(ROUNDING_WHY));
}

#[test]
fn a_file_in_another_worktree_is_recalled_from_that_branch() {
    let repo = decided();
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["worktree", "add", "-q", ".worktrees/feature", "feature"]);
    let claude = Claude::new(&repo, "one");
    assert_eq!(claude.read(FILE), "");
    assert!(claude.edit(&format!(".worktrees/feature/{FILE}"), HOLD_LINE, "minutes=5").refused);

    let stranger = repo.sandbox.repo("stranger", &[]);
    stranger.write("a.py", "A = 1\n");
    claude.read("../stranger/a.py");
    assert!(!stranger.path.join(".git/snowball").exists());
}
