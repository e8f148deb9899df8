//! Plays seeded sequences of edits and rewrites with real git. After each step, a warm cache, a
//! deleted cache and a new clone must give the same answer, and each marked line its own decision.
//!
//! `SNOWBALL_SEEDS=300` plays more, and `SNOWBALL_SEEDS=17..18` plays one.

mod checks;
mod moves;

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::project::with_remote;
use crate::sandbox::Repo;

const STEPS: usize = 12;

struct Game {
    origin: Repo,
    repo: Repo,
    dice: Rng,
    blocks: usize,
    /// Every decision that was ever acknowledged.
    recorded: BTreeSet<String>,
    /// Decisions of which the model no longer says that each line must be found, only that no
    /// other line may be: their code was edited, repeated or taken apart.
    loose: BTreeSet<String>,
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
    let (before, _) = line.split_once("_(")?;
    let mark = before.rsplit('_').next()?;
    mark.starts_with('d').then(|| mark.to_owned())
}

fn play(seed: u64) {
    let (origin, repo) = with_remote();
    for file in ["one", "two"] {
        let blocks: String = (0..5).map(|n| block(&format!("u{file}{n}"), 2)).collect();
        repo.write(format!("{file}.txt"), blocks);
    }
    repo.commit("Add the files");
    repo.git(&["switch", "-qc", "topic"]);
    let mut game = Game {
        origin,
        repo,
        dice: Rng::with_seed(seed),
        blocks: 0,
        recorded: BTreeSet::new(),
        loose: BTreeSet::new(),
        log: Vec::new(),
    };
    for _ in 0..STEPS {
        game.step();
        game.check();
    }
    game.check_none_is_lost();
}

#[test]
fn every_cache_and_clone_agrees_and_no_decision_is_lost_or_on_foreign_lines() {
    let seeds = std::env::var("SNOWBALL_SEEDS").unwrap_or("6".into());
    let (first, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let failed: Vec<u64> =
        seeds.filter(|&seed| std::panic::catch_unwind(|| play(seed)).is_err()).collect();
    assert_eq!(failed, [0; 0], "these seeds failed");
}
