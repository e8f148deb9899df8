use serde_json::json;

use super::{Claude, decided, log, quiet};
use crate::project::{FILE, HOLD};

#[test]
fn nothing_fails_the_harness() {
    let repo = quiet();
    let odd =
        r#"{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": [], "cwd": 1}"#;
    for place in [repo.clone(), repo.sandbox.at("home"), repo.sandbox.repo("bare.git", &["--bare"])]
    {
        for stdin in ["", "{", "7", odd, r#"{"hook_event_name": "Stop"}"#, &"[".repeat(100_000)] {
            let ran = place.run(&["git-snowball", "hook", "claude-code"], stdin);
            assert_eq!((ran.code, ran.stdout.trim(), ran.stderr.as_str()), (0, "{}", ""));
        }
    }
    for words in [&[][..], &["git"], &["unheard-of"], &["--flag", "x"]] {
        let ran = repo.run(&[&["git-snowball", "hook"], words].concat(), "{}");
        assert_eq!((ran.code, ran.stdout + &ran.stderr), (0, String::new()));
    }
}

#[test]
fn a_payload_over_the_limit_is_ignored_with_a_log_line() {
    let repo = quiet();
    assert_eq!(repo.ok(&["git-snowball", "hook", "claude-code"], &" ".repeat(65 << 20)), "{}");
    assert!(log(&repo).contains("64 MB"));
}

#[test]
fn an_event_that_comes_twice_is_answered_once() {
    let claude = Claude::new(&decided(), "one");
    assert!(claude.start("startup").contains(HOLD));
    assert_eq!(claude.start("startup"), "");
}

#[test]
fn events_from_a_borrower_of_claudes_hooks_or_from_the_observer_are_ignored() {
    let repo = decided();
    assert_eq!(
        Claude::new(&repo, "one").send("SessionStart", json!({ "cursor_version": "3" })).text,
        ""
    );
    assert_eq!(Claude::new(&repo.with_env("SNOWBALL_OBSERVER", "1"), "two").read(FILE), "");
}

#[test]
fn a_damaged_session_starts_afresh_and_an_old_one_is_pruned() {
    let claude = Claude::new(&decided(), "../one");
    let folder = claude.repo.path.join(".git/snowball/sessions");
    let files =
        || folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    claude.read(FILE);
    let file = files().pop().unwrap();
    std::fs::write(&file, "{\"contexts\": 3").unwrap();
    assert!(claude.read(FILE).contains(HOLD));
    std::fs::File::open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    Claude::new(&claude.repo, "two").start("startup");
    assert!(!files().contains(&file));
}
