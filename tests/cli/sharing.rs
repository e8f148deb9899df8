//! What leaves the machine, and what a remote can do to a clone.

use fastrand::Rng;

use crate::project::*;
use crate::rewrites::forge_merges;
use crate::sandbox::Repo;

const LEDGER: &str = "refs/snowball/decisions";

pub fn add_bare_remote(repo: &Repo, name: &str) -> Repo {
    let remote = repo.sandbox.repo(&format!("{name}.git"), &["--bare"]);
    repo.git(&["remote", "add", name, &remote.url()]);
    remote
}

/// Puts files into a bare repository's ledger, as another program might.
fn plant(origin: &Repo, files: &[(&str, &[u8])]) {
    let origin = origin.with_env("GIT_INDEX_FILE", "planted");
    origin.git(&["read-tree", LEDGER]);
    for (path, bytes) in files {
        origin.write("planted.blob", bytes);
        let blob = origin.git(&["hash-object", "-w", "planted.blob"]);
        origin.git(&[
            "update-index",
            "--add",
            "--replace",
            "--cacheinfo",
            &format!("100644,{blob},{path}"),
        ]);
    }
    let commit =
        origin.git(&["commit-tree", &origin.git(&["write-tree"]), "-p", LEDGER, "-m", "Planted"]);
    origin.git(&["update-ref", LEDGER, &commit]);
}

#[test]
fn a_push_publishes_only_the_decisions_of_its_commits() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "embargo"]);
    repo.write("fix.py", HOLD_CODE);
    repo.record("Embargoed", &[]);
    repo.commit("Fix");
    repo.git(&["switch", "-q", "main"]);
    write_rounding(&repo);
    repo.commit("Add totals");
    repo.record("Still pending", &[]);
    repo.git(&["tag", "-am", "Private", "private", "main~"]);
    repo.git(&["config", "push.followTags", "true"]);
    assert_eq!(repo.json(&["status"])["unpushed"][0]["title"], ROUNDING);
    repo.git(&["push", "-q", "--no-follow-tags"]);
    repo.sb(&["sync"]);
    let remote = origin.every_object();
    assert_eq!(
        [ROUNDING, "Embargoed", "Still pending", "fix.py"].map(|text| remote.contains(text)),
        [true, false, false, false]
    );
    assert_eq!(
        (origin.git(&["tag"]), repo.json(&["status"])["unpushed"].to_string()),
        (String::new(), "[]".into())
    );
    let reviewer = origin.sandbox.plain_clone(&origin, "reviewer", &[]);
    reviewer.git(&["fetch", "-q", "origin", "refs/snowball/notes:refs/notes/snowball"]);
    assert!(reviewer.note("HEAD").contains(ROUNDING));
    reviewer.sb(&["init"]);
    reviewer.record("The reviewer's", &["--commit", "HEAD"]);
    assert!(
        reviewer.note("HEAD").contains(ROUNDING)
            && reviewer.note("HEAD").contains("The reviewer's")
    );
}

#[test]
fn dry_runs_other_remotes_and_none_publish_nothing() {
    let (origin, repo) = with_remote();
    let public = add_bare_remote(&repo, "public");
    feature(&repo);
    for flags in ["--dry-run", "-qn", "--dry"] {
        repo.git(&["push", flags, "origin", "feature"]);
    }
    repo.git(&["-c", "alias.try=push -n", "try", "origin", "feature"]);
    repo.git(&["push", "-q", "public", "feature"]);
    repo.git(&["-c", "snowball.remote=none", "push", "-q", "origin", "feature"]);
    assert!(!origin.every_object().contains(ROUNDING) && !public.every_object().contains(ROUNDING));
    repo.git(&["push", "-q", "origin", "feature"]);
    assert!(origin.every_object().contains(ROUNDING), "an up-to-date push catches up");
}

