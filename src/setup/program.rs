//! This program as git finds it, and the manual pages beside it.

use std::env;
use std::path::{Path, PathBuf};

use super::Report;
use crate::os::platform;

/// The git-snowball that hooks will run.
fn on_path() -> Option<PathBuf> {
    platform::find_program("git-snowball")
}

pub fn check(report: &mut Report) {
    if on_path().is_none() {
        let own = env::current_exe().unwrap_or_default();
        let folder = own.parent().unwrap_or(Path::new("its folder"));
        report.problem(
            "git-snowball is not on PATH, so the hooks do nothing.",
            format!("add {} to PATH", folder.display()),
        );
    }
}

/// Where `man` looks for our pages, if `cargo install` put us on PATH: it installs only programs.
pub fn cargo_manual_folder() -> Option<PathBuf> {
    let program = on_path()?;
    let root = program.parent()?.parent()?;
    root.join(".crates.toml").is_file().then(|| root.join("share/man/man1"))
}
