//! `init --global`: repositories with decisions just work, and no other is touched.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::agents::Claude;
use crate::hook_managers::lend;
use crate::mcp::Client;
use crate::other_hooks::{GUARD, commit_is_hooked, guard_is_kept, unwired};
use crate::project::*;
use crate::sandbox::{Repo, Sandbox};
use crate::setup::wiring;

/// Every file, link and folder under a path, with its mode.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let read = |entry: walkdir::DirEntry| {
        let bytes = fs::read(entry.path()).unwrap_or_default().escape_ascii().to_string();
        let path = entry.path().strip_prefix(folder).unwrap().to_owned();
        (path, (entry.metadata().unwrap().permissions().mode(), bytes))
    };
    walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).map(read).collect()
}

#[track_caller]
fn assert_same(now: &BTreeMap<PathBuf, (u32, String)>, then: &BTreeMap<PathBuf, (u32, String)>) {
    let paths = now.keys().chain(then.keys());
    let changed: Vec<_> = paths.filter(|&path| now.get(path) != then.get(path)).collect();
    assert!(changed.is_empty(), "these differ: {changed:?}");
}

/// Sets the sandbox's user up, with hooks that are quiet and never give up on a slow machine.
fn set_up(sandbox: &Sandbox) -> Repo {
    let home = sandbox.at("home");
    home.sb(&["init", "--global", "--harness", "claude-code"]);
    for (key, value) in [("workflow", "off"), ("observe", "false"), ("hookTimeout", "60000")] {
        home.git(&["config", "--global", &format!("snowball.{key}"), value]);
    }
    home
}

/// A remote whose main branch has two decisions, in its refs alone, and their author's clone.
fn team() -> (Repo, Repo) {
    let (origin, author) = with_remote();
    feature(&author);
    author.git(&["push", "-q", "origin", "feature:main"]);
    (origin, author)
}

fn has_hooks_in_config(repo: &Repo) -> bool {
    repo.run(&["git", "hook", "list", "post-checkout"], "").code == 0
}

fn is_set_up(repo: &Repo) -> bool {
    repo.run(&["git", "config", "snowball.installed"], "").code == 0
}

/// Has git note each program that it starts, in a file of this name in the sandbox.
fn traced(repo: &Repo, name: &str) -> Repo {
    repo.sandbox.at(".").write(name, "");
    repo.with_env("GIT_TRACE", repo.sandbox.root.join(name).to_str().unwrap())
}

fn connections(repo: &Repo, name: &str) -> usize {
    let trace = repo.sandbox.at(".").read(name);
    let is_one =
        |line: &&str| line.contains("git upload-pack") || line.contains("git receive-pack");
    trace.lines().filter(|line| line.contains("built-in")).filter(is_one).count()
}

fn agent_works_in(repo: &Repo) -> String {
    let agent = Claude::new(repo, "session");
    let mut said = agent.start("startup");
    said += &agent.prompt("Let's use a heap, and not a list, because it is quicker.");
    said += &agent.read(FILE);
    said += &agent.edit(FILE, "copies=2", "copies=3").text;
    said += &agent.shell("echo more >> README.md");
    agent.stop("Done.");
    agent.send("SessionEnd", json!({}));
    repo.ok(&["git-snowball", "hook", "claude-code"], "not JSON");
    said
}

