//! Cases in which a decision could land on code, or count on a branch, that is not its own.

use crate::project::*;

#[test]
fn a_licence_header_is_no_evidence() {
    let repo = started();
    let header: String = (0..10)
        .map(|n| format!("# Clause {n} of a licence that every file of the project repeats.\n"))
        .collect();
    repo.git(&["switch", "-qc", "holds"]);
    repo.write("holds/__init__.py", format!("{header}{HOLD_CODE}"));
    repo.record("Unmerged", &[]);
    repo.commit("Add holds");
    repo.git(&["switch", "-q", "main"]);
    repo.write("money/__init__.py", format!("{header}{ROUNDING_CODE}"));
    repo.commit("Add money");
    assert_eq!(repo.titles(&["log"]), NONE);
}

#[test]
fn a_retirement_does_not_ride_on_a_shared_line() {
    let repo = started();
    let id = write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&["switch", "-qc", "experiment"]);
    repo.sb(&["retire", &id, "--why", "Trying without."]);
    repo.write("VERSION", "version = 2.0.0\n");
    repo.commit("Bump");
    repo.git(&["switch", "-q", "main"]);
    repo.write("VERSION", "version = 2.0.0\n");
    repo.write("holds.py", HOLD_CODE);
    repo.commit("Release");
    assert_eq!(repo.titles(&["why", FILE]), [ROUNDING]);
}

#[test]
fn finishing_an_empty_branch_changes_nothing_on_main() {
    let repo = started();
    let id = write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&["switch", "-qc", "tidy"]);
    repo.sb(&["retire", &id, "--why", "Over."]);
    repo.sb(&["finish"]);
    assert_eq!(repo.titles(&["why", FILE]), NONE);
    assert_eq!(repo.titles(&["why", FILE, "--rev", "main"]), [ROUNDING]);
}

#[test]
fn a_record_without_a_place_waits_out_a_stash_a_revert_and_another_worktree() {
    for interruption in [
        "git stash -qu && echo 'an urgent fix' > fix.txt && git add -A && git commit -qm Fix && git stash pop -q",
        "git revert --no-edit HEAD",
        "git worktree add -q ../side -b side && cd ../side && echo 'an urgent fix' > fix.txt && git add -A && git commit -qm Fix",
    ] {
        let repo = started();
        repo.write("earlier.txt", "earlier work\n");
        repo.commit("Earlier");
        repo.write("holds.py", HOLD_CODE);
        repo.record(HOLD, &[]);
        repo.ok(&["sh", "-c", interruption], "");
        repo.commit("Add holds");
        assert_eq!(repo.titles(&["why", "holds.py:2"]), [HOLD], "{interruption}");
    }
}

#[test]
fn discarded_code_gives_its_decision_to_nothing_in_its_place() {
    let repo = started();
    write_rounding(&repo);
    repo.write(FILE, BASE.replace("# pricing\n", &format!("# pricing\n{HOLD_CODE}")));
    repo.commit("Something else");
    assert_eq!(
        (repo.note("HEAD"), repo.titles(&["status"])),
        (String::new(), vec![ROUNDING.to_owned()])
    );
}

#[test]
fn a_reverted_edit_or_deletion_is_not_recalled() {
    for (old, new) in [("copies=2", "copies=3"), ("    till.print_summary(copies=2)\n", "")] {
        let repo = started();
        repo.replace(FILE, old, new);
        repo.record("Paper", &[]);
        repo.commit("Change the printing");
        for expected in [0, 1] {
            repo.git(&["revert", "--no-edit", "HEAD"]);
            assert_eq!(repo.titles(&["why", FILE]).len(), expected, "{new:?}");
        }
    }
}

#[test]
fn a_correction_moves_every_wording_to_the_right_lines() {
    let repo = started();
    repo.write("money.py", ROUNDING_CODE);
    let id = repo.record("Hold", &[]);
    repo.commit("Add money");
    repo.write("holds.py", HOLD_CODE);
    repo.commit("Add holds");
    repo.sb(&["edit", &id, "--title", HOLD]);
    repo.sb(&["attach", &id, "HEAD"]);
    repo.sb(&["detach", &id, "HEAD~"]);
    for _ in 0..2 {
        assert_eq!(
            (repo.titles(&["why", "money.py"]).len(), repo.titles(&["why", "holds.py"])),
            (0, vec![HOLD.to_owned()])
        );
        repo.ok(
            &[
                "sh",
                "-c",
                "git reset -q --soft $(git rev-list --max-parents=0 HEAD) && git commit -qm Both",
            ],
            "",
        );
    }
}

