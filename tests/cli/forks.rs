//! A pull request from a fork: its CI has the project's ledger, and only the fork's files.

use crate::project::*;
use crate::sandbox::Repo;

#[derive(Clone, Copy, Debug)]
enum Made {
    ByHand,
    AsTrailer,
    AsAdr,
}

/// Pushes the decision on holding stock, and gives the project's remote.
fn project(made: Made) -> Repo {
    let (origin, repo) = with_remote();
    let add_code = || repo.replace(FILE, "# stock\n", &format!("# stock\n{HOLD_CODE}"));
    match made {
        Made::ByHand => {
            write_hold(&repo);
            repo.commit("Hold stock");
        }
        Made::AsTrailer => {
            add_code();
            repo.commit(&format!("{HOLD}\n\nRejected: for ever | shelves would empty"));
            repo.sb(&["import", "--commits"]);
        }
        Made::AsAdr => {
            add_code();
            let decision = "`reserve()` in `src/shop.py` does it.";
            let text = format!("# 1. {HOLD}\n\nStatus: Accepted\n\n## Decision\n\n{decision}\n");
            repo.write("adr/0001-hold.md", text);
            repo.commit("Hold stock");
            repo.sb(&["import", "adr"]);
            // An ADR is about whole files until someone gives it lines.
            let id = repo.decisions(&["list"])[0]["id"].as_str().unwrap().to_owned();
            let at = format!("{FILE}:{}", repo.line(FILE, HOLD_LINE));
            repo.sb(&["confirm", &id, "--at", &at, "--commit", "HEAD"]);
        }
    }
    repo.sb(&["finish"]);
    repo.git(&["push", "-q", "origin", "main"]);
    origin
}

/// A checkout of the contributor's branch, with or without the project's ledger.
fn runner(origin: &Repo, contributor: &Repo, name: &str, has_ledger: bool) -> Repo {
    let runner = origin.sandbox.plain_clone(origin, name, &[]);
    if has_ledger {
        runner.git(&["fetch", "-q", "origin", "+refs/snowball/*:refs/snowball/remotes/origin/*"]);
    }
    runner.git(&["fetch", "-q", &contributor.url(), "topic"]);
    runner.git(&["switch", "-q", "--detach", "FETCH_HEAD"]);
    runner
}

fn strict_review(repo: &Repo) -> i32 {
    repo.run(&["git", "snowball", "review", "--strict", "origin/main..HEAD"], "").code
}

#[test]
fn a_contributors_confirmation_clears_the_override_until_the_lines_change_again() {
    for (made, has_ledger) in
        [(Made::AsTrailer, true), (Made::AsAdr, true), (Made::ByHand, true), (Made::ByHand, false)]
    {
        let origin = project(made);
        let contributor = origin.sandbox.clone_of(&origin, "contributor", &[]);
        let id = contributor.decisions(&["list"])[0]["id"].as_str().unwrap().to_owned();
        contributor.git(&["switch", "-qc", "topic"]);
        for minutes in [10, 11] {
            let name = |step| format!("{step}-{minutes}");
            let longer = format!("minutes={}", minutes + 1);
            contributor.replace(FILE, &format!("minutes={minutes}"), &longer);
            contributor.commit("Hold longer");
            assert_eq!(
                strict_review(&runner(&origin, &contributor, &name("early"), has_ledger)),
                1
            );

            contributor.sb(&["confirm", &id, "--commit", "HEAD"]);
            contributor.refused(&["finish", "--check"]);
            contributor.sb(&["finish"]);
            assert_eq!(strict_review(&contributor), 0);
            let runner = runner(&origin, &contributor, &name("late"), has_ledger);
            assert_eq!(strict_review(&runner), 0, "{made:?} {has_ledger}");
            runner.sb(&["finish", "--check", "--base", "origin/main"]);
            assert_eq!(runner.titles(&["stale"]), NONE);
            assert_eq!(runner.why(FILE, &longer), [HOLD]);
            assert_eq!(runner.git(&["ls-files", "docs"]).lines().count(), 1);
        }
    }
}

