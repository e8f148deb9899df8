//! `finish`: the decision files and their commit.

use crate::project::*;
use crate::sandbox::Repo;

const FOLDER: &str = "docs/snowball/decisions";

fn files(repo: &Repo) -> Vec<String> {
    repo.git(&["ls-files", FOLDER]).lines().map(str::to_owned).collect()
}

#[track_caller]
fn file_of(repo: &Repo, id: &str) -> String {
    files(repo).into_iter().find(|name| name.contains(&id[..12])).expect("it has a file")
}

/// A clone that has the files and none of the refs.
fn fork(repo: &Repo) -> Repo {
    let fork = repo.sandbox.plain_clone(repo, "fork", &[]);
    assert_eq!(fork.git(&["for-each-ref", "refs/snowball"]), "");
    fork
}

fn on_branch() -> Repo {
    let repo = started();
    repo.git(&["switch", "-q", "-c", "feature"]);
    repo
}

#[test]
fn commits_its_files_once_and_nothing_else() {
    let repo = started();
    repo.record("Made on main", &["--commit", "HEAD"]);
    feature(&repo);
    repo.write("staged.txt", "mine\n");
    repo.git(&["add", "staged.txt"]);
    repo.write("README.md", "Edited.\n");
    assert!(repo.refused(&["finish", "--check"]).contains("behind"));
    repo.sb(&["finish"]);
    assert_eq!(repo.git(&["show", "--name-only", "--format="]), files(&repo).join("\n"));
    assert_eq!(files(&repo).len(), 2);
    assert_eq!(repo.git(&["status", "--porcelain"]), "M README.md\nA  staged.txt");
    let head = repo.git(&["rev-parse", "HEAD"]);
    repo.sb(&["finish", "--check"]);
    assert_eq!(repo.json(&["finish"])["summary"], "unchanged");
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), head);
    both_hold(&fork(&repo), FILE);
}

#[test]
fn the_default_branch_files_everything_and_base_narrows() {
    let repo = started();
    repo.record("Older", &["--commit", "HEAD"]);
    write_hold(&repo);
    repo.commit("Hold");
    repo.sb(&["finish", "--base", "HEAD~"]);
    assert_eq!(files(&repo).len(), 1);
    repo.sb(&["finish"]);
    assert_eq!(files(&repo).len(), 2);
}

#[test]
fn leftovers_are_attached_and_the_commit_takes_no_pending_decision() {
    let repo = on_branch();
    write_hold(&repo);
    repo.commit("Hold");
    repo.record("An afterthought", &[]);
    repo.record("On old code", &["--at", &format!("{FILE}:5")]);
    assert!(repo.sb(&["finish"]).contains("On old code"));
    assert_eq!(files(&repo).len(), 2);
    assert_eq!(repo.titles(&["status"]), ["On old code"]);
    assert_eq!(repo.note("HEAD"), "");
}

#[test]
fn endings_update_the_status_and_keep_peoples_prose() {
    let repo = on_branch();
    let (rounding, hold) = (write_rounding(&repo), write_hold(&repo));
    repo.commit("Add both");
    repo.sb(&["finish"]);
    let file = file_of(&repo, &rounding);
    repo.replace(&file, "bank's", "auditor's");
    repo.commit("Review");
    repo.git(&["branch", "-f", "main"]);
    let before = repo.read(&file);
    repo.record("Round up", &["--supersedes", &rounding]);
    repo.sb(&["retire", &hold, "--why", "Stock is endless."]);
    repo.write("README.md", "Changed.\n");
    repo.commit("Rethink");
    repo.sb(&["finish"]);
    assert_eq!(repo.read(&file), before.replace("status: accepted", "status: superseded"));
    assert!(repo.read(file_of(&repo, &hold)).contains("status: deprecated"));
    assert_eq!(fork(&repo).titles(&["why", FILE]), NONE);
}

#[test]
fn an_edited_record_is_replaced_and_not_doubled() {
    let repo = on_branch();
    let id = write_hold(&repo);
    let seen = repo.record("Holds expire", &["--kind", "observation", "--at", FILE]);
    repo.commit("Hold");
    repo.sb(&["finish"]);
    let file = file_of(&repo, &id);
    repo.write(&file, repo.read(&file) + "\n## Consequences\n\nFewer sales.\n");
    repo.commit("Review");
    repo.git(&["branch", "-f", "main"]);
    for (id, title) in [(id, "Hold stock briefly"), (seen, "Holds lapse")] {
        let draft = repo.json(&["edit", &id, "--title", "A draft"]);
        repo.sb(&["edit", draft["id"].as_str().unwrap(), "--title", title]);
    }
    repo.sb(&["finish"]);
    let documents: Vec<_> = files(&repo).into_iter().filter(|name| name.ends_with(".md")).collect();
    assert!(matches!(&documents[..], [only] if repo.read(only).contains("Fewer sales.")));
    assert_eq!(fork(&repo).titles(&["why", FILE]), ["Hold stock briefly", "Holds lapse"]);
}

