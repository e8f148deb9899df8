//! The edits and rewrites of the game.

use super::{Game, block, owner};

const MOVES: &[&str] = &[
    "decide",
    "decide",
    "decide",
    "decide",
    "write",
    "move",
    "rename",
    "indent",
    "advance",
    "amend",
    "rebase",
    "fixup",
    "drop",
    "reset",
    "squash",
    "forge",
    "merge",
    "split",
    "revert",
    "edit",
    "repeat",
    "move in pieces",
    "wrong clock",
    "batch",
];

impl Game {
    pub fn files(&self) -> Vec<String> {
        self.repo.git(&["ls-files", "*.txt"]).lines().map(str::to_owned).collect()
    }

    fn any_file(&mut self) -> String {
        let files = self.files();
        files[self.dice.usize(..files.len())].clone()
    }

    fn chunks(&self, file: &str) -> Vec<String> {
        self.repo.read(file).split_inclusive("\n\n").map(str::to_owned).collect()
    }

    /// A file and one of its blocks: a decided one if it has any.
    fn any_block(&mut self) -> (String, String) {
        let file = self.any_file();
        let mut chunks = self.chunks(&file);
        if chunks.iter().any(|chunk| owner(chunk).is_some()) {
            chunks.retain(|chunk| owner(chunk).is_some());
        }
        (file, chunks.swap_remove(self.dice.usize(..chunks.len())))
    }

    /// Puts a block between two others, and returns its first line.
    fn insert(&mut self, file: &str, text: &str) -> usize {
        let mut chunks = self.chunks(file);
        let place = self.dice.usize(..=chunks.len());
        chunks.insert(place, text.to_owned());
        self.repo.write(file, chunks.concat());
        chunks[..place].concat().lines().count() + 1
    }

    fn remove(&self, file: &str, text: &str) {
        self.repo.write(file, self.repo.read(file).replacen(text, "", 1));
    }

    /// Writes a new block into a file, and returns its mark and its lines.
    fn new_block(&mut self, file: &str, decided: bool) -> (String, String) {
        self.blocks += 1;
        let mark = format!("{}{}", if decided { "d" } else { "u" }, self.blocks);
        let text = block(&mark, self.dice.usize(1..4));
        let first = self.insert(file, &text);
        (mark, format!("{file}:{first}-{}", first + text.lines().count() - 2))
    }

    fn write(&mut self, decided: bool, date: &str) {
        let file = self.any_file();
        let (mark, lines) = self.new_block(&file, decided);
        if decided {
            let flags = if self.dice.bool() { vec!["--at", &lines] } else { Vec::new() };
            self.repo.record(&mark, &flags);
            self.recorded.insert(mark.clone());
        }
        self.repo.with_env("GIT_COMMITTER_DATE", date).commit(&format!("Add {mark}"));
    }

    /// Runs git, giving up on a conflict.
    fn attempt(&self, script: &str) {
        if self.repo.run(&["sh", "-c", script], "").code != 0 {
            self.repo.run(
                &["sh", "-c", "git rebase --abort; git reset -q --hard; git switch -q topic"],
                "",
            );
        }
    }

    fn edit_todo(&self, sed: &str) {
        self.attempt(&format!(
            "GIT_SEQUENCE_EDITOR=\"sed -i.old '{sed}'\" git rebase -qi --keep-base main"
        ));
    }

