//! Writes a site into a folder that may hold other people's files too.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use maud::{Markup, html};
use miette::{Diagnostic, Result};
use thiserror::Error;

use crate::model::Id;
use crate::os::files;

/// In the head of every page of ours.
pub fn generator() -> Markup {
    html! { meta name="generator" content="git-snowball"; }
}

const SOURCES: &str = "snowball-sources";

#[derive(Debug, Error, Diagnostic)]
pub enum SiteError {
    #[error("{} exists, and git snowball did not write it", .0.display())]
    #[diagnostic(help("give a new or an empty folder, or move that file away"))]
    Foreign(PathBuf),
}

/// Holds `index.html`, and a script for each file's text, named by its contents.
pub struct SiteFolder {
    root: PathBuf,
}

impl SiteFolder {
    /// Refuses, before anything is written, a folder in which the site would replace something.
    pub fn claim(root: &Path) -> Result<Self> {
        let folder = Self { root: root.to_owned() };
        let is_ours = |page: Vec<u8>| {
            memchr::memmem::find(&page[..page.len().min(1024)], generator().0.as_bytes()).is_some()
        };
        if let Ok(found) = fs::symlink_metadata(folder.index())
            && !(found.is_file() && files::read(&folder.index())?.is_some_and(is_ours))
        {
            return Err(SiteError::Foreign(folder.index()).into());
        }
        let sources = root.join(SOURCES);
        if fs::symlink_metadata(&sources).is_ok_and(|found| !found.is_dir()) {
            return Err(SiteError::Foreign(sources).into());
        }
        Ok(folder)
    }

    pub fn index(&self) -> PathBuf {
        self.root.join("index.html")
    }

    /// Stores a script, and returns its address from the page.
    pub fn add_source(&self, script: &str) -> Result<String> {
        let address = format!("{SOURCES}/{}.js", Id::of(script.as_bytes()));
        let path = self.root.join(&address);
        if !path.exists() {
            files::replace(&path, script.as_bytes())?;
        }
        Ok(address)
    }

    /// Switches to the new page in one step, then removes the sources that only old ones used.
    pub fn finish<'a>(&self, page: &str, sources: impl Iterator<Item = &'a str>) -> Result<()> {
        files::replace(&self.index(), page.as_bytes())?;
        let used: HashSet<_> = sources.map(|address| self.root.join(address)).collect();
        for path in files::list(&self.root.join(SOURCES))? {
            // Only a script of ours is named by its own hash.
            if !used.contains(&path)
                && let Ok(script) = fs::read(&path)
                && path.ends_with(format!("{}.js", Id::of(&script)))
            {
                files::remove(&path)?;
            }
        }
        Ok(())
    }
}