#[test]
fn lines_put_back_under_a_new_decision_are_exact_for_both() {
    let repo = started();
    write_hold(&repo);
    repo.commit("Add reservations");
    repo.replace(FILE, HOLD_CODE, "");
    repo.write(FILE, format!("import clock\n{}", repo.read(FILE)));
    repo.record("No holds", &[]);
    repo.commit("Remove them");
    write_block(&repo, "stock", HOLD_CODE, "Holds after all", &[]);
    repo.commit("Put them back");
    let found = repo.decisions(&["why", &format!("{FILE}:{}", repo.line(FILE, HOLD_LINE))]);
    let mut states: Vec<_> = found
        .iter()
        .map(|one| format!("{} {}", one["title"], one["matches"][0]["state"]))
        .collect();
    states.sort();
    assert_eq!(states, [format!("\"{HOLD}\" \"exact\""), "\"Holds after all\" \"exact\"".into()]);
}

#[test]
fn a_header_added_to_many_files_has_not_moved_from_a_deleted_one() {
    let repo = started();
    let header = ROUNDING_CODE.replace('\n', "\n# ");
    repo.write("keeper.py", format!("{header}\nkept = 1\n"));
    repo.commit("Add a file with the header");
    repo.write("gone.py", format!("{header}\n{HOLD_CODE}"));
    repo.record("Gone", &[]);
    repo.commit("Add another");
    repo.git(&["rm", "-q", "gone.py"]);
    for number in 0..4 {
        repo.write("README.md", format!("Edit {number}\n"));
        repo.commit("Later");
    }
    repo.write(FILE, format!("{header}\n{BASE}"));
    repo.replace("keeper.py", "kept = 1", "kept = 2");
    repo.commit("Add the header everywhere");
    assert_eq!(repo.titles(&["why", FILE]), NONE);
}

#[test]
fn a_new_branch_takes_nothing_from_a_deleted_one_of_its_name() {
    for format in ["--quiet", "--ref-format=reftable"].into_iter().filter(|flag| git_can_init(flag))
    {
        let repo = plain(&[format]);
        repo.sb(&["init"]);
        repo.git(&["switch", "-qc", "fix"]);
        repo.record("Given up", &[]);
        repo.git(&["switch", "-q", "main"]);
        repo.git(&["branch", "-qD", "fix"]);
        repo.git(&["commit", "-q", "--allow-empty", "-m", "Time passes"]);
        repo.git(&["switch", "-qc", "fix"]);
        repo.record(HOLD, &[]);
        repo.git(&["tag", "fix"]);
        repo.write("holds.py", HOLD_CODE);
        repo.commit("Add holds");
        assert_eq!(repo.titles(&["why", "holds.py"]), [HOLD], "{format}");
        assert_eq!(repo.json(&["status"])["unplaced"][0]["title"], "Given up");
    }
}

#[test]
fn a_new_file_takes_nothing_from_a_deleted_one_of_its_name() {
    let repo = started();
    for name in ["reused.py", "rewritten.py"] {
        repo.write(name, ROUNDING_CODE.replace("basket", name));
        repo.record(name, &["--at", name]);
    }
    repo.commit("Add two");
    repo.git(&["rm", "-q", "reused.py"]);
    repo.commit("Drop one");
    repo.write("reused.py", HOLD_CODE);
    repo.write("rewritten.py", HOLD_CODE);
    repo.commit("Start over");
    assert_eq!(repo.titles(&["why", "reused.py"]), NONE);
    assert_eq!(repo.titles(&["why", "rewritten.py"]), ["rewritten.py"]);
    assert_eq!(repo.titles(&["why", "reused.py", "--rev", "HEAD~2"]), ["reused.py"]);
}

#[test]
fn a_decision_on_a_folder_follows_it_and_no_other() {
    let repo = started();
    repo.write("till/money.py", ROUNDING_CODE);
    repo.write("till/stock/holds.py", HOLD_CODE);
    repo.record("No network", &["--at", "till"]);
    repo.commit("Add the till");
    repo.write("till/money.py", format!("{ROUNDING_CODE}{BASE}"));
    repo.commit("Grow");
    repo.git(&["mv", "till", "src/checkout"]);
    repo.write("src/checkout/new.py", "receipts = []\n");
    repo.write("other/money.py", HOLD_CODE);
    let moved = repo.commit("Move the till");
    repo.write("till/other.py", BASE);
    repo.commit("Use the name again");
    assert_eq!(repo.titles(&["why", "src/checkout/new.py"]), ["No network"]);
    assert_eq!(
        repo.titles(&["why", "src/checkout/stock/holds.py", "--rev", &moved]),
        ["No network"]
    );
    assert_eq!(repo.titles(&["why", "other/money.py", "till/other.py", FILE]), NONE);
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    assert_eq!(repo.titles(&["why", "src/checkout/new.py"]), ["No network"]);
}

