//! The workflow monitor, plans, lessons and dispatch.

mod dispatch;
mod gate;
mod lessons;
mod phases;
mod practice;

use serde_json::json;

use crate::agents::{Claude, Said, quiet};
use crate::project::FILE;

const PASSED: &str = "3 passed in 0.1s";
const FAILED: &str = "1 failed, 2 passed in 0.1s";

/// A session on a branch of a project with tests, past the remarks on its first write.
fn monitored(mode: &str) -> Claude {
    let repo = quiet();
    repo.git(&["config", "snowball.workflow", mode]);
    repo.write("tests/test_shop.py", "def test_opens():\n    assert True\n");
    repo.commit("Add tests");
    repo.git(&["switch", "-q", "-c", "feature"]);
    let claude = Claude::new(&repo, "one");
    claude.start("startup");
    claude.write("README.md", "A shop.\n");
    claude
}

/// The command is not run, and is said to have printed `output`.
fn pretend(claude: &Claude, command: &str, output: &str) -> Said {
    claude.tool("Bash", json!({ "command": command }), || json!({ "stdout": output }))
}

/// Changes what the tested source file does.
fn tweak(claude: &Claude) -> Said {
    claude.edit(FILE, "copies=", "copies=1+")
}

/// The codes of the monitor's messages, joined by spaces.
fn codes(text: &str) -> String {
    let code = |rest: &str| rest.split(']').next().unwrap().to_owned();
    text.split("git-snowball [").skip(1).map(code).collect::<Vec<_>>().join(" ")
}
