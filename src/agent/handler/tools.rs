//! What a tool call reads, writes or decides.

use std::path::Path;

use miette::Result;

use super::Handler;
use crate::agent::edits::{self, in_work_tree};
use crate::agent::event::{Call, Change, Event, Exit, FileEdit, FileRead, Outcome, Reply, Tool};
use crate::agent::shell_files;
use crate::model::Target;
use crate::shell;

impl Handler<'_> {
    pub(super) fn before_tool(&mut self, call: &Call) -> Result<Reply> {
        let store = self.store;
        let Event { session, cwd, .. } = self.event;
        match &call.tool {
            Tool::Edit(edits) => {
                let reply = self.before_edit(edits)?;
                if !reply.refuses && self.event.subagent.is_none() {
                    self.capture().edits_announced(edits);
                }
                return Ok(reply);
            }
            Tool::Plan(plan) => self.context.briefing.check_plan(store, self.deadline, plan)?,
            Tool::Shell { command, folder } => {
                let start = cwd.join(folder.as_deref().unwrap_or(Path::new("")));
                self.state.writing.watch(
                    store,
                    session,
                    &shell::commands(command),
                    &start,
                    self.deadline,
                )?;
            }
            _ => {}
        }
        Ok(Reply::default())
    }

    fn before_edit(&mut self, edits: &[FileEdit]) -> Result<Reply> {
        let store = self.store;
        let changes = edits::changes(store, &self.event.cwd, edits, false)?;
        self.state.writing.note(store, &self.event.session, &changes)?;
        self.state.writing.announced = true;
        let briefing = &mut self.context.briefing;
        for plan in edits.iter().filter_map(plan_text) {
            briefing.check_plan(store, self.deadline, &plan)?;
        }
        if changes.is_empty() {
            return Ok(Reply::default());
        }
        briefing.before_edit(store, self.deadline, changes, self.budget)
    }

    pub(super) fn after_tool(&mut self, call: &Call, outcome: &Outcome) -> Result<()> {
        let store = self.store;
        let Event { session, cwd, .. } = self.event;
        self.files_shown(&call.tool);
        match &call.tool {
            Tool::Ask(questions) if outcome.exit != Exit::Failure => {
                self.capture().answers(questions)?
            }
            Tool::Plan(plan) if outcome.exit == Exit::Success => self.capture().plan(plan)?,
            Tool::Edit(edits) => {
                if !self.state.writing.announced && outcome.exit != Exit::Failure {
                    let changes = edits::changes(store, cwd, edits, true)?;
                    self.state.writing.note(store, session, &changes)?;
                }
                if self.event.subagent.is_none() {
                    self.capture().edits_ended(edits, outcome.exit)?;
                }
            }
            Tool::Shell { command, .. } => {
                if asks_for_reasons(command) {
                    self.context.briefing.has_read(&outcome.output);
                }
                let written = self.state.writing.end_watch(store, session, self.deadline)?;
                self.context
                    .briefing
                    .files_read(written.iter().take(8).map(Target::whole).collect());
            }
            Tool::Other(name)
                if name.contains("snowball")
                    && name.rsplit(['_', '-']).next().is_some_and(tells_reasons) =>
            {
                self.context.briefing.has_read(&outcome.output);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn files_shown(&mut self, tool: &Tool) {
        let cwd = &self.event.cwd;
        let reads = match tool {
            Tool::Read(reads) => reads.clone(),
            Tool::Shell { command, folder } => shell_files::reads(
                &shell::commands(command),
                &cwd.join(folder.as_deref().unwrap_or(Path::new(""))),
            ),
            _ => return,
        };
        let mut targets = Vec::new();
        for FileRead { path, lines } in reads {
            if cwd.join(&path).is_file()
                && let Some(path) = in_work_tree(self.store, cwd, &path)
            {
                targets.push(Target { path, lines });
            }
        }
        self.context.briefing.files_read(targets);
    }
}

/// Whether a shell line runs a command of ours that tells reasons.
fn asks_for_reasons(line: &str) -> bool {
    let tells = |words: &[String]| words.first().is_some_and(|name| tells_reasons(name));
    line.contains("snowball")
        && shell::commands(line).iter().filter_map(shell::Command::snowball).any(tells)
}

/// Whether this command of ours shows decisions with their reasons, or makes one.
fn tells_reasons(command: &str) -> bool {
    matches!(command, "why" | "show" | "recall" | "record" | "edit")
}

/// What an edit adds to a plan or a design, in the repository or in the harness's own folder.
fn plan_text(edit: &FileEdit) -> Option<String> {
    let folder = edit.path.parent()?.file_name()?;
    let is_plan = edit.path.extension()? == "md" && (folder == "plans" || folder == "specs");
    match &edit.change {
        Change::Write(text) if is_plan => Some(text.clone()),
        Change::Replace(pairs) if is_plan => {
            Some(pairs.iter().flat_map(|pair| [&pair.new, "\n\n"]).collect())
        }
        _ => None,
    }
}
