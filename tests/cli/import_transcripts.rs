//! Each harness's old transcripts are found, and captured as its live sessions are.

use serde_json::{Value, json};

use crate::import_sessions::{CODE, QUOTE, TITLE, committed, write_transcript};
use crate::sandbox::Repo;

fn said() -> String {
    format!("Narrowed, as {QUOTE}.")
}

fn an_hour_ago() -> i64 {
    (chrono::Utc::now() - chrono::TimeDelta::hours(1)).timestamp_millis()
}

/// Has a transcript written, and expects the observer's record on the session's line alone.
fn is_imported(write: impl Fn(&Repo)) {
    let (repo, _) = committed();
    write(&repo);
    let listed = repo.sb(&["import", "--sessions", "--yes"]);
    assert!(listed.contains("Found 1 session") && listed.contains(TITLE), "{listed}");
    repo.sb(&["import", "--sessions", "--keep", "--leave-out", "Unwanted"]);
    assert_eq!(repo.why("receipt.py", "42"), [TITLE]);
    assert!(repo.why("receipt.py", "DRAWER").is_empty());
}

fn claude_line(cwd: &std::path::Path, role: &str, content: Value) -> Value {
    json!({ "type": role, "cwd": cwd, "sessionId": "one", "message": { "content": content } })
}

fn claude_call(cwd: &std::path::Path, name: &str, input: Value, response: Value) -> [Value; 2] {
    let call = json!([{ "type": "tool_use", "id": "1", "name": name, "input": input }]);
    let mut result =
        claude_line(cwd, "user", json!([{ "type": "tool_result", "tool_use_id": "1" }]));
    result["toolUseResult"] = response;
    [claude_line(cwd, "assistant", call), result]
}

fn claude_write(cwd: &std::path::Path) -> [Value; 2] {
    claude_call(
        cwd,
        "Write",
        json!({ "file_path": cwd.join("receipt.py"), "content": CODE }),
        json!({}),
    )
}

fn claude_answer(repo: &Repo, answer: &str) -> [Value; 2] {
    let question = "How many receipt columns should be printed?";
    let options = json!([
        { "label": "42 columns", "description": "Fits the narrow printer" },
        { "label": "80 columns", "description": "Has room for long names" },
    ]);
    let questions = json!([{ "question": question, "header": "Receipt", "options": options }]);
    let response = json!({ "questions": questions, "answers": { question: answer } });
    claude_call(&repo.path, "AskUserQuestion", json!({ "questions": questions }), response)
}

#[test]
fn rules_need_no_model_and_keep_only_the_last_answer() {
    let (repo, commit) = committed();
    repo.git(&["config", "snowball.observe", "false"]);
    let lines = [
        claude_answer(&repo, "80 columns"),
        claude_answer(&repo, "42 columns"),
        claude_write(&repo.path),
    ];
    write_transcript(&repo, ".claude/projects/any/one.jsonl", lines.concat());

    let listed = repo.sb(&["import", "--sessions", "--yes"]);
    assert!(listed.contains("no model is used") && listed.contains("1 record found"), "{listed}");
    assert!(!repo.sandbox.root.join("home/asked").exists());
    repo.sb(&["import", "--sessions", "--keep"]);
    let decisions =
        repo.decisions(&["why", &format!("receipt.py:{}", repo.line("receipt.py", "42"))]);
    assert_eq!(decisions[0]["rejected"][0]["option"], "80 columns");
    assert_eq!(decisions[0]["commits"], json!([commit]));
    assert!(repo.sb(&["import", "--sessions", "--yes"]).contains("1 read already"));
}

