//! What a user meets from day to day: first steps, reverts, a second `finish`, a narrow terminal.

use serde_json::Value;

use crate::project::*;
use crate::sandbox::Repo;

fn rates(lines: usize) -> String {
    (1..=lines).map(|n| format!("rate_{n} = look_up(settings, {n})\n")).collect()
}

fn changed_by(repo: &Repo, flags: &[&str], title: &str) -> Value {
    let stale = repo.decisions(&[&["stale"], flags].concat());
    stale.iter().find(|it| it["title"] == title).expect("it is stale")["changed_by"].clone()
}

#[track_caller]
fn fits_80_columns(said: &str) {
    assert!(said.lines().all(|line| line.chars().count() <= 80), "{said}");
}

#[test]
fn reverting_a_successor_leaves_the_old_decision_unchanged() {
    for edit in ["minutes=20", "minutes=10)\n    audit.note(item, customer, reason=HELD"] {
        let repo = started();
        let id = write_hold(&repo);
        repo.commit("Add holds");
        repo.replace(FILE, HOLD_LINE, edit);
        repo.record("Hold another way", &["--supersedes", &id]);
        repo.commit("Change holds");
        repo.git(&["revert", "--no-edit", "HEAD"]);
        assert_eq!(repo.why(FILE, HOLD_LINE), [HOLD]);
        assert_eq!(repo.titles(&["stale"]), NONE, "{edit}");
    }
}

#[test]
fn stale_names_the_commit_that_wrote_a_broad_decisions_lines_again() {
    let repo = started();
    let code = rates(50);
    repo.replace(FILE, "# stock\n", &format!("# stock\n{code}"));
    repo.record("Keep the rates in code", &[]);
    repo.commit("Add rates");
    repo.replace(FILE, &code, "");
    repo.commit("Lose them by mistake");
    repo.replace(FILE, "# stock\n", &format!("# stock\n{code}"));
    repo.replace(FILE, "copies=2", "copies=3");
    repo.record("Put rates back", &[]);
    let restored = repo.commit("Restore them");
    assert_eq!(changed_by(&repo, &["--all"], "Keep the rates in code"), restored);
}

#[test]
fn stale_names_the_commit_that_deleted_a_line_of_a_broad_decision() {
    let repo = started();
    repo.write("rates.py", rates(100));
    repo.record("Keep the rates in code", &[]);
    repo.commit("Add rates");
    repo.replace("rates.py", "rate_1 = look_up(settings, 1)\n", "");
    let deleted = repo.commit("Drop a rate");
    repo.replace("rates.py", ", 70)", ", 7000)");
    repo.commit("Change another");
    assert_eq!(changed_by(&repo, &["--all"], "Keep the rates in code"), deleted);
}

#[test]
fn the_walk_through_stale_decisions_shows_each_changed_place() {
    let repo = started();
    repo.write("rates.py", rates(20));
    repo.record("Keep the rates in code", &[]);
    repo.commit("Add rates");
    repo.replace("rates.py", ", 3)", ", 300)");
    repo.replace("rates.py", ", 15)", ", 1500)");
    if cfg!(target_os = "linux") {
        let said = repo.ok(&["script", "-qec", "git snowball stale", "/dev/null"], "y\nq\n");
        assert!(said.contains(", 300)") && said.contains(", 1500)"), "{said}");
    }
}

#[test]
fn a_second_finish_amends_a_commit_that_has_records_and_keeps_them() {
    for hooks in [".git/hooks", "nowhere"] {
        let repo = started();
        let rounding = write_rounding(&repo);
        let hold = write_hold(&repo);
        repo.commit("Add both");
        repo.git(&["switch", "-qc", "topic"]);
        repo.replace(FILE, HOLD_LINE, "minutes=10 + grace");
        repo.write("grace.py", "grace = minutes_of_grace(settings)\n");
        repo.record("Allow some grace", &["--at", "grace.py:1"]);
        repo.commit("Add grace");
        repo.sb(&["finish"]);
        repo.git(&["config", "core.hooksPath", hooks]);
        repo.sb(&["confirm", &hold, "--commit", "HEAD"]);
        repo.sb(&["retire", &rounding, "--why", "The bank changed."]);
        repo.record("An afterthought", &[]);
        assert!(repo.sb(&["finish"]).contains("Amended"));
        assert_eq!(repo.git(&["rev-list", "--count", "main.."]), "2");
        repo.sb(&["finish", "--check"]);
        repo.sb(&["review", "--strict"]);

        // The ledger has them on the new commit, without the help of the files.
        let head = repo.git(&["rev-parse", "HEAD"]);
        assert_eq!(repo.sb(&["export"]).matches(&format!("\"commit\":\"{head}")).count(), 3);
        assert_eq!(repo.titles(&["list"]), ["Allow some grace", "An afterthought", HOLD]);
    }
}