#[test]
fn a_folder_has_the_name_that_each_branch_gave_it() {
    let repo = started();
    repo.write("till/money.py", ROUNDING_CODE);
    repo.record("No network", &["--at", "till"]);
    repo.commit("Add the till");
    let branches = [("renamed", "checkout"), ("other", "register")];
    for (branch, folder) in branches {
        repo.git(&["switch", "-qc", branch, "main"]);
        repo.git(&["mv", "till", folder]);
        repo.commit("Move the till");
    }
    repo.git(&["switch", "-qc", "deleted", "main"]);
    repo.git(&["rm", "-rq", "till"]);
    repo.commit("Drop the till");
    repo.write("till/other.py", BASE);
    repo.commit("Use the name again");
    for (branch, folder) in [("main", "till")].into_iter().chain(branches).cycle().take(6) {
        repo.git(&["switch", "-q", branch]);
        assert_eq!(repo.titles(&["why", &format!("{folder}/money.py")]), ["No network"]);
        if branch == "other" {
            repo.git(&["switch", "-q", "deleted"]);
            assert_eq!(repo.titles(&["why", "till/other.py"]), NONE);
        }
    }
}

#[test]
fn what_became_of_a_folder_on_one_branch_says_nothing_of_another() {
    let repo = started();
    repo.write("till/money.py", ROUNDING_CODE);
    repo.record("No network", &["--at", "till"]);
    repo.commit("Add the till");
    repo.git(&["switch", "-qc", "renamed"]);
    repo.git(&["mv", "till", "checkout"]);
    repo.commit("Move the till");
    assert_eq!(repo.titles(&["why", "checkout/money.py"]), ["No network"]);
    repo.git(&["switch", "-qc", "replaced", "main"]);
    repo.git(&["rm", "-rq", "till"]);
    repo.commit("Drop the till");
    repo.write("checkout/money.py", BASE);
    repo.commit("Add something else");
    assert_eq!(repo.titles(&["why", "checkout/money.py"]), NONE);
    repo.git(&["switch", "-q", "renamed"]);
    repo.write("README.md", "More.\n");
    repo.commit("Go on");
    assert_eq!(repo.titles(&["why", "checkout/money.py"]), ["No network"]);
}

#[test]
fn a_line_is_followed_through_a_rename_that_edits_all_around_it() {
    let repo = started();
    write_block(&repo, "stock", "HOLD = timedelta(minutes=10)\n", HOLD, &[]);
    repo.commit("Add holds");
    for _rewrite in 0..3 {
        repo.git(&["commit", "-q", "--amend", "-m", &repo.git(&["rev-parse", "HEAD"])]);
    }
    repo.git(&["mv", FILE, "src/store.py"]);
    for (old, new) in [("reserved_count", "held"), ("close_day", "close"), ("copies=2", "")] {
        repo.replace("src/store.py", old, new);
    }
    repo.commit("Rename");
    assert_eq!(repo.why("src/store.py", HOLD_LINE), [HOLD]);
}

#[test]
fn empty_and_binary_files_are_no_sign_of_a_renamed_folder() {
    let repo = started();
    for (folder, image) in [("legacy", "a\0b"), ("billing", "a\0c")] {
        repo.run(&["git", "rm", "-rq", "legacy"], "");
        repo.write(format!("{folder}/__init__.py"), "");
        repo.write(format!("{folder}/logo.png"), image);
        repo.record(folder, &["--at", folder]);
        repo.commit("Replace");
    }
    assert_eq!(repo.titles(&["why", "billing/logo.png"]), ["billing"]);
}

#[test]
fn a_file_that_is_deleted_restored_and_edited_keeps_its_decision() {
    let repo = started();
    repo.write("logo.png", "a\0b");
    repo.record("A PNG", &["--at", "logo.png"]);
    repo.commit("Add the logo");
    repo.git(&["rm", "-q", "logo.png"]);
    repo.commit("Drop it");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.write("logo.png", "a\0c");
    repo.commit("Redraw it");
    assert_eq!(repo.titles(&["why", "logo.png"]), ["A PNG"]);
}

#[test]
fn a_branch_that_is_renamed_over_its_parent_keeps_the_pending_records() {
    let repo = started();
    repo.git(&["switch", "-qc", "fix"]);
    repo.record(HOLD, &[]);
    repo.git(&["switch", "-qc", "retry", "fix"]);
    repo.git(&["branch", "-M", "fix"]);
    repo.write("holds.py", HOLD_CODE);
    repo.commit("Add holds");
    assert_eq!(repo.titles(&["why", "holds.py"]), [HOLD]);
}

#[test]
fn a_move_that_one_branch_does_not_show_is_found_on_another() {
    let repo = started();
    repo.write("old.py", format!("{ROUNDING_CODE}{HOLD_CODE}"));
    repo.record(HOLD, &["--at", "old.py:5-8"]);
    repo.commit("Add holds");
    repo.git(&["switch", "-qc", "slow"]);
    repo.write("old.py", ROUNDING_CODE);
    for turn in 0..5 {
        repo.write("README.md", turn.to_string());
        repo.commit("Wait");
    }
    repo.write(FILE, format!("{BASE}{HOLD_CODE}"));
    repo.commit("Write holds again");
    assert_eq!(repo.why(FILE, HOLD_LINE), NONE);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "slow"]);
    repo.commit("Move holds");
    assert_eq!(repo.why(FILE, HOLD_LINE), [HOLD]);
}
