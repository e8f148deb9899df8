//! Hook files: our lines in a script of our own, or at the top of someone else's.

use std::path::Path;

use miette::Result;

use crate::os::{files, platform};
use crate::setup::block;

const NOTIFY: &str = include_str!("../../../git-hooks/notify.sh");
const POST_REWRITE: &str = include_str!("../../../git-hooks/post-rewrite.sh");
const PRE_PUSH: &str = include_str!("../../../git-hooks/pre-push.sh");
const PRE_PUSH_IN_CONFIG: &str = include_str!("../../../git-hooks/pre-push-config.sh");
const TRANSACTION: &str = include_str!("../../../git-hooks/reference-transaction.sh");
const LISTEN: &str = include_str!("../../../git-hooks/listen.sh");
const FORWARD: &str = include_str!("../../../git-hooks/forward.sh");
const DETOUR: &str = include_str!("../../../git-hooks/detour.sh");
const LFS: &str = include_str!("../../../git-hooks/lfs.sh");

/// All that a file of our own holds outside its blocks.
const OUR_FILE: &[u8] = b"#!/bin/sh\n# Made by `git snowball init`. Lines added below are kept.\n";

/// What a hook file is to do for us.
#[derive(Clone, Copy, Default)]
pub struct Duties {
    /// Call git-snowball.
    pub call: bool,
    /// Stand in for the hook of the same name in another folder.
    pub forward: bool,
}

/// The one shell line that calls us, and that no failure of ours makes fail.
pub fn one_line_call(hook: &str) -> String {
    format!("{}{}", finding_us("; "), call(hook))
}

/// A shell command, with its `end`, that finds us where we are now if the PATH does not lead to us.
/// An editor or a graphical client that was not started from a shell has only the system's PATH.
fn finding_us(end: &str) -> String {
    let program = platform::find_program("git-snowball").filter(|program| program.is_absolute());
    let folder = program.as_deref().and_then(|program| program.parent()?.to_str());
    // Such a folder cannot be put in a PATH, or in one line.
    let folder = folder.filter(|folder| !folder.contains([':', '\n', '\r']));
    match folder.and_then(|folder| shlex::try_quote(folder).ok()) {
        Some(folder) => {
            format!("command -v git-snowball >/dev/null 2>&1 || PATH=$PATH:{folder}{end}")
        }
        None => String::new(),
    }
}

fn call(hook: &str) -> String {
    match hook {
        "pre-push" => PRE_PUSH_IN_CONFIG.to_owned(),
        "reference-transaction" => {
            format!("[ \"$1\" != committed ] || {}", NOTIFY.replace("@HOOK@", hook))
        }
        _ => NOTIFY.replace("@HOOK@", hook),
    }
}

/// Brings a file's blocks in line with its duties, and says whether that changed the file.
pub fn write(path: &Path, duties: Duties) -> Result<bool> {
    if path.is_symlink() || path.is_dir() {
        return Ok(false);
    }
    let hook = path.file_name().unwrap_or_default().to_string_lossy();
    let old = files::read(path)?.unwrap_or_else(|| OUR_FILE.to_vec());
    let mut new = without_blocks(&old);
    let made_by_us = new.starts_with(OUR_FILE);
    // Each block goes above those before it.
    if duties.call
        && made_by_us
        && hook == "pre-push"
        && memchr::memmem::find(&new, b"lfs").is_none()
    {
        new = block::with(&new, "lfs", LFS);
    }
    if duties.forward && made_by_us {
        new = block::with(&new, "forward", &FORWARD.replace("@HOOK@", &hook));
    }
    if duties.call && is_shell(&new) {
        let body = match &*hook {
            "pre-push" => PRE_PUSH.to_owned(),
            "post-rewrite" => POST_REWRITE.to_owned(),
            "reference-transaction" => TRANSACTION.to_owned(),
            _ => call(&hook),
        };
        new = block::with(&new, "hook", &(finding_us("\n") + &body));
    }
    if new == OUR_FILE {
        files::remove(path)?;
        return Ok(new != old);
    }
    let must_run = made_by_us && (duties.call || duties.forward);
    if new == old && (!must_run || platform::is_executable(path)) {
        return Ok(false);
    }
    if must_run { files::replace_program(path, &new) } else { files::replace(path, &new) }?;
    Ok(true)
}