#[test]
fn a_second_finish_leaves_no_empty_commit() {
    let repo = started();
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("README.md", "A small shop.\n");
    let kept = repo.commit("Describe");
    write_hold(&repo);
    repo.commit("Add holds");
    repo.sb(&["finish"]);
    repo.git(&["rebase", "-q", "--onto", "HEAD~2", "HEAD~"]);
    assert!(repo.sb(&["finish"]).contains("Removed the last finish's commit"));
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), kept);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_clone_with_only_the_files_is_told_that_there_may_be_more() {
    let (origin, repo) = with_remote();
    feature(&repo);
    repo.sb(&["finish"]);
    repo.git(&["push", "-q", "origin", "feature:main"]);
    let clone = repo.sandbox.plain_clone(&origin, "clone", &[]);
    let remarks = |command| clone.run(&["git", "snowball", command], "").stderr;
    assert!(
        remarks("list").contains("snowball sync") && remarks("status").contains("snowball sync")
    );
    clone.sb(&["init"]);
    assert_eq!(remarks("list") + &remarks("status"), "");

    let fork = repo.sandbox.plain_clone(&origin, "fork.git", &["--bare"]);
    let said = repo.sandbox.plain_clone(&fork, "contributor", &[]).sb(&["init"]);
    assert!(said.contains("If it is a fork") && !said.contains("yet"), "{said}");
}

#[test]
fn status_tells_of_a_record_that_is_kept_private_though_it_has_a_file() {
    let (origin, repo) = with_remote();
    feature(&repo);
    repo.sb(&["finish"]);
    repo.git(&["switch", "-q", "main"]);
    let other = repo.sandbox.plain_clone(&origin, "other", &[]);
    let other = other.with_env("GIT_AUTHOR_EMAIL", "robin@example.com");
    other.git(&["fetch", "-q", &repo.url(), "feature"]);
    other.git(&["merge", "-q", "--squash", "FETCH_HEAD"]);
    other.commit("Take the patch");
    other.git(&["push", "-q"]);
    repo.git(&["pull", "-q"]);
    assert!(repo.sb(&["status"]).contains("stays private"));
}

#[test]
fn status_says_that_a_fetch_may_place_a_teammates_decision() {
    let (origin, repo) = with_remote();
    let teammate = repo.sandbox.clone_of(&origin, "teammate", &[]);
    feature(&teammate);
    teammate.git(&["push", "-q", "origin", "feature"]);
    repo.sb(&["sync"]);
    assert!(repo.sb(&["status"]).contains("`git fetch` places it"));
    repo.git(&["fetch", "-q"]);
    assert!(!repo.sb(&["status"]).contains("Unplaced"));
}

#[test]
fn trailers_are_offered_by_init_and_then_found_only_once() {
    let repo = plain(&[]);
    repo.write("a.py", rates(3));
    repo.commit("Keep tariffs in code\n\nRuled-out: a database | too slow");
    assert!(repo.sb(&["init"]).contains("`git snowball import --commits`"));
    assert_eq!(repo.sb(&["import", "--commits"]), "Imported 1 decision.");
    for question in [&["search", "tariffs"][..], &["recall", "--task", "tariffs"]] {
        assert_eq!(repo.sb(question).matches("Keep tariffs").count(), 1, "{question:?}");
    }
}

#[test]
fn a_search_gives_later_commits_a_line_each() {
    let repo = started();
    for number in 0..7 {
        repo.write("a.py", rates(number + 1));
        repo.commit(&format!("Add tariff {number}\n\nThe reason."));
    }
    for (flags, reasons) in [(&[][..], 4), (&["--oneline"], 0), (&["--full"], 7)] {
        let said = repo.sb(&[&["search", "tariff"], flags].concat());
        assert_eq!(said.matches("Add tariff").count(), 7, "{said}");
        assert_eq!(said.matches("The reason.").count(), reasons, "{said}");
    }
}