#[test]
fn a_push_with_nothing_to_publish_opens_one_connection() {
    let (_, repo) = with_remote();
    write_rounding(&repo);
    repo.commit("Add totals");
    repo.git(&[
        "config",
        "remote.origin.receivepack",
        "echo >> \"$HOME/connections\"; git receive-pack",
    ]);
    repo.git(&[
        "config",
        "remote.origin.uploadpack",
        "echo >> \"$HOME/connections\"; git upload-pack",
    ]);
    repo.git(&["push", "-q"]);
    repo.write("more.txt", "more\n");
    repo.commit("More");
    repo.git(&["push", "-q"]);
    assert_eq!(repo.read("../home/connections").len(), 3);
}

#[test]
fn a_private_remote_holds_the_decisions_of_public_code() {
    let (origin, repo) = with_remote();
    let vault = add_bare_remote(&repo, "vault");
    let configure = |repo: &Repo| {
        repo.git(&["config", "snowball.remote", "vault"]);
        repo.git(&["config", "snowball.codeRemote", "origin"]);
        repo.sb(&["init"]);
    };
    configure(&repo);
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature:main"]);
    assert!(
        !origin.every_object().contains(ROUNDING) && !vault.every_object().contains(ROUNDING_LINE)
    );
    let other = origin.sandbox.plain_clone(&origin, "other", &[]);
    other.git(&["remote", "add", "vault", &vault.url()]);
    configure(&other);
    both_hold(&other, FILE);
}

#[test]
fn someone_elses_identical_change_publishes_nothing() {
    let (origin, repo) = with_remote();
    let teammate = origin.sandbox.plain_clone(&origin, "teammate", &[]);
    repo.git(&["switch", "-qc", "embargo"]);
    repo.record("Embargoed", &[]);
    for (clone, message) in [(&repo, "Close the hole"), (&teammate, "Tidy")] {
        clone.replace(FILE, "copies=2", "copies=1");
        clone.commit(message);
    }
    teammate.git(&["push", "-q"]);
    repo.ok(
        &[
            "sh",
            "-c",
            "git switch -q main && git pull -q && git commit -q --amend -m Mine && git push -qf",
        ],
        "",
    );
    repo.sb(&["sync"]);
    assert!(!origin.every_object().contains("Embargoed"));
}

#[test]
fn a_refusing_remote_costs_one_line() {
    let (origin, repo) = with_remote();
    origin
        .write_script("hooks/update", "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) exit 1 ;; esac\n");
    feature(&repo);
    let pushed = repo.run(&["git", "push", "-q", "origin", "feature"], "");
    assert!(
        pushed.code == 0
            && pushed.stderr.lines().count() == 1
            && pushed.stderr.contains("git snowball sync"),
        "{pushed:?}"
    );
    assert!(repo.refused(&["sync"]).contains("refused"));
}

#[test]
fn a_silent_remote_does_not_hold_the_push() {
    let (origin, repo) = with_remote();
    origin.write_script(
        "hooks/pre-receive",
        "#!/bin/sh\nif grep -q refs/snowball; then sleep 600; fi\n",
    );
    let (_, tip) = feature(&repo);
    let pushed = repo.run(&["git", "push", "-q", "origin", "feature"], "");
    assert!(pushed.code == 0 && pushed.stderr.lines().count() == 1, "{pushed:?}");
    assert_eq!(origin.git(&["rev-parse", "feature"]), tip);
}

#[test]
fn a_wiped_remote_is_refilled_even_after_a_prune_and_a_squash() {
    let (origin, repo) = with_remote();
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature"]);
    let forge = origin.sandbox.plain_clone(&origin, "forge", &[]);
    forge.ok(&["sh", "-c", "git merge -q --squash origin/feature && git commit -qm Ship && git push -q origin main :feature"], "");
    let keeper = origin.sandbox.clone_of(&origin, "keeper", &[]);
    for name in ["decisions", "notes"] {
        origin.git(&["update-ref", "-d", &format!("refs/snowball/{name}")]);
    }
    keeper.git(&["fetch", "-q", "--prune"]);
    keeper.sb(&["sync"]);
    both_hold(&origin.sandbox.clone_of(&origin, "reader", &[]), FILE);
    assert!(
        origin
            .git(&["grep", ROUNDING, "refs/snowball/notes"])
            .contains(&keeper.git(&["rev-parse", "HEAD"])[2..])
    );
}

