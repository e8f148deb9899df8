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
        let command = quoted(script::call(hook).trim_end());
        format!("[hook \"{}\"]\n\tevent = {hook}\n\tcommand = {command}\n", name(hook))
    };
    let mut text: String = hooks.iter().map(declare).collect();
    let mut redirection = String::new();
    if redirect {
        // The path must be absolute to serve every worktree. In a repository that was moved or
        // copied, these conditions fail and git goes back to the user's hooks.
        let pattern = escaped(&as_text(repo.common_dir())?, &['\\', '*', '?', '[']);
        for end in ["", "/worktrees/*"] {
            text += &format!(
                "[includeIf {}]\n\tpath = redirect\n",
                quoted(&format!("gitdir:{pattern}{end}"))
            );
        }
        redirection = format!("[core]\n\thooksPath = {}\n", quoted(&as_text(&folder)?));
    }
    let changed =
        put(&folder.join("redirect"), &redirection)? | put(&folder.join("config"), &text)?;
    let included = repo.config().all("include.path").iter().any(|path| path == INCLUDE);
    match (included, text.is_empty()) {
        (false, false) => repo.config().add("include.path", INCLUDE).map(|()| true),
        (true, true) => repo.config().unset("include.path", Some(INCLUDE)),
        _ => Ok(changed),
    }
}

fn put(path: &Path, text: &str) -> Result<bool> {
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
