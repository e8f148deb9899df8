//! A real forge: Gitea on loopback, with a login, branch protection, merge buttons and forks.
//!
//! `.ci/run` installs it and runs this with `--ignored`.

mod jobs;

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::erasing::{MISTAKE, serves};
use crate::hook_managers::lend;
use crate::project::*;
use crate::pushing::{PRIVATE, decide, failing_push};
use crate::sandbox::Repo;
use crate::undisturbed::eventually;

const NOBODY: u32 = 65534;

const SETTINGS: &str = "RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = @PORT@
ROOT_URL = http://127.0.0.1:@PORT@/
LOCAL_ROOT_URL = http://127.0.0.1:@PORT@/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[service]
REQUIRE_SIGN_IN_VIEW = true
[cron.update_checker]
ENABLED = false
";

struct Forge {
    address: String,
    server: Option<Child>,
    folder: TempDir,
}

impl Forge {
    fn start(repo: &Repo) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = TempDir::with_prefix("gitea-").unwrap();
        let settings = SETTINGS.replace("@PORT@", &port.to_string());
        std::fs::write(folder.path().join("app.ini"), settings).unwrap();
        // A copy, since the user that it runs as may have no way to the original.
        lend(repo, &["gitea"]);
        std::fs::copy(repo.sandbox.root.join("bin/gitea"), folder.path().join("gitea")).unwrap();
        if is_root() {
            repo.ok(&["chown", "-R", &NOBODY.to_string(), folder.path().to_str().unwrap()], "");
        }
        let mut forge = Self { address: format!("127.0.0.1:{port}"), server: None, folder };
        forge.administer(&["migrate"]);
        let mut web = forge.command(&["web"]);
        forge.server = Some(web.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually(|| std::net::TcpStream::connect(&forge.address).is_ok());
        forge
    }

