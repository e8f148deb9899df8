//! Which repositories an event is about. An agent may start above several, or reach across them.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::event::{Event, Moment, Tool};
use super::{session, shell_files};
use crate::shell;
use crate::store::Store;

/// Each takes a share of what one reply may hold.
const MAX_REPOSITORIES: usize = 4;

pub struct Concerned {
    pub store: Store,
    /// The event happens there, and does not only name its files. At most one is.
    pub is_main: bool,
    /// It is not the one that the agent works in, so its paths need an introduction.
    pub is_elsewhere: bool,
}

/// The work trees that an event is about, the main one first. `admit` may turn one down.
pub fn concerned(event: &Event, mut admit: impl FnMut(Store) -> Option<Store>) -> Vec<Concerned> {
    let own_top = top_above(&event.cwd);
    if own_top.is_none() && event.moment == Moment::BeforeCompaction {
        let visited = visited_below(event).into_iter().filter_map(admit);
        return visited
            .map(|store| Concerned { store, is_main: false, is_elsewhere: true })
            .collect();
    }
    let mut tried = Vec::new();
    let mut open = |path: &Path, is_main: bool| {
        let top = top_above(path);
        if tried.contains(&top) {
            return None;
        }
        tried.push(top.clone());
        let is_elsewhere = top != own_top;
        let store = if is_elsewhere { Store::open(&top?) } else { Store::open(&event.cwd) };
        let store = admit(store.ok().filter(|store| store.git.work_dir().is_ok())?)?;
        // A repository that has never seen us, such as a dependency's checkout, is left alone.
        if is_elsewhere && !store.folder().exists() {
            return None;
        }
        Some(Concerned { store, is_main, is_elsewhere })
    };
    let paths = paths_of(event);
    let main = paths.first().and_then(|path| open(path, true)).or_else(|| open(&event.cwd, true));
    let others = paths.iter().skip(1).filter_map(|path| open(path, false));
    main.into_iter().chain(others).take(MAX_REPOSITORIES).collect()
}

/// The repositories that a session above them has been told of, and is about to forget.
fn visited_below(event: &Event) -> Vec<Store> {
    let stores = below(&event.cwd).into_iter().filter_map(|top| Store::open(&top).ok());
    stores.filter(|store| session::file(&store.folder(), &event.session, "json").exists()).collect()
}

/// The top of the work tree that a path is in, whether or not the path exists.
pub fn top_above(path: &Path) -> Option<PathBuf> {
    let top = path.ancestors().find(|top| top.join(".git").exists())?;
    if top.components().any(|part| part == Component::ParentDir) {
        return top.canonicalize().ok();
    }
    Some(top.to_owned())
}

/// The repositories in a folder, or one level further down, that we have been used in.
pub fn below(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut entries =
        WalkDir::new(folder).min_depth(1).max_depth(2).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        if !entry.file_type().is_dir() {
            continue;
        }
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if is_hidden {
            entries.skip_current_dir();
        } else if entry.path().join(".git").exists() {
            entries.skip_current_dir();
            if Store::open(entry.path()).is_ok_and(|store| store.folder().exists()) {
                found.push(entry.into_path());
            }
        }
    }
    found
}

/// What to say before the decisions of a repository that the agent does not work in.
pub fn heading(top: &Path) -> String {
    format!("About the repository {top:?}. The paths and commands below start there.")
}

/// The files and folders that a tool works on.
fn paths_of(event: &Event) -> Vec<PathBuf> {
    let (Moment::BeforeTool(call) | Moment::AfterTool(call, _)) = &event.moment else {
        return Vec::new();
    };
    match &call.tool {
        Tool::Read(reads) => reads.iter().map(|read| event.cwd.join(&read.path)).collect(),
        Tool::Edit(edits) => edits.iter().map(|edit| event.cwd.join(&edit.path)).collect(),
        Tool::Shell { command, folder } => {
            let start = event.cwd.join(folder.as_deref().unwrap_or(Path::new("")));
            let commands = shell::commands(command);
            let mut paths = vec![start.clone()];
            paths.extend(shell_files::reads(&commands, &start).into_iter().map(|read| read.path));
            paths.extend(shell_files::named_by_writers(&commands, &start));
            paths
        }
        _ => Vec::new(),
    }
}
