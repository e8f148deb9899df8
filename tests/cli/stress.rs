//! Clones that race to push, while their commands are killed and `git gc` runs beside them.

use std::collections::BTreeSet;
use std::process::Child;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::project::*;
use crate::sandbox::Repo;

/// One clone's life: decide, commit, rebase and push, among commands that are killed.
struct Worker {
    clone: Repo,
    name: String,
    dice: Rng,
    /// About how long a command takes on this machine, which is when a kill may come.
    span: Duration,
    acknowledged: Vec<String>,
    forgotten: Vec<String>,
}

impl Worker {
    fn work(&mut self, decisions: usize, kills: usize) {
        for number in 0..decisions {
            self.decide(number);
            for kill in (number * kills / decisions)..((number + 1) * kills / decisions) {
                self.kill_one(&format!("{} kill {kill}.", self.name));
            }
            self.clone.sb(&["status"]);
            if number % 10 == 9 || number + 1 == decisions {
                self.push();
            }
        }
    }

    /// The record is left pending, for whichever command comes next to attach.
    fn decide(&mut self, number: usize) {
        let title = format!("{} decision {number}", self.name);
        self.clone
            .write(format!("{}/{number}.txt", self.name), format!("the work behind {title}\n"));
        let began = Instant::now();
        self.clone.record(&title, &[]);
        self.clone.git(&["add", "-A"]);
        self.clone.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qm", &title]);
        self.span = (self.span + began.elapsed()) / 2;
        self.acknowledged.push(title);
    }

    /// Git's own commands are not safe beside `--prune=now`, so a gc races only with ours.
    fn kill_one(&mut self, title: &str) {
        let mut gc = None;
        if self.dice.usize(..3) == 0 {
            gc = Some(self.start(&["git", "gc", "-q", "--prune=now"]));
            self.pause(2.0);
        }
        match self.dice.usize(..9) {
            0 | 1 => _ = self.killed(&["hook", "git", "post-commit"], 1.1),
            2 | 3 => _ = self.killed(&["sync"], 3.0),
            4 => _ = self.killed(&["why", &self.name.clone()], 1.1),
            5 => self.forget(title),
            _ if self.killed(&["record", title, "--commit", "HEAD"], 1.5) => {
                self.acknowledged.push(title.to_owned());
            }
            _ => {}
        }
        if let Some(mut gc) = gc {
            if self.dice.bool() {
                gc.kill().unwrap();
            }
            gc.wait_with_output().unwrap();
        }
    }

    /// Publishes a record, and erases it with a `forget` that is killed and then given again.
    fn forget(&mut self, title: &str) {
        let id = self.clone.record(title, &["--commit", "@{upstream}"]);
        self.clone.run(&["git-snowball", "sync"], "");
        if !self.killed(&["forget", &id, "--yes"], 4.0) {
            // It may lose every race to the remote, which the last `sync` makes up for.
            self.clone.run(&["git-snowball", "forget", &id, "--yes"], "");
        }
        self.forgotten.push(title.to_owned());
    }

    /// Kills one of our commands within so many spans. Returns whether it had succeeded by then.
    fn killed(&mut self, arguments: &[&str], spans: f64) -> bool {
        let mut child = self.start(&[&["git-snowball"], arguments].concat());
        self.pause(spans);
        // Not its children: a killed git leaves git's locks, which are not ours to remove.
        child.kill().unwrap();
        child.wait_with_output().unwrap().status.success()
    }

    fn start(&self, argv: &[&str]) -> Child {
        let mut child = self.clone.command(argv).spawn().unwrap();
        drop(child.stdin.take());
        child
    }

    fn pause(&mut self, most_spans: f64) {
        std::thread::sleep(self.span.mul_f64(self.dice.f64() * most_spans));
    }

    fn push(&mut self) {
        let mut said = String::new();
        for attempt in 0..200 {
            let began = Instant::now();
            let outcome = self.clone.run(&["sh", "-c", "git pull -q --rebase && git push -q"], "");
            if outcome.code == 0 {
                return;
            }
            said = outcome.stderr;
            assert!(!said.contains("bad object"), "{}: {said}", self.name);
            // By what the lost attempt took, since the machine's load changes as others finish.
            let most_attempts = f64::from(attempt.min(16));
            std::thread::sleep(began.elapsed().mul_f64(self.dice.f64() * most_attempts));
        }
        panic!("{} never won the race: {said}", self.name);
    }
}

fn stress(clones: usize, decisions: usize, kills: usize) {
    let (origin, _) = with_remote();
    let worker = |number: usize| {
        let name = format!("clone{number}");
        Worker {
            clone: origin.sandbox.clone_of(&origin, &name, &[]),
            name,
            dice: Rng::with_seed(number as u64),
            span: Duration::ZERO,
            acknowledged: Vec::new(),
            forgotten: Vec::new(),
        }
    };
    let mut workers: Vec<_> = (0..clones).map(worker).collect();
    let began = Instant::now();
    std::thread::scope(|scope| {
        for worker in &mut workers {
            scope.spawn(move || {
                worker.work(decisions, kills.div_ceil(clones));
                println!("{} was done after {:.0?}", worker.name, began.elapsed());
            });
        }
    });
    // A hook gives up after ten seconds, and says to run this.
    for worker in &workers {
        worker.clone.sb(&["sync"]);
    }

    let reader = origin.sandbox.clone_of(&origin, "reader", &[]);
    let found: BTreeSet<_> = reader.titles(&["log"]).into_iter().collect();
    let on_remote = "git rev-list --objects --all --no-object-names | git cat-file --batch";
    let on_remote = origin.ok(&["sh", "-c", on_remote], "");
    for Worker { clone, name, acknowledged, forgotten, .. } in &workers {
        let lost: Vec<_> = acknowledged.iter().filter(|title| !found.contains(*title)).collect();
        assert_eq!(lost, [""; 0], "lost");
        let kept: Vec<_> = forgotten.iter().filter(|title| on_remote.contains(*title)).collect();
        assert_eq!(kept, [""; 0], "not erased");
        let on_first_file = reader.titles(&["why", &format!("{name}/0.txt:1")]);
        assert!(on_first_file.contains(&format!("{name} decision 0")));
        // A gc that is killed after it has pruned leaves its commit-graph out of date.
        clone.git(&["-c", "core.commitGraph=false", "fsck", "--strict", "--no-dangling"]);
    }
    origin.git(&["fsck", "--strict"]);
    reader.git(&["fsck", "--strict"]);
    let acknowledged: usize = workers.iter().map(|worker| worker.acknowledged.len()).sum();
    let forgotten: usize = workers.iter().map(|worker| worker.forgotten.len()).sum();
    println!("{acknowledged} acknowledged and none lost, {forgotten} forgotten and none left");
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
