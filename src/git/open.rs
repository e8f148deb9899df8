//! Finding the repository, and reading the same configuration as the git program does.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use miette::Result;

use super::{GitError, paths};
use crate::model::Id;
use crate::os::{files, platform};
use crate::text::one_line;

/// What only the git program knows.
#[derive(Default)]
struct AsGitSays {
    system_config: Option<PathBuf>,
    /// Git accepts the repository though someone else owns it.
    is_trusted: bool,
}

pub(super) fn discover(folder: &Path) -> Result<gix::Repository> {
    let repo = match open(folder, &AsGitSays::default()) {
        Ok(repo) => repo,
        Err(source) => return open_if_git_does(folder, source),
    };
    match other_system_config(Some(repo.common_dir())) {
        None => Ok(repo),
        system_config => open(folder, &AsGitSays { system_config, is_trusted: false })
            .map_err(|source| no_repository(folder, source)),
    }
}

fn open(folder: &Path, known: &AsGitSays) -> Result<gix::Repository, gix::Error> {
    let options = |mut options: gix::open::Options, _| {
        if let Some(path) = &known.system_config {
            options = options.system_config_path(path);
        }
        if known.is_trusted {
            options = options.with_enforced_trust(gix::sec::Trust::Full);
        }
        options.bail_if_untrusted(true).lossy_config(true).cli_overrides(command_line_config())
    };
    let upwards =
        gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() };
    gix::ThreadSafeRepository::discover_with_environment_overrides_opts(folder, upwards, options)
        .map(|repo| repo.to_thread_local())
}

/// Git takes `safe.directory` from places where gix does not, such as `git -c`.
fn open_if_git_does(folder: &Path, source: gix::Error) -> Result<gix::Repository> {
    let could_be_one = env::var_os("GIT_DIR").is_some()
        || paths::absolute(folder)
            .ancestors()
            .any(|folder| folder.join(".git").exists() || folder.join("HEAD").is_file());
    if !could_be_one {
        return Err(no_repository(folder, source));
    }
    let mut git = Command::new("git");
    git.args(["rev-parse", "--git-dir"]).current_dir(folder).env("LC_ALL", "C");
    let Ok(output) = git.output() else { return Err(no_repository(folder, source)) };
    if output.status.success() {
        let known = AsGitSays { system_config: other_system_config(None), is_trusted: true };
        return open(folder, &known).map_err(|source| no_repository(folder, source));
    }
    let said = one_line(&String::from_utf8_lossy(&output.stderr));
    if said.contains("safe.directory") {
        return Err(GitError::Untrusted(said).into());
    }
    Err(no_repository(folder, source))
}

fn no_repository(folder: &Path, source: gix::Error) -> miette::Report {
    GitError::NoRepository { folder: paths::absolute(folder), source }.into()
}

/// The settings given as `git -c key=value`, which git hands down as quoted words and gix does not read.
fn command_line_config() -> Vec<String> {
    let words = env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default();
    // `-c key` alone means true, and is written `'key'=`; an empty value is `'key'=''`.
    let words = format!("{words} ").replace("'= ", "'=true ");
    shlex::split(&words).unwrap_or_default()
}

/// Git's system file, where that makes a difference. On Unix gix reads /etc/gitconfig, but a git
/// from Homebrew, conda or source has its own.
fn other_system_config(common_dir: Option<&Path>) -> Option<PathBuf> {
    let is_turned_off = env::var_os("GIT_CONFIG_NOSYSTEM")
        .is_some_and(|value| gix::config::Boolean::try_from(value).is_ok_and(|value| value.0));
    if cfg!(windows) || is_turned_off || env::var_os("GIT_CONFIG_SYSTEM").is_some() {
        return None;
    }
    let path = match common_dir {
        Some(common_dir) => remembered_system_config(common_dir)?,
        None => ask_for_system_config()?,
    };
    let usual = Path::new("/etc/gitconfig");
    (path != usual && (path.exists() || usual.exists())).then_some(path)
}

/// Each git program is asked once, since a hook has no time to start another process.
fn remembered_system_config(common_dir: &Path) -> Option<PathBuf> {
    let program = platform::find_program("git")?;
    let changed = program.metadata().and_then(|file| file.modified()).ok()?;
    let key = Id::of(format!("{program:?} {changed:?}").as_bytes()).short();
    let cache = common_dir.join("snowball/cache");
    let memo = cache.join(format!("system-config-{key}"));
    let text = std::fs::read_to_string(&memo).unwrap_or_default();
    if let Some(path) = text.strip_prefix(&key) {
        return Some(path.into());
    }
    let path = ask_for_system_config()?;
    if cache.is_dir() {
        let _ = files::replace(&memo, format!("{key}{}", path.display()).as_bytes());
    }
    Some(path)
}

fn ask_for_system_config() -> Option<PathBuf> {
    // `git var` has this from 2.42. An older git only tells an editor.
    let questions = [&["var", "GIT_CONFIG_SYSTEM"][..], &["config", "--system", "--edit"]];
    questions.into_iter().find_map(|args| {
        let output = Command::new("git").args(args).env("GIT_EDITOR", "echo").output().ok()?;
        let path = String::from_utf8(output.stdout).ok()?;
        output.status.success().then(|| path.trim_end_matches('\n').into())
    })
}
