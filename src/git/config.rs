//! Changing the repository's own config, and asking how git is set up.

use std::path::PathBuf;

use miette::Result;

use super::Repo;

impl Repo {
    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        self.run(&["config", "--local", "--replace-all", "--", key, value]).map(drop)
    }

    /// Gives a key that may repeat one more value.
    pub fn add_config(&self, key: &str, value: &str) -> Result<()> {
        self.run(&["config", "--local", "--add", "--", key, value]).map(drop)
    }

    /// Removes one value of a key, or all of them, and says whether there was any.
    pub fn unset_config(&self, key: &str, value: Option<&str>) -> Result<bool> {
        let fixed = value.map(|_| "--fixed-value");
        let args = |action| {
            let args = ["config", "--local", action].into_iter().chain(fixed);
            args.chain(["--", key]).chain(value).collect::<Vec<_>>()
        };
        if self.ask(&args("--get-all")).is_none() {
            return Ok(false);
        }
        self.run(&args("--unset-all")).map(|_| true)
    }

    /// The folder whose hooks git runs.
    pub fn hooks_folder(&self) -> PathBuf {
        let named = self.gix.config_snapshot().trusted_path("core.hooksPath").ok().flatten();
        self.hooks_folder_at(named)
    }

    /// Every `core.hooksPath` that is set, with the one that counts last.
    pub fn hooks_paths(&self) -> Vec<PathBuf> {
        let listed = self.ask(&["config", "--type=path", "--get-all", "core.hooksPath"]);
        listed.unwrap_or_default().lines().map(PathBuf::from).collect()
    }

    /// The folder that a value of `core.hooksPath` stands for.
    pub fn hooks_folder_at(&self, value: Option<PathBuf>) -> PathBuf {
        let top = self.work_dir.as_ref().unwrap_or(&self.git_dir);
        value.map_or_else(|| self.common_dir.join("hooks"), |path| top.join(path))
    }

    /// The names of the hooks that config declares for an event.
    pub fn config_hooks(&self, event: &str) -> Vec<String> {
        let config = self.gix.config_snapshot();
        let sections = config.plumbing().sections_by_name("hook").into_iter().flatten();
        let names =
            sections.filter_map(|section| Some(section.header().subsection_name()?.to_string()));
        let listens = |name: &String| {
            // An empty value clears the events before it.
            let events = self.config_all(&format!("hook.{name}.event"));
            events.iter().rev().take_while(|found| !found.is_empty()).any(|found| found == event)
                && self.config_bool(&format!("hook.{name}.enabled")) != Some(false)
        };
        names.filter(listens).collect()
    }

    /// The git program's major and minor version.
    pub fn git_version(&self) -> Result<(u32, u32)> {
        let said = self.run(&["version"])?;
        let mut numbers = said.split([' ', '.']).filter_map(|part| part.parse().ok());
        Ok((numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
    }

    /// Whether the index holds the path, or anything under it.
    pub fn tracks_under(&self, path: &str) -> bool {
        self.ask(&["ls-files", "--", path]).is_some_and(|listed| !listed.is_empty())
    }
}
