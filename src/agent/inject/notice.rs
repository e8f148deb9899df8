//! Recalled decisions on their way to one context, which gets each of them once.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::agent::frame::{Frame, Quote};
use crate::model::Decision;
use crate::recall::Finding;

const MAX_UPTAKES: usize = 20;

/// Short ids of decisions, and names for the warnings about their rejected options.
pub type Seen = BTreeSet<String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notice {
    heading: String,
    items: Vec<Item>,
    left_out: usize,
    /// The command that shows what does not fit.
    rest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Item {
    /// It is left out if the first has been seen. Showing it marks them all.
    marks: Vec<String>,
    quote: Quote,
}

impl Notice {
    pub fn new(heading: impl Into<String>, rest: impl Into<String>) -> Self {
        Self { heading: heading.into(), rest: rest.into(), ..Self::default() }
    }

    /// Those that could not fit in `room` bytes are only counted.
    #[must_use]
    pub fn with_decisions<'a>(
        mut self,
        decisions: impl IntoIterator<Item = &'a Decision>,
        seen: &Seen,
        room: usize,
    ) -> Self {
        let mut size = 0;
        for decision in decisions {
            let mark = decision.id.short();
            if seen.contains(&mark) {
                continue;
            }
            if size <= room {
                let quote = Quote::of(decision);
                size += quote.size();
                self.items.push(Item { marks: vec![mark], quote });
            } else {
                self.left_out += 1;
            }
        }
        self
    }

    #[must_use]
    pub fn with_prose(mut self, text: &str) -> Self {
        self.items
            .extend(Quote::prose(text).into_iter().map(|quote| Item { marks: Vec::new(), quote }));
        self
    }

    /// Having seen a decision and taking up its rejected option anyway is worth one reminder.
    /// A reminder tells of one option, so it does not make the decision seen.
    pub fn add_uptake(&mut self, finding: &Finding, seen: &Seen) {
        let Finding { decision, rejected, .. } = finding;
        let id = decision.id.short();
        let place = decision.ruled_out().iter().position(|other| other == rejected);
        let mark = format!("{id}-{}", place.unwrap_or_default());
        if !seen.contains(&mark) && self.items.len() < MAX_UPTAKES {
            let quote = if seen.contains(&id) { Quote::against } else { Quote::against_in_full };
            self.items.push(Item { marks: vec![mark], quote: quote(finding) });
        }
    }

    /// A context that has been shown a quote with this mark is not shown another.
    pub fn add_once(&mut self, mark: String, quote: Quote) {
        self.items.push(Item { marks: vec![mark], quote });
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// At most `budget` bytes. What is shown is added to `seen`.
    pub fn deliver(self, budget: usize, seen: &mut Seen) -> String {
        let mut frame = Frame::new(&self.heading, budget);
        for item in self.items {
            if !item.marks.first().is_some_and(|mark| seen.contains(mark))
                && frame.add_quote(&item.quote)
            {
                seen.extend(item.marks);
            }
        }
        frame.leave_out(self.left_out);
        frame.finish(&self.rest)
    }
}
