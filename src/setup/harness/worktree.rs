//! Compares one work tree with the wiring that it should have, and changes it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use miette::Result;

use super::catalog::Harness;
use super::edit::{self, Content, Obstacle};
use super::receipt::{Entries, Entry, Scope};
use super::vtcode;
use crate::git::Repo;
use crate::os::files;

pub struct Worktree {
    pub top: PathBuf,
    tracked: HashSet<String>,
}

/// A file that a harness needs, and how it stands.
pub struct Need {
    /// From the top of the work tree, with links resolved.
    pub path: String,
    pub state: State,
    entry: Entry,
}

impl Need {
    pub fn is_personal(&self) -> bool {
        self.entry.scope == Scope::Personal
    }
}

pub enum State {
    Current,
    /// It should hold this text instead.
    Stale(String),
    /// It would have to change, and personal wiring never shows in `git status`.
    Tracked,
    /// The same, for a file that has our hooks as another version wrote them.
    TrackedAndOld,
    /// It leads out of the work tree. A cloned project must not choose where we write.
    Elsewhere,
    Blocked(Obstacle),
}

impl Worktree {
    pub fn of(repo: &Repo) -> Result<Self> {
        let top = repo.work_dir()?;
        let top = top.canonicalize().unwrap_or_else(|_| top.to_owned());
        Ok(Self { top, tracked: repo.work_tree().tracked_files()? })
    }

    /// The files of a harness, the one that registers its hooks first.
    pub fn needs(&self, harness: &Harness, scope: Scope, method: bool, had: &Entries) -> Vec<Need> {
        let is_shared = scope == Scope::Shared;
        // Where the team has committed the hooks, personal ones would repeat or replace them.
        let (team_file, _) = harness.files(true, false).swap_remove(0);
        let hook = format!("git-snowball hook {}", harness.name);
        let team_has_hooks = self.tracked.contains(&team_file)
            && fs::read_to_string(self.top.join(&team_file)).is_ok_and(|text| text.contains(&hook));

        let mut needs = Vec::new();
        for (path, content) in harness.files(is_shared || team_has_hooks, method) {
            if path == vtcode::FILE {
                needs.extend(self.vtcode_need(is_shared, had));
                continue;
            }
            let mut need = self.need(&path, &content, scope, had);
            if team_has_hooks && path == team_file && matches!(need.state, State::Tracked) {
                need.state = State::TrackedAndOld;
            }
            needs.push(need);
        }
        needs
    }

    /// What can be added depends on each user's own settings, so it is never shared.
    fn vtcode_need(&self, is_shared: bool, had: &Entries) -> Option<Need> {
        let is_the_teams = is_shared || self.tracked.contains(vtcode::FILE);
        let path = if is_the_teams { vtcode::PERSONAL_FILE } else { vtcode::FILE };
        let tables = vtcode::Settings::read(&self.top).addable_to(path);
        if tables.is_empty() {
            return None;
        }
        Some(self.need(path, &Content::Toml(tables), Scope::Personal, had))
    }

    fn need(&self, wanted: &str, content: &Content, scope: Scope, had: &Entries) -> Need {
        let Some(path) = self.resolve(wanted) else {
            return Need { path: wanted.into(), state: State::Elsewhere, entry: Entry::default() };
        };
        let mut entry = had.get(&path).cloned().unwrap_or_default();
        entry.whole = matches!(content, Content::Whole(_));
        if scope == Scope::Shared {
            entry.scope = scope;
        }
        let edited = self.read(&path).and_then(|old| {
            if old.is_none() {
                (entry.created, entry.added) = (true, Vec::new());
            }
            let new = edit::apply(&path, old.as_deref().unwrap_or(""), content, &mut entry.added)?;
            Ok(Some(new).filter(|new| old.as_ref() != Some(new)))
        });
        let state = match edited {
            Err(obstacle) => State::Blocked(obstacle),
            Ok(None) => State::Current,
            Ok(Some(_)) if self.is_off_limits(&path, &entry) => State::Tracked,
            Ok(Some(new)) => State::Stale(new),
        };
        Need { path, state, entry }
    }

    /// Brings the file up to date if it can be.
    pub fn meet(&self, need: &Need, entries: &mut Entries) -> Result<()> {
        match &need.state {
            State::Stale(text) => files::replace(&self.top.join(&need.path), text.as_bytes())?,
            State::Current => {}
            // A file that the user has edited is still to be shared with the rest.
            _ if entries.contains_key(&need.path) => {
                entries.entry(need.path.clone()).and_modify(|had| had.scope = need.entry.scope);
                return Ok(());
            }
            _ => return Ok(()),
        }
        if self.is_off_limits(&need.path, &need.entry) {
            entries.remove(&need.path);
        } else {
            entries.insert(need.path.clone(), need.entry.clone());
        }
        Ok(())
    }

    /// Takes our part out of a file, or says what is in the way.
    pub fn withdraw(&self, path: &str, entry: &Entry) -> Result<Option<Obstacle>> {
        if self.is_off_limits(path, entry) || self.resolve(path).as_deref() != Some(path) {
            return Ok(None);
        }
        let undo = |old: String| edit::undo(path, &old, entry.whole, &entry.added);
        let file = self.top.join(path);
        match self.read(path).and_then(|old| old.map(undo).transpose()) {
            Err(obstacle) => return Ok(Some(obstacle)),
            Ok(None) => {}
            Ok(Some(rest)) if rest.is_empty() && (entry.created || entry.whole) => {
                files::remove(&file)?;
                // This fails at the first folder that still holds something.
                let mut folders = file.ancestors().skip(1).take_while(|&dir| dir != self.top);
                let _ = folders.try_for_each(fs::remove_dir);
            }
            Ok(Some(rest)) => files::replace(&file, rest.as_bytes())?,
        }
        Ok(None)
    }

    fn is_off_limits(&self, path: &str, entry: &Entry) -> bool {
        entry.scope == Scope::Personal && self.tracked.contains(path)
    }

    fn read(&self, path: &str) -> Result<Option<String>, Obstacle> {
        files::read_text(&self.top.join(path))
            .map_err(|error| Obstacle::Unparsable(error.root_cause().to_string()))
    }

    /// Follows symbolic links, as in `AGENTS.md -> CLAUDE.md`, as long as they stay in the work tree.
    fn resolve(&self, path: &str) -> Option<String> {
        let wanted = self.top.join(path);
        let existing = wanted.ancestors().find(|part| part.symlink_metadata().is_ok())?;
        let real = existing.canonicalize().ok()?.join(wanted.strip_prefix(existing).ok()?);
        let parts: Vec<_> = real.strip_prefix(&self.top).ok()?.iter().map(Path::new).collect();
        let parts: Vec<_> = parts.into_iter().map(Path::to_str).collect::<Option<_>>()?;
        let in_git_folder = parts.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        (!in_git_folder).then(|| parts.join("/"))
    }
}
