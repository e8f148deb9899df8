//! What a harness gets before the user has said yes to it, and what a subagent never gets.

use serde_json::json;

use crate::agents::Claude;
use crate::project::*;
use crate::sandbox::Repo;

const SKILL: &str = ".claude/skills/brainstorming/SKILL.md";

fn using_claude() -> Repo {
    let repo = plain(&[]);
    repo.write("CLAUDE.md", "Run the tests.\n");
    repo.commit("Instruct agents");
    repo.git(&["config", "snowball.hookTimeout", "60000"]);
    repo
}

fn has_method(repo: &Repo, session: &str) -> bool {
    let is_introduced = Claude::new(repo, session).start("startup").contains("# Using snowball");
    assert_eq!(repo.path.join(SKILL).exists(), is_introduced);
    is_introduced
}

#[test]
fn a_detected_harness_gets_recall_and_the_method_only_once_it_is_named() {
    let repo = using_claude();
    let said = repo.sb(&["init"]);
    assert!(said.contains("only detected") && !said.contains("Observing sends"), "{said}");
    feature(&repo);
    assert!(Claude::new(&repo, "reader").read(FILE).contains(ROUNDING));
    repo.sb(&["init"]);
    repo.sb(&["doctor", "--fix"]);
    assert!(!has_method(&repo, "one"));

    assert!(repo.sb(&["init", "--harness", "claude-code"]).contains("Observing sends"));
    repo.sb(&["init"]);
    assert!(has_method(&repo, "two"));
}

#[test]
fn a_setting_that_says_true_is_a_yes_and_uninstall_leaves_no_answer() {
    let repo = using_claude();
    repo.git(&["config", "snowball.method", "true"]);
    assert!(repo.sb(&["init"]).contains("claude-code` adds the observer"));
    assert!(has_method(&repo, "one"));
    repo.sb(&["uninstall"]);
    assert!(!repo.read(".git/config").contains("detected"));
}

#[test]
fn a_terminal_is_asked_once() {
    for (answer, expected) in [("y\n", true), ("\n", false)] {
        let repo = using_claude();
        let terminal = "import pty; pty.spawn(['git-snowball', 'init'])";
        let init = || repo.ok(&["python3", "-c", terminal], answer);
        assert!(init().contains("[y/N]"));
        assert!(!init().contains("[y/N]"));
        assert_eq!(has_method(&repo, "one"), expected);
    }
}

#[test]
fn a_subagent_cannot_forget_sync_or_uninstall() {
    let (_origin, repo) = with_remote();
    let id = repo.record("Kept", &["--commit", "HEAD"]);
    let dispatched = repo.with_env("SNOWBALL_SUBAGENT", "worker-1");
    let session = Claude::new(&repo, "one");
    for command in [&["forget", &id, "--yes"][..], &["sync"], &["uninstall"]] {
        assert!(dispatched.refused(command).contains("a subagent cannot"));
        let call = json!({ "command": format!("cd src && git snowball {}", command.join(" ")) });
        let is_refused = |agent: &Claude| agent.tool("Bash", call.clone(), || json!({})).refused;
        let helper = session.subagent("helper");
        assert!(is_refused(&helper) && is_refused(&helper) && !is_refused(&session));
    }
    assert_eq!(dispatched.titles(&["log"]), ["Kept"]);
}

#[test]
fn a_reviewer_is_allowed_only_the_commands_that_read() {
    let repo = started();
    for (harness, program) in
        [("claude-code", "claude"), ("gemini", "gemini"), ("opencode", "opencode")]
    {
        let echo = "#!/bin/sh\necho \"$* $OPENCODE_CONFIG_CONTENT\"\n";
        repo.sandbox.at("bin").write_script(program, echo);
        let said = repo.sb(&["dispatch", "code-reviewer", "Review it", "--harness", harness]);
        let allowed: Vec<_> = said.split("git snowball").skip(1).collect();
        let reading =
            [" why", " blame", " recall", " search", " show", " log", " check", " status"];
        assert_eq!(allowed.len(), reading.len(), "{said}");
        assert!(allowed.iter().zip(reading).all(|(rule, name)| rule.starts_with(name)), "{said}");
    }
}

#[test]
fn a_reviewer_with_a_free_shell_can_read_decisions_and_not_change_them() {
    let repo = started();
    let id = repo.record("Kept", &["--commit", "HEAD"]);
    let client = format!(
        "#!/bin/sh\ngit snowball retire {id} --why No 2>&1\ngit snowball log && git snowball list\n"
    );
    repo.sandbox.at("bin").write_script("pi", &client);
    let report = |agent| repo.sb(&["dispatch", agent, "Do it", "--harness", "pi"]);
    let said = report("code-reviewer");
    assert!(
        said.contains("a read-only agent cannot") && said.matches("Kept").count() == 2,
        "{said}"
    );
    assert_eq!(repo.titles(&["status"]), NONE);
    assert!(report("worker").contains("Retired"));
}
