//! An agent that starts above several repositories, or reaches from one into another.

use serde_json::json;

use crate::agents::Claude;
use crate::mcp::Client;
use crate::sandbox::{Repo, Sandbox};

const TILL: &str = "The till's printer jams on more.";
const BANK: &str = "The bank allows no more.";

/// A folder with the repositories `till` and `team/bank`, which decide the same path differently,
/// and `stranger`, which has never seen us.
fn projects() -> Repo {
    let sandbox = Sandbox::default();
    for (name, why) in [("till", TILL), ("team/bank", BANK), ("stranger", "")] {
        let repo = sandbox.repo(&format!("projects/{name}"), &[]);
        repo.write("limits.py", "MOST_COPIES = 2\n");
        repo.commit("Start");
        if !why.is_empty() {
            repo.sb(&["init"]);
            repo.record("Two copies", &["--why", why, "--at", "limits.py:1", "--commit", "HEAD"]);
        }
    }
    let projects = sandbox.at("projects");
    for (key, value) in [("workflow", "off"), ("observe", "false"), ("hookTimeout", "60000")] {
        projects.git(&["config", "--global", &format!("snowball.{key}"), value]);
    }
    projects
}

/// Whether the text gives the till's reason, and the bank's.
fn gives(text: &str) -> (bool, bool) {
    (text.contains(TILL), text.contains(BANK))
}

#[test]
fn hooks_give_each_file_its_own_decisions() {
    let projects = projects();
    let above = |session| Claude::new(&projects, session);
    assert_eq!(above("a").start("startup"), "");
    let said = above("a").read("team/bank/limits.py");
    assert_eq!(gives(&said), (false, true));
    assert!(said.contains("projects/team/bank"), "{said}");
    assert_eq!(gives(&above("b").shell("cd till && cat limits.py")), (true, false));
    let both = above("c").shell("cat till/limits.py stranger/limits.py team/bank/limits.py");
    assert_eq!(gives(&both), (true, true));
    assert!(!projects.path.join("stranger/.git/snowball").exists());

    let agent = above("compacted");
    assert_eq!(gives(&agent.read("till/limits.py")), (true, false));
    assert_eq!(agent.read("till/limits.py"), "");
    agent.send("PreCompact", json!({}));
    assert_eq!(gives(&agent.read("till/limits.py")), (true, false));

    let agent = above("d");
    let refused = agent.edit("till/limits.py", "= 2", "= 3");
    assert!(refused.refused && gives(&refused.text) == (true, false));
    assert!(!agent.edit("till/limits.py", "= 2", "= 3").refused);

    let inside = Claude::new(&projects.subfolder("till"), "e");
    assert_eq!(gives(&inside.shell("cat ../team/bank/limits.py")), (false, true));
    assert!(!inside.shell("cat ../till/limits.py").contains("About the repository"));
}

#[test]
fn a_patch_to_two_repositories_is_refused_once_with_the_decisions_of_both() {
    let projects = projects();
    let change =
        |path| format!("*** Update File: {path}\n@@\n-MOST_COPIES = 2\n+MOST_COPIES = 3\n");
    let changes = change("till/limits.py") + &change("team/bank/limits.py");
    let send = |id: &str| {
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": projects.path,
            "tool_name": "apply_patch", "tool_use_id": id,
            "tool_input": { "command": format!("*** Begin Patch\n{changes}*** End Patch\n") },
        });
        projects.ok(&["git-snowball", "hook", "codex"], &payload.to_string())
    };
    let first = send("1");
    assert!(first.contains("deny") && gives(&first) == (true, true), "{first}");
    assert!(!send("2").contains("deny"));
}

#[test]
fn the_mcp_tools_find_the_repository_from_the_path() {
    let projects = projects();
    let mut client = Client::new(&projects);
    let mut why = |targets: &[&str]| client.call("why", json!({ "targets": targets })).unwrap();
    assert_eq!(gives(&why(&["till/limits.py:1"])), (true, false));
    assert_eq!(gives(&why(&["team/bank"])), (false, true));
    assert_eq!(gives(&why(&["till/limits.py", "team/bank/limits.py#L1"])), (true, true));
    let found = client.call("search", json!({ "query": "copies" })).unwrap();
    assert_eq!(gives(&found), (true, true));
    let id = &projects.subfolder("till").decisions(&["log"])[0]["id"];
    assert_eq!(gives(&client.call("show", json!({ "id": id })).unwrap()), (true, false));
    assert!(!projects.path.join("stranger/.git/snowball").exists());

    let mut record = |at: &[&str]| client.call("record", json!({ "title": "Shout", "at": at }));
    assert!(record(&[]).unwrap_err().contains("`folder`"));
    assert!(record(&["till/limits.py", "team/bank/limits.py"]).unwrap_err().contains("each"));
    record(&["team/bank/limits.py:1"]).unwrap();
    assert!(projects.subfolder("team/bank").sb(&["why", "limits.py"]).contains("Shout"));
    assert!(!projects.subfolder("till").sb(&["why", "limits.py"]).contains("Shout"));
    client.close();

    let mut inside = Client::new(&projects.subfolder("till"));
    let said = inside.call("why", json!({ "targets": ["../team/bank/limits.py"] })).unwrap();
    assert_eq!(gives(&said), (false, true));
    inside.close();
}
