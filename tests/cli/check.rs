use serde_json::json;

use crate::project::{FILE, NONE, plain};
use crate::sandbox::Repo;

const TITLE: &str = "Keep baskets in SQLite";

fn decided() -> (Repo, String) {
    let repo = plain(&[]);
    let rejected = ["--rejected", "Redis: another server to run", "--rejected", "pickle: unsafe"];
    let id = repo.record(TITLE, &[&rejected[..], &["--commit", "HEAD", "--at", FILE]].concat());
    (repo, id)
}

#[test]
fn uncommitted_code_is_checked_and_only_strict_fails() {
    let (repo, id) = decided();
    repo.write("cache.py", "# Redis was rejected.\n");
    assert!(repo.sb(&["check", "--strict"]).contains("No rejected option"));

    repo.write("cache.py", "import os\nimport redis\n");
    let said = repo.sb(&["check"]);
    assert!(said.contains("cache.py:2") && said.contains("another server to run"), "{said}");
    assert_eq!(repo.run(&["git", "snowball", "check", "--strict"], "").code, 1);
    assert_eq!(repo.titles(&["check", "--staged"]), NONE);
    let finding = json!({
        "decision": id, "option": "Redis", "reason": "another server to run",
        "path": "cache.py", "line": 2, "evidence": "import redis",
    });
    assert_eq!(repo.json(&["check"])["findings"], json!([finding]));
}

#[test]
fn a_range_is_judged_by_the_decisions_at_its_tip() {
    let (repo, id) = decided();
    repo.write("cache.py", "import redis\n");
    let commit = repo.commit("Cache baskets");
    assert_eq!(repo.titles(&["check", "HEAD~..HEAD"]), [TITLE]);

    repo.record("Keep baskets in Redis", &["--supersedes", &id, "--commit", &commit]);
    assert_eq!(repo.titles(&["check", "HEAD"]), NONE);
    assert_eq!(repo.titles(&["check", "HEAD", "--all"]), [TITLE]);
    assert!(repo.refused(&["check", "nowhere..HEAD"]).contains("nowhere"));
}

#[test]
fn a_plan_or_a_diff_comes_on_standard_input() {
    let (repo, _) = decided();
    let finds = |input: &str| repo.ok(&["git", "snowball", "check", "-"], input).contains(TITLE);
    assert!(finds("Move the baskets to Redis."));
    assert!(finds("--- a/go.mod\n+++ b/go.mod\n@@ -3 +3,2 @@\n+\texample.com/go-redis v9\n"));
    assert!(!finds("Speed the baskets up without Redis."));
    assert!(!finds(""));
}

#[test]
fn a_diff_of_words_is_refused_and_not_passed() {
    let (repo, _) = decided();
    repo.write(FILE, format!("import redis\n{}", repo.read(FILE)));
    let ran = repo.run(&["git-snowball", "check", "-"], &repo.git(&["diff", "--word-diff"]));
    assert!(ran.code == 1 && ran.stderr.contains("--word-diff"), "{}", ran.stderr);
}

#[test]
fn an_everyday_option_counts_where_the_decision_is_anchored() {
    let (repo, _) = decided();
    repo.write("tools/plot.py", "points = pickle.load(source)\n");
    assert_eq!(repo.titles(&["check"]), NONE);
    repo.replace(FILE, "# stock", "saved = pickle.load(source)");
    assert_eq!(repo.titles(&["check"]), [TITLE]);
}

#[test]
fn a_pending_decision_counts() {
    let repo = plain(&[]);
    repo.record("Retry three times", &["--rejected", "exponential backoff: too slow"]);
    repo.write("send.py", "time.sleep(2 ** attempt)\n");
    assert_eq!(repo.titles(&["check"]), ["Retry three times"]);
}

#[test]
fn an_answer_about_process_is_not_checked() {
    let repo = plain(&[]);
    repo.record("Merge locally", &["--rejected", "Open a pull request", "--tag", "process"]);
    let said = repo.ok(&["git", "snowball", "check", "-"], "Then open a pull request.");
    assert!(said.contains("No rejected option"), "{said}");
}

#[test]
fn an_option_is_found_however_it_is_spelled_and_however_many_share_its_words() {
    let repo = plain(&[]);
    let row = |title: String, option: String| {
        format!("{}\n", json!({"title": title, "rejected": option, "commit": "HEAD"}))
    };
    let stores = (0..80).map(|n| row(format!("Store {n} in a table"), format!("Redis (node{n})")));
    let parser = row("Parse with the standard library".into(), "fastjson: unsafe".into());
    repo.ok(&["git", "snowball", "import", "-"], &stores.chain([parser]).collect::<String>());
    let found = |plan| {
        let said = repo.ok(&["git", "snowball", "check", "-"], plan);
        said.matches("takes up a rejected option").count()
    };
    assert_eq!(found("Keep the sessions in Redis."), 80);
    assert_eq!(found("Use Redis"), 80);
    assert_eq!(found("Use FastJson to load the dictionaries."), 1);
}
