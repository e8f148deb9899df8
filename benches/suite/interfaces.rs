//! One row for each command, git hook, harness event and MCP tool.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::lab::{Bench, Cost, Folder};

/// A row is run up to this often, and less once it has taken this many milliseconds.
const RUNS: usize = 21;
const ENOUGH_MS: f64 = 3000.0;

struct Table<'a> {
    bench: &'a Bench<'a>,
    work: &'a Folder,
    /// Makes each run's session, title or edit a new one.
    turn: Cell<usize>,
}

impl Table<'_> {
    /// `prepare` is not timed. It returns the arguments and the input of the run that is.
    fn row(&self, name: &str, prepare: impl Fn(usize) -> (Vec<String>, String)) {
        if !self.bench.wants(name) {
            return;
        }
        let run = |cold: bool| {
            let (args, input) = prepare(self.turn.replace(self.turn.get() + 1));
            if cold {
                std::fs::remove_dir_all(self.work.path.join(".git/snowball/cache")).unwrap();
            }
            self.work.time(
                &["git-snowball"]
                    .into_iter()
                    .chain(args.iter().map(String::as_str))
                    .collect::<Vec<_>>(),
                &input,
            )
        };
        let (mut costs, mut floors) = (Vec::<Cost>::new(), Vec::new());
        while costs.len() < RUNS && costs.iter().map(|cost| cost.ms).sum::<f64>() < ENOUGH_MS {
            costs.push(run(false));
            floors.push(self.work.time(&["git", "rev-parse", "HEAD"], ""));
        }
        let (warm, floor) = (Cost::median(costs), Cost::median(floors));
        let cold = (!self.bench.options.warm).then(|| run(true));
        // Waits for whatever a hook left to the background, and warms the cache for the next row.
        self.work.snowball(&["show"]);
        self.work.snowball(&["why", &self.bench.files[0]]);
        let cold = cold.map_or(" | ".to_owned(), |cold| format!("{:.0} | {:.0}", cold.ms, cold.mb));
        println!(
            "| {name} | {:.1} | {:.1} | {:.0} | {cold} |",
            warm.ms,
            warm.ms / floor.ms,
            warm.mb
        );
    }

    fn command(&self, name: &str, args: &[&str]) {
        self.row(name, |_| (owned(args), String::new()));
    }

    /// Edits a file, and commits that without hooks.
    fn commit(&self, turn: usize, decided: bool) {
        self.work.sh(&format!("echo 'a new line for turn {turn}' >> '{}'", self.bench.files[1]));
        if decided {
            self.work.snowball(&["record", &format!("Turn {turn}")]);
        }
        self.work.sh(&format!("git -c core.hooksPath=/dev/null commit -qam 'Turn {turn}'"));
    }

    fn recorded(&self, turn: usize) -> String {
        let said = self.work.output(
            &[
                "git-snowball",
                "record",
                &format!("Turn {turn}"),
                "--commit",
                "HEAD",
                "--at",
                &self.bench.files[2],
                "--json",
            ],
            "",
        );
        serde_json::from_str::<Value>(&said).unwrap()["id"].as_str().unwrap().to_owned()
    }

    fn event(&self, name: &str, event: &str, fields: Value) {
        self.row(&format!("agent: {name}"), |turn| {
            let mut payload = json!({"session_id": format!("s{turn}"), "cwd": self.work.path, "hook_event_name": event, "tool_use_id": format!("t{turn}")});
            payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            (owned(&["hook", "claude-code"]), payload.to_string())
        });
    }

    /// The time includes starting the server and greeting it.
    fn tool(&self, name: &str, arguments: Value) {
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
        ];
        let input: String = messages.iter().map(|message| format!("{message}\n")).collect();
        let reply = self.work.output(&["git-snowball", "mcp"], &input);
        assert!(
            reply.contains("\"content\"") && !reply.contains("\"isError\":true"),
            "{name}: {reply}"
        );
        self.row(&format!("mcp: {name}"), |_| (owned(&["mcp"]), input.clone()));
    }
}

fn owned(args: &[&str]) -> Vec<String> {
    args.iter().map(ToString::to_string).collect()
}

pub fn measure(bench: &Bench<'_>) {
    let table = Table { bench, work: &bench.work, turn: Cell::new(0) };
    println!(
        "| Interface | Warm ms | × floor | MB | Cold ms | Cold MB |\n|---|---|---|---|---|---|"
    );
    reading(&table);
    agents(&table);
    // What the agent's rows left pending would otherwise land on the next commit.
    std::fs::remove_dir_all(bench.work.path.join(".git/snowball/pending")).ok();
    git_hooks(&table);
    writing(&table);
}

