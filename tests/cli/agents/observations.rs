use serde_json::json;

use super::{Claude, eventually, log, quiet};
use crate::project::{FILE, NONE};
use crate::sandbox::Repo;

const QUOTE: &str = "the printer drops lines over 42 columns";
const TITLE: &str = "Receipts are 42 columns wide";
const EXTRACT: &str = r#"cat >> "$HOME/asked"; cat "$HOME/answers""#;

fn observing(command: &str, at: &[&str]) -> Claude {
    let repo = quiet();
    repo.git(&["config", "snowball.observe", "true"]);
    repo.git(&["config", "snowball.observeCommand", command]);
    let line = |title, evidence| json!({ "title": title, "type": "constraint", "at": at, "evidence": evidence });
    repo.write(
        "../home/answers",
        format!("{}\n{}\n", line("Made up", "nobody ever said this"), line(TITLE, QUOTE)),
    );
    Claude::new(&repo, "one")
}

fn asked(repo: &Repo) -> String {
    std::fs::read_to_string(repo.sandbox.root.join("home/asked")).unwrap_or_default()
}

#[test]
fn a_late_observation_finds_the_sessions_commit_and_lines() {
    for at in [&["receipt.py:1", "../outside", "absent.py"][..], &[]] {
        let claude = observing(EXTRACT, at);
        let repo = &claude.repo;
        claude.write("receipt.py", "RECEIPT_COLUMNS = 42\n");
        repo.replace(FILE, "copies=2", "copies=3");
        let commit = repo.commit("Narrow receipts");
        claude.write("later.py", "DRAWER_COUNT = 2\n");
        repo.commit("Later work");
        claude.say("assistant", &format!("I narrowed it because {QUOTE}."));
        claude.send("SessionEnd", json!({}));
        eventually("attaching", || repo.note(&commit).contains(TITLE));
        assert_eq!(repo.why("receipt.py", "42"), [TITLE]);
        assert_eq!(repo.why(FILE, "copies=3"), NONE);
        assert!(!repo.sb(&["export"]).contains("Made up"));
    }
}

#[test]
fn short_turns_wait_and_each_is_sent_once_redacted() {
    let claude = observing(EXTRACT, &["receipt.py"]);
    let repo = &claude.repo;
    claude.write("receipt.py", "RECEIPT_COLUMNS = 42\n");
    claude.say("user", "The printer's password=Vq83kdhTw02x");
    claude.stop(&format!("I found that {QUOTE}."));
    claude.stop(&"Much more work. ".repeat(300));
    eventually("the batch", || repo.titles(&["status"]) == [TITLE]);
    claude.say("assistant", "A last word.");
    claude.send("PreCompact", json!({}));
    claude.send("SessionEnd", json!({}));
    eventually("the flush", || asked(repo).contains("A last word."));
    let asked = asked(repo);
    assert_eq!(
        [QUOTE, "The conversation:", "Vq83kdhTw02x"].map(|text| asked.matches(text).count()),
        [1, 2, 0]
    );
    assert_eq!(repo.run(&["grep", "-r", "Much more work", ".git/snowball"], "").stdout, "");
}

#[test]
fn the_cost_is_capped_by_size_time_and_day() {
    let claude = observing(r#"cat > "$HOME/asked"; sleep 600"#, &[]);
    let repo = &claude.repo;
    repo.git(&["config", "snowball.observeTimeout", "1"]);
    repo.git(&["config", "snowball.observeLimit", "1"]);
    (0..30).for_each(|number| claude.say("assistant", &format!("Step {number}. ").repeat(2000)));
    claude.send("PreCompact", json!({}));
    eventually("the timeout", || log(repo).contains("took over"));
    assert!(asked(repo).len() < 50_000);
    claude.send("SessionEnd", json!({}));
    eventually("the limit", || log(repo).contains("snowball.observeLimit"));
}

#[test]
fn the_harness_runs_itself_unless_told_otherwise_by_a_private_setting() {
    let claude = observing("", &[]);
    let repo = &claude.repo;
    repo.write("shared.gitconfig", "[snowball]\nobserveCommand = touch ran\n");
    repo.git(&["config", "include.path", "../shared.gitconfig"]);
    repo.write_script(
        "../bin/claude",
        "#!/bin/sh\necho \"$SNOWBALL_OBSERVER $*\" > \"$HOME/asked\"\n",
    );
    claude.say("assistant", QUOTE);
    claude.send("SessionEnd", json!({}));
    eventually("the run", || {
        asked(repo).starts_with("1 -p --tools  --settings {\"disableAllHooks\":true}")
    });
    assert!(!repo.path.join("ran").exists());
}

#[test]
fn a_transcript_that_is_written_after_the_last_hook_is_waited_for() {
    let claude = observing(EXTRACT, &[]);
    claude.send("SessionEnd", json!({}));
    claude.say("assistant", QUOTE);
    eventually("the run", || asked(&claude.repo).contains(QUOTE));
}
