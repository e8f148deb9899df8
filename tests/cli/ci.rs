//! Installs the CI jobs, and runs their shell steps against a local remote.

use serde_json::Value;

use crate::project::*;
use crate::sandbox::Repo;

const WORKFLOW: &str = ".github/workflows/snowball.yml";
const PIPELINE: &str = ".gitlab-ci.yml";

/// A remote with the branch `feature` pushed, and the jobs as `init --ci` writes them.
struct Forge {
    origin: Repo,
    author: Repo,
    github: Value,
    gitlab: Value,
}

impl Forge {
    fn new() -> Self {
        let (origin, author) = with_remote();
        author.sb(&["init", "--ci"]);
        author.commit("Add CI");
        feature(&author);
        author.git(&["push", "-q", "origin", "main"]);
        // The program is already on the sandbox's PATH.
        author
            .sandbox
            .at("bin")
            .write_script("cargo", "#!/bin/sh\necho \"$@\" > \"$HOME/cargo\"\n");
        let read = |name| serde_saphyr::from_str(&author.read(name)).unwrap();
        Self { github: read(WORKFLOW), gitlab: read(PIPELINE), origin, author }
    }

    /// A checkout as a runner makes it: detached, with no hooks and no one's name.
    fn runner(&self, name: &str, from: &Repo, branch: &str) -> Repo {
        let runner = self.origin.sandbox.plain_clone(&self.origin, name, &[]);
        runner.git(&["fetch", "-q", &from.url(), branch]);
        runner.git(&["switch", "-q", "--detach", "FETCH_HEAD"]);
        runner.git(&["branch", "-q", "-D", "main"]);
        let temporary = runner.sandbox.at(&format!("{name}-temp")).path.display().to_string();
        runner
            .with_env("GIT_CONFIG_GLOBAL", "/dev/null")
            .with_env("SNOWBALL_SOURCE", "--git file:///source --rev abc")
            .with_env("RUNNER_TEMP", &temporary)
            .with_env("GITHUB_STEP_SUMMARY", "snowball-review.md")
            .with_env("GITHUB_OUTPUT", &format!("{temporary}/output"))
            .with_env("GITHUB_PATH", &format!("{temporary}/path"))
            .with_env("BASE", "origin/main")
            .with_env("CI_PROJECT_DIR", &temporary)
            .with_env(
                "CI_MERGE_REQUEST_DIFF_BASE_SHA",
                &runner.git(&["merge-base", "origin/main", "HEAD"]),
            )
    }

