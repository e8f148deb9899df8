//! Where nothing is recorded, the history answers.

use serde_json::Value;

use crate::agents::Claude;
use crate::sandbox::{Repo, Sandbox};

const FILE: &str = "src/tides.py";
const HEAD: &str = "import harbour_clock\n\nSTATIONS = load_the_stations()\n\n";
const FORECAST: &str = "def forecast(station):\n    reading = gauge_for(station).latest_reading()\n    \
    if reading.age > 900:\n        raise Stale(\"the gauge has gone quiet\")\n    \
    return extrapolate(reading, harbour_clock.now())\n";
const REASON: &str = "Gauges report every ten minutes.";

/// A repository, and the commit that brought `FORECAST`.
fn tides() -> (Repo, String) {
    let repo = Sandbox::default().repo("work", &[]);
    repo.write(FILE, HEAD);
    repo.commit("Start");
    repo.write(FILE, format!("{HEAD}{FORECAST}"));
    let message = format!("Refuse stale readings\n\n{REASON}\n\nFixes: #7\nSigned-off-by: T <t@e>");
    let introduced = repo.commit(&message);
    (repo, introduced)
}

fn why(repo: &Repo, file: &str, needle: &str) -> Value {
    repo.json(&["why", &format!("{file}:{}", repo.line(file, needle))])
}

/// Each entry's role and subject.
fn told(answer: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("found").to_owned();
    let entries = answer["history"].as_array().unwrap().iter();
    entries.map(|entry| format!("{}: {}", text(&entry["role"]), text(&entry["subject"]))).collect()
}

fn try_and_revert(repo: &Repo) {
    repo.replace(FILE, "age > 900", "age > 86400");
    repo.commit("Accept readings of a day");
    repo.git(&["revert", "--no-commit", "HEAD"]);
    let tried = repo.git(&["rev-parse", "HEAD"]);
    repo.commit(&format!("Go back\n\nThis reverts commit {tried}.\n\nA ferry ran aground."));
}

#[test]
fn lines_are_followed_through_a_move_a_rename_and_a_refactoring() {
    let (repo, introduced) = tides();
    repo.write(FILE, HEAD);
    repo.write("src/gauges.py", FORECAST);
    repo.commit("Split the module");
    repo.git(&["mv", "src/gauges.py", "gauges.py"]);
    repo.commit("Flatten");
    repo.write("gauges.py", FORECAST.replace("(reading", "(last").replace(" reading", " last"));
    repo.commit("Shorten a name");
    repo.write("gauges.py", format!("# Not committed.\n{}", repo.read("gauges.py")));

    let answer = why(&repo, "gauges.py", "900");
    assert_eq!(told(&answer), ["introduced: Refuse stale readings", "changed: Shorten a name"]);
    assert_eq!(answer["history"][0]["commit"], introduced);
    assert_eq!(answer["history"][0]["body"], format!("{REASON}\n\nFixes: #7"));
    assert_eq!([&answer["moves"][0]["from"], &answer["moves"][1]["from"]], ["src/gauges.py", FILE]);
    assert_eq!(why(&repo, "gauges.py", "900"), answer, "asked again");
    assert!(told(&why(&repo, "gauges.py", "Not committed")).is_empty());
    assert_eq!(told(&repo.json(&["why", "gauges.py"])), ["introduced: Refuse stale readings"]);
}

#[test]
fn a_move_is_not_followed_into_build_output() {
    let (repo, _) = tides();
    repo.write("out/tides.py", repo.read(FILE));
    repo.commit("Commit the build");
    for (old, new) in [(FILE, "src/gauges.py"), ("out/tides.py", "out/gauges.py")] {
        repo.write(old, HEAD);
        repo.write(new, FORECAST);
    }
    repo.commit("Split the module");
    assert_eq!(told(&why(&repo, "src/gauges.py", "900")), ["introduced: Refuse stale readings"]);
}

#[test]
fn a_message_is_followed_when_it_moves_alone() {
    let (repo, _) = tides();
    repo.replace(FILE, "\"the gauge has gone quiet\"", "QUIET");
    repo.write("src/texts.py", "QUIET = 'the gauge has gone quiet'\n");
    repo.commit("Gather the texts");
    assert_eq!(told(&why(&repo, "src/texts.py", "QUIET"))[0], "introduced: Refuse stale readings");
}

#[test]
fn the_last_change_of_meaning_comes_first_with_the_words_of_its_merge() {
    let (repo, _) = tides();
    repo.git(&["switch", "-qc", "topic"]);
    repo.replace(FILE, "900", "1800");
    repo.commit("wip");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&[
        "merge",
        "--no-ff",
        "topic",
        "-m",
        "Merge pull request #9\n\nBuoys report less often",
    ]);
    let answer = why(&repo, FILE, "1800");
    assert_eq!(told(&answer), ["changed: wip", "introduced: Refuse stale readings"]);
    assert_eq!(answer["history"][0]["merge"]["body"], "Buoys report less often");
}

