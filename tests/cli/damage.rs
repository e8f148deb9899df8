//! What cannot be read is named, what can be is read, and whatever we write we can read.

use git_snowball::model::entry::Stored;

use crate::project::*;
use crate::sandbox::Repo;

const FOLDER: &str = "docs/snowball/decisions";

/// Asserts which of `status`, `why` and `doctor` name the file.
#[track_caller]
fn assert_named(repo: &Repo, file: &str, expected: bool) {
    for command in [&["status"][..], &["why", FILE], &["doctor"]] {
        let outcome = repo.run(&[&["git-snowball"], command].concat(), "");
        let said = format!("{}{}", outcome.stdout, outcome.stderr);
        assert_eq!(said.contains(file), expected, "{command:?}: {said}");
        assert_eq!(outcome.code, i32::from(expected && command == ["doctor"]), "{said}");
    }
    assert_eq!(repo.json(&["status"])["problems"].to_string().contains(file), expected);
}

fn file_ending(repo: &Repo, ending: &str) -> String {
    let files = repo.git(&["ls-files", FOLDER]);
    files.lines().find(|name| name.ends_with(ending)).unwrap().to_owned()
}

/// A clone that has the files and none of the refs.
fn fork(repo: &Repo) -> Repo {
    let fork = repo.sandbox.plain_clone(repo, "fork", &[]);
    fork.git(&["remote", "remove", "origin"]);
    fork.sb(&["init"]);
    fork
}

#[test]
fn a_damaged_pending_record_is_named_and_a_whole_one_in_it_is_rescued() {
    let repo = started();
    let cut_short = format!(".git/snowball/pending/{}.json", write_rounding(&repo));
    let ruined = format!(".git/snowball/pending/{}.json", repo.record("Ruined", &[]));
    write_hold(&repo);
    let text = repo.read(&cut_short);
    repo.write(&cut_short, &text[..text.len() - 30]);
    repo.write(&ruined, &repo.read(&ruined)[..40]);
    assert_named(&repo, &cut_short, true);
    assert_eq!(repo.titles(&["status"]), [HOLD]);

    assert!(repo.run(&["git-snowball", "doctor", "--fix"], "").stdout.contains("Rescued"));
    assert_named(&repo, &ruined, true);
    std::fs::remove_file(repo.path.join(&ruined)).unwrap();
    assert_named(&repo, ".git/snowball/pending", false);
    repo.commit("Both");
    both_hold(&repo, FILE);
}

#[test]
fn a_pending_record_whose_text_was_altered_is_attached_to_nothing() {
    let repo = started();
    let file = format!(".git/snowball/pending/{}.json", repo.record("Original", &[]));
    repo.replace(&file, "Original", "Altered");
    repo.write("a.txt", "a\n");
    repo.commit("Work");
    assert_eq!(repo.titles(&["log"]), NONE);
    assert_named(&repo, &file, true);
}

#[test]
fn forgetting_removes_the_draft_that_a_killed_writer_left() {
    let repo = started();
    let id = repo.record("Names a customer", &[]);
    let text = repo.read(format!(".git/snowball/pending/{id}.json"));
    repo.write(".git/snowball/pending/.tmpAbc123", text);
    repo.sb(&["forget", &id, "--yes"]);
    assert_eq!(repo.run(&["grep", "-rl", "customer", ".git"], "").stdout, "");
}

#[test]
fn the_good_lines_of_a_damaged_file_are_read_and_it_is_named_only_where_it_is_damaged() {
    let repo = started();
    write_block(&repo, "pricing", ROUNDING_CODE, ROUNDING, &["--kind", "observation"]);
    write_block(&repo, "stock", HOLD_CODE, HOLD, &["--kind", "observation"]);
    repo.commit("Both");
    repo.sb(&["finish"]);
    let file = file_ending(&repo, ".jsonl");
    let text = repo.read(&file);
    let (first, second) = text.split_once('\n').unwrap();
    repo.write(&file, [first.as_bytes(), b"\n<<<<<<< HEAD\ncaf\xe9\n", second.as_bytes()].concat());
    repo.commit("Resolve a conflict badly");

    let fork = fork(&repo);
    both_hold(&fork, FILE);
    for (revision, is_damaged) in [("main", true), ("main~", false), ("main", true)] {
        fork.git(&["checkout", "-q", revision]);
        assert_named(&fork, &file, is_damaged);
    }
}

