//! The skills, their references and the agent definitions, embedded from `skills/`.

use include_dir::{Dir, DirEntry, include_dir};

// `build.rs` makes a change in this folder trigger a rebuild.
static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");

const DEFINITIONS: &str = "agents/";

/// Each file of each skill: its path in a skills folder, such as `brainstorming/SKILL.md`, and its text.
pub fn files() -> Vec<(&'static str, &'static str)> {
    markdown(&SKILLS).into_iter().filter(|(path, _)| !path.starts_with(DEFINITIONS)).collect()
}

/// The bundled agents: each one's name, and its definition with the front matter.
pub fn definitions() -> Vec<(&'static str, &'static str)> {
    named(|path| path.strip_prefix(DEFINITIONS))
}

/// Each reference: its topic and its text.
pub fn references() -> Vec<(&'static str, &'static str)> {
    named(|path| Some(path.split_once("/references/")?.1))
}

/// The files to which `file_name` gives a name, sorted by it.
fn named(file_name: fn(&str) -> Option<&str>) -> Vec<(&'static str, &'static str)> {
    let name = |(path, text)| Some((file_name(path)?.strip_suffix(".md")?, text));
    let mut files: Vec<_> = markdown(&SKILLS).into_iter().filter_map(name).collect();
    files.sort_unstable();
    files
}

fn markdown(folder: &'static Dir) -> Vec<(&'static str, &'static str)> {
    let read = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => markdown(folder),
        DirEntry::File(file) => {
            let path = file.path().to_str().filter(|path| path.ends_with(".md"));
            Vec::from_iter(path.zip(file.contents_utf8()))
        }
    };
    folder.entries().iter().flat_map(read).collect()
}
