//! Record, commit, ask why, correct and look things up.

use serde_json::json;

use crate::project::*;
use crate::sandbox::Repo;

fn at(repo: &Repo, needle: &str) -> String {
    format!("{FILE}:{}", repo.line(FILE, needle))
}

fn states(repo: &Repo, target: &str) -> Vec<String> {
    let matches = repo.decisions(&["why", target])[0]["matches"].as_array().unwrap().clone();
    matches
        .iter()
        .map(|at| format!("{}-{} {}", at["start"], at["end"], at["state"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_decision_is_attached_noted_and_recalled() {
    let repo = started();
    let id = write_rounding(&repo);
    assert_eq!(repo.why(FILE, ROUNDING_LINE), [ROUNDING], "while pending");
    let said = repo.run(&["git", "commit", "-qam", "Add totals"], "").stderr;
    assert!(
        said.contains("attached \"Round half to even\"") && said.lines().count() == 1,
        "{said}"
    );
    let found = &repo.decisions(&["why", &at(&repo, ROUNDING_LINE)])[0];
    assert_eq!(
        (&found["id"], &found["status"], &found["author"]),
        (&json!(id), &json!("active"), &json!("Test"))
    );
    assert_eq!(
        found["rejected"],
        json!([{"option": "floating point", "reason": "it drifts by a cent"}])
    );
    assert_eq!(found["commits"], json!([repo.git(&["rev-parse", "HEAD"])]));
    assert_eq!(states(&repo, FILE), ["10-13 exact"]);
    assert!(repo.note("HEAD").contains(ROUNDING_WHY));
    assert_eq!(repo.titles(&["status"]), NONE);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.git(&["fsck", "--strict"]);
}

#[test]
fn why_shows_the_code_the_reason_and_what_has_changed() {
    let repo = started();
    feature(&repo);
    let shown = repo.sb(&["why", &at(&repo, ROUNDING_LINE)]);
    for part in [
        "12 │",
        ROUNDING_LINE,
        ROUNDING_WHY,
        "Rejected floating point: it drifts",
        "Test, 2",
        "unchanged",
    ] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    repo.replace(FILE, "\"0.01\"", "\"0.001\"");
    assert_eq!(
        states(&repo, &at(&repo, ROUNDING_LINE)),
        ["10-11 exact", "12-12 changed", "13-13 exact"]
    );
    assert!(
        repo.sb(&["why", &at(&repo, ROUNDING_LINE)])
            .contains("May be stale: src/shop.py:12 was edited")
    );
    let none = repo.sb(&["why", &at(&repo, PLAIN_LINE)]);
    assert!(none.contains("No decision") && none.contains("Start"), "{none}");
}

#[test]
fn the_first_commit_of_a_repository_takes_decisions() {
    let repo = crate::sandbox::Sandbox::default().repo("new", &[]);
    repo.sb(&["init"]);
    repo.write(FILE, BASE);
    write_rounding(&repo);
    repo.record("Python", &[]);
    repo.commit("Start");
    assert_eq!(repo.why(FILE, ROUNDING_LINE), ["Python", ROUNDING]);
}

#[test]
fn given_lines_come_before_inferred_lines_and_whole_files() {
    let repo = started();
    repo.record("File", &["--at", FILE]);
    repo.record("Folder", &["--at", "src", "--kind", "observation"]);
    repo.record("Inferred", &[]);
    write_rounding(&repo);
    repo.commit("Add totals");
    let order = repo.decisions(&["why", &at(&repo, ROUNDING_LINE), "--full"]);
    let order: Vec<_> = order.iter().map(|found| found["title"].as_str().unwrap()).collect();
    assert_eq!(order, [ROUNDING, "Inferred", "File", "Folder"]);
    assert_eq!(repo.why(FILE, PLAIN_LINE), ["File", "Folder"]);
    assert_eq!(repo.titles(&["why", "README.md"]), NONE);
    assert_eq!(repo.subfolder("src").titles(&["why", "."]).len(), 4);
}

#[test]
fn a_record_with_two_places_waits_for_the_second() {
    let repo = started();
    repo.write("a.py", ROUNDING_CODE);
    repo.write("b.py", HOLD_CODE);
    repo.record("Both", &["--at", "a.py:2-3", "--at", "b.py:2"]);
    repo.git(&["add", "a.py"]);
    repo.git(&["commit", "-qm", "First"]);
    assert_eq!(repo.titles(&["status"]), ["Both"]);
    repo.commit("Second");
    assert_eq!(repo.titles(&["status"]), NONE);
    assert_eq!(repo.decisions(&["why", "b.py:2"])[0]["commits"].as_array().unwrap().len(), 2);
    assert_eq!(repo.titles(&["why", "a.py:2"]), ["Both"]);
}

#[test]
fn a_line_edited_before_its_commit_keeps_its_decision() {
    let repo = started();
    repo.replace(FILE, "copies=2", "copies=3");
    repo.record("More copies", &["--at", &at(&repo, "copies=")]);
    repo.replace(FILE, "copies=3", "copies=4");
    repo.commit("LineHash more");
    assert_eq!(states(&repo, &at(&repo, "copies=")), ["26-26 exact"]);
}

#[test]
fn old_lines_are_explained_by_their_numbers_in_the_work_tree() {
    let repo = started();
    repo.write(FILE, format!("# one\n# two\n{BASE}"));
    repo.record("By sku", &["--commit", "HEAD", "--at", &at(&repo, PLAIN_LINE)]);
    assert_eq!(repo.why(FILE, PLAIN_LINE), ["By sku"]);
    assert!(
        repo.refused(&["record", "x", "--commit", "HEAD", "--at", &format!("{FILE}:1")])
            .contains("not committed")
    );
}

#[test]
fn binary_files_and_deletions_get_file_matches() {
    let repo = started();
    repo.write("logo.png", b"\x89PNG\0\x01\x02");
    repo.record("A raster logo", &["--at", "logo.png:3"]);
    repo.commit("Add the logo");
    repo.git(&["mv", "logo.png", "brand.png"]);
    repo.commit("Rename it");
    assert_eq!(states(&repo, "brand.png"), ["1-1 file"]);
    repo.replace(FILE, "    till.print_summary(copies=2)\n", "");
    repo.record("No paper summary", &[]);
    repo.commit("Stop printing");
    assert_eq!(repo.why(FILE, "lock_drawer"), ["No paper summary"]);
    assert_eq!(repo.why(FILE, PLAIN_LINE), NONE);
    repo.git(&["rm", "-q", "README.md"]);
    repo.record("No readme", &[]);
    repo.commit("Remove it");
    assert_eq!(repo.titles(&["why", "README.md"]), ["No readme"]);
}

#[test]
fn editing_rewords_in_place_and_keeps_what_ended_it() {
    let repo = started();
    let old = write_rounding(&repo);
    repo.commit("Add totals");
    let new = repo.json(&["edit", &old[..6], "--title", "Banker's rounding"])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(repo.titles(&["why", FILE, "--all"]), ["Banker's rounding"]);
    assert!(!repo.note("HEAD").contains(ROUNDING) && repo.note("HEAD").contains(ROUNDING_WHY));
    assert_eq!(repo.decisions(&["show", &old])[0]["id"], json!(new));
    repo.record("Round down", &["--supersedes", &new, "--commit", "HEAD"]);
    repo.sb(&["edit", &new, "--why", "As the bank does."]);
    assert_eq!(repo.titles(&["why", FILE]), ["Round down"]);
}

#[test]
fn the_editor_gives_a_title_a_reason_and_options() {
    let repo = started();
    repo.write_script("../editor", "#!/bin/sh\nprintf '\\357\\273\\277Use UTC\\r\\n\\r\\n#1 cause of bugs.\\r\\nrejected: local time: it jumps\\r\\n' | cat - \"$1\" > \"$1.new\"; mv \"$1.new\" \"$1\"\n");
    repo.with_env("GIT_EDITOR", "../editor").sb(&["record"]);
    let found = &repo.decisions(&["status"])[0];
    assert_eq!((&found["title"], &found["why"]), (&json!("Use UTC"), &json!("#1 cause of bugs.")));
    assert_eq!(found["rejected"][0]["option"], "local time");
    assert!(repo.refused(&["record"]).contains("needs a title"));
}

#[test]
fn two_successors_both_hold_and_status_says_so() {
    let repo = started();
    let old = write_rounding(&repo);
    repo.commit("Add totals");
    for branch in ["up", "down"] {
        repo.git(&["switch", "-qc", branch, "main"]);
        repo.write(branch, format!("always round {branch}\n"));
        repo.record(branch, &["--supersedes", &old]);
        repo.commit(branch);
    }
    repo.git(&["merge", "-q", "--no-edit", "up"]);
    assert_eq!(repo.titles(&["why", "."]), ["down", "up"]);
    assert!(repo.sb(&["status"]).contains("Superseded or reworded more than once"));
    assert_eq!(repo.titles(&["why", ".", "--rev", "main"]), [ROUNDING]);
}

#[test]
fn search_stems_splits_identifiers_and_ranks() {
    let repo = started();
    for (title, why) in [
        ("Cap maxRetries at three", "Retrying more floods the gateway."),
        ("Log in UTC", "One retry was misread."),
        ("日本語で表示する", ""),
    ] {
        repo.record(title, &["--why", why, "--commit", "HEAD"]);
    }
    repo.record("Retry the upload", &["--kind", "lesson"]);
    let found = repo.decisions(&["search", "retried"]);
    assert_eq!(
        found.iter().map(|found| &found["title"]).collect::<Vec<_>>(),
        ["Cap maxRetries at three", "Log in UTC"]
    );
    assert_eq!(repo.titles(&["search", "表示"]), ["日本語で表示する"]);
    assert_eq!(repo.titles(&["search", "\"", "OR", "*"]), NONE);
    assert_eq!(
        repo.titles(&["recall", "--task", "fix retrying", "--kind", "lesson"]),
        ["Retry the upload"]
    );
    assert_eq!(
        repo.titles(&["recall", "--task", "retries", "--budget", "45"]),
        ["Cap maxRetries at three"]
    );
}

#[test]
fn recall_log_show_and_blame_agree() {
    let repo = started();
    let (first, second) = feature(&repo);
    repo.replace(FILE, HOLD_LINE, "minutes=15");
    assert_eq!(repo.titles(&["recall"]), [HOLD]);
    assert_eq!(repo.titles(&["recall", "--staged"]), NONE);
    assert_eq!(repo.titles(&["recall", "main..HEAD"]), [HOLD, ROUNDING]);
    assert_eq!(repo.titles(&["log", &format!("{first}..{second}")]), [HOLD]);
    assert_eq!(repo.titles(&["log", "--", "README.md"]), NONE);
    assert_eq!(repo.titles(&["log", "--since", "1 hour ago", "--", "src"]), [HOLD, ROUNDING]);
    assert_eq!(repo.titles(&["show", &first]), [ROUNDING]);
    let blame = repo.json(&["blame", FILE]);
    let line = &blame["lines"][repo.line(FILE, ROUNDING_LINE) - 1];
    assert_eq!((&line["commit"], line["decisions"].as_array().unwrap().len()), (&json!(first), 1));
    assert!(
        repo.sb(&["blame", FILE])
            .lines()
            .any(|line| line.contains('~') && line.contains("minutes=15"))
    );
}

#[test]
fn mistakes_name_their_cause_and_store_nothing() {
    let repo = started();
    let (far, backwards, long) = (format!("{FILE}:999"), format!("{FILE}:9-3"), "x".repeat(70_000));
    for (args, cause) in [
        (&["why", "missing.py"][..], "missing.py"),
        (&["why", &far], "999"),
        (&["why", "../outside"], "outside the repository"),
        (&["record", "x", "--at", &backwards], "9-3"),
        (&["record", "x", "--at", "missing.py"], "missing.py"),
        (&["record", "x", "--commit", "nowhere"], "nowhere"),
        (&["record", "x", "--supersedes", "ffff"], "ffff"),
        (&["record", "x", "--why", &long], "64 KB"),
        (&["record", " "], "title"),
        (&["log", "--since", "whenever"], "whenever"),
        (&["show", "nothing"], "nothing"),
        (&["sync"], "no remote"),
    ] {
        let said = repo.refused(args);
        assert!(said.contains(cause) && said.contains("help:"), "{cause}: {said}");
    }
    assert_eq!(repo.titles(&["status"]), NONE);
    assert!(repo.sandbox.at("home").refused(&["status"]).contains("not in a git repository"));
}

#[test]
fn colour_follows_git_and_a_closed_pipe_is_quiet() {
    let repo = started();
    let rows: String = (0..400).map(|n| format!("{}\n", json!({"title": format!("Number {n}"), "why": "Long. ".repeat(80), "commit": "HEAD"}))).collect();
    repo.ok(&["git-snowball", "import", "-"], &rows);
    assert!(!repo.sb(&["log"]).contains('\x1b'));
    assert!(repo.git(&["-c", "color.ui=always", "snowball", "log"]).contains("\x1b["));
    let piped = repo.run(&["bash", "-o", "pipefail", "-c", "git-snowball log | head -n 1"], "");
    assert_eq!((piped.code, piped.stderr.as_str()), (0, ""));
}

#[test]
fn a_dump_round_trips_and_a_bad_file_imports_nothing() {
    let repo = started();
    feature(&repo);
    let dump = repo.sb(&["export"]);
    let other = repo.sandbox.plain_clone(&repo, "other", &[]);
    let saved = format!("\u{feff}{}\r\n\r\n", dump.replace('\n', "\r\n"));
    for _ in 0..2 {
        other.ok(&["git-snowball", "import", "-"], &saved);
    }
    assert_eq!(other.sb(&["export"]), dump);
    let refused = other.run(
        &["git-snowball", "import", "-"],
        "{\"title\": \"Good\", \"commit\": \"HEAD\"}\n\n{\"titel\": 1}\n",
    );
    assert!(
        refused.code == 1 && refused.stderr.contains("line 3") && refused.stderr.contains("titel"),
        "{refused:?}"
    );
    assert_eq!(other.sb(&["export"]), dump);

    let third = repo.sandbox.plain_clone(&repo, "third", &[]);
    third.ok(
        &["git-snowball", "import", "-"],
        &dump.replace("bank's statement", "bank, at https://me:hunter2hunter2@bank.example"),
    );
    both_hold(&third, FILE);
    assert!(!third.every_object().contains("hunter2"));
}

#[test]
fn text_added_to_a_note_by_hand_is_kept_and_stays_local() {
    let (origin, repo) = with_remote();
    write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&["update-ref", "refs/notes/snowball", "refs/snowball/notes"]);
    repo.git(&["notes", "--ref=snowball", "append", "-m", "Ask finance first."]);
    repo.record("Second thought", &["--commit", "HEAD"]);
    let note = repo.note("HEAD");
    assert!(
        [ROUNDING, "Ask finance", "Second thought"].iter().all(|part| note.contains(part)),
        "{note}"
    );
    repo.git(&["push", "-q"]);
    assert!(
        origin.every_object().contains("Second thought")
            && !origin.every_object().contains("Ask finance")
    );
}

#[test]
fn an_imported_day_gets_no_invented_time_and_an_ambiguous_one_is_refused() {
    let repo = started();
    let import = |date: &str| {
        let row = format!(r#"{{"title": "On {date}", "commit": "HEAD", "date": "{date}"}}"#);
        repo.run(&["git", "snowball", "import", "-"], &row).code
    };
    assert_eq!(["2021-03-14", "14 March 2021", "03/04/2021"].map(import), [0, 0, 1]);
    let dates: Vec<_> = repo.decisions(&["log"]).iter().map(|it| it["date"].clone()).collect();
    assert_eq!(dates, ["2021-03-14T00:00:00Z"; 2]);
    assert_eq!(import("20210403T101500Z"), 0);
    assert!(repo.sb(&["log", "--json"]).contains("2021-04-03T10:15:00Z"));
}

#[test]
fn an_editor_that_is_closed_without_a_title_records_nothing() {
    let repo = started();
    assert!(repo.refused(&["record", "--why", "Tills are slow."]).contains("title"));
    assert_eq!(repo.titles(&["status"]), NONE);
}
