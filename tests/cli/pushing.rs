//! A decision goes with a push once the remote has accepted its commit, and no sooner.

use std::fmt::Write;

use crate::hook_managers::lend;
use crate::project::*;
use crate::sandbox::Repo;
use crate::sharing::add_bare_remote;
use crate::undisturbed::eventually;

pub const PRIVATE: &str = "Embargoed plan";
const LISTENER: &str = ".git/hooks/reference-transaction";

/// Commits a new file, `NAME.py`, with a decision on it. Returns the decision's id.
pub fn decide(repo: &Repo, name: &str, title: &str) -> String {
    let lines: String = (0..6).map(|n| format!("{name}_{n} = compute_{name}({n})\n")).collect();
    repo.write(format!("{name}.py"), lines);
    let id = repo.record(title, &[]);
    repo.commit(&format!("feat: add {name}"));
    id
}

/// Leaves a decision in the ledger whose commit is on no branch.
pub fn abandon_private_work(repo: &Repo) {
    repo.git(&["switch", "-qc", "private"]);
    decide(repo, "private", PRIVATE);
    repo.git(&["switch", "-q", "-"]);
    repo.git(&["branch", "-qD", "private"]);
}

pub fn refuse_branch(origin: &Repo, branch: &str) {
    origin
        .write_script("hooks/update", &format!("#!/bin/sh\ntest \"$1\" != refs/heads/{branch}\n"));
}

/// Gives origin a second address, to which git pushes too.
pub fn add_address(repo: &Repo) -> Repo {
    let second = repo.sandbox.repo("second.git", &["--bare"]);
    repo.git(&["remote", "set-url", "--add", "origin", &second.url()]);
    second
}

pub fn has(remote: &Repo, text: &str) -> bool {
    remote.every_object().contains(text)
}

/// Runs a push that must fail, and returns what it said.
#[track_caller]
pub fn failing_push(repo: &Repo, args: &[&str]) -> String {
    let outcome = repo.run(&[&["git", "push", "-q"], args].concat(), "");
    assert_ne!(outcome.code, 0, "{outcome:?}");
    outcome.stderr
}

#[test]
fn a_refused_push_publishes_nothing_then_or_later() {
    let (origin, repo) = with_remote();
    refuse_branch(&origin, "private");
    repo.git(&["switch", "-qc", "private"]);
    decide(&repo, "private", PRIVATE);
    // Git moves the tracking ref of a branch that was up to date too.
    failing_push(&repo, &["origin", "main", "private"]);
    failing_push(&repo, &["origin", "private"]);
    repo.git(&["switch", "-q", "main"]);
    decide(&repo, "tax", ROUNDING);
    failing_push(&repo, &["origin", "main", "private"]);
    assert!(has(&origin, ROUNDING), "the accepted half of a push is published");
    repo.sb(&["sync"]);
    assert!(!origin.git(&["log", "-p", "--all"]).contains(PRIVATE));
    repo.git(&["push", "-q", "origin", "private:accepted"]);
    assert!(has(&origin, PRIVATE));
}

#[test]
fn decisions_are_published_before_the_push_returns() {
    let (origin, repo) = with_remote();
    decide(&repo, "tax", ROUNDING);
    let script = "git push -q 2>/dev/null && git -C ../origin.git log -p refs/snowball/notes";
    assert!(repo.ok(&["sh", "-c", script], "").contains(ROUNDING));
    assert_eq!(
        origin.git(&["log", "--format=%s", "refs/snowball/decisions"]),
        "chore: publish decisions"
    );
}

#[test]
fn a_client_whose_path_lacks_the_program_publishes_too() {
    let (origin, repo) = with_remote();
    write_rounding(&repo);
    let folder = repo.sandbox.at("client").path;
    std::os::unix::fs::symlink(repo.sandbox.root.join("bin/git"), folder.join("git")).unwrap();
    let client = repo.with_env("PATH", &format!("{}:/usr/bin:/bin", folder.display()));
    client.commit("Add totals");
    client.ok(&["sh", "-c", "git push -q 2>/dev/null"], "");
    assert!(has(&origin, ROUNDING));
}

