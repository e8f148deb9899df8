//! The CI jobs that `init --ci` writes for the team to commit.

mod forge;

use std::fs;
use std::path::Path;

use miette::Result;
use serde::Deserialize;

pub use self::forge::Forge;

use self::forge::{FORGEJO_WORKFLOWS, GITEA_WORKFLOWS, GITHUB_WORKFLOWS, PIPELINE};
use super::{Report, block};
use crate::git::{Repo, settings};
use crate::model::Id;
use crate::os::files;
use crate::store::Store;
use crate::text::markdown;

const GITHUB: &str = include_str!("../../../manifests/ci/github.yml");
const GITLAB: &str = include_str!("../../../manifests/ci/gitlab.yml");
const GITEA: &str = include_str!("../../../manifests/ci/gitea.yml");
const INSTALL: &str = include_str!("../../../manifests/ci/install.sh");

/// The address of this program's own release, which the release workflow gives when it builds.
const RELEASE: Option<&str> = option_env!("SNOWBALL_RELEASE");

/// Where the jobs go in a project that has a pipeline of its own.
const INCLUDED: &str = ".gitlab/snowball.yml";

/// Writes the jobs for the named forge, or else for the one that the project seems to use.
pub fn install(store: &Store, named: Option<Forge>, report: &mut Report) -> Result<()> {
    let repo = &store.git;
    let root = repo.work_dir()?;
    let forges = named.map_or_else(|| Forge::detect(repo, root), |forge| vec![forge]);
    if forges.is_empty() {
        report.note(
            "There are no CI jobs for this forge, so none were written. In a job of your own, run \
             `git snowball review` and `git snowball finish --check`.",
        );
        return Ok(());
    }
    for forge in forges {
        let jobs = jobs(repo, forge)?;
        if forge == Forge::Gitlab {
            install_gitlab(root, &jobs, report)?;
        } else {
            write(root, &workflow_in(forge.workflow_folder(root)), &jobs, report)?;
        }
    }
    if repo
        .remotes()
        .decisions_remote()
        .is_none_or(|remote| Some(remote) != repo.remotes().code_remote())
        && !repo.remotes().names().is_empty()
    {
        report.note("The CI jobs look for decisions on the code's remote, and this clone does not send them there.");
    }
    Ok(())
}

/// Removes the files that no one has edited or committed. Committed ones are the team's.
pub fn uninstall(store: &Store, report: &mut Report) -> Result<()> {
    let Ok(root) = store.git.work_dir() else { return Ok(()) };
    let included = || {
        Ok::<_, miette::Report>(read(root, PIPELINE)?.is_some_and(|text| text.contains(INCLUDED)))
    };
    if read(root, INCLUDED)?.is_some_and(|text| is_unedited(&text))
        && !store.git.config().tracks_under(INCLUDED)
    {
        block::write(&root.join(PIPELINE), "ci", "")?;
    }
    let workflows = [GITHUB_WORKFLOWS, GITEA_WORKFLOWS, FORGEJO_WORKFLOWS].map(workflow_in);
    for name in workflows.iter().map(String::as_str).chain([PIPELINE, INCLUDED]) {
        let Some(text) = read(root, name)?.filter(|text| text.starts_with(STAMP)) else { continue };
        if !is_unedited(&text) {
            report.note(format!("Left {name}, which has been edited."));
        } else if store.git.config().tracks_under(name) {
            report.note(format!(
                "Left {name}, which is committed. `git rm` removes it for everyone."
            ));
        } else if name == INCLUDED && included()? {
            report.note(format!("Left {name}, which {PIPELINE} includes."));
        } else {
            files::remove(&root.join(name))?;
            // Removing a folder fails unless it is empty.
            let folders =
                Path::new(name).ancestors().skip(1).filter(|folder| *folder != Path::new(""));
            folders.for_each(|folder| drop(fs::remove_dir(root.join(folder))));
            report.done(format!("Removed {name}."));
        }
    }
    Ok(())
}

fn workflow_in(folder: &str) -> String {
    format!("{folder}/snowball.yml")
}

