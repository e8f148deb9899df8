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
#[cfg(target_os = "linux")]
pub fn gits() -> Vec<RunningGit> {
    const MOST_PASSES: usize = 20;
    let mut seen = foldhash::HashSet::default();
    let mut found = Vec::new();
    for _ in 0..MOST_PASSES {
        // `git gc` goes into the background by leaving a child, which the list may not have had.
        let mut has_one_ended = false;
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let id = entry.file_name().to_str().and_then(|id| id.parse::<u32>().ok());
            let Some(id) = id.filter(|&id| seen.insert(id)) else { continue };
            if name_of(id).is_some_and(|name| !is_git(&name)) {
                continue;
            }
            match describe(id) {
                Some(git) => found.push(git),
                None => has_one_ended = true,
            }
        }
        if !has_one_ended {
            break;
        }
    }
    found
}

/// With as few system calls as can be, since it is asked of every process.
#[cfg(target_os = "linux")]
fn name_of(id: u32) -> Option<[u8; 16]> {
    use std::io::Read;
    let mut name = [0; 16];
    let length = std::fs::File::open(format!("/proc/{id}/comm")).ok()?.read(&mut name).ok()?;
    (length > 0).then_some(name)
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
pub fn gits() -> Vec<RunningGit> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind::Always};
    let words = |words: &[std::ffi::OsString]| {
        words.iter().map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let mut system = System::new();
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