#[test]
fn log_takes_a_number_of_commits() {
    let repo = started();
    feature(&repo);
    repo.write("README.md", "No decision.\n");
    repo.commit("Describe");
    assert_eq!(repo.titles(&["log", "-n", "1"]), [HOLD]);
    assert_eq!(repo.titles(&["log", "-n", "1", "main..HEAD"]), [HOLD]);
}

#[test]
fn mistakes_lead_to_a_command_that_works() {
    let repo = started();
    let id = write_hold(&repo);
    assert!(repo.refused(&["why", &id[..8]]).contains(&format!("snowball show {}", &id[..8])));
    let said = repo.refused(&["wyh"]);
    assert!(said.contains("git snowball help") && !said.contains("--help"), "{said}");
    assert!(repo.sb(&["record", "No place"]).contains("your next commit"));
}

#[test]
fn long_lines_of_code_fit_the_terminal_and_no_change_is_cut() {
    let (_origin, repo) = with_remote();
    let repo = repo.with_env("COLUMNS", "80");
    let long = |last| format!("{0}0\n{0}{last}\n", "total = total + ".repeat(9));
    repo.write("a.py", long("ONE"));
    let id = repo.record("Add them up", &[]);
    repo.commit("Add");
    repo.write("a.py", long("TWO"));
    repo.commit("Change");
    let review = repo.sb(&["review", "HEAD"]);
    fits_80_columns(&review);
    assert!(review.contains("+ TWO") && review.contains("a.py:2\n"), "{review}");
    fits_80_columns(&repo.sb(&["blame", "a.py"]));
    assert!(repo.sb(&["blame", "a.py", "--full"]).contains("TWO"));
    repo.git(&["push", "-q"]);
    fits_80_columns(&repo.sb(&["forget", &id, "--yes"]));
}

#[test]
fn wrapping_keeps_a_path_whole_and_joins_a_line_that_starts_with_a_number() {
    let repo = started().with_env("COLUMNS", "60");
    let path = format!("{}rates.py", "folder/".repeat(9));
    repo.write(&path, rates(1));
    let why = "The whole of the cost of a call went down from some 528 ms to\n399 ms.";
    let id = repo.record("Cache", &["--why", why, "--at", &path]);
    let said = repo.sb(&["show", &id]);
    assert!(said.contains(&path) && said.contains("to 399 ms."), "{said}");
}

#[test]
fn a_commit_tells_only_what_it_did_to_the_adrs() {
    let adr = |title: &str| format!("# {title}\n\n## Decision\n\n{title}.\n");
    let repo = started();
    repo.write("doc/adr/0001-money.md", adr("Use floats"));
    repo.commit("Decide");
    repo.sb(&["import", "doc/adr"]);
    repo.write("doc/adr/0001-money.md", adr("Use cents"));
    let said = repo.run(&["git", "commit", "-qam", "Decide again"], "").stderr;
    assert!(said.contains("their files: 1 updated\n"), "{said}");
}

#[test]
fn gone_code_is_blamed_on_its_removal_and_not_on_an_edit_before_that() {
    let repo = started();
    let at = format!("{FILE}:{}", repo.line(FILE, "copies=2"));
    repo.record("Print two copies", &["--at", &at, "--commit", "HEAD"]);
    for (old, new) in [("copies=2", "copies=3"), ("copies=3", "copies=4")] {
        repo.replace(FILE, old, new);
        repo.commit("Print more");
    }
    repo.replace(FILE, "    till.print_summary(copies=4)\n", "");
    let removed = repo.commit("Print nothing");
    assert_eq!(changed_by(&repo, &[], "Print two copies"), removed);
}

#[test]
fn a_rewording_on_a_branch_is_shown_by_status_and_review() {
    let repo = started();
    let id = write_hold(&repo);
    repo.commit("Add holds");
    repo.git(&["switch", "-qc", "topic"]);
    repo.sb(&["edit", &id, "--why", "Tills are slow."]);
    assert!(repo.sb(&["status"]).contains(&format!("a new wording of {}", &id[..8])));
    repo.write("README.md", "A slow shop.\n");
    repo.commit("Describe");
    for format in ["text", "markdown", "html"] {
        assert!(repo.sb(&["review", "--format", format]).contains("Tills are slow."), "{format}");
    }
}

