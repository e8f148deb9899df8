//! A temporary world with its own home, PATH and git configuration.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n\
    [init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n\
    [advice]\ndetachedHead = false\n[protocol \"file\"]\nallow = always\n";

#[derive(Clone)]
pub struct Sandbox {
    pub root: PathBuf,
    _folder: Arc<Folder>,
}

/// The sandbox's files, which are checked once the test is done with them.
struct Folder(TempDir);

impl Drop for Folder {
    /// A hook logs its panic and exits 0, which would otherwise pass for one that is rightly silent.
    fn drop(&mut self) {
        if std::thread::panicking() {
            // With this set, a failed test leaves its repositories to be looked at.
            self.0.disable_cleanup(std::env::var_os("SNOWBALL_KEEP").is_some());
            return;
        }
        let files = walkdir::WalkDir::new(self.0.path())
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "objects");
        for file in files.flatten().filter(|file| file.path().ends_with("snowball/log")) {
            let log = fs::read_to_string(file.path()).unwrap_or_default();
            assert!(!log.contains("panicked at"), "a hook panicked:\n{log}");
        }
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        let folder = TempDir::with_prefix("snowball-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["bin", "home"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        fs::write(root.join("home/.gitconfig"), GIT_CONFIG).unwrap();
        // An absolute path, for a long run with an optimised build.
        let program = std::env::var_os("SNOWBALL_BIN");
        let program = program.unwrap_or(env!("CARGO_BIN_EXE_git-snowball").into());
        symlink(program, root.join("bin/git-snowball")).unwrap();
        let path = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&path).map(|dir| dir.join("git")).find(|git| git.is_file());
        symlink(git.expect("git is installed"), root.join("bin/git")).unwrap();
        Self { root, _folder: Arc::new(Folder(folder)) }
    }
}

impl Sandbox {
    /// A folder in the sandbox, which need not be a repository.
    pub fn at(&self, name: &str) -> Repo {
        let path = self.root.join(name);
        fs::create_dir_all(&path).unwrap();
        Repo { sandbox: self.clone(), path, env: Vec::new() }
    }

    /// A new repository; `flags` go to `git init`.
    pub fn repo(&self, name: &str, flags: &[&str]) -> Repo {
        let repo = self.at(name);
        repo.git(&[&["init", "-q"], flags].concat());
        repo
    }

    /// A clone made with stock git only.
    pub fn plain_clone(&self, source: &Repo, name: &str, flags: &[&str]) -> Repo {
        self.at(".").git(&[&["clone", "-q"], flags, &[&source.url(), name]].concat());
        self.at(name)
    }

    /// A clone in which `init` has been run.
    pub fn clone_of(&self, source: &Repo, name: &str, flags: &[&str]) -> Repo {
        let clone = self.plain_clone(source, name, flags);
        clone.sb(&["init"]);
        clone
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone)]
pub struct Repo {
    pub sandbox: Sandbox,
    pub path: PathBuf,
    env: Vec<(String, String)>,
}

impl Repo {
    /// The same folder, with one more environment variable.
    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut repo = self.clone();
        repo.env.push((name.into(), value.into()));
        repo
    }

    pub fn subfolder(&self, name: &str) -> Self {
        Self { path: self.path.join(name), ..self.clone() }
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path.display())
    }

    pub fn command(&self, argv: &[&str]) -> Command {
        let root = &self.sandbox.root;
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).current_dir(&self.path).env_clear();
        command.env("HOME", root.join("home"));
        command.env("PATH", format!("{}/bin:/usr/bin:/bin", root.display()));
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true"), ("LANG", "C.UTF-8")]);
        command.envs(self.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a program, whether or not it succeeds.
    pub fn run(&self, argv: &[&str], stdin: &str) -> Outcome {
        let mut child = self.command(argv).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || input.write_all(stdin.as_bytes()));
            child.wait_with_output().unwrap()
        });
        Outcome {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Runs a program that must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn ok(&self, argv: &[&str], stdin: &str) -> String {
        let outcome = self.run(argv, stdin);
        assert_eq!(outcome.code, 0, "{argv:?}: {}{}", outcome.stdout, outcome.stderr);
        outcome.stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.ok(&[&["git"], args].concat(), "")
    }

    #[track_caller]
    pub fn sb(&self, args: &[&str]) -> String {
        self.ok(&[&["git-snowball"], args].concat(), "")
    }

    /// Runs a command that must be refused, and returns what it said.
    #[track_caller]
    pub fn refused(&self, args: &[&str]) -> String {
        let outcome = self.run(&[&["git-snowball"], args].concat(), "");
        assert!(matches!(outcome.code, 1 | 2), "{args:?}: {outcome:?}");
        outcome.stderr
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn write_script(&self, name: &str, text: &str) {
        self.write(name, text);
        fs::set_permissions(self.path.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{old:?} is not in {name}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// The number of the first line that holds `needle`.
    #[track_caller]
    pub fn line(&self, name: &str, needle: &str) -> usize {
        self.read(name).lines().position(|line| line.contains(needle)).expect(needle) + 1
    }

    /// Commits everything and returns the commit's id.
    #[track_caller]
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Runs a command with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.sb(&[&[args[0], "--json"], &args[1..]].concat())).unwrap()
    }

    /// Records a decision and returns its id.
    #[track_caller]
    pub fn record(&self, title: &str, flags: &[&str]) -> String {
        self.json(&[&["record", title], flags].concat())["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn decisions(&self, args: &[&str]) -> Vec<Value> {
        self.json(args)["decisions"].as_array().unwrap().clone()
    }

    /// The sorted titles that a command lists.
    #[track_caller]
    pub fn titles(&self, args: &[&str]) -> Vec<String> {
        let title = |decision: &Value| decision["title"].as_str().unwrap().to_owned();
        let mut titles: Vec<_> = self.decisions(args).iter().map(title).collect();
        titles.sort();
        titles
    }

    /// The titles in force on the line of `name` that holds `needle`.
    #[track_caller]
    pub fn why(&self, name: &str, needle: &str) -> Vec<String> {
        self.titles(&["why", &format!("{name}:{}", self.line(name, needle))])
    }

    /// The note as a reviewer with stock git sees it.
    pub fn note(&self, revision: &str) -> String {
        self.git(&["log", "-1", "--notes=snowball", "--format=%N", revision])
    }

    /// The contents of every object, reachable or not.
    pub fn every_object(&self) -> String {
        self.git(&["cat-file", "--batch-all-objects", "--batch"])
    }
}
