//! Looking over what was captured, at `finish`.

use super::{Claude, quiet};
use crate::project::NONE;
use crate::sandbox::Repo;

/// A branch with three records that an agent made, each on its own line of `till.py`.
fn captured() -> (Repo, [String; 3]) {
    let repo = quiet();
    repo.git(&["switch", "-qc", "feature"]);
    repo.write("till.py", "DRAWER_COUNT = 2\nFLOAT_CENTS = 5000\nCLOSES_AT_HOUR = 18\n");
    let agent = repo.with_env("CLAUDECODE", "1");
    let ids = [("Drawers", 1), ("Float", 2), ("Hours", 3)]
        .map(|(title, line)| agent.record(title, &["--at", &format!("till.py:{line}")]));
    repo.record("By a person", &["--at", "till.py"]);
    repo.commit("Add the till");
    (repo, ids)
}

fn filed(repo: &Repo) -> String {
    repo.git(&["grep", "-h", "^# ", "--", "docs/snowball/decisions"])
}

#[test]
fn a_kept_record_guards_its_lines_and_a_dropped_one_is_gone() {
    let (repo, [drawers, float, _]) = captured();
    let mut listed = repo.titles(&["finish", "--list"]);
    listed.sort();
    assert_eq!(listed, ["Drawers", "Float", "Hours"]);
    assert!(repo.refused(&["finish", "--keep", &float, "--drop", &float]).contains("twice"));

    let said = repo.sb(&["finish", "--keep", &drawers, "--drop", &float]);
    assert!(said.contains("not yet confirmed") && said.contains("Hours"), "{said}");
    assert!(filed(&repo).contains("Drawers") && !filed(&repo).contains("Float"));
    assert_eq!(repo.why("till.py", "FLOAT"), ["By a person"]);
    assert_eq!(repo.titles(&["finish", "--list"]), NONE);
    assert!(!repo.sb(&["status"]).contains("Float"));

    assert!(!Claude::new(&repo, "one").edit("till.py", "= 18", "= 19").refused);
    assert!(Claude::new(&repo, "two").edit("till.py", "= 2", "= 3").refused);
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_each_is_offered() {
    let (repo, _) = captured();
    let order = repo.titles(&["finish", "--list"]);
    let repo = repo.with_env("GIT_EDITOR", "sed -i 1s/^/Reworded:/");
    repo.ok(&["script", "-qec", "git snowball finish", "/dev/null"], "what\nd\nr\nk\n");
    let filed = filed(&repo);
    assert!(!filed.contains(&order[0]), "{filed}");
    assert!(
        filed.contains(&format!("Reworded:{}", order[1])) && filed.contains(&order[2]),
        "{filed}"
    );
    assert_eq!(repo.git(&["grep", "-l", "confirmed: true"]).lines().count(), 2);
}

#[test]
fn an_earlier_record_about_process_gets_no_file_and_no_place_in_the_summary() {
    let repo = quiet();
    repo.record(
        "Open a pull request",
        &["--tag", "process", "--rejected", "Merge: no", "--commit", "HEAD"],
    );
    repo.record("Keep cents", &["--rejected", "Floats: drift", "--commit", "HEAD"]);
    repo.sb(&["finish"]);
    let written = filed(&repo) + &repo.read(".snowball/adr.md");
    assert!(written.contains("Keep cents") && !written.contains("pull request"), "{written}");
}
