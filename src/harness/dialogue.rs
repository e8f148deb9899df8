//! Builds a transcript's turns, so that every harness shows the observer the same things: what was
//! said, answered questions, approved plans, and the user's words on a call that they turned down.

use super::fields;
use crate::agent::event::{Change, FileEdit, Speaker, Tool, Turn};
use crate::redact::redact;
use crate::text::shorten;

/// Enough of a call to tell what the user objected to.
const EDIT_BYTES: usize = 400;
const COMMAND_BYTES: usize = 200;

#[derive(Default)]
pub struct Dialogue {
    pub turns: Vec<Turn>,
}

impl Dialogue {
    /// A message. Only those of the roles `user` and `assistant` count.
    pub fn said(&mut self, role: &str, text: String) {
        self.turns.extend(fields::turn(role, text));
    }

    /// A call that succeeded. Only answers and plans count.
    pub fn succeeded(&mut self, tool: &Tool) {
        match tool {
            Tool::Ask(questions) => {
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
        self.turns.push(refusal);
    }

    fn add(&mut self, speaker: Speaker, text: &str) {
        if !text.trim().is_empty() {
            self.turns.push(Turn::new(speaker, text));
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
