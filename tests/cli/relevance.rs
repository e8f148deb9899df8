//! Narrow and broad decisions, generated files, and what is left unsaid.

use crate::agents::{Claude, quiet};
use crate::project::NONE;
use crate::sandbox::Repo;

fn numbered(name: &str, lines: usize) -> String {
    (1..=lines).map(|n| format!("{name}_{n} = look_up(settings, {n})\n")).collect()
}

fn strict_review(repo: &Repo) -> i32 {
    repo.run(&["git", "snowball", "review", "HEAD~..HEAD", "--strict"], "").code
}

#[test]
fn only_forty_lines_or_given_ones_refuse_an_edit_and_fail_a_review() {
    for (lines, at, binds) in [(20, None, true), (21, None, false), (90, Some("a.py:1-90"), true)] {
        let repo = quiet();
        repo.write("a.py", numbered("rate", lines));
        repo.write("b.py", numbered("fee", 20));
        repo.write("Cargo.lock", numbered("package", 100));
        let mut flags = vec!["--rejected", "a remote table: too slow"];
        if let Some(at) = at {
            flags.extend(["--at", at]);
        }
        repo.record("Keep the rates in code", &flags);
        repo.commit("Add rates");
        assert_eq!(repo.decisions(&["why", "a.py"])[0]["matches"][0]["narrow"], binds);
        assert_eq!(Claude::new(&repo, "one").edit("a.py", ", 7)", ", 700)").refused, binds);
        repo.write("a.py", numbered("rate", lines).replace(", 7)", ", 700)"));
        repo.commit("Change a rate");
        assert_eq!(strict_review(&repo), i32::from(binds), "{lines} lines");
    }
}

#[test]
fn an_agents_own_decision_fails_no_review() {
    let repo = quiet();
    repo.write("a.py", numbered("rate", 3));
    repo.with_env("CLAUDECODE", "1").record("Keep the rates in code", &["--at", "a.py:1-3"]);
    repo.commit("Add rates");
    repo.replace("a.py", ", 2)", ", 200)");
    repo.commit("Change a rate");
    assert_eq!(repo.json(&["review", "HEAD~..HEAD"])["overridden"][0]["binding"], false);
    assert_eq!(strict_review(&repo), 0);
}

#[test]
fn lines_inferred_in_a_file_that_is_later_marked_generated_count_for_nothing() {
    let repo = quiet();
    let files = ["web/out/app.js", "web/out/own.js", "lib/zlib.c", "snaps/a.txt", "a.py"];
    for (number, file) in files.iter().enumerate() {
        repo.write(file, numbered(&format!("file{number}"), 3));
    }
    repo.record("Inferred", &[]);
    repo.record("Given", &["--at", "lib/zlib.c:2"]);
    repo.commit("Add all");
    assert_eq!(repo.titles(&["why", files[0]]), ["Inferred"]);

    repo.write("web/.gitattributes", "out/* linguist-generated\r\nown.js -linguist-generated\r\n");
    repo.write(".gitattributes", "\u{feff}lib/** linguist-vendored=true\n");
    repo.git(&["config", "snowball.ignore", "snaps/"]);
    let titles = files.map(|file| repo.titles(&["why", file]));
    assert_eq!(titles, [&NONE[..], &["Inferred"], &["Given"], &NONE, &["Inferred"]]);
}
