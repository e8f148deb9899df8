//! Decisions follow their code through rewrites and later edits, and reach no other code.

use crate::project::*;
use crate::sandbox::Repo;

/// The feature branch, checked out, with main one commit further that shifts every line.
fn diverged() -> Repo {
    let repo = started();
    feature(&repo);
    repo.git(&["switch", "-q", "main"]);
    repo.write(FILE, format!("\"\"\"The shop.\"\"\"\n\n{BASE}"));
    repo.commit("Describe the module");
    repo.git(&["switch", "-q", "feature"]);
    repo
}

/// The two titles on each of the last commits, oldest first, as stock git shows them.
#[track_caller]
fn notes_are(repo: &Repo, wanted: &[&[&str]]) {
    let on = |back| {
        [ROUNDING, HOLD]
            .into_iter()
            .filter(|title| repo.note(&format!("HEAD~{back}")).contains(title))
            .collect::<Vec<_>>()
    };
    assert_eq!((0..wanted.len()).rev().map(on).collect::<Vec<_>>(), wanted);
}

fn rebase_with(repo: &Repo, sed: &str) {
    repo.with_env("GIT_SEQUENCE_EDITOR", &format!("sed -i.old '{sed}'"))
        .git(&["rebase", "-qi", "main"]);
}

/// Merges as a forge's button does: without hooks, on a base that has moved, and deleting the branch.
pub fn forge_merges(origin: &Repo, how: &str, branch: &str, into: &str) {
    let forge = origin.sandbox.plain_clone(origin, &format!("forge-{branch}"), &["-b", into]);
    forge.write(format!("{branch}.txt"), "Work that landed in the meantime.\n");
    forge.commit("Other work");
    if how == "squash" {
        forge.git(&["merge", "-q", "--squash", &format!("origin/{branch}")]);
        forge.git(&["commit", "-qm", "Ship it (#7)"]);
    } else {
        forge.git(&["cherry-pick", &format!("HEAD..origin/{branch}")]);
    }
    forge.git(&["push", "-q", "origin", into, &format!(":{branch}")]);
    origin.git(&["gc", "-q", "--prune=now"]);
}

fn reader(origin: &Repo) -> Repo {
    origin.sandbox.clone_of(origin, "reader", &[])
}

fn record_on_line(repo: &Repo, title: &str, needle: &str) -> String {
    repo.record(title, &["--at", &format!("{FILE}:{}", repo.line(FILE, needle))])
}

#[test]
fn amend_and_both_rebase_backends() {
    let repo = diverged();
    repo.replace(FILE, HOLD_LINE, "minutes=10.0");
    repo.git(&["commit", "-qa", "--amend", "-m", "Reworded"]);
    for backend in ["--merge", "--apply"] {
        repo.git(&["switch", "-qc", &format!("try{backend}"), "feature"]);
        repo.git(&["rebase", "-q", backend, "main"]);
        notes_are(&repo, &[&[], &[ROUNDING], &[HOLD]]);
        both_hold(&repo, FILE);
    }
}

#[test]
fn interactive_rebases() {
    let both: &[&str] = &[ROUNDING, HOLD];
    for (sed, notes) in [
        ("2s/^pick/squash/", &[&[][..], both][..]),
        ("2s/^pick/fixup/", &[&[], both]),
        ("1s/^pick/reword/", &[&[], &[ROUNDING], &[HOLD]]),
        ("1{h;d;};2G", &[&[], &[HOLD], &[ROUNDING]]),
        ("1s/^pick/drop/", &[&[], &[HOLD]]),
    ] {
        let repo = diverged();
        rebase_with(&repo, sed);
        notes_are(&repo, notes);
    }
}

#[test]
fn a_dropped_decision_is_unplaced_until_it_is_attached() {
    let repo = diverged();
    assert_eq!(repo.json(&["status"])["unplaced"].as_array().unwrap().len(), 0);
    rebase_with(&repo, "1s/^pick/drop/");
    let id = repo.json(&["status"])["unplaced"][0]["id"].as_str().unwrap().to_owned();
    assert!(repo.sb(&["status"]).contains(&format!("git snowball attach {} REV", &id[..8])));
    repo.sb(&["attach", &id, "HEAD"]);
    notes_are(&repo, &[&[ROUNDING, HOLD]]);
    assert_eq!(repo.json(&["status"])["unplaced"].as_array().unwrap().len(), 0);
}

