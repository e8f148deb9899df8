//! Plays seeded sequences of edits and rewrites with real git, against a model in which each line
//! names its own decision. `SNOWBALL_SEEDS=200` plays more.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::project::with_remote;
use crate::sandbox::Repo;

const STEPS: usize = 14;

struct Game {
    origin: Repo,
    repo: Repo,
    dice: Rng,
    blocks: usize,
    /// Every decision that was ever acknowledged.
    recorded: BTreeSet<String>,
    log: Vec<&'static str>,
}

/// Lines marked `d7` belong to decision `d7`, and lines marked `u7` to none. All blocks share two more lines.
fn block(mark: &str, length: usize) -> String {
    let body: String =
        (0..length).map(|n| format!("    value_{n} = compute_{mark}_(source, {n})\n")).collect();
    format!(
        "def step_{mark}_(source):\n    source.require_open()\n{body}    return source.finish()\n\n"
    )
}

fn owner(line: &str) -> Option<String> {
    let (_, rest) = line.split_once("_d").filter(|_| line.contains("_("))?;
    Some(format!("d{}", rest.split('_').next()?))
}

impl Game {
    fn files(&self) -> Vec<String> {
        self.repo.git(&["ls-files", "*.txt"]).lines().map(str::to_owned).collect()
    }

    fn any_file(&mut self) -> String {
        let files = self.files();
        files[self.dice.usize(..files.len())].clone()
    }

    fn chunks(&self, file: &str) -> Vec<String> {
        self.repo.read(file).split_inclusive("\n\n").map(str::to_owned).collect()
    }

    /// Puts a block between two others, and returns its first line.
    fn insert(&mut self, file: &str, text: &str) -> usize {
        let mut chunks = self.chunks(file);
        let place = self.dice.usize(..=chunks.len());
        chunks.insert(place, text.to_owned());
        self.repo.write(file, chunks.concat());
        chunks[..place].concat().lines().count() + 1
    }

    fn write(&mut self, decided: bool) {
        self.blocks += 1;
        let mark = format!("{}{}", if decided { "d" } else { "u" }, self.blocks);
        let (file, text) = (self.any_file(), block(&mark, self.dice.usize(1..4)));
        let first = self.insert(&file, &text);
        if decided {
            let at = format!("{file}:{first}-{}", first + text.lines().count() - 2);
            let flags = if self.dice.bool() { vec!["--at", &at] } else { Vec::new() };
            self.repo.record(&mark, &flags);
            self.recorded.insert(mark.clone());
        }
        self.repo.commit(&format!("Add {mark}"));
    }

    /// Runs git, giving up on a conflict.
    fn attempt(&self, script: &str) -> bool {
        let worked = self.repo.run(&["sh", "-c", script], "").code == 0;
        if !worked {
            self.repo.run(
                &["sh", "-c", "git rebase --abort; git reset -q --hard; git switch -q topic"],
                "",
            );
        }
        worked
    }

    fn step(&mut self) {
        let ahead: usize = self.repo.git(&["rev-list", "--count", "main..topic"]).parse().unwrap();
        let moves = [
            "decide", "decide", "decide", "write", "move", "rename", "indent", "advance", "amend",
            "rebase", "fixup", "drop", "reset", "squash", "forge",
        ];
        let choice = moves[self.dice.usize(..moves.len())];
        self.log.push(choice);
        let todo = |sed: &str| {
            format!("GIT_SEQUENCE_EDITOR=\"sed -i.old '{sed}'\" git rebase -qi --keep-base main")
        };
        match choice {
            "decide" | "write" => self.write(choice == "decide"),
            "move" => {
                let (from, to) = (self.any_file(), self.any_file());
                let mut chunks = self.chunks(&from);
                if chunks.len() > 2 {
                    let moved = chunks.remove(self.dice.usize(..chunks.len()));
                    self.repo.write(&from, chunks.concat());
                    self.insert(&to, &moved);
                    self.attempt("git commit -qam Move");
                }
            }
            "rename" => {
                let (file, name) = (self.any_file(), format!("renamed{}.txt", self.log.len()));
                self.attempt(&format!("git mv {file} {name} && git commit -qm Rename"));
            }
            "indent" => {
                let file = self.any_file();
                self.repo.write(&file, self.repo.read(&file).replace("\n  ", "\n    "));
                self.attempt("git commit -qam Indent");
            }
            "advance" => {
                self.repo.git(&["switch", "-q", "main"]);
                let decided = self.dice.bool();
                self.write(decided);
                self.repo.git(&["switch", "-q", "topic"]);
            }
            "amend" if ahead > 0 => {
                _ = self.attempt(&format!("git commit -q --amend -m Amended{}", self.log.len()))
            }
            "rebase" => {
                _ = self.attempt(if self.log.len().is_multiple_of(2) {
                    "git rebase -q main"
                } else {
                    "git rebase -q --apply main"
                })
            }
            "fixup" if ahead > 1 => {
                let line = self.dice.usize(2..=ahead);
                self.attempt(&todo(&format!("{line}s/^pick/fixup/")));
            }
            "drop" if ahead > 1 => {
                let line = self.dice.usize(1..=ahead);
                self.attempt(&todo(&format!("{line}s/^pick/drop/")));
            }
            "reset" if ahead > 1 => {
                _ = self
                    .attempt("git reset -q --soft HEAD~2 && git commit -q --allow-empty -m Joined")
            }
            "squash" if ahead > 0 => {
                self.attempt("git switch -q main && git merge -q --squash topic && git commit -qm Squashed && git switch -qC topic");
            }
            "forge" if ahead > 0 => self.forge_squash(),
            _ => {}
        }
    }

