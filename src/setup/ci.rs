//! The CI jobs that `init --ci` writes for the team to commit.

use std::fs;
use std::path::Path;

use miette::Result;

use super::{Report, block};
use crate::git::{Repo, settings};
use crate::model::Id;
use crate::os::files;
use crate::store::Store;
use crate::text::markdown;

const GITHUB: &str = include_str!("../../manifests/ci/github.yml");
const GITLAB: &str = include_str!("../../manifests/ci/gitlab.yml");

const WORKFLOW: &str = ".github/workflows/snowball.yml";
const PIPELINE: &str = ".gitlab-ci.yml";
/// Where the jobs go in a project that has a pipeline of its own.
const INCLUDED: &str = ".gitlab/snowball.yml";

/// Writes the jobs for the forge that the project uses; for both, if nothing tells which.
pub fn install(store: &Store, report: &mut Report) -> Result<()> {
    let (repo, root) = (&store.git, store.git.work_dir()?);
    let (github, gitlab) = forges(repo, root);
    let has_files = repo.config().flag(&settings::FILES);
    if github || !gitlab {
        let branch =
            repo.refs().default_branch()?.map(|(name, _)| name).or(repo.refs().branch()?);
        let branch = serde_json::Value::from(branch.as_deref().unwrap_or("main")).to_string();
        write(root, WORKFLOW, &jobs(GITHUB, has_files).replace("\"main\"", &branch), report)?;
    }
    if gitlab || !github {
        install_gitlab(root, &jobs(GITLAB, has_files), report)?;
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
    for name in [WORKFLOW, PIPELINE, INCLUDED] {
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

/// Whether the project is on GitHub, and whether on GitLab: by its remote, or else by its files.
fn forges(repo: &Repo, root: &Path) -> (bool, bool) {
    let url = repo
        .remotes()
        .code_remote()
        .and_then(|remote| repo.config().get(&format!("remote.{remote}.url")));
    let url = url.unwrap_or_default().to_lowercase();
    let host =
        url.split_once("://").map_or(&*url, |(_, rest)| rest).split('/').next().unwrap_or_default();
    match (host.contains("github"), host.contains("gitlab")) {
        (false, false) => (root.join(".github").exists(), root.join(PIPELINE).exists()),
        named => named,
    }
}

/// A template, without the check of the decision files where there are none.
fn jobs(template: &str, has_files: bool) -> String {
    let is_check =
        |line: &str| line.contains("finish --check") || line.contains("the decision files");
    template.split_inclusive('\n').filter(|line| has_files || !is_check(line)).collect()
}

fn install_gitlab(root: &Path, jobs: &str, report: &mut Report) -> Result<()> {
    let Some(pipeline) = read(root, PIPELINE)?.filter(|text| !text.starts_with(STAMP)) else {
        return write(root, PIPELINE, jobs, report);
    };
    // The project's stages may lack `test`, and every pipeline has `.post`.
    write(root, INCLUDED, &jobs.replace("stage: test", "stage: .post"), report)?;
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
            report.done(format!(
                "Wrote {name}. Its jobs stop until you set SNOWBALL_SOURCE, there or as a CI variable, \
                 to `--git URL --rev COMMIT` of a copy of git-snowball that you trust. Then commit it."
            ));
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
