//! Where in a file a decision applies, told by fingerprints and never by a copy of the file.

use serde::{Deserialize, Serialize};

use super::lines::Prints;
use super::{LineRange, Oid, Target};

/// A decision's places in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub path: String,
    /// The version of the file that the line numbers refer to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<Oid>,
    /// Named by the author, not inferred from the commit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub given: bool,
    /// None for the file, or folder, as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
    /// A few of the file's lines, to find it again under another name.
    #[serde(default, skip_serializing_if = "Prints::is_empty")]
    pub sample: Prints,
}

/// Consecutive lines, or with a length of 0 the place of a deletion.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The first line, counted from 1.
    pub start: u32,
    pub len: u32,
    /// The lines that are not blank; of a long span, a sample of them.
    #[serde(default, skip_serializing_if = "Prints::is_empty")]
    pub lines: Prints,
    /// The nearest telling lines before and after it.
    #[serde(default, skip_serializing_if = "Prints::is_empty")]
    pub around: Prints,
    /// The lines were there before the commit, which only explains them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub old: bool,
}

impl Anchor {
    /// The places as they stood when the anchor was made.
    pub fn targets(&self) -> Vec<Target> {
        let lines = self.spans.iter().filter(|span| span.len > 0).map(|span| Target {
            path: self.path.clone(),
            lines: Some(LineRange {
                start: span.start,
                end: span.start.saturating_add(span.len - 1),
            }),
        });
        let lines: Vec<_> = lines.collect();
        if lines.is_empty() { vec![Target::whole(&self.path)] } else { lines }
    }
}
