//! Nothing acknowledged is lost: to parallel writers, kills, racing pushes, a full disk or a bad cache.

use std::collections::BTreeSet;
use std::time::Instant;

use fastrand::Rng;

use crate::project::*;
use crate::sandbox::Repo;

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

/// Starts one of our commands and kills it at a random moment of its usual span.
fn killed(repo: &Repo, argv: &[&str], span: std::time::Duration, dice: &mut Rng) -> bool {
    let mut child = repo.command(argv).spawn().unwrap();
    drop(child.stdin.take());
    std::thread::sleep(span.mul_f64(dice.f64() * 1.1));
    // Only our own process: a kill that hits git leaves git's locks, which are not ours to remove.
    child.kill().unwrap();
    child.wait_with_output().unwrap().status.success()
}

/// One clone's life: decide, commit, rebase and push, among commands that are killed.
fn work(clone: &Repo, name: &str, decisions: usize, kills: usize, dice: &mut Rng) -> Vec<String> {
    let mut acknowledged = Vec::new();
    let mut span = std::time::Duration::ZERO;
    for number in 0..decisions {
        let title = format!("{name} decision {number}");
        clone.write(format!("{name}/{number}.txt"), format!("the work behind {title}\n"));
        let began = Instant::now();
        clone.record(&title, &[]);
        clone.git(&["add", "-A"]);
        clone.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qm", &title]);
        span = (span + began.elapsed()) / 2;
        for kill in (number * kills / decisions)..((number + 1) * kills / decisions) {
            let extra = format!("{name} kill {kill}");
            let victims = [
                &["hook", "git", "post-commit"][..],
                &["record", &extra, "--commit", "HEAD"],
                &["sync"],
                &["why", name],
            ];
            let victim = victims[dice.usize(..victims.len())];
            if killed(clone, &[&["git-snowball"], victim].concat(), span, dice)
                && victim[0] == "record"
            {
                acknowledged.push(extra);
            }
        }
        clone.sb(&["status"]);
        acknowledged.push(title);
        if number % 10 == 9 || number + 1 == decisions {
            let landed = (1..200).any(|attempt| {
                std::thread::sleep(
                    span.mul_f64(dice.f64() * f64::from((attempt - 1) * (attempt - 1))),
                );
                clone.run(&["sh", "-c", "git pull -q --rebase && git push -q"], "").code == 0
            });
            assert!(landed, "{name} never won the race");
        }
    }
    acknowledged
}

fn stress(clones: usize, decisions: usize, kills: usize) {
    let (origin, _) = with_remote();
    let clones: Vec<_> = (0..clones)
        .map(|n| format!("clone{n}"))
        .map(|name| (origin.sandbox.clone_of(&origin, &name, &[]), name))
        .collect();
    let acknowledged: BTreeSet<_> = std::thread::scope(|scope| {
        let kills = kills.div_ceil(clones.len());
        let start = |(seed, (clone, name)): (u64, &'_ (Repo, String))| {
            let (clone, name) = (clone.clone(), name.clone());
            scope.spawn(move || work(&clone, &name, decisions, kills, &mut Rng::with_seed(seed)))
        };
        let workers: Vec<_> = (0..).zip(&clones).map(start).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    // A hook gives up after ten seconds, and says to run this.
    clones.iter().for_each(|(clone, _)| drop(clone.sb(&["sync"])));
    let reader = origin.sandbox.clone_of(&origin, "reader", &[]);
    let found: BTreeSet<_> = reader.titles(&["log"]).into_iter().collect();
    assert_eq!(acknowledged.difference(&found).collect::<Vec<_>>(), [""; 0], "lost");
    for (_, name) in &clones {
        assert!(
            reader
                .titles(&["why", &format!("{name}/0.txt:1")])
                .contains(&format!("{name} decision 0"))
        );
    }
    for repo in clones.iter().map(|(clone, _)| clone).chain([&origin, &reader]) {
        repo.git(&["fsck", "--strict"]);
    }
    println!("{} acknowledged, none lost", acknowledged.len());
}

#[test]
fn racing_clones_and_kills_lose_nothing() {
    stress(3, 5, 30);
}

#[test]
#[ignore = "takes minutes; run with --release -- --ignored"]
fn sixteen_clones_and_a_thousand_kills() {
    stress(16, 50, 1000);
}
