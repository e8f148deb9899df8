//! Settings that are not plain text.

use super::Config;
use super::paths::absolute;
use super::settings::{DETECTED, Setting};

impl Config<'_> {
    /// Whether the method or the observer is on for a harness. Their default is not for one that
    /// `init` only detected.
    pub fn allows(&self, setting: &Setting, harness: &str) -> bool {
        let was_only_detected = || self.all(DETECTED.key).iter().any(|name| name == harness);
        self.boolean(setting.key).unwrap_or_else(|| self.flag(setting) && !was_only_detected())
    }

    /// A count, with git's suffixes such as `k`. Anything else gives the default.
    pub fn number(&self, setting: &Setting) -> u64 {
        let given = self.repo.gix.config_snapshot().integer(setting.key);
        let given = given.and_then(|number| u64::try_from(number).ok());
        given.or_else(|| setting.default?.parse().ok()).unwrap_or_default()
    }

    /// A number of bytes.
    pub fn bytes(&self, setting: &Setting) -> usize {
        usize::try_from(self.number(setting)).unwrap_or(usize::MAX)
    }

    /// A command to run. It never comes from a file in the work tree, which a pull could change,
    /// even if git's configuration includes that file.
    pub fn trusted_setting(&self, setting: &Setting) -> Option<String> {
        let real = |path: &std::path::Path| path.canonicalize().unwrap_or_else(|_| absolute(path));
        let is_private = |source: &gix::config::file::Metadata| {
            let Some(path) = source.path.as_deref().filter(|_| source.level > 0).map(real) else {
                return true;
            };
            // A linked worktree shares its configuration with the main one.
            let main =
                self.repo.common_dir.parent().filter(|_| self.repo.common_dir.ends_with(".git"));
            let mut trees = self.repo.work_dir.as_deref().into_iter().chain(main);
            path.starts_with(real(&self.repo.common_dir))
                || !trees.any(|tree| path.starts_with(real(tree)))
        };
        let line = self
            .repo
            .gix
            .config_snapshot()
            .plumbing()
            .string_filter(setting.key, is_private)?
            .to_string();
        (!line.trim().is_empty()).then_some(line)
    }
}