    fn forge_squash(&mut self) {
        self.repo.git(&["push", "-qf", "origin", "main", "topic"]);
        let forge =
            self.origin.sandbox.plain_clone(&self.origin, &format!("forge{}", self.log.len()), &[]);
        let script = "git merge -q --squash origin/topic && git commit -qm Merged && git push -q origin main :topic";
        if forge.run(&["sh", "-c", script], "").code == 0 {
            self.repo.ok(
                &["sh", "-c", "git switch -q main && git pull -q --prune && git switch -qC topic"],
                "",
            );
            self.check(&self.origin.sandbox.clone_of(
                &self.origin,
                &format!("reader{}", self.log.len()),
                &[],
            ));
        }
    }

    /// Each marked line has its own decision and no other.
    fn check(&self, repo: &Repo) {
        let mut claims = BTreeMap::<_, Vec<String>>::new();
        for decision in repo.decisions(&["why", "."]) {
            for at in decision["matches"].as_array().unwrap() {
                for line in at["start"].as_u64().unwrap()..=at["end"].as_u64().unwrap() {
                    let key = (at["path"].as_str().unwrap().to_owned(), line as usize);
                    claims
                        .entry(key)
                        .or_default()
                        .push(decision["title"].as_str().unwrap().to_owned());
                }
            }
        }
        for file in self.files() {
            for (text, line) in
                repo.read(&file).lines().zip(1..).filter(|(text, _)| text.contains("_("))
            {
                let said = claims.remove(&(file.clone(), line)).unwrap_or_default();
                assert_eq!(
                    said,
                    Vec::from_iter(owner(text)),
                    "{file}:{line} {text:?} in {:?} after {:?}",
                    repo.path,
                    self.log
                );
            }
        }
    }

    /// Each decision is on a branch, or is reported as unplaced.
    fn check_none_is_lost(&self) {
        let mut known: BTreeSet<_> = ["main", "topic"]
            .iter()
            .flat_map(|branch| self.repo.titles(&["log", branch]))
            .collect();
        self.repo.run(&["git", "update-ref", "-d", "refs/remotes/origin/topic"], "");
        let status = self.repo.json(&["status"]);
        known.extend(
            status["unplaced"]
                .as_array()
                .unwrap()
                .iter()
                .map(|lost| lost["title"].as_str().unwrap().to_owned()),
        );
        assert_eq!(known, self.recorded, "after {:?}", self.log);
    }
}

fn play(seed: u64) {
    let (origin, repo) = with_remote();
    for file in ["one", "two"] {
        repo.write(
            format!("{file}.txt"),
            (0..5).map(|n| block(&format!("u{file}{n}"), 2)).collect::<String>(),
        );
    }
    repo.commit("Add the files");
    repo.git(&["switch", "-qc", "topic"]);
    let mut game = Game {
        origin,
        repo,
        dice: Rng::with_seed(seed),
        blocks: 0,
        recorded: BTreeSet::new(),
        log: Vec::new(),
    };
    for _ in 0..STEPS {
        game.step();
        game.check(&game.repo);
    }
    game.check_none_is_lost();
}

#[test]
fn no_decision_is_lost_and_none_is_on_foreign_lines() {
    let seeds = std::env::var("SNOWBALL_SEEDS").map_or(6, |count| count.parse().unwrap());
    let failed: Vec<_> =
        (0..seeds).filter(|&seed| std::panic::catch_unwind(|| play(seed)).is_err()).collect();
    assert_eq!(failed, [0; 0], "these seeds failed");
}
