//! Decisions whose lines change or go: `stale`, `confirm`, and what a commit says.

use serde_json::Value;

use crate::project::*;
use crate::sandbox::Repo;

/// A repository with both decisions committed, and the id of the one on holding stock.
fn decided() -> (Repo, String) {
    let repo = started();
    write_rounding(&repo);
    let id = write_hold(&repo);
    repo.commit("Add both");
    (repo, id)
}

fn other_work(repo: &Repo, text: &str) -> String {
    repo.write("README.md", text);
    repo.commit(text)
}

/// Each stale decision's title and the commit that made it so.
fn stale(repo: &Repo) -> Vec<[Value; 2]> {
    let pair = |it: &Value| [it["title"].clone(), it["changed_by"].clone()];
    repo.decisions(&["stale"]).iter().map(pair).collect()
}

fn strict_review(repo: &Repo) -> i32 {
    repo.run(&["git", "snowball", "review", "--strict", "main..HEAD"], "").code
}

#[test]
fn stale_names_the_commit_through_a_rename_and_a_merge() {
    let (repo, _) = decided();
    repo.git(&["mv", FILE, "src/store.py"]);
    repo.commit("Rename");
    assert_eq!(repo.titles(&["stale"]), NONE);
    repo.git(&["switch", "-qc", "topic"]);
    repo.replace("src/store.py", "minutes=10", "minutes=20");
    let changed = repo.commit("Hold longer");
    other_work(&repo, "One");
    repo.git(&["switch", "-q", "main"]);
    repo.replace("src/store.py", ROUNDING_CODE, "");
    let deleted = repo.commit("Drop totals");
    repo.git(&["merge", "-q", "--no-edit", "topic"]);
    other_work(&repo, "Two");
    assert_eq!(
        stale(&repo),
        [[HOLD, &changed].map(Value::from), [ROUNDING, &deleted].map(Value::from)]
    );
    assert_eq!(repo.titles(&["stale", "README.md"]), NONE);
    repo.refused(&["stale", "no-such-file"]);
}

#[test]
fn a_confirmation_counts_on_its_branch_and_survives_rewrites() {
    let (repo, id) = decided();
    repo.sb(&["finish"]);
    repo.git(&["switch", "-qc", "topic"]);
    repo.replace(FILE, "minutes=10", "minutes=10 + grace");
    repo.commit("Add grace");
    assert_eq!(strict_review(&repo), 1);
    repo.sb(&["confirm", &id]);
    assert_eq!(repo.titles(&["stale"]), NONE);
    other_work(&repo, "Confirm");
    assert_eq!((strict_review(&repo), repo.titles(&["stale"]).len()), (0, 0));
    assert_eq!(repo.titles(&["why", "README.md"]), NONE);
    repo.sb(&["finish"]);
    assert_eq!(repo.sandbox.plain_clone(&repo, "fork", &[]).titles(&["stale"]), NONE);

    repo.git(&["switch", "-q", "main"]);
    repo.write("NEWS.md", "News.\n");
    repo.commit("Meanwhile");
    repo.git(&["rebase", "-q", "main", "topic"]);
    assert_eq!(strict_review(&repo), 0);
    repo.sb(&["finish", "--check"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "topic"]);
    repo.commit("Grace (#1)");
    assert_eq!(repo.titles(&["stale"]), NONE);
    both_hold(&repo, FILE);

    repo.replace(FILE, "+ grace", "+ 2 * grace");
    let again = repo.commit("More grace");
    assert_eq!(stale(&repo), [[HOLD, &again].map(Value::from)]);
}

#[test]
fn a_confirmation_keeps_every_place_also_if_it_moved_or_is_a_folder() {
    let repo = started();
    repo.replace(FILE, "# pricing\n", &format!("# pricing\n{ROUNDING_CODE}"));
    let first = repo.line(FILE, "def total");
    repo.write("src/holds.py", HOLD_CODE);
    repo.write("config/limits.toml", "largest_basket = 40\n");
    let block = format!("{FILE}:{first}-{}", first + 3);
    let places = [block.as_str(), "src/holds.py:2-3", "config", "README.md"];
    let id = repo.record(HOLD, &places.map(|place| ["--at", place]).concat());
    // Enough files for every core to be used.
    for number in 0..20 {
        repo.write(format!("docs/{number}.md"), format!("Page {number}.\n"));
    }
    repo.commit("Add holds and totals");
    repo.replace(FILE, ROUNDING_CODE, "");
    repo.write("lib/totals.py", ROUNDING_CODE);
    repo.git(&["mv", "src/holds.py", "lib/stock.py"]);
    repo.git(&["mv", "config", "settings"]);
    repo.commit("Rearrange");
    repo.replace("lib/stock.py", "minutes=10", "minutes=20");
    repo.commit("Hold longer");
    assert_eq!(repo.titles(&["stale"]), [HOLD]);

    // The second starts from the first, which still waits for a commit.
    repo.sb(&["confirm", &id]);
    repo.sb(&["confirm", &id, "--commit", "HEAD"]);
    assert_eq!(repo.titles(&["stale"]), NONE);
    repo.write("settings/new.toml", "added_later = true\n");
    assert_eq!(repo.why("settings/new.toml", "added_later"), [HOLD]);
    assert_eq!(repo.why("README.md", "A shop"), [HOLD]);
    assert_eq!(repo.why("lib/totals.py", ROUNDING_LINE), [HOLD]);
    assert_eq!(repo.why("lib/stock.py", "minutes=20"), [HOLD]);
    assert_eq!(repo.why("settings/limits.toml", "largest_basket"), [HOLD]);
    assert_eq!(repo.why(FILE, PLAIN_LINE), NONE);
}

