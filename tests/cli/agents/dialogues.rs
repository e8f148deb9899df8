//! What the observer is shown of each harness's answers, plans and refused calls.

use git_snowball::agent::event::{Speaker, Transcript, Turn};
use git_snowball::harness::named;
use serde_json::{Value, json};

const ANSWERED: &str = "Which format?\n- TOML: Has comments\n- JSON: Is everywhere\nAnswer: TOML";
const PLAN: &str = "# Archive old orders";
const WORDS: &str = "poll, don't sleep";
const ABOUT_TO_WRITE: &str = "(About to write in till.py:)\nsleep(2)";

fn question() -> Value {
    json!({ "id": "format", "question": "Which format?", "options": [
        { "label": "TOML", "description": "Has comments" },
        { "label": "JSON", "description": "Is everywhere" },
    ] })
}

fn read(harness: &str, lines: &[Value]) -> Vec<Turn> {
    let transcript: Vec<String> = lines.iter().map(Value::to_string).collect();
    named(harness).unwrap().turns(&transcript.join("\n"))
}

#[track_caller]
fn assert_said(turns: &[Turn], expected: &[(Speaker, &str)]) {
    let said: Vec<_> = turns.iter().map(|turn| (turn.speaker, turn.text.trim())).collect();
    assert_eq!(said, expected);
}

#[test]
fn claude_codes_own_words_on_a_dismissed_question_are_not_the_users() {
    let input = json!({ "questions": [question()] });
    let call = json!({ "type": "tool_use", "id": "a", "name": "AskUserQuestion", "input": input });
    let text =
        "The user doesn't want this, the user said:\nThe user wants to clarify these questions.";
    let end =
        json!({ "type": "tool_result", "tool_use_id": "a", "is_error": true, "content": text });
    let lines = [
        json!({ "type": "assistant", "message": { "content": [call] } }),
        json!({ "type": "user", "message": { "content": [end] } }),
    ];
    assert_said(&read("claude-code", &lines), &[]);
}

fn codex_item(item: Value) -> Value {
    json!({ "payload": { "type": "item_completed", "item": item } })
}

#[test]
fn codex() {
    let typed =
        |text: &str| codex_item(json!({ "type": "UserMessage", "content": [{ "text": text }] }));
    let called = |kind: &str, mut payload: Value| {
        payload["type"] = json!(kind);
        payload["call_id"] = json!("a");
        json!({ "payload": payload })
    };
    let arguments = json!({ "questions": [question()] }).to_string();
    let output = json!({ "answers": { "format": { "answers": ["TOML"] } } }).to_string();
    let patch = "*** Begin Patch\n*** Add File: till.py\n+sleep(2)\n*** End Patch\n";
    let lines = [
        called("function_call", json!({ "name": "request_user_input", "arguments": arguments })),
        called("function_call_output", json!({ "output": output })),
        codex_item(json!({ "type": "Plan", "text": "# Delete old orders" })),
        typed("We must keep them"),
        codex_item(json!({ "type": "Plan", "text": PLAN })),
        typed("Implement the plan."),
        called("custom_tool_call", json!({ "name": "apply_patch", "input": patch })),
        called("custom_tool_call_output", json!({ "output": "aborted by user after 4.9s" })),
        typed(WORDS),
        typed(&format!("A previous agent produced the plan below. Go on.\n\n{PLAN}")),
    ];
    let expected = [
        (Speaker::Answer, ANSWERED),
        (Speaker::Agent, "# Delete old orders"),
        (Speaker::Refusal, "We must keep them"),
        (Speaker::Plan, PLAN),
        (Speaker::Agent, ABOUT_TO_WRITE),
        (Speaker::Refusal, WORDS),
        (Speaker::Plan, PLAN),
    ];
    assert_said(&read("codex", &lines), &expected);
}