#[test]
fn a_filed_confirmation_survives_a_squash_and_brings_no_imported_decision() {
    let origin = project(Made::AsTrailer);
    let contributor = origin.sandbox.clone_of(&origin, "contributor", &[]);
    let id = contributor.decisions(&["list"])[0]["id"].as_str().unwrap().to_owned();
    contributor.git(&["switch", "-qc", "topic"]);
    contributor.replace(FILE, "minutes=10", "minutes=11");
    contributor.commit("Hold longer");
    contributor.sb(&["confirm", &id]);
    contributor.sb(&["finish"]);
    let no_ledger = runner(&origin, &contributor, "no-ledger", false);
    for command in [&["list"][..], &["log"], &["stale"], &["why", FILE], &["search", "stock"]] {
        assert_eq!(no_ledger.titles(command), NONE, "{command:?}");
    }
    assert_eq!(strict_review(&no_ledger), 0);
    no_ledger.sb(&["finish", "--check"]);

    let maintainer = runner(&origin, &contributor, "maintainer", true);
    maintainer.git(&["reset", "-q", "--soft", "origin/main"]);
    maintainer.commit("Hold longer (#1)");
    assert_eq!(maintainer.titles(&["stale"]), NONE);
    assert_eq!(maintainer.titles(&["list"]), [HOLD]);
    maintainer.replace(FILE, "minutes=11", "minutes=12");
    let again = maintainer.commit("Longer still");
    assert_eq!(maintainer.decisions(&["stale"])[0]["changed_by"], again);
}

const ADR: &str = "docs/adr/0001-hold.md";

/// Commits and imports the decision on holding stock, as a trailer or as an ADR.
fn import_hold(repo: &Repo, is_adr: bool) -> String {
    repo.replace(FILE, "# stock\n", &format!("# stock\n{HOLD_CODE}"));
    if is_adr {
        let decision = format!("`{FILE}` lets go of stock, or shelves would empty.");
        repo.write(
            ADR,
            format!("# {HOLD}\n\n## Status\n\nAccepted\n\n## Decision\n\n{decision}\n"),
        );
        repo.commit("Hold stock");
        repo.sb(&["import", "docs/adr"]);
    } else {
        repo.commit(&format!("{HOLD}\n\nRejected: for ever | shelves would empty"));
        repo.sb(&["import", "--commits"]);
    }
    repo.decisions(&["list"])[0]["id"].as_str().unwrap().to_owned()
}

/// The project, a contributor on a new branch, and the id of the project's imported decision.
fn fork_with_import(is_adr: bool) -> (Repo, Repo, String) {
    let (origin, repo) = with_remote();
    let id = import_hold(&repo, is_adr);
    repo.git(&["push", "-q", "origin", "main"]);
    let contributor = origin.sandbox.clone_of(&origin, "contributor", &[]);
    contributor.git(&["switch", "-qc", "topic"]);
    (origin, contributor, id)
}

/// Commits some work, finishes, and gives what a runner then has.
fn finished(origin: &Repo, contributor: &Repo, name: &str) -> Repo {
    contributor.write("notes.txt", name);
    contributor.commit(name);
    contributor.refused(&["finish", "--check"]);
    contributor.sb(&["finish"]);
    contributor.sb(&["finish", "--check"]);
    let runner = runner(origin, contributor, name, true);
    runner.sb(&["finish", "--check", "--base", "origin/main"]);
    runner
}

