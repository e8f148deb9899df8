//! Decisions that a conversation states in a structured way: answers, plans, picks, approvals
//! and corrected edits.
//!
//! Whatever needs rewording to stand alone is left to the observer.

mod approval;
mod correction;
mod free_text;
#[cfg(test)]
mod fuzz;
mod menu;
pub mod past;
mod plan;
mod process;
mod proposal;
pub mod question;
mod reason;
mod wording;

use std::collections::BTreeMap;

use miette::Result;
use serde::{Deserialize, Serialize};

pub use approval::asks_to_build;
use approval::{Approval, approval};
use correction::TurnedDown;
use menu::Menu;
use proposal::Proposal;
use wording::Wording;

use super::edits::{Writing, in_work_tree};
use super::event::{Event, Exit, FileEdit, Harness, Question, Speaker, Transcript};
use super::inject::Briefing;
use super::transcript;
use crate::attach;
use crate::model::{Id, Record, Source};
use crate::redact::redact;
use crate::store::{AnchorRequest, Store};
use crate::text::distinctive::distinctive_terms;

/// An approval this soon after an answer only confirms it.
const ECHO_SECONDS: i64 = 60;
/// How much of a transcript's end is read for the agent's last message.
const TAIL_BYTES: u64 = 512 * 1024;
/// Bounds the session's file where a harness never tells how an edit ended.
const MAX_OPEN_EDITS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    pub record: Record,
    /// About how to work, and so not about any code.
    pub process: bool,
    /// What later code that carries it out would name.
    pub terms: Vec<String>,
}

impl Captured {
    fn about_code(record: Record) -> Self {
        let title = wording::split_at(&record.title, &[" instead of ", " rather than "]);
        let terms = distinctive_terms(title.map_or(&record.title, |(chosen, _)| chosen));
        Self { record, process: false, terms }
    }
}

/// What an agent's message puts to the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Offer {
    Menu(Menu),
    Proposal(Box<Proposal>),
}

impl Offer {
    fn in_message(message: &str) -> Option<Self> {
        let message = reason::readable(message);
        if !message.contains("<proposed_plan>")
            && let Some(menu) = Menu::in_message(&message)
        {
            return Some(Self::Menu(menu));
        }
        proposal::in_message(&message).map(|proposal| Self::Proposal(Box::new(proposal)))
    }
}

/// Where the conversation stands. It holds nothing that has not been redacted.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// What the agent's last message put forward, until the user replies.
    offer: Option<Offer>,
    /// The harness gave that message, so the transcript has nothing to add.
    heard: bool,
    /// The session's first request has been seen.
    opened: bool,
    /// When something was last chosen, and its title, until the user's next prompt.
    last_choice: Option<(i64, String)>,
    /// The keys of what has been captured.
    keys: Vec<Id>,
    /// For each question, the decision that its latest answer became.
    answers: BTreeMap<Id, Id>,
    /// Stand for the files of edits that were announced and have had no result. No hook tells of
    /// an edit that the user turns down, so this is the only sign of one.
    open_edits: Vec<Id>,
}

impl Conversation {
    /// Notes a choice, so that an approval straight after it is not taken for another.
    pub fn chose(&mut self, title: &str, time: i64) {
        self.last_choice = Some((time, redact(title).into_owned()));
    }

    /// If the session is resumed, its transcript has the offer.
    pub fn close(&mut self) {
        self.offer = None;
        self.heard = false;
    }
}

pub struct Capture<'a> {
    pub store: &'a Store,
    pub event: &'a Event,
    pub harness: &'a dyn Harness,
    pub conversation: &'a mut Conversation,
    pub outlet: Outlet<'a>,
}

/// Where captured records go.
pub enum Outlet<'a> {
    /// To the store, as pending ones.
    Live { writing: &'a Writing, briefing: &'a mut Briefing },
    /// To the caller, who reads a session that is over. Such a record is known by its source key.
    Past { time: i64, found: &'a mut Vec<Captured> },
}

