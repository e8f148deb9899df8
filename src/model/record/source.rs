//! Where a record came from.

use serde::{Deserialize, Serialize};

use super::{Decider, Mechanism};
use crate::model::Id;

/// Where a record came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    pub mechanism: Mechanism,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// A quotation that backs an observation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// The repository path of the document it was imported from.
    pub file: Option<String>,
    /// Equal for two captures or imports of one thing, so that only one is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Id>,
    /// Who made the choice, where the mechanism does not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<Decider>,
    /// A person has read the record and kept it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub confirmed: bool,
}

impl Source {
    /// A deduplication key. Pass only text that is redacted or not secret.
    pub fn key_of(parts: &[&str]) -> Id {
        Id::of(parts.join("\0").as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An id is the hash of these bytes, so a field that is not set must add none.
    #[test]
    fn a_source_from_the_first_release_keeps_its_bytes() {
        let stored = r#"{"mechanism":"manual","file":null}"#;
        let source: Source = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&source).unwrap(), stored);
    }
}
