//! What the agent is told now, and what is held until its harness can pass it on.

use miette::Result;

use super::Handler;
use crate::agent::event::{Moment, Reply};
use crate::git::settings;
use crate::text::shorten;

const LATE_REASON: &str = "A hook denied an earlier tool call for the reason below. \
    If you have since repeated that call and it ran, do not repeat it again.";

impl Handler<'_> {
    /// A part that fails is logged, and the others still have their say.
    pub(super) fn reply(mut self) -> Reply {
        let ours = self.remember();
        let ours = self.or_log(ours);
        if ours.refuses {
            return self.refuse(ours);
        }
        let advice = self.advisor.map_or(Ok(Reply::default()), |advisor| {
            advisor.advise(self.store, self.event, self.harness, &mut self.state.extras)
        });
        let advice = self.or_log(advice);
        if advice.refuses && matches!(self.event.moment, Moment::BeforeTool(_)) {
            return self.refuse(advice);
        }
        let held = Reply::context(std::mem::take(&mut self.context.held)).and(advice);
        if self.harness.reach().covers(&self.event.moment) {
            self.context.owed_reason = false;
            return self.deliver(held.text);
        }
        // An agent that gives up without knowing why it was refused is started again.
        if self.context.owed_reason && matches!(self.event.moment, Moment::Stop { .. }) {
            self.context.owed_reason = false;
            return held;
        }
        let mut room = self.budget;
        if self.context.owed_reason {
            // The reason itself may fill the budget.
            room = room.saturating_add(Reply::context(LATE_REASON).size_with_gap());
        }
        self.context.held = shorten(&held.text, room).into_owned();
        Reply::default()
    }

    /// Where the model is not told why, the reason is kept for the next text that reaches it.
    fn refuse(&mut self, refusal: Reply) -> Reply {
        if !self.harness.reach().with_refusal && !self.context.held.contains(&refusal.text) {
            let reason = Reply::context(LATE_REASON).and(Reply::context(&refusal.text));
            let earlier = Reply::context(std::mem::take(&mut self.context.held));
            self.context.held = reason.and(earlier).text;
            self.context.owed_reason = true;
        }
        refusal
    }

    /// The advisor's words, then as much recall as the budget has room for.
    fn deliver(&mut self, held: String) -> Reply {
        let mut reply = Reply::default();
        let mut budget = self.budget;
        // What was said before a tool ran counts against the same call.
        let spent = std::mem::take(&mut self.context.spent);
        if matches!(self.event.moment, Moment::AfterTool(..)) {
            budget = budget.saturating_sub(spent);
        }
        if std::mem::take(&mut self.context.owed_start) {
            self.context.started = true;
            budget = self.store.git.config().bytes(&settings::START_BUDGET);
            self.context.briefing.introduce();
            if self.event.subagent.is_none()
                && let Some(advisor) = self.advisor
            {
                let introduction = advisor.introduction(self.store, self.harness);
                if introduction.len() <= budget {
                    reply = Reply::context(introduction);
                }
            }
        }
        reply = reply.and(Reply::context(held));
        let room = budget.saturating_sub(reply.size_with_gap());
        reply = reply.and(Reply::context(self.context.briefing.deliver(
            self.store,
            self.deadline,
            room,
        )));
        if matches!(self.event.moment, Moment::BeforeTool(_)) {
            self.context.spent = reply.text.len();
        }
        reply
    }

    fn or_log(&self, reply: Result<Reply>) -> Reply {
        reply.inspect_err(|error| self.store.log(error)).unwrap_or_default()
    }
}
