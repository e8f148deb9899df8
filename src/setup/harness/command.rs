//! Hook commands, and the shells that harnesses run them in.
//!
//! Those in `hooks/` are POSIX lines. On Windows some harnesses use another shell, and have no
//! place for a second command. Their lines then go through git, which brings its own `sh`. That
//! starts two more processes, so personal wiring on other systems does without.

use serde_json::Value;

const HOOK: &str = "git-snowball hook ";
/// In a linked worktree git sets `GIT_DIR` for an alias, which would hide other repositories.
const OPENING: &str = "git -c \"alias.snowball-hook=!unset GIT_DIR; ";
const CLOSING: &str = "\" snowball-hook";

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Posix,
    PowerShell,
    Cmd,
}

impl Syntax {
    /// That of the shell that a harness uses on this system.
    pub fn of(harness: &str) -> Self {
        match harness {
            _ if !cfg!(windows) => Self::Posix,
            "codex" | "copilot" | "cursor" | "gemini" => Self::PowerShell,
            "aider" | "duo" | "junie" => Self::Cmd,
            _ => Self::Posix,
        }
    }
}

/// Whether a harness's commands must go through git. Shared files may be used on any system.
pub fn must_be_portable(harness: &str, shared: bool) -> bool {
    let has_other_shell = matches!(harness, "aider" | "cursor" | "duo" | "gemini" | "junie");
    has_other_shell && (shared || cfg!(windows))
}

/// A POSIX line as one simple command, which means the same to sh, PowerShell and cmd.
pub fn portable(line: &str) -> String {
    // Aider may put a shell of its own before a line, which takes all up to the first pipe.
    match line.split_once(" | ") {
        Some((input, hook)) => format!("{input} | {OPENING}{hook}{CLOSING}"),
        None => format!("{OPENING}{line}{CLOSING}"),
    }
}

/// Whether a command in a harness's settings is one that some version of `init` wrote.
pub fn is_ours(command: &str) -> bool {
    let line = command.strip_prefix(OPENING).unwrap_or(command);
    line.strip_prefix("{ ").unwrap_or(line).starts_with(HOOK)
}

/// The text, with each line that runs our hook made [`portable`].
pub fn with_portable_lines(text: &str) -> String {
    let mut rewritten = String::new();
    for line in text.lines() {
        rewritten += &if line.contains(HOOK) { portable(line) } else { line.to_owned() };
        rewritten += "\n";
    }
    rewritten
}

/// Makes each command of ours in the value [`portable`].
pub fn make_portable(value: &mut Value) {
    match value {
        Value::String(command) if is_ours(command) => *command = portable(command),
        Value::Array(items) => items.iter_mut().for_each(make_portable),
        Value::Object(members) => members.values_mut().for_each(make_portable),
        _ => {}
    }
}
