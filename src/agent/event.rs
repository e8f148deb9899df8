//! What happens in an agent's session, and what we answer, in no harness's dialect.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::headless::{Model, Observer};
use crate::model::LineRange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// The conversation. A subagent has its parent's where the harness tells it.
    pub session: String,
    /// Set inside a subagent, which is a context of its own.
    pub subagent: Option<String>,
    /// What relative paths start from. Empty for the hook's own folder.
    pub cwd: PathBuf,
    pub transcript: Option<Transcript>,
    /// Where the event names it.
    pub model: Option<Model>,
    pub moment: Moment,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    SessionStart(Start),
    SubagentStart,
    Prompt {
        text: String,
        /// By a person, and not by the harness, a parent agent or a timer.
        typed: bool,
    },
    BeforeTool(Call),
    AfterTool(Call, Outcome),
    /// The agent has finished its turn.
    Stop {
        /// Where the harness does not give it, it is taken from the transcript.
        last_message: Option<String>,
    },
    /// The context is really about to be summarized.
    BeforeCompaction,
    SessionEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    Fresh,
    /// With all that the context held before.
    Resumed,
    Compacted,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub id: Option<String>,
    pub tool: Tool,
}

/// Paths are as the harness gave them: absolute, or relative to [`Event::cwd`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    Read(Vec<FileRead>),
    /// Looks through files or their names.
    Search,
    Edit(Vec<FileEdit>),
    Shell {
        command: String,
        /// Where it runs, if not in [`Event::cwd`].
        folder: Option<PathBuf>,
    },
    /// Asks the user. After the call, the questions hold their answers.
    Ask(Vec<Question>),
    /// Puts a plan before the user. It succeeds only if a person approves.
    Plan(String),
    /// Hands this task to a subagent.
    Dispatch(String),
    /// Loads the skill of this name.
    Skill(String),
    /// Any other, by the harness's name for it.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileRead {
    pub path: PathBuf,
    /// `None` for all of them. The end may lie past the file's.
    pub lines: Option<LineRange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileEdit {
    pub path: PathBuf,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// The whole new contents.
    Write(String),
    /// Applied in order. A patch's hunk is one of them, with its context lines on both sides.
    Replace(Vec<Replacement>),
    Delete,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Replacement {
    /// Empty where text is only added, at no known place.
    pub old: String,
    pub new: String,
    /// Every occurrence, and not just the first.
    pub all: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Question {
    pub text: String,
    /// A word or two for its subject.
    pub header: String,
    pub options: Vec<Choice>,
    /// The labels chosen, and any free text. Empty unless a person answered.
    pub answer: Vec<String>,
    /// What the person remarked beside the answer.
    pub note: String,
}

impl Question {
    /// The question, its options and its answer as a turn's text. Empty unless a person answered.
    pub fn in_words(&self) -> String {
        if self.answer.is_empty() {
            return String::new();
        }
        let mut words = format!("{}\n", self.text);
        for Choice { label, description } in &self.options {
            words += &format!("- {label}: {description}\n");
        }
        words + &format!("Answer: {} {}", self.answer.join(", "), self.note)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choice {
    pub label: String,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub exit: Exit,
    /// What a shell command printed on both streams, or a tool's error.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    Success,
    Failure,
    /// It ended, and the harness does not say how.
    Unknown,
    /// It was interrupted, or is still running in the background.
    Unfinished,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transcript {
    /// In the harness's own format, which its adapter reads.
    File(PathBuf),
    /// The whole conversation so far, from a harness that keeps no file.
    Turns(Vec<Turn>),
}

/// Something said. Tool calls, their results and injected text are no turns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub speaker: Speaker,
    pub text: String,
    /// The edits that a [`Speaker::Refusal`] stopped.
    #[serde(skip)]
    pub turned_down: Vec<FileEdit>,
}

impl Turn {
    pub fn new(speaker: Speaker, text: impl Into<String>) -> Self {
        Self { speaker, text: text.into(), turned_down: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Speaker {
    User,
    Agent,
    /// The user, through the harness's tool for questions. The text holds the questions too.
    Answer,
    /// The user, on turning down a tool call or a plan.
    Refusal,
    /// A plan that the user approved.
    Plan,
}

/// When a harness passes our text on to its model. What it cannot take is kept for later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    pub at_start: bool,
    pub at_prompt: bool,
    pub before_tool: bool,
    pub after_tool: bool,
    /// The model is told why a tool call was refused, and not only the user.
    pub with_refusal: bool,
}

impl Reach {
    pub const USUAL: Self = Self {
        at_start: true,
        at_prompt: true,
        before_tool: false,
        after_tool: true,
        with_refusal: true,
    };

    pub fn covers(self, moment: &Moment) -> bool {
        match moment {
            Moment::SessionStart(_) | Moment::SubagentStart => self.at_start,
            Moment::Prompt { .. } => self.at_prompt,
            Moment::BeforeTool(_) => self.before_tool,
            Moment::AfterTool(..) => self.after_tool,
            // Text at a stop would start the agent again.
            Moment::Stop { .. } | Moment::BeforeCompaction | Moment::SessionEnd => false,
        }
    }
}

/// What the agent layer needs to know of the harness that it is talking to.
pub trait Harness {
    fn name(&self) -> &str;
    fn reach(&self) -> Reach;
    /// The turns in a transcript file, or in its tail.
    fn turns(&self, transcript: &str) -> Vec<Turn>;
    fn observer(&self) -> Option<&'static Observer>;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// For the model.
    pub text: String,
    /// The tool must not run, and the text is the reason. Only in answer to [`Moment::BeforeTool`].
    pub refuses: bool,
}

impl Reply {
    pub fn context(text: impl Into<String>) -> Self {
        Self { text: text.into(), refuses: false }
    }

    pub fn refusal(text: impl Into<String>) -> Self {
        Self { text: text.into(), refuses: true }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.refuses
    }

    /// The bytes that it takes when another reply follows it.
    pub fn size_with_gap(&self) -> usize {
        if self.text.is_empty() { 0 } else { self.text.len() + 2 }
    }

    /// Both replies as one, which refuses if either does.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        if !self.text.is_empty() && !other.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(&other.text);
        self.refuses |= other.refuses;
        self
    }
}
