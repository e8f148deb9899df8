//! Decisions taken in conversation: answers, approvals and approved plans.

mod approval;
mod process;
mod proposal;
pub(super) mod question;
mod wording;

use serde::{Deserialize, Serialize};

use crate::model::{Record, terms};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Captured {
    pub record: Record,
    /// About how to work, and so never anchored.
    pub process: bool,
    /// What later code that carries it out would name.
    pub terms: Vec<String>,
}

fn distinctive_terms(text: &str) -> Vec<String> {
    terms::terms(text)
}