#[test]
fn a_clone_with_decisions_just_works_and_an_unrelated_one_is_left_byte_for_byte() {
    let (origin, author) = team();
    let sandbox = &origin.sandbox;
    let seed = sandbox.repo("seed", &[]);
    seed.write(FILE, BASE);
    seed.write("README.md", "Another shop.\n");
    seed.commit("Start");
    let other_origin = sandbox.plain_clone(&seed, "other.git", &["--bare"]);
    let unrelated = sandbox.plain_clone(&other_origin, "unrelated", &[]);

    // The same work from the same start, with and without us, must leave the same bytes.
    let top = sandbox.at(".");
    top.ok(&["sh", "-c", "mkdir saved && cp -a other.git unrelated saved"], "");
    let work = |agent: &dyn Fn(&Repo)| {
        let repo = traced(&unrelated, "trace")
            .with_env("GIT_AUTHOR_DATE", "2027-01-02T09:30:00Z")
            .with_env("GIT_COMMITTER_DATE", "2027-01-02T09:30:00Z");
        repo.git(&["switch", "-qc", "topic"]);
        agent(&repo);
        repo.commit("Print more");
        repo.git(&["commit", "-q", "--amend", "-m", "Print one more"]);
        repo.git(&["switch", "-q", "main"]);
        repo.git(&["merge", "-q", "topic"]);
        repo.git(&["push", "-q"]);
        repo.git(&["pull", "-q"]);
        // The index holds the files' times, which this leaves out.
        repo.git(&["read-tree", "--empty"]);
        repo.git(&["read-tree", "HEAD"]);
        (files_in(&repo.path), files_in(&other_origin.path), connections(&repo, "trace"))
    };
    let without_us = work(&|repo| {
        repo.replace(FILE, "copies=2", "copies=3");
        repo.write("README.md", "Another shop.\nmore\n");
    });
    top.ok(&["sh", "-c", "rm -rf other.git unrelated && mv saved/* ."], "");
    set_up(sandbox);
    let with_us = work(&|repo| assert_eq!(agent_works_in(repo), ""));
    assert_same(&with_us.0, &without_us.0);
    assert_same(&with_us.1, &without_us.1);
    assert_eq!((with_us.2, without_us.2), (2, 2), "the push and the pull");

    let clone = sandbox.plain_clone(&origin, "clone", &[]);
    if has_hooks_in_config(&clone) {
        assert!(clone.note("HEAD").contains(HOLD));
    }
    assert!(Claude::new(&clone, "reader").read(FILE).contains(ROUNDING_WHY));
    both_hold(&clone, FILE);
    commit_is_hooked(&clone, "From the clone");
    clone.git(&["push", "-q"]);
    author.git(&["pull", "-q", "origin", "main"]);
    author.sb(&["sync"]);
    assert!(author.note("HEAD").contains("From the clone"));
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
    clone.sb(&["doctor"]);
}

#[test]
fn a_new_clone_without_decisions_is_asked_about_once_and_questions_leave_no_file() {
    let (origin, repo) = unwired();
    let home = set_up(&repo.sandbox);
    traced(&home, "trace").git(&["clone", "-q", &origin.url(), "../clone"]);
    let clone = repo.sandbox.at("clone");
    let clone = clone.with_env("GIT_TRACE", repo.sandbox.root.join("trace").to_str().unwrap());
    let before = files_in(&clone.path);
    let agent = Claude::new(&clone, "session");
    assert_eq!(agent.start("startup") + &agent.read(FILE), "");
    let answer = clone.run(&["git-snowball", "why", &format!("{FILE}:5")], "");
    assert!(
        answer.stdout.contains("Start") && !format!("{answer:?}").contains("sync"),
        "{answer:?}"
    );
    for command in [&["status"][..], &["search", "start"], &["log"], &["check"], &["doctor"]] {
        clone.sb(command);
    }
    let mut client = Client::new(&clone);
    client.call("why", json!({ "targets": [FILE] })).unwrap();
    client.close();
    assert_same(&files_in(&clone.path), &before);
    assert_eq!(connections(&clone, "trace"), 2, "the clone, and one question");

    home.git(&["config", "--global", "snowball.askRemote", "false"]);
    traced(&home, "trace").git(&["clone", "-q", &origin.url(), "../second"]);
    let second = repo.sandbox.at("second");
    second.with_env("GIT_TRACE", repo.sandbox.root.join("trace").to_str().unwrap()).sb(&["log"]);
    assert_eq!(connections(&clone, "trace"), 1);
}

#[test]
fn an_older_clone_joins_by_a_question_or_by_its_decision_files() {
    let (origin, author) = unwired();
    let [asked, pulled] =
        ["asked", "pulled"].map(|name| origin.sandbox.plain_clone(&origin, name, &[]));
    set_up(&origin.sandbox);
    assert_eq!(asked.titles(&["why", FILE]), NONE);
    feature(&author);
    author.git(&["push", "-q", "origin", "feature:main"]);
    asked.git(&["pull", "-q"]);
    both_hold(&asked, FILE);

    author.sb(&["finish", "--base", "main"]);
    author.git(&["push", "-q", "origin", "feature:main"]);
    pulled.git(&["pull", "-q"]);
    assert_eq!(is_set_up(&pulled), has_hooks_in_config(&pulled));
    assert!(Claude::new(&pulled, "session").read(FILE).contains(ROUNDING_WHY));
    commit_is_hooked(&pulled, "Joined");
}

