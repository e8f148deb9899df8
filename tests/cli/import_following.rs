//! Imported ADRs follow their files.

use serde_json::json;

use crate::project::*;
use crate::sandbox::Repo;

const FLOATS: &str = "doc/adr/0001-floats.md";
const CLOCK: &str = "doc/adr/0002-clock.md";

fn adr(title: &str) -> String {
    format!("# {title}\n\n## Status\n\nAccepted\n\n## Decision\n\n{title}, in `{FILE}`.\n")
}

fn import_floats(repo: &Repo) {
    repo.write(FLOATS, adr("Use floats"));
    repo.commit("Decide");
    repo.sb(&["import", "doc/adr"]);
}

fn in_force(repo: &Repo) -> Vec<String> {
    let mut titles = repo.titles(&["why", FILE]);
    titles.sort();
    titles
}

#[test]
fn a_new_file_an_edit_a_status_and_a_deletion_each_count_from_their_commit() {
    let repo = started();
    import_floats(&repo);
    // Without hooks, the next read finds them all.
    let unhooked = repo.with_env("GIT_CONFIG_PARAMETERS", "'core.hooksPath=nowhere'");
    repo.write(CLOCK, adr("Use UTC"));
    let added = unhooked.commit("Add");
    repo.write(FLOATS, adr("Use cents"));
    let edited = unhooked.commit("Edit");
    repo.replace(CLOCK, "Accepted", "Rejected");
    let rejected = unhooked.commit("Reject");
    repo.git(&["rm", "-q", FLOATS]);
    unhooked.commit("Delete");

    assert_eq!(in_force(&repo), NONE);
    for (commit, expected) in [
        (added, vec!["Use UTC", "Use floats"]),
        (edited, vec!["Use UTC", "Use cents"]),
        (rejected, vec!["Use cents"]),
    ] {
        let mut titles = repo.titles(&["why", FILE, "--rev", &commit]);
        titles.sort();
        assert_eq!(titles, expected);
    }
    assert_eq!(repo.json(&["import", "doc/adr"])["added"], 0);
}

#[test]
fn a_deleted_adr_that_is_put_back_holds_again() {
    let repo = started();
    import_floats(&repo);
    repo.git(&["rm", "-q", FLOATS]);
    repo.commit("Delete");
    assert_eq!(in_force(&repo), NONE);
    repo.write(FLOATS, adr("Use floats"));
    repo.commit("Put it back");
    assert_eq!(in_force(&repo), ["Use floats"]);
    assert_eq!(repo.json(&["import", "doc/adr"])["added"], 0);
}

#[test]
fn an_edit_on_a_branch_counts_there_and_older_text_never_returns() {
    let repo = started();
    repo.write(FLOATS, adr("Use doubles"));
    let old = repo.commit("Draft");
    import_floats(&repo);
    repo.git(&["switch", "-q", "-c", "side", &old]);
    repo.write(CLOCK, adr("Use UTC"));
    repo.commit("Add");
    assert_eq!(in_force(&repo), ["Use UTC", "Use floats"]);
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(in_force(&repo), ["Use floats"]);
    repo.git(&["merge", "-q", "--no-edit", "side"]);
    assert_eq!(in_force(&repo), ["Use UTC", "Use floats"]);
}

#[test]
fn amends_rebases_and_squashes_leave_one_record() {
    let repo = started();
    import_floats(&repo);
    repo.git(&["switch", "-q", "-c", "side"]);
    repo.write(FLOATS, adr("Use cents"));
    repo.write(CLOCK, adr("Use UTC"));
    repo.commit("Rethink");
    assert_eq!(in_force(&repo), ["Use UTC", "Use cents"]);
    repo.write(FLOATS, adr("Use decimals"));
    repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_eq!(in_force(&repo), ["Use UTC", "Use decimals"]);
    repo.git(&["rebase", "-q", "--force-rebase", "main"]);
    assert_eq!(in_force(&repo), ["Use UTC", "Use decimals"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "side"]);
    repo.commit("Rethink (#1)");
    assert_eq!(in_force(&repo), ["Use UTC", "Use decimals"]);
}

#[test]
fn the_same_edit_counts_on_each_branch_that_makes_it() {
    let repo = started();
    import_floats(&repo);
    for branch in ["one", "other"] {
        repo.git(&["switch", "-q", "-c", branch, "main"]);
        repo.replace(FLOATS, "Accepted", "Rejected");
        repo.write(format!("{branch}.py"), ROUNDING_CODE.replace(' ', branch));
        repo.commit(branch);
        assert_eq!(in_force(&repo), NONE, "{branch}");
    }
}

#[test]
fn a_moved_folder_is_followed_to_its_new_place() {
    let repo = started();
    import_floats(&repo);
    repo.git(&["mv", "doc/adr", "decisions"]);
    repo.commit("Move");
    repo.write("decisions/0002-clock.md", adr("Use UTC"));
    repo.commit("Add");
    assert_eq!(in_force(&repo), ["Use UTC", "Use floats"]);
}

#[test]
fn an_entry_that_is_renamed_or_cut_from_its_file_is_followed() {
    let repo = started();
    let entry =
        |number, title| format!("## ADR-{number}: {title}\n\nDecision: {title}, in `{FILE}`.\n\n");
    let log =
        |entries: &[String]| repo.write("DECISIONS.md", format!("# Log\n\n{}", entries.concat()));
    log(&[entry(1, "Use floats"), entry(2, "Use UTC"), entry(3, "Queue sales")]);
    repo.commit("Decide");
    repo.sb(&["import", "DECISIONS.md"]);
    log(&[entry(1, "Use cents"), entry(3, "Queue sales")]);
    repo.commit("Rethink");
    assert_eq!(in_force(&repo), ["Queue sales", "Use cents"]);
    let ended = repo.decisions(&["log"]).into_iter().filter(|it| it["status"] == "retired");
    assert_eq!(Vec::from_iter(ended.map(|it| it["title"].clone())), [json!("Use UTC")]);
}

#[test]
fn a_teammates_clone_follows_without_importing() {
    let (origin, repo) = with_remote();
    import_floats(&repo);
    repo.git(&["push", "-q"]);
    let teammate = repo.sandbox.clone_of(&origin, "teammate", &[]);
    teammate.write(CLOCK, adr("Use UTC"));
    teammate.commit("Add");
    assert_eq!(in_force(&teammate), ["Use UTC", "Use floats"]);
}
