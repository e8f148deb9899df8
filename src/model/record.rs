//! What someone decided, observed or learned. A record never changes once it is stored.

mod cleaning;
mod source;
mod words;

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

pub use cleaning::{MAX_RECORD_BYTES, RecordError};
pub use source::Source;
pub use words::{Confidence, Decider, Kind, Mechanism, Status};

use super::Id;
use crate::text::printable;

/// Marks a choice about how to work, such as which branch to use. It explains no code.
pub const PROCESS_TAG: &str = "process";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Makes the id reveal nothing of the text.
    pub nonce: String,
    pub kind: Kind,
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub why: String,
    /// The problem or question that called for a decision.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub context: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<Rejected>,
    /// Code whose addition `check` reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forbid: Vec<String>,
    /// As stated by the author. Later records may end it at some revisions.
    pub status: Status,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Confidence>,
    pub source: Source,
    /// The repository path of an Argdown map that argues the case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<Id>,
    /// Set on a record that only ends another one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retires: Option<Id>,
    /// The earlier wording of this same decision, which this one hides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Id>,
    /// Set on a record that only gives another one new words, where its own commit counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amends: Option<Id>,
    /// The last such record whose words this text has taken in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amended: Option<Id>,
    /// Who last changed the words, if that was not the author.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reworded_by: Option<String>,
    /// When it was last confirmed. The ledger keeps that in links, and a decision file here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed_on: Option<DateTime<Utc>>,
}

impl Record {
    /// An active decision, with no author or date yet.
    pub fn new(title: impl Into<String>, mechanism: Mechanism) -> Self {
        Self {
            nonce: fresh_nonce(),
            title: title.into(),
            source: Source { mechanism, ..Source::default() },
            ..Self::default()
        }
    }

    /// A copy to be edited, which will take the place of the record `id`.
    pub fn rewording(&self, id: Id) -> Self {
        Self { nonce: fresh_nonce(), replaces: Some(id), confirmed_on: None, ..self.clone() }
    }

    /// A record that gives the record `id` these words, and ends nothing itself.
    pub fn amendment(&self, id: Id) -> Self {
        Self {
            nonce: fresh_nonce(),
            source: Source { key: None, ..self.source.clone() },
            supersedes: Vec::new(),
            replaces: None,
            amends: Some(id),
            amended: None,
            confirmed_on: None,
            ..self.clone()
        }
    }

    /// This record in the words of the amendment `id`.
    pub fn amended_by(self, id: Id, amendment: Self) -> Self {
        Self {
            nonce: self.nonce,
            source: Source { key: self.source.key, ..amendment.source },
            supersedes: self.supersedes,
            replaces: self.replaces,
            amends: None,
            amended: Some(id),
            confirmed_on: self.confirmed_on,
            ..amendment
        }
    }

    /// The records that this one supersedes or retires.
    pub fn ended(&self) -> impl Iterator<Item = Id> {
        self.supersedes.iter().copied().chain(self.retires)
    }

    /// Whether a person made this decision or has confirmed it. No other record may stop anyone.
    /// A model's report that a person decided something is not enough.
    pub fn is_backed_by_a_person(&self) -> bool {
        let by_a_model = matches!(self.source.mechanism, Mechanism::Mcp | Mechanism::Transcript)
            || self.source.decided_by == Some(Decider::Agent);
        self.source.confirmed || !by_a_model
    }

    /// Whether this is the retirement that stands for the deletion of a decision's file.
    pub fn is_deletion_of_a_file(&self) -> bool {
        self.retires.is_some()
            && self.source.mechanism == Mechanism::Manual
            && self.source.file.is_some()
    }

    pub fn is_about_process(&self) -> bool {
        self.tags.iter().any(|tag| tag == PROCESS_TAG)
    }

    /// All the prose, for searching.
    pub fn prose(&self) -> impl Iterator<Item = &str> {
        let rejected = self.rejected.iter().flat_map(|r| [&r.option, &r.reason]);
        let texts = [&self.why, &self.context].into_iter().chain(rejected);
        texts.chain(&self.tags).chain(&self.forbid).map(String::as_str)
    }

    /// What was ruled out, without the reasons.
    pub fn option_names(&self) -> impl Iterator<Item = &str> {
        self.rejected.iter().map(|it| &it.option).chain(&self.forbid).map(String::as_str)
    }

    /// How much it deserves a place in a short summary, as far as the record alone can tell.
    pub fn weight(&self) -> u8 {
        // An ADR is a document that people wrote and reviewed.
        let was_looked_over = self.source.confirmed || self.source.mechanism == Mechanism::Adr;
        let rules_out = self.option_names().next().is_some();
        u8::from(self.is_backed_by_a_person()) + u8::from(was_looked_over) + u8::from(rules_out)
    }

    /// All that a change should not take up: the rejected options, then the forbidden code.
    pub fn ruled_out(&self) -> Vec<Rejected> {
        let forbidden = self.forbid.iter().map(|code| Rejected::forbidding(code));
        self.rejected.iter().cloned().chain(forbidden).collect()
    }
}

fn fresh_nonce() -> String {
    Id::random().to_string()[..20].to_owned()
}

/// An option that lost, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejected {
    pub option: String,
    #[serde(default)]
    pub reason: String,
}

impl Rejected {
    pub fn forbidding(code: &str) -> Self {
        Self { option: code.to_owned(), reason: "the decision forbids this code".to_owned() }
    }

    /// Reads `OPTION: REASON`. The colon of `std::map` or of a URL does not split it.
    pub fn parse(text: &str) -> Self {
        let text = printable(text);
        let (option, reason) = text.split_once(": ").unwrap_or((text.trim_end_matches(':'), ""));
        Self { option: option.trim().to_owned(), reason: reason.trim().to_owned() }
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason.as_str() {
            "" => f.write_str(&self.option),
            reason => write!(f, "{}: {reason}", self.option),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_person_backs_a_record() {
        for (mechanism, decided_by, confirmed, is_backed) in [
            (Mechanism::Manual, None, false, true),
            (Mechanism::Question, None, false, true),
            (Mechanism::Manual, Some(Decider::Agent), false, false),
            (Mechanism::Mcp, None, false, false),
            (Mechanism::Transcript, Some(Decider::Person), false, false),
            (Mechanism::Transcript, Some(Decider::Agent), true, true),
        ] {
            let source = Source { mechanism, decided_by, confirmed, ..Source::default() };
            let record = Record { source, ..Record::default() };
            assert_eq!(record.is_backed_by_a_person(), is_backed, "{record:?}");
        }
    }
}