#[test]
fn a_fixup_that_overwrites_the_only_line_keeps_the_decision() {
    let repo = started();
    repo.git(&["switch", "-qc", "feature"]);
    repo.replace(FILE, "copies=2", "copies=3");
    record_on_line(&repo, "More copies", "copies=");
    repo.commit("LineHash more");
    repo.replace(FILE, "copies=3", "copies=4");
    repo.commit("Four");
    rebase_with(&repo, "2s/^pick/fixup/");
    assert_eq!(repo.why(FILE, "copies="), ["More copies"]);
}

#[test]
fn a_split_shares_out_one_decisions_lines() {
    let repo = started();
    repo.write("a.py", ROUNDING_CODE);
    repo.write("b.py", HOLD_CODE);
    repo.record("Both", &[]);
    repo.commit("Both");
    repo.git(&["reset", "-q", "HEAD~"]);
    for name in ["a.py", "b.py"] {
        repo.git(&["add", name]);
        repo.git(&["commit", "-qm", name]);
        assert!(repo.note("HEAD").contains("Both"), "{name}");
    }
    assert_eq!(
        [repo.titles(&["why", "a.py:2"]), repo.titles(&["why", "b.py:2"])],
        [["Both"], ["Both"]]
    );
}

#[test]
fn a_conflict_is_followed_and_a_skip_is_not() {
    for skip in [false, true] {
        let repo = started();
        repo.git(&["switch", "-qc", "feature"]);
        repo.replace(FILE, "copies=2", "copies=3");
        record_on_line(&repo, "More copies", "copies=");
        repo.commit("LineHash more");
        repo.git(&["switch", "-q", "main"]);
        repo.replace(FILE, "copies=2", "copies=2, duplex=True");
        repo.commit("Both sides");
        assert_ne!(repo.run(&["git", "rebase", "main", "feature"], "").code, 0);
        repo.write(FILE, BASE.replace("copies=2", "copies=3, duplex=True"));
        repo.git(&["add", "-A"]);
        repo.git(&["rebase", if skip { "--skip" } else { "--continue" }]);
        assert_eq!(repo.why(FILE, "copies=").len(), usize::from(!skip));
        assert_eq!(repo.note("HEAD").is_empty(), skip);
    }
}

#[test]
fn a_rebase_takes_only_what_was_recorded_at_its_stops() {
    let repo = diverged();
    repo.record("For the next commit", &[]);
    rebase_with(&repo, "1s/^pick/edit/");
    repo.write("stop.txt", "added at the stop\n");
    repo.record("At the stop", &["--at", "stop.txt"]);
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-q", "--amend", "--no-edit"]);
    repo.git(&["rebase", "--continue"]);
    assert!(repo.note("HEAD~").contains("At the stop"));
    assert_eq!(repo.titles(&["status"]), ["For the next commit"]);
    both_hold(&repo, FILE);
}

#[test]
fn picks_merges_resets_and_mail() {
    for script in [
        "git switch -q main && git cherry-pick feature~ feature",
        "git switch -q main && git cherry-pick -n feature~ feature && git commit -qm Picked",
        "git switch -q main && git merge -q --no-edit feature",
        "git switch -q main && git merge -q --squash feature && git commit -qm Ship && git branch -qD feature",
        "git reset -q --soft HEAD~2 && git commit -qm Both",
        "git format-patch --stdout main > ../mail && git switch -q main && git am -q ../mail",
        "git revert --no-edit HEAD && git revert --no-edit HEAD",
        "git config core.logAllRefUpdates false && rm -r .git/logs && git rebase -q main && git commit -q --amend -m New",
    ] {
        let repo = diverged();
        repo.ok(&["sh", "-c", script], "");
        both_hold(&repo, FILE);
    }
}

#[test]
fn stashed_work_keeps_its_decision_from_code_put_in_its_place() {
    let repo = started();
    write_rounding(&repo);
    repo.git(&["stash", "-q"]);
    repo.replace(FILE, "# pricing\n", "# pricing\nprices = vendor.load_price_list()\n");
    repo.commit("Use the vendor's prices");
    assert_eq!(
        (repo.note("HEAD"), repo.titles(&["status"])),
        (String::new(), vec![ROUNDING.to_owned()])
    );
}