impl Capture<'_> {
    /// The agent has ended its turn.
    pub fn agent_said(&mut self, message: Option<&str>) {
        self.conversation.heard = message.is_some();
        self.conversation.offer = message.and_then(Offer::in_message);
    }

    pub fn answers(&mut self, questions: &[Question]) -> Result<()> {
        for asked in questions {
            let Some(mut captured) = question::capture(asked) else { continue };
            let identity = Source::key_of(&[&redact(&question::identity(asked))]);
            // A change of mind. The observer may have reworded the first answer since.
            if let Some(&earlier) = self.conversation.answers.get(&identity) {
                captured.record.supersedes.push(match self.outlet {
                    Outlet::Live { .. } => attach::latest_wording(self.store, earlier)?,
                    Outlet::Past { .. } => earlier,
                });
            }
            if let Some(id) = self.choose(captured)? {
                self.conversation.answers.insert(identity, id);
            }
        }
        Ok(())
    }

    /// A plan that a person has approved.
    pub fn plan(&mut self, plan: &str) -> Result<()> {
        if let Some(record) = plan::record(plan) {
            self.choose(Captured::about_code(record))?;
        }
        Ok(())
    }

    /// Edits that are about to be made, if the user allows them.
    pub fn edits_announced(&mut self, edits: &[FileEdit]) {
        let open = &mut self.conversation.open_edits;
        open.extend(edits.iter().map(file_key));
        open.drain(..open.len().saturating_sub(MAX_OPEN_EDITS));
    }

    /// The result of those edits. One may be the second try at an edit that was turned down.
    pub fn edits_ended(&mut self, edits: &[FileEdit], exit: Exit) -> Result<()> {
        for edit in edits {
            let key = file_key(edit);
            let open = &mut self.conversation.open_edits;
            if let Some(own) = open.iter().position(|other| *other == key) {
                open.remove(own);
            }
            if exit == Exit::Success && open.contains(&key) {
                self.second_try(edit)?;
            }
        }
        Ok(())
    }

    fn second_try(&mut self, edit: &FileEdit) -> Result<()> {
        let Some(source) = &self.event.transcript else { return Ok(()) };
        let turns = transcript::turns(source, self.harness, TAIL_BYTES)?;
        let turned_down = TurnedDown::find(&turns, edit);
        if turned_down.as_ref().is_some_and(|first| !first.is_retried_by(edit)) {
            return Ok(());
        }
        let key = file_key(edit);
        self.conversation.open_edits.retain(|open| *open != key);
        if let Some(turned_down) = turned_down
            && let Some(path) = in_work_tree(self.store, &self.event.cwd, &edit.path)
            && let Some(captured) = turned_down.decision(&path, edit)
        {
            self.keep(captured)?;
        }
        Ok(())
    }

    /// A harness that hands a plan to a fresh context may send no prompt for it.
    pub fn opening(&mut self) -> Result<()> {
        let Some(source @ Transcript::File(_)) = &self.event.transcript else { return Ok(()) };
        if self.conversation.opened || transcript::size(source) == 0 {
            return Ok(());
        }
        self.conversation.opened = true;
        match transcript::first_turn(source, self.harness)? {
            Some(turn) if turn.speaker == Speaker::Plan => self.plan(&turn.text),
            _ => Ok(()),
        }
    }

    /// A prompt that a person typed.
    pub fn prompt(&mut self, text: &str) -> Result<()> {
        self.conversation.opened = true;
        let mut offer = self.conversation.offer.take();
        let heard = std::mem::take(&mut self.conversation.heard);
        let last_choice = self.conversation.last_choice.take();
        if let Some(plan) = transcript::handed_plan(text) {
            return self.plan(plan);
        }
        if !heard && text.len() <= approval::MAX_REPLY_BYTES {
            offer = self.offer_in_transcript(text)?;
        }
        match offer {
            Some(Offer::Menu(menu)) => {
                if let Some(captured) = menu.pick(text) {
                    self.choose(captured)?;
                }
            }
            Some(Offer::Proposal(proposal)) => {
                let approves = match approval(text) {
                    Some(Approval::Outright) => true,
                    Some(Approval::Assent) => proposal.asks,
                    None => false,
                };
                let echoes = last_choice
                    .is_some_and(|choice| repeats(&proposal.record, &choice, self.now()));
                if approves && !echoes {
                    self.keep(Captured::about_code(proposal.record))?;
                }
            }
            None => {}
        }
        Ok(())
    }

    fn offer_in_transcript(&self, prompt: &str) -> Result<Option<Offer>> {
        let Some(source) = &self.event.transcript else { return Ok(None) };
        let mut turns = transcript::turns(source, self.harness, TAIL_BYTES)?;
        turns.pop_if(|turn| turn.speaker == Speaker::User && turn.text.trim() == prompt.trim());
        let message = turns.pop().filter(|turn| turn.speaker == Speaker::Agent);
        Ok(message.and_then(|turn| Offer::in_message(&turn.text)))
    }

    fn choose(&mut self, captured: Captured) -> Result<Option<Id>> {
        if captured.process {
            return Ok(None);
        }
        self.conversation.chose(&captured.record.title, self.now());
        self.keep(captured)
    }

    /// Stores it, unless this session has already.
    fn keep(&mut self, Captured { mut record, terms, .. }: Captured) -> Result<Option<Id>> {
        let session = &self.event.session;
        let key = Source::key_of(&["captured", session, &redact(&record.context), &record.title]);
        if self.conversation.keys.contains(&key) {
            return Ok(None);
        }
        record.source.key = Some(key);
        record.source.session = Some(session.clone());
        let id = match &mut self.outlet {
            Outlet::Live { writing, briefing } => {
                let anchoring = AnchorRequest::Session { id: writing.this_turn(session), terms };
                let record = attach::authored(self.store, record);
                let id = attach::record_captured(self.store, record, anchoring)?;
                briefing.knows(id);
                id
            }
            Outlet::Past { found, .. } => {
                found.push(Captured { record, process: false, terms });
                key
            }
        };
        self.conversation.keys.push(key);
        Ok(Some(id))
    }

    fn now(&self) -> i64 {
        match self.outlet {
            Outlet::Live { .. } => chrono::Utc::now().timestamp(),
            Outlet::Past { time, .. } => time,
        }
    }
}

/// Whether approving a proposal only confirms the choice made just before.
fn repeats(proposed: &Record, (time, choice): &(i64, String), now: i64) -> bool {
    let choice = Wording::of(choice.rsplit([':', '?']).next().unwrap_or_default());
    now - time <= ECHO_SECONDS || Wording::of(&proposed.title).includes(&choice)
}

fn file_key(edit: &FileEdit) -> Id {
    Id::of(edit.path.as_os_str().as_encoded_bytes())
}