    /// A job's shell steps on each forge, as one script.
    fn scripts(&self, job: &str) -> [(&'static str, String); 2] {
        let steps =
            self.github["jobs"][job]["steps"].as_array().unwrap().iter().map(|step| &step["run"]);
        let lists = [
            &self.gitlab[".snowball"]["before_script"],
            &self.gitlab[format!("snowball-{job}")]["script"],
        ];
        let lines = lists.into_iter().filter_map(Value::as_array).flatten();
        let join = |steps: Vec<&Value>| {
            steps.iter().filter_map(|step| step.as_str()).collect::<Vec<_>>().join("\n")
        };
        [("github", join(steps.collect())), ("gitlab", join(lines.collect()))]
    }

    /// Runs both review jobs on the branch `feature` of a repository.
    #[track_caller]
    fn review(&self, name: &str, from: &Repo, expected: i32) {
        for (forge, script) in self.scripts("review") {
            let runner = self.runner(&format!("{forge}-{name}"), from, "feature");
            let outcome = runner.run(&["bash", "-ec", &script], "");
            assert_eq!(outcome.code, expected, "{forge}: {outcome:?}");
            let report = runner.read("snowball-review.md");
            assert!(
                report.contains(ROUNDING_WHY) && report.contains(HOLD_LINE),
                "{forge}: {report}"
            );
            let arguments = runner.sandbox.at("home").read("cargo");
            assert!(arguments.ends_with("--git file:///source --rev abc\n"));
        }
    }
}

#[test]
fn the_review_job_reports_and_fails_until_the_branch_is_finished() {
    let forge = Forge::new();
    forge.author.git(&["push", "-q", "origin", "feature"]);
    forge.review("early", &forge.origin, 1);
    forge.author.sb(&["finish"]);
    forge.author.git(&["push", "-q", "origin", "feature"]);
    let refs = forge.origin.git(&["for-each-ref"]);
    forge.review("finished", &forge.origin, 0);
    assert_eq!(forge.origin.git(&["for-each-ref"]), refs);
}

#[test]
fn no_job_installs_anything_until_a_source_is_given() {
    let forge = Forge::new();
    assert_eq!(forge.github["env"]["SNOWBALL_SOURCE"], "${{ vars.SNOWBALL_SOURCE || '' }}");
    assert_eq!(forge.gitlab[".snowball"]["variables"]["SNOWBALL_SOURCE"], "");
    let runner = forge.runner("runner", &forge.origin, "main").with_env("SNOWBALL_SOURCE", "");
    for (_, script) in ["review", "sync"].into_iter().flat_map(|job| forge.scripts(job)) {
        let outcome = runner.run(&["bash", "-ec", &script], "");
        assert!(outcome.code != 0 && format!("{outcome:?}").contains("--git URL"), "{outcome:?}");
    }
    assert!(!runner.sandbox.at("home").path.join("cargo").exists());
}

#[test]
fn a_forks_request_is_reviewed_from_its_files_alone() {
    let forge = Forge::new();
    forge.author.sb(&["finish"]);
    forge.review("fork", &forge.author, 0);
    assert!(!forge.origin.every_object().contains(ROUNDING));
}

#[test]
fn the_sync_job_gives_a_squash_commit_its_note() {
    for nth in 0..2 {
        let forge = Forge::new();
        forge.author.git(&["push", "-q", "origin", "feature"]);
        let button = forge.origin.sandbox.plain_clone(&forge.origin, "button", &[]);
        button.git(&["merge", "-q", "--squash", "origin/feature"]);
        button.commit("Totals and reservations");
        button.git(&["push", "-q", "origin", "main", ":feature"]);

        let (name, script) = &forge.scripts("sync")[nth];
        let runner = forge.runner(name, &forge.origin, "main");
        // The address with the token in it leads to the local remote.
        let alias = format!("url.{}.insteadOf", forge.origin.url());
        runner.git(&["config", &alias, "file://oauth2:token@/project.git"]);
        let runner = runner
            .with_env("SNOWBALL_PUSH_TOKEN", "token")
            .with_env("CI_PROJECT_URL", "file:///project");
        runner.ok(&["bash", "-ec", script], "");
        button.git(&["fetch", "-q", "origin", "refs/snowball/notes:refs/notes/snowball"]);
        assert!(
            button.note("HEAD").contains(ROUNDING) && button.note("HEAD").contains(HOLD),
            "{name}"
        );
    }
}

#[test]
fn the_comment_is_written_once_there_is_a_decision_and_then_updated() {
    let forge = Forge::new();
    let stub = "#!/bin/sh\ncase $* in *--jq*) echo \"$FOUND\" ;; *) echo \"$GH_HOST $*\" ;; esac\n";
    forge.author.sandbox.at("bin").write_script("gh", stub);
    let [(_, script), _] = forge.scripts("comment");
    let marker = forge.author.sb(&["review", "--format", "markdown"]);
    assert!(script.contains(marker.lines().next().unwrap()));
    forge.author.git(&["switch", "-qc", "plain", "main"]);
    forge.author.write("notes.txt", "No decision here.\n");
    forge.author.commit("Add notes");

    for (branch, is_notable) in [("feature", true), ("plain", false)] {
        let runner = forge.runner(branch, &forge.author, branch);
        forge.author.git(&["push", "-q", "origin", branch]);
        runner.run(&["bash", "-ec", &forge.scripts("review")[0].1], "");
        let outputs = runner.read(format!("../{branch}-temp/output"));
        let output = |name| outputs.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("");
        let runner = runner
            .with_env("GITHUB_SERVER_URL", "https://git.example.com")
            .with_env("GITHUB_REPOSITORY", "shop/till")
            .with_env("NUMBER", "7")
            .with_env("REPORT", output("report="))
            .with_env("NOTABLE", output("notable="));
        let call = |found| runner.with_env("FOUND", found).ok(&["bash", "-ec", &script], "");
        assert_eq!(call("").contains("POST repos/shop/till/issues/7/comments"), is_notable);
        assert!(call("41").contains("PATCH repos/shop/till/issues/comments/41"));
        assert!(call("41").starts_with("git.example.com api"));
        assert_eq!(runner.read("review.md"), runner.read("snowball-review.md"));
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_release_takes_the_place_of_the_build_if_its_checksums_match() {
    use crate::install_script::{ARCHIVE, released};
    let forge = Forge::new();
    let script = forge.gitlab[".snowball"]["before_script"][0].as_str().unwrap();
    let install = |change: &dyn Fn(&Repo) -> String| {
        let home = released();
        home.sandbox.at("bin").write_script("cargo", "#!/bin/sh\necho built\n");
        let pinned = change(&home);
        let outcome = home
            .with_env("SNOWBALL_RELEASE", &format!("{}/the%20release/", home.url()))
            .with_env("SNOWBALL_SHA256", &pinned)
            .with_env("SNOWBALL_SOURCE", "--git file:///source")
            .with_env("CI_PROJECT_DIR", home.path.to_str().unwrap())
            .run(&["sh", "-ec", script], "");
        let is_installed = home.path.join(".snowball-ci/bin/git-snowball").exists();
        (outcome.code == 0, is_installed, outcome.stdout.contains("built"))
    };
    let overwrite = |home: &Repo, name: &str| {
        home.write(name, "something else");
        String::new()
    };
    let checksum = |home: &Repo| home.ok(&["sha256sum", "the release/SHA256SUMS"], "")[..64].into();
    assert_eq!(install(&|_| String::new()), (true, true, false));
    assert_eq!(install(&checksum), (true, true, false));
    assert_eq!(install(&|_| "0".repeat(64)), (false, false, false));
    assert_eq!(install(&|home| overwrite(home, ARCHIVE)), (false, false, false));
    // No archive for this machine.
    assert_eq!(install(&|home| overwrite(home, "the release/SHA256SUMS")), (true, false, true));
}

#[test]
fn each_forge_gets_its_own_file_and_no_other() {
    for (url, own_file, expected) in [
        ("git@github.com:gitlab/shop.git", None, WORKFLOW),
        ("https://shop.ghe.com/a/b", None, WORKFLOW),
        ("https://github@gitlab.com/a/b", None, PIPELINE),
        ("https://gitea.example.com/a/b", None, ".gitea/workflows/snowball.yml"),
        ("https://gitea.example.com/a/b", Some(".github/workflows/test.yml"), WORKFLOW),
        ("ssh://git@codeberg.org/a/b", None, ".forgejo/workflows/snowball.yml"),
        ("https://example.com/a/b", Some(".gitea/CODEOWNERS"), ".gitea/workflows/snowball.yml"),
        ("git@bitbucket.org:a/b.git", None, ""),
    ] {
        let repo = plain(&[]);
        if let Some(name) = own_file {
            repo.write(name, "");
            repo.commit("Own");
        }
        repo.git(&["remote", "add", "origin", url]);
        // So that the address is never contacted.
        repo.git(&["config", "snowball.remote", "none"]);
        repo.sb(&["init", "--ci"]);
        assert_eq!(repo.git(&["ls-files", "--others"]), expected, "{url}");
        repo.sb(&["uninstall"]);
        assert_eq!(repo.git(&["ls-files", "--others"]), "");
    }
}

#[test]
fn the_jobs_take_a_stage_that_the_pipeline_has() {
    for (pipeline, stage) in [
        ("stages: [build, test]\n", "test"),
        ("stages:\r\n  - .pre\r\n  - 'check it'\r\n  - ship\r\n", "check it"),
        ("spec: {}\n---\nstages: [lint]\njob:\n  script: !reference [.a, script]\n", "lint"),
    ] {
        let repo = plain(&[]);
        repo.write(PIPELINE, pipeline);
        repo.sb(&["init", "--ci", "gitlab"]);
        let jobs: Value = serde_saphyr::from_str(&repo.read(".gitlab/snowball.yml")).unwrap();
        assert_eq!(jobs[".snowball"]["stage"], stage);
    }
}

#[test]
fn installing_is_repeatable_and_reversible_and_spares_edits() {
    let repo = plain(&["--initial-branch=master"]);
    repo.write(".github/CODEOWNERS", "");
    repo.commit("Own");
    repo.sb(&["init", "--ci"]);
    let written = repo.read(WORKFLOW);
    assert!(written.contains(r#"branches: ["master"]"#) && !repo.path.join(PIPELINE).exists());
    repo.write(WORKFLOW, format!("\u{feff}{}", written.replace('\n', "\r\n")));
    repo.sb(&["uninstall"]);
    assert!(!repo.path.join(".github/workflows").exists());

    repo.write(WORKFLOW, written.replace("ubuntu-latest", "ours"));
    repo.sb(&["init", "--ci"]);
    repo.sb(&["uninstall"]);
    assert!(repo.read(WORKFLOW).contains("runs-on: ours"));
}

#[test]
fn a_pipeline_includes_the_jobs_only_where_that_is_safe() {
    let for_requests =
        "workflow:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n";
    for (pipeline, included) in [
        (for_requests, true),
        (&format!("include: a.yml\n{for_requests}"), false),
        ("job:\n  script: make\n", false),
    ] {
        let repo = plain(&[]);
        repo.write(PIPELINE, pipeline);
        repo.commit("Add a pipeline");
        repo.sb(&["init", "--ci"]);
        let read: Value = serde_saphyr::from_str(&repo.read(PIPELINE)).unwrap();
        assert_eq!(read["include"][0]["local"] == ".gitlab/snowball.yml", included, "{pipeline}");
        assert!(repo.read(".gitlab/snowball.yml").contains("stage: \"test\""));
        repo.sb(&["uninstall"]);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
    }
}
