//! The language server: each answer of one that is running, and its memory through a day's work.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use fastrand::Rng;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::history::code;
use crate::lab::{Bench, Folder, reap};

const RUNS: usize = 101;
/// A day: so many files are open, and so many lines of about 45 keys are typed in them.
const OPEN_FILES: usize = 20;
const TYPED_LINES: usize = 500;
const LINES_TO_A_SAVE: usize = 2;
const LINES_TO_A_COMMIT: usize = 25;

struct Editor<'a> {
    work: &'a Folder,
    server: Child,
    output: BufReader<ChildStdout>,
}

struct Document {
    path: String,
    uri: String,
    lines: Vec<String>,
    version: i32,
}

impl<'a> Editor<'a> {
    fn start(work: &'a Folder) -> Self {
        let mut command = work.command(&["git-snowball", "lsp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { work, server, output };
        let hover = json!({"hover": {"contentFormat": ["markdown"]}});
        editor.ask("initialize", json!({"capabilities": {"textDocument": hover}}));
        editor
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params));
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.to_owned(), params));
        loop {
            if let Message::Response(response) = Message::read(&mut self.output).unwrap().unwrap() {
                return response.response_result.unwrap();
            }
        }
    }

    /// Waits for the hints on the document's present version.
    fn hints(&mut self, document: &Document) -> String {
        loop {
            if let Message::Notification(told) = Message::read(&mut self.output).unwrap().unwrap()
                && told.params["uri"] == document.uri
                && told.params["version"] == document.version
            {
                return told.params["diagnostics"].to_string();
            }
        }
    }

    fn open(&mut self, path: &str) -> Document {
        let file = self.work.path.join(path);
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        let document = Document {
            path: path.to_owned(),
            uri: format!("file://{}", file.display()),
            lines: text.split_inclusive('\n').map(str::to_owned).collect(),
            version: 0,
        };
        let item = json!({"uri": document.uri, "languageId": "c", "version": 0, "text": text});
        self.tell("textDocument/didOpen", json!({"textDocument": item}));
        self.hints(&document);
        document
    }

    /// Types in a line that has only ASCII before the column, and waits for the hints.
    fn type_at(
        &mut self,
        document: &mut Document,
        line: usize,
        column: usize,
        keys: &str,
    ) -> String {
        document.lines[line].insert_str(column, keys);
        if keys.ends_with('\n') {
            let rest = document.lines[line].split_off(column + keys.len());
            document.lines.insert(line + 1, rest);
        }
        document.version += 1;
        let position = json!({"line": line, "character": column});
        let change = json!({"range": {"start": position, "end": position}, "text": keys});
        let name = json!({"uri": document.uri, "version": document.version});
        self.tell(
            "textDocument/didChange",
            json!({"textDocument": name, "contentChanges": [change]}),
        );
        self.hints(document)
    }

    fn hover(&mut self, document: &Document, line: usize) -> String {
        let position = json!({"line": line, "character": 0});
        let params = json!({"textDocument": {"uri": document.uri}, "position": position});
        self.ask("textDocument/hover", params).to_string()
    }

    /// The lines that have marks.
    fn marks(&mut self, document: &Document, lines: std::ops::Range<usize>) -> Vec<usize> {
        let [start, end] =
            [lines.start, lines.end].map(|line| json!({"line": line, "character": 0}));
        let params =
            json!({"textDocument": {"uri": document.uri}, "range": {"start": start, "end": end}});
        let marks = self.ask("textDocument/inlayHint", params);
        let line = |mark: &Value| mark["position"]["line"].as_u64().unwrap() as usize;
        marks.as_array().unwrap().iter().map(line).collect()
    }

    fn save(&mut self, document: &Document) {
        std::fs::write(self.work.path.join(&document.path), document.lines.concat()).unwrap();
        self.tell("textDocument/didSave", json!({"textDocument": {"uri": document.uri}}));
    }

    fn resident_mb(&self) -> f64 {
        let kilobytes = self.work.sh(&format!("ps -o rss= -p {}", self.server.id()));
        kilobytes.parse::<f64>().unwrap() / 1024.0
    }

    /// Ends the server, and returns its peak memory.
    fn quit(mut self) -> f64 {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        reap(self.server.id()).1
    }
}

