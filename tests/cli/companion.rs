use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::{self, Claude};
use crate::project::{self, NONE};
use crate::sandbox::Repo;

const SCREEN: &str = "# Which layout?\n\n## Two panes\n\nThe list stays in view.\n\n\
    Drawback: cramped on a phone.\n\n```html\n<b>List</b>\n```\n\n\
    ## One column\n\nDrawback: more clicks.\n";
const TWO_PANES: usize = 0;
const ONE_COLUMN: usize = 1;
const SCREEN_FILE: &str = "../screen.md";

/// A running companion, reached as a browser would reach it.
struct Page {
    repo: Repo,
    host: String,
    token: String,
}

impl Page {
    fn open(flags: &[&str]) -> Self {
        let repo = project::plain(&[]);
        repo.write(SCREEN_FILE, SCREEN);
        Self::show(repo, flags)
    }

    fn show(repo: Repo, flags: &[&str]) -> Self {
        let address = repo.sb(&[&["companion", "show", SCREEN_FILE], flags].concat());
        let (host, token) = address.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { host: host.into(), token: token.trim_end_matches('/').into(), repo }
    }

    /// The status and the whole response.
    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let length = body.len();
        let text = format!("{request} HTTP/1.0\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
        stream.write_all(text.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn ask(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        self.send(
            &format!("{method} /{}/{path}", self.token),
            &format!("Host: {}\r\n", self.host),
            body,
        )
    }

    fn state(&self) -> Value {
        let (_, response) = self.ask("GET", "screen", "");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn click_on(&self, option: usize, note: &str) -> String {
        json!({"version": self.state()["version"], "option": option, "note": note}).to_string()
    }

    fn click(&self, option: usize, note: &str) -> u16 {
        self.ask("POST", "choice", &self.click_on(option, note)).0
    }

    fn news(&self) -> Value {
        let said = self.repo.sb(&["companion", "wait", "--timeout", "0", "--json"]);
        serde_json::from_str(&said).unwrap()
    }

    fn choice(&self) -> Value {
        self.news()["choice"].take()
    }

    /// The titles in force, once the work is committed.
    fn in_force(&self) -> Vec<String> {
        self.repo.write("inbox.html", "<main></main>\n");
        self.repo.commit("Lay out the inbox");
        self.repo.titles(&["why", "inbox.html"])
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.repo.run(&["git-snowball", "companion", "stop"], "");
    }
}

#[test]
fn a_click_reaches_the_waiting_agent_and_becomes_a_decision() {
    let page = Page::open(&[]);
    assert!(page.repo.sb(&["companion", "wait", "--timeout", "0"]).starts_with("No choice yet"));
    let said = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| page.repo.sb(&["companion", "wait"]));
        assert_eq!(page.click(TWO_PANES, "We use laptops."), 200);
        waiting.join().unwrap()
    });
    assert!(said.contains("Chosen: Two panes\nTheir reason: We use laptops."), "{said}");
    assert_eq!(page.choice(), Value::Null);
    assert_eq!(page.state()["answer"]["option"], "Two panes");

    page.repo.write("inbox.html", "<main class=\"two-panes\"></main>\n");
    page.repo.commit("Lay out the inbox");
    let [decision] = &page.repo.decisions(&["why", "inbox.html"])[..] else { panic!("not one") };
    assert_eq!(decision["why"], "The list stays in view.\nWe use laptops.");
    assert_eq!(decision["rejected"], json!([{"option": "One column", "reason": "more clicks."}]));
    assert_eq!(decision["source"]["mechanism"], "companion");
}

#[test]
fn in_an_agents_session_the_decision_goes_to_the_lines_that_it_wrote() {
    let repo = agents::quiet();
    let claude = Claude::new(&repo, "one");
    claude.start("startup");
    repo.write(SCREEN_FILE, SCREEN);
    let page = Page::show(repo.clone(), &[]);
    assert_eq!(page.click(TWO_PANES, ""), 200);
    claude.stop("I propose a split view of folders and message. Shall I go ahead?");
    claude.prompt("lgtm");
    claude.write("src/inbox.py", "layout = Split(folders, message)\n");
    repo.write("src/other.py", "written_by = 'a person'\n");
    repo.commit("Lay out the inbox");
    assert_eq!(repo.titles(&["why", "src/inbox.py"]), ["Which layout? Two panes"]);
    assert_eq!(repo.titles(&["why", "src/other.py"]), NONE);
}

