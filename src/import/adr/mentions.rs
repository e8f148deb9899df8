//! The paths and identifiers that an ADR names.

use indexmap::IndexSet;
use pulldown_cmark::Event;

use crate::model::target::is_within;
use crate::text::markdown;

#[derive(Debug, Default)]
pub struct Mentions {
    /// What may be paths from the repository's root.
    pub paths: Vec<String>,
    /// Those of the paths that the decision itself names. Only these can claim a folder.
    pub decided_paths: Vec<String>,
    /// Quoted words that may be names from the code, or of its files.
    pub names: Vec<String>,
}

impl Mentions {
    /// What the document at `file` names in all its text, and in the part that gives the decision.
    pub fn of(text: &str, decision: &str, file: &str) -> Self {
        // A link to another ADR, or to a picture beside it, does not make that its subject.
        let home = file.rsplit_once('/').map(|(home, _)| home);
        let is_elsewhere = |path: &String| {
            path != file && home.is_none_or(|home| !is_within(path, home) && !is_within(home, path))
        };
        Self {
            paths: paths(text, file).into_iter().filter(is_elsewhere).collect(),
            decided_paths: paths(decision, file).into_iter().collect(),
            names: names(text).into_iter().collect(),
        }
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// What may be paths from the repository's root: each one as written, or as a link from `file`.
pub fn paths(text: &str, file: &str) -> IndexSet<String> {
    let tokens = text.split(|c: char| !c.is_alphanumeric() && !"._-/@+".contains(c));
    let tokens = tokens.map(|token| token.trim_end_matches('.'));
    let named = tokens.filter(|token| token.contains(['/', '.']) && !token.starts_with("//"));
    let resolve = |token: &str| {
        let start = if token.starts_with("../") { folder(file) } else { "" };
        joined(start, token)
    };
    named.filter_map(resolve).collect()
}

/// A relative path followed from a folder, unless it leaves the repository.
pub fn joined(start: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in start.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}

/// The names in code spans that hold one name each, such as `Till`, `Till.open()` or `till.py`.
fn names(text: &str) -> IndexSet<String> {
    let mut names = IndexSet::new();
    for (event, _) in markdown::events(text) {
        let Event::Code(code) = event else { continue };
        let name = code.split(['(', '<', '[']).next().unwrap_or_default();
        if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.:#-".contains(c)) {
            names.insert(name.to_owned());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_from_the_root_or_the_file() {
        let text = "See `src/a.py:3`, [b](../../lib/b.rs) and ../../../out. Not https://x.org/y.";
        assert_eq!(Vec::from_iter(paths(text, "docs/adr/1.md")), ["src/a.py", "lib/b.rs"]);
    }

    #[test]
    fn names_are_quoted_and_stand_alone() {
        let text = "Till, `Till::open(now)`, `Vec<Sale>` and `git add`.\n\n```\nBasket\n```";
        assert_eq!(Vec::from_iter(names(text)), ["Till::open", "Vec"]);
    }
}