#[test]
fn decisions_find_their_commits_when_no_hook_runs() {
    let repo = plain(&[]);
    feature(&repo);
    repo.git(&["reset", "-q", "--soft", "HEAD~2"]);
    repo.git(&["commit", "-qm", "Both"]);
    both_hold(&repo, FILE);
    notes_are(&repo, &[&[ROUNDING, HOLD]]);
}

#[test]
fn backdated_commits_take_pending_records() {
    for repo in [started(), plain(&[])] {
        feature(&repo.with_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z"));
        assert_eq!(repo.titles(&["log"]), [HOLD, ROUNDING]);
    }
}

#[test]
pub fn forge_merges_reach_a_reader_who_never_had_the_branch() {
    for (how, notes) in
        [("squash", &[&[][..], &[ROUNDING, HOLD]][..]), ("rebase", &[&[], &[ROUNDING], &[HOLD]])]
    {
        let (origin, repo) = with_remote();
        feature(&repo);
        repo.git(&["push", "-q", "origin", "feature"]);
        forge_merges(&origin, how, "feature", "main");
        let reader = reader(&origin);
        both_hold(&reader, FILE);
        notes_are(&reader, notes);
    }
}

#[test]
fn one_line_changes_deletions_and_retirements_survive_a_squash() {
    let (origin, repo) = with_remote();
    let old = write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&["push", "-q"]);
    repo.git(&["switch", "-qc", "feature"]);
    repo.sb(&["retire", &old, "--why", "The bank changed."]);
    repo.write("draft.py", "A_FIRST_TRY = 'overwritten before the merge'\n");
    repo.commit("Draft");
    repo.write("draft.py", HOLD_CODE);
    repo.replace(FILE, "copies=2", "copies=1");
    record_on_line(&repo, "One copy", "copies=");
    repo.commit("Save paper");
    repo.replace(FILE, "    wanted = sku.strip().upper()\n", "");
    repo.record("Callers normalize", &[]);
    repo.commit("Trust the caller");
    repo.git(&["push", "-q", "origin", "feature"]);
    forge_merges(&origin, "squash", "feature", "main");
    let reader = reader(&origin);
    assert_eq!(reader.titles(&["why", FILE]), ["Callers normalize", "One copy"]);
    assert_eq!(reader.why(FILE, "copies="), ["One copy"]);
}

#[test]
fn stacked_branches_are_squashed_twice() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "lower"]);
    write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&["switch", "-qc", "upper"]);
    write_hold(&repo);
    repo.commit("Add reservations");
    repo.git(&["mv", FILE, "src/store.py"]);
    repo.commit("Rename");
    repo.git(&["push", "-q", "origin", "lower", "upper"]);
    forge_merges(&origin, "squash", "upper", "lower");
    forge_merges(&origin, "squash", "lower", "main");
    both_hold(&reader(&origin), "src/store.py");
}

#[test]
fn a_history_moved_into_a_subfolder() {
    let repo = started();
    repo.record("By sku", &["--commit", "HEAD", "--at", &format!("{FILE}:4")]);
    feature(&repo);
    repo.record("A short readme", &["--commit", "HEAD", "--at", "README.md"]);
    let filter = "mkdir shop && mv src README.md shop";
    repo.with_env("FILTER_BRANCH_SQUELCH_WARNING", "1").git(&[
        "filter-branch",
        "--tree-filter",
        filter,
        "feature",
    ]);
    both_hold(&repo, &format!("shop/{FILE}"));
    assert_eq!(repo.titles(&["why", &format!("shop/{FILE}:4")]), ["By sku"]);
    assert_eq!(repo.titles(&["why", "shop/README.md"]), ["A short readme"]);
}

#[test]
fn identical_lines_keep_their_own_decisions() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "feature"]);
    let check = "    audit.require_login(session)\n";
    for function in ["def describe(item):\n", "def close_day(till):\n"] {
        repo.replace(FILE, function, &format!("{function}{check}"));
        repo.record(&function[4..9], &[]);
        repo.commit(function);
    }
    repo.git(&["push", "-q", "origin", "feature"]);
    forge_merges(&origin, "squash", "feature", "main");
    for repo in [reader(&origin), repo] {
        let under =
            |function| repo.titles(&["why", &format!("{FILE}:{}", repo.line(FILE, function) + 1)]);
        assert_eq!([under("def describe"), under("def close_day")], [["descr"], ["close"]]);
    }
}

