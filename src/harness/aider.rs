//! Aider. It has no hooks, but it runs a file of commands as it starts and a notifier as it stops.

use serde_json::Value;

use super::{Adapter, fields, launch};
use crate::agent::event::{Event, Moment, Reach, Reply, Start, Transcript, Turn};
use crate::agent::headless::{Headless, Model, Observer, PROMPT_FILE, Permit, Waiver};
use crate::method::skills;
use crate::os::platform::NULL_FILE;

pub struct Aider;

const HISTORY: &str = ".aider.chat.history.md";
const UNATTENDED: [&str; 8] = [
    "--no-analytics",
    "--no-pretty",
    "--no-stream",
    "--no-check-update",
    "--no-show-release-notes",
    "--no-show-model-warnings",
    "--no-detect-urls",
    "--no-gitignore",
];

impl Adapter for Aider {
    fn name(&self) -> &'static str {
        "aider"
    }

    fn reach(&self) -> Reach {
        fields::ONLY_AT_START
    }

    fn event(&self, _: &Value, name: Option<&str>) -> Option<Event> {
        let moment = match name? {
            "start" => Moment::SessionStart(Start::Fresh),
            "stop" => Moment::Stop { last_message: None },
            _ => return None,
        };
        // All the chats of a work tree go into one file at its top, so they count as one session.
        let cwd = std::env::current_dir().ok()?;
        let top = cwd.ancestors().find(|folder| folder.join(".git").exists())?;
        let session = format!("aider {}", top.display());
        let transcript = Some(Transcript::File(top.join(HISTORY)));
        Some(Event { session, subagent: None, cwd, transcript, model: None, moment })
    }

    /// The text goes into a file that Aider then reads. Aider cannot load skills.
    fn render(&self, _: &Value, _: &Event, reply: &Reply) -> String {
        reply.text.trim_start_matches(skills::bootstrap()).trim_start().to_owned()
    }

    fn silence(&self) -> &'static str {
        ""
    }

    fn turns(&self, transcript: &str) -> Vec<Turn> {
        let lines: Vec<_> = transcript.lines().map(speaker_and_text).collect();
        let turn = |lines: &[(&str, &str)]| {
            let said: Vec<_> = lines.iter().map(|(_, text)| text.trim_end()).collect();
            fields::turn(lines[0].0, said.join("\n").trim().to_owned())
        };
        lines.chunk_by(|a, b| a.0 == b.0).filter_map(turn).collect()
    }

    fn observer(&self) -> Option<&'static Observer> {
        Some(&Observer {
            model,
            command: observer,
            in_project: true,
            provider_variables: &[
                "AIDER_",
                "OPENAI_",
                "ANTHROPIC_",
                "OLLAMA_",
                "AZURE_",
                "LM_STUDIO_",
            ],
        })
    }

    /// With no user, each of its questions gets the answer yes, but for running a command.
    fn approves_unasked(&self, permit: &Permit) -> Waiver {
        if permit.read_only { Waiver::Nothing } else { Waiver::Edits }
    }

    fn dispatcher(&self, permit: &Permit) -> Option<Headless> {
        let mut arguments = UNATTENDED.to_vec();
        arguments.extend(["--yes-always", "--no-auto-commits", "--message-file", PROMPT_FILE]);
        if permit.read_only {
            arguments.extend(["--chat-mode", "ask"]);
        }
        let command = launch::command("aider", &arguments, permit);
        Some(Headless { lacks_shell: true, own_files: Some(".aider."), ..command })
    }
}

/// Aider announces its model as it starts, and after `/model`. The name includes the provider.
fn model(transcript: &str, _: Option<&Model>) -> Option<Model> {
    transcript.lines().rev().find_map(|line| {
        let rest = line.strip_prefix("> Main model: ").or(line.strip_prefix("> Model: "))?;
        Some(Model::named(rest.split_once(" with ")?.0))
    })
}

fn observer(model: &Model) -> Headless {
    let mut arguments = UNATTENDED.to_vec();
    arguments.extend(["--no-git", "--chat-mode", "ask", "--no-notifications"]);
    arguments.extend(["--model", &model.name, "--weak-model", &model.name]);
    arguments.extend(["--message-file", PROMPT_FILE, "--no-restore-chat-history"]);
    // It runs in the project, whose start-up commands and histories it must leave alone.
    for file in ["--load", "--chat-history-file", "--input-history-file", "--llm-history-file"] {
        arguments.extend([file, NULL_FILE]);
    }
    Headless::new("aider", &arguments)
}

fn speaker_and_text(line: &str) -> (&str, &str) {
    match line.strip_prefix("#### ") {
        Some(typed) if !typed.starts_with('/') => ("user", typed),
        None if !line.starts_with('>') && !line.starts_with("# aider chat started") => {
            ("assistant", line)
        }
        _ => ("aider", line),
    }
}