#[test]
fn the_first_record_sets_a_repository_up_beside_its_own_hooks() {
    let arrangements: [fn(&Repo); 3] = [
        |repo| repo.write_script(".git/hooks/pre-push", GUARD),
        |repo| {
            repo.sandbox.at("home").write_script("hooks/pre-push", GUARD);
            repo.git(&["config", "--global", "core.hooksPath", "~/hooks"]);
        },
        |repo| {
            repo.write_script("team/pre-push", GUARD);
            repo.git(&["config", "core.hooksPath", "team"]);
        },
    ];
    for arrange in arrangements {
        let (origin, repo) = unwired();
        arrange(&repo);
        let before = wiring(&repo);
        let home = set_up(&repo.sandbox);
        guard_is_kept(&origin, &repo, "Guarded");
        home.sb(&["uninstall", "--global"]);
        assert_eq!(wiring(&repo), before);
        assert!(repo.note("HEAD").contains("Guarded"));
    }
}

#[test]
fn a_record_through_mcp_sets_a_repository_up() {
    let repo = plain(&[]);
    set_up(&repo.sandbox);
    let mut client = Client::new(&repo);
    client.call("record", json!({ "title": HOLD })).unwrap();
    client.close();
    repo.write("stock.py", HOLD_CODE);
    repo.commit("Hold");
    assert!(repo.note("HEAD").contains(HOLD));
}

#[test]
#[ignore = "needs the hook managers"]
fn hook_managers_install_before_and_after_a_repository_joins() {
    let lefthook =
        "pre-push:\n  commands:\n    guard:\n      run: ./guard\n      use_stdin: true\n";
    for (programs, file, text, install) in [
        (&["husky", "node"][..], ".husky/pre-push", "./guard\n", &["husky"][..]),
        (&["lefthook", "node"], "lefthook.yml", lefthook, &["lefthook", "install"]),
    ] {
        for joins_first in [false, true] {
            let (origin, repo) = unwired();
            set_up(&repo.sandbox);
            lend(&repo, programs);
            repo.write_script("guard", GUARD);
            repo.write(file, text);
            repo.commit("Add the team's hooks");
            if joins_first {
                commit_is_hooked(&repo, "Early");
            }
            repo.ok(install, "");
            guard_is_kept(&origin, &repo, "Guarded");
        }
    }
}

#[test]
fn a_repositorys_own_init_repeats_nothing_and_outlasts_the_global_one() {
    let (origin, _) = team();
    let home = set_up(&origin.sandbox);
    let clone = origin.sandbox.plain_clone(&origin, "clone", &[]);
    both_hold(&clone, FILE);
    clone.write("CLAUDE.md", "");
    clone.sb(&["init"]);
    assert!(!clone.path.join(".claude").exists(), "the user's settings wire it already");

    clone.sb(&["init", "--harness", "claude-code"]);
    let agent = Claude::new(&clone, "session");
    let input = json!({ "file_path": clone.path.join(FILE) });
    let read = json!({ "tool_name": "Read", "tool_input": input, "tool_use_id": "1" });
    assert!(agent.send("PostToolUse", read.clone()).text.contains(ROUNDING_WHY));
    assert_eq!(agent.send("PostToolUse", read).text, "");
    clone.record("Once", &[]);
    clone.git(&["add", "CLAUDE.md"]);
    let committed = clone.run(&["git", "commit", "-qm", "Work"], "");
    assert_eq!(committed.stderr.matches("attached").count(), 1);

    home.sb(&["uninstall", "--global"]);
    commit_is_hooked(&clone, "Still");
}