#[test]
fn a_double_click_counts_once_and_a_change_of_mind_supersedes() {
    let page = Page::open(&[]);
    assert_eq!([page.click(TWO_PANES, "Wide."), page.click(TWO_PANES, "Wide.")], [200, 200]);
    assert_eq!(page.repo.decisions(&["status"]).len(), 1);
    assert_eq!(page.click(ONE_COLUMN, ""), 200);
    let choice = page.choice();
    assert_eq!(choice["option"], "One column");
    page.repo.write("inbox.html", "<main></main>\n");
    page.repo.commit("Lay out the inbox");
    let [decision] = &page.repo.decisions(&["why", "inbox.html"])[..] else { panic!("not one") };
    assert_eq!(decision["id"], choice["id"]);
}

#[test]
fn the_page_follows_the_file_and_refuses_a_click_on_an_old_version() {
    let page = Page::open(&[]);
    let outdated = page.click_on(TWO_PANES, "");
    page.repo.replace(SCREEN_FILE, "<b>List</b>", "<b>Folders</b>");
    assert!(page.state().to_string().contains("Folders"));
    assert_eq!(page.ask("POST", "choice", &outdated).0, 409);
    assert_eq!(page.click(2, ""), 409);
    assert_eq!(page.ask("POST", "choice", "{").0, 400);
    page.repo.write(SCREEN_FILE, "No heading.");
    let (status, said) = page.ask("GET", "screen", "");
    assert!(status == 422 && said.contains("must start with its question"), "{said}");
    assert_eq!(page.repo.titles(&["status"]), NONE);
}

#[test]
fn the_next_question_keeps_the_address_and_not_the_last_answer() {
    let page = Page::open(&[]);
    page.click(TWO_PANES, "");
    page.repo.write("../next.md", "# Which font?\n## Serif\n## Sans\n");
    assert!(page.repo.sb(&["companion", "show", "../next.md"]).contains(&page.token));
    assert_eq!((page.choice(), &page.state()["answer"]), (Value::Null, &Value::Null));
    page.click(0, "");
    assert_eq!(page.repo.titles(&["status"]).len(), 2);
}

#[test]
fn only_its_own_page_with_the_token_gets_in() {
    let page = Page::open(&[]);
    let Page { host, token, .. } = &page;
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    let click = page.click_on(TWO_PANES, "");
    let (own, right) = (format!("Host: {host}\r\n"), format!("/{token}/choice"));
    for (path, headers) in [
        ("/choice", own.clone()),
        ("//choice", own.clone()),
        (&format!("/{}/choice", &token[1..]), own.clone()),
        (&right, String::new()),
        (&right, format!("Host: other.test:{port}\r\n")),
        (&right, format!("{own}Origin: http://other.test\r\n")),
    ] {
        assert_eq!(page.send(&format!("POST {path}"), &headers, &click).0, 403, "{path} {headers}");
    }
    assert_eq!(page.ask("GET", "choice", &click).0, 404);
    assert_eq!(page.ask("GET", "../README.md", "").0, 404);
    assert_eq!(page.repo.titles(&["status"]), NONE);
    let (status, response) =
        page.send(&format!("GET /{token}/"), &format!("Host: localhost:{port}\r\n"), "");
    assert!(status == 200 && response.contains("default-src 'none'"), "{response}");
}

#[test]
fn the_token_is_private_and_a_secret_in_a_note_is_never_written() {
    let page = Page::open(&[]);
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    assert_eq!(page.click(TWO_PANES, &format!("Try it with {secret}")), 200);
    let mut holders = 0;
    for entry in walkdir::WalkDir::new(page.repo.path.join(".git/snowball")) {
        let entry = entry.unwrap();
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(&secret), "{entry:?}");
        if text.contains(&page.token) {
            holders += 1;
            assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0);
        }
    }
    assert_eq!(holders, 1);
}

#[test]
fn it_ends_when_stopped_or_idle_and_comes_back_with_a_new_token() {
    let page = Page::open(&[]);
    page.click(TWO_PANES, "");
    page.repo.sb(&["companion", "stop"]);
    assert_eq!(page.choice()["option"], "Two panes");
    assert!(page.repo.refused(&["companion", "wait"]).contains("not running"));

    let again = Page::show(page.repo.clone(), &["--idle", "1"]);
    assert_ne!(again.token, page.token);
    let mut folders = std::fs::read_dir(page.repo.path.join(".git/snowball/companion")).unwrap();
    let lock = folders.next().unwrap().unwrap().path().join("server.lock");
    git_snowball::os::files::Lock::acquire(&lock, Duration::from_secs(60)).unwrap();
    assert!(page.repo.refused(&["companion", "wait"]).contains("not running"));
}