#[test]
fn an_identical_line_elsewhere_takes_nothing_from_an_unmerged_branch() {
    let repo = started();
    let check = "    audit.require_login(session)\n";
    repo.git(&["switch", "-qc", "experiment"]);
    repo.replace(FILE, "def describe(item):\n", &format!("def describe(item):\n{check}"));
    repo.record("Only here", &[]);
    repo.commit("Guard labels");
    repo.git(&["switch", "-q", "main"]);
    repo.replace(FILE, "def close_day(till):\n", &format!("def close_day(till):\n{check}"));
    repo.commit("Guard the till");
    assert_eq!((repo.titles(&["why", FILE]).len(), repo.note("HEAD")), (0, String::new()));
    assert_eq!(
        repo.json(&["status"])["unplaced"].as_array().unwrap().len(),
        0,
        "its branch is alive"
    );
}

#[test]
fn moves_are_followed_and_copies_are_not() {
    let repo = diverged();
    repo.write("src/copy.py", format!("import money\n\n\n{ROUNDING_CODE}"));
    assert_eq!(repo.titles(&["why", "src/copy.py"]), NONE);
    repo.replace(FILE, ROUNDING_CODE, "");
    assert_eq!(repo.why("src/copy.py", ROUNDING_LINE), [ROUNDING], "before the move is committed");
    repo.replace(FILE, HOLD_CODE, "");
    repo.replace(FILE, "def find_item", &format!("{HOLD_CODE}\n\ndef find_item"));
    repo.commit("Move both");
    repo.git(&["mv", "src/copy.py", "money.py"]);
    repo.commit("Rename");
    assert_eq!(repo.why("money.py", ROUNDING_LINE), [ROUNDING]);
    assert_eq!(
        (repo.titles(&["why", FILE]), repo.why(FILE, HOLD_LINE)),
        (vec![HOLD.to_owned()], vec![HOLD.to_owned()])
    );
}

#[test]
fn a_formatter_changes_nothing() {
    let repo = diverged();
    let call = "holds.insert(item.sku, customer.id, expires)";
    repo.replace(
        FILE,
        call,
        "holds.insert(\n        item.sku,\n        customer.id,\n        expires,\n    )",
    );
    repo.write(FILE, repo.read(FILE).replace("    ", "\t").replace('\n', "\r\n"));
    repo.commit("Reformat");
    both_hold(&repo, FILE);
    let found = repo.decisions(&["why", &format!("{FILE}:{}", repo.line(FILE, "customer.id"))]);
    let matches = found[0]["matches"].as_array().unwrap();
    assert_eq!((matches.len(), matches[0]["state"].as_str()), (1, Some("exact")), "{matches:?}");
}

#[test]
fn detach_bars_a_commits_rewrites_until_attach() {
    let repo = diverged();
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["cherry-pick", "feature"]);
    let id = repo.decisions(&["log"])[0]["id"].as_str().unwrap().to_owned();
    repo.sb(&["detach", &id, "HEAD"]);
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    assert_eq!((repo.titles(&["why", FILE]).len(), repo.note("HEAD")), (0, String::new()));
    assert_eq!(repo.titles(&["why", FILE, "--rev", "feature"]), [HOLD, ROUNDING]);
    repo.sb(&["attach", &id, "HEAD"]);
    repo.git(&["commit", "-q", "--amend", "-m", "Again"]);
    assert_eq!(repo.why(FILE, HOLD_LINE), [HOLD]);
}

#[test]
fn pending_records_follow_new_branches_and_renames_only() {
    let repo = started();
    repo.git(&["branch", "older"]);
    repo.record("Waiting", &[]);
    repo.git(&["switch", "-q", "older"]);
    repo.write("older.txt", "unrelated\n");
    repo.commit("Unrelated");
    assert_eq!(repo.note("HEAD"), "");
    repo.git(&["branch", "-m", "main", "trunk"]);
    repo.git(&["worktree", "add", "-q", "../side", "-b", "side", "trunk"]);
    let side = repo.sandbox.at("side");
    side.write("side.txt", "the work\n");
    side.commit("The work");
    assert!(repo.note("side").contains("Waiting"));

    side.record("Stranded", &[]);
    repo.git(&["worktree", "remove", "../side"]);
    repo.git(&["branch", "-qD", "side"]);
    assert!(repo.sb(&["status"]).contains("Stranded"));
}

