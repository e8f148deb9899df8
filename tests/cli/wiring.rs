//! What `init`, `doctor` and `uninstall` do to harnesses' files.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use git_snowball::harness::ADAPTERS;
use git_snowball::setup::harness::NAMES;
use serde_json::Value;

use crate::sandbox::{Repo, Sandbox};

const CLAUDE: &str = ".claude/settings.local.json";
const SKILL: &str = ".claude/skills/brainstorming/SKILL.md";

fn project() -> Repo {
    let repo = Sandbox::default().repo("work", &[]);
    repo.write("a.txt", "a\n");
    repo.commit("Start");
    repo
}

/// Runs `init` for these harnesses, with any flags among them.
fn init(repo: &Repo, words: &[&str]) -> String {
    let flag = |word: &&str| match word.starts_with("--") {
        true => (*word).to_owned(),
        false => format!("--harness={word}"),
    };
    let flags: Vec<_> = words.iter().map(flag).collect();
    repo.sb(&["init"].into_iter().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>())
}

fn doctor(repo: &Repo) -> (bool, String) {
    let outcome = repo.run(&["git-snowball", "doctor"], "");
    (outcome.code == 0, outcome.stdout)
}

fn status(repo: &Repo) -> String {
    repo.git(&["status", "--porcelain", "-uall"])
}

/// Every file and folder outside `.git`.
fn snapshot(repo: &Repo) -> BTreeMap<PathBuf, Option<String>> {
    let entries = walkdir::WalkDir::new(&repo.path).into_iter();
    let paths = entries.filter_entry(|entry| entry.file_name() != ".git");
    let paths = paths.map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read_to_string(path).ok())).collect()
}

#[test]
fn every_harness_is_wired_unseen_and_removed_without_a_trace() {
    assert_eq!(ADAPTERS.iter().map(|adapter| adapter.name()).collect::<Vec<_>>(), NAMES);
    let repo = project();
    let (before, exclude) = (snapshot(&repo), repo.read(".git/info/exclude"));
    let said = init(&repo, &NAMES);
    assert_eq!(said.matches("Wired ").count(), 11, "{said}");
    assert!(said.contains("spends tokens"), "{said}");
    assert_eq!(status(&repo), "");
    assert!(
        repo.read(".claude/agents/spec-reviewer.md").contains("tools: Read, Grep, Glob, Bash\n")
    );

    let once = snapshot(&repo);
    assert!(!init(&repo, &[]).contains("Wired "));
    assert_eq!(snapshot(&repo), once);
    let (healthy, said) = doctor(&repo);
    assert!(healthy && said.contains("approve each hook in `/hooks`"), "{said}");

    repo.sb(&["uninstall"]);
    assert_eq!((snapshot(&repo), repo.read(".git/info/exclude")), (before, exclude));
}

#[test]
fn the_users_files_come_back_byte_for_byte() {
    let repo = project();
    repo.write(
        CLAUDE,
        "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"true\"}]}]}\r\n}",
    );
    repo.write(".gemini/settings.json", "\u{feff}{\n  // mine\n  \"mcpServers\": {},\n}\n");
    repo.write(".codex/config.toml", "model = 'x' # mine");
    repo.write("vtcode.toml", "[hooks.lifecycle]\nstop = []\n\n[mcp]\nenabled = true\n");
    repo.write(".aider.conf.yml", "# mine\nread: [a.txt]\n");
    repo.write("AGENTS.md", "");
    let before = snapshot(&repo);
    let said = init(&repo, &[]);
    assert_eq!(said.matches("Wired ").count(), 5, "{said}");
    for path in before.iter().filter_map(|(path, text)| text.as_ref().map(|_| path)) {
        assert_eq!(repo.read(path).contains("git-snowball"), !path.ends_with("a.txt"), "{path:?}");
    }
    repo.sb(&["uninstall"]);
    assert_eq!(snapshot(&repo), before);
}

#[test]
fn a_file_that_cannot_be_parsed_gets_a_message_and_stays() {
    let repo = project();
    repo.write(CLAUDE, "{\"model\": ");
    repo.write(".codex/config.toml", b"name = 'caf\xe9'\n");
    let said = init(&repo, &["claude-code", "codex"]);
    assert!(said.contains(".claude/settings.local.json cannot be parsed"), "{said}");
    assert!(
        said.contains(".codex/config.toml cannot be parsed") && said.contains("UTF-8"),
        "{said}"
    );
    assert_eq!(repo.read(CLAUDE), "{\"model\": ");
    assert!(!doctor(&repo).0);
}

#[test]
fn tracked_files_change_only_when_shared() {
    let repo = project();
    repo.write(".gemini/settings.json", "{}\n");
    repo.commit("Use Gemini");
    let said = init(&repo, &[]);
    assert!(said.contains("--harness gemini --shared"), "{said}");
    assert_eq!(status(&repo), "");
    init(&repo, &["gemini", "--shared"]);
    let changed = status(&repo);
    assert!(changed.contains("M .gemini/settings.json") && changed.contains("?? .agents/skills/"));
}

