//! Tells an event from the same one delivered again, as by a plugin and by a project's settings.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::event::{Event, Moment, Start};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Delivery {
    print: u64,
    /// In milliseconds. `None` for a tool call with an id, which never happens twice.
    time: Option<i64>,
    /// Copilot runs the hooks of the first prompt between those of the start.
    #[serde(skip)]
    may_come_late: bool,
}

impl Delivery {
    pub fn of(event: &Event) -> Self {
        let mut hasher = Xxh3Default::new();
        (&event.subagent, &event.moment).hash(&mut hasher);
        let has_id = matches!(&event.moment, Moment::BeforeTool(call) | Moment::AfterTool(call, _) if call.id.is_some());
        Self {
            print: hasher.finish(),
            time: (!has_id).then(|| chrono::Utc::now().timestamp_millis()),
            may_come_late: event.moment == Moment::SessionStart(Start::Fresh),
        }
    }
}

/// A session's latest events.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Deliveries(Vec<Delivery>);

impl Deliveries {
    pub fn repeats(&self, new: Delivery) -> bool {
        let Some(now) = new.time else { return self.0.iter().any(|old| old.print == new.print) };
        let is_recent = |time: i64| now.abs_diff(time) < 2000;
        let mut latest = self.0.iter().rev().take(if new.may_come_late { 2 } else { 1 });
        latest.any(|old| old.print == new.print && old.time.is_some_and(is_recent))
    }

    pub fn add(&mut self, delivery: Delivery) {
        const KEPT: usize = 16;
        self.0.drain(..self.0.len().saturating_sub(KEPT - 1));
        self.0.push(delivery);
    }
}
