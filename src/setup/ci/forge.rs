//! Which forge a project is on, and where that forge looks for jobs.

use std::path::Path;

use crate::git::Repo;

pub const GITHUB_WORKFLOWS: &str = ".github/workflows";
pub const GITEA_WORKFLOWS: &str = ".gitea/workflows";
pub const FORGEJO_WORKFLOWS: &str = ".forgejo/workflows";
pub const PIPELINE: &str = ".gitlab-ci.yml";

/// Parts of the host names of forges that we have no jobs for.
const OTHER_HOSTS: [&str; 5] =
    ["bitbucket", "dev.azure.com", "visualstudio.com", "gerrit", "googlesource.com"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
    Gitea,
    Forgejo,
}

impl Forge {
    /// The forges to write jobs for: by the remote's host, or else by the project's files.
    pub fn detect(repo: &Repo, root: &Path) -> Vec<Self> {
        let host = host(repo);
        let by_host = [
            ("github", Self::Github),
            (".ghe.com", Self::Github),
            ("gitlab", Self::Gitlab),
            ("gitea", Self::Gitea),
            ("forgejo", Self::Forgejo),
            ("codeberg", Self::Forgejo),
        ];
        if let Some((_, forge)) = by_host.into_iter().find(|(name, _)| host.contains(name)) {
            return vec![forge];
        }
        if OTHER_HOSTS.iter().any(|name| host.contains(name)) {
            return Vec::new();
        }
        let has = |name: &str| root.join(name).exists();
        if has(".forgejo") {
            return vec![Self::Forgejo];
        }
        if has(".gitea") {
            return vec![Self::Gitea];
        }
        match (has(".github"), has(PIPELINE)) {
            (true, false) => vec![Self::Github],
            (false, true) => vec![Self::Gitlab],
            _ => vec![Self::Github, Self::Gitlab],
        }
    }

    /// Gitea and Forgejo read only the first of their folders that exists. Making an earlier one
    /// would switch off the project's own workflows.
    pub fn workflow_folder(self, root: &Path) -> &'static str {
        let folders: &[&str] = match self {
            Self::Forgejo => &[FORGEJO_WORKFLOWS, GITEA_WORKFLOWS, GITHUB_WORKFLOWS],
            Self::Gitea => &[GITEA_WORKFLOWS, GITHUB_WORKFLOWS],
            Self::Github | Self::Gitlab => &[GITHUB_WORKFLOWS],
        };
        folders.iter().find(|folder| root.join(folder).is_dir()).unwrap_or(&folders[0])
    }
}

/// The host of the code's remote, in lower case. Empty if it has none.
fn host(repo: &Repo) -> String {
    let remote = repo.remotes().code_remote();
    let url = remote.and_then(|remote| repo.config().get(&format!("remote.{remote}.url")));
    let url = url.unwrap_or_default().to_lowercase();
    let rest = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest);
    let before_path = rest.split('/').next().unwrap_or_default();
    let after_login = before_path.rsplit('@').next().unwrap_or_default();
    after_login.split(':').next().unwrap_or_default().to_owned()
}
