//! Longer operations, each beside the plain git that it is held against.

use std::fs::File;
use std::io::BufWriter;

use fastrand::Rng;
use serde_json::json;

use crate::history::{code, commit, now, write_decisions};
use crate::lab::{Bench, Cost, Folder};

const UNHOOKED: &str = "git -c core.hooksPath=/dev/null";

type Scenario = fn(&Bench<'_>);

fn report(name: &str, cost: Cost, yardstick: Option<(&str, Cost)>) {
    let against = yardstick
        .map_or(" | ".to_owned(), |(name, plain)| format!("{name} | {:.2}", cost.ms / plain.ms));
    println!("| {name} | {:.1} | {:.0} | {against} |", cost.ms, cost.mb);
}

pub fn measure(bench: &Bench<'_>) {
    println!("\n| Operation | ms | MB | Against | Ratio |\n|---|---|---|---|---|");
    let scenarios: [(&str, Scenario); 7] = [
        ("first page", first_page),
        ("review of 200", review),
        ("git alone", reading_alone),
        ("push", push),
        ("clone", clone_and_fetch),
        ("rebase", rebase),
        ("pull", pull),
    ];
    scenarios
        .into_iter()
        .filter(|(name, _)| bench.wants(name))
        .for_each(|(_, scenario)| scenario(bench));
}

fn first_page(Bench { work, .. }: &Bench<'_>) {
    let costs = (0..7).map(|_| work.time(&["sh", "-c", "git-snowball log | head -n 50"], ""));
    report("first page of log", Cost::median(costs.collect()), None);
}

/// The newest first-parent ancestor that has at least `count` commits after it.
fn commits_back(work: &Folder, count: usize) -> String {
    let after = |back: usize| {
        work.sh(&format!("git rev-list --count HEAD~{back}..HEAD")).parse::<usize>().unwrap()
    };
    let depth: usize = work.sh("git rev-list --first-parent --count HEAD").parse().unwrap();
    let backs: Vec<_> = (1..depth.min(count + 1)).collect();
    let back = backs[backs.partition_point(|&back| after(back) < count).min(backs.len() - 1)];
    work.sh(&format!("git rev-parse HEAD~{back}"))
}

fn review(Bench { work, .. }: &Bench<'_>) {
    let range = format!("{}..HEAD", commits_back(work, 200));
    work.sh(
        "rm -r .git/snowball/cache && git snowball show && cp -a .git/snowball/cache ../unused",
    );
    let (mut plain, mut first, mut again) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..7 {
        work.sh("rm -r .git/snowball/cache && cp -a ../unused .git/snowball/cache && sync");
        plain.push(work.time(&["git", "log", "-p", &range], ""));
        first.push(work.snowball(&["review", &range]));
        again.push(work.snowball(&["review", &range]));
    }
    let plain = Some(("git log -p", Cost::median(plain)));
    report("review of 200 commits, first time", Cost::median(first), plain);
    report("review of 200 commits, again", Cost::median(again), plain);
}

/// How long git takes just to read what a first answer rests on.
fn reading_alone(Bench { work, files, .. }: &Bench<'_>) {
    let read_listed = |name: &str| {
        let read = ["sh", "-c", "git cat-file --batch --buffer < ../objects"];
        report(name, Cost::median((0..3).map(|_| work.time(&read, "")).collect()), None);
    };
    let list_decided_versions = |tip: &str| {
        work.sh(&format!(
            "cut -d' ' -f1 ../commits > ../decided && git rev-list {tip} | grep -Fxf ../decided |
            git log --no-walk=unsorted --stdin --raw --no-renames --no-abbrev --format= |
            awk 'NR == FNR {{ wanted[$0]; next }} $6 in wanted {{ print $6, $4 }}' ../paths - |
            sort -s -k1,1 | cut -d' ' -f2 > ../objects"
        ));
    };
    work.sh(&format!("echo '{}' > ../paths", files[0]));
    list_decided_versions("HEAD");
    read_listed("git alone reads one file's decided versions");

    let base = commits_back(work, 200);
    work.sh(&format!("git diff --name-only {base} HEAD > ../paths"));
    list_decided_versions(&base);
    read_listed("git alone reads the decided versions of that review's files");

    work.sh("git ls-tree -r --object-only refs/snowball/decisions | cat - ../decided > ../objects");
    read_listed("git alone reads the ledger and its commits");
}

/// Git's own part is a push of the same two commits, to a copy of the remote from before.
fn push(Bench { work, files, .. }: &Bench<'_>) {
    let (mut ours, mut plain) = (Vec::new(), Vec::new());
    work.sh("git push -q");
    for turn in 0..9 {
        work.sh(&format!("echo 'a line to push, number {turn}' >> '{}' && git snowball record Pushed && git commit -qam Pushed", files[0]));
        let (before, refs) = (work.beside("before"), ["decisions", "notes"]);
        work.sh("rm -rf ../before && cp -al ../origin.git ../before");
        // It borrows our objects, and must not learn from our refs that it has the new ones.
        before.sh("git config core.alternateRefsPrefixes refs/heads");
        // With the code accepted and no more to send, the hook publishes at once.
        work.sh("git push -q --no-verify");
        let hook = ["git-snowball", "hook", "git", "pre-push", "origin", "../origin.git"];
        ours.push(work.time(&hook, ""));
        let [ledger, notes] =
            refs.map(|name| format!("refs/snowball/remotes/origin/{name}:refs/snowball/{name}"));
        let before = before.path.to_str().unwrap();
        plain.push(work.time(&["git", "push", "-q", "--no-verify", before, &ledger, &notes], ""));
        work.sh("git push -q");
    }
    let plain = Cost::median(plain);
    report("git push of one new decision's two commits", plain, None);
    report("pre-push with one new decision", Cost::median(ours), Some(("that push", plain)));
}

fn cold_hook(reader: &Folder, file: &str) -> Cost {
    reader.sh("git snowball init --harness claude-code --memory-only && rm -r .git/snowball/cache");
    let read = json!({
        "session_id": "cold", "cwd": reader.path, "hook_event_name": "PostToolUse", "tool_name": "Read",
        "tool_input": {"file_path": reader.path.join(file)}, "tool_response": {},
    });
    reader.sh(&format!("cat > ../payload <<'END'\n{read}\nEND"));
    let hook = "git-snowball hook claude-code < ../payload > ../said";
    let cost = reader.time(&["sh", "-c", hook], "");
    if !reader.sh("cat ../said").contains("Why this code") {
        println!("| (the next row's hook gave no decision) | | | | |");
    }
    // The hook has left the index to the background.
    reader.sh("git snowball summary && sleep 1");
    cost
}

fn clone_and_fetch(Bench { work, files, .. }: &Bench<'_>) {
    work.sh("git push -q && git clone -q --shared ../origin.git ../reader");
    let (reader, why) = (work.beside("reader"), ["why", &files[0]]);
    reader.sh("git config --add remote.origin.fetch '+refs/snowball/*:refs/snowball/remotes/origin/*' && git fetch -q");
    report("first why in a new clone", reader.snowball(&why), None);
    // That has left the index to the background.
    reader.sh(&format!("git snowball show && git snowball why '{}' && sleep 1", files[0]));
    reader.sh("rm -r .git/snowball/cache");
    report("the whole index there", reader.snowball(&["show"]), None);
    report("an agent's read with no cache", cold_hook(&reader, &files[0]), None);
    let fetch_one = |turn| {
        work.sh(&format!("echo 'one more line, number {turn}' >> '{}' && git snowball record Fetched && git commit -qam More && git push -q", files[0]));
        reader.sh("git pull -q");
    };
    let after_fetch = |turn| {
        fetch_one(turn);
        reader.snowball(&why)
    };
    report(
        "first read after a fetch of one decision",
        Cost::median((0..9).map(after_fetch).collect()),
        None,
    );
    let after_switch = |turn: usize| {
        reader.sh(if turn.is_multiple_of(2) {
            "git switch -q --detach main~5"
        } else {
            "git switch -q main"
        });
        reader.snowball(&why)
    };
    report(
        "first read after switching branches",
        Cost::median((0..9).map(after_switch).collect()),
        None,
    );
    // The new decision's change might be on the other branch too, so that is searched.
    reader.sh("git switch -qc other main~5 && echo other > other && git add other && git commit -qm Other");
    reader.snowball(&why);
    let on_other = |turn| {
        reader.sh("git switch -q main");
        fetch_one(9 + turn);
        reader.snowball(&why);
        reader.sh("git switch -q other");
        reader.snowball(&why)
    };
    let ours = Cost::median((0..9).map(on_other).collect());
    let plain = reader.time(&["git", "log", "--raw", "-150"], "");
    report("git log --raw of a day's commits", plain, None);
    report("first read on a branch that lacks a new decision", ours, Some(("that log", plain)));
}

/// Adds commits that each put new lines into one of the busy files, on branches of `length` commits.
fn add_branches(
    Bench { work, files, .. }: &Bench<'_>,
    (name, base): (&str, &str),
    count: usize,
    length: usize,
) {
    let mut stream = BufWriter::new(File::create(work.beside("stream").path).unwrap());
    let (mut dice, mut texts) = (Rng::with_seed(count as u64), std::collections::HashMap::new());
    for number in 0..count {
        if number % length == 0 {
            texts.clear();
        }
        let path = &files[dice.usize(..files.len())];
        let text: &mut String = texts.entry(path).or_insert_with(|| {
            work.sh(&format!("git show '{base}:{path}' 2>/dev/null || :")) + "\n"
        });
        let ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        text.insert_str(ends[dice.usize(..ends.len())], &code(&mut dice, 6));
        let branch = format!("{name}/{}", number / length);
        commit(
            &mut stream,
            (&branch, (number % length == 0).then_some(base)),
            now(),
            &format!("{name} {number}"),
            (path, text),
        );
    }
    drop(stream);
    work.sh("git fast-import --quiet < ../stream");
    write_decisions(work, &format!("--branches={name} ^{base}"), count);
    work.snowball(&["import", "../rows"]);
}

fn rebase(bench @ Bench { work, .. }: &Bench<'_>) {
    add_branches(bench, ("long", &work.sh("git rev-parse HEAD")), 200, 200);
    work.sh("mkdir ../idle && for hook in $(ls .git/hooks | grep -v sample); do printf '#!/bin/sh\\n' > ../idle/$hook; chmod +x ../idle/$hook; done");
    let timed = |turn: usize, config: &str| {
        work.sh(&format!("git switch -q main && echo {turn} > moved && git add moved && git commit -qm Moved && git switch -qC again long/0"));
        work.snowball(&["show"]);
        work.time(&["git", "-c", config, "rebase", "-q", "main"], "")
    };
    let idle = format!("core.hooksPath={}", work.beside("idle").path.display());
    let (mut plain, mut ours) = (Vec::new(), Vec::new());
    for turn in 0..3 {
        ours.push(timed(2 * turn, "snowball.observe=false"));
        assert!(work.sh("git log -1 --notes=snowball --format=%N").contains("long 199"));
        plain.push(timed(2 * turn + 1, &idle));
    }
    report(
        "rebase of 200 commits with decisions",
        Cost::median(ours),
        Some(("hooks that do nothing", Cost::median(plain))),
    );
    work.sh("git switch -q main");
}

fn pull(bench @ Bench { work, .. }: &Bench<'_>) {
    let base = commits_back(work, 1000);
    work.sh(&format!("{UNHOOKED} switch -qc behind {base}"));
    // Without this, the cache would have seen the commits before they are pulled.
    std::fs::remove_dir_all(work.path.join(".git/snowball/cache")).unwrap();
    add_branches(bench, ("unmerged", &base), 1000, 5);
    work.sh(&format!("{UNHOOKED} merge -q main"));
    let plain = Cost::median(
        (0..3).map(|_| work.time(&["git", "log", "-p", &format!("{base}..HEAD")], "")).collect(),
    );
    report(
        "catching up on a pull of 1,000 commits",
        work.snowball(&["show"]),
        Some(("git log -p", plain)),
    );
    report("the read after that", work.snowball(&["show"]), None);
}
