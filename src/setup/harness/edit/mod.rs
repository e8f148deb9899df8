//! Adds our part to a file that is someone else's, and takes it out again.
//!
//! Every edit only inserts text, and its undoing deletes exactly that text. No copy of the file
//! is kept, since settings often hold keys.

#[cfg(test)]
mod fuzz;
mod json;
mod marked;
mod toml;
mod yaml;

use serde_json::Value;
use thiserror::Error;

pub use json::Added;
pub use marked::Comment;

/// What we want a file to hold.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// The whole file, such as a skill.
    Whole(String),
    /// Lines among the user's own.
    Block(String),
    /// Members to merge into the top object.
    Json(Value),
    /// Tables to merge.
    Toml(String),
    /// Top-level keys, one to a line.
    Yaml(String),
}

/// Why a file is left as it is.
#[derive(Debug, Error, PartialEq, Eq)]
pub enum Obstacle {
    #[error("cannot be parsed ({0})")]
    Unparsable(String),
    #[error("has its own `{0}`, which git-snowball would have to replace")]
    Taken(String),
    #[error("has been edited")]
    Edited,
}

type Edit = Result<String, Obstacle>;

/// The text of the file at `path` with `content` in it, in place of any earlier version.
pub fn apply(path: &str, text: &str, content: &Content, added: &mut Added) -> Edit {
    let comment = Comment::of(path);
    let edited = match content {
        Content::Json(members) => return json::merge(text, members, added),
        Content::Whole(body) => return marked::replace_whole(text, body, comment),
        Content::Block(body) => marked::append(&marked::strip(text, comment)?, body, comment),
        Content::Toml(tables) => toml::merge(&marked::strip(text, comment)?, tables)?,
        Content::Yaml(keys) => yaml::merge(&marked::strip(text, comment)?, keys)?,
    };
    // Blocks that say the right thing stay wherever the user has moved them.
    let same = marked::bodies(text, comment) == marked::bodies(&edited, comment);
    Ok(if same { text.to_owned() } else { edited })
}

/// The text of the file at `path` without anything of ours.
pub fn undo(path: &str, text: &str, whole: bool, added: &Added) -> Edit {
    if whole {
        marked::check_whole(text, Comment::of(path)).map(|()| String::new())
    } else if path.ends_with(".json") || path.ends_with(".jsonc") {
        json::strip(text, added)
    } else {
        marked::strip(text, Comment::of(path))
    }
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn unparsable(error: impl ToString) -> Obstacle {
    Obstacle::Unparsable(error.to_string().lines().next().unwrap_or_default().to_owned())
}

#[cfg(test)]
mod tests;