#[test]
fn parallel_branches_merge_cleanly() {
    let repo = started();
    let old = repo.record("The old way", &["--commit", "HEAD"]);
    repo.sb(&["finish"]);
    for branch in ["a/b", "a-b"] {
        repo.git(&["switch", "-q", "-c", branch, "main"]);
        repo.write(format!("{branch}.txt"), branch);
        repo.record("同じ題", &["--supersedes", &old]);
        repo.record("Seen", &["--kind", "observation"]);
        repo.record("Learned", &["--kind", "lesson"]);
        repo.commit(branch);
        repo.sb(&["finish"]);
    }
    repo.git(&["merge", "-q", "--no-edit", "a/b"]);
    assert_eq!(files(&repo).len(), 5);
    assert_eq!(fork(&repo).titles(&["search", "learned", "--kind", "lesson"]).len(), 2);
}

#[test]
fn decisions_kept_off_the_remote_are_committed_only_when_asked() {
    let (_origin, repo) = with_remote();
    repo.git(&["config", "snowball.remote", "none"]);
    feature(&repo);
    assert!(repo.sb(&["finish"]).contains("--commit"));
    assert_eq!(files(&repo), NONE);
    repo.sb(&["finish", "--commit"]);
    assert_eq!(files(&repo).len(), 2);
}