#[test]
fn corrections_travel() {
    let (origin, repo) = with_remote();
    let (rounding, hold) = (write_rounding(&repo), write_hold(&repo));
    repo.commit("Add both");
    repo.git(&["push", "-q"]);
    repo.sb(&["edit", &rounding, "--title", "Banker's rounding"]);
    repo.sb(&["detach", &hold, "HEAD"]);
    repo.sb(&["sync"]);
    assert_eq!(
        origin.sandbox.clone_of(&origin, "reader", &[]).titles(&["log"]),
        ["Banker's rounding"]
    );
    let notes = origin.git(&["grep", "-h", "Decision", "refs/snowball/notes"]);
    assert!(notes.lines().count() == 1 && notes.contains("Banker's"), "{notes}");
}

#[test]
fn a_new_wording_of_a_published_decision_is_not_called_private() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "feature"]);
    let id = write_hold(&repo);
    repo.commit("Add holds");
    repo.git(&["push", "-q", "origin", "feature"]);
    forge_merges(&origin, "squash", "feature", "main");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["pull", "-q"]);
    repo.sb(&["edit", &id, "--why", "Tills are slow."]);
    let said = repo.sb(&["status"]);
    assert!(said.contains("Not pushed yet") && !said.contains("stays private"), "{said}");
}

#[test]
fn forget_erases_every_wording_and_stale_clones_follow() {
    let (origin, repo) = with_remote();
    repo.git(&["config", "core.logAllRefUpdates", "always"]);
    let id = repo.record("Names Acme", &["--commit", "HEAD"]);
    repo.record("Harmless", &["--commit", "HEAD"]);
    repo.sb(&["edit", &id, "--why", "Acme asked."]);
    repo.sb(&["retire", &id, "--why", "Over.", "--commit", "HEAD"]);
    repo.sb(&["sync"]);
    let stale = origin.sandbox.clone_of(&origin, "stale", &[]);
    assert!(repo.refused(&["forget", &id]).contains("--yes"));
    assert!(repo.sb(&["forget", &id, "--yes"]).contains("Out of reach"));
    stale.record("Later", &["--commit", "HEAD"]);
    stale.git(&["push", "-q"]);
    repo.sb(&["sync"]);
    for place in [&origin, &repo, &stale] {
        place.git(&["gc", "-q", "--prune=now"]);
        assert!(!place.every_object().contains("Acme"), "{:?}", place.path);
        assert_eq!(place.run(&["grep", "-rli", "acme", "."], "").stdout, "");
        place.git(&["fsck", "--strict"]);
    }
    assert_eq!(
        origin.sandbox.clone_of(&origin, "fresh", &[]).titles(&["log"]),
        ["Harmless", "Later"]
    );
}

