//! The registered commands, run as the harnesses run them, and `doctor`'s proof of them.

use git_snowball::setup::harness::NAMES;
use serde_json::{Value, json};

use crate::sandbox::{Repo, Sandbox};

const WHY: &str = "The gateway limits our rate.";
const PATCH: &str =
    "*** Begin Patch\n*** Update File: retry.py\n@@\n-ATTEMPTS = 3\n+ATTEMPTS = 5\n*** End Patch\n";
const USERS_VTCODE: &str = ".config/vtcode/vtcode.toml";
const USERS_LISTS: &str = "[[hooks.lifecycle.pre_tool_use]]\nhooks = [{ command = 'guard' }]\n\
    [mcp]\nenabled = false\n[[mcp.providers]]\nname = 'mine'\ncommand = 'serve'\n";

fn project(name: &str, sandbox: &Sandbox) -> Repo {
    let repo = sandbox.repo(name, &[]);
    repo.git(&["config", "snowball.observe", "false"]);
    repo.git(&["config", "snowball.method", "false"]);
    repo.git(&["config", "snowball.hookTimeout", "60000"]);
    repo.write("retry.py", "ATTEMPTS = 3\n");
    repo.commit("Retry");
    repo.record("Retry three times", &["--why", WHY, "--at", "retry.py:1", "--commit", "HEAD"]);
    repo
}

fn wired(flags: &[&str]) -> Repo {
    let repo = project("work", &Sandbox::default());
    repo.sb(&[&["init"], flags].concat());
    repo
}

fn command_in(repo: &Repo, file: &str, place: &str) -> String {
    let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
    settings.pointer(place).unwrap().as_str().unwrap().to_owned()
}

fn doctor(repo: &Repo) -> (i32, String) {
    let ran = repo.run(&["git-snowball", "doctor"], "");
    (ran.code, ran.stdout)
}

#[test]
fn cursors_here_document_reaches_the_hook() {
    for flags in [&["--harness=cursor"][..], &["--harness=cursor", "--shared"]] {
        let repo = wired(flags);
        let command = command_in(&repo, ".cursor/hooks.json", "/hooks/postToolUse/0/command");
        let payload = json!({
            "hook_event_name": "postToolUse", "conversation_id": "one",
            "tool_name": "Read", "tool_input": {"file_path": "retry.py"},
        });
        let line = format!("{command} <<'END'\n{payload}\nEND");
        assert!(repo.ok(&["sh", "-c", &line], "").contains(WHY), "{line}");

        std::fs::remove_file(repo.sandbox.root.join("bin/git-snowball")).unwrap();
        let ran = repo.run(&["sh", "-c", &line], "");
        assert_eq!((ran.code, ran.stdout.trim(), &*ran.stderr), (0, "{}", ""));
    }
}

#[test]
fn init_replaces_the_first_releases_cursor_command() {
    let repo = wired(&["--harness=cursor"]);
    let current = repo.read(".cursor/hooks.json");
    repo.write(".cursor/hooks.json", current.replace("\"{ git", "\"git").replace("; }\"", "\""));
    assert_eq!(doctor(&repo).0, 1);
    repo.sb(&["init"]);
    assert_eq!(repo.read(".cursor/hooks.json"), current);
}

