//! Sealed folders in which programs are run and measured.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

use crate::Options;

const GIT_CONFIG: &str = "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n\
    [gc]\nauto = 0\n[maintenance]\nauto = false\n[snowball]\nobserve = false\n";

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub ms: f64,
    /// The peak resident set, which counts the pages of git's packs that were mapped in.
    pub mb: f64,
}

impl Cost {
    pub fn median(mut costs: Vec<Self>) -> Self {
        costs.sort_by(|a, b| a.ms.total_cmp(&b.ms));
        Self {
            ms: costs[costs.len() / 2].ms,
            mb: costs.iter().map(|cost| cost.mb).fold(0.0, f64::max),
        }
    }
}

pub struct Bench<'a> {
    pub options: &'a Options,
    pub work: Folder,
    /// Much edited text files, and one line of the first that has a decision.
    pub files: Vec<String>,
    pub line: u64,
    pub _root: TempDir,
}

impl Bench<'_> {
    pub fn wants(&self, row: &str) -> bool {
        self.options.only.is_empty() || self.options.only.iter().any(|text| row.contains(text))
    }
}

#[derive(Clone)]
pub struct Folder {
    root: PathBuf,
    pub path: PathBuf,
}

impl Folder {
    pub fn root(root: &Path, program: &Path) -> Self {
        fs::create_dir(root.join("bin")).unwrap();
        fs::copy(program, root.join("bin/git-snowball")).unwrap();
        fs::write(root.join(".gitconfig"), GIT_CONFIG).unwrap();
        Self { root: root.to_owned(), path: root.to_owned() }
    }

    pub fn beside(&self, name: &str) -> Self {
        Self { root: self.root.clone(), path: self.root.join(name) }
    }

    pub fn command(&self, argv: &[&str]) -> Command {
        let file = |name: &str| self.root.join(name);
        let mut command = Command::new(if argv[0] == "git-snowball" {
            file("bin/git-snowball")
        } else {
            on_path(argv[0])
        });
        let path = format!("{}:{}", file("bin").display(), std::env::var("PATH").unwrap());
        command
            .args(&argv[1..])
            .current_dir(&self.path)
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.root)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Runs a program to its end. Files stand in for pipes, so that reading them is not timed.
    pub fn time(&self, argv: &[&str], input: &str) -> Cost {
        let file = |name: &str| self.root.join(name);
        fs::write(file("stdin"), input).unwrap();
        let mut command = self.command(argv);
        command.stdin(File::open(file("stdin")).unwrap());
        command
            .stdout(File::create(file("stdout")).unwrap())
            .stderr(File::create(file("stderr")).unwrap());
        let began = Instant::now();
        let (status, mb) = reap(command.spawn().unwrap().id());
        let ms = began.elapsed().as_secs_f64() * 1e3;
        assert_eq!(status, 0, "{argv:?}: {}", fs::read_to_string(file("stderr")).unwrap());
        Cost { ms, mb }
    }

    pub fn output(&self, argv: &[&str], input: &str) -> String {
        self.time(argv, input);
        String::from_utf8_lossy(&fs::read(self.root.join("stdout")).unwrap()).trim().to_owned()
    }

    pub fn sh(&self, line: &str) -> String {
        self.output(&["sh", "-c", line], "")
    }

    pub fn snowball(&self, args: &[&str]) -> Cost {
        self.time(&[&["git-snowball"], args].concat(), "")
    }
}

fn on_path(program: &str) -> PathBuf {
    std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
        .unwrap()
}

/// Waits for a child, and returns its status and peak memory in MB.
pub fn reap(child: u32) -> (i32, f64) {
    let mut status = 0;
    // SAFETY: both pointers are to live values, and all zeroes is a valid `rusage`.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child as i32, &mut status, 0, &mut usage);
        usage
    };
    let units_to_a_megabyte = if cfg!(target_os = "macos") { 1048576.0 } else { 1024.0 };
    (status, usage.ru_maxrss as f64 / units_to_a_megabyte)
}
