//! What `dispatch` lets a harness do without asking.

use crate::sandbox::{Outcome, Repo, Sandbox};

const CLIENT: &str =
    "#!/bin/sh\necho \"$* $OPENCODE_CONFIG_CONTENT $GITLAB_ENABLE_PROJECT_HOOKS\"; cat\n";

fn project() -> Repo {
    let repo = Sandbox::default().repo("work", &[]);
    repo.write("a.txt", "old\n");
    repo.commit("Start");
    for program in "claude codex gemini copilot opencode cursor-agent junie glab".split(' ') {
        repo.sandbox.at("bin").write_script(program, CLIENT);
    }
    let vtcode = r#"#!/bin/sh
        said=$( (echo "$*"; cat) | tr -d '"\\' | tr '\n\t' '  ')
        item='{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}\n'
        printf "$item" "$said" 'Task: Exec Task'"#;
    repo.sandbox.at("bin").write_script("vtcode", vtcode);
    // It asks a question before it reads its message.
    let aider = "#!/bin/sh\nread answer; echo \"$* answer:$answer.\"; cat /dev/fd/3\n";
    repo.sandbox.at("bin").write_script("aider", aider);
    repo
}

fn dispatch(repo: &Repo, agent: &str, harness: &str) -> Outcome {
    repo.run(&["git-snowball", "dispatch", agent, "Work.", "--harness", harness], "")
}

#[test]
fn no_approval_is_skipped_before_the_user_waives_it() {
    let skips = [
        ("claude-code", "acceptEdits", "edits"),
        ("claude-code", "--allowedTools Read", "all"),
        ("codex", "workspace-write", "edits all"),
        ("gemini", "write_file", "edits all"),
        ("gemini", "run_shell_command", "all"),
        ("copilot", "--allow-tool=write", "edits all"),
        ("copilot", "write,shell", "all"),
        ("opencode", r#""edit":"allow""#, "edits all"),
        ("opencode", r#""bash":"allow""#, "all"),
        ("opencode", r#""read":"allow""#, "all"),
        ("cursor", "--trust", "edits all"),
        ("cursor", "--force", "all"),
        ("vtcode", "full_auto", "all"),
        ("aider", "--yes-always", "edits all"),
        ("junie", "--task", "all"),
        ("duo", "duo cli run", "all"),
    ];
    let repo = project();
    for waiver in ["nothing", "edits", "all"] {
        if waiver != "nothing" {
            repo.git(&["config", "snowball.dispatchAllow", waiver]);
        }
        for (harness, flag, waivers) in skips {
            let ran = dispatch(&repo, "worker", harness);
            assert_eq!(ran.stdout.contains(flag), waivers.contains(waiver), "{waiver} {ran:?}");
            assert!(ran.code == 0 || ran.stderr.contains("snowball.dispatchAllow"), "{ran:?}");
        }
    }
}

#[test]
fn a_tracked_file_or_a_misspelt_value_waives_nothing() {
    let repo = project();
    repo.write("team.config", "[snowball]\ndispatchAllow = all\n");
    repo.git(&["config", "include.path", "../team.config"]);
    assert!(!dispatch(&repo, "worker", "cursor").stdout.contains("--force"));
    repo.git(&["config", "snowball.dispatchAllow", "yes"]);
    let ran = dispatch(&repo, "worker", "cursor");
    assert!(ran.code == 1 && ran.stderr.contains("nothing, edits or all"), "{ran:?}");
}

#[test]
fn a_harness_that_cannot_withhold_its_shell_runs_no_agent_that_must_not_have_one() {
    let repo = project();
    repo.git(&["config", "snowball.dispatchAllow", "all"]);
    repo.write("agents/scribe.md", "---\ntools: read, edit\n---\nWrite.\n");
    for harness in ["codex", "cursor", "vtcode", "junie", "duo"] {
        assert!(dispatch(&repo, "scribe", harness).stderr.contains("cannot run"), "{harness}");
    }
    assert!(dispatch(&repo, "scribe", "opencode").stdout.contains(r#""bash":"deny""#));
}

#[test]
fn a_wired_harness_is_told_to_load_the_projects_hooks() {
    let repo = project();
    repo.git(&["config", "snowball.dispatchAllow", "all"]);
    assert!(!dispatch(&repo, "worker", "junie").stdout.contains("--config-location"));
    repo.sb(&["init", "--harness=junie", "--harness=duo"]);
    assert!(dispatch(&repo, "worker", "junie").stdout.contains("--config-location"));
    assert!(dispatch(&repo, "worker", "duo").stdout.trim_end().ends_with("true"));
}

#[test]
fn a_reviewer_without_a_shell_is_given_the_change() {
    let repo = project();
    repo.git(&["switch", "-qc", "feature"]);
    repo.write("a.txt", "new\n");
    repo.commit("Change");
    for (harness, lacks_shell) in [("vtcode", true), ("aider", true), ("codex", false)] {
        let ran = dispatch(&repo, "code-reviewer", harness);
        assert_eq!(ran.stdout.contains("    +new"), lacks_shell, "{ran:?}");
    }
}

#[test]
fn opencodes_inline_permissions_stay_in_force() {
    let repo = project().with_env("OPENCODE_CONFIG_CONTENT", r#"{"permission": "ask"}"#);
    assert!(dispatch(&repo, "worker", "opencode").stdout.contains(r#"{"*":"ask","#));
}

#[test]
fn aiders_questions_are_not_answered_from_the_brief() {
    let said = dispatch(&project(), "code-reviewer", "aider").stdout;
    assert!(said.contains("answer:.") && said.contains("# Your role"), "{said}");
}

#[test]
fn a_harnesss_own_files_are_not_the_reviewers_changes() {
    let repo = project();
    let client = "#!/bin/sh\nmkdir -p .vtcode; date > .vtcode/$WRITTEN\n";
    repo.sandbox.at("bin").write_script("vtcode", client);
    for (file, code) in [("events.jsonl", 0), ("vtcode.toml", 1)] {
        let ran = dispatch(&repo.with_env("WRITTEN", file), "code-reviewer", "vtcode");
        assert_eq!(ran.code, code, "{ran:?}");
    }
}