#[test]
fn bare_layouts_submodules_and_moved_repositories() {
    let source = plain(&[]);
    let bare = source.sandbox.plain_clone(&source, "bare.git", &["--bare"]);
    bare.git(&["worktree", "add", "-q", "../tree", "main"]);
    source.git(&["submodule", "-q", "add", &bare.url(), "vendor"]);
    for repo in [source.subfolder("vendor"), source.sandbox.at("tree")] {
        repo.sb(&["init"]);
        feature(&repo);
        both_hold(&repo, FILE);
    }
    assert_eq!(bare.titles(&["why", FILE, "--rev", "feature"]), [HOLD, ROUNDING]);
    assert_eq!(source.titles(&["log"]), NONE);
    source.record("Waiting", &[]);
    std::fs::rename(&source.path, source.sandbox.root.join("moved")).unwrap();
    let moved = source.sandbox.at("moved");
    both_hold(&moved.subfolder("vendor"), FILE);
    assert_eq!(moved.titles(&["status"]), ["Waiting"]);
}

#[test]
fn a_submodule_takes_a_decision_on_a_commit_that_leaves_it_alone() {
    let repo = started();
    let library = repo.sandbox.plain_clone(&repo, "library.git", &["--bare"]);
    repo.git(&["submodule", "-q", "add", &library.url(), "vendor/library"]);
    repo.commit("Add the library");
    feature(&repo);
    repo.record("Pin the library", &["--at", "vendor/library", "--commit", "HEAD~1"]);
    assert_eq!(repo.titles(&["why", "vendor/library"]), ["Pin the library"]);
    repo.git(&["rebase", "-q", "--force-rebase", "--ignore-date", "--signoff", "main"]);
    assert_eq!(repo.titles(&["why", "vendor/library"]), ["Pin the library"]);

    let library = repo.subfolder("vendor/library");
    library.write("notes.txt", "Not committed\n");
    assert_eq!(repo.titles(&["recall"]), [""; 0]);
    library.commit("A newer version");
    assert_eq!(repo.titles(&["recall"]), ["Pin the library"]);
    repo.commit("Move the library on");
    assert_eq!(repo.titles(&["recall", "HEAD~..HEAD"]), ["Pin the library"]);
    repo.sb(&["review", "HEAD~..HEAD"]);
}

#[test]
fn a_decision_on_a_commit_picked_again_stays_off_the_reverted_one() {
    let repo = started();
    repo.write("money.py", ROUNDING_CODE);
    let first = repo.commit("Add totals");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.git(&["switch", "-qc", "again"]);
    repo.git(&["cherry-pick", &first]);
    repo.record(ROUNDING, &["--commit", "HEAD"]);
    // So many that they are not ruled out one by one.
    let row = |number| format!("{{\"title\": \"Other {number}\", \"commit\": \"HEAD\"}}\n");
    repo.ok(&["git", "snowball", "import", "-"], &(0..30).map(row).collect::<String>());
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(repo.titles(&["log"]), NONE);
}

#[test]
fn a_partial_clone_answers_anew_once_it_has_the_old_versions() {
    let (origin, repo) = with_remote();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let settings = |value| -> String {
        (0..7).map(|number| format!("setting_number_{number} = compute({value})\n")).collect()
    };
    repo.write("settings.py", settings(7));
    repo.record("Sevens", &["--at", "settings.py:3-5"]);
    repo.commit("Add settings");
    repo.write("settings.py", settings(8));
    repo.commit("Raise them");
    repo.replace("settings.py", "setting_number_3 = compute(8)", "gone = None");
    repo.commit("Drop one");
    repo.git(&["push", "-q"]);
    let partial = origin.sandbox.clone_of(&origin, "partial", &["--filter=blob:none"]);
    partial.sb(&["review", "HEAD"]);
    partial.git(&["log", "-p"]);
    assert_eq!(partial.json(&["review", "HEAD"])["overridden"][0]["title"], "Sevens");
}

