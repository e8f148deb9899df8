//! Answers one event: captures what was decided, recalls what bears on it, and lets an advisor speak.

use std::path::Path;
use std::time::{Duration, Instant};

use miette::Result;

use super::background::Deadline;
use super::capture::{Capture, Outlet};
use super::delivery::Delivery;
use super::edits::{self, in_work_tree};
use super::event::{
    Call, Change, Event, Exit, FileEdit, FileRead, Harness, Moment, Outcome, Reply, Start, Tool,
};
use super::repositories::{self, Concerned};
use super::session::{self, Context, Extras, Session, State};
use super::{observe, shell_files};
use crate::attach;
use crate::git::settings;
use crate::model::Target;
use crate::shell;
use crate::store::Store;
use crate::text::shorten;

/// How long a parallel hook of the same session is waited for.
const PATIENCE: Duration = Duration::from_secs(5);

const LATE_REASON: &str = "A hook denied an earlier tool call for the reason below. \
    If you have since repeated that call and it ran, do not repeat it again.";

/// Speaks to the agent beside the memory, as the development method does.
pub trait Advisor {
    /// What the main conversation is told first.
    fn introduction(&self, store: &Store, harness: &dyn Harness) -> String;

    fn advise(
        &self,
        store: &Store,
        event: &Event,
        harness: &dyn Harness,
        extras: &mut Extras,
    ) -> Result<Reply>;
}

/// Answers from each repository that the event is about. `began` is when the hook started. The
/// event's folder is absolute.
pub fn handle(
    repositories: &[Concerned],
    event: &Event,
    harness: &dyn Harness,
    advisor: &dyn Advisor,
    began: Instant,
) -> Reply {
    let mut whole = Reply::default();
    for Concerned { store, is_main, is_elsewhere } in repositories {
        let budget = store.git.config().bytes(&settings::BUDGET) / repositories.len();
        let reply = if *is_main {
            handle_in(store, event, harness, Some(advisor), began, budget)
        } else {
            // What was said is not about a repository whose files are only named.
            let event = Event { transcript: None, ..event.clone() };
            handle_in(store, &event, harness, None, began, budget)
        };
        let reply = reply.inspect_err(|error| store.log(error)).unwrap_or_default();
        if *is_elsewhere
            && !reply.is_empty()
            && let Ok(top) = store.git.work_dir()
        {
            whole = whole.and(Reply::context(repositories::heading(top)));
        }
        whole = whole.and(reply);
    }
    whole
}

fn handle_in(
    store: &Store,
    event: &Event,
    harness: &dyn Harness,
    advisor: Option<&dyn Advisor>,
    began: Instant,
    budget: usize,
) -> Result<Reply> {
    let work_dir = store.git.work_dir()?;
    let mut session = Session::open(&store.folder(), &event.session, PATIENCE)?;
    let delivery = Delivery::of(event);
    if session.deliveries.repeats(delivery) {
        return Ok(Reply::default());
    }
    harness.name().clone_into(&mut session.harness);
    work_dir.clone_into(&mut session.work_dir);
    let now = chrono::Utc::now().timestamp();
    session.began.get_or_insert(now);
    session.last_call = Some(now);

    let name = event.subagent.clone().unwrap_or_default();
    let mut context = session.take_context(&name);
    let deadline = Deadline::new(store, began);
    let reply = Handler {
        store,
        event,
        harness,
        advisor,
        deadline,
        budget,
        state: &mut session,
        context: &mut context,
    }
    .reply();
    session.put_context(name, context);
    // The retry of a refused call is no repeat.
    if !reply.refuses {
        session.deliveries.add(delivery);
    }
    // Unless the refusal is remembered, the retry would be refused too.
    session.save()?;
    Ok(reply)
}

struct Handler<'a> {
    store: &'a Store,
    event: &'a Event,
    harness: &'a dyn Harness,
    advisor: Option<&'a dyn Advisor>,
    deadline: Deadline,
    /// The most bytes to give with one tool call or prompt.
    budget: usize,
    state: &'a mut State,
    context: &'a mut Context,
}

impl Handler<'_> {
    /// A part that fails is logged, and the others still have their say.
    fn reply(mut self) -> Reply {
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

    /// Captures, notes what is written, and works out what the context is owed.
    fn remember(&mut self) -> Result<Reply> {
        let (store, event) = (self.store, self.event);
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

    fn before_tool(&mut self, call: &Call) -> Result<Reply> {
        let (store, Event { session, cwd, .. }) = (self.store, self.event);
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

    fn after_tool(&mut self, call: &Call, outcome: &Outcome) -> Result<()> {
        let (store, Event { session, cwd, .. }) = (self.store, self.event);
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
                let shows =
                    |words: &[String]| words.first().is_some_and(|name| tells_reasons(name));
                if command.contains("snowball")
                    && shell::commands(command)
                        .iter()
                        .filter_map(shell::Command::snowball)
                        .any(shows)
                {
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

    fn files_shown(&mut self, tool: &Tool) {
        let cwd = &self.event.cwd;
        let reads = match tool {
            Tool::Read(reads) => reads.clone(),
            Tool::Shell { command, folder } => shell_files::reads(
                &shell::commands(command),
                &cwd.join(folder.as_deref().unwrap_or(Path::new(""))),
            ),
            _ => return,
        };
        let target = |FileRead { path, lines }| {
            let path =
                cwd.join(&path).is_file().then(|| in_work_tree(self.store, cwd, &path))??;
            Some(Target { path, lines })
        };
        self.context.briefing.files_read(reads.into_iter().filter_map(target).collect());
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
            (self.context.started, budget) =
                (true, self.store.git.config().bytes(&settings::START_BUDGET));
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

    fn capture(&mut self) -> Capture<'_> {
        let State { conversation, writing, .. } = &mut *self.state;
        let briefing = &mut self.context.briefing;
        Capture {
            store: self.store,
            event: self.event,
            harness: self.harness,
            conversation,
            outlet: Outlet::Live { writing, briefing },
        }
    }

    fn or_log(&self, reply: Result<Reply>) -> Reply {
        reply.inspect_err(|error| self.store.log(error)).unwrap_or_default()
    }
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
