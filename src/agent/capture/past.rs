//! Takes the rules through a session that is over, as its hooks would have.

use std::path::Path;

use miette::Result;

use super::{Capture, Captured, Conversation, Outlet};
use crate::agent::event::{Event, Exit, Harness, Moment, Speaker, Transcript, Turn};
use crate::agent::steps::{Deed, Step};
use crate::store::Store;

/// What the rules capture, each with the index of its step.
pub fn captured(
    store: &Store,
    harness: &dyn Harness,
    session: &str,
    cwd: &Path,
    steps: &[Step],
) -> Result<Vec<(usize, Captured)>> {
    let mut conversation = Conversation::default();
    let mut all = Vec::new();
    // What has been said since the user's last prompt.
    let mut exchange: Vec<Turn> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let has_refusal = exchange.iter().any(|turn| turn.speaker == Speaker::Refusal);
        let event = Event {
            session: session.to_owned(),
            subagent: None,
            cwd: cwd.to_owned(),
            // Only the rule for a second try looks back, and only to a refusal.
            transcript: has_refusal.then(|| Transcript::Turns(exchange.clone())),
            model: None,
            moment: Moment::SessionEnd,
        };
        let mut found = Vec::new();
        let time = step.time.map_or(0, |time| time.timestamp());
        let outlet = Outlet::Past { time, found: &mut found };
        let capture =
            Capture { store, event: &event, harness, conversation: &mut conversation, outlet };
        take_step(capture, &step.deed, &mut exchange)?;
        all.extend(found.into_iter().map(|captured| (index, captured)));
    }
    Ok(all)
}

fn take_step(mut capture: Capture<'_>, deed: &Deed, exchange: &mut Vec<Turn>) -> Result<()> {
    match deed {
        Deed::Said(turn) => {
            match turn.speaker {
                Speaker::User => {
                    let last = exchange.pop().filter(|last| last.speaker == Speaker::Agent);
                    capture.agent_said(Some(last.as_ref().map_or("", |last| &last.text)));
                    capture.prompt(&turn.text)?;
                    exchange.clear();
                }
                Speaker::Plan => capture.plan(&turn.text)?,
                Speaker::Refusal => capture.edits_announced(&turn.turned_down),
                Speaker::Agent | Speaker::Answer => {}
            }
            exchange.push(turn.clone());
        }
        Deed::Answered(questions) => capture.answers(questions)?,
        Deed::Edited(edits) => {
            capture.edits_announced(edits);
            capture.edits_ended(edits, Exit::Success)?;
        }
        Deed::SubagentEdited(_) => {}
    }
    Ok(())
}
