//! What happened in a session, in order, as its transcript tells it.

use std::ops::Range;

use chrono::{DateTime, Utc};

use super::event::{FileEdit, Question, Speaker, Turn};

#[derive(Default)]
pub struct Steps {
    pub all: Vec<Step>,
    /// The session lies within these.
    pub times: Option<Range<DateTime<Utc>>>,
    latest_time: Option<DateTime<Utc>>,
}

pub struct Step {
    pub time: Option<DateTime<Utc>>,
    pub deed: Deed,
}

pub enum Deed {
    Said(Turn),
    Answered(Vec<Question>),
    Edited(Vec<FileEdit>),
    SubagentEdited(Vec<FileEdit>),
}

impl Steps {
    /// What is added from here on happened at this time.
    pub fn note_time(&mut self, time: DateTime<Utc>) {
        let known = self.times.take().unwrap_or(time..time);
        self.times = Some(known.start.min(time)..known.end.max(time));
        self.latest_time = Some(time);
    }

    pub fn add(&mut self, deed: Deed) {
        self.all.push(Step { time: self.latest_time, deed });
    }

    /// Only what a subagent wrote counts, since no user speaks to it.
    pub fn add_subagent(&mut self, subagent: Self) {
        for Step { time, deed } in subagent.all {
            if let Deed::Edited(edits) | Deed::SubagentEdited(edits) = deed {
                let place = self.all.partition_point(|step| step.time <= time);
                self.all.insert(place, Step { time, deed: Deed::SubagentEdited(edits) });
            }
        }
    }

    /// The steps from the user's last prompt before one of them up to the next prompt.
    pub fn exchange_of(&self, step: usize) -> &[Step] {
        let is_prompt =
            |step: &Step| matches!(&step.deed, Deed::Said(turn) if turn.speaker == Speaker::User);
        let start = self.all[..=step].iter().rposition(is_prompt).unwrap_or(0);
        let later = self.all[step + 1..].iter().take_while(|step| !is_prompt(step)).count();
        &self.all[start..=step + later]
    }
}