/// Adds or removes the lines that listen to one push, and leaves all else in the file.
pub fn set_listening(path: &Path, is_on: bool) -> Result<()> {
    let old = files::read(path)?.unwrap_or_else(|| OUR_FILE.to_vec());
    let new = if is_on {
        block::with(&old, "push", &format!("{LISTEN}{}{TRANSACTION}", finding_us("\n")))
    } else {
        block::without(&old, "push")
    };
    if new == old { Ok(()) } else { files::replace_program(path, &new) }
}

/// A whole script that hands over to the hook of its name in a folder of the git folder.
pub fn handing_over_to(folder: &str) -> String {
    format!("#!/bin/sh\n{}", DETOUR.replace("@FOLDER@", folder))
}

/// A whole `reference-transaction` script that calls us.
pub fn always_listening() -> String {
    format!("#!/bin/sh\n{}{TRANSACTION}", finding_us("\n"))
}

/// Writes a whole script, unless it is there already.
pub fn put(path: &Path, text: &str) -> Result<()> {
    if platform::is_executable(path) && files::read(path)?.as_deref() == Some(text.as_bytes()) {
        return Ok(());
    }
    files::replace_program(path, text.as_bytes())
}

/// Whether the file holds the lines that listen to a push, and nothing else.
pub fn only_listens(path: &Path) -> bool {
    std::fs::read(path).is_ok_and(|text| block::without(&text, "push") == OUR_FILE)
}

/// Whether our lines can go at this path without changing what is there, or where it leads.
pub fn has_room(path: &Path) -> bool {
    let script = |text: Vec<u8>| is_shell(&text) && platform::is_executable(path);
    !path.is_symlink()
        && (!path.exists() || !is_anyone_elses(path) || std::fs::read(path).is_ok_and(script))
}

/// Whether git would run the file, and the file would call us.
pub fn calls_us(path: &Path) -> bool {
    runs_block(path, "hook")
}

/// Whether git would run the file, and the file would hand over to the user's hook.
pub fn forwards(path: &Path) -> bool {
    runs_block(path, "forward")
}

fn runs_block(path: &Path, name: &str) -> bool {
    platform::is_executable(path)
        && std::fs::read(path).is_ok_and(|text| block::contains(&text, name))
}

/// Whether there is a file that holds more than our own lines.
pub fn is_anyone_elses(path: &Path) -> bool {
    path.exists() && !std::fs::read(path).is_ok_and(|text| without_blocks(&text) == OUR_FILE)
}

fn without_blocks(text: &[u8]) -> Vec<u8> {
    ["hook", "forward", "lfs", "push"]
        .iter()
        .fold(text.to_vec(), |text, name| block::without(&text, name))
}

fn is_shell(text: &[u8]) -> bool {
    let line =
        text.strip_prefix(b"#!").and_then(|rest| Some(&rest[..memchr::memchr(b'\n', rest)?]));
    let line = String::from_utf8_lossy(line.unwrap_or_default());
    let mut programs = line.split([' ', '\t']).filter_map(|word| word.rsplit('/').next());
    programs
        .find(|name| !matches!(*name, "" | "env"))
        .is_some_and(|name| matches!(name, "sh" | "bash" | "dash"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scripts_of_a_known_shell_take_our_lines() {
        for yes in ["#!/bin/sh\n", "#! /usr/bin/env bash\nx", "#!/bin/dash -eu\n"] {
            assert!(is_shell(yes.as_bytes()), "{yes}");
        }
        for no in [
            "",
            "exit 1\n",
            "#!/bin/sh",
            "#!/bin/sh\r\n",
            "#!/usr/bin/fish\n",
            "#!/usr/bin/env python3\n",
        ] {
            assert!(!is_shell(no.as_bytes()), "{no}");
        }
    }
}
