//! Changing the repository's own config, and asking how git is set up.

use std::path::PathBuf;

use miette::Result;

use super::Config;

impl Config<'_> {
    /// A config value, as it was when the repository was opened.
    pub fn get(&self, key: &str) -> Option<String> {
        self.repo.gix.config_snapshot().string(key).map(|value| value.to_string())
    }

    pub fn boolean(&self, key: &str) -> Option<bool> {
        self.repo.gix.config_snapshot().boolean(key)
    }

    /// Every value of a key that may repeat.
    pub fn all(&self, key: &str) -> Vec<String> {
        let values = self.repo.gix.config_snapshot().plumbing().strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    /// The name that git would put on a commit.
    pub fn user_name(&self) -> Option<String> {
        self.identity("author", "name")
    }

    /// The `name` or `email` of the `author` or `committer`, in the order of git-commit(1).
    /// gix would also list the system's time zones, which was a tenth of a commit's hook.
    pub(super) fn identity(&self, role: &str, field: &str) -> Option<String> {
        let variable = |name: &str| std::env::var(name).ok();
        let given = [
            variable(&format!("GIT_{role}_{field}").to_uppercase()),
            self.get(&format!("{role}.{field}")),
            self.get(&format!("user.{field}")),
            variable("EMAIL").filter(|_| field == "email"),
        ];
        // A commit's header cannot hold these, so git drops them too.
        let cleaned = given.into_iter().flatten().map(|text| text.replace(['<', '>', '\n'], ""));
        cleaned.map(|text| text.trim().to_owned()).find(|text| !text.is_empty())
    }

    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        self.repo.run(&["config", "--local", "--replace-all", "--", key, value]).map(drop)
    }

    /// Gives a key that may repeat one more value.
    pub fn add(&self, key: &str, value: &str) -> Result<()> {
        self.repo.run(&["config", "--local", "--add", "--", key, value]).map(drop)
    }

    /// Removes one value of a key, or all of them, and says whether there was any.
    pub fn unset(&self, key: &str, value: Option<&str>) -> Result<bool> {
        let fixed = value.map(|_| "--fixed-value");
        let args = |action| {
            let args = ["config", "--local", action].into_iter().chain(fixed);
            args.chain(["--", key]).chain(value).collect::<Vec<_>>()
        };
        if self.repo.ask(&args("--get-all")).is_none() {
            return Ok(false);
        }
        self.repo.run(&args("--unset-all")).map(|_| true)
    }

    /// The folder whose hooks git runs.
    pub fn hooks_folder(&self) -> PathBuf {
        let named = self.repo.gix.config_snapshot().trusted_path("core.hooksPath").ok().flatten();
        self.hooks_folder_at(named)
    }

    /// Every `core.hooksPath` that is set, with the one that counts last.
    pub fn hooks_paths(&self) -> Vec<PathBuf> {
        let listed = self.repo.ask(&["config", "--type=path", "--get-all", "core.hooksPath"]);
        listed.unwrap_or_default().lines().map(PathBuf::from).collect()
    }

    /// The folder that a value of `core.hooksPath` stands for.
    pub fn hooks_folder_at(&self, value: Option<PathBuf>) -> PathBuf {
        let top = self.repo.work_dir.as_ref().unwrap_or(&self.repo.git_dir);
        value.map_or_else(|| self.repo.common_dir.join("hooks"), |path| top.join(path))
    }

    /// The names after a section's own, such as `origin` in `[remote "origin"]`, in order.
    pub(super) fn subsections(&self, section: &str) -> Vec<String> {
        let config = self.repo.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name(section).into_iter().flatten();
        sections.filter_map(|found| Some(found.header().subsection_name()?.to_string())).collect()
    }

    /// The git program's major and minor version.
    pub fn git_version(&self) -> Result<(u32, u32)> {
        let said = self.repo.run(&["version"])?;
        let mut numbers = said.split([' ', '.']).filter_map(|part| part.parse().ok());
        Ok((numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
    }

    /// Whether the index holds the path, or anything under it.
    pub fn tracks_under(&self, path: &str) -> bool {
        self.repo.ask(&["ls-files", "--", path]).is_some_and(|listed| !listed.is_empty())
    }
}
