//! Enough files and entries to be read on all cores, out of packs, and written in parts.

use serde_json::json;

use crate::project::*;
use crate::sandbox::Repo;

const FILES: usize = 14;

fn step(file: usize, line: usize) -> String {
    format!("result_{file}_{line} = compute_part({file}, {line})\n")
}

/// Each file has a decision on its line 100, and a later one on its line 300. All is in one pack.
fn many_files() -> Repo {
    let repo = plain(&[]);
    let mut lines = String::new();
    for decided in [None, Some(100), Some(300)] {
        for file in 0..FILES {
            let is_written = |line: &usize| !matches!(line, 100 | 300) || Some(*line) <= decided;
            let text: String = (1..400).filter(is_written).map(|line| step(file, line)).collect();
            repo.write(format!("parts/{file}.py"), text);
        }
        let commit = repo.commit("Add steps");
        for (file, line) in (0..FILES).filter_map(|file| Some((file, decided?))) {
            let (title, at) = (format!("{file}:{line}"), format!("parts/{file}.py:{line}"));
            lines += &format!("{}\n", json!({ "title": title, "commit": commit, "at": at }));
        }
    }
    repo.ok(&["git-snowball", "import", "-"], &lines);
    repo
}

#[test]
fn a_wide_review_finds_the_decisions_on_the_lost_lines_and_no_others() {
    let repo = many_files();
    repo.git(&["switch", "-qc", "topic"]);
    let lost = |file: usize| [100, 200, 300][file % 3];
    for file in 0..FILES {
        repo.replace(&format!("parts/{file}.py"), &step(file, lost(file)), "pass\n");
    }
    repo.commit("Skip steps");
    repo.git(&["repack", "-adfq"]);
    let decided = (0..FILES).filter(|&file| lost(file) != 200);
    let mut expected: Vec<_> = decided.map(|file| format!("{file}:{}", lost(file))).collect();
    expected.sort();
    for _cold_then_warm in 0..2 {
        let review = repo.json(&["review"]);
        let overridden = review["overridden"].as_array().unwrap().iter();
        let mut titles: Vec<_> = overridden.map(|it| it["title"].as_str().unwrap()).collect();
        titles.sort_unstable();
        assert_eq!(titles, expected);
    }
    assert_eq!(repo.titles(&["recall", "main..topic"]), expected);
}

#[test]
fn a_folder_answers_as_its_files_do() {
    let repo = many_files();
    repo.git(&["repack", "-adfq"]);
    repo.record("Pending", &["--at", "parts/13.py:7"]);
    let together = repo.decisions(&["why", "parts"]);
    std::fs::remove_dir_all(repo.path.join(".git/snowball/cache")).unwrap();
    let apart = (0..FILES).flat_map(|file| repo.decisions(&["why", &format!("parts/{file}.py")]));
    let apart: Vec<_> = apart.collect();
    assert_eq!((together.len(), apart.len()), (2 * FILES + 1, 2 * FILES + 1));
    assert!(apart.iter().all(|decision| together.contains(decision)));
}

#[test]
fn an_import_too_large_to_hold_is_still_all_or_nothing() {
    let repo = started();
    let line = |number: usize, at: &str| {
        let why = format!("{number}{}", ".".repeat(60_000));
        format!("{}\n", json!({ "title": "Long", "why": why, "commit": "HEAD", "at": at }))
    };
    let (lines, objects): (String, _) =
        ((0..80).map(|number| line(number, FILE)).collect(), repo.every_object());
    let refused =
        repo.run(&["git-snowball", "import", "-"], &(lines.clone() + &line(80, "nowhere")));
    assert!(refused.code == 1 && refused.stderr.contains("nowhere"), "{}", refused.stderr);
    assert_eq!(repo.every_object(), objects);
    assert!(repo.ok(&["git-snowball", "import", "-"], &lines).contains("Imported 80"));
    repo.git(&["fsck", "--strict"]);
    assert_eq!(repo.decisions(&["why", FILE]).len(), 80);
}
