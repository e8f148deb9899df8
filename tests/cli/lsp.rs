//! The language server, driven as an editor drives it.

use std::io::{BufReader, Write};
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::Message;
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::project::{self, FILE, HOLD, HOLD_LINE, NONE, PLAIN_LINE, ROUNDING, ROUNDING_LINE};
use crate::sandbox::Repo;

/// Only a test that fails waits so long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Editor {
    server: Child,
    inbox: Receiver<Value>,
    calls: i32,
    /// The file that is being worked on.
    uri: String,
    text: String,
    version: i32,
    /// All that the server has sent of its own accord.
    heard: Vec<Value>,
}

impl Editor {
    fn start(folder: &Repo) -> Self {
        let capabilities = json!({
            "textDocument": { "hover": { "contentFormat": ["markdown"] } },
            "workspace": { "inlayHint": { "refreshSupport": true } },
        });
        Self::start_with(folder, &capabilities).0
    }

    fn start_with(folder: &Repo, capabilities: &Value) -> (Self, Value) {
        let temporary = folder.sandbox.at("temporary files").path;
        let mut command = folder.command(&["git-snowball", "lsp"]);
        let mut server = command.env("TMPDIR", temporary).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, inbox) = mpsc::channel();
        std::thread::spawn(move || {
            // An answer without an id is an error to this reader, and reaches the test as text.
            while let Some(message) = Message::read(&mut output).transpose() {
                let _ = sender
                    .send(message.map_or_else(|error| json!(error.to_string()), |it| json!(it)));
            }
        });
        let mut editor = Self {
            server,
            inbox,
            calls: 0,
            uri: String::new(),
            text: String::new(),
            version: 0,
            heard: Vec::new(),
        };
        let greeting = editor.ask("initialize", json!({ "capabilities": capabilities }));
        editor.tell("initialized", json!({}));
        (editor, greeting)
    }

    fn on(repo: &Repo, name: &str) -> Self {
        let mut editor = Self::start(repo);
        editor.open(&repo.path.join(name), &repo.read(name));
        editor
    }

    fn open(&mut self, path: &Path, text: &str) {
        self.uri = format!("file://{}", path.display()).replace(' ', "%20").replace('é', "%C3%A9");
        self.text = text.to_owned();
        let item = json!({ "uri": self.uri, "languageId": "python", "version": self.version, "text": text });
        self.tell("textDocument/didOpen", json!({ "textDocument": item }));
    }

    fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send_body(&mut self, body: &str) {
        self.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send_body(
            &json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string(),
        );
    }

    #[track_caller]
    fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Ok(message) = self.inbox.recv_timeout(PATIENCE) else {
                panic!("it never came, after {:#?}", self.heard)
            };
            self.heard.push(message.clone());
            if is_wanted(&message) {
                return message;
            }
        }
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let id = self.calls;
        self.send_body(
            &json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string(),
        );
        self.until(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.call(method, params);
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    #[track_caller]
    fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({ "line": before.matches('\n').count(), "character": column })
    }

    #[track_caller]
    fn range(&self, needle: &str) -> Value {
        let start = self.text.find(needle).expect(needle);
        json!({ "start": self.position(start), "end": self.position(start + needle.len()) })
    }

    #[track_caller]
    fn line(&self, needle: &str) -> u64 {
        self.range(needle)["start"]["line"].as_u64().unwrap()
    }

    /// Types over some text, without saving.
    #[track_caller]
    fn replace(&mut self, old: &str, new: &str) {
        let change = json!({ "range": self.range(old), "text": new });
        self.text = self.text.replacen(old, new, 1);
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        self.tell(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    #[track_caller]
    fn hover(&mut self, needle: &str) -> String {
        let params =
            json!({ "textDocument": { "uri": self.uri }, "position": self.range(needle)["start"] });
        self.ask("textDocument/hover", params)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    /// Each mark's line and label.
    fn marks(&mut self) -> Vec<(u64, String)> {
        let range = json!({ "start": self.position(0), "end": self.position(self.text.len()) });
        let marks = self.ask(
            "textDocument/inlayHint",
            json!({ "textDocument": { "uri": self.uri }, "range": range }),
        );
        let mark = |mark: &Value| {
            (mark["position"]["line"].as_u64().unwrap(), mark["label"].as_str().unwrap().to_owned())
        };
        marks.as_array().unwrap().iter().map(mark).collect()
    }

    /// The line and message of each hint that is shown once the server has caught up.
    fn hints(&mut self) -> Vec<(u64, String)> {
        self.marks();
        let is_ours = |message: &&Value| {
            message["params"]["diagnostics"].is_array() && message["params"]["uri"] == self.uri
        };
        let published = &self.heard.iter().rfind(is_ours).unwrap()["params"];
        assert_eq!(published["version"], self.version);
        let hint = |hint: &Value| {
            (
                hint["range"]["start"]["line"].as_u64().unwrap(),
                hint["message"].as_str().unwrap().to_owned(),
            )
        };
        published["diagnostics"].as_array().unwrap().iter().map(hint).collect()
    }

    /// The command of the action with this start of a title, on a selection.
    #[track_caller]
    fn action(&mut self, range: Value, title: &str) -> Value {
        let params = json!({ "textDocument": { "uri": self.uri }, "range": range, "context": { "diagnostics": [] } });
        let actions = self.ask("textDocument/codeAction", params);
        let is_it = |action: &&Value| action["title"].as_str().unwrap().starts_with(title);
        actions.as_array().unwrap().iter().find(is_it).unwrap_or_else(|| panic!("{actions:#}"))["command"].clone()
    }

    /// Takes an action that opens a draft, and returns the draft's path.
    #[track_caller]
    fn draft(&mut self, range: Value, title: &str) -> String {
        let command = self.action(range, title);
        self.ask("workspace/executeCommand", command);
        let shown =
            self.heard.iter().rfind(|message| message["method"] == "window/showDocument").unwrap();
        shown["params"]["uri"].as_str().unwrap().trim_start_matches("file://").replace("%20", " ")
    }

    #[track_caller]
    fn until_told(&mut self, words: &str) {
        self.until(|message| {
            message["params"]["message"].as_str().is_some_and(|it| it.contains(words))
        });
    }

    fn quit(mut self) {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        let output = self.server.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

/// Types above the guide of a draft, and saves it.
fn fill(draft: &str, words: &str) {
    let text = std::fs::read_to_string(draft).unwrap();
    let saved = format!("{draft}.new");
    std::fs::write(&saved, format!("{words}\n{}", &text[text.find("# ").unwrap()..])).unwrap();
    std::fs::rename(saved, draft).unwrap();
}

fn decided() -> (Repo, Editor) {
    let repo = project::started();
    project::feature(&repo);
    let editor = Editor::on(&repo, FILE);
    (repo, editor)
}

#[test]
fn a_hover_gives_the_decisions_or_else_the_history_also_of_unsaved_text() {
    let (repo, mut editor) = decided();
    repo.record("Keep the shop in one file", &["--at", FILE, "--commit", "HEAD"]);
    editor.replace("from decimal", "# One.\n# Two.\n# Three.\nfrom decimal");
    let decided = editor.hover(ROUNDING_LINE);
    for part in [ROUNDING, project::ROUNDING_WHY, "floating point: it drifts", "in one file"] {
        assert!(decided.contains(part), "{decided}");
    }
    assert!(!decided.contains(HOLD) && !decided.contains("Introduced"), "{decided}");
    let plain = editor.hover(PLAIN_LINE);
    assert!(
        plain.contains("Introduced in") && plain.contains("Start") && plain.contains("in one file"),
        "{plain}"
    );
    assert!(!editor.hover("# Two.").contains("Introduced"));
    editor.quit();
}

#[test]
fn marks_stand_where_narrow_decisions_start_and_move_with_them() {
    let (repo, mut editor) = decided();
    let long: String =
        (0..60).map(|number| format!("LIMIT_NUMBER_{number} = {number}\n")).collect();
    repo.write(FILE, repo.read(FILE) + &long);
    repo.record("A broad one", &[]);
    repo.commit("Add limits");
    editor.replace("till.lock_drawer()\n", &format!("till.lock_drawer()\n{long}"));
    assert!(editor.hover("LIMIT_NUMBER_7").contains("A broad one"));

    editor.replace(project::HOLD_CODE, "");
    editor.replace("def find_item", &format!("{}\ndef find_item", project::HOLD_CODE));
    let expected = [("def reserve", HOLD), ("def total", ROUNDING)];
    let expected = expected.map(|(code, title)| (editor.line(code), format!("◆ {title}")));
    assert_eq!(editor.marks(), expected);
    assert_eq!(editor.hints(), [], "a move is no edit");
    editor.quit();
}

#[test]
fn an_edit_under_a_decision_has_a_hint_until_it_is_undone() {
    let (_repo, mut editor) = decided();
    editor.replace(PLAIN_LINE, "catalogue.by_code");
    editor.replace("    expires =", "\t\texpires  =");
    assert_eq!(editor.hints(), []);

    editor.replace(HOLD_LINE, "minutes=45");
    let hints = editor.hints();
    assert!(
        matches!(&hints[..], [(line, text)] if *line == editor.line("minutes=45") && text.contains(HOLD)),
        "{hints:?}"
    );
    assert!(editor.hover("minutes=45").contains("may be stale"));
    editor.replace("minutes=45", HOLD_LINE);
    assert_eq!(editor.hints(), []);

    editor.replace(project::ROUNDING_CODE, "");
    assert!(editor.hints()[0].1.contains(ROUNDING));
    editor.quit();
}

#[test]
fn a_hint_is_on_its_line_far_down_a_long_file() {
    let repo = project::started();
    let text: String =
        (0..500).map(|number| format!("limit_{number} = read_limit({number})\n")).collect();
    repo.write("limits.py", text);
    repo.record("Read it late", &["--at", "limits.py:400-402"]);
    repo.commit("Add limits");
    let mut editor = Editor::on(&repo, "limits.py");
    assert_eq!(editor.hints(), []);
    editor.replace("read_limit(7)", "7\nimport os");
    assert_eq!(editor.hints(), []);
    editor.replace("read_limit(400)", "read_limit(400) + 1");
    assert_eq!(editor.hints()[0].0, editor.line("limit_400"));
    assert_eq!(editor.marks()[0].0, editor.line("limit_399"));
    editor.quit();
}

#[test]
fn taking_up_a_rejected_option_has_a_hint_that_follows_its_line() {
    let (repo, mut editor) = decided();
    let at = format!("{FILE}:{}", repo.line(FILE, PLAIN_LINE));
    repo.record(
        "Look items up in memory",
        &["--rejected", "Redis: one more server to run", "--at", &at, "--commit", "HEAD"],
    );
    assert_eq!(editor.hints(), []);
    editor.replace("from decimal", "import redis\nfrom decimal");
    let hints = editor.hints();
    assert!(matches!(&hints[..], [(0, text)] if text.contains("one more server")), "{hints:?}");
    editor.replace("import redis", "import os\nimport redis");
    assert_eq!(editor.hints()[0].0, 1);
    editor.replace("import redis\n", "");
    editor.until(|message| message["params"]["diagnostics"] == json!([]));
    editor.quit();
}

#[test]
fn a_saved_draft_records_on_unsaved_lines_and_saving_again_rewords() {
    let (repo, mut editor) = decided();
    let code = "def refund(order):\n    return bank.reverse(order.payment_id, notify=False)\n";
    editor.replace("def close_day", &format!("{code}def close_day"));
    let draft = editor.draft(editor.range(code), "Record a decision on lines");
    editor.replace("from decimal", "# Typed meanwhile.\nfrom decimal");
    fill(
        &draft,
        "Refund silntly\r\n\r\nThe bank writes.\r\nRejected: a mail: it would be the second",
    );
    editor.until_told("recorded");
    fill(&draft, "Refund silently\n\nThe bank writes.\nRejected: a mail: it would be the second");
    editor.until_told("recorded");
    assert!(editor.hover("bank.reverse").contains("Refund silently"));
    assert_eq!(editor.hints(), []);

    repo.write(FILE, &editor.text);
    repo.commit("Add refunds");
    editor.quit();
    let found = repo.decisions(&["why", &format!("{FILE}:{}", repo.line(FILE, "bank.reverse"))]);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0]["why"], "The bank writes.");
    assert_eq!(found[0]["rejected"][0]["option"], "a mail");
    assert_eq!(found[0]["pending"], false);
    assert_eq!(repo.why(FILE, "def close_day"), NONE);
    assert!(!Path::new(&draft).exists());
}

#[test]
fn a_draft_is_recorded_on_quitting_and_kept_if_it_cannot_be() {
    let (repo, mut editor) = decided();
    let empty = editor.draft(editor.range(PLAIN_LINE), "Record");
    let too_large = editor.draft(editor.range(PLAIN_LINE), "Record");
    fill(&too_large, &format!("Too much\n{}", "word ".repeat(20_000)));
    editor.until_told("64 KB");
    let retirement = editor.draft(editor.range(HOLD_LINE), "Retire");
    fill(&retirement, "Stock is no longer held.");
    editor.quit();
    assert_eq!(repo.why(FILE, HOLD_LINE), NONE);
    assert_eq!(repo.why(FILE, PLAIN_LINE), NONE);
    assert!(repo.sb(&["why", "--all", FILE]).contains("Stock is no longer held."));
    assert!(Path::new(&too_large).exists() && !Path::new(&empty).exists());
}

#[test]
fn confirming_and_superseding_end_the_hint() {
    let (repo, mut editor) = decided();
    editor.replace(HOLD_LINE, "minutes=45");
    editor.replace("\"0.01\"", "\"0.05\"");
    assert_eq!(editor.hints().len(), 2);
    let confirm = editor.action(editor.range("0.05"), "Confirm");
    editor.ask("workspace/executeCommand", confirm);
    assert_eq!(editor.hints().len(), 1);

    // With only a cursor, the successor gets the lines of the old decision.
    let cursor = editor.range("minutes=45")["start"].take();
    let mut supersede = editor.action(json!({ "start": cursor, "end": cursor }), "Supersede");
    supersede["arguments"][0]["words"] =
        json!({ "title": "Hold for longer", "rejected": ["an hour: too long", ""] });
    editor.ask("workspace/executeCommand", supersede.clone());
    assert_eq!(editor.hints(), []);
    let again = editor.call("workspace/executeCommand", supersede);
    assert!(again["error"]["message"].as_str().unwrap().contains("superseded"), "{again}");

    editor.replace("minutes=45", "minutes=50");
    assert!(editor.hints()[0].1.contains("Hold for longer"));
    editor.replace("minutes=50", "minutes=45");
    repo.write(FILE, &editor.text);
    repo.commit("Change both");
    assert_eq!(repo.why(FILE, "holds.insert"), ["Hold for longer"]);
    assert_eq!(repo.titles(&["stale"]), NONE);
    editor.quit();
}

#[test]
fn commits_checkouts_and_fetches_are_followed_unasked() {
    let (origin, repo) = project::with_remote();
    let other = repo.sandbox.clone_of(&origin, "other", &[]);
    let mut editor = Editor::on(&repo, FILE);
    editor.replace(PLAIN_LINE, "catalogue.by_code");
    assert_eq!(editor.hints(), []);
    let has_hints = |number: usize| {
        move |message: &Value| {
            message["params"]["diagnostics"].as_array().is_some_and(|all| all.len() == number)
        }
    };

    let at = format!("{FILE}:{}", other.line(FILE, PLAIN_LINE));
    other.record("Look up by SKU", &["--at", &at, "--commit", "HEAD"]);
    other.sb(&["sync"]);
    repo.git(&["fetch", "-q"]);
    editor.until(has_hints(1));
    editor.until(|message| message["method"] == "workspace/inlayHint/refresh");

    repo.git(&["switch", "-q", "-c", "codes"]);
    repo.write(FILE, &editor.text);
    repo.commit("Look up by code");
    editor.until(has_hints(0));
    repo.git(&["switch", "-q", "main"]);
    editor.until(has_hints(1));
    editor.quit();
}

#[test]
fn a_reftable_is_followed_too() {
    if !project::git_can_init("--ref-format=reftable") {
        return;
    }
    let repo = project::plain(&["--ref-format=reftable"]);
    let mut editor = Editor::on(&repo, FILE);
    assert_eq!(editor.marks(), []);
    repo.record("Seen at once", &["--at", &format!("{FILE}:1"), "--commit", "HEAD"]);
    assert_eq!(editor.marks().len(), 1);
    editor.quit();
}

#[test]
fn each_file_has_its_own_repository_and_one_without_decisions_is_left_alone() {
    let shop = project::started();
    project::feature(&shop);
    let other = shop.sandbox.repo("work/nested café", &[]);
    other.write(FILE, shop.read(FILE));
    other.commit("Copy the shop");
    let files = || {
        let entries = walkdir::WalkDir::new(&other.path).sort_by_file_name().into_iter();
        entries.map(|entry| entry.unwrap().into_path()).collect::<Vec<_>>()
    };
    let before = files();
    let outside = shop.sandbox.at("outside");
    std::os::unix::fs::symlink(shop.path.join(FILE), outside.path.join("link.py")).unwrap();

    // As when git has started the editor.
    let mut editor =
        Editor::start(&outside.with_env("GIT_DIR", other.path.join(".git").to_str().unwrap()));
    editor.open(&other.path.join(FILE), &other.read(FILE));
    editor.replace(HOLD_LINE, "minutes=45");
    assert!(editor.hover(ROUNDING_LINE).contains("Copy the shop"));
    assert_eq!(editor.hints(), []);
    editor.open(&outside.path.join("link.py"), &shop.read(FILE));
    assert!(editor.hover(ROUNDING_LINE).contains(ROUNDING));
    for path in [
        outside.path.join("a.py"),
        shop.path.join(".git/COMMIT_EDITMSG"),
        shop.path.join("not/yet.py"),
    ] {
        editor.open(&path, "words\n");
        assert_eq!(editor.hover("words"), "");
    }
    assert!(editor.heard.iter().all(|message| message["method"] != "window/showMessage"));
    editor.quit();
    assert_eq!(files(), before);
}

#[test]
fn line_endings_encodings_and_renames_are_no_edits() {
    let repo = project::started();
    let text = "# Caf\u{e9} prices\nSURCHARGE = \"d\u{e9}j\u{e0} compris dans le prix\"\nMENU_OF_THE_DAY = 12\n";
    let latin: Vec<u8> = text.chars().map(|character| character as u8).collect();
    repo.write("a.py", latin);
    repo.record("No surcharge", &["--at", "a.py:2-3"]);
    repo.commit("Add prices");
    repo.git(&["mv", "a.py", "b.py"]);
    let mut editor = Editor::start(&repo);
    editor.open(&repo.path.join("b.py"), &text.replace('\n', "\r\n"));
    assert_eq!(editor.hints(), []);
    assert_eq!(editor.marks(), [(1, "◆ No surcharge".to_owned())]);
    editor.replace("= 12", "= \"😀\" * 13");
    editor.replace("13", "14");
    assert_eq!(editor.hints()[0].0, 2);
    let published =
        editor.heard.iter().rfind(|message| message["params"]["diagnostics"].is_array()).unwrap();
    assert_eq!(published["params"]["diagnostics"][0]["range"]["end"], editor.range("14")["end"]);
    editor.quit();
}

#[test]
fn the_text_of_others_stays_text() {
    let repo = project::started();
    let trick = "![x](http://example.com/x) <b>y</b> [z](command:z)";
    let at = format!("{FILE}:1");
    repo.record(
        trick,
        &[
            "--why",
            &format!("# {trick}\n```"),
            "--rejected",
            trick,
            "--at",
            &at,
            "--commit",
            "HEAD",
        ],
    );
    repo.git(&["commit", "-q", "--amend", "-m", trick, "-m", &format!("> {trick}\u{1b}[31m")]);
    let mut editor = Editor::on(&repo, FILE);
    for needle in ["from decimal", PLAIN_LINE] {
        let hover = editor.hover(needle);
        let mut read = String::new();
        for event in Parser::new(&hover) {
            match event {
                Event::Text(text) => read += &text,
                Event::Start(Tag::Paragraph | Tag::Strong | Tag::List(_) | Tag::Item) => {}
                Event::Code(_) | Event::End(_) | Event::HardBreak => {}
                other => panic!("{other:?} in {hover}"),
            }
        }
        assert!(read.matches(trick).count() >= 2 && !read.contains('\u{1b}'), "{hover}");
    }
    editor.quit();

    let (mut editor, greeting) =
        Editor::start_with(&repo, &json!({ "general": { "positionEncodings": ["utf-8"] } }));
    assert_eq!(greeting["capabilities"]["positionEncoding"], "utf-8");
    editor.open(&repo.path.join(FILE), &repo.read(FILE));
    assert!(editor.hover("from decimal").starts_with(trick), "plain text has no escapes");
    editor.quit();
}

#[test]
fn no_bad_message_ends_the_server() {
    let (_repo, mut editor) = decided();
    for body in ["{", "[]", "", "{\"id\": 1.5}"] {
        editor.send_body(body);
        editor.until(|message| message.as_str().is_some_and(|text| text.contains("-32700")));
    }
    editor.send_bytes(b"no header\r\n\r\nContent-Length: many\r\n\r\n\xff{}");
    assert_eq!(editor.call("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(
        editor.call("textDocument/hover", json!({ "position": 1 }))["error"]["code"],
        -32602
    );
    assert_eq!(
        editor.call("workspace/executeCommand", json!({ "command": "x" }))["error"]["code"],
        -32602
    );
    editor.tell("textDocument/didChange", json!(7));
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    editor.ask(
        "textDocument/hover",
        json!({ "textDocument": { "uri": editor.uri }, "position": far }),
    );
    editor.ask(
        "textDocument/hover",
        json!({ "textDocument": { "uri": "untitled:1" }, "position": far }),
    );

    // Half of a character is still an edit, and the lines after it move.
    let start = editor.position(0);
    let change = json!({ "range": { "start": start, "end": start }, "text": "# HALF\n" });
    let params =
        json!({ "textDocument": { "uri": editor.uri, "version": 0 }, "contentChanges": [change] });
    let message = json!({ "method": "textDocument/didChange", "params": params });
    editor.send_body(&message.to_string().replace("HALF", r"\ud83d"));
    editor.text.insert_str(0, "# ?\n");
    assert_eq!(editor.marks()[0].0, editor.line("def total"));
    editor.quit();
}

#[test]
fn after_a_global_init_a_record_sets_a_repository_up_and_a_new_clone_answers() {
    let (origin, repo) = crate::other_hooks::unwired();
    repo.git(&["config", "--global", "snowball.hookTimeout", "60000"]);
    repo.sandbox.at("home").sb(&["init", "--global"]);
    let mut editor = Editor::on(&repo, FILE);
    let mut record = editor.action(editor.range(PLAIN_LINE), "Record");
    assert!(!repo.path.join(".git/snowball").exists());
    record["arguments"][0]["words"] = json!({ "title": HOLD });
    editor.ask("workspace/executeCommand", record);
    repo.write("README.md", "A small shop.\n");
    repo.commit("Describe it");
    repo.git(&["push", "-q"]);

    let clone = repo.sandbox.plain_clone(&origin, "clone", &[]);
    assert!(Editor::on(&clone, FILE).hover(PLAIN_LINE).contains(HOLD));
}
