//! Getting git to call us, beside whatever hooks are there. `docs/git-hooks.md` has the cases.

mod config;
mod detour;
pub mod listener;
mod script;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use miette::{Result, bail};

use self::script::Duties;
use super::Report;
use crate::git::{Repo, settings};
use crate::os::{files, platform};

/// The hooks that every repository needs.
const CORE: [&str; 5] = ["post-commit", "post-rewrite", "post-merge", "post-applypatch", PRE_PUSH];
const PRE_PUSH: &str = "pre-push";
const REFERENCE_TRANSACTION: &str = "reference-transaction";
const FIRST_GIT_WITH_CONFIG_HOOKS: (u32, u32) = (2, 54);

/// The hooks that our folder forwards even before the user has them.
const ALWAYS_FORWARDED: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit \
    pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge \
    pre-push pre-receive update post-receive post-update pre-auto-gc post-rewrite sendemail-validate \
    p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit";
/// These run very often, or change what git does just by being there.
const FORWARDED_IF_PRESENT: [&str; 4] =
    ["reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"];

/// Hooks of ours that git no longer runs.
#[derive(Debug)]
pub struct Displaced(Vec<&'static str>);

impl fmt::Display for Displaced {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "git no longer calls git-snowball on {}", self.0.join(", "))
    }
}

/// The hooks that recording and sharing need here.
pub fn core(repo: &Repo) -> Vec<&'static str> {
    let mut hooks = CORE.to_vec();
    // `jj git push` runs this hook and no other. jj commits and rebases without git, so those
    // do not pay for it.
    if repo.common_dir().with_file_name(".jj").is_dir() {
        hooks.push(REFERENCE_TRANSACTION);
    }
    hooks
}

/// The hooks that `init` wired up and something has since removed. Reads a few small files.
pub fn displaced(repo: &Repo) -> Option<Displaced> {
    let missing = if is_managed(repo) { missing(repo, &core(repo)) } else { Vec::new() };
    (!missing.is_empty()).then_some(Displaced(missing))
}

/// Wires up just these hooks.
pub fn install(repo: &Repo, hooks: &[&str], report: &mut Report) -> Result<()> {
    let may_use_config =
        match repo.config().setting(&settings::HOOKS).unwrap_or_default().to_lowercase().as_str() {
            "auto" => repo.config().git_version()? >= FIRST_GIT_WITH_CONFIG_HOOKS,
            "files" => false,
            "none" => {
                report.note("Git hooks are left to you, as snowball.hooks is `none`.");
                return uninstall(repo, report);
            }
            other => {
                bail!(help = "set it to `auto`, `files` or `none`", "snowball.hooks is {other:?}")
            }
        };
    let usual = repo.config().hooks_folder_at(None);
    let theirs = their_folder(repo);
    // Git runs config hooks before the hook file, too early to hear its veto.
    let has_veto = script::is_anyone_elses(&theirs.join(PRE_PUSH));
    let (declared, in_files): (Vec<&str>, Vec<&str>) =
        hooks.iter().partition(|&&hook| may_use_config && !(hook == PRE_PUSH && has_veto));
    let has_room =
        |hook: &str| theirs == usual && !usual.is_symlink() && script::has_room(&usual.join(hook));
    // A push adds a hook for a moment, which has to be a file.
    let redirect = !in_files.iter().all(|hook| has_room(hook)) || !has_room(REFERENCE_TRANSACTION);

    let changed = arrange(repo, &declared, &in_files, redirect.then_some(&theirs))?;
    let top = repo.work_dir().unwrap_or(repo.git_dir());
    let theirs = theirs.strip_prefix(top).unwrap_or(&theirs).display();
    let place = match (redirect, in_files.is_empty()) {
        (true, _) => format!("ahead of {theirs}, whose hooks still run"),
        (false, true) => "in git's config".to_owned(),
        (false, false) if declared.is_empty() => format!("in {theirs}"),
        (false, false) => format!("in git's config and {theirs}"),
    };
    if changed {
        report.done(format!("Installed the git hooks {place}."));
    } else {
        report.fine(format!("The git hooks are {place}."));
    }
    Ok(())
}

pub fn uninstall(repo: &Repo, report: &mut Report) -> Result<()> {
    if arrange(repo, &[], &[], None)? {
        report.done("Removed the git hooks.");
    }
    let ours = config::folder(repo);
    if ours.exists() {
        report.note(format!(
            "{} holds someone else's files, which git no longer runs.",
            ours.display()
        ));
    }
    Ok(())
}

