//! Feeds every adapter its payloads. They all tell one story, so one table says what they mean.
//!
//! `docs/harnesses.md` says which were recorded from the real clients.

use std::fs;
use std::path::{Path, PathBuf};

use git_snowball::agent::event::{
    Change, Event, Exit, Moment, Reply, Speaker, Start, Tool, Transcript, Turn,
};
use git_snowball::agent::headless::Model;
use git_snowball::agent::headless::Permit;
use git_snowball::harness::{ADAPTERS, Adapter, named};
use serde_json::{Value, json};

const MEANINGS: [(&str, &str); 16] = [
    ("start", "start"),
    ("prompt", "typed Translate the second line."),
    ("read", "Success: read hello.txt 2-3"),
    ("before an edit", r#"before: hello.txt "two" to "deux""#),
    ("edit", r#"Success: hello.txt "two" to "deux""#),
    (
        "before a patch",
        r##"before: hello.txt "one\ntwo" to "one\ndeux", docs/plan.md is "# Plan\n""##,
    ),
    ("patch", r##"Success: hello.txt "one\ntwo" to "one\ndeux", docs/plan.md is "# Plan\n""##),
    ("write", r##"Success: plan.md is "# Plan\n""##),
    ("pass", r"Success: printf 'fine\n'"),
    ("failure", r"Failure: printf 'broken\n'; exit 4"),
    ("answer", "Success: Which format? TOML of TOML|JSON"),
    (
        "form",
        "Success: Which store? SQLite, embedded of SQLite, embedded|Redis; \
         Which systems? Linux|BSD of Linux|BSD|Haiku",
    ),
    ("stop", "stop"),
    ("compaction", "compaction"),
    ("end", "end"),
    ("ignored", "ignored"),
];

fn fixture(adapter: &dyn Adapter, extension: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/payloads");
    folder.join(adapter.name()).with_extension(extension)
}

/// Each has a `story`, a `payload`, and an `event` where the payload does not name it.
fn samples(adapter: &dyn Adapter) -> Vec<Value> {
    let parse = |line| {
        let mut sample: Value = serde_json::from_str(line).unwrap();
        if let Some(path) = sample["payload"].get_mut("transcript_path") {
            *path = json!(fixture(adapter, "transcript"));
        }
        sample
    };
    fs::read_to_string(fixture(adapter, "jsonl")).unwrap().lines().map(parse).collect()
}

fn sample(name: &str, story: &str) -> Value {
    let mut samples = samples(named(name).unwrap()).into_iter();
    samples.find(|sample| sample["story"] == story).unwrap()
}

fn event(adapter: &dyn Adapter, sample: &Value) -> Option<Event> {
    adapter.event(&sample["payload"], sample["event"].as_str())
}

fn describe(event: Option<&Event>) -> String {
    let Some(event) = event else { return "ignored".into() };
    match &event.moment {
        Moment::SessionStart(Start::Fresh) => "start".into(),
        Moment::Prompt { text, typed } => {
            // `opencode run` puts quotes around its message.
            format!("{}typed {}", if *typed { "" } else { "un" }, text.trim_matches('"'))
        }
        Moment::BeforeTool(call) => format!("before: {}", describe_tool(&call.tool)),
        Moment::AfterTool(call, outcome) => {
            if matches!(call.tool, Tool::Shell { .. }) {
                let printed = if outcome.exit == Exit::Failure { "broken" } else { "fine" };
                assert!(outcome.output.lines().any(|line| line == printed), "{outcome:?}");
            }
            format!("{:?}: {}", outcome.exit, describe_tool(&call.tool))
        }
        Moment::Stop { .. } => "stop".into(),
        Moment::BeforeCompaction => "compaction".into(),
        Moment::SessionEnd => "end".into(),
        other => format!("{other:?}"),
    }
}

fn describe_tool(tool: &Tool) -> String {
    let name = |path: &Path| path.strip_prefix("/repo").unwrap_or(path).display().to_string();
    match tool {
        Tool::Read(reads) => {
            let lines = reads[0].lines.unwrap();
            format!("read {} {}-{}", name(&reads[0].path), lines.start, lines.end)
        }
        Tool::Edit(edits) => {
            let described = edits.iter().map(|edit| match &edit.change {
                Change::Write(text) => format!("{} is {text:?}", name(&edit.path)),
                Change::Replace(all) => {
                    format!("{} {:?} to {:?}", name(&edit.path), all[0].old, all[0].new)
                }
                Change::Delete => format!("{} goes", name(&edit.path)),
            });
            described.collect::<Vec<_>>().join(", ")
        }
        Tool::Shell { command, .. } => command.clone(),
        Tool::Ask(questions) => {
            let described = questions.iter().map(|question| {
                let labels: Vec<_> = question.options.iter().map(|o| o.label.as_str()).collect();
                format!("{} {} of {}", question.text, question.answer.join("|"), labels.join("|"))
            });
            described.collect::<Vec<_>>().join("; ")
        }
        other => format!("{other:?}"),
    }
}

#[test]
fn every_adapter_understands_its_payloads() {
    for &adapter in ADAPTERS {
        for sample in samples(adapter) {
            let event = event(adapter, &sample);
            let (_, meaning) =
                MEANINGS.iter().find(|(story, _)| sample["story"] == *story).unwrap();
            assert_eq!(describe(event.as_ref()), *meaning, "{}: {sample}", adapter.name());
            // Aider sends nothing, so its folder is the hook's own.
            if let Some(event) = event.filter(|_| adapter.name() != "aider") {
                assert_eq!(event.cwd, Path::new("/repo"), "{sample}");
                assert_eq!(event.subagent, None, "{sample}");
                assert!(!event.session.is_empty(), "{sample}");
            }
        }
    }
}

#[test]
fn a_payload_with_any_value_missing_or_mistyped_causes_no_panic() {
    fn damaged(value: &Value) -> Vec<Value> {
        let mut all =
            vec![Value::Null, json!(-1), json!(u64::MAX), json!(""), json!([]), json!({})];
        for (key, inner) in value.as_object().into_iter().flatten() {
            all.extend(damaged(inner).into_iter().map(|damage| {
                let mut whole = value.clone();
                whole[key] = damage;
                whole
            }));
        }
        all
    }
    for &adapter in ADAPTERS {
        let events = samples(adapter).into_iter().flat_map(|sample| {
            let payloads = damaged(&sample["payload"]).into_iter();
            payloads.filter_map(move |payload| adapter.event(&payload, sample["event"].as_str()))
        });
        assert!(events.count() > 0, "{}", adapter.name());
    }
}

#[test]
fn a_transcript_gives_only_what_was_said() {
    let said = |turns: Vec<Turn>| -> Vec<_> {
        turns.into_iter().map(|turn| (turn.speaker, turn.text.replace('"', ""))).collect()
    };
    let expected = [
        (Speaker::User, "Translate the second line.".to_owned()),
        (Speaker::Agent, "It is translated.".to_owned()),
    ];
    for &adapter in ADAPTERS.iter().filter(|adapter| !["duo", "opencode"].contains(&adapter.name()))
    {
        let text = fs::read_to_string(fixture(adapter, "transcript")).unwrap();
        for text in [text.replace('\n', "\r\n"), text] {
            assert_eq!(said(adapter.turns(&text)), expected, "{}", adapter.name());
        }
    }
    let opencode = named("opencode").unwrap();
    for stop in samples(opencode).iter().filter(|sample| sample["story"] == "stop") {
        let event = event(opencode, stop).unwrap();
        // The next prompt does not bring the conversation, so an approval needs this.
        assert_eq!(event.moment, Moment::Stop { last_message: Some(expected[1].1.clone()) });
        let Some(Transcript::Turns(turns)) = event.transcript else {
            panic!("no conversation in {stop}");
        };
        assert_eq!(said(turns), expected);
    }
}

#[test]
fn an_observer_is_given_the_sessions_model_and_no_text_as_an_argument() {
    let named_by_events = Model { provider: "home".into(), name: "tiny".into() };
    for (harness, transcript, arguments) in [
        ("claude-code", r#"{"message":{"model":"tiny"}}"#, "--model tiny"),
        ("codex", r#"{"payload":{"model_provider":"home"}}"#, r#"provider="home" --model tiny"#),
        ("gemini", r#"{"model":"tiny"}"#, "--model tiny"),
        ("pi", r#"{"message":{"provider":"home","model":"tiny"}}"#, "--provider home --model tiny"),
        ("opencode", "", "--model home/tiny"),
        ("cursor", "", "--model tiny"),
        ("vtcode", r#"{"metadata":{"provider":"home","model":"tiny"}}"#, "home --model tiny"),
        ("aider", "> Model: home/tiny with whole edit format", "--model home/tiny"),
    ] {
        let observer = named(harness).unwrap().observer().unwrap();
        assert_eq!((observer.model)("", None), None, "{harness}");
        let command =
            (observer.command)(&(observer.model)(transcript, Some(&named_by_events)).unwrap());
        assert!(command.arguments.join(" ").contains(arguments), "{command:?}");
        assert!(!command.prompt_as_argument, "{harness}");
    }
    assert!(named("copilot").unwrap().observer().is_none());
}

#[test]
fn replies_are_in_each_harnesss_dialect() {
    const CONTEXT: &str = "/hookSpecificOutput/additionalContext";
    const DECISION: &str = "/hookSpecificOutput/permissionDecision";
    for (name, context, verdict, refusal) in [
        ("claude-code", CONTEXT, DECISION, json!("deny")),
        ("codex", CONTEXT, DECISION, json!("deny")),
        ("vtcode", CONTEXT, DECISION, json!("deny")),
        ("gemini", CONTEXT, "/decision", json!("deny")),
        ("copilot", "/additionalContext", "/permissionDecision", json!("deny")),
        ("cursor", "/additional_context", "/permission", json!("deny")),
        ("junie", "/additionalContext", "/decision", json!("block")),
        ("pi", "/text", "/refuses", json!(true)),
        ("opencode", "/text", "/refuses", json!(true)),
    ] {
        let adapter = named(name).unwrap();
        let render = |story: &str, reply: Reply| -> Value {
            let mut samples = samples(adapter).into_iter();
            let sample = samples.find(|s| s["story"].as_str().unwrap().starts_with(story)).unwrap();
            let event = event(adapter, &sample).unwrap();
            serde_json::from_str(&adapter.render(&sample["payload"], &event, &reply)).unwrap()
        };
        let told = render("prompt", Reply::context("a \"fact\""));
        assert_eq!(told.pointer(context), Some(&json!("a \"fact\"")), "{name}");
        let refused = render("before", Reply::refusal("the reason"));
        assert_eq!(refused.pointer(verdict), Some(&refusal), "{name}");
        assert!(refused.to_string().contains("the reason"), "{name}");
    }
}

#[test]
fn what_a_harness_leaves_open_is_not_taken_for_a_pass_or_an_answer() {
    let unanswered = "Success: Which format?  of TOML|JSON";
    for (name, story, place, value, meaning) in [
        ("codex", "pass", "/transcript_path", Value::Null, "Unknown"),
        ("copilot", "pass", "/toolResult/textResultForLlm", json!("fine\n<running>"), "Unfinished"),
        ("gemini", "pass", "/tool_response/llmContent", json!("Cancelled.\nfine"), "Unfinished"),
        ("opencode", "pass", "/output/metadata/exit", Value::Null, "Unfinished"),
        ("vtcode", "pass", "/tool_response/exit_code", Value::Null, "Unfinished"),
        ("copilot", "answer", "/toolResult/textResultForLlm", json!("Nobody is here."), unanswered),
        ("gemini", "answer", "/tool_response/llmContent", json!("User dismissed it."), unanswered),
        ("pi", "answer", "/event/details/answer", json!([]), unanswered),
        (
            "codex",
            "answer",
            "/tool_response",
            json!({"answers": {"format": {"answers": ["None of the above", "user_note: INI"]}}}),
            "Success: Which format? INI of",
        ),
    ] {
        let mut sample = sample(name, story);
        *sample["payload"].pointer_mut(place).unwrap() = value;
        let described = describe(event(named(name).unwrap(), &sample).as_ref());
        assert!(described.starts_with(meaning), "{name}: {described}");
    }
}

#[test]
fn cursors_events_through_claudes_hooks_are_ignored() {
    let mut sample = sample("claude-code", "prompt");
    sample["payload"]["cursor_version"] = json!("3.7.0");
    assert_eq!(event(named("claude-code").unwrap(), &sample), None);
}

#[test]
fn a_reviewer_is_never_launched_as_a_writer() {
    let writer = Permit { model: Some("small".into()), ..Permit::default() };
    let reviewer = Permit { read_only: true, ..writer.clone() };
    for &adapter in ADAPTERS {
        let command = adapter.dispatcher(&writer).unwrap();
        assert!(command.arguments.contains(&"small".to_owned()), "{command:?}");
        assert_ne!(adapter.dispatcher(&reviewer), Some(command));
    }
}

#[test]
fn a_subagents_task_is_not_the_users_word() {
    for (name, mark) in
        [("codex", "agent_id"), ("copilot", "parentAgentId"), ("opencode", "parentID")]
    {
        let mut sample = sample(name, "prompt");
        sample["payload"][mark] = json!("other");
        let event = event(named(name).unwrap(), &sample).unwrap();
        assert!(
            event.subagent.is_some() && describe(Some(&event)).starts_with("untyped"),
            "{name}"
        );
    }
}
