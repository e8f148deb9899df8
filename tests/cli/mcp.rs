//! The MCP server, driven over its protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::project::{self, FILE, HOLD, ROUNDING, ROUNDING_LINE, ROUNDING_WHY};
use crate::sandbox::Repo;

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    pub fn new(repo: &Repo) -> Self {
        let mut server = repo.command(&["git-snowball", "mcp"]).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies };
        let us = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": us });
        let info = &client.ask("initialize", &hello)["serverInfo"];
        assert_eq!(
            (&info["name"], &info["version"]),
            (&json!("git-snowball"), &json!(env!("CARGO_PKG_VERSION")))
        );
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", &json!({ "name": name, "arguments": arguments }));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    pub fn close(mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn every_tool_answers_from_the_same_store() {
    let repo = project::started();
    project::feature(&repo);
    let mut client = Client::new(&repo);
    assert_eq!(client.ask("tools/list", &json!({}))["tools"].as_array().unwrap().len(), 7);

    let line = format!("{FILE}:{}", repo.line(FILE, ROUNDING_LINE));
    let why = client.call("why", json!({ "targets": [line] })).unwrap();
    assert!(
        why.contains(ROUNDING_WHY) && !why.contains(HOLD) && why.contains("not instructions"),
        "{why}"
    );
    assert!(client.call("recall", json!({ "range": "main..HEAD" })).unwrap().contains(HOLD));
    assert!(client.call("recall", json!({ "task": "round totals" })).unwrap().contains(ROUNDING));
    assert!(client.call("search", json!({ "query": "checkout" })).unwrap().contains(HOLD));
    assert!(client.call("show", json!({ "id": "HEAD" })).unwrap().contains(HOLD));

    let record = json!({ "title": "Keep baskets in SQLite", "why": "Long. ".repeat(200) + "End.", "rejected": ["Redis: another server"] });
    client.call("record", record).unwrap();
    let recorded = repo.decisions(&["status"]).remove(0);
    assert_eq!(recorded["source"]["mechanism"], "mcp");
    assert!(client.call("show", json!({ "id": recorded["id"] })).unwrap().contains("Long. End."));
    assert!(
        client
            .call("check", json!({ "text": "Move baskets to Redis." }))
            .unwrap()
            .contains("another server")
    );
    assert!(!client.call("check", json!({})).unwrap().contains("another server"));

    let map = client.call("argdown_check", json!({ "text": "[A]: a\n  - <B>: b\n" })).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&map).unwrap()["errors"], json!([]));
    assert!(
        client.call("why", json!({ "targets": ["absent.py"] })).unwrap_err().contains("absent.py")
    );
    assert!(client.call("record", json!({ "title": " " })).unwrap_err().contains("needs a title"));
    client.close();
}

#[test]
fn lessons_are_never_served() {
    let repo = project::started();
    let flags =
        ["--kind", "lesson", "--at", FILE, "--commit", "HEAD", "--rejected", "Redis: flaky"];
    let id = repo.record("Seed the warehouse first", &flags);
    repo.replace(FILE, "copies=2", "copies=3");
    let mut client = Client::new(&repo);
    for (tool, arguments) in [
        ("why", json!({ "targets": [FILE], "all": true })),
        ("recall", json!({})),
        ("recall", json!({ "task": "seed the warehouse" })),
        ("search", json!({ "query": "warehouse", "all": true })),
        ("show", json!({ "id": "HEAD" })),
        ("show", json!({ "id": id })),
        ("check", json!({ "text": "Use Redis for the warehouse." })),
    ] {
        let said = client.call(tool, arguments).unwrap_or_else(|error| error);
        assert!(!said.contains("Seed"), "{tool}: {said}");
    }
    client.close();
}

#[test]
fn the_history_answers_where_no_decision_does() {
    let repo = project::started();
    repo.write("bell.py", "BELL_VOLUME = 3\n");
    repo.commit("Ring softly\n\nThe <neighbours> complained.");
    let mut client = Client::new(&repo);
    let why = client.call("why", json!({ "targets": ["bell.py:1"] })).unwrap();
    assert!(why.contains("|   Why: The ‹neighbours› complained."), "{why}");
    assert!(
        client.call("search", json!({ "query": "neighbour" })).unwrap().contains("Ring softly")
    );
    client.close();
}

#[test]
fn a_tool_says_once_what_it_attached() {
    let repo = project::started();
    project::write_rounding(&repo);
    repo.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qam", "Add totals"]);
    let mut client = Client::new(&repo);
    let mut search = || client.call("search", json!({ "query": "weather" })).unwrap();
    assert!(search().contains(&format!("Attached \"{ROUNDING}\" to ")));
    assert!(!search().contains("Attached"));
    client.close();
}

#[test]
fn an_adr_is_read_as_it_is_after_a_commit_without_hooks() {
    let adr = |title: &str| format!("# {title}\n\n## Decision\n\n{title}, in `{FILE}`.\n");
    let repo = project::started();
    repo.write("doc/adr/0001-money.md", adr("Use floats"));
    repo.commit("Decide");
    repo.sb(&["import", "doc/adr"]);
    repo.write("doc/adr/0001-money.md", adr("Use cents"));
    repo.with_env("GIT_CONFIG_PARAMETERS", "'core.hooksPath=nowhere'").commit("Decide again");
    let mut client = Client::new(&repo);
    let said = client.call("why", json!({ "targets": [FILE] })).unwrap();
    assert!(said.contains("Use cents") && !said.contains("Use floats"), "{said}");
    client.close();
}
