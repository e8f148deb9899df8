//! Entries with all that the cache derives from them. One thread inserts, so the others do this.

use super::columns::{json, packed};
use crate::model::entry::Stored;
use crate::model::lines::LineHash;
use crate::model::{Anchor, Entry, Id, Link, Record};
use crate::track::keys;

pub(super) enum Prepared {
    Record(Box<PreparedRecord>),
    Link(Box<PreparedLink>),
    Other(Id, Entry),
}

pub(super) struct PreparedRecord {
    pub id: Id,
    pub record: Record,
    pub body: Vec<u8>,
}

pub(super) struct PreparedLink {
    pub id: Id,
    /// Without its anchors.
    pub link: Link,
    pub body: Vec<u8>,
    pub anchors: Vec<PreparedAnchor>,
}

pub(super) struct PreparedAnchor {
    pub path: String,
    pub no_file: bool,
    pub given: bool,
    pub lines: u32,
    pub keys: Vec<LineHash>,
    pub body: Vec<u8>,
}

impl From<Stored> for Prepared {
    fn from(Stored { id, entry, bytes }: Stored) -> Self {
        match entry {
            Entry::Record(record) => {
                Self::Record(PreparedRecord { id, record: *record, body: bytes }.into())
            }
            Entry::Link(link) => Self::Link(PreparedLink::new(id, *link).into()),
            other => Self::Other(id, other),
        }
    }
}

impl PreparedLink {
    pub fn new(id: Id, mut link: Link) -> Self {
        let prepare = |anchor: Anchor| PreparedAnchor {
            no_file: anchor.has_no_file(),
            given: anchor.given,
            lines: anchor.line_count(),
            keys: keys::of_anchor(&anchor),
            path: anchor.path.clone(),
            body: packed(anchor),
        };
        let anchors = std::mem::take(&mut link.anchors).into_iter().map(prepare).collect();
        Self { id, body: json(&link), link, anchors }
    }
}
