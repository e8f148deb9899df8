//! The CI jobs on a real Gitea, which reads the workflow and hands out the jobs with their tokens.
//! The runner is a stand-in: it speaks the runners' protocol, and runs the steps in the sandbox.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::cell::OnceCell;

use base64::Engine;
use serde_json::{Value, json};

use crate::gitea::{Forge, PROJECT, User};
use crate::project::*;
use crate::sandbox::Repo;
use crate::undisturbed::eventually;

const ARCHIVE: &str = "git-snowball-x86_64-unknown-linux-gnu";

struct Runner {
    top: Repo,
    server: String,
    login: Vec<String>,
}

impl Runner {
    fn register(forge: &Forge, top: &Repo, owner: &User<'_>) -> Self {
        let path = format!("repos/{PROJECT}/actions/runners/registration-token");
        let token = owner.post(&path, json!({}))["token"].take();
        let server = format!("http://{}", forge.address);
        let mut runner = Self { top: top.clone(), server, login: Vec::new() };
        let request = json!({ "name": "test", "token": token, "labels": ["ubuntu-latest"] });
        let known = runner.call("Register", &request)["runner"].take();
        for field in ["uuid", "token"] {
            let header = format!("x-runner-{field}: {}", known[field].as_str().unwrap());
            runner.login.extend(["-H".to_owned(), header]);
        }
        // A release whose program is the one under test.
        let program = format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_git-snowball"));
        top.write_script(&format!("release/{ARCHIVE}/bin/git-snowball"), &program);
        let pack = format!("tar -czf {ARCHIVE}.tar.gz {ARCHIVE} && sha256sum *.gz >SHA256SUMS");
        top.subfolder("release").ok(&["sh", "-c", &pack], "");
        runner
    }

    fn call(&self, method: &str, request: &Value) -> Value {
        let url = format!("{}/api/actions/runner.v1.RunnerService/{method}", self.server);
        let mut curl = vec!["curl", "-sS", "--fail-with-body", "--json", "@-", &url];
        curl.extend(self.login.iter().map(String::as_str));
        serde_json::from_str(&self.top.ok(&curl, &request.to_string())).unwrap()
    }

    /// Runs the next job that is for this event, and says whether it passed.
    fn run(&self, job_name: &str, event: &str) -> bool {
        let found = OnceCell::new();
        eventually(|| {
            let task = self.call("FetchTask", &json!({}))["task"].take();
            let Some(workflow) = task["workflowPayload"].as_str() else { return false };
            let workflow = base64::prelude::BASE64_STANDARD.decode(workflow).unwrap();
            let workflow: Value = serde_saphyr::from_slice(&workflow).unwrap();
            // The server leaves a job's condition to the runner.
            let job = &workflow["jobs"][job_name];
            task["context"]["event_name"] == event
                && job["if"].as_str().is_some_and(|condition| condition.contains(event))
                && found.set((task.clone(), job.clone())).is_ok()
        });
        let (task, job) = found.get().unwrap();
        self.run_steps(task, job)
    }

    fn run_steps(&self, task: &Value, job: &Value) -> bool {
        let context = &task["context"];
        let text = |name: &str| context[name].as_str().unwrap().to_owned();
        let name = format!("task-{}", task["id"].as_str().unwrap());
        let temporary = self.top.sandbox.at(&format!("{name}-temp")).path.display().to_string();
        let mut shell = self.top.sandbox.at(&name);
        for (variable, value) in [
            ("HOME", temporary.clone()),
            ("PATH", format!("{temporary}/.snowball-ci/bin:/usr/bin:/bin")),
            ("GITHUB_PATH", format!("{temporary}/path")),
            ("RUNNER_TEMP", temporary),
            ("SNOWBALL_RELEASE", self.top.subfolder("release").url()),
            ("GITHUB_SERVER_URL", text("server_url")),
            ("GITHUB_REPOSITORY", text("repository")),
            ("GITHUB_REF", text("ref")),
            ("GITHUB_SHA", text("sha")),
            ("TOKEN", text("token")),
            ("BASE", format!("origin/{}", text("base_ref"))),
            ("NUMBER", context["event"]["pull_request"]["number"].to_string()),
        ] {
            shell = shell.with_env(variable, &value);
        }
        let steps = job["steps"].as_array().unwrap();
        let (last, earlier) = steps.split_last().unwrap();
        for step in earlier {
            shell.ok(&["sh", "-ec", step["run"].as_str().unwrap()], "");
        }
        shell.run(&["sh", "-ec", last["run"].as_str().unwrap()], "").code == 0
    }
}

#[test]
#[ignore = "needs gitea"]
fn the_jobs_comment_on_a_pull_request_and_give_its_squash_a_note() {
    let top = plain(&[]).sandbox.at(".");
    let forge = Forge::start(&top);
    let owner = User::new(&forge, &top, "owner");
    owner.post("user/repos", json!({ "name": "shop", "default_branch": "main" }));
    let runner = Runner::register(&forge, &top, &owner);
    let repo = owner.top.subfolder("work");
    repo.git(&["remote", "add", "origin", &forge.url(PROJECT)]);
    repo.sb(&["init", "--ci", "gitea"]);
    repo.commit("Add CI");
    repo.git(&["push", "-q", "-u", "origin", "main"]);
    assert!(runner.run("sync", "push"));

    feature(&repo);
    repo.git(&["push", "-q", "origin", "feature"]);
    let button = owner.propose("feature");
    assert!(!runner.run("review", "pull_request"), "the branch is not finished");
    repo.write("stock.py", "RESERVE = 2\n");
    repo.record("Réserve \"two\"", &["--at", "stock.py:1"]);
    repo.commit("Keep a reserve");
    repo.sb(&["finish"]);
    repo.git(&["push", "-q", "origin", "feature"]);
    assert!(runner.run("review", "pull_request"));
    let url = format!("{}/api/v1/repos/{PROJECT}/issues/1/comments", runner.server);
    let listed = top.ok(&["curl", "-fsS", "-u", &format!("owner:{}", owner.token), &url], "");
    let comments: Vec<Value> = serde_json::from_str(&listed).unwrap();
    let [comment] = &comments[..] else { panic!("not just one comment: {listed}") };
    let report = comment["body"].as_str().unwrap();
    assert!(report.contains(ROUNDING_WHY) && report.contains("Réserve"), "{report}");

    owner.press(&button, "squash");
    assert!(runner.run("sync", "push"));
    let reader = owner.plain_clone(PROJECT, "reader", &[]);
    reader.git(&["fetch", "-q", "origin", "refs/snowball/notes:refs/notes/snowball"]);
    assert!(reader.note("HEAD").contains(ROUNDING));
}
