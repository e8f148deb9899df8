//! A decision finds its commit however that was made, and its state is true.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::project::*;
use crate::sandbox::Repo;

const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=none"];
const SCRIPT: &str = "function pay(till, basket) {\n  const mode = {'rounding': 'even'}\n  \
    const slip = till.post('/v2/payments', basket, mode)\n  if (slip.state === 'declined') retry(slip)\n  return slip\n}\n";
const FORMAT: &str = "sed -i.old -e \"s/'/\\\"/g\" -e 's/[])a-z]$/&;/' pay.js && rm pay.js.old";

fn code(name: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("{name}_{n} = compute_{name}_{n}(settings)\n")).collect()
}

fn states(repo: &Repo, target: &str) -> Vec<String> {
    let decisions = repo.decisions(&["why", target]);
    let matches = decisions.iter().flat_map(|decision| decision["matches"].as_array().unwrap());
    let states = matches.map(|at| at["state"].as_str().unwrap().to_owned());
    Vec::from_iter(states.collect::<std::collections::BTreeSet<_>>())
}

fn commit_without_hooks(repo: &Repo, message: &str) {
    repo.git(&["add", "-A"]);
    repo.git(&[&NO_HOOKS[..], &["commit", "-q", "--allow-empty", "-m", message]].concat());
}

fn drop_cache(repo: &Repo) {
    fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
}

fn strict_review(repo: &Repo, range: &str) -> i32 {
    repo.run(&["git-snowball", "review", "--strict", range], "").code
}

#[test]
fn commits_made_by_plumbing_take_their_decisions() {
    for reflogs in ["true", "false"] {
        let repo = started();
        repo.git(&["config", "core.logAllRefUpdates", reflogs]);
        fs::remove_dir_all(repo.path.join(".git/logs")).unwrap();
        for name in ["tax", "fee"] {
            repo.write(format!("{name}.py"), code(name, 3));
            repo.record(name, &[]);
            repo.ok(&["sh", "-c", "git add -A && git update-ref HEAD $(git commit-tree -p HEAD -m Add $(git write-tree))"], "");
        }
        assert_eq!(
            [repo.titles(&["why", "tax.py"]), repo.titles(&["why", "fee.py"])],
            [["tax"], ["fee"]]
        );
    }
}

#[test]
fn a_rewording_takes_nothing_and_a_missed_commit_is_found_from_a_later_branch() {
    let repo = started();
    repo.write("tax.py", code("tax", 3));
    repo.record(ROUNDING, &[]);
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    commit_without_hooks(&repo, "Add tax");
    repo.git(&["switch", "-qc", "later"]);
    repo.write("fee.py", code("fee", 3));
    repo.commit("Add fee");
    assert_eq!(repo.titles(&["why", "tax.py"]), [ROUNDING]);
    assert_eq!(repo.titles(&["why", "fee.py", FILE]), NONE);
}

#[test]
fn given_lines_are_found_as_a_formatter_left_them_and_blame_can_ignore_it() {
    let repo = started();
    repo.write("pay.js", SCRIPT);
    repo.record(ROUNDING, &["--at", "pay.js:2-4"]);
    repo.ok(&["sh", "-c", FORMAT], "");
    let base = repo.commit("Add pay");
    assert_eq!(states(&repo, "pay.js:3"), ["exact"]);
    assert_eq!(repo.titles(&["status"]), NONE);

    repo.write("pay.js", SCRIPT);
    let reformat = repo.commit("Another style");
    assert_eq!(states(&repo, "pay.js"), ["changed"]);
    repo.write(
        ".git-blame-ignore-revs",
        format!("\u{feff}# Style\r\n\r\n{} # quotes\r\n", reformat.to_uppercase()),
    );
    repo.commit("Ignore that");
    assert_eq!(states(&repo, "pay.js"), ["exact"]);
    assert_eq!(strict_review(&repo, &format!("{base}..HEAD")), 0);

    repo.replace("pay.js", "v2", "v3");
    repo.commit("A real edit");
    assert_eq!(states(&repo, "pay.js"), ["changed", "exact"]);
    assert_eq!(strict_review(&repo, &format!("{base}..HEAD")), 1);
}