const ARGUMENT: &str =
    "[Claim]: Cache it.\n  + <Speed>: It is faster.\n  - <Risk>: It goes stale.\n";

fn reading(table: &Table<'_>) {
    let (files, line) =
        (&table.bench.files, format!("{}:{}", table.bench.files[0], table.bench.line));
    table.command("why line", &["why", &line]);
    table.command("why file", &["why", &files[0]]);
    table.row("why file, first time", |turn| {
        (owned(&["why", &files[3 + turn % (files.len() - 3)]]), String::new())
    });
    table.command("why line --history", &["why", &line, "--history"]);
    table.row("why line --history, first time", |turn| {
        let line = format!("{}:50", files[3 + turn % (files.len() - 3)]);
        (owned(&["why", &line, "--history"]), String::new())
    });
    table.command("blame, again", &["blame", &files[0]]);
    table.row("blame, first time on a file", |turn| {
        (owned(&["blame", &files[3 + turn % (files.len() - 3)]]), String::new())
    });
    table.command("search", &["search", "cache", "timeout"]);
    table.command("recall --task", &["recall", "--task", "make the index lock time out"]);
    table.command("recall RANGE", &["recall", "HEAD~3..HEAD"]);
    table.command("check", &["check", "HEAD~3..HEAD"]);
    table.command("show", &["show", "HEAD"]);
    table.command("status", &["status"]);
    table.command("log RANGE", &["log", "HEAD~10..HEAD"]);
    table.command("log", &["log"]);
    table.command("list", &["list"]);
    table.command("stale", &["stale"]);
    table.command("review", &["review", "HEAD~10..HEAD"]);
    table.command("summary", &["summary"]);
    table.command("export", &["export"]);
    table.command("site", &["site", "../site"]);
    table.command("sync", &["sync"]);
    table.command("doctor", &["doctor"]);
    table.command("init", &["init"]);
    table.command("plan", &["plan", "status"]);
    table.command("workflow", &["workflow", "status"]);
    table.command("dispatch --list", &["dispatch", "--list"]);
    table.command("reference", &["reference"]);
    table.command("completions", &["completions", "bash"]);
    table.command("manual", &["manual", "../man"]);
    table.row("argdown", |_| (owned(&["argdown", "check", "-"]), ARGUMENT.to_owned()));
    table.tool("why", json!({"targets": [line]}));
    table.tool("recall", json!({"task": "make the index lock time out"}));
    table.tool("search", json!({"query": "cache timeout"}));
    table.tool("show", json!({"id": "HEAD"}));
    table.tool("check", json!({"text": "Use lib3 for the cache"}));
    table.tool("argdown_check", json!({"text": ARGUMENT}));
    table.tool("record", json!({"title": "Through MCP", "why": "To be timed."}));
    std::fs::remove_dir_all(table.work.path.join(".git/snowball/pending")).ok();
}