#[test]
fn a_bad_screen_starts_no_server() {
    let repo = project::plain(&[]);
    assert!(repo.refused(&["companion", "show", "absent.md"]).contains("cannot read absent.md"));
    repo.write("screen.md", "## An option\n");
    assert!(repo.refused(&["companion", "show", "screen.md"]).contains("companion-screens"));
    assert!(repo.refused(&["companion", "wait"]).contains("not running"));
}

#[test]
fn a_reason_given_after_the_click_joins_the_same_decision() {
    let page = Page::open(&[]);
    page.click(ONE_COLUMN, "");
    page.click(TWO_PANES, "");
    page.choice();
    page.click(TWO_PANES, "We use laptops.");
    assert_eq!(page.choice()["note"], "We use laptops.");
    assert_eq!(page.repo.decisions(&["status"]).len(), 2);
    assert_eq!(page.in_force(), ["Which layout? Two panes"]);
    assert!(page.repo.sb(&["why", "inbox.html"]).contains("We use laptops."));
}

#[test]
fn one_choice_stands_through_rewordings_and_a_restart() {
    let page = Page::open(&[]);
    page.click(TWO_PANES, "");
    page.repo.replace(SCREEN_FILE, "Which layout?", "How should the inbox look?");
    page.click(ONE_COLUMN, "");
    page.repo.replace(SCREEN_FILE, "One column", "A stack");
    page.repo.sb(&["companion", "stop"]);
    let again = Page::show(page.repo.clone(), &[]);
    again.click(TWO_PANES, "");
    assert_eq!(again.choice()["replaces"]["option"], "One column");
    assert_eq!(again.in_force(), ["How should the inbox look? Two panes"]);
}

#[test]
fn ids_say_which_question_a_screen_asks() {
    let page = Page::open(&[]);
    for (screen, option) in [
        ("# Heading font? {#headings}\n## Serif\n## Sans", 0),
        ("# Body font? {#body}\n## Serif\n## Sans", 1),
        ("# Titles in what? {#headings}\n## Garamond\n## Futura {#futura}", 1),
    ] {
        page.repo.write(SCREEN_FILE, screen);
        page.click(option, "");
    }
    let choice = page.choice();
    assert_eq!([&choice["question_id"], &choice["option_id"]], ["headings", "futura"]);
    assert_eq!(page.in_force(), ["Body font? Sans", "Titles in what? Futura"]);
}

#[test]
fn a_change_of_mind_reaches_the_agent_and_never_as_the_next_answer() {
    let page = Page::open(&[]);
    page.click(TWO_PANES, "");
    page.choice();
    page.click(ONE_COLUMN, "");
    page.repo.write(SCREEN_FILE, "# Which font?\n## Serif\n## Sans\n");
    let news = page.news();
    assert_eq!(news["choice"], Value::Null);
    assert_eq!(news["earlier"][0]["option"], "One column");
    assert_eq!(news["earlier"][0]["replaces"]["option"], "Two panes");
    assert_eq!(page.news(), json!({"choice": null, "earlier": []}));
    page.click(0, "");
    assert!(page.repo.sb(&["companion", "stop"]).contains("Chosen: Serif"));
}

#[test]
fn a_forgotten_click_leaves_no_words_and_can_be_made_again() {
    let page = Page::open(&[]);
    page.click(TWO_PANES, "A private reason.");
    page.repo.sb(&["forget", page.choice()["id"].as_str().unwrap(), "--yes"]);
    assert_eq!(page.repo.run(&["grep", "-r", "private reason", ".git/snowball"], "").code, 1);
    assert_eq!(page.state()["answer"], Value::Null);
    page.click(TWO_PANES, "");
    assert_eq!(page.in_force(), ["Which layout? Two panes"]);
}

#[test]
fn a_waiting_agent_is_told_that_its_file_is_broken() {
    let page = Page::open(&[]);
    page.repo.write(SCREEN_FILE, "# One?\n# Two?\n");
    assert!(page.repo.refused(&["companion", "wait"]).contains("second `#` heading"));
    std::fs::remove_file(page.repo.path.join(SCREEN_FILE)).unwrap();
    assert!(page.repo.refused(&["companion", "wait", "--timeout", "0"]).contains("screen.md"));
}