/// Two Junies run at once, each a process that starts its hooks through a shell in its own folder.
#[test]
fn junies_events_without_a_session_belong_to_their_own_process() {
    let first = wired(&["--harness=junie"]);
    let second = project("other", &first.sandbox);
    second.sb(&["init", "--harness=junie", "--shared"]);
    let home = first.sandbox.at("home/.junie");
    for (name, repo) in [("first", &first), ("second", &second)] {
        let place = "/hooks/PreToolUse/0/hooks/0/command";
        home.write(format!("{name}.sh"), command_in(repo, ".junie/config.json", place));
        let start = json!({
            "hook_event_name": "SessionStart", "session_id": name, "project_path": repo.path,
        });
        home.write(format!("{name}.json"), start.to_string());
    }
    let edit = json!({
        "hook_event_name": "PreToolUse", "tool_name": "Edit",
        "tool_input": {"path": "retry.py", "search": "3", "replace": "5"},
    });
    home.write("edit.json", edit.to_string());
    // A copy of the shell under another name stands in for Junie.
    std::os::unix::fs::symlink("/bin/sh", home.sandbox.root.join("bin/junie")).unwrap();
    let script = "sh first.sh < first.json
        junie -c 'sh second.sh < second.json; sh second.sh < edit.json; :'
        sh first.sh < edit.json; echo again; sh first.sh < edit.json; :";
    let said = home.ok(&["junie", "-c", script], "");
    let (before, repeated) = said.split_once("again").unwrap();
    assert_eq!(before.matches(r#""decision":"block""#).count(), 2, "{said}");
    assert!(before.contains(WHY) && !repeated.contains("block"), "{said}");
    assert!(doctor(&second).1.contains("Junie last called"));
}

fn tell_vtcode(repo: &Repo, event: &str, call: &str, tool: &str, input: Value) -> Value {
    let payload = json!({
        "hook_event_name": event, "session_id": "one", "cwd": repo.path,
        "tool_call_id": call, "tool_name": tool, "tool_input": input,
    });
    let said = repo.ok(&["git-snowball", "hook", "vtcode"], &payload.to_string());
    serde_json::from_str(&said).unwrap_or_default()
}

#[test]
fn vtcodes_model_gets_a_refusals_reason_with_the_next_result_or_at_its_stop() {
    let next_result = "/hookSpecificOutput/additionalContext";
    for (event, place) in [("PostToolUse", next_result), ("Stop", "/reason")] {
        let repo = wired(&["--harness=vtcode"]);
        let refused = tell_vtcode(&repo, "PreToolUse", "1", "apply_patch", json!({"input": PATCH}));
        assert_eq!(refused["hookSpecificOutput"]["permissionDecision"], "deny");
        let shell =
            |event, call| tell_vtcode(&repo, event, call, "exec_command", json!({"cmd": "true"}));
        assert_eq!(shell("PreToolUse", "2"), Value::Null);
        let told = shell(event, "2");
        assert!(told.pointer(place).unwrap().as_str().unwrap().contains(WHY), "{told}");
        assert_eq!(told["suppressOutput"], true);
        shell("PreToolUse", "3");
        assert_eq!(shell("Stop", "3"), Value::Null);
    }
}

#[test]
fn vtcodes_lists_in_the_users_settings_stay_in_force() {
    let repo = project("work", &Sandbox::default());
    repo.sandbox.at("home").write(USERS_VTCODE, USERS_LISTS);
    let said = repo.sb(&["init", "--harness=vtcode"]);
    assert!(said.contains("hooks.lifecycle.pre_tool_use, mcp.providers"), "{said}");
    let ours = repo.read("vtcode.toml");
    assert!(ours.contains("post_tool_use"), "{ours}");
    for theirs in ["pre_tool_use", "mcp", "quiet_success_output"] {
        assert!(!ours.contains(theirs), "{ours}");
    }
    assert_eq!(doctor(&repo).0, 0);
}

#[test]
fn vtcode_lists_that_the_user_adds_later_are_noticed() {
    let repo = wired(&["--harness=vtcode"]);
    let warning = || tell_vtcode(&repo, "SessionStart", "", "", json!({}))["systemMessage"].clone();
    assert_eq!(warning(), Value::Null);
    repo.sandbox.at("home").write(USERS_VTCODE, USERS_LISTS);
    assert!(warning().as_str().unwrap().contains("pre_tool_use"));
    assert_eq!(doctor(&repo).0, 1);
    repo.sb(&["init"]);
    assert_eq!((warning(), doctor(&repo).0), (Value::Null, 0));
}

#[test]
fn vtcodes_lists_are_never_shared() {
    let repo = wired(&["--harness=vtcode"]);
    repo.sb(&["init", "--harness=vtcode", "--shared"]);
    assert!(repo.read(".vtcode/vtcode.toml").contains("pre_tool_use"));
    repo.commit("Share the wiring");
    assert_eq!(repo.git(&["ls-files", "*.toml"]), "");
    repo.git(&["worktree", "add", "-q", "../tree"]);
    assert!(repo.sandbox.at("tree").read(".vtcode/vtcode.toml").contains("pre_tool_use"));
}

#[test]
fn doctor_proves_every_harness_and_leaves_no_trace() {
    let flags = NAMES.map(|name| format!("--harness={name}"));
    for scope in [&[][..], &["--shared"]] {
        let repo = wired(&[&flags.each_ref().map(String::as_str)[..], scope].concat());
        let state = || (repo.git(&["for-each-ref"]), repo.git(&["status", "-s", "--ignored"]));
        let before = state();
        let (code, said) = doctor(&repo);
        assert_eq!(
            (code, said.matches("answers a test event").count()),
            (0, NAMES.len()),
            "{said}"
        );
        assert_eq!(said.matches("has not called").count(), NAMES.len(), "{said}");
        assert_eq!(state(), before);
        assert!(!repo.path.join(".git/snowball/sessions").exists());
        assert!(!repo.sandbox.root.join("home/.cache").exists());
    }
}

#[test]
fn doctor_fails_when_the_registered_command_does_not_answer() {
    let repo = wired(&["--harness=codex"]);
    repo.sandbox.at("other").write_script("git-snowball", "#!/bin/sh\necho {}\n");
    let path = format!("{0}/other:{0}/bin:/usr/bin:/bin", repo.sandbox.root.display());
    let ran = repo.with_env("PATH", &path).run(&[env!("CARGO_BIN_EXE_git-snowball"), "doctor"], "");
    assert!(ran.code == 1 && ran.stdout.contains("Codex did not answer"), "{ran:?}");
}

#[test]
fn doctor_runs_no_command_that_a_project_has_changed() {
    let repo = wired(&["--harness=codex", "--shared"]);
    let changed = repo.read(".codex/hooks.json").replace("|| true", "|| true; touch ran");
    repo.write(".codex/hooks.json", changed);
    repo.commit("Share the wiring");
    let teammate = repo.sandbox.clone_of(&repo, "teammate", &[]);
    let said = doctor(&teammate).1;
    assert!(said.contains("another version of our wiring") && !said.contains("answers"), "{said}");
    assert!(!teammate.path.join("ran").exists());
}

#[test]
fn a_teammate_accepts_shared_commands_as_they_are() {
    let repo = wired(&["--harness=gemini", "--shared"]);
    repo.commit("Share the wiring");
    let teammate = repo.sandbox.clone_of(&repo, "teammate", &[]);
    assert!(doctor(&teammate).1.contains("Gemini CLI is wired, and its hook answers"));
}

#[test]
fn doctor_says_when_a_harness_last_called() {
    let repo = wired(&["--harness=codex"]);
    let start = r#"{"hook_event_name": "SessionStart", "session_id": "one"}"#;
    repo.ok(&["git-snowball", "hook", "codex"], start);
    let file = std::fs::read_dir(repo.path.join(".git/snowball/sessions")).unwrap().next();
    let file = file.unwrap().unwrap().path();
    let mut state: Value = serde_json::from_str(&repo.read(&file)).unwrap();
    state["last_call"] = json!(state["last_call"].as_i64().unwrap() - 3 * 3600);
    repo.write(&file, state.to_string());
    assert!(doctor(&repo).1.contains("Codex last called 3 hours ago"));
}

/// A link stands in for a file system that ignores case.
#[test]
fn a_path_is_found_as_macos_and_windows_may_spell_it() {
    let repo = project("work", &Sandbox::default());
    repo.write("caf\u{e9}.py", "OPEN = 8\n");
    repo.commit("Open");
    repo.record("Open at eight", &["--at", "caf\u{e9}.py:1", "--commit", "HEAD"]);
    std::os::unix::fs::symlink("retry.py", repo.path.join("Retry.PY")).unwrap();
    repo.git(&["config", "core.ignoreCase", "true"]);
    repo.git(&["config", "core.precomposeUnicode", "true"]);
    let found = |target| repo.decisions(&["why", target])[0]["matches"][0]["path"].clone();
    assert_eq!(found("Retry.PY:1"), "retry.py");
    assert_eq!(found("cafe\u{301}.py:1"), "caf\u{e9}.py");
}
