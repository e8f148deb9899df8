//! What an agent's edits do to files, and which lines are the session's own.

use std::path::{Path, PathBuf};

use miette::Result;
use serde::{Deserialize, Serialize};

use super::background::Deadline;
use super::event::{Change, FileEdit, Replacement};
use super::shell_files::{may_write, named_by_writers};
use crate::attach::{self, Watched};
use crate::git::settings;
use crate::model::FileChange;
use crate::model::lines::{MAX_TEXT_BYTES, is_text};
use crate::model::paths::{Class, classify};
use crate::shell::{Command, test_runners};
use crate::store::{AnchorRequest, Store};

/// The session's writing so far.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Writing {
    /// How many turns have ended. Talk that led to no code belongs to the turn that follows it.
    turn: u32,
    coded_this_turn: bool,
    /// The harness tells of edits before it makes them, so they need no noting afterwards.
    pub announced: bool,
    /// A shell command that may write is running.
    watching: bool,
}

/// The changes that edits will make, or have just made, to files in the work tree.
pub fn changes(
    store: &Store,
    cwd: &Path,
    edits: &[FileEdit],
    made: bool,
) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for edit in edits {
        let Some(path) = in_work_tree(store, cwd, &edit.path) else { continue };
        let current = store.git.work_tree().work_file(&path)?.unwrap_or_default();
        let (old, mut new) = match (&edit.change, made) {
            (Change::Write(text), false) => (current, text.clone().into_bytes()),
            (Change::Delete, false) => (current, Vec::new()),
            (Change::Replace(pairs), false) => {
                let new = replaced(&current, pairs.iter().cloned());
                (current, new)
            }
            (Change::Replace(pairs), true) => {
                let reverse = |pair: &Replacement| Replacement {
                    old: pair.new.clone(),
                    new: pair.old.clone(),
                    all: pair.all,
                };
                (replaced(&current, pairs.iter().rev().map(reverse)), current)
            }
            (_, true) => (Vec::new(), current),
        };
        if !is_text(&new) {
            new.clear();
        }
        changes.push(FileChange { path, old, new, ..FileChange::default() }.with_hunks());
    }
    Ok(changes)
}

/// The path as the repository names it, unless it is outside the work tree.
pub fn in_work_tree(store: &Store, cwd: &Path, path: &Path) -> Option<String> {
    let path = store.git.work_tree().relative(cwd, path).ok()?;
    (!path.is_empty() && path.split('/').next() != Some(".git")).then_some(path)
}

/// Applies replacements as harnesses do: blind to line endings, and at a pinch to indentation.
fn replaced(text: &[u8], pairs: impl Iterator<Item = Replacement>) -> Vec<u8> {
    let mut text = String::from_utf8_lossy(text).replace("\r\n", "\n");
    // A patch's hunks come in order, so each is looked for after the one before.
    let mut cursor = 0;
    for pair in pairs {
        let (old, new) = (pair.old.replace("\r\n", "\n"), pair.new.replace("\r\n", "\n"));
        if old.is_empty() {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text.extend([gap, &new]);
        } else if pair.all {
            if text.matches(&old).count().saturating_mul(new.len()) <= MAX_TEXT_BYTES {
                text = text.replace(&old, &new);
            }
            cursor = 0;
        } else {
            let start = text[cursor..].find(&old).map(|at| cursor + at).or_else(|| text.find(&old));
            let exact = start.map(|start| start..start + old.len());
            let Some(range) = exact.or_else(|| find_trimmed(&text, &old)) else { continue };
            cursor = range.start + new.len();
            text.replace_range(range, &new);
        }
    }
    text.into_bytes()
}

fn find_trimmed(text: &str, old: &str) -> Option<std::ops::Range<usize>> {
    let wanted: Vec<_> = old.lines().map(str::trim).collect();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let is_it = |window: &[&str]| window.iter().map(|line| line.trim()).eq(wanted.iter().copied());
    let first = lines.windows(wanted.len().max(1)).position(is_it)?;
    let offset = |line: usize| lines[..line].iter().map(|line| line.len()).sum::<usize>();
    let end = offset(first + wanted.len());
    let keeps_ending = !old.ends_with('\n') && text[..end].ends_with('\n');
    Some(offset(first)..end - usize::from(keeps_ending))
}