#[test]
fn shallow_and_partial_clones_answer() {
    let (origin, repo) = with_remote();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature"]);
    forge_merges(&origin, "rebase", "feature", "main");
    for flag in ["--depth=1", "--filter=blob:none", "--filter=tree:0"] {
        both_hold(&origin.sandbox.clone_of(&origin, &flag.replace([':', '-'], ""), &[flag]), FILE);
    }
    let shallow = origin.sandbox.at("depth=1");
    assert!(!shallow.sb(&["export"]).contains(&shallow.git(&["rev-parse", "HEAD"])));
    shallow.git(&["fetch", "-q", "--unshallow"]);
    both_hold(&shallow, FILE);
    notes_are(&shallow, &[&[ROUNDING], &[HOLD]]);
}

#[test]
fn why_says_when_decisions_have_not_been_fetched() {
    let (origin, repo) = with_remote();
    let other = origin.sandbox.clone_of(&origin, "other", &[]);
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature:main"]);
    assert!(
        origin
            .sandbox
            .plain_clone(&origin, "new", &[])
            .sb(&["why", FILE])
            .contains("not been fetched")
    );
    assert!(other.sb(&["why", FILE]).contains("No decision"));
    other.git(&["pull", "-q", "origin", "main"]);
    for _ in 0..300 {
        if !other.titles(&["why", FILE]).is_empty() {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    both_hold(&other, FILE);
}

#[test]
fn a_filter_of_all_refs_leaves_the_ledger_whole() {
    let moved = "git filter-branch --tree-filter 'mkdir .shop && mv * .shop && mv .shop shop' -- --branches --glob=refs/snowball";
    let repo = started();
    feature(&repo);
    let script = format!("git update-ref --no-deref -d refs/refs/notes/snowball && {moved}");
    repo.with_env("FILTER_BRANCH_SQUELCH_WARNING", "1").ok(&["sh", "-c", &script], "");
    both_hold(&repo, &format!("shop/{FILE}"));
    notes_are(&repo, &[&[ROUNDING], &[HOLD]]);
}

#[test]
fn a_one_line_change_is_followed_into_a_file_that_main_renamed() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "feature"]);
    repo.replace(FILE, "copies=2", "copies=1");
    record_on_line(&repo, "One copy", "copies=");
    repo.commit("Save paper");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["mv", FILE, "src/store.py"]);
    repo.commit("Rename");
    repo.git(&["push", "-q", "origin", "main", "feature"]);
    forge_merges(&origin, "squash", "feature", "main");
    assert_eq!(reader(&origin).why("src/store.py", "copies="), ["One copy"]);
}

#[test]
fn a_change_that_is_made_twice_keeps_its_record_on_the_second_through_a_rebase() {
    let repo = started();
    repo.git(&["switch", "-qc", "twice"]);
    let code = "retries = read_the_setting(\"retries\")\nclient = connect_with(retries, timeout=30)\n\
        client.keep_alive(seconds=30)\n";
    repo.write("client.py", code);
    repo.commit("Try a client");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.write("client.py", code);
    repo.record("Keep one client", &[]);
    repo.commit("Add the client for good");
    repo.git(&["switch", "-q", "main"]);
    repo.write("README.md", "The shop.\n");
    repo.commit("Describe the shop");
    repo.git(&["rebase", "-q", "main", "twice"]);
    let commits = &repo.decisions(&["why", "client.py"])[0]["commits"];
    assert_eq!(*commits, serde_json::json!([repo.git(&["rev-parse", "HEAD"]).trim()]));
}

#[test]
fn blame_is_gits_own_after_edits_commits_and_rewrites() {
    let repo = diverged();
    let agrees = || {
        let porcelain = repo.git(&["blame", "-w", "-l", "-s", "--root", FILE]);
        let ids = porcelain.lines().map(|row| row.split(' ').next().unwrap());
        let gits: Vec<_> = ids.map(|id| Some(id).filter(|id| id.contains(|c| c != '0'))).collect();
        for _ in 0..2 {
            let ours = repo.json(&["blame", FILE]);
            let lines = ours["lines"].as_array().unwrap().iter();
            assert_eq!(lines.map(|line| line["commit"].as_str()).collect::<Vec<_>>(), gits);
        }
    };
    agrees();
    let text = repo.read(FILE);
    repo.write(FILE, "# Emptied.\n");
    agrees();
    repo.commit("Empty the file");
    agrees();
    repo.write(FILE, &text);
    repo.commit("Bring it back");
    agrees();
    repo.git(&["commit", "-q", "--amend", "-m", "Restore it"]);
    agrees();
    repo.write("other.txt", "Another file.\n");
    repo.commit("Leave it alone");
    agrees();
}