fn row(name: &str, runs: usize, mut run: impl FnMut(usize)) {
    let mut times = Vec::new();
    for turn in 0..runs {
        let began = Instant::now();
        run(turn);
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    println!("| {name} | {:.2} | {:.2} |", times[runs / 2], times[runs * 95 / 100]);
}

pub fn measure(bench: &Bench<'_>) {
    if !bench.wants("lsp") {
        return;
    }
    let work = &bench.work;
    let busiest = &bench.files[0];
    let longest = longest_source(work);
    let start = work.sh("git rev-parse HEAD");
    for path in [&longest, busiest] {
        answers(work, path);
    }
    let mut paths = vec![&longest];
    paths.extend(bench.files.iter().filter(|path| **path != longest).take(OPEN_FILES - 1));
    day(work, &paths);
    work.sh(&format!("git reset -q --hard {start}"));
}

/// Of the files that hold code, the one with the most lines.
fn longest_source(work: &Folder) -> String {
    let counts = work.sh("git grep -Ic '' -- . ':!*.po' | sort -t: -k2 -rn | head -n 100");
    let mut paths = counts.lines().filter_map(|row| Some(row.rsplit_once(':')?.0));
    let is_code = |path: &&str| !git_snowball::model::paths::classify(path).is_inert();
    paths.find(is_code).unwrap().to_owned()
}

fn answers(work: &Folder, path: &str) {
    let mut editor = Editor::start(work);
    let began = Instant::now();
    let mut document = editor.open(path);
    let opening = began.elapsed().as_secs_f64() * 1e3;
    let length = document.lines.len();
    let mut marked = editor.marks(&document, 0..length);
    println!(
        "\n| lsp: {path}, {length} lines, {} marks | Median ms | 95th percentile |\n|---|---|---|",
        marked.len()
    );
    println!("| opening it | {opening:.0} | |");
    marked.retain(|&line| document.lines[line].trim().len() > 20);
    let Some(&last) = marked.last() else {
        editor.quit();
        return;
    };

    row("hover on a decision", RUNS, |turn| {
        assert!(editor.hover(&document, marked[turn % marked.len()]).contains("Decision"));
    });
    row("marks of a screen", RUNS, |turn| {
        let line = marked[turn % marked.len()];
        assert!(!editor.marks(&document, line..line + 60).is_empty());
    });
    let mut dice = Rng::with_seed(3);
    let lines: Vec<_> = (0..21).map(|_| dice.usize(..length)).collect();
    for name in ["hover on any line, the first time", "hover on any line, again"] {
        row(name, lines.len(), |turn| drop(editor.hover(&document, lines[turn])));
    }
    editor.type_at(&mut document, last, 0, "changed");
    row("hint for a key under a decision", RUNS, |_| {
        assert!(editor.type_at(&mut document, last, 0, "x").contains("under the decision"));
    });
    let forbidding =
        ["record", "Wait for events", "--forbid", "busy_wait(", "--at", path, "--commit", "HEAD"];
    work.snowball(&forbidding);
    editor.hover(&document, last);
    row("hint for the key that takes up a rejected option", 1, |_| {
        assert!(editor.type_at(&mut document, last, 0, "busy_wait(1);\n").contains("take up"));
    });
    row("hint for each key after that", RUNS, |_| {
        assert!(editor.type_at(&mut document, last + 1, 0, "x").contains("take up"));
    });
    editor.quit();
}

/// Each key gets hints and marks, and each line a hover somewhere else. Pauses would take all day,
/// and a save does the same work.
fn day(work: &Folder, paths: &[&String]) {
    let mut editor = Editor::start(work);
    let mut documents: Vec<_> = paths.iter().map(|path| editor.open(path)).collect();
    let mut dice = Rng::with_seed(4);
    let mut keys = 0;
    let mut most_held = 0.0_f64;
    for number in 0..TYPED_LINES {
        let document = &mut documents[number / LINES_TO_A_SAVE % paths.len()];
        let line = dice.usize(..document.lines.len());
        editor.hover(document, dice.usize(..document.lines.len()));
        editor.type_at(document, line, 0, "\n");
        for (column, key) in code(&mut dice, 1).trim_end().char_indices() {
            editor.type_at(document, line, column, &key.to_string());
            editor.marks(document, line..line + 60);
            keys += 1;
        }
        most_held = most_held.max(editor.resident_mb());
        if (number + 1) % LINES_TO_A_SAVE == 0 {
            editor.save(document);
        }
        if (number + 1) % LINES_TO_A_COMMIT == 0 {
            work.sh(&format!(
                "git snowball record 'Line {number}' && git commit -qam 'Line {number}'"
            ));
        }
    }
    println!("\n| lsp: a day of {keys} keys in {} files | MB |\n|---|---|", documents.len());
    println!("| the most that is resident after a typed line | {most_held:.0} |");
    println!("| resident at the end | {:.0} |", editor.resident_mb());
    println!("| the peak within any answer | {:.0} |", editor.quit());
}
