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
