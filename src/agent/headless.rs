//! Runs a harness with no user at it.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use miette::Result;
use serde::{Deserialize, Serialize};

use crate::model::Id;
use crate::os::files::IoContext;
use crate::os::platform;

/// Set for the process that extracts observations. Hooks under it do nothing.
pub const OBSERVER_VARIABLE: &str = "SNOWBALL_OBSERVER";
/// Names a dispatched process. Hooks under it treat its session as a subagent's.
pub const SUBAGENT_VARIABLE: &str = "SNOWBALL_SUBAGENT";

/// Set by `doctor`. A hook that understands its event answers with this word, and does no more.
pub const PROBE_VARIABLE: &str = "SNOWBALL_PROBE";

/// As an argument, a file that holds the prompt. Standard input is then empty, so that a question
/// of the program's own cannot take the prompt's lines for answers.
pub const PROMPT_FILE: &str = "/dev/fd/3";

/// Names a folder in which an observer may keep files while it runs.
pub const SCRATCH_VARIABLE: &str = "SNOWBALL_SCRATCH";

/// The most that is kept of each output stream.
const MAX_OUTPUT_BYTES: u64 = 4 * 1024 * 1024;

/// A command that answers one prompt, as plain text on stdout, and ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headless {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// The prompt is the last argument, for a program that does not read stdin.
    pub prompt_as_argument: bool,
    /// The agent can run no command, not even `git diff`.
    pub lacks_shell: bool,
    /// How the paths start of the files that the harness keeps for itself in the work tree.
    pub own_files: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Model {
    /// Empty where the harness has one provider, or takes it from its environment.
    pub provider: String,
    pub name: String,
}

impl Model {
    pub fn named(name: impl Into<String>) -> Self {
        Self { provider: String::new(), name: name.into() }
    }

    /// Whether it can stand in a command's arguments without being taken for a flag.
    pub fn is_usable(&self) -> bool {
        !self.name.is_empty() && !self.name.starts_with('-') && !self.provider.starts_with('-')
    }
}

/// How a harness reads a session again, with the model that has seen it already.
pub struct Observer {
    /// The session's model, from its transcript and from the one that its events named.
    pub model: fn(&str, Option<&Model>) -> Option<Model>,
    /// The harness with its tools and hooks off. It reads the prompt from stdin.
    pub command: fn(&Model) -> Headless,
    /// A project's settings can choose the provider, so it must run where it finds them.
    pub in_project: bool,
    /// The starts of the names of the variables that can choose the provider.
    pub provider_variables: &'static [&'static str],
}

impl Observer {
    /// Equal in two processes whose variables lead to the same provider.
    pub fn provider_settings(&self) -> Id {
        let variables = std::env::vars_os()
            .map(|(name, value)| format!("{}={}", name.display(), value.display()));
        let mut chosen: Vec<String> = variables
            .filter(|it| self.provider_variables.iter().any(|start| it.starts_with(start)))
            .collect();
        chosen.sort_unstable();
        Id::of(chosen.join("\0").as_bytes())
    }
}

/// Which of a harness's approvals the user has waived for dispatched agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiver {
    /// The harness's own settings decide, and what they would ask about is refused.
    #[default]
    Nothing,
    /// Changes to files in the work tree.
    Edits,
    All,
}

impl Waiver {
    pub const EACH: [Self; 3] = [Self::Nothing, Self::Edits, Self::All];

    /// As a value of the setting.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Edits => "edits",
            Self::All => "all",
        }
    }
}

/// What a dispatched agent may do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permit {
    pub model: Option<String>,
    /// Among `read`, `search`, `edit`, `write` and `shell`, or the harness's own names. Empty for all.
    pub tools: Vec<String>,
    pub read_only: bool,
    /// Paths of extensions or plugins to load, where the harness has them.
    pub extensions: Vec<String>,
    pub waiver: Waiver,
    /// `init` has wired the harness here, so the project has hooks for it to load.
    pub is_wired: bool,
}

impl Permit {
    pub fn has_shell(&self) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|tool| tool == "shell")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ran {
    /// `None` if it ran out of time and was ended.
    pub succeeded: Option<bool>,
    pub stdout: String,
    pub stderr: String,
}

impl Headless {
    pub fn new(program: &str, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(|&argument| argument.to_owned()).collect();
        Self { program: program.to_owned(), arguments, ..Self::default() }
    }

    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Runs it in `folder`. Past `patience`, it is ended with all that it started.
    pub fn run(&self, prompt: &str, folder: &Path, patience: Duration) -> Result<Ran> {
        let program = Path::new(&self.program);
        let mut input = if self.prompt_as_argument { String::new() } else { prompt.to_owned() };
        let mut command = platform::program(&self.program);
        let mut arguments: Vec<_> = self.arguments.iter().map(OsString::from).collect();
        // Only Windows needs the prompt on disk. It goes when the run is over.
        let temporary;
        if let Some(argument) = arguments.iter_mut().find(|argument| *argument == PROMPT_FILE) {
            if cfg!(windows) {
                temporary = temporary_file(prompt).doing("write the prompt for", program)?;
                *argument = temporary.as_os_str().to_owned();
                input.clear();
            } else {
                command = platform::shell(r#"exec "$0" "$@" 3<&0 </dev/null"#);
                command.arg(program);
            }
        }
        command.args(arguments).envs(self.environment.iter().cloned()).current_dir(folder);
        if self.prompt_as_argument {
            platform::add_text(&mut command, prompt);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = platform::isolate(&mut command).spawn().doing("run", program)?;
        let tether = platform::Tether::to(&child);

        let mut stdin = child.stdin.take().expect("stdin is piped");
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let stdout = collect(child.stdout.take().expect("stdout is piped"));
        let stderr = collect(child.stderr.take().expect("stderr is piped"));

        let status = platform::wait_until(&mut child, Instant::now() + patience);
        let succeeded = status.doing("wait for", program)?.map(|status| status.success());
        drop(tether);
        // Even after a clean exit, a leftover child could hold the pipes open.
        platform::kill_tree(&mut child);
        let text = |stream: mpsc::Receiver<Vec<u8>>| {
            let bytes = stream.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        Ok(Ran { succeeded, stdout: text(stdout), stderr: text(stderr) })
    }
}

fn temporary_file(text: &str) -> std::io::Result<tempfile::TempPath> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}

fn collect(mut stream: impl Read + Send + 'static) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = stream.by_ref().take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
        sender.send(bytes)
    });
    receiver
}
