//! VTCode's layers of settings. A list in a project's file replaces the user's list of that name,
//! so adding a hook of ours there could switch off a guard of theirs.

use std::env;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item};

use crate::setup::Report;

/// The project's usual file, which outranks every other.
pub const FILE: &str = "vtcode.toml";
/// Where our lists go if the usual file is the team's. A teammate may have lists of their own.
pub const PERSONAL_FILE: &str = ".vtcode/vtcode.toml";

const TABLES: &str = include_str!("../../../hooks/vtcode.toml");
const MCP_SERVERS: &str = "mcp.providers";
const MCP_SWITCH: &str = "[mcp]\nenabled = true\n";

/// The user's own settings file.
pub fn user_file() -> Option<PathBuf> {
    let folder = if let Some(folder) = path_variable("VTCODE_CONFIG") {
        folder
    } else if cfg!(windows) {
        path_variable("APPDATA")?.join("vinhnx/vtcode/config")
    } else if cfg!(target_os = "macos") {
        env::home_dir()?.join("Library/Application Support/com.vinhnx.vtcode")
    } else if let Some(base) = path_variable("XDG_CONFIG_HOME") {
        base.join("vtcode")
    } else {
        env::home_dir()?.join(".config/vtcode")
    };
    Some(folder.join(FILE))
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The files that the project's outrank, weakest first.
fn outer_files() -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::from("/etc/vtcode")];
    let system = env::var_os("XDG_CONFIG_DIRS").unwrap_or_else(|| "/etc/xdg".into());
    let system: Vec<_> = env::split_paths(&system).collect();
    folders.extend(system.iter().rev().map(|base| base.join("vtcode")));
    folders.extend(path_variable("VTCODE_HOME").or_else(|| Some(env::home_dir()?.join(".vtcode"))));
    let mut files: Vec<_> = folders.iter().map(|folder| folder.join(FILE)).collect();
    files.extend(user_file());
    files
}

/// Each list that we add to: its dotted name, and our entry as TOML.
fn our_lists() -> impl Iterator<Item = (&'static str, &'static str)> {
    // Git may have converted the line ends on checkout.
    TABLES.split("\n\n").flat_map(|part| part.split("\r\n\r\n")).filter_map(|table| {
        let (name, _) = table.strip_prefix("[[")?.split_once("]]")?;
        Some((name, table))
    })
}

/// What one file has in one list.
#[derive(Clone, Copy)]
struct List {
    has_ours: bool,
    has_others: bool,
}

impl List {
    fn is_only_ours(self) -> bool {
        self.has_ours && !self.has_others
    }
}

struct Layer(DocumentMut);

impl Layer {
    /// VTCode does not start with a file that cannot be parsed, so such a file hides nothing.
    fn read(path: &Path) -> Self {
        Self(std::fs::read_to_string(path).unwrap_or_default().parse().unwrap_or_default())
    }

    fn get(&self, name: &str) -> Option<&Item> {
        name.split('.').try_fold(self.0.as_item(), |item, key| item.get(key))
    }

    fn list(&self, name: &str) -> Option<List> {
        let entries: Vec<String> = match self.get(name)? {
            Item::ArrayOfTables(tables) => tables.iter().map(ToString::to_string).collect(),
            other => other.as_array()?.iter().map(ToString::to_string).collect(),
        };
        let ours = entries.iter().filter(|entry| entry.contains("\"git-snowball")).count();
        Some(List { has_ours: ours > 0, has_others: entries.len() > ours })
    }
}

/// The settings that VTCode merges in one work tree.
pub struct Settings {
    outer: Vec<Layer>,
    personal: Layer,
    usual: Layer,
}

impl Settings {
    pub fn read(top: &Path) -> Self {
        Self {
            outer: outer_files().iter().map(|path| Layer::read(path)).collect(),
            personal: Layer::read(&top.join(PERSONAL_FILE)),
            usual: Layer::read(&top.join(FILE)),
        }
    }

    /// Our tables, without those that would replace another file's list or be replaced by it.
    pub fn addable_to(&self, file: &str) -> String {
        let mut tables = String::new();
        for (name, table) in our_lists().filter(|(name, _)| self.may_add(name, file)) {
            let is_switched = |layer: &Layer| layer.get("mcp.enabled").is_some();
            if name == MCP_SERVERS && !self.outer.iter().any(is_switched) {
                tables += MCP_SWITCH;
            }
            tables += table;
            tables += "\n";
        }
        tables
    }

    fn may_add(&self, name: &str, file: &str) -> bool {
        let has_others = |layer: &Layer| layer.list(name).is_some_and(|list| list.has_others);
        let outer_is_empty =
            self.outer_list(name).is_none_or(|list| !list.has_ours && !list.has_others);
        if file == FILE {
            return has_others(&self.usual) || (outer_is_empty && !has_others(&self.personal));
        }
        // A list of nothing but ours in the usual file is from before that file was the team's.
        let is_outranked = self.usual.list(name).is_some_and(|list| !list.is_only_ours());
        !is_outranked && (outer_is_empty || has_others(&self.personal))
    }

    fn outer_list(&self, name: &str) -> Option<List> {
        self.outer.iter().rev().find_map(|layer| layer.list(name))
    }

    fn project_list(&self, name: &str) -> Option<List> {
        self.usual.list(name).or_else(|| self.personal.list(name))
    }

    /// Says which of the user's lists are switched off by nothing but an entry of ours.
    pub fn warning(&self) -> Option<String> {
        let hidden = names_where(|name| {
            self.project_list(name).is_some_and(List::is_only_ours)
                && self.outer_list(name).is_some_and(|list| list.has_others)
        })?;
        Some(format!("git-snowball's wiring here hides your own VTCode settings for {hidden}."))
    }

    pub fn report(&self, report: &mut Report) {
        if let Some(warning) = self.warning() {
            report.problem(warning, REMEDY);
        }
        let lacking = names_where(|name| {
            let in_force = self.project_list(name).or_else(|| self.outer_list(name));
            in_force.is_some_and(|list| !list.has_ours)
        });
        if let Some(lacking) = lacking {
            report.note(format!(
                "VTCode keeps one list for {lacking}, so yours stands and ours is left out. \
                 `git snowball init --global --harness vtcode` adds to those in your user settings."
            ));
        }
    }
}

/// What to do about [`Settings::warning`].
pub const REMEDY: &str =
    "run `git snowball init`, and if vtcode.toml is tracked, delete git-snowball's block from it";

fn names_where(holds: impl Fn(&str) -> bool) -> Option<String> {
    let names: Vec<_> = our_lists().map(|(name, _)| name).filter(|name| holds(name)).collect();
    if names.is_empty() { None } else { Some(names.join(", ")) }
}
