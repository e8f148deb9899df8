//! Writing while `git gc` or `git prune` runs.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::project::*;
use crate::sandbox::Repo;

fn object_files(repo: &Repo) -> BTreeSet<PathBuf> {
    let entries = walkdir::WalkDir::new(repo.path.join(".git/objects")).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}

/// Does `work` while one gc follows another. Each must succeed too.
fn beside(repo: &Repo, gc: &[&str], work: impl FnOnce() + Send) {
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                repo.git(gc);
            }
        });
        let outcome = scope.spawn(work).join();
        is_done.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn no_gc_fails_or_loses_a_record() {
    for gc in [&["gc", "-q"][..], &["gc", "-q", "--prune=now"]] {
        let repo = started();
        let titles: Vec<_> = (0..24).map(|number| format!("Decision {number:02}")).collect();
        beside(&repo, gc, || {
            for pair in titles.chunks(2) {
                repo.record(&pair[0], &["--commit", "HEAD"]);
                repo.sb(&["attach", &repo.record(&pair[1], &[]), "HEAD"]);
            }
        });
        repo.git(&["fsck", "--strict"]);
        std::fs::remove_dir_all(repo.path.join(".git/snowball")).unwrap();
        assert_eq!(repo.titles(&["log"]), titles);
    }
}

#[test]
fn a_prune_that_listed_the_refs_before_a_commits_hook_ran_loses_nothing() {
    let repo = started();
    write_rounding(&repo);
    repo.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qam", "Add totals"]);
    repo.write(".git/gc.pid", "1 elsewhere");
    let reachable = object_files(&repo);
    repo.sb(&["hook", "git", "post-commit"]);
    for file in object_files(&repo).difference(&reachable) {
        let is_loose = !file.parent().unwrap().ends_with("pack");
        if is_loose {
            std::fs::remove_file(file).unwrap();
        }
    }
    std::fs::remove_dir_all(repo.path.join(".git/snowball")).unwrap();
    assert_eq!(repo.why(FILE, ROUNDING_LINE), [ROUNDING]);
    repo.git(&["fsck", "--strict"]);
}

/// Does `work` while a `git prune` has listed what the refs reach, and has yet to delete the rest.
fn within_a_prune(repo: &Repo, prune: &Repo, work: impl FnOnce()) {
    // Git lists the refs on meeting its first loose object, and this one's id starts with 00.
    let first = repo.ok(&["git", "hash-object", "-w", "--stdin"], "3\n");
    assert!(first.starts_with("00"));
    // It then complains of more stray files than a pipe holds, and so waits for its reader.
    for number in 0..1000 {
        repo.write(format!(".git/objects/01/{number:x>200}"), "");
    }
    let mut prune = prune.command(&["git", "prune"]).spawn().unwrap();
    prune.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    work();
    assert!(prune.try_wait().unwrap().is_none());
    assert!(prune.wait_with_output().unwrap().status.success());
}

#[test]
fn a_bare_prune_loses_nothing_that_is_written_or_fetched_meanwhile() {
    for is_from_outside in [false, true] {
        let (origin, repo) = with_remote();
        let teammate = origin.sandbox.clone_of(&origin, "teammate", &[]);
        teammate.record("Fetched", &["--commit", "HEAD"]);
        teammate.sb(&["sync"]);
        let outside = repo.sandbox.at("home").with_env("GIT_DIR", "../work/.git");
        within_a_prune(&repo, if is_from_outside { &outside } else { &repo }, || {
            repo.record("Written", &["--commit", "HEAD"]);
            repo.sb(&["sync"]);
        });
        repo.git(&["fsck", "--connectivity-only"]);
        std::fs::remove_dir_all(repo.path.join(".git/snowball")).unwrap();
        assert_eq!(repo.titles(&["log"]), ["Fetched", "Written"]);
    }
}

#[test]
fn only_a_killed_writers_keep_file_is_removed() {
    let repo = started();
    let ours = "git-snowball is writing this pack\n";
    let path = |name: &str| repo.path.join(format!(".git/objects/pack/pack-{name}.keep"));
    for (name, text) in [("killed", ours), ("alive", ours), ("users", "Keep this.\n")] {
        repo.write(path(name), text);
    }
    let alive = std::fs::File::open(path("alive")).unwrap();
    alive.lock().unwrap();
    repo.write(".git/gc.pid", "1 elsewhere");
    repo.record("Any write", &["--commit", "HEAD"]);
    let mut kept = object_files(&repo);
    kept.retain(|file| file.extension().is_some_and(|extension| extension == "keep"));
    assert_eq!(kept, [path("alive"), path("users")].into());
}