#[test]
fn a_file_that_is_renamed_and_outgrows_itself_is_followed_with_or_without_a_commit_graph() {
    let repo = started();
    let lines = |name: &str, count: usize| -> String {
        (0..count).map(|number| format!("{name}_{number} = compute({name}, {number})\n")).collect()
    };
    repo.write("small.py", lines("first", 8));
    repo.record("Keep settings in one module", &["--at", "small.py"]);
    repo.commit("Add the settings");
    repo.git(&["mv", "small.py", "large.py"]);
    repo.commit("Rename them");
    repo.write("large.py", lines("first", 8) + &lines("later", 80));
    repo.commit("Add many more");
    assert_eq!(repo.titles(&["why", "large.py"]), ["Keep settings in one module"]);

    repo.git(&["commit-graph", "write", "--reachable", "--changed-paths"]);
    repo.write("small.py", lines("other", 8));
    repo.commit("Give the name to another file");
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    assert_eq!(repo.titles(&["why", "large.py"]), ["Keep settings in one module"]);
    assert_eq!(repo.titles(&["why", "small.py"]), NONE);
}

#[test]
fn undated_decisions_on_a_deleted_file_have_one_order_in_any_cache() {
    let repo = started();
    for number in 0..6 {
        repo.write("old.py", format!("setting_{number} = read_the_setting({number})\n"));
        repo.commit("Change the setting");
        let line = serde_json::json!({"title": format!("Choice {number}"), "commit": "HEAD"});
        repo.ok(&["git-snowball", "import", "-"], &line.to_string());
    }
    repo.git(&["rm", "-q", "old.py"]);
    repo.commit("Drop it");
    let warm = repo.decisions(&["why", "old.py", "--all"]);
    assert_eq!(warm.len(), 6);
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    assert_eq!(repo.decisions(&["why", "old.py", "--all"]), warm);
}

#[test]
fn blame_is_gits_own_where_the_commit_graph_spares_it_commits() {
    let repo = started();
    let lines = |name: &str| -> String { (0..6).map(|n| format!("{name} line {n}\n")).collect() };
    let files = ["straight.txt", "merged.txt", "renamed.txt"];
    for file in ["straight.txt", "merged.txt", "first name.txt"] {
        repo.write(file, lines(file));
    }
    repo.commit("Add files");
    repo.replace("first name.txt", "line 1", "line one");
    repo.commit("Edit before the rename");
    repo.git(&["mv", "first name.txt", "renamed.txt"]);
    repo.commit("Rename");
    repo.git(&["switch", "-qc", "side"]);
    repo.replace("merged.txt", "line 0", "line zero");
    repo.commit("Edit on the side");
    repo.git(&["switch", "-q", "main"]);
    for line in ["line 3", "line 5"] {
        for file in files {
            repo.replace(file, line, "edited");
            repo.commit("Edit");
        }
    }
    repo.git(&["merge", "-q", "--no-edit", "side"]);
    repo.git(&["commit-graph", "write", "--reachable", "--changed-paths"]);
    repo.write("later.txt", "The graph lacks this commit.\n");
    repo.commit("Add another file");
    repo.replace("straight.txt", "line 2", "not committed");

    let trace = repo.path.join(".git/trace");
    let traced = repo.with_env("GIT_TRACE", trace.to_str().unwrap());
    for (file, is_spared) in files.into_iter().zip([true, false, false]) {
        std::fs::write(&trace, "").unwrap();
        let ours = traced.json(&["blame", file]);
        let commit = |line: &serde_json::Value| line["commit"].as_str().map(str::to_owned);
        let ours: Vec<_> = ours["lines"].as_array().unwrap().iter().map(commit).collect();
        let gits = repo.git(&["blame", "-w", "-l", "--root", file]);
        let id = |line: &str| Some(line[..40].to_owned()).filter(|id| !id.starts_with("00000000"));
        assert_eq!(ours, Vec::from_iter(gits.lines().map(id)), "{file}");
        assert_eq!(repo.read(&trace).contains(" -S "), is_spared, "{file}");
    }
}
