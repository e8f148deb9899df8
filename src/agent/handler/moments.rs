//! What each moment of a session means for capture and recall.

use miette::Result;

use super::Handler;
use crate::agent::event::{Moment, Reply, Start};
use crate::agent::observe;
use crate::agent::session::{self, Context};
use crate::attach;

impl Handler<'_> {
    /// Captures, notes what is written, and works out what the context is owed.
    pub(super) fn remember(&mut self) -> Result<Reply> {
        let store = self.store;
        let event = self.event;
        let is_working = matches!(event.moment, Moment::BeforeTool(_) | Moment::Stop { .. });
        if is_working && event.subagent.is_none() {
            self.capture().opening()?;
        }
        match &event.moment {
            Moment::SessionStart(start) => self.start(*start)?,
            Moment::SubagentStart => {}
            Moment::Prompt { text, typed } => self.prompt(text, *typed)?,
            Moment::BeforeTool(call) => {
                let reply = self.before_tool(call)?;
                if !reply.refuses && !self.harness.reach().after_tool {
                    self.files_shown(&call.tool);
                }
                return Ok(reply);
            }
            Moment::AfterTool(call, outcome) => self.after_tool(call, outcome)?,
            Moment::Stop { last_message } => {
                if event.subagent.is_none() {
                    self.capture().agent_said(last_message.as_deref());
                    self.state.writing.drop_watch(store, &event.session)?;
                }
            }
            Moment::BeforeCompaction => *self.context = Context::owed_a_start(),
            Moment::SessionEnd => {
                self.context.briefing.close();
                self.state.conversation.close();
            }
        }
        observe::consider(store, event, self.harness, self.state)?;
        Ok(Reply::default())
    }

    fn start(&mut self, start: Start) -> Result<()> {
        if start != Start::Resumed || !self.context.started {
            *self.context = Context::owed_a_start();
        }
        if start == Start::Fresh {
            session::prune(&self.store.folder())?;
            observe::prune(self.store)?;
            attach::prune_sessions(self.store)?;
        }
        Ok(())
    }

    fn prompt(&mut self, text: &str, typed: bool) -> Result<()> {
        if !self.context.started && !self.harness.reach().at_start {
            self.context.owed_start = true;
        }
        if typed && self.event.subagent.is_none() {
            self.state.writing.drop_watch(self.store, &self.event.session)?;
            self.state.writing.end_turn();
            self.capture().prompt(text)?;
        } else if self.event.subagent.is_none() {
            return Ok(());
        }
        self.context.briefing.prompted(self.store, self.deadline, text)
    }
}