#[test]
fn shared_wiring_replaces_personal_and_a_teammate_adds_none() {
    let repo = project();
    init(&repo, &["claude-code"]);
    init(&repo, &["claude-code", "--shared"]);
    assert!(!repo.path.join(CLAUDE).exists());
    repo.commit("Share the wiring");
    assert!(repo.git(&["ls-files"]).contains(SKILL));

    let teammate = repo.sandbox.clone_of(&repo, "teammate", &[]);
    assert!(!teammate.path.join(CLAUDE).exists());
    assert!(doctor(&teammate).1.contains("Claude Code is wired"));
    teammate.sb(&["uninstall"]);
    assert_eq!(teammate.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn doctor_repairs_wiring_and_an_edited_skill_is_kept() {
    let repo = project();
    init(&repo, &["claude-code"]);
    let settings = repo.read(CLAUDE);
    repo.replace(CLAUDE, "hook claude-code", "hook claude-code --older");
    fs::remove_file(repo.path.join(".claude/skills/writing-plans/SKILL.md")).unwrap();
    repo.replace(SKILL, "\n#", "\nMy own rule.\n#");
    let (healthy, said) = doctor(&repo);
    assert!(!healthy && said.contains("settings.local.json, .claude/skills/"), "{said}");

    assert!(repo.sb(&["doctor", "--fix"]).contains(&format!("Kept {SKILL}")));
    assert_eq!(repo.read(CLAUDE), settings);
    repo.sb(&["uninstall"]);
    assert!(repo.read(SKILL).contains("My own rule."));
    assert!(!repo.path.join(".claude/skills/writing-plans").exists());
}

#[test]
fn memory_only_takes_the_method_out() {
    let repo = project();
    init(&repo, &["claude-code", "pi"]);
    init(&repo, &["--memory-only"]);
    init(&repo, &[]);
    assert_eq!(repo.git(&["config", "snowball.method"]), "false");
    let exists = |path: &str| repo.path.join(path).exists();
    assert!(exists(CLAUDE) && exists(".pi/extensions/snowball.ts"));
    assert!(!exists(".claude/skills") && !exists(".pi/extensions/snowball-method.ts"));
    repo.sb(&["uninstall"]);
    assert!(!repo.read(".git/config").contains("method"));
}

#[test]
fn doctor_names_the_trust_step_until_a_hook_has_run() {
    let repo = project();
    init(&repo, &["codex", "gemini"]);
    let start = r#"{"hook_event_name": "SessionStart", "session_id": "one"}"#;
    repo.ok(&["git-snowball", "hook", "codex"], start);
    let said = doctor(&repo).1;
    assert!(
        said.contains("Gemini CLI runs no hooks until") && !said.contains("Codex runs no"),
        "{said}"
    );
}

#[test]
fn every_worktree_gets_the_wiring() {
    let repo = project();
    repo.git(&["worktree", "add", "-q", "../earlier"]);
    init(&repo, &["claude-code"]);
    repo.git(&["worktree", "add", "-q", "../later"]);
    let worktrees = ["earlier", "later"].map(|name| repo.sandbox.at(name));
    for worktree in &worktrees {
        assert_eq!(worktree.read(CLAUDE), repo.read(CLAUDE));
        assert_eq!(status(worktree), "");
    }
    worktrees[1].sb(&["uninstall"]);
    assert!(worktrees.iter().chain([&repo]).all(|tree| !tree.path.join(".claude").exists()));
}

#[test]
fn links_are_followed_only_inside_the_work_tree() {
    let repo = project();
    let outside = repo.sandbox.at("outside");
    symlink(&outside.path, repo.path.join(".junie")).unwrap();
    repo.write("RULES.md", "Mine.\n");
    symlink("RULES.md", repo.path.join("AGENTS.md")).unwrap();
    assert!(init(&repo, &["junie"]).contains("leads out of the work tree"));
    assert_eq!(snapshot(&outside).len(), 1);
    assert!(
        repo.path.join("AGENTS.md").is_symlink()
            && repo.read("RULES.md").contains("git snowball why")
    );
}

fn commands(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) if text.contains("git-snowball hook") && !text.starts_with("try") => {
            vec![text]
        }
        Value::Array(items) => items.iter().flat_map(commands).collect(),
        Value::Object(members) => members.values().flat_map(commands).collect(),
        _ => Vec::new(),
    }
}

fn json_files(folder: &str) -> impl Iterator<Item = (PathBuf, Value)> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.map(|path| (path.clone(), serde_json::from_slice(&fs::read(path).unwrap()).unwrap()))
}

#[test]
fn a_missing_program_blocks_no_harness() {
    let repo = project();
    fs::remove_file(repo.sandbox.root.join("bin/git-snowball")).unwrap();
    let files: Vec<_> = json_files("hooks").map(|(_, value)| value).collect();
    let commands: Vec<_> = files.iter().flat_map(commands).collect();
    assert!(commands.len() > 40);
    for command in commands {
        let outcome = repo.run(&["sh", "-c", command], "{}");
        assert_eq!((outcome.code, &*outcome.stderr), (0, ""), "{command}");
        assert!(matches!(outcome.stdout.trim(), "" | "{}"), "{command}");
    }
}

#[test]
fn the_manifests_have_the_crates_version() {
    let version = |(path, manifest): (PathBuf, Value)| {
        let version = manifest.get("version").or(manifest["plugins"][0].get("version"))?;
        // Hook files have a numbered version of their own.
        Some((path, version.as_str()?.to_owned()))
    };
    let versions: Vec<_> = json_files("manifests").filter_map(version).collect();
    assert_eq!(versions.len(), 6, "{versions:?}");
    for (path, version) in versions {
        assert_eq!(version, env!("CARGO_PKG_VERSION"), "{}", path.display());
    }
}

#[test]
fn a_bare_repository_wires_its_worktrees() {
    let repo = project();
    let bare = repo.sandbox.plain_clone(&repo, "bare", &["--bare"]);
    init(&bare, &["claude-code"]);
    bare.git(&["worktree", "add", "-q", "../tree"]);
    assert!(repo.sandbox.at("tree").read(CLAUDE).contains("git-snowball hook"));
}
