//! An edit that the user turns down, and the agent's second try.

use serde_json::json;

use super::{Claude, quiet};
use crate::project::NONE;

const PRINTING: &str = "    receipt = printer.print_receipt(order)\n";
const TITLE: &str = "Use `printer.poll_until_idle` instead of `time.sleep` in till.py";

/// A session in which the user has just turned down a `sleep` with these words.
fn turned_down(words: &str) -> Claude {
    let claude = Claude::new(&quiet(), "one");
    let repo = &claude.repo;
    repo.write("till.py", format!("import os\n\n\ndef sell(order):\n{PRINTING}"));
    repo.commit("Add the till");
    claude.prompt("Receipts come out cut off");
    claude.say("user", "Receipts come out cut off");

    let input = json!({
        "file_path": repo.path.join("till.py"),
        "old_string": PRINTING,
        "new_string": format!("{PRINTING}    time.sleep(2)\n"),
    });
    claude.send("PreToolUse", json!({ "tool_name": "Edit", "tool_input": input }));
    let call = json!({ "type": "tool_use", "id": "a", "name": "Edit", "input": input });
    claude.append(&json!({ "type": "assistant", "message": { "content": [call] } }));
    let refusal = format!("The user doesn't want this. To go on, the user said:\n{words}");
    let result =
        json!({ "type": "tool_result", "tool_use_id": "a", "is_error": true, "content": refusal });
    claude.append(&json!({ "type": "user", "message": { "content": [result] } }));
    claude
}

fn try_again(claude: &Claude) {
    claude.say("assistant", "The printer reports when it is idle.");
    claude.edit("till.py", "import os\n", "import os\nimport polling\n");
    claude.edit("till.py", PRINTING, &format!("{PRINTING}    printer.poll_until_idle()\n"));
    claude.repo.commit("Wait for the printer");
}

#[test]
fn the_second_try_is_stored_with_the_users_words_and_stops_nobody() {
    let claude = turned_down("can we poll rather than sleep? password=Vq83kdhTw02x");
    try_again(&claude);
    let repo = &claude.repo;
    assert_eq!(repo.why("till.py", "poll_until_idle"), [TITLE]);
    let stored = repo.sb(&["export"]);
    for text in ["can we poll rather than sleep?", "The printer reports when it is idle."] {
        assert!(stored.contains(text), "{text}: {stored}");
    }
    assert!(!stored.contains("Vq83kdhTw02x"));

    let later = Claude::new(repo, "two").edit("till.py", "poll_until_idle()", "flush()");
    assert!(!later.refused && later.text.contains("poll rather than sleep"), "{later:?}");
}

#[test]
fn words_about_something_else_store_nothing() {
    let claude = turned_down("make a branch first");
    try_again(&claude);
    assert_eq!(claude.repo.titles(&["log"]), NONE);
    assert_eq!(claude.repo.titles(&["status"]), NONE);
}
