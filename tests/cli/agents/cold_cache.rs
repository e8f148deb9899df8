//! A large ledger that has no index yet.

use std::fs::File;

use serde_json::json;

use super::{Claude, decided};
use crate::project::*;
use crate::sandbox::Repo;

/// The project, and thousands of decisions on another file. Its cache is empty.
fn large() -> Repo {
    let repo = decided();
    repo.write("other.txt", "a line that has nothing to do with the shop\n");
    let commit = repo.commit("Add another file");
    let line =
        |number| format!("{}\n", json!({"title": format!("Filler {number}"), "commit": commit}));
    repo.ok(&["git-snowball", "import", "-"], &(0..4000).map(line).collect::<String>());
    repo
}

fn empty_the_cache(repo: &Repo) {
    let cache = repo.path.join(".git/snowball/cache");
    std::fs::remove_dir_all(&cache).unwrap();
    std::fs::create_dir(cache).unwrap();
}

#[test]
fn a_hook_answers_for_its_file_before_there_is_an_index() {
    let repo = large();
    // The record that ends this decision is on no line of its file.
    let rounding = repo.decisions(&["search", ROUNDING]).remove(0);
    repo.sb(&["retire", rounding["id"].as_str().unwrap(), "--why", "The bank rounds now."]);
    repo.write("notes.txt", "The bank rounds.\n");
    repo.commit("Leave rounding to the bank");
    empty_the_cache(&repo);
    let background = File::create(repo.path.join(".git/snowball/cache/warming.lock")).unwrap();
    background.lock().unwrap();

    let read = Claude::new(&repo, "reads").read(FILE);
    assert!(read.contains(HOLD) && !read.contains(ROUNDING), "{read}");
    assert!(Claude::new(&repo, "edits").edit(FILE, HOLD_LINE, "minutes=5").refused);
    assert!(!repo.path.join(".git/snowball/cache/index.sqlite").exists());

    assert_eq!(repo.titles(&["why", FILE]), [HOLD]);
    assert_eq!(Claude::new(&repo, "warm").read(FILE), read);
}

#[test]
fn a_question_about_lines_leaves_the_index_of_words_to_the_next_search() {
    let repo = large();
    let found = repo.sb(&["search", ROUNDING, "--json"]);
    empty_the_cache(&repo);
    assert_eq!(repo.titles(&["why", FILE]).len(), 2);
    let cache = rusqlite::Connection::open(repo.path.join(".git/snowball/cache/index.sqlite"));
    let count = "SELECT count(*) FROM postings";
    assert_eq!(cache.unwrap().query_row(count, [], |row| row.get::<_, i64>(0)).unwrap(), 0);
    assert_eq!(repo.sb(&["search", ROUNDING, "--json"]), found);
    assert_eq!(repo.titles(&["search", "Filler 3999"])[0], "Filler 3999");
}