#[test]
fn the_observer_rewords_what_a_rule_captured() {
    let (repo, _) = committed();
    let mut lines = [claude_answer(&repo, "42 columns"), claude_write(&repo.path)].concat();
    lines.push(claude_line(&repo.path, "assistant", json!(said())));
    write_transcript(&repo, ".claude/projects/any/one.jsonl", lines);
    let finding = json!({ "title": TITLE, "why": "It jams.", "type": "decision", "evidence": QUOTE, "rewords": "DRAFT" });
    repo.write("../home/answers", format!("{finding}\n"));
    let reword = r#"draft=$(sed -n 's/^| \[draft\] //p'); sed "s/DRAFT/$draft/" "$HOME/answers""#;
    repo.git(&["config", "snowball.observeCommand", reword]);

    let listed = repo.sb(&["import", "--sessions", "--yes"]);
    for part in ["1 record found", TITLE, "80 columns"] {
        assert!(listed.contains(part), "{listed}");
    }
}

#[test]
fn a_subagent_of_claude_in_a_work_tree_that_is_gone() {
    is_imported(|repo| {
        let gone = repo.path.join(".claude/worktrees/narrow");
        write_transcript(
            repo,
            ".claude/projects/any/one.jsonl",
            [claude_line(&gone, "assistant", json!(said()))],
        );
        let mut lines = claude_write(&gone);
        for line in &mut lines {
            line["isSidechain"] = json!(true);
        }
        write_transcript(repo, ".claude/projects/any/one/subagents/agent-a.jsonl", lines);
    });
}

#[test]
fn an_older_codex_with_a_patch_in_a_command() {
    is_imported(|repo| {
        let patch =
            format!("*** Begin Patch\n*** Update File: receipt.py\n@@\n+{CODE}*** End Patch");
        let arguments = json!({ "command": ["apply_patch", patch] }).to_string();
        let payloads = [
            json!({ "id": "one", "cwd": repo.path }),
            json!({ "type": "function_call", "name": "shell", "arguments": arguments }),
            json!({ "type": "function_call_output", "output": "Done." }),
            json!({ "type": "agent_message", "message": said() }),
        ];
        let lines = payloads.map(|payload| json!({ "payload": payload }));
        write_transcript(repo, ".codex/sessions/2026/01/02/rollout.jsonl", lines);
    });
}

#[test]
fn gemini_in_both_formats() {
    let call =
        json!({ "name": "write_file", "args": { "file_path": "receipt.py", "content": CODE } });
    let message = json!({ "id": "1", "type": "gemini", "timestamp": an_hour_ago(), "content": said(), "toolCalls": [call] });
    is_imported(|repo| {
        repo.write("../home/.gemini/tmp/work/.project_root", repo.path.to_str().unwrap());
        let lines = [json!({ "sessionId": "one" }), message.clone()];
        write_transcript(repo, ".gemini/tmp/work/chats/session-1.jsonl", lines);
    });
    is_imported(|repo| {
        use sha2::Digest;
        let hash = faster_hex::hex_string(&sha2::Sha256::digest(repo.path.to_str().unwrap()));
        let session = json!({ "sessionId": "one", "messages": [message] });
        repo.write(
            format!("../home/.gemini/tmp/{hash}/chats/session-1.json"),
            format!("{session:#}"),
        );
    });
}

#[test]
fn copilot() {
    is_imported(|repo| {
        let arguments = json!({ "path": "receipt.py", "file_text": CODE });
        let lines = [
            ("session.start", json!({ "sessionId": "one", "context": { "cwd": repo.path } })),
            ("tool.execution_start", json!({ "toolName": "create", "arguments": arguments })),
            ("tool.execution_complete", json!({ "success": true })),
            ("assistant.message", json!({ "content": said() })),
        ];
        let lines = lines.map(|(kind, data)| json!({ "type": kind, "data": data }));
        write_transcript(repo, ".copilot/session-state/one/events.jsonl", lines);
    });
}

