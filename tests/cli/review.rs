use serde_json::Value;

use crate::project::*;
use crate::sandbox::Repo;

/// The two decisions on main, and a branch `topic` that starts after them.
fn decided() -> (Repo, String) {
    let repo = started();
    let rounding = write_rounding(&repo);
    repo.commit("Add totals");
    write_hold(&repo);
    repo.commit("Add reservations");
    repo.git(&["switch", "-q", "-c", "topic"]);
    (repo, rounding)
}

fn field(list: &Value, name: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[name].as_str().unwrap().to_owned()).collect()
}

fn overridden(repo: &Repo) -> Vec<String> {
    field(&repo.json(&["review"])["overridden"], "title")
}

#[test]
fn each_commit_shows_its_decisions_beside_their_hunks() {
    let repo = started();
    feature(&repo);
    repo.write("README.md", "A fine shop.\n");
    repo.commit("Reword");
    let review = repo.json(&["review"]);
    assert_eq!(field(&review["commits"], "subject"), ["Add totals", "Add reservations", "Reword"]);
    assert_eq!(field(&review["decisions"], "title"), [ROUNDING, HOLD]);
    let first = review["commits"][0]["explained"].to_string();
    assert!(first.contains(ROUNDING_LINE) && !first.contains(HOLD_LINE), "{first}");
    for format in ["text", "markdown", "html"] {
        let text = repo.sb(&["review", "--strict", "--format", format]);
        let text = text.rsplit("<main>").next().unwrap();
        let order = ["Add totals", ROUNDING, "floating point", ROUNDING_LINE, HOLD, HOLD_LINE];
        assert!(order.map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
    }
    assert_eq!(repo.titles(&["review", "HEAD~1"]), [HOLD]);
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(repo.titles(&["review", "main...feature"]), [HOLD, ROUNDING]);
    assert_eq!(repo.titles(&["review"]), NONE);
    assert!(repo.refused(&["review", "main..nowhere"]).contains("nowhere"));
}

#[test]
fn changing_a_decisions_lines_overrides_it_until_it_is_superseded() {
    let (repo, rounding) = decided();
    repo.replace(FILE, ROUNDING_LINE, "ROUND_DOWN");
    repo.commit("Round down");
    assert_eq!(overridden(&repo), [ROUNDING]);
    assert!(repo.sb(&["review"]).contains("-    cents = exact.quantize"));
    assert_eq!(repo.run(&["git-snowball", "review", "--strict"], "").code, 1);

    repo.record("Always round down", &["--supersedes", &rounding, "--commit", "HEAD"]);
    let review = repo.json(&["review", "--strict"]);
    assert_eq!(field(&review["superseded"], "title"), [ROUNDING]);
    assert_eq!(review["superseded"][0]["ended_by"]["title"], "Always round down");
}

#[test]
fn a_second_review_sees_what_was_recorded_detached_or_changed_since() {
    let (repo, rounding) = decided();
    repo.replace(FILE, ROUNDING_LINE, "ROUND_DOWN");
    repo.commit("Round down");
    assert_eq!(overridden(&repo), [ROUNDING]);
    assert_eq!(overridden(&repo), [ROUNDING]);

    repo.record("Totals come first", &["--commit", "main~1"]);
    assert_eq!(overridden(&repo).len(), 2);
    repo.sb(&["detach", &rounding, "main~1"]);
    assert_eq!(overridden(&repo), ["Totals come first"]);
    repo.replace(FILE, HOLD_LINE, "minutes=20");
    repo.commit("Hold longer");
    assert!(overridden(&repo).contains(&HOLD.to_owned()));
}

#[test]
fn an_edited_decision_is_overridden_in_a_long_file_that_was_renamed() {
    let (repo, _) = decided();
    let filler: String = (0..900).map(|line| format!("constant_{line} = {line} * 7\n")).collect();
    repo.write(FILE, format!("{}{filler}", repo.read(FILE)));
    repo.commit("Add constants");
    repo.record("A seven", &["--commit", "HEAD", "--at", &format!("{FILE}:500")]);
    repo.replace(FILE, HOLD_LINE, "minutes=20");
    repo.git(&["mv", FILE, "src/store.py"]);
    repo.commit("Hold longer");
    repo.replace("src/store.py", "minutes=20", "minutes=25");
    repo.commit("Hold longer still");
    assert_eq!(field(&repo.json(&["review", "HEAD"])["overridden"], "title"), [HOLD]);
}

#[test]
fn deleting_overrides_and_retiring_accounts_for_it() {
    let (repo, rounding) = decided();
    repo.git(&["rm", "-q", FILE]);
    repo.commit("Close the shop");
    assert_eq!(overridden(&repo).len(), 2);
    repo.sb(&["retire", &rounding, "--why", "Nothing is sold."]);
    repo.write("README.md", "Closed.\n");
    repo.commit("Say so");
    assert_eq!(overridden(&repo), [HOLD]);
    assert!(repo.sb(&["review"]).contains("Retired: Nothing is sold."));
}

#[test]
fn moving_and_reformatting_override_nothing() {
    let (repo, _) = decided();
    repo.replace(FILE, HOLD_CODE, "");
    repo.write(
        FILE,
        format!("{HOLD_CODE}{}", repo.read(FILE)).replace("    ", "\t").replace('\n', "\r\n"),
    );
    repo.replace(FILE, "\"), ROUND_HALF_EVEN)", "\"),\r\n\t\tROUND_HALF_EVEN,\r\n\t)");
    repo.replace(FILE, "copies=2", "copies=3");
    repo.git(&["mv", FILE, "src/store.py"]);
    repo.commit("Tidy");
    assert_eq!(overridden(&repo), NONE);
    repo.replace("src/store.py", HOLD_LINE, "minutes=20");
    repo.commit("Hold longer");
    assert_eq!(overridden(&repo), [HOLD]);
}

#[test]
fn a_decision_about_a_whole_file_is_overridden_only_by_deleting_it() {
    let repo = started();
    repo.record("Keep one readme", &["--at", "README.md", "--commit", "HEAD"]);
    repo.git(&["switch", "-q", "-c", "topic"]);
    repo.write("README.md", "A fine shop.\n");
    repo.commit("Reword");
    assert_eq!(overridden(&repo), NONE);
    repo.git(&["rm", "-q", "README.md"]);
    repo.commit("Drop it");
    assert_eq!(overridden(&repo), ["Keep one readme"]);
}

#[test]
fn a_rejected_option_that_the_branch_takes_up_is_shown() {
    let repo = started();
    let flags = ["--rejected", "redis: one more server to run"];
    write_block(&repo, "stock", HOLD_CODE, "Keep holds in the database", &flags);
    repo.commit("Add reservations");
    repo.git(&["switch", "-q", "-c", "topic"]);
    repo.write("src/holds.py", "import redis\n\nholds = redis.Redis()\n");
    repo.commit("Speed up holds");
    assert_eq!(
        field(&repo.json(&["review", "--strict"])["taken_up"], "title"),
        ["Keep holds in the database"]
    );
    assert!(repo.sb(&["review"]).contains("+import redis"));

    let taken_up = |range| field(&repo.json(&["review", range])["taken_up"], "title");
    let id = repo.record("No new servers", &["--rejected", "Redis: costs", "--commit", "main"]);
    assert_eq!(taken_up("main..topic").len(), 2);
    repo.sb(&["detach", &id, "main"]);
    assert_eq!(taken_up("main..topic").len(), 1);
    assert_eq!(taken_up("topic..topic"), NONE);
}

#[test]
fn rival_successors_are_pointed_out_before_and_after_the_merge() {
    let (repo, rounding) = decided();
    for (branch, title) in [("main", "Round up"), ("topic", "Round down")] {
        repo.git(&["switch", "-q", branch]);
        repo.write(format!("{branch}.py"), format!("mode = {title:?}\n"));
        repo.record(title, &["--supersedes", &rounding]);
        repo.commit(title);
    }
    for _ in 0..2 {
        let mut titles = field(&repo.json(&["review"])["rivals"][0]["successors"], "title");
        titles.sort();
        assert_eq!(titles, ["Round down", "Round up"]);
        repo.git(&["merge", "-q", "--no-edit", "main"]);
    }
    repo.write("README.md", "A fine shop.\n");
    repo.commit("Reword");
    assert_eq!(field(&repo.json(&["review", "HEAD"])["rivals"], "title"), NONE);
}

#[test]
fn a_file_that_usually_changes_too_is_named_while_it_is_unchanged() {
    let repo = started();
    let change = |names: &[&str], round: usize| {
        names.iter().for_each(|name| repo.write(name, format!("version = {round}\n")));
        repo.commit("Change");
    };
    (0..3).for_each(|round| change(&["api.py", "api.md"], round));
    change(&["api.py", "once.py"], 3);
    repo.git(&["switch", "-q", "-c", "topic"]);
    change(&["api.py"], 4);
    assert_eq!(field(&repo.json(&["review"])["companions"], "path"), ["api.md"]);
    assert!(
        repo.sb(&["review"]).contains("`api.md` changed in 3 of the last 4 commits to `api.py`")
    );
    change(&["api.md"], 5);
    assert_eq!(field(&repo.json(&["review"])["companions"], "path"), NONE);
}

#[test]
fn a_clone_without_the_refs_reviews_from_the_files_even_after_a_rebase() {
    let repo = started();
    feature(&repo);
    repo.sb(&["finish"]);
    for name in ["fork", "rebased"] {
        let fork = repo.sandbox.plain_clone(&repo, name, &[]);
        let review = fork.json(&["review", "origin/main..HEAD"]);
        assert_eq!(field(&review["decisions"], "title"), [ROUNDING, HOLD]);
        for (commit, line) in [(0, ROUNDING_LINE), (1, HOLD_LINE)] {
            assert!(
                review["commits"][commit]["explained"].to_string().contains(line),
                "{name}: {review}"
            );
        }
        repo.git(&["switch", "-q", "main"]);
        repo.replace(FILE, "from decimal", &format!("import {name}\nfrom decimal"));
        repo.commit("Import more");
        repo.git(&["rebase", "-q", "main", "feature"]);
    }
}

#[test]
fn markdown_fits_a_comment_and_keeps_its_findings() {
    let (repo, _) = decided();
    repo.replace(FILE, ROUNDING_LINE, "ROUND_DOWN");
    let commit = repo.commit("Round down");
    let line = |number| {
        let title = format!("Choice {number} {}", "long ".repeat(40));
        format!(
            "{}\n",
            serde_json::json!({"title": title, "why": "Because. ".repeat(50), "commit": commit})
        )
    };
    repo.ok(&["git-snowball", "import", "-"], &(0..400).map(line).collect::<String>());
    let text = repo.sb(&["review", "--format", "markdown"]);
    assert!(text.len() <= 60_000 && text.contains("Left out to fit"), "{}", text.len());
    assert!(
        text.contains(ROUNDING_WHY) && text.contains("ROUND_DOWN") && text.contains("Choice "),
        "{text}"
    );
}

#[test]
fn other_peoples_text_stays_text() {
    let repo = started();
    repo.git(&["switch", "-q", "-c", "topic"]);
    repo.write("<i>.md", "```\n</span><script>x</script>\x1b[2J\n");
    repo.record("<script>x</script> for @everyone", &["--why", "One\n/close\n# Two"]);
    repo.commit("Fixes #1 \x1b[31m<script>");
    assert!(!repo.sb(&["review"]).contains('\x1b'));
    let page = repo.sb(&["review", "--format", "html"]);
    assert!(!page.contains("<script") && !page.contains("<i>") && page.contains("&lt;script&gt;x"));
    let text = repo.sb(&["review", "--format", "markdown"]);
    for part in ["`@everyone`", "`#1`", "\\<script>x", "One<br>/close<br># Two", "````diff"] {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn trailers_name_the_decisions_that_a_commit_takes() {
    let repo = started();
    let message = || repo.git(&["log", "-1", "--format=%B"]);
    write_hold(&repo);
    repo.commit("Add reservations");
    assert_eq!(message(), "Add reservations");

    repo.git(&["config", "snowball.trailers", "true"]);
    repo.sb(&["init"]);
    let id = write_rounding(&repo);
    repo.write("README.md", "A fine shop.\n");
    repo.git(&["commit", "-q", "-m", "Reword", "README.md"]);
    assert_eq!(message(), "Reword");
    for flags in ["-a", "-av", "-as"] {
        assert_ne!(
            repo.run(&["git", "commit", flags], "").code,
            0,
            "an empty message calls it off"
        );
    }
    repo.git(&["commit", "-qam", "Add totals"]);
    repo.git(&["commit", "-q", "--amend", "--no-edit"]);
    assert_eq!(message(), format!("Add totals\n\nDecision: {ROUNDING} ({})", &id[..8]));
    both_hold(&repo, FILE);
}

#[test]
fn a_report_leads_with_the_override_its_commit_and_the_changed_words() {
    let (repo, _) = decided();
    repo.replace(FILE, "copies=2", "copies=3");
    repo.record("Print three copies", &[]);
    repo.commit("Print more");
    for format in ["text", "markdown", "html"] {
        assert!(repo.sb(&["review", "--format", format]).contains("none overridden"), "{format}");
    }
    repo.git(&["mv", FILE, "src/store.py"]);
    repo.commit("Rename");
    repo.replace("src/store.py", HOLD_LINE, "minutes=20");
    let commit = repo.commit("Hold longer");
    assert_eq!(repo.json(&["review"])["overridden"][0]["by"], serde_json::json!([commit]));
    for (format, marked) in
        [("text", "→ `20`"), ("markdown", "→ `20`"), ("html", "<mark>20</mark>")]
    {
        let report = repo.sb(&["review", "--format", format]);
        let report = report.rsplit("<main>").next().unwrap();
        let order = [HOLD, &commit[..7], marked, "Print three copies"];
        assert!(order.map(|part| report.find(part).expect(part)).is_sorted(), "{report}");
        assert!(!report.contains("none overridden"));
    }
    repo.git(&["config", "color.ui", "always"]);
    let coloured = repo.sb(&["review"]);
    assert!(coloured.contains("\x1b[7m20"), "{coloured}");
}

#[test]
fn the_commit_that_finish_makes_is_left_out() {
    let repo = started();
    feature(&repo);
    repo.sb(&["finish"]);
    let review = repo.json(&["review"]);
    assert_eq!(field(&review["commits"], "subject"), ["Add totals", "Add reservations"]);
}