#[test]
fn a_change_after_a_confirmation_overrides_again() {
    let (repo, id) = decided();
    repo.git(&["switch", "-qc", "topic"]);
    repo.replace(FILE, "minutes=10", "minutes=11");
    repo.commit("Longer");
    repo.sb(&["confirm", &id, "--commit", "HEAD"]);
    assert_eq!(strict_review(&repo), 0);
    repo.replace(FILE, "minutes=11", "minutes=99");
    repo.commit("Far longer");
    assert_eq!(strict_review(&repo), 1);
}

#[test]
fn gone_code_is_not_current_until_it_is_given_a_place() {
    let (repo, id) = decided();
    repo.replace(FILE, HOLD_CODE, "");
    repo.replace(FILE, ROUNDING_CODE, "");
    repo.write("src/totals.py", ROUNDING_CODE);
    repo.write("src/holds.toml", "lifetime = 600\n");
    repo.commit("Move totals, and configure holds");
    let summary = repo.sb(&["summary"]);
    assert!(summary.contains(ROUNDING) && !summary.contains(HOLD), "{summary}");
    assert_eq!(repo.decisions(&["search", "stock"])[0]["matches"][0]["state"], "gone");
    assert!(repo.refused(&["confirm", &id]).contains("--at"));
    repo.sb(&["confirm", &id, "--at", "src/holds.toml:1"]);
    other_work(&repo, "Confirm");
    assert_eq!(repo.why("src/holds.toml", "lifetime"), [HOLD]);
    assert_eq!(repo.titles(&["stale"]), NONE);
}

#[test]
fn a_commit_names_the_decision_whose_lines_it_changes_unless_it_settles_it() {
    let (repo, id) = decided();
    let commit = |old, new| {
        repo.replace(FILE, old, new);
        repo.run(&["git", "commit", "-qam", "Change"], "").stderr
    };
    assert_eq!(commit("copies=2", "copies=3"), "");
    let said = commit("minutes=10", "minutes=11");
    assert!(said.contains(HOLD) && said.lines().count() == 1, "{said}");
    repo.sb(&["retire", &id, "--why", "Stock is endless."]);
    assert!(!commit("minutes=11", "minutes=12").contains("changed the lines"));
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_each_stale_decision_is_offered() {
    let (repo, _) = decided();
    let at = format!("{FILE}:{}", repo.line(FILE, "copies=2"));
    repo.record("Print two copies", &["--at", &at, "--commit", "HEAD"]);
    repo.replace(FILE, "minutes=10", "minutes=11");
    repo.replace(FILE, "copies=2", "copies=3");
    repo.replace(FILE, ROUNDING_CODE, "");
    repo.commit("Change all three");
    let changed = repo.decisions(&["stale"]);
    let repo = repo.with_env("GIT_EDITOR", "sed -i 1s/^/Successor/");
    repo.ok(
        &["script", "-qec", "git snowball stale", "/dev/null"],
        "y\nc\nwhat\ns\nr\nNo totals.\n",
    );
    other_work(&repo, "Settle");
    assert_eq!(repo.titles(&["stale"]), NONE);
    assert_eq!(repo.titles(&["why", FILE]), [changed[0]["title"].as_str().unwrap(), "Successor"]);
}

#[test]
fn names_follow_the_mailmap() {
    let (repo, id) = decided();
    repo.write(".mailmap", "Present Name <TEST@example.com>\r\n");
    assert_eq!(repo.decisions(&["show", &id])[0]["author"], "Present Name");
    assert!(!repo.sb(&["show", "HEAD"]).contains("Test"));
}

#[test]
fn a_fork_is_told_where_the_decisions_are() {
    let (upstream, repo) = with_remote();
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature:main"]);
    let fork = repo.sandbox.plain_clone(&upstream, "fork.git", &["--bare"]);
    let clone = repo.sandbox.plain_clone(&fork, "contributor", &[]);
    clone.git(&["remote", "add", "upstream", &upstream.url()]);
    assert!(clone.sb(&["init"]).contains("sync upstream"));
    clone.sb(&["sync", "upstream"]);
    both_hold(&clone, FILE);
    assert!(!clone.sb(&["doctor"]).contains("upstream"));
}

#[test]
fn stale_names_who_deleted_lines_of_a_broad_decision_in_a_file_that_was_renamed() {
    let table = |name: &str| -> String {
        (0..30).map(|n| format!("{name}_{n} = look_up_{name}_{n}(catalogue)\n")).collect()
    };
    let repo = started();
    repo.write("fees.py", table("fee"));
    repo.write("taxes.py", table("tax"));
    repo.record("List the prices", &[]);
    repo.commit("Add tables");
    repo.replace("taxes.py", "tax_29 = look_up_tax_29(catalogue)\n", "");
    let deleted = repo.commit("Drop a tax");
    repo.git(&["mv", "taxes.py", "duties.py"]);
    repo.commit("Rename");
    assert_eq!(repo.decisions(&["stale", "--all"])[0]["changed_by"], deleted);
}

#[test]
fn a_long_list_marks_gone_code_beyond_its_first_pages() {
    let (repo, _) = decided();
    repo.replace(FILE, HOLD_CODE, "");
    repo.commit("Drop holds");
    other_work(&repo, "Rules");
    let rule =
        |number| format!(r#"{{"title": "Rule {number}", "commit": "HEAD", "date": "2100-01-01"}}"#);
    let rules: Vec<_> = (0..120).map(rule).collect();
    repo.ok(&["git", "snowball", "import", "-"], &rules.join("\n"));
    let listed = repo.sb(&["list"]);
    assert_eq!(listed.lines().count(), 122);
    let gone: Vec<_> = listed.lines().skip(120).filter(|line| line.contains("gone")).collect();
    assert!(matches!(gone[..], [line] if line.contains(HOLD)), "{listed}");
}
