//! Entries with all that the cache derives from them. One thread inserts, so the others do this.

use crate::check::Needs;
use crate::model::entry::Stored;
use crate::model::lines::LineHashes;
use crate::model::{Anchor, Entry, Id, Link, Record, Rejected};
use crate::text::terms::terms;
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
    /// Search terms, with spaces between them.
    pub title: String,
    pub option_names: String,
    pub prose: String,
    pub options: Vec<Needs>,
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
    pub keys: LineHashes,
    pub body: Vec<u8>,
}

impl From<Stored> for Prepared {
    fn from(Stored { id, entry, .. }: Stored) -> Self {
        match entry {
            Entry::Record(record) => Self::Record(PreparedRecord::new(id, *record).into()),
            Entry::Link(link) => Self::Link(PreparedLink::new(id, *link).into()),
            other => Self::Other(id, other),
        }
    }
}

impl PreparedRecord {
    pub fn new(id: Id, record: Record) -> Self {
        let option = |it: &Rejected| Needs::of(&it.option, &record.title);
        Self {
            id,
            body: json(&record),
            title: terms(&record.title).join(" "),
            option_names: record.option_names().flat_map(terms).collect::<Vec<_>>().join(" "),
            prose: record.prose().flat_map(terms).collect::<Vec<_>>().join(" "),
            options: record.rejected.iter().flat_map(option).collect(),
            record,
        }
    }
}

impl PreparedLink {
    pub fn new(id: Id, mut link: Link) -> Self {
        let prepare = |anchor: Anchor| PreparedAnchor {
            no_file: anchor.given && anchor.blob.is_none(),
            given: anchor.given,
            lines: anchor.line_count(),
            keys: LineHashes(keys::of_anchor(&anchor)),
            body: json(&anchor),
            path: anchor.path,
        };
        let anchors = std::mem::take(&mut link.anchors).into_iter().map(prepare).collect();
        Self { id, body: json(&link), link, anchors }
    }
}

pub(super) fn json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("cached values are plain data")
}