#[test]
fn pi() {
    is_imported(|repo| {
        let call = json!({ "type": "toolCall", "id": "1", "arguments": { "path": "receipt.py", "content": CODE } });
        let lines = [
            json!({ "type": "session", "id": "one", "cwd": repo.path }),
            json!({ "message": { "role": "assistant", "content": [call] } }),
            json!({ "message": { "role": "toolResult", "toolCallId": "1", "toolName": "write" } }),
            json!({ "message": { "role": "assistant", "content": said() } }),
        ];
        write_transcript(repo, ".pi/agent/sessions/any/one.jsonl", lines);
    });
}

#[test]
fn cursor() {
    is_imported(|repo| {
        let path = repo.path.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), " ");
        let slug = path.split_whitespace().collect::<Vec<_>>().join("-");
        let call = json!({ "type": "tool_use", "name": "Write", "input": { "path": "receipt.py", "contents": CODE } });
        let content = json!([call, { "type": "text", "text": said() }]);
        let line = json!({ "role": "assistant", "message": { "content": content } });
        write_transcript(
            repo,
            &format!(".cursor/projects/{slug}/agent-transcripts/one/one.jsonl"),
            [line],
        );
    });
}

#[test]
fn junie() {
    is_imported(|repo| {
        write_transcript(
            repo,
            ".junie/sessions/index.jsonl",
            [json!({ "sessionId": "one", "projectDir": repo.path })],
        );
        let change = json!({ "afterRelativePath": "receipt.py", "afterContent": { "text": CODE } });
        let events = [
            json!({ "kind": "FileChangesBlockUpdatedEvent", "changes": [change] }),
            json!({ "kind": "ResultBlockUpdatedEvent", "result": said() }),
        ];
        let lines =
            events.map(|it| json!({ "timestampMs": an_hour_ago(), "event": { "agentEvent": it } }));
        write_transcript(repo, ".junie/sessions/one/events.jsonl", lines);
    });
}

#[test]
fn aider() {
    is_imported(|repo| {
        // A day earlier is earlier in any time zone.
        let started = (chrono::Utc::now() - chrono::TimeDelta::days(1)).format("%F %T");
        let edit =
            format!("receipt.py\n```python\n<<<<<<< SEARCH\n=======\n{CODE}>>>>>>> REPLACE\n```");
        let chat = format!(
            "#### Narrow them.\n\n{}\n\n{edit}\n\n> Applied edit to receipt.py  \n",
            said()
        );
        repo.write(
            ".aider.chat.history.md",
            format!("\n# aider chat started at {started}\n\n{chat}"),
        );
    });
}

#[test]
fn opencode_in_both_versions() {
    let state =
        json!({ "status": "completed", "input": { "filePath": "receipt.py", "content": CODE } });
    let text = json!({ "type": "text", "text": said() });
    let time = json!({ "created": an_hour_ago() });
    let write = |repo: &Repo, statements: String| {
        let path = "../home/.local/share/opencode/opencode.db";
        repo.write(path, "");
        let statements = statements.replace("FOLDER", repo.path.to_str().unwrap());
        rusqlite::Connection::open(repo.path.join(path))
            .unwrap()
            .execute_batch(&statements)
            .unwrap();
    };
    let session = "AS SELECT 'one' id, NULL parent_id, 'FOLDER' directory";
    is_imported(|repo| {
        let info = json!({ "role": "assistant", "time": time });
        let call = json!({ "type": "tool", "tool": "write", "state": state });
        write(
            repo,
            format!(
                "CREATE TABLE session {session};
            CREATE TABLE message AS SELECT 'm' id, 'one' session_id, 0 time_created, '{info}' data;
            CREATE TABLE part (id, message_id, data);
            INSERT INTO part VALUES (1, 'm', '{call}'), (2, 'm', '{text}')"
            ),
        );
    });
    is_imported(|repo| {
        let call = json!({ "type": "tool", "name": "write", "state": state });
        let message = json!({ "time": time, "content": [call, text] });
        write(repo, format!(
            "CREATE TABLE session_v2 {session};
            CREATE TABLE session_message AS SELECT 'one' session_id, 'assistant' type, 1 seq, '{message}' data"
        ));
    });
}