#[test]
fn a_contributors_rewording_of_an_imported_decision_arrives_and_can_be_reverted() {
    for is_adr in [false, true] {
        let (origin, contributor, id) = fork_with_import(is_adr);
        contributor.sb(&["edit", &id, "--title", "First"]);
        let first = finished(&origin, &contributor, "first");
        assert_eq!(first.titles(&["why", FILE]), ["First"]);
        assert_eq!(first.titles(&["why", FILE, "--rev", "origin/main"]), [HOLD]);
        assert!(first.sb(&["review", "origin/main..HEAD"]).contains("First"));
        let first_edit = contributor.git(&["rev-parse", "HEAD~"]);

        contributor.sb(&["edit", &id, "--title", "Second"]);
        assert_eq!(finished(&origin, &contributor, "second").titles(&["list"]), ["Second"]);
        assert_eq!(contributor.git(&["ls-files", "docs/snowball"]).lines().count(), 1);
        assert_eq!(runner(&origin, &contributor, "bare", false).titles(&["list"]), NONE);

        contributor.git(&["revert", "--no-edit", "HEAD~", &first_edit]);
        assert_eq!(finished(&origin, &contributor, "reverted").titles(&["list"]), [HOLD]);
    }
}

#[test]
fn a_contributors_retirement_or_supersession_of_an_imported_decision_arrives() {
    for (is_adr, retires) in [(false, false), (false, true), (true, false), (true, true)] {
        let (origin, contributor, id) = fork_with_import(is_adr);
        let (status, in_force) = if retires {
            contributor.sb(&["retire", &id, "--why", "Nobody waits."]);
            ("retired", vec![])
        } else {
            contributor.record("Sell at once", &["--supersedes", &id]);
            ("superseded", vec!["Sell at once"])
        };
        let runner = finished(&origin, &contributor, "runner");
        assert_eq!(runner.titles(&["list"]), in_force);
        assert_eq!(runner.decisions(&["show", &id])[0]["status"], status);
    }
}

#[test]
fn a_decision_that_a_contributor_imports_and_rewords_arrives_in_the_new_words() {
    for is_adr in [false, true] {
        let (origin, _maintainer) = with_remote();
        let contributor = origin.sandbox.clone_of(&origin, "contributor", &[]);
        contributor.git(&["switch", "-qc", "topic"]);
        let id = import_hold(&contributor, is_adr);
        contributor.sb(&["edit", &id, "--title", "Draft"]);
        contributor.sb(&["edit", &id, "--title", "Final"]);
        let runner = finished(&origin, &contributor, "runner");
        assert_eq!(runner.titles(&["why", FILE]), ["Final"]);
        runner.sb(&["import", if is_adr { "docs/adr" } else { "--commits" }]);
        assert_eq!(runner.titles(&["list"]), ["Final"]);
    }
}

#[test]
fn a_change_to_an_adrs_file_overtakes_a_filed_rewording() {
    let (origin, contributor, id) = fork_with_import(true);
    contributor.sb(&["edit", &id, "--title", "Reworded"]);
    finished(&origin, &contributor, "reworded");
    contributor.replace(ADR, HOLD, "Hold stock briefly");
    contributor.commit("Retitle the ADR");
    contributor.sb(&["finish", "--check"]);
    let runner = runner(&origin, &contributor, "retitled", true);
    runner.sb(&["import", "docs/adr"]);
    for repo in [&runner, &contributor] {
        assert_eq!(repo.titles(&["list"]), ["Hold stock briefly"]);
    }
}

#[test]
fn a_contributors_change_to_an_adrs_file_counts_in_a_review_with_no_setup() {
    for is_deleted in [false, true] {
        let origin = project(Made::AsAdr);
        let contributor = origin.sandbox.plain_clone(&origin, "contributor", &[]);
        contributor.git(&["switch", "-qc", "topic"]);
        contributor.replace(FILE, HOLD_LINE, "minutes=5");
        contributor.commit("Hold stock for less long");
        assert_eq!(strict_review(&runner(&origin, &contributor, "before", true)), 1);

        if is_deleted {
            contributor.git(&["rm", "-q", "adr/0001-hold.md"]);
        } else {
            contributor.replace("adr/0001-hold.md", "Accepted", "Deprecated");
        }
        contributor.commit("Give up the ten minutes");
        let after = runner(&origin, &contributor, "after", true);
        assert_eq!(strict_review(&after), 0);
        assert_eq!(after.titles(&["list"]), NONE);
    }
}
