//! What version 0.1.0 stored opens whole. `tests/fixtures/format-1/make` made the fixture.

use serde_json::{Value, json};

use crate::agents::Claude;
use crate::sandbox::{Repo, Sandbox};

const ARCHIVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/stored.tar.gz");
const ROUNDING: &str = "Round half to even, 偶数丸め";
const WHY: &[&str] = &["why", "base.py", "tax.py", "stock.py"];

/// The clone, beside its remote and the answers that it gave.
fn unpacked() -> Repo {
    let sandbox = Sandbox::default();
    // With new times, since old sessions are pruned.
    sandbox.at(".").ok(&["tar", "-xzmf", ARCHIVE, "--no-same-owner"], "");
    let repo = sandbox.at("work");
    for session in std::fs::read_dir(repo.path.join(".git/snowball/sessions")).unwrap() {
        let path = session.unwrap().path();
        let root = sandbox.root.to_str().unwrap();
        repo.write(&path, repo.read(&path).replace("/tmp/snowball-format-1", root));
    }
    repo
}

/// Whether `new` has all that `old` has. Later versions may add fields.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(name, old)| new.get(name).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && old.iter().all(|old| new.iter().any(|new| keeps(new, old)))
        }
        _ => new == old,
    }
}

#[track_caller]
fn assert_same_answer(repo: &Repo, command: &[&str], file: &str) {
    let old: Value = serde_json::from_str(&repo.read(format!("../answers/{file}"))).unwrap();
    let new = json!(repo.decisions(command));
    assert!(keeps(&new, &old["decisions"]), "{command:?} was {old:#}\nand is {new:#}");
}

#[test]
fn the_clone_gives_the_same_answers_before_and_after_init() {
    let repo = unpacked();
    for _ in ["before", "after"] {
        assert_same_answer(&repo, &["log"], "log.json");
        assert_same_answer(&repo, &["log", "--kind", "lesson"], "lessons.json");
        assert_same_answer(&repo, &["status"], "status.json");
        assert_same_answer(&repo, WHY, "why.json");
        assert_eq!(repo.json(&["status"])["problems"], json!([]));
        let notes = repo.git(&["log", "--notes=snowball", "--format=%N"]);
        assert_eq!(notes, repo.read("../answers/notes.txt").trim());
        repo.sb(&["init"]);
    }
    repo.sb(&["doctor"]);
    repo.git(&["fsck", "--strict"]);
}

#[test]
fn the_remote_and_the_decision_files_each_answer_in_a_new_clone() {
    let repo = unpacked();
    let origin = repo.sandbox.at("origin.git");
    let clone = repo.sandbox.clone_of(&origin, "clone", &[]);
    assert_same_answer(&clone, WHY, "why.json");
    assert!(clone.note("HEAD").contains(ROUNDING));

    let fork = repo.sandbox.plain_clone(&origin, "fork", &[]);
    fork.git(&["remote", "remove", "origin"]);
    assert_eq!(fork.why("tax.py", "value_3"), [ROUNDING]);
    assert_eq!(fork.why("stock.py", "value_1"), ["The warehouse answers slowly"]);
    assert_eq!(fork.json(&["status"])["problems"], json!([]));
}

#[test]
fn the_old_hooks_attach_and_publish_each_kind_of_pending_record() {
    let repo = unpacked();
    repo.commit("Add the clock and the queue");
    assert_eq!(repo.titles(&["status"]), [""; 0]);
    repo.git(&["push", "-q"]);
    let clone = repo.sandbox.clone_of(&repo.sandbox.at("origin.git"), "clone", &[]);
    assert_eq!(clone.why("clock.py", "value_1"), ["Waits for any lines"]);
    assert_eq!(clone.why("clock.py", "value_2"), ["Waits for any lines", "Waits for its lines"]);
    assert_eq!(clone.why("queue.py", "channel"), ["Broker: RabbitMQ", "Waits for any lines"]);
    assert_eq!(clone.why("base.py", "value_6"), [""; 0]);
    assert!(repo.note("HEAD~").contains("Added by hand."));
    repo.sb(&["finish"]);
    repo.sb(&["finish", "--check"]);
}

#[test]
fn a_session_goes_on_where_it_was_and_keeps_the_method() {
    let repo = unpacked();
    assert_eq!(repo.sb(&["workflow", "status"]), repo.read("../answers/workflow.txt").trim());
    assert!(!Claude::new(&repo, "one").read("tax.py").contains(ROUNDING), "it has seen that");
    repo.sb(&["init"]);
    let fresh = Claude::new(&repo, "two");
    assert!(fresh.start("startup").contains("# Using snowball"));
    assert!(fresh.read("tax.py").contains(ROUNDING));
}
