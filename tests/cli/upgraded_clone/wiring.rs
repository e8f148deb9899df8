//! The hooks and harness settings that version 0.1.0 wrote work with this program, before and after
//! `init`. `tests/fixtures/wiring-0.1.0/make` made the fixture.

use serde_json::{Value, json};

use crate::other_hooks::guard_is_kept;
use crate::sandbox::{Repo, Sandbox};

const ARCHIVE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/wiring-0.1.0/wired.tar.gz");
const REASON: &str = "The gateway gives up after that.";

/// Runs `check` on the clone of this name and its remote.
fn before_and_after_init(name: &str, check: impl Fn(&Repo, &Repo)) {
    for runs_init in [false, true] {
        let sandbox = Sandbox::default();
        let remote = format!("{name}.git");
        sandbox.at(".").ok(&["tar", "-xzf", ARCHIVE, "--no-same-owner", name, &remote], "");
        let repo = sandbox.at(name);
        for file in [".git/snowball-hooks/config", ".git/snowball-hooks/redirect"] {
            if repo.path.join(file).exists() {
                let root = sandbox.root.to_str().unwrap();
                repo.write(file, repo.read(file).replace("/tmp/snowball-wiring", root));
            }
        }
        repo.git(&["config", "snowball.observe", "false"]);
        repo.git(&["config", "snowball.hookTimeout", "60000"]);
        if runs_init {
            assert!(!repo.sb(&["init"]).contains("problem"));
            repo.sb(&["doctor"]);
        }
        check(&sandbox.at(&remote), &repo);

        repo.sb(&["uninstall"]);
        assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
        let left = repo.run(&["grep", "-rl", "git-snowball", ".git/hooks", ".git/config"], "");
        assert_eq!(left.stdout, "");
        assert!(!repo.path.join(".git/snowball-hooks").exists());
    }
}

/// Commits, pushes, amends, and makes a worktree.
fn git_hooks_work(origin: &Repo, repo: &Repo) {
    guard_is_kept(origin, repo, "Guarded");
    repo.git(&["commit", "-q", "--amend", "-m", "Work again"]);
    assert!(repo.note("HEAD").contains("Guarded"));
    repo.git(&["worktree", "add", "-q", "../linked"]);
    assert!(repo.read("../linked/.claude/settings.local.json").contains("git-snowball hook"));
}

#[test]
fn hooks_in_files() {
    before_and_after_init("files", git_hooks_work);
}

#[test]
fn hooks_ahead_of_the_users_hooks_path() {
    before_and_after_init("redirected", git_hooks_work);
}

#[test]
fn hooks_in_config() {
    let probe = Sandbox::default().repo("probe", &[]);
    probe.git(&["config", "hook.probe.event", "post-commit"]);
    probe.git(&["config", "hook.probe.command", "true"]);
    if probe.run(&["git", "hook", "list", "post-commit"], "").code != 0 {
        eprintln!("this git has no hooks in config");
        return;
    }
    before_and_after_init("declared", git_hooks_work);
}

#[test]
fn the_harnesses_registered_commands_deliver_decisions() {
    before_and_after_init("files", |_, repo| {
        let nested = ("/hooks/SessionStart", "/hooks/0/command");
        for (file, (list, command), event) in [
            (".claude/settings.local.json", nested, "SessionStart"),
            (".codex/hooks.json", nested, "SessionStart"),
            (".gemini/settings.json", nested, "SessionStart"),
            (".gitlab/duo/hooks.json", nested, "SessionStart"),
            (".cursor/hooks.json", ("/hooks/sessionStart", "/command"), "sessionStart"),
            (".github/hooks/snowball.json", ("/hooks/sessionStart", "/bash"), "sessionStart"),
        ] {
            let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
            let [hook] = &settings.pointer(list).unwrap().as_array().unwrap()[..] else {
                panic!("{file} has not just one hook at the start");
            };
            let payload = json!({
                "hook_event_name": event, "source": "startup", "cwd": repo.path,
                "session_id": file, "sessionId": file, "conversation_id": file,
                "workspace_roots": [repo.path],
            });
            let command = hook.pointer(command).unwrap().as_str().unwrap();
            let reply = repo.ok(&["sh", "-c", command], &payload.to_string());
            assert!(reply.contains(REASON), "{file}: {reply}");
        }
    });
}
