use serde_json::{Value, json};

use super::capture::choose_broker;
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
    let line = |title, evidence| json!({ "title": title, "why": "It jams.", "type": "constraint", "at": at, "evidence": evidence });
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
    for at in [&["receipt.py:1", "../outside", "absent.py"][..], &["receipt.py"], &[]] {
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
    assert_eq!(asked(repo), "");
    for _ in 0..10 {
        claude.say("user", &"Much more work. ".repeat(120));
    }
    claude.stop("That is all of it.");
    eventually("the batch", || repo.titles(&["status"]) == [TITLE]);
    claude.say("assistant", &"A last word. ".repeat(40));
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
    (0..30).for_each(|number| claude.say("user", &format!("Step {number}. ").repeat(2000)));
    claude.say("assistant", "Done.");
    claude.send("PreCompact", json!({}));
    eventually("the timeout", || log(repo).contains("took over"));
    assert!(asked(repo).len() < 52_000);
    claude.send("SessionEnd", json!({}));
    eventually("the limit", || log(repo).contains("snowball.observeLimit"));
}

/// A session whose observer is the harness itself: here, a script that notes how it was run.
fn with_own_harness() -> Claude {
    let claude = observing("", &[]);
    let script = "#!/bin/sh\necho \"$SNOWBALL_OBSERVER $PWD $*\" > \"$HOME/asked\"\n";
    claude.repo.write_script("../bin/claude", script);
    claude
}

fn say_as_model(claude: &Claude, model: &str) {
    claude.append(&json!({ "type": "assistant", "message": { "model": model, "content": QUOTE } }));
}

#[test]
fn the_harness_runs_itself_with_the_sessions_model_unless_a_private_setting_says_otherwise() {
    let claude = with_own_harness();
    let repo = &claude.repo;
    repo.write("shared.gitconfig", "[snowball]\nobserveCommand = touch ran\nobserveModel = x\n");
    repo.git(&["config", "include.path", "../shared.gitconfig"]);
    say_as_model(&claude, "local-coder");
    claude.send("SessionEnd", json!({}));
    eventually("the run", || asked(repo).ends_with("--model local-coder\n"));
    assert!(asked(repo).starts_with(&format!("1 {} -p --tools  ", repo.path.display())));
    assert!(!asked(repo).contains(QUOTE) && !repo.path.join("ran").exists());
}

#[test]
fn a_session_whose_model_is_unknown_is_sent_nowhere() {
    let claude = with_own_harness();
    claude.say("assistant", QUOTE);
    claude.send("SessionEnd", json!({}));
    eventually("the note", || log(&claude.repo).contains("did not name the session's model"));
    assert_eq!(asked(&claude.repo), "");
}

#[test]
fn a_commit_that_would_reach_another_provider_leaves_the_flush_to_the_session() {
    let mut claude = with_own_harness();
    let terminal = claude.repo.clone();
    claude.repo = terminal.with_env("ANTHROPIC_BASE_URL", "http://local.invalid");
    terminal.write_script(
        "../bin/claude",
        "#!/bin/sh\necho \"at $ANTHROPIC_BASE_URL\" >> \"$HOME/asked\"\n",
    );
    claude.write("receipt.py", "RECEIPT_COLUMNS = 42\n");
    say_as_model(&claude, "local-coder");
    claude.stop("Done.");
    terminal.commit("Narrow receipts");
    let is_locked = || terminal.ok(&["ls", ".git/snowball/sessions"], "").contains(".observing");
    eventually("the commit's worker", is_locked);
    claude.stop("Anything else?");
    eventually("the run", || !asked(&terminal).is_empty());
    assert_eq!(asked(&terminal), "at http://local.invalid\n");
}

/// The session says `QUOTE`, and the observer answers with these fields over a decision's.
fn answer_with(claude: &Claude, findings: &[Value]) {
    let mut lines = String::new();
    for fields in findings {
        let mut finding =
            json!({ "type": "decision", "why": "It jams.", "by": "programmer", "evidence": QUOTE });
        finding.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        lines += &format!("{finding}\n");
    }
    claude.repo.write("../home/answers", lines);
    claude.say("assistant", QUOTE);
}

