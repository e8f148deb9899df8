//! A second way to the same hooks, which git is sent along while one of them is being removed.
//!
//! Git sees that a hook's file is there and then starts it, and fails its command if the file has
//! gone in between. Looking for running commands first is not enough, since one may start just
//! after the look. But a command reads `core.hooksPath` once, as it starts. So new commands are
//! pointed at a folder that keeps its files, and only those that were already running matter.

use std::path::{Path, PathBuf};

use miette::Result;

use super::config::{DETOUR_FOLDER, DETOUR_SWITCH};
use super::{REFERENCE_TRANSACTION, config, script};
use crate::git::Repo;
use crate::os::{files, platform};

const HOOKS_PATH: &str = "path.config";

fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join(DETOUR_FOLDER)
}

/// The folder whose hooks git runs, whether or not it gets there by the detour.
pub fn active_folder(repo: &Repo) -> PathBuf {
    let named = repo.config().hooks_folder();
    if !named.ends_with(DETOUR_FOLDER) {
        named
    } else if config::is_redirected(repo) {
        config::folder(repo)
    } else {
        repo.config().hooks_folder_at(None)
    }
}

/// Until [`end`], git commands that start do not look in `active`, a folder in the git folder.
pub fn begin(repo: &Repo, active: &Path) -> Result<()> {
    let folder = folder(repo);
    let hand_over =
        script::handing_over_to(&active.file_name().unwrap_or_default().to_string_lossy());
    for hook in files::list(active)? {
        let name = hook.file_name().unwrap_or_default().to_string_lossy();
        let name = name.trim_end_matches(".exe");
        if !name.contains('.') && name != REFERENCE_TRANSACTION && platform::is_executable(&hook) {
            script::put(&folder.join(name), &hand_over)?;
        }
    }
    // A push that starts meanwhile must be heard, and can have no hook added for it.
    script::put(&folder.join(REFERENCE_TRANSACTION), &script::always_listening())?;
    config::put(&folder.join(HOOKS_PATH), &config::pointing_at(&folder)?)?;
    files::replace_durably(
        &folder.join(DETOUR_SWITCH),
        config::if_still_here(repo, HOOKS_PATH)?.as_bytes(),
    )
}

/// Also ends a detour that a killed process began. Its hook that is always there sees to that.
pub fn end(repo: &Repo) -> Result<()> {
    let switch = folder(repo).join(DETOUR_SWITCH);
    if files::read(&switch)?.is_some_and(|text| !text.is_empty()) {
        files::replace(&switch, b"")?;
    }
    Ok(())
}