    pub fn step(&mut self) {
        let ahead: usize = self.repo.git(&["rev-list", "--count", "main..topic"]).parse().unwrap();
        let choice = MOVES[self.dice.usize(..MOVES.len())];
        self.log.push(choice);
        let turn = self.log.len();
        match choice {
            "decide" | "write" => self.write(choice == "decide", ""),
            "wrong clock" => {
                let days = if self.dice.bool() { 40 } else { -40 };
                let date = chrono::Utc::now() + chrono::TimeDelta::days(days);
                self.write(true, &date.to_rfc3339());
            }
            "advance" => {
                self.repo.git(&["switch", "-q", "main"]);
                let decided = self.dice.bool();
                self.write(decided, "");
                self.repo.git(&["switch", "-q", "topic"]);
            }
            "move" | "move in pieces" => self.move_block(choice == "move in pieces"),
            "edit" | "repeat" => {
                let (file, text) = self.any_block();
                self.loose.extend(owner(&text));
                if choice == "edit" {
                    let edited = text.replacen("(source, 0", "(source, 0 + 1", 1);
                    self.repo.write(&file, self.repo.read(&file).replacen(&text, &edited, 1));
                } else {
                    let other = self.any_file();
                    self.insert(&other, &text);
                }
                self.attempt(&format!("git commit -qam '{choice} {turn}'"));
            }
            "rename" => {
                let file = self.any_file();
                self.attempt(&format!("git mv {file} renamed{turn}.txt && git commit -qm Rename{turn}"));
            }
            "indent" => {
                let file = self.any_file();
                self.repo.write(&file, self.repo.read(&file).replace("\n  ", "\n    "));
                self.attempt(&format!("git commit -qam Indent{turn}"));
            }
            "rebase" if turn.is_multiple_of(2) => self.attempt("git rebase -q main"),
            "rebase" => self.attempt("git rebase -q --apply main"),
            "merge" => self.attempt("git merge -q --no-edit main"),
            "split" => self.split(),
            "batch" => self.attempt(&format!("{}:", empty_commits(turn))),
            _ if ahead == 0 => {}
            "amend" => self.attempt(&format!("git commit -q --amend -m Amended{turn}")),
            "revert" => {
                self.attempt("git revert --no-edit HEAD");
                if self.dice.bool() {
                    self.check();
                    self.attempt("git revert --no-edit HEAD");
                }
            }
            "squash" => self.attempt(&format!(
                "git switch -q main && git merge -q --squash topic && git commit -qm Squashed{turn} && git switch -qC topic"
            )),
            "forge" => self.forge_squash(),
            _ if ahead == 1 => {}
            "fixup" => {
                let line = self.dice.usize(2..=ahead);
                self.edit_todo(&format!("{line}s/^pick/fixup/"));
            }
            "drop" => {
                let line = self.dice.usize(1..=ahead);
                self.edit_todo(&format!("{line}s/^pick/drop/"));
            }
            "reset" => self.attempt(&format!("git reset -q --soft HEAD~2 && git commit -q --allow-empty -m Joined{turn}")),
            other => panic!("{other} is no move"),
        }
    }

    fn move_block(&mut self, in_pieces: bool) {
        let (from, text) = self.any_block();
        let to = self.any_file();
        if self.chunks(&from).len() < 3 {
            return;
        }
        let turn = self.log.len();
        if !in_pieces {
            self.remove(&from, &text);
            self.insert(&to, &text);
            return self.attempt(&format!("git commit -qam Move{turn}"));
        }
        self.loose.extend(owner(&text));
        // Pieces go to the end of a file, so what is left of the block always starts here.
        let start = self.repo.read(&from).find(&text).unwrap();
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        for piece in lines.chunks(2).map(<[&str]>::concat) {
            let mut old = self.repo.read(&from);
            old.replace_range(start..start + piece.len(), "");
            self.repo.write(&from, old);
            self.repo.write(&to, self.repo.read(&to) + &piece);
            self.attempt(&format!("git commit -qam Piece{turn}"));
        }
    }

    /// Commits one decision on two files, takes that back, and commits the files apart with no hooks.
    fn split(&mut self) {
        let files = self.files();
        let (mark, _) = self.new_block(&files[0], true);
        let second = block(&mark, 6).replace("step_", "other_").replace("value_", "amount_");
        self.insert(&files[1], &second);
        self.repo.record(&mark, &[]);
        self.recorded.insert(mark.clone());
        self.repo.commit(&format!("Add {mark} twice"));
        let between = if self.dice.bool() { empty_commits(self.log.len()) } else { String::new() };
        self.attempt(&format!(
            "git reset -q HEAD~ && {QUIETLY} commit -qm 'First of {mark}' {} && {between} {QUIETLY} commit -qam 'Rest of {mark}'",
            files[0]
        ));
    }

    fn forge_squash(&mut self) {
        self.repo.git(&["push", "-qf", "origin", "main", "topic"]);
        let turn = self.log.len();
        let forge = self.origin.sandbox.plain_clone(&self.origin, &format!("forge{turn}"), &[]);
        let script = format!(
            "git merge -q --squash origin/topic && git commit -qm Merged{turn} && git push -q origin main :topic"
        );
        if forge.run(&["sh", "-c", &script], "").code == 0 {
            // This reader has only what was published before the squash, and must find it alone.
            self.check_model(&self.origin.sandbox.clone_of(
                &self.origin,
                &format!("reader{turn}"),
                &[],
            ));
            self.repo.ok(
                &["sh", "-c", "git switch -q main && git pull -q --prune && git switch -qC topic"],
                "",
            );
        }
    }
}

const QUIETLY: &str = "git -c core.hooksPath=none";

/// The start of a script that makes more commits, with no hooks, than are examined one by one.
fn empty_commits(turn: usize) -> String {
    format!(
        "for n in $(seq 26); do {QUIETLY} commit -q --allow-empty --only -m \"Empty {turn} $n\"; done &&"
    )
}