#[test]
fn a_push_tells_of_what_was_attached_in_the_background() {
    let (_origin, repo) = with_remote();
    write_rounding(&repo);
    // Plumbing runs no commit hook, also where hooks are declared in git's config.
    let commit =
        "git add -A && git update-ref HEAD $(git commit-tree -p HEAD -m Add $(git write-tree))";
    repo.ok(&["sh", "-c", commit], "");
    repo.sb(&["hook", "git", "catch-up"]);
    let said = repo.run(&["git", "push", "-q"], "").stderr;
    assert!(said.contains(&format!("attached \"{ROUNDING}\"")), "{said}");
    assert_eq!(repo.run(&["git-snowball", "status"], "").stderr, "");
}

#[test]
fn the_hook_that_hears_a_push_is_gone_afterwards() {
    let (origin, repo) = with_remote();
    decide(&repo, "tax", ROUNDING);
    repo.git(&["push", "-q"]);
    assert!(!repo.path.join(LISTENER).exists());
    refuse_branch(&origin, "main");
    decide(&repo, "private", PRIVATE);
    failing_push(&repo, &[]);
    repo.git(&["branch", "next"]);
    assert!(!repo.path.join(LISTENER).exists() && !has(&origin, PRIVATE));
    repo.sb(&["doctor"]);
}

#[test]
fn the_hook_stays_while_another_git_command_is_using_it() {
    let (origin, repo) = with_remote();
    decide(&repo, "tax", ROUNDING);
    // During the push, another command makes one change to the refs, and waits to make more.
    let script = "mkfifo ../begin ../orders ../answers
        git update-ref --stdin <../orders >../answers &
        exec 3>../orders 4<../answers
        printf '#!/bin/sh\\n[ $1 = refs/heads/main ] || exit 0; echo >../begin; read _ <../begin\\n' >../origin.git/hooks/update
        chmod +x ../origin.git/hooks/update
        git push -q 3>&- & push=$!
        read _ <../begin
        printf 'start\\nupdate refs/heads/one HEAD\\ncommit\\n' >&3; read _ <&4; read _ <&4
        echo >../begin; wait $push
        test -e .git/hooks/reference-transaction || exit
        printf 'start\\nupdate refs/heads/two HEAD\\ncommit\\n' >&3; exec 3>&-; wait";
    repo.ok(&["sh", "-c", script], "");
    assert!(has(&origin, ROUNDING));
    assert_eq!(repo.git(&["rev-parse", "two"]), repo.git(&["rev-parse", "HEAD"]));
    wait_for_quiet(&repo);
}

