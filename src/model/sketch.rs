//! A bounded sample of a change, to know it again without its commit.

use serde::{Deserialize, Serialize};

use super::lines::LineHashes;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sketch {
    #[serde(skip_serializing_if = "LineHashes::is_empty")]
    pub added: LineHashes,
    #[serde(skip_serializing_if = "LineHashes::is_empty")]
    pub removed: LineHashes,
    /// The files' names without their folders, which a history filter may change.
    #[serde(skip_serializing_if = "LineHashes::is_empty")]
    pub names: LineHashes,
}
