//! The tools' arguments. Their comments are what a model reads in the schemas.

use std::path::PathBuf;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// Each is PATH, PATH:12 or PATH:12-20. A folder means all under it.
    pub targets: Vec<String>,
    /// Also list superseded, retired and rejected decisions.
    #[serde(default)]
    pub all: bool,
    /// Give the commits that explain the lines even where a decision does.
    #[serde(default)]
    pub history: bool,
    /// The folder that you work in, if it is another worktree or repository.
    #[serde(default)]
    pub folder: PathBuf,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recall {
    /// What you are about to do, in words.
    pub task: String,
    /// Commits, such as main..HEAD.
    pub range: String,
    /// The staged changes only.
    pub staged: bool,
    /// The folder that you work in, if it is another worktree or repository.
    pub folder: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// The words to look for.
    pub query: String,
    /// Also list superseded, retired and rejected decisions.
    #[serde(default)]
    pub all: bool,
    /// The folder that you work in, if it is another worktree or repository.
    #[serde(default)]
    pub folder: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// A decision's id or the start of it, or a commit.
    pub id: String,
    /// The folder that you work in, if it is another worktree or repository.
    #[serde(default)]
    pub folder: PathBuf,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// A plan or a unified diff. Without it, the uncommitted changes are checked.
    pub text: String,
    /// The folder that you work in, if it is another worktree or repository.
    pub folder: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// What was chosen, in one line.
    pub title: String,
    /// The reason, which the code cannot tell.
    #[serde(default)]
    pub why: String,
    /// The options that lost, each as "OPTION: REASON".
    #[serde(default)]
    pub rejected: Vec<String>,
    /// Code that would only appear if a rejected option came back, such as "time.sleep(". Give each
    /// usual spelling, and nothing that the project's code has already.
    #[serde(default)]
    pub forbid: Vec<String>,
    /// The code it explains: PATH, PATH:12 or PATH:12-20. Without it, the lines of the next commit.
    #[serde(default)]
    pub at: Vec<String>,
    /// The ids of decisions that this one takes over from.
    #[serde(default)]
    pub supersedes: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// The folder that you work in, if it is another worktree or repository.
    #[serde(default)]
    pub folder: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Argdown {
    /// The map's source.
    pub text: String,
}