/// Moves a ref now and then, until that removes the hook.
fn wait_for_quiet(repo: &Repo) {
    eventually(|| {
        std::thread::sleep(std::time::Duration::from_millis(1100));
        repo.git(&["branch", "-f", "later"]);
        !repo.path.join(LISTENER).exists()
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_hook_stays_while_another_git_command_has_yet_to_use_it() {
    let (_origin, repo) = with_remote();
    decide(&repo, "tax", ROUNDING);
    repo.git(&["worktree", "add", "-q", "../second"]);
    let start = |args: &[&str]| repo.sandbox.at("second").command(args).spawn().unwrap();
    let mut reader = start(&["git", "cat-file", "--batch"]);
    let mut writer = start(&["git", "update-ref", "--stdin"]);
    repo.git(&["push", "-q"]);
    assert!(repo.path.join(LISTENER).exists());
    writer.wait().unwrap();
    wait_for_quiet(&repo);
    reader.wait().unwrap();
}

/// Holds a push in the instant before it removes its hook, and starts a command that finds a hook
/// then and runs it afterwards.
#[test]
#[ignore = "needs strace"]
fn a_command_that_starts_as_the_hook_is_removed_does_not_fail() {
    let (origin, repo) = with_remote();
    lend(&repo, &["strace"]);
    decide(&repo, "tax", ROUNDING);
    let hook = repo.path.join(LISTENER);
    let trace = repo.sandbox.root.join("trace");
    let slowly = |call: &str, path: &str, seconds: u32, command: &str| {
        let delay = format!("inject={call}:delay_enter={seconds}s:when=1");
        let mut argv = vec!["strace", "-fo", trace.to_str().unwrap(), "-e", &delay, "-P", path];
        argv.extend(command.split(' '));
        repo.command(&argv).spawn().unwrap()
    };
    let push = slowly("unlink,unlinkat", hook.to_str().unwrap(), 2, "git push -q");
    eventually(|| std::fs::read_to_string(&trace).is_ok_and(|calls| calls.contains("unlink")));
    let found = repo.git(&["rev-parse", "--git-path", "hooks/reference-transaction"]);
    let branch = slowly("execve", &found, 4, "git branch other");
    for command in [push, branch] {
        let output = command.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert!(has(&origin, ROUNDING) && !hook.exists());
}

#[test]
fn a_push_that_is_killed_while_removing_its_hook_leaves_every_hook_working() {
    for folder in [".git/hooks", "elsewhere"] {
        let (origin, repo) = crate::other_hooks::unwired();
        repo.write_script(&format!("{folder}/pre-push"), crate::other_hooks::GUARD);
        if folder == "elsewhere" {
            repo.git(&["config", "core.hooksPath", folder]);
        }
        repo.sb(&["init"]);
        decide(&repo, "tax", ROUNDING);
        repo.git(&["push", "-q"]);
        let hooks = || repo.git(&["rev-parse", "--git-path", "hooks"]);
        let usual = hooks();
        let switch = ".git/snowball/snowball-hooks/switch.config";
        let leave_detour = || repo.write(switch, "[include]\npath = path.config\n");
        leave_detour();
        assert_ne!(hooks(), usual);
        repo.sb(&["doctor"]);
        crate::other_hooks::commit_is_hooked(&repo, HOLD);
        assert_eq!(hooks(), usual);

        leave_detour();
        repo.write("../home/veto", "");
        failing_push(&repo, &[]);
        std::fs::remove_file(repo.path.join("../home/veto")).unwrap();
        repo.ok(&["sh", "-c", "git push -q 2>/dev/null"], "");
        assert!(has(&origin, HOLD));
        assert_eq!(hooks(), usual);
    }
}

#[test]
fn commands_beside_many_pushes_never_fail() {
    let (_origin, repo) = with_remote();
    repo.git(&["worktree", "add", "-q", "../second"]);
    let script = "(cd ../second; until test -e ../stop; do git branch -f other || exit; done) &
        for n in $(seq 30); do git commit -q --allow-empty -m $n && git push -q || failed=1; done
        touch ../stop; wait $! && test -z \"$failed\"";
    repo.ok(&["sh", "-c", script], "");
}

#[test]
fn the_users_own_transaction_hook_keeps_its_input_and_its_bytes() {
    let shell = "#!/bin/sh\n[ \"$1\" != committed ] || cat >>\"$HOME/seen\"";
    let perl = "#!/usr/bin/perl\nopen F, '>>', \"$ENV{HOME}/seen\"; print F <STDIN> if $ARGV[0] eq 'committed';";
    for script in [shell, perl] {
        let (origin, repo) = crate::other_hooks::unwired();
        repo.write_script(LISTENER, script);
        repo.sb(&["init"]);
        decide(&repo, "tax", ROUNDING);
        repo.ok(&["sh", "-c", "git push -q 2>/dev/null"], "");
        assert!(has(&origin, ROUNDING));
        assert_eq!(repo.read("../home/seen").matches(" refs/remotes/origin/main\n").count(), 1);
        assert_eq!(repo.read(LISTENER), script);
    }
}

#[test]
fn a_push_that_moves_no_tracking_ref_is_followed_up() {
    let (origin, _) = with_remote();
    let shallow = origin.sandbox.clone_of(&origin, "shallow", &["--depth=1"]);
    refuse_branch(&origin, "private");
    decide(&shallow, "tax", ROUNDING);
    shallow.git(&["push", "-q", "origin", "HEAD:refs/heads/feature"]);
    assert!(has(&origin, ROUNDING), "a new branch of a single-branch clone");
    decide(&shallow, "stock", HOLD);
    shallow.git(&["tag", "-am", "Release", "v1"]);
    shallow.git(&["push", "-q", &origin.url(), "v1"]);
    assert!(has(&origin, HOLD), "a tag, to an address");
    assert_eq!(shallow.json(&["status"])["unpushed"].to_string(), "[]");
    decide(&shallow, "private", PRIVATE);
    failing_push(&shallow, &["origin", "HEAD:refs/heads/private"]);
    shallow.sb(&["sync"]);
    assert!(!has(&origin, PRIVATE));
    shallow.git(&["push", "-q", "--no-verify", "origin", "HEAD:refs/heads/feature"]);
    shallow.git(&["push", "-q", "origin", "HEAD:refs/heads/feature"]);
    assert!(has(&origin, PRIVATE), "what an earlier push left behind");
}

#[test]
fn hooks_that_are_left_to_the_user_still_publish() {
    let (origin, repo) = with_remote();
    repo.git(&["config", "snowball.hooks", "none"]);
    repo.sb(&["init"]);
    repo.write_script(".git/hooks/pre-push", "#!/bin/sh\ngit-snowball hook git pre-push \"$@\"\n");
    decide(&repo, "tax", ROUNDING);
    repo.git(&["push", "-q"]);
    assert!(has(&origin, ROUNDING) && !repo.path.join(LISTENER).exists());
}

#[test]
fn each_address_gets_the_decisions_of_the_commits_that_it_accepted() {
    for first_refuses in [false, true] {
        let (origin, repo) = with_remote();
        let second = add_address(&repo);
        decide(&repo, "tax", ROUNDING);
        repo.git(&["push", "-q"]);
        assert!(has(&origin, ROUNDING) && has(&second, ROUNDING));
        let (strict, lax) = if first_refuses { (&origin, &second) } else { (&second, &origin) };
        refuse_branch(strict, "private");
        repo.git(&["switch", "-qc", "private"]);
        decide(&repo, "private", PRIVATE);
        for _ in 0..2 {
            failing_push(&repo, &["origin", "private"]);
        }
        repo.sb(&["sync"]);
        assert_eq!([has(strict, PRIVATE), has(lax, PRIVATE)], [false, true]);
    }
}

#[test]
fn an_address_that_the_users_hook_vetoes_gets_nothing() {
    let (origin, repo) = crate::other_hooks::unwired();
    let second = add_address(&repo);
    repo.write_script(
        ".git/hooks/pre-push",
        "#!/bin/sh\ncase $2 in */second.git) exit 1 ;; esac\n",
    );
    repo.sb(&["init"]);
    decide(&repo, "private", PRIVATE);
    failing_push(&repo, &[]);
    repo.sb(&["sync"]);
    assert_eq!([has(&origin, PRIVATE), has(&second, PRIVATE)], [true, false]);
}

#[test]
fn what_went_to_a_push_address_since_removed_does_not_count() {
    let (origin, repo) = with_remote();
    let fork = repo.sandbox.repo("fork.git", &["--bare"]);
    repo.git(&["config", "remote.origin.pushurl", &fork.url()]);
    repo.git(&["switch", "-qc", "private"]);
    decide(&repo, "private", PRIVATE);
    repo.git(&["push", "-q", "origin", "private"]);
    repo.git(&["config", "--unset", "remote.origin.pushurl"]);
    repo.sb(&["sync"]);
    assert_eq!([has(&fork, PRIVATE), has(&origin, PRIVATE)], [true, false]);
}

#[test]
fn an_address_that_git_rewrites_is_another_repository() {
    for key in ["pushInsteadOf", "insteadOf"] {
        let (origin, repo) = with_remote();
        feature(&repo);
        repo.git(&["push", "-q", "origin", "feature"]);
        repo.git(&["switch", "-q", "main"]);
        let other = repo.sandbox.repo("other.git", &["--bare"]);
        repo.git(&["config", &format!("url.{}.{key}", other.url()), &origin.url()]);
        // Git rewrites once, and so must we.
        repo.git(&["config", "url.nowhere:.insteadOf", &other.url()]);
        for title in ["First", "Second"] {
            decide(&repo, title, title);
            repo.git(&["push", "-q", "origin", "main"]);
            assert!(has(&other, &format!("\"{title}\"")), "{key}");
            repo.git(&["fetch", "-q"]);
            repo.sb(&["sync"]);
        }
        assert!(!has(&other, ROUNDING) && !has(&origin, "First"), "{key}");
    }
}

#[test]
fn history_that_is_only_grafted_on_stays_private() {
    for by_file in [false, true] {
        let repo = started();
        decide(&repo, "private", PRIVATE);
        let private = repo.git(&["rev-parse", "HEAD"]);
        repo.git(&["switch", "-q", "--orphan", "public"]);
        decide(&repo, "tax", ROUNDING);
        let origin = add_bare_remote(&repo, "origin");
        repo.git(&["push", "-q", "--no-verify", "origin", "public"]);
        if by_file {
            repo.write(
                ".git/info/grafts",
                format!("{} {private}\n", repo.git(&["rev-parse", "HEAD"])),
            );
        } else {
            repo.git(&["replace", "--graft", "HEAD", &private]);
        }
        repo.sb(&["sync"]);
        assert_eq!(
            [ROUNDING, PRIVATE, &private].map(|text| has(&origin, text)),
            [true, false, false]
        );
    }
}

/// Imports commits that change nothing, each given as its branch, time and parent.
fn import_commits(repo: &Repo, commits: impl Iterator<Item = (String, u64, Option<String>)>) {
    let mut stream = String::new();
    for (number, (branch, time, parent)) in commits.enumerate() {
        let committer = format!("committer Test <test@example.com> {time} +0000");
        writeln!(stream, "commit refs/heads/{branch}\n{committer}\ndata <<E\nStep {number}\nE")
            .unwrap();
        if let Some(parent) = parent {
            writeln!(stream, "from {parent}").unwrap();
        }
    }
    repo.ok(&["git", "fast-import", "--quiet"], &stream);
}

#[test]
fn a_wrong_clock_does_not_keep_a_decision_at_home() {
    let (origin, repo) = with_remote();
    abandon_private_work(&repo);
    decide(&repo, "tax", ROUNDING);
    let backdated = |n: u64| ("late".into(), 1_000_000_000 + n, (n == 0).then(|| "main^0".into()));
    import_commits(&repo, (0..200).map(backdated));
    repo.git(&["push", "-q", "origin", "late"]);
    assert_eq!([has(&origin, ROUNDING), has(&origin, PRIVATE)], [true, false]);
}

#[test]
fn a_push_of_many_branches_runs_git_only_a_few_times() {
    let (origin, repo) = with_remote();
    feature(&repo);
    let branch = |n: u64| (format!("topic{n}"), 1_900_000_000, Some("main^0".into()));
    import_commits(&repo, (0..200).map(branch));
    let trace = repo.sandbox.root.join("trace");
    repo.with_env("GIT_TRACE", trace.to_str().unwrap()).git(&["push", "-q", "--all"]);
    let runs = repo.read(&trace).matches("built-in: git ").count();
    assert!(runs < 40, "git ran {runs} times");
    let published = origin.git(&["ls-tree", "-r", "refs/snowball/decisions"]);
    assert!(has(&origin, ROUNDING) && published.contains(".branch"));
}

#[test]
fn a_push_that_would_itself_send_private_decisions_is_stopped() {
    let (origin, repo) = with_remote();
    decide(&repo, "tax", ROUNDING);
    assert!(failing_push(&repo, &["--mirror"]).contains("1 unpublished decision"));
    repo.git(&["push", "-q", "--all"]);
    let backup = repo.sandbox.repo("backup.git", &["--bare"]);
    repo.git(&["push", "-q", "--mirror", &backup.url()]);
    assert!(has(&backup, ROUNDING), "nothing was private");

    abandon_private_work(&repo);
    for refspec in [
        "--mirror",
        "+refs/*:refs/*",
        "refs/snowball/notes:refs/heads/notes",
        "refs/snowball/backup",
    ] {
        assert!(failing_push(&repo, &["origin", refspec]).contains("--no-verify"), "{refspec}");
    }
    assert!(!has(&origin, PRIVATE));
    repo.git(&["push", "-q", "--mirror", "--no-verify", &backup.url()]);
    assert!(has(&backup, PRIVATE));
}

#[test]
fn a_mirror_push_does_not_take_decisions_out_of_their_vault() {
    let (origin, repo) = with_remote();
    add_bare_remote(&repo, "vault");
    repo.git(&["config", "snowball.remote", "vault"]);
    repo.git(&["config", "snowball.codeRemote", "origin"]);
    decide(&repo, "tax", ROUNDING);
    repo.git(&["push", "-q"]);
    assert!(failing_push(&repo, &["--mirror", "origin"]).contains("snowball.remote"));
    assert!(!has(&origin, ROUNDING));
}

#[test]
fn a_push_of_ones_own_notes_sends_none_of_ours() {
    let (origin, repo) = with_remote();
    decide(&repo, "tax", ROUNDING);
    abandon_private_work(&repo);
    repo.git(&["notes", "add", "-m", "Reviewed"]);
    repo.git(&["push", "-q", "origin", "main", "refs/notes/*"]);
    assert_eq!(
        origin.git(&["for-each-ref", "--format=%(refname)", "refs/notes"]),
        "refs/notes/commits"
    );
    assert!(!has(&origin, PRIVATE) && repo.note("HEAD").contains(ROUNDING));
}

#[test]
fn the_reason_for_a_refusal_is_shown() {
    let (origin, repo) = with_remote();
    let rule =
        "#!/bin/sh\nif grep -q refs/snowball; then echo 'Commits must be signed' >&2; exit 1; fi\n";
    origin.write_script("hooks/pre-receive", rule);
    decide(&repo, "tax", ROUNDING);
    assert!(repo.run(&["git", "push", "-q"], "").stderr.contains("Commits must be signed"));
    assert!(repo.refused(&["sync"]).contains("Commits must be signed"));
}

fn published_commit(origin: &Repo) -> String {
    origin.git(&["cat-file", "commit", "refs/snowball/decisions"])
}

#[test]
fn our_commits_are_the_users_and_are_signed_if_that_needs_no_prompt() {
    for (passphrase, is_signed) in [("", true), ("a passphrase", false)] {
        let (origin, repo) = with_remote();
        decide(&repo, "tax", ROUNDING);
        repo.ok(&["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", "../key"], "");
        let key = repo.sandbox.root.join("key");
        repo.git(&["config", "user.signingKey", key.to_str().unwrap()]);
        repo.git(&["config", "gpg.format", "ssh"]);
        repo.git(&["config", "commit.gpgSign", "true"]);
        repo.git(&["push", "-q"]);
        let commit = published_commit(&origin);
        assert!(commit.contains("committer Test <test@example.com>"), "{commit}");
        assert_eq!(commit.contains("BEGIN SSH SIGNATURE"), is_signed);
    }
}

#[test]
#[ignore = "needs gpg"]
fn gpg_signs_without_ever_asking_for_a_passphrase() {
    for (passphrase, is_signed) in [("", true), ("a passphrase", false)] {
        let (origin, repo) = with_remote();
        lend(&repo, &["gpg", "gpgconf"]);
        decide(&repo, "tax", ROUNDING);
        let home = repo.sandbox.at("home");
        home.write_script("pinentry", "#!/bin/sh\ntouch \"$0.ran\"\n");
        home.write(
            ".gnupg/gpg-agent.conf",
            format!("pinentry-program {}/pinentry\n", home.path.display()),
        );
        let make = ["gpg", "--batch", "--passphrase", passphrase, "--quick-gen-key"];
        repo.ok(&[&make[..], &["Test <test@example.com>", "ed25519"]].concat(), "");
        repo.ok(&["gpgconf", "--reload", "gpg-agent"], "");
        repo.git(&["-c", "commit.gpgSign=true", "push", "-q"]);
        repo.ok(&["gpgconf", "--kill", "gpg-agent"], "");
        assert_eq!(published_commit(&origin).contains("BEGIN PGP SIGNATURE"), is_signed);
        assert!(!home.path.join("pinentry.ran").exists());
    }
}

/// The git under test is behind a script that gives it a system file of its own, as a build's prefix does.
#[test]
fn the_system_config_is_the_one_that_git_reads() {
    let (origin, repo) = with_remote();
    let bin = repo.sandbox.at("bin");
    let git = std::fs::read_link(bin.path.join("git")).unwrap();
    std::fs::remove_file(bin.path.join("git")).unwrap();
    let script =
        format!("#!/bin/sh\nGIT_CONFIG_SYSTEM=$HOME/system exec {} \"$@\"\n", git.display());
    bin.write_script("git", &script);
    decide(&repo, "tax", ROUNDING);
    repo.git(&["push", "-q", "--no-verify"]);
    repo.write("../home/system", "[snowball]\nremote = none\n");
    let repo = repo.with_env("GIT_CONFIG_NOSYSTEM", "0");
    for _ in ["asked", "remembered"] {
        assert!(repo.sb(&["sync", "origin"]).contains("published none"));
    }
    assert!(!has(&origin, ROUNDING));
}