    fn command(&self, args: &[&str]) -> Command {
        let folder = self.folder.path();
        let mut command = Command::new(folder.join("gitea"));
        command.arg("--work-path").arg(folder).arg("--config").arg(folder.join("app.ini"));
        command.args(args).current_dir(folder).env_clear();
        command.env("HOME", folder).env("PATH", "/usr/bin:/bin").env("USER", "forge");
        // Gitea refuses to run as root.
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn administer(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes an account, and returns its access token.
    fn add_user(&self, name: &str) -> String {
        let email = format!("{name}@example.com");
        let create = ["admin", "user", "create", "--username", name, "--email", &email];
        self.administer(
            &[&create[..], &["--random-password", "--must-change-password=false"]].concat(),
        );
        let token = ["admin", "user", "generate-access-token", "--username", name];
        let printed = self.administer(&[&token[..], &["--scopes", "all", "--raw"]].concat());
        printed.trim().lines().last().unwrap().to_owned()
    }

    fn url(&self, project: &str) -> String {
        format!("http://{}/{project}.git", self.address)
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}

fn is_root() -> bool {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

/// Someone with an account, whose git signs in through an askpass program, as an editor's does.
struct User<'a> {
    forge: &'a Forge,
    token: String,
    top: Repo,
}

impl<'a> User<'a> {
    fn new(forge: &'a Forge, top: &Repo, name: &str) -> Self {
        let token = forge.add_user(name);
        let askpass =
            format!("#!/bin/sh\ncase $1 in Username*) echo {name} ;; *) echo {token} ;; esac\n");
        top.write_script(&format!("askpass-{name}"), &askpass);
        let askpass = top.path.join(format!("askpass-{name}"));
        Self { forge, token, top: top.with_env("GIT_ASKPASS", askpass.to_str().unwrap()) }
    }

    fn try_post(&self, path: &str, body: &Value) -> Result<Value, String> {
        let url = format!("http://{}/api/v1/{path}", self.forge.address);
        let login = format!("Authorization: token {}", self.token);
        let curl = ["curl", "-sS", "--fail-with-body", "-H", "Content-Type: application/json"];
        let outcome = self
            .top
            .run(&[&curl[..], &["-H", &login, "-d", "@-", &url]].concat(), &body.to_string());
        if outcome.code != 0 {
            return Err(format!("{path}: {outcome:?}"));
        }
        Ok(serde_json::from_str(&outcome.stdout).unwrap_or_default())
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        self.try_post(path, &body).unwrap()
    }

    fn plain_clone(&self, project: &str, folder: &str, flags: &[&str]) -> Repo {
        self.top.git(&[&["clone", "-q"], flags, &[&self.forge.url(project), folder]].concat());
        self.top.subfolder(folder)
    }

    fn clone_of(&self, project: &str, folder: &str) -> Repo {
        let clone = self.plain_clone(project, folder, &[]);
        clone.sb(&["init"]);
        clone
    }

    /// Whether anyone who may read the project can get the text from it.
    fn can_fetch(&self, project: &str, text: &str) -> bool {
        let mirror = self.plain_clone(project, "mirror.git", &["--mirror"]);
        let found = serves(&mirror, text);
        std::fs::remove_dir_all(&mirror.path).unwrap();
        found
    }

    /// Opens a pull request, and returns the path of its merge button.
    fn propose(&self, head: &str) -> String {
        let request = json!({ "head": head, "base": "main", "title": head });
        let pulls = format!("repos/{PROJECT}/pulls");
        // The forge learns of a pushed branch a moment later.
        let opened = std::cell::OnceCell::new();
        eventually(|| self.try_post(&pulls, &request).is_ok_and(|reply| opened.set(reply).is_ok()));
        format!("{pulls}/{}/merge", opened.get().unwrap()["number"])
    }

    fn press(&self, button: &str, how: &str) {
        let order = json!({ "Do": how, "delete_branch_after_merge": true });
        eventually(|| self.try_post(button, &order).is_ok());
    }
}

const PROJECT: &str = "owner/shop";
const BUTTONS: [&str; 4] = ["merge", "rebase", "rebase-merge", "squash"];

#[test]
#[ignore = "needs gitea"]
fn a_teams_work_on_a_real_forge() {
    let top = plain(&[]).sandbox.at(".");
    let forge = Forge::start(&top);
    let owner = User::new(&forge, &top, "owner");
    owner.post("user/repos", json!({ "name": "shop", "default_branch": "main" }));
    let repo = owner.top.subfolder("work");
    repo.git(&["remote", "add", "origin", &forge.url(PROJECT)]);
    repo.sb(&["init"]);

    let mistake = decide(&repo, "tax", MISTAKE);
    repo.git(&["push", "-q", "-u", "origin", "main"]);
    // Git's helper for HTTP is still running when the hook removes itself.
    assert!(!repo.path.join(".git/hooks/reference-transaction").exists());
    let teammate = owner.clone_of(PROJECT, "teammate");
    assert_eq!(teammate.titles(&["why", "tax.py"]), [MISTAKE], "a push with a token");

    owner.post(&format!("repos/{PROJECT}/branch_protections"), json!({ "rule_name": "main" }));
    a_push_that_protection_refuses_publishes_nothing(&owner, &repo);
    each_button_keeps_the_decisions_on_their_lines(&owner, &repo);
    a_forks_decisions_arrive_in_its_files(&owner, &User::new(&forge, &top, "guest"));

    repo.sb(&["forget", &mistake, "--yes"]);
    assert!(!owner.can_fetch(PROJECT, MISTAKE) && owner.can_fetch(PROJECT, "First of squash"));
    assert!(teammate.sb(&["sync"]).contains("was erased by Test"));
    assert_eq!(teammate.titles(&["why", "tax.py"]), NONE);
}

fn a_push_that_protection_refuses_publishes_nothing(owner: &User<'_>, repo: &Repo) {
    repo.git(&["switch", "-qc", "private"]);
    decide(repo, "private", PRIVATE);
    assert!(failing_push(repo, &["origin", "private:main"]).contains("protected branch"));
    repo.sb(&["sync"]);
    assert!(!owner.can_fetch(PROJECT, PRIVATE));
}

/// The branches all start from one commit, so each but the first is merged into a main that has moved.
fn each_button_keeps_the_decisions_on_their_lines(owner: &User<'_>, repo: &Repo) {
    let file = |part: &str, how: &str| format!("{part}_{}", how.replace('-', "_"));
    for how in BUTTONS {
        repo.git(&["switch", "-qc", &format!("by-{how}"), "main"]);
        decide(repo, &file("first", how), &format!("First of {how}"));
        decide(repo, &file("second", how), &format!("Second of {how}"));
        repo.git(&["push", "-q", "origin", "HEAD"]);
        owner.press(&owner.propose(&format!("by-{how}")), how);
    }
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["pull", "-q", "--prune"]);
    for clone in [repo, &owner.clone_of(PROJECT, "reader")] {
        for how in BUTTONS {
            for (part, title) in [("first", "First"), ("second", "Second")] {
                let line = format!("{}.py:2", file(part, how));
                assert_eq!(clone.titles(&["why", &line]), [format!("{title} of {how}")]);
            }
        }
    }
}

fn a_forks_decisions_arrive_in_its_files(owner: &User<'_>, guest: &User<'_>) {
    guest.post(&format!("repos/{PROJECT}/forks"), json!({}));
    let fork = guest.clone_of("guest/shop", "fork");
    fork.git(&["switch", "-qc", "holds"]);
    decide(&fork, "stock", HOLD);
    fork.sb(&["finish"]);
    fork.git(&["push", "-q", "origin", "holds"]);
    assert!(fork.git(&["ls-remote", "origin"]).contains("refs/snowball/decisions"));
    let button = guest.propose("guest:holds");
    let order = json!({ "Do": "squash" });
    eventually(|| owner.try_post(&button, &order).is_ok());
    let reader = owner.clone_of(PROJECT, "after-the-fork");
    assert_eq!(reader.titles(&["why", "stock.py:2"]), [HOLD]);
}