/// The forge's template, filled in for this project.
fn jobs(repo: &Repo, forge: Forge) -> Result<String> {
    let template = match forge {
        Forge::Github => GITHUB,
        Forge::Gitlab => GITLAB,
        Forge::Gitea | Forge::Forgejo => GITEA,
    };
    let has_files = repo.config().flag(&settings::FILES);
    let mut text = String::new();
    for line in template.lines() {
        let checks_files = line.contains("finish --check") || line.contains("the decision files");
        if let Some(indent) = line.strip_suffix("INSTALL_GIT_SNOWBALL") {
            text += &textwrap::indent(INSTALL, indent);
        } else if has_files || !checks_files {
            text += &format!("{line}\n");
        }
    }
    if forge == Forge::Forgejo {
        // The label that its runner has by default.
        text = text.replace("runs-on: ubuntu-latest", "runs-on: docker");
    }
    let branch = repo.refs().default_branch()?.map(|(name, _)| name).or(repo.refs().branch()?);
    let branch = quoted(branch.as_deref().unwrap_or("main"));
    Ok(text.replace("@RELEASE@", RELEASE.unwrap_or_default()).replace("\"main\"", &branch))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A stage that the pipeline has. Not `.pre` or `.post`: GitLab runs no pipeline of only those.
fn stage_in(pipeline: &str) -> String {
    #[derive(Deserialize)]
    struct Pipeline {
        #[serde(default)]
        stages: Vec<String>,
    }
    let documents: Vec<Pipeline> = serde_saphyr::from_multiple(pipeline).unwrap_or_default();
    let mut stages: Vec<String> = documents.into_iter().flat_map(|found| found.stages).collect();
    stages.retain(|stage| stage != ".pre" && stage != ".post");
    if stages.is_empty() || stages.iter().any(|stage| stage == "test") {
        return "test".to_owned();
    }
    stages.swap_remove(0)
}

fn install_gitlab(root: &Path, jobs: &str, report: &mut Report) -> Result<()> {
    let Some(pipeline) = read(root, PIPELINE)?.filter(|text| !text.starts_with(STAMP)) else {
        return write(root, PIPELINE, jobs, report);
    };
    let stage = format!("stage: {}", quoted(&stage_in(&pipeline)));
    write(root, INCLUDED, &jobs.replace("stage: test", &stage), report)?;
    let include = format!("include:\n  - local: {INCLUDED}\n");
    // A second `include` key would hide the first, and a header must stay on top.
    let takes_a_block = !pipeline
        .lines()
        .any(|line| ["include", "---", "spec:"].iter().any(|start| line.starts_with(start)));
    if pipeline.contains(INCLUDED) {
        report.fine(format!("{PIPELINE} includes {INCLUDED}."));
    } else if !pipeline.contains("merge_request") {
        // Ours would be the only job in the pipeline that decides whether a request may merge.
        report.note(format!(
            "Turn on merge request pipelines for the jobs in {PIPELINE}, then add `local: {INCLUDED}` under `include:`."
        ));
    } else if takes_a_block {
        block::write(&root.join(PIPELINE), "ci", &include)?;
        report.done(format!("Included {INCLUDED} from {PIPELINE}."));
    } else {
        report.note(format!("Add `local: {INCLUDED}` under `include:` in {PIPELINE}."));
    }
    Ok(())
}

/// Writes a file, unless one is there that a person wrote or edited.
fn write(root: &Path, name: &str, template: &str, report: &mut Report) -> Result<()> {
    let text = stamped(&markdown::normalized(template));
    match read(root, name)? {
        Some(old) if old == text => report.fine(format!("{name} is up to date.")),
        Some(old) if !is_unedited(&old) => {
            report.note(format!(
                "Left {name}, which has been edited. Move it away to get a new one."
            ));
        }
        _ => {
            files::replace(&root.join(name), text.as_bytes())?;
            report.done(match RELEASE {
                Some(release) => format!("Wrote {name}, which installs {release}. Commit it."),
                None => format!(
                    "Wrote {name}. Its jobs stop until you say there where git-snowball comes from: \
                     SNOWBALL_RELEASE for a release, or SNOWBALL_SOURCE for a build. Then commit it."
                ),
            });
        }
    }
    Ok(())
}

fn read(root: &Path, name: &str) -> Result<Option<String>> {
    let bytes = files::read(&root.join(name))?;
    Ok(bytes.map(|bytes| {
        markdown::normalized(&String::from_utf8_lossy(&bytes)).trim_start().to_owned()
    }))
}

const STAMP: &str = "# Written by `git snowball init --ci`";

/// The text under a line that holds its hash, by which any version knows a file as unedited.
fn stamped(text: &str) -> String {
    let hash = Id::of(text.trim().as_bytes()).short();
    format!("{STAMP}, which updates it until it is edited ({hash}).\n{text}")
}

fn is_unedited(text: &str) -> bool {
    text.split_once('\n').is_some_and(|(_, body)| stamped(body) == text)
}
