//! Fuzzes the formats that are read straight into the store, and what is then done with them.

#[path = "../../src/fuzz/mutation.rs"]
mod mutation;

use mutation::{fuzz, inputs};

use crate::project::{FILE, plain};
use crate::sandbox::Repo;

/// Success and refusal are both fine. A panic, or a signal, is not.
#[track_caller]
fn exit_code(repo: &Repo, args: &[&str], stdin: &str) -> i32 {
    let outcome = repo.run(&[&["git-snowball"], args].concat(), stdin);
    let cause = outcome.stderr.split("panicked at ").last().unwrap_or_default();
    assert!(matches!(outcome.code, 0 | 1), "{}: {cause}", args[0]);
    outcome.code
}

fn assert_readable(repo: &Repo) {
    for args in [&["why", FILE][..], &["blame", FILE], &["log"], &["status"], &["export"]] {
        assert_eq!(exit_code(repo, args, ""), 0, "{} fails", args[0]);
    }
}

#[test]
fn plain_json_lines() {
    let repo = plain(&[]);
    let line = r#"{"title": "Look up by SKU", "commit": "HEAD", "at": ["src/shop.py:4-6"], "rejected": ["a scan: slow"], "date": "2027-01-02"}"#;
    fuzz(15, &[line], |text| _ = exit_code(&repo, &["import", "-"], text));
    assert_readable(&repo);
}

#[test]
fn dumps() {
    let source = plain(&[]);
    source.record("Look up by SKU", &["--commit", "HEAD", "--at", &format!("{FILE}:4-6")]);
    let dump = source.sb(&["export"]);
    let repo = source.sandbox.plain_clone(&source, "copy", &[]);
    repo.replace(FILE, "# pricing", "# prices\n# and tax");
    fuzz(15, &[dump], |text| {
        if exit_code(&repo, &["import", "-"], text) == 0 {
            assert_readable(&repo);
            repo.git(&["update-ref", "-d", "refs/snowball/decisions"]);
            repo.git(&["update-ref", "-d", "refs/snowball/backup"]);
        }
    });
}

#[test]
fn trailers() {
    let repo = plain(&[]);
    let message = "Keep one file\n\nProse that\nwraps.\n\nRuled-out: Redis | a server\n  to run\n\
        Limit: 2 cores\nRecord-Id: r-1\nSupersedes: r-1, abcdef12\n";
    let commit = |message: Vec<u8>| {
        let message = String::from_utf8_lossy(&message).replace('\0', "");
        let committer = "A <a@example.com> 1800000000 +0000";
        format!(
            "commit refs/heads/fuzz\ncommitter {committer}\ndata {}\n{message}\n",
            message.len()
        )
    };
    repo.ok(
        &["git", "fast-import", "--quiet"],
        &inputs(5, &[message]).map(commit).collect::<String>(),
    );
    repo.git(&["switch", "-q", "fuzz"]);
    repo.sb(&["import", "--commits"]);
    assert!(!repo.decisions(&["log"]).is_empty());
}