fn agents(table: &Table<'_>) {
    let file = table.work.path.join(&table.bench.files[0]);
    let text = std::fs::read_to_string(&file).unwrap();
    let edit = json!({"file_path": file, "old_string": text.lines().nth(table.bench.line as usize - 1), "new_string": "replaced"});
    let shell = |command: &str| json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": "test result: ok. 4 passed; 0 failed"}});
    let question =
        json!({"question": "Which store?", "options": [{"label": "SQLite"}, {"label": "Redis"}]});
    let answer = json!({"questions": [question], "answers": {"Which store?": "SQLite"}});
    // The first summary takes longer than a hook waits, so the hook's own runs would not warm it.
    if table.bench.wants("agent: session start") {
        let first = table.work.snowball(&["summary"]);
        println!("| summary, before any session | {:.1} | | {:.0} | | |", first.ms, first.mb);
    }
    table.event("session start", "SessionStart", json!({"source": "startup"}));
    table.event("prompt", "UserPromptSubmit", json!({"prompt": "Make the index lock time out"}));
    table.event("nothing to say", "PreToolUse", shell("true"));
    table.event(
        "after a read",
        "PostToolUse",
        json!({"tool_name": "Read", "tool_input": {"file_path": file}, "tool_response": {}}),
    );
    table.event("before an edit", "PreToolUse", json!({"tool_name": "Edit", "tool_input": edit}));
    table.event(
        "after an edit",
        "PostToolUse",
        json!({"tool_name": "Edit", "tool_input": edit, "tool_response": {}}),
    );
    table.event("after tests", "PostToolUse", shell("cargo test"));
    table.event(
        "failed tool",
        "PostToolUseFailure",
        json!({"tool_name": "Bash", "tool_input": {"command": "false"}, "error": "Exit code 1"}),
    );
    table.event("before a commit", "PreToolUse", shell("git commit -am Done"));
    table.event(
        "subagent start",
        "SubagentStart",
        json!({"agent_id": "a", "agent_type": "worker"}),
    );
    table.event("stop", "Stop", json!({"last_assistant_message": "Done."}));
    table.event("compaction", "PreCompact", json!({"trigger": "auto"}));
    table.event("session end", "SessionEnd", json!({"reason": "other"}));
    table.event("answer", "PostToolUse", json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": [question]}, "tool_response": answer}));
}

fn git_hooks(table: &Table<'_>) {
    let (work, hook) = (table.work, |args: &[&str], input: String| {
        (owned(&[&["hook", "git"], args].concat()), input)
    });
    let after_commit = |name: &str, decided: bool, args: &[&str]| {
        table.row(&format!("git hook: {name}"), |turn| {
            table.commit(turn, decided);
            hook(args, String::new())
        });
    };
    after_commit("post-commit, nothing pending", false, &["post-commit"]);
    after_commit("post-commit, attaching", true, &["post-commit"]);
    after_commit("post-merge", false, &["post-merge", "0"]);
    after_commit("post-applypatch", false, &["post-applypatch"]);
    table.row("git hook: post-rewrite", |turn| {
        table.commit(turn, true);
        work.snowball(&["hook", "git", "post-commit"]);
        let ids = work.sh("echo $(git rev-parse HEAD; git -c core.hooksPath=/dev/null commit -q --amend -m Amended; git rev-parse HEAD)");
        hook(&["post-rewrite", "amend"], ids)
    });
    for (name, decided) in [("one new decision", true), ("nothing new", false)] {
        table.row(&format!("git hook: pre-push, {name}"), |turn| {
            work.sh("git push -q");
            table.commit(turn, decided);
            work.snowball(&["hook", "git", "post-commit"]);
            // With the code accepted and no more to send, the hook publishes at once.
            work.sh("git push -q --no-verify");
            hook(&["pre-push", "origin", "../origin.git"], String::new())
        });
    }
}

fn writing(table: &Table<'_>) {
    let (work, plain) = (table.work, |args: &[&str]| (owned(args), String::new()));
    table.row("record", |turn| {
        plain(&["record", &format!("Turn {turn}"), "--at", &format!("{}:1", table.bench.files[1])])
    });
    std::fs::remove_dir_all(work.path.join(".git/snowball/pending")).ok();
    table.row("record --commit", |turn| {
        plain(&["record", &format!("Turn {turn}"), "--commit", "HEAD"])
    });
    table.row("record --from", |turn| {
        plain(&[
            "record",
            "--from",
            "HEAD",
            "--at",
            &format!("{}:{}", table.bench.files[1], turn % 99 + 1),
        ])
    });
    table.row("confirm", |turn| plain(&["confirm", &table.recorded(turn)]));
    std::fs::remove_dir_all(work.path.join(".git/snowball/pending")).ok();
    table.row("edit", |turn| plain(&["edit", &table.recorded(turn), "--why", "Reworded."]));
    table.row("retire", |turn| {
        plain(&["retire", &table.recorded(turn), "--why", "Over.", "--commit", "HEAD"])
    });
    table.row("attach", |turn| plain(&["attach", &table.recorded(turn), "HEAD~"]));
    table.row("detach", |turn| plain(&["detach", &table.recorded(turn), "HEAD"]));
    table.row("import one line", |turn| {
        (
            owned(&["import", "-"]),
            json!({"title": format!("Turn {turn}"), "commit": "HEAD"}).to_string(),
        )
    });
    table.row("finish", |turn| {
        work.sh(&format!("git switch -qc finishing{turn} main"));
        table.commit(turn, true);
        plain(&["finish"])
    });
    work.sh("git switch -q main");
    table.row("uninstall", |_| {
        work.snowball(&["init"]);
        plain(&["uninstall"])
    });
    work.snowball(&["init"]);
    table.row("forget", |turn| plain(&["forget", &table.recorded(turn), "--yes"]));
}
