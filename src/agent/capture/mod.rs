//! Decisions taken in conversation: answers, approvals and approved plans.

mod approval;
mod free_text;
#[cfg(test)]
mod fuzz;
mod process;
mod proposal;
pub mod question;
mod wording;

use std::collections::BTreeMap;

use miette::Result;
use serde::{Deserialize, Serialize};

use approval::{Approval, approval};
use proposal::Proposal;
use wording::Wording;

use super::edits::Writing;
use super::event::{Event, Harness, Question, Speaker, Transcript};
use super::inject::Briefing;
use super::transcript;
use crate::attach;
use crate::model::{Id, Record, Source};
use crate::recall::PROCESS_TAG;
use crate::redact::redact;
use crate::store::{AnchorRequest, Store};

/// An approval this soon after an answer only confirms it.
const ECHO_SECONDS: i64 = 60;
/// How much of a transcript's end is read for the agent's last message.
const TAIL_BYTES: u64 = 512 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Captured {
    pub record: Record,
    /// About how to work, and so never anchored.
    pub process: bool,
    /// What later code that carries it out would name.
    pub terms: Vec<String>,
}

/// Where the conversation stands. It holds nothing that has not been redacted.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// What the agent's last message put forward, until the user replies.
    proposal: Option<Proposal>,
    /// The harness gave that message, so the transcript has nothing to add.
    heard: bool,
    /// When something was last chosen, and its title, until the user's next prompt.
    last_choice: Option<(i64, String)>,
    /// The keys of what has been captured.
    keys: Vec<Id>,
    /// For each question, the decision that its latest answer became.
    answers: BTreeMap<Id, Id>,
}

impl Conversation {
    /// Notes a choice, so that an approval straight after it is not taken for another.
    pub fn chose(&mut self, title: &str) {
        self.last_choice = Some((now(), redact(title).into_owned()));
    }

    /// If the session is resumed, its transcript has the proposal.
    pub fn close(&mut self) {
        (self.proposal, self.heard) = (None, false);
    }
}

pub struct Capture<'a> {
    pub store: &'a Store,
    pub event: &'a Event,
    pub harness: &'a dyn Harness,
    pub conversation: &'a mut Conversation,
    pub writing: &'a Writing,
    pub briefing: &'a mut Briefing,
}

impl Capture<'_> {
    /// The agent has ended its turn. Only a request for leave is kept: any other message can be
    /// read from the transcript, in the rare case that it is approved.
    pub fn agent_said(&mut self, message: Option<&str>) {
        let is_unrecorded = self.event.transcript.as_ref().is_none_or(|source| {
            matches!(source, Transcript::Turns(_)) || transcript::size(source) == 0
        });
        let proposal = message.and_then(proposal::in_message);
        self.conversation.heard = message.is_some()
            && proposal.as_ref().is_none_or(|proposal| proposal.asks || is_unrecorded);
        self.conversation.proposal = proposal.filter(|_| self.conversation.heard);
    }

    pub fn answers(&mut self, questions: &[Question]) -> Result<()> {
        for asked in questions {
            let Some(mut captured) = question::capture(asked) else { continue };
            let identity = Source::key_of(&[&redact(&question::identity(asked))]);
            // A change of mind. Process questions recur, each time about something else.
            let earlier = self.conversation.answers.get(&identity).filter(|_| !captured.process);
            captured.record.supersedes.extend(earlier);
            if let Some(id) = self.choose(captured)? {
                self.conversation.answers.insert(identity, id);
            }
        }
        Ok(())
    }

    pub fn plan(&mut self, plan: &str) -> Result<()> {
        proposal::in_plan(plan).map(|captured| self.choose(captured)).transpose().map(drop)
    }

    /// A prompt that a person typed.
    pub fn prompt(&mut self, text: &str) -> Result<()> {
        let Conversation { proposal, heard, last_choice, .. } = &mut *self.conversation;
        let (proposal, heard, last_choice) =
            (proposal.take(), std::mem::take(heard), last_choice.take());
        let Some(approval) = approval(text) else { return Ok(()) };
        let proposal = if heard { proposal } else { self.proposal_in_transcript(text)? };
        let Some(Proposal { captured, asks, looks_ahead, only_tells }) = proposal else {
            return Ok(());
        };
        let echoes = last_choice.is_some_and(|(time, choice)| {
            let choice = Wording::of(choice.rsplit([':', '?']).next().unwrap_or_default());
            now() - time <= ECHO_SECONDS || Wording::of(&captured.record.title).includes(&choice)
        });
        let approves = match approval {
            Approval::Outright => true,
            Approval::Urging => !only_tells,
            Approval::Assent => asks,
        };
        if echoes || !approves {
            return Ok(());
        }
        if looks_ahead || captured.process || !self.writing.coded_this_turn {
            return self.keep(captured).map(drop);
        }
        // Approving finished work chooses nothing.
        Ok(())
    }

    fn proposal_in_transcript(&self, prompt: &str) -> Result<Option<Proposal>> {
        let Some(source) = &self.event.transcript else { return Ok(None) };
        let mut turns = transcript::turns(source, self.harness, TAIL_BYTES)?;
        turns.pop_if(|turn| turn.speaker == Speaker::User && turn.text.trim() == prompt.trim());
        let message = turns.pop().filter(|turn| turn.speaker == Speaker::Agent);
        Ok(message.and_then(|turn| proposal::in_message(&turn.text)))
    }

    fn choose(&mut self, captured: Captured) -> Result<Option<Id>> {
        self.conversation.chose(&captured.record.title);
        self.keep(captured)
    }

    fn sourced(&self, mut record: Record) -> Record {
        let session = &self.event.session;
        let key = Source::key_of(&["captured", session, &redact(&record.context), &record.title]);
        (record.source.key, record.source.session) = (Some(key), Some(session.clone()));
        attach::authored(self.store, record)
    }

    /// Stores it, unless this session has already.
    fn keep(&mut self, Captured { record, process, terms }: Captured) -> Result<Option<Id>> {
        let mut record = self.sourced(record);
        let Some(key) = record.source.key.filter(|key| !self.conversation.keys.contains(key))
        else {
            return Ok(None);
        };
        let anchoring = if process {
            record.tags.push(PROCESS_TAG.to_owned());
            AnchorRequest::Nowhere
        } else {
            let terms = if self.writing.wrote_code { Vec::new() } else { terms };
            AnchorRequest::Session { id: self.event.session.clone(), terms }
        };
        let id = attach::record_captured(self.store, record, anchoring)?;
        self.conversation.keys.push(key);
        self.briefing.knows(id);
        Ok(Some(id))
    }
}

fn now() -> i64 {
    chrono::Utc::now().timestamp()
}