#[test]
fn a_plan_accepted_in_codex_is_stored_though_no_hook_is_told_its_text() {
    let repo = super::quiet();
    let plan = json!({ "type": "Plan", "text": format!("{PLAN}\n\nThe table is too slow.") });
    repo.write("../home/rollout.jsonl", format!("{}\n", codex_item(plan)));
    let send = |mut payload: Value| {
        payload["session_id"] = json!("one");
        payload["cwd"] = json!(repo.path);
        payload["transcript_path"] = json!(repo.sandbox.root.join("home/rollout.jsonl"));
        repo.ok(&["git-snowball", "hook", "codex"], &payload.to_string());
    };
    send(json!({ "hook_event_name": "Stop", "last_assistant_message": "Here it is." }));
    send(json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Implement the plan." }));
    assert_eq!(repo.titles(&["status"]), ["Archive old orders"]);
}

#[test]
fn gemini() {
    let plan = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&plan, PLAN).unwrap();
    let output = json!({ "answers": { "0": "TOML" } }).to_string();
    let ask = json!({ "name": "ask_user", "args": { "questions": [question()] } });
    let mut answered = ask.clone();
    answered["result"] = json!([{ "functionResponse": { "response": { "output": output } } }]);
    let leave_plan_mode =
        |shown: String| json!({ "name": "exit_plan_mode", "resultDisplay": shown });
    let line = |id: &str, call: Value| json!({ "id": id, "type": "gemini", "toolCalls": [call] });
    let lines = [
        line("a", ask),
        line("a", answered),
        line("b", leave_plan_mode(format!("Feedback: {WORDS}"))),
        line("c", leave_plan_mode(format!("Plan approved: {}", plan.path().display()))),
    ];
    let expected = [(Speaker::Answer, ANSWERED), (Speaker::Refusal, WORDS), (Speaker::Plan, PLAN)];
    assert_said(&read("gemini", &lines), &expected);
}

#[test]
fn copilot() {
    let start = |name: &str, arguments: Value| {
        let data = json!({ "toolCallId": "a", "toolName": name, "arguments": arguments });
        json!({ "type": "tool.execution_start", "data": data })
    };
    let end = |mut data: Value| {
        data["toolCallId"] = json!("a");
        json!({ "type": "tool.execution_complete", "data": data })
    };
    let refusal = format!("The user rejected this tool call. User feedback: {WORDS}");
    let lines = [
        start("ask_user", json!({ "question": "Which format?", "choices": question()["options"] })),
        end(json!({ "success": true, "result": { "content": "User selected: TOML" } })),
        start("create", json!({ "path": "/shop/till.py", "file_text": "sleep(2)" })),
        end(json!({ "success": false, "error": { "message": refusal } })),
        start("view", json!({ "path": "/shop/absent.py" })),
        end(json!({ "success": false, "error": { "message": "Path does not exist" } })),
    ];
    let turns = read("copilot", &lines);
    let expected =
        [(Speaker::Answer, ANSWERED), (Speaker::Agent, ABOUT_TO_WRITE), (Speaker::Refusal, WORDS)];
    assert_said(&turns, &expected);
    assert_eq!(turns[2].turned_down.len(), 1);
}

#[test]
fn opencode() {
    let answered = json!({
        "status": "completed",
        "input": { "questions": [question()] },
        "metadata": { "answers": [["TOML"]] },
    });
    let refused = json!({
        "status": "error",
        "input": { "filePath": "/shop/till.py", "content": "sleep(2)" },
        "error": format!(
            "The user rejected permission to use this specific tool call with the following \
            feedback: {WORDS}"
        ),
    });
    let payload = json!({ "sessionID": "one", "messages": [{
        "info": { "role": "assistant" },
        "parts": [
            { "type": "tool", "tool": "question", "state": answered },
            { "type": "tool", "tool": "write", "state": refused },
        ],
    }] });
    let event = named("opencode").unwrap().event(&payload, Some("idle")).unwrap();
    let Some(Transcript::Turns(turns)) = event.transcript else { panic!("no conversation") };
    let expected =
        [(Speaker::Answer, ANSWERED), (Speaker::Agent, ABOUT_TO_WRITE), (Speaker::Refusal, WORDS)];
    assert_said(&turns, &expected);
}

#[test]
fn pi() {
    let call =
        json!({ "type": "toolCall", "id": "a", "name": "question", "arguments": question() });
    let lines = [
        json!({ "message": { "role": "assistant", "content": [call] } }),
        json!({ "message": {
            "role": "toolResult", "toolCallId": "a", "toolName": "question",
            "content": [{ "text": "TOML" }], "details": { "answer": ["TOML"] },
        } }),
    ];
    assert_said(&read("pi", &lines), &[(Speaker::Answer, ANSWERED)]);
}

#[test]
fn vtcode() {
    let arguments = json!({ "questions": [question()] }).to_string();
    let function = json!({ "name": "request_user_input", "arguments": arguments });
    let output = json!({ "answers": { "format": { "selected": ["TOML"] } } }).to_string();
    let snapshot = json!({ "messages": [
        { "role": "Assistant", "content": "", "tool_calls": [{ "id": "a", "function": function }] },
        { "role": "Tool", "content": output, "tool_call_id": "a" },
    ] });
    assert_said(&read("vtcode", &[snapshot]), &[(Speaker::Answer, ANSWERED)]);
}
