//! What the method reads from the bundled skills.

use miette::{Diagnostic, Result};
use thiserror::Error;

pub use crate::setup::skills::{definitions, files, references};

#[derive(Debug, Error, Diagnostic)]
#[error("there is no reference called {topic}")]
#[diagnostic(help("the topics are {known}"))]
pub struct UnknownTopic {
    topic: String,
    known: String,
}

/// The `using-snowball` skill without its front matter, for the start of a session.
pub fn bootstrap() -> &'static str {
    let skill = include_str!("../../skills/using-snowball/SKILL.md");
    crate::text::markdown::front_matter(skill).1.trim()
}

pub fn reference(topic: &str) -> Result<&'static str> {
    let references = references();
    let found = references.iter().find(|(name, _)| name.eq_ignore_ascii_case(topic));
    found.map(|&(_, text)| text).ok_or_else(|| {
        let known: Vec<_> = references.iter().map(|&(name, _)| name).collect();
        UnknownTopic { topic: topic.to_owned(), known: known.join(", ") }.into()
    })
}
