//! What a harness has kept of sessions that are over, in no harness's dialect.

use std::path::{Path, PathBuf};

use miette::Result;

use crate::agent::event::Turn;
use crate::agent::headless::Model;
use crate::agent::steps::Steps;

/// Where one harness keeps its transcripts.
pub struct Archive {
    pub harness: &'static str,
    /// Is given this repository's work trees, and may list other projects' transcripts too.
    pub list: fn(&[PathBuf]) -> Vec<Listed>,
    pub read: fn(&Listed) -> Result<Recording>,
}

/// A transcript that has not been read.
#[derive(Clone)]
pub struct Listed {
    pub path: PathBuf,
    /// Which of a file's transcripts it is, if the file has several.
    pub part: String,
    /// As the harness's hooks name it. A subagent has its parent's.
    pub session: String,
    pub is_subagent: bool,
    /// The folder that it began in.
    pub cwd: PathBuf,
}

impl Listed {
    pub fn new(path: &Path, session: String, cwd: impl Into<PathBuf>) -> Self {
        let path = path.to_owned();
        Self { path, part: String::new(), session, is_subagent: false, cwd: cwd.into() }
    }
}

pub struct Recording {
    /// What the observer is shown.
    pub turns: Vec<Turn>,
    pub steps: Steps,
    /// The transcript, where the observer reads the model from it.
    pub text: String,
    /// The model, where it does not.
    pub model: Option<Model>,
}
