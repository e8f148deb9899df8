//! Our folder in the user's home, and the lines by which their git config reads our settings there.

use std::env;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use miette::{IntoDiagnostic, Result, miette};
use serde::{Deserialize, Serialize};

use crate::os::files::{self, IoContext};
use crate::setup::block;

const FOLDER: &str = ".git-snowball";
const BLOCK: &str = "global";

/// For the moments at which a repository may gain decisions. Git before 2.54 ignores it.
const JOINING_HOOK: &str = r#"[hook "snowball-join"]
	event = post-checkout
	event = post-merge
	command = "! command -v git-snowball >/dev/null 2>&1 || git-snowball hook git join \"$@\" || :"
"#;

/// Which of the user's files includes ours.
#[derive(Serialize, Deserialize)]
struct Includer {
    path: PathBuf,
    existed: bool,
}

pub struct Home {
    pub path: PathBuf,
    /// All in it is ours.
    pub folder: PathBuf,
}

impl Home {
    pub fn find() -> Result<Self> {
        // Git for Windows too prefers this variable.
        let path = path_in_variable("HOME").or_else(env::home_dir);
        let path = path.ok_or_else(|| miette!(help = "set HOME", "there is no home folder"))?;
        Ok(Self { folder: path.join(FOLDER), path })
    }

    /// When the user was first set up.
    pub fn since(&self) -> Option<SystemTime> {
        self.folder.join("since").metadata().and_then(|file| file.modified()).ok()
    }

    pub fn config_folder(&self) -> PathBuf {
        path_in_variable("XDG_CONFIG_HOME").unwrap_or_else(|| self.path.join(".config"))
    }

    /// The file that `git config --global` writes.
    pub fn git_config(&self) -> PathBuf {
        if let Some(named) = path_in_variable("GIT_CONFIG_GLOBAL") {
            return named;
        }
        let usual = self.path.join(".gitconfig");
        let other = self.config_folder().join("git/config");
        if !usual.exists() && other.exists() { other } else { usual }
    }

    /// Writes our settings and has git read them. Says whether that changed anything.
    pub fn configure_git(&self, has_method: bool) -> Result<bool> {
        let path = self.git_config();
        if path.exists() && !path.is_file() {
            return Err(miette!(
                help = "unset GIT_CONFIG_GLOBAL, or have it name a file",
                "git's global config, {}, is not a file",
                path.display()
            ));
        }
        if self.since().is_none() {
            files::replace(&self.folder.join("since"), b"")?;
        }
        let mut settings = "[snowball]\n\tglobal = true\n".to_owned();
        if !has_method {
            settings += "\tmethod = false\n";
        }
        settings += JOINING_HOOK;
        let settings_file = self.folder.join("config");
        let is_new = files::read_text(&settings_file)?.as_ref() != Some(&settings);
        if is_new {
            // Durably, since git stops at a config file that is cut short.
            files::replace_durably(&settings_file, settings.as_bytes())?;
        }

        if self.includer()?.is_none_or(|includer| includer.path != path) {
            self.release_git()?;
            let includer = Includer { existed: path.exists(), path: path.clone() };
            let bytes = serde_json::to_vec(&includer).into_diagnostic()?;
            files::replace(&self.includer_file(), &bytes)?;
        }
        // Not a plain `[include]`: `git config` would add the user's own includes to that section,
        // and they would go with our block.
        let include = format!("[includeIf \"gitdir:**\"]\n\tpath = ~/{FOLDER}/config\n");
        Ok(block::write(&path, BLOCK, &include)? || is_new)
    }

    /// Takes our lines out of the user's git config, and says whether there were any.
    pub fn release_git(&self) -> Result<bool> {
        let includer = self.includer()?;
        let Includer { path, existed } =
            includer.unwrap_or_else(|| Includer { path: self.git_config(), existed: true });
        let real = path.canonicalize().unwrap_or(path);
        let old = files::read(&real)?.unwrap_or_default();
        let new = block::without(&old, BLOCK);
        if new == old {
            return Ok(false);
        }
        if new.is_empty() && !existed {
            files::remove(&real)?;
        } else {
            files::replace_durably(&real, &new)?;
        }
        Ok(true)
    }

    pub fn remove_folder(&self) -> Result<()> {
        if !self.folder.exists() {
            return Ok(());
        }
        std::fs::remove_dir_all(&self.folder).doing("remove", &self.folder)
    }

    /// The path as people write it, with `~` for their home.
    pub fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(&self.path) {
            Ok(inside) => format!("~/{}", inside.display()),
            Err(_) => path.display().to_string(),
        }
    }

    fn includer(&self) -> Result<Option<Includer>> {
        let bytes = files::read(&self.includer_file())?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    fn includer_file(&self) -> PathBuf {
        self.folder.join("includer.json")
    }
}

pub fn path_in_variable(name: &str) -> Option<PathBuf> {
    // This fails for an empty value, which counts as none.
    std::path::absolute(env::var_os(name)?).ok()
}