/// Reports what is wrong with the hooks, and says whether all is well.
pub fn check(repo: &Repo, hooks: &[&'static str], report: &mut Report) -> bool {
    if is_left_to_user(repo) {
        return true;
    }
    let before = report.findings.len();
    let (active, ours) = (detour::active_folder(repo), config::folder(repo));
    let missing = missing(repo, hooks).join(", ");
    if !missing.is_empty() {
        let overridden = config::is_redirected(repo)
            && repo.config().hooks_paths().contains(&ours)
            && active != ours;
        let next = if overridden {
            "core.hooksPath is set after ours is read; move it to the first [core] section of the repository's config"
        } else {
            Report::FIX
        };
        report.problem(format!("Git does not call git-snowball on {missing}."), next);
    }
    if let Some(key) = hooks.iter().find_map(|hook| switched_off(repo, hook)) {
        report.problem(format!("{key} is false, so git does not call git-snowball."), "unset it");
    }
    if hooks.iter().any(|hook| is_declared(repo, hook))
        && repo.config().git_version().is_ok_and(|found| found < FIRST_GIT_WITH_CONFIG_HOOKS)
    {
        report.problem(
            "The hooks are declared in config, which this older git ignores.",
            Report::FIX,
        );
    }
    if active == ours {
        let theirs = their_folder(repo);
        for hook in
            forwarded(&theirs).into_iter().filter(|hook| !script::forwards(&ours.join(hook)))
        {
            let next = if script::is_anyone_elses(&ours.join(hook)) {
                format!(
                    "move {} to {}, then {}",
                    ours.join(hook).display(),
                    theirs.display(),
                    Report::FIX
                )
            } else {
                Report::FIX.to_owned()
            };
            report.problem(format!("A {hook} hook of your own would not run."), next);
        }
    }
    report.findings.len() == before
}

fn is_declared(repo: &Repo, hook: &str) -> bool {
    repo.config().get(&format!("hook.{}.command", config::name(hook))).is_some()
}

/// The key, if any, by which the user has told git to skip a hook that we declared.
fn switched_off(repo: &Repo, hook: &str) -> Option<String> {
    if !is_declared(repo, hook) {
        return None;
    }
    let keys = [hook.to_owned(), config::name(hook)].map(|name| format!("hook.{name}.enabled"));
    keys.into_iter().find(|key| repo.config().boolean(key) == Some(false))
}

fn is_left_to_user(repo: &Repo) -> bool {
    repo.config().setting(&settings::HOOKS).is_some_and(|way| way.eq_ignore_ascii_case("none"))
}

fn is_managed(repo: &Repo) -> bool {
    repo.config().flag(&settings::INSTALLED) && !is_left_to_user(repo)
}

fn missing(repo: &Repo, hooks: &[&'static str]) -> Vec<&'static str> {
    let folder = detour::active_folder(repo);
    let runs = |hook: &str| {
        let file = folder.join(hook);
        script::calls_us(&file)
            || is_declared(repo, hook) && !(hook == PRE_PUSH && platform::is_executable(&file))
    };
    hooks.iter().copied().filter(|hook| !runs(hook)).collect()
}

/// The folder whose hooks git would run without us.
fn their_folder(repo: &Repo) -> PathBuf {
    repo.config().hooks_folder_at(
        repo.config().hooks_paths().into_iter().rfind(|path| !path.ends_with(config::FOLDER)),
    )
}

fn forwarded(theirs: &Path) -> Vec<&'static str> {
    let present = FORWARDED_IF_PRESENT.into_iter().filter(|hook| {
        let file = theirs.join(hook);
        platform::is_executable(&file) && script::is_anyone_elses(&file)
    });
    ALWAYS_FORWARDED.split(' ').chain(present).collect()
}

/// Puts our hooks where they are wanted and nowhere else, and says whether anything changed.
fn arrange(
    repo: &Repo,
    declared: &[&str],
    in_files: &[&str],
    forward_to: Option<&PathBuf>,
) -> Result<bool> {
    let (usual, ours) = (repo.config().hooks_folder_at(None), config::folder(repo));
    // Git is only ever pointed at a complete folder, so that no hook of the user's is skipped.
    let changed = match forward_to {
        Some(theirs) => {
            write_folder(&ours, in_files, &forwarded(theirs))?
                | config::write(repo, declared, true)?
                | write_folder(&usual, &[], &[])?
        }
        None if declared.is_empty() && in_files.is_empty() => {
            write_folder(&usual, &[], &[])? | config::remove(repo)? | write_folder(&ours, &[], &[])?
        }
        None => {
            write_folder(&usual, in_files, &[])?
                | config::write(repo, declared, false)?
                | write_folder(&ours, &[], &[])?
        }
    };
    // This fails, as it should, unless the folder is empty.
    let _ = std::fs::remove_dir(&ours);
    Ok(changed)
}

/// Also clears our lines from copies that hook managers set aside, such as `pre-push.legacy`.
fn write_folder(folder: &Path, call: &[&str], forward: &[&str]) -> Result<bool> {
    let mut paths = BTreeSet::from_iter(files::list(folder)?);
    paths.extend(call.iter().chain(forward).map(|hook| folder.join(hook)));
    paths.iter().try_fold(false, |changed, path| {
        let among = |hooks: &[&str]| hooks.iter().any(|hook| path.ends_with(hook));
        Ok(script::write(path, Duties { call: among(call), forward: among(forward) })? | changed)
    })
}
