//! What a dispatched agent did, as its hooks saw it. Its own report is only a claim.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use miette::Result;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::agent::event::{Call, Event, Moment, Tool};
use crate::agent::shell_files;
use crate::method::workflow::Verdict;
use crate::os::files::{self, IoContext};
use crate::shell::Command;
use crate::store::Store;

/// Holds the path of the file that a dispatched agent's hooks append to.
pub const TRACE_VARIABLE: &str = "SNOWBALL_TRACE";

#[derive(Serialize, Deserialize)]
enum Step {
    /// Something else, which shows that the hooks run.
    Other,
    MayHaveWritten(Vec<String>),
    Tested {
        passed: Option<bool>,
    },
}

/// Adds an event to the trace, in a process that `dispatch` started.
pub fn follow(
    store: &Store,
    event: &Event,
    commands: &[Command],
    start: &Path,
    verdict: Option<Verdict>,
) -> Result<()> {
    let Some(path) = std::env::var_os(TRACE_VARIABLE).map(PathBuf::from) else { return Ok(()) };
    let paths = match &event.moment {
        Moment::AfterTool(Call { tool: Tool::Edit(edits), .. }, _) => {
            edits.iter().map(|edit| edit.path.clone()).collect()
        }
        Moment::AfterTool(..) => shell_files::named_by_writers(commands, start),
        _ => Vec::new(),
    };
    let paths =
        paths.iter().filter_map(|path| store.git.work_tree().relative(&event.cwd, path).ok());
    let paths: Vec<_> = paths.collect();
    let mut steps = vec![if paths.is_empty() { Step::Other } else { Step::MayHaveWritten(paths) }];
    steps.extend(verdict.map(|verdict| Step::Tested {
        passed: (verdict != Verdict::Unclear).then_some(verdict == Verdict::Passed),
    }));
    let line = |step| serde_json::to_string(step).expect("a step is plain data") + "\n";
    let lines: String = steps.iter().map(line).collect();
    let mut file = std::fs::File::options().append(true).open(&path).doing("open", &path)?;
    file.write_all(lines.as_bytes()).doing("write", &path)
}

#[derive(Debug, Default)]
pub struct Trace {
    /// False if the harness ran no hook, so that nothing else here is known.
    pub is_known: bool,
    pub files: BTreeSet<String>,
    pub tests_ran: bool,
    /// Of the last run.
    pub tests_passed: Option<bool>,
}

impl Trace {
    /// The file to name in [`TRACE_VARIABLE`]. It is removed when dropped.
    pub fn begin() -> Result<NamedTempFile> {
        NamedTempFile::with_prefix("snowball-trace-").doing("write in", &std::env::temp_dir())
    }

    pub fn read(file: &NamedTempFile) -> Result<Self> {
        let text = files::read_text(file.path())?.unwrap_or_default();
        let mut trace = Self { is_known: !text.is_empty(), ..Self::default() };
        for step in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match step {
                Step::Other => {}
                Step::MayHaveWritten(paths) => trace.files.extend(paths),
                Step::Tested { passed } => (trace.tests_ran, trace.tests_passed) = (true, passed),
            }
        }
        Ok(trace)
    }
}