#[test]
fn a_decision_on_the_whole_file_takes_one_line_beside_a_lines_own() {
    let repo = started();
    repo.record("Keep one module", &["--why", "It is small.", "--at", FILE, "--commit", "HEAD"]);
    write_hold(&repo);
    repo.commit("Add holds");
    let why = |needle| repo.sb(&["why", &format!("{FILE}:{}", repo.line(FILE, needle))]);
    let said = why(HOLD_LINE);
    assert!(said.contains("Keep one module (whole file)") && !said.contains("small"), "{said}");
    assert!(why(PLAIN_LINE).contains("It is small."));

    // The story of the line comes before the file's decisions, though its code is gone.
    let line = format!("{FILE}:{}", repo.line(FILE, "# stock"));
    repo.replace(FILE, HOLD_CODE, "");
    let said = repo.sb(&["why", &line, "--all"]);
    assert!(said.contains("Checkout rarely") && !said.contains("small"), "{said}");
}

#[test]
fn the_summary_is_cut_between_words_and_fits_the_terminal() {
    let repo = started().with_env("COLUMNS", "80");
    for title in ["One `tick", "Another `tick"] {
        let why = "considerations ".repeat(20);
        repo.record(title, &["--why", &why, "--rejected", "a: b", "--commit", "HEAD"]);
    }
    let said = repo.sb(&["summary"]);
    fits_80_columns(&said);
    assert!(said.contains("considerations…") && !said.contains("…."), "{said}");
}

#[test]
fn stale_names_a_decisions_own_commit_if_an_edit_was_folded_into_it() {
    let repo = started();
    write_hold(&repo);
    repo.commit("Add holds");
    repo.replace(FILE, HOLD_LINE, "minutes=20");
    repo.git(&["commit", "-qa", "--amend", "--no-edit"]);
    assert_eq!(changed_by(&repo, &[], HOLD), repo.git(&["rev-parse", "HEAD"]));
}

#[test]
fn no_command_to_be_copied_is_broken_over_two_lines() {
    let repo = started();
    for (_, commands) in git_snowball::cli::help::GROUPS {
        for command in commands {
            let help = repo.with_env("COLUMNS", "400").sb(&["help", command]);
            let examples = help.lines().skip_while(|line| !line.starts_with("Example"));
            examples.for_each(fits_80_columns);
        }
    }
    let id = repo.record("Misplaced", &["--commit", "HEAD"]);
    let said = repo.with_env("COLUMNS", "80").sb(&["detach", &id, "HEAD"]);
    assert!(said.contains(&format!("git snowball attach {} REV", &id[..8])), "{said}");
}

#[test]
fn finish_takes_confirmations_of_committed_code_and_no_others() {
    let repo = started();
    repo.write("rates.py", rates(9));
    let id = repo.record("Keep the rates in code", &[]);
    repo.commit("Add rates");
    let hold = write_hold(&repo);
    repo.commit("Add holds");
    repo.replace("rates.py", ", 3)", ", 300)");
    repo.commit("Change a rate");
    repo.git(&["switch", "-qc", "tidy"]);
    repo.replace(FILE, HOLD_LINE, "minutes=20");
    repo.sb(&["confirm", &id, &hold]);
    repo.sb(&["finish"]);
    assert_eq!(repo.titles(&["status"]), [HOLD]);
    assert_eq!(repo.titles(&["stale"]), NONE);
    assert_eq!(repo.why("rates.py", ", 9)"), ["Keep the rates in code"]);
    let review = repo.sb(&["review"]);
    assert!(review.contains("Keep the rates") && !review.contains("look_up"), "{review}");
    repo.git(&["checkout", "-qf", "main"]);
    assert_eq!(repo.titles(&["stale"]), ["Keep the rates in code"]);
}

#[test]
fn a_line_beside_a_deletion_is_not_said_to_be_edited() {
    let repo = started();
    write_hold(&repo);
    repo.commit("Add holds");
    repo.replace(FILE, "    return Reservation(item, expires)\n", "");
    repo.commit("Return nothing");
    let place = format!("next to {FILE}:{}", repo.line(FILE, "holds.insert"));
    for command in [&["stale"][..], &["why", FILE]] {
        assert!(repo.sb(command).contains(&place), "{command:?}");
    }
}

