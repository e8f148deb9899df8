//! Makes the repository to measure on, and gives its commits decisions.

use std::env::temp_dir;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::Options;
use crate::lab::{Bench, Folder};

/// Decisions spread over more files as they grow, so that each has about this many.
const COMMITS_PER_FILE: usize = 25;
/// The work tree is as large at every size of ledger, since git's own costs follow it.
const FILES: usize = 4000;
const WORDS: [&str; 24] = [
    "cache", "retry", "socket", "index", "buffer", "quota", "token", "schema", "queue", "lock",
    "header", "cursor", "batch", "timeout", "parser", "ledger", "worker", "shard", "frame",
    "route", "signal", "filter", "stream", "lease",
];

pub fn words(dice: &mut Rng, count: usize, joint: &str) -> String {
    let word = |_| {
        format!("{}{}", WORDS[dice.usize(..WORDS.len())], ["", "s", "er", "ing"][dice.usize(..4)])
    };
    (0..count).map(word).collect::<Vec<_>>().join(joint)
}

pub fn code(dice: &mut Rng, lines: usize) -> String {
    (0..lines)
        .map(|_| {
            format!("    {} = {}({});\n", words(dice, 2, "_"), words(dice, 2, "."), dice.u32(..))
        })
        .collect()
}

/// One commit for `git fast-import`.
pub fn commit(
    stream: &mut impl Write,
    (branch, from): (&str, Option<&str>),
    time: u64,
    subject: &str,
    file: (&str, &str),
) {
    let from = from.map(|from| format!("from {from}\n")).unwrap_or_default();
    let header =
        format!("commit refs/heads/{branch}\ncommitter Bench <bench@example.com> {time} +0000");
    write!(stream, "{header}\ndata {}\n{subject}\n{from}", subject.len()).unwrap();
    add_file(stream, file);
}

/// Puts a file in the commit that was written last.
fn add_file(stream: &mut impl Write, (path, text): (&str, &str)) {
    writeln!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
}

pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// Files are made from their seeds, because this process's memory would count towards its children's.
fn generate(work: &Folder, commits: usize) {
    let (mut dice, files) = (Rng::with_seed(1), commits.div_ceil(COMMITS_PER_FILE));
    let mut stream = BufWriter::new(File::create(work.beside("stream").path).unwrap());
    let mut edits = vec![Vec::new(); files];
    let path = |file: usize| format!("src/part{}/area{}/file{file}.c", file % 16, file / 16 % 16);
    let first_text = |file: usize| code(&mut Rng::with_seed(!(file as u64)), 60);
    let time = |number: usize| now() - 600 * (commits + 1 - number) as u64;
    commit(&mut stream, ("main", None), time(0), "Start", ("README", "A generated project"));
    for file in files..FILES {
        add_file(&mut stream, (&path(file), &first_text(file)));
    }
    for number in 0..commits {
        let file = if number < files { number } else { dice.usize(..files) };
        edits[file].push(number as u64);
        let mut blocks = vec![first_text(file)];
        for &edit in &edits[file] {
            let mut dice = Rng::with_seed(edit);
            blocks.insert(dice.usize(..=blocks.len()), code(&mut dice, 8));
        }
        commit(
            &mut stream,
            ("main", None),
            time(number + 1),
            &words(&mut dice, 5, " "),
            (&path(file), &blocks.concat()),
        );
    }
    drop(stream);
    work.sh("git fast-import --quiet < ../stream && rm ../stream && git repack -adfq && git reset -q --hard");
}

/// Writes a decision for each commit that `git log ARGUMENTS` lists, going round until there are enough.
pub fn write_decisions(work: &Folder, arguments: &str, count: usize) {
    work.sh(&format!("git log --no-merges -{count} --format='%H %s' {arguments} > ../commits"));
    let commits = || {
        BufReader::new(File::open(work.beside("commits").path).unwrap())
            .split(b'\n')
            .map(Result::unwrap)
    };
    let (mut dice, mut rows) =
        (Rng::with_seed(2), BufWriter::new(File::create(work.beside("rows").path).unwrap()));
    for (number, line) in std::iter::repeat_with(commits).flatten().take(count).enumerate() {
        let line = String::from_utf8_lossy(&line);
        let (commit, subject) = line.split_once(' ').unwrap();
        let rejected: Vec<_> = (number % 3 == 0)
            .then(|| format!("lib{number} {}: it is slower", words(&mut dice, 1, "")))
            .into_iter()
            .collect();
        let row = json!({"title": format!("{number}: {subject}"), "why": format!("Because {subject}"), "rejected": rejected, "commit": commit});
        writeln!(rows, "{row}").unwrap();
    }
}

pub fn prepare(options: &Options, decisions: usize) -> Bench<'_> {
    let parent = options.keep.clone().unwrap_or_else(temp_dir);
    std::fs::create_dir_all(&parent).unwrap();
    let mut temporary = tempfile::tempdir_in(parent).unwrap();
    temporary.disable_cleanup(options.keep.is_some());
    let root = Folder::root(temporary.path(), &options.program);
    let work = root.beside("work");
    if let Some(source) = &options.repository {
        let source = source.canonicalize().unwrap();
        root.time(
            &[
                "git",
                "clone",
                "-q",
                "--shared",
                "--single-branch",
                "--no-tags",
                source.to_str().unwrap(),
                "work",
            ],
            "",
        );
        work.time(&["git", "reset", "-q", "--hard", &options.commit, "--"], "");
        work.sh("git remote remove origin && git branch -M main");
    } else {
        root.sh("git init -q work");
        generate(&work, decisions);
    }
    work.sh("git commit-graph write --reachable --changed-paths");
    // Git reads a file in full for as long as it is no older than the index.
    work.sh("sleep 1 && git update-index -q --refresh --force-write-index");
    work.sh("git clone -q --bare --shared . ../origin.git && git remote add origin ../origin.git && git fetch -q && git branch -u origin/main");
    work.snowball(&["init"]);
    write_decisions(&work, "", decisions);
    let (import, sync) = (work.snowball(&["import", "../rows"]), work.snowball(&["sync"]));
    println!(
        "import: {:.0} ms, {:.0} MB. First sync: {:.0} ms, {:.0} MB.\n",
        import.ms, import.mb, sync.ms, sync.mb
    );

    let ranked = work.sh("git log --no-merges -1000 --format= --name-only | grep . | sort | uniq -c | sort -rn | head -n 400 | sed 's/^ *[0-9]* //'");
    let is_long_text = |path: &&str| {
        std::fs::read_to_string(work.path.join(path)).is_ok_and(|text| text.lines().count() >= 100)
    };
    let files: Vec<_> = ranked.lines().filter(is_long_text).map(str::to_owned).collect();
    let found: Value =
        serde_json::from_str(&work.output(&["git-snowball", "why", &files[0], "--json"], ""))
            .unwrap();
    let line = found["decisions"][0]["matches"][0]["start"].as_u64().unwrap();
    Bench { options, work, files, line, _root: temporary }
}
