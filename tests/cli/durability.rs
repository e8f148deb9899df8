//! Nothing acknowledged is lost: to parallel writers, stale locks, a full disk or a bad cache.

use crate::project::*;

#[test]
fn parallel_writers_all_get_in() {
    let repo = started();
    let titles: Vec<_> = (0..16).map(|n| format!("Writer {n:02}")).collect();
    std::thread::scope(|scope| {
        for (number, title) in titles.iter().enumerate() {
            let repo = &repo;
            scope.spawn(move || {
                repo.record(title, if number % 2 == 0 { &["--commit", "HEAD"] } else { &[] })
            });
        }
    });
    repo.write("a.txt", "a\n");
    repo.commit("Take the pending ones");
    assert_eq!(repo.titles(&["log"]), titles);
}

#[test]
fn a_stale_lock_blocks_no_one() {
    let repo = started();
    repo.record("First", &["--commit", "HEAD"]);
    repo.git(&["pack-refs"]);
    repo.write(".git/packed-refs.lock", "");
    for name in ["decisions", "notes"] {
        repo.write(format!(".git/refs/snowball/{name}.lock"), "");
    }
    repo.record("Second", &["--commit", "HEAD"]);
    assert!(repo.note("HEAD").contains("Second"));
}

#[test]
fn the_refs_alone_hold_everything() {
    let repo = started();
    feature(&repo);
    repo.git(&["commit", "-q", "--amend", "-m", "Reworded"]);
    repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    repo.git(&["gc", "-q", "--prune=now"]);
    let cache = repo.path.join(".git/snowball/cache/index.sqlite");
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0x55),
        |bytes| bytes.iter_mut().filter(|byte| **byte == b'R').for_each(|byte| *byte = b'S'),
    ];
    for damage in damages {
        both_hold(&repo, FILE);
        let mut bytes = std::fs::read(&cache).unwrap();
        damage(&mut bytes);
        std::fs::write(&cache, bytes).unwrap();
    }
    both_hold(&repo, FILE);
    std::fs::remove_dir_all(repo.path.join(".git/snowball")).unwrap();
    both_hold(&repo, FILE);
}

#[test]
fn a_write_that_finds_no_room_fails_clearly_and_loses_nothing() {
    let repo = started();
    write_rounding(&repo);
    repo.write("a.txt", "a\n");
    // A limit on file size fails writes as a full disk does.
    let cramped = |command: &str| {
        repo.run(&["sh", "-c", &format!("trap '' XFSZ; ulimit -f 0; {command}")], "")
    };
    for command in ["git-snowball record Lost", "git-snowball record Lost --commit HEAD"] {
        let outcome = cramped(command);
        assert!(outcome.code == 1 && outcome.stderr.contains("File too large"), "{outcome:?}");
    }
    repo.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qam", "Add totals"]);
    assert_eq!(cramped("git-snowball hook git post-commit").code, 0);
    assert_eq!(repo.titles(&["log"]), [ROUNDING]);
    repo.git(&["fsck", "--strict"]);
}

#[test]
fn reads_work_where_nothing_can_be_written() {
    let repo = started();
    feature(&repo);
    repo.git(&["-c", "core.hooksPath=/dev/null", "commit", "-q", "--amend", "-m", "Reworded"]);
    // A file in the folder's place refuses even root.
    std::fs::remove_dir_all(repo.path.join(".git/snowball")).unwrap();
    repo.write(".git/snowball", "");
    let refs = repo.git(&["for-each-ref"]);
    both_hold(&repo, FILE);
    assert_eq!(repo.git(&["for-each-ref"]), refs);
}

#[test]
fn sha256_and_reftable_repositories() {
    let flags = ["--object-format=sha256", "--ref-format=reftable"];
    for flag in flags.into_iter().filter(|flag| git_can_init(flag)) {
        let repo = plain(&[flag]);
        let origin = repo.sandbox.repo("origin.git", &["--bare", flag]);
        repo.git(&["remote", "add", "origin", &origin.url()]);
        repo.sb(&["init"]);
        feature(&repo);
        repo.git(&["reset", "-q", "--soft", "HEAD~2"]);
        repo.git(&["commit", "-qm", "Both"]);
        assert!(repo.note("HEAD").contains(ROUNDING), "{flag}");
        repo.git(&["push", "-q", "origin", "feature:main"]);
        both_hold(&origin.sandbox.clone_of(&origin, "other", &[]), FILE);
        repo.git(&["fsck", "--strict"]);
    }
}
