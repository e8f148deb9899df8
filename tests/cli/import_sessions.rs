//! Old transcripts, read on request.

use serde_json::{Value, json};

use crate::sandbox::{Repo, Sandbox};

pub const QUOTE: &str = "the printer jams on anything wider";
pub const TITLE: &str = "Receipts are 42 columns wide";
pub const CODE: &str = "RECEIPT_COLUMNS = 42\n";
const ANSWER: &str = r#"cat >> "$HOME/asked"; cat "$HOME/answers""#;

/// A repository in which a session's line was committed, between other people's.
pub fn committed() -> (Repo, String) {
    let repo = Sandbox::default().repo("work", &[]);
    repo.write("receipt.py", "SHOP_NAME = 'The corner shop'\n");
    repo.commit("Start");
    repo.write("receipt.py", format!("{}{CODE}DRAWER_COUNT = 2\n", repo.read("receipt.py")));
    let commit = repo.commit("Narrow receipts");
    repo.write("receipt.py", format!("# Receipts.\n{}", repo.read("receipt.py")));
    repo.commit("Later work");
    let answer = |title| json!({ "title": title, "why": "It jams.", "type": "decision", "at": ["receipt.py"], "code": "RECEIPT_COLUMNS", "evidence": QUOTE });
    repo.write("../home/answers", format!("{}\n{}\n", answer(TITLE), answer("Unwanted")));
    repo.git(&["config", "snowball.observeCommand", ANSWER]);
    (repo, commit)
}

pub fn write_transcript(repo: &Repo, path: &str, lines: impl IntoIterator<Item = Value>) {
    let mut text = String::new();
    for mut line in lines {
        line["timestamp"] = json!(chrono::Utc::now() - chrono::TimeDelta::hours(1));
        text += &format!("{line}\n");
    }
    repo.write(format!("../home/{path}"), text);
}

fn claude_session(repo: &Repo, name: &str, code: &str) {
    let edit =
        json!({ "file_path": repo.path.join("receipt.py"), "old_string": "", "new_string": code });
    let turns = [
        ("user", json!("Fix the receipts. The password=Vq83kdhTw02x")),
        ("assistant", json!([{ "type": "tool_use", "id": "1", "name": "Edit", "input": edit }])),
        ("user", json!([{ "type": "tool_result", "tool_use_id": "1" }])),
        ("assistant", json!([{ "type": "text", "text": format!("Narrowed, as {QUOTE}.") }])),
    ];
    let lines = turns.map(|(role, content)| json!({ "type": role, "cwd": repo.path, "sessionId": name, "message": { "content": content } }));
    write_transcript(repo, &format!(".claude/projects/any/{name}.jsonl"), lines);
}

#[test]
fn nothing_is_spent_without_a_yes_or_stored_before_it_was_listed() {
    let (repo, commit) = committed();
    claude_session(&repo, "ours", CODE);
    claude_session(&repo, "abandoned", "NEVER_COMMITTED = 'this line'\n");
    claude_session(&repo.sandbox.repo("other", &[]), "theirs", CODE);

    let said = repo.sb(&["import", "--sessions"]);
    assert!(said.contains("Found 2 sessions") && said.contains("1 run of a model"), "{said}");
    assert!(!repo.sandbox.root.join("home/asked").exists());

    assert!(repo.sb(&["import", "--sessions", "--yes"]).contains(TITLE));
    assert!(!repo.every_object().contains(TITLE) && repo.titles(&["status"]).is_empty());
    assert!(repo.sb(&["import", "--sessions", "--yes"]).contains("1 read already"));
    let asked = repo.read("../home/asked");
    assert_eq!([QUOTE, "Vq83kdhTw02x"].map(|text| asked.matches(text).count()), [1, 0]);

    repo.refused(&["import", "--sessions", "--keep", "--leave-out", "Misspelt"]);
    repo.sb(&["import", "--sessions", "--keep", "--leave-out", "Unwanted"]);
    assert_eq!(repo.why("receipt.py", "42"), [TITLE]);
    assert!(repo.why("receipt.py", "DRAWER").is_empty());
    assert_eq!(repo.titles(&["show", &commit]), [TITLE]);
    assert!(repo.sb(&["import", "--sessions", "--yes"]).contains("No record is waiting"));
}

#[test]
fn a_failed_import_goes_on_where_it_stopped() {
    let (repo, _) = committed();
    claude_session(&repo, "first", CODE);
    let patch =
        "*** Begin Patch\n*** Update File: receipt.py\n@@\n+DRAWER_COUNT = 2\n*** End Patch";
    let said = json!({ "type": "AgentMessage", "content": [{ "text": "Two drawers, then." }] });
    let lines = [
        json!({ "type": "session_meta", "payload": { "id": "second", "cwd": repo.path } }),
        json!({ "payload": { "type": "custom_tool_call", "name": "apply_patch", "input": patch } }),
        json!({ "payload": { "type": "custom_tool_call_output", "output": "Success." } }),
        json!({ "type": "event_msg", "payload": { "item": said } }),
    ];
    write_transcript(&repo, ".codex/sessions/2027/01/02/rollout.jsonl", lines);

    let once = format!(r#"test -e "$HOME/asked" && exit 1; {ANSWER}"#);
    repo.git(&["config", "snowball.observeCommand", &once]);
    assert!(repo.refused(&["import", "--sessions", "--yes"]).contains("1 session could not"));
    assert!(repo.sb(&["import", "--sessions", "--keep"]).contains("Kept 0"), "none was listed");

    repo.git(&["config", "snowball.observeCommand", ANSWER]);
    assert!(repo.sb(&["import", "--sessions", "--yes"]).contains(TITLE));
    let asked = repo.read("../home/asked");
    assert_eq!([QUOTE, "Two drawers"].map(|text| asked.matches(text).count()), [1, 1]);
}
