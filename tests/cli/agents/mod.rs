//! Capture and recall, through the hook that Claude Code calls.

mod capture;
mod captured;
mod cold_cache;
mod corrections;
mod dialogues;
mod entry;
mod observations;
mod recall;
mod several_repositories;

use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::project;
use crate::sandbox::Repo;

/// A started project whose hooks are quiet, and never give up on a slow machine.
pub fn quiet() -> Repo {
    let repo = project::started();
    for (key, value) in [("workflow", "off"), ("observe", "false"), ("hookTimeout", "60000")] {
        repo.git(&["config", &format!("snowball.{key}"), value]);
    }
    repo
}

/// As [`quiet`], on a branch with two decisions.
pub fn decided() -> Repo {
    let repo = quiet();
    project::feature(&repo);
    repo
}

#[derive(Debug, Default)]
pub struct Said {
    pub refused: bool,
    pub text: String,
}

/// One session of the client.
pub struct Claude {
    pub repo: Repo,
    session: String,
    subagent: Option<String>,
    calls: Cell<u32>,
}

impl Claude {
    pub fn new(repo: &Repo, session: &str) -> Self {
        Self { repo: repo.clone(), session: session.into(), subagent: None, calls: Cell::new(0) }
    }

    pub fn subagent(&self, name: &str) -> Self {
        Self { subagent: Some(name.into()), ..Self::new(&self.repo, &self.session) }
    }

    fn transcript(&self) -> PathBuf {
        self.repo.sandbox.root.join("home").join(format!("{}.jsonl", self.session))
    }

    pub fn send(&self, event: &str, mut payload: Value) -> Said {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.as_str().into();
        payload["agent_id"] = json!(self.subagent);
        payload["cwd"] = json!(self.repo.path);
        payload["transcript_path"] = json!(self.transcript());
        let ran = self.repo.run(&["git-snowball", "hook", "claude-code"], &payload.to_string());
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        if event == "PreCompact" {
            assert_eq!(ran.stdout, "", "it would become an instruction for the summary");
            return Said::default();
        }
        let reply = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["hookSpecificOutput"];
        assert!(reply.is_null() || reply["hookEventName"] == event, "{reply}");
        let text =
            reply["additionalContext"].as_str().or(reply["permissionDecisionReason"].as_str());
        Said {
            refused: reply["permissionDecision"] == "deny",
            text: text.unwrap_or_default().into(),
        }
    }

    /// Both events of a call, with its effect between them unless it is refused.
    pub fn tool(&self, name: &str, input: Value, effect: impl FnOnce() -> Value) -> Said {
        self.calls.set(self.calls.get() + 1);
        let id = format!("call-{}", self.calls.get());
        let mut call = json!({ "tool_name": name, "tool_input": input, "tool_use_id": id });
        let mut said = self.send("PreToolUse", call.clone());
        if !said.refused {
            call["tool_response"] = effect();
            said.text += &self.send("PostToolUse", call).text;
        }
        said
    }

    pub fn start(&self, source: &str) -> String {
        self.send("SessionStart", json!({ "source": source })).text
    }

    pub fn prompt(&self, text: &str) -> String {
        self.send("UserPromptSubmit", json!({ "prompt": text })).text
    }

    pub fn stop(&self, message: &str) {
        self.say("assistant", message);
        self.send("Stop", json!({ "last_assistant_message": message }));
    }

    pub fn read(&self, name: &str) -> String {
        self.tool("Read", json!({ "file_path": self.repo.path.join(name) }), || json!({})).text
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) -> Said {
        let input =
            json!({ "file_path": self.repo.path.join(name), "old_string": old, "new_string": new });
        self.tool("Edit", input, || json!(self.repo.replace(name, old, new)))
    }

    pub fn write(&self, name: &str, content: &str) -> Said {
        let input = json!({ "file_path": self.repo.path.join(name), "content": content });
        self.tool("Write", input, || json!(self.repo.write(name, content)))
    }

    /// Really runs the command.
    pub fn shell(&self, command: &str) -> String {
        let run = || json!({ "stdout": self.repo.ok(&["sh", "-c", command], "") });
        self.tool("Bash", json!({ "command": command }), run).text
    }

    /// Adds a turn to the transcript.
    pub fn say(&self, role: &str, text: &str) {
        let content = json!([{ "type": "text", "text": text }]);
        self.append(&json!({ "type": role, "message": { "content": content } }));
    }

    pub fn append(&self, line: &Value) {
        let file = std::fs::File::options().create(true).append(true).open(self.transcript());
        writeln!(file.unwrap(), "{line}").unwrap();
    }
}

/// Waits for what a detached process does.
#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..1200).any(|_| {
        holds() || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            false
        }
    });
    assert!(held, "{what} never happened");
}

pub fn log(repo: &Repo) -> String {
    std::fs::read_to_string(repo.path.join(".git/snowball/log")).unwrap_or_default()
}
