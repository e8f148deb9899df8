//! Agents' definitions: Markdown under YAML front matter, bundled or in the project's `agents/`.

use std::path::Path;

use miette::{Diagnostic, Result};
use serde::Deserialize;
use thiserror::Error;

use crate::agent::headless::Permit;
use crate::method::skills;
use crate::os::{files, input};
use crate::text::markdown;

const FOLDER: &str = "agents";
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Error, Diagnostic)]
pub enum DefinitionError {
    #[error("there is no agent called {name:?}")]
    #[diagnostic(help("the agents are {known}; a file agents/NAME.md adds one"))]
    Unknown { name: String, known: String },
    #[error("cannot use {FOLDER}/{name}.md: {cause}")]
    #[diagnostic(help(
        "start it with `---`, keys such as `tools: read, bash`, and `---`; then give the instructions"
    ))]
    Invalid { name: String, cause: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub permit: Permit,
    pub instructions: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Front {
    description: Option<String>,
    tools: Option<List>,
    model: Option<String>,
    extensions: Option<List>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum List {
    WithCommas(String),
    Items(Vec<String>),
}

impl List {
    fn items(self) -> Vec<String> {
        let items = match self {
            Self::WithCommas(text) => text.split(',').map(|item| item.trim().to_owned()).collect(),
            Self::Items(items) => items,
        };
        items.into_iter().filter(|item| !item.is_empty()).collect()
    }
}

/// The names of the bundled agents and the project's, sorted.
pub fn names(work_dir: &Path) -> Result<Vec<String>> {
    let own = files::list(&work_dir.join(FOLDER))?;
    let own = own.iter().filter_map(|path| name_of(path)).filter(|name| name != "readme");
    let bundled = skills::definitions().into_iter().map(|(name, _)| name.to_owned());
    let mut names: Vec<_> = own.chain(bundled).collect();
    names.sort();
    names.dedup();
    Ok(names)
}

fn name_of(path: &Path) -> Option<String> {
    path.file_name()?.to_str()?.to_lowercase().strip_suffix(".md").map(str::to_owned)
}

impl Definition {
    /// The project's file of this name, or else the bundled one.
    pub fn find(work_dir: &Path, name: &str) -> Result<Self> {
        let (folder, name) = (work_dir.join(FOLDER), name.to_lowercase());
        let own =
            files::list(&folder)?.into_iter().find(|path| name_of(path).as_ref() == Some(&name));
        let bundled = skills::definitions().into_iter().find(|(bundled, _)| *bundled == name);
        let text = match (own, bundled) {
            (Some(path), _) => input::read_bounded(&path, MAX_BYTES)?,
            (None, Some((_, text))) => text.to_owned(),
            (None, None) => {
                let known = names(work_dir)?.join(", ");
                return Err(DefinitionError::Unknown { name, known }.into());
            }
        };
        Ok(Self::parse(&name, &text, &folder)
            .map_err(|cause| DefinitionError::Invalid { name, cause })?)
    }

    fn parse(name: &str, text: &str, folder: &Path) -> Result<Self, String> {
        let text = markdown::normalized(text);
        let (yaml, instructions) = markdown::front_matter(&text);
        let (yaml, instructions) = (yaml.ok_or("it has no front matter")?, instructions.trim());
        if instructions.is_empty() {
            return Err("no instructions follow its front matter".into());
        }
        // A key in capitals would be passed over, and a reviewer would get every tool.
        let lower_key = |line: &str| match line.split_once(':') {
            Some((key, value)) if key.chars().all(char::is_alphabetic) => {
                format!("{}:{value}\n", key.to_lowercase())
            }
            _ => format!("{line}\n"),
        };
        let yaml: String = yaml.lines().map(lower_key).collect();
        let front: Option<Front> =
            serde_saphyr::from_str(&yaml).map_err(|error| error.to_string())?;
        let front = front.unwrap_or_default();

        let tools =
            front.tools.map(|tools| tools.items().into_iter().map(our_name).collect::<Vec<_>>());
        let model = front.model.filter(|model| !model.is_empty() && model != "inherit");
        if tools.as_ref().is_some_and(Vec::is_empty) {
            return Err("its list of tools is empty".into());
        }
        let tools = tools.unwrap_or_default();
        if let Some(option) = tools.iter().chain(&model).find(|value| value.starts_with('-')) {
            return Err(format!("{option:?} names no tool or model"));
        }
        let writes = tools.iter().any(|tool| tool == "edit" || tool == "write");
        let extensions = front.extensions.map(List::items).unwrap_or_default();
        let extensions = extensions.iter().map(|path| folder.join(path).display().to_string());
        let read_only = !tools.is_empty() && !writes;
        Ok(Self {
            name: name.to_owned(),
            description: front.description.unwrap_or_default(),
            permit: Permit {
                model,
                tools,
                read_only,
                extensions: extensions.collect(),
                ..Permit::default()
            },
            instructions: instructions.to_owned(),
        })
    }
}

/// The name that adapters translate, for a tool that every harness has.
fn our_name(tool: String) -> String {
    match tool.to_lowercase().as_str() {
        "bash" | "shell" => "shell".into(),
        "search" | "grep" | "glob" | "find" => "search".into(),
        same @ ("read" | "edit" | "write") => same.into(),
        _ => tool,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Definition, String> {
        Definition::parse("critic", text, Path::new("/top/agents"))
    }

    #[test]
    fn a_definition_means_the_same_however_it_was_saved() {
        let clean = parse("---\ntools: read, bash\nmodel: small\nextensions: a.ts\n---\nJudge.\n");
        let saved = "\u{feff}\r\n--- \r\nTools:\r\n  - Read\r\n  - Bash\r\nmodel: 'small'\r\n\
            extensions: [a.ts]\r\ncolor: red\r\n---\r\n\r\nJudge.";
        assert_eq!(parse(saved), clean);
        let permit = clean.unwrap().permit;
        assert_eq!((permit.read_only, permit.tools), (true, vec!["read".into(), "shell".into()]));
        assert!(!parse("---\n---\nWork.").unwrap().permit.read_only);
    }

    #[test]
    fn a_faulty_definition_is_refused() {
        for text in [
            "Judge.",
            "---\ntools: read\nJudge.",
            "---\ntools: []\n---\nJudge.",
            "---\ntools: [read\n---\nJudge.",
            "---\nmodel: --yolo\n---\nJudge.",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
