//! A reverted commit's decisions, and what they had ended.

use crate::project::*;
use crate::sandbox::Repo;

/// The status of a decision, which must be the same with a new cache.
#[track_caller]
fn status(repo: &Repo, id: &str) -> String {
    let read = || repo.decisions(&["show", id])[0]["status"].as_str().unwrap().to_owned();
    let warm = read();
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    assert_eq!(warm, read());
    warm
}

fn revert(repo: &Repo, args: &[&str]) -> String {
    repo.git(&[&["revert", "--no-edit"], args].concat());
    repo.git(&["rev-parse", "HEAD"])
}

#[test]
fn a_decision_is_reverted_until_the_revert_is() {
    let repo = started();
    let id = write_hold(&repo);
    let commit = repo.commit("Hold");
    let first = revert(&repo, &["HEAD"]);
    assert_eq!(status(&repo, &id), "reverted");
    assert_eq!(repo.decisions(&["why", FILE, "--all"])[0]["reverted_by"], first);
    assert_eq!(repo.titles(&["why", FILE, "--rev", &commit]), [HOLD]);
    revert(&repo, &["HEAD"]);
    assert_eq!(status(&repo, &id), "active");
    assert_eq!(repo.why(FILE, HOLD_LINE), [HOLD]);
    revert(&repo, &["HEAD"]);
    assert_eq!(status(&repo, &id), "reverted");
    repo.git(&["cherry-pick", &commit]);
    assert_eq!(status(&repo, &id), "active");
}

#[test]
fn a_decision_that_arrives_after_the_revert_is_reverted() {
    let repo = started();
    repo.write("README.md", "Changed.\n");
    let commit = repo.commit("Change");
    revert(&repo, &["HEAD"]);
    write_hold(&repo);
    repo.commit("Hold");
    let id = repo.record("Say less", &["--commit", &commit]);
    assert_eq!(status(&repo, &id), "reverted");
}

#[test]
fn reverting_a_merge_reverts_all_that_it_brought() {
    let repo = started();
    feature(&repo);
    repo.git(&["switch", "-q", "main"]);
    repo.write("README.md", "Changed.\n");
    let kept = repo.record("Say less", &[]);
    repo.commit("Change");
    repo.git(&["merge", "-q", "--no-edit", "feature"]);
    revert(&repo, &["-m", "1", "HEAD"]);
    let all = repo.decisions(&["log"]);
    assert_eq!(all.iter().filter(|it| it["status"] == "reverted").count(), 2);
    assert_eq!(status(&repo, &kept), "active");
}

#[test]
fn a_revert_is_known_after_a_rebase_and_by_a_forges_wording() {
    let repo = started();
    repo.git(&["switch", "-qc", "topic"]);
    let hold = write_hold(&repo);
    repo.commit("Hold");
    revert(&repo, &["HEAD"]);
    repo.git(&["switch", "-q", "main"]);
    let rounding = write_rounding(&repo);
    repo.commit("Round (#1)");
    repo.git(&["revert", "--no-commit", "HEAD"]);
    repo.commit("Revert \"Round\" (#2)\n\nReverts shop/shop#1");
    repo.git(&["rebase", "-q", "main", "topic"]);
    assert_eq!([status(&repo, &hold), status(&repo, &rounding)], ["reverted"; 2]);
}

#[test]
fn a_squash_keeps_what_its_branch_had_reverted_out_of_force() {
    let repo = started();
    repo.git(&["switch", "-qc", "topic"]);
    let rounding = write_rounding(&repo);
    repo.commit("Round");
    let hold = write_hold(&repo);
    repo.commit("Hold");
    revert(&repo, &["HEAD"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "topic"]);
    repo.git(&["commit", "-q", "--no-edit"]);
    assert_eq!([status(&repo, &hold), status(&repo, &rounding)], ["reverted", "active"]);
}

#[test]
fn reverting_a_successor_revives_its_predecessor_in_the_files_too() {
    let repo = started();
    let old = write_hold(&repo);
    repo.commit("Hold");
    repo.write("README.md", "Nothing is held.\n");
    repo.record("Hold nothing", &["--supersedes", &old]);
    let commit = repo.commit("Stop holding");
    repo.sb(&["finish"]);
    revert(&repo, &[&commit]);
    assert_eq!(status(&repo, &old), "active");
    assert_eq!(status(&repo.sandbox.plain_clone(&repo, "fork", &[]), &old), "active");
    repo.sb(&["finish"]);
    let file = repo.git(&["ls-files", "docs"]);
    assert!(repo.read(file).contains("status: accepted"));
    assert!(repo.refused(&["record", "Undone", "--status", "reverted"]).contains("reverting"));
}
