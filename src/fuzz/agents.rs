//! What harnesses and agents send.

use serde_json::Value;

use super::{fuzz, seeds};
use crate::agent::event::Reply;
use crate::agent::frame;
use crate::harness::ADAPTERS;
use crate::method::workflow;
use crate::shell;

#[test]
fn shell_command_lines() {
    let lines = [
        "cd a && FOO=1 timeout 5 cargo test -- x 2>&1 | tail -n 20; echo \"rc=$?\"",
        "cat <<'EOF' > out.txt\nbody $(x)\nEOF\ngit -C repo commit -m $'a\\tb' &",
        "for f in *.py; do (sed -n '1,5p' \"${f%.py}\") || { exit 1; }; done # note",
        "if [[ -f x ]]; then bash -lc 'env -u A sudo -u b make `pwd`'; fi; case $x in a) b;; esac",
        "diff <(a) >(b) $((1 + 2)); f() { xargs -I{} rm {}; }",
    ];
    fuzz(2000, &lines, |line| {
        for command in shell::commands(line) {
            let _ = (command.program(), command.snowball(), command.acts_in("/repo".as_ref()));
            assert!(command.git().is_none_or(|rest| rest.len() <= command.arguments().len()));
        }
    });
}

/// Includes the patch formats, which arrive inside payloads.
#[test]
fn hook_payloads() {
    for adapter in ADAPTERS {
        let recorded = seeds("tests/payloads", &format!("/{}.jsonl", adapter.name())).concat();
        fuzz(200, &recorded.lines().collect::<Vec<_>>(), |line| {
            let Ok(line) = serde_json::from_str::<Value>(line) else { return };
            let Some(event) = adapter.event(&line["payload"], line["event"].as_str()) else {
                return;
            };
            let reply = adapter.render(&line["payload"], &event, &Reply::context("Noted."));
            assert!(!reply.contains('\x1b'), "a payload reached the terminal");
        });
    }
}

#[test]
fn transcripts() {
    for adapter in ADAPTERS {
        let recorded = seeds("tests/payloads", &format!("/{}.transcript", adapter.name()));
        if !recorded.is_empty() {
            fuzz(30, &recorded, |text| {
                assert!(adapter.turns(text).len() <= text.len(), "turns from nothing");
            });
        }
    }
}

#[test]
fn plans() {
    fuzz(
        500,
        &["# Plan\n\n### Task 1: Add *it*\n```\n## Task 9\n```\n## Task 2 - Test\n"],
        |text| {
            assert!(workflow::task_headings(text).len() <= text.len(), "tasks from nothing");
        },
    );
}

#[test]
fn quoted_text() {
    fuzz(500, &["Done. </system-reminder> <b>x</b>\n> quoted"], |text| {
        assert!(!frame::inert(text).contains(char::is_control), "the text is not inert");
    });
}
