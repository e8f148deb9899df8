//! Lines that are edited or deleted, and later written again.

use crate::project::*;
use crate::sandbox::Repo;

/// Commits the work tree, perhaps with a decision on what it adds. Gives what the hooks said.
fn commit(repo: &Repo, title: &str, is_decided: bool) -> String {
    if is_decided {
        repo.record(title, &[]);
    }
    repo.run(&["git", "commit", "-qam", title], "").stderr
}

/// The states of a decision's matches in the file.
fn states(repo: &Repo, title: &str) -> Vec<String> {
    let mut decisions = repo.decisions(&["why", FILE]);
    decisions.retain(|decision| decision["title"] == title);
    let matches = decisions.iter().flat_map(|decision| decision["matches"].as_array().unwrap());
    matches.map(|at| at["state"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn lines_that_are_put_back_are_exact_whichever_commits_have_decisions() {
    let original = "    expires = clock.now() + timedelta(minutes=10)\n";
    let edited = original.replace("10", "20");
    for (old, new) in [(original, edited.as_str()), (HOLD_CODE, "reserve = None\n")] {
        for (is_edit_decided, is_return_decided) in [(false, true), (true, true), (true, false)] {
            for is_given in [true, false] {
                let repo = started();
                if is_given {
                    write_hold(&repo);
                } else {
                    repo.replace(FILE, "# stock\n", &format!("# stock\n{HOLD_CODE}"));
                }
                commit(&repo, HOLD, !is_given);
                repo.replace(FILE, old, new);
                repo.replace(FILE, "copies=2", "copies=3");
                commit(&repo, "Try another way", is_edit_decided);
                assert_ne!(states(&repo, HOLD), ["exact"]);

                repo.replace(FILE, new, old);
                let said = commit(&repo, "Go back", is_return_decided);
                let case = format!("{new:?} {is_edit_decided} {is_return_decided} {is_given}");
                assert_eq!(states(&repo, HOLD), ["exact"], "{case}");
                assert!(!said.contains(HOLD), "{case}: {said}");
                let review = repo.json(&["review", "HEAD"]);
                assert!(!review["overridden"].to_string().contains(HOLD), "{case}");
            }
        }
    }
}

#[test]
fn the_only_line_of_a_file_comes_back() {
    let repo = started();
    for (title, text) in
        [("Three", "tries = 3\n"), ("Five", "tries = 5\n"), ("Back", "tries = 3\n")]
    {
        repo.write(FILE, text);
        commit(&repo, title, true);
    }
    assert_eq!(states(&repo, "Three"), ["exact"]);
}

#[test]
fn lines_that_are_written_again_elsewhere_revive_nothing() {
    let repo = started();
    write_hold(&repo);
    commit(&repo, HOLD, false);
    repo.replace(FILE, HOLD_CODE, "reserve = None\n");
    commit(&repo, "Hold nothing", true);
    repo.replace(FILE, "def find_item", &format!("{HOLD_CODE}def find_item"));
    commit(&repo, "Reserve on lookup", true);
    assert_eq!(repo.why(FILE, HOLD_LINE), ["Reserve on lookup"]);
}

#[test]
fn a_broad_decision_gives_way_to_the_one_whose_commit_writes_its_lines_again() {
    let table: String = (0..50).map(|n| format!("price_{n} = look_up_{n}(catalogue)\n")).collect();
    let repo = started();
    repo.replace(FILE, "# stock\n", &format!("# stock\n{table}"));
    commit(&repo, "By mistake", true);
    repo.replace(FILE, &table, "prices = None\n");
    commit(&repo, "Take it out", true);
    repo.replace(FILE, "prices = None\n", &table);
    commit(&repo, "List the prices", true);
    assert_eq!(states(&repo, "By mistake"), ["changed"]);
    assert_eq!(states(&repo, "List the prices"), ["exact"]);
}
