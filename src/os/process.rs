//! Other processes: the ones that started this one, and whether they still run.

use std::process::Command;

#[derive(Clone, Debug)]
pub struct Process {
    pub id: u32,
    parent: u32,
    pub arguments: Vec<String>,
}

impl Process {
    /// The program's name, without its folder or extension.
    pub fn name(&self) -> &str {
        let program = self.arguments.first().map_or("", |word| word.trim_matches('"'));
        std::path::Path::new(program).file_stem().and_then(|name| name.to_str()).unwrap_or("")
    }

    /// Whether it is git or one of its commands, other than ours.
    pub fn is_git(&self) -> bool {
        let name = self.name();
        name == "git" || (name.starts_with("git-") && name != "git-snowball")
    }

    /// Whether it only passes a command on, as a shell does, or git for an alias.
    pub fn is_go_between(&self) -> bool {
        const SHELLS: [&str; 7] = ["sh", "bash", "dash", "zsh", "cmd", "powershell", "pwsh"];
        self.is_git() || SHELLS.iter().any(|shell| self.name().eq_ignore_ascii_case(shell))
    }

    pub fn parent(&self) -> Option<Self> {
        if self.parent == 0 {
            return None;
        }
        describe(self.parent)
    }
}

/// This process's nearer ancestors, nearest first.
pub fn ancestors() -> impl Iterator<Item = Process> {
    const FURTHEST: usize = 16;
    std::iter::successors(describe(std::process::id()), Process::parent).skip(1).take(FURTHEST)
}

#[cfg(target_os = "linux")]
fn describe(id: u32) -> Option<Process> {
    let parent = status(id, "PPid:")?.parse().ok()?;
    let line = std::fs::read(format!("/proc/{id}/cmdline")).ok()?;
    let line = String::from_utf8_lossy(&line);
    Some(Process { id, parent, arguments: line.split('\0').map(str::to_owned).collect() })
}

#[cfg(target_os = "linux")]
fn status(id: u32, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(field))?.trim().to_owned())
}

#[cfg(not(target_os = "linux"))]
fn describe(id: u32) -> Option<Process> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let pid = Pid::from_u32(id);
    let mut system = System::new().ok()?;
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let process = system.process(pid)?;
    if process.status() == sysinfo::ProcessStatus::Zombie {
        return None;
    }
    let mut words = process.cmd().to_vec();
    // The command line of another user's process is not given.
    if words.is_empty() {
        words.push(process.name().to_owned());
    }
    let arguments = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    Some(Process { id, parent: process.parent().map_or(0, Pid::as_u32), arguments })
}

/// A process that has ended, and that its parent has yet to wait for, does not run.
#[cfg(target_os = "linux")]
pub fn is_running(id: u32) -> bool {
    status(id, "State:").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

#[cfg(not(target_os = "linux"))]
pub fn is_running(id: u32) -> bool {
    describe(id).is_some()
}

/// Whether the id is that of a running git, and has not passed to another program.
pub fn is_git(id: u32) -> bool {
    describe(id).is_some_and(|process| process.is_git())
}

/// Asks a process to end.
pub fn terminate(id: u32) {
    let id = id.to_string();
    let _ = if cfg!(windows) {
        Command::new("taskkill").args(["/F", "/PID", &id]).output()
    } else {
        super::platform::shell(&format!("kill {id}")).output()
    };
}

/// Whether the process is known to write its errors where this one does.
pub fn shares_stderr(id: u32) -> bool {
    let stderr = |process: &str| std::fs::read_link(format!("/proc/{process}/fd/2")).ok();
    stderr("self").is_some_and(|ours| Some(ours) == stderr(&id.to_string()))
}