#[test]
fn filtered_encoded_and_linked_files_take_their_decisions() {
    let repo = started();
    repo.git(&[
        "config",
        "filter.store.clean",
        "echo version https://git-lfs.example/spec; git hash-object --stdin",
    ]);
    repo.write(
        ".gitattributes",
        "*.csv filter=store -text\n*.ps1 text working-tree-encoding=UTF-16LE-BOM\n",
    );
    repo.commit("Attributes");
    repo.write("rates.csv", code("rate", 9));
    let wide = format!("\u{feff}{}", code("step", 6));
    repo.write("deploy.ps1", wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    std::os::unix::fs::symlink("src/shop.py", repo.path.join("current")).unwrap();
    for target in ["rates.csv:4", "deploy.ps1:2", "current"] {
        repo.record(target, &["--at", target]);
    }
    repo.commit("Add three");
    repo.record("An old rate", &["--at", "rates.csv:7"]);
    repo.write("README.md", "Other work\n");
    repo.commit("Other work");
    assert_eq!(repo.titles(&["status"]), NONE);
    assert_eq!(repo.titles(&["why", "rates.csv:4"]), ["An old rate", "rates.csv:4"]);
    assert_eq!(repo.titles(&["why", "deploy.ps1:2", "current"]), ["current", "deploy.ps1:2"]);
    assert_eq!(repo.titles(&["why", "deploy.ps1:5"]), NONE);
}

#[test]
fn a_fixup_that_edits_or_deletes_given_lines_leaves_them_changed() {
    for replacement in ["tax_2 = compute_tax_2(defaults)\n", ""] {
        let repo = started();
        repo.git(&["switch", "-qc", "topic"]);
        repo.write("tax.py", code("tax", 6));
        repo.record(ROUNDING, &["--at", "tax.py:1-6"]);
        let target = repo.commit("Add tax");
        repo.replace("tax.py", "tax_2 = compute_tax_2(settings)\n", replacement);
        repo.git(&["commit", "-qa", "--fixup", &target]);
        assert_eq!(states(&repo, "tax.py"), ["changed", "exact"]);
        repo.with_env("GIT_SEQUENCE_EDITOR", "true").git(&[
            "rebase",
            "-qi",
            "--autosquash",
            "main",
        ]);
        assert_eq!(states(&repo, "tax.py"), ["changed", "exact"], "{replacement:?}");
    }
}

#[test]
fn every_line_of_a_large_commit_survives_a_squash_and_show_says_why() {
    let repo = started();
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("rates.py", code("rate", 4000));
    let id = repo.record(ROUNDING, &[]);
    repo.commit("Add rates");
    repo.replace("rates.py", "rate_2001 =", "# The second half\nrate_2001 =");
    repo.commit("Add a heading");
    repo.ok(
        &["sh", "-c", "git switch -q main && git merge -q --squash topic && git commit -qm Rates"],
        "",
    );
    let found = repo.decisions(&["why", "rates.py"]);
    let matches = found[0]["matches"].as_array().unwrap().iter();
    let ranges: Vec<_> = matches.map(|at| format!("{}-{}", at["start"], at["end"])).collect();
    assert_eq!(ranges, ["1-2001", "2003-4001"]);
    assert!(repo.sb(&["show", &id]).contains("because this commit is a squash of its branch"));
}

#[test]
fn review_and_recall_agree_on_a_deletion_whose_text_is_added_elsewhere_and_on_a_move() {
    let repo = started();
    repo.write("tax.py", code("tax", 9));
    repo.record(ROUNDING, &["--at", "tax.py:5"]);
    let base = repo.commit("Add tax");
    let whole = code("tax", 9);
    let line = "tax_4 = compute_tax_4(settings)\n";
    for (taken, is_touched) in [(line, true), (&whole[code("tax", 2).len()..], false)] {
        repo.git(&["reset", "-q", "--hard", &base]);
        repo.write("tax.py", whole.replace(taken, ""));
        repo.write(FILE, format!("{BASE}{taken}{}", code("end", 2)));
        assert_eq!(repo.titles(&["recall"]).len(), usize::from(is_touched));
        repo.commit("Take it");
        assert_eq!(strict_review(&repo, "HEAD~..HEAD"), i32::from(is_touched));
    }
}

#[test]
fn commits_dated_before_their_ancestor_hide_nothing() {
    let repo = started();
    write_rounding(&repo);
    repo.commit("Add totals");
    let past = repo.with_env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z");
    past.ok(&["sh", "-c", "for n in $(seq 120); do git -c core.hooksPath=none commit -q --allow-empty -m $n; done"], "");
    drop_cache(&repo);
    assert_eq!(repo.why(FILE, ROUNDING_LINE), [ROUNDING]);
    assert_eq!(repo.json(&["status"])["unplaced"], serde_json::json!([]));
}

#[test]
fn a_block_that_moved_and_was_deleted_and_restored_is_found_warm_and_cold() {
    let repo = started();
    repo.write("old.py", code("old", 9) + &code("tax", 4));
    repo.record(ROUNDING, &["--at", "old.py:10-13"]);
    repo.commit("Add tax");
    repo.write("old.py", code("old", 9));
    repo.write(FILE, BASE.to_owned() + &code("tax", 4));
    repo.commit("Move tax");
    repo.write(FILE, BASE);
    repo.commit("Delete tax");
    (0..6).for_each(|_| commit_without_hooks(&repo, "Wait"));
    repo.write(FILE, BASE.to_owned() + &code("tax", 4));
    repo.commit("Restore tax");
    assert_eq!(repo.why(FILE, "tax_1 ="), [ROUNDING]);
    drop_cache(&repo);
    assert_eq!(repo.why(FILE, "tax_1 ="), [ROUNDING]);
}

#[test]
fn a_sketch_of_a_local_squash_outlives_the_cache() {
    let repo = started();
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("tax.py", code("first", 4));
    repo.record(ROUNDING, &[]);
    repo.commit("A first try");
    repo.write("tax.py", code("second", 4));
    repo.commit("All of it again");
    repo.ok(&["sh", "-c", "git switch -q main && git merge -q --squash topic"], "");
    drop_cache(&repo);
    repo.commit("Tax");
    assert_eq!(repo.titles(&["log"]), [ROUNDING]);
}

#[test]
fn a_commit_leaves_the_records_of_other_branches_unwritten() {
    let repo = started();
    repo.git(&["branch", "other"]);
    repo.write("tax.py", code("tax", 3));
    let id = repo.record(ROUNDING, &["--at", "tax.py:1-3"]);
    let path = format!(".git/snowball/pending/{id}.json");
    let before = repo.read(&path);
    repo.ok(&["sh", "-c", "git stash -qu && git switch -q other"], "");
    repo.write("fee.py", code("fee", 3));
    repo.commit("Add fee");
    assert_eq!(repo.read(&path), before);
    repo.git(&["stash", "pop", "-q"]);
    repo.commit("Add tax here");
    assert_eq!(repo.titles(&["why", "tax.py"]), [ROUNDING]);
}

#[test]
fn move_window() {
    for (commits_between, expected) in [(1, 1), (2, 0)] {
        let repo = started();
        repo.write("old.py", code("old", 9) + &code("tax", 4));
        repo.record(ROUNDING, &["--at", "old.py:10-13"]);
        repo.commit("Add tax");
        repo.write("old.py", code("old", 9));
        repo.commit("Cut");
        (0..commits_between).for_each(|_| commit_without_hooks(&repo, "Wait"));
        repo.write(FILE, BASE.to_owned() + &code("tax", 4));
        repo.commit("Paste");
        assert_eq!(repo.titles(&["why", FILE]).len(), expected);
    }
}

/// Adds commits to main in one go, each changing one line.
fn import_commits(repo: &Repo, count: usize) {
    let commit = |n| {
        let from = if n == 0 { "from refs/heads/main^0\n" } else { "" };
        format!(
            "commit refs/heads/main\ncommitter T <t@example.com> now\ndata 2\nM\n{from}M 644 inline n\ndata <<E\n{n}\nE\n"
        )
    };
    repo.ok(
        &["git", "fast-import", "--quiet", "--date-format=now"],
        &(0..count).map(commit).collect::<String>(),
    );
}

#[test]
fn most_sketched_commits() {
    for (commits, expected) in [(1000, true), (1001, false)] {
        let repo = started();
        repo.git(&["branch", "base"]);
        write_rounding(&repo);
        repo.commit("Add totals");
        import_commits(&repo, commits - 1);
        repo.ok(&["sh", "-c", "git switch -qf base && git merge -q --squash main"], "");
        assert_eq!(repo.path.join(".git/snowball/branches").exists(), expected);
    }
}

#[test]
fn recent_moves() {
    for (later_moves, expected) in [(250, 1), (256, 0)] {
        let repo = started();
        write_rounding(&repo);
        commit_without_hooks(&repo, "Add totals");
        let script = format!(
            "for n in $(seq {later_moves}); do git update-ref -m reset HEAD $(git commit-tree -p HEAD -m $n HEAD^{{tree}}); done"
        );
        repo.ok(&["sh", "-c", &script], "");
        assert_eq!(repo.titles(&["log"]).len(), expected);
    }
}

fn add_empty_commits(repo: &Repo, count: usize) {
    let now = chrono::Utc::now().timestamp();
    let empty =
        format!("commit refs/heads/main\ncommitter T <t@example.com> {now} +0000\ndata 0\n");
    let stream = format!("{empty}from refs/heads/main^0\n{}", empty.repeat(count - 1));
    repo.ok(&["git", "fast-import", "--quiet"], &stream);
}

#[test]
fn a_rewrite_of_another_history_is_found_by_content_however_far_back() {
    let repo = started();
    repo.git(&["switch", "-q", "--orphan", "before"]);
    repo.write("tax.py", code("tax", 9));
    commit_without_hooks(&repo, "Add tax");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["checkout", "-q", "before", "--", "tax.py"]);
    commit_without_hooks(&repo.with_env("GIT_AUTHOR_EMAIL", "new@example.com"), "Add tax");
    add_empty_commits(&repo, 1200);
    repo.record(ROUNDING, &["--commit", "before"]);
    drop_cache(&repo);
    assert_eq!(repo.titles(&["why", "tax.py"]), [ROUNDING]);
}