#[test]
fn a_refused_commit_leaves_the_index_and_can_be_tried_again() {
    let repo = started();
    feature(&repo);
    repo.write_script(
        ".git/hooks/pre-commit",
        "#!/bin/sh\ngit diff --cached --quiet -- '*.md' || { echo no prose; exit 1; }\n",
    );
    assert!(repo.refused(&["finish"]).contains("no prose"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? docs/");
    repo.write_script(".git/hooks/pre-commit", "#!/bin/sh\n");
    repo.sb(&["finish", "-m", "Mine"]);
    assert_eq!((repo.git(&["log", "-1", "--format=%s"]), files(&repo).len()), ("Mine".into(), 2));
}

#[test]
fn damaged_files_and_links_are_named_and_left_alone() {
    let repo = on_branch();
    let id = write_hold(&repo);
    repo.commit("Hold");
    let outside = repo.sandbox.at("outside");
    std::os::unix::fs::symlink(&outside.path, repo.path.join("docs")).unwrap();
    assert!(repo.refused(&["finish"]).contains("symbolic link"));
    std::fs::remove_file(repo.path.join("docs")).unwrap();
    repo.sb(&["finish"]);
    let file = file_of(&repo, &id);
    repo.replace(&file, "status: accepted", "status: [");
    assert!(repo.refused(&["finish"]).contains(&file));
}

#[test]
fn forgetting_takes_a_record_out_of_the_files_and_the_summary() {
    let repo = on_branch();
    let id = write_hold(&repo);
    let seen = repo.record("Holds pile up", &["--kind", "observation"]);
    repo.record("Tills are slow", &["--kind", "observation"]);
    repo.commit("Hold");
    repo.sb(&["finish"]);
    for id in [id, seen] {
        repo.sb(&["forget", &id, "--yes"]);
    }
    repo.sb(&["finish"]);
    let [file] = &files(&repo)[..] else { panic!("one file stays") };
    let text = repo.read(file) + &repo.read(".snowball/adr.md");
    assert!(text.contains("Tills are slow") && !text.contains("Hold"), "{text}");
}

#[test]
fn pushing_a_branch_that_is_behind_gives_a_hint() {
    let (_origin, repo) = with_remote();
    let hinted = || {
        repo.run(&["git", "push", "-q", "origin", "HEAD"], "").stderr.contains("snowball finish")
    };
    feature(&repo);
    assert!(hinted());
    repo.sb(&["finish"]);
    assert!(!hinted());
    repo.git(&["switch", "-q", "main"]);
    write_hold(&repo);
    repo.commit("Straight onto main");
    assert!(hinted());
    repo.write("README.md", "No decision.\n");
    repo.commit("More");
    assert!(!hinted());
}

#[test]
fn a_rewording_of_a_merged_decision_counts_where_its_commit_does() {
    let repo = started();
    let id = write_hold(&repo);
    repo.commit("Hold");
    repo.sb(&["finish"]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.git(&["config", "user.name", "Robin"]);
    repo.sb(&["edit", &id, "--title", "A draft"]);
    repo.sb(&["edit", &id, "--title", "Hold stock briefly"]);
    assert_eq!(repo.why(FILE, HOLD_LINE), ["Hold stock briefly"]);
    repo.write("README.md", "Reworded.\n");
    let commit = repo.commit("Reword");
    assert_eq!(repo.titles(&["search", "briefly"]), ["Hold stock briefly"]);
    let shown = &repo.decisions(&["show", &id])[0];
    assert_eq!((&shown["author"], &shown["reworded_by"]), (&"Test".into(), &"Robin".into()));
    repo.refused(&["finish", "--check"]);
    repo.sb(&["finish"]);
    repo.sb(&["finish", "--check"]);
    assert_eq!(fork(&repo).titles(&["why", FILE]), ["Hold stock briefly"]);

    repo.git(&["switch", "-q", "main"]);
    assert_eq!(repo.titles(&["log"]), [HOLD]);
    repo.sb(&["finish", "--check"]);
    repo.git(&["merge", "-q", "topic"]);
    assert_eq!(repo.why(FILE, HOLD_LINE), ["Hold stock briefly"]);
    repo.git(&["revert", "--no-edit", &commit]);
    assert_eq!(repo.why(FILE, HOLD_LINE), [HOLD]);
    repo.sb(&["edit", &id, "--status", "retired"]);
    assert_eq!(repo.titles(&["why", FILE]), NONE);
}

#[test]
fn a_second_finish_amends_its_own_commit_until_that_is_pushed() {
    let (_origin, repo) = with_remote();
    let (first, _) = feature(&repo);
    let count = || repo.git(&["rev-list", "--count", "main.."]);
    repo.sb(&["finish"]);
    repo.record("An afterthought", &["--commit", &first]);
    repo.record("Not yet", &["--at", &format!("{FILE}:5")]);
    repo.sb(&["finish"]);
    assert_eq!((count(), files(&repo).len()), ("3".into(), 3));
    assert_eq!(repo.titles(&["status"]), ["Not yet"]);
    repo.git(&["push", "-q", "origin", "feature"]);
    repo.record("Another", &["--commit", &first]);
    repo.sb(&["finish"]);
    assert_eq!(count(), "4");
}

#[test]
fn without_files_nothing_is_written_or_asked_for() {
    let (_origin, repo) = with_remote();
    repo.git(&["config", "snowball.files", "false"]);
    let (_, tip) = feature(&repo);
    repo.sb(&["finish", "--check"]);
    repo.sb(&["finish"]);
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), tip);
    assert!(!repo.path.join("docs").exists() && repo.read(".snowball/adr.md").contains(HOLD));
    assert!(!repo.run(&["git", "push", "origin", "feature"], "").stderr.contains("finish"));
    repo.sb(&["init", "--ci"]);
    for name in [".github/workflows/snowball.yml", ".gitlab-ci.yml"] {
        assert!(repo.read(name).contains("review") && !repo.read(name).contains("finish"));
    }
}

#[test]
fn an_imported_trailer_gets_no_file() {
    let repo = started();
    repo.write("README.md", "Changed.\n");
    repo.commit("Use one till\n\nRejected: two tills | there is no room");
    repo.sb(&["import", "--commits"]);
    repo.sb(&["finish"]);
    assert_eq!((repo.titles(&["log"]).len(), files(&repo).len()), (1, 0));
}

#[test]
fn the_file_of_a_dropped_commit_goes() {
    let repo = on_branch();
    write_rounding(&repo);
    let dropped = repo.commit("Round");
    let hold = write_hold(&repo);
    repo.commit("Hold");
    repo.sb(&["finish"]);
    repo.git(&["rebase", "-q", "--onto", "main", &dropped]);
    repo.refused(&["finish", "--check"]);
    repo.sb(&["finish"]);
    assert_eq!(files(&repo), [file_of(&repo, &hold)]);
    assert_eq!(repo.titles(&["search", "round", "hold"]), [HOLD]);
}

#[test]
fn deleting_a_file_retires_its_decision_there_and_after_a_squash() {
    let repo = on_branch();
    let (rounding, _) = (write_rounding(&repo), write_hold(&repo));
    repo.commit("Add both");
    repo.sb(&["finish"]);
    repo.git(&["rm", "-q", &file_of(&repo, &rounding)]);
    repo.commit("That is no decision");
    assert_eq!(repo.titles(&["why", FILE]), [HOLD]);
    assert_eq!(repo.titles(&["why", FILE, "--rev", "HEAD~"]), [HOLD, ROUNDING]);
    repo.sb(&["finish", "--check"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "feature"]);
    repo.commit("Both (#1)");
    repo.sb(&["finish", "--check"]);
    assert_eq!(repo.titles(&["why", FILE]), [HOLD]);
}

#[test]
fn giving_up_the_whole_folder_ends_nothing() {
    let repo = started();
    feature(&repo);
    repo.sb(&["finish"]);
    repo.git(&["rm", "-qr", FOLDER]);
    repo.commit("Keep decisions in the refs alone");
    both_hold(&repo, FILE);
}

#[test]
fn forgetting_a_successor_revives_its_predecessor() {
    let repo = started();
    let old = write_hold(&repo);
    repo.commit("Hold");
    let new = repo.record("Hold nothing", &["--supersedes", &old, "--commit", "HEAD"]);
    repo.sb(&["finish"]);
    repo.sb(&["forget", &new, "--yes"]);
    assert_eq!(repo.why(FILE, HOLD_LINE), [HOLD]);
    repo.sb(&["finish"]);
    assert_eq!(fork(&repo).why(FILE, HOLD_LINE), [HOLD]);
}

#[test]
fn a_leftover_is_said_to_have_no_lines_and_can_be_given_some() {
    let repo = on_branch();
    repo.write("limits.py", "import os\nTIMEOUT = read_timeout(30)\n");
    let commit = repo.commit("Add a timeout");
    let id = repo.record("Thirty seconds", &[]);
    assert!(repo.sb(&["finish"]).contains("is on no lines"));
    repo.sb(&["attach", &id, &commit, "--at", "limits.py:2"]);
    assert_eq!(repo.why("limits.py", "TIMEOUT"), ["Thirty seconds"]);
    assert_eq!(repo.why("limits.py", "import"), NONE);
}

#[test]
fn an_edit_keeps_the_status_that_a_reviewer_gave_the_file() {
    let repo = started();
    let id = repo.record(HOLD, &["--commit", "HEAD", "--status", "proposed"]);
    repo.sb(&["finish"]);
    repo.replace(&file_of(&repo, &id), "status: proposed", "status: accepted");
    repo.commit("Accept");
    repo.git(&["switch", "-qc", "topic"]);
    repo.sb(&["edit", &id, "--why", "Tills are slow."]);
    assert_eq!(repo.decisions(&["log"])[0]["status"], "active");
}

#[test]
fn a_sparse_checkout_keeps_what_people_wrote_and_still_changes_the_files() {
    for mode in ["--no-sparse-index", "--sparse-index"] {
        let repo = started();
        let [kept, ended, reworded, erased] = ["Kept", "Ended", "Tpyo", "Erased"]
            .map(|title| repo.record(title, &["--commit", "HEAD"]));
        repo.sb(&["finish"]);
        for file in files(&repo).iter().map(String::as_str).chain([".snowball/adr.md"]) {
            repo.write(file, repo.read(file) + "\n## More Information\n\nWritten by hand.\n");
            repo.git(&["add", "-f", file]);
        }
        repo.commit("Say more");
        repo.git(&["sparse-checkout", "set", mode, "src"]);
        repo.sb(&["finish", "--check"]);

        repo.sb(&["retire", &ended, "--why", "No longer so.", "--commit", "HEAD"]);
        let new = repo.json(&["edit", &reworded, "--title", "Typo"])["id"].clone();
        repo.sb(&["forget", &erased, "--yes"]);
        repo.sb(&["finish"]);
        repo.sb(&["finish", "--check"]);
        let committed = |file: &str| repo.git(&["show", &format!("HEAD:{file}")]);
        for id in [&kept, &ended, new.as_str().unwrap()] {
            assert!(committed(&file_of(&repo, id)).contains("Written by hand."), "{mode}");
        }
        assert!(committed(&file_of(&repo, &ended)).contains("status: deprecated"));
        assert_eq!(files(&repo).len(), 4, "three documents and the retirement");
        let summary = repo.read(".snowball/adr.md");
        assert!(summary.contains("Written by hand.") && !summary.contains("Erased"), "{summary}");
    }
}

#[test]
fn a_branch_is_finished_alone_after_the_remote_renamed_its_default_branch() {
    let (origin, repo) = with_remote();
    write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&["push", "-q", "origin", "main:old"]);
    repo.git(&["remote", "set-head", "origin", "old"]);
    origin.git(&["branch", "-M", "old", "main"]);
    repo.git(&["fetch", "-q", "--prune"]);

    repo.git(&["switch", "-qc", "feature"]);
    let id = write_hold(&repo);
    repo.commit("Add reservations");
    repo.sb(&["finish"]);
    assert_eq!(files(&repo), [file_of(&repo, &id)]);
}