#[test]
fn many_places_and_long_ids_are_shortened() {
    let repo = started();
    let base = repo.git(&["rev-parse", "HEAD"]);
    repo.write("rates.py", rates(9));
    let places = [1, 3, 5, 7, 9].map(|line| format!("--at=rates.py:{line}"));
    repo.record("Keep the odd rates", &places.each_ref().map(String::as_str));
    assert!(repo.sb(&["status"]).contains("rates.py:5 and 2 more places"));
    repo.commit("Add rates");
    let said = repo.sb(&["review", &format!("{base}..HEAD")]);
    assert!(said.starts_with(&format!("Review of {}..HEAD:", &base[..10])), "{said}");
}

#[test]
fn a_warning_names_an_edit_that_came_before_a_rename() {
    let repo = started();
    repo.write("rates.py", rates(100));
    repo.record("Keep the rates in code", &[]);
    repo.commit("Add rates");
    repo.replace("rates.py", ", 70)", ", 7000)");
    let edit = repo.commit("Change a rate");
    repo.git(&["mv", "rates.py", "tariffs.py"]);
    repo.commit("Rename");
    let said = repo.sb(&["why", "tariffs.py:70"]);
    assert!(said.contains(&format!("was edited by Test in commit {}", &edit[..10])), "{said}");
}

#[test]
fn a_count_from_before_an_import_is_not_given() {
    let repo = started();
    repo.sb(&["stale"]);
    let rule = |n| format!("{{\"title\": \"Rule {n}\", \"commit\": \"HEAD\"}}\n");
    repo.ok(&["git", "snowball", "import", "-"], &(0..201).map(rule).collect::<String>());
    assert!(repo.sb(&["status"]).contains("not counted yet"));
}

#[test]
fn status_says_that_a_shallow_clone_may_lack_a_decisions_commit() {
    let (origin, repo) = with_remote();
    write_hold(&repo);
    repo.commit("Add holds");
    repo.replace(FILE, HOLD_CODE, "");
    repo.commit("Drop holds");
    repo.git(&["push", "-q"]);
    let shallow = repo.sandbox.clone_of(&origin, "shallow", &["--depth=1"]);
    assert!(shallow.sb(&["status"]).contains("`git fetch --unshallow`"));
    shallow.git(&["fetch", "-q", "--unshallow"]);
    assert!(!shallow.sb(&["status"]).contains("Unplaced"));
}

#[test]
fn pointing_at_a_blank_line_is_remarked_on() {
    let repo = started();
    let remarks = |line| {
        repo.run(&["git", "snowball", "record", "A choice", "--at", &format!("{FILE}:{line}")], "")
            .stderr
    };
    assert!(remarks("2").contains("is blank, so it stands for the whole file"));
    assert_eq!(remarks("2-4"), "");
}

#[test]
fn a_long_path_gets_fewer_ranges() {
    let repo = started().with_env("COLUMNS", "80");
    let path = format!("{}rates.py", "folder/".repeat(8));
    repo.write(&path, rates(200));
    let places = [110, 120, 130, 140].map(|line| format!("--at={path}:{line}"));
    repo.record("Keep some rates", &places.each_ref().map(String::as_str));
    fits_80_columns(&repo.sb(&["why", &path]));
}

#[test]
fn names_come_from_where_git_takes_them() {
    let repo = started();
    let authors = |repo: &Repo, title: &str| {
        let id = repo.record(title, &["--commit", "HEAD"]);
        let ours = repo.decisions(&["show", &id])[0]["author"].as_str().unwrap().to_owned();
        let gits = repo.git(&["var", "GIT_AUTHOR_IDENT"]);
        assert!(gits.starts_with(&format!("{ours} <")), "{ours} is not {gits}");
        let committer = repo.git(&["log", "-1", "--format=%cn <%ce>", "refs/snowball/decisions"]);
        assert!(repo.git(&["var", "GIT_COMMITTER_IDENT"]).starts_with(&committer), "{committer}");
    };
    authors(&repo, "By the user");
    repo.git(&["config", "author.name", "Robin <R> Ash"]);
    repo.git(&["config", "committer.email", "ci@example.com"]);
    authors(&repo, "By the role");
    let robot = repo.with_env("GIT_AUTHOR_NAME", "Sam").with_env("GIT_COMMITTER_NAME", "Robot");
    authors(&robot, "By the environment");
}
