//! Our own config file, which the repository's config includes.
//!
//! It declares hooks, and it can point `core.hooksPath` at our folder. Being read last, that
//! outlasts tools that set the key on every install, and the user's value is never overwritten.

use std::path::{Path, PathBuf};

use miette::{Result, miette};

use super::script;
use crate::git::Repo;
use crate::os::files;

/// Beside `hooks`, so that paths relative to a hook lead to the same places. `forward.sh` knows it.
pub const FOLDER: &str = "snowball-hooks";
const INCLUDE: &str = "snowball-hooks/config";
const REDIRECT: &str = "redirect";
/// It ends as [`FOLDER`] does, by which `forward.sh` knows it for none of the user's.
pub const DETOUR_FOLDER: &str = "snowball/snowball-hooks";
/// The config file there that turns the detour on. It is emptied and never removed, because git
/// also fails on an included file that goes as it is about to be read.
pub const DETOUR_SWITCH: &str = "switch.config";

pub fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join(FOLDER)
}

/// The name under which config declares our hook for an event.
pub fn name(hook: &str) -> String {
    format!("snowball-{hook}")
}

/// Declares just these hooks, redirects git to our folder or not, and says whether that was a change.
pub fn write(repo: &Repo, hooks: &[&str], redirect: bool) -> Result<bool> {
    let folder = folder(repo);
    let declare = |hook: &&str| {
        let command = quoted(script::one_line_call(hook).trim_end());
        format!("[hook \"{}\"]\n\tevent = {hook}\n\tcommand = {command}\n", name(hook))
    };
    let mut text: String = hooks.iter().map(declare).collect();
    let mut redirection = String::new();
    if redirect {
        text += &if_still_here(repo, REDIRECT)?;
        redirection = pointing_at(&folder)?;
    }
    text += &detour_inclusion();
    let changed = put(&folder.join(REDIRECT), &redirection)? | put(&folder.join("config"), &text)?;
    Ok(include(repo)? || changed)
}

/// Takes all of ours out of the config, and says whether there was any.
pub fn remove(repo: &Repo) -> Result<bool> {
    let folder = folder(repo);
    let was_included = repo.config().unset("include.path", Some(INCLUDE))?;
    Ok(was_included | put(&folder.join("config"), "")? | put(&folder.join(REDIRECT), "")?)
}

/// Does for the detour what [`write`] does, in a clone that version 0.1.0 set up.
pub fn allow_detour(repo: &Repo) -> Result<()> {
    let path = folder(repo).join("config");
    let text = files::read_text(&path)?.unwrap_or_default();
    if !text.contains(&detour_inclusion()) {
        put(&path, &(text + &detour_inclusion()))?;
    }
    include(repo).map(drop)
}

fn detour_inclusion() -> String {
    format!("[include]\n\tpath = ../{DETOUR_FOLDER}/{DETOUR_SWITCH}\n")
}

fn include(repo: &Repo) -> Result<bool> {
    if repo.config().all("include.path").iter().any(|path| path == INCLUDE) {
        return Ok(false);
    }
    repo.config().add("include.path", INCLUDE).map(|()| true)
}

pub fn is_redirected(repo: &Repo) -> bool {
    folder(repo).join(REDIRECT).exists()
}

/// Config that has git run the hooks of a folder. Its path must be absolute to serve every worktree.
pub fn pointing_at(folder: &Path) -> Result<String> {
    Ok(format!("[core]\n\thooksPath = {}\n", quoted(&as_text(folder)?)))
}

/// Config that includes a file, unless the repository has been moved or copied. Absolute paths are
/// wrong then, and git goes back to the user's hooks.
pub fn if_still_here(repo: &Repo, file: &str) -> Result<String> {
    let pattern = escaped(&as_text(repo.common_dir())?, &['\\', '*', '?', '[']);
    let mut text = String::new();
    for end in ["", "/worktrees/*"] {
        let condition = quoted(&format!("gitdir:{pattern}{end}"));
        text += &format!("[includeIf {condition}]\n\tpath = {file}\n");
    }
    Ok(text)
}

/// Writes a config file, or removes it if there is no text, and says whether that was a change.
pub fn put(path: &Path, text: &str) -> Result<bool> {
    if files::read(path)?.unwrap_or_default() == text.as_bytes() {
        return Ok(false);
    }
    // Durably, since git stops at a config file that is cut short.
    if text.is_empty() {
        files::remove(path)
    } else {
        files::replace_durably(path, text.as_bytes())
    }?;
    Ok(true)
}

fn as_text(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r'])).ok_or_else(|| {
        miette!(help = "move the repository to a plainer path", "git's config cannot name {path:?}")
    })?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text, &['\\', '"']))
}

fn escaped(text: &str, special: &[char]) -> String {
    text.chars().flat_map(|c| special.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}
