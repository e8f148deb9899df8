//! A ledger that has no index yet.

use std::fs::File;

use serde_json::json;

use super::{Claude, decided};
use crate::mcp::Client;
use crate::project::*;
use crate::sandbox::Repo;

fn large() -> Repo {
    let repo = decided();
    fill(&repo);
    repo
}

/// Adds thousands of decisions on another file.
fn fill(repo: &Repo) {
    repo.write("other.txt", "a line that has nothing to do with the shop\n");
    let commit = repo.commit("Add another file");
    let line =
        |number| format!("{}\n", json!({"title": format!("Filler {number}"), "commit": commit}));
    repo.ok(&["git-snowball", "import", "-"], &(0..3000).map(line).collect::<String>());
}

fn empty_the_cache(repo: &Repo) {
    let cache = repo.path.join(".git/snowball/cache");
    std::fs::remove_dir_all(&cache).unwrap();
    std::fs::create_dir(cache).unwrap();
}

/// Empties the cache, and keeps the background from filling it for as long as the file is open.
fn without_an_index(repo: &Repo) -> File {
    empty_the_cache(repo);
    let turn = File::create(repo.path.join(".git/snowball/cache/warming.lock")).unwrap();
    turn.lock().unwrap();
    turn
}

fn has_an_index(repo: &Repo) -> bool {
    repo.path.join(".git/snowball/cache/index.sqlite").exists()
}

fn code(name: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("{name}_{n} = compute_{name}_{n}(settings)\n")).collect()
}

/// Decisions that reach `lib/new.py` by every way other than being made there.
fn from_afar(repo: &Repo) {
    let decide = |title: &str, path: &str, text: &str| {
        repo.write(path, text);
        let id = repo.record(title, &[]);
        repo.commit(title);
        id
    };
    let kept = code("kept", 30);
    decide("Renamed with its file", "old/first.py", &kept);
    decide("Gone before the rename", "old/first.py", &(code("pad", 3) + &kept));
    let moved = code("moved", 8);
    decide("Moved in", "source.py", &(moved.clone() + &code("stays", 8)));
    let ended = code("ended", 8);
    let superseded = decide("Superseded elsewhere", "ended.py", &ended);
    repo.record("About the folder", &["--at", "old", "--commit", "HEAD"]);
    repo.write("elsewhere.py", code("elsewhere", 4));
    repo.record("The successor", &["--supersedes", &superseded]);
    repo.commit("Supersede");
    repo.sb(&["finish"]);

    repo.write("old/first.py", &kept);
    repo.commit("Drop the padding");
    repo.git(&["mv", "old", "lib"]);
    repo.commit("Rename the folder");
    repo.git(&["mv", "lib/first.py", "lib/new.py"]);
    repo.commit("Rename the file");
    let text = kept + &moved + &ended;
    repo.write("lib/new.py", &text);
    repo.write("source.py", code("stays", 8));
    repo.git(&["rm", "-q", "ended.py"]);
    repo.commit("Gather the code");
    fill(repo);

    repo.git(&["switch", "-qc", "topic"]);
    decide("Squashed with no hook", "lib/new.py", &(text + &code("topic", 6)));
    repo.git(&["switch", "-q", "-"]);
    repo.git(&["-c", "core.hooksPath=/nowhere", "merge", "--squash", "topic"]);
    repo.git(&["-c", "core.hooksPath=/nowhere", "commit", "-qm", "Squash"]);
}

