//! Telling an author that their text was redacted. The rules have tests of their own.

use serde_json::json;

use crate::project::started;

#[test]
fn record_and_edit_say_which_lines_they_changed_and_only_then() {
    let repo = started();
    let said = |args: &[&str]| repo.run(&[&["git-snowball"], args].concat(), "").stderr;
    let why = "Staging is shared.\nThe login is admin / Winter2024!";
    let stored = "The login is admin / [redacted]";
    assert_eq!(said(&["record", "Call GET /Users/42 first"]), "");
    assert!(
        said(&["record", "Share a login", "--why", why]).ends_with(&format!(":\n  {stored}\n"))
    );

    let recorded = repo.json(&["record", "Log to /home/ada/log", "--why", why]);
    assert_eq!(recorded["redacted"], json!(["Log to ~/log", stored]));
    let id = recorded["id"].as_str().unwrap();
    assert!(said(&["edit", id, "--why", "Passwort: Sommer2026"]).contains("Passwort: [redacted]"));
}

#[test]
fn forbidden_code_is_redacted_like_any_other_text() {
    let repo = started();
    let flags = ["--commit", "HEAD", "--forbid", "DB_PASSWORD=Winter2024x", "--forbid", "sleep("];
    repo.record("No passwords in the code", &flags);
    let stored = repo.every_object();
    assert!(!stored.contains("Winter2024x") && stored.contains("sleep("));
}