#[test]
fn a_rewrite_is_found_whatever_its_date_and_however_far_back() {
    for (days, later) in [(400, 990), (13, 1000), (15, 1000), (400, 1500)] {
        let repo = started();
        repo.git(&["switch", "-qc", "topic"]);
        repo.write("tax.py", code("tax", 9));
        commit_without_hooks(&repo, "Add tax");
        repo.git(&["switch", "-q", "main"]);
        repo.git(&["checkout", "-q", "topic", "--", "tax.py"]);
        let date = chrono::Utc::now() - chrono::TimeDelta::days(days);
        commit_without_hooks(
            &repo.with_env("GIT_COMMITTER_DATE", &date.to_rfc3339()),
            "Taken early",
        );
        add_empty_commits(&repo, later);
        repo.record(ROUNDING, &["--commit", "topic"]);
        drop_cache(&repo);
        assert_eq!(repo.titles(&["why", "tax.py"]), [ROUNDING]);
    }
}

#[test]
fn a_rewrite_is_found_in_a_file_that_was_renamed_twice_before_it() {
    let repo = started();
    let old = code("old", 12);
    repo.write("first.py", &old);
    repo.commit("Add a file");
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("first.py", old.clone() + &code("tax", 9));
    commit_without_hooks(&repo, "Add tax");
    repo.git(&["switch", "-q", "main"]);
    for (from, to) in [("first.py", "second.py"), ("second.py", "third.py")] {
        repo.git(&["mv", from, to]);
        commit_without_hooks(&repo, "Rename");
    }
    repo.write("third.py", old + &code("tax", 9));
    commit_without_hooks(&repo, "Taken by hand");
    add_empty_commits(&repo, 30);
    repo.record(ROUNDING, &["--commit", "topic"]);
    drop_cache(&repo);
    assert_eq!(repo.titles(&["why", "third.py"]), [ROUNDING]);
}

