//! Proves a harness's wiring, by sending an event through the command that it registers.

use std::path::Path;
use std::time::Duration;

use miette::Result;
use serde_json::{Value, json};

use super::catalog::Harness;
use super::command::{Syntax, portable};
use crate::agent::headless::{Headless, OBSERVER_VARIABLE, PROBE_VARIABLE};
use crate::git::Repo;
use crate::model::Id;
use crate::os::platform;
use crate::setup::Report;

/// What the registrations allow a hook.
const PATIENCE: Duration = Duration::from_secs(10);

/// Tries the command in the file that registers a harness's hooks, and says whether it answered.
///
/// The file only chooses among commands of ours, since a cloned project may have supplied it.
/// If it has none of them, nothing is run.
pub fn prove(repo: &Repo, harness: &Harness, file: &Path, report: &mut Report) -> Result<bool> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let Some(line) = registered(harness.name, &text) else { return Ok(false) };
    let folder = repo.work_dir()?;
    let token = Id::random().to_string();
    let payload = payload(harness.name, &folder.to_string_lossy()).to_string();
    let ran = in_shell(harness.name, &line, &payload)
        .with_variable(PROBE_VARIABLE, &token)
        // A version that knows no probe does nothing under this one.
        .with_variable(OBSERVER_VARIABLE, "1")
        // Without this, cmd would run a `git` that the project holds.
        .with_variable("NoDefaultCurrentDirectoryInExePath", "1")
        .run(&payload, folder, PATIENCE);

    let next = match ran {
        Ok(ran) if ran.succeeded == Some(true) && ran.stdout.contains(&token) => return Ok(true),
        Ok(ran) if ran.succeeded.is_none() => {
            "find out why git-snowball takes so long to start".into()
        }
        Ok(_) => "see that the first git-snowball on PATH is this one".into(),
        Err(error) => format!("see that its shell is on PATH ({error:#})"),
    };
    report.problem(format!("The hook of {} did not answer a test event.", harness.title), next);
    Ok(false)
}

/// The command of ours that the text has for the event in [`payload`].
fn registered(harness: &str, text: &str) -> Option<String> {
    let posix = match harness {
        // Their shims start the program themselves, and cannot be run without the harness.
        "pi" => return text.contains("hook(\"pi\"").then(|| "git-snowball hook pi input".into()),
        "opencode" => {
            let is_shim = text.contains("hook(\"opencode\"");
            return is_shim.then(|| "git-snowball hook opencode prompt".into());
        }
        "aider" => "echo null | git-snowball hook aider stop 2>/dev/null || true".into(),
        "cursor" => "{ git-snowball hook cursor 2>/dev/null || echo {}; }".into(),
        "copilot" if cfg!(windows) => {
            "try { git-snowball hook copilot userPromptSubmitted } catch {}; exit 0".into()
        }
        "copilot" => "git-snowball hook copilot userPromptSubmitted 2>/dev/null || true".into(),
        _ => format!("git-snowball hook {harness} 2>/dev/null || true"),
    };
    let mut forms = [portable(&posix), posix];
    // Codex has both, and runs one of them on Windows only.
    if !cfg!(windows) {
        forms.reverse();
    }
    forms.into_iter().find(|command| {
        let yaml = format!("notifications-command: {command}");
        text.contains(&json!(command).to_string()) || text.lines().any(|line| line == yaml)
    })
}

/// An empty prompt, or the start of a session for a harness that tells of no prompts.
fn payload(harness: &str, folder: &str) -> Value {
    const SESSION: &str = "doctor";
    let named = |event| json!({ "hook_event_name": event, "session_id": SESSION, "cwd": folder });
    match harness {
        "copilot" => json!({ "sessionId": SESSION, "cwd": folder }),
        "pi" => json!({ "ctx": { "sessionId": SESSION, "cwd": folder } }),
        "opencode" => json!({ "sessionID": SESSION, "directory": folder }),
        "cursor" => named("beforeSubmitPrompt"),
        "gemini" => named("BeforeAgent"),
        "duo" => named("SessionStart"),
        _ => named("UserPromptSubmit"),
    }
}

/// The line as the harness would run it. Cursor writes the payload into the line itself.
fn in_shell(harness: &str, line: &str, payload: &str) -> Headless {
    let shell = Syntax::of(harness);
    let line = match (harness, shell) {
        ("cursor", Syntax::Posix) => format!("{line} <<'PAYLOAD'\n{payload}\nPAYLOAD"),
        ("cursor", _) => format!("@'\n{payload}\n'@ | & {line}"),
        _ => line.to_owned(),
    };
    match shell {
        Syntax::Posix => Headless::new(platform::SHELL, &["-c", &line]),
        Syntax::PowerShell => Headless::new("powershell", &["-NoProfile", "-Command", &line]),
        // In an argument its quotes would be escaped in a way that cmd does not know.
        Syntax::Cmd => Headless::new("cmd", &["/d", "/c", "%SNOWBALL_LINE%"])
            .with_variable("SNOWBALL_LINE", &line),
    }
}
