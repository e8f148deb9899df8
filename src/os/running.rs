//! The git programs that are running on this machine. No process is started to find them.

use std::path::PathBuf;

pub struct RunningGit {
    pub id: u32,
    pub arguments: Vec<String>,
    /// Its current folder, which the system does not tell of another user's process.
    pub folder: Option<PathBuf>,
    /// Its `GIT_DIR`.
    pub git_dir: Option<PathBuf>,
}

fn is_git(name: &[u8]) -> bool {
    name.starts_with(b"git") && !name.starts_with(b"git-snowball")
}

/// Has every one that ran throughout the call, and any that such a one left to carry on for it.
/// Those of other users may be left out, unless `of_all_users`.
#[cfg(target_os = "linux")]
pub fn gits(of_all_users: bool) -> Vec<RunningGit> {
    let mut seen = kernel_threads();
    let mut found = Vec::new();
    // `git gc` goes into the background by leaving a child, which the first list may not have had.
    for _ in 0..2 {
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Some(id) = entry.file_name().to_str().and_then(|id| id.parse().ok())
                && seen.insert(id)
                && runs_git(id, of_all_users)
            {
                found.extend(describe(id));
            }
        }
    }
    found
}

/// They are most of a small machine's processes, and asking about each was a twentieth of a commit's hook.
#[cfg(target_os = "linux")]
fn kernel_threads() -> foldhash::HashSet<u32> {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    // In a container, process 2 is any program.
    if read("/proc/2/comm") != "kthreadd\n" {
        return Default::default();
    }
    read("/proc/2/task/2/children").split(' ').filter_map(|id| id.parse().ok()).collect()
}

/// Mostly in one system call, since it is asked of every process.
#[cfg(target_os = "linux")]
fn runs_git(id: u32, of_all_users: bool) -> bool {
    match std::fs::read_link(format!("/proc/{id}/exe")) {
        Ok(program) => program.file_name().is_some_and(|name| is_git(name.as_encoded_bytes())),
        Err(_) if of_all_users => {
            std::fs::read(format!("/proc/{id}/comm")).is_ok_and(|name| is_git(&name))
        }
        Err(_) => false,
    }
}

/// `None` if the process has ended.
#[cfg(target_os = "linux")]
fn describe(id: u32) -> Option<RunningGit> {
    let words = |file: &str| {
        let bytes = std::fs::read(format!("/proc/{id}/{file}")).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.split_terminator('\0').map(str::to_owned).collect::<Vec<_>>()
    };
    let folder = std::fs::read_link(format!("/proc/{id}/cwd")).ok();
    let git_dir = git_dir_among(&words("environ"));
    let arguments = words("cmdline");
    (!arguments.is_empty()).then_some(RunningGit { id, arguments, folder, git_dir })
}

#[cfg(not(target_os = "linux"))]
pub fn gits(_of_all_users: bool) -> Vec<RunningGit> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind::Always};
    let words = |words: &[std::ffi::OsString]| {
        words.iter().map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let all = system.processes().values();
    let ids: Vec<_> =
        all.filter(|one| is_git(one.name().as_encoded_bytes())).map(|git| git.pid()).collect();
    let details =
        ProcessRefreshKind::nothing().with_cmd(Always).with_cwd(Always).with_environ(Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&ids), true, details);
    let describe = |git: &sysinfo::Process| RunningGit {
        id: git.pid().as_u32(),
        arguments: words(git.cmd()),
        folder: git.cwd().map(PathBuf::from),
        git_dir: git_dir_among(&words(git.environ())),
    };
    ids.iter().filter_map(|&id| system.process(id)).map(describe).collect()
}

fn git_dir_among(environment: &[String]) -> Option<PathBuf> {
    environment.iter().find_map(|pair| pair.strip_prefix("GIT_DIR=")).map(PathBuf::from)
}
