//! What the history and search answer while the work tree, HEAD and the cache change.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::sandbox::{Repo, Sandbox};

const LIMITS: &str = "LONGEST_QUEUE_IN_THE_HARBOUR = 12\nDEEPEST_DRAUGHT_AT_LOW_TIDE = 9.5\n";
const BERTHING: &str = "def berth(ship):\n    quay = nearest_quay_with_room_for(ship)\n    \
    quay.reserve(ship, hours=expected_stay_of(ship))\n    return notify_the_pilot(ship, quay)\n";

fn harbour() -> Repo {
    let repo = Sandbox::default().repo("work", &[]);
    repo.write("harbour.py", LIMITS);
    repo.commit("Set the limits");
    repo.write("harbour.py", format!("{LIMITS}\n{BERTHING}"));
    repo.commit("Berth ships");
    repo
}

fn subjects(repo: &Repo, file: &str, needle: &str) -> Vec<String> {
    let answer = repo.json(&["why", &format!("{file}:{}", repo.line(file, needle))]);
    let entries = answer["history"].as_array().unwrap().iter();
    entries.map(|entry| entry["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn answers_are_the_same_however_git_has_packed_the_objects() {
    let repo = harbour();
    repo.replace("harbour.py", "= 12", "= 40");
    repo.commit("Let more ships queue");
    let answers = || {
        let _ = std::fs::remove_dir_all(repo.path.join(".git/snowball/cache"));
        (repo.json(&["why", "harbour.py:1"]), repo.json(&["search", "ships"]))
    };
    let when_loose = answers();
    assert_eq!(when_loose.0["history"][0]["subject"], "Let more ships queue");
    assert_eq!(when_loose.1["history"].as_array().unwrap().len(), 2);
    for setting in ["pack.indexVersion=1", "pack.indexVersion=2", "repack.useDeltaBaseOffset=false"]
    {
        // Git leaves a pack alone if it would write the same one.
        repo.git(&["tag", "-am", setting, &setting.replace('=', "-")]);
        repo.git(&["-c", setting, "repack", "-qadf"]);
        assert_eq!(answers(), when_loose, "{setting}");
    }
    repo.git(&["multi-pack-index", "write"]);
    assert_eq!(answers(), when_loose);
}

#[test]
fn a_rename_that_is_not_committed_keeps_the_history() {
    let repo = harbour();
    repo.write("port.py", format!("# A line that is new.\n{}", repo.read("harbour.py")));
    std::fs::remove_file(repo.path.join("harbour.py")).unwrap();
    for is_staged in [false, true] {
        if is_staged {
            repo.git(&["add", "-A"]);
        }
        assert_eq!(subjects(&repo, "port.py", "DRAUGHT"), ["Set the limits"]);
        assert_eq!(subjects(&repo, "port.py", "reserve"), ["Berth ships"]);
        assert!(subjects(&repo, "port.py", "is new").is_empty());
    }
}

#[test]
fn lines_that_were_moved_and_not_committed_keep_it_and_copies_have_none() {
    let repo = harbour();
    repo.write("quays.py", BERTHING);
    assert!(subjects(&repo, "quays.py", "reserve").is_empty());
    repo.write("harbour.py", LIMITS);
    assert_eq!(subjects(&repo, "quays.py", "reserve"), ["Berth ships"]);
}

#[test]
fn an_answer_is_kept_across_other_commits_and_no_further() {
    let repo = harbour();
    assert_eq!(subjects(&repo, "harbour.py", "QUEUE"), ["Set the limits"]);
    repo.write("other.py", "pass\n");
    repo.commit("Add another file");
    assert_eq!(subjects(&repo, "harbour.py", "QUEUE"), ["Set the limits"]);
    for (old, new) in [("12", "20"), ("20", "12")] {
        repo.replace("harbour.py", old, new);
        repo.commit(&format!("Queue {new}"));
    }
    assert_eq!(subjects(&repo, "harbour.py", "QUEUE"), ["Queue 12", "Queue 20", "Set the limits"]);
}

#[test]
fn whitespace_in_a_string_is_a_reworking_and_elsewhere_nothing() {
    let repo = harbour();
    for (line, message) in [
        ("hail('Slow down.  Tugs ahead.')", "Hail ships"),
        ("hail('Slow down. Tugs ahead.')", "Use one space"),
        ("hail( 'Slow down. Tugs ahead.' )", "Pad brackets"),
    ] {
        repo.write("harbour.py", format!("{LIMITS}{line}\n{BERTHING}"));
        repo.commit(message);
    }
    assert_eq!(subjects(&repo, "harbour.py", "hail"), ["Hail ships", "Use one space"]);
}

#[test]
fn a_merge_advances_the_index_of_messages_in_the_background() {
    let repo = harbour();
    repo.sb(&["init"]);
    repo.sb(&["search", "limits"]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("tugs.py", "TUGS = 2\n");
    let tip = repo.commit("Hire tugs");
    repo.git(&["switch", "-q", "main"]);
    let indexed_tip = || {
        let path = repo.path.join(".git/snowball/cache/messages-2.sqlite");
        let index = rusqlite::Connection::open(path).unwrap();
        let query = "SELECT lower(hex(tip)) FROM state";
        index.query_row(query, [], |row| row.get::<_, String>(0)).unwrap()
    };
    assert_ne!(indexed_tip(), tip, "a commit starts nothing");

    repo.git(&["merge", "-q", "topic"]);
    let began = Instant::now();
    while indexed_tip() != tip {
        assert!(began.elapsed() < Duration::from_secs(120), "the index was not advanced");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn reverts_are_found_in_a_commit_graph_and_after_it() {
    let repo = harbour();
    for (round, (old, new)) in [("= 12", "= 40"), ("= 9.5", "= 14.5")].into_iter().enumerate() {
        repo.replace("harbour.py", old, new);
        repo.commit(&format!("Raise limit {round}"));
        repo.git(&["revert", "--no-edit", "HEAD"]);
        if round == 0 {
            repo.git(&["commit-graph", "write", "--reachable"]);
        }
    }
    repo.replace("harbour.py", "= 12", "= 40");
    repo.replace("harbour.py", "= 9.5", "= 14.5");
    assert_eq!(repo.json(&["check"])["retried"].as_array().unwrap().len(), 2);
}

#[test]
fn equal_search_hits_come_newest_first_with_any_cache() {
    let repo = harbour();
    let days = [3, 1, 5, 2, 4];
    for day in days {
        let date = format!("2020-01-0{day}");
        let line =
            json!({ "title": format!("Dredge basin {day}"), "commit": "HEAD", "date": date });
        repo.ok(&["git", "snowball", "import", "-"], &line.to_string());
    }
    let newest_first = [5, 4, 3, 2, 1].map(|day| format!("Dredge basin {day}"));
    for _ in ["warm", "cold"] {
        let found = repo.decisions(&["search", "dredge"]);
        let titles: Vec<_> = found.iter().map(|it| it["title"].as_str().unwrap()).collect();
        assert_eq!(titles, newest_first);
        std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    }
}

#[test]
fn a_first_read_finds_a_reverted_decision_with_a_commit_graph_or_without() {
    let repo = harbour();
    repo.record("Berth at the nearest quay", &["--commit", "HEAD"]);
    repo.record("Set limits", &["--commit", "HEAD~"]);
    // A clock that is wrong must hide nothing.
    let early = repo.with_env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z");
    early.write("tugs.py", "TUGS = 2\n");
    early.commit("Hire tugs");
    repo.git(&["revert", "--no-edit", "HEAD~"]);
    for has_graph in [false, true] {
        if has_graph {
            repo.git(&["commit-graph", "write", "--reachable"]);
        }
        std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
        let found = repo.decisions(&["search", "berth"]);
        assert_eq!(found[0]["status"], "reverted", "with a graph: {has_graph}");
    }
}

#[test]
fn a_commit_is_kept_with_the_words_of_its_merge_and_a_revert_with_what_it_rejects() {
    let repo = harbour();
    repo.git(&["switch", "-qc", "topic"]);
    repo.replace("harbour.py", "= 12", "= 40");
    let terse = repo.commit("wip");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "--no-ff", "topic", "-m", "Merge #9\n\nThe new quay has room."]);
    let id = repo.record("Queue forty", &["--from", &terse, "--at", "harbour.py:1"]);
    assert_eq!(repo.decisions(&["show", &id])[0]["why"], "Merge #9\n\nThe new quay has room.");

    repo.replace("harbour.py", "9.5", "14.5");
    let tried = repo.commit("Admit tankers");
    repo.git(&["revert", "--no-commit", "HEAD"]);
    repo.commit(&format!("Go back\n\nThis reverts commit {tried}.\n\nOne ran aground."));
    let id = repo.record("Keep tankers out", &["--from", "HEAD", "--at", "harbour.py:2"]);
    let rejected = json!([{ "option": "Admit tankers", "reason": "One ran aground." }]);
    assert_eq!(repo.decisions(&["show", &id])[0]["rejected"], rejected);
}