#[test]
fn a_squash_keeps_what_was_reapplied_and_ends_what_was_reverted() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "topic"]);
    for (name, reverts) in [("tax", 2), ("fee", 1)] {
        repo.write(format!("{name}.py"), code(name, 3));
        repo.record(&format!("Charge a {name}"), &[]);
        repo.commit(name);
        for _ in 0..reverts {
            repo.git(&["revert", "--no-edit", "HEAD"]);
        }
    }
    repo.git(&["push", "-q", "origin", "topic"]);
    let forge = origin.sandbox.plain_clone(&origin, "forge", &[]);
    let squash = "git merge -q --squash origin/topic && git commit -qm Merged && git push -q origin main :topic";
    forge.ok(&["sh", "-c", squash], "");

    let reader = origin.sandbox.clone_of(&origin, "reader", &[]);
    assert_eq!(reader.titles(&["why", "tax.py:2"]), ["Charge a tax"]);
    assert_eq!(reader.titles(&["recall", "--task", "charge a fee or a tax"]), ["Charge a tax"]);
}

#[test]
fn whether_code_is_gone_follows_the_work_tree_however_often_it_is_asked() {
    let repo = started();
    repo.write("tax.py", code("tax", 4) + &code("other", 4));
    repo.record("Charge a tax", &["--at", "tax.py:1-4"]);
    repo.commit("Add the tax");
    let is_recalled = || repo.titles(&["recall", "--task", "charge a tax"]) == ["Charge a tax"];
    assert!(is_recalled() && is_recalled());
    repo.write("tax.py", code("other", 4));
    assert!(!is_recalled() && !is_recalled());
    repo.write("moved.py", code("tax", 4));
    assert!(is_recalled());
    repo.commit("Move the tax");
    assert!(is_recalled() && is_recalled());
    fs::remove_file(repo.path.join("moved.py")).unwrap();
    assert!(!is_recalled());
}

