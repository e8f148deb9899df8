//! Files that look alike, each with a decision of its own, as they are renamed and deleted.

use crate::project::*;
use crate::sandbox::Repo;

/// All but its last line is the same in each.
fn text(name: &str) -> String {
    format!("{ROUNDING_CODE}{HOLD_CODE}label_of_this_run = \"{}\"\n", name.repeat(3))
}

/// Commits files in `runs/`, each with a decision on its lines and one on the whole of it.
fn add_runs(repo: &Repo, names: &[&str]) {
    for name in names {
        let path = format!("runs/{name}.py");
        repo.write(&path, text(name));
        repo.record(&format!("{name} lines"), &[]);
        repo.record(&format!("{name} file"), &["--at", &path]);
        repo.commit(name);
    }
}

fn runs(names: &[&str]) -> Repo {
    let repo = started();
    add_runs(&repo, names);
    repo
}

fn wait(repo: &Repo, commits: usize) {
    for _ in 0..commits {
        repo.git(&["commit", "-q", "--allow-empty", "-m", "Time passes"]);
    }
}

#[track_caller]
fn assert_own(repo: &Repo, path: &str, name: Option<&str>) {
    let mut titles = repo.titles(&["why", path]);
    titles.sort();
    let own = name.iter().flat_map(|name| [format!("{name} file"), format!("{name} lines")]);
    assert_eq!(titles, own.collect::<Vec<_>>(), "{path}");
}

#[test]
fn a_file_that_is_added_as_its_look_alikes_are_renamed_takes_nothing_from_them() {
    let repo = runs(&["one", "two"]);
    repo.git(&["mv", "runs", "old"]);
    repo.write("old/new.py", text("new"));
    for _uncommitted_then_committed in 0..2 {
        assert_own(&repo, "old/new.py", None);
        assert_own(&repo, "old/one.py", Some("one"));
        assert_own(&repo, "old/two.py", Some("two"));
        repo.git(&["add", "-A"]);
        wait(&repo, 1);
    }
}

#[test]
fn nor_does_one_that_is_added_before_or_after() {
    let repo = runs(&["one"]);
    repo.write("before.py", text("before"));
    repo.commit("Before");
    repo.git(&["mv", "runs", "old"]);
    assert_own(&repo, "before.py", None);
    repo.commit("Rename");
    repo.write("after.py", text("after"));
    assert_own(&repo, "after.py", None);
    repo.commit("After");
    wait(&repo, 4);
    repo.git(&["mv", "old", "older"]);
    repo.write("later.py", text("later"));
    repo.commit("Rename again");
    for path in ["before.py", "after.py", "later.py"] {
        assert_own(&repo, path, None);
    }
    assert_own(&repo, "older/one.py", Some("one"));
}

#[test]
fn of_several_deleted_files_only_the_renamed_one_has_a_successor() {
    for pause in [None, Some(0), Some(4)] {
        let repo = runs(&["one", "two", "three"]);
        repo.git(&["rm", "-q", "runs/one.py", "runs/three.py"]);
        if let Some(commits) = pause {
            repo.commit("Drop two runs");
            wait(&repo, commits);
        }
        repo.git(&["mv", "runs/two.py", "kept.py"]);
        repo.commit("Keep one");
        assert_own(&repo, "kept.py", Some("two"));
    }
}

#[test]
fn the_newest_file_inherits_nothing_when_the_others_are_deleted() {
    let repo = runs(&["one", "two", "three"]);
    repo.git(&["rm", "-q", "runs/one.py", "runs/two.py"]);
    repo.commit("Drop the old runs");
    assert_own(&repo, "runs/three.py", Some("three"));
}

#[test]
fn files_that_a_merged_branch_added_and_renamed_keep_their_own_decisions() {
    let repo = started();
    repo.git(&["switch", "-qc", "topic"]);
    add_runs(&repo, &["one", "two"]);
    repo.git(&["mv", "runs", "old"]);
    repo.commit("Rename");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "topic"]);
    assert_own(&repo, "old/one.py", Some("one"));
    assert_own(&repo, "old/two.py", Some("two"));
}

#[test]
fn a_wrong_clock_between_two_renames_hides_neither() {
    let repo = runs(&["one"]);
    repo.git(&["mv", "runs/one.py", "runs/second.py"]);
    repo.commit("Rename");
    wait(&repo.with_env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z"), 1);
    wait(&repo, 4);
    repo.git(&["mv", "runs/second.py", "runs/third.py"]);
    repo.commit("Rename again");
    assert_own(&repo, "runs/third.py", Some("one"));
}