#[test]
fn a_commit_that_blame_ignores_changes_no_meaning() {
    let (repo, _) = tides();
    repo.replace(FILE, "900", "9_00");
    let reformat = repo.commit("Group digits");
    assert_eq!(told(&why(&repo, FILE, "9_00"))[0], "changed: Group digits");
    repo.write(".git-blame-ignore-revs", reformat);
    repo.write(".mailmap", "Tess <test@example.com>\n");
    let answer = why(&repo, FILE, "9_00");
    assert_eq!(told(&answer), ["introduced: Refuse stale readings"]);
    assert_eq!(answer["history"][0]["author"], "Tess");
}

#[test]
fn a_commit_graph_changes_no_answer() {
    let (repo, _) = tides();
    let mut answers = Vec::new();
    for (round, flag) in
        ["--split=no-merge", "--split=no-merge", "--no-progress"].iter().enumerate()
    {
        repo.replace(FILE, "age > 9", "age > 99");
        repo.commit(&format!("Wait longer {round}"));
        repo.write(format!("src/other{round}.py"), "pass\n");
        repo.commit("Add another file");
        repo.git(&["commit-graph", "write", "--reachable", "--changed-paths", flag]);
        answers = told(&why(&repo, FILE, "age >"));
        assert_eq!(answers.len(), round + 2, "{answers:?}");
    }
    repo.git(&["config", "core.commitGraph", "false"]);
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    assert_eq!(told(&why(&repo, FILE, "age >")), answers);
}

#[test]
fn a_revert_is_told_with_what_was_tried_and_why() {
    let (repo, _) = tides();
    try_and_revert(&repo);
    let answer = why(&repo, FILE, "900");
    assert_eq!(told(&answer), ["introduced: Refuse stale readings", "reverted: Go back"]);
    assert_eq!(answer["history"][1]["tried"]["subject"], "Accept readings of a day");
    assert_eq!(answer["history"][1]["body"], "A ferry ran aground.");
}

#[test]
fn applying_a_reverted_change_again_is_reported_and_refused_nowhere() {
    let (repo, _) = tides();
    repo.sb(&["init"]);
    repo.git(&["config", "snowball.hookTimeout", "60000"]);
    try_and_revert(&repo);
    assert!(!repo.sb(&["check", "HEAD~2..HEAD~"]).contains("aground"), "the first try itself");
    let claude = Claude::new(&repo, "one");
    assert!(!claude.edit(FILE, "900", "1200").text.contains("aground"));
    assert!(!repo.sb(&["check"]).contains("aground"));
    repo.git(&["checkout", "."]);

    let said = claude.edit(FILE, "900", "86400");
    assert!(!said.refused && said.text.contains("A ferry ran aground."), "{said:?}");
    assert!(repo.sb(&["check", "--strict"]).contains("A ferry ran aground."));
    repo.commit("Be lenient");
    assert!(repo.sb(&["review", "HEAD~..HEAD", "--strict"]).contains("A ferry ran aground."));
}

#[test]
fn search_finds_the_messages_of_this_history_only() {
    let (repo, introduced) = tides();
    let found = |words| told(&repo.json(&["search", words]));
    assert_eq!(found("reporting gauge"), ["found: Refuse stale readings"]);
    assert!(found("paint the gauge purple").is_empty());
    repo.write("NOTES", "buoys\n");
    repo.commit("Mention buoys");
    assert_eq!(told(&repo.json(&["recall", "--task", "buoy"])), ["found: Mention buoys"]);
    repo.git(&["reset", "-q", "--hard", &introduced]);
    assert!(found("buoy").is_empty());
    repo.write(".git/snowball/cache/messages-2.sqlite", "damaged ".repeat(1000));
    assert_eq!(found("stale"), ["found: Refuse stale readings"]);
}

#[test]
fn shallow_and_partial_clones_say_what_they_lack() {
    let (repo, _) = tides();
    repo.replace(FILE, "900", "1800");
    repo.commit("Wait for buoys");
    repo.git(&["config", "uploadpack.allowFilter", "true"]);

    let shallow = repo.sandbox.plain_clone(&repo, "shallow", &["--depth=2"]);
    let answer = why(&shallow, FILE, "1800");
    assert_eq!(told(&answer), ["changed: Wait for buoys"]);
    assert_eq!(answer["history_cut"], "shallow");
    shallow.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(why(&shallow, FILE, "1800")["history"], why(&repo, FILE, "1800")["history"]);

    let partial = repo.sandbox.plain_clone(&repo, "partial", &["--filter=blob:none"]);
    assert_eq!(why(&partial, FILE, "1800")["history_cut"], "partial");
    partial.git(&["fetch", "-q", "--refetch", "--no-filter"]);
    assert_eq!(why(&partial, FILE, "1800")["history"], why(&repo, FILE, "1800")["history"]);
}

#[test]
fn init_suggests_a_question_whose_answer_can_be_kept() {
    let (repo, introduced) = tides();
    let inside = repo.subfolder("src");
    let said = inside.sb(&["init"]);
    let target = said.trim_end().rsplit_once("git snowball why ").unwrap().1;
    assert!(inside.sb(&["why", target]).contains(REASON));

    inside.sb(&["record", "--from", &introduced, "--at", target]);
    let answer = inside.json(&["why", target]);
    assert_eq!(answer["decisions"][0]["why"], format!("{REASON}\n\nFixes: #7"));
    assert!(told(&answer).is_empty());
    assert_eq!(told(&inside.json(&["why", target, "--history"])).len(), 1);
    assert!(!inside.sb(&["init"]).contains("git snowball why"));
}