#[test]
fn a_question_about_a_file_gets_the_whole_answer_before_there_is_an_index() {
    let repo = decided();
    from_afar(&repo);
    let questions: [&[&str]; 4] = [
        &["why", "lib/new.py", "--all", "--json"],
        &["why", "lib/new.py:33"],
        &["why", "lib/new.py", FILE],
        &["blame", "lib/new.py"],
    ];
    let ask = || {
        let mut server = Client::new(&repo);
        let by_tool = server.call("why", json!({"targets": ["lib/new.py"]})).unwrap();
        server.close();
        (questions.map(|question| repo.sb(question)), by_tool)
    };
    let _background = without_an_index(&repo);
    let first = ask();
    let expected = [
        "About the folder",
        "Gone before the rename",
        "Moved in",
        "Renamed with its file",
        "Squashed with no hook",
        "Superseded elsewhere",
    ];
    assert_eq!(repo.titles(&["why", "lib/new.py", "--all"]), expected);
    assert!(Claude::new(&repo, "reads").read("lib/new.py").contains("Moved in"));
    assert!(!has_an_index(&repo));

    repo.sb(&["status"]);
    assert!(has_an_index(&repo));
    assert_eq!(ask(), first);
}

#[test]
fn a_first_answer_waits_for_what_commits_without_hooks_have_done() {
    let repo = decided();
    repo.sb(&["finish"]);
    fill(&repo);
    let files = repo.git(&["grep", "-l", ROUNDING, "--", "docs/snowball/decisions"]);
    let file = files.lines().find(|file| file.contains("round")).unwrap();
    repo.git(&["rm", "-q", file]);
    repo.git(&["-c", "core.hooksPath=/nowhere", "commit", "-qm", "Drop a decision"]);
    let _background = without_an_index(&repo);
    assert_eq!(repo.titles(&["why", FILE]), [HOLD]);
}

#[test]
fn the_index_follows_in_the_background() {
    let repo = large();
    empty_the_cache(&repo);
    let answer = repo.sb(&["why", FILE]);
    let began = std::time::Instant::now();
    while !has_an_index(&repo) {
        assert!(began.elapsed().as_secs() < 120, "no index was begun");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    repo.sb(&["status"]);
    assert_eq!(repo.sb(&["why", FILE]), answer);
}

#[test]
fn a_hook_answers_for_its_file_before_there_is_an_index() {
    let repo = large();
    // The record that ends this decision is on no line of its file.
    let rounding = repo.decisions(&["search", ROUNDING]).remove(0);
    repo.sb(&["retire", rounding["id"].as_str().unwrap(), "--why", "The bank rounds now."]);
    repo.write("notes.txt", "The bank rounds.\n");
    repo.commit("Leave rounding to the bank");
    let _background = without_an_index(&repo);

    let read = Claude::new(&repo, "reads").read(FILE);
    assert!(read.contains(HOLD) && !read.contains(ROUNDING), "{read}");
    assert!(Claude::new(&repo, "edits").edit(FILE, HOLD_LINE, "minutes=5").refused);
    assert!(!has_an_index(&repo));

    assert_eq!(repo.titles(&["why", "src"]), [HOLD]);
    assert!(has_an_index(&repo));
    assert_eq!(Claude::new(&repo, "warm").read(FILE), read);
}

#[test]
fn a_question_about_lines_leaves_the_index_of_words_to_the_next_search() {
    let repo = large();
    let found = repo.sb(&["search", ROUNDING, "--json"]);
    empty_the_cache(&repo);
    assert_eq!(repo.titles(&["why", "src"]).len(), 2);
    let cache = rusqlite::Connection::open(repo.path.join(".git/snowball/cache/index.sqlite"));
    let count = "SELECT count(*) FROM postings";
    assert_eq!(cache.unwrap().query_row(count, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
    assert_eq!(repo.sb(&["search", ROUNDING, "--json"]), found);
    assert_eq!(repo.titles(&["search", "Filler 2999"])[0], "Filler 2999");
}

#[test]
fn a_read_is_answered_when_even_a_small_ledger_is_not_indexed_in_time() {
    let repo = decided();
    repo.git(&["config", "snowball.hookTimeout", "1000"]);
    let _background = without_an_index(&repo);
    // Indexing waits for this.
    let writers = File::create(repo.path.join(".git/snowball/lock")).unwrap();
    writers.lock().unwrap();
    assert!(Claude::new(&repo, "reads").read(FILE).contains(ROUNDING));
}