#[test]
fn files_that_look_alike_keep_their_own_decisions_when_their_folder_moves() {
    let repo = started();
    for name in ["east", "west"] {
        repo.write(format!("sites/{name}.py"), code("shared", 8) + &code(name, 1));
        repo.record(name, &[]);
        repo.commit(name);
    }
    repo.git(&["mv", "sites", "regions"]);
    repo.commit("Rename the folder");
    for name in ["east", "west"] {
        assert_eq!(repo.titles(&["why", &format!("regions/{name}.py")]), [name]);
    }
}

#[test]
fn a_writer_that_is_ended_while_it_waits_for_a_reader_leaves_the_cache_whole() {
    let repo = started();
    repo.write("tax.py", code("tax", 4));
    repo.record(ROUNDING, &[]);
    repo.commit("Add the tax");
    let index = repo.path.join(".git/snowball/cache/index.sqlite");
    let cache = rusqlite::Connection::open(&index).unwrap();
    commit_without_hooks(&repo, "Later");
    cache.execute_batch("BEGIN; SELECT count(*) FROM records").unwrap();

    // The hook gives up on the lookup, which needs to note the new commit, and ends.
    let read = serde_json::json!({
        "session_id": "one", "cwd": repo.path, "hook_event_name": "PostToolUse", "tool_name": "Read",
        "tool_input": {"file_path": repo.path.join("tax.py")}, "tool_response": {},
    });
    let second_name = repo.path.join(".git/first-index");
    fs::hard_link(&index, &second_name).unwrap();
    let said = repo.ok(&["git-snowball", "hook", "claude-code"], &read.to_string());
    assert!(!said.contains(ROUNDING));
    drop(cache);
    assert_eq!(repo.titles(&["why", "tax.py"]), [ROUNDING]);
    assert_eq!(second_name.metadata().unwrap().nlink(), 2, "it was made anew");
}