fn turn_name(session: &str, turn: u32) -> String {
    if turn == 0 { session.to_owned() } else { format!("{session}#{turn}") }
}

impl Writing {
    /// The name under which lines are noted now. A decision made now waits for those lines.
    pub fn this_turn(&self, session: &str) -> String {
        turn_name(session, self.turn)
    }

    pub fn all_turns(&self, session: &str) -> Vec<String> {
        (0..=self.turn).map(|turn| turn_name(session, turn)).collect()
    }

    /// The user has typed again.
    pub fn end_turn(&mut self) {
        if std::mem::take(&mut self.coded_this_turn) {
            self.turn += 1;
        }
    }

    /// Lines are noted before they are written. Those that never are can match no commit.
    pub fn note(&mut self, store: &Store, session: &str, changes: &[FileChange]) -> Result<()> {
        changes.iter().for_each(|change| self.remember(&change.path));
        attach::note_changes(store, &self.this_turn(session), changes)
    }

    /// Notes how the files stand that a shell command may write.
    pub fn watch(
        &mut self,
        store: &Store,
        session: &str,
        commands: &[Command],
        start: &Path,
        deadline: Deadline,
    ) -> Result<()> {
        // Tests write no code, and run long enough for a person to edit meanwhile.
        let mut writers = commands.iter().enumerate().filter(|(_, command)| may_write(command));
        let configured = store.git.config().all(settings::TEST_COMMAND.key);
        let tests = test_runners::find(&configured, commands);
        if writers.all(|(position, _)| tests.contains(&position)) {
            return Ok(());
        }
        let turn = self.this_turn(session);
        let is_ours = |anchoring: &AnchorRequest| matches!(anchoring, AnchorRequest::Session { id, .. } if *id == turn);
        let is_awaited = store.pending()?.iter().any(|pending| is_ours(&pending.anchoring));
        // A generator names none of its files. Looking at them all is worth it only for a decision.
        let watched = if is_awaited {
            Watched::Everything
        } else {
            let named = named_by_writers(commands, start);
            let inside = |path: &PathBuf| in_work_tree(store, start, path);
            Watched::Files(named.iter().filter_map(inside).collect())
        };
        if watched != Watched::Files(Vec::new()) {
            self.watching = true;
            deadline.run(store, move |store| attach::watch(store, &turn, watched))?;
        }
        Ok(())
    }

    /// Credits the session with what changed in the watched files, and returns their paths.
    pub fn end_watch(
        &mut self,
        store: &Store,
        session: &str,
        deadline: Deadline,
    ) -> Result<Vec<String>> {
        if !std::mem::take(&mut self.watching) {
            return Ok(Vec::new());
        }
        let turn = self.this_turn(session);
        let paths =
            deadline.run(store, move |store| attach::end_watch(store, &turn))?.unwrap_or_default();
        paths.iter().for_each(|path| self.remember(path));
        Ok(paths)
    }

    /// For a command that never ran: what changed since is someone else's.
    pub fn drop_watch(&mut self, store: &Store, session: &str) -> Result<()> {
        if std::mem::take(&mut self.watching) {
            attach::drop_watch(store, &self.this_turn(session))
        } else {
            Ok(())
        }
    }

    fn remember(&mut self, path: &str) {
        self.coded_this_turn |= classify(path) != Class::Docs;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: &str, pairs: &[(&str, &str)]) -> String {
        let pair = |&(old, new): &(&str, &str)| Replacement {
            old: old.into(),
            new: new.into(),
            all: false,
        };
        String::from_utf8(replaced(text.as_bytes(), pairs.iter().map(pair))).unwrap()
    }

    #[test]
    fn replacements_land_where_a_harness_would_put_them() {
        assert_eq!(after("a\r\nb\r\n", &[("a\nb", "é")]), "é\n");
        assert_eq!(after("x\nm\nx\n", &[("m", "n"), ("x", "y")]), "x\nn\ny\n");
        assert_eq!(after("\ta\n\tb\nc\n", &[("  a\n  b", "z")]), "z\nc\n");
        assert_eq!(after("a", &[("absent", "z"), ("", "b")]), "a\nb");
    }
}