#[test]
fn a_document_with_conflict_markers_is_read_and_an_emptied_one_is_named() {
    let repo = started();
    feature(&repo);
    repo.sb(&["finish"]);
    let file = file_ending(&repo, ".md");
    let conflict = "<<<<<<< HEAD\nstatus: accepted\n=======\nstatus: proposed\n>>>>>>> other";
    repo.replace(&file, "status: accepted", conflict);
    repo.write(format!("{FOLDER}/README.md"), b"Not ours, and not UTF-8: caf\xe9\n");
    repo.commit("Resolve a conflict badly");

    let fork = fork(&repo);
    both_hold(&fork, FILE);
    assert_named(&fork, &file, true);
    fork.write(&file, "");
    fork.commit("Empty it");
    assert_named(&fork, &file, true);
    assert_eq!(fork.json(&["status"])["problems"].as_array().unwrap().len(), 1);
}

#[test]
fn decision_files_are_read_whatever_the_case_of_their_extension() {
    let repo = started();
    repo.git(&["switch", "-qc", "feature"]);
    let id = write_rounding(&repo);
    write_block(&repo, "stock", HOLD_CODE, HOLD, &["--kind", "observation"]);
    repo.commit("Add totals and reservations");
    repo.sb(&["finish"]);
    for ending in [".md", ".jsonl"] {
        let file = file_ending(&repo, ending);
        repo.git(&["mv", &file, &file.replace(ending, &ending.to_uppercase())]);
    }
    repo.commit("Rename the files");
    both_hold(&fork(&repo), FILE);
    repo.sb(&["finish", "--check"]);
    repo.sb(&["forget", &id, "--yes"]);
    assert!(!repo.path.join(file_ending(&repo, ".MD")).exists());
}

#[test]
fn a_link_of_18_megabytes_opens() {
    let repo = started();
    write_rounding(&repo);
    repo.commit("Add totals");
    let ledger = "refs/snowball/decisions";
    let paths = repo.git(&["ls-tree", "-r", "--name-only", ledger]);
    let old = paths.lines().find(|path| path.ends_with(".link")).unwrap();
    let large = repo.git(&["show", &format!("{ledger}:{old}")]) + &" ".repeat(18 << 20);
    let new = Stored::parse(large.clone().into_bytes()).unwrap().path();
    let import = format!(
        "commit {ledger}\ncommitter T <t@example.com> 0 +0000\ndata 0\nfrom {ledger}^0\n\
         D {old}\nM 644 inline {new}\ndata {}\n{large}\n",
        large.len()
    );
    repo.git(&["update-ref", "-d", "refs/snowball/backup"]);
    repo.ok(&["git", "fast-import", "--quiet"], &import);
    assert_eq!(repo.why(FILE, ROUNDING_LINE), [ROUNDING]);
    assert!(!repo.git(&["ls-tree", "-r", ledger]).contains(old));
}

/// As `git filter-repo --path src` leaves things: it rewrites only refs that name commits.
fn filter_away_the_ledger(repo: &Repo) {
    let script = "git for-each-ref --format='%(objecttype) delete %(refname)' refs/snowball \
        | sed -n 's/^commit //p' | git update-ref --stdin \
        && git for-each-ref --format='%(refname)' | grep notes | xargs -rn1 git update-ref --no-deref -d; \
        find .git/refs -path '*notes/snowball' -delete; git gc -q --prune=now";
    repo.ok(&["sh", "-c", script], "");
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
}

#[test]
fn a_filtered_ledger_comes_back_without_the_cache_and_without_what_was_forgotten() {
    let repo = started();
    feature(&repo);
    let secret = repo.record("Names a customer", &["--commit", "HEAD"]);
    repo.sb(&["forget", &secret, "--yes"]);
    filter_away_the_ledger(&repo);
    assert!(!repo.every_object().contains("Names a customer"));
    // A write comes first, and must not take the place of the backup.
    repo.record("Afterwards", &["--commit", "HEAD", "--at", "README.md"]);
    both_hold(&repo, FILE);
    assert_eq!(repo.titles(&["log"]), ["Afterwards", HOLD, ROUNDING]);
    repo.git(&["fsck", "--strict"]);
}

#[test]
fn the_ledger_and_its_backup_restore_each_other() {
    let repo = started();
    feature(&repo);
    for name in ["backup", "decisions"] {
        repo.write(format!(".git/refs/snowball/{name}"), "");
        std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
        assert!(repo.run(&["git-snowball", "doctor"], "").stdout.contains("is damaged"));
        repo.sb(&["doctor", "--fix"]);
        both_hold(&repo, FILE);
    }
}