#[test]
fn a_repository_that_is_uninstalled_stays_out_until_init() {
    let (origin, _) = team();
    set_up(&origin.sandbox);
    let clone = origin.sandbox.plain_clone(&origin, "clone", &[]);
    both_hold(&clone, FILE);
    clone.sb(&["uninstall"]);
    assert_eq!(Claude::new(&clone, "session").read(FILE), "");
    both_hold(&clone, FILE);
    assert!(!is_set_up(&clone));
    clone.sb(&["init"]);
    assert!(Claude::new(&clone, "next").read(FILE).contains(ROUNDING_WHY));
}

#[test]
fn uninstalling_gives_back_the_home_folder_byte_for_byte() {
    let home = Sandbox::default().at("home");
    home.write(".claude/settings.json", "\u{feff}{\r\n\t\"model\": \"opus\" // mine\r\n}");
    home.write("dotfiles/codex.toml", "model = \"o\"\n");
    fs::create_dir_all(home.path.join(".codex")).unwrap();
    symlink("../dotfiles/codex.toml", home.path.join(".codex/config.toml")).unwrap();
    fs::create_dir(home.path.join(".cursor")).unwrap();
    fs::rename(home.path.join(".gitconfig"), home.path.join("dotfiles/git")).unwrap();
    symlink("dotfiles/git", home.path.join(".gitconfig")).unwrap();
    let before = files_in(&home.path);

    assert!(home.refused(&["init", "--global", "--harness", "aider"]).contains("Aider"));
    assert_same(&files_in(&home.path), &before);
    let mut init = vec!["init", "--global"];
    for name in git_snowball::setup::harness::NAMES.into_iter().filter(|&name| name != "aider") {
        init.extend(["--harness", name]);
    }
    assert!(!home.sb(&init).contains("problem"));
    assert!(home.read("dotfiles/codex.toml").contains("mcp_servers.snowball"));
    assert!(home.read(".claude.json").contains("git-snowball"));
    assert!(home.path.join(".agents/skills/using-snowball/SKILL.md").exists());
    let installed = files_in(&home.path);
    assert!(!home.sb(&["init", "--global"]).contains("done"));
    assert_same(&files_in(&home.path), &installed);

    home.sb(&["init", "--global", "--memory-only"]);
    assert!(!home.path.join(".agents").exists());
    assert_eq!(home.sandbox.repo("work", &[]).git(&["config", "snowball.method"]), "false");
    home.sb(&["uninstall", "--global"]);
    assert_same(&files_in(&home.path), &before);
}

#[test]
fn the_git_config_is_the_one_that_git_uses_and_keeps_what_is_added_later() {
    for (variable, file) in [("", ".config/git/config"), ("GIT_CONFIG_GLOBAL", "elsewhere")] {
        let mut home = Sandbox::default().at("home");
        fs::remove_file(home.path.join(".gitconfig")).unwrap();
        home.write(file, "");
        if !variable.is_empty() {
            home = home.with_env(variable, home.path.join(file).to_str().unwrap());
        }
        let before = files_in(&home.path);
        home.sb(&["init", "--global"]);
        assert!(home.read(file).contains("git-snowball"));
        home.sb(&["uninstall", "--global"]);
        assert_same(&files_in(&home.path), &before);

        home.sb(&["init", "--global"]);
        home.git(&["config", "--global", "include.path", "mine"]);
        home.git(&["config", "--global", "snowball.observe", "false"]);
        home.sb(&["uninstall", "--global"]);
        assert_eq!(home.read(file), "[include]\n\tpath = mine\n[snowball]\n\tobserve = false\n");
    }
}

#[test]
fn a_settings_file_that_cannot_be_parsed_is_named_and_undone_once_it_is_mended() {
    let home = Sandbox::default().at("home");
    home.write(".claude/settings.json", "{}\n");
    let before = files_in(&home.path);
    home.sb(&["init", "--global", "--harness", "claude-code"]);
    let wired = home.read(".claude/settings.json");
    home.write(".claude/settings.json", format!("{wired}]"));
    let outcome = home.run(&["git-snowball", "uninstall", "--global"], "");
    assert!(outcome.code == 1 && outcome.stdout.contains("settings.json cannot be parsed"));
    home.write(".claude/settings.json", wired);
    home.sb(&["uninstall", "--global"]);
    assert_same(&files_in(&home.path), &before);
}