#[test]
fn bad_entries_are_reported_and_break_nothing() {
    let (origin, repo) = with_remote();
    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature:main"]);
    let good = origin.git(&["ls-tree", "-r", "--name-only", LEDGER]);
    let good = good.lines().find(|path| path.ends_with(".record")).unwrap();
    let name = |digit: &str| format!("00/0/{}.record", digit.repeat(29));
    plant(
        &origin,
        &[
            (&name("1"), b"{broken"),
            (&name("2"), br#"{"v":99,"type":"hologram"}"#),
            (&name("3"), &vec![b' '; 17 << 20]),
            ("elsewhere", b"x"),
        ],
    );
    let reader = origin.sandbox.clone_of(&origin, "reader", &[]);
    both_hold(&reader, FILE);
    let problems = reader.json(&["status"])["problems"].to_string();
    assert!(
        ["damaged", "version 99", "size limit", "not named"]
            .iter()
            .all(|cause| problems.contains(cause)),
        "{problems}"
    );
    reader.record("Afterwards", &["--commit", "HEAD", "--at", "README.md"]);
    reader.sb(&["sync"]);
    assert!(
        origin.every_object().contains("Afterwards")
            && origin.git(&["show", &format!("{LEDGER}:{}", name("2"))]).contains("hologram")
    );

    plant(&origin, &[(&good[..2], b"a file in a folder's place")]);
    repo.sb(&["sync"]);
    both_hold(&repo, FILE);
}

/// Merging is what a fetch does, so these fetch clones' ledgers into one another in every order.
#[test]
fn merging_is_commutative_associative_and_idempotent() {
    for seed in 0..3 {
        let (source, mut dice) = (started(), Rng::with_seed(seed));
        let ids: Vec<_> =
            (0..4).map(|n| source.record(&format!("Shared {n}"), &["--commit", "HEAD"])).collect();
        let clones = ["a", "b", "c"].map(|name| source.sandbox.clone_of(&source, name, &[]));
        for clone in &clones {
            clone.git(&["remote", "remove", "origin"]);
            for _ in 0..3 {
                let id = &ids[dice.usize(..ids.len())];
                let moves = [
                    &["record", "Own", "--commit", "HEAD"][..],
                    &["edit", id, "--why", "Reworded."],
                    &["detach", id, "HEAD"],
                    &["forget", id, "--yes"],
                ];
                clone.run(&[&["git-snowball"], moves[dice.usize(..moves.len())]].concat(), "");
            }
        }
        let mut count = 0;
        let mut merge = |parts: &[&Repo]| {
            count += 1;
            let merged = source.sandbox.repo(&format!("merged{count}"), &[]);
            merged.git(&["remote", "add", "peer", "."]);
            for part in parts {
                merged.git(&[
                    "fetch",
                    "-q",
                    &part.url(),
                    &format!("+{LEDGER}:refs/snowball/remotes/peer/decisions"),
                ]);
                merged.sb(&["export"]);
            }
            merged
        };
        let tree = |repo: &Repo| repo.git(&["rev-parse", &format!("{LEDGER}^{{tree}}")]);
        let [a, b, c] = &clones;
        let (ab, bc) = (merge(&[a, b]), merge(&[b, c]));
        assert_eq!(tree(&ab), tree(&merge(&[b, a])), "commutative, seed {seed}");
        assert_eq!(tree(&merge(&[&ab, c])), tree(&merge(&[a, &bc])), "associative, seed {seed}");
        assert_eq!(tree(&merge(&[&ab, a, &ab, b])), tree(&ab), "idempotent, seed {seed}");
    }
}

#[test]
fn a_wording_taken_back_before_the_push_stays_home() {
    let (origin, repo) = with_remote();
    let id = repo.record("Cheaper plan", &["--why", "Acme is going under.", "--commit", "HEAD"]);
    repo.sb(&["edit", &id, "--why", "Less risk."]);
    repo.git(&["push", "-q"]);
    assert!(origin.every_object().contains("Less risk") && !origin.every_object().contains("Acme"));
}

#[test]
fn a_file_amended_out_takes_its_decision_along() {
    let (origin, repo) = with_remote();
    repo.write("private.py", HOLD_CODE);
    repo.write("public.py", ROUNDING_CODE);
    repo.record("Private matter", &["--at", "private.py"]);
    repo.commit("Both");
    repo.ok(
        &[
            "sh",
            "-c",
            "git rm -q --cached private.py && git commit -q --amend --no-edit && git push -q",
        ],
        "",
    );
    assert!(!origin.every_object().contains("Private matter"));
}

#[test]
fn a_new_address_gets_only_the_decisions_of_its_own_commits() {
    for key in ["remote.origin.url", "remote.origin.pushurl"] {
        let (_, repo) = with_remote();
        repo.record("On main", &["--commit", "HEAD"]);
        feature(&repo);
        repo.git(&["push", "-q", "origin", "feature"]);
        let other = repo.sandbox.repo("other.git", &["--bare"]);
        repo.git(&["config", key, &other.url()]);
        repo.git(&["push", "-q", "origin", "main"]);
        let has =
            [other.every_object().contains("On main"), other.every_object().contains(ROUNDING)];
        assert_eq!(has, [true, false], "{key}");
    }
}

#[test]
fn decisions_kept_apart_do_not_slip_onto_the_codes_remote() {
    let (origin, repo) = with_remote();
    repo.git(&["config", "snowball.remote", "none"]);
    feature(&repo);
    repo.sb(&["finish"]);
    repo.write("more.txt", "more\n");
    repo.commit("Everything");
    repo.git(&["push", "-q", "origin", "feature"]);
    assert!(repo.sb(&["sync", "origin"]).contains("published none"));
    assert!(!origin.every_object().contains(ROUNDING));
    repo.sb(&["finish", "--commit"]);
    assert_eq!(repo.git(&["ls-files", "docs"]).lines().count(), 2);
}

#[test]
fn a_stale_clones_edit_does_not_revive_a_forgotten_decision() {
    let (origin, repo) = with_remote();
    let id = repo.record("Names Acme", &["--why", "Acme asked.", "--commit", "HEAD"]);
    repo.sb(&["sync"]);
    let stale = origin.sandbox.clone_of(&origin, "stale", &[]);
    repo.sb(&["forget", &id, "--yes"]);
    stale.sb(&["edit", &id, "--title", "A customer"]);
    stale.sb(&["retire", &id, "--why", "Over.", "--commit", "HEAD"]);
    stale.git(&["push", "-q"]);
    assert!(!origin.sandbox.clone_of(&origin, "fresh", &[]).every_object().contains("Acme"));
}

#[test]
fn a_decision_recorded_after_the_last_push_goes_out_after_the_squash() {
    let (origin, repo) = with_remote();
    repo.git(&["switch", "-qc", "feature"]);
    repo.write("holds.py", HOLD_CODE);
    repo.commit("Add holds");
    repo.git(&["push", "-q", "origin", "feature"]);
    repo.record("An afterthought", &["--commit", "HEAD"]);
    let forge = origin.sandbox.plain_clone(&origin, "forge", &[]);
    forge.ok(&["sh", "-c", "git merge -q --squash origin/feature && git commit -qm Ship && git push -q origin main :feature"], "");
    repo.ok(&["sh", "-c", "git switch -q main && git pull -q --prune && git snowball sync"], "");
    assert_eq!(
        origin.sandbox.clone_of(&origin, "reader", &[]).titles(&["why", "holds.py:2"]),
        ["An afterthought"]
    );
}

#[test]
fn what_was_forgotten_leaves_every_worktree_and_is_not_imported_again() {
    let (origin, repo) = with_remote();
    let line = r#"{"title": "Names Acme", "commit": "HEAD"}"#;
    repo.ok(&["git-snowball", "import", "-"], line);
    repo.sb(&["sync"]);
    let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
    let id = teammate.decisions(&["log"])[0]["id"].as_str().unwrap().to_owned();
    repo.git(&["worktree", "add", "-q", "../second"]);
    let second = repo.sandbox.at("second");
    second.sb(&["finish", "--no-commit"]);
    assert!(second.read(".snowball/adr.md").contains("Acme"));

    repo.sb(&["forget", &id, "--yes"]);
    assert!(!second.read(".snowball/adr.md").contains("Acme"));
    teammate.sb(&["sync"]);
    for clone in [&repo, &teammate] {
        assert!(clone.ok(&["git-snowball", "import", "-"], line).contains("Imported 0"));
        assert_eq!(clone.titles(&["log"]), NONE);
    }
}
