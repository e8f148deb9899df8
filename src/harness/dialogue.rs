//! Builds a transcript's turns, so that every harness shows the observer the same things: what was
//! said, answered questions, approved plans, and the user's words on a call that they turned down.

use chrono::DateTime;
use serde_json::Value;

use super::fields;
use crate::agent::event::{Change, FileEdit, Speaker, Tool, Turn};
use crate::agent::steps::{Deed, Steps};
use crate::redact::redact;
use crate::text::shorten;

/// Enough of a call to tell what the user objected to.
const EDIT_BYTES: usize = 400;
const COMMAND_BYTES: usize = 200;

#[derive(Default)]
pub struct Dialogue {
    pub turns: Vec<Turn>,
    /// The same with its times and edits, for a session that is read after it is over.
    pub steps: Steps,
}

impl Dialogue {
    /// Notes the time of what follows: in RFC 3339, or in milliseconds since 1970.
    pub fn at(&mut self, time: &Value) {
        let time = match time.as_i64() {
            Some(milliseconds) => DateTime::from_timestamp_millis(milliseconds),
            None => time.as_str().and_then(|time| time.parse().ok()),
        };
        if let Some(time) = time {
            self.steps.note_time(time);
        }
    }

    pub fn extend(&mut self, turns: impl IntoIterator<Item = Turn>) {
        for turn in turns {
            self.steps.add(Deed::Said(turn.clone()));
            self.turns.push(turn);
        }
    }

    /// A message. Only those of the roles `user` and `assistant` count.
    pub fn said(&mut self, role: &str, text: String) {
        self.extend(fields::turn(role, text));
    }

    /// A call that succeeded. Only answers, plans and edits count.
    pub fn succeeded(&mut self, tool: &Tool) {
        match tool {
            Tool::Edit(edits) => self.steps.add(Deed::Edited(edits.clone())),
            Tool::Ask(questions) => {
                self.steps.add(Deed::Answered(questions.clone()));
                for question in questions {
                    self.add(Speaker::Answer, &question.in_words());
                }
            }
            Tool::Plan(plan) => self.add(Speaker::Plan, plan),
            _ => {}
        }
    }

    /// A call that the user turned down with these words.
    pub fn turned_down(&mut self, tool: Tool, words: &str) {
        let words = words.trim();
        if words.is_empty() {
            return;
        }
        let mut refusal = Turn::new(Speaker::Refusal, words);
        match tool {
            // What comes with a dismissed question is the harness's own text.
            Tool::Ask(_) => return,
            Tool::Plan(plan) => self.add(Speaker::Agent, &plan),
            Tool::Shell { command, .. } => {
                let command = shorten(&redact(&command), COMMAND_BYTES).into_owned();
                self.add(Speaker::Agent, &format!("(About to run:)\n{command}"));
            }
            Tool::Edit(edits) => {
                if let Some(edit) = edits.first() {
                    self.add(Speaker::Agent, &in_brief(edit));
                }
                refusal.turned_down = edits;
            }
            _ => {}
        }
        self.extend([refusal]);
    }

    fn add(&mut self, speaker: Speaker, text: &str) {
        if !text.trim().is_empty() {
            self.extend([Turn::new(speaker, text)]);
        }
    }
}

fn in_brief(edit: &FileEdit) -> String {
    let name = edit.path.file_name().unwrap_or_default().display();
    let code = match &edit.change {
        Change::Write(text) => text.as_str(),
        Change::Replace(pairs) => pairs.first().map_or("", |pair| pair.new.as_str()),
        Change::Delete => return format!("(About to delete {name}.)"),
    };
    format!("(About to write in {name}:)\n{}", shorten(&redact(code), EDIT_BYTES))
}
