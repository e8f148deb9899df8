use serde_json::Value;

use super::*;
use crate::sandbox::Repo;

/// Stands in for the client: it runs its brief's last line, and tells the hook of that.
const CLIENT: &str = r#"#!/bin/sh
prompt=$(cat); line=$(printf '%s\n' "$prompt" | tail -n 1)
printf '%s\n%s\n' "$*" "$prompt"
sh -c "$line" || exit
printf '{"hook_event_name": "PostToolUse", "session_id": "%s", "tool_name": "Bash",
  "tool_input": {"command": "%s"}}' $$ "$line" | git-snowball hook claude-code >/dev/null
"#;

fn project() -> Repo {
    let repo = monitored("advise").repo;
    repo.sandbox.at("bin").write_script("claude", CLIENT);
    repo.sandbox.at("bin").write_script("pytest", "#!/bin/sh\n");
    repo
}

fn dispatch(repo: &Repo, arguments: &[&str]) -> (i32, Vec<Value>) {
    let ran = repo.run(&[&["git-snowball", "dispatch", "--json"], arguments].concat(), "true");
    let output: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    (ran.code, output["results"].as_array().unwrap().clone())
}

#[test]
fn parallel_tasks_each_get_their_own_result() {
    let repo = project();
    repo.write("dirty.py", "BEFORE = 1\n");
    // Each waits for the other, so they can end only if they run at once.
    let first = "echo 1 > a.py; until [ -e b.py ]; do sleep 0.02; done; pytest";
    let second = "until [ -e a.py ]; do sleep 0.02; done; echo 2 > b.py";
    let (code, results) = dispatch(&repo, &["worker", first, second, "--timeout", "60"]);
    let facts =
        |n: usize| ["status", "files_changed", "tests_ran"].map(|key| results[n][key].clone());
    assert_eq!(facts(0), [json!("completed"), json!(["a.py"]), json!(true)]);
    assert_eq!(facts(1), [json!("completed"), json!(["b.py"]), json!(false)]);
    assert_eq!(code, 0);
}

#[test]
fn failures_and_timeouts_are_results() {
    let repo = project();
    let (code, results) = dispatch(&repo, &["worker", "echo no credit >&2; false"]);
    assert_eq!((code, &results[0]["error"]), (1, &json!("claude failed. no credit")));
    let (code, results) = dispatch(&repo, &["worker", "sleep 60", "--timeout", "1"]);
    assert_eq!((code, &results[0]["status"]), (1, &json!("timed-out")));
    let (_, results) = dispatch(&repo, &["code-reviewer", "echo 1 > a.py"]);
    assert_eq!(results[0]["error"], "it is read-only, but a.py changed");
    let (_, results) = dispatch(&repo, &["worker", "git snowball dispatch worker true"]);
    assert!(results[0]["error"].as_str().unwrap().contains("cannot dispatch another"));
}

#[test]
fn the_projects_definition_wins_and_no_lesson_goes_along() {
    let repo = project();
    repo.write("agents/Worker.md", "---\r\ntools: read\r\nmodel: small\r\n---\r\nBe brief.\r\n");
    repo.record("Stock is counted twice", &["--kind", "lesson"]);
    let ran = repo.run(&["git-snowball", "dispatch", "worker", ": count the stock"], "");
    assert!(ran.stdout.contains("--model small") && ran.stdout.contains("Be brief."), "{ran:?}");
    assert!(ran.stderr.contains("counted twice") && !ran.stdout.contains("counted twice"));
    let (_, results) = dispatch(&repo, &["worker", "-", "--model", "a", "--model", "b"]);
    assert_eq!([&results[0]["model"], &results[1]["model"]], ["a", "b"]);
}

#[test]
fn mistakes_are_refused_with_the_next_step() {
    let repo = project();
    repo.write("agents/broken.md", "No front matter.\n");
    for (arguments, said) in [
        (&["../worker", "x"][..], "spec-reviewer, worker"),
        (&["broken", "x"], "no front matter"),
        (&["worker", " "], "empty"),
        (&["worker", "x", "--harness", "nothing"], "name another with --harness"),
    ] {
        assert!(repo.refused(&[&["dispatch"], arguments].concat()).contains(said), "{arguments:?}");
    }
    assert_eq!(repo.sb(&["dispatch", "--list"]).matches("(read-only)").count(), 2);
}