#[test]
fn a_commit_flushes_decisions_onto_the_code_that_they_quote_and_they_refuse_no_edit() {
    let claude = observing(EXTRACT, &[]);
    let repo = &claude.repo;
    claude.write("receipt.py", "RECEIPT_FOOTER = 'Thanks'\n\ndef width():\n    return 42\n");
    let rejected = json!([{ "option": "80 columns", "reason": "lines are lost" }]);
    answer_with(
        &claude,
        &[
            json!({ "title": TITLE, "at": "receipt.py", "code": "width", "rejected": rejected }),
            json!({ "title": "Print two copies", "at": [FILE], "code": "copies=2" }),
            json!({ "title": "Mail receipts", "status": "proposed", "at": ["receipt.py"] }),
        ],
    );
    claude.stop("Done.");
    let commit = repo.commit("Narrow receipts");
    eventually("attaching", || repo.note(&commit).contains("Mail receipts"));
    assert_eq!(repo.why("receipt.py", "return 42"), [TITLE]);
    assert_eq!(repo.why("receipt.py", "FOOTER"), NONE);
    assert_eq!(repo.why(FILE, "copies=2"), ["Print two copies"]);
    let found = &repo.decisions(&["why", "receipt.py"])[0];
    assert_eq!((&found["kind"], &found["rejected"]), (&json!("decision"), &rejected));
    assert_eq!(found["source"]["decided_by"], "person");
    assert!(asked(repo).contains("| receipt.py\n| + RECEIPT_FOOTER"));
    let edit = Claude::new(repo, "two").edit("receipt.py", "42", "80");
    assert!(!edit.refused && edit.text.contains(TITLE));
}

#[test]
fn it_rewords_a_rules_record_and_supersedes_only_the_sessions_own() {
    let claude = observing(EXTRACT, &[]);
    let repo = &claude.repo;
    choose_broker(&claude);
    claude.tool(
        "ExitPlanMode",
        json!({}),
        || json!({ "plan": "# Poll the till\n\nIt has no open port." }),
    );
    repo.record("By hand", &[]);
    answer_with(
        &claude,
        &[
            json!({ "title": "Send orders through RabbitMQ", "rewords": "Broker: RabbitMQ" }),
            json!({ "title": "Push from the till", "supersedes": "Poll the till" }),
            json!({ "title": "Overruled", "rewords": "By hand" }),
            json!({ "title": "Beside it", "supersedes": "By hand" }),
        ],
    );
    claude.send("SessionEnd", json!({}));
    eventually("the run", || repo.titles(&["status"]).contains(&"Beside it".to_owned()));
    assert!(asked(repo).contains("[draft] Broker: RabbitMQ"));
    let found = repo.decisions(&["status"]);
    let titled = |title: &str| found.iter().find(|it| it["title"] == title);
    assert_eq!(titled("Send orders through RabbitMQ").unwrap()["rejected"][0]["option"], "Kafka");
    assert_eq!(titled("Push from the till").unwrap()["supersedes"].as_array().unwrap().len(), 1);
    assert_eq!(titled("By hand").unwrap()["status"], "active");
    assert!(titled("Broker: RabbitMQ").is_none() && titled("Overruled").is_none());
}

#[test]
fn it_is_shown_answers_plans_and_words_on_a_refused_call() {
    let claude = observing(EXTRACT, &[]);
    let result = |block: Value, response: Value| {
        claude.append(
            &json!({ "type": "user", "message": { "content": [block] }, "toolUseResult": response }),
        );
    };
    let plain = json!({ "type": "tool_result", "content": "the output of a tool" });
    let questions = json!([{ "question": "Which width?", "options": [{ "label": "Narrow" }] }]);
    result(plain.clone(), json!({ "questions": questions, "answers": { "Which width?": "Wide" } }));
    result(plain, json!({ "plan": "# Reprint on request" }));
    let words = "The user doesn't want to proceed. To tell you how, the user said:\nuse the logger";
    result(json!({ "type": "tool_result", "is_error": true, "content": words }), json!(null));
    claude.send("SessionEnd", json!({}));
    eventually("the run", || asked(&claude.repo).contains("stopping the agent:\n| use the logger"));
    let asked = asked(&claude.repo);
    assert!(asked.contains("Answer: Wide") && asked.contains("Reprint on request"));
    assert!(!asked.contains("the output of a tool"));
}

#[test]
fn a_transcript_that_is_written_after_the_last_hook_is_waited_for() {
    let claude = observing(EXTRACT, &[]);
    claude.send("SessionEnd", json!({}));
    claude.say("assistant", QUOTE);
    eventually("the run", || asked(&claude.repo).contains(QUOTE));
}
